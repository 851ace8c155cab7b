import type { Column, ColumnBounds, SqlType, TableName } from "../../rewrite/types.ts";
import type { Checksum } from "../rows/checksum.ts";
import type { BackendName } from "../settings.ts";

/** Where a remote backend has a file's rows: in this table, under this number, and perhaps with a synthetic key. */
export interface Place {
  readonly table: string;
  readonly number: string;
  readonly key?: number | undefined;
}

/** An immutable Parquet file. A backend that loads files keeps only its rows. */
export interface DataFile {
  /** Relative to the data folder; an absolute path or a URL for a presented file that lies elsewhere. */
  readonly path: string;
  readonly rows: number;
  readonly bytes: number;
  /** About how much memory one row takes. It is recorded only where rows are wide. */
  readonly rowBytes?: number;
  /** In hex. A presented file has none, since it may change. */
  readonly sha256?: string;
  /** For a presented file that is read in a bucket: its ETag when it was checked. */
  readonly etag?: string | undefined;
  /** The synthetic key: one value for each of the layout's partition columns. */
  readonly partition: readonly (string | null)[];
  /** Which of the layout's hash buckets it holds. */
  readonly bucket: number;
  /** By field. */
  readonly bounds: Readonly<Record<string, ColumnBounds>>;
  /** By field, for a presented file that is read in place: the backend's SQL for the value. */
  readonly reads?: Readonly<Record<string, string>>;
  /** By field, for a column that was added after the file was written: the canonical text of its value in every row. */
  readonly constants?: Readonly<Record<string, string | null>>;
  readonly place?: Place;
  /** No manifest has this. It is set only in a connector's memory. */
  readonly patch?: Patch;
}

/** Changes that a connector keeps, as DuckDB's SQL. All the patches of a table's files have the same id and columns. */
export interface Patch {
  readonly id: string;
  readonly columns: readonly Column[];
  /** An anti-join leaves outdated rows out of `file__rows`. A SELECT of the changed rows stands for a file that does not exist. */
  readonly kind: "antiJoin" | "rows";
  readonly sql: string;
}

export const isStored = ({ patch }: DataFile): boolean => patch?.kind !== "rows";

/** Files that store their columns alike. */
export interface FileSet {
  /** By field. The table's own type may since have been widened. */
  readonly types: Readonly<Record<string, SqlType>>;
  readonly files: readonly DataFile[];
}

export const typesByField = (columns: readonly Pick<Column, "field" | "type">[]): FileSet["types"] =>
  Object.fromEntries(columns.map(({ field, type }) => [field, type]));

/** Which source rows are cold: all of them, or those below the boundary and those that any predicate is true of. */
export interface ColdRows {
  readonly all: boolean;
  /** `below` is canonical text, and exclusive. */
  readonly boundary?: { readonly column: string; readonly below: string };
  /** In the RDBMS's SQL. */
  readonly predicates: readonly string[];
}

/** The rows that one step copied from one snapshot: those in `rows` and not in `except`. */
export interface Chunk extends FileSet {
  readonly id: string;
  readonly rows: ColdRows;
  readonly except: ColdRows;
  readonly checksum: Checksum;
}

export interface PartitionColumn {
  readonly column: string;
  /** Y, M or D for a date or timestamp; a range's width for a number; a prefix's length for text. */
  readonly granularity: string;
}

export interface Layout {
  readonly partitionBy: readonly PartitionColumn[];
  readonly sortBy: readonly string[];
  /** Each partition is split into this many files by a hash of the column. */
  readonly hash?: { readonly column: string; readonly buckets: number };
}

/** The columns by which a write to an offloaded row is recorded. With none, any write marks the whole table. */
export interface RowIdentity {
  readonly columns: readonly string[];
  /** False for the offload key or a family member's foreign keys, whose value many rows may share. */
  readonly unique: boolean;
}

export interface Offloaded {
  readonly kind: "offloaded";
  readonly cold: ColdRows;
  readonly layout: Layout;
  readonly chunks: readonly Chunk[];
  /** For a mirrored table: the hot rows as they stood at the last run. The hybrid view never reads them. */
  readonly hotCopy?: Chunk;
  /** Set while an offload of the whole table is under way. Running the same command again resumes it. */
  readonly unfinished?: boolean;
  /** Present if the cold rows are writable. Otherwise a guard refuses writes to them. */
  readonly identity?: RowIdentity;
  /** Set while an erase has made a read-only table writable, so that the next run sets the guard again. */
  readonly writableForErase?: boolean;
  /** For a writable table: the cold rows that may be missing from the source. It is published before any is removed. */
  readonly reclaimed?: ColdRows;
  /** For a full table that has had a boundary: the rows below it, or none for a family's member. The others were copied only for speed. */
  readonly reclaimable?: ColdRows;
  /** Set while the only rows that the source lacks are those of an expiry that has not ended. */
  readonly expiring?: boolean;
  /** The offload key, which a full table's `cold` does not name. */
  readonly key?: string;
  /** Set if the tables that refer to this one by foreign keys are offloaded, reclaimed, recalled and expired with it. */
  readonly headsFamily?: boolean;
  /** The constraints that the user has agreed may stop covering the reclaimed rows. */
  readonly acceptedConstraints?: readonly string[];
  /** When changed rows were last folded into the files, in ISO 8601. */
  readonly foldedAt?: string;
}

/** Data that Tierline does not own, read as it stands at each query. */
export interface PresentedSource {
  /** An absolute path or an `s3://` URL, or a glob of either; absent for a table that the backend itself holds. */
  readonly path?: string;
  readonly glob?: boolean;
  readonly format: "parquet" | "csv" | "json" | "table";
  readonly table?: string;
  /** How to read it, as given to `present`, by the flag's name. */
  readonly options: Readonly<Record<string, string>>;
  /** By field: the column's name in the source, and how the backend found its values to be written. */
  readonly columns?: Readonly<Record<string, { readonly name: string; readonly form: string }>>;
}

export interface Presented {
  readonly kind: "presented";
  readonly source: PresentedSource;
}

/**
 * One version of a table's cold side: immutable, and complete enough to get the rows out without the RDBMS. It takes
 * effect when the RDBMS's catalog publishes its id.
 */
export interface Manifest<Content extends Offloaded | Presented = Offloaded | Presented> {
  readonly version: string;
  readonly tableId: string;
  readonly table: TableName;
  readonly createdAt: string;
  readonly rdbms: "postgres" | "oracle";
  readonly backend: BackendName;
  readonly columns: readonly Column[];
  /** Estimated distinct values, by field. They guide the choice of a plan, and never affect a result. */
  readonly distinct: Readonly<Record<string, number>>;
  /** What a row took up in the source at the first offload. */
  readonly sourceRowBytes?: number | undefined;
  readonly content: Content;
}

/** The offload key that earlier runs have settled on. */
export const keyInUse = (content: Offloaded | undefined): string | undefined =>
  content?.chunks.findLast(({ rows }) => rows.boundary)?.rows.boundary?.column ??
  content?.reclaimable?.boundary?.column ??
  content?.key;
