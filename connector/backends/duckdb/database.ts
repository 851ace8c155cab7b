import duckdb from "@duckdb/node-bindings";
import { TEXT } from "../../../rewrite/types.ts";
import { isNull } from "../../rows/cells.ts";
import type { Environment } from "../../settings.ts";
import type { Scratch } from "../../storage/object-store.ts";
import { Attachments } from "./attachments.ts";
import { type Allowance, divideMemory, MEGABYTE, type MemoryDivision } from "./memory.ts";
import { PreparedQueries } from "./prepared.ts";
import { limitReadAhead } from "./read-ahead.ts";
import { onThread } from "./threads.ts";
import { readVector } from "./vectors.ts";

const MAX_IDLE_CONNECTIONS = 16;
/** The allocator gives freed memory back once it holds this part of an instance's size. Its own thresholds are fixed and large. */
const FREED_SHARE = 1 / 16;

/** A top-N of up to this many rows sorts only its keys, and then reads the other columns of the rows that it has kept. */
const LATE_ROWS = 2048;

const FAULTY_OPTIMIZERS = [
  // It loses the matches of an EXISTS that is correlated by both <> and <.
  "deliminator",
  // It raises an internal error on a correlated ORDER BY … LIMIT 1 over a full join.
  "top_n_window_elimination",
];

/** One in-memory DuckDB and its pool of connections. */
export class Database {
  readonly attachments = new Attachments((sql) => this.rows(sql));
  readonly prepared = new PreparedQueries(this);
  private readonly idle: duckdb.Connection[] = [];
  private readonly lent = new Set<duckdb.Connection>();
  private closed = false;

  private constructor(
    private readonly handle: duckdb.Database,
    private readonly scratch: Scratch,
    readonly memory: MemoryDivision,
    private readonly allowance: Allowance,
  ) {}

  static async open(scratch: Scratch, environment: Environment): Promise<Database> {
    const memory = divideMemory(environment);
    return Database.start(scratch, memory, memory.whole);
  }

  /** What this instance is meant to use. */
  get memoryBytes(): number {
    return this.allowance.megabytes * MEGABYTE;
  }

  openAnother(allowance: Allowance): Promise<Database> {
    return Database.start(this.scratch, this.memory, allowance);
  }

  /** Whether its queries hold over half of its memory, counting what they have spilled. Tables' blocks can be dropped. */
  async isUnderPressure(): Promise<boolean> {
    const sql =
      "SELECT sum(memory_usage_bytes + temporary_storage_bytes)::VARCHAR FROM duckdb_memory() WHERE tag <> 'BASE_TABLE'";
    return Number((await this.rows(sql))[0]?.[0]) > this.memoryBytes / 2;
  }

  private static async start(scratch: Scratch, memory: MemoryDivision, allowance: Allowance): Promise<Database> {
    const freed = `${Math.ceil(allowance.megabytes * FREED_SHARE)}MiB`;
    const config = duckdb.create_config();
    const options = {
      autoinstall_known_extensions: false,
      autoload_known_extensions: false,
      disabled_optimizers: FAULTY_OPTIMIZERS.join(),
      memory_limit: `${allowance.limitMegabytes}MiB`,
      allocator_flush_threshold: freed,
      allocator_bulk_deallocation_flush_threshold: freed,
      // Without background threads, the memory that a query has freed stays resident while the process is idle.
      allocator_background_threads: true,
      // Checkpoints are put off for ever: nothing is stored, and one that runs out of memory leaves the database unusable.
      checkpoint_threshold: "1000TB",
      threads: allowance.threads,
      temp_directory: await scratch.spillPath(),
      preserve_insertion_order: false,
      // Threads alternate between queries, so that a long scan does not keep a thread to itself.
      scheduler_process_partial: true,
      // The operating system caches local files already.
      enable_external_file_cache: false,
    };
    for (const [name, value] of Object.entries(options)) duckdb.set_config(config, name, String(value));
    const database = new Database(await duckdb.open(":memory:", config), scratch, memory, allowance);
    // These settings belong to extensions, which load after the configuration is read. The locale may imply another calendar.
    await database.rows(`SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian';
      SET GLOBAL parquet_metadata_cache = true; SET GLOBAL enable_geoparquet_conversion = false;
      SET GLOBAL late_materialization_max_rows = ${LATE_ROWS}`);
    return database;
  }

  async borrow(): Promise<duckdb.Connection> {
    if (this.closed) throw new Error("The backend is closed");
    const connection = this.idle.pop() ?? (await this.connect());
    this.lent.add(connection);
    return connection;
  }

  private async connect(): Promise<duckdb.Connection> {
    const connection = await onThread(() => duckdb.connect(this.handle));
    await limitReadAhead(connection);
    return connection;
  }

  /** Ends a loan. The caller must first wait for every call that it made on the connection. */
  giveBack(connection: duckdb.Connection, reusable = true): void {
    this.lent.delete(connection);
    if (!reusable || this.closed || this.idle.length >= MAX_IDLE_CONNECTIONS) duckdb.disconnect_sync(connection);
    else this.idle.push(connection);
  }

  /** Runs statements, and gives the small result of the last. Its text columns are read; any other is left out. */
  async rows(sql: string): Promise<(string | null)[][]> {
    const connection = await this.borrow();
    const result = await onThread(() => duckdb.query(connection, sql)).finally(() => this.giveBack(connection));
    const columns = Array.from({ length: duckdb.column_count(result) }, (_, index) => index).filter(
      (index) => duckdb.column_type(result, index) === duckdb.Type.VARCHAR,
    );
    const chunks = Array.from({ length: duckdb.result_chunk_count(result) }, (_, index) =>
      duckdb.result_get_chunk(result, index),
    );
    return chunks.flatMap((chunk) => {
      const rows = duckdb.data_chunk_get_size(chunk);
      const vectors = columns.map((index) => readVector(chunk, index, TEXT, rows));
      return Array.from({ length: rows }, (_, row) =>
        vectors.map(({ data, offsets, validity }) =>
          isNull(validity, row) ? null : Buffer.from(data.subarray(offsets?.[row], offsets?.[row + 1])).toString(),
        ),
      );
    });
  }

  /** Queries still under way fail, and DuckDB ends with the last of them. */
  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    for (const connection of this.lent) duckdb.interrupt(connection);
    for (const connection of this.idle.splice(0)) duckdb.disconnect_sync(connection);
    duckdb.close_sync(this.handle);
  }
}
