// Integers of 2, 4, 8 and 16 little-endian bytes, taken apart without BigInt.
export const WORD = 2 ** 32;

export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** What smallIntegers gives for a value that needs more than 31 bits and a sign. */
export const LARGE = -(2 ** 31);

let narrowed = new Int32Array(0);

/** These rows' values as 32-bit integers, by row number. The next call overwrites them. */
export function smallIntegers(data: Uint8Array, width: number, from: number, to: number): Int32Array {
  if (narrowed.length < to) narrowed = new Int32Array(to);
  const values = narrowed;
  if (width === 2) {
    values.set(new Int16Array(data.buffer, data.byteOffset + from * 2, to - from), from);
    return values;
  }
  const stride = width >> 2;
  const words = new Int32Array(data.buffer, data.byteOffset, to * stride);
  if (width === 4) return words;
  for (let row = from, at = from * stride; row < to; row++, at += stride) {
    const low = words[at] as number;
    const sign = low >> 31;
    const fits = words[at + 1] === sign && (width === 8 || (words[at + 2] === sign && words[at + 3] === sign));
    values[row] = fits ? low : LARGE;
  }
  return values;
}

/** The absolute value of an integer, which long division turns into digits, and long multiplication builds from them. */
export class Magnitude {
  negative = false;
  private readonly words = new Uint32Array(4);
  private used = 0;

  load(data: DataView, row: number, width: number): void {
    this.negative = data.getInt8((row + 1) * width - 1) < 0;
    this.used = Math.ceil(width / 4);
    let carry = 1;
    for (let index = 0; index < this.used; index++) {
      const word = width === 2 ? data.getInt16(row * 2, true) : data.getInt32(row * width + index * 4, true);
      this.words[index] = this.negative ? ~word + carry : word;
      if (word !== 0) carry = 0;
    }
    this.trim();
  }

  clear(negative: boolean): void {
    this.negative = negative;
    this.used = 0;
  }

  /** Stores it in 8 or 16 bytes, which must have room for it. */
  store(data: DataView, row: number, width: number): void {
    let carry = 1;
    for (let index = 0; index < width / 4; index++) {
      const word = index < this.used ? (this.words[index] as number) | 0 : 0;
      data.setInt32(row * width + index * 4, this.negative ? ~word + carry : word, true);
      if (word !== 0) carry = 0;
    }
  }

  /** Multiplies in place, and adds. A factor and an addend of up to a million keep every step exact in a double. */
  multiplyAdd(factor: number, addend: number): void {
    let carry = addend;
    for (let index = 0; index < this.used; index++) {
      const part = (this.words[index] as number) * factor + carry;
      this.words[index] = part;
      carry = Math.floor(part / WORD);
    }
    if (carry > 0) this.words[this.used++] = carry;
  }

  get isZero(): boolean {
    return this.used === 0;
  }

  /** Divides in place and gives the remainder. A divisor of up to a million keeps every step exact in a double. */
  divide(divisor: number): number {
    let remainder = 0;
    for (let index = this.used - 1; index >= 0; index--) {
      const part = remainder * WORD + (this.words[index] as number);
      const quotient = Math.floor(part / divisor);
      this.words[index] = quotient;
      remainder = part - quotient * divisor;
    }
    this.trim();
    return remainder | 0;
  }

  private trim(): void {
    while (this.used > 0 && this.words[this.used - 1] === 0) this.used--;
  }
}

export function storeInteger(data: DataView, row: number, width: number, value: bigint): void {
  for (let byte = 0; byte < width; byte += 2) {
    data.setUint16(row * width + byte, Number(BigInt.asUintN(16, value >> BigInt(byte * 8))), true);
  }
}

/** Stores a value that a double holds exactly, without the cost of a BigInt. */
export function storeSafeInteger(data: DataView, row: number, width: number, value: number): void {
  const at = row * width;
  if (width === 2) data.setInt16(at, value, true);
  else data.setInt32(at, value | 0, true);
  if (width < 8) return;
  const high = Math.floor(value / WORD) | 0;
  data.setInt32(at + 4, high, true);
  for (let word = 8; word < width; word += 4) data.setInt32(at + word, high >> 31, true);
}
