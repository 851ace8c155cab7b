import { quoteTable } from "../../../rewrite/quote.ts";
import type { Holdings, Source } from "../table.ts";
import { readReclaimed } from "./catalog.ts";
import { consequencesOf } from "./consequences.ts";
import { checksumSlice, loadTemporary } from "./copy.ts";
import type { Database } from "./database.ts";
import { describeTable } from "./describe.ts";
import { readDropped, restorePartition } from "./dropped-partitions.ts";
import { FAMILY } from "./family.ts";
import { generationRemedy, staleGeneratedColumns } from "./generated.ts";
import { guardOf } from "./guard.ts";
import { keysOf } from "./keys.ts";
import { move, moveUnnoticed } from "./mover.ts";
import { isPlaceholder, type Owner } from "./names.ts";
import { checkOffloadable } from "./offloadable.ts";
import { readPartitions, toPartition } from "./partitions.ts";
import { isWhollyCold } from "./planner.ts";
import { migrationOf } from "./schema/migration.ts";
import { segmentsOf, sizeOf, slicesOf } from "./segments.ts";
import { openSnapshot, openStage, STAGE } from "./snapshot.ts";
import { withPresentTypeNames } from "./types/renamed.ts";
import { checkStorable, pinTypes } from "./types/storable.ts";

const holdingsOf = (db: Database, owner: Owner): Holdings => ({
  size: (exact) => sizeOf({ db, sql: quoteTable(owner.table) }, exact),
  withPresentTypeNames: (manifest) => withPresentTypeNames(db, manifest),
  reclaimed: (chunkId) => readReclaimed(db, chunkId),
});

export async function openHoldings(db: Database, owner: Owner): Promise<Holdings> {
  await checkOffloadable(db, owner);
  return holdingsOf(db, owner);
}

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
    rowSecurity: await db.holds(`EXISTS (SELECT FROM pg_class WHERE oid IN ${FAMILY} AND relrowsecurity)`, [sql]),
    ...holdingsOf(db, owner),
    checkStorable: () => checkStorable(table),
    checkSameTypes: await pinTypes(table),
    keys: keysOf(table),
    guard: guardOf(table),
    migration: await migrationOf(table),
    partitions: async () =>
      [...(await readDropped(table)), ...(await readPartitions(table))]
        .filter(({ name }) => !isPlaceholder(table, name))
        .map(toPartition),
    snapshot: (selection, readers) => openSnapshot(table, selection, readers),
    stage: async (stored, batches) =>
      (await openStage(table, (session) => loadTemporary(session, STAGE, stored, batches))).stage,
    checksum: (slice, stored) => checksumSlice(table, sql, slice, stored),
    reclaimer: {
      slices: (selection) => slicesOf(table, selection),
      segments: (cold) => segmentsOf(table, cold),
      consequences: (cold) => consequencesOf(table, cold),
      staleGeneratedColumns: (cold) => staleGeneratedColumns(table, cold),
      generationRemedy: (differing) => generationRemedy(table, differing),
      move: (work, options) => (options?.inserts ? moveUnnoticed : move)(table, work),
      async droppedPartitions(cold) {
        const names = [];
        for (const { name, constraint } of await readDropped(table)) {
          if (!(await isWhollyCold(table, constraint, cold))) names.push(name);
        }
        return names;
      },
      restorePartition: (name) => restorePartition(table, name),
    },
  };
}
