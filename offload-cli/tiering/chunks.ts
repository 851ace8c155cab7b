import { readScan, wholeScan } from "../../connector/backends/backend.ts";
import type { Chunk, FileSet } from "../../connector/catalog/manifest.ts";
import { messageOf, UserError } from "../../connector/errors.ts";
import type { Source } from "../../connector/rdbms/table.ts";
import type { Batch } from "../../connector/rows/batch.ts";
import { addChecksums, type Checksum, emptyChecksum } from "../../connector/rows/checksum.ts";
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
): AsyncGenerator<Batch, void> {
  try {
    yield* readScan(job.backend, wholeScan(job.tableId, columns, sets));
  } catch (error) {
    throw new UserError(`No row was moved, as ${unreadable(error)}`, "Restore its files from a backup", {
      cause: error,
    });
  }
}

/** Names the form in which a type is checksummed. Only checksums of the same form can be compared or added. */
export const checksumForm = (type: SqlType | undefined): string =>
  `${type?.kind} ${type && "bits" in type && type.bits}`;

/** Reads a chunk's files, and says what is wrong with them, if anything is. */
export async function backendFault(job: Job, columns: readonly Column[], chunk: Chunk): Promise<string | undefined> {
  const stored = storedColumns(columns, chunk);
  const compare = async (set: FileSet) => {
    const found = await job.rdbms.sources.checksum(
      readScan(job.backend, wholeScan(job.tableId, stored, [set])),
      stored,
    );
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

/** Says how the rows left in the source, with those that reclaim removed, differ from the chunk, if they do. */
export async function compareSource(
  source: Pick<Source, "checksum" | "reclaimed">,
  stored: readonly Column[],
  chunk: Chunk,
) {
  const remaining = await source.checksum({ selection: chunk }, stored);
  const reclaimed = await reclaimedOf(source, stored, chunk);
  const difference = describeDifference(addChecksums(remaining, reclaimed), chunk.checksum, stored);
  return { remaining, reclaimed, difference };
}

/** Records which rows of a new chunk are no longer in the source table, if there are any. */
export async function recordReclaimed({ reclaimer }: Pick<Source, "reclaimer">, chunkId: string, reclaimed: Checksum) {
  if (reclaimed.rows > 0) await reclaimer.move((mover) => mover.record(chunkId, reclaimed));
}

export const rowsIn = (parts: readonly Pick<Chunk, "checksum">[]): number =>
  parts.reduce((rows, { checksum }) => rows + checksum.rows, 0);

export async function isAnyReclaimed(source: Pick<Source, "reclaimed">, chunks: readonly Chunk[]): Promise<boolean> {
  for (const { id } of chunks) if ((await source.reclaimed(id))?.rows) return true;
  return false;
}
