// postgres_fdw sends a query's ORDER BY through a hybrid view, and never its LIMIT. PostgreSQL then mostly takes a few
// rows, or just one to merge with the hot rows. So a long sorted result is sorted in pieces, each once it is asked for.
import { quoteName, quotePostgresText } from "../../../rewrite/quote.ts";
import type { Column } from "../../../rewrite/types.ts";
import { fromOrdinal, toOrdinal } from "../../../rewrite/values.ts";
import type { ColdTable } from "../../engine/cold-tables.ts";
import type { Engine } from "../../engine/engine.ts";
import type { ColdStatement } from "../../engine/statement.ts";
import { encodeDataRows } from "../../rdbms/postgres/codec/data-rows.ts";
import type { Batch } from "../../rows/batch.ts";
import { ByteSink } from "../../rows/byte-sink.ts";
import { readTextRow } from "../../wire/replies.ts";
import { filesWithin } from "./empty-scan.ts";
import { estimateOf } from "./estimates.ts";
import { runTask } from "./request.ts";
import type { SortedScan } from "./request-tasks.ts";

/** The pieces have about so many rows. The last has all the others. */
const PIECE_ROWS = [200, 2000, 16_000];
/** A guess that is wrong costs at most a sort of this many files. */
const MOST_GUESSED_FILES = 3;
/** A shorter result is sorted as soon as two queries are planned. */
const FEWEST_ROWS = 5000;

const ORDERED_KINDS = ["integer", "decimal", "date", "timestamp", "timestamptz"];

type Run = (statement: ColdStatement) => AsyncIterable<Batch>;

async function onlyValue(batches: AsyncIterable<Batch>): Promise<string | undefined> {
  const sink = new ByteSink();
  for await (const batch of batches) encodeDataRows(batch, 0, batch.rows, sink);
  const row = sink.take();
  return row.length > 0 ? (readTextRow(row)[0] ?? undefined) : undefined;
}

/** Where the key is expected to have got to after so many of the table's rows, if each file's keys are evenly spread. */
function guessKey(table: ColdTable, { type, field }: Column, { key, descending, bounds }: SortedScan, rows: number) {
  // The keys of a descending scan are negated, so that they always rise.
  const sign = descending ? -1 : 1;
  const place = (text: string | undefined) => sign * Number(text === undefined ? undefined : toOrdinal(type, text));
  const files = filesWithin(table, bounds).map((file) => {
    const ends = [file.bounds[field]?.min, file.bounds[field]?.max].map(place);
    return { first: Math.min(...ends), last: Math.max(...ends), rows: file.rows };
  });
  const starts = bounds
    .filter(({ column, operator }) => column === key && operator.startsWith(descending ? "<" : ">"))
    .map(({ value }) => place(String(value)));
  const start = Math.max(
    files.reduce((least, { first }) => Math.min(least, first), Infinity),
    ...starts,
  );
  const density = files
    .filter(({ first }) => first <= start)
    .reduce((sum, file) => sum + file.rows / (file.last - file.first + 1), 0);
  const end = Math.floor(start + rows / density);
  const isSafe =
    files.some(({ last }) => last > end) && files.filter(({ first }) => first <= end).length <= MOST_GUESSED_FILES;
  return isSafe ? fromOrdinal(type, BigInt(sign * end)) : undefined;
}

/** `demand` resolves once the reader waits for more rows. */
export async function* inPieces(
  engine: Engine,
  statement: ColdStatement,
  { run, demand, signal }: { run: Run; demand(): Promise<void>; signal: AbortSignal },
): AsyncGenerator<Batch, void> {
  const { isWhole, read, scanned } = await estimateOf(engine, statement, signal);
  const scan = isWhole && read >= FEWEST_ROWS ? await runTask("splitSortedScan", statement.sql, { signal }) : undefined;
  const [version] = statement.named?.values() ?? [];
  const table = scan && version ? await engine.tables.get(version) : undefined;
  const column = table?.columns.find(({ name }) => name === scan?.key);
  if (!scan || !table || !column || !ORDERED_KINDS.includes(column.type.kind)) return yield* run(statement);

  const { list, from, where, order, descending, nullsFirst } = scan;
  const [name, hasNulls] = [quoteName(column.name), table.bounds[column.field]?.nulls !== 0];
  const select = (values: string, more: readonly string[], ending: string) => {
    const conditions = [where, ...more].map((condition) => `(${condition})`).join(" AND ");
    return run({ ...statement, sql: `SELECT ${values} FROM ${from} WHERE ${conditions} ORDER BY ${ending}` });
  };
  const orNull = (condition: string, withNulls: boolean) =>
    withNulls && hasNulls ? `${condition} OR ${name} IS NULL` : condition;
  const byKey = `${name} ${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
  const rest: string[] = [];
  for (const rows of PIECE_ROWS) {
    const last =
      guessKey(table, column, scan, (rows * scanned) / read) ??
      (await onlyValue(select(name, rest, `${byKey} LIMIT 1 OFFSET ${rows}`)));
    if (last === undefined) break;
    // Rows that tie with the last one stay in its piece, so the later sort keys order them all.
    const [upTo, beyond] = (descending ? [">=", "<"] : ["<=", ">"]).map(
      (is) => `${name} ${is} ${quotePostgresText(last)}`,
    );
    yield* select(list, [...rest, orNull(upTo ?? "", nullsFirst)], order);
    rest.push(orNull(beyond ?? "", !nullsFirst));
    await demand();
  }
  yield* select(list, rest, order);
}
