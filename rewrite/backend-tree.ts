// The tree from which every backend's SQL is printed. Every endpoint's request ends in it. A node means the same
// whatever RDBMS it came from: a reader spells its own dialect's quirks out in these operations.
import type { Reason } from "./reason.ts";
import type { SqlType } from "./types.ts";
import type { ValueList } from "./value-list.ts";

/** Inclusive, in the ordinals of values.ts. */
export interface Range {
  readonly min: bigint;
  readonly max: bigint;
}

/** What is proven of every value that is not null. */
export interface Facts {
  readonly type: SqlType;
  readonly range?: Range | undefined;
  readonly ascii?: boolean | undefined;
  /** The value is read above the grouping whose key it is, where its parts cannot be read by themselves. */
  readonly isGroupKey?: boolean;
}

export interface ColumnRef extends Facts {
  readonly kind: "column";
  readonly source: string;
  readonly field: string;
  /** An estimate. */
  readonly distinct?: number | undefined;
  /** For CHAR: every stored value has this many code points. */
  readonly paddedTo?: number;
}

export interface Literal extends Facts {
  readonly kind: "literal";
  /** Canonical text. */
  readonly value: string | null;
}

export const COMPARISONS = ["=", "<>", "<", "<=", ">", ">="] as const;
export type Comparison = (typeof COMPARISONS)[number];

export const CALENDAR_UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"] as const;
export type CalendarUnit = (typeof CALENDAR_UNITS)[number];

/** `week` and `isoYear` are ISO 8601's; `isoWeekday` is 1 on Monday; `second` is whole. */
export type CalendarField = CalendarUnit | "isoYear" | "isoWeekday" | "dayOfYear";

export type Rounding = "round" | "trunc" | "floor" | "ceil";

/** Steps in floats, which need not round as the RDBMS does. `divide` does not fail on a zero divisor. */
export type Approximation = "add" | "subtract" | "multiply" | "divide" | "root" | "unlessZero";

/** The expressions/ builders state each operation's meaning, and prove that it cannot fail. */
export type Operation =
  | Comparison
  | "and"
  | "or"
  | "not"
  | "isNull"
  | "isDistinct"
  /** Pairs of condition and result, then the result where none holds. */
  | "case"
  | "coalesce"
  | "cast"
  | "add"
  | "subtract"
  | "multiply"
  | "divide"
  | "remainder"
  | "negate"
  | "abs"
  /** A decimal, and the scale that it prints with. */
  | "withScale"
  | "concat"
  | "length"
  | "byteLength"
  | "substring"
  | "trimStart"
  | "trimEnd"
  | "padStart"
  | "replace"
  | "position"
  | "splitPart"
  | "upper"
  | "lower"
  | "translate"
  | "like"
  | "matches"
  | "addDays"
  | "addMonths"
  | "addMicros"
  | "daysBetween"
  | "epochMicros"
  /** Of floats. `round` takes a half to the even number. */
  | `whole.${Rounding}`
  /** The text of a part of a jsonb document, by a JSONPath without its `$`. */
  | "jsonText"
  /** A bit for each of these keys, which is set where a grouping set leaves the key out. */
  | "grouping"
  | `approximate.${Approximation}`
  | `extract.${CalendarField}`
  | `truncate.${CalendarUnit}`;

/** The backend's result may differ from the RDBMS's in the rows where `when` is true. */
interface Doubt {
  readonly when: Expr;
  readonly reason: Reason;
  /** For a condition: short forms of "true or in doubt", and of "true and not in doubt". */
  readonly hedges?: { readonly wide: Expr; readonly narrow: Expr };
}

export interface Call extends Facts {
  readonly kind: "call";
  readonly operation: Operation;
  readonly args: readonly Expr[];

  readonly doubt?: Doubt | undefined;
  /** Text that spells a timestamp, starting with these units in order, so that its value bounds the timestamp. */
  readonly spells?: { readonly timestamp: Expr; readonly prefix: RegExp } | undefined;
  /** For a LIKE that the RDBMS checks again: only texts that have all of these as whole words will pass that check. */
  readonly words?: readonly string[];
}

export interface InList extends Facts {
  readonly kind: "in";
  readonly operand: Expr;
  /** Canonical texts in the operand's type; at least one, and no null. */
  readonly values: readonly string[];
  /** Values that no cold row can have were left out. A hot row may have them. */
  readonly narrowed?: boolean;
  /** All the values lie within it. A long list has one, to save reading them again. */
  readonly span?: Range;
}

/** `atMin` and `atMax` give their first argument from a row where the second is least or greatest. */
export type AggregateFunction = "count" | "sum" | "min" | "max" | "every" | "some" | "atMin" | "atMax";

export interface Aggregate extends Facts {
  readonly kind: "aggregate";
  readonly function: AggregateFunction;
  readonly args: readonly Expr[];
  readonly distinct: boolean;
  readonly filter?: Expr | undefined;
}

export interface Subquery extends Facts {
  readonly kind: "subquery";
  /** A scalar subquery is proven to give one row at most. */
  readonly form: "exists" | "scalar" | "in";
  readonly operand?: Expr | undefined;
  readonly select: Select;
}

export interface WindowCall extends Facts {
  readonly kind: "window";
  /** An `aggregate` has that aggregate as its one argument. */
  readonly function:
    | "aggregate"
    | "row_number"
    | "rank"
    | "dense_rank"
    | "ntile"
    | "lag"
    | "lead"
    | "first_value"
    | "last_value";
  readonly args: readonly Expr[];
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly SortKey[];
  /** In standard SQL. */
  readonly frame: string;
}

/** A condition that the reader could not put in these terms. */
interface Opaque extends Facts {
  readonly kind: "opaque";
  readonly reason: Reason;
}

export type Expr = ColumnRef | Literal | Call | InList | Aggregate | WindowCall | Subquery | Opaque;

export interface TableSource {
  readonly kind: "table";
  readonly alias: string;
  /** The version whose cold rows are read. */
  readonly version: string;
  /** Of a table with changes: just the rows of its files that still hold, or just the changed rows. */
  readonly part?: "unchanged" | "changed";
}

/** The rows of each branch, one after another. Its fields are named by `outputField`. */
interface QuerySource {
  readonly kind: "query";
  readonly alias: string;
  readonly branches: readonly Select[];
}

/** Rows that came with the request. Its fields are named by `outputField`. */
export interface RowsSource {
  readonly kind: "rows";
  readonly alias: string;
  readonly columns: readonly { readonly type: SqlType; readonly values: ValueList }[];
}

/** The rows of one of the statement's shared selects. Its fields are named by `outputField`. */
interface SharedSource {
  readonly kind: "shared";
  readonly alias: string;
  readonly name: string;
}

export interface Join {
  readonly kind: "join";
  readonly join: "inner" | "left" | "right" | "full";
  readonly left: Source;
  readonly right: Source;
  readonly on: Expr;
}

export type Source = TableSource | QuerySource | RowsSource | SharedSource | Join;

export interface SortKey {
  readonly expr: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** Aliases are unique in the whole tree, so a column names its source from any depth. */
export interface Select {
  /** At the top alone: the selects that are read by name, each after those that it reads. */
  readonly shared?: readonly { readonly name: string; readonly select: Select }[] | undefined;
  readonly outputs: readonly Expr[];
  readonly from: readonly Source[];
  readonly where: readonly Expr[];
  /** Present, even if empty, when the select aggregates. */
  readonly groupBy?: readonly Expr[] | undefined;
  /** By the positions of their keys in `groupBy`. */
  readonly groupingSets?: readonly (readonly number[])[] | undefined;
  readonly having?: Expr | undefined;
  readonly distinct?: boolean | undefined;
  readonly orderBy?: readonly SortKey[] | undefined;
  readonly limit?: bigint | undefined;
  readonly offset?: bigint | undefined;
}

export const outputField = (index: number): string => `c${index + 1}`;

/** The expressions directly inside one, without entering a subquery. */
export function childrenOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case "call":
      return expr.args;
    case "in":
      return [expr.operand];
    case "aggregate":
      return expr.filter ? [...expr.args, expr.filter] : expr.args;
    case "window":
      return [...expr.args, ...expr.partitionBy, ...expr.orderBy.map((key) => key.expr)];
    case "subquery":
      return expr.operand ? [expr.operand] : [];
    default:
      return [];
  }
}

export const descendantsOf = (expr: Expr): Expr[] => [expr, ...childrenOf(expr).flatMap(descendantsOf)];

/** Equal for expressions that are the same. */
export const keyOf = (expr: Expr): string =>
  JSON.stringify(expr, (name, value) =>
    name === "isGroupKey" ? undefined : typeof value === "bigint" ? String(value) : value,
  );
