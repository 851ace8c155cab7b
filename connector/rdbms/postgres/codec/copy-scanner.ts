import { MAX_BATCH_ROWS } from "../../../rows/batch.ts";
import { ByteSink } from "../../../rows/byte-sink.ts";
import { type Cells, newCells } from "../../../rows/cells.ts";
import { COPY_HEADER } from "./copy-binary.ts";

/** A batch also ends at this size, so that wide rows cannot exhaust memory. */
const MOST_BATCH_BYTES = 2 * 1024 * 1024;

/** Finds the fields of a binary COPY stream, however it is cut into pieces. */
export class CopyScanner {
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
