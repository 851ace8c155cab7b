import { quoteTable } from "../../../../rewrite/quote.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import { codeOf, messageOf, UserError } from "../../../errors.ts";
import type { Cutover } from "../../cutover.ts";
import {
  copyComments,
  copyGrants,
  createOwnView,
  pointOwnView,
  readsBothTiers,
  wholeView,
} from "../hybrid/own-view.ts";
import { lockViews } from "../hybrid/publish.ts";
import { coldCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { ownerOf } from "../session/grants.ts";
import { heapOf, hotName, isCutOver } from "../session/heap.ts";
import type { Owner } from "../session/names.ts";
import { leavesWhere } from "../source/planner.ts";
import { withPresentTypeNames } from "../types/renamed.ts";
import { detachOwnView, settleOwnView } from "./columns.ts";
import { readDependents } from "./dependents.ts";
import { whileMoving } from "./gateway-objects.ts";
import { partitionsToRename, readPartitionViews, renamePartition, restorePartitionNames } from "./partition-views.ts";
import { regrouping, ungrouping } from "./regrouped.ts";
import { type Renaming, republishing } from "./republish.ts";
import {
  dropRetired,
  hasSuccessors,
  oidOf,
  promoteSuccessor,
  renameStored,
  retireRelation,
  succeed,
} from "./succession.ts";
import { survey } from "./survey.ts";

/** Locks in the order of readers, who come to a view before the relations beneath it. */
async function lockAll(db: Database, owner: Owner): Promise<void> {
  const heap = await heapOf(db, owner.table);
  const { following } = await readDependents(db, await oidOf(db, quoteTable(owner.table)), heap);
  for (const { kind, name } of following.toReversed()) {
    // LOCK TABLE would also lock all beneath a view. This statement changes nothing, and locks just the view.
    if (kind === "view") await db.run(`ALTER VIEW ${name} OWNER TO ${await ownerOf(db, name)}`);
  }
  await lockViews(db, owner);
  await db.run(`LOCK TABLE ONLY ${heap} IN ACCESS EXCLUSIVE MODE`);
}

/** The tables at the other ends of the foreign keys of heap $1, if their writers can thaw its rows and this role may lock them. */
const THAWING_TABLES = `
  SELECT DISTINCT other::regclass FROM pg_constraint, LATERAL (VALUES (conrelid, confrelid), (confrelid, conrelid)) ends (own, other)
  WHERE contype = 'f' AND conparentid = 0 AND own = $1::regclass AND other <> own AND has_table_privilege(other, 'UPDATE, DELETE, TRUNCATE')
    AND EXISTS (SELECT FROM tierline.reclaimed WHERE table_id = $2)`;

/** A thaw that began before a rename, and waited for it, would go on under the heap's old name. So its writer waits earlier. */
async function holdOffThaws(db: Database, { table, tableId }: Owner): Promise<void> {
  const others = (await db.texts(THAWING_TABLES, [await heapOf(db, table), tableId])).join(", ");
  if (!others) return;
  await db.holdOffMaintenance(others);
  await db.run(`LOCK TABLE ${others} IN SHARE MODE`);
}

/** Changes the table's names in one transaction. Vacuum and DDL are held off first, which blocks no reader or writer. */
const changeNames = (db: Database, manifest: Manifest, change: Renaming) =>
  whileMoving(db, manifest, () =>
    db.transaction(async () => {
      await db.holdOffMaintenance(`ONLY ${await heapOf(db, manifest.table)}`);
      await republishing(db, manifest, (republish) => holdOffThaws(db, manifest).then(() => change(republish)));
    }),
  );

/** Nothing records which partitions lost rows while the table kept its name, so all that may have are renamed. */
async function renameReclaimedPartitions(db: Database, manifest: Manifest): Promise<void> {
  const { content, ...owner } = await withPresentTypeNames(db, manifest);
  if (content.kind !== "offloaded") return;
  const heap = { db, sql: await heapOf(db, owner.table) };
  const leaves = await leavesWhere(heap, coldCondition(content.reclaimed ?? content.cold));
  for (const partition of await partitionsToRename(db, owner, leaves)) await renamePartition(db, owner, partition);
}

async function start(db: Database, manifest: Manifest): Promise<void> {
  const { table, tableId } = manifest;
  const sql = quoteTable(table);
  const adapt = await regrouping(db, manifest, sql);
  await changeNames(db, manifest, async (republish) => {
    await lockAll(db, manifest);
    const swap = async () => {
      await renameStored(db, manifest, table, hotName(table).name);
      await createOwnView(db, manifest);
    };
    await succeed(db, manifest, await oidOf(db, sql), swap, adapt);
    await republish();
    await dropRetired(db, manifest);
    // While the heap has every row, materialized views are filled from it, so that the connector need not be running.
    const isReclaimed = await db.holds("EXISTS (SELECT FROM tierline.reclaimed WHERE table_id = $1)", [tableId]);
    if (isReclaimed || !(await hasSuccessors(db, manifest))) await pointOwnView(db, manifest);
    if (isReclaimed) await renameReclaimedPartitions(db, manifest);
  });
}

/** Gives the heap the table's name back, within the caller's transaction. */
async function giveNameBack(db: Database, owner: Owner): Promise<void> {
  const { table } = owner;
  const [view, heap] = [quoteTable(table), await heapOf(db, table)];
  const rename = () => renameStored(db, owner, hotName(table), table.name);
  if (await db.exists(view)) {
    await lockAll(db, owner);
    await restorePartitionNames(db, owner);
    await copyGrants(db, view, heap);
    await copyComments(db, view, heap);
    const oid = await oidOf(db, view);
    const [heapType = "", viewType = ""] = await db.texts("SELECT unnest($1::regclass[])", [[heap, view]]);
    const ungroup = await ungrouping(db, owner);
    const swap = async () => {
      await detachOwnView(db, owner);
      await retireRelation(db, owner, oid);
      await rename();
    };
    await succeed(db, owner, oid, swap, async (one) => ungroup(one).replaceAll(`::${heapType}`, `::${viewType}`));
  } else await rename();
  await dropRetired(db, owner);
  await db.run(`DROP VIEW IF EXISTS ${wholeView(owner)}`);
}

const isUnfinished = async (db: Database, owner: Owner): Promise<boolean> =>
  (await hasSuccessors(db, owner)) ||
  ((await isCutOver(db, owner.table)) &&
    (!(await readsBothTiers(db, owner)) || (await readPartitionViews(db, owner)).some(({ isStale }) => isStale)));

export async function finishCutover(db: Database, owner: Owner): Promise<void> {
  const promote = () =>
    db.transaction(async () => {
      const promoted = await promoteSuccessor(db, owner);
      await dropRetired(db, owner);
      return promoted;
    });
  try {
    while (await promote());
  } catch (error) {
    if (!codeOf(error)?.startsWith("08")) throw error;
    const cause = `A materialized view needs the reclaimed rows: ${messageOf(error)}`;
    throw new UserError(cause, "Start tierline serve, and run the command again", { cause: error });
  }
  if (!(await isUnfinished(db, owner))) return;
  await db.transaction(() => settleOwnView(db, owner));
}

export const cutoverOf = async (db: Database, owner: Owner): Promise<Cutover> => ({
  isDone: await isCutOver(db, owner.table),
  hotName: hotName(owner.table),
  survey: () => survey(db, owner),
  start: (manifest) => start(db, manifest),
  undo: (manifest) => changeNames(db, manifest, (republish) => giveNameBack(db, owner).then(republish)),
  isUnfinished: () => isUnfinished(db, owner),
  finish: () => finishCutover(db, owner),
});
