import type { TableName } from "../../../rewrite/types.ts";
import type { Backend } from "../../backends/backend.ts";
import { UserError } from "../../errors.ts";
import type { Settings } from "../../settings.ts";
import type { Rdbms } from "../rdbms.ts";
import { catalogOf, findEntry, selectFromCatalog } from "./catalog/catalog.ts";
import { historyOf } from "./catalog/history.ts";
import { readReferences } from "./catalog/references.ts";
import { checksumBatches } from "./codec/copy-binary.ts";
import { readOwnNames } from "./cutover/gateway-objects.ts";
import { erasureOf } from "./erase/erasure.ts";
import { HYBRID_NAMES } from "./gateway/shared-objects.ts";
import { committedChanges } from "./hybrid/committed-changes.ts";
import { derivedViewsOf } from "./hybrid/derived.ts";
import { readMarkedRows } from "./hybrid/kept-changes.ts";
import { checkParallelName, presentParallel } from "./hybrid/parallel-views.ts";
import { checkPublishable, forgetTable, publishVersion } from "./hybrid/publish.ts";
import { analyse } from "./hybrid/statistics.ts";
import { publishExpiry } from "./reclaim/expiry.ts";
import { unmute } from "./reclaim/muted-triggers.ts";
import { outwaitOldSnapshots } from "./reclaim/old-snapshots.ts";
import { ACTIVITY, LOCK_WAITS } from "./session/activity.ts";
import { Database } from "./session/database.ts";
import { columnNames, declare } from "./session/declare.ts";
import { heapOf } from "./session/heap.ts";
import { foreignTable, hybridName, parseNames, parseTable } from "./session/names.ts";
import { checksOf } from "./set-up/checks.ts";
import { install, installOnce } from "./set-up/install.ts";
import { privilegesScript } from "./set-up/privileges-script.ts";
import { runProgram } from "./set-up/program.ts";
import { planUpgrade } from "./set-up/upgrade.ts";
import { probeCollation } from "./source/collation.ts";
import { checkOffloadable } from "./source/describe.ts";
import { normalisePredicate } from "./source/keys.ts";
import { statisticsOf } from "./source/statistics.ts";
import { holdingsOf, openSource } from "./source.ts";

const LOCKS: Rdbms["locks"] = {
  guard: "SHARE ROW EXCLUSIVE on the table, for a moment",
  read: "ACCESS SHARE on the table",
  publish: "ACCESS EXCLUSIVE on the hybrid view and those made with it, for a moment",
  delete: "ROW EXCLUSIVE on the table",
  release: "SHARE UPDATE EXCLUSIVE on each in turn, then ACCESS EXCLUSIVE on it and its parent, for a moment",
  restore: "ACCESS EXCLUSIVE on the table, for a moment each",
  refill:
    "ROW EXCLUSIVE on the table. With INSERT triggers, SHARE ROW EXCLUSIVE for a moment; with constraint triggers, throughout",
  drop: "ACCESS EXCLUSIVE on the hybrid view and the table, for a moment",
};

async function checkServer(db: Database): Promise<void> {
  const encoding = await db.text("SHOW server_encoding");
  if (encoding !== "UTF8") throw new UserError(`The database's encoding is ${encoding}`, "Use a UTF8 database");
  if (await db.holds("current_setting('server_version_num')::int < 150000")) {
    throw new UserError(`The server is PostgreSQL ${await db.text("SHOW server_version")}`, "Use version 15 or later");
  }
}

async function drop(db: Database, table: TableName): Promise<void> {
  const entry = await findEntry(db, table);
  if (!entry) return;
  const [owner, sql] = [{ table, tableId: entry.tableId }, await heapOf(db, table)];
  // A recall that was killed may have left the table's triggers and checks muted.
  if (await db.exists(sql)) await unmute({ db, sql });
  await outwaitOldSnapshots(db, entry.tableId);
  // A recall leaves its session with plans for each partition's triggers, which PostgreSQL searches for each one that is dropped.
  const fresh = await db.openAnother();
  const forget = async () => {
    await forgetTable(fresh, owner);
    // The first session holds the claim on the table, so this fails if that claim has been lost meanwhile.
    await db.run("SELECT");
  };
  await fresh.transaction(forget).finally(() => fresh.close());
}

export async function openPostgres(settings: Settings, openBackend: () => Promise<Backend>): Promise<Rdbms> {
  const db = await Database.open(settings, openBackend);
  await checkServer(db).catch(async (error: unknown) => {
    await db.close();
    throw error;
  });
  return {
    kind: "postgres",
    locks: LOCKS,
    names: { parseTable, parseNames, hybridName, declare, columnNames },
    catalog: { ...catalogOf(db), install: () => install(db), upgrade: (read) => planUpgrade(db, read) },
    history: historyOf(db),
    sources: {
      open: (table, tableId) => openSource(db, { table, tableId }),
      async holdings(table, tableId) {
        await checkOffloadable(db, { table, tableId });
        return holdingsOf(db, { table, tableId });
      },
      references: () => readReferences(db),
      checksum: checksumBatches,
      defaultCollation: () => probeCollation(db, '"default"'),
    },
    statistics: statisticsOf(db),
    hybrid: {
      checkPublishable: (table) => checkPublishable(db, table),
      analyse: (manifest, sample, totalRows) => analyse(db, manifest, sample, totalRows),
      async publish(manifest) {
        await installOnce(db);
        await db.transaction(() => publishVersion(db, manifest));
      },
      publishExpiry: (versions, check) => publishExpiry(db, versions, check),
      normaliseFilter: (manifest, text) =>
        normalisePredicate({ db, sql: foreignTable(manifest), table: manifest.table }, text),
      drop: (table) => drop(db, table),
    },
    derived: derivedViewsOf(db),
    erasure: erasureOf(db),
    parallelViews: {
      checkName: (manifest, name) => checkParallelName(db, manifest, name),
      present: (manifest, view) => presentParallel(db, manifest, view),
    },
    gateway: {
      ownNames: () => readOwnNames(db),
      viewsOfColdRows: () => selectFromCatalog(db, HYBRID_NAMES),
      permitKey: () => db.text("SELECT key FROM tierline.ticket_key"),
      committedChanges: (manifest, rows) => committedChanges(db, manifest, rows),
      markedRows: (manifest, bytes) => readMarkedRows(db, manifest, bytes),
      activityOf: (callers, andOthers) => db.select(ACTIVITY, [callers, andOthers]),
      lockWaitsOf: (callers) => db.select(LOCK_WAITS, [callers]),
    },
    setUp: {
      checks: () => checksOf(db),
      privileges: (tables) => privilegesScript(db, tables),
      runProgram: (command) => runProgram(db, command),
    },
    interrupt: () => db.locks.interrupt(),
    close: () => db.close(),
  };
}
