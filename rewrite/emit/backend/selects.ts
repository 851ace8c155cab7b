// Translates the plan into the SELECT that a backend's printer takes. Translating is the test of what the backend can do.

import {
  type ColumnRef,
  type Expr,
  type Facts,
  type Join,
  outputField,
  type Select,
  type Source,
} from "../../backend-tree.ts";
import { pushFilter } from "../../cold/push-filter.ts";
import { comparable } from "../../expressions/comparison.ts";
import { inUnion, unifyBranches } from "../../expressions/convert.ts";
import { and, isTruth } from "../../expressions/logic.ts";
import { call, integerLiteral, isNullLiteral, ordinalOf } from "../../expressions/nodes.ts";
import { type Listed, rowsSource, textOf } from "../../expressions/rows.ts";
import { argsOf, isCall, isFirstRowsMark } from "../../plan/build.ts";
import { columnsOf, standsAlone } from "../../plan/columns.ts";
import type {
  Aggregate,
  FunctionScan,
  Measure,
  Plan,
  PlanColumn,
  Query,
  Scalar,
  Scan,
  SharedQuery,
} from "../../plan/nodes.ts";
import { anywhere, holdsSubquery, isScalar } from "../../plan/properties.ts";
import { remembered } from "../../plan/traverse.ts";
import { Aliases } from "../../postgres/aliases.ts";
import { readType } from "../../postgres/casts.ts";
import { MOST_MOVED_ROWS } from "../../postgres/limits.ts";
import { resolve } from "../../postgres/operand.ts";
import { required } from "../../postgres/syntax.ts";
import { hashedForm } from "../../print/hashed-joins.ts";
import { Printer } from "../../print/printer.ts";
import { INTEGER } from "../../types.ts";
import { attempt, Refusal, refuse, type Verdict } from "../../verdict.ts";
import { blockOf, type FromItem, type Leaf, numbered } from "../blocks.ts";
import { Expressions, type Target } from "./expressions.ts";
import { type FirstRows, firstRowsOf, type Share } from "./first-rows.ts";
import { aggregateCall, sortKeys, windowCall } from "./measures.ts";
import { sampleColumn, storedColumn } from "./samples.ts";

const unsupported = (what: string): never => refuse({ kind: "unsupported", what });

/** The backend's expression for each column that a SELECT can name. */
class Scope {
  private readonly own = new Map<PlanColumn, () => Expr>();

  constructor(
    private readonly outer?: Pick<Scope, "find">,
    /** What a subquery in its FROM can name: the columns of outer queries, but not those of the items beside it. */
    readonly beyond: Pick<Scope, "find"> | undefined = outer,
  ) {}

  adopt(other: Scope): void {
    for (const [column, translate] of other.own) this.own.set(column, translate);
  }

  /** It is translated only if it is used, and at most once. */
  define(column: PlanColumn, translate: () => Expr): void {
    let expr: Expr | undefined;
    this.own.set(column, () => (expr ??= translate()));
  }

  find(column: PlanColumn): Expr | undefined {
    return this.own.get(column)?.() ?? this.outer?.find(column);
  }
}

const fieldOf = (alias: string, index: number, facts: Facts | ColumnRef): ColumnRef => {
  const { type, range, ascii } = facts;
  return {
    kind: "column",
    source: alias,
    field: outputField(index),
    type,
    range,
    ascii,
    distinct: "distinct" in facts && facts.kind === "column" ? facts.distinct : undefined,
  };
};

const isEmpty = ({ from, groupBy }: Select): boolean =>
  !groupBy && from.some((source) => source.kind === "rows" && !source.columns[0]?.values.length);

/** The table of a select that only picks some of its columns. */
function tableAlone({ from: [only, another], outputs, where, groupBy, limit, offset }: Select): Source | undefined {
  const plain = !another && where.length === 0 && !groupBy && limit === undefined && !offset;
  return plain && only?.kind === "table" && outputs.every(({ kind }) => kind === "column") ? only : undefined;
}

/** A CHAR column is taken to have one length. Moved rows have that of the table that they belong to. */
function padsUnevenly(branches: readonly Select[]): boolean {
  const stored = branches.filter(({ from }) => from[0]?.kind !== "rows" || from.length > 1);
  return stored.some(({ outputs }) =>
    outputs.some(({ kind, type }) => type.kind === "text" && type.padded && (kind !== "column" || stored.length > 1)),
  );
}

/** CHAR(n) pads every value alike, so it groups as it is stored. A computed one may not be. */
const groupable = (key: Expr): Expr =>
  comparable(key, false) !== key && key.kind !== "column" ? refuse({ kind: "padding" }) : key;

export class Translator {
  private readonly aliases = new Aliases();
  private offered = 0;
  private readonly joins: Join[] = [];

  private readonly shared = new Map<SharedQuery | Select, { name: string; select: Select }>();

  constructor(private readonly target: Target) {}

  /** With `isRegrouped`, the result's rows are grouped again, so equal values need not fall into one group. */
  statement(query: Query, isRegrouped = false): Select {
    return this.withShared(this.select(query, undefined, { isRegrouped, use: "sent" }));
  }

  private withShared(select: Select): Select {
    return this.shared.size > 0 ? { ...select, shared: [...this.shared.values()] } : select;
  }

  /** Refuses a query that the backend would not run whole, or far more slowly than PostgreSQL. */
  check(query: Query): void {
    const { dialect } = this.target;
    new Printer(dialect).select(this.withShared(this.select(query, undefined, { use: "trial" })));
    if (dialect.hashesOnlyComparisons && !this.joins.every(hashedForm))
      refuse({
        kind: "backendDiffers",
        backend: dialect.name,
        behaviour: "would test every pair of an outer join's rows",
      });
  }

  /** How much of a condition on these plans' columns the backend can apply. */
  verdictOn(inputs: readonly Plan[], condition: Scalar): Pick<Verdict, "outcome" | "reason"> {
    const { outcome, reason } = pushFilter(this.over(inputs).filter(condition), this.target.dialect);
    return reason ? { outcome, reason } : { outcome };
  }

  /** Refuses a value or an aggregate of these plans' columns that the backend would not work out exactly. */
  computes(inputs: readonly Plan[], wanted: Scalar | Measure): true {
    const expressions = this.over(inputs);
    new Printer(this.target.dialect).expression(
      "kind" in wanted ? expressions.value(wanted) : aggregateCall(wanted, expressions),
    );
    return true;
  }

  /** For expressions on these plans' columns. A table's own columns need no plan. */
  readonly over = remembered((inputs: readonly Plan[]): Expressions => {
    const scope = new Scope({
      find: ({ origin }) => origin?.stored && origin.facts && storedColumn(origin.alias, origin.facts, origin.stored),
    });
    for (const plan of inputs) {
      let own: Scope | undefined;
      const translated = () => {
        own = new Scope();
        this.source({ kind: "derived", plan, columns: [...columnsOf(plan)] }, own);
        return own;
      };
      for (const column of columnsOf(plan))
        if (!column.origin) scope.define(column, () => required((own ?? translated()).find(column)));
    }
    return this.expressions(scope);
  });

  private expressions(scope: Scope): Expressions {
    return new Expressions({
      ...this.target,
      column: (column) => scope.find(column) ?? unsupported(`a use of ${column.name} from another part of FROM`),
      subquery: (query) => this.select(query, scope),
    });
  }

  private select(
    query: Query,
    outer: Pick<Scope, "find"> | undefined,
    { isRegrouped = false, use = "inner" }: { isRegrouped?: boolean; use?: "inner" | "trial" | "sent" } = {},
  ): Select {
    const { aggregate, window, project, sort, ...block } = blockOf({ ...query, input: numbered(query.input) }, false);
    if (sort?.withTies) unsupported("WITH TIES");
    const rows = new Scope(outer);
    const from = block.from.map((item) => this.source(item, rows));
    const ofRows = this.expressions(rows);
    const scope = new Scope(rows);
    const expressions = this.expressions(scope);
    const groupBy = aggregate && this.grouping(aggregate, ofRows, scope, isRegrouped);
    for (const one of window?.measures ?? [])
      scope.define(one.column, () => windowCall(one, required(one.over), ofRows));
    for (const { column, value } of project?.definitions ?? []) scope.define(column, () => expressions.value(value));
    const [limit, offset] = [sort?.limit, sort?.offset].map((value) => value && rowCount(expressions.value(value)));
    const select: Select = {
      outputs: block.outputs.map(expressions.value),
      from,
      where: block.where.map(ofRows.filter),
      groupBy,
      groupingSets: aggregate?.sets,
      having: block.having.length > 0 ? and(block.having.map(expressions.condition)) : undefined,
      orderBy: sort?.keys.length ? sortKeys(sort.keys, expressions) : undefined,
      limit,
      offset,
    };
    const last = aggregate ? block.having : block.where;
    if (use === "inner" || !last.some(isFirstRowsMark) || window || sort) return select;
    const first = attempt(() =>
      firstRowsOf(select, firstRowsIn(query, last, aggregate ? expressions : ofRows), this.target.dialect, this.share),
    );
    // The mark only saves rows, so a request that has been sent is run without it rather than refused.
    if (first instanceof Refusal && use === "trial") throw first;
    return first instanceof Refusal ? select : first;
  }

  private readonly share: Share = (select) => {
    const { name } = this.named(select, select);
    return () => {
      const alias = `t__${++this.offered}`;
      const outputs = select.outputs.map((facts, index) => fieldOf(alias, index, facts));
      return { from: [{ kind: "shared", name, alias }], outputs };
    };
  };

  private grouping(
    { keys, sets, measures, partialOf }: Aggregate,
    ofRows: Expressions,
    scope: Scope,
    isRegrouped: boolean,
  ): Expr[] {
    if (sets && keys.length === 0) unsupported("grouping sets without a key");
    const groupBy = keys
      .map(({ value }) => ofRows.value(value))
      .map((key) => ((isRegrouped || partialOf) && key.type.kind === "verbatim" ? key : groupable(key)))
      .map((key): Expr => ({ ...key, isGroupKey: true }));
    for (const [index, { column }] of keys.entries()) scope.define(column, () => required(groupBy[index]));
    for (const measure of measures) {
      const blanked = measure.positions?.map((position) => required(groupBy[position]));
      scope.define(measure.column, () => {
        if (!blanked) return aggregateCall(measure, ofRows);
        return sets
          ? call("grouping", blanked, { type: INTEGER, range: { min: 0n, max: 2n ** BigInt(blanked.length) - 1n } })
          : integerLiteral(0);
      });
    }
    return groupBy;
  }

  private offer(stem: string, columns: readonly PlanColumn[], facts: readonly Facts[], scope: Scope): string {
    // Tables keep their own aliases, by which a request names the one that buckets divide.
    const alias = `${stem}__${++this.offered}`;
    for (const [index, column] of columns.entries())
      scope.define(column, () => fieldOf(alias, index, required(facts[index])));
    return alias;
  }

  private source(item: FromItem, scope: Scope): Source {
    if (item.kind === "leaf") return this.leaf(item.plan, scope);
    if (item.kind === "derived") return this.union([{ input: item.plan, outputs: item.columns }], item.columns, scope);
    // DuckDB cannot plan an outer join that uses the query around it.
    const sides = new Scope(item.join === "inner" ? scope.beyond : undefined);
    const [left, right] = [this.source(item.left, sides), this.source(item.right, sides)];
    if (item.join !== "inner" && item.on.some(holdsSubquery)) unsupported("a subquery in an outer join's condition");
    const on = and(item.on.map(this.expressions(sides).condition));
    scope.adopt(sides);
    const join = { kind: "join", join: item.join, left, right, on } as const;
    this.joins.push(join);
    return join;
  }

  private leaf(plan: Leaf, scope: Scope): Source {
    switch (plan.kind) {
      case "scan":
        return this.scan(plan, scope);
      case "set":
        return plan.operator === "UNION ALL"
          ? this.union(plan.branches, plan.columns, scope)
          : unsupported(plan.operator);
      case "function":
        return this.listedRows(plan, scope);
      case "shared": {
        const { shared } = plan;
        const { name, select } = this.shared.get(shared) ?? this.named(shared, this.select(shared.query, undefined));
        return { kind: "shared", name, alias: this.offer("t", plan.columns, select.outputs, scope) };
      }
      case "moved": {
        const facts = plan.columns.map((column) => sampleColumn(column, this.target.locale));
        const columns = (facts.length > 0 ? facts : [{ type: INTEGER }]).map(({ type }) => ({ type, values: [null] }));
        return { kind: "rows", alias: this.offer("moved", plan.columns, facts, scope), columns };
      }
      default:
        return unsupported("a VALUES list");
    }
  }

  private scan({ table, alias: wanted, columns }: Scan, scope: Scope): Source {
    if (table.kind !== "cold")
      return refuse({ kind: "missing", owner: "the backend", what: `table ${table.name.name}` });
    const alias = this.aliases.fresh(wanted);
    for (const column of columns)
      scope.define(column, () => storedColumn(alias, table.facts, required(column.origin?.stored)));
    return { kind: "table", alias, version: table.facts.version };
  }

  /** Puts a select among the statement's shared ones. */
  private named(key: SharedQuery | Select, select: Select): { name: string; select: Select } {
    if (padsUnevenly([select])) refuse({ kind: "padding" });
    const named = { name: `shared__${this.shared.size + 1}`, select };
    this.shared.set(key, named);
    return named;
  }

  private union(queries: readonly Query[], columns: readonly PlanColumn[], scope: Scope): Source {
    const all = queries.map((query) => this.select(query, scope.beyond));
    if (padsUnevenly(all)) refuse({ kind: "padding" });
    // The gateway sends a branch for a table's hot rows even when it turns out to have none.
    const branches = all.filter((branch, index) => index === 0 || !isEmpty(branch));
    const first = required(branches[0]);
    const table = all.length > 1 && branches.length === 1 ? tableAlone(first) : undefined;
    if (table) {
      for (const [index, column] of columns.entries()) scope.define(column, () => required(first.outputs[index]));
      return table;
    }
    const unified = first.outputs.map((only, index) =>
      branches.length > 1
        ? unifyBranches(branches.map(({ outputs }) => required(outputs[index])))
        : { operands: [only], facts: only },
    );
    const converted = branches.map((branch, at) => ({
      ...branch,
      outputs: unified.map(({ operands, facts }) => inUnion(required(operands[at]), facts)),
    }));
    const alias = this.offer(
      "t",
      columns,
      unified.map(({ facts }) => facts),
      scope,
    );
    return { kind: "query", alias, branches: converted };
  }

  private listedRows(plan: FunctionScan, scope: Scope): Source {
    const arrays = argsOf(plan.call, "function", "unnest");
    if (arrays.length === 0 || plan.ordinality || !standsAlone(plan)) unsupported("this function in FROM");
    const [{ locale }, expressions] = [this.target, this.expressions(new Scope())];
    const spelledOut = (array: Scalar): Listed => {
      const typeName = isCall(array, "cast") ? array.typeName : undefined;
      const type = readType(typeName ?? refuse({ kind: "unknown", what: "the array's type" }), locale);
      const samples = (expressions.elements(array) ?? []).map((element) => resolve(element, locale));
      return { type, samples, values: samples.map(textOf) };
    };
    const { source, facts } = rowsSource(
      "",
      arrays.map((array) => expressions.listed(array, MOST_MOVED_ROWS) ?? spelledOut(array)),
    );
    return { ...source, alias: this.offer("moved", plan.columns, facts, scope) };
  }
}

function rowCount(value: Expr): bigint | undefined {
  if (isNullLiteral(value)) return undefined;
  const rows = value.type.kind === "integer" ? ordinalOf(value) : undefined;
  return rows !== undefined && rows >= 0n && rows < 2n ** 53n
    ? rows
    : refuse({ kind: "mismatch", what: "LIMIT or OFFSET", expected: "a plain count" });
}

/** What the mark among a query's last conditions asks for. They must hold all that PostgreSQL is to check again. */
function firstRowsIn(query: Query, conditions: readonly Scalar[], expressions: Expressions): FirstRows {
  const [key, given, isDescending] = argsOf(conditions.find(isFirstRowsMark), "superset");
  const count = rowCount(expressions.value(given));
  const isElsewhere = anywhere((part) => isScalar(part) && isCall(part, "superset") && !conditions.includes(part));
  if (isElsewhere(query.input)) refuse({ kind: "staysInDatabase", what: "a condition below it" });
  const checked = conditions.flatMap((one) => (isFirstRowsMark(one) ? [] : argsOf(one, "superset")));
  const descending = isTruth(expressions.value(isDescending), true);
  return { ...expressions.ends(required(key)), conditions: checked.map(expressions.condition), descending, count };
}
