// Rounds decimals, and quotients of them, by one division of integers, which every backend works out alike.
import type { Expr, Rounding } from "../backend-tree.ts";
import { BIGINT, MAX_DECIMAL_DIGITS } from "../types.ts";
import { formatDecimal } from "../values.ts";
import { refuse } from "../verdict.ts";
import { arithmetic, mayBeZero, signChange, UNKNOWN_SCALE } from "./arithmetic.ts";
import { compare } from "./comparison.ts";
import { choose, nullWhere } from "./conditional.ts";
import { fittingInteger, toDecimal } from "./convert.ts";
import { call, decimalLiteral, integerLiteral, ordinalOf } from "./nodes.ts";
import { decimalFor, hasVaryingScale, magnitudeOf, mapRange, pow10, rangeOf, scaleOfType } from "./ranges.ts";

/**
 * PostgreSQL first rounds a quotient to at least 16 significant digits. Where its dividend, as an integer, has no more, that
 * step cannot carry it across the point at which the second rounding turns.
 */
const MOST_DIVIDEND = pow10(16);

const [ZERO, ONE, TWO] = [integerLiteral(0), integerLiteral(1), integerLiteral(2)];

const powerOfTen = (exponent: number): Expr =>
  decimalLiteral(formatDecimal({ unscaled: pow10(Math.max(exponent, 0)), scale: Math.max(-exponent, 0) }));

const shifted = (value: Expr, places: number): Expr =>
  places === 0 ? toDecimal(value) : arithmetic("multiply", value, powerOfTen(places));

/** `places` are enough to leave no fraction. */
function asInteger(value: Expr, places: number): Expr {
  // A decimal that was made by shifting an integer is shifted back from that, which keeps it narrow.
  const isProduct = value.kind === "call" && value.operation === "multiply" && !value.isGroupKey;
  const [integer, unit] = isProduct ? value.args : [];
  if (integer && unit && ordinalOf(unit) === 1n && scaleOfType(unit.type) > 0)
    return asInteger(integer, places - scaleOfType(unit.type));
  const whole = shifted(value, places);
  const range = mapRange(rangeOf(whole), (end) => end / pow10(scaleOfType(whole.type)));
  return call("cast", [whole], fittingInteger(BIGINT, range));
}

function bySign(value: Expr, negative: Expr, other: Expr): Expr {
  const { min, max } = rangeOf(value);
  if (min >= 0n) return other;
  return max < 0n ? negative : choose([compare("<", value, ZERO)], [negative, other]);
}

/** Division truncates, so the dividend first moves away from zero by as much as the rounding may add. */
function integerQuotient(rounding: Rounding, dividend: Expr, divisor: Expr): Expr {
  const size = rangeOf(divisor).min < 0n ? signChange("abs", divisor) : divisor;
  const stepFor = (isNegative: boolean) => {
    if (rounding === "round") return arithmetic("divide", size, TWO);
    return rounding === (isNegative ? "floor" : "ceil") ? arithmetic("subtract", size, ONE) : ZERO;
  };
  const lowered = arithmetic("subtract", dividend, bySign(divisor, stepFor(false), stepFor(true)));
  const raised = arithmetic("add", dividend, bySign(divisor, stepFor(true), stepFor(false)));
  const moved = rounding === "trunc" ? dividend : bySign(dividend, lowered, raised);
  return arithmetic("divide", moved, mayBeZero(divisor) ? nullWhere(compare("=", divisor, ZERO), divisor) : divisor);
}

/** The same number, which now always prints with this many digits after its point. */
function padded(value: Expr, scale: number): Expr {
  const wide = toDecimal(value, scale);
  const range = rangeOf(wide);
  return hasVaryingScale(wide) ? call("cast", [value], { type: decimalFor(range, scale), range }) : wide;
}

/** An exact number, or PostgreSQL's quotient of two, with this many digits after its point. A half goes away from zero, and a negative count rounds before it. */
export function rounded(rounding: Rounding, digits: number, value: Expr, divisor?: Expr): Expr {
  if (Math.abs(digits) > MAX_DECIMAL_DIGITS) refuse({ kind: "overflow", type: `${MAX_DECIMAL_DIGITS} digits` });
  if (!divisor && digits >= scaleOfType(value.type)) return padded(value, digits);
  if (divisor && mayBeZero(divisor)) refuse({ kind: "zeroDivisor", certain: false });
  const places = Math.max(scaleOfType(value.type) - digits, divisor ? scaleOfType(divisor.type) : 0);
  const dividend = asInteger(value, places + digits);
  if (divisor && magnitudeOf(rangeOf(dividend)) >= MOST_DIVIDEND) refuse(UNKNOWN_SCALE);
  return shifted(integerQuotient(rounding, dividend, asInteger(divisor ?? ONE, places)), -digits);
}
