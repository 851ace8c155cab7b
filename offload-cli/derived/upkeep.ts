// The steps by which offload and recall look after the joins and summaries on their table.
import { baseTablesOf, type Derived } from "../../connector/catalog/derived.ts";
import { displayTable } from "../../rewrite/quote.ts";
import { sameTable } from "../../rewrite/types.ts";
import { Refusal } from "../../rewrite/verdict.ts";
import type { Plan, Step } from "../steps.ts";
import type { Job } from "../tiering/job.ts";

/** It brings the whole query engine, which most runs have no use for. */
const storing = () => import("./materialize.ts");

export const describeDerived = ({ rdbms }: Job, { name, definition }: Derived): string =>
  `the ${definition.kind} ${displayTable(rdbms.names.hybridName(name))}`;

export const standingOn = async ({ rdbms, table }: Job): Promise<Derived[]> =>
  (await rdbms.derived.list()).filter((derived) => baseTablesOf(derived).some((base) => sameTable(base, table)));

export const materializeStep = (job: Job, derived: Derived): Step => ({
  title: `Store ${describeDerived(job, derived)} for the cold rows`,
  run: async (progress) =>
    (await storing()).materialize(job, derived, progress).catch((error: unknown) => {
      // As when newer rows have made a key verbatim. The view and all queries stay right.
      if (error instanceof Refusal) return `Not stored, so queries read the tables: ${error.message}`;
      throw error;
    }),
});

/** Adds the refreshes that a plan makes necessary, and those that an interrupted run left undone. */
export async function withRefresh(job: Job, plan: Plan): Promise<Plan> {
  const steps = [...plan.steps];
  for (const derived of await standingOn(job)) {
    if (!derived.materialized) continue;
    const { storedFor } = await storing();
    if (plan.steps.length > 0 || !(await storedFor(job, derived)).current) steps.push(materializeStep(job, derived));
  }
  return { ...plan, steps };
}

/** Drops the join or summary that the job names, or those that stand on its table. */
export async function dropDerivedSteps(job: Job): Promise<Step[]> {
  const named = (await job.rdbms.derived.list()).filter(({ name }) => sameTable(name, job.table));
  return [...named, ...(await standingOn(job))].map((derived) => ({
    title: `Drop ${describeDerived(job, derived)}`,
    locks: [job.rdbms.locks.publish],
    ddl: (script) => script.dropDerived(derived),
    async run() {
      await job.rdbms.derived.drop(derived);
      await (await storing()).unmaterialize(job, derived);
      return undefined;
    },
  }));
}
