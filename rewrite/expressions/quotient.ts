// The divisions of decimals whose result, with the scale that PostgreSQL chooses for it, can be had without dividing rows.

import type { Expr } from "../backend-tree.ts";
import { type Decimal, formatDecimal, parseDecimal, roundedQuotient } from "../values.ts";
import { arithmetic, signChange } from "./arithmetic.ts";
import { compare } from "./comparison.ts";
import { choose } from "./conditional.ts";
import { toDecimal } from "./convert.ts";
import { call, decimalLiteral, integerLiteral } from "./nodes.ts";
import { decimalFor, magnitudeOf, pow10, rangeOf, scaleOfType, widestScaleOf } from "./ranges.ts";

const decimalOf = (value: Expr): Decimal | undefined =>
  value.kind === "literal" && value.value !== null ? parseDecimal(value.value) : undefined;

const literalOf = (decimal: Decimal): Expr => decimalLiteral(formatDecimal(decimal));

const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

/** PostgreSQL holds a number in groups of four digits. This is the first group that is not zero, and its place. */
function leadingGroup({ unscaled, scale }: Decimal): { weight: number; group: bigint } {
  if (unscaled === 0n) return { weight: 0, group: 0n };
  const weight = Math.floor((magnitude(unscaled).toString().length - scale - 1) / 4);
  const shift = scale + weight * 4;
  return { weight, group: shift < 0 ? magnitude(unscaled) * pow10(-shift) : magnitude(unscaled) / pow10(shift) };
}

const GROUP = 10_000n;
const SIGNIFICANT_DIGITS = 16;

/** The scale that gives a quotient enough digits. PostgreSQL takes an operand's scale instead where that is greater. */
function significantScale(dividend: Decimal, divisor: Decimal): number {
  const [top, bottom] = [leadingGroup(dividend), leadingGroup(divisor)];
  return SIGNIFICANT_DIGITS - 4 * (top.weight - bottom.weight - (top.group <= bottom.group ? 1 : 0));
}

function ofLiterals(a: Decimal, b: Decimal): Expr {
  const scale = Math.max(significantScale(a, b), a.scale, b.scale);
  const rounded = roundedQuotient(a.unscaled * pow10(scale - a.scale + b.scale), magnitude(b.unscaled));
  return literalOf({ unscaled: b.unscaled < 0n ? -rounded : rounded, scale });
}

const MOST_RECIPROCAL_DIGITS = 10;

/** Undefined where its digits do not end. It has at least one after its point. */
function reciprocalOf({ unscaled, scale: own }: Decimal): Decimal | undefined {
  for (let scale = 1; scale <= MOST_RECIPROCAL_DIGITS; scale++)
    if (pow10(scale + own) % unscaled === 0n) return { unscaled: pow10(scale + own) / unscaled, scale };
  return undefined;
}

/** The sizes of a dividend at which its quotient's scale falls, from the greatest down to the least that is not zero. */
function scaleSteps(dividend: Expr, divisor: Decimal): Decimal[] {
  const [scale, most] = [scaleOfType(dividend.type), magnitudeOf(rangeOf(dividend))];
  const first = (leadingGroup(divisor).group + 1n) * pow10(scale % 4);
  const steps = [1n, (first + GROUP - 1n) / GROUP];
  for (let step = first; step <= most; step *= GROUP) steps.push(step);
  return [...new Set(steps)].reverse().map((unscaled) => ({ unscaled, scale }));
}

/** By a divisor such as 2 or 100, a quotient is a product, which PostgreSQL prints with further zeros. */
function asProduct(dividend: Expr, divisor: Decimal): Expr | undefined {
  const reciprocal = reciprocalOf(divisor);
  if (!reciprocal || widestScaleOf(dividend.type) > scaleOfType(dividend.type)) return undefined;
  const steps = scaleSteps(dividend, divisor);
  const scales = [...steps, { unscaled: 0n, scale: 0 }].map((least) => significantScale(least, divisor));
  if (Math.min(...scales) < Math.max(scaleOfType(dividend.type) + reciprocal.scale, divisor.scale)) return undefined;
  const product = arithmetic("multiply", dividend, literalOf(reciprocal));
  const size = signChange("abs", toDecimal(dividend));
  const printed = choose(
    steps.map((least) => compare(">=", size, literalOf(least))),
    scales.map(integerLiteral),
  );
  const range = rangeOf(product);
  const type = decimalFor(range, scaleOfType(product.type), true, Math.max(...scales));
  return call("withScale", [product, printed], { type, range });
}

/** Both operands are exact numbers, and one is a decimal. Undefined where only PostgreSQL can divide them. */
export function exactQuotient(dividend: Expr, divisor: Expr): Expr | undefined {
  const [a, b] = [decimalOf(dividend), decimalOf(divisor)];
  if (!b || b.unscaled === 0n) return undefined;
  return a ? ofLiterals(a, b) : asProduct(dividend, b);
}
