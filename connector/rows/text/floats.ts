// PostgreSQL prints the shortest decimal that lies strictly nearer to the float than to its neighbours. JavaScript
// also accepts one that lies halfway, such as 1e23, and cannot print a 32-bit float at all.
import type { ValueWriter } from "../cells.ts";
import { POWERS_OF_TEN } from "../integers.ts";
import { writeAscii, writeScaled } from "./digits.ts";

export const MOST_FLOAT_BYTES = 28;

const bits = new DataView(new ArrayBuffer(8));

/** How far a positive float lies from its neighbours. */
function gapsAround(value: number, size: 32 | 64): { below: number; above: number } {
  bits.setFloat64(0, value);
  const exponent = (bits.getUint16(0) >> 4) - 1023;
  const least = size === 32 ? -126 : -1022;
  const above = 2 ** (Math.max(exponent, least) - (size === 32 ? 23 : 52));
  return { below: value === 2 ** exponent && exponent > least ? above / 2 : above, above };
}

/** Enough to make a quarter of the smallest 32-bit float a whole number. */
const FRACTION_BITS = 151n;

const fixedPoint = (value: number): bigint =>
  Number.isInteger(value) ? BigInt(value) << FRACTION_BITS : BigInt(value * 2 ** Number(FRACTION_BITS));

/** The shortest decimal, in the form of toExponential. It works for any 32-bit float and for 64-bit floats that are whole. */
function shortestExponential(value: number, size: 32 | 64): string {
  const { below, above } = gapsAround(value, size);
  const exact = fixedPoint(value);
  const [low, high] = [exact - fixedPoint(below / 2), exact + fixedPoint(above / 2)];
  for (let power = Math.floor(Math.log10(above)) + 1; ; power--) {
    const times = 10n ** BigInt(Math.max(-power, 0));
    const unit = (10n ** BigInt(Math.max(power, 0))) << FRACTION_BITS;
    const [first, last] = [(low * times) / unit + 1n, (high * times - 1n) / unit];
    if (first > last) continue;
    const halfUp = exact * times + unit / 2n;
    const nearest = halfUp % unit === 0n ? (halfUp / unit) & ~1n : halfUp / unit;
    const digits = String(nearest < first ? first : nearest > last ? last : nearest);
    const fraction = `.${digits.slice(1)}`.replace(/\.?0*$/, "");
    const exponent = power + digits.length - 1;
    return `${digits[0]}${fraction}e${exponent < 0 ? "" : "+"}${exponent}`;
  }
}

function floatText(value: number, size: 32 | 64): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? "-0" : "0";
  if (value < 0) return `-${floatText(-value, size)}`;
  const text = size === 64 && value < 2 ** 53 ? value.toExponential() : shortestExponential(value, size);
  const shown = Number(text);
  return shown >= 1e-4 && shown < (size === 32 ? 1e6 : 1e15) ? String(shown) : text.replace(/(?<=e.)\d$/, "0$&");
}

export const writeDouble: ValueWriter = (data, row, out, at) => {
  const value = data.getFloat64(row * 8, true);
  const magnitude = Math.abs(value);
  if (!(magnitude >= 1e-4 && magnitude < 1e15)) return writeAscii(floatText(value, 64), out, at);
  // Most stored doubles are short decimals, and no two decimals of nine digits read as the same double.
  for (let scale = 0, unit = 1; scale <= 6 && magnitude * unit < 1e9; scale++, unit *= 10) {
    const unscaled = Math.round(value * unit);
    if (unscaled / unit === value) return writeScaled(unscaled | 0, scale, out, at);
  }
  return writeAscii(String(value), out, at);
};

export const writeReal: ValueWriter = (data, row, out, at) => {
  const value = data.getFloat32(row * 4, true);
  const magnitude = Math.abs(value);
  if (!(magnitude >= 1e-3 && magnitude < 1e6)) return writeAscii(floatText(value, 32), out, at);
  // This is shortestExponential's search without BigInt, since in this range each product is exact in a double.
  const pattern = data.getInt32(row * 4, true) & 0x7fffffff;
  bits.setInt32(0, pattern - 1);
  bits.setInt32(4, pattern + 1);
  const low = (magnitude + bits.getFloat32(0)) / 2;
  const high = (magnitude + bits.getFloat32(4)) / 2;
  for (let scale = 0; ; scale++) {
    const times = POWERS_OF_TEN[scale] as number;
    const first = Math.floor(low * times) + 1;
    const last = Math.ceil(high * times) - 1;
    if (first > last) continue;
    const halfUp = magnitude * times + 0.5;
    const nearest = Number.isInteger(halfUp) ? halfUp & ~1 : Math.floor(halfUp);
    return writeScaled((Math.sign(value) * Math.min(Math.max(nearest, first), last)) | 0, scale, out, at);
  }
};
