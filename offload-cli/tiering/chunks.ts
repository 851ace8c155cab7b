import { isDeepStrictEqual } from "node:util";
import { type RowFilter, readScan, wholeScan } from "../../connector/backends/backend.ts";
import type { Chunk, ColdRows, DataFile, FileSet } from "../../connector/catalog/manifest.ts";
import { messageOf, UserError } from "../../connector/errors.ts";
import type { Source } from "../../connector/rdbms/table.ts";
import type { Batch } from "../../connector/rows/batch.ts";
import { type Checksum, emptyChecksum } from "../../connector/rows/checksum.ts";
import type { Column, SqlType } from "../../rewrite/types.ts";
import type { Job } from "./job.ts";
import { describeDifference } from "./wording.ts";

/** The columns, in the types that these files were written and checksummed in. Later files may have wider types. */
export const storedColumns = (columns: readonly Column[], { types }: FileSet): Column[] =>
  columns.map((column) => ({ ...column, type: types[column.field] ?? column.type }));

const unreadable = (error: unknown) => `the backend cannot be read: ${messageOf(error).split("\n")[0]}`;

/** Reads files for a step that moves their rows, and tells the user what to do if they cannot be read. */
export async function* readFiles(
  job: Pick<Job, "backend" | "tableId">,
  columns: readonly Column[],
  sets: readonly FileSet[],
  filter?: RowFilter,
): AsyncGenerator<Batch, void> {
  try {
    yield* readScan(job.backend, wholeScan(job.tableId, columns, sets), {}, filter);
  } catch (error) {
    throw new UserError(`No row was moved, as ${unreadable(error)}`, "Restore its files from a backup", {
      cause: error,
    });
  }
}

/** The checksum of the files' rows, or of those that pass the filter. */
export const checksumFiles = async (
  job: Pick<Job, "backend" | "rdbms" | "tableId">,
  columns: readonly Column[],
  set: FileSet,
  filter?: RowFilter,
): Promise<Checksum> =>
  set.files.length === 0
    ? emptyChecksum(columns)
    : job.rdbms.sources.checksum(readFiles(job, columns, [set], filter), columns);

/** Names the form in which a type is checksummed. Only checksums of the same form can be compared or added. */
export const checksumForm = (type: SqlType | undefined): string =>
  `${type?.kind} ${type && "bits" in type && type.bits}`;

export const haveSameChecksumForms = (a: FileSet, b: FileSet): boolean =>
  Object.keys(a.types).every((field) => checksumForm(a.types[field]) === checksumForm(b.types[field]));

/** The partition and the hash bucket whose rows the file holds. */
export const placeOf = ({ partition, bucket }: DataFile): string => JSON.stringify([partition, bucket]);

/** Files, with the checksum of their rows. */
export type SummedFiles = FileSet & Pick<Chunk, "checksum">;

/** Reads a chunk's files, and says what is wrong with them, if anything is. `onBatch` sees the rows as they are read. */
export async function backendFault(
  job: Job,
  columns: readonly Column[],
  chunk: SummedFiles,
  onBatch?: (batch: Batch) => void,
): Promise<string | undefined> {
  const stored = storedColumns(columns, chunk);
  async function* read(set: FileSet) {
    for await (const batch of readScan(job.backend, wholeScan(job.tableId, stored, [set]))) {
      onBatch?.(batch);
      yield batch;
    }
  }
  const compare = async (set: FileSet) => {
    const found = await job.rdbms.sources.checksum(read(set), stored);
    const difference = describeDifference(found, chunk.checksum, stored);
    return difference && `the backend has ${difference}`;
  };
  try {
    return await compare(chunk);
  } catch (error) {
    // A file that fails its SHA-256 may still be readable. Read without that check, it shows which columns differ.
    const files = chunk.files.map(({ sha256: _, ...file }) => file);
    const difference = await compare({ ...chunk, files }).catch(() => undefined);
    return difference ? `${difference} (${messageOf(error)})` : unreadable(error);
  }
}

/** The checksum of the chunk's rows that reclaim has removed. */
export const reclaimedOf = async (
  source: Pick<Source, "reclaimed">,
  columns: readonly Column[],
  chunk: Chunk,
): Promise<Checksum> => (await source.reclaimed(chunk.id)) ?? emptyChecksum(columns);

/** Records which rows of a new chunk are no longer in the source table, if there are any. */
export async function recordReclaimed({ reclaimer }: Pick<Source, "reclaimer">, chunkId: string, reclaimed: Checksum) {
  if (reclaimed.rows > 0) await reclaimer.move((mover) => mover.record(chunkId, reclaimed));
}

export const rowsIn = (parts: readonly Pick<Chunk, "checksum">[]): number =>
  parts.reduce((rows, { checksum }) => rows + checksum.rows, 0);

/** The chunks of which reclaim has removed any row. */
export async function reclaimedChunks(source: Pick<Source, "reclaimed">, chunks: readonly Chunk[]): Promise<Chunk[]> {
  const found: Chunk[] = [];
  for (const chunk of chunks) if ((await source.reclaimed(chunk.id))?.rows) found.push(chunk);
  return found;
}

export const isAnyReclaimed = async (source: Pick<Source, "reclaimed">, chunks: readonly Chunk[]): Promise<boolean> =>
  (await reclaimedChunks(source, chunks)).length > 0;

export async function isAllReclaimed(source: Pick<Source, "reclaimed">, chunks: readonly Chunk[]): Promise<boolean> {
  for (const { id, checksum } of chunks) if (((await source.reclaimed(id))?.rows ?? 0) < checksum.rows) return false;
  return true;
}

/** The first chunks, which together hold just these rows. A chunk must end at them. */
export const chunksUpTo = (chunks: readonly Chunk[], rows: ColdRows | undefined): Chunk[] =>
  chunks.slice(0, 1 + chunks.findIndex((chunk) => isDeepStrictEqual(chunk.rows, rows)));
