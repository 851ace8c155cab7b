import type { Engine } from "../../engine/engine.ts";
import type { Offers } from "../../engine/kept-changes.ts";
import { failRequest } from "../../errors.ts";
import { ShuttingDown } from "../../requests/drain.ts";
import { abridge } from "../../requests/profiles.ts";
import { commandComplete, dataRow, rowDescription } from "../../wire/messages.ts";
import type { Admitted } from "./admission.ts";
import type { Parameters } from "./channel.ts";
import { Cursor, type Send } from "./cursor.ts";
import { explain } from "./explain.ts";
import { readRequest } from "./request.ts";
import { sourceOf } from "./sources.ts";

const PAGE_BYTES = 8192;

/**
 * glibc returns PostgreSQL's memory to the kernel after each FETCH, until the process has once freed a larger block. So
 * one FETCH of a long read names a column with this many bytes. On PostgreSQL 15, reading a million rows of six columns
 * then took 4,700 page faults instead of 26,500, and 0.52 s of its CPU instead of 0.60 s (medians of 7).
 */
const HEAP_KEEPING_BYTES = 2_000_000;
const LONG_READ_FETCHES = 20;

type Handler = (...groups: string[]) => Promise<string> | string;

/**
 * Runs the statements of one postgres_fdw connection. postgres_fdw writes each in one fixed form, so patterns are
 * enough to read them. A version never changes, so a transaction only scopes its cursors and offers.
 */
export class Commands {
  inTransaction = false;
  private beganWhileDraining = false;
  private depth = 0;
  /** Counts transactions to give cursors unique ids, since their names start again in each transaction. */
  private transactions = 0;
  /** Stops the planning of the statement under way. */
  private planning = new AbortController();
  /** The time spent on estimates and on reading requests, which the next cursor reports as its own planning. */
  private plannedMs = 0;
  private fetching: Cursor | undefined;
  private readonly cursors = new Map<string, Cursor>();
  private readonly offers: Offers = new Map();

  private readonly handlers: readonly (readonly [RegExp, Handler])[] = [
    [/^FETCH (\d+) FROM (\w+)$/i, (count, name) => this.fetch(this.cursor(name), Number(count))],
    [/^CLOSE (\w+)$/i, (name) => this.close(name)],
    [/^MOVE BACKWARD ALL IN (\w+)$/i, (name) => this.rewind(name)],
    [/^(START TRANSACTION|BEGIN)\b[\w ,]*$/i, () => this.begin()],
    [
      /^(COMMIT|ABORT|ROLLBACK)(?: TRANSACTION)?$/i,
      (verb) => this.end(verb.toUpperCase() === "COMMIT" ? "COMMIT" : "ROLLBACK"),
    ],
    [/^SAVEPOINT s(\d+)$/i, (level) => this.moveTo(Number(level), "SAVEPOINT")],
    [/^RELEASE SAVEPOINT s(\d+)$/i, (level) => this.moveTo(Number(level) - 1, "RELEASE")],
    [/^ROLLBACK TO SAVEPOINT s(\d+); RELEASE SAVEPOINT s\1$/i, (level) => this.rollBackTo(Number(level))],
    [/^(SET|DEALLOCATE) [^;]*$/i, (verb) => verb.toUpperCase()],
    // ANALYZE sends these two. From version 16 it asks for a row count to sample by; given none, it reads every row.
    [/^SELECT pg_catalog\.pg_relation_size\('tierline\."?(\w+)"?'/, (version) => this.pages(version)],
    [/^SELECT reltuples, relkind FROM pg_catalog\.pg_class /, () => this.oneRow("SELECT 1", "-1", "f")],
  ];

  constructor(
    private readonly engine: Engine,
    private readonly caller: string | undefined,
    private readonly send: Send,
  ) {}

  get isBusy(): boolean {
    return this.inTransaction && !this.beganWhileDraining;
  }

  async run({ sql, snapshots }: Admitted, parameters: Parameters = []): Promise<void> {
    if (this.planning.signal.aborted) this.planning = new AbortController();
    const [, name, select = ""] = /^DECLARE (\w+) CURSOR FOR\s(.*)$/is.exec(sql) ?? [];
    if (name) return this.send(commandComplete(await this.declare(name, { sql: select, snapshots }, parameters)));
    const [, explained] = /^EXPLAIN (.*)$/is.exec(sql) ?? [];
    if (explained) return this.send(commandComplete(await this.explain({ sql: explained, snapshots })));
    for (const [pattern, handle] of this.handlers) {
      const match = pattern.exec(sql);
      if (match) return this.send(commandComplete(await handle(...match.slice(1))));
    }
    failRequest(`cold rows can only be read, through postgres_fdw; the connector does not run: ${sql.slice(0, 60)}`);
  }

  /** Fails the statement under way. Other cursors may belong to outer statements, which go on. */
  cancel(): void {
    const canceled = Object.assign(new Error("canceling statement due to user request"), { code: "57014" });
    this.planning.abort(canceled);
    this.fetching?.abort(canceled);
  }

  closeAll(): void {
    this.planning.abort();
    this.rollBackTo(0);
  }

  private async timed<T>(planning: Promise<T>): Promise<T> {
    const started = performance.now();
    const planned = await planning;
    this.plannedMs += performance.now() - started;
    return planned;
  }

  private cursor(name: string): Cursor {
    return this.cursors.get(name) ?? failRequest(`the cursor ${name} does not exist`);
  }

  private async explain(select: Admitted): Promise<string> {
    return this.oneRow("EXPLAIN", await this.timed(explain(this.engine, select, this.planning.signal)));
  }

  private async declare(name: string, select: Admitted, parameters: Parameters): Promise<string> {
    const { signal } = this.planning;
    const request = await this.timed(readRequest(this.engine, select, parameters, signal));
    signal.throwIfAborted();
    const cursor = { id: `${this.transactions}.${name}`, sql: abridge(select.sql), plannedMs: this.plannedMs };
    this.plannedMs = 0;
    const source = sourceOf(this.engine, request, { caller: this.caller, cursor }, this.offers);
    if (this.beganWhileDraining && !source.feedsFallback) throw new ShuttingDown();
    this.cursors.get(name)?.close();
    this.cursors.set(name, new Cursor(source, this.depth));
    return "DECLARE CURSOR";
  }

  private async fetch(cursor: Cursor, count: number): Promise<string> {
    this.fetching = cursor;
    try {
      const name = ++cursor.fetches === LONG_READ_FETCHES ? "c".repeat(HEAP_KEEPING_BYTES) : undefined;
      await this.send(rowDescription(cursor.source.columns, name));
      return `FETCH ${await cursor.fetch(count, this.send)}`;
    } finally {
      this.fetching = undefined;
    }
  }

  private close(name: string): string {
    this.cursor(name).close();
    this.cursors.delete(name);
    return "CLOSE CURSOR";
  }

  private rewind(name: string): string {
    const cursor = this.cursor(name);
    cursor.close();
    this.cursors.set(name, new Cursor(cursor.source, cursor.depth));
    return "MOVE 0";
  }

  private begin(): string {
    this.inTransaction = true;
    this.beganWhileDraining = this.engine.drain.isOn;
    this.transactions++;
    this.plannedMs = 0;
    return this.moveTo(1, "START TRANSACTION");
  }

  private end(tag: string): string {
    this.inTransaction = false;
    this.offers.clear();
    this.rollBackTo(0);
    return tag;
  }

  private moveTo(depth: number, tag: string): string {
    this.depth = depth;
    for (const cursor of this.cursors.values()) cursor.depth = Math.min(cursor.depth, depth);
    return tag;
  }

  private rollBackTo(level: number): string {
    for (const [name, cursor] of this.cursors) {
      if (cursor.depth < level) continue;
      cursor.abort();
      this.cursors.delete(name);
    }
    return this.moveTo(Math.max(level - 1, 0), "RELEASE");
  }

  private async pages(version: string): Promise<string> {
    const { sets } = await this.engine.tables.get(version);
    const bytes = sets.flatMap(({ files }) => files).reduce((total, file) => total + file.bytes, 0);
    return this.oneRow("SELECT 1", String(Math.ceil(bytes / PAGE_BYTES)));
  }

  private async oneRow(tag: string, ...values: string[]): Promise<string> {
    await this.send(Buffer.concat([rowDescription(values.length), dataRow(values)]));
    return tag;
  }
}
