import {
  type Expr,
  type InList,
  type Join,
  outputField,
  type RowsSource,
  type Select,
  type SortKey,
  type Source,
  type TableSource,
  type WindowCall,
} from "../backend-tree.ts";
import { derivedConditions } from "../expressions/key-range.ts";
import { printedScale } from "../expressions/printed-scale.ts";
import { hasVaryingScale } from "../expressions/ranges.ts";
import { columnsIn, leavesOf } from "../transform.ts";
import { INTEGER, scaleField } from "../types.ts";
import { textsOf } from "../value-list.ts";
import { parseDecimal } from "../values.ts";
import { attempt, refuse } from "../verdict.ts";
import type { Dialect } from "./dialect.ts";
import { hashedForm, hasOnlyComputedTies } from "./hashed-joins.ts";
import { checkSubqueries, fitsStatement, joinsOnEquality, layered } from "./portable.ts";
import { standardAggregate } from "./standard.ts";

/** The SQL for a table's rows. It may leave out those for which one of the conditions cannot be true. */
type RelationPrinter = (table: TableSource, conditions: readonly Expr[]) => string;

const MANY_GROUPS = 10_000;

const mayHaveManyGroups = ({ groupBy = [] }: Select): boolean =>
  groupBy.flatMap(columnsIn).reduce((groups, { distinct = Infinity }) => groups * distinct, 1) > MANY_GROUPS;

/** Whether the source may have an outer join, at any depth of its subqueries. */
function fillsNulls(source: Source): boolean {
  if (source.kind === "shared") return true;
  if (source.kind === "query") return source.branches.some(({ from }) => from.some(fillsNulls));
  return source.kind === "join" && (source.join !== "inner" || fillsNulls(source.left) || fillsNulls(source.right));
}

/** How many tables a condition reads, if it is an OR. */
const tablesInOr = (condition: Expr): number =>
  condition.kind === "call" && condition.operation === "or"
    ? new Set(columnsIn(condition).map(({ source }) => source)).size
    : 0;

/** Where a statement's length has no limit, a test of moved rows needs only their types. */
const withoutValues = ({ columns }: RowsSource) => ({ columns: columns.map(({ type }) => ({ type, values: [] })) });

/** Printing is also the test of what a backend can do: it refuses whatever would not be exact. */
export class Printer {
  private readonly dialect: Dialect;
  private readonly relation: RelationPrinter | undefined;
  private layers = 0;

  /** Without relations, it only tests. */
  constructor(dialect: Dialect, relation?: RelationPrinter) {
    this.dialect = dialect;
    this.relation = relation;
  }

  /** A select whose rows go to the connector. */
  statement(select: Select): string {
    return this.select(select, this.dialect.sent);
  }

  /** Each output has just its type, and a decimal of varying scale is followed by its scales. */
  select(given: Select, sent?: Dialect["sent"]): string {
    const { shared, ...main } = given;
    if (shared) {
      const named = shared.map(({ name, select }) => `${this.dialect.quoteName(name)} AS (${this.subquery(select)})`);
      return this.fitting(`WITH ${named.join(",\n")}\n${this.select(main, sent)}`);
    }
    if (given.groupingSets) this.checkAnalytic("exact grouping sets");
    const { limits, name, aggregateOfManyGroups: aggregate } = this.dialect;
    if (aggregate && mayHaveManyGroups(given))
      return new Printer({ ...this.dialect, aggregate }, this.relation).clauses(given, sent);
    if (!limits) return this.clauses(given, sent);
    const select = layered(given, () => `groups__${++this.layers}`);
    checkSubqueries(select, name);
    return this.fitting(this.clauses(select, sent));
  }

  /** A filter from outside must not reach below a subquery's LIMIT or OFFSET, where it would change the rows that are kept. */
  private subquery(select: Select): string {
    const { fenced } = this.dialect;
    const sql = this.select(select);
    if (!fenced || (select.limit === undefined && !select.offset)) return sql;
    const fields = select.outputs.flatMap((output, index) =>
      hasVaryingScale(output) ? [outputField(index), scaleField(outputField(index))] : [outputField(index)],
    );
    return `SELECT ${fields.map((field) => `${fenced(field)} AS ${field}`).join(", ") || "TRUE"} FROM (${sql}) AS paged`;
  }

  /** A top-N's filter must not reach below an outer join, which fills in nulls for the dropped rows, if nulls sort first. */
  private sortValue({ expr, nullsFirst }: SortKey, { from, limit }: Select): string {
    const { fenced } = this.dialect;
    const sql = this.expression(expr);
    return fenced && nullsFirst && limit !== undefined && from.some(fillsNulls) ? fenced(sql) : sql;
  }

  /** Where an OR over several tables comes with their own filters already, the backend would apply each of those twice. */
  private conditions(where: readonly Expr[]): string[] {
    const { undivided } = this.dialect;
    const tables = where.map((condition) => (undivided ? tablesInOr(condition) : 0));
    return where.map((condition, index) => {
      const sql = this.expression(condition);
      return undivided && tables.includes(1) && (tables[index] ?? 0) > 1 ? undivided(sql) : sql;
    });
  }

  private checkAnalytic(feature: string): void {
    if (!this.dialect.analytic) refuse({ kind: "backendLacks", backend: this.dialect.name, feature });
  }

  private window({ function: name, args, partitionBy, orderBy, frame }: WindowCall): string {
    this.checkAnalytic("exact window functions");
    const { dialect } = this;
    const each = (exprs: readonly Expr[]) => exprs.map((expr) => this.expression(expr));
    const [first] = args;
    const called =
      name === "aggregate" && first?.kind === "aggregate"
        ? standardAggregate(
            `${dialect.aggregates[first.function]}`,
            each(first.args),
            first.filter && this.expression(first.filter),
            first,
          )
        : `${name}(${each(args).join(", ")})`;
    const order = orderBy.flatMap((key) => this.sortKeys(this.expression(key.expr), key));
    const partition = partitionBy.flatMap((key) => dialect.sortKey(this.expression(key), key.type));
    const clauses = [
      partition.length > 0 && `PARTITION BY ${partition.join(", ")}`,
      order.length > 0 && `ORDER BY ${order.join(", ")}`,
      frame,
    ];
    return `(${called} OVER (${clauses.filter(Boolean).join(" ")}))`;
  }

  private sortKeys(sql: string, { expr, descending, nullsFirst }: SortKey): string[] {
    const direction = `${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
    return [this.dialect.sortKey(sql, expr.type)].flat().map((key) => `${key} ${direction}`);
  }

  private fitting(sql: string): string {
    if (this.relation || fitsStatement(this.dialect, [sql])) return sql;
    return refuse({ kind: "tooLarge", what: `for ${this.dialect.name}, the statement` });
  }

  private clauses(select: Select, sent: NonNullable<Dialect["sent"]> = (sql) => sql): string {
    const { dialect } = this;
    const outputs = select.outputs.map((output, index) => {
      const sql = this.expression(output);
      const field = outputField(index);
      const typed = output.kind === "column" ? sql : `CAST(${sql} AS ${dialect.typeName(output.type)})`;
      const value = `${sent(typed, output.type)} AS ${field}`;
      if (!hasVaryingScale(output)) return [value];
      return [value, `${sent(this.expression(printedScale(output, select.groupBy)), INTEGER)} AS ${scaleField(field)}`];
    });
    const clause = (keyword: string, parts: readonly string[], separator = ", ") =>
      parts.length ? `\n${keyword} ${parts.join(separator)}` : "";
    const each = (exprs: readonly Expr[]) => exprs.map((expr) => this.expression(expr));
    // A bare number would be read as a position, and a constant neither sorts nor splits a group.
    const byValue = (key: Expr) =>
      key.kind === "literal" ? `CAST(${this.expression(key)} AS ${dialect.typeName(key.type)})` : this.expression(key);
    const byPosition = (_: Expr, index: number) => String(outputs.slice(0, index).flat().length + 1);
    const keys = select.groupBy?.map(dialect.limits ? byPosition : byValue);
    const sets = select.groupingSets?.map((set) => `(${set.map((position) => keys?.[position]).join(", ")})`);
    const groupBy = sets ? [`GROUPING SETS (${sets.join(", ")})`] : keys;
    const orderBy = (select.orderBy ?? [])
      .filter(({ expr }) => expr.kind !== "literal")
      .flatMap((key) => this.sortKeys(this.sortValue(key, select), key));
    const aliases = new Set(select.from.flatMap(leavesOf).map(({ alias }) => alias));
    const derived = select.where
      .flatMap(derivedConditions)
      .filter((condition) => columnsIn(condition).every(({ source }) => aliases.has(source)))
      .flatMap((condition) => [attempt(() => this.expression(condition))].filter((sql) => typeof sql === "string"));
    const from = select.from.map((source) => this.source(source, select.where));
    return [
      `SELECT ${select.distinct ? "DISTINCT " : ""}${outputs.flat().join(", ") || "TRUE"}`,
      clause("FROM", dialect.limits && from.length === 0 ? ["(SELECT 1 AS one) AS one__row"] : from),
      clause("WHERE", [...this.conditions(select.where), ...derived], " AND "),
      clause("GROUP BY", groupBy?.length === 0 && !dialect.limits ? ["()"] : (groupBy ?? [])),
      clause("HAVING", each(select.having ? [select.having] : [])),
      clause("ORDER BY", orderBy),
      dialect.page(select.limit, select.offset),
    ].join("");
  }

  expression(expr: Expr): string {
    const { dialect } = this;
    const lacks = (what: string) => refuse({ kind: "backendLacks", backend: dialect.name, feature: `exact ${what}` });
    switch (expr.kind) {
      case "column":
        return `${dialect.quoteName(expr.source)}.${dialect.quoteName(expr.field)}`;
      case "literal":
        return expr.value === null
          ? `CAST(NULL AS ${dialect.typeName(expr.type)})`
          : dialect.literal(expr.type, expr.value);
      case "call": {
        if (expr.doubt) refuse(expr.doubt.reason);
        const print = dialect.operations[expr.operation] ?? lacks(expr.operation);
        return print(
          expr.args.map((arg) => this.expression(arg)),
          expr,
        );
      }
      case "in":
        return this.fitting(this.inList(expr));
      case "aggregate": {
        const name = dialect.aggregates[expr.function] ?? lacks(expr.function);
        return dialect.aggregate(
          name,
          expr.args.map((arg) => this.expression(arg)),
          expr.filter && this.expression(expr.filter),
          expr,
        );
      }
      case "window":
        return this.window(expr);
      case "subquery": {
        if (expr.form === "exists" && dialect.hashesOnlyComparisons && hasOnlyComputedTies(expr.select))
          refuse({
            kind: "backendDiffers",
            backend: dialect.name,
            behaviour: "would test every pair of rows for this EXISTS",
          });
        if (expr.form === "exists") return `(EXISTS (${this.select(expr.select)}))`;
        const varying = expr.select.outputs.some(hasVaryingScale);
        const sql = varying
          ? `(SELECT ${outputField(0)} FROM (${this.subquery(expr.select)}) AS scaled)`
          : `(${this.subquery(expr.select)})`;
        return expr.operand ? `(${this.sought(expr.operand)} IN ${sql})` : sql;
      }
      case "opaque":
        return refuse(expr.reason);
    }
  }

  private sought(operand: Expr): string {
    const { limits, name } = this.dialect;
    if (operand.type.kind === "float" && limits?.nanMatches === false)
      refuse({ kind: "backendDiffers", backend: name, behaviour: "does not find NaN with IN" });
    return this.expression(operand);
  }

  private inList({ operand, values }: InList): string {
    const { dialect } = this;
    const { type } = operand;
    const list =
      values.length > dialect.longestInList
        ? dialect.rows([{ name: outputField(0), type, values }])
        : values.map((value) => dialect.literal(type, value)).join(", ");
    return `(${this.sought(operand)} IN (${list}))`;
  }

  rows({ columns }: Pick<RowsSource, "columns">): string {
    return this.dialect.rows(
      columns.flatMap(({ type, values }, index) => {
        const column = { name: outputField(index), type, values };
        if (!hasVaryingScale({ type })) return [column];
        const scales = textsOf(values).map((value) => value && String(parseDecimal(value)?.scale));
        return [column, { name: scaleField(column.name), type: INTEGER, values: scales }];
      }),
    );
  }

  /** `conditions` are true of every row that matters. That never holds below the side of a join that nulls can fill. */
  private source(source: Source, conditions: readonly Expr[]): string {
    const aliased = (sql: string, alias: string) => `${sql} AS ${this.dialect.quoteName(alias)}`;
    switch (source.kind) {
      case "table":
        return aliased(this.relation?.(source, conditions) ?? "t", source.alias);
      case "shared":
        return aliased(this.dialect.quoteName(source.name), source.alias);
      case "rows":
        return aliased(
          `(${this.rows(this.relation || this.dialect.limits ? source : withoutValues(source))})`,
          source.alias,
        );
      case "query":
        return aliased(
          `(${source.branches.map((branch) => `(${this.subquery(branch)})`).join(" UNION ALL ")})`,
          source.alias,
        );
      case "join":
        return this.join(source, conditions);
    }
  }

  private join(source: Join, conditions: readonly Expr[]): string {
    const [{ dialect }, { join, on }] = [this, source];
    if (join !== "inner" && dialect.limits?.joinsOnAnything === false && !joinsOnEquality(source))
      refuse({ kind: "backendDiffers", backend: dialect.name, behaviour: "makes an outer join only on an equality" });
    const forSide = (kept: string, filled: string) =>
      join === "inner" ? [...conditions, on] : join === kept ? conditions : join === filled ? [on] : [];
    const [left, right] = [
      this.source(source.left, forSide("left", "right")),
      this.source(source.right, forSide("right", "left")),
    ];
    const form = (dialect.hashesOnlyComparisons && hashedForm(source)) || source;
    if ("on" in form) return `(${left} ${join.toUpperCase()} JOIN ${right} ON ${this.expression(form.on)})`;
    const rows = form.branches.map((branch) => `SELECT * FROM ${right} WHERE ${this.expression(branch)}`);
    return `(${left} LEFT JOIN LATERAL (${rows.join(" UNION ALL ")}) AS ${dialect.quoteName(form.alias)} ON TRUE)`;
  }
}
