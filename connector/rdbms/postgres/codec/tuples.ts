import type { ByteSink } from "../../../rows/byte-sink.ts";
import { type Cells, copyBytes, NULL_LENGTH } from "../../../rows/cells.ts";

/** A DataRow message is a COPY tuple behind its type byte and its length. */
const MESSAGE_PREFIX = 5;
const DATA_ROW = 0x44;

let cursors = new Int32Array(0);

function addSizes(sizes: Int32Array, { lengths }: Cells, from: number, to: number): void {
  for (let row = from; row < to; row++) sizes[row] = (sizes[row] as number) + Math.max(lengths[row] as number, 0);
}

/** Writes a column that is all null, or whose values all have 4 bytes or all have 8. */
function writeWords(
  offsets: Int32Array,
  { view, starts, lengths }: Cells,
  from: number,
  to: number,
  out: DataView,
): void {
  const length = (lengths[from] as number) | 0;
  const bytes = Math.max(length, 0);
  for (let row = from, start = (starts[from] as number) | 0; row < to; row++, start += bytes) {
    const at = offsets[row] as number;
    out.setInt32(at, length);
    if (bytes > 0) out.setInt32(at + 4, view.getInt32(start, true), true);
    if (bytes > 4) out.setInt32(at + 8, view.getInt32(start + 4, true), true);
    offsets[row] = at + 4 + bytes;
  }
}

/** Up to `spare` bytes after each field are yet to be written, so a short value can be copied by whole words. */
function writeColumn(offsets: Int32Array, cells: Cells, from: number, to: number, out: DataView, spare: number): void {
  const { view, starts, lengths } = cells;
  const lastSafeStart = view.byteLength - 12;
  for (let row = from; row < to; row++) {
    const at = ((offsets[row] as number) + 4) | 0;
    const length = lengths[row] as number;
    out.setInt32(at - 4, length);
    offsets[row] = length < 0 ? at : at + length;
    if (length <= 0) continue;
    const start = starts[row] as number;
    if (length > 12 || start > lastSafeStart || (-length & 3) > spare) {
      copyBytes(view, start, length, out, at);
      continue;
    }
    out.setInt32(at, view.getInt32(start, true), true);
    if (length > 4) out.setInt32(at + 4, view.getInt32(start + 4, true), true);
    if (length > 8) out.setInt32(at + 8, view.getInt32(start + 8, true), true);
  }
}

/** Writes each row as a count of fields, then each field behind its length. Going by column keeps the loops tight. */
export function writeTuples(columns: readonly Cells[], from: number, to: number, sink: ByteSink, asMessages: boolean) {
  if (cursors.length < to) cursors = new Int32Array(to);
  const head = asMessages ? MESSAGE_PREFIX + 2 : 2;
  const fixed = columns.reduce((size, { uniform = 0 }) => size + 4 + Math.max(uniform, 0), head);
  const offsets = cursors.fill(fixed, from, to);
  for (const cells of columns) if (cells.uniform === undefined) addSizes(offsets, cells, from, to);
  // Each row's size is replaced by the offset of its first field.
  let end = sink.length;
  for (let row = from; row < to; row++) {
    const size = offsets[row] as number;
    offsets[row] = end + head;
    end += size;
  }
  sink.reserve(end - sink.length + head);
  const out = sink.view;
  for (const [index, cells] of columns.entries()) {
    if (cells.uniform === NULL_LENGTH || cells.uniform === 4 || cells.uniform === 8)
      writeWords(offsets, cells, from, to, out);
    else writeColumn(offsets, cells, from, to, out, index < columns.length - 1 ? 4 : head);
  }
  for (let row = from, at = sink.length; row < to; at = offsets[row++] as number) {
    if (asMessages) {
      out.setUint8(at, DATA_ROW);
      out.setInt32(at + 1, (offsets[row] as number) - at - 1);
    }
    out.setInt16(at + head - 2, columns.length);
  }
  sink.length = end;
}
