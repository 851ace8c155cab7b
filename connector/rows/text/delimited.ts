import type { Batch } from "../batch.ts";
import type { ByteSink } from "../byte-sink.ts";
import { cellsOf, copyBytes, NULL_LENGTH, totalLength } from "../cells.ts";
import { writeAscii } from "./digits.ts";
import { textForm } from "./form.ts";

/** Writes a value so that it cannot be taken for a delimiter or a null, in at most twice its bytes and two more. */
type Escape = (source: DataView, start: number, length: number, out: DataView, at: number) => number;

/** An encoder of lines of canonical text. */
export const delimitedRows =
  (delimiter: string, nullText: string, escapeValue: Escape) =>
  (batch: Batch, from: number, to: number, sink: ByteSink): void => {
    const columns = cellsOf(batch, from, to, textForm).map((cells, index) => ({
      cells,
      // Numbers and times hold nothing to escape.
      needsEscaping: batch.vectors[index]?.offsets !== undefined,
    }));
    const bytes = columns.reduce((sum, { cells }) => sum + totalLength(cells, from, to), 0);
    sink.reserve(2 * bytes + (to - from) * (3 * columns.length + 1));
    const out = sink.view;
    const separator = delimiter.charCodeAt(0);
    let at = sink.length;
    for (let row = from; row < to; row++) {
      for (const { cells, needsEscaping } of columns) {
        const start = cells.starts[row] as number;
        const length = cells.lengths[row] as number;
        if (length === NULL_LENGTH) at = writeAscii(nullText, out, at);
        else if (needsEscaping) at = escapeValue(cells.view, start, length, out, at);
        else {
          copyBytes(cells.view, start, length, out, at);
          at += length;
        }
        out.setUint8(at++, separator);
      }
      if (columns.length > 0) at--;
      out.setUint8(at++, 0x0a);
    }
    sink.length = at;
  };
