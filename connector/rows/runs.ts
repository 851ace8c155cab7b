import { BIGINT } from "../../rewrite/types.ts";
import { type Batch, MAX_BATCH_ROWS, type Vector, widthOf } from "./batch.ts";
import { viewOf } from "./byte-sink.ts";
import { isNull } from "./cells.ts";
import { takeRows } from "./vectors.ts";

export const LONGEST_RUN = 2 ** 32 - 1;

type SameRows = (left: number, right: number) => boolean;

/** Compares stored bytes and scales, so values that are equal but print differently (0 and -0, 1.5 and 1.50) differ. */
function sameValues(left: Vector, right: Vector): SameRows {
  const [leftData, rightData] = [viewOf(left.data), viewOf(right.data)];
  const width = widthOf(left.type) ?? 0;
  const startOf = ({ offsets }: Vector, row: number) => (offsets ? (offsets[row] as number) : row * width);
  return (leftRow, rightRow) => {
    const absent = isNull(left.validity, leftRow);
    if (absent !== isNull(right.validity, rightRow)) return false;
    if (absent) return true;
    if (left.scales?.[leftRow] !== right.scales?.[rightRow]) return false;
    const leftAt = startOf(left, leftRow);
    const rightAt = startOf(right, rightRow);
    const length = startOf(left, leftRow + 1) - leftAt;
    if (length !== startOf(right, rightRow + 1) - rightAt) return false;
    for (let byte = 0; byte < length; byte++) {
      if (leftData.getUint8(leftAt + byte) !== rightData.getUint8(rightAt + byte)) return false;
    }
    return true;
  };
}

function sameRows(left: Batch, right: Batch): SameRows {
  const columns = left.vectors.map((vector, index) => sameValues(vector, right.vectors[index] as Vector));
  return (leftRow, rightRow) => columns.every((same) => same(leftRow, rightRow));
}

type RunBatch = Batch & { readonly runLengths: Uint32Array };

/** Gives equal consecutive rows once, with their count. Each batch is held back until its last run has ended. */
export async function* collapseRuns(batches: AsyncIterable<Batch> | Iterable<Batch>): AsyncGenerator<RunBatch, void> {
  let held: RunBatch | undefined;
  for await (const batch of batches) {
    const same = sameRows(batch, batch);
    const heads: number[] = [];
    const counts = new Uint32Array(batch.rows);
    // The run in progress, which at first is the last of the held batch.
    let run = held?.runLengths.subarray(-1) ?? counts;
    let place = 0;
    for (let row = 0; row < batch.rows; row++) {
      const count = batch.runLengths?.[row] ?? 1;
      const repeats = row > 0 ? same(row - 1, row) : held !== undefined && sameRows(held, batch)(held.rows - 1, 0);
      if (!repeats || (run[place] as number) + count > LONGEST_RUN) {
        run = counts;
        place = heads.push(row) - 1;
      }
      run[place] = (run[place] as number) + count;
    }
    if (heads.length === 0) continue;
    if (held) yield held;
    const kept = heads.length === batch.rows ? batch : takeRows(batch, heads);
    held = { ...kept, runLengths: counts.subarray(0, heads.length) };
  }
  if (held) yield held;
}

/** Repeats each row as often as its run length says. */
export async function* expandRuns(batches: AsyncIterable<Batch> | Iterable<Batch>): AsyncGenerator<Batch, void> {
  for await (const batch of batches) {
    if (!batch.runLengths) {
      yield batch;
      continue;
    }
    const rows: number[] = [];
    for (const [row, count] of batch.runLengths.entries()) {
      for (let copy = 0; copy < count; copy++) {
        if (rows.push(row) === MAX_BATCH_ROWS) yield takeRows(batch, rows.splice(0));
      }
    }
    if (rows.length > 0) yield takeRows(batch, rows);
  }
}

/** The same rows, with each run that is longer than `longest` split into several. */
export function* splitRuns(batch: RunBatch, longest: number): Generator<RunBatch, void> {
  if (batch.runLengths.every((count) => count <= longest)) return yield batch;
  const [rows, counts]: [number[], number[]] = [[], []];
  const taken = () => ({ ...takeRows(batch, rows.splice(0)), runLengths: Uint32Array.from(counts.splice(0)) });
  for (const [row, count] of batch.runLengths.entries()) {
    for (let left = count; left > 0; left -= longest) {
      counts.push(Math.min(left, longest));
      if (rows.push(row) === MAX_BATCH_ROWS) yield taken();
    }
  }
  if (rows.length > 0) yield taken();
}

/** The batch with its run lengths as a last BIGINT column. */
export function withRunColumn({ rows, vectors, runLengths }: RunBatch): Batch {
  const words = new Uint32Array(rows * 2);
  for (let row = 0; row < rows; row++) words[row * 2] = runLengths[row] as number;
  return { rows, vectors: [...vectors, { type: BIGINT, data: new Uint8Array(words.buffer) }] };
}
