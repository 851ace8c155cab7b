import type { BackendStatistics } from "../../report/profile.ts";
import type { Lookup } from "../../rewrite/cold/lookups.ts";
import { hasVaryingScale } from "../../rewrite/expressions/ranges.ts";
import type { Dialect } from "../../rewrite/print/dialect.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { type Column, INTEGER, type SqlType, scaleField } from "../../rewrite/types.ts";
import { fieldsFor } from "../catalog/fields.ts";
import {
  type DataFile,
  type FileSet,
  isStored,
  type Layout,
  type Manifest,
  type Presented,
  type PresentedSource,
} from "../catalog/manifest.ts";
import { UserError } from "../errors.ts";
import type { Batch } from "../rows/batch.ts";
import type { BackendName } from "../settings.ts";

/** One of the disjoint parts in which a table is read. */
export interface Bucket {
  readonly bucket: number;
  readonly buckets: number;
}

/** A file, or its rows from `first` up to `end`. */
export interface FilePart {
  readonly file: DataFile;
  readonly range?: { readonly first: number; readonly end: number };
}

/** A number that a warehouse stores with each row. It decides which parallel reader gets the row of a shared result. */
export const ROW_SLOT: Column = { name: "", field: "row__slot", declared: "", type: INTEGER, nullable: false };

/** All of one version's files. */
export interface StoredRows {
  readonly columns: readonly Column[];
  readonly sets: readonly FileSet[];
}

/** Rows to read, each column in the type given here, whatever narrower type a set of files stores it in. */
export interface Scan {
  readonly tableId: string;
  readonly columns: readonly Column[];
  /** May be empty, which reads no rows. */
  readonly sets: readonly { readonly types: FileSet["types"]; readonly parts: readonly FilePart[] }[];
  /** For a query's scan: the table that its files belong to. */
  readonly table?: StoredRows;
  /** The table's files of which no row meets the query's conditions. Reading them too changes no result. */
  readonly pruned?: readonly DataFile[] | undefined;
  /** The query wants only the rows that these find. */
  readonly lookups?: readonly Lookup[];
}

/**
 * A SELECT in the backend's dialect. Its columns are those of `types` in order, each in that type as it is `sent`.
 * A decimal of varying scale is followed by its scales, of any integer type. With `runLengths`, a BIGINT count comes
 * last. A query with neither types nor run lengths selects one column, which is ignored.
 */
export interface BackendQuery {
  readonly sql: string;
  /** The same SQL, with a scan's position in the place of its relation. */
  readonly pieces?: readonly (string | number)[] | undefined;
  readonly types: readonly SqlType[];
  readonly runLengths?: boolean;
  /** What its relations read. The query fails if a file is not as it was written. */
  readonly scans?: readonly Scan[];
  /**
   * Set where it has one scan, and each row of the result comes from one row of that, in no order. It can then be run on
   * a few files at a time, until the limit is reached.
   */
  readonly rowByRow?: { readonly limit?: bigint | undefined } | undefined;
  /** Set where the query gives the rows of all buckets, each led by its bucket's number. Only this bucket's are wanted. */
  readonly shared?: Bucket | undefined;
}

/**
 * How a query uses memory. A `scan` keeps no rows. The others group, sort or join: a `small` one few rows, and a `heavy`
 * one many.
 */
export type Workload = "scan" | "small" | "heavy";

/** The query did not fit in the backend's memory, and could not spill. */
export class OutOfMemory extends UserError {
  readonly code = "53200";

  constructor(cause: string) {
    super(cause, "Raise OFFLOAD_BACKEND_MEMORY");
  }
}

export interface RunOptions {
  /** Without it, the query may take all of the backend's memory, as a command's only query does. */
  readonly workload?: Workload | undefined;
  /** Checks the store's own copy of each file, even if a cache has one. */
  readonly fromStore?: boolean | undefined;
  /** Called before the first rows, if the query may still run out of memory after them. */
  readonly onMemoryPressure?: (() => void) | undefined;
  /** Aborting stops the backend's work, and the iteration throws. */
  readonly signal?: AbortSignal | undefined;
  /** Asks also for the backend's plan and detailed figures, which take extra time to collect. */
  readonly profiled?: boolean | undefined;
  /** Called when the query starts to wait for a connection. It gives the function to call when it has one. */
  readonly onQueued?: (() => () => void) | undefined;
  /** Called once the last row is read, with what the backend measured. */
  readonly onStatistics?: ((statistics: BackendStatistics) => void) | undefined;
}

/** Takes one chunk's rows from any number of readers at once. */
export interface ChunkWriter {
  append(batch: Batch): Promise<void>;
  /** Gives the files once they are durable. */
  finish(): Promise<FileSet>;
  /** Removes all that was written, also after finish. */
  discard(): Promise<void>;
}

/** Data to present. */
export interface Description {
  /** The source with its detected columns recorded, so that later reads do not detect them again. */
  readonly source: PresentedSource;
  /** Under their names in the source. `json` marks verbatim text that is a JSON document. */
  readonly columns: readonly (Pick<Column, "name" | "field" | "type"> & { readonly json: boolean })[];
}

export function descriptionOf(
  source: PresentedSource,
  detected: readonly { name: string; type: SqlType; form: string; json?: boolean }[],
): Description {
  const fields = fieldsFor(detected.map(({ name }) => name));
  const columns = detected.map((column, index) => ({ ...column, field: fields[index] ?? "" }));
  return {
    source: { ...source, columns: Object.fromEntries(columns.map(({ field, name, form }) => [field, { name, form }])) },
    columns: columns.map(({ name, field, type, json = false }) => ({ name, field, type, json })),
  };
}

export interface Copies {
  start(): void;
  /** How many are being made, or wait for that. */
  readonly pending: number;
  /**
   * Copies the patched files that `read` gives, in place of the table's earlier such copies. It gives undefined unless the
   * files have copies without their patches, as those show that queries read enough of them.
   */
  patch<T extends { readonly table: StoredRows }>(
    tableId: string,
    original: StoredRows,
    read: () => Promise<T | undefined>,
  ): Promise<T | undefined>;
  /** Whether the cache still has the copies of these patched files. */
  hasPatched(tableId: string, patched: StoredRows): boolean;
}

/** Where cold rows live and pushed work runs. */
export interface Backend {
  readonly name: BackendName;
  readonly dialect: Dialect;
  /** What parallel readers share out: ranges of files' rows, whole files, or the result of one query. */
  readonly divides: "rows" | "files" | "results";
  /** How many large groupings, sorts and joins fit its memory at once. Absent where it queues them itself. */
  readonly heavyQueries?: number;
  /** A parenthesised query whose columns are the scan's fields, with a scale field for each decimal of varying scale. */
  relation(scan: Scan): string;
  /** Streams with back-pressure. A failure always throws: it never looks like the end of the rows. */
  run(query: BackendQuery, options?: RunOptions): AsyncGenerator<Batch, void>;
  /** Plans a query that is about to be run, where that saves its run some time. It reads no row. */
  prepare?(query: BackendQuery, workload: Workload): Promise<void>;
  /** Copies of its files in the cache, which make later queries quicker. None is made or read before `start`. */
  readonly copies?: Copies;
  write(tableId: string, columns: readonly Column[], layout: Layout): Promise<ChunkWriter>;
  /** Removes what the backend itself keeps of files that no version has any more. */
  remove?(files: readonly DataFile[]): Promise<void>;
  /** Removes what the backend itself keeps of a table that nothing reads any more. */
  drop?(tableId: string): Promise<void>;
  describe(source: PresentedSource): Promise<Description>;
  /** The files that hold a presented table's rows at this moment. */
  presentedFiles(manifest: Manifest<Presented>): Promise<FileSet[]>;
  close(): Promise<void>;
}

/** Every row of these files. */
export const wholeScan = (tableId: string, columns: readonly Column[], sets: readonly FileSet[]): Scan => ({
  tableId,
  columns,
  sets: sets.map(({ types, files }) => ({ types, parts: files.map((file) => ({ file })) })),
});

/** A query's SQL from its pieces, with these relations for its scans. */
export const sqlOver = (pieces: readonly (string | number)[], relations: readonly string[]): string =>
  pieces.map((piece) => (typeof piece === "string" ? piece : relations[piece])).join("");

export const filesOf = ({ scans = [] }: BackendQuery): DataFile[] =>
  scans.flatMap(({ sets }) => sets.flatMap(({ parts }) => parts.map(({ file }) => file))).filter(isStored);

/** A condition in the backend's dialect on the row `stored__scan`, with the scans that its subqueries read. */
export interface RowFilter {
  readonly sql: string;
  readonly scans?: readonly Scan[];
}

/** Reads rows for a command that verifies or moves them, so by default the store's own copy of each file is checked. */
export function readScan(
  backend: Backend,
  scan: Scan,
  options?: RunOptions,
  filter?: RowFilter,
): AsyncGenerator<Batch, void> {
  const { quoteName, sent = (sql) => sql } = backend.dialect;
  const list = scan.columns.flatMap(({ field, type }) => [
    sent(`stored__scan.${quoteName(field)}`, type),
    ...(hasVaryingScale({ type }) ? [sent(`stored__scan.${quoteName(scaleField(field))}`, INTEGER)] : []),
  ]);
  const where = filter ? ` WHERE ${filter.sql}` : "";
  const sql = `SELECT ${list.join(", ") || "TRUE"} FROM ${backend.relation(scan)} AS stored__scan${where}`;
  const scans = [scan, ...(filter?.scans ?? [])];
  return backend.run(
    { sql, types: scan.columns.map((column) => column.type), scans, rowByRow: scans.length === 1 ? {} : undefined },
    { fromStore: true, ...options },
  );
}

export function checkBackend(configured: BackendName, { backend, table }: Manifest): void {
  if (backend === configured) return;
  throw new UserError(
    `${displayTable(table)} is on the ${backend} backend, and OFFLOAD_BACKEND is ${configured}`,
    `Set OFFLOAD_BACKEND=${backend}; to move the table, recall it there first`,
  );
}
