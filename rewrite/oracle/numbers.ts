import { type Arithmetic, arithmetic } from "../expressions/arithmetic.ts";
import { toDecimal, toFloat } from "../expressions/convert.ts";
import { literal, ordinalLiteral } from "../expressions/nodes.ts";
import { pow10 } from "../expressions/ranges.ts";
import { DOUBLE, REAL } from "../types.ts";
import { type Decimal, formatDecimal, parseDecimal, roundedQuotient } from "../values.ts";
import { refuse } from "../verdict.ts";
import { mismatch, unsupported } from "./refusals.ts";
import { constantOf, requireConstant, type Value } from "./value.ts";

const abs = (value: bigint): bigint => (value < 0n ? -value : value);

/** Rounds a number as Oracle stores it: twenty pairs of digits, paired from the point, with no trailing zero. */
function asStored({ unscaled, scale }: Decimal): Decimal {
  const whole = abs(unscaled).toString().length - scale;
  if (unscaled !== 0n && (whole > 126 || whole < -129)) refuse({ kind: "overflow", type: "NUMBER" });
  const unit = pow10(Math.max(scale - 40 + 2 * Math.ceil(whole / 2), 0));
  let stored = { unscaled: roundedQuotient(unscaled, unit) * unit, scale };
  while (stored.scale > 0 && stored.unscaled % 10n === 0n) {
    stored = { unscaled: stored.unscaled / 10n, scale: stored.scale - 1 };
  }
  return stored;
}

/** A NUMBER constant. It may have more digits than a backend holds: a comparison cuts it, and other uses are refused. */
function numberValue(decimal: Decimal): Value {
  const { unscaled, scale } = asStored(decimal);
  const precision = Math.max(abs(unscaled).toString().length, scale);
  return { kind: "number", expr: ordinalLiteral({ kind: "decimal", precision, scale }, unscaled) };
}

export const numberFrom = (text: string): Value =>
  numberValue(parseDecimal(text.replace(/^ +| +$/g, "")) ?? mismatch(`'${text}'`, "a number"));

export const decimalOf = (value: Value, what: string): Decimal => parseDecimal(requireConstant(value, what)) as Decimal;

/** Oracle drops the fraction of a count or a position. */
export function wholeOf(value: Value, what: string): number {
  const { unscaled, scale } = decimalOf(value, what);
  return Number(unscaled / pow10(scale));
}

export const numberText = (value: Value): string =>
  formatDecimal(asStored(decimalOf(value, "the number"))).replace(/^(-?)0\./, "$1.");

/** The digits to which a quotient is worked out, more than enough to round it as Oracle does. */
const QUOTIENT_DIGITS = 260;

function constantResult(operation: Arithmetic, left: Decimal, right: Decimal): Decimal {
  const scale = Math.max(left.scale, right.scale);
  const [a, b] = [left.unscaled * pow10(scale - left.scale), right.unscaled * pow10(scale - right.scale)];
  switch (operation) {
    case "add":
      return { unscaled: a + b, scale };
    case "subtract":
      return { unscaled: a - b, scale };
    case "multiply":
      return { unscaled: a * b, scale: scale * 2 };
    case "remainder":
      return { unscaled: a % b, scale };
    case "divide":
      if (b === 0n) refuse({ kind: "zeroDivisor", certain: true });
      return { unscaled: (a * pow10(QUOTIENT_DIGITS)) / b, scale: QUOTIENT_DIGITS };
  }
}

const ONE = numberFrom("1");

export function numberArithmetic(operation: Arithmetic, left: Value, right: Value): Value {
  const [a, b] = [left, right].map((value) => parseDecimal(constantOf(value) ?? ""));
  if (operation === "remainder" && b?.unscaled === 0n) return left;
  if (a && b) return numberValue(constantResult(operation, a, b));
  if (operation === "divide" && b) {
    const inverse = numberArithmetic("divide", ONE, right);
    const { unscaled, scale } = decimalOf(inverse, "the divisor");
    if (unscaled * b.unscaled !== pow10(scale + b.scale)) refuse({ kind: "rounding", what: "the quotient" });
    return numberArithmetic("multiply", left, inverse);
  }
  // Integers become decimals first, since a NUMBER does not overflow where an integer would.
  return { kind: "number", expr: arithmetic(operation, toDecimal(left.expr), toDecimal(right.expr)) };
}

/** ROUND of a constant, or of a column that has no more digits than are kept. */
export function rounded(value: Value, digits: number): Value {
  const { type } = value.expr;
  if (digits >= (type.kind === "decimal" ? type.scale : 0)) return value;
  const { unscaled, scale } = decimalOf(value, "the rounded number");
  // No NUMBER has this many digits, so a larger unit would give the same zero.
  const unit = pow10(Math.min(scale - digits, QUOTIENT_DIGITS));
  return numberValue({ unscaled: roundedQuotient(unscaled, unit) * unit, scale });
}

export type FloatKind = "binaryFloat" | "binaryDouble";

export const floatValue = (kind: FloatKind, text: string): Value => ({
  kind,
  expr: literal(kind === "binaryFloat" ? REAL : DOUBLE, text.replace(/^\+/, "")),
});

/** Converts a NUMBER or a float to this kind of float. */
export function asFloat(kind: FloatKind, value: Value): Value {
  const text = constantOf(value);
  if (text === undefined) return { kind, expr: toFloat(value.expr, kind === "binaryFloat" ? REAL : DOUBLE) };
  return floatValue(kind, value.kind === "binaryFloat" ? String(Math.fround(Number(text))) : text);
}

const FLOAT_OPERATIONS: Partial<Record<Arithmetic, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
};

/** Float arithmetic is done for constants only, since a backend is made to fail where Oracle gives infinity. */
export function floatArithmetic(operation: Arithmetic, kind: FloatKind, left: Value, right: Value): Value {
  const round = kind === "binaryFloat" ? Math.fround : Number;
  const [a = 0, b = 0] = [left, right].map((value) => round(Number(requireConstant(value, "a float's operand"))));
  const apply = FLOAT_OPERATIONS[operation] ?? unsupported("MOD of floats");
  return floatValue(kind, String(round(apply(a, b))));
}
