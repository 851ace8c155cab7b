// Encoding has two steps. A form turns one column into each value's bytes, and a format lays those out as records.
import { type Batch, MAX_BATCH_ROWS, type Vector } from "./batch.ts";
import { ByteSink, viewOf } from "./byte-sink.ts";

export const NULL_LENGTH = -1;

/** One column's encoded values: row i has `lengths[i]` bytes of `view` from `starts[i]`, or NULL_LENGTH. */
export interface Cells {
  view: DataView;
  readonly starts: Int32Array;
  readonly lengths: Int32Array;
  /** Set where every row is known to have this length, and the values lie side by side. */
  uniform: number | undefined;
}

export const newCells = (rows = MAX_BATCH_ROWS): Cells => ({
  view: new DataView(new ArrayBuffer(0)),
  starts: new Int32Array(rows),
  lengths: new Int32Array(rows),
  uniform: undefined,
});

let nulls = newCells(0);

/** A column of at least this many nulls. */
export function nullCells(rows: number): Cells {
  if (nulls.lengths.length < rows) {
    nulls = newCells(rows);
    nulls.lengths.fill(NULL_LENGTH);
    nulls.uniform = NULL_LENGTH;
  }
  return nulls;
}

/** Fills in the cells of the rows from `from` up to `to`. Those of null rows are marked afterwards. */
export type ValueForm = (vector: Vector, cells: Cells, from: number, to: number) => void;

/** Writes one row's value at `at`, and gives where it ends. */
export type ValueWriter = (data: DataView, row: number, out: DataView, at: number) => number;

export const isNull = (validity: Uint8Array | undefined, row: number): boolean =>
  validity !== undefined && ((validity[row >> 3] as number) & (1 << (row & 7))) === 0;

function markNulls(cells: Cells, validity: Uint8Array, from: number, to: number): void {
  for (let row = from; row < to; row++) {
    if (validity[row >> 3] === 0xff) row |= 7;
    else if (isNull(validity, row)) {
      cells.lengths[row] = NULL_LENGTH;
      cells.uniform = undefined;
    }
  }
}

// Encoding is synchronous, so one scratch space serves every request.
const scratch = new ByteSink();
const pool: Cells[] = [];

/** Encodes each column in this form. The next call overwrites the cells. */
export function cellsOf(batch: Batch, from: number, to: number, form: ValueForm): Cells[] {
  scratch.clear();
  return batch.vectors.map((vector, index) => {
    const kept = pool[index];
    const cells = kept && kept.starts.length >= to ? kept : newCells(Math.max(to, MAX_BATCH_ROWS));
    pool[index] = cells;
    cells.uniform = undefined;
    form(vector, cells, from, to);
    if (vector.validity) markNulls(cells, vector.validity, from, to);
    return cells;
  });
}

/** Cells that are the vector's own bytes, for a type whose values differ in length. */
export const storedCells: ValueForm = (vector, cells, from, to) => {
  const { starts, lengths } = cells;
  const offsets = vector.offsets as Uint32Array;
  cells.view = viewOf(vector.data);
  starts.set(offsets.subarray(from, to), from);
  for (let row = from; row < to; row++) lengths[row] = (offsets[row + 1] as number) - (offsets[row] as number);
};

/** Gives the cells this much scratch space, and says where it starts. */
export function claimSpace(cells: Cells, bytes: number): number {
  scratch.reserve(bytes);
  cells.view = scratch.view;
  scratch.length += bytes;
  return scratch.length - bytes;
}

/** Claims scratch space for values that all have this width, and fills in their starts and lengths. */
export function claimUniform(cells: Cells, width: number, from: number, to: number): number {
  const base = claimSpace(cells, (to - from) * width);
  const { starts } = cells;
  for (let row = from, at = base; row < to; row++, at += width) starts[row] = at;
  cells.lengths.fill(width, from, to);
  cells.uniform = width;
  return base;
}

/** Cells that are the vector's values of this width, most significant byte first. */
export const bigEndianCells =
  (width: number): ValueForm =>
  (vector, cells, from, to) => {
    const base = claimUniform(cells, width, from, to);
    const copy = bytesAt(cells.view, base, (to - from) * width);
    copy.set(vector.data.subarray(from * width, to * width));
    if (width === 2) copy.swap16();
    if (width === 4) copy.swap32();
    if (width === 8) copy.swap64();
  };

/**
 * Cells made by a writer that needs at most `most` bytes a value, plus `extra` for all of them. The commonest types have
 * loops of their own instead, as the call costs more than their work.
 */
export const writtenCells =
  (most: number, write: ValueWriter, extra = 0): ValueForm =>
  (vector, cells, from, to) => {
    let at = claimSpace(cells, most * (to - from) + extra);
    const { view: out, starts, lengths } = cells;
    const { validity } = vector;
    const data = viewOf(vector.data);
    for (let row = from; row < to; row++) {
      if (isNull(validity, row)) continue;
      const end = write(data, row, out, at);
      starts[row] = at;
      lengths[row] = end - at;
      at = end;
    }
  };

const LONG_VALUE = 128;

/** Short values are copied word by word, which is several times faster than a call into the runtime. */
export function copyBytes(source: DataView, start: number, length: number, out: DataView, at: number): void {
  if (length < 4) {
    for (let index = 0; index < length; index++) out.setUint8(at + index, source.getUint8(start + index));
  } else if (length < LONG_VALUE) {
    const last = length - 4;
    for (let index = 0; index < last; index += 4) out.setInt32(at + index, source.getInt32(start + index, true), true);
    out.setInt32(at + last, source.getInt32(start + last, true), true);
  } else {
    // A plain array is cheaper to make than a Buffer.
    const bytes = new Uint8Array(source.buffer, source.byteOffset + start, length);
    new Uint8Array(out.buffer, out.byteOffset + at, length).set(bytes);
  }
}

export const bytesAt = (view: DataView, start: number, length: number): Buffer =>
  Buffer.from(view.buffer, view.byteOffset + start, length);

/** The bytes of all these rows' values. */
export function totalLength({ lengths }: Cells, from: number, to: number): number {
  let total = 0;
  for (let row = from; row < to; row++) total += Math.max(lengths[row] as number, 0);
  return total;
}
