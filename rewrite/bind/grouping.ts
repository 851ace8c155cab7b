// Binds GROUP BY, and restates what is worked out after it in terms of its keys.
import type { Node } from "libpg-query";
import { columnFor, typed } from "../plan/build.ts";
import { type Columns, columnsIn, columnsInAll, columnsOf, keyOf, overlap } from "../plan/columns.ts";
import { givesSet } from "../plan/may-fail.ts";
import type { Definition, Measure, Plan, PlanColumn, Scalar } from "../plan/nodes.ts";
import { holdsSubquery, isVolatile } from "../plan/properties.ts";
import { mapOperands, scalarsOfMeasure, substitute } from "../plan/traverse.ts";
import { bodyOf, namesOf } from "../postgres/syntax.ts";
import { refuse } from "../verdict.ts";

/** PostgreSQL's own limit. */
const MOST_SETS = 4096;

const RESPELLED = { kind: "unsupported", what: "a key that is spelled otherwise than in GROUP BY" } as const;

type Sets = number[][];

const product = (factors: readonly Sets[]): Sets =>
  factors.reduce<Sets>(
    (sets, factor) =>
      sets.length * factor.length > MOST_SETS
        ? refuse({ kind: "pastLimit", what: "GROUP BY", most: MOST_SETS, unit: "grouping sets" })
        : sets.flatMap((set) => factor.map((more) => [...set, ...more])),
    [[]],
  );

export class Grouping {
  private readonly keys: Definition[] = [];
  private readonly positions = new Map<string, number>();
  private readonly spellings = new Set<string>();
  private readonly given: Columns;
  private readonly inKeys: Columns;
  private sets: Sets;

  constructor(
    private readonly input: Plan,
    clause: readonly Node[],
    dropsRepeatedSets: boolean,
    private readonly bindKey: (node: Node) => Scalar,
  ) {
    this.given = columnsOf(input);
    const sets = product(clause.map((item) => this.setsOf(item))).map((set) => [...new Set(set)].sort((a, b) => a - b));
    this.sets = dropsRepeatedSets ? [...new Map(sets.map((set) => [set.join(), set])).values()] : sets;
    // Two equal outputs are two keys to PostgreSQL, and a grouping set may have just one of them.
    if (this.sets.length > 1 && this.spellings.size > this.keys.length)
      refuse({ kind: "unsupported", what: "a key of grouping sets that is named in two ways" });
    this.inKeys = columnsInAll(this.keys.map(({ value }) => value));
  }

  private positionOf(value: Scalar): number {
    const position = this.positions.get(keyOf(value)) ?? this.keys.push({ column: columnFor(typed(value)), value }) - 1;
    this.positions.set(keyOf(value), position);
    return position;
  }

  private setsOf(item: Node): Sets {
    const row = bodyOf(item, "RowExpr");
    if (row?.row_format === "COERCE_IMPLICIT_CAST") return product((row.args ?? []).map((key) => this.setsOf(key)));
    const set = bodyOf(item, "GroupingSet");
    if (!set) {
      const position = this.positionOf(this.bindKey(item));
      const output = bodyOf(item, "A_Const")?.ival?.ival ?? namesOf(bodyOf(item, "ColumnRef")?.fields).at(-1);
      this.spellings.add(`${position} ${output}`);
      return [[position]];
    }
    const parts = (set.content ?? []).map((part) => this.setsOf(part));
    if (set.kind === "GROUPING_SET_SETS") return parts.flat();
    if (set.kind === "GROUPING_SET_CUBE") return product(parts.map((part) => [...part, []]));
    return [...parts.map((_, dropped) => parts.slice(0, parts.length - dropped).flat(2)), []];
  }

  /** A table's primary key in GROUP BY lets a query name its other columns, which are then keys in every set. */
  private dependent(column: PlanColumn): Scalar {
    const isNew = !this.positions.has(keyOf(column));
    // To PostgreSQL `a / 2::int` is the key `a / 2`. Here `a` would pass for a dependent column, and split the groups.
    if (isNew && (this.inKeys.has(column) || this.keys.length === 0)) refuse(RESPELLED);
    const position = this.positionOf(column);
    if (isNew) this.sets = this.sets.map((set) => [...set, position]);
    return (this.keys[position] as Definition).column;
  }

  readonly overKeys = (value: Scalar): Scalar => {
    const key = value.kind === "constant" ? undefined : this.keys[this.positions.get(keyOf(value)) ?? -1];
    if (key) return key.column;
    if (value.kind === "column") return this.given.has(value) ? this.dependent(value) : value;
    const mapped = mapOperands(value, this.overKeys);
    if (mapped.kind !== "subquery") return mapped;
    const used = [...columnsIn(mapped)].filter((column) => this.given.has(column));
    return substitute(mapped, new Map(used.map((column) => [column, this.dependent(column)])));
  };

  /** For a whole output, which may be a constant that is a key by its position. */
  output(value: Scalar): Scalar {
    return this.keys.find((key) => key.value === value)?.column ?? this.overKeys(value);
  }

  private measure(measure: Measure): Measure {
    const used = columnsInAll(scalarsOfMeasure(measure));
    if (used.size > 0 && !overlap(used, this.given))
      refuse({ kind: "unsupported", what: "an aggregate of an outer query's columns alone" });
    if (!measure.positions) return measure;
    const positions = measure.args.map((arg) => this.positions.get(keyOf(arg)) ?? refuse(RESPELLED));
    return { ...measure, args: [], positions };
  }

  /** A key that must be worked out just once is given a column of its own first. */
  aggregate(measures: readonly Measure[]): Plan {
    const definitions: Definition[] = [];
    const keys = this.keys.map(({ column, value: given }) => {
      const value = typed(given);
      if (!isVolatile(value) && !givesSet(value) && !holdsSubquery(value)) return { column, value };
      const once = columnFor(value);
      definitions.push({ column: once, value });
      return { column, value: once };
    });
    return {
      kind: "aggregate",
      input: definitions.length > 0 ? { kind: "project", input: this.input, definitions } : this.input,
      keys,
      sets: this.sets.length > 1 ? this.sets : undefined,
      measures: measures.map((measure) => this.measure(measure)),
    };
  }
}
