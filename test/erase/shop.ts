// A shop beside its untouched twin, and a search for one customer's traces in all that Tierline and PostgreSQL keep.
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect } from "vitest";
import { createTwins } from "../changes/twin.ts";

/** The customer's id and name are the greatest of their columns, so that they get into bounds and histograms. */
export const CUSTOMER = 987_654_321;
export const NAME = "zz-forget-me";
const TRACE = new RegExp(`${NAME}|${CUSTOMER}`);

export const TABLES = ["customers", "orders", "items", "reviews", "notes"];

const SHOP = `
  CREATE TABLE @.customers (id int PRIMARY KEY, name text UNIQUE);
  CREATE TABLE @.orders (id int PRIMARY KEY, customer int REFERENCES @.customers ON DELETE CASCADE, day date, label text UNIQUE, letter text);
  CREATE TABLE @.items (id text PRIMARY KEY, "order" int REFERENCES @.orders ON DELETE CASCADE, day date);
  CREATE TABLE @.reviews (id int PRIMARY KEY, customer int REFERENCES @.customers ON DELETE SET NULL, day date);
  CREATE TABLE @.notes (item text REFERENCES @.items ON DELETE CASCADE);
  ALTER TABLE @.orders ALTER letter SET STORAGE EXTERNAL;
  INSERT INTO @.customers SELECT i, 'c' || i FROM generate_series(1, 9) i UNION ALL SELECT ${CUSTOMER}, '${NAME}';
  INSERT INTO @.orders SELECT i, id, date '2010-01-01' + i * 20, name || i, CASE WHEN i % 30 = 0 THEN repeat(name, 500) END
    FROM generate_series(1, 60) i JOIN @.customers ON id = CASE i % 10 WHEN 0 THEN ${CUSTOMER} ELSE i % 10 END;
  INSERT INTO @.items SELECT label || '/' || n, id, day FROM @.orders, generate_series(1, 2) n;
  INSERT INTO @.reviews SELECT id, customer, day FROM @.orders;
  INSERT INTO @.notes SELECT id FROM @.items WHERE day > '2013-01-01'`;

/** Only the shop gets statistics, as the twin's would be taken for traces. */
export async function createShop(site, schema) {
  const twins = await createTwins(site, schema, SHOP);
  for (const name of TABLES)
    await site.rows(`ALTER TABLE ${schema}_twin.${name} SET (autovacuum_enabled = off); ANALYZE ${schema}.${name}`);
  return twins;
}

/** Offloads a table's rows from before 2012, into a file for each year. */
export const offloadOld = (site, table, ...flags) =>
  site.offload(
    table,
    "--offload-key",
    "day",
    "--older-than-date",
    "2012-01-01",
    "--partition-granularity",
    "Y",
    ...flags,
  );

export async function expectSameAsTwin(site, schema, tables = TABLES) {
  for (const name of tables) {
    const isOffloaded = (await site.value(`SELECT to_regclass('${schema}_h.${name}')`)) !== null;
    expect(await site.contents(`${schema}${isOffloaded ? "_h" : ""}.${name}`)).toEqual(
      await site.contents(`${schema}_twin.${name}`),
    );
    if (isOffloaded) await site.validate(`${schema}.${name}`);
  }
}

async function decoded(path, bytes) {
  const isNative = bytes.subarray(8, 12).toString() === "DUCK";
  if (!isNative && bytes.subarray(-4).toString() !== "PAR1") return "";
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const rows = async (sql) => (await connection.runAndReadAll(sql)).getRowsJson();
  try {
    if (!isNative) return JSON.stringify(await rows(`FROM read_parquet('${path}', hive_partitioning = false)`));
    await connection.run(`ATTACH '${path}' AS copied (TYPE duckdb, READ_ONLY)`);
    const [[table]] = await rows("SELECT table_name FROM duckdb_tables()");
    return JSON.stringify(await rows(`FROM copied."${table}"`));
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** The files that hold a trace in their names, their bytes or their decoded rows. */
export async function tracesInFolder(folder) {
  const found = [];
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const path = join(folder, name);
    const bytes = statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : Buffer.alloc(0);
    // A running connector removes its links to cached files as its queries end.
    const rows = await decoded(path, bytes).catch((error) => (existsSync(path) ? Promise.reject(error) : ""));
    if (TRACE.test(name + bytes.toString("latin1") + rows)) found.push(name);
  }
  return found;
}

/** The tables that hold a trace in their rows, and the relations that hold one anywhere in their files. */
export async function tracesInDatabase(site, schema) {
  const found = [];
  const tables = `SELECT oid FROM pg_class WHERE relkind = 'r' AND (relnamespace::regnamespace::text IN ('tierline', '${schema}')
                  OR relname IN ('pg_statistic', 'pg_statistic_ext_data'))`;
  for (const [table] of await site.rows(`SELECT oid::regclass FROM (${tables}) tables`))
    if (TRACE.test((await site.rows(`SELECT (whole.*)::text FROM ${table} whole`)).join())) found.push(table);
  await site.rows("CHECKPOINT");
  const inFiles = await site.rows(`
    SELECT 'file of ' || oid::regclass FROM pg_class
    WHERE CASE WHEN oid IN (${tables}) OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid IN (${tables}))
                 OR oid IN (SELECT reltoastrelid FROM pg_class WHERE oid IN (${tables}))
               THEN position('${NAME}' IN pg_read_binary_file(pg_relation_filepath(oid))) > 0 END`);
  return [...found, ...inFiles.flat()];
}

/** The same for a bucket's objects, which are fetched into a folder for that. */
export async function tracesInStore(store) {
  const folder = mkdtempSync(join(tmpdir(), "tierline-objects-"));
  for (const { key, bytes, etag } of await store.list("")) {
    const file = { path: key, bytes, etag };
    const release = await store.getFiles([file]);
    cpSync(store.localPath(file), join(folder, key));
    release();
  }
  return tracesInFolder(folder).finally(() => rmSync(folder, { recursive: true }));
}

/** Stores a summary by customer, which an erase must make again. */
export const summarizeOrders = (site) =>
  site.tierline(
    "present",
    "-t",
    "shop.orders",
    "--aggregate-by",
    "customer",
    "--measures",
    "id",
    "--materialize",
    "-x",
  );
