// Taking cold rows out of a source table, and putting them back.
import type { Column, TableName } from "../../rewrite/types.ts";
import type { ColdRows } from "../catalog/manifest.ts";
import type { Batch } from "../rows/batch.ts";
import type { Checksum } from "../rows/checksum.ts";
import type { Selection, Slice } from "./source.ts";

/** A partition that holds rows, or an unpartitioned table, and the way that reclaim takes its cold rows out. */
export interface Segment {
  readonly name: TableName;
  readonly method: "drop" | "truncate" | "delete";
  /** What its cold rows take up, with their indexes; an estimate unless they are all its rows. */
  readonly bytes: number;
}

/** Changes cold rows past the guard, within one transaction. */
export interface Mover {
  /** Gives the checksum of what it deleted. */
  delete(slice: Slice, columns: readonly Column[]): Promise<Checksum>;
  /** Keeps a wholly cold segment from changing, and counts its rows. */
  freeze(segment: Segment): Promise<number>;
  /** Drops or truncates it. It comes last, as it may commit. */
  release(segment: Segment): Promise<void>;
  /** Fires none of the user's triggers but the `insertTriggers`, and checks every validated constraint. */
  insert(columns: readonly Column[], batches: AsyncIterable<Batch>): Promise<void>;
  /** Records the checksum of the chunk's rows that are not in the source. */
  record(chunkId: string, reclaimed: Checksum): Promise<void>;
}

/** What else deleting the cold rows would touch, each in words. */
export interface Consequences {
  /** What would carry the deletes elsewhere, or stop them. */
  readonly obstacles: string[];
  readonly weakerConstraints: string[];
  /** Views and functions that read the source table. */
  readonly readers: string[];
}

export interface Reclaimer {
  /** Where the RDBMS cannot keep the user's triggers from firing for recalled rows: those, in words. */
  insertTriggers?(): Promise<string[]>;
  /** Parts of a selection, each small enough to delete in one transaction. */
  slices(selection: Selection): Promise<Required<Slice>[]>;
  segments(cold: ColdRows): Promise<Segment[]>;
  consequences(cold: ColdRows): Promise<Consequences>;
  /** The generated columns whose values in these rows could not be recalled, each in words. */
  staleGeneratedColumns?(cold: ColdRows): Promise<string[]>;
  /** What to do about a recall that gave other values in these columns, if one is generated and that can be the cause. */
  generationRemedy?(differing: readonly string[]): Promise<string | undefined>;
  /** One transaction, which is repeated if it cannot get a lock. */
  move(work: (mover: Mover) => Promise<void>, options?: { readonly inserts: boolean }): Promise<void>;
  /** Where reclaim drops partitions: those that would hold rows outside these. */
  droppedPartitions?(cold: ColdRows): Promise<TableName[]>;
  restorePartition?(name: TableName): Promise<void>;
}
