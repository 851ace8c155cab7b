// Turns PostgreSQL's parse tree of a SELECT into the plan.
import type { JoinExpr, Node, RangeFunction, RangeVar, SelectStmt } from "libpg-query";
import { outputField } from "../backend-tree.ts";
import { cast, columnFor, conjunctsOf, filter, isUntyped, join, newColumn, readShared, typed } from "../plan/build.ts";
import { columnsOf, keyOf, outerColumnsOfQuery } from "../plan/columns.ts";
import type { Definition, Plan, PlanColumn, Query, Scalar, SetOperation, SharedQuery } from "../plan/nodes.ts";
import { isVolatile } from "../plan/properties.ts";
import { choiceType } from "../plan/result-types.ts";
import type { Table } from "../plan/tables.ts";
import { mapMeasure } from "../plan/traverse.ts";
import { declaredType, type HostType, isCommon } from "../plan/types.ts";
import { typeNameOf } from "../postgres/casts.ts";
import {
  aliasOf,
  bodyOf,
  integerOf,
  isSetOperation,
  namesOf,
  partsOf,
  required,
  targetsOf,
  walk,
} from "../postgres/syntax.ts";
import type { Column } from "../types.ts";
import { refuse } from "../verdict.ts";
import { functionRows } from "./function-columns.ts";
import { Grouping } from "./grouping.ts";
import { bindSortKeys, distinctValues, MeasureBinder } from "./measures.ts";
import { type Names, qualify } from "./qualify.ts";
import { type FunctionTraits, ScalarBinder } from "./scalars.ts";

/** What a statement's names mean. */
export interface Catalog extends Names {
  /** Of a name that `relation` has given. */
  table(name: RangeVar): Table;
  /** Of any function of that name. */
  traits(name: string): FunctionTraits;
  readonly parameterTypes: readonly (HostType | undefined)[];
}

export interface Statement {
  readonly query: Query;
  /** Of its outputs. */
  readonly names: readonly string[];
}

interface Usage {
  /** How often each WITH query is read. */
  readonly reads: ReadonlyMap<string, number>;
  /** By alias: the columns that are named. */
  readonly columns: ReadonlyMap<string, ReadonlySet<string>>;
}

function storedType({ declared, collate, type }: Column): HostType {
  const named = declaredType(declared, collate);
  if (isCommon(named) || type.kind === "verbatim") return named;
  return { name: typeNameOf(type), collate, domain: declared || undefined };
}

/** Gives each of the values a column. */
function projected(input: Plan, values: readonly Scalar[]): { plan: Plan; columns: PlanColumn[] } {
  const definitions: Definition[] = [];
  const columns = values.map((given, index) => {
    // An outer join blanks the column, and so do grouping sets, so it must stand for nothing else.
    if (given.kind === "column" && values.indexOf(given) === index && columnsOf(input).has(given)) return given;
    const value = typed(given);
    return (definitions[definitions.push({ column: columnFor(value), value }) - 1] as Definition).column;
  });
  return { plan: definitions.length > 0 ? { kind: "project", input, definitions } : input, columns };
}

function distinct({ input, outputs }: Query): Query {
  const keys = distinctValues(outputs).map((value) => ({ column: columnFor(value), value }));
  if (keys.length === 0) refuse({ kind: "unsupported", what: "a UNION of rows that have no columns" });
  const columnOf = (output: Scalar) => required(keys.find(({ value }) => keyOf(value) === keyOf(output))).column;
  return { input: { kind: "aggregate", input, keys, measures: [] }, outputs: outputs.map(columnOf) };
}

/** Both branches give each column in the type that PostgreSQL would bring them to. */
function setOperation(operator: SetOperation["operator"], given: readonly Query[]): Query {
  const types = required(given[0]).outputs.map((_, at) => choiceType(given.map(({ outputs }) => outputs[at]?.type)));
  const converted = (value: Scalar, type: HostType | undefined) => {
    if (isCommon(type)) return value.type?.name === type.name ? value : cast(value, type.name);
    return isUntyped(value) ? refuse({ kind: "unknown", what: "the type of a literal in a set operation" }) : value;
  };
  const branches = given.map(({ input, outputs }) => ({
    input,
    outputs: outputs.map((output, index) => converted(output, types[index])),
  }));
  const columns = types.map((type, index) => newColumn(columnFor(required(given[0]?.outputs[index])).name, type));
  return { input: { kind: "set", operator, branches, columns }, outputs: columns };
}

class Binder {
  private readonly relations = new Map<string, (name: string) => Scalar | undefined>();
  private readonly queries = new Map<string, SharedQuery>();
  /** The WITH queries that stand in the place of their one reader. */
  private readonly once = new Set<string>();

  constructor(
    private readonly catalog: Catalog,
    private readonly usage: Usage,
  ) {}

  private scalars(measures?: () => MeasureBinder): ScalarBinder {
    const { catalog } = this;
    return new ScalarBinder({
      column: (alias, name) =>
        this.relations.get(alias)?.(name) ?? refuse({ kind: "unknown", what: `${alias}.${name}` }),
      subquery: (node) => this.closed(required(bodyOf(node, "SelectStmt"))),
      measure: (node) =>
        measures?.().columnOf(node) ?? refuse({ kind: "notAllowed", what: "an aggregate in this clause" }),
      traits: (name) => catalog.traits(name),
      parameterTypes: catalog.parameterTypes,
    });
  }

  private closed(select: SelectStmt): Query {
    const { input, outputs } = this.select(select);
    return { input, outputs: outputs.map(typed) };
  }

  /** An output that is a quoted literal stays one, since a set operation or an INSERT may give it its type. */
  select(select: SelectStmt): Query {
    for (const node of select.withClause?.ctes ?? []) this.withQuery(node);
    const measures: MeasureBinder = new MeasureBinder(select, (node) => bind(node));
    const { bind } = this.scalars(() => measures);
    const body = this.body(select, bind);
    const byPosition = (node: Node | undefined) => body.outputs[(integerOf(node) ?? 0) - 1] ?? bind(node);
    const sortKeys = bindSortKeys(select.sortClause ?? [], byPosition);
    const distinctOn = select.distinctClause?.filter((key) => Object.keys(key).length > 0).map(byPosition) ?? [];
    const having = select.havingClause ? conjunctsOf(bind(select.havingClause)) : [];
    let { input } = body;
    let values = [...body.outputs, ...sortKeys.map(({ value }) => value), ...distinctOn];
    let { windows } = measures;
    if (select.groupClause || select.havingClause || measures.aggregates.length > 0) {
      const grouping = new Grouping(input, select.groupClause ?? [], select.groupDistinct ?? false, byPosition);
      values = values.map((value) => grouping.output(value));
      windows = windows.map((measure) => mapMeasure(measure, grouping.overKeys));
      const conditions = having.map(grouping.overKeys);
      input = filter(grouping.aggregate(measures.aggregates), conditions);
    }
    if (windows.length > 0) input = { kind: "window", input, measures: windows };

    const isDistinct = select.distinctClause !== undefined && distinctOn.length === 0;
    const count = body.outputs.length;
    // A key that is written as an output is that output, and is not worked out a second time.
    const firsts = values.map((value, at) =>
      at < count ? at : values.findIndex((other) => keyOf(other) === keyOf(value)),
    );
    const staysLiteral = (value: Scalar, at: number) =>
      isUntyped(value) && !isDistinct && firsts.lastIndexOf(at) < count;
    const computed = [...new Set(firsts)].filter((at) => !staysLiteral(required(values[at]), at));
    const { plan, columns } = projected(
      input,
      computed.map((at) => required(values[at])),
    );
    const all = { input: plan, outputs: firsts.map((at) => columns[computed.indexOf(at)] ?? required(values[at])) };
    if (isDistinct && computed.length > count)
      refuse({ kind: "unsupported", what: "a sort key that is spelled otherwise than in the DISTINCT list" });
    const rows = isDistinct ? distinct(all) : all;
    const outputs = rows.outputs.slice(0, count);
    const { limitCount, limitOffset, limitOption } = select;
    if (rows.outputs.length === count && !limitCount && !limitOffset) return rows;
    const sorted: Plan = {
      kind: "sort",
      input: rows.input,
      keys: sortKeys.map((key, index) => ({ ...key, value: required(rows.outputs[count + index]) })),
      distinctOn: distinctOn.length > 0 ? rows.outputs.slice(count + sortKeys.length) : undefined,
      limit: limitCount && bind(limitCount),
      offset: limitOffset && bind(limitOffset),
      withTies: limitOption === "LIMIT_OPTION_WITH_TIES",
    };
    return { input: sorted, outputs };
  }

  private body(select: SelectStmt, bind: ScalarBinder["bind"]): Query {
    if (isSetOperation(select)) {
      const branches = [select.larg, select.rarg].map((branch) => this.select(required(branch)));
      if (select.op === "SETOP_UNION")
        return (select.all ? (rows: Query) => rows : distinct)(setOperation("UNION ALL", branches));
      return setOperation(
        `${select.op === "SETOP_EXCEPT" ? "EXCEPT" : "INTERSECT"}${select.all ? " ALL" : ""}`,
        branches,
      );
    }
    if (select.valuesLists) {
      const rows = select.valuesLists.map((row) => required(bodyOf(row, "List")?.items).map(bind));
      const columns = required(rows[0]).map((_, at) =>
        newColumn("value", choiceType(rows.map((row) => row[at]?.type))),
      );
      return { input: { kind: "values", rows, columns }, outputs: columns };
    }
    const inputs = (select.fromClause ?? []).map((item) => this.fromItem(item));
    const conditions = select.whereClause ? conjunctsOf(this.scalars().bind(select.whereClause)) : [];
    return { input: join(inputs, conditions), outputs: targetsOf(select).map(({ val }) => bind(val)) };
  }

  private withQuery(node: Node): void {
    const { ctename = "", ctequery, ctematerialized } = required(bodyOf(node, "CommonTableExpr"));
    const body = required(bodyOf(ctequery, "SelectStmt"));
    const query = this.closed(body);
    const isKept = ctematerialized === "CTEMaterializeAlways" || [query.input, ...query.outputs].some(isVolatile);
    const isShared = isKept || (this.usage.reads.get(ctename) ?? 0) > 1;
    if (isShared && outerColumnsOfQuery(query).size > 0)
      refuse({ kind: "unsupported", what: "a WITH query that is kept and uses the query around it" });
    this.queries.set(ctename, { name: ctename, query, materialized: isKept });
    if (!isShared) this.once.add(ctename);
  }

  private offer(alias: string, columns: readonly Scalar[]): void {
    const byField = new Map(columns.map((column, index) => [outputField(index), column]));
    this.relations.set(alias, (name) => byField.get(name));
  }

  private derived(alias: string, { input, outputs }: Query): Plan {
    const { plan, columns } = projected(input, outputs);
    this.offer(alias, columns);
    return plan;
  }

  private fromItem(item: Node): Plan {
    if ("RangeVar" in item) return this.named(item.RangeVar);
    if ("JoinExpr" in item) return this.join(item.JoinExpr);
    if ("RangeFunction" in item) return this.functionScan(item.RangeFunction);
    const subquery = required(bodyOf(item, "RangeSubselect"));
    return this.derived(aliasOf(subquery), this.closed(required(bodyOf(subquery.subquery, "SelectStmt"))));
  }

  private named(reference: RangeVar): Plan {
    const alias = aliasOf(reference);
    const shared = reference.schemaname === undefined ? this.queries.get(reference.relname ?? "") : undefined;
    if (shared && this.once.has(shared.name)) return this.derived(alias, shared.query);
    if (shared) {
      const columns = shared.query.outputs.map(columnFor);
      this.offer(alias, columns);
      return readShared(shared, columns);
    }
    const table = this.catalog.table(reference);
    const columns = [...(this.usage.columns.get(alias) ?? [])].map((name): PlanColumn => {
      const facts = table.kind === "other" ? undefined : table.facts;
      const stored = facts?.columns.find((column) => column.name === name);
      return { ...newColumn(name, stored && storedType(stored)), origin: { alias, stored, facts } };
    });
    const byName = new Map(columns.map((column) => [column.name, column]));
    this.relations.set(alias, (name) => byName.get(name));
    return { kind: "scan", table, alias, columns, reference };
  }

  private join({ jointype, larg, rarg, quals }: JoinExpr): Plan {
    const [left, right] = [this.fromItem(required(larg)), this.fromItem(required(rarg))];
    const conditions = quals ? conjunctsOf(this.scalars().bind(quals)) : [];
    if (jointype === "JOIN_INNER") return join([left, right], conditions);
    if (jointype === "JOIN_RIGHT") return { kind: "outerJoin", join: "left", left: right, right: left, conditions };
    return { kind: "outerJoin", join: jointype === "JOIN_FULL" ? "full" : "left", left, right, conditions };
  }

  private functionScan(item: RangeFunction): Plan {
    const { call, types } = functionRows(item, this.scalars().bind(bodyOf(item.functions?.[0], "List")?.items?.[0]));
    const names = namesOf(item.alias?.colnames);
    if (item.ordinality) types[names.length - 1] = { name: "int8" };
    const columns = names.map((_, at) => newColumn("value", types[at]));
    this.offer(aliasOf(item), columns);
    return { kind: "function", call, ordinality: item.ordinality ?? false, columns };
  }
}

function usageOf(select: SelectStmt): Usage {
  const [reads, columns] = [new Map<string, number>(), new Map<string, Set<string>>()];
  walk(select, (node) => {
    const name = "RangeVar" in node && node.RangeVar.schemaname === undefined ? node.RangeVar.relname : undefined;
    if (name !== undefined) reads.set(name, (reads.get(name) ?? 0) + 1);
    if (!("ColumnRef" in node)) return true;
    const parts = partsOf(node.ColumnRef);
    columns.set(parts.alias, (columns.get(parts.alias) ?? new Set<string>()).add(parts.name));
    return false;
  });
  return { reads, columns };
}

export function bind(select: SelectStmt, catalog: Catalog): Statement {
  const { select: qualified, names } = qualify(select, catalog);
  return { query: new Binder(catalog, usageOf(qualified)).select(qualified), names };
}
