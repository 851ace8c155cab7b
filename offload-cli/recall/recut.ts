import type { Chunk, ColdRows } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { ALL_ROWS, NO_ROWS, type Selection, type Stage } from "../../connector/rdbms/source.ts";
import type { Source } from "../../connector/rdbms/table.ts";
import { addChecksums, compareChecksums, subtractChecksums } from "../../connector/rows/checksum.ts";
import type { Progress } from "../steps.ts";
import { isAbove } from "../tiering/boundary.ts";
import { compareSource, readFiles, rowsIn, storedColumns } from "../tiering/chunks.ts";
import { type Copy, copyChunk, discardAll } from "../tiering/copy-chunk.ts";
import { type SourceJob, type Version, withContent } from "../tiering/job.ts";
import { publishDraft } from "../tiering/publish.ts";
import { describeChunk, describeDifference } from "../tiering/wording.ts";

/** The chunks, in order, as a lower boundary divides them. */
interface Division {
  readonly staying: readonly Chunk[];
  /** The chunks that hold both rows that stay cold and rows that are recalled. */
  readonly mixed: readonly Chunk[];
  readonly leaving: readonly Chunk[];
}

export async function divide(
  keys: Source["keys"],
  chunks: readonly Chunk[],
  cold: ColdRows & Required<Pick<ColdRows, "boundary">>,
): Promise<Division> {
  const { column, below } = cold.boundary;
  const bounds = chunks.flatMap(({ rows }) => rows.boundary?.below ?? []);
  const above = await keys.order(column, bounds, below);
  const first = chunks.findIndex(({ rows }) => rows.all || (rows.boundary && above.includes(rows.boundary.below)));
  const cut = chunks[first]?.except.boundary?.below;
  const straddler = (await isAbove(keys, column, below, cut)) ? first : -1;
  // The rows of a predicate stay cold, and may lie in any chunk from before it was added.
  const lastPredicate = chunks.findLastIndex(({ rows, except }) => rows.predicates.length > except.predicates.length);
  const end = Math.max(first, straddler + 1, lastPredicate + 1);
  return { staying: chunks.slice(0, first), mixed: chunks.slice(first, end), leaving: chunks.slice(end) };
}

/** Proves that the staging table holds these chunks, and that the source holds no other rows of their ranges. */
async function checkStage(job: SourceJob, stage: Stage, version: Version, chunks: readonly Chunk[]): Promise<void> {
  for (const chunk of chunks) {
    const columns = storedColumns(version.columns, chunk);
    const { difference: source } = await compareSource(job.source, columns, chunk);
    const backend = describeDifference(await stage.checksum(chunk, columns), chunk.checksum, columns);
    for (const [tier, difference] of Object.entries({ backend, source })) {
      if (difference) {
        throw new UserError(
          `${describeChunk(chunk)} cannot be split, as the ${tier} has ${difference}`,
          `See tierline validate -t ${job.shown}, or recall the whole table`,
        );
      }
    }
  }
}

/** Publishes a version in which the mixed chunks are replaced by two: the rows that stay cold, and the rest. */
export async function recut(
  job: SourceJob,
  version: Version,
  division: Division,
  parts: readonly Selection[],
  progress: Progress,
): Promise<Version> {
  const { staying, mixed, leaving } = division;
  const copies: Copy[] = [];
  const discard = () => discardAll(copies);
  const stage = await job.source.stage(version.columns, readFiles(job, version.columns, mixed));
  try {
    await checkStage(job, stage, version, mixed);
    for (const selection of parts)
      copies.push(
        await copyChunk(job, { version, selection, openSnapshot: () => stage.snapshot(selection) }, progress),
      );
    const whole = await stage.checksum({ rows: ALL_ROWS, except: NO_ROWS }, version.columns);
    const copied = copies.map(({ chunk }) => chunk.checksum).reduce(addChecksums);
    if (compareChecksums(copied, whole) || whole.rows !== rowsIn(mixed)) {
      throw new UserError("The parts of a split chunk do not add up to it", "Recall the whole table");
    }
    for (const { chunk } of copies) {
      const remaining = await job.source.checksum({ selection: chunk }, version.columns);
      await job.source.reclaimer.move((mover) => mover.record(chunk.id, subtractChecksums(chunk.checksum, remaining)));
    }
  } catch (error) {
    await discard();
    throw error;
  } finally {
    await stage.close();
  }
  const chunks = [...staying, ...copies.map(({ chunk }) => chunk), ...leaving];
  return publishDraft(job, withContent(version, { chunks }), "kept", discard);
}
