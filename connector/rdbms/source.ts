import type { Column, TableName } from "../../rewrite/types.ts";
import type { Checksum, Chunk, ColdRows, Manifest } from "../catalog/manifest.ts";
import type { Batch } from "../rows/batch.ts";
import type { ChecksumAccumulator } from "../rows/checksum.ts";
import type { Migration } from "./migration.ts";

/** The rows that are in `rows` and not in `except`. */
export type Selection = Pick<Chunk, "rows" | "except">;

export const NO_ROWS: ColdRows = { all: false, predicates: [] };
export const ALL_ROWS: ColdRows = { all: true, predicates: [] };

export interface SourceColumn extends Omit<Column, "field"> {
  /** A number whose declaration gives no usable size, so its values must be measured. */
  readonly unsized: boolean;
}

/** What an unsized number's values need. */
export interface Digits {
  /** Before the point. Infinity where a value is not a finite number. */
  readonly whole: number;
  readonly leastScale: number;
  readonly mostScale: number;
}

export interface Partition {
  readonly name: TableName;
  readonly bytes: number;
  /** Where its parent is partitioned by ranges of one column, and it has an upper bound. */
  readonly range?: { readonly column: string; readonly below: string; readonly topLevel: boolean };
  /** True of just its rows. A hash partition has none. */
  readonly predicate?: string;
}

/** Reads and orders key values and conditions as the RDBMS does. Values come back as canonical text. */
export interface Keys {
  /** A time without a zone is read in the database's own. */
  read(column: string, text: string): Promise<string>;
  /** By the database's clock. */
  dateBefore(days: number): Promise<string>;
  /** Ascending and distinct: those values that are above `after` and at most `upTo`. */
  order(column: string, values: readonly string[], after?: string, upTo?: string): Promise<string[]>;
  greatest(column: string): Promise<string | undefined>;
  /** Values that cut the rows into ranges of about this size. None where no index makes a range cheap to read. */
  splitPoints(column: string, selection: Selection, bytes: number): Promise<string[]>;
  /** The normal form of one condition, which must depend on nothing but the row. */
  predicate(sql: string): Promise<string>;
}

export interface Guard {
  /** Makes just these rows refuse writes, once the writes in progress have ended. */
  set(rows: ColdRows): Promise<void>;
  /** What has happened since it was set: faults let writes through, and changes are partitions that came or went. */
  inspect(): Promise<{ faults: string[]; changes: string[] }>;
}

/** Some rows as they stand at one moment, on sessions of their own. */
export interface Snapshot {
  readonly estimatedRows: number;
  /** For each column; undefined where all are null. */
  measure(columns: readonly Column[]): Promise<(Digits | undefined)[]>;
  /** Disjoint streams, to be read at once. They feed the checksum, and throw Misfit. */
  read(columns: readonly Column[], checksum: ChecksumAccumulator): AsyncIterable<Batch>[];
  close(): Promise<void>;
}

/** Backend rows in a temporary table, where the RDBMS's own comparisons can sort them out. */
export interface Stage {
  checksum(selection: Selection, columns: readonly Column[]): Promise<Checksum>;
  snapshot(selection: Selection): Promise<Snapshot>;
  close(): Promise<void>;
}

/** A partition that holds rows, or an unpartitioned table, and the way that reclaim takes its cold rows out. */
export interface Segment {
  readonly name: TableName;
  readonly method: "drop" | "truncate" | "delete";
  /** What its cold rows take up, with their indexes; an estimate unless they are all its rows. */
  readonly bytes: number;
}

/** A selection's rows in the whole table, or those in one segment from the block or row address `first` up to `end`. */
export interface Slice {
  readonly selection: Selection;
  readonly place?: { readonly segment: TableName; readonly first?: number | string; readonly end?: number | string };
}

/** Changes cold rows past the guard, within one transaction. */
export interface Mover {
  /** Gives the checksum of what it deleted. */
  delete(slice: Slice, columns: readonly Column[]): Promise<Checksum>;
  /** Keeps a wholly cold segment from changing, and counts its rows. */
  freeze(segment: Segment): Promise<number>;
  /** Drops or truncates it. It comes last, as it may commit. */
  release(segment: Segment): Promise<void>;
  /** Fires none of the user's triggers but the source's `insertTriggers`, and checks every validated constraint. */
  insert(columns: readonly Column[], batches: AsyncIterable<Batch>): Promise<void>;
  /** Writes the ledger: the checksum of the chunk's rows that are not in the source. */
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

/** How much a table holds, and how much reclaim has removed. */
export interface Holdings {
  /** What it holds now. Its rows may be estimated, unless `exact`. */
  size(exact?: boolean): Promise<{ rows: number; bytes: number }>;
  /** Where the RDBMS cannot keep the user's triggers from firing for recalled rows: those, in words. */
  insertTriggers?(): Promise<string[]>;
  /** The ledger's entry for a chunk, if it has one. */
  reclaimed(chunkId: string): Promise<Checksum | undefined>;
  /** Where a type can be renamed: the version, with the names that its types have now. */
  withPresentTypeNames?(manifest: Manifest): Promise<Manifest>;
}

/** A table that is offloaded or could be. */
export interface Source extends Holdings {
  readonly columns: readonly SourceColumn[];
  /** The leading column of the partition key. */
  readonly partitionKey: string | undefined;
  readonly primaryKey: readonly string[];
  /** It has policies, which a hybrid view cannot apply to the cold rows. */
  readonly rowSecurity: boolean;
  readonly keys: Keys;
  readonly guard: Guard;
  /** It may be absent until the table is offloaded. */
  readonly migration?: Migration | undefined;
  /** Fails if a column's type is one whose stored values could not be kept right. */
  checkStorable?(): void;
  /** Fails if a type has changed since the source was opened, so that a copy of its values may be out of date. */
  checkSameTypes?(): Promise<void>;
  /** At every level, with those that reclaim has dropped. */
  partitions(): Promise<Partition[]>;
  snapshot(selection: Selection, readers: number): Promise<Snapshot>;
  stage(columns: readonly Column[], batches: AsyncIterable<Batch>): Promise<Stage>;
  checksum(slice: Slice, columns: readonly Column[]): Promise<Checksum>;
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
