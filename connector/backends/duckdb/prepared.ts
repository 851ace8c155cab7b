import duckdb from "@duckdb/node-bindings";
import { onThread } from "./threads.ts";

/** A statement that has not been asked for by then is not going to be. */
const LIFE_MS = 1000;

interface Prepared {
  readonly connection: duckdb.Connection;
  readonly statement: duckdb.PreparedStatement;
  readonly expiry: NodeJS.Timeout;
}

interface Pool {
  borrow(): Promise<duckdb.Connection>;
  giveBack(connection: duckdb.Connection): void;
}

/** Statements that DuckDB has planned ahead of their one run. Each holds a borrowed connection. */
export class PreparedQueries {
  private readonly bySql = new Map<string, Prepared>();

  constructor(private readonly pool: Pool) {}

  async add(sql: string): Promise<void> {
    const connection = await this.pool.borrow();
    const statement = await onThread(() => duckdb.prepare(connection, sql)).catch((error: unknown) => {
      this.pool.giveBack(connection);
      throw error;
    });
    this.discard(sql);
    this.bySql.set(sql, { connection, statement, expiry: setTimeout(() => this.discard(sql), LIFE_MS).unref() });
  }

  /** The taker must destroy the statement and give the connection back. */
  take(sql: string): Omit<Prepared, "expiry"> | undefined {
    const prepared = this.bySql.get(sql);
    this.bySql.delete(sql);
    clearTimeout(prepared?.expiry);
    return prepared;
  }

  private discard(sql: string): void {
    const prepared = this.take(sql);
    if (!prepared) return;
    duckdb.destroy_prepare_sync(prepared.statement);
    this.pool.giveBack(prepared.connection);
  }
}
