// A NUMBER is an exponent byte, then up to twenty digits in base 100, of which neither the first nor the last is zero.
// A negative one has all its bytes complemented, and a closing byte, so that numbers sort as their bytes do.
import { scaleOfType } from "../../../../rewrite/expressions/ranges.ts";
import { parseDecimal } from "../../../../rewrite/values.ts";
import { UserError } from "../../../errors.ts";
import { widthOf } from "../../../rows/batch.ts";
import { viewOf } from "../../../rows/byte-sink.ts";
import { claimSpace, type ValueForm } from "../../../rows/cells.ts";
import { Magnitude, smallIntegers } from "../../../rows/integers.ts";
import { MOST_NUMBER_BYTES } from "./fields.ts";

const ZERO = 0x80;
/** The exponent byte of a number with no digit before its point. */
const BELOW_ONE = 192;
const CLOSING = 102;
const MOST_DIGITS = 20;

/** The base-100 digits of the number that is being written, least significant first. */
const digits = new Uint8Array(MOST_DIGITS + 1);

/** Writes a count byte, then the first `count` of `digits`, of which `fraction` lie behind the point. */
function writeDigits(count: number, fraction: number, negative: boolean, out: DataView, at: number): number {
  let last = 0;
  while (last < count && digits[last] === 0) last++;
  const exponent = BELOW_ONE + count - fraction;
  let end = at + 2;
  if (last === count) {
    out.setUint8(at + 1, ZERO);
  } else if (negative) {
    out.setUint8(at + 1, ~exponent);
    for (let index = count - 1; index >= last; index--) out.setUint8(end++, 101 - (digits[index] as number));
    if (count - last < MOST_DIGITS) out.setUint8(end++, CLOSING);
  } else {
    out.setUint8(at + 1, exponent);
    for (let index = count - 1; index >= last; index--) out.setUint8(end++, (digits[index] as number) + 1);
  }
  out.setUint8(at, end - at - 1);
  return end;
}

const magnitude = new Magnitude();

/** Writes a number of any size. At an odd scale, the last base-100 digit holds only one decimal digit. */
function writeAny(data: DataView, row: number, width: number, scale: number, out: DataView, at: number): number {
  magnitude.load(data, row, width);
  digits[0] = scale & 1 ? magnitude.divide(10) * 10 : magnitude.divide(100);
  let count = 1;
  while (!magnitude.isZero) digits[count++] = magnitude.divide(100);
  return writeDigits(count, (scale + 1) >> 1, magnitude.negative, out, at);
}

/** The two base-100 digits of each number below 10,000, a byte each. */
const DIGIT_PAIRS = Uint16Array.from({ length: 10_000 }, (_, value) => (Math.floor(value / 100) << 8) | (value % 100));

/** Writes integers, decimals and booleans as ORACLE_NUMBER COUNTED. */
export const numberCells: ValueForm = ({ type, data }, cells, from, to) => {
  const width = widthOf(type) as number;
  const scale = scaleOfType(type);
  const padding = scale & 1 ? 10 : 1;
  const shortBelow = (100_000_000 / padding) | 0;
  const topExponent = BELOW_ONE + 4 - ((scale + 1) >> 1);
  const values = width === 1 ? Int32Array.from(data.subarray(0, to)) : smallIntegers(data, width, from, to);
  const whole = viewOf(data);
  let at = claimSpace(cells, MOST_NUMBER_BYTES * (to - from) + 1) | 0;
  const { view: out, starts, lengths } = cells;
  for (let row = from; row < to; row++) {
    const value = values[row] as number;
    let length = 2;
    if (value === 0) {
      out.setUint16(at, (1 << 8) | ZERO);
    } else if (value < shortBelow && value > -shortBelow) {
      // Up to four base-100 digits go as one word. Rows of mostly small numbers take twice as long with writeAny.
      const size = Math.imul(value < 0 ? -value : value, padding);
      const upper = (size / 10_000) | 0;
      const word = ((DIGIT_PAIRS[upper] as number) << 16) | (DIGIT_PAIRS[size - Math.imul(upper, 10_000)] as number);
      const leading = Math.clz32(word) >> 3;
      length += (Math.clz32(word & -word) >> 3) + 1 - leading;
      out.setInt32(at + 2, (value > 0 ? word + 0x01010101 : 0x65656565 - word) << (leading << 3));
      if (value < 0) out.setUint8(at + length++, CLOSING);
      out.setUint16(at, ((length - 1) << 8) | ((topExponent - leading) ^ (value < 0 ? 0xff : 0)));
    } else {
      length = writeAny(whole, row, width, scale, out, at) - at;
    }
    starts[row] = at;
    lengths[row] = length;
    at = (at + length) | 0;
  }
};

/** Writes a number that is stored verbatim as ORACLE_NUMBER COUNTED. */
export function writeNumberText(text: string, out: DataView, at: number): number {
  const unfit = () => new UserError(`Oracle has no NUMBER ${text}`, "Leave the column out of the query");
  const decimal = parseDecimal(text);
  if (!decimal) throw unfit();
  const negative = decimal.unscaled < 0n;
  let rest = (negative ? -decimal.unscaled : decimal.unscaled) * (decimal.scale & 1 ? 10n : 1n);
  let fraction = (decimal.scale + 1) >> 1;
  for (; rest > 0n && rest % 100n === 0n; rest /= 100n) fraction--;
  let count = 0;
  for (; rest > 0n && count < MOST_DIGITS; rest /= 100n) digits[count++] = Number(rest % 100n);
  const exponent = BELOW_ONE + count - fraction;
  if (rest > 0n || (count > 0 && (exponent < ZERO || exponent > 0xff))) throw unfit();
  return writeDigits(count, fraction, negative, out, at);
}

/** A float's text without a decimal separator, because the loader would read one by the database's NLS settings. */
export function floatText(canonical: string): string {
  const [, whole, fraction = "", exponent = "0"] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(canonical) ?? [];
  if (whole === undefined) return canonical.replace("Infinity", "Inf");
  return `${whole}${fraction}E${Number(exponent) - fraction.length}`;
}
