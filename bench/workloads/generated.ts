// The TPC data at scale 1, from Trino's ports of the official generators. It is made once, and kept as Parquet files.
import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { allRows } from "../../connector/backends/remote/service.ts";
import { TrinoClient } from "../../connector/backends/trino/client.ts";
import { quoteText } from "../../rewrite/quote.ts";
import { startTrino } from "../lab/trino-server.ts";

/** With one split, each table is one file with its rows in the generator's order. */
const GENERATORS = {
  tpcds: { "connector.name": "tpcds", "tpcds.splits-per-node": 1 },
  tpch: { "connector.name": "tpch", "tpch.splits-per-node": 1, "tpch.double-type-mapping": "DECIMAL" },
};
export type Generator = keyof typeof GENERATORS;

const HIVE = { "hive.non-managed-table-writes-enabled": true, "hive.compression-codec": "SNAPPY" };

const folderOf = (generator: Generator, table: string): string => resolve(".cache", generator, table);

/** Starts Trino only if a table is missing from .cache. Run it from the root of the repository. */
export async function generate(generator: Generator, tables: readonly string[]): Promise<void> {
  const missing = tables.filter((table) => !existsSync(folderOf(generator, table)));
  if (missing.length === 0) return;
  console.log(`Generating the data in .cache/${generator}, where later runs will find it`);
  const unfinished = folderOf(generator, "unfinished");
  await rm(unfinished, { recursive: true, force: true });
  await mkdir(unfinished, { recursive: true });
  const server = await startTrino({
    workers: 0,
    jvm: ["-Xmx4G"],
    hive: HIVE,
    catalogs: { [generator]: GENERATORS[generator] },
  });
  try {
    const client = new TrinoClient({ OFFLOAD_TRINO_URL: `${server.url}/hive` });
    await allRows(client, "CREATE SCHEMA generated");
    const generateTable = async (table: string) => {
      const location = quoteText(`file://${join(unfinished, table)}`);
      await allRows(
        client,
        `CREATE TABLE generated.${table} WITH (format = 'PARQUET', external_location = ${location})
        AS TABLE ${generator}.sf1.${table}`,
      );
      await rename(join(unfinished, table), folderOf(generator, table));
    };
    for (const table of missing) await generateTable(table);
  } finally {
    await server.stop();
  }
  await rm(unfinished, { recursive: true });
}

/** DuckDB's query for the rows of a generated table. */
export const generatedRows = (generator: Generator, table: string): string =>
  `FROM read_parquet(${quoteText(join(folderOf(generator, table), "[0-9]*"))})`;
