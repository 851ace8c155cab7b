// PostgreSQL takes a few milliseconds to plan a rewritten statement and to write its requests. Where the gateway already
// knows a request's text, the connector and the backend plan it meanwhile. No row is read until the request itself comes.

import { Budget, planningBudgetMs } from "../planning/pool.ts";
import type { Engine } from "./engine.ts";
import { type ColdStatement, planStatement } from "./statement.ts";
import { workloadsOf } from "./workload.ts";

async function planAhead(engine: Engine, request: ColdStatement): Promise<void> {
  const budget = new Budget(planningBudgetMs(engine.settings.environment));
  const plan = await planStatement(engine, request, { budget });
  if (!("whole" in plan) || (!request.disabledRules?.has("result_cache") && engine.results.has(plan.whole))) return;
  await engine.backend.prepare?.(plan.whole, workloadsOf(plan.whole)[0]);
}

export function giveHeadStart(engine: Engine, request: ColdStatement): void {
  // A table that has had changes is sure to bring them again, and they are part of the plan.
  const hasChanges = [...(request.versions?.values() ?? [])].some((version) => engine.changeCosts.msOn(version) > 0);
  // The request itself meets any error again, and reports it.
  if (!hasChanges) planAhead(engine, request).catch(() => {});
}
