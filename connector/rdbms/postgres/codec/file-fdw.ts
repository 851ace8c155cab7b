// Binary COPY as the parallel views read it. Each row starts with one more field, of an enum with a single label:
// null in a row of data, the label in a row of padding, and the cause in a row that reports a failure. PostgreSQL
// rejects that as an enum value, which fails the statement on the spot and shows the cause to its client.
import { TEXT } from "../../../../rewrite/types.ts";
import { ByteSink } from "../../../rows/byte-sink.ts";
import { nullCells } from "../../../rows/cells.ts";
import type { RowFormat } from "../../../rows/format.ts";
import { batchOf } from "../../../rows/text/text-rows.ts";
import { binaryCells, COPY_BINARY, COPY_HEADER } from "./copy-binary.ts";
import { writeTuples } from "./tuples.ts";

export const PADDING_LABEL = "none";

/** More than PostgreSQL's read buffer and a pipe hold together. */
const PRELUDE_BYTES = 160 * 1024;

/**
 * The header, then padding. Every process of a parallel plan opens every bucket's program and reads its header, but
 * only one reads on. With this written first, the others never get as far as starting a request.
 */
export function prelude(columns: number): Buffer {
  const types = Array.from({ length: columns + 1 }, () => TEXT);
  const padding = batchOf(types, [[PADDING_LABEL]]);
  const sink = new ByteSink();
  sink.append(COPY_HEADER);
  while (sink.length < PRELUDE_BYTES) COPY_BINARY.rows(padding, 0, 1, sink);
  return sink.take();
}

/** What follows the prelude. */
export const FILE_FDW: RowFormat = {
  ...COPY_BINARY,
  header() {},
  rows: (batch, from, to, sink) => writeTuples([nullCells(to), ...binaryCells(batch, from, to)], from, to, sink, false),
};
