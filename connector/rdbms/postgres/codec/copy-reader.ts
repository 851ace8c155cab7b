import type { Column, SqlType } from "../../../../rewrite/types.ts";
import { fromOrdinal } from "../../../../rewrite/values.ts";
import { type Batch, MAX_BATCH_ROWS, type Vector, widthOf } from "../../../rows/batch.ts";
import { ByteSink, viewOf } from "../../../rows/byte-sink.ts";
import { type Cells, NULL_LENGTH, newCells } from "../../../rows/cells.ts";
import { type Checksum, ChecksumAccumulator } from "../../../rows/checksum.ts";
import { Misfit } from "../../../rows/misfit.ts";
import { packCells, validityOfCells } from "../../../rows/vectors.ts";
import { COPY_HEADER, unifyNans } from "./copy-binary.ts";
import { numericReader, numericText, type ValueReader } from "./numeric.ts";
import { EPOCH_MICROS, readDate, readTimestamp } from "./times.ts";

/** A batch also ends at this size, so that wide rows cannot exhaust memory. */
const MOST_BATCH_BYTES = 2 * 1024 * 1024;

/** Finds the fields of a binary COPY stream, however it is cut into pieces. */
class CopyScanner {
  readonly columns: readonly Cells[];
  private readonly pending = new ByteSink();
  /** Where the next row starts. */
  private at = COPY_HEADER.length;
  private rows = 0;
  private ended = false;

  constructor(columns: number) {
    this.columns = Array.from({ length: columns }, () => newCells());
  }

  /** Yields a row count whenever `columns` holds a batch. The cells are valid until the next batch is asked for. */
  async *scan(source: AsyncIterable<Uint8Array>): AsyncGenerator<number, void> {
    const { pending } = this;
    for await (const piece of source) {
      pending.append(piece);
      while (this.fill()) {
        for (const cells of this.columns) cells.view = pending.view;
        yield this.rows;
        pending.buffer.copyWithin(0, this.at, pending.length);
        pending.length -= this.at;
        this.at = 0;
        this.rows = 0;
      }
    }
    if (!this.ended) throw new Error("The COPY stream stopped before its end");
  }

  /** Takes in the whole rows that have arrived, and says whether a batch is ready. */
  private fill(): boolean {
    const { columns } = this;
    const { view, length: end } = this.pending;
    while (this.rows < MAX_BATCH_ROWS && this.at < MOST_BATCH_BYTES) {
      const { rows: row } = this;
      let at = this.at + 2;
      if (at > end) return false;
      const fields = view.getInt16(at - 2);
      if (fields === -1) {
        this.ended = true;
        return row > 0;
      }
      if (fields !== columns.length) throw new Error(`A COPY row has ${fields} fields, not ${columns.length}`);
      for (let index = 0; index < fields; index++) {
        if (at + 4 > end) return false;
        const cells = columns[index] as Cells;
        const length = view.getInt32(at);
        cells.starts[row] = at + 4;
        cells.lengths[row] = length;
        at += 4 + Math.max(length, 0);
      }
      if (at > end) return false;
      this.at = at;
      this.rows++;
    }
    return true;
  }
}

const reversingReader =
  (width: number): ValueReader =>
  (source, at, data, row) => {
    if (width === 1) data.setUint8(row, source.getUint8(at));
    else if (width === 2) data.setInt16(row * 2, source.getInt16(at), true);
    else
      for (let word = 0; word < width; word += 4)
        data.setInt32((row + 1) * width - 4 - word, source.getInt32(at + word), true);
    // Only a uuid is this wide, and its top bit is stored flipped.
    if (width === 16) data.setUint8(row * 16 + 15, source.getUint8(at) ^ 0x80);
    return true;
  };

function readerOf(type: SqlType, width: number, scales: Uint8Array | undefined): ValueReader {
  if (type.kind === "decimal") return numericReader(type, scales);
  if (type.kind === "date") return readDate;
  return type.kind === "timestamp" || type.kind === "timestamptz" ? readTimestamp : reversingReader(width);
}

/** The calendar repeats after 400 years, so a timestamp too late to format is formatted that much earlier. */
const ERA_MICROS = 146_097n * 86_400_000_000n;

function misfitText(type: SqlType, source: DataView, at: number): string {
  if (type.kind === "decimal") return numericText(source, at);
  const eraEarlier = fromOrdinal(type, source.getBigInt64(at) + EPOCH_MICROS - ERA_MICROS);
  return eraEarlier.replace(/^\d+/, (year) => String(Number(year) + 400));
}

function decode(column: Column, cells: Cells, rows: number, rowsBefore: number): Vector {
  const { type } = column;
  const width = widthOf(type);
  if (width === undefined) return packCells(type, cells, rows);
  const { view, starts, lengths } = cells;
  const data = new Uint8Array(rows * width);
  const out = viewOf(data);
  const scales = type.kind === "decimal" && type.varyingScale ? new Uint8Array(rows) : undefined;
  const read = readerOf(type, width, scales);
  const sentWidth = type.kind === "decimal" ? undefined : width;
  for (let row = 0; row < rows; row++) {
    const length = lengths[row] as number;
    if (length === NULL_LENGTH) continue;
    if (length !== (sentWidth ?? length)) throw new Error(`Column ${column.name} did not arrive as a ${type.kind}`);
    const at = starts[row] as number;
    if (!read(view, at, out, row)) throw new Misfit(column, misfitText(type, view, at), rowsBefore + row);
  }
  return { type, data, scales, validity: validityOfCells(cells, rows) };
}

function addSourceBytes(checksum: ChecksumAccumulator, columns: readonly Column[], scanner: CopyScanner, rows: number) {
  for (const [index, { type }] of columns.entries()) {
    if (type.kind === "float") unifyNans(type.bits, scanner.columns[index] as Cells, 0, rows);
  }
  checksum.add(scanner.columns, rows);
}

/**
 * Decodes a binary COPY of these columns, in which verbatim columns come as text. The checksum takes the source's own
 * bytes before they are decoded, and several streams may share it.
 */
export async function* readCopy(
  source: AsyncIterable<Uint8Array>,
  columns: readonly Column[],
  checksum: ChecksumAccumulator,
): AsyncGenerator<Batch, void> {
  const scanner = new CopyScanner(columns.length);
  let before = 0;
  for await (const rows of scanner.scan(source)) {
    addSourceBytes(checksum, columns, scanner, rows);
    const vectors = columns.map((column, index) => decode(column, scanner.columns[index] as Cells, rows, before));
    yield { rows, vectors };
    before += rows;
  }
}

/** Takes the same checksum as readCopy, without decoding the rows. */
export async function checksumCopy(source: AsyncIterable<Uint8Array>, columns: readonly Column[]): Promise<Checksum> {
  const scanner = new CopyScanner(columns.length);
  const checksum = new ChecksumAccumulator(columns);
  for await (const rows of scanner.scan(source)) addSourceBytes(checksum, columns, scanner, rows);
  return checksum.result();
}
