// Sorts rows after the subqueries that run for each of them, or within the aggregate that collects them, as in an ORM's
// `SELECT json_agg(t) FROM (… ORDER BY …) t`. Those subqueries can then become joins.
import { standsAlone } from "../plan/columns.ts";
import type { Aggregate, Plan } from "../plan/nodes.ts";
import { dependsOnOrder, isVolatile, readsCold, rescansColdRows } from "../plan/properties.ts";
import { everywhere, inputsOf, scalarsOf } from "../plan/traverse.ts";
import { withoutOrder } from "./row-order.ts";

function withOrderInMeasures(plan: Aggregate): Plan {
  const { rows, keys = [] } = withoutOrder(plan.input) ?? {};
  const takesOrder = plan.measures.every(
    (one) => !dependsOnOrder(one) || (/^(jsonb?|array|string)_agg$/.test(one.name) && !one.distinct),
  );
  if (!rows || !takesOrder) return plan;
  const measures = plan.measures.map((one) =>
    dependsOnOrder(one) ? { ...one, order: [...(one.order ?? []), ...keys] } : one,
  );
  return { ...plan, input: rows, measures };
}

/** It runs a subquery on cold rows for each of its first input's rows. */
const runsSubqueries = (plan: Plan): boolean =>
  scalarsOf(plan).some(rescansColdRows) ||
  inputsOf(plan).some((input, at) => at > 0 && !standsAlone(input) && readsCold(input));

export const sortLate = everywhere((plan) => {
  if (!rescansColdRows(plan) || isVolatile(plan)) return plan;
  if (plan.kind === "aggregate") return withOrderInMeasures(plan);
  const isLoop = (plan.kind === "project" || plan.kind === "join" || plan.kind === "outerJoin") && runsSubqueries(plan);
  const { rows, keys } = (isLoop && withoutOrder(plan)) || {};
  return rows && keys?.length ? { kind: "sort", input: rows, keys } : plan;
});
