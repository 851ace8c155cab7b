import { DuckDBInstance } from "@duckdb/node-api";
import { readParquet } from "../../connector/backends/duckdb/relation.ts";
import { quoteName } from "../../rewrite/quote.ts";
import { type Ask, STOPPED } from "../lab/answers.ts";
import type { Lab } from "../lab/lab.ts";
import { type ColdFiles, coldFiles } from "../workloads/tiers.ts";

/** DuckDB has no CHAR, so the padding goes where a query compares such a column with a literal. */
const selectList = ({ columns }: ColdFiles): string =>
  columns
    .map(({ name, type }) => {
      const column = quoteName(name);
      return type.kind === "text" && type.padded ? `rtrim(${column}) AS ${column}` : column;
    })
    .join(", ");

/** DuckDB in this process, with all the memory it wants, on the files that Tierline wrote for a schema's tables. */
export async function bareDuckDb(lab: Lab, schema: string, tables: readonly string[], limitMs?: number): Promise<Ask> {
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  lab.atEnd(() => {
    connection.closeSync();
    instance.closeSync();
  });
  await connection.run("SET parquet_metadata_cache = true");
  // These two settings make a query mean the same to DuckDB as to PostgreSQL.
  await connection.run("SET integer_division = true; SET default_null_order = 'nulls_last_on_asc_first_on_desc'");
  for (const table of tables) {
    const files = await coldFiles(lab, schema, table);
    await connection.run(`CREATE VIEW ${table} AS SELECT ${selectList(files)} FROM ${readParquet(files.paths)}`);
  }
  return async (sql) => {
    let isStopped = false;
    const stop = () => {
      isStopped = true;
      connection.interrupt();
    };
    const timer = limitMs === undefined ? undefined : setTimeout(stop, limitMs);
    try {
      return (await connection.runAndReadAll(sql)).getRows();
    } catch (error) {
      throw isStopped ? Object.assign(new Error("DuckDB was stopped"), { code: STOPPED }) : error;
    } finally {
      clearTimeout(timer);
    }
  };
}
