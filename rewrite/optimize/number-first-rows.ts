// Turns `LATERAL (… ORDER BY … LIMIT n)`, and a subquery for one first row, into a join with the first rows of each key.
// As written, each outer row would take a request or a scan.

import { integerOf, isCall, join } from "../plan/build.ts";
import { type Columns, columnsIn, columnsOf, isSubset, outerColumnsOf, readsOnly, unionOf } from "../plan/columns.ts";
import type { Aggregate, Plan, Project, Query, Scalar } from "../plan/nodes.ts";
import {
  anywhere,
  dependsOnOrder,
  holdsSubquery,
  isNullWith,
  isRepeatable,
  mayFail,
  readsCold,
} from "../plan/properties.ts";
import { hybridOf, leadsIndex } from "../plan/tables.ts";
import { everywhere, mapOperands, mapOwnScalars, plansIn } from "../plan/traverse.ts";
import type { RuleContext } from "./context.ts";
import { isSorted, untied } from "./ties.ts";

/** The heap has all rows, and an index that may find the first ones at once. */
function isIndexedInHeap(input: Plan, values: readonly Scalar[]): boolean {
  return plansIn({ input, outputs: [] }).some((plan) => {
    if (plan.kind !== "scan" || hybridOf(plan.table)?.writable?.reclaimedRows !== 0) return false;
    return plan.columns.some((column) => values.includes(column) && leadsIndex(plan.table, column.name));
  });
}

/** The first rows for every value of the ties to the `outer` columns, and the conditions that join them to those. */
function firstOfEach(plan: Plan, outer: Columns, most: number): { rows: Plan; conditions: Scalar[] } | undefined {
  if (plan.kind !== "sort" || plan.offset || plan.distinctOn || plan.withTies || !readsCold(plan)) return undefined;
  const [each = 0, found] = [integerOf(plan.limit), untied(plan.input)];
  if (!found?.links.length || each < 1 || each > most || !isSubset(outerColumnsOf(plan), outer)) return undefined;
  const [ties, order] = [found.links.map(({ inner }) => inner), plan.keys.map(({ value }) => value)];
  const isPlain = (value: Scalar) => readsOnly(value, columnsOf(found.rows)) && isRepeatable(value) && !mayFail(value);
  const isKey = (value: Scalar) => value.kind === "column";
  if (
    order.length === 0 ||
    !order.every(isPlain) ||
    !ties.every(isKey) ||
    isIndexedInHeap(found.rows, [...ties, ...order.slice(0, 1)])
  )
    return undefined;
  const keys = [...ties.map((value) => ({ value, descending: false, nullsFirst: false })), ...plan.keys];
  return {
    rows: { kind: "sort", input: found.rows, keys, distinctOn: ties, each },
    conditions: found.links.map(({ inner, restate }) => restate(inner)),
  };
}

/** Whether the rule can join a part that runs for each outer row. */
export const hasFirstOfEach = (plan: Plan): boolean =>
  firstOfEach(plan, outerColumnsOf(plan), Number.POSITIVE_INFINITY) !== undefined;

/** Each subquery's one row is joined to the node's input. */
function withSubqueriesJoined(plan: Project | Aggregate): Plan {
  let { input } = plan;
  const replaced = (value: Scalar): Scalar => {
    if (isCall(value, "deferred")) return value;
    if (value.kind !== "subquery") return holdsSubquery(value) ? mapOperands(value, replaced) : value;
    const [output, another] = value.form === "scalar" ? value.query.outputs : [];
    const first = output && !another && !mayFail(output) && firstOfEach(value.query.input, columnsOf(plan.input), 1);
    const own = first ? columnsOf(first.rows) : undefined;
    if (!first || !own || !isSubset(columnsIn(output), own) || !isNullWith(output, own)) return value;
    input = { kind: "outerJoin", join: "left", left: input, right: first.rows, conditions: first.conditions };
    return output;
  };
  const mapped = mapOwnScalars(plan, replaced) as typeof plan;
  return input === plan.input ? plan : { ...mapped, input };
}

function joinedToFirstRows(plan: Plan, most: number): Plan {
  if (plan.kind === "outerJoin") {
    const first = plan.join === "left" && firstOfEach(plan.right, columnsOf(plan.left), most);
    return first ? { ...plan, right: first.rows, conditions: [...plan.conditions, ...first.conditions] } : plan;
  }
  if (plan.kind === "project" || plan.kind === "aggregate")
    return holdsSubquery(plan) && !isSorted(plan.input) ? withSubqueriesJoined(plan) : plan;
  if (plan.kind !== "join" || !plan.inputs.some(({ kind }) => kind === "sort")) return plan;
  const firsts = plan.inputs.map((input) => firstOfEach(input, unionOf(plan.inputs.map(columnsOf)), most));
  const inputs = plan.inputs.map((input, at) => firsts[at]?.rows ?? input);
  return firsts.some(Boolean)
    ? join(inputs, [...plan.conditions, ...firsts.flatMap((first) => first?.conditions ?? [])])
    : plan;
}

/** An aggregate such as `json_agg` shows the order in which each outer row's first rows come. */
const showsOrder = anywhere(
  (part) => "measures" in part && part.measures.some((one) => dependsOnOrder(one) && !one.order),
);

export function numberFirstRows(statement: Query, { switches }: RuleContext): Query {
  if (!switches.top_n || !switches.join_filter) return statement;
  const most = [statement.input, ...statement.outputs].some(showsOrder) ? 1 : Number.POSITIVE_INFINITY;
  return everywhere((plan) => joinedToFirstRows(plan, most))(statement);
}
