import { BIGINT, BYTES } from "../../rewrite/types.ts";
import { failRequest } from "../errors.ts";
import type { Batch } from "../rows/batch.ts";
import { viewOf } from "../rows/byte-sink.ts";
import { isNull } from "../rows/cells.ts";
import { inTypes } from "../rows/text/text-rows.ts";

/**
 * Turns a column of integers into one row with one `bytea`, in which each has set the bit `abs(value % bits)`. Bits are
 * counted as PostgreSQL's `get_bit` counts them, from each byte's lowest.
 */
export async function* asKeyBitmap(batches: AsyncIterable<Batch>, bits: number): AsyncGenerator<Batch, void> {
  const bitmap = new Uint8Array(Math.ceil(bits / 8));
  for await (const { rows, vectors } of inTypes(batches, [BIGINT])) {
    const [keys, another] = vectors;
    if (keys?.type.kind !== "integer" || another) return failRequest("a bitmap is made of one column of integers");
    const view = viewOf(keys.data);
    const remainderAt = {
      16: (row: number) => view.getInt16(row * 2, true) % bits,
      32: (row: number) => view.getInt32(row * 4, true) % bits,
      64: (row: number) => Number(view.getBigInt64(row * 8, true) % BigInt(bits)),
    }[keys.type.bits];
    for (let row = 0; row < rows; row++) {
      if (isNull(keys.validity, row)) continue;
      const bit = Math.abs(remainderAt(row));
      bitmap[bit >> 3] = (bitmap[bit >> 3] as number) | (1 << (bit & 7));
    }
  }
  yield { rows: 1, vectors: [{ type: BYTES, data: bitmap, offsets: Uint32Array.of(0, bitmap.length) }] };
}
