// Changes the hybrid schemas, and keeps the catalog in step.
import { displayTable, quoteName, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import type { DerivedViews } from "../../hybrid.ts";
import * as catalog from "../catalog/catalog.ts";
import { asOwnerOf, BY_NAME, type Database, named, type Statement } from "../session/database.ts";
import { unguardStatements } from "../source/guard.ts";
import { planCopyChange, planDropDerived, planDropTable, planPresent, planPublish } from "./changes.ts";
import { checkDerivedName } from "./vacancy.ts";
import { isCopy, planCopies } from "./view-copies.ts";

export const publish = (db: Database, manifest: Manifest, presentedRows?: number): Promise<void> =>
  catalog.exclusively(db, async () => {
    const change = await planPublish(db, manifest, presentedRows);
    await catalog.register(db, manifest.table, manifest.tableId);
    await change.apply();
  });

/** Publishing updates only views that the catalog lists, so an entry is saved before its views and deleted after. */
export const derivedViewsOf = (db: Database): DerivedViews => ({
  list: () => catalog.listDerived(db),
  checkName: (name) => checkDerivedName(db, name),
  present: (derived) =>
    catalog.exclusively(db, async () => {
      const old = await catalog.findDerived(db, derived.name);
      if (old && old.id !== derived.id) await (await planDropDerived(db, old)).apply();
      const change = await planPresent(db, derived);
      await catalog.saveDerived(db, derived);
      await change.apply();
    }),
  drop: (derived) =>
    catalog.exclusively(db, async () => {
      await (await planDropDerived(db, derived)).apply();
      await catalog.deleteDerived(db, derived);
    }),
});

const VIEW_STATUS =
  "SELECT status FROM dba_objects WHERE owner = :owner AND object_name = :name AND object_type = 'VIEW'";

/** Recreates every copy of a user's view. Returns the views that have no working copy, and why. */
export async function refreshCopies(db: Database): Promise<string[]> {
  const faults: string[] = [];
  await catalog.exclusively(db, async () => {
    const copies = await planCopies(db, {});
    await (await planCopyChange(db, copies, true)).apply();
    for (const { original, name, fault } of copies.wanted) {
      const broken =
        (await db.texts(VIEW_STATUS, named(name))).includes("INVALID") && "it does not compile; see DBA_ERRORS";
      const isOurs = isCopy(await catalog.markerOf(db, name));
      const reason = isOurs ? (fault ?? broken) : `${displayTable(name)} is in the way`;
      if (reason) faults.push(`${displayTable(original)} (${reason})`);
    }
  });
  return faults;
}

/**
 * Without the hybrid view, nothing would tell a transaction from before the recall that it sees only some rows. Oracle
 * does not list such readers, but fails them with ORA-01466 once the table has gained a constraint.
 */
async function fenceStatements(db: Database, table: TableName): Promise<Statement[]> {
  const reclaimed = await db.rows(
    `SELECT chunk_id FROM reclaim_ledger WHERE ROWNUM = 1 AND table_id IN (
       SELECT id FROM hybrid_tables JOIN dba_tables t USING (owner) ${BY_NAME} AND t.table_name = name)`,
    named(table),
  );
  if (reclaimed.length === 0) return [];
  const alter = (action: string) => asOwnerOf(table, `ALTER TABLE ${quoteTable(table)} ${action}`);
  const constraint = `CONSTRAINT ${quoteName(`${table.name}_RECALLED`)}`;
  const unfence = alter(`DROP ${constraint}`);
  return [
    // Oracle records a table's time of change only to the second, so the change must fall in a later one.
    { as: db.admin, sql: "BEGIN SYS.DBMS_LOCK.SLEEP(1); END;" },
    { ...unfence, declinable: /^ORA-02443$/ },
    alter(`ADD ${constraint} CHECK (1 = 1) ENABLE NOVALIDATE`),
    unfence,
  ];
}

/**
 * The guard goes after the views, which would hide a write to the cold rows. Removing it revokes grants that the
 * remaining copies of views need, so those come last.
 */
export const dropStatementsOf = async (db: Database, table: TableName) => [
  ...(await fenceStatements(db, table)),
  ...(await planDropTable(db, table)).statements,
  ...((await catalog.findEntry(db, table))?.guarded ? await unguardStatements(db, table) : []),
  ...(await planCopyChange(db, await planCopies(db, { leaving: table }))).statements,
];

export const drop = (db: Database, table: TableName): Promise<void> =>
  catalog.exclusively(db, async () => {
    await db.run(await dropStatementsOf(db, table));
    await catalog.unregister(db, table);
  });
