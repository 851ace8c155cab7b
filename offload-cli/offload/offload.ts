import { isDeepStrictEqual } from "node:util";
import type { Chunk, ColdRows, Layout, RowIdentity } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { ALL_ROWS, NO_ROWS, type Selection } from "../../connector/rdbms/source.ts";
import { formatBytes, formatCount, total } from "../../report/figures.ts";
import { displayName } from "../../rewrite/quote.ts";
import { withRefresh } from "../derived/upkeep.ts";
import { captureOf } from "../fold/changes.ts";
import { foldSteps } from "../fold/fold.ts";
import { wrapperSteps } from "../present/wrapper.ts";
import type { Plan, Progress, Step } from "../steps.ts";
import { storedColumns } from "../tiering/chunks.ts";
import { checkColumns, firstColumns, withSourceNulls } from "../tiering/columns.ts";
import { copyChunk } from "../tiering/copy-chunk.ts";
import { mendGuard } from "../tiering/guard-step.ts";
import {
  type Job,
  latestVersion,
  nextVersion,
  offloadedVersion,
  openSource,
  type SourceJob,
  type Version,
  withContent,
} from "../tiering/job.ts";
import { mendHybrid, publishDraft } from "../tiering/publish.ts";
import { checkRowSecurity } from "../tiering/row-security.ts";
import { describeRows, describeSelection } from "../tiering/wording.ts";
import { compactionSteps } from "../upkeep/compact.ts";
import { chooseLayout, describeLayout } from "./layout.ts";
import { chooseMode, modeSteps } from "./mode.ts";
import type { OffloadOptions } from "./options.ts";
import { planStages } from "./stages.ts";
import { findTarget, type Target } from "./target.ts";

/** The empty version on which a first offload builds. */
async function firstVersion(job: SourceJob, layout: Layout, identity: RowIdentity | undefined): Promise<Version> {
  const { rows, bytes } = await job.source.size();
  return nextVersion({
    tableId: job.tableId,
    table: job.table,
    rdbms: job.rdbms.kind,
    backend: job.settings.backend,
    columns: firstColumns(job.source),
    distinct: {},
    sourceRowBytes: rows > 0 ? bytes / rows : undefined,
    content: { kind: "offloaded", cold: NO_ROWS, layout, chunks: [], ...(identity && { identity }) },
  });
}

function describeCopy({ checksum, files, types }: Chunk, { columns }: Version): string {
  const widened = columns
    .filter(({ field, type }) => types[field]?.kind !== type.kind)
    .map(({ name }) => displayName(name));
  const size = `${formatCount(files.length, "file")}, ${formatBytes(total(files, "bytes"))}`;
  const verbatim = widened.length > 0 ? `; carried verbatim, without pushdown: ${widened.join(", ")}` : "";
  return `${formatCount(checksum.rows, "row")} copied and verified; ${size}${verbatim}`;
}

/** The steps of one run. Each starts from the version that the step before it published. */
class Run {
  constructor(
    private readonly job: SourceJob,
    private readonly target: Target,
    private readonly options: OffloadOptions,
    private version: Version,
    private readonly writable: boolean,
  ) {}

  /** Takes up the version that is current, which a change of mode or a fold may have published. */
  private async resume(): Promise<void> {
    if (!this.job.manifest) return;
    const version = await latestVersion(this.job);
    this.version = { ...version, columns: withSourceNulls(this.job.source, version.columns) };
  }

  /** Makes the triggers cover these rows: they record the writes to them, or refuse them. */
  private watch(rows: ColdRows): Promise<void> {
    const { identity } = this.version.content;
    return identity ? captureOf(this.job).track(rows, identity) : this.job.source.guard.set(rows);
  }

  chunkStep(selection: Selection): Step {
    const { guard, read, publish } = this.job.rdbms.locks;
    return {
      title: `${this.writable ? "Track" : "Guard"}, copy and verify ${describeSelection(selection)}, then publish them`,
      locks: [guard, read, publish],
      ddl: async (script) => [
        ...(await script.guard(this.job.table, selection.rows)),
        ...(await script.publish(withContent(this.version, { cold: selection.rows }))),
      ],
      run: async (progress) => {
        await this.resume();
        await this.watch(selection.rows);
        try {
          return await this.offload(selection, progress);
        } catch (error) {
          // If the guard cannot be put back, as on a lost connection, the next run or recall --lift-guard does it.
          await this.putGuardBack(selection).catch(() => {});
          throw error;
        }
      },
    };
  }

  reclaimableStep(reclaimable: ColdRows): Step {
    return {
      title: `Record that reclaim takes ${describeRows(reclaimable)}`,
      locks: [this.job.rdbms.locks.publish],
      run: async () => {
        await this.resume();
        await publishDraft(this.job, withContent(this.version, { reclaimable }), "kept");
      },
    };
  }

  hotCopyStep(): Step {
    const { read, publish } = this.job.rdbms.locks;
    if (!this.target.hotCopy) {
      return {
        title: "Stop keeping a copy of the hot rows",
        locks: [publish],
        run: async () => {
          await this.resume();
          await this.keepHotCopy();
        },
      };
    }
    return {
      title: "Copy and verify the hot rows, for the backend's own readers",
      locks: [read, publish],
      run: async (progress) => {
        await this.resume();
        const { chunk, discard } = await this.copy({ rows: ALL_ROWS, except: this.target.cold }, progress);
        await this.keepHotCopy(chunk, discard);
        return describeCopy(chunk, this.version);
      },
    };
  }

  private copy(selection: Selection, progress: Progress, sampled = false) {
    const { offloadTransportParallelism: readers, maxRowsPerSecond: rowsPerSecond } = this.options;
    const openSnapshot = () => this.job.source.snapshot(selection, readers);
    return copyChunk(this.job, { version: this.version, selection, rowsPerSecond, sampled, openSnapshot }, progress);
  }

  private async offload(selection: Selection, progress: Progress): Promise<string> {
    const before = this.version;
    const last = selection.rows === this.target.cold;
    const isOnlyChunk = last && before.content.chunks.length === 0;
    const { chunk, sample, discard } = await this.copy(selection, progress, isOnlyChunk);
    // On a writable table, a disturbance counts as a change, which the next fold takes in.
    const [disturbance] = this.writable ? [] : Object.values(await this.job.source.guard.inspect()).flat();
    if (disturbance) {
      await discard();
      throw new UserError(`${disturbance}, so the copy may lack rows and was discarded`, "Run the command again");
    }
    const { chunks, hotCopy, unfinished: _, reclaimable: __, ...kept } = before.content;
    const { key, reclaimable } = this.target;
    const draft = nextVersion({
      ...before,
      columns: storedColumns(before.columns, chunk),
      content: {
        ...kept,
        cold: selection.rows,
        chunks: [...chunks, chunk],
        ...(key && this.target.cold.all && { key: key.name }),
        ...(reclaimable && { reclaimable }),
        ...(this.target.hotCopy && hotCopy && { hotCopy }),
        ...(this.target.cold.all && !last && { unfinished: true }),
      },
    });
    const publish = async (version: Version) => {
      await this.job.source.checkSameTypes?.();
      await this.job.rdbms.hybrid.publish(version);
    };
    const statistics = sample ? { sample } : last ? "fresh" : "kept";
    this.version = await publishDraft(this.job, draft, statistics, discard, publish);
    return describeCopy(chunk, before);
  }

  private async keepHotCopy(hotCopy?: Chunk, discard?: () => Promise<void>): Promise<void> {
    const { hotCopy: _, ...content } = this.version.content;
    const draft = nextVersion({ ...this.version, content: { ...content, ...(hotCopy && { hotCopy }) } });
    this.version = await publishDraft(this.job, draft, "kept", discard);
  }

  private async putGuardBack({ except }: Selection): Promise<void> {
    const { rdbms, table } = this.job;
    const published = (await rdbms.catalog.find(table))?.version;
    if (published === undefined) await rdbms.hybrid.drop(table);
    else if (published === this.version.version) await this.watch(except);
  }
}

const layoutName = ({ cold, hotCopy }: Target) => (cold.all ? "full" : hotCopy ? "mirrored" : "split");

function describeIdentity({ columns, unique }: RowIdentity): string[] {
  if (unique) return [];
  const unit = columns.length > 0 ? `all rows with its value of ${columns.map(displayName).join(", ")}` : "every row";
  return [
    `The table has no suitable unique key, so a write to one cold row marks ${unit} as changed, until the next fold.`,
  ];
}

async function checkSource(job: SourceJob, current: Version | undefined): Promise<void> {
  checkRowSecurity(job);
  if (job.source.columns.length === 0) throw new UserError(`${job.shown} has no columns`, "Name another table");
  if (current) checkColumns(job, current.columns, "exactly");
  else job.source.checkStorable?.();
  await job.rdbms.hybrid.checkPublishable(job.table);
}

/** Also gives the rows that a reclaim would then take. */
export async function planOffload(claimed: Job, options: OffloadOptions): Promise<Plan & { reclaimable: ColdRows }> {
  const current = offloadedVersion(claimed);
  const job = await openSource(claimed);
  await checkSource(job, current);
  const mode = chooseMode(job, current, options);
  const target = await findTarget(job, current?.content, mode.writable, options);
  const layout = await chooseLayout(job, target.key, current?.content.layout, options);
  const before: ColdRows = current?.content.cold ?? NO_ROWS;
  const stages = await planStages(job.source, before, target, options);
  const reclaimable = target.reclaimable ?? target.cold;
  if (!current && stages.length === 0) return { notes: target.notes, steps: [], reclaimable };

  const key = target.key?.name;
  const identity = mode.writable
    ? (current?.content.identity ?? options.identity ?? (await captureOf(job).identity(key)))
    : undefined;
  const run = new Run(job, target, options, current ?? (await firstVersion(job, layout, identity)), mode.writable);
  const steps = modeSteps(job, current, mode, key);
  if (current && steps.length + stages.length === 0)
    steps.push(...(await mendGuard(job, before)), ...(await mendHybrid(job, current)));
  steps.push(...stages.map((rows, index) => run.chunkStep({ rows, except: stages[index - 1] ?? before })));
  if (target.hotCopy || (current?.content.hotCopy && stages.length === 0)) steps.push(run.hotCopyStep());
  if (target.reclaimable && stages.length === 0 && !isDeepStrictEqual(target.reclaimable, current?.content.reclaimable))
    steps.push(run.reclaimableStep(target.reclaimable));
  if (mode.writable) steps.push(...(await foldSteps(job)));
  if (current && (stages.length > 0 || target.reclaimable)) steps.push(...compactionSteps(job, current, "nightly"));
  const plan = await withRefresh(job, {
    notes: [
      `Offload ${job.shown} (${layoutName(target)}): ${describeRows(target.cold)} are to be cold, and ${mode.writable ? "stay writable" : "read-only"}.`,
      ...(mode.note ? [mode.note] : []),
      ...(identity ? describeIdentity(identity) : []),
      ...(target.reclaimable && !isDeepStrictEqual(target.reclaimable, NO_ROWS)
        ? [`Unless it is given a boundary, reclaim takes only ${describeRows(target.reclaimable)}.`]
        : []),
      ...target.notes,
      `Files are ${describeLayout(layout)}.`,
    ],
    steps: [...(await wrapperSteps(job)), ...steps],
    outcome: `Read it through ${job.shownView}, with tierline serve running. Free the source rows with tierline reclaim -t ${job.shown}`,
  });
  return { ...plan, reclaimable };
}
