// What the rules that turn subqueries into joins must know: how a subquery is tied to the outer rows.
import { asJoin, join } from "../plan/build.ts";
import { columnsIn, columnsOf, isSubset, overlap, readsOnly, standsAlone } from "../plan/columns.ts";
import { isFallible } from "../plan/may-fail.ts";
import type { Plan, Scalar } from "../plan/nodes.ts";
import { anywhere, equated, holdsPartial, holdsSubquery, isRepeatable } from "../plan/properties.ts";
import { inputsOf, mapOperands } from "../plan/traverse.ts";
import { groupAlike } from "../plan/types.ts";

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
