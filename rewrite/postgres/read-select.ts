import type { Node, RangeFunction, RangeVar, SelectStmt } from "libpg-query";
import { comparable } from "../expressions/comparison.ts";
import { isExactNumber, unify } from "../expressions/convert.ts";
import { isNullLiteral, ordinalOf, TRUE } from "../expressions/nodes.ts";
import { hasVaryingScale } from "../expressions/ranges.ts";
import { type Listed, rowsSource, textOf } from "../expressions/rows.ts";
import {
  type ColumnRef,
  descendantsOf,
  type Expr,
  type Facts,
  type Join,
  outputField,
  type Select,
  type SortKey,
  type Source,
} from "../plan.ts";
import { type TableFacts, tableColumn } from "../table.ts";
import type { Column } from "../types.ts";
import { refuse } from "../untagged.ts";
import { readType } from "./casts.ts";
import { MOST_MOVED_ROWS } from "./limits.ts";
import { readList } from "./lists.ts";
import { type Locale, resolve } from "./operand.ts";
import { ExpressionReader, isPushedAggregate } from "./read-expression.ts";
import {
  aliasOf,
  bodyOf,
  builtInName,
  conjunctsOf,
  freeColumns,
  integerOf,
  isSetOperation,
  ownCalls,
  required,
  targetsOf,
} from "./syntax.ts";

export interface ReadContext {
  readonly locale: Locale;
  /** The gateway's query groups a fragment's rows again, so equal values need not fall into one group here. */
  readonly isFragment?: boolean | undefined;
  /** Refuses a table that the backend does not hold. */
  table(name: RangeVar): TableFacts;
}

const JOINS: Readonly<Record<string, Join["join"]>> = {
  JOIN_INNER: "inner",
  JOIN_LEFT: "left",
  JOIN_RIGHT: "right",
  JOIN_FULL: "full",
};

function declaredColumn(alias: string, table: Pick<TableFacts, "bounds" | "distinct">, stored: Column): ColumnRef {
  const reference = tableColumn(alias, table, stored);
  if (reference.type.kind !== "text" || stored.declared === "text") return reference;
  if (reference.type.padded) {
    const [, length] = /^character\((\d+)\)$/.exec(stored.declared) ?? [];
    return length ? { ...reference, paddedTo: Number(length) } : reference;
  }
  const variant = stored.declared.startsWith("character varying") ? "varchar" : "domain";
  const [, length] = /^character varying\((\d+)\)$/.exec(stored.declared) ?? [];
  return { ...reference, type: { ...reference.type, variant, longest: length ? Number(length) : undefined } };
}

/** Reads a qualified statement. It remembers each relation that it has read, so later expressions may use them. */
export class SelectReader {
  readonly expressions: ExpressionReader;
  private readonly context: ReadContext;
  private readonly relations = new Map<string, (name: string) => Expr | undefined>();

  constructor(context: ReadContext) {
    this.context = context;
    this.expressions = new ExpressionReader({
      locale: context.locale,
      column: (alias, name) => this.relations.get(alias)?.(name) ?? refuse(`${alias}.${name} is not in the backend`),
      subquery: (node) => this.select(required(bodyOf(node, "SelectStmt")), false),
    });
  }

  select(statement: SelectStmt, regrouped = this.context.isFragment): Select {
    if (isSetOperation(statement) || statement.valuesLists) refuse("a set operation or VALUES list is not pushed here");
    if (statement.withClause) refuse("a WITH query is used more than once");
    if (statement.limitOption === "LIMIT_OPTION_WITH_TIES") refuse("WITH TIES is not pushed");
    const { expressions } = this;
    const from = (statement.fromClause ?? []).map((item) => this.source(item));
    const outputs = targetsOf(statement).map(({ val }) => expressions.value(val));
    const keyAt = (node: Node | undefined) => outputs[(integerOf(node) ?? 0) - 1] ?? expressions.value(node);
    const having = statement.havingClause && expressions.condition(statement.havingClause);
    const orderBy = statement.sortClause?.map((node): SortKey => {
      const key = required(bodyOf(node, "SortBy"));
      if (key.useOp) refuse("ORDER BY names an operator");
      const descending = key.sortby_dir === "SORTBY_DESC";
      const nullsFirst =
        key.sortby_nulls === "SORTBY_NULLS_DEFAULT" ? descending : key.sortby_nulls === "SORTBY_NULLS_FIRST";
      return { expr: comparable(keyAt(key.node), true), descending, nullsFirst };
    });
    // The syntax decides, since `count(*) > 0 OR true` reads as a constant and still gives one row.
    const aggregates = ownCalls([statement.targetList, statement.sortClause]).some(isPushedAggregate);
    const groupBy =
      statement.groupClause
        ?.map(keyAt)
        .map((key) => (regrouped && key.type.kind === "verbatim" ? key : groupable(key))) ??
      (aggregates || having ? [] : undefined);
    const distinct = statement.distinctClause !== undefined;
    if (statement.distinctClause?.some((key) => Object.keys(key).length)) refuse("DISTINCT ON is not pushed");
    if (distinct && outputs.map(groupable).some(hasVaryingScale)) refuse("equal values print with different scales");
    const where = conjunctsOf(statement.whereClause).map((node) => expressions.condition(node));
    const [limit, offset] = [statement.limitCount, statement.limitOffset].map((node) => node && this.rowCount(node));
    return { outputs, from, where, groupBy, having, distinct, orderBy, limit, offset };
  }

  source(item: Node): Source {
    if ("RangeVar" in item) {
      const table = this.context.table(item.RangeVar);
      const alias = aliasOf(item.RangeVar);
      this.relations.set(alias, (name) => {
        const stored = table.columns.find((column) => column.name === name);
        return stored && declaredColumn(alias, table, stored);
      });
      return { kind: "table", alias, version: table.version };
    }
    if ("JoinExpr" in item) {
      const { jointype = "", larg, rarg, quals } = item.JoinExpr;
      const [left, right] = [this.source(required(larg)), this.source(required(rarg))];
      const join = required(JOINS[jointype]);
      const on = quals ? this.expressions.condition(quals) : TRUE;
      if (
        join !== "inner" &&
        (freeColumns(item).length > 0 || descendantsOf(on).some(({ kind }) => kind === "subquery"))
      )
        refuse("an outer join has a subquery in its condition, or uses the query around it");
      return { kind: "join", join, left, right, on };
    }
    if ("RangeFunction" in item) return this.rows(item.RangeFunction);
    const subquery = required(bodyOf(item, "RangeSubselect"));
    if (subquery.lateral) refuse("LATERAL is not pushed");
    const all = unionBranches(required(bodyOf(subquery.subquery, "SelectStmt"))).map((branch) =>
      this.select(branch, false),
    );
    if (padsUnevenly(all)) refuse("a subquery's CHAR may be padded to several lengths");
    // The gateway sends a branch for a table's hot rows even when it turns out to have none.
    const branches = all.filter((branch, index) => index === 0 || !isEmpty(branch));
    const table = all.length > 1 && branches.length === 1 ? tableAlone(required(branches[0])) : undefined;
    if (table) {
      this.relations.set(aliasOf(subquery), (name) =>
        branches[0]?.outputs.find((_, index) => outputField(index) === name),
      );
      return table;
    }
    const columns = required(branches[0]).outputs.map((only, index) =>
      branches.length > 1
        ? unify(branches.map(({ outputs }) => required(outputs[index])))
        : { operands: [only], facts: only },
    );
    const alias = aliasOf(subquery);
    this.offer(
      alias,
      columns.map(({ facts }) => facts),
    );
    const converted = branches.map((branch, at) => ({
      ...branch,
      outputs: columns.map(({ operands, facts }) => alike(required(operands[at]), facts)),
    }));
    return { kind: "query", alias, branches: converted };
  }

  /** Makes a relation's columns, named by `outputField`, known under an alias. */
  offer(alias: string, columns: readonly Facts[]): void {
    const references = columns.map(
      ({ type, range, ascii }, index): ColumnRef => ({
        kind: "column",
        source: alias,
        field: outputField(index),
        type,
        range,
        ascii,
      }),
    );
    this.relations.set(alias, (name) => references.find(({ field }) => field === name));
  }

  private rows(item: RangeFunction): Source {
    const call = bodyOf(bodyOf(item.functions?.[0], "List")?.items?.[0], "FuncCall");
    if (builtInName(call?.funcname) !== "unnest" || item.ordinality) refuse("a function in FROM is not pushed");
    const { locale } = this.context;
    const spelledOut = (array: Node): Listed => {
      const type = readType(bodyOf(array, "TypeCast")?.typeName ?? refuse("the array has no stated type"), locale);
      const samples = (this.expressions.elements(array) ?? []).map((element) => resolve(element, locale));
      return { type, samples, values: samples.map(textOf) };
    };
    const columns = required(call?.args).map((array) => readList(array, MOST_MOVED_ROWS, locale) ?? spelledOut(array));
    const { source, facts } = rowsSource(aliasOf(item), columns);
    this.offer(source.alias, facts);
    return source;
  }

  private rowCount(node: Node): bigint | undefined {
    const value = this.expressions.value(node);
    if (isNullLiteral(value)) return undefined;
    const rows = value.type.kind === "integer" ? ordinalOf(value) : undefined;
    return rows !== undefined && rows >= 0n && rows < 2n ** 53n ? rows : refuse("LIMIT or OFFSET is not a plain count");
  }
}

const isEmpty = ({ from, groupBy }: Select): boolean =>
  !groupBy && from.some((source) => source.kind === "rows" && !source.columns[0]?.values.length);

/** The table of a select that only picks some of its columns. */
function tableAlone({
  from: [only, another],
  outputs,
  where,
  groupBy,
  distinct,
  limit,
  offset,
}: Select): Source | undefined {
  const plain = !another && where.length === 0 && !groupBy && !distinct && limit === undefined && !offset;
  return plain && only?.kind === "table" && outputs.every(({ kind }) => kind === "column") ? only : undefined;
}

/** Every branch of a union gives a number in the union's own type, with its scale wherever any branch has one. */
const alike = (output: Expr, { type }: Facts): Expr =>
  isExactNumber(output) && JSON.stringify(output.type) !== JSON.stringify(type)
    ? { kind: "call", operation: "cast", args: [output], type, range: output.range }
    : output;

/** A CHAR column is taken to have one length. Moved rows have that of the table that they belong to. */
function padsUnevenly(branches: readonly Select[]): boolean {
  const stored = branches.filter(({ from }) => from[0]?.kind !== "rows");
  return stored.some(({ outputs }) =>
    outputs.some(({ kind, type }) => type.kind === "text" && type.padded && (kind !== "column" || stored.length > 1)),
  );
}

function groupable(key: Expr): Expr {
  // CHAR(n) pads every value alike, so it groups as it is stored. A computed one may not be.
  if (comparable(key, false) !== key && key.kind !== "column") refuse("the key's padding may vary");
  return key;
}

function unionBranches(select: SelectStmt): SelectStmt[] {
  const { op, all, larg, rarg, sortClause, limitCount, limitOffset, withClause } = select;
  const plain = op === "SETOP_UNION" && all && !sortClause && !limitCount && !limitOffset && !withClause;
  return plain && larg && rarg ? [...unionBranches(larg), ...unionBranches(rarg)] : [select];
}
