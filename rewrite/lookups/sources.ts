// For each source of rows in a plan: the conditions that its rows must meet to have any effect on the result.
import { asJoin, operator } from "../plan/build.ts";
import { columnsIn, columnsOf } from "../plan/columns.ts";
import { isPartial } from "../plan/may-fail.ts";
import type { Join, OuterJoin, Plan, Query, Scalar } from "../plan/nodes.ts";
import { anywhere, holdsPartial, holdsSubquery, isRepeatable, isScalar } from "../plan/properties.ts";
import { descendantsOf, inputsOf, scalarsOf, substitute } from "../plan/traverse.ts";
import { equalMeansSame } from "../plan/types.ts";

interface Surroundings {
  /** A row matters only if it meets these, together with some rows of its neighbours. */
  readonly conditions: readonly Scalar[];
  readonly neighbours: readonly Plan[];
  /** The neighbours whose columns it may name. */
  readonly visible: readonly Plan[];
  /** The nodes and subqueries that it lies within, the innermost first. */
  readonly within: readonly (Plan | Scalar)[];
}

export interface Source extends Surroundings {
  readonly rows: Plan;
}

export const isLimit = (part: Plan | Scalar): boolean => part.kind === "sort" && part.limit !== undefined;

/** A node that stands in two places may have other conditions in each. */
export const isReadOnce = ({ rows }: Source, all: readonly Source[]): boolean =>
  all.filter((other) => other.rows === rows).length === 1;

const failsInSomeRow = anywhere((part) => isScalar(part) && isPartial(part) && columnsIn(part).size > 0);

/** It may be tested in another place too, and for rows that would not have reached it. */
export const isPortable = (condition: Scalar): boolean =>
  isRepeatable(condition) && !holdsSubquery(condition) && !failsInSomeRow(condition);

const passesRowsOn = (plan: Plan): boolean =>
  plan.kind === "outerJoin" ? plan.join === "left" : plan.kind === "join" || plan.kind === "project";

const leavesOf = (plan: Plan): Plan[] => (passesRowsOn(plan) ? inputsOf(plan).flatMap(leavesOf) : [plan]);

/** The rows of which an IN or an EXISTS needs one, as a join. */
function semiJoinOf(condition: Scalar): Join | undefined {
  if (condition.kind !== "subquery" || holdsPartial(condition)) return undefined;
  const { form, test, query } = condition;
  const [output, another] = query.outputs;
  const tie = form === "any" && test?.operator === "=" && output && !another && operator("=", test.operand, output);
  if (tie ? holdsSubquery(tie) : form !== "exists" || query.outputs.some(holdsSubquery)) return undefined;
  const { inputs, conditions } = asJoin(query.input);
  return { kind: "join", inputs, conditions: tie ? [...conditions, tie] : conditions };
}

/** The conditions on a node's rows that its input's rows must meet too. Those on a grouping's keys are restated. */
function conditionsBelow(plan: Plan, conditions: readonly Scalar[]): readonly Scalar[] {
  if (plan.kind === "project") return conditions;
  const keys =
    plan.kind === "aggregate" && !plan.sets ? plan.keys.filter(({ column }) => equalMeansSame(column.type)) : [];
  const values = new Map(keys.map(({ column, value }) => [column, value]));
  return conditions
    .filter((one) => [...columnsIn(one)].every((column) => values.has(column) || !columnsOf(plan).has(column)))
    .map((one) => (values.size > 0 ? substitute(one, values) : one));
}

const NONE = { conditions: [], neighbours: [], visible: [] } as const;

const beside = (around: Surroundings, plans: readonly Plan[], seen = plans): Surroundings => ({
  ...around,
  neighbours: [...around.neighbours, ...plans.flatMap(leavesOf)],
  visible: [...around.visible, ...seen.flatMap(leavesOf)],
});

/** Every node that gives rows of its own, in the plan, its subqueries and its WITH queries. */
export function sourcesIn(top: Plan): Source[] {
  const found: Source[] = [];
  const entered = new Set<unknown>();

  const inQuery = ({ input, outputs }: Query, around: Surroundings) => {
    inPlan(input, around);
    for (const output of outputs) inScalar(output, beside(around, [input]));
  };
  const inScalar = (value: Scalar, around: Surroundings) => {
    for (const part of holdsSubquery(value) ? descendantsOf(value) : [])
      if (part.kind === "subquery")
        inQuery(part.query, { ...around, conditions: [], within: [part, ...around.within] });
  };
  // For a row that another condition rules out, a subquery may find too few rows, and PostgreSQL may compute with that.
  const inCondition = (condition: Scalar, around: Surroundings) =>
    inScalar(condition, holdsPartial(condition) ? { ...around, ...NONE } : around);

  /** The tables of an IN or an EXISTS are neighbours of the join's inputs too, which cannot name them. */
  function inJoin({ inputs, conditions }: Join, given: Surroundings): void {
    const semiJoins = new Map(conditions.map((condition) => [condition, semiJoinOf(condition)]));
    const tested = [...semiJoins.values()].flatMap((join) => join ?? []);
    const around = { ...given, conditions: [...given.conditions, ...conditions] };
    const withTested = beside(
      { ...around, conditions: [...around.conditions, ...tested.flatMap((join) => join.conditions)] },
      tested,
      [],
    );
    for (const [at, input] of inputs.entries())
      inPlan(input, beside(withTested, inputs.toSpliced(at, 1), inputs.slice(0, at)));
    for (const [condition, join] of semiJoins) {
      if (!join) inCondition(condition, beside(around, inputs));
      else inJoin(join, { ...beside(around, inputs), conditions: [], within: [condition, ...around.within] });
    }
  }

  function inOuterJoin({ join, left, right, conditions }: OuterJoin, given: Surroundings): void {
    const around = join === "left" ? given : { ...given, ...NONE };
    inPlan(left, around);
    inPlan(right, join === "left" ? { ...beside(around, [left]), conditions } : around);
    for (const condition of conditions) inCondition(condition, beside(around, [left, right]));
  }

  function inOtherNode(plan: Plan, around: Surroundings): void {
    for (const input of inputsOf(plan))
      inPlan(input, { ...around, conditions: conditionsBelow(plan, around.conditions) });
    for (const value of scalarsOf(plan)) inScalar(value, beside(around, inputsOf(plan)));
    if (plan.kind !== "shared" || entered.has(plan.shared)) return;
    entered.add(plan.shared);
    inQuery(plan.shared.query, { ...NONE, within: [plan] });
  }

  function inPlan(plan: Plan, given: Surroundings): void {
    if (!passesRowsOn(plan)) found.push({ ...given, rows: plan });
    const around = { ...given, within: [plan, ...given.within] };
    if (plan.kind === "join") inJoin(plan, around);
    else if (plan.kind === "outerJoin") inOuterJoin(plan, around);
    else inOtherNode(plan, around);
  }

  inPlan(top, { ...NONE, within: [] });
  return found;
}
