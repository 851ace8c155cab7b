// What the rules that turn subqueries into joins must know: how a subquery is tied to the outer rows.
import { anyOf, asJoin, isCall, join, measure, test } from "../plan/build.ts";
import { columnsIn, columnsOf, isSubset, overlap, readsOnly, standsAlone } from "../plan/columns.ts";
import { isFallible } from "../plan/may-fail.ts";
import type { Plan, Query, Scalar } from "../plan/nodes.ts";
import { anywhere, equated, holdsPartial, holdsSubquery, isRepeatable, MIRRORED, mayFail } from "../plan/properties.ts";
import { inputsOf, mapOperands } from "../plan/traverse.ts";
import { groupAlike, isOrdinal } from "../plan/types.ts";

export interface Link {
  readonly inner: Scalar;
  readonly outer: Scalar;
  /** The equality, with another value in the inner one's place. */
  restate(inner: Scalar): Scalar;
}

const mayFindSeveralRows = anywhere((part) => part.kind === "subquery" && isFallible(part) && columnsIn(part).size > 0);

/** Whether the rows come in an order, from a sort or a window, that a join would lose. */
export function isSorted(plan: Plan): boolean {
  if (plan.kind === "sort") return plan.keys.length > 0 || isSorted(plan.input);
  if (plan.kind === "window") return true;
  if (plan.kind === "shared") return isSorted(plan.shared.query.input);
  return (plan.kind === "project" || plan.kind === "join") && inputsOf(plan).some(isSorted);
}

/** The rows without their ties to the outer query, if all of those are equalities and no other row can make it fail. */
export function untied(plan: Plan): { rows: Plan; links: Link[] } | undefined {
  const { inputs, conditions } = asJoin(plan);
  if (!inputs.every(standsAlone) || !isRepeatable(plan) || holdsPartial(plan) || mayFindSeveralRows(plan))
    return undefined;
  const own = columnsOf(plan);
  const ties = conditions.filter((condition) => !isSubset(columnsIn(condition), own));
  const links = ties.flatMap((tie): Link[] => {
    const sides = holdsSubquery(tie) ? undefined : equated(tie);
    const inner = sides?.find((side) => readsOnly(side, own));
    const outer = sides?.find((side) => !overlap(columnsIn(side), own));
    const restate = (value: Scalar) => mapOperands(tie, (side) => (side === inner ? value : side));
    return inner && outer && groupAlike(inner.type, outer.type) ? [{ inner, outer, restate }] : [];
  });
  const others = conditions.filter((condition) => !ties.includes(condition));
  return links.length === ties.length ? { rows: join(inputs, others), links } : undefined;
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
  if (another || !isCall(tie, "operator") || mayFail(tie) || holdsSubquery(tie)) return undefined;
  const inner = tie.args.find((side) => readsOnly(side, own));
  const outer = tie.args.find((side) => !overlap(columnsIn(side), own));
  if (!inner || !outer || !isOrdinal(inner.type) || !groupAlike(inner.type, outer.type)) return undefined;
  const extremes = DECIDING_EXTREMES[(tie.args[0] === inner ? tie.name : MIRRORED[tie.name]) ?? ""];
  const measures = extremes?.map((name) => measure(name, [inner]));
  if (!measures) return undefined;
  const input = join(
    inputs,
    conditions.filter((one) => one !== tie),
  );
  if (untied(input)?.links.some(hasFewPartners)) return undefined;
  const tests = measures.map(({ column }) => mapOperands(tie, (side) => (side === inner ? column : side)));
  return { input: { kind: "aggregate", input, keys: [], measures }, outputs: [test("IS TRUE", anyOf(tests))] };
}
