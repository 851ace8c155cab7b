// `s.day = c.day AND s.day < x` bounds c.day too. PostgreSQL does not infer that, and it may rule out c's hot rows.
import { argsOf } from "../plan/build.ts";
import type { Columns } from "../plan/columns.ts";
import { equalityClasses } from "../plan/equalities.ts";
import type { Scalar } from "../plan/nodes.ts";
import { boundOf, isRepeatable, isValue, mayFail, readsCold } from "../plan/properties.ts";
import { substitute } from "../plan/traverse.ts";
import { areAlike } from "../plan/types.ts";

function boundedColumn(condition: Scalar) {
  const [operand, ...items] = argsOf(condition, "list", "=");
  return operand?.kind === "column" && items.every(isValue) ? operand : boundOf(condition)?.column;
}

/** The bounds among `known`, restated for each of the wanted columns that `equalities` equate with theirs. */
export function impliedBounds(known: readonly Scalar[], equalities: readonly Scalar[], wanted: Columns): Scalar[] {
  const classes = equalityClasses(equalities);
  return known.flatMap((condition) => {
    const column = classes.size > 0 ? boundedColumn(condition) : undefined;
    if (!column || !isRepeatable(condition) || mayFail(condition) || readsCold(condition)) return [];
    return (classes.get(column) ?? [])
      .filter((other) => other !== column && wanted.has(other) && areAlike(column.type, other.type))
      .map((other) => substitute(condition, new Map([[column, other]])));
  });
}
