import type { ColdRows } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import type { Segment } from "../../connector/rdbms/reclaim.ts";
import type { Selection } from "../../connector/rdbms/source.ts";
import { formatBytes } from "../../report/figures.ts";
import { cutoverSteps } from "../cutover/cutover.ts";
import { withRefresh } from "../derived/upkeep.ts";
import { foldSteps } from "../fold/fold.ts";
import type { Plan, Step } from "../steps.ts";
import type { BoundaryOptions } from "../tiering/boundary.ts";
import { chunksUpTo, reclaimedOf } from "../tiering/chunks.ts";
import { checkColumns } from "../tiering/columns.ts";
import { mendGuard } from "../tiering/guard-step.ts";
import {
  type Job,
  latestVersion,
  openSource,
  requireVersion,
  type SourceJob,
  type Version,
  withContent,
} from "../tiering/job.ts";
import { publishDraft } from "../tiering/publish.ts";
import { checkRowSecurity } from "../tiering/row-security.ts";
import { describeRows, listed } from "../tiering/wording.ts";
import { checkConsequences, constraintName } from "./consequences.ts";
import { chooseExtent, type Extent } from "./extent.ts";
import { chooseMemberExtent } from "./member-extent.ts";
import {
  dependantsIn,
  dependencesOf,
  type Following,
  familiesAbove,
  hasKeptName,
  haveKeptNames,
  nameRoots,
  rowsLeaving,
} from "./membership.ts";
import { Removal } from "./removal.ts";
import { shrinkObstacle, shrinkSteps } from "./shrink.ts";

export interface ReclaimOptions extends BoundaryOptions {
  readonly execute?: boolean;
  readonly acceptWeakerConstraints?: boolean;
  readonly keepName?: boolean;
  readonly shrink?: boolean;
}

export interface ReclaimPlan extends Plan {
  /** Those of the steps that only give space back, and so can wait. */
  readonly shrinking?: readonly Step[];
}

const SPACE = {
  postgres: { returned: "returned to the file system", reusable: "only reusable by the table, after a vacuum" },
  oracle: { returned: "returned to the tablespace", reusable: "only reusable by the table, until it is shrunk" },
};

/** The chunks that have rows in the source, or will have once the pending changes are folded. */
async function chunksToVerify(job: SourceJob, { columns }: Version, { chunks }: Extent, folds: boolean) {
  const pending: Selection[] = [];
  for (const chunk of chunks) {
    const isGone = "id" in chunk && (await reclaimedOf(job.source, columns, chunk)).rows >= chunk.checksum.rows;
    if (!isGone || (folds && (await job.source.reclaimer.slices(chunk)).length > 0)) pending.push(chunk);
  }
  return pending;
}

/** The chunks of a family's member that have any of these rows in the source. */
async function chunksWith(job: SourceJob, { chunks }: Extent, only: ColdRows) {
  const pending: Selection[] = [];
  for (const chunk of chunks) if (await dependantsIn(job).hasAny({ ...chunk, only })) pending.push(chunk);
  return pending;
}

/** Publishes what readers, writers and later runs must know before a row leaves, if they do not know it yet. */
function announceSteps(
  job: SourceJob,
  { content }: Version,
  extent: Extent,
  { rows, segments }: { readonly rows: ColdRows; readonly segments: readonly Segment[] },
  accepted: readonly string[],
) {
  const { chunks, reclaimable } = extent;
  const isWider = content.identity && chunksUpTo(content.chunks, content.reclaimed).length < chunks.length;
  const acceptedConstraints = [...(content.acceptedConstraints ?? []), ...accepted.map(constraintName)];
  const changes = {
    ...(isWider && { reclaimed: rows }),
    ...(reclaimable && { reclaimable }),
    ...(accepted.length > 0 && { acceptedConstraints }),
  };
  const step: Step = {
    title: `Publish that ${describeRows(rows)} may be missing from the source table`,
    locks: [job.rdbms.locks.guard, job.rdbms.locks.publish],
    run: async () => void (await publishDraft(job, withContent(await latestVersion(job), changes), "kept")),
  };
  // TRUNCATE and DROP ignore snapshots. A reader from before the last fold would miss rows, and a new version stops it.
  const outdatesReaders = content.identity && segments.some(({ method }) => method !== "delete");
  return outdatesReaders || Object.keys(changes).length > 0 ? [step] : [];
}

/** A table is cut over before its first row leaves. One that has lost rows under its own name keeps that until `cutover`. */
async function planName(job: SourceJob, { content }: Version, keepName: boolean) {
  const { cutover } = job.source;
  const keeps = !cutover || (!cutover.isDone && (keepName || (await hasKeptName(job.source, content))));
  if (keeps) return { keeps, notes: [], steps: [] };
  const { notes, steps } = await cutoverSteps(job);
  // The later steps must find the table under its new name.
  const reopening = (step: Step): Step => ({
    ...step,
    run: async (progress) =>
      void (await step.run(progress).then(async () => Object.assign(job, await openSource(job)))),
  });
  return { keeps, notes, steps: steps.map(reopening) };
}

function describeKeptName({ shown, source }: SourceJob, readers: readonly string[], isRefused: boolean): string[] {
  return [
    ...listed("These read the source table, and will see only the hot rows:", readers),
    ...(isRefused ? [] : [`An UPDATE or DELETE on ${shown} will no longer match these rows, and raise no error.`]),
    ...(source.cutover ? [`To make the name ${shown} mean all its rows, run tierline cutover -t ${shown} -x`] : []),
  ];
}

/** The work that takes the extent's rows out of the source table; undefined if none is left there. */
export async function planRemoval(job: SourceJob, version: Version, extent: Extent, cold: ColdRows) {
  const { content } = version;
  const writable = content.identity !== undefined;
  const folds = await foldSteps(job);
  const only = extent.leaving && (await rowsLeaving(job, extent.leaving, "rows"));
  const pending = await (only ? chunksWith(job, extent, only) : chunksToVerify(job, version, extent, folds.length > 0));
  const segments = await job.source.reclaimer.segments(cold, only);
  const isBehind = content.reclaimed && (await job.source.reclaimer.isBehind?.());
  if (pending.length + segments.length === 0 && !isBehind) return undefined;
  const consequences = await checkConsequences(job, version, cold);
  const [removal, mending] = [new Removal(job, extent.leaving), await mendGuard(job, content.cold)];
  const publishing = [...folds, ...extent.steps];
  const announcing = (accepted: readonly string[]) =>
    announceSteps(job, version, extent, { rows: cold, segments }, accepted);
  return {
    ...consequences,
    segments,
    publishes: (accepted: readonly string[]) => publishing.length + announcing(accepted).length > 0,
    steps: (accepted: readonly string[] = [], naming: readonly Step[] = []) => [
      ...mending,
      ...publishing,
      ...pending.map((chunk) => removal.verifyStep(chunk)),
      ...announcing(accepted),
      ...naming,
      ...(writable ? [removal.prepareStep(cold)] : []),
      ...removal.removeSteps(segments, writable),
    ],
  };
}

/** A member of a family loses only the dependants of `following`, which by default are its roots' reclaimed rows. */
export async function planReclaim(
  claimed: Job,
  options: ReclaimOptions,
  following?: readonly Following[],
): Promise<ReclaimPlan> {
  const version = requireVersion(claimed);
  await claimed.rdbms.setUp.checkProven?.(claimed.table);
  const writable = version.content.identity !== undefined;
  const job = await openSource(claimed);
  checkColumns(job, version.columns, "exactly");
  checkRowSecurity(job);
  const families = following ?? (await familiesAbove(job));
  const extent = await (families.length > 0
    ? chooseMemberExtent(job, version, dependencesOf(job.table, families), options)
    : chooseExtent(job, version, options));
  const cold = extent.chunks.at(-1)?.rows;
  const idle = families.length > 0 ? [`No row of ${job.shown} depends on a cold row of ${nameRoots(families)}.`] : [];
  if (!cold) return { notes: [...extent.notes, ...idle], steps: [] };
  const among = extent.leaving ? `the dependants of the cold rows of ${nameRoots(families)}, among ` : "";
  const heading = [`Reclaim ${job.shown}: ${among}${describeRows(cold)}.`, ...extent.notes];
  const removal = await planRemoval(job, version, extent, cold);
  const deletes = removal?.segments.some(({ method }) => method === "delete") ?? false;
  // One member that cannot be rewritten must not keep the rest of its family from being reclaimed.
  const unshrinkable = options.shrink && following ? await shrinkObstacle(job) : undefined;
  const shrinking = options.shrink && !unshrinkable ? await shrinkSteps(job, cold, deletes) : [];
  if (!removal) return { notes: heading, steps: shrinking, shrinking };
  const { unaccepted, readers, segments } = removal;
  if (options.execute && unaccepted.length > 0 && !options.acceptWeakerConstraints) {
    throw new UserError(
      `These would stop covering the cold rows: ${unaccepted.join("; ")}`,
      "Add --accept-weaker-constraints if the application does not rely on them for those rows",
    );
  }
  const name = await planName(job, version, options.keepName || (await haveKeptNames(job, families)));
  const bytes = (deleted: boolean) =>
    formatBytes(segments.reduce((sum, one) => sum + ((one.method === "delete") === deleted ? one.bytes : 0), 0));
  const plan = {
    notes: [
      ...heading,
      ...listed("These will stop covering the cold rows, which needs --accept-weaker-constraints:", unaccepted),
      // Where all rows are cold, the guard refuses every UPDATE and DELETE.
      ...(name.keeps ? describeKeptName(job, readers, cold.all && !writable) : name.notes),
      `Space: ${bytes(false)} ${SPACE[job.rdbms.kind].returned}; about ${bytes(true)} ${SPACE[job.rdbms.kind].reusable}.`,
      ...(deletes && !options.shrink && job.source.reclaimer.shrinker ? ["Add --shrink to return that too."] : []),
      ...(unshrinkable ? [`It is not shrunk: ${unshrinkable}`] : []),
    ],
    steps: [...removal.steps(unaccepted, name.steps), ...shrinking],
    outcome: `The backend now holds the only copy of these rows: back up ${job.folder.root}. Undo with tierline recall -t ${job.shown}`,
  };
  return { ...(removal.publishes(unaccepted) ? await withRefresh(job, plan) : plan), shrinking };
}
