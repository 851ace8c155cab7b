import type { PlanColumn, Scalar } from "./nodes.ts";
import { equated } from "./properties.ts";
import { groupAlike } from "./types.ts";

/** The two columns of an equality, if that holds by a rule under which equalities chain. */
export function equalColumns(condition: Scalar): readonly [PlanColumn, PlanColumn] | undefined {
  const [left, right] = equated(condition) ?? [];
  if (left?.kind !== "column" || right?.kind !== "column") return undefined;
  return groupAlike(left.type, right.type) ? [left, right] : undefined;
}

/** For each column that the conditions equate with others: all of those, and itself. */
export function equalityClasses(conditions: readonly Scalar[]): ReadonlyMap<PlanColumn, readonly PlanColumn[]> {
  const classes = new Map<PlanColumn, PlanColumn[]>();
  for (const pair of conditions.map(equalColumns)) {
    const merged = [...new Set(pair?.flatMap((column) => classes.get(column) ?? [column]))];
    for (const column of merged) classes.set(column, merged);
  }
  return classes;
}
