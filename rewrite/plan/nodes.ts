// The plan: a typed tree of what a statement means in PostgreSQL. It is bound once, and no node of it ever changes.
import type { A_Const, RangeVar, TypeName } from "libpg-query";
import type { TableFacts } from "../cold/table.ts";
import type { Column } from "../types.ts";
import type { Table } from "./tables.ts";
import type { HostType } from "./types.ts";

interface Typed {
  readonly type: HostType | undefined;
}

/** A column is known by its identity, and stands for itself in any expression at any depth. */
export interface PlanColumn extends Typed {
  readonly kind: "column";
  readonly name: string;
  /** For a table's column: the table's alias, the column as the table stores it, and what is known of its values. */
  readonly origin?: {
    readonly alias: string;
    readonly stored: Column | undefined;
    readonly facts: TableFacts | undefined;
  };
}

export interface Constant extends Typed {
  readonly kind: "constant";
  readonly syntax: A_Const;
}

export interface Parameter extends Typed {
  readonly kind: "parameter";
  readonly number: number;
}

export type CallForm =
  /** A prefix operator has one argument. */
  | "operator"
  | "function"
  | "and"
  | "or"
  | "not"
  /** Named by its SQL, such as `IS NOT NULL`. */
  | "test"
  | "isDistinct"
  /** An operand, then the items. Named `=` for IN and `<>` for NOT IN. */
  | "list"
  /** An operand and an array, with the operator as the name. */
  | "any"
  | "all"
  /** Pairs of condition and result, then the result where none holds. */
  | "case"
  /** The same, after an operand, with values in the places of the conditions. */
  | "caseOf"
  /** COALESCE, NULLIF, LEAST or GREATEST. */
  | "choice"
  | "array"
  | "cast"
  | "collate"
  /** What the binder does not model: PostgreSQL's own text, around the arguments. */
  | "native"
  /** A value that could fail, which PostgreSQL must work out itself and only when a row reaches it. */
  | "deferred"
  /** A condition that is checked again later, so that it may be true of more rows than its argument is. */
  | "superset";

export interface Call extends Typed {
  readonly kind: "call";
  readonly form: CallForm;
  /** Without a schema, if that is pg_catalog. */
  readonly name: string;
  readonly args: readonly Scalar[];
  /** The name's SQL, where that is not the name itself. */
  readonly spelled?: string | undefined;
  /** For a cast. */
  readonly typeName?: TypeName;
  /** For a native call: its text before, between and after the arguments. */
  readonly pieces?: readonly string[];
  readonly volatile?: boolean;
  readonly returnsSet?: boolean;
  /** For a join partner's range that a rule has added: the share of rows that lie in it. */
  readonly share?: number;
  /** For another condition that a rule has added: the share of rows that it is expected to keep. */
  readonly keeps?: number;
  /** For a join filter that a rule has added: the keys among which its last argument is expected to be. */
  readonly among?: Query;
}

export interface Subquery extends Typed {
  readonly kind: "subquery";
  readonly form: "exists" | "scalar" | "array" | "any" | "all";
  /** For `any` and `all`: what is compared with each row, and the operator's SQL. */
  readonly test?: { readonly operand: Scalar; readonly operator: string } | undefined;
  readonly query: Query;
  /** For a join filter: PostgreSQL is to look each row's key up, and not plan a join. */
  readonly isLookup?: boolean;
  /** It reads a value that the statement works out once. A fallback has that value written into it. */
  readonly isPinned?: boolean;
}

/** In a request: a value that PostgreSQL works out in the caller's session, and sends. */
export interface SentValue extends Typed {
  readonly kind: "sent";
  readonly value: Scalar;
}

/** In a request: a condition that is true at least of the rows whose column is among keys that PostgreSQL finds. */
export interface SentKeys extends Typed {
  readonly kind: "keys";
  readonly column: PlanColumn;
  readonly filter: JoinFilter;
  /** Only their least and greatest are sent. */
  readonly rangeOnly: boolean;
}

export type Scalar = PlanColumn | Constant | Parameter | Call | Subquery | SentValue | SentKeys;

export interface SortKey {
  readonly value: Scalar;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** A call of an aggregate or a window function, and the column that holds its result. */
export interface Measure {
  readonly column: PlanColumn;
  readonly name: string;
  readonly spelled?: string | undefined;
  /** None for `count(*)`. */
  readonly args: readonly Scalar[];
  readonly star?: boolean | undefined;
  readonly distinct?: boolean | undefined;
  readonly filter?: Scalar | undefined;
  readonly order?: readonly SortKey[] | undefined;
  readonly withinGroup?: boolean | undefined;
  /** For `grouping(…)`: the positions of its keys. */
  readonly positions?: readonly number[];
  readonly over?: WindowFrame;
}

export interface FrameEdge {
  readonly edge: "UNBOUNDED PRECEDING" | "PRECEDING" | "CURRENT ROW" | "FOLLOWING" | "UNBOUNDED FOLLOWING";
  readonly offset?: Scalar | undefined;
}

export interface WindowFrame {
  readonly partition: readonly Scalar[];
  readonly order: readonly SortKey[];
  readonly units: "RANGE" | "ROWS" | "GROUPS";
  readonly edges: readonly FrameEdge[];
  readonly exclude?: "CURRENT ROW" | "GROUP" | "TIES" | undefined;
}

export interface Definition {
  readonly column: PlanColumn;
  readonly value: Scalar;
}

/** A plan's rows, as a list of values. */
export interface Query {
  readonly input: Plan;
  readonly outputs: readonly Scalar[];
}

/** A row of a scan can reach the result only if its column is among a partner's keys. */
export interface JoinFilter {
  readonly column: PlanColumn;
  /** Gives the keys. It reads nothing outside itself, and its output is a column: the partner's own, if it has one. */
  readonly keys: Query;
  /** The partner is in the scan's own join, so that making that join applies the filter too. */
  readonly direct: boolean;
}

export interface Scan {
  readonly kind: "scan";
  readonly table: Table;
  readonly alias: string;
  readonly columns: readonly PlanColumn[];
  readonly reference: RangeVar;
  readonly joinFilters?: readonly JoinFilter[] | undefined;
  /** In a request: parallel readers may share its rows out among them. */
  readonly divided?: boolean;
}

export interface Values {
  readonly kind: "values";
  readonly rows: readonly (readonly Scalar[])[];
  readonly columns: readonly PlanColumn[];
}

export interface FunctionScan {
  readonly kind: "function";
  readonly call: Scalar;
  readonly ordinality: boolean;
  readonly columns: readonly PlanColumn[];
}

/** An inner join. With one input it is a filter, and with none it gives one row. An input may use those before it. */
export interface Join {
  readonly kind: "join";
  readonly inputs: readonly Plan[];
  readonly conditions: readonly Scalar[];
}

export interface OuterJoin {
  readonly kind: "outerJoin";
  readonly join: "left" | "full";
  readonly left: Plan;
  readonly right: Plan;
  readonly conditions: readonly Scalar[];
}

/** Adds columns to its input's. */
export interface Project {
  readonly kind: "project";
  readonly input: Plan;
  readonly definitions: readonly Definition[];
}

/** With no measures it is a DISTINCT. A key's column may be the input's own. */
export interface Aggregate {
  readonly kind: "aggregate";
  readonly input: Plan;
  readonly keys: readonly Definition[];
  /** Grouping sets, by the positions of their keys. */
  readonly sets?: readonly (readonly number[])[] | undefined;
  readonly measures: readonly Measure[];
  /** Its rows are grouped again, so equal keys need not fall into one group, and it may give no row for none. */
  readonly partialOf?: Aggregate;
}

interface GivesOrder {
  /** Its rows are sorted again further up, if their order matters at all. */
  readonly orderIsUnused?: boolean | undefined;
}

/** Adds columns to its input's. */
export interface Window extends GivesOrder {
  readonly kind: "window";
  readonly input: Plan;
  readonly measures: readonly Measure[];
}

/** ORDER BY, DISTINCT ON, LIMIT and OFFSET. Each may be absent. */
export interface Sort extends GivesOrder {
  readonly kind: "sort";
  readonly input: Plan;
  readonly keys: readonly SortKey[];
  readonly distinctOn?: readonly Scalar[] | undefined;
  /** How many rows DISTINCT ON keeps of each group. Only a rule asks for more than one. */
  readonly each?: number | undefined;
  readonly limit?: Scalar | undefined;
  readonly offset?: Scalar | undefined;
  readonly withTies?: boolean | undefined;
  /** Rows that tie on its keys are alike in all that is used of them. */
  readonly settlesTies?: boolean;
}

export interface SetOperation {
  readonly kind: "set";
  readonly operator: "UNION ALL" | "INTERSECT" | "INTERSECT ALL" | "EXCEPT" | "EXCEPT ALL";
  readonly branches: readonly Query[];
  readonly columns: readonly PlanColumn[];
}

/** A query that is worked out once, however often it is read. */
export interface SharedQuery {
  readonly name: string;
  readonly query: Query;
  /** It must not be merged into its reader, even if it has only one. */
  readonly materialized?: boolean | undefined;
  /** Once it is placed: the query as it was. */
  readonly unplaced?: Query;
}

export interface SharedScan extends GivesOrder {
  readonly kind: "shared";
  /** Join filters may read it too, even if it is not repeatable: they are in the same statement, and a fallback has none. */
  readonly isPinned?: boolean;
  readonly shared: SharedQuery;
  readonly columns: readonly PlanColumn[];
}

/** In PostgreSQL: the rows of one request to the backend, and those of the hot side if there is one. */
export interface Request {
  readonly kind: "request";
  readonly columns: readonly PlanColumn[];
  /** What the backend runs, to give the columns. */
  readonly cold: Plan;
  /** Set where the backend gives just this key, and the request gives one row with the bitmap of those keys. */
  readonly bitmap?: { readonly key: PlanColumn; readonly bits: number };
  /** The same rows, from a plan that nothing has been moved into. */
  unsent(): Plan;
  readonly hot?: Plan | undefined;
  /** The plan that it takes the place of. */
  readonly unplaced: Plan;
  /** Conditions that are false, when the statement runs, where the backend has no row to give. */
  readonly preconditions: readonly Scalar[];
  /** Of the cold side. */
  readonly estimatedRows: number;
}

/** In a request: rows that PostgreSQL works out in the caller's snapshot, and sends. */
export interface Moved {
  readonly kind: "moved";
  readonly source: Plan;
  readonly columns: readonly PlanColumn[];
}

export type Plan =
  | Scan
  | Values
  | FunctionScan
  | Join
  | OuterJoin
  | Project
  | Aggregate
  | Window
  | Sort
  | SetOperation
  | SharedScan
  | Request
  | Moved;
