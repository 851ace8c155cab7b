// An attempt works a node out on the rows that are still in PostgreSQL. Its result stands if no reclaimed row can meet
// the node's conditions, or if it has all the rows that a limit keeps and they sort before every reclaimed row.
import { onlyIf } from "../place/tiers.ts";
import { allOf, anyOf, filter, integer, integerOf, measure, operator, test } from "../plan/build.ts";
import { columnsOf } from "../plan/columns.ts";
import type { Aggregate, Plan, PlanColumn, Query, Scalar, Scan, Sort, WindowFrame } from "../plan/nodes.ts";
import { holdsPartial, rejectsNulls } from "../plan/properties.ts";
import { inputsOf, scalarsOf } from "../plan/traverse.ts";
import { required } from "../postgres/syntax.ts";
import { greatestReclaimed, reclaimedOf } from "./reach.ts";

/** The scans of which each of a plan's rows is made of one row, so that leaving some of those out only loses rows. */
export function drivingScans(plan: Plan): Scan[] {
  if (plan.kind === "scan") return [plan];
  if (plan.kind === "outerJoin") return plan.join === "left" ? drivingScans(plan.left) : [];
  return plan.kind === "join" || plan.kind === "project" ? inputsOf(plan).flatMap(drivingScans) : [];
}

/** The table whose kept rows may fill a limit. */
export interface Lead {
  readonly scan: Scan;
  /** Conditions under which a row sorts before all that are made of the table's reclaimed rows. */
  readonly isAhead: readonly Scalar[];
}

function isNeverNull(scan: Scan, column: PlanColumn, rows: Plan): boolean {
  const { boundaryColumn, facts } = required(reclaimedOf(scan));
  const { nullable, field } = required(column.origin?.stored);
  const isRejected = rows.kind === "join" && rows.conditions.some((one) => rejectsNulls(one, new Set([column])));
  return isRejected || column.name === boundaryColumn || (!nullable && facts.bounds[field]?.nulls === 0);
}

/**
 * The rows that a sort key's values come from, and the key in their terms. Leaving rows out of a grouping changes only
 * the groups that they belong to, so one of its keys can be followed down.
 */
export function sortedRows(plan: Plan, key: Scalar): { rows: Plan; value: Scalar } {
  const [input, another] = inputsOf(plan);
  if (plan.kind === "aggregate" && !plan.sets) {
    const value = plan.keys.find(({ column }) => column === key)?.value;
    return value ? { rows: plan.input, value } : { rows: plan, value: key };
  }
  const isAboveGroups = plan.kind === "project" || plan.kind === "join";
  // A group that lacks some of its rows might make such an expression fail.
  const below = isAboveGroups && input && !another && !scalarsOf(plan).some(holdsPartial) && sortedRows(input, key);
  return below && below.value !== key ? below : { rows: plan, value: key };
}

export function leadOf({ input, keys: [key], limit }: Sort): Lead | undefined {
  if (!limit) return undefined;
  const { rows, value } = key ? sortedRows(input, key.value) : { rows: input, value: undefined };
  const scans = drivingScans(rows).filter(reclaimedOf);
  if (!key) return scans[0] && { scan: scans[0], isAhead: [] };
  const scan = value?.kind === "column" && scans.find((one) => columnsOf(one).has(value));
  const greatest = scan && key.descending && greatestReclaimed(scan, value);
  if (!greatest || (key.nullsFirst && !isNeverNull(scan, value, rows))) return undefined;
  const isGreater = operator(">", key.value, greatest);
  return { scan, isAhead: [key.nullsFirst ? anyOf([isGreater, test("IS NULL", key.value)]) : isGreater] };
}

/** The greatest value of a column is that of the first row in descending order. */
export function overLastRow(plan: Plan): Aggregate | undefined {
  if (plan.kind !== "aggregate" || plan.keys.length > 0 || plan.sets) return undefined;
  const [value] = plan.measures[0]?.args ?? [];
  if (!value || !plan.measures.every(({ name, args, filter }) => name === "max" && !filter && args[0] === value))
    return undefined;
  const input = filter(plan.input, [test("IS NOT NULL", value)]);
  const last: Sort = { kind: "sort", input, keys: [{ value, descending: true, nullsFirst: true }], limit: integer(1) };
  return leadOf(last) && { ...plan, input: last };
}

export interface Attempt {
  readonly columns: readonly PlanColumn[];
  /** The node over kept rows, and the node as it was. */
  readonly hot: Plan;
  readonly whole: Query;
  /** Tests that are true if a reclaimed row may matter: one for each table, apart from a lead. */
  readonly reaches: readonly Scalar[];
}

const isFalse = (reach: Scalar): Scalar => test("IS NOT TRUE", reach);

function unionOf({ columns, whole }: Attempt, hot: Plan, reaches: readonly Scalar[] | undefined): Plan {
  const cold = { ...whole, input: filter(whole.input, reaches ? [anyOf(reaches)] : []) };
  return { kind: "set", operator: "UNION ALL", columns, branches: [{ input: hot, outputs: columns }, cold] };
}

/** The rows of the attempt if no table's reclaimed rows can matter, and else those of the whole. */
export const unlessReached = (attempt: Attempt): Plan =>
  unionOf(attempt, onlyIf(attempt.hot, attempt.reaches.map(isFalse)), attempt.reaches);

const ALL_ROWS: WindowFrame = {
  partition: [],
  order: [],
  units: "ROWS",
  edges: [{ edge: "UNBOUNDED PRECEDING" }, { edge: "UNBOUNDED FOLLOWING" }],
};

/**
 * The same for a node that keeps its first rows, where the attempt also stands if it fills the limit. It then gives
 * all the rows that the limit above the union takes, so PostgreSQL never starts the other branch.
 */
export function unlessFilled(
  attempt: Attempt,
  limit: Scalar,
  { isAhead }: Pick<Lead, "isAhead">,
  leadReach?: Scalar,
): Plan {
  const { hot, reaches } = attempt;
  const ahead = measure("count", [], { filter: isAhead.length > 0 ? allOf(isAhead) : undefined, over: ALL_ROWS });
  const [rows, isFilled]: [Plan, Scalar] =
    integerOf(limit) === 1
      ? [hot, allOf(isAhead)]
      : [{ kind: "window", input: hot, measures: [ahead] }, test("IS TRUE", operator("=", ahead.column, limit))];
  const stands = [...reaches.map(isFalse), anyOf(leadReach ? [isFilled, isFalse(leadReach)] : [isFilled])];
  const input = unionOf(attempt, filter(rows, stands), leadReach && [...reaches, leadReach]);
  return { kind: "sort", input, keys: [], limit };
}
