// Writes a placed plan as the statement that the caller's session runs. PostgreSQL writes each request out as the
// statement runs, with that moment's values, keys and moved rows in it.

import { isCall, TRUE } from "../plan/build.ts";
import { columnsIn, columnsOf, readsOnly } from "../plan/columns.ts";
import { givesAtMostOneRow } from "../plan/may-fail.ts";
import type { Plan, PlanColumn, Query, Request, Scalar, Scan, SharedQuery } from "../plan/nodes.ts";
import { holdsSubquery, mayFail } from "../plan/properties.ts";
import { RULE_NAMES, type Switches } from "../plan/switches.ts";
import { hybridOf } from "../plan/tables.ts";
import { inputsOf, plansIn } from "../plan/traverse.ts";
import type { HostType } from "../plan/types.ts";
import { checkRoomForValues, MOST_MOVED_ROWS } from "../postgres/limits.ts";
import { PARSING_SETTINGS } from "../postgres/operand.ts";
import { required } from "../postgres/syntax.ts";
import { quotePostgresText, quoteText } from "../quote.ts";
import type { Leaf } from "./blocks.ts";
import type { FixedRequest } from "./channels.ts";
import { channelRows, type Fragment } from "./channels.ts";
import { withGroupValues } from "./group-values.ts";
import { concatenation, fillHoles, hole } from "./holes.ts";
import { permitsOf } from "./permits.ts";
import {
  asSqlText,
  ifPartsFit,
  MOST_MOVED_VALUES,
  measuredArrays,
  measuredFilter,
  measuredValue,
  partName,
} from "./request-size.ts";
import { RequestWriter, vitalParts } from "./request-writer.ts";
import { type Sql, term } from "./scalar-sql.ts";
import { Scope, SqlWriter, tableSql } from "./sql-writer.ts";

/** A larger result is not kept for a join to read again, as it would be written to disk. */
const MOST_KEPT_ROWS = 1_000_000;

/** Told of fewer, PostgreSQL would join in a nested loop without an index, which takes hours if the estimate is wrong. */
const FEWEST_JOINED_ROWS = 500;

export class SessionWriter extends SqlWriter {
  /** Some request measures its parts, and may fall back on `tierline.rows_of`. */
  mayFallBack = false;
  readonly fixedRequests: FixedRequest[] = [];
  /** The connector offers its kept changes to one connection of postgres_fdw, so only a request on that can use them. */
  protected readonly mayBuildOnKept: boolean = true;
  private readonly inShared = new Set<Plan>();
  /** By the columns that they give. */
  private readonly readersOfRequestedRows = new Map<PlanColumn | undefined, Plan>();
  /**
   * postgres_fdw fails if a scan that runs ahead is left unfinished while the text of another request is worked out. So
   * these are outside every subquery, or are read to their end.
   */
  private readonly mayOverlap = new Set<Plan>();

  constructor(
    protected readonly switches: Switches,
    private readonly cursorSettings?: string,
  ) {
    super();
    for (const reserved of ["asked", "moved", "once"]) this.aliases.fresh(reserved);
  }

  override statement(given: Query, names?: readonly string[]): string {
    const query = withGroupValues(given);
    const enter = (plan: Plan): void => {
      this.mayOverlap.add(plan);
      inputsOf(plan).forEach(enter);
    };
    enter(query.input);
    return super.statement(query, names);
  }

  protected override definitionOf({ query }: SharedQuery): Query {
    for (const plan of plansIn(query)) {
      this.inShared.add(plan);
      if (plan.kind === "aggregate" && plan.measures.length > 0) this.mayOverlap.add(plan.input);
    }
    return withGroupValues(query);
  }

  /**
   * PostgreSQL has no statistics on a request's columns, takes its readers' conditions to leave a row or two, and joins them
   * in a nested loop. It expects ten rows from an array that it cannot see, so this makes its estimate ten times as large.
   */
  protected override sharedSelect(shared: SharedQuery): string {
    const sql = super.sharedSelect(shared);
    return this.hasManyRequestedRows(shared)
      ? `SELECT given.* FROM (${sql}) given, pg_catalog.unnest((SELECT '{1}'::pg_catalog.int4[]))`
      : sql;
  }

  private hasManyRequestedRows(shared: SharedQuery): boolean {
    const isLarge = (plan: Plan) => plan.kind === "request" && plan.estimatedRows > FEWEST_JOINED_ROWS;
    return plansIn(this.definitionOf(shared)).some(isLarge);
  }

  /** For the same reason, a reader's own conditions go into a CASE, which PostgreSQL takes to keep half of the rows. */
  protected override conditions(conditions: readonly Scalar[], scope: Scope): string[] {
    const readerOf = (condition: Scalar) => {
      const reader = this.readersOfRequestedRows.get([...columnsIn(condition)][0]);
      return reader && readsOnly(condition, columnsOf(reader)) && !holdsSubquery(condition) && !mayFail(condition)
        ? reader
        : undefined;
    };
    const readers = conditions.map(readerOf);
    return [...new Set(readers)].flatMap((reader) => {
      const own = super.conditions(
        conditions.filter((_, at) => readers[at] === reader),
        scope,
      );
      return reader && own.length > 0 ? `CASE WHEN ${own.join(" AND ")} THEN true END` : own;
    });
  }

  protected override leaf(plan: Leaf, scope: Scope): string {
    if (plan.kind === "shared" && this.hasManyRequestedRows(plan.shared))
      for (const column of plan.columns) this.readersOfRequestedRows.set(column, plan);
    if (plan.kind !== "request") return super.leaf(plan, scope);
    const hot = plan.hot && this.query(withGroupValues({ input: plan.hot, outputs: plan.columns }), new Scope());
    const mayBeJoined = (scope.isRescanned || this.inShared.has(plan)) && !givesAtMostOneRow(plan.cold);
    const estimatedRows = Math.max(plan.estimatedRows, mayBeJoined ? FEWEST_JOINED_ROWS : 0);
    const rows = this.rowsOf(plan, hot, estimatedRows);
    const isKept = scope.isRescanned && (plan.estimatedRows <= MOST_KEPT_ROWS || scope.isInSubquery);
    const sql = isKept ? `WITH once AS MATERIALIZED (${rows}) SELECT * FROM once` : rows;
    return `(${sql}) ${this.offer("tiers", plan.columns, scope)}`;
  }

  protected rowsOf(request: Request, hot: string | undefined, estimatedRows: number): string {
    const { sql, mayFallBack } = this.requestSql(request);
    // The hot side runs while the backend works, where all of both sides' rows are needed anyway.
    const runsBeside =
      hot !== undefined &&
      this.mayOverlap.has(request) &&
      request.preconditions.length === 0 &&
      isReduced(request.cold);
    return channelRows({ request: sql, types: typesOf(request), estimatedRows }, { hot, mayFallBack, runsBeside });
  }

  /** SQL text that gives the same rows as a request that has turned out too large. */
  protected fallback({ unsent, columns }: Request): string {
    const writer = new FallbackWriter(this.switches);
    const sql = writer.statement({ input: unsent(), outputs: columns });
    const text = concatenation(sql, (number) =>
      asSqlText(this.scalar(required(writer.values[number]), new Scope()).text),
    );
    if (!this.cursorSettings) return text;
    // A cursor's fallback is parsed only when it is fetched.
    const isChanged = `${PARSING_SETTINGS} <> ${quotePostgresText(this.cursorSettings)}`;
    return `'SELECT * FROM (' || ${text} || ') fetched' || CASE WHEN ${isChanged} THEN ' WHERE tierline.refuse_fetch()' ELSE '' END`;
  }

  /** The request is a line of JSON, on which each writable table's permit and changes follow a tab, and then the SELECT. */
  protected requestSql(request: Request): { sql: string; mayFallBack: boolean } {
    const { switches } = this;
    const writer = new RequestWriter();
    const select = writer.statement({
      input: request.cold,
      outputs: request.bitmap ? [request.bitmap.key] : request.columns,
    });
    checkRoomForValues(fillHoles(select, () => "$1"));
    const vital = vitalParts(request.cold);
    const filters = writer.sent.filter(({ kind }) => kind === "keys").length;
    const parts: string[] = [];
    const measured = (part: string) => partName(parts.push(part) - 1);
    const fillings = writer.sent.map((sent) => {
      if (sent.kind === "sent") {
        const value = this.scalar(sent.value, new Scope()).text;
        const part = measuredValue(value, sent.type);
        return part ? measured(part) : asSqlText(value);
      }
      if (sent.kind === "moved") {
        const outputs = sent.columns.length > 0 ? sent.columns : [TRUE];
        const most = Math.min(switches.movement_size, MOST_MOVED_ROWS, Math.floor(MOST_MOVED_VALUES / outputs.length));
        const types = outputs.map(({ type }) => type);
        return measured(
          measuredArrays(this.query({ input: sent.source, outputs }, new Scope()), types, most, vital.includes(sent)),
        );
      }
      const { keys } = sent.filter;
      const filter = measuredFilter({
        subject: sent.subject,
        keys: this.query(keys, new Scope()),
        type: keys.outputs[0]?.type,
        mostListed: sent.rangeOnly ? 0 : Math.min(switches.in_list_size, MOST_MOVED_ROWS),
        filters,
      });
      return vital.includes(sent.condition) ? filter : `COALESCE(${filter}, 'false')`;
    });
    const { permits, withChanges } = permitsOf(writer, this.mayBuildOnKept);
    const off = RULE_NAMES.filter((rule) => !switches[rule]);
    if (writer.sent.length === 0 && request.preconditions.length === 0) {
      const tables = [...writer.assumptions.keys()].sort((a, b) => Number(!b.writable) - Number(!a.writable));
      this.fixedRequests.push({ select, tableIds: tables.map(({ tableId }) => tableId), off });
    }
    const fixed = quoteText(JSON.stringify({ divided: writer.divided, bitmap: request.bitmap?.bits, off }));
    const header = `jsonb_build_object('tickets', ARRAY[${permits.join(", ")}]::text[], 'timeZone', current_setting('TimeZone')) || ${fixed}::jsonb`;
    const firstLine = [`(${header})::text`, ...withChanges.map(measured)].join(" || chr(9) || ");
    const text = `${firstLine} || chr(10) || ${concatenation(select, (number) => required(fillings[number]))}`;
    const mayFallBack = parts.length > 0;
    this.mayFallBack ||= mayFallBack;
    const where = this.conditions(request.preconditions, new Scope()).join(" AND ");
    const sql = `SELECT ${mayFallBack ? ifPartsFit(parts, text, this.fallback(request)) : text} AS request${where && ` WHERE ${where}`}`;
    return { sql, mayFallBack };
  }
}

const typesOf = ({ columns }: Request): HostType[] => columns.map(({ type }) => required(type));

const isReduced = (plan: Plan): boolean =>
  plan.kind === "aggregate" ||
  (plan.kind === "sort" && plan.keys.length > 0) ||
  (plan.kind === "join" && plan.inputs.every(isReduced));

/** A fallback is a statement of its own, so it has the caller's parameters and pinned values written into it, and nothing is placed in it. */
class FallbackWriter extends SessionWriter {
  /** By the numbers of their holes. */
  readonly values: Scalar[] = [];

  protected override definitionOf({ query, unplaced }: SharedQuery): Query {
    return unplaced ?? query;
  }

  protected override scan(scan: Scan, scope: Scope): string {
    const { table } = scan;
    const writable = hybridOf(table)?.writable;
    const isSplit = table.kind === "cold" && !table.assumption;
    return super.scan(scan, scope, writable && (isSplit ? writable.copied : tableSql(writable.rowsView)));
  }

  override scalar(value: Scalar, scope: Scope): Sql {
    const isGiven = value.kind === "parameter" || (value.kind === "subquery" && value.isPinned);
    return isGiven ? term(hole(this.values.push(value) - 1)) : super.scalar(value, scope);
  }
}

/** Leaves a hole for each request's rows, and lists the requests, each after those that it reads. */
export class RouteWriter extends SessionWriter {
  protected override readonly mayBuildOnKept = false;

  constructor(
    switches: Switches,
    readonly fragments: Fragment[] = [],
    private readonly numbers = new Map<Request, number>(),
  ) {
    super(switches);
  }

  /** A route gives up on a request that is too large before it reads any rows. */
  protected override fallback(): string {
    return "''";
  }

  /** The requests are statements of their own, and only the transaction's time is the same for all. */
  override scalar(value: Scalar, scope: Scope): Sql {
    return isCall(value, "function", "statement_timestamp") ? term("CURRENT_TIMESTAMP") : super.scalar(value, scope);
  }

  protected override rowsOf(request: Request, hot: string | undefined, estimatedRows: number): string {
    const { fragments, numbers } = this;
    if (!numbers.has(request)) {
      const own = new RouteWriter(this.switches, fragments, numbers);
      const sql = own.withShared(() => own.requestSql(request).sql);
      numbers.set(request, fragments.push({ request: sql, types: typesOf(request), estimatedRows }) - 1);
    }
    const cold = hole(required(numbers.get(request)));
    return hot ? `(${hot}) UNION ALL (${cold})` : cold;
  }
}
