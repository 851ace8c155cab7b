// A top-N whose rows PostgreSQL has yet to filter or to order exactly. The backend can still leave out each row that is
// sure to pass the filters and yet comes after so many others that are sure to pass them.
import type { Expr, Select } from "../../backend-tree.ts";
import { doubtsIn, pushFilter, trusting } from "../../cold/push-filter.ts";
import { compare } from "../../expressions/comparison.ts";
import { and, isNull, isTrue, isTruth, not } from "../../expressions/logic.ts";
import type { Dialect } from "../../print/dialect.ts";
import { refuse } from "../../verdict.ts";

export interface FirstRows {
  /** The conditions that PostgreSQL checks again. */
  readonly conditions: readonly Expr[];
  /** The first sort key lies between these. */
  readonly low: Expr;
  readonly high: Expr;
  readonly descending: boolean;
  /** Absent where the limit is null, as a parameter is until it is sent. */
  readonly count: bigint | undefined;
}

/** Makes a select readable by name, and gives a way to read it under a new alias. */
export type Share = (select: Select) => () => Pick<Select, "from" | "outputs">;

export function firstRowsOf(rows: Select, first: FirstRows, dialect: Dialect, share: Share): Select {
  const { conditions, low, high, descending, count } = first;
  const mayFail = conditions.map((condition) => pushFilter(not(isTrue(condition)), dialect).filter);
  const isSure = isTrue(and([...mayFail, doubtsIn(low), doubtsIn(high)].map(not)));
  if (isTruth(isSure, false)) refuse({ kind: "staysInDatabase", what: "a condition below it" });
  if (!count) return rows;
  const [earliest, latest] = (descending ? [high, low] : [low, high]).map(trusting) as [Expr, Expr];
  const read = share({ ...rows, outputs: [...rows.outputs, isSure, earliest, latest] });
  const reading = () => {
    const { from, outputs } = read();
    const [sure, start, end] = outputs.slice(-3) as [Expr, Expr, Expr];
    return { from, outputs: outputs.slice(0, -3), sure, start, end };
  };
  const [kept, ranked] = [reading(), reading()];
  const last: Select = {
    from: ranked.from,
    outputs: [ranked.end],
    where: [ranked.sure, not(isNull(ranked.end))],
    orderBy: [{ expr: ranked.end, descending, nullsFirst: false }],
    limit: 1n,
    offset: count - 1n,
  };
  const { type, range, ascii } = ranked.end;
  const isLater = compare(descending ? "<" : ">", kept.start, {
    kind: "subquery",
    form: "scalar",
    select: last,
    type,
    range,
    ascii,
  });
  return { from: kept.from, outputs: kept.outputs, where: [not(isTrue(and([kept.sure, isLater])))] };
}
