// The difference of two timestamps. The backend has it in microseconds, and the RDBMS as an interval of days and time.
import type { Expr } from "../backend-tree.ts";
import { BIGINT, INTEGER, TEXT, VERBATIM } from "../types.ts";
import { MICROS_PER_DAY } from "../values.ts";
import { arithmetic } from "./arithmetic.ts";
import { epochMicros } from "./calendar.ts";
import { integerToText, toInteger } from "./convert.ts";
import { ordinalLiteral } from "./nodes.ts";
import { concat, textLiteral } from "./text.ts";

export interface Span {
  readonly kind: "span";
  readonly micros: Expr;
}

export const spanBetween = (later: Expr, earlier: Expr): Span => ({
  kind: "span",
  micros: arithmetic("subtract", epochMicros(later), epochMicros(earlier)),
});

const by = (operation: "divide" | "remainder", value: Expr, unit: bigint): Expr =>
  arithmetic(operation, value, ordinalLiteral(BIGINT, unit));

export const wholeDays = ({ micros }: Span): Expr => toInteger(by("divide", micros, MICROS_PER_DAY), INTEGER);

/** Text that PostgreSQL reads as the interval. It adds intervals up field by field, so `each` may sum the fields. */
export function intervalText(span: Span, each = (field: Expr) => field): Expr {
  const fields = {
    days: wholeDays(span),
    seconds: by("divide", by("remainder", span.micros, MICROS_PER_DAY), 1_000_000n),
    microseconds: by("remainder", span.micros, 1_000_000n),
  };
  const parts = Object.entries(fields).flatMap(([unit, count]) => [
    integerToText(each(toInteger(count, INTEGER))),
    textLiteral(` ${unit} `, TEXT),
  ]);
  // Under IntervalStyle sql_standard, a minus before the first field would hold for all of them.
  return { ...concat([textLiteral("0 months ", TEXT), ...parts]), type: VERBATIM };
}
