import type { ColdRows } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { NO_ROWS, type Selection } from "../../connector/rdbms/source.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { dropDerivedSteps, withRefresh } from "../derived/upkeep.ts";
import type { Plan, Step } from "../steps.ts";
import { chooseKey, isAbove, readDate, requireKey, roundDown } from "../tiering/boundary.ts";
import { isAnyReclaimed } from "../tiering/chunks.ts";
import { checkColumns } from "../tiering/columns.ts";
import { guardStep, mendGuard } from "../tiering/guard-step.ts";
import {
  type Job,
  nextVersion,
  openSource,
  requireVersion,
  type SourceJob,
  type Version,
  withContent,
} from "../tiering/job.ts";
import { publishDraft } from "../tiering/publish.ts";
import { describeRows, describeSelection } from "../tiering/wording.ts";
import { abandonStep, dropStep, wasKilledRecall } from "./ending.ts";
import { divide, recut } from "./recut.ts";
import { checkTriggers, type Preference, type Recall, refill } from "./refill.ts";

export interface RecallOptions {
  readonly newerThanDate?: string;
  readonly fromValue?: string;
  readonly offloadKey?: string;
  readonly liftGuard?: boolean;
  readonly prefer?: Preference;
  readonly fireTriggers?: boolean;
}

/** The steps that bring back these selections, which are the last chunks of the version when the steps run. */
async function refillSteps(job: Recall, version: () => Version, selections: readonly Selection[], after: ColdRows) {
  const { locks } = job.rdbms;
  const partitions = (await job.source.reclaimer.droppedPartitions?.(after)) ?? [];
  const restore: Step = {
    title: `Create the dropped partitions again: ${partitions.map(displayTable).join(", ")}`,
    locks: [locks.restore, locks.guard],
    async run() {
      for (const name of partitions) await job.source.reclaimer.restorePartition?.(name);
      await job.source.guard.set(version().content.cold);
    },
  };
  const refills = selections.map(
    (selection, index): Step => ({
      title: `Bring back and verify ${describeSelection(selection)}`,
      locks: [locks.refill],
      run(progress) {
        const { columns, content } = version();
        const chunk = content.chunks.at(index - selections.length);
        if (!chunk) throw new Error(`No chunk holds the ${describeSelection(selection)}`);
        return refill(job, columns, chunk, progress);
      },
    }),
  );
  return [...(partitions.length > 0 ? [restore] : await mendGuard(job, version().content.cold)), ...refills];
}

async function planWhole(job: Recall, version: Version): Promise<Plan> {
  return {
    notes: [`Recall all of ${job.shown}.`],
    steps: [
      ...(await refillSteps(job, () => version, version.content.chunks, NO_ROWS)),
      ...(await dropDerivedSteps(job)),
      dropStep(job, `Drop ${job.shownView}, its helper objects and the write guard`),
    ],
    outcome: `${job.shown} is an ordinary table again. Its files stay in ${job.folder.root}, for restores of the database.`,
  };
}

/** The cold rows under a lower boundary; undefined if the boundary is that low already. */
async function lowerBoundary(job: SourceJob, { content }: Version, options: RecallOptions) {
  const earlier = content.chunks.findLast(({ rows }) => !rows.all)?.rows ?? NO_ROWS;
  if (!content.cold.all && !content.cold.boundary) {
    throw new UserError(
      `${job.shown} is offloaded by predicates, and has no boundary to move`,
      "Recall the whole table",
    );
  }
  const key = requireKey(job, chooseKey(job, earlier.boundary?.column, options.offloadKey));
  const { newerThanDate: date, fromValue = "" } = options;
  const value = await (date === undefined
    ? job.source.keys.read(key.name, fromValue)
    : readDate(job.source.keys, key, date, "--from-value"));
  const below = (await roundDown(job.source, key.name, value)) ?? value;
  const now = content.cold.boundary?.below;
  if (now !== undefined && !(await isAbove(job.source.keys, key.name, now, below))) return undefined;
  return { all: false, boundary: { column: key.name, below }, predicates: earlier.predicates };
}

async function planRange(job: Recall, first: Version, options: RecallOptions): Promise<Plan> {
  const cold = await lowerBoundary(job, first, options);
  if (!cold) {
    return {
      notes: [`Only ${describeRows(first.content.cold)} are cold.`],
      steps: await mendGuard(job, first.content.cold),
    };
  }
  let version = first;
  const division = await divide(job.source.keys, first.content.chunks, cold);
  const [from, to] = [division.mixed[0], division.mixed.at(-1)];
  const parts: Selection[] = [];
  if (from && to) parts.push({ rows: cold, except: from.except }, { rows: to.rows, except: cold });
  const leaving = [...parts.slice(1), ...division.leaving];
  const split: Step = {
    title: `Split the backend's files at ${cold.boundary.below}, and verify both parts`,
    locks: [job.rdbms.locks.read, job.rdbms.locks.publish],
    async run(progress) {
      version = await recut(job, version, division, parts, progress);
    },
  };
  const lower: Step = {
    title: "Publish the lower boundary",
    locks: [job.rdbms.locks.publish],
    ddl: (script) => script.publish(withContent(version, { cold })),
    async run() {
      const { unfinished: _, ...content } = version.content;
      const chunks = content.chunks.slice(0, -leaving.length);
      await publishDraft(job, nextVersion({ ...version, content: { ...content, cold, chunks } }), "fresh");
    },
  };
  return {
    notes: [`Recall part of ${job.shown}: only ${describeRows(cold)} are to stay cold.`],
    steps: [
      ...(parts.length > 0 ? [split] : []),
      ...(await refillSteps(job, () => version, leaving, cold)),
      lower,
      guardStep(job, cold),
    ],
    outcome: "The recalled rows can be written again.",
  };
}

export async function planRecall(claimed: Job, options: RecallOptions): Promise<Plan> {
  const { entry, manifest, rdbms, table, shown, shownView } = claimed;
  const ranged = options.newerThanDate !== undefined || options.fromValue !== undefined;
  const whole = !ranged && !options.liftGuard;
  const derived = whole && !entry ? await dropDerivedSteps(claimed) : [];
  if (derived.length > 0) return { steps: derived };
  if (entry && !manifest) return { steps: [abandonStep(claimed)] };
  if (whole && manifest?.content.kind === "presented") {
    const drop = dropStep(claimed, `Drop ${shownView}; its data stays where it is`);
    return { steps: [...(await dropDerivedSteps(claimed)), drop] };
  }
  if (!entry && (await wasKilledRecall(rdbms.history, table)))
    return { notes: [`${shown} has been recalled.`], steps: [] };
  const version = requireVersion(claimed);
  const job = { ...(await openSource(claimed)), prefer: options.prefer, fireTriggers: options.fireTriggers ?? false };
  // Rows that come back need a value for every column, so an added column must go through schema-sync first.
  const needsAll = ranged || (whole && (await isAnyReclaimed(job.source, version.content.chunks)));
  checkColumns(job, version.columns, needsAll ? "exactly" : "at least");
  if (options.liftGuard) return { steps: await mendGuard(job, version.content.cold) };
  // A range may hold no reclaimed row, so its triggers are checked only when a step has rows to insert.
  if (needsAll && !ranged) await checkTriggers(job);
  return ranged ? withRefresh(job, await planRange(job, version, options)) : planWhole(job, version);
}
