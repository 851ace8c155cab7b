// An OR over several tables hides its join and each table's filter from the other rules. This states them apart.
import { allOf, anyOf, conjunctsOf, disjunctsOf, isCall } from "../plan/build.ts";
import { columnsIn, keyOf } from "../plan/columns.ts";
import type { Plan, PlanColumn, Query, Scalar } from "../plan/nodes.ts";
import { holdsSubquery, isRepeatable, mayFail, readsCold } from "../plan/properties.ts";
import { everywhere } from "../plan/traverse.ts";
import type { RuleContext } from "./context.ts";

/** A computed column counts as a relation of its own. */
const relationsIn = (value: Scalar): Set<string | PlanColumn> =>
  new Set([...columnsIn(value)].map((column) => column.origin?.alias ?? column));

/** None where a branch has no term, and so is always true. */
const eitherOf = (branches: readonly (readonly Scalar[])[]): Scalar[] =>
  branches.every((terms) => terms.length > 0) ? [anyOf(branches.map(allOf))] : [];

/** Conditions that are together the same as the one given. */
function restated(condition: Scalar): Scalar[] {
  const relations = relationsIn(condition);
  if (!isCall(condition, "or") || relations.size < 2 || !isRepeatable(condition)) return [condition];
  const branches = disjunctsOf(condition).map(conjunctsOf);
  const keys = branches.map((terms) => new Set(terms.map(keyOf)));
  // A term that could fail must not meet a row that the branch's other terms would have kept from it.
  const canLeave = (term: Scalar) => !mayFail(term) && !holdsSubquery(term);
  const isCommon = (term: Scalar) => canLeave(term) && keys.every((own) => own.has(keyOf(term)));
  const rest = branches.map((terms) => terms.filter((term) => !isCommon(term)));
  const implied = [...relations].flatMap((relation) => {
    const isOwn = (term: Scalar) => canLeave(term) && relationsIn(term).size === 1 && relationsIn(term).has(relation);
    return rest.flat().every(isOwn) ? [] : eitherOf(rest.map((terms) => terms.filter(isOwn)));
  });
  const found = [...(branches[0] ?? []).filter(isCommon), ...implied];
  return found.length > 0 ? [...found, ...eitherOf(rest)] : [condition];
}

export function splitOrsIn(plan: Plan): Plan {
  if ((plan.kind !== "join" && plan.kind !== "outerJoin") || !readsCold(plan)) return plan;
  const conditions = plan.conditions.flatMap(restated);
  return conditions.every((condition, index) => condition === plan.conditions[index]) ? plan : { ...plan, conditions };
}

export const splitOr = (statement: Query, { switches }: RuleContext): Query =>
  switches.filter_pushdown ? everywhere(splitOrsIn)(statement) : statement;
