import type { Expr, Facts, Range } from "../backend-tree.ts";
import type { Reason } from "../reason.ts";
import { refuse } from "../verdict.ts";
import { fittingInteger, isExactNumber, toDecimal, unify } from "./convert.ts";
import { call, isNullLiteral, nullLiteral } from "./nodes.ts";
import {
  decimalFor,
  hasVaryingScale,
  magnitudeOf,
  rangeOf,
  scaleOfType,
  spanning,
  unionOf,
  widestScaleOf,
} from "./ranges.ts";

/** `divide` truncates integers. `remainder` has the dividend's sign. */
export type Arithmetic = "add" | "subtract" | "multiply" | "divide" | "remainder";

export const UNKNOWN_SCALE: Reason = { kind: "inexact", what: "the scale of a decimal division" };

const corners = (left: Range, right: Range, apply: (a: bigint, b: bigint) => bigint): Range =>
  spanning([left.min, left.max].flatMap((a) => [apply(a, right.min), apply(a, right.max)]));

function resultRange(operation: Arithmetic, left: Range, right: Range): Range {
  const known = left.min === left.max && right.min === right.max && right.min !== 0n;
  switch (operation) {
    case "add":
      return corners(left, right, (a, b) => a + b);
    case "subtract":
      return corners(left, right, (a, b) => a - b);
    case "multiply":
      return corners(left, right, (a, b) => a * b);
    case "divide":
      if (right.min > 0n || right.max < 0n) return corners(left, right, (a, b) => a / b);
      return { min: -magnitudeOf(left), max: magnitudeOf(left) };
    case "remainder":
      if (known) return corners(left, right, (a, b) => a % b);
      return { min: left.min < 0n ? -magnitudeOf(right) : 0n, max: left.max > 0n ? magnitudeOf(right) : 0n };
  }
}

const isZero = (expr: Expr | undefined) => expr?.kind === "literal" && expr.value !== null && Number(expr.value) === 0;

/** The backend may divide rows that the RDBMS would have filtered out first, so no row may divide by zero. */
export function mayBeZero(divisor: Expr): boolean {
  if (divisor.kind === "literal") return isZero(divisor);
  if (divisor.range && (divisor.range.min > 0n || divisor.range.max < 0n)) return false;
  if (divisor.kind !== "call") return true;
  const [first, second, third] = divisor.args;
  if (divisor.operation === "cast" && first) return mayBeZero(first);
  const nullIfZero =
    divisor.operation === "case" &&
    divisor.args.length === 3 &&
    first?.kind === "call" &&
    first.operation === "=" &&
    first.args[0] === third &&
    isZero(first.args[1]) &&
    second !== undefined &&
    isNullLiteral(second);
  return !nullIfZero;
}

function decimalArithmetic(operation: Arithmetic, left: Expr, right: Expr): Expr {
  if (operation === "divide") refuse(UNKNOWN_SCALE);
  const [leftScale, rightScale] = [scaleOfType(left.type), scaleOfType(right.type)];
  const common = operation === "multiply" ? undefined : Math.max(leftScale, rightScale);
  const [a, b] = [toDecimal(left, common), toDecimal(right, common)];
  const range = resultRange(operation, rangeOf(a), rangeOf(b));
  // A sum prints with the greater scale, so one operand that always has the full scale settles it.
  const varying = common === undefined ? [a, b].some(hasVaryingScale) : [a, b].every(hasVaryingScale);
  const [leftWidest, rightWidest] = [widestScaleOf(a.type), widestScaleOf(b.type)];
  const widest = common === undefined ? leftWidest + rightWidest : Math.max(leftWidest, rightWidest);
  const type = decimalFor(unionOf([range, rangeOf(a), rangeOf(b)]), common ?? leftScale + rightScale, varying, widest);
  return call(operation, [a, b], { type, range });
}

export function arithmetic(operation: Arithmetic, left: Expr, right: Expr): Expr {
  const dividing = operation === "divide" || operation === "remainder";
  if (dividing && mayBeZero(right)) refuse({ kind: "zeroDivisor", certain: false });
  if (isExactNumber(left) && isExactNumber(right) && [left, right].some(({ type }) => type.kind === "decimal")) {
    return decimalArithmetic(operation, left, right);
  }
  const { type } = unify([left, right]).facts;
  if (isNullLiteral(left) || isNullLiteral(right)) return nullLiteral(type);
  if (type.kind === "float" && operation !== "remainder") return call(operation, [left, right], { type });
  if (type.kind !== "integer") refuse({ kind: "unsupported", what: `${operation} of a ${type.kind}` });
  if (dividing) fittingInteger(type, resultRange("divide", rangeOf(left), rangeOf(right)));
  return call(operation, [left, right], fittingInteger(type, resultRange(operation, rangeOf(left), rangeOf(right))));
}

export function signChange(operation: "negate" | "abs", operand: Expr): Expr {
  const { type } = operand;
  if (type.kind === "float") return call(operation, [operand], { type });
  if (!isExactNumber(operand)) refuse({ kind: "missing", owner: `a ${type.kind}`, what: "sign" });
  const { min, max } = rangeOf(operand);
  const range = operation === "negate" ? { min: -max, max: -min } : { min: 0n, max: magnitudeOf({ min, max }) };
  const facts: Facts = type.kind === "integer" ? fittingInteger(type, range) : { type, range };
  return call(operation, [operand], facts);
}
