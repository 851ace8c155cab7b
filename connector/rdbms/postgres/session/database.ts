import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { Backend } from "../../../backends/backend.ts";
import { codeOf } from "../../../errors.ts";
import { requireRdbmsUrl, type Settings, wholeSetting } from "../../../settings.ts";
import { LockRetry } from "../../lock-retry.ts";
import { openSession } from "./session.ts";

const LOCK_FAILURES = ["55P03", "40P01"];
const BRIEF_WAIT_MS = 25;
const BRIEF_ATTEMPTS = 4;

/** A command's session. It never waits long for a lock, because the application's sessions would queue behind it. */
export class Database {
  /** False where statements run within a function, which cannot take COPY's data from the client. */
  readonly canCopy: boolean = true;
  #inTransaction = false;
  readonly #remembered = new Map<string, unknown>();

  protected constructor(
    readonly client: pg.Client,
    readonly settings: Settings,
    readonly locks: LockRetry,
    /** Publishing needs the backend to find the objects that cold rows name, such as a regclass's table. */
    readonly openBackend: () => Promise<Backend>,
  ) {}

  static async open(
    settings: Settings,
    openBackend: () => Promise<Backend>,
    locks = new LockRetry(settings, LOCK_FAILURES, "pg_stat_activity"),
  ): Promise<Database> {
    const timeout = wholeSetting(settings.environment, "OFFLOAD_LOCK_TIMEOUT_MS", 250, 60_000);
    const client = await openSession(requireRdbmsUrl(settings));
    await client.query(`
      SET lock_timeout = ${Math.max(timeout, 1)}; SET statement_timeout = 0; SET idle_session_timeout = 0;
      SET idle_in_transaction_session_timeout = 0; SET default_transaction_isolation = 'read committed';
      SET row_security = off; SET jit = off; SET constraint_exclusion = on; SET enable_partition_pruning = on;
      SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`);
    // These settings let the server soon free the locks of a command that was killed, or whose machine has gone.
    await client.query("SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10");
    // A server on Windows refuses this setting.
    await client.query("SET client_connection_check_interval = 500").catch(() => {});
    return new Database(client, settings, locks, openBackend);
  }

  /** An interruption ends the waits of both sessions. */
  openAnother(): Promise<Database> {
    return Database.open(this.settings, this.openBackend, this.locks);
  }

  /** Even planning a query takes locks, so a statement on its own is retried as a transaction is. */
  attempt<T>(statement: () => Promise<T>): Promise<T> {
    return this.#inTransaction ? statement() : this.locks.retry(statement);
  }

  async run(sql: string, values?: unknown[]): Promise<void> {
    await this.attempt(() => this.client.query(sql, values));
  }

  /** For SQL that holds a user's text. The extended protocol refuses a second statement. */
  async runSingle(text: string): Promise<void> {
    const query = { text, queryMode: "extended" };
    await this.client.query(query);
  }

  /** Reads rows by way of JSON, so that booleans, small numbers and arrays arrive in their own types. */
  select<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.parsed(`SELECT to_json(q.*) FROM (${sql}) q`, values);
  }

  /** Parses the first column of each row, which holds JSON. */
  async parsed<Value>(sql: string, values?: unknown[]): Promise<Value[]> {
    return (await this.texts(sql, values)).map((text) => JSON.parse(text) as Value);
  }

  /** Gives the first column of each row as text, leaving out nulls. */
  async texts(sql: string, values: unknown[] = []): Promise<string[]> {
    const { rows } = await this.attempt(() =>
      this.client.query<[string | null]>({ text: sql, values, rowMode: "array" }),
    );
    return rows.flatMap(([text]) => text ?? []);
  }

  async text(sql: string, values?: unknown[]): Promise<string | undefined> {
    return (await this.texts(sql, values))[0];
  }

  async holds(condition: string, values?: unknown[]): Promise<boolean> {
    return !!(await this.text(`SELECT ${condition}`, values))?.startsWith("t");
  }

  /** Whether a relation, named in SQL, exists. */
  exists(relation: string): Promise<boolean> {
    return this.holds("to_regclass($1) IS NOT NULL", [relation]);
  }

  /** Runs a query whose rows are statements, and then runs those. */
  async runEach(sql: string, values?: unknown[]): Promise<void> {
    for (const statement of await this.texts(sql, values)) await this.run(statement);
  }

  #retry<T>(work: () => Promise<T>, undo: string): Promise<T> {
    return this.locks.retry(work, () => this.client.query(undo));
  }

  /** With "stay open", the transaction lasts until the session closes. */
  async transaction<T>(work: () => Promise<T>, end: "COMMIT" | "ROLLBACK" | "stay open" = "COMMIT"): Promise<T> {
    this.#inTransaction = true;
    try {
      return await this.#retry(async () => {
        this.forget();
        await this.run("BEGIN");
        const result = await work();
        if (end !== "stay open") await this.run(end);
        return result;
      }, "ROLLBACK");
    } finally {
      this.#inTransaction = end === "stay open";
    }
  }

  /** Runs optional work in one transaction, if it gets its locks almost at once. Returns whether it did. */
  async ifUncontended(work: () => Promise<void>): Promise<boolean> {
    for (let attempt = 0; attempt < BRIEF_ATTEMPTS; attempt++) {
      const done = await this.transaction(async () => {
        await this.run(`SET LOCAL lock_timeout = ${BRIEF_WAIT_MS}; SAVEPOINT brief`);
        try {
          await work();
          return true;
        } catch (error) {
          if (!LOCK_FAILURES.includes(codeOf(error) ?? "")) throw error;
          await this.run("ROLLBACK TO brief");
          return false;
        }
      });
      if (done) return true;
      await sleep(BRIEF_WAIT_MS * 2);
    }
    return false;
  }

  /** Within a transaction, reads a fact just once, since each statement lengthens its locks. */
  async remember<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!this.#inTransaction) return read();
    if (!this.#remembered.has(key)) this.#remembered.set(key, await read());
    return this.#remembered.get(key) as T;
  }

  /** Call this after a change to a fact that may have been remembered. */
  forget(): void {
    this.#remembered.clear();
  }

  /** Retries one part of a transaction when it cannot get a lock, and keeps the work before that part. */
  async savepoint<T>(work: () => Promise<T>): Promise<T> {
    await this.run("SAVEPOINT part");
    return this.#retry(work, "ROLLBACK TO part");
  }

  /**
   * Locks out DDL and vacuum. Waiting for this lock blocks no reader or writer, so the wait may outlast
   * deadlock_timeout, which is when autovacuum gives way.
   */
  async holdOffMaintenance(relation: string): Promise<void> {
    await this.run(`
      SELECT set_config('lock_timeout', (setting::int + 1000)::text, true) FROM pg_settings WHERE name = 'deadlock_timeout';
      LOCK TABLE ${relation} IN SHARE UPDATE EXCLUSIVE MODE;
      SET LOCAL lock_timeout = '${await this.text("SHOW lock_timeout")}'`);
  }

  close(): Promise<void> {
    return this.client.end();
  }
}
