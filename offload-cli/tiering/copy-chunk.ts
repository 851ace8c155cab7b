import { setTimeout as sleep } from "node:timers/promises";
import { newId } from "../../connector/catalog/data-folder.ts";
import type { Chunk } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import type { Selection, Snapshot } from "../../connector/rdbms/source.ts";
import type { Batch } from "../../connector/rows/batch.ts";
import { ChecksumAccumulator } from "../../connector/rows/checksum.ts";
import { Misfit } from "../../connector/rows/misfit.ts";
import { type Column, VERBATIM } from "../../rewrite/types.ts";
import type { Progress } from "../steps.ts";
import { backendFault } from "./chunks.ts";
import { fitNumber, hasValues } from "./columns.ts";
import type { Job, SourceJob, Version } from "./job.ts";
import { sampler } from "./sample.ts";
import { describeSelection } from "./wording.ts";

const LONGEST_PAUSE_MS = 100;

/** A verified chunk that no version holds yet. */
export interface Copy {
  readonly chunk: Chunk;
  /** A sample of the chunk's rows, if the order asked for one. */
  readonly sample?: readonly Batch[] | undefined;
  discard(): Promise<void>;
}

export const discardAll = async (copies: readonly Pick<Copy, "discard">[]): Promise<void> =>
  void (await Promise.all(copies.map((copy) => copy.discard())));

interface CopyOrder {
  /** The copy takes its file layout and its column types from this version. It may widen the types. */
  readonly version: Version;
  readonly selection: Selection;
  readonly rowsPerSecond?: number | undefined;
  /** Takes a sample while the copy is verified, which spares the statistics another pass over the files. */
  readonly sampled?: boolean;
  openSnapshot(): Promise<Snapshot>;
}

/** Gives each number column that was declared without a precision a type that holds the snapshot's values. */
async function fitColumns({ source }: SourceJob, { content }: Version, known: readonly Column[], snapshot: Snapshot) {
  const unsized = known.filter(
    ({ name, type }) => type.kind === "decimal" && source.columns.find((column) => column.name === name)?.unsized,
  );
  const measured = await snapshot.measure(unsized);
  return known.map((column) => {
    const digits = measured[unsized.indexOf(column)];
    return digits
      ? { ...column, type: fitNumber(digits, hasValues(column, content.chunks) ? column.type : undefined) }
      : column;
  });
}

async function writeChunk(
  job: Job,
  order: CopyOrder,
  columns: readonly Column[],
  snapshot: Snapshot,
  progress: Progress,
): Promise<Copy> {
  const writer = await job.backend.write(job.tableId, columns, order.version.content.layout);
  try {
    const checksum = new ChecksumAccumulator(columns);
    const failures: unknown[] = [];
    const started = performance.now();
    let done = 0;
    const msAhead = () => started + (done / (order.rowsPerSecond ?? Infinity)) * 1000 - performance.now();
    // Every reader has stopped before a failure is thrown, so nothing is appended after the discard.
    const readers = snapshot.read(columns, checksum).map(async (batches) => {
      for await (const batch of batches) {
        if (failures.length > 0) return;
        await writer.append(batch);
        done += batch.rows;
        progress(done, snapshot.estimatedRows);
        // The rate limit waits in short pauses, because a run can only be stopped when it reports progress.
        for (; msAhead() > 0; progress(done, snapshot.estimatedRows))
          await sleep(Math.min(msAhead(), LONGEST_PAUSE_MS));
      }
    });
    await Promise.all(readers.map((reader) => reader.catch((error: unknown) => failures.push(error))));
    if (failures.length > 0) throw failures[0];
    await snapshot.close();
    const chunk = { id: newId(), ...order.selection, checksum: checksum.result(), ...(await writer.finish()) };
    const sample: Batch[] | undefined = order.sampled ? [] : undefined;
    const take = sampler(chunk);
    const fault = await backendFault(job, columns, chunk, (batch) => sample?.push(take(batch)));
    if (fault) {
      throw new UserError(
        `The copy of the ${describeSelection(chunk)} failed verification, and was discarded: ${fault}`,
        "Check the backend's storage, and run the command again",
      );
    }
    progress(done, done);
    return { chunk, sample, discard: () => writer.discard() };
  } catch (error) {
    await writer.discard();
    throw error;
  }
}

/**
 * Copies rows to the backend and verifies them. If a value does not fit its column's type, the copy starts again with
 * that column stored verbatim.
 */
export async function copyChunk(job: SourceJob, order: CopyOrder, progress: Progress): Promise<Copy> {
  let { columns } = order.version;
  for (;;) {
    const snapshot = await order.openSnapshot();
    try {
      columns = await fitColumns(job, order.version, columns, snapshot);
      return await writeChunk(job, order, columns, snapshot, progress);
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      columns = columns.map((column) => (column === error.column ? { ...column, type: VERBATIM } : column));
    } finally {
      await snapshot.close();
    }
  }
}
