import type { TableName } from "../../../rewrite/types.ts";
import type { Source } from "../table.ts";
import { consequencesOf, triggersOn } from "./reclaim/consequences.ts";
import { move, readReclaimed } from "./reclaim/mover.ts";
import { segmentsOf, sizeOf, sliceReading, slicesOf } from "./reclaim/segments.ts";
import { migrationOf } from "./schema-change/migration.ts";
import { type Database, named } from "./session/database.ts";
import { describeTable } from "./source/describe.ts";
import { guardOf } from "./source/guard.ts";
import { keysOf } from "./source/keys.ts";
import { partitionKeys, readPieces } from "./source/partitions.ts";
import { checksumRows } from "./source/rows.ts";
import { openSnapshot, openStage } from "./source/snapshot.ts";

const PRIMARY_KEY = `
  SELECT c.column_name FROM dba_constraints k
  JOIN dba_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
  WHERE k.owner = :owner AND k.table_name = :name AND k.constraint_type = 'P' ORDER BY c.position`;

/** Under Virtual Private Database, Real Application Security or Data Redaction, a copy would not even hold the true rows. */
const POLICIES = `
  SELECT policy_name FROM dba_policies WHERE object_owner = :owner AND object_name = :name AND enable = 'YES'
  UNION ALL SELECT policy FROM dba_xs_applied_policies WHERE schema = :owner AND object = :name
  UNION ALL SELECT policy_name FROM redaction_policies WHERE object_owner = :owner AND object_name = :name`;

export async function openSource(db: Database, name: TableName, tableId: string): Promise<Source> {
  const table = await describeTable(db, name);
  return {
    columns: table.columns,
    partitionKey: (await partitionKeys(table))[0],
    primaryKey: await db.texts(PRIMARY_KEY, named(name)),
    rowSecurity: (await db.texts(POLICIES, named(name))).length > 0,
    size: (exact) => sizeOf(table, exact),
    keys: keysOf(table),
    guard: guardOf(table, tableId),
    migration: await migrationOf(table, tableId),
    partitions: async () => (table.partitioned ? readPieces(table) : []),
    snapshot: (selection, readers) => openSnapshot(table, selection, readers),
    stage: (columns, batches) => openStage(table, tableId, columns, batches),
    checksum: (slice, columns) => checksumRows(sliceReading(table, slice), columns),
    reclaimed: (chunkId) => readReclaimed(table, chunkId),
    reclaimer: {
      slices: (selection) => slicesOf(table, selection),
      segments: (cold) => segmentsOf(table, cold),
      consequences: (cold) => consequencesOf(table, cold),
      insertTriggers: () => triggersOn(table, "INSERT"),
      move: (work) => move(table, tableId, work),
    },
  };
}
