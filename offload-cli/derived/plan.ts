import { isDeepStrictEqual } from "node:util";
import { newId } from "../../connector/catalog/data-folder.ts";
import type { Derived } from "../../connector/catalog/derived.ts";
import { UserError } from "../../connector/errors.ts";
import { displayName, displayTable, quoteTable } from "../../rewrite/quote.ts";
import { sameTable } from "../../rewrite/types.ts";
import { Refusal } from "../../rewrite/verdict.ts";
import type { Plan, Step } from "../steps.ts";
import type { Job } from "../tiering/job.ts";
import { tableNamed } from "./bases.ts";
import { defineJoin } from "./define-join.ts";
import { defineSummary, type SummaryOptions } from "./define-summary.ts";
import { unmaterialize, withRecipe } from "./materialize.ts";
import { describeDerived, materializeStep } from "./upkeep.ts";

interface Choices {
  readonly force?: boolean | undefined;
  readonly materialize?: boolean | undefined;
}

/** Fails, before anything changes, if the backend cannot store the result. Otherwise lists the measures left out. */
function checkStorable(job: Job, derived: Derived): Promise<readonly string[]> {
  return withRecipe(job, derived, async ({ omitted }) => omitted).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    throw new UserError(
      `${displayTable(derived.name)} cannot be materialized: ${error.message}`,
      derived.definition.kind === "join" ? "Use present --present-join" : "Leave --materialize out",
    );
  });
}

function columnsOf({ definition }: Derived): string[] {
  const named = definition.kind === "join" ? definition.columns : definition.measures;
  return [...(definition.kind === "summary" ? definition.dimensions : []), ...named.map(({ name }) => name)];
}

async function planDerived(job: Job, wanted: Pick<Derived, "name" | "definition">, choices: Choices): Promise<Plan> {
  const { rdbms } = job;
  await rdbms.derived.checkName(wanted.name);
  const old = (await rdbms.derived.list()).find(({ name }) => sameTable(name, wanted.name));
  const fresh: Derived = { id: newId(), ...wanted, materialized: choices.materialize ?? false };
  if (old && !choices.force && !isDeepStrictEqual({ ...old, id: fresh.id }, fresh)) {
    throw new UserError(`${displayTable(wanted.name)} is already defined otherwise`, "Add -f to replace it");
  }
  const derived = old && !choices.force ? old : fresh;
  const omitted = derived.materialized ? await checkStorable(job, derived) : [];
  const define: Step = {
    title: `${old ? "Replace" : "Create"} ${describeDerived(rdbms.names, derived)}`,
    locks: [rdbms.locks.publish],
    ddl: (script) => script.presentDerived(derived),
    async run() {
      await rdbms.derived.present(derived);
      if (old && old !== derived) await unmaterialize(job, old);
    },
  };
  const view = displayTable(rdbms.names.hybridName(derived.name));
  const used = derived.materialized ? " Queries on its tables use the stored rows wherever they can." : "";
  return {
    notes: [`Columns: ${columnsOf(derived).map(displayName).join(", ")}`, ...omitted],
    steps: [define, ...(derived.materialized ? [materializeStep(job, derived)] : [])],
    outcome: `${view} can be read while tierline serve runs.${used}`,
  };
}

/** Plans a join, whose name is given by `-t`. */
export const planJoin = async (job: Job, entries: readonly string[], choices: Choices): Promise<Plan> =>
  planDerived(job, { name: job.table, definition: await defineJoin(job, entries) }, choices);

/** Plans a summary of the table that `-t` names. Its own name is given by `--target-name`. */
export async function planSummary(
  job: Job,
  options: SummaryOptions & Choices & { readonly targetName?: string | undefined },
): Promise<Plan> {
  const { rdbms, table } = job;
  const definition = await defineSummary(job, options);
  const defaultName = { ...table, name: `${table.name}${rdbms.names.parseNames("_agg")}` };
  const given = tableNamed(job, options.targetName ?? quoteTable(defaultName));
  const name = given.schema === rdbms.names.hybridName(table).schema ? { ...given, schema: table.schema } : given;
  await rdbms.catalog.claim(name);
  return planDerived(job, { name, definition }, options);
}
