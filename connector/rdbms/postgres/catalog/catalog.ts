import pRetry from "p-retry";
import { displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import type { Identity } from "../../../catalog/ownership.ts";
import { UserError } from "../../../errors.ts";
import type { Checksum } from "../../../rows/checksum.ts";
import { type Catalog, type CatalogEntry, checkCatalogFormat } from "../../catalog.ts";
import type { Database } from "../session/database.ts";
import type { Owner } from "../session/names.ts";
import { withRenamedTypes } from "../types/renamed.ts";

/** A claim is tried for a second, because the server takes a moment to free the claim of a command that was killed. */
const CLAIM_RETRIES = { retries: Infinity, minTimeout: 50, factor: 1, maxRetryTime: 1000 };

/** The format that the last step in set-up/formats.ts reaches. */
export const CATALOG_FORMAT = 6;

/** The catalog's tables as format 1 made them. Later formats alter them in set-up/formats.ts. */
export const CATALOG_TABLES = `
  CREATE TABLE tierline.format (number integer PRIMARY KEY, catalog_id uuid NOT NULL DEFAULT gen_random_uuid());
  INSERT INTO tierline.format VALUES (1);
  CREATE TABLE tierline.tables (
    id text PRIMARY KEY,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    version text,
    source regclass,
    shape jsonb,
    guarded jsonb,
    guarded_partitions text[] NOT NULL DEFAULT '{}',
    UNIQUE (schema_name, table_name));
  -- A version's row stays after its table is recalled, because it says when the version's files may be deleted.
  CREATE TABLE tierline.versions (
    id text PRIMARY KEY,
    table_id text NOT NULL,
    switched_at timestamptz NOT NULL DEFAULT now(),
    retired_at timestamptz);
  CREATE TABLE tierline.runs (
    id text PRIMARY KEY,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    command text NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at timestamptz,
    outcome text NOT NULL,
    steps text[] NOT NULL,
    error text);
  CREATE INDEX ON tierline.runs (schema_name, table_name);
  CREATE TABLE tierline.parallel_views (
    table_id text REFERENCES tierline.tables ON DELETE CASCADE,
    name text,
    definition jsonb NOT NULL,
    buckets text[] NOT NULL,
    PRIMARY KEY (table_id, name));
  CREATE TABLE tierline.derived (
    schema_name text,
    name text,
    definition jsonb NOT NULL,
    PRIMARY KEY (schema_name, name));
  -- The checksum of what reclaim has removed of each chunk.
  CREATE TABLE tierline.reclaimed (
    chunk_id text PRIMARY KEY,
    table_id text NOT NULL REFERENCES tierline.tables ON DELETE CASCADE,
    checksum jsonb NOT NULL);
  CREATE TABLE tierline.dropped_partitions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    table_id text NOT NULL REFERENCES tierline.tables ON DELETE CASCADE,
    definition jsonb NOT NULL)`;

const hasSeenCatalog = new WeakSet<Database>();

export const EMPTY_CATALOG = {
  cause: "Tierline's catalog is empty, as after a restore of the schema without its data",
  remedy: "Restore the data of schema tierline too, or remove Tierline from this copy as the manual's Uninstall says",
};

/** Gives the catalog's format, or undefined before the install. */
export async function readFormat(db: Database): Promise<number | undefined> {
  // This queries pg_tables because to_regclass's cache may not yet know of an install that has just committed.
  const found = "EXISTS (SELECT FROM pg_tables WHERE schemaname = 'tierline' AND tablename = 'format')";
  if (!hasSeenCatalog.has(db) && !(await db.holds(found))) return undefined;
  const format = await db.text("SELECT number FROM tierline.format");
  if (format === undefined) throw new UserError(EMPTY_CATALOG.cause, EMPTY_CATALOG.remedy);
  hasSeenCatalog.add(db);
  checkCatalogFormat(Number(format), CATALOG_FORMAT);
  return Number(format);
}

export const isInstalled = async (db: Database): Promise<boolean> => (await readFormat(db)) !== undefined;

export async function findEntry(db: Database, table: TableName): Promise<CatalogEntry | undefined> {
  if (!(await isInstalled(db))) return undefined;
  const [row] = await db.select<{ id: string; version: string | null; guarded: ColdRows | null }>(
    "SELECT id, version, guarded FROM tierline.tables WHERE schema_name = $1 AND table_name = $2",
    [table.schema, table.name],
  );
  if (!row) return undefined;
  const guarded = row.guarded ? await withRenamedTypes(db, { table, tableId: row.id }, row.guarded) : undefined;
  return { tableId: row.id, version: row.version ?? undefined, guarded };
}

export async function register(db: Database, { table, tableId }: Owner): Promise<void> {
  const entry = await findEntry(db, table);
  if (entry?.tableId === tableId) return;
  if (entry) {
    throw new UserError(
      `${displayTable(table)} is already offloaded or presented`,
      `Undo that with tierline recall -t ${displayTable(table)} -x`,
    );
  }
  await db.run("INSERT INTO tierline.tables VALUES ($1, $2, $3)", [tableId, table.schema, table.name]);
}

export function retireVersions(db: Database, tableId: string): Promise<void> {
  const sql = "UPDATE tierline.versions SET retired_at = clock_timestamp() WHERE table_id = $1 AND retired_at IS NULL";
  return db.run(sql, [tableId]);
}

/** The text whose hash is the key of a table's advisory lock. */
export const claimName = (table: TableName): string => `tierline ${quoteTable(table)}`;

export async function claim(db: Database, table: TableName, scope: "session" | "transaction"): Promise<void> {
  const tryLock = scope === "session" ? "pg_try_advisory_lock" : "pg_try_advisory_xact_lock";
  const busy = new UserError(
    `Another Tierline command is working on ${displayTable(table)}`,
    "Run this one when it has ended",
  );
  const take = async () => {
    if (!(await db.holds(`${tryLock}(hashtextextended($1, 0))`, [claimName(table)]))) throw busy;
  };
  await pRetry(take, { ...CLAIM_RETRIES, shouldRetry: ({ error }) => error === busy });
}

export const readReclaimed = async (db: Database, chunkId: string): Promise<Checksum | undefined> =>
  (await db.parsed<Checksum>("SELECT checksum FROM tierline.reclaimed WHERE chunk_id = $1", [chunkId]))[0];

export function recordReclaimed(db: Database, { tableId }: Owner, chunkId: string, checksum: Checksum): Promise<void> {
  const sql = "INSERT INTO tierline.reclaimed VALUES ($1, $2, $3) ON CONFLICT (chunk_id) DO UPDATE SET checksum = $3";
  return db.run(sql, [chunkId, tableId, checksum]);
}

/** The column `table` of a catalog row, as a TableName. */
export const TABLE_NAME = `json_build_object('schema', schema_name, 'name', table_name) AS "table"`;

/** Queries the catalog, which has no rows before the install. */
export const selectFromCatalog = async <Row>(db: Database, sql: string) =>
  (await isInstalled(db)) ? db.select<Row>(sql) : [];

const IDENTITY = `SELECT catalog_id AS catalog, format('database %s of cluster %s', oid, system_identifier) AS database
         FROM tierline.format, pg_control_system(), pg_database WHERE datname = current_database()`;
const TABLES = `SELECT ${TABLE_NAME}, id AS "tableId", version FROM tierline.tables ORDER BY schema_name, table_name`;
const VERSIONS = `SELECT id AS version, table_id AS "tableId", extract(epoch FROM now() - retired_at) AS "retiredSeconds",
              EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
                        AND backend_type = 'client backend' AND xact_start < retired_at AND backend_xmin IS NOT NULL) AS "isInUse"
            FROM tierline.versions`;

export const catalogOf = (db: Database): Omit<Catalog, "install" | "upgrade"> => ({
  identity: async () => (await selectFromCatalog<Identity>(db, IDENTITY))[0],
  claim: (table) => claim(db, table, "session"),
  find: (table) => findEntry(db, table),
  tables: () => selectFromCatalog(db, TABLES),
  versions: () => selectFromCatalog(db, VERSIONS),
});
