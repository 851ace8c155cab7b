// The order that rows bring along from a subquery's sort or window. SQL promises none, but PostgreSQL keeps it where it runs
// a subquery for each row, and ORMs count on that. A join would lose it.
import { integerOf } from "../plan/build.ts";
import { keyOf, standsAlone } from "../plan/columns.ts";
import { givesSet } from "../plan/may-fail.ts";
import type { Plan, SortKey, Window } from "../plan/nodes.ts";
import { dropsRows, holdsSubquery, isRepeatable, mayFail } from "../plan/properties.ts";
import { inputsOf, mapParts, scalarsOf } from "../plan/traverse.ts";

const passesOrder = (plan: Plan): boolean =>
  plan.kind === "project" || plan.kind === "join" || (plan.kind === "outerJoin" && !standsAlone(plan.right));

export function isSorted(plan: Plan): boolean {
  if ("orderIsUnused" in plan && plan.orderIsUnused) return false;
  if (plan.kind === "sort") return plan.keys.length > 0 || isSorted(plan.input);
  if (plan.kind === "window") return true;
  if (plan.kind === "shared") return isSorted(plan.shared.query.input);
  return passesOrder(plan) && inputsOf(plan).some(isSorted);
}

function orderOfWindows({ measures, input }: Window): readonly SortKey[] | undefined {
  const [keys = [], ...others] = measures.map(({ over }) => [
    ...(over?.partition ?? []).map((value) => ({ value, descending: false, nullsFirst: false })),
    ...(over?.order ?? []),
  ]);
  const spelled = (order: readonly SortKey[]) =>
    order.map((key) => [keyOf(key.value), key.descending, key.nullsFirst]).join();
  if (others.some((other) => spelled(other) !== spelled(keys))) return undefined;
  return keys.length > 0 ? keys : orderOf(input);
}

/** Undefined where the rows have an order that no keys give. */
function orderOf(plan: Plan): readonly SortKey[] | undefined {
  if (plan.kind === "function" || plan.kind === "values" || scalarsOf(plan).some(givesSet)) return undefined;
  if (!isSorted(plan) || (plan.kind === "sort" && !standsAlone(plan) && integerOf(plan.limit) === 1)) return [];
  if (plan.kind === "sort") return plan.keys.length > 0 ? plan.keys : orderOf(plan.input);
  if (plan.kind === "window") return orderOfWindows(plan);
  if (plan.kind === "shared") {
    const { input, outputs } = plan.shared.query;
    const keys = orderOf(input)?.map((key) => ({ ...key, value: plan.columns[outputs.indexOf(key.value)] }));
    return keys?.every((key): key is typeof key & SortKey => key.value !== undefined) ? keys : undefined;
  }
  const orders = inputsOf(plan).map(orderOf);
  return orders[0]?.length && orders.every((order) => order !== undefined) ? orders.flat() : undefined;
}

function unordered(plan: Plan): Plan {
  if (!isSorted(plan)) return plan;
  if (plan.kind === "sort" && !dropsRows(plan)) return unordered(plan.input);
  const makesOrder = plan.kind === "sort" || plan.kind === "window" || plan.kind === "shared";
  return makesOrder ? { ...plan, orderIsUnused: true } : mapParts(plan, unordered);
}

/** Sorted rows in a form that may be joined, and the keys that put them back in order. */
export function withoutOrder(plan: Plan): { rows: Plan; keys: readonly SortKey[] } | undefined {
  const keys = isSorted(plan) ? orderOf(plan) : undefined;
  const isPlain = keys?.every(({ value }) => isRepeatable(value) && !holdsSubquery(value) && !mayFail(value));
  return keys && isPlain ? { rows: unordered(plan), keys } : undefined;
}
