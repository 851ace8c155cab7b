import type { Column, TableName } from "../../rewrite/types.ts";
import type { Chunk, ColdRows } from "../catalog/manifest.ts";
import type { Batch } from "../rows/batch.ts";
import type { Checksum, ChecksumAccumulator } from "../rows/checksum.ts";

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

/** A selection's rows in the whole table, or those in one segment from the block or row address `first` up to `end`. */
export interface Slice {
  readonly selection: Selection;
  readonly place?: { readonly segment: TableName; readonly first?: number | string; readonly end?: number | string };
}

/** Describes a source table, and reads its rows. */
export interface SourceReader {
  readonly columns: readonly SourceColumn[];
  /** The leading column of the partition key. */
  readonly partitionKey: string | undefined;
  readonly primaryKey: readonly string[];
  /** It has policies, which a hybrid view cannot apply to the cold rows. */
  readonly rowSecurity: boolean;
  readonly keys: Keys;
  /** Fails if a column's type is one whose stored values could not be kept right. */
  checkStorable?(): void;
  /** Fails if a type has changed since the source was opened, so that a copy of its values may be out of date. */
  checkSameTypes?(): Promise<void>;
  /** At every level, with those that reclaim has dropped. */
  partitions(): Promise<Partition[]>;
  snapshot(selection: Selection, readers: number): Promise<Snapshot>;
  stage(columns: readonly Column[], batches: AsyncIterable<Batch>): Promise<Stage>;
  checksum(slice: Slice, columns: readonly Column[]): Promise<Checksum>;
}
