// The changes to hybrid schemas, each with its entry in the catalog; and the same as a script.
import { displayTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { Derived } from "../../../catalog/derived.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import {
  BY_NAME,
  exclusively,
  findDerived,
  findEntry,
  markerOf,
  named,
  register,
  saveDerived,
  unregister,
} from "../catalog/catalog.ts";
import type { Database } from "../session/database.ts";
import { unguardStatements } from "../source/guard.ts";
import { copying, droppingDerived, droppingTable, presenting, publishing } from "./changes.ts";
import { fenceStatements } from "./old-snapshots.ts";
import { isCopy, planCopies } from "./view-copies.ts";

export const publish = (db: Database, manifest: Manifest, presentedRows?: number): Promise<void> =>
  exclusively(db, async () => {
    const change = await publishing(db, manifest, presentedRows);
    await register(db, manifest.table, manifest.tableId);
    await change.apply();
  });

/** No switch looks after a view that the catalog does not list for its table, so the entry outlives the views. */
export const presentDerived = (db: Database, derived: Derived): Promise<void> =>
  exclusively(db, async () => {
    const old = await findDerived(db, derived.name);
    if (old && old.id !== derived.id) await (await droppingDerived(db, old)).apply();
    const change = await presenting(db, derived);
    await saveDerived(db, derived);
    await change.apply();
  });

export const dropDerived = (db: Database, derived: Derived): Promise<void> =>
  exclusively(db, async () => {
    await (await droppingDerived(db, derived)).apply();
    await db.commit(`DELETE FROM derived_views ${BY_NAME}`, named(derived.name));
  });

const unguarding = async (db: Database, table: TableName) =>
  (await findEntry(db, table))?.guarded ? unguardStatements(db, table) : [];

/** Writes every copy of a view again. Gives the views that have no working one, and why. */
export async function refreshCopies(db: Database): Promise<string[]> {
  const faults: string[] = [];
  await exclusively(db, async () => {
    const copies = await planCopies(db, {});
    await (await copying(db, copies, true)).apply();
    for (const { original, name, fault } of copies.wanted) {
      const sql =
        "SELECT status FROM dba_objects WHERE owner = :owner AND object_name = :name AND object_type = 'VIEW'";
      const broken = (await db.texts(sql, named(name))).includes("INVALID") && "it does not compile; see DBA_ERRORS";
      const reason = isCopy(await markerOf(db, name)) ? (fault ?? broken) : `${displayTable(name)} is in the way`;
      if (reason) faults.push(`${displayTable(original)} (${reason})`);
    }
  });
  return faults;
}

/** The guard outlives the views, which would hide a write to the cold rows. The copies that stay need grants that go with it. */
export const dropStatementsOf = async (db: Database, table: TableName) => [
  ...(await fenceStatements(db, table)),
  ...(await droppingTable(db, table)).statements,
  ...(await unguarding(db, table)),
  ...(await copying(db, await planCopies(db, { leaving: table }))).statements,
];

export const drop = (db: Database, table: TableName): Promise<void> =>
  exclusively(db, async () => {
    await db.run(await dropStatementsOf(db, table));
    await unregister(db, table);
  });
