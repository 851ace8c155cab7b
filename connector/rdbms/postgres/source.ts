import type { Holdings, Source } from "../table.ts";
import { readReclaimed } from "./catalog/catalog.ts";
import { trackRows } from "./changes/capture.ts";
import { openChanges, pendingChanges, withoutNewRows } from "./changes/change-set.ts";
import { chooseIdentity } from "./changes/identity.ts";
import { announceRemoval, haveKeysChanged } from "./changes/removal.ts";
import { cutoverOf } from "./cutover/cutover.ts";
import { publishFold } from "./hybrid/publish-fold.ts";
import { findConflicts } from "./reclaim/conflicts.ts";
import { consequencesOf, incomingKeys } from "./reclaim/consequences.ts";
import { dependantsOf } from "./reclaim/dependants.ts";
import { PARTITIONS_AT_ONCE, readDropped, restorePartitions } from "./reclaim/dropped-partitions.ts";
import { generationRemedy, staleGeneratedColumns } from "./reclaim/generated.ts";
import { moveMuted } from "./reclaim/mover.ts";
import { muteForThaws, needsMuting, unmute } from "./reclaim/muted-triggers.ts";
import { outwaitOldSnapshots } from "./reclaim/old-snapshots.ts";
import { moveRenaming } from "./reclaim/renaming.ts";
import { segmentsOf, sizeOf, slicesOf } from "./reclaim/segments.ts";
import { shrinkerOf } from "./reclaim/shrink.ts";
import { migrationOf } from "./schema-change/migration.ts";
import type { Database } from "./session/database.ts";
import { FAMILY } from "./session/family.ts";
import { heapOf, isCutOver } from "./session/heap.ts";
import { isPlaceholder, type Owner } from "./session/names.ts";
import { installOnce } from "./set-up/install.ts";
import { checksumSlice, loadTemporary } from "./source/copy.ts";
import { describeTable } from "./source/describe.ts";
import { guardFaults, partitionChanges, setGuard } from "./source/guard.ts";
import { keysOf } from "./source/keys.ts";
import { readPartitions, toPartition } from "./source/partitions.ts";
import { whollyColdAmong } from "./source/planner.ts";
import { openSnapshot, openStage, STAGE } from "./source/snapshot.ts";
import { checkStorable, pinTypes } from "./source/storable.ts";
import { PASS_PROTECTION } from "./types/protection.ts";
import { withPresentTypeNames } from "./types/renamed.ts";

export const holdingsOf = (db: Database, owner: Owner): Holdings => ({
  size: async (exact) => sizeOf({ db, sql: await heapOf(db, owner.table) }, exact),
  withPresentTypeNames: (manifest) => withPresentTypeNames(db, manifest),
  pendingChanges: () => pendingChanges(db, owner),
  isCutOver: () => isCutOver(db, owner.table),
  reclaimed: (chunkId) => readReclaimed(db, chunkId),
});

export async function openSource(db: Database, owner: Owner): Promise<Source> {
  const table = await describeTable(db, owner);
  const { sql, columns } = table;
  return {
    columns,
    partitionKey: await db.text(
      `SELECT attname FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
       WHERE partrelid = $1::regclass`,
      [sql],
    ),
    primaryKey: await db.texts(
      `SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
       WHERE conrelid = $1::regclass AND contype = 'p' ORDER BY array_position(conkey, attnum)`,
      [sql],
    ),
    rowSecurity: await db.holds(`EXISTS (SELECT FROM pg_class WHERE oid IN ${FAMILY} AND row_security_active(oid))`, [
      sql,
    ]),
    ...holdingsOf(db, owner),
    checkStorable: () => checkStorable(table),
    checkSameTypes: await pinTypes(table),
    keys: keysOf(table),
    guard: {
      async set(rows) {
        await installOnce(db);
        await unmute(table);
        await db.transaction(() => setGuard(table, rows));
      },
      inspect: async () => ({ faults: await guardFaults(table), changes: await partitionChanges(table) }),
    },
    changes: {
      identity: (offloadKey) => chooseIdentity(table, offloadKey),
      async track(rows, identity) {
        await installOnce(db);
        // The event triggers would search the catalog for each partition that gets a trigger.
        await db.transaction(() => db.run(PASS_PROTECTION).then(() => trackRows(table, rows, identity)));
      },
      open: (purpose) => openChanges(table, purpose, (manifest, seen) => publishFold(db, manifest, seen)),
    },
    dependants: dependantsOf(table),
    cutover: await cutoverOf(db, owner),
    migration: await migrationOf(table, () => installOnce(db)),
    partitions: async () =>
      [...(await readDropped(table)), ...(await readPartitions(table))]
        .filter(({ name }) => !isPlaceholder(table, name))
        .map(toPartition),
    snapshot: async (selection, readers) => openSnapshot(table, await withoutNewRows(table, selection), readers),
    stage: async (stored, batches) =>
      (await openStage(table, (session) => loadTemporary(session, STAGE, stored, batches))).stage,
    checksum: (slice, stored) => checksumSlice(table, sql, slice, stored),
    reclaimer: {
      mostReleased: PARTITIONS_AT_ONCE,
      shrinker: shrinkerOf(table),
      slices: (selection) => slicesOf(table, selection),
      moment: async () => (await db.text("SELECT pg_current_snapshot()")) ?? "",
      isBehind: async () => (await haveKeysChanged(table)) || needsMuting(table),
      prepare: (rows) => muteForThaws(table).then(() => announceRemoval(table, rows)),
      segments: (cold, only) => segmentsOf(table, cold, only),
      refersToItself: async () => (await incomingKeys(table)).some(({ from, target }) => from === target),
      referringKeys: async () => (await incomingKeys(table)).map(({ label }) => label),
      consequences: (cold, prospect) => consequencesOf(table, cold, prospect),
      staleGeneratedColumns: (cold) => staleGeneratedColumns(table, cold),
      generationRemedy: (differing) => generationRemedy(table, differing),
      move: (work, options) => (options?.inserts ? moveMuted : moveRenaming)(table, work),
      async droppedPartitions(cold) {
        const dropped = await readDropped(table);
        const staying = await whollyColdAmong(
          table,
          dropped.map(({ constraint }) => constraint),
          cold,
        );
        return dropped.filter(({ constraint }) => !staying.has(constraint)).map(({ name }) => name);
      },
      restorePartitions: (names) => restorePartitions(table, names),
      conflicts: (selections, stored, batches) => findConflicts(table, selections, stored, batches),
      outwaitOldSnapshots: () => outwaitOldSnapshots(db, owner.tableId),
    },
  };
}
