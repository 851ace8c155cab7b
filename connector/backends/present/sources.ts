import { quoteText } from "../../../rewrite/quote.ts";
import type { PresentedSource } from "../../catalog/manifest.ts";
import { UserError } from "../../errors.ts";
import { type Description, descriptionOf } from "../backend.ts";
import { CSV } from "./csv.ts";
import { JSON_RECORDS } from "./json.ts";
import { PARQUET } from "./parquet.ts";
import type { Input, Reader } from "./reader.ts";
import { TABLE } from "./table.ts";

export const READERS: Record<PresentedSource["format"], Reader> = {
  parquet: PARQUET,
  csv: CSV,
  json: JSON_RECORDS,
  table: TABLE,
};

/** The files that the source stands for at this moment. */
export async function pathsOf({ database, source: { path, glob } }: Input): Promise<string[]> {
  if (!path) throw new UserError("DuckDB keeps its tables in a file", "Name that file with --from");
  if (!glob) return [path];
  const rows = await database.rows(`FROM glob(${quoteText(path)}) ORDER BY file`);
  if (rows.length === 0) throw new UserError(`No file matches ${path}`, "Check the pattern, or put the files back");
  return rows.map(([file]) => file ?? "");
}

export async function describe(input: Input): Promise<Description> {
  const { source } = input;
  const detected = await READERS[source.format].detect(input, await pathsOf(input));
  if (detected.length === 0) throw new UserError(`${source.path} has no columns`, "Present it once it holds a record");
  return descriptionOf(
    source,
    detected.map((column) => ({ ...column, json: column.form === "json" })),
  );
}
