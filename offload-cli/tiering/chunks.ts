import { readScan, wholeScan } from "../../connector/backends/backend.ts";
import type { Chunk, FileSet } from "../../connector/catalog/manifest.ts";
import { messageOf, UserError } from "../../connector/errors.ts";
import type { Source } from "../../connector/rdbms/table.ts";
import type { Batch } from "../../connector/rows/batch.ts";
import type { Checksum } from "../../connector/rows/checksum.ts";
import { emptyChecksum } from "../../connector/rows/checksum.ts";
import type { Column, SqlType } from "../../rewrite/types.ts";
import type { Job } from "./job.ts";
import { describeDifference } from "./wording.ts";

/** The columns in the types that these files were written, and summed, in. */
export const storedColumns = (columns: readonly Column[], { types }: FileSet): Column[] =>
  columns.map((column) => ({ ...column, type: types[column.field] ?? column.type }));

const unreadable = (error: unknown) => `the backend cannot be read: ${messageOf(error).split("\n")[0]}`;

/** For a step that cannot go on without these rows. */
export async function* readFiles(
  job: Job,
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

/** Checksums of a column agree, and add up, only where it was summed in the same form. */
export const summedAs = (type: SqlType | undefined): string => `${type?.kind} ${type && "bits" in type && type.bits}`;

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
    // An altered file that can still be read shows which columns it has wrong.
    const files = chunk.files.map(({ sha256: _, ...file }) => file);
    const difference = await compare({ ...chunk, files }).catch(() => undefined);
    return difference ? `${difference} (${messageOf(error)})` : unreadable(error);
  }
}

/** The checksum of the chunk's rows that reclaim has removed. */
export const reclaimedOf = async (source: Source, columns: readonly Column[], chunk: Chunk): Promise<Checksum> =>
  (await source.reclaimed(chunk.id)) ?? emptyChecksum(columns);

export async function isAnyReclaimed(source: Source, chunks: readonly Chunk[]): Promise<boolean> {
  for (const { id } of chunks) if ((await source.reclaimed(id))?.rows) return true;
  return false;
}
