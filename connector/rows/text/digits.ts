import { widestScaleOf } from "../../../rewrite/expressions/ranges.ts";
import { widthOf } from "../batch.ts";
import { viewOf } from "../byte-sink.ts";
import { type Cells, claimSpace, type ValueForm } from "../cells.ts";
import { LARGE, Magnitude, POWERS_OF_TEN, smallIntegers } from "../integers.ts";

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;

/** The four characters of each number below 10,000, as one little-endian word. */
const QUADS = Int32Array.from({ length: 10_000 }, (_, value) => {
  const digit = (unit: number) => ZERO + (Math.floor(value / unit) % 10);
  return digit(1000) | (digit(100) << 8) | (digit(10) << 16) | (digit(1) << 24);
});

export function writeAscii(text: string, out: DataView, at: number): number {
  for (let index = 0; index < text.length; index++) out.setUint8(at + index, text.charCodeAt(index));
  return at + text.length;
}

// The digit writers store whole words, so they may touch three bytes past the end that they give.
function writeQuad(value: number, digits: number, out: DataView, at: number): number {
  out.setInt32(at, (QUADS[value] as number) >> (32 - digits * 8), true);
  return at + digits;
}

/** Writes exactly this many digits, up to twelve, with zeros in front. */
export function writePadded(value: number, digits: number, out: DataView, at: number): number {
  return digits <= 4 ? writeQuad(value, digits, out, at) : writeLongPadded(value, digits, out, at);
}

function writeLongPadded(value: number, digits: number, out: DataView, at: number): number {
  const high = (value / 10_000) | 0;
  return writeQuad(value - high * 10_000, 4, out, writePadded(high, digits - 4, out, at));
}

const DIGIT_COUNTS = Uint8Array.from(QUADS, (_, value) => String(value).length);

function writeUnsigned(value: number, out: DataView, at: number): number {
  if (value < 10_000) return writeQuad(value, DIGIT_COUNTS[value] as number, out, at);
  const high = (value / 10_000) | 0;
  if (high >= 10_000) return writeLongPadded(value, value < 1e9 ? 9 : 10, out, at);
  return writeQuad(value - high * 10_000, 4, out, writeQuad(high, DIGIT_COUNTS[high] as number, out, at));
}

/** Writes a number of up to 31 bits and a sign, with its last `scale` digits, at most twelve, behind the point. */
export function writeScaled(value: number, scale: number, out: DataView, at: number): number {
  let end = at;
  if (value < 0) out.setUint8(end++, MINUS);
  const magnitude = Math.abs(value) | 0;
  const unit = POWERS_OF_TEN[scale] as number;
  const whole = scale === 0 ? magnitude : (magnitude / unit) | 0;
  end = writeUnsigned(whole, out, end);
  if (scale === 0) return end;
  out.setUint8(end, POINT);
  return writePadded((magnitude - whole * unit) | 0, scale, out, end + 1);
}

const magnitude = new Magnitude();
const DIGITS_END = 40;
const digits = new DataView(new ArrayBuffer(DIGITS_END));

function writeLarge(scale: number, out: DataView, at: number): number {
  let first = DIGITS_END;
  while (!magnitude.isZero || DIGITS_END - first <= scale) {
    first -= 4;
    writeQuad(magnitude.divide(10_000), 4, digits, first);
  }
  const point = DIGITS_END - scale;
  while (first < point - 1 && digits.getUint8(first) === ZERO) first++;
  let end = at;
  if (magnitude.negative) out.setUint8(end++, MINUS);
  for (let index = first; index < DIGITS_END; index++) {
    if (index === point) out.setUint8(end++, POINT);
    out.setUint8(end++, digits.getUint8(index));
  }
  return end;
}

const MOST_NUMBER_BYTES = 44;

/**
 * Writes rows while they are not negative and have at most eight digits before the point and four behind it, as most
 * have. Gives the first row that it did not write.
 */
function writeShortRows(
  values: Int32Array,
  scale: number,
  cells: Cells,
  from: number,
  to: number,
  start: number,
): number {
  const { view: out, starts, lengths } = cells;
  const unit = (POWERS_OF_TEN[scale] as number) | 0;
  for (let row = from, at = start; row < to; row++) {
    const value = values[row] as number;
    const whole = (value / unit) | 0;
    if (value < 0 || whole >= 1e8) return row;
    const high = (whole / 10_000) | 0;
    const leading = high === 0 ? whole : high;
    let end = writeQuad(leading, DIGIT_COUNTS[leading] as number, out, at);
    if (high !== 0) end = writeQuad(whole - high * 10_000, 4, out, end);
    if (scale > 0) {
      out.setUint8(end, POINT);
      end = writeQuad(value - Math.imul(whole, unit), scale, out, end + 1);
    }
    starts[row] = at;
    lengths[row] = end - at;
    at = end;
  }
  return to;
}

/** The text of integers and decimals. */
export const numberCells: ValueForm = ({ type, data, scales }, cells, from, to) => {
  const width = widthOf(type) as number;
  const scale = type.kind === "decimal" ? type.scale : 0;
  const values = smallIntegers(data, width, from, to);
  const whole = viewOf(data);
  const zeros = widestScaleOf(type) - scale;
  let at = claimSpace(cells, (MOST_NUMBER_BYTES + zeros) * (to - from));
  const { view: out, starts, lengths } = cells;
  let row = scale <= 4 && zeros === 0 ? writeShortRows(values, scale, cells, from, to, at) : from;
  for (at += MOST_NUMBER_BYTES * (row - from); row < to; row++) {
    const value = values[row] as number;
    const small = value !== LARGE && scale <= 12;
    if (!small) magnitude.load(whole, row, width);
    let end = small ? writeScaled(value, scale, out, at) : writeLarge(scale, out, at);
    for (let added = 0; added < zeros; added++) out.setUint8(end++, ZERO);
    starts[row] = at;
    lengths[row] = end - at;
    at = end;
  }
  if (!scales || scale === 0) return;
  // Cuts the zeros that lie beyond each value's own scale, and a point that nothing follows.
  for (let row = from; row < to; row++) lengths[row] = (lengths[row] as number) - scale - zeros + (scales[row] || -1);
};
