import type { Batch } from "../../../rows/batch.ts";
import type { ByteSink } from "../../../rows/byte-sink.ts";
import { cellsOf, nullCells, type ValueForm, writtenCells } from "../../../rows/cells.ts";
import { textForm } from "../../../rows/text/form.ts";
import { MOST_TIME_BYTES, writeBasicDate } from "../../../rows/text/times.ts";
import { writeTuples } from "./tuples.ts";

const basicDates = writtenCells(MOST_TIME_BYTES, writeBasicDate);

/** PostgreSQL's parsing of the text limits a scan's speed, and it reads a date without dashes a quarter faster. */
const quickestForm: ValueForm = (vector, ...rest) =>
  (vector.type.kind === "date" ? basicDates : textForm)(vector, ...rest);

/** DataRow messages in text form, for the rows from `from` up to `to`. A batch with no vectors gives one null column. */
export function encodeDataRows(batch: Batch, from: number, to: number, sink: ByteSink): void {
  const columns = batch.vectors.length > 0 ? cellsOf(batch, from, to, quickestForm) : [nullCells(to)];
  writeTuples(columns, from, to, sink, true);
}
