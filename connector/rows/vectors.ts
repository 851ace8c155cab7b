import type { SqlType } from "../../rewrite/types.ts";
import { type Batch, type Vector, widthOf } from "./batch.ts";
import { viewOf } from "./byte-sink.ts";
import { type Cells, copyBytes, isNull, NULL_LENGTH, newCells, totalLength } from "./cells.ts";

export function validityOf(rows: number, isNullAt: (row: number) => boolean): Uint8Array | undefined {
  let validity: Uint8Array | undefined;
  for (let row = 0; row < rows; row++) {
    if (!isNullAt(row)) continue;
    // The mask is padded to whole 64-bit words, because DuckDB reads it so.
    validity ??= new Uint8Array(Math.ceil(rows / 64) * 8).fill(0xff);
    validity[row >> 3] = (validity[row >> 3] as number) & ~(1 << (row & 7));
  }
  return validity;
}

export function validityOfCells({ lengths }: Cells, rows: number): Uint8Array | undefined {
  if (!lengths.subarray(0, rows).includes(NULL_LENGTH)) return undefined;
  return validityOf(rows, (row) => lengths[row] === NULL_LENGTH);
}

/** A vector of these cells' bytes, for a type whose values differ in length. */
export function packCells(type: SqlType, cells: Cells, rows: number): Vector {
  const { view, starts, lengths } = cells;
  const data = new Uint8Array(totalLength(cells, 0, rows));
  const out = viewOf(data);
  const offsets = new Uint32Array(rows + 1);
  for (let row = 0, at = 0; row < rows; row++) {
    const length = Math.max(lengths[row] as number, 0);
    copyBytes(view, starts[row] as number, length, out, at);
    at += length;
    offsets[row + 1] = at;
  }
  return { type, data, offsets, validity: validityOfCells(cells, rows) };
}

/** A batch of these rows, without run lengths. */
export function takeRows(batch: Batch, rows: readonly number[]): Batch {
  const cells = newCells(rows.length);
  const vectors = batch.vectors.map(({ type, data, validity, offsets, scales }): Vector => {
    const width = widthOf(type) ?? 0;
    cells.view = viewOf(data);
    for (const [index, row] of rows.entries()) {
      cells.starts[index] = offsets ? (offsets[row] as number) : row * width;
      cells.lengths[index] = offsets ? (offsets[row + 1] as number) - (offsets[row] as number) : width;
    }
    const packed = packCells(type, cells, rows.length);
    return {
      ...packed,
      offsets: offsets && packed.offsets,
      validity: validity && validityOf(rows.length, (index) => isNull(validity, rows[index] as number)),
      scales: scales && Uint8Array.from(rows, (row) => scales[row] as number),
    };
  });
  return { rows: rows.length, vectors };
}
