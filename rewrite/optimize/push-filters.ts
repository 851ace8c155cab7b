// Merges nested inner joins into one, and moves each condition as close to its tables as it may go. A table's own
// conditions stay in its join. An outer join whose filled-in rows a condition rejects becomes an inner one.
import { filter, isCall, join } from "../plan/build.ts";
import { type Columns, columnsIn, columnsOf, keyOf, readsOnly, unionOf } from "../plan/columns.ts";
import { givesSet } from "../plan/may-fail.ts";
import type { Definition, Join, OuterJoin, Plan, PlanColumn, Query, Scalar } from "../plan/nodes.ts";
import {
  dividesDecimals,
  dropsRows,
  holdsDeferred,
  holdsSubquery,
  isVolatile,
  mayFail,
  readsCold,
  readsHostRows,
  rejectsNulls,
} from "../plan/properties.ts";
import { mapOwnScalars, mapParts, mapQuery, mapStatement, mapSubqueries, substitute } from "../plan/traverse.ts";
import { areAlike, equalMeansSame } from "../plan/types.ts";
import { impliedBounds } from "./implied-bounds.ts";

function partition<T>(items: readonly T[], holds: (item: T) => boolean): [T[], T[]] {
  const sides: [T[], T[]] = [[], []];
  for (const item of items) sides[holds(item) ? 0 : 1].push(item);
  return sides;
}

const once = (conditions: readonly Scalar[]): Scalar[] => [
  ...new Map(conditions.map((condition) => [isVolatile(condition) ? condition : keyOf(condition), condition])).values(),
];

const movesTo = (columns: Columns) => (condition: Scalar) =>
  readsOnly(condition, columns) && !isVolatile(condition) && !holdsDeferred(condition);

/** The conditions that can be put in terms of what lies below a grouping or a union, and the others. */
function restatable(conditions: readonly Scalar[], alternatives: readonly (readonly Definition[])[]) {
  const isDefined = (condition: Scalar, column: PlanColumn) =>
    alternatives.every((definitions) => {
      const value = definitions.find((definition) => definition.column === column)?.value;
      // With a constant in a column's place, PostgreSQL would work out a part that could fail while it plans.
      const isPlain = value && !holdsSubquery(value) && !isCall(value, "native", "RowExpr");
      return isPlain && (value.kind === "column" || !mayFail(condition));
    });
  return partition(
    conditions,
    (condition) =>
      movesTo(columnsIn(condition))(condition) &&
      !holdsSubquery(condition) &&
      [...columnsIn(condition)].every((column) => isDefined(condition, column)),
  );
}

function restated(conditions: readonly Scalar[], definitions: readonly Definition[]): Scalar[] {
  const values = new Map(definitions.map(({ column, value }) => [column, value]));
  return conditions.map((condition) => substitute(condition, values));
}

/** The outer join, as it may be when its rows must meet these conditions. */
function simplified(plan: OuterJoin, conditions: readonly Scalar[]): Plan {
  const [needsLeft, needsRight] = [plan.left, plan.right].map((side) =>
    conditions.some((condition) => rejectsNulls(condition, columnsOf(side))),
  );
  if (needsRight && (needsLeft || plan.join === "left")) return join([plan.left, plan.right], plan.conditions);
  if (plan.join === "left" || (!needsLeft && !needsRight)) return plan;
  return needsLeft ? { ...plan, join: "left" } : { ...plan, join: "left", left: plan.right, right: plan.left };
}

function flattened(given: Join): Join {
  const inputs: Plan[] = [];
  const conditions: Scalar[] = [];
  for (const original of given.inputs) {
    const input = original.kind === "outerJoin" ? simplified(original, given.conditions) : original;
    const merges = input.kind === "join" && input.inputs.length > 0 && !input.conditions.some(isVolatile);
    inputs.push(...(merges ? input.inputs : [input]));
    if (merges) conditions.push(...input.conditions);
  }
  const changed = conditions.length > 0 || inputs.some((input, index) => input !== given.inputs[index]);
  return changed ? flattened({ kind: "join", inputs, conditions: [...conditions, ...given.conditions] }) : given;
}

const takesConditions = ({ kind }: Plan): boolean => !["scan", "shared", "values", "function", "join"].includes(kind);

function pushIntoJoin(given: Join): Plan {
  const flat = flattened(given);
  const cold = unionOf(flat.inputs.filter(readsCold).map(columnsOf));
  let conditions = once([...flat.conditions, ...impliedBounds(flat.conditions, flat.conditions, cold)]);
  const inputs = flat.inputs.map((input) => {
    const own = takesConditions(input) ? conditions.filter(movesTo(columnsOf(input))) : [];
    const { plan, kept } = pushInto(input, own);
    conditions = conditions.filter((condition) => !own.includes(condition) || kept.includes(condition));
    return plan;
  });
  const [only, another] = inputs;
  return only && !another ? filter(only, conditions.map(inSubqueries)) : join(inputs, conditions.map(inSubqueries));
}

/** The plan with as many of the conditions applied within it as may be, and those that are kept above it. */
function pushInto(given: Plan, conditions: readonly Scalar[]): { plan: Plan; kept: readonly Scalar[] } {
  if (given.kind === "join") return { plan: pushIntoJoin(given), kept: conditions };
  const plan = mapOwnScalars(given, inSubqueries);
  const through = (input: Plan, [passed, kept]: readonly [Scalar[], Scalar[]]) => ({
    plan: mapParts(plan, () => filtered(input, passed)),
    kept,
  });
  switch (plan.kind) {
    case "outerJoin": {
      const isLeft = plan.join === "left";
      // A condition that only PostgreSQL can decide would cut a join of cold rows in two.
      const cuts = (one: Scalar) => dividesDecimals(one) && readsCold(plan) && !readsHostRows(plan);
      const [passed, kept] = partition(conditions, (one) => isLeft && movesTo(columnsOf(plan.left))(one) && !cuts(one));
      const right = columnsOf(plan.right);
      const [own, on] = partition(plan.conditions, (one) => isLeft && movesTo(right)(one));
      const implied = isLeft && readsCold(plan.right) ? impliedBounds(passed, on, right) : [];
      const sides = { left: filtered(plan.left, passed), right: filtered(plan.right, [...own, ...implied]) };
      return { plan: { ...plan, ...sides, conditions: on }, kept };
    }
    case "project": {
      const isOpen = plan.definitions.every(({ value }) => !isVolatile(value) && !givesSet(value));
      return through(
        plan.input,
        partition(conditions, (one) => isOpen && movesTo(columnsOf(plan.input))(one)),
      );
    }
    case "sort":
      return through(plan.input, dropsRows(plan) ? [[], [...conditions]] : [[...conditions], []]);
    case "window": {
      const isKey = (column: PlanColumn) =>
        equalMeansSame(column.type) && plan.measures.every(({ over }) => over?.partition.includes(column));
      return through(
        plan.input,
        partition(conditions, (one) => [...columnsIn(one)].every(isKey)),
      );
    }
    case "aggregate": {
      const keys = plan.sets ? [] : plan.keys.filter(({ column }) => equalMeansSame(column.type));
      const [passed, kept] = restatable(conditions, [keys]);
      return through(plan.input, [restated(passed, keys), kept]);
    }
    case "set": {
      const alternatives = plan.branches.map(({ outputs }) =>
        plan.columns.flatMap((column, index) => {
          const value = outputs[index];
          return value && plan.operator === "UNION ALL" && areAlike(column.type, value.type) ? [{ column, value }] : [];
        }),
      );
      const [passed, kept] = restatable(conditions, alternatives);
      const branches = plan.branches.map((branch, index) => ({
        ...branch,
        input: filtered(branch.input, restated(passed, alternatives[index] ?? [])),
      }));
      return { plan: { ...plan, branches }, kept };
    }
    default:
      return { plan, kept: conditions };
  }
}

const filtered = (plan: Plan, conditions: readonly Scalar[]): Plan => pushInto(filter(plan, conditions), []).plan;

export const pushFiltersIn = (query: Query): Query => mapQuery(query, (input) => filtered(input, []), inSubqueries);

const inSubqueries = (value: Scalar): Scalar => (holdsSubquery(value) ? mapSubqueries(value, pushFiltersIn) : value);

export const pushFilters = (statement: Query): Query => mapStatement(statement, pushFiltersIn);
