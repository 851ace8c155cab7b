import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import type pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { quoteText } from "../../rewrite/quote.ts";
import type { Lab } from "../lab/lab.ts";

/** Fills each PostgreSQL table with the rows of its DuckDB query. Columns are matched by position. */
export async function copyRows(
  lab: Lab,
  session: pg.Client,
  sources: readonly (readonly [string, string])[],
): Promise<void> {
  const file = join(await lab.folder(), "rows.csv");
  const duckdb = await DuckDBInstance.create();
  const connection = await duckdb.connect();
  for (const [table, rows] of sources) {
    await connection.run(`COPY (${rows}) TO ${quoteText(file)} (HEADER false)`);
    await pipeline(createReadStream(file), session.query(copyFrom(`COPY ${table} FROM STDIN (FORMAT csv)`)));
    await rm(file);
  }
  connection.closeSync();
  duckdb.closeSync();
}
