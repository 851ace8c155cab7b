// PostgreSQL's rules for giving a literal its type and for bringing operands to a common one.

import type { Expr, Rounding } from "../backend-tree.ts";
import { UNKNOWN_SCALE } from "../expressions/arithmetic.ts";
import { isExactNumber, toFloat } from "../expressions/convert.ts";
import { literal } from "../expressions/nodes.ts";
import { rounded } from "../expressions/rounding.ts";
import { intervalText, type Span } from "../expressions/span.ts";
import { withoutPadding } from "../expressions/text.ts";
import { fromLocal, type TimeZone } from "../expressions/time-zone.ts";
import { type Collation, DOUBLE, REAL, type SqlType, type TextType, TIMESTAMP } from "../types.ts";
import { toOrdinal } from "../values.ts";
import { refuse } from "../verdict.ts";

/** SQL for the session's settings by which PostgreSQL reads a statement's literals and names, as one text. */
export const PARSING_SETTINGS = `pg_catalog.concat_ws(';', ${[
  "TimeZone",
  "timezone_abbreviations",
  "DateStyle",
  "IntervalStyle",
  "lc_monetary",
  "array_nulls",
  "transform_null_equals",
  "search_path",
].map((name) => `pg_catalog.current_setting('${name}')`)})`;

/** What a statement's meaning depends on besides its text and its tables. */
export interface Locale {
  readonly defaultCollation: Collation;
  /**
   * Set for a cursor, to the value of `PARSING_SETTINGS` as it is declared. They may change before its rows are read, and
   * its literals and names then keep their first meaning.
   */
  readonly cursorSettings?: string | undefined;
  /** A zone by name, or the session's. Refuses one whose offsets were not fetched. */
  timeZone(name?: string): TimeZone;
}

/** A quoted literal or NULL, which takes its type from where it stands. */
interface Untyped {
  readonly kind: "untyped";
  readonly text: string | null;
}

export interface Interval {
  readonly kind: "interval";
  readonly months: number;
  readonly days: number;
  readonly micros: bigint;
}

/** A division of decimals. Only PostgreSQL can choose its scale, so the backend works it out only where it is rounded next. */
interface Quotient {
  readonly kind: "quotient";
  readonly dividend: Expr;
  readonly divisor: Expr;
}

export type Operand = Expr | Untyped | Interval | Quotient | Span;

export const defaultText = (locale: Locale): TextType => ({ kind: "text", collation: locale.defaultCollation });

const BOOLEAN_WORDS = new Map([
  ["true", "t"],
  ["false", "f"],
]);

function typedLiteral(text: string | null, type: SqlType, locale: Locale): Expr {
  if (type.kind === "verbatim") refuse({ kind: "verbatim" });
  if (text === null) return literal(type, null);
  if (type.kind === "timestamptz" && toOrdinal(type, text) === undefined) {
    if (locale.cursorSettings) refuse({ kind: "unsupported", what: "a cursor's time without an offset" });
    return fromLocal(literal(TIMESTAMP, text), locale.timeZone());
  }
  if (type.kind === "text") return literal({ ...type, collation: locale.defaultCollation }, text);
  return literal(type, (type.kind === "boolean" && BOOLEAN_WORDS.get(text)) || text);
}

/** An operand as an expression. A bare literal takes the given type, or else text. */
export function resolve(operand: Operand, locale: Locale, type: SqlType = defaultText(locale)): Expr {
  if (operand.kind === "interval")
    refuse({ kind: "unsupported", what: "an interval that is not added to a date or timestamp" });
  if (operand.kind === "span") return intervalText(operand);
  if (operand.kind === "quotient") refuse(UNKNOWN_SCALE);
  return operand.kind === "untyped" ? typedLiteral(operand.text, type, locale) : operand;
}

/** An argument of a function that takes text: CHAR loses its padding on the way. */
export const asText = (operand: Operand, locale: Locale): Expr => withoutPadding(resolve(operand, locale));

/** Undefined for an operand that is no decimal. */
export function roundedDecimal(rounding: Rounding, digits: number, operand: Operand): Expr | undefined {
  if (operand.kind === "quotient") return rounded(rounding, digits, operand.dividend, operand.divisor);
  return isExpr(operand) && operand.type.kind === "decimal" ? rounded(rounding, digits, operand) : undefined;
}

const isExpr = (operand: Operand): operand is Expr => "type" in operand;

const isLocalTime = ({ type }: Expr) => type.kind === "date" || type.kind === "timestamp";

function promoteTimes(operands: readonly Expr[], locale: Locale): Expr[] {
  const zoned = operands.some(({ type }) => type.kind === "timestamptz");
  return operands.map((operand) => (zoned && isLocalTime(operand) ? fromLocal(operand, locale.timeZone()) : operand));
}

/** The two sides of an operator. REAL stays REAL only beside REAL. */
export function operatorOperands(left: Operand, right: Operand, locale: Locale): [Expr, Expr] {
  const type = [left, right].find(isExpr)?.type;
  const pair = promoteTimes([resolve(left, locale, type), resolve(right, locale, type)], locale);
  const floats = pair.filter((side) => side.type.kind === "float" && side.type.bits === 32).length;
  const widen = floats < 2 && pair.some((side) => side.type.kind === "float");
  const padded = pair.some((side) => side.type.kind === "text" && side.type.padded);
  const [a, b] = pair.map((side) => {
    if (widen) return toFloat(side, DOUBLE);
    if (!padded || side.type.kind !== "text" || !side.type.variant) return side;
    if (side.type.variant === "domain") refuse({ kind: "unsupported", what: "comparing a domain with CHAR" });
    return { ...side, type: { ...side.type, padded: true } };
  });
  return a && b ? [a, b] : refuse({ kind: "missing", owner: "the operator", what: "second operand" });
}

const NUMBER_RANK = { integer: 1, decimal: 100, float: 200 };
const TIME_RANK = { date: 1, timestamp: 2, timestamptz: 3 };

function rankOf(type: SqlType): number {
  const ranks: Partial<Record<SqlType["kind"], number>> = { ...NUMBER_RANK, ...TIME_RANK };
  return (ranks[type.kind] ?? 0) + ("bits" in type ? type.bits : 0);
}

/** The branches of a CASE, COALESCE or IN list, which all take the widest type among them. */
export function commonOperands(operands: readonly Operand[], locale: Locale): Expr[] {
  const types = operands.filter(isExpr).map(({ type }) => type);
  const widest = types.reduce((a, b) => (rankOf(b) > rankOf(a) ? b : a), types[0] ?? defaultText(locale));
  const resolved = promoteTimes(
    operands.map((operand) => resolve(operand, locale, widest)),
    locale,
  );
  if (widest.kind !== "float") return resolved;
  const float = widest.bits === 32 ? REAL : DOUBLE;
  return resolved.map((operand) =>
    operand.type.kind === "float" || isExactNumber(operand) ? toFloat(operand, float) : operand,
  );
}
