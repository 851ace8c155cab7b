// What the rules that turn subqueries into joins must know: how a subquery is tied to the outer rows.
import { anyOf, asJoin, columnFor, integerOf, isCall, join, measure, operator, test } from "../plan/build.ts";
import {
  type Columns,
  columnsIn,
  columnsOf,
  isSubset,
  outerColumnsOf,
  overlap,
  readsOnly,
  standsAlone,
} from "../plan/columns.ts";
import { givesSet, isFallible } from "../plan/may-fail.ts";
import type { Plan, Query, Scalar } from "../plan/nodes.ts";
import {
  anywhere,
  equated,
  holdsPartial,
  holdsSubquery,
  isRepeatable,
  isSteady,
  MIRRORED,
  mayFail,
  readsCold,
  rejectsNulls,
} from "../plan/properties.ts";
import { hybridOf, leadsIndex } from "../plan/tables.ts";
import { mapOperands, plansIn, scalarsOf, substitute } from "../plan/traverse.ts";
import { equalMeansSame, groupAlike, isOrdinal } from "../plan/types.ts";

export interface Link {
  readonly inner: Scalar;
  readonly outer: Scalar;
  /** The comparison, with another value in the inner one's place. */
  restate(inner: Scalar): Scalar;
}

const mayFindSeveralRows = anywhere((part) => part.kind === "subquery" && isFallible(part) && columnsIn(part).size > 0);

/** For a comparison of two `sides` that group alike, one of which reads only these columns and the other none. */
function linkOf(tie: Scalar, sides: readonly Scalar[] | undefined, own: Columns): Link | undefined {
  const inner = sides?.find((side) => readsOnly(side, own));
  const outer = sides?.find((side) => !overlap(columnsIn(side), own));
  if (!inner || !outer || holdsSubquery(tie) || !groupAlike(inner.type, outer.type)) return undefined;
  return { inner, outer, restate: (value) => mapOperands(tie, (side) => (side === inner ? value : side)) };
}

/** A subquery's rows for all outer rows at once, and how each outer row finds its own. */
export interface Untied {
  readonly rows: Plan;
  readonly links: readonly Link[];
}

/** The plan without those of its conditions that use other columns than its `own`, and that could as well be tested last. */
function liftingTies(plan: Plan, own: Columns, ties: Scalar[]): Plan {
  const lifted = (input: Plan) => liftingTies(input, own, ties);
  if (plan.kind === "outerJoin") return plan.join === "left" ? { ...plan, left: lifted(plan.left) } : plan;
  if (plan.kind === "project") return scalarsOf(plan).some(givesSet) ? plan : { ...plan, input: lifted(plan.input) };
  if (plan.kind === "sort" && plan.orderIsUnused) {
    const first = firstOfEach(plan, outerColumnsOf(plan), Number.POSITIVE_INFINITY);
    const isTie = (condition: Scalar) => !isSubset(columnsIn(condition), own);
    if (!first?.conditions.every(isTie)) return plan;
    ties.push(...first.conditions);
    return first.rows;
  }
  if (plan.kind !== "join") return plan;
  const found = plan.conditions.filter((condition) => !isSubset(columnsIn(condition), own));
  ties.push(...found);
  return join(
    plan.inputs.map(lifted),
    plan.conditions.filter((condition) => !found.includes(condition)),
  );
}

/** Undefined unless only its conditions tie it to the outer query, and no other row can make it fail. */
function tiesOf(plan: Plan): { rows: Plan; ties: Scalar[] } | undefined {
  if (!isSteady(plan) || holdsPartial(plan) || mayFindSeveralRows(plan)) return undefined;
  const ties: Scalar[] = [];
  const rows = liftingTies(plan, columnsOf(plan), ties);
  return standsAlone(rows) ? { rows, ties } : undefined;
}

/** The rows without their ties, if all of those are equalities. */
export function untied(plan: Plan): Untied | undefined {
  const found = tiesOf(plan);
  const links = found?.ties.map((tie) => linkOf(tie, equated(tie), columnsOf(plan)));
  return found && links?.every((link) => link !== undefined) ? { rows: found.rows, links } : undefined;
}

/** The heap has all rows, and an index that may find the first ones at once. */
function isIndexedInHeap(input: Plan, values: readonly Scalar[]): boolean {
  return plansIn({ input, outputs: [] }).some((plan) => {
    if (plan.kind !== "scan" || hybridOf(plan.table)?.writable?.reclaimedRows !== 0) return false;
    return plan.columns.some((column) => values.includes(column) && leadsIndex(plan.table, column.name));
  });
}

/** The first rows for every value of the ties to the `outer` columns, and the conditions that join them to those. */
export function firstOfEach(
  plan: Plan,
  outer: Columns,
  most: number,
): { rows: Plan; conditions: Scalar[] } | undefined {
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
    rows: { kind: "sort", input: found.rows, keys, distinctOn: ties, each, orderIsUnused: true },
    conditions: found.links.map(({ inner, restate }) => restate(inner)),
  };
}

/** For ties of which none is an equality, as a period's bounds are: the rows joined to each value that the outer rows ask for. */
export function joinedToAskedValues(plan: Plan, outer: Plan): Untied | undefined {
  const { rows, ties = [] } = tiesOf(plan) ?? {};
  if (!rows || ties.some((tie) => equated(tie) || holdsSubquery(tie)) || !standsAlone(outer) || !isRepeatable(outer))
    return undefined;
  const keys = [...outerColumnsOf(plan)].map((value) => ({ column: columnFor(value), value }));
  // An outer row finds its own by equality, so one with a null must have none.
  const isKey = ({ value }: (typeof keys)[number]) =>
    columnsOf(outer).has(value) &&
    equalMeansSame(value.type) &&
    ties.some((tie) => rejectsNulls(tie, new Set([value])));
  if (!keys.every(isKey)) return undefined;
  const asked = new Map(keys.map(({ column, value }) => [value, column]));
  const { inputs, conditions } = asJoin(rows);
  return {
    rows: join(
      [...inputs, { kind: "aggregate", input: outer, keys, measures: [] }],
      [...conditions, ...ties.map((tie) => substitute(tie, asked))],
    ),
    links: keys.map(({ column, value }) => ({
      inner: column,
      outer: value,
      restate: (inner) => operator("=", inner, value),
    })),
  };
}

/** With fewer inner rows for each outer one, to join them costs less than to group them. */
const MANY_PARTNERS = 16;

/** DuckDB hashes a subquery's ties only on bare columns, so with any other, every inner row is a partner. */
function hasFewPartners({ inner, outer }: Link): boolean {
  const { facts, stored } = (inner.kind === "column" && outer.kind === "column" && inner.origin) || {};
  const values = stored && facts?.distinct[stored.field];
  return values !== undefined && (facts?.rows ?? 0) < values * MANY_PARTNERS;
}

/** By the operator after the inner value. */
const DECIDING_EXTREMES: Readonly<Record<string, readonly string[]>> = {
  ">": ["max"],
  ">=": ["max"],
  "<": ["min"],
  "<=": ["min"],
  "<>": ["min", "max"],
};

/**
 * The subquery of `EXISTS (… AND inner > outer)` as `SELECT max(inner) > outer …`, which is true for the same outer rows.
 * A join would find each pair of rows that meets the comparison.
 */
export function byExtremes(plan: Plan): Query | undefined {
  const [{ inputs, conditions }, own] = [asJoin(plan), columnsOf(plan)];
  const [tie, another] = conditions.filter((one) => !isSubset(columnsIn(one), own) && !equated(one));
  if (another || !isCall(tie, "operator") || mayFail(tie)) return undefined;
  const link = linkOf(tie, tie.args, own);
  if (!link || !isOrdinal(link.inner.type)) return undefined;
  const { inner, restate } = link;
  const extremes = DECIDING_EXTREMES[(tie.args[0] === inner ? tie.name : MIRRORED[tie.name]) ?? ""];
  const measures = extremes?.map((name) => measure(name, [inner]));
  if (!measures) return undefined;
  const input = join(
    inputs,
    conditions.filter((one) => one !== tie),
  );
  if (untied(input)?.links.some(hasFewPartners)) return undefined;
  const tests = measures.map(({ column }) => restate(column));
  return { input: { kind: "aggregate", input, keys: [], measures }, outputs: [test("IS TRUE", anyOf(tests))] };
}
