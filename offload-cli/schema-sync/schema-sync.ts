import type { Migration } from "../../connector/rdbms/schema-change.ts";
import { formatCount } from "../../report/figures.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { withRefresh } from "../derived/upkeep.ts";
import type { Plan, Progress, Step } from "../steps.ts";
import { isAnyReclaimed, storedColumns } from "../tiering/chunks.ts";
import type { Copy } from "../tiering/copy-chunk.ts";
import { type Job, nextVersion, requireVersion, type Version } from "../tiering/job.ts";
import { publishDraft } from "../tiering/publish.ts";
import { copyFromSource, keepFiles, rewriteFiles } from "./convert.ts";
import { type Drift, findDrift } from "./drift.ts";
import type { Hints, Sync } from "./hints.ts";
import { renameDerived, renameVersion } from "./rename.ts";

export interface SchemaSyncOptions extends Hints {
  readonly table: string;
  readonly execute?: boolean;
  readonly before?: boolean;
}

const TITLES: Record<Drift["work"], (chunks: string) => string> = {
  none: () => "Switch the views to the source's columns",
  compare: (chunks) => `Compare ${chunks} with the source, then switch the views`,
  sum: (chunks) => `Sum the remaining columns of ${chunks}, then switch the views`,
  rewrite: (chunks) => `Rewrite and verify ${chunks}, then switch the views`,
};

/** Adds each copy to `copies` as it is made. */
async function convertChunks(
  sync: Sync,
  drift: Drift,
  renamed: Version,
  copies: Copy[],
  progress: Progress,
): Promise<Version> {
  if (drift.work === "none") return renamed;
  let draft: Version = { ...renamed, content: { ...renamed.content, chunks: [] } };
  for (const old of renamed.content.chunks) {
    const rewriting = drift.work === "rewrite";
    const copy = await (rewriting ? rewriteFiles(sync, drift, draft, old, progress) : keepFiles(sync, drift, old));
    copies.push(copy);
    const columns = rewriting ? storedColumns(draft.columns, copy.chunk) : draft.columns;
    draft = { ...draft, columns, content: { ...draft.content, chunks: [...draft.content.chunks, copy.chunk] } };
  }
  if (!draft.content.hotCopy) return draft;
  const hot = await copyFromSource(sync, draft, draft.content.hotCopy, progress);
  copies.push(hot);
  return { ...draft, content: { ...draft.content, hotCopy: hot.chunk } };
}

async function followStep(sync: Sync, drift: Drift): Promise<Step> {
  const { job, source, migration, version: before } = sync;
  const [renamed, derived] = [await renameVersion(sync, drift), await renameDerived(sync, drift)];
  const { read, publish, guard } = job.rdbms.locks;
  return {
    title: TITLES[drift.work](formatCount(before.content.chunks.length, "chunk")),
    locks: [read, publish, guard],
    async run(progress) {
      const copies: Copy[] = [];
      const discard = async () => void (await Promise.all(copies.map((copy) => copy.discard())));
      const draft = await convertChunks(sync, drift, renamed, copies, progress).catch(async (error: unknown) => {
        await discard();
        throw error;
      });
      const commit = async (after: Version) => {
        await source.checkSameTypes?.();
        await migration.publish({ before, after, names: drift.names, derived });
      };
      await publishDraft(job, nextVersion(draft), "fresh", discard, commit);
      return undefined;
    },
  };
}

function viewsSteps({ rdbms }: Job, { refreshViews }: Migration): Step[] {
  if (!refreshViews) return [];
  const refresh: Step = {
    title: "Recreate the views that read offloaded tables, in the hybrid schemas",
    locks: [rdbms.locks.publish],
    async run() {
      const faults = await refreshViews();
      return faults.length > 0 ? `These could not be recreated: ${faults.join("; ")}` : undefined;
    },
  };
  return [refresh];
}

function planBefore({ rdbms, table, shown }: Job, { suspend }: Migration, { columns }: Version): Plan {
  if (!suspend) return { notes: ["No hybrid object stands in a migration's way."], steps: [] };
  const step: Step = {
    title: `Let go of the columns of ${shown}; reads of ${displayTable(rdbms.names.hybridName(table))} fail from here on`,
    locks: [rdbms.locks.publish, rdbms.locks.guard],
    run: async () => void (await suspend(columns)),
  };
  return { notes: [], steps: [step], outcome: `Run the migration, then tierline schema-sync -t ${shown} -x` };
}

export async function planSchemaSync(job: Job, options: SchemaSyncOptions): Promise<Plan> {
  const version = requireVersion(job);
  const source = await job.rdbms.sources.open(job.table, job.tableId);
  const { migration } = source;
  if (!migration) throw new Error(`The catalog does not know the columns of ${job.shown}`);
  if (options.before) return planBefore(job, migration, version);
  const sync = { job, source, migration, version, reclaimed: await isAnyReclaimed(source, version.content.chunks) };
  const drift = await findDrift(sync, options);
  const changes = [...drift.notes, ...(migration.staleGrants ? [`The grants on ${job.shown} have changed.`] : [])];
  const inStep = changes.length === 0 && migration.views === "serving";
  const { notes, steps } = await withRefresh(job, {
    notes: inStep ? [`${job.shown} has the columns that were offloaded.`] : changes,
    steps: inStep ? [] : [await followStep(sync, drift)],
  });
  return { notes, steps: [...steps, ...viewsSteps(job, migration)] };
}
