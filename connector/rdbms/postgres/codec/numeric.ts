// A binary numeric is four 16-bit words (digit count, weight, sign, printed scale), then its digits in base 10,000.
// The first digit counts 10,000 to the power of the weight, and neither the first nor the last is zero.
import type { DecimalType } from "../../../../rewrite/types.ts";
import { type Decimal, formatDecimal } from "../../../../rewrite/values.ts";
import { widthOf } from "../../../rows/batch.ts";
import { viewOf } from "../../../rows/byte-sink.ts";
import { claimSpace, type ValueForm } from "../../../rows/cells.ts";
import { LARGE, Magnitude, POWERS_OF_TEN, smallIntegers, storeSafeInteger } from "../../../rows/integers.ts";

const BASE = 10_000;
const NEGATIVE = 0x4000;
const SPECIALS: Readonly<Record<number, string>> = { 49152: "NaN", 53248: "Infinity", 61440: "-Infinity" };

const MOST_NUMERIC_BYTES = 32;

const magnitude = new Magnitude();
/** The base-10,000 digits of the value being written, least significant first. */
const digits = new Int32Array(12);

/** Writes the first `count` of `digits`, of which `fractionDigits` lie behind the point. */
function writeDigits(count: number, fractionDigits: number, out: DataView, at: number): number {
  let last = 0;
  while (last < count && digits[last] === 0) last++;
  out.setInt32(at, last === count ? 0 : ((count - last) << 16) | ((count - fractionDigits - 1) & 0xffff));
  let end = at + 8;
  for (let index = count - 1; index >= last; index--, end += 2) out.setInt16(end, digits[index] as number);
  return end;
}

export const numericCells: ValueForm = ({ type, data, scales }, cells, from, to) => {
  const width = widthOf(type) as number;
  const { scale } = type as DecimalType;
  const fractionDigits = (scale + 3) >> 2;
  // The last digit is only partly filled where the scale is no multiple of four.
  const padding = (10 ** (fractionDigits * 4 - scale)) | 0;
  const lastUnit = (BASE / padding) | 0;
  const values = smallIntegers(data, width, from, to);
  const whole = viewOf(data);
  let at = claimSpace(cells, MOST_NUMERIC_BYTES * (to - from));
  const { view: out, starts, lengths } = cells;
  for (let row = from; row < to; row++) {
    const value = values[row] as number;
    const size = Math.abs(value) | 0;
    const upper = (size / lastUnit) | 0;
    const lower = Math.imul(size - Math.imul(upper, lastUnit), padding);
    let negative = value < 0;
    let end: number;
    if (upper > 0 && upper < BASE && value !== LARGE) {
      // Most amounts have two base-10,000 digits, so they skip the loop. The second is dropped if it is zero.
      const count = lower === 0 ? 1 : 2;
      out.setInt32(at, (count << 16) | ((1 - fractionDigits) & 0xffff));
      out.setInt32(at + 8, (upper << 16) | lower);
      end = at + 8 + count * 2;
    } else {
      let count = 1;
      if (value === LARGE) {
        magnitude.load(whole, row, width);
        negative = magnitude.negative;
        digits[0] = magnitude.divide(lastUnit) * padding;
        while (!magnitude.isZero) digits[count++] = magnitude.divide(BASE);
      } else {
        digits[0] = lower;
        for (let rest = upper; rest > 0; rest = (rest / BASE) | 0) digits[count++] = rest % BASE;
      }
      end = writeDigits(count, fractionDigits, out, at);
    }
    out.setInt32(at + 4, (negative ? NEGATIVE << 16 : 0) | (scales ? (scales[row] as number) : scale));
    starts[row] = at;
    lengths[row] = end - at;
    at = end;
  }
};

/** The power of ten that turns the digits, read as one integer, into the value at this scale. */
const shiftOf = (source: DataView, at: number, scale: number): number =>
  (source.getInt16(at + 2) + 1 - source.getUint16(at)) * 4 + scale;

function exactNumeric(source: DataView, at: number): Decimal {
  const scale = source.getUint16(at + 6);
  let value = 0n;
  for (let index = 0; index < source.getUint16(at); index++) {
    value = value * BigInt(BASE) + BigInt(source.getInt16(at + 8 + index * 2));
  }
  const shift = BigInt(shiftOf(source, at, scale));
  const unscaled = shift < 0n ? value / 10n ** -shift : value * 10n ** shift;
  return { unscaled: source.getUint16(at + 4) === NEGATIVE ? -unscaled : unscaled, scale };
}

export const numericText = (source: DataView, at: number): string =>
  SPECIALS[source.getUint16(at + 4)] ?? formatDecimal(exactNumeric(source, at));

/** Whether a value that is not zero has no more digits before its point than the type has room for. */
function fits(source: DataView, at: number, { precision, scale }: DecimalType): boolean {
  const room = precision - scale - 4 * source.getInt16(at + 2);
  return room >= 4 || source.getInt16(at + 8) < (POWERS_OF_TEN[room] ?? 0);
}

/** Sets `magnitude` to the value at this scale. Any places that the last digit has beyond that scale are zeros. */
function loadMagnitude(source: DataView, at: number, scale: number): void {
  const shift = shiftOf(source, at, scale);
  const last = at + 6 + 2 * source.getUint16(at);
  const surplus = POWERS_OF_TEN[Math.max(-shift, 0)] as number;
  magnitude.clear(source.getUint16(at + 4) === NEGATIVE);
  for (let next = at + 8; next < last; next += 2) magnitude.multiplyAdd(BASE, source.getInt16(next));
  magnitude.multiplyAdd(BASE / surplus, source.getInt16(last) / surplus);
  for (let left = shift; left > 0; left -= 6) magnitude.multiplyAdd(POWERS_OF_TEN[Math.min(left, 6)] as number, 0);
}

/** Stores the value at `at` as a row of `data`, or gives false where the type cannot hold it. */
export type ValueReader = (source: DataView, at: number, data: DataView, row: number) => boolean;

export function numericReader(type: DecimalType, scales: Uint8Array | undefined): ValueReader {
  const width = widthOf(type) as number;
  const { scale } = type;
  const safeLimit = Math.min(POWERS_OF_TEN[type.precision] ?? Infinity, Number.MAX_SAFE_INTEGER);
  return (source, at, data, row) => {
    const sign = source.getUint16(at + 4);
    const printed = source.getUint16(at + 6);
    if (sign > NEGATIVE || (scales ? printed > scale : printed !== scale)) return false;
    if (scales) scales[row] = printed;
    let value = 0;
    for (let next = at + 8, end = next + 2 * source.getUint16(at); next < end; next += 2) {
      value = value * BASE + source.getInt16(next);
    }
    const shift = shiftOf(source, at, scale);
    const power = POWERS_OF_TEN[Math.abs(shift)] ?? Number.NaN;
    // Zero has no digits, and so any shift.
    const unscaled = value === 0 ? 0 : shift < 0 ? value / power : value * power;
    if (value < Number.MAX_SAFE_INTEGER && unscaled < safeLimit) {
      storeSafeInteger(data, row, width, sign === NEGATIVE ? -unscaled : unscaled);
      return true;
    }
    if (!fits(source, at, type)) return false;
    loadMagnitude(source, at, scale);
    magnitude.store(data, row, width);
    return true;
  };
}
