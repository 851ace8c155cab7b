// Trino as a federator: it reads Tierline's Parquet files, and everything else from PostgreSQL.
import { symlink } from "node:fs/promises";
import { join } from "node:path";
import pRetry from "p-retry";
import { allRows } from "../../connector/backends/remote/service.ts";
import { TrinoClient } from "../../connector/backends/trino/client.ts";
import { TRINO } from "../../rewrite/print/trino.ts";
import type { Column } from "../../rewrite/types.ts";
import type { Ask } from "../lab/answers.ts";
import type { Lab } from "../lab/lab.ts";
import { startTrino } from "../lab/trino-server.ts";
import { coldFiles } from "../workloads/tiers.ts";
import { tablesOf, type Workload } from "../workloads/workload.ts";

/** From Trino's deployment guide, with a heap that no query here fills. */
const JVM = [
  "-Xmx6G",
  "-XX:G1HeapRegionSize=32M",
  "-XX:ReservedCodeCacheSize=512M",
  "-XX:PerMethodRecompilationCutoff=10000",
  "-XX:PerBytecodeRecompilationCutoff=10000",
  "-Duser.timezone=UTC",
];

const START_SECONDS = 30;

const typeOf = ({ type, declared }: Column): string =>
  type.kind === "text" && type.padded ? declared.replace("character", "char") : TRINO.typeName(type);

/** Gives a way to query the split workload, and one to query it fully offloaded. */
export async function trinoFederation(lab: Lab, workload: Workload): Promise<{ split: Ask; cold: Ask }> {
  const { host, username, password } = new URL(lab.url);
  const postgres = {
    "connector.name": "postgresql",
    "connection-url": `jdbc:postgresql://${host}/postgres`,
    "connection-user": username,
    "connection-password": password,
    "metadata.cache-ttl": "1h",
  };
  const config = { "query.max-memory-per-node": "4GB" };
  const server = await startTrino({ workers: 0, jvm: JVM, config, catalogs: { postgres } });
  lab.atEnd(server.stop);
  const client = new TrinoClient({ OFFLOAD_TRINO_URL: `${server.url}/hive` });
  const run = (sql: string) => allRows(client, sql);

  async function addFiles(schema: string, table: string, name: string): Promise<void> {
    const { columns, paths } = await coldFiles(lab, schema, table);
    const folder = await lab.folder();
    for (const [index, path] of paths.entries()) await symlink(path, join(folder, `${index}.parquet`));
    await run(`CREATE TABLE ${schema}.${name} (${columns.map((column) => `${column.name} ${typeOf(column)}`)})
      WITH (format = 'PARQUET', external_location = 'file://${folder}')`);
    await run(`ANALYZE ${schema}.${name}`);
  }

  // Trino's only node takes a few seconds more to register with itself.
  const probe = () => run(`SELECT count(*) FROM postgres.split.${workload.facts[0]?.table}`);
  await pRetry(probe, { retries: START_SECONDS, factor: 1, minTimeout: 1000 });
  for (const schema of ["whole", "split"]) await run(`CREATE SCHEMA ${schema}`);
  for (const table of tablesOf(workload)) await addFiles("whole", table, table);
  for (const table of workload.dimensions) await run(`CREATE VIEW split.${table} AS TABLE postgres.split.${table}`);
  for (const { table, key, coldBefore } of workload.facts) {
    await addFiles("split", table, `${table}_cold`);
    const boundary = typeof coldBefore === "number" ? coldBefore : `DATE '${coldBefore}'`;
    // The bounds let Trino leave out a side that a query does not need.
    await run(`CREATE VIEW split.${table} AS
      SELECT * FROM split.${table}_cold WHERE ${key} < ${boundary}
      UNION ALL SELECT * FROM postgres.split.${table} WHERE ${key} >= ${boundary} OR ${key} IS NULL`);
  }
  const within = (schema: string): Ask => {
    const own = new TrinoClient({ OFFLOAD_TRINO_URL: `${server.url}/hive/${schema}` });
    return (sql) => allRows(own, sql);
  };
  return { split: within("split"), cold: within("whole") };
}
