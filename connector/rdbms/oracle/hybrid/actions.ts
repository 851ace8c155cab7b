// Changes the hybrid schemas, and keeps the catalog in step.
import { displayTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { Derived } from "../../../catalog/derived.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import * as catalog from "../catalog/catalog.ts";
import type { Database } from "../session/database.ts";
import { unguardStatements } from "../source/guard.ts";
import { planCopyChange, planDropDerived, planDropTable, planPresent, planPublish } from "./changes.ts";
import { fenceStatements } from "./old-snapshots.ts";
import { isCopy, planCopies } from "./view-copies.ts";

export const publish = (db: Database, manifest: Manifest, presentedRows?: number): Promise<void> =>
  catalog.exclusively(db, async () => {
    const change = await planPublish(db, manifest, presentedRows);
    await catalog.register(db, manifest.table, manifest.tableId);
    await change.apply();
  });

/** Publishing updates only views that the catalog lists, so an entry is saved before its views and deleted after. */
export const presentDerived = (db: Database, derived: Derived): Promise<void> =>
  catalog.exclusively(db, async () => {
    const old = await catalog.findDerived(db, derived.name);
    if (old && old.id !== derived.id) await (await planDropDerived(db, old)).apply();
    const change = await planPresent(db, derived);
    await catalog.saveDerived(db, derived);
    await change.apply();
  });

export const dropDerived = (db: Database, derived: Derived): Promise<void> =>
  catalog.exclusively(db, async () => {
    await (await planDropDerived(db, derived)).apply();
    await catalog.deleteDerived(db, derived);
  });

/** Recreates every copy of a user's view. Returns the views that have no working copy, and why. */
export async function refreshCopies(db: Database): Promise<string[]> {
  const faults: string[] = [];
  await catalog.exclusively(db, async () => {
    const copies = await planCopies(db, {});
    await (await planCopyChange(db, copies, true)).apply();
    for (const { original, name, fault } of copies.wanted) {
      const sql =
        "SELECT status FROM dba_objects WHERE owner = :owner AND object_name = :name AND object_type = 'VIEW'";
      const broken =
        (await db.texts(sql, catalog.named(name))).includes("INVALID") && "it does not compile; see DBA_ERRORS";
      const reason = isCopy(await catalog.markerOf(db, name))
        ? (fault ?? broken)
        : `${displayTable(name)} is in the way`;
      if (reason) faults.push(`${displayTable(original)} (${reason})`);
    }
  });
  return faults;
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
