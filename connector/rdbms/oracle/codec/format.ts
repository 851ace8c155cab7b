import type { DeclaredColumn } from "../../../../rewrite/oracle/column-types.ts";
import { quoteName } from "../../../../rewrite/quote.ts";
import { UserError } from "../../../errors.ts";
import type { Batch } from "../../../rows/batch.ts";
import { type ByteSink, viewOf } from "../../../rows/byte-sink.ts";
import { type Cells, cellsOf, copyBytes, nullCells } from "../../../rows/cells.ts";
import type { RowFormat } from "../../../rows/format.ts";
import { RUN_COLUMN } from "../session/names.ts";
import { type Field, PRESENT_MARK, type RecordLayout, recordLayout } from "./fields.ts";
import { formOf } from "./forms.ts";

/** The most rows that one record may stand for. A view repeats it with CONNECT BY, whose memory grows with them. */
export const LONGEST_ORACLE_RUN = 10_000;

function writeLength(length: number, digits: number, out: DataView, at: number): void {
  for (let place = at + digits - 1, rest = length; place >= at; place--) {
    const upper = (rest / 10) | 0;
    out.setUint8(place, 0x30 + rest - upper * 10);
    rest = upper;
  }
}

const tooLong = (what: string, bytes: number, most: number) =>
  new UserError(`${what} has ${bytes} bytes, and Oracle reads ${most}`, "Leave the long values out of the query");

function addSizes(sizes: Int32Array, field: Field, { lengths }: Cells, from: number, to: number): void {
  const { most, fixed } = field;
  const frame = (field.digits + Number(field.marked)) | 0;
  const absent = field.absent.length | 0;
  for (let row = from; row < to; row++) {
    const length = lengths[row] as number;
    if (length > most) throw tooLong(`A value of ${quoteName(field.column.name)}`, length, most);
    sizes[row] = (sizes[row] as number) + (length < 0 || fixed ? absent : frame + length);
  }
}

function writeFramed(positions: Int32Array, field: Field, cells: Cells, from: number, to: number, out: DataView): void {
  const { view, starts, lengths } = cells;
  const { digits, fixed, marked, most } = field;
  const [absent, absentLength] = [viewOf(field.absent), field.absent.length];
  for (let row = from; row < to; row++) {
    let at = positions[row] as number;
    const length = lengths[row] as number;
    if (length < 0) {
      copyBytes(absent, 0, absentLength, out, at);
      positions[row] = at + absentLength;
      continue;
    }
    if (marked) out.setUint8(at++, PRESENT_MARK.charCodeAt(0));
    if (digits > 0) writeLength(length, digits, out, at);
    at += digits;
    copyBytes(view, starts[row] as number, length, out, at);
    if (fixed) copyBytes(absent, 0, most - length, out, at + length);
    positions[row] = at + (fixed ? most : length);
  }
}

// Writes numbers and dates, which have no frame and at least two bytes. Most are copied as two halves that may overlap.
// Rows of six numbers and a date take about 10% longer to encode with writeFramed.
function writeBare(positions: Int32Array, field: Field, cells: Cells, from: number, to: number, out: DataView): void {
  const { view, starts, lengths } = cells;
  const absent = viewOf(field.absent);
  for (let row = from; row < to; row++) {
    const at = positions[row] as number;
    const start = starts[row] as number;
    let length = lengths[row] as number;
    if (length < 0) {
      length = absent.byteLength;
      copyBytes(absent, 0, length, out, at);
    } else if (length < 4) {
      out.setInt16(at, view.getInt16(start, true), true);
      out.setInt16(at + length - 2, view.getInt16(start + length - 2, true), true);
    } else if (length <= 8) {
      out.setInt32(at, view.getInt32(start, true), true);
      out.setInt32(at + length - 4, view.getInt32(start + length - 4, true), true);
    } else {
      copyBytes(view, start, length, out, at);
    }
    positions[row] = at + length;
  }
}

let cursors = new Int32Array(0);

/** Writes one column at a time, so that each inner loop handles one kind of field. */
function writeRecords(layout: RecordLayout, columns: readonly Cells[], from: number, to: number, sink: ByteSink) {
  if (cursors.length < to) cursors = new Int32Array(to);
  const positions = cursors.fill(0, from, to);
  const { fields, digits, most } = layout;
  for (const [index, cells] of columns.entries()) addSizes(positions, fields[index] as Field, cells, from, to);
  let bytes = 0;
  for (let row = from; row < to; row++) bytes += digits + (positions[row] as number);
  sink.reserve(bytes);
  const out = sink.view;
  // From here on, `positions` holds where each record's next field goes, and no longer the record's size.
  for (let row = from, at = sink.length; row < to; row++) {
    const size = positions[row] as number;
    if (size > most) throw tooLong("A row", size, most);
    writeLength(size, digits, out, at);
    positions[row] = at + digits;
    at += digits + size;
  }
  for (const [index, cells] of columns.entries()) {
    const field = fields[index] as Field;
    (field.digits > 0 || field.fixed ? writeFramed : writeBare)(positions, field, cells, from, to, out);
  }
  sink.length += bytes;
}

/**
 * Records for an external table of these columns, as `loaderDefinition` describes it. Batches hold only the `sent`
 * columns, in order. The others go as nulls, and a record ends after the last column that is sent.
 */
export function oracleFormat(
  columns: readonly DeclaredColumn[],
  sent: readonly DeclaredColumn[],
  runLengths: boolean,
): RowFormat {
  const layout = recordLayout(columns, runLengths);
  const given = runLengths ? [...sent, RUN_COLUMN] : sent;
  const places = layout.fields.map(({ column }) => given.indexOf(column));
  const fields = given.map((column) => layout.fields.find((field) => field.column === column) as Field);
  // Oracle's manual does not say that a record may be empty, so the first field is always written.
  const kept = places.slice(0, Math.max(places.findLastIndex((place) => place >= 0) + 1, 1));
  return {
    rows(batch: Batch, from, to, sink) {
      let index = 0;
      const cells = cellsOf(batch, from, to, (vector, ...rest) =>
        formOf(fields[index++] as Field, vector)(vector, ...rest),
      );
      const filled = kept.map((place) => cells[place] ?? nullCells(to));
      writeRecords(layout, filled, from, to, sink);
    },
  };
}
