// PostgreSQL's constants, as the backend's expressions take them.
import type { A_Const } from "libpg-query";
import type { Expr } from "../../backend-tree.ts";
import { isExactNumber } from "../../expressions/convert.ts";
import { booleanLiteral, decimalLiteral, integerLiteral, literal } from "../../expressions/nodes.ts";
import { pow10 } from "../../expressions/ranges.ts";
import type { Operand } from "../../postgres/operand.ts";
import { BIGINT, INTEGER } from "../../types.ts";
import { type Decimal, formatDecimal, parseDecimal, toOrdinal } from "../../values.ts";

export function readConstant({ ival, fval, boolval, sval }: A_Const): Operand {
  if (ival) return integerLiteral(ival.ival ?? 0);
  if (boolval) return booleanLiteral(boolval.boolval ?? false);
  if (fval?.fval === undefined) return { kind: "untyped", text: sval ? (sval.sval ?? "") : null };
  const digits = fval.fval;
  const type = [INTEGER, BIGINT].find((integer) => toOrdinal(integer, digits) !== undefined);
  return type ? literal(type, digits) : decimalLiteral(digits);
}

const decimalOf = (operand: Operand): Decimal | undefined =>
  operand.kind === "literal" && operand.value !== null && isExactNumber(operand)
    ? parseDecimal(operand.value)
    : undefined;

const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

/** PostgreSQL holds a number in groups of four digits. This is the first group that is not zero, and its place. */
function leadingGroup({ unscaled, scale }: Decimal): { weight: number; group: bigint } {
  if (unscaled === 0n) return { weight: 0, group: 0n };
  const weight = Math.floor((magnitude(unscaled).toString().length - scale - 1) / 4);
  const shift = scale + weight * 4;
  return { weight, group: shift < 0 ? magnitude(unscaled) * pow10(-shift) : magnitude(unscaled) / pow10(shift) };
}

const SIGNIFICANT_DIGITS = 16;

/** The quotient of two literals of which one is a decimal, to the scale that PostgreSQL chooses. */
export function literalQuotient(left: Operand, right: Operand): Expr | undefined {
  const [a, b] = [decimalOf(left), decimalOf(right)];
  const isDecimal = [left, right].some((side) => side.kind === "literal" && side.type.kind === "decimal");
  if (!a || !b || b.unscaled === 0n || !isDecimal) return undefined;
  const [top, bottom] = [leadingGroup(a), leadingGroup(b)];
  const weight = top.weight - bottom.weight - (top.group <= bottom.group ? 1 : 0);
  const scale = Math.max(SIGNIFICANT_DIGITS - weight * 4, a.scale, b.scale);
  const [dividend, divisor] = [magnitude(a.unscaled) * pow10(scale - a.scale + b.scale), magnitude(b.unscaled)];
  const rounded = (2n * dividend + divisor) / (2n * divisor);
  return decimalLiteral(formatDecimal({ unscaled: a.unscaled < 0n === b.unscaled < 0n ? rounded : -rounded, scale }));
}

/** The same number without the zeros that end its fraction, for where only its value matters. */
export const trimmed = (operand: Operand): Operand =>
  operand.kind === "literal" && operand.type.kind === "decimal" && operand.value?.includes(".")
    ? decimalLiteral(operand.value.replace(/\.?0*$/, ""))
    : operand;
