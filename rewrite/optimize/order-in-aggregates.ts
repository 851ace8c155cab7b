// An ORM collects an outer row's partners from a sorted subquery, as in `SELECT json_agg(t) FROM (… ORDER BY …) t`. Once the
// aggregate does the sorting itself, the subquery can become a join with groups.
import { standsAlone } from "../plan/columns.ts";
import type { Plan, SortKey } from "../plan/nodes.ts";
import { dependsOnOrder, dropsRows, holdsSubquery, isVolatile, readsCold } from "../plan/properties.ts";
import { everywhere } from "../plan/traverse.ts";

function withoutOrder(plan: Plan): { rows: Plan; keys: readonly SortKey[] } | undefined {
  if (plan.kind === "sort") return dropsRows(plan) ? undefined : { rows: plan.input, keys: plan.keys };
  const below = plan.kind === "project" ? withoutOrder(plan.input) : undefined;
  return below && plan.kind === "project" ? { ...below, rows: { ...plan, input: below.rows } } : undefined;
}

export const orderInAggregates = everywhere((plan) => {
  if (plan.kind !== "aggregate" || plan.keys.length > 0 || standsAlone(plan) || !readsCold(plan) || isVolatile(plan))
    return plan;
  const { rows, keys = [] } = withoutOrder(plan.input) ?? {};
  const isCollected = plan.measures.every(
    ({ name, distinct }) => /^(count|jsonb?_agg|array_agg|string_agg)$/.test(name) && !distinct,
  );
  if (!rows || !isCollected || keys.some(({ value }) => holdsSubquery(value))) return plan;
  const measures = plan.measures.map((one) =>
    dependsOnOrder(one) ? { ...one, order: [...(one.order ?? []), ...keys] } : one,
  );
  return { ...plan, input: rows, measures };
});
