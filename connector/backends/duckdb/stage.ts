import duckdb from "@duckdb/node-bindings";
import { DUCKDB } from "../../../rewrite/print/duckdb.ts";
import { type Column, SMALLINT } from "../../../rewrite/types.ts";
import { newId } from "../../catalog/data-folder.ts";
import type { Batch, Vector } from "../../rows/batch.ts";
import type { Database } from "./database.ts";
import { hasScales, storedColumns } from "./stored-types.ts";
import { onThread } from "./threads.ts";
import { STRING_BYTES, writeVector } from "./vectors.ts";

/** The appender's buffer cannot spill, and DuckDB empties it by a count of rows, however wide. So it is flushed by size. */
const FLUSH_BYTES = 8 * 2 ** 20;

/**
 * A sort holds about 120,000 rows a thread in memory, and a scan 2,048, however wide they are. So a stage takes any
 * number of narrow rows, but only this share of the memory limit in bytes beyond that width.
 */
const NARROW_ROW_BYTES = 160;
const WIDE_SHARE = 1 / 16;

function withScales(vector: Vector, rows: number): Vector[] {
  const { type, scales, validity } = vector;
  if (type.kind !== "decimal" || !hasScales(type)) return [vector];
  const values = scales ? new Int16Array(scales) : new Int16Array(rows).fill(type.scale);
  return [vector, { type: SMALLINT, data: new Uint8Array(values.buffer), validity }];
}

/** A table, with columns c0, c1 and so on, that holds rows until they are written out. It spills past the memory limit. */
export class Stage {
  rows = 0;
  private readonly chunk: duckdb.DataChunk;
  private unflushedBytes = 0;
  private wideBytes = 0;
  private open = true;

  private constructor(
    readonly table: string,
    private readonly database: Database,
    private readonly connection: duckdb.Connection,
    private readonly appender: duckdb.Appender,
  ) {
    const count = duckdb.appender_column_count(appender);
    const types = Array.from({ length: count }, (_, index) => duckdb.appender_column_type(appender, index));
    this.chunk = duckdb.create_data_chunk(types);
  }

  static async create(database: Database, stored: readonly Column[]): Promise<Stage> {
    const table = `stage_${newId()}`;
    const columns = storedColumns(stored).map(({ type }, index) => `c${index} ${DUCKDB.typeName(type)}`);
    await database.rows(`CREATE TABLE ${table} (${columns.join(", ")})`);
    const connection = await database.borrow();
    const stage = new Stage(table, database, connection, duckdb.appender_create(connection, null, table));
    await stage.begin();
    return stage;
  }

  get isFull(): boolean {
    return this.wideBytes > this.database.memoryBytes * WIDE_SHARE;
  }

  /** The mean size of a row, or undefined if the rows are narrow. */
  get rowBytes(): number | undefined {
    return this.wideBytes > 0 ? NARROW_ROW_BYTES + Math.ceil(this.wideBytes / this.rows) : undefined;
  }

  append({ rows, vectors }: Batch): void {
    if (!this.open) throw new Error("Rows arrived after their chunk had ended");
    duckdb.data_chunk_reset(this.chunk);
    duckdb.data_chunk_set_size(this.chunk, rows);
    let bytes = 0;
    for (const [index, vector] of vectors.flatMap((vector) => withScales(vector, rows)).entries()) {
      writeVector(this.chunk, index, vector, rows);
      bytes += vector.offsets ? Math.max(vector.offsets[rows] ?? 0, rows * STRING_BYTES) : vector.data.length;
    }
    this.rows += rows;
    duckdb.append_data_chunk(this.appender, this.chunk);
    this.wideBytes += Math.max(0, bytes - rows * NARROW_ROW_BYTES);
    this.unflushedBytes += bytes;
    if (this.unflushedBytes >= FLUSH_BYTES) this.flush();
  }

  /** Makes every row visible to queries. No more may be appended until the stage is emptied. */
  async commit(): Promise<void> {
    this.flush();
    await this.run("COMMIT");
  }

  /** Starts afresh. The appender and the chunk stay, since only a garbage collection would free them. */
  async empty(): Promise<void> {
    await this.database.rows(`CREATE OR REPLACE TABLE ${this.table} AS FROM ${this.table} LIMIT 0`);
    this.wideBytes = 0;
    this.rows = 0;
    await this.begin();
  }

  /** Drops the rows, and lets go of the database. */
  async close(): Promise<void> {
    if (!this.open) return;
    this.open = false;
    try {
      duckdb.appender_clear(this.appender);
      duckdb.appender_close_sync(this.appender);
    } finally {
      // Closing the connection rolls back the rows that were not committed.
      this.database.giveBack(this.connection, false);
    }
    await this.database.rows(`DROP TABLE ${this.table}`);
  }

  /** A commit copies its rows once more unless the table is empty, so one transaction takes all of them. */
  private begin(): Promise<unknown> {
    return this.run("BEGIN");
  }

  private run(sql: string): Promise<unknown> {
    return onThread(() => duckdb.query(this.connection, sql));
  }

  private flush(): void {
    this.unflushedBytes = 0;
    duckdb.appender_flush_sync(this.appender);
  }
}
