// Groups a part by the columns that the rest of the query needs, below its other joins and on each side of the boundary.
// The query keeps its own grouping, and adds up the partial results.
import { asType, builtIn, cast, coalesce, columnFor, filter, integer, measure, operator } from "../plan/build.ts";
import { type Columns, columnsIn, columnsOf, keyOf, readsOnly } from "../plan/columns.ts";
import type { Aggregate, Definition, Measure, Plan, PlanColumn, Scalar } from "../plan/nodes.ts";
import { holdsSubquery, isNullWith, isValue, mayFail, readsHostRows } from "../plan/properties.ts";
import { descendantsOf, mapMeasure, mapOperands, scalarsOfMeasure } from "../plan/traverse.ts";
import { equalMeansSame, isCommon, isExact, isInterval } from "../plan/types.ts";
import { MANY_FILTERED_MEASURES } from "../rules/group-first.ts";
import { refuse } from "../verdict.ts";
import type { Cut } from "./cuts.ts";

/** Whether the backend can work out a value or an aggregate of the part's rows. */
export interface Abilities {
  value(value: Scalar): boolean;
  measure(measure: Measure): boolean;
}

/** They give the same whether a row comes once or many times. */
const IGNORING_REPEATS = ["min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or"];

/** Each filter that is a key can triple the groups. */
const MOST_FILTER_KEYS = 8;

const PLAIN_ARRAY = /^(text|character varying(\(\d+\))?|smallint|integer|bigint|uuid)\[\]$/;

/** The backend groups such a column by its stored text, and PostgreSQL comes to the same groups. */
function equalMeansSameText({ origin }: PlanColumn): boolean {
  const { isEnum, declared = "", collate } = origin?.stored ?? {};
  return isEnum || (PLAIN_ARRAY.test(declared) && !collate);
}

export class PartialGroups {
  private readonly keys = new Map<string, Definition>();
  private readonly partials = new Map<string, Measure>();
  private readonly columns: Columns;
  private readonly finalKeys: Definition[];
  private readonly finals: Measure[] = [];
  private readonly results: Definition[] = [];
  private readonly needsRows: boolean;
  /** Each measure tests every row, so many that share their filters are quicker to work out from groups by those filters. */
  private readonly groupsByFilters: boolean;

  /** Refuses an aggregate that cannot be put together from partial results. */
  constructor(
    private readonly aggregate: Aggregate,
    private readonly cut: Cut,
    private readonly can: Abilities,
  ) {
    this.columns = columnsOf(cut.part);
    const filters = aggregate.measures.flatMap(({ filter: condition }) => (condition ? keyOf(condition) : []));
    const different = new Set(filters).size;
    this.groupsByFilters =
      filters.length >= MANY_FILTERED_MEASURES && different * 2 <= filters.length && different <= MOST_FILTER_KEYS;
    for (const column of cut.used) this.overKeys(column);
    this.finalKeys = aggregate.keys.map(({ column, value }) => ({
      column,
      value: this.isOwn(value, cut.isWhole) ? this.key(value) : this.overKeys(value),
    }));
    for (const one of aggregate.measures) this.combine(one);
    // Without keys, an aggregate gives a row even for no rows, which would then be joined or grouped as if it were one.
    // A query that only adds up the partial results takes no harm from that row, but `max(1)` would take a value from it.
    const isPartial = (value: Scalar) => [...this.partials.values()].some(({ column }) => column === value);
    const onlyAddsUp =
      cut.isWhole &&
      aggregate.keys.length === 0 &&
      this.finals.length > 0 &&
      this.finals.every(({ args }) => args.length > 0 && args.every(isPartial));
    this.needsRows = this.keys.size === 0 && !onlyAddsUp;
    if (this.needsRows) this.rows();
  }

  /** The groups of some of the part's rows. */
  readonly shape = (input: Plan): Plan => {
    const guard = this.needsRows ? [operator(">", this.rows(), integer(0))] : [];
    const [keys, measures] = [[...this.keys.values()], [...this.partials.values()]];
    return filter({ kind: "aggregate", input, keys, measures, partialOf: this.aggregate }, guard);
  };

  /** The query's own groups, from the tree once the partial ones stand in it. */
  finish(input: Plan): Plan {
    const groups: Plan = { ...this.aggregate, input, keys: this.finalKeys, measures: this.finals };
    return this.results.length > 0 ? { kind: "project", input: groups, definitions: this.results } : groups;
  }

  /** The backend can work it out for the part's rows. `isAlwaysReached` is false where the query may leave some of them out. */
  private isOwn(value: Scalar, isAlwaysReached: boolean): boolean {
    const { cut, columns } = this;
    if (value.kind === "column") return columns.has(value);
    return (
      readsOnly(value, columns) &&
      (!holdsSubquery(value) || descendantsOf(value).every((part) => part.kind !== "subquery" || isValue(part))) &&
      (!cut.isNullable || isNullWith(value, columns)) &&
      // The stored bounds show that no cold row fails, but say nothing of the hot rows.
      (isAlwaysReached || !readsHostRows(cut.part) || !mayFail(value)) &&
      this.can.value(value)
    );
  }

  /** A column stays itself, so that the rest of the tree need not change. */
  private key(value: Scalar): PlanColumn {
    const known = this.keys.get(keyOf(value)) ?? { column: value.kind === "column" ? value : columnFor(value), value };
    this.keys.set(keyOf(value), known);
    return known.column;
  }

  /** Makes the part's columns in the value keys. Values that are equal may still differ, as 1.5 and 1.50 do. */
  private overKeys(value: Scalar): Scalar {
    if (value.kind !== "column" && equalMeansSame(value.type) && this.isOwn(value, false)) return this.key(value);
    if (value.kind === "call") return mapOperands(value, (operand) => this.overKeys(operand));
    for (const column of columnsIn(value)) {
      if (!this.columns.has(column)) continue;
      this.key(column);
      if (equalMeansSame(column.type) || equalMeansSameText(column)) continue;
      if (column.type?.name !== "numeric")
        refuse({ kind: "ambiguous", what: `which of equal values of ${column.name} a group has` });
      this.key(builtIn("scale", column));
    }
    return value;
  }

  private partial(made: Measure): PlanColumn {
    const key = `${made.name} ${made.args.length} ${scalarsOfMeasure(made).map(keyOf)}`;
    const known = this.partials.get(key) ?? made;
    this.partials.set(key, known);
    return known.column;
  }

  private rows(): PlanColumn {
    return this.partial(measure("count", []));
  }

  /** How many rows a group stands for. A row that an outer join fills in stands for itself. */
  private weight(): Scalar {
    return this.cut.isNullable ? coalesce(this.rows(), integer(1)) : this.rows();
  }

  /** The aggregate `outer` over the measure's partial results, where the backend can work those out. */
  private stacked(outer: string, { name, args, filter: condition }: Measure): Measure | undefined {
    const { isWhole, isNullable } = this.cut;
    const filtersItself =
      condition !== undefined && !isNullable && !this.groupsByFilters && this.isOwn(condition, isWhole);
    const [value] = args;
    const isOwn = value ? this.isOwn(value, isWhole && (filtersItself || !condition)) : !isNullable;
    const inner = measure(name, args, { filter: filtersItself ? condition : undefined });
    if (!isOwn || !(isCommon(inner.column.type) || isInterval(inner.column.type)) || !this.can.measure(inner))
      return undefined;
    return measure(outer, [this.partial(inner)], {
      filter: filtersItself ? undefined : condition && this.overKeys(condition),
    });
  }

  private total(given: Measure): Measure {
    const { name, args, filter: condition } = given;
    const [value] = args;
    const weighted = (amount: Scalar) => measure("sum", [amount], { filter: condition && this.overKeys(condition) });
    const pushed = this.stacked("sum", given);
    if (pushed) return pushed;
    if (!value) return weighted(this.weight());
    if (name === "count") return weighted(operator("*", this.weight(), builtIn("num_nonnulls", this.overKeys(value))));
    if (!isExact(value.type)) refuse({ kind: "noPartialForm", what: "a sum of this value" });
    return weighted(operator("*", asType(this.overKeys(value), { name: "numeric" }), this.weight()));
  }

  private combine(given: Measure): void {
    const { column, name, args, distinct, order, positions } = given;
    const isPlain = args.length <= 1 && !distinct && !order;
    if (isPlain && column.type && (name === "count" || name === "sum")) {
      const total = this.total(given);
      const value = name === "count" ? coalesce(total.column, integer(0)) : total.column;
      const isSame = value === total.column && total.column.type?.name === column.type.name;
      this.finals.push(isSame ? { ...total, column } : total);
      if (!isSame) this.results.push({ column, value: cast(value, column.type.name) });
      return;
    }
    if (!positions && !distinct && !IGNORING_REPEATS.includes(name)) refuse({ kind: "noPartialForm", what: name });
    const pushed = isPlain && !positions ? this.stacked(name, given) : undefined;
    const counted = name === "count" && distinct && args.length === 1 ? args[0] : undefined;
    const overKeys = (value: Scalar) =>
      value === counted && this.isOwn(value, this.cut.isWhole && !given.filter)
        ? this.key(value)
        : this.overKeys(value);
    this.finals.push(pushed ? { ...pushed, column } : mapMeasure(given, overKeys));
  }
}
