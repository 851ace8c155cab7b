import { COMPARISONS, type Expr } from "../backend-tree.ts";
import { type Arithmetic, arithmetic, signChange } from "../expressions/arithmetic.ts";
import { addDays, addMicros, addMonths, daysBetween } from "../expressions/calendar.ts";
import { compare } from "../expressions/comparison.ts";
import { commonText, integerToText, isExactNumber, toTemporal } from "../expressions/convert.ts";
import { not } from "../expressions/logic.ts";
import { literal } from "../expressions/nodes.ts";
import { exactQuotient } from "../expressions/quotient.ts";
import { type Span, spanBetween } from "../expressions/span.ts";
import { changeCase, concat, like, matches } from "../expressions/text.ts";
import { fromLocal, toLocal } from "../expressions/time-zone.ts";
import { BIGINT, TIMESTAMPTZ } from "../types.ts";
import { MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";
import { asText, defaultText, type Interval, type Locale, type Operand, operatorOperands, resolve } from "./operand.ts";
import { readRegex } from "./regex.ts";
import { parseInterval } from "./value-text.ts";

const ARITHMETIC = new Map<string, Arithmetic>([
  ["+", "add"],
  ["-", "subtract"],
  ["*", "multiply"],
  ["%", "remainder"],
]);

/** Months, then days, each on the local calendar, then the time. */
function addInterval(operand: Expr, { months, days, micros }: Interval, sign: number, locale: Locale): Expr {
  const dayMicros = BigInt(sign * days) * MICROS_PER_DAY;
  const timeMicros = BigInt(sign) * micros;
  if (operand.type.kind !== "timestamptz") return addMicros(addMonths(operand, sign * months), dayMicros + timeMicros);
  const locally = (instant: Expr, move: (reading: Expr) => Expr) =>
    fromLocal(move(toLocal(instant, locale.timeZone())), locale.timeZone());
  const afterMonths = months ? locally(operand, (reading) => addMonths(reading, sign * months)) : operand;
  const afterDays = days ? locally(afterMonths, (reading) => addMicros(reading, dayMicros)) : afterMonths;
  return toTemporal(addMicros(afterDays, timeMicros), TIMESTAMPTZ);
}

function readArithmetic(operation: Arithmetic, left: Operand, right: Operand, locale: Locale): Expr | Span {
  const isDate = (operand: Operand) => "type" in operand && operand.type.kind === "date";
  if (
    operation === "add" &&
    (left.kind === "interval" || isDate(right)) &&
    right.kind !== "interval" &&
    !isDate(left)
  ) {
    return readArithmetic(operation, right, left, locale);
  }
  const sign = operation === "add" ? 1 : operation === "subtract" ? -1 : 0;
  if (sign && right.kind === "interval") return addInterval(resolve(left, locale), right, sign, locale);
  const [a, b] = operatorOperands(left, right, locale);
  const kinds = [a.type.kind, b.type.kind];
  const areTimes = kinds.every((kind) => kind === "date" || kind.startsWith("timestamp"));
  if (sign < 0 && areTimes && kinds.some((kind) => kind !== "date")) return spanBetween(a, b);
  if (!sign || a.type.kind !== "date") return arithmetic(operation, a, b);
  if (sign < 0 && b.type.kind === "date") return daysBetween(a, b);
  return addDays(a, sign < 0 ? signChange("negate", b) : b);
}

/** LIKE sees a CHAR's padding. */
export function readLike(name: string, left: Operand, right: Operand, escapeWith: string, locale: Locale): Expr {
  let [text, pattern] = [resolve(left, locale), asText(right, locale)];
  if (name.endsWith("*")) {
    if (!pattern.ascii || /[a-z]/i.test(escapeWith)) refuse({ kind: "inexact", what: "the pattern's folded case" });
    [text, pattern] = [changeCase("lower", text), changeCase("lower", pattern)];
  }
  const found = like(text, pattern, escapeWith);
  return name.startsWith("!") ? not(found) : found;
}

export const isLikeOperator = (name: string): boolean => /^!?~~\*?$/.test(name);

export const isRegexOperator = (name: string): boolean => /^!?~\*?$/.test(name);

/** Like LIKE, it sees a CHAR's padding. */
function readMatch(name: string, left: Operand, right: Operand, locale: Locale): Expr {
  const [text, pattern, ignoresCase] = [resolve(left, locale), asText(right, locale), name.endsWith("*")];
  const { collation } = commonText([text, pattern]);
  if (pattern.kind !== "literal") refuse({ kind: "notConstant", what: "the pattern" });
  if (ignoresCase && collation.caseMapping === "other") refuse({ kind: "collation", problem: "caseRules" });
  const found = matches(text, pattern.value === null ? null : readRegex(pattern.value, ignoresCase));
  return name.startsWith("!") ? not(found) : found;
}

function readDivision(left: Operand, right: Operand, locale: Locale): Operand {
  const sides = operatorOperands(left, right, locale);
  const [dividend, divisor] = sides;
  const isDecimal = sides.every(isExactNumber) && sides.some(({ type }) => type.kind === "decimal");
  if (!isDecimal) return arithmetic("divide", dividend, divisor);
  return exactQuotient(dividend, divisor) ?? { kind: "quotient", dividend, divisor };
}

/** A quoted literal beside an interval is one too. */
export const asInterval = (operand: Operand): Operand =>
  operand.kind === "untyped" && operand.text !== null ? parseInterval(operand.text) : operand;

/** The microseconds by which PostgreSQL compares an interval, in which a month has 30 days. */
function lengthOf(operand: Operand): Expr {
  if (operand.kind === "span") return operand.micros;
  const interval = asInterval(operand);
  if (interval.kind !== "interval") refuse({ kind: "verbatim" });
  return literal(
    BIGINT,
    String((BigInt(interval.months) * 30n + BigInt(interval.days)) * MICROS_PER_DAY + interval.micros),
  );
}

/** For any operator, also one whose result only some others take. */
export function readOperation(name: string, left: Operand | undefined, right: Operand, locale: Locale): Operand {
  if (left && name === "/") return readDivision(left, right, locale);
  const operation = ARITHMETIC.get(name);
  return left && operation ? readArithmetic(operation, left, right, locale) : readOperator(name, left, right, locale);
}

export function readOperator(name: string, left: Operand | undefined, right: Operand, locale: Locale): Expr {
  if (!left)
    return name === "-"
      ? signChange("negate", resolve(right, locale))
      : refuse({ kind: "unsupported", what: `the prefix ${name}` });
  const comparison = COMPARISONS.find((operator) => operator === name);
  if (comparison && (left.kind === "span" || right.kind === "span"))
    return compare(comparison, lengthOf(left), lengthOf(right));
  if (comparison) return compare(comparison, ...operatorOperands(left, right, locale));
  if (isLikeOperator(name)) return readLike(name, left, right, "\\", locale);
  if (isRegexOperator(name)) return readMatch(name, left, right, locale);
  if (name !== "||") refuse({ kind: "unsupported", what: `the operator ${name}` });
  const parts = [asText(left, locale), asText(right, locale)];
  return concat(parts.map((part) => (part.type.kind === "text" ? part : integerToText(part, defaultText(locale)))));
}
