// A hash is two independent 32-bit lanes, and each lane is summed on its own. It finds accidents, not forgeries.
import type { Column } from "../../rewrite/types.ts";
import { MAX_BATCH_ROWS } from "./batch.ts";
import type { Cells } from "./cells.ts";

/** Order-independent sums of 64-bit hashes, in hex. Those of disjoint sets of rows add up. */
export interface Checksum {
  readonly rows: number;
  /** The sum over whole rows, so that values which swap rows are noticed. Absent once a column was added or dropped unread. */
  readonly whole?: string | undefined;
  /** By field. */
  readonly columns: Readonly<Record<string, string>>;
}

// These two are constants because V8 checks on every call that a declared function has not been replaced.
const mixFirst = (state: number): number => {
  const product = Math.imul(state, 0x85ebca6b);
  return product ^ (product >>> 15);
};

const mixSecond = (state: number): number => {
  const product = Math.imul(state, 0xc2b2ae35);
  return product ^ (product >>> 13);
};

const hexOf = (first: number, second: number): string =>
  [first, second].map((lane) => (lane >>> 0).toString(16).padStart(8, "0")).join("");

/** Sums the hashes of rows that arrive in any order. */
export class ChecksumAccumulator {
  private rows = 0;
  private readonly fields: readonly string[];
  /** Two lanes for each column, then two for whole rows. */
  private readonly sums: Int32Array;
  private rowLanes = new Int32Array(MAX_BATCH_ROWS * 2);

  constructor(columns: readonly Pick<Column, "field">[]) {
    this.fields = columns.map((column) => column.field);
    this.sums = new Int32Array(columns.length * 2 + 2);
  }

  add(columns: readonly Cells[], rows: number): void {
    if (this.rowLanes.length < rows * 2) this.rowLanes = new Int32Array(rows * 2);
    const lanes = this.rowLanes.fill(0, 0, rows * 2);
    for (const [index, cells] of columns.entries()) this.addColumn(index, cells, rows);
    let first = 0;
    let second = 0;
    for (let row = 0; row < rows; row++) {
      first = (first + mixFirst(mixSecond(mixFirst(lanes[row * 2] as number)))) | 0;
      second = (second + mixSecond(mixFirst(mixSecond(lanes[row * 2 + 1] as number)))) | 0;
    }
    this.addSums(this.fields.length, first, second);
    this.rows += rows;
  }

  result(): Checksum {
    const hexAt = (index: number) => hexOf(this.sums[index * 2] as number, this.sums[index * 2 + 1] as number);
    return {
      rows: this.rows,
      whole: hexAt(this.fields.length),
      columns: Object.fromEntries(this.fields.map((field, index) => [field, hexAt(index)])),
    };
  }

  private addColumn(index: number, { view, starts, lengths }: Cells, rows: number): void {
    const lanes = this.rowLanes;
    let firstSum = 0;
    let secondSum = 0;
    for (let row = 0; row < rows; row++) {
      // The length goes in first, which sets a null apart from every value.
      const length = lengths[row] as number;
      let first = Math.imul(length + 2, 0x9e3779b1);
      let second = Math.imul(length + 2, 0x27d4eb2f);
      let at = starts[row] as number;
      let left = length;
      for (; left > 4; left -= 4, at += 4) {
        const word = view.getInt32(at);
        first = mixFirst(first ^ word);
        second = mixSecond((second + word) | 0);
      }
      // The last word may overlap the one before it.
      let word = 0;
      if (length >= 4) word = view.getInt32(at + left - 4);
      else for (; left > 0; left--) word = (word << 8) | view.getUint8(at++);
      first = mixSecond(mixFirst(first ^ word));
      second = mixFirst(mixSecond((second + word) | 0));
      firstSum = (firstSum + first) | 0;
      secondSum = (secondSum + second) | 0;
      lanes[row * 2] = Math.imul(lanes[row * 2] as number, 0x9e3779b1) + first;
      lanes[row * 2 + 1] = Math.imul(lanes[row * 2 + 1] as number, 0x27d4eb2f) + second;
    }
    this.addSums(index, firstSum, secondSum);
  }

  private addSums(index: number, first: number, second: number): void {
    this.sums[index * 2] = (this.sums[index * 2] as number) + first;
    this.sums[index * 2 + 1] = (this.sums[index * 2 + 1] as number) + second;
  }
}

export const emptyChecksum = (columns: readonly Pick<Column, "field">[]): Checksum =>
  new ChecksumAccumulator(columns).result();

const lane = (hex: string, at: number) => Number.parseInt(hex.slice(at, at + 8), 16);

function combine(left: Checksum, right: Checksum, sign: 1 | -1): Checksum {
  const sum = (a: string, b = hexOf(0, 0)) => hexOf(lane(a, 0) + sign * lane(b, 0), lane(a, 8) + sign * lane(b, 8));
  const columns = Object.entries(left.columns).map(([field, hex]) => [field, sum(hex, right.columns[field])]);
  return {
    rows: left.rows + sign * right.rows,
    whole: left.whole && right.whole && sum(left.whole, right.whole),
    columns: Object.fromEntries(columns),
  };
}

/** The checksum of two disjoint sets of rows together. */
export const addChecksums = (left: Checksum, right: Checksum): Checksum => combine(left, right, 1);

/** The checksum of a set of rows without one of its parts. */
export const subtractChecksums = (all: Checksum, part: Checksum): Checksum => combine(all, part, -1);

/** The checksum of the same rows in these columns. Each new column has one value, and `constants` sum one row of each. */
export function withColumns(
  checksum: Checksum,
  columns: readonly Pick<Column, "field">[],
  constants: readonly Checksum[],
): Checksum {
  const { rows } = checksum;
  const repeated = (hex: string) => hexOf(Math.imul(lane(hex, 0), rows), Math.imul(lane(hex, 8), rows));
  const kept = Object.entries(checksum.columns).filter(([name]) => columns.some(({ field }) => field === name));
  const added = constants.flatMap((one) => Object.entries(one.columns).map(([field, hex]) => [field, repeated(hex)]));
  const isSame = added.length === 0 && kept.length === Object.keys(checksum.columns).length;
  return isSame ? checksum : { rows, columns: Object.fromEntries([...kept, ...added]) };
}

interface ChecksumDifference {
  /** How many more rows the first has. */
  readonly rows: number;
  /** The fields whose values differ. If there are none and the counts are equal, values have moved between rows. */
  readonly fields: readonly string[];
}

/** How two checksums differ, or undefined when both are of the same rows. */
export function compareChecksums(left: Checksum, right: Checksum): ChecksumDifference | undefined {
  const all = Object.keys({ ...left.columns, ...right.columns });
  const fields = all.filter((field) => left.columns[field] !== right.columns[field]);
  const same =
    left.rows === right.rows && (!left.whole || !right.whole || left.whole === right.whole) && fields.length === 0;
  return same ? undefined : { rows: left.rows - right.rows, fields };
}
