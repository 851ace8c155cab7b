// Deleted rows leave a table's file as large as it was. pg_repack rewrites the table and its indexes while writers go on.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import { codeOf, UserError } from "../../../errors.ts";
import { requireRdbmsUrl } from "../../../settings.ts";
import type { Shrinker } from "../../reclaim.ts";
import { OWN_NAMES_LIFE_MS } from "../cutover/gateway-objects.ts";
import { coldCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { FAMILY } from "../session/family.ts";
import type { Table } from "../source/describe.ts";
import { IS_REPACK_TRIGGER } from "../source/guard.ts";
import { leavesWhere } from "../source/planner.ts";

/** A segment is worth rewriting if its rows fill less than this share of it. */
const SPARSE = 0.7;
const LEAST_BYTES = 2 ** 20;
const SAMPLE_BYTES = 16 * 2 ** 20;
const LOCK_WAIT_SECONDS = 1;
const ATTEMPTS = 3;
/** Other sessions queue behind each attempt, and this pause lets them catch up. */
const PAUSE_MS = 2000;

/** SQL that is true of a pg_class row if the relation has the unique key without nulls that pg_repack needs. */
export const HAS_REPACK_KEY = `EXISTS (
  SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey[:indnkeyatts - 1]) AND NOT attnotnull))`;

/** The segments that are large enough to rewrite, and lack that key. */
const KEYLESS = `
  SELECT oid::regclass FROM pg_class WHERE oid IN ${FAMILY} AND pg_relation_size(oid) >= ${LEAST_BYTES} AND NOT ${HAS_REPACK_KEY}`;

/**
 * Whether this role can see a pg_repack through; no row if the extension is missing. Before 1.5.2, another role than a
 * superuser or a cloud's stand-in for one gets as far as putting a trigger on the table, and then cannot take it off.
 */
const MAY_REPACK = `
  SELECT current_setting('is_superuser')::boolean
         OR EXISTS (SELECT FROM pg_roles WHERE rolname IN ('rds_superuser', 'cloudsqlsuperuser', 'azure_pg_admin') AND pg_has_role(oid, 'USAGE'))
         OR regexp_match(extversion, '(\\d+)\\.(\\d+)\\.(\\d+)')::integer[] >= '{1, 5, 2}' AND has_schema_privilege('repack', 'CREATE') AS "isAllowed"
  FROM pg_extension WHERE extname = 'pg_repack'`;

async function sparseSegments(table: Table, cold: ColdRows): Promise<TableName[]> {
  const { db } = table;
  const sparse: TableName[] = [];
  for (const name of await leavesWhere(table, coldCondition(cold))) {
    const bytes = Number(await db.text("SELECT pg_relation_size($1)", [quoteTable(name)]));
    if (bytes < LEAST_BYTES) continue;
    const share = Math.min(1, SAMPLE_BYTES / bytes);
    const sampled = `SELECT sum(pg_column_size(whole.*)) FROM ${quoteTable(name)} whole TABLESAMPLE SYSTEM (${100 * share})`;
    if (Number((await db.text(sampled)) ?? 0) < bytes * share * SPARSE) sparse.push(name);
  }
  return sparse;
}

/** The session's own connection, in libpq's variables, so that no argument shows the password. */
function connectionEnvironment({ client, settings }: Database): NodeJS.ProcessEnv {
  const { searchParams } = new URL(requireRdbmsUrl(settings));
  const tls = ["sslmode", "sslrootcert", "sslcert", "sslkey"].filter((name) => searchParams.has(name));
  return {
    ...process.env,
    ...Object.fromEntries(tls.map((name) => [`PG${name.toUpperCase()}`, searchParams.get(name)])),
    PGHOST: client.host,
    PGPORT: String(client.port),
    PGUSER: client.user,
    PGDATABASE: client.database,
    ...(client.password && { PGPASSWORD: client.password }),
  };
}

/** Runs pg_repack, and gives what it printed. */
async function runRepack(db: Database, args: readonly string[]): Promise<string> {
  const { stderr } = await promisify(execFile)("pg_repack", args, { env: connectionEnvironment(db) }).catch(
    (error: { stderr?: string }) => {
      if (codeOf(error) !== "ENOENT") return error;
      throw new UserError("The program pg_repack is not on this machine's PATH", "Install it, in the server's version");
    },
  );
  return (stderr ?? "").trim().replaceAll("\n", "; ");
}

/** With these it ends no other session, and gives up on a lock that it does not get soon. */
const FLAGS = [
  "--no-order",
  "--no-password",
  "--no-superuser-check",
  "--no-kill-backend",
  `--wait-timeout=${LOCK_WAIT_SECONDS}`,
];

/** The advisory lock that pg_repack holds on table $1 while it works. */
const REPACK_LOCK = "16185446, ($1::regclass::oid::bigint - 2147483648)::integer";
/** How many temporary objects pg_repack makes for a table. */
const REPACK_OBJECTS = 4;

/** A pg_repack that was killed leaves a trigger that logs every write, and the next one refuses the table. */
async function clearEarlierRepack(db: Database, name: TableName): Promise<void> {
  const segment = [quoteTable(name)];
  const isFree = () =>
    db.transaction(async () => {
      if (!(await db.holds(`pg_try_advisory_xact_lock(${REPACK_LOCK})`, segment))) return false;
      await db.run(
        `SELECT repack.repack_drop(tgrelid, ${REPACK_OBJECTS})
         FROM (SELECT tgrelid FROM pg_trigger WHERE tgrelid = $1::regclass AND ${IS_REPACK_TRIGGER} LIMIT 1) left_behind`,
        segment,
      );
      return true;
    });
  if (await db.locks.until(isFree)) return;
  throw new UserError(
    `Another pg_repack is working on ${displayTable(name)}`,
    "Run the command again when it has ended",
  );
}

const POLL_MS = 50;

/**
 * Repacks a segment once every gateway has had time to see pg_repack's trigger, and so checks its clients' snapshots.
 * pg_repack waits for the transactions that are open when it has made that trigger, so one is kept open until then.
 */
async function repackSegment(db: Database, segment: string): Promise<string> {
  const hasTrigger = `EXISTS (SELECT FROM pg_trigger WHERE tgrelid = $1::regclass AND ${IS_REPACK_TRIGGER})`;
  const { running } = await db.transaction(async () => {
    const running = runRepack(db, [...FLAGS, `--table=${segment}`]);
    const ended = Promise.allSettled([running]);
    while (!(await db.holds(hasTrigger, [segment]))) if (await Promise.race([ended, sleep(POLL_MS)])) break;
    await Promise.race([ended, sleep(2 * OWN_NAMES_LIFE_MS)]);
    return { running };
  });
  return running;
}

export async function shrink(db: Database, name: TableName): Promise<number> {
  const segment = quoteTable(name);
  const read = async () => {
    const sql = "SELECT pg_relation_filenode($1) AS file, pg_total_relation_size($1) AS bytes";
    return (await db.select<{ file: string; bytes: number }>(sql, [segment]))[0];
  };
  await clearEarlierRepack(db, name);
  const before = await read();
  let output = "";
  let freed: number | undefined;
  const rewrite = async () => {
    output = await repackSegment(db, segment);
    // pg_repack also exits 0 when it has passed over the table, so only a new file shows that it has worked.
    const after = await read();
    if (before && after && after.file !== before.file) freed = Math.max(0, before.bytes - after.bytes);
  };
  for (let attempt = 0; attempt < ATTEMPTS && freed === undefined; attempt++) await rewrite();
  // One query of a few seconds outlasts those attempts, so a lock is then tried for as long as any other is.
  await db.locks.until(async () => {
    if (freed !== undefined || !output.includes("timed out")) return true;
    await sleep(PAUSE_MS).then(rewrite);
    return false;
  });
  if (freed !== undefined) return freed;
  throw new UserError(
    `pg_repack did not rewrite ${displayTable(name)}: ${output}`,
    "The rows have left it all the same. Resolve that, and run the command again",
  );
}

/** `flag` is the option by which the user has asked for it. */
export async function checkRepack(db: Database, flag: string): Promise<void> {
  const [extension] = await db.select<{ isAllowed: boolean | null }>(MAY_REPACK);
  if (!extension)
    throw new UserError(
      `${flag} needs the extension pg_repack`,
      "Install its package on the server, and have an administrator run CREATE EXTENSION pg_repack",
    );
  if (!extension.isAllowed)
    throw new UserError(
      `${flag} needs pg_repack, which this role may not run`,
      `Leave ${flag} out, and have a superuser run pg_repack on the tables afterwards`,
    );
  await runRepack(db, ["--version"]);
}

export const shrinkerOf = (table: Table): Shrinker => ({
  async check(deletes) {
    await checkRepack(table.db, "--shrink");
    const keyless = deletes && (await table.db.text(KEYLESS, [table.sql]));
    if (keyless) throw new UserError(`pg_repack cannot rewrite ${keyless} without a primary key`, "Give it one");
  },
  sparseSegments: (cold) => sparseSegments(table, cold),
  shrink: (name) => shrink(table.db, name),
});
