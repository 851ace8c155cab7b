import type { ColdRows } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { NO_ROWS, type Selection } from "../../connector/rdbms/source.ts";
import type { Source } from "../../connector/rdbms/table.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { dropDerivedSteps, withRefresh } from "../derived/upkeep.ts";
import type { Plan, Step } from "../steps.ts";
import { chooseKey, isAbove, readDate, requireKey, roundDown } from "../tiering/boundary.ts";
import { isAnyReclaimed } from "../tiering/chunks.ts";
import { checkColumns } from "../tiering/columns.ts";
import { guardStep, mendGuard } from "../tiering/guard-step.ts";
import { type Job, nextVersion, requireVersion, type Version, withCold } from "../tiering/job.ts";
import { publishDraft } from "../tiering/publish.ts";
import { describeRows, describeSelection } from "../tiering/wording.ts";
import { abandonStep, dropStep, wasKilledRecall } from "./ending.ts";
import { divide, recut } from "./recut.ts";
import { checkTriggers, type Preference, type Recall, refill } from "./refill.ts";

export interface RecallOptions {
  readonly table: string;
  readonly execute?: boolean;
  readonly newerThanDate?: string;
  readonly fromValue?: string;
  readonly offloadKey?: string;
  readonly liftGuard?: boolean;
  readonly prefer?: Preference;
  readonly fireTriggers?: boolean;
}

/** Brings back the rows of these selections, each of which is a chunk of the version at that time. */
async function refillSteps(
  recall: Recall,
  version: () => Version,
  selections: readonly Selection[],
  after: ColdRows,
): Promise<Step[]> {
  const { job, source } = recall;
  const { locks } = job.rdbms;
  const partitions = (await source.reclaimer.droppedPartitions?.(after)) ?? [];
  const restore: Step = {
    title: `Create the dropped partitions again: ${partitions.map(displayTable).join(", ")}`,
    locks: [locks.restore, locks.guard],
    async run() {
      for (const name of partitions) await source.reclaimer.restorePartition?.(name);
      await source.guard.set(version().content.cold);
      return undefined;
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
        return refill(recall, columns, chunk, progress);
      },
    }),
  );
  return [...(partitions.length > 0 ? [restore] : await mendGuard(job, source, version().content.cold)), ...refills];
}

async function planWhole(recall: Recall, version: Version): Promise<Plan> {
  const { job } = recall;
  return {
    notes: [`Recall all of ${job.shown}.`],
    steps: [
      ...(await refillSteps(recall, () => version, version.content.chunks, NO_ROWS)),
      ...(await dropDerivedSteps(job)),
      dropStep(
        job,
        `Drop ${displayTable(job.rdbms.names.hybridName(job.table))}, its helper objects and the write guard`,
      ),
    ],
    outcome: `${job.shown} is an ordinary table again. Its files stay in ${job.folder.root}, for restores of the database.`,
  };
}

/** The cold rows under a lower boundary; undefined if the boundary is that low already. */
async function lowerBoundary(job: Job, source: Source, { content }: Version, options: RecallOptions) {
  const earlier = content.chunks.findLast(({ rows }) => !rows.all)?.rows ?? NO_ROWS;
  if (!content.cold.all && !content.cold.boundary) {
    throw new UserError(
      `${job.shown} is offloaded by predicates, and has no boundary to move`,
      "Recall the whole table",
    );
  }
  const key = requireKey(job, chooseKey(job, source, earlier.boundary?.column, options.offloadKey));
  const { newerThanDate: date, fromValue = "" } = options;
  const value = await (date === undefined
    ? source.keys.read(key.name, fromValue)
    : readDate(source, key, date, "--from-value"));
  const below = (await roundDown(source, key.name, value)) ?? value;
  const now = content.cold.boundary?.below;
  if (now !== undefined && !(await isAbove(source, key.name, now, below))) return undefined;
  return { all: false, boundary: { column: key.name, below }, predicates: earlier.predicates };
}

async function planRange(recall: Recall, first: Version, options: RecallOptions): Promise<Plan> {
  const { job, source } = recall;
  const cold = await lowerBoundary(job, source, first, options);
  if (!cold) {
    return {
      notes: [`Only ${describeRows(first.content.cold)} are cold.`],
      steps: await mendGuard(job, source, first.content.cold),
    };
  }
  let version = first;
  const division = await divide(source, first.content.chunks, cold);
  const [from, to] = [division.mixed[0], division.mixed.at(-1)];
  const parts =
    from && to
      ? [
          { rows: cold, except: from.except },
          { rows: to.rows, except: cold },
        ]
      : [];
  const leaving = [...parts.slice(1), ...division.leaving];
  const split: Step = {
    title: `Split the backend's files at ${cold.boundary.below}, and verify both parts`,
    locks: [job.rdbms.locks.read, job.rdbms.locks.publish],
    async run(progress) {
      version = await recut(job, source, version, division, parts, progress);
      return undefined;
    },
  };
  const lower: Step = {
    title: "Switch the view to the lower boundary",
    locks: [job.rdbms.locks.publish],
    ddl: (script) => script.publish(withCold(version, cold)),
    async run() {
      const { unfinished: _, ...content } = version.content;
      const chunks = content.chunks.slice(0, -leaving.length);
      await publishDraft(
        job,
        nextVersion({ ...version, content: { ...content, cold, chunks } }),
        "fresh",
        async () => {},
      );
      return undefined;
    },
  };
  return {
    notes: [`Recall part of ${job.shown}: only ${describeRows(cold)} are to stay cold.`],
    steps: [
      ...(parts.length > 0 ? [split] : []),
      ...(await refillSteps(recall, () => version, leaving, cold)),
      lower,
      guardStep(job, source, cold),
    ],
    outcome: "The recalled rows can be written again.",
  };
}

export async function planRecall(job: Job, options: RecallOptions): Promise<Plan> {
  const ranged = options.newerThanDate !== undefined || options.fromValue !== undefined;
  const derived = job.entry || ranged || options.liftGuard ? [] : await dropDerivedSteps(job);
  if (derived.length > 0) return { notes: [], steps: derived };
  if (job.entry && !job.manifest) {
    return {
      notes: [],
      steps: [abandonStep(job)],
    };
  }
  if (job.manifest?.content.kind === "presented" && !ranged && !options.liftGuard) {
    return {
      notes: [],
      steps: [
        ...(await dropDerivedSteps(job)),
        dropStep(job, `Drop ${displayTable(job.rdbms.names.hybridName(job.table))}; its data stays where it is`),
      ],
    };
  }
  if (!job.entry && (await wasKilledRecall(job))) return { notes: [`${job.shown} has been recalled.`], steps: [] };
  const version = requireVersion(job);
  const source = await job.rdbms.sources.open(job.table, job.tableId);
  // Rows that come back need a value for every column, and schema-sync finds out which.
  const needsAll = ranged || (!options.liftGuard && (await isAnyReclaimed(source, version.content.chunks)));
  checkColumns(job, source, version.columns, needsAll ? "exactly" : "at least");
  if (options.liftGuard) return { notes: [], steps: await mendGuard(job, source, version.content.cold) };
  const recall = { job, source, prefer: options.prefer, fireTriggers: options.fireTriggers ?? false };
  // A range may hold no reclaimed row, which only its steps can tell.
  if (needsAll && !ranged) await checkTriggers(recall);
  return ranged ? withRefresh(job, await planRange(recall, version, options)) : planWhole(recall, version);
}
