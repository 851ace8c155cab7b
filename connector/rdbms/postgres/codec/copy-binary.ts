import type { Column } from "../../../../rewrite/types.ts";
import { type Batch, type Vector, widthOf } from "../../../rows/batch.ts";
import {
  bigEndianCells,
  type Cells,
  cellsOf,
  NULL_LENGTH,
  storedCells,
  type ValueForm,
  type ValueWriter,
  writtenCells,
} from "../../../rows/cells.ts";
import { type Checksum, ChecksumAccumulator } from "../../../rows/checksum.ts";
import type { RowFormat } from "../../../rows/format.ts";
import { numericCells } from "./numeric.ts";
import { dateCells, writeTimestamp } from "./times.ts";
import { writeTuples } from "./tuples.ts";

/** Binary COPY's header: the signature, no flags and no extension area. */
export const COPY_HEADER = Buffer.from("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", "latin1");
const COPY_TRAILER = Buffer.of(0xff, 0xff);

const writeUuid: ValueWriter = (data, row, out, at) => {
  for (let word = 0; word < 16; word += 4) {
    out.setInt32(at + word, data.getInt32(row * 16 + 12 - word, true) ^ (word === 0 ? 1 << 31 : 0));
  }
  return at + 16;
};

/** Gives every NaN the same bits. SQL cannot tell them apart, so a checksum must not either. */
export function unifyNans(bits: 32 | 64, { view, starts, lengths }: Cells, from: number, to: number): void {
  for (let row = from; row < to; row++) {
    const at = starts[row] as number;
    if (lengths[row] === NULL_LENGTH || !Number.isNaN(bits === 32 ? view.getFloat32(at) : view.getFloat64(at)))
      continue;
    if (bits === 32) view.setUint32(at, 0x7fc0_0000);
    else view.setBigUint64(at, 0x7ff8n << 48n);
  }
}

function formOf({ type }: Vector): ValueForm {
  switch (type.kind) {
    case "boolean":
    case "integer":
    case "float":
    case "time":
      return bigEndianCells(widthOf(type) as number);
    case "decimal":
      return numericCells;
    case "date":
      return dateCells;
    case "timestamp":
    case "timestamptz":
      return writtenCells(8, writeTimestamp);
    case "uuid":
      return writtenCells(16, writeUuid);
    case "text":
    case "bytes":
    case "verbatim":
      return storedCells;
  }
}

/** Encodes values as PostgreSQL's own send functions do. A verbatim value goes as text. */
const binaryForm: ValueForm = (vector, cells, from, to) => {
  formOf(vector)(vector, cells, from, to);
  if (vector.type.kind === "float") unifyNans(vector.type.bits, cells, from, to);
};

export const binaryCells = (batch: Batch, from: number, to: number): Cells[] => cellsOf(batch, from, to, binaryForm);

export const COPY_BINARY: RowFormat = {
  header: (_, sink) => sink.append(COPY_HEADER),
  rows: (batch, from, to, sink) => writeTuples(binaryCells(batch, from, to), from, to, sink, false),
  trailer: (sink) => sink.append(COPY_TRAILER),
};

/** Checksums rows as they would be sent, so that a match with the source proves the reader, files and encoder. */
export async function checksumBatches(
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  columns: readonly Column[],
): Promise<Checksum> {
  const checksum = new ChecksumAccumulator(columns);
  for await (const batch of batches) checksum.add(binaryCells(batch, 0, batch.rows), batch.rows);
  return checksum.result();
}
