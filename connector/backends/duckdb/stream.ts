import duckdb from "@duckdb/node-bindings";
import { DUCKDB } from "../../../rewrite/print/duckdb.ts";
import { BIGINT, type SqlType } from "../../../rewrite/types.ts";
import { messageOf } from "../../errors.ts";
import type { Batch, Vector } from "../../rows/batch.ts";
import { type BackendQuery, OutOfMemory, type RunOptions } from "../backend.ts";
import type { Database } from "./database.ts";
import { Profiler } from "./profiler.ts";
import { limitReadAhead, longRowBytes } from "./read-ahead.ts";
import { hasScales } from "./stored-types.ts";
import { execute, onThread } from "./threads.ts";
import { readVector } from "./vectors.ts";

const INTEGER_BYTES: Readonly<Record<string, number>> = {
  TINYINT: 1,
  UTINYINT: 1,
  SMALLINT: 2,
  USMALLINT: 2,
  INTEGER: 4,
  UINTEGER: 4,
  BIGINT: 8,
  UBIGINT: 8,
  HUGEINT: 16,
};

/** DuckDB forgets an interrupt that comes just before a statement starts, so it is repeated. */
const INTERRUPT_EVERY_MS = 20;

/** Only a prepared statement can stream, and DuckDB plans a prepared scan of files twice unless it comes as a parameter. */
const BY_PARAMETER = "FROM query($1)";

function typeNameAt(result: duckdb.Result, index: number): string {
  const id = duckdb.column_type(result, index);
  if (id !== duckdb.Type.DECIMAL) return duckdb.Type[id].replace("_TZ", "TZ");
  const type = duckdb.column_logical_type(result, index);
  return `DECIMAL(${duckdb.decimal_width(type)},${duckdb.decimal_scale(type)})`;
}

function readScales(chunk: duckdb.DataChunk, index: number, width: number, rows: number): Uint8Array {
  const data = duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk, index), rows * width);
  const scales = new Uint8Array(rows);
  for (let row = 0; row < rows; row++) scales[row] = data[row * width] as number;
  return scales;
}

function readRunLengths(chunk: duckdb.DataChunk, index: number, rows: number): Uint32Array {
  const { data } = readVector(chunk, index, BIGINT, rows);
  const words = new Uint32Array(data.buffer, data.byteOffset, rows * 2);
  return new Uint32Array(rows).map((_, row) => {
    if (words[row * 2 + 1]) throw new Error("More than 4,294,967,295 equal rows cannot travel as one run");
    return words[row * 2] as number;
  });
}

/** Raw bytes read as another type would be silent nonsense, so every column's type is checked first. */
function batchReader(result: duckdb.Result, query: BackendQuery): (chunk: duckdb.DataChunk, rows: number) => Batch {
  const actual = Array.from({ length: duckdb.column_count(result) }, (_, index) => typeNameAt(result, index));
  let next = 0;
  const mismatch = (wanted: string) =>
    new Error(`The backend gave columns of ${actual.join(", ")}, where column ${next} should be ${wanted}`);
  const claim = (type: SqlType): number => {
    if (actual[next++] !== DUCKDB.typeName(type)) throw mismatch(DUCKDB.typeName(type));
    return next - 1;
  };
  const readers = query.types.map((type): ((chunk: duckdb.DataChunk, rows: number) => Vector) => {
    const index = claim(type);
    if (!hasScales(type)) return (chunk, rows) => readVector(chunk, index, type, rows);
    const width = INTEGER_BYTES[actual[next++] ?? ""];
    if (!width) throw mismatch("an integer");
    return (chunk, rows) => ({
      ...readVector(chunk, index, type, rows),
      scales: readScales(chunk, index + 1, width, rows),
    });
  });
  const countAt = query.runLengths ? claim(BIGINT) : undefined;
  if (actual.length > Math.max(next++, 1)) throw mismatch("absent");
  return (chunk, rows) => ({
    rows,
    vectors: readers.map((read) => read(chunk, rows)),
    runLengths: countAt === undefined ? undefined : readRunLengths(chunk, countAt, rows),
  });
}

/** Node's bindings do not give the message of an error that follows the first rows. Running the query again does. */
async function failureOf(connection: duckdb.Connection, sql: string): Promise<never> {
  await onThread(() => duckdb.query(connection, `EXPLAIN ANALYZE ${sql}`));
  // The second run passed. A wrong value would fail every run, so the first one must have run out of memory.
  throw new OutOfMemory("The backend failed before the last row");
}

/** Whether a query that has its first rows may yet run out of memory. A small one shares its instance, which another may fill. */
async function mayRunOut(database: Database, workload: RunOptions["workload"], next: Promise<duckdb.DataChunk | null>) {
  if (workload !== "heavy") return workload === "small";
  // No further chunk means the end or a failure, and holding back one chunk costs less than asking about memory.
  const chunk = await next;
  return !chunk || duckdb.data_chunk_get_size(chunk) === 0 || database.isUnderPressure();
}

export async function* stream(
  database: Database,
  query: BackendQuery,
  { signal, workload, onMemoryPressure, profiled, onQueued, onStatistics }: RunOptions = {},
): AsyncGenerator<Batch, void> {
  const started = performance.now();
  const admitted = onThread.activeCount < onThread.concurrency ? undefined : onQueued?.();
  const prepared = profiled ? undefined : database.prepared.take(query.sql);
  const connection = prepared?.connection ?? (await database.borrow());
  const profiler = profiled ? new Profiler(database, connection) : undefined;
  const rowBytes = longRowBytes(query);
  let interrupts: NodeJS.Timeout | undefined;
  const interrupt = () => {
    duckdb.interrupt(connection);
    interrupts ??= setInterval(() => duckdb.interrupt(connection), INTERRUPT_EVERY_MS).unref();
  };
  signal?.addEventListener("abort", interrupt);
  let statement = prepared?.statement;
  let ahead: Promise<duckdb.DataChunk | null> | undefined;
  let ended = false;
  try {
    signal?.throwIfAborted();
    if (rowBytes) await limitReadAhead(connection, rowBytes);
    statement = await onThread(async () => {
      admitted?.();
      await profiler?.start();
      return statement ?? duckdb.prepare(connection, BY_PARAMETER);
    });
    if (!prepared) duckdb.bind_varchar(statement, 1, query.sql);
    const result = await execute(statement);
    const read = batchReader(result, query);
    const fetch = () => onThread(() => duckdb.fetch_chunk(result));
    ahead = fetch();
    for (let isFirst = true; ; isFirst = false) {
      const chunk: duckdb.DataChunk | null = await ahead;
      signal?.throwIfAborted();
      const rows = chunk ? duckdb.data_chunk_get_size(chunk) : 0;
      if (!chunk || rows === 0) break;
      // A chunk owns its memory, so the next can be fetched while this one is read and used.
      ahead = fetch();
      const batch = read(chunk, rows);
      if (isFirst && onMemoryPressure && (await mayRunOut(database, workload, ahead))) onMemoryPressure();
      duckdb.data_chunk_reset(chunk);
      yield batch;
    }
    // A failure looks like the end of the chunks. Only the result's type tells the two apart.
    if (duckdb.result_return_type(result) === duckdb.ResultType.INVALID) await failureOf(connection, query.sql);
    ended = true;
    onStatistics?.({ elapsedMs: performance.now() - started, ...(await profiler?.read()) });
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof Error) error.message = error.message.replace(/\n\nLINE \d+: .*/s, "");
    // The lines after the first advise on DuckDB's own settings, which a user cannot change.
    const [shortage] = /Out of Memory Error: .*/.exec(messageOf(error)) ?? [];
    if (shortage) throw new OutOfMemory(shortage);
    throw error;
  } finally {
    signal?.removeEventListener("abort", interrupt);
    if (!ended) interrupt();
    await ahead;
    clearInterval(interrupts);
    // An unfinished query keeps its memory and files until its connection runs another.
    if (!ended) await onThread(() => duckdb.query(connection, "SELECT 1")).catch(() => {});
    if (statement) duckdb.destroy_prepare_sync(statement);
    // A connection that has been profiled keeps its peaks of memory and spill, and would report them for later queries.
    // One that has read long rows keeps its small buffer, which would slow later queries.
    database.giveBack(connection, !profiler && !rowBytes);
    await profiler?.remove();
  }
}
