import type { Chunk } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import type { Mover, Segment } from "../../connector/rdbms/reclaim.ts";
import type { Slice } from "../../connector/rdbms/source.ts";
import { addChecksums, type Checksum } from "../../connector/rows/checksum.ts";
import { formatBytes, formatCount } from "../../report/figures.ts";
import { displayTable } from "../../rewrite/quote.ts";
import type { Plan, Progress, Step } from "../steps.ts";
import { backendFault, reclaimedOf, rowsIn, storedColumns } from "../tiering/chunks.ts";
import { checkColumns } from "../tiering/columns.ts";
import { mendGuard } from "../tiering/guard-step.ts";
import { type Job, openSource, requireVersion, type SourceJob, type Version } from "../tiering/job.ts";
import { describeChunk, describeDifference, describeRows, describeSelection } from "../tiering/wording.ts";

export interface ReclaimOptions {
  readonly execute?: boolean;
  readonly acceptWeakerConstraints?: boolean;
}

/** Source rows that this run has shown to be in the backend. */
interface Verified {
  readonly chunk: Chunk;
  readonly slice: Required<Slice>;
  readonly checksum: Checksum;
}

class Run {
  /** The rows verified so far, by the name of the table or partition that holds them. */
  private readonly verified = new Map<string, Verified[]>();

  constructor(
    private readonly job: SourceJob,
    private readonly version: Version,
  ) {}

  /** The rows still in the source plus the reclaimed checksum must equal the chunk, and so must the backend's files. */
  verifyStep(chunk: Chunk): Step {
    const { job } = this;
    const columns = storedColumns(this.version.columns, chunk);
    const sourceFault = async (progress: Progress) => {
      let total = await reclaimedOf(job.source, columns, chunk);
      for (const slice of await job.source.reclaimer.slices(chunk)) {
        const checksum = await job.source.checksum(slice, columns);
        if (checksum.rows > 0) this.verifiedIn(slice.place.segment).push({ chunk, slice, checksum });
        total = addChecksums(total, checksum);
        progress(total.rows, chunk.checksum.rows);
      }
      const difference = describeDifference(total, chunk.checksum, columns);
      return difference && `the source has ${difference}`;
    };
    return {
      title: `Verify ${describeSelection(chunk)} in the backend and in the source`,
      locks: [job.rdbms.locks.read],
      async run(progress) {
        const fault = (await backendFault(job, columns, chunk)) ?? (await sourceFault(progress));
        if (!fault) return `${formatCount(chunk.checksum.rows, "row")} verified`;
        throw new UserError(
          `Nothing was removed, as ${describeChunk(chunk)} does not match: ${fault}`,
          `See tierline validate -t ${job.shown}; tierline recall undoes the offload`,
        );
      },
    };
  }

  removeStep(segment: Segment): Step {
    const { locks } = this.job.rdbms;
    const [name, size] = [displayTable(segment.name), formatBytes(segment.bytes)];
    const titles = {
      drop: `Drop partition ${name}, which returns ${size}`,
      truncate: `Truncate ${name}, which returns ${size}`,
      delete: `Delete the cold rows of ${name} in batches, which makes about ${size} reusable`,
    };
    return {
      title: titles[segment.method],
      locks: [segment.method === "delete" ? locks.delete : locks.release],
      ddl: (script) => script.release(this.job.table, segment),
      run: async (progress) => {
        const parts = this.verifiedIn(segment.name);
        await (segment.method === "delete" ? this.delete(parts, progress) : this.release(segment, parts));
        return `${formatCount(rowsIn(parts), "row")} removed`;
      },
    };
  }

  private verifiedIn(segment: Segment["name"]): Verified[] {
    const parts = this.verified.get(displayTable(segment)) ?? [];
    this.verified.set(displayTable(segment), parts);
    return parts;
  }

  private async delete(parts: readonly Verified[], progress: Progress): Promise<void> {
    const total = rowsIn(parts);
    let done = 0;
    for (const part of parts) {
      const columns = storedColumns(this.version.columns, part.chunk);
      await this.job.source.reclaimer.move(async (mover) =>
        this.recordRemoval(mover, part, await mover.delete(part.slice, columns)),
      );
      done += part.checksum.rows;
      progress(done, total);
    }
  }

  private release(segment: Segment, parts: readonly Verified[]): Promise<void> {
    return this.job.source.reclaimer.move(async (mover) => {
      if ((await mover.freeze(segment)) !== rowsIn(parts))
        throw this.changed(segment.name, "rows that are not in the backend");
      for (const part of parts) {
        const columns = storedColumns(this.version.columns, part.chunk);
        await this.recordRemoval(mover, part, await this.job.source.checksum(part.slice, columns));
      }
      await mover.release(segment);
    });
  }

  /** Adds the removed rows to the chunk's reclaimed checksum, and fails unless they are exactly the verified rows. */
  private async recordRemoval(mover: Mover, { chunk, slice, checksum }: Verified, removed: Checksum) {
    const { columns } = this.version;
    const difference = describeDifference(removed, checksum, columns);
    if (difference) throw this.changed(slice.place.segment, difference);
    await mover.record(chunk.id, addChecksums(await reclaimedOf(this.job.source, columns, chunk), removed));
  }

  private changed(segment: Segment["name"], difference: string): UserError {
    return new UserError(
      `${displayTable(segment)} is not as it was verified, and its rows stay: it has ${difference}`,
      `Run tierline validate -t ${this.job.shown}, then this command again`,
    );
  }
}

const SPACE = {
  postgres: { returned: "returned to the file system", reusable: "only reusable by the table, after a vacuum" },
  oracle: { returned: "returned to the tablespace", reusable: "only reusable by the table, until it is shrunk" },
};

const listed = (heading: string, items: readonly string[]) =>
  items.length > 0 ? [heading, ...items.map((item) => `  ${item}`)] : [];

export async function planReclaim(claimed: Job, options: ReclaimOptions): Promise<Plan> {
  const version = requireVersion(claimed);
  await claimed.rdbms.setUp.checkProven?.(claimed.table);
  const { cold, chunks } = version.content;
  const job = await openSource(claimed);
  checkColumns(job, version.columns, "exactly");
  if (job.source.rowSecurity) {
    throw new UserError(
      `${job.shown} now has row-level security, so its hybrid view refuses readers`,
      "Disable it, or recall the table",
    );
  }
  const pending: Chunk[] = [];
  for (const chunk of chunks) {
    if ((await reclaimedOf(job.source, version.columns, chunk)).rows < chunk.checksum.rows) pending.push(chunk);
  }
  const segments = await job.source.reclaimer.segments(cold);
  const heading = `Reclaim ${job.shown}: ${describeRows(cold)}.`;
  if (pending.length + segments.length === 0) return { notes: [heading], steps: [] };

  const { obstacles, weakerConstraints, readers } = await job.source.reclaimer.consequences(cold);
  if (obstacles.length > 0) {
    throw new UserError(
      `The cold rows of ${job.shown} cannot be deleted safely: ${obstacles.join("; ")}`,
      "Drop or disable these first, or leave the rows in both tiers",
    );
  }
  const stale = (await job.source.reclaimer.staleGeneratedColumns?.(cold)) ?? [];
  if (stale.length > 0) {
    throw new UserError(
      `In ${job.shown}, ${stale.join("; ")}`,
      "Run that, or put the old function back, or connect as a superuser",
    );
  }
  if (options.execute && weakerConstraints.length > 0 && !options.acceptWeakerConstraints) {
    throw new UserError(
      `These would stop covering the cold rows: ${weakerConstraints.join("; ")}`,
      "Add --accept-weaker-constraints to go on",
    );
  }
  const bytes = (deleted: boolean) =>
    formatBytes(segments.reduce((sum, one) => sum + ((one.method === "delete") === deleted ? one.bytes : 0), 0));
  const unmatched = `An UPDATE or DELETE on ${job.shown} will no longer match these rows, and raise no error: recall them first.`;
  const run = new Run(job, version);
  return {
    notes: [
      heading,
      ...listed("These will stop covering the cold rows, which needs --accept-weaker-constraints:", weakerConstraints),
      ...listed("These read the source table, and will see only the hot rows:", readers),
      // Where all rows are cold, the guard refuses every UPDATE and DELETE, so the warning does not apply.
      ...(cold.all ? [] : [unmatched]),
      `Space: ${bytes(false)} ${SPACE[job.rdbms.kind].returned}; about ${bytes(true)} ${SPACE[job.rdbms.kind].reusable}.`,
    ],
    steps: [
      ...(await mendGuard(job, cold)),
      ...pending.map((chunk) => run.verifyStep(chunk)),
      ...segments.map((segment) => run.removeStep(segment)),
    ],
    outcome: `The backend now holds the only copy of these rows: back up ${job.folder.root}. Undo with tierline recall -t ${job.shown}`,
  };
}
