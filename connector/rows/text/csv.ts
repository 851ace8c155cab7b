import { TEXT } from "../../../rewrite/types.ts";
import type { ByteSink } from "../byte-sink.ts";
import { copyBytes } from "../cells.ts";
import type { RowFormat } from "../format.ts";
import { delimitedRows } from "./delimited.ts";
import { batchOf, type TextRow } from "./text-rows.ts";

const QUOTE = 0x22;
/** `\.`, which alone on a line ends PostgreSQL's reading. */
const END_MARKER = 0x5c2e;

function needsQuotes(source: DataView, start: number, length: number): boolean {
  for (let index = start; index < start + length; index++) {
    const byte = source.getUint8(index);
    if (byte === QUOTE || byte === 0x2c || byte === 0x0a || byte === 0x0d) return true;
  }
  return length === 0 || (length === 2 && source.getUint16(start) === END_MARKER);
}

const rows = delimitedRows(",", "", (source, start, length, out, at) => {
  if (!needsQuotes(source, start, length)) {
    copyBytes(source, start, length, out, at);
    return at + length;
  }
  let end = at;
  out.setUint8(end++, QUOTE);
  for (let index = start; index < start + length; index++) {
    const byte = source.getUint8(index);
    if (byte === QUOTE) out.setUint8(end++, QUOTE);
    out.setUint8(end++, byte);
  }
  out.setUint8(end++, QUOTE);
  return end;
});

const writeLines = (lines: readonly TextRow[], sink: ByteSink): void =>
  rows(batchOf(lines[0]?.map(() => TEXT) ?? [], lines), 0, lines.length, sink);

/** CSV with a header. A null is nothing at all, and the empty string is `""`. */
export const CSV: RowFormat = {
  header: (columns, sink) => writeLines([columns.map((column) => column.name)], sink),
  rows,
};

export function csvLines(lines: readonly TextRow[], sink: ByteSink): Buffer {
  writeLines(lines, sink);
  return sink.take();
}
