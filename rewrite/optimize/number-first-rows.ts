// Turns `LATERAL (… ORDER BY … LIMIT n)`, and a subquery for one first row, into a join with the first rows of each key.
// As written, each outer row would take a request or a scan.

import { isCall, join } from "../plan/build.ts";
import { columnsIn, columnsOf, isSubset, outerColumnsOf, unionOf } from "../plan/columns.ts";
import type { Aggregate, Plan, Project, Query, Scalar } from "../plan/nodes.ts";
import { anywhere, dependsOnOrder, holdsSubquery, isNullWith, mayFail } from "../plan/properties.ts";
import { everywhere, inputsOf, mapOperands, mapOwnScalars } from "../plan/traverse.ts";
import type { RuleContext } from "./context.ts";
import { isSorted } from "./row-order.ts";
import { firstOfEach } from "./ties.ts";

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
  if (inputsOf(plan).slice(0, 1).some(isSorted)) return plan;
  if (plan.kind === "outerJoin") {
    const first = plan.join === "left" && firstOfEach(plan.right, columnsOf(plan.left), most);
    return first ? { ...plan, right: first.rows, conditions: [...plan.conditions, ...first.conditions] } : plan;
  }
  if (plan.kind === "project" || plan.kind === "aggregate")
    return holdsSubquery(plan) ? withSubqueriesJoined(plan) : plan;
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
