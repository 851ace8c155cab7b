import { quoteName, quoteText } from "../../../rewrite/quote.ts";
import { newId } from "../../catalog/data-folder.ts";
import { UserError } from "../../errors.ts";
import { columnsIn, type Input, type Reader, withFile } from "./reader.ts";
import { detectTyped, typedFile } from "./typed-columns.ts";

/** A view may read other files, whose changes would go unnoticed, so only tables count. */
async function findTable({ database, source }: Input, catalog: string, path: string): Promise<string> {
  const rows = await database.rows(`
    SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = '${catalog}' ORDER BY ALL`);
  const wanted = [`${source.table}`, `main.${source.table}`].map((name) => name.toLowerCase());
  const found = rows.find((parts) => wanted.includes(parts.join(".").toLowerCase()));
  if (found) return [catalog, ...found].map((part) => quoteName(part ?? "")).join(".");
  const known = rows.map((parts) => parts.join(".")).join(", ");
  throw new UserError(`${path} has no table ${source.table}`, `Give --backend-table one of: ${known || "(none)"}`);
}

/** A table in a DuckDB file. The file is locked against writers only while it is open. */
export const TABLE: Reader = {
  advice: "Check that it is a DuckDB database, and that no other program has it open for writing",
  async open(input, path) {
    const catalog = `presented_${newId()}`;
    await input.database.rows(`ATTACH ${quoteText(path)} AS ${catalog} (TYPE duckdb, READ_ONLY)`);
    const close = async () => void (await input.database.rows(`DETACH ${catalog}`));
    try {
      const from = await findTable(input, catalog, path);
      return { ...typedFile(input, from, await columnsIn(input.database, from)), close };
    } catch (error) {
      await close();
      throw error;
    }
  },
  detect: (input, [path = ""]) =>
    withFile(TABLE, input, path, async ({ from }) => detectTyped(input, from, await columnsIn(input.database, from))),
};
