import type { Facts, Range } from "../backend-tree.ts";
import { type DecimalType, MAX_DECIMAL_DIGITS, type SqlType } from "../types.ts";
import { infinityOf, MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";

export const pow10 = (digits: number): bigint => 10n ** BigInt(digits);

export function spanning(values: readonly bigint[]): Range {
  let [min = 0n, max = 0n] = [values[0], values[0]];
  for (const value of values) {
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return { min, max };
}

/** Empty, with min above max, where they do not meet. */
export const overlapOf = (a: Range, b: Range): Range => ({
  min: spanning([a.min, b.min]).max,
  max: spanning([a.max, b.max]).min,
});

export const unionOf = (ranges: readonly Range[]): Range => spanning(ranges.flatMap(({ min, max }) => [min, max]));

export const mapRange = (range: Range, monotone: (value: bigint) => bigint): Range =>
  spanning([monotone(range.min), monotone(range.max)]);

export const within = (inner: Range, outer: Range): boolean => inner.min >= outer.min && inner.max <= outer.max;

export const magnitudeOf = ({ min, max }: Range): bigint => spanning([-min, max]).max;

/** Every value of a type that is stored as an integer. */
export function typeRange(type: SqlType): Range | undefined {
  const symmetric = (max: bigint) => ({ min: -max, max });
  if (type.kind === "integer") return { min: -(2n ** BigInt(type.bits - 1)), max: 2n ** BigInt(type.bits - 1) - 1n };
  if (type.kind === "decimal") return symmetric(pow10(type.precision) - 1n);
  if (type.kind === "time") return { min: 0n, max: MICROS_PER_DAY };
  const infinity = infinityOf(type);
  return infinity === undefined ? undefined : symmetric(infinity);
}

export const rangeOf = (facts: Facts): Range =>
  facts.range ??
  typeRange(facts.type) ??
  refuse({ kind: "mismatch", what: `a ${facts.type.kind}`, expected: "a number or a date" });

const MOST_PRINTED_SCALE = 100;

/** The narrowest decimal that holds a range. */
export function decimalFor(range: Range, scale: number, varyingScale = false, widestScale = scale): DecimalType {
  const precision = Math.max(magnitudeOf(range).toString().length, scale);
  if (precision > MAX_DECIMAL_DIGITS) refuse({ kind: "overflow", type: `${MAX_DECIMAL_DIGITS} digits` });
  if (widestScale > MOST_PRINTED_SCALE) refuse({ kind: "overflow", type: `${MOST_PRINTED_SCALE} digits` });
  if (widestScale > scale) return { kind: "decimal", precision, scale, varyingScale: true, widestScale };
  return { kind: "decimal", precision, scale, ...(varyingScale && { varyingScale }) };
}

export const scaleOfType = (type: SqlType): number => (type.kind === "decimal" ? type.scale : 0);

export const widestScaleOf = (type: SqlType): number =>
  type.kind === "decimal" ? (type.widestScale ?? type.scale) : 0;

export const hasVaryingScale = ({ type }: Facts): boolean => type.kind === "decimal" && type.varyingScale === true;
