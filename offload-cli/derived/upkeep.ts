// The steps by which offload and recall look after the joins and summaries on their table.

import { baseTablesOf, type Derived } from "../../connector/catalog/derived.ts";
import type { Naming } from "../../connector/rdbms/names.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { sameTable } from "../../rewrite/types.ts";
import { Refusal } from "../../rewrite/verdict.ts";
import type { Plan, Step } from "../steps.ts";
import type { Job } from "../tiering/job.ts";

/** Loads materialize.ts on demand, because it imports the whole query engine, which most runs do not need. */
const loadMaterialize = () => import("./materialize.ts");

export const describeDerived = (names: Naming, { name, definition }: Derived): string =>
  `the ${definition.kind} ${displayTable(names.hybridName(name))}`;

export const standingOn = async ({ rdbms, table }: Pick<Job, "rdbms" | "table">): Promise<Derived[]> =>
  (await rdbms.derived.list()).filter((derived) => baseTablesOf(derived).some((base) => sameTable(base, table)));

export const materializeStep = (job: Job, derived: Derived): Step => ({
  title: `Store ${describeDerived(job.rdbms.names, derived)} for the cold rows`,
  run: async (progress) =>
    (await loadMaterialize()).materialize(job, derived, progress).catch((error: unknown) => {
      // The backend refuses, for example, once newer rows have made a key verbatim. Queries still get right answers.
      if (error instanceof Refusal) return `Not stored, so queries read the tables: ${error.message}`;
      throw error;
    }),
});

/** Adds the refreshes that a plan makes necessary, and those that an interrupted run left undone. */
export async function withRefresh(job: Job, plan: Plan): Promise<Plan> {
  const steps = [...plan.steps];
  for (const derived of await standingOn(job)) {
    if (!derived.materialized) continue;
    const { storedFor } = await loadMaterialize();
    if (plan.steps.length > 0 || !(await storedFor(job, derived)).current) steps.push(materializeStep(job, derived));
  }
  return { ...plan, steps };
}

/** Drops the join or summary that the job names, or those that read the job's table. */
export async function dropDerivedSteps(job: Job): Promise<Step[]> {
  const named = (await job.rdbms.derived.list()).filter(({ name }) => sameTable(name, job.table));
  return [...named, ...(await standingOn(job))].map((derived) => ({
    title: `Drop ${describeDerived(job.rdbms.names, derived)}`,
    locks: [job.rdbms.locks.publish],
    ddl: (script) => script.dropDerived(derived),
    async run() {
      await job.rdbms.derived.drop(derived);
      await (await loadMaterialize()).unmaterialize(job, derived);
    },
  }));
}
