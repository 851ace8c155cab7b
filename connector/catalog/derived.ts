// Joins and summaries: views that are derived from hybrid views. Their definitions hold no RDBMS's SQL but filters.
import type { Join } from "../../rewrite/backend-tree.ts";
import type { TableName } from "../../rewrite/types.ts";

export interface AliasedColumn {
  readonly alias: string;
  readonly column: string;
}

export interface JoinedTable {
  readonly table: TableName;
  readonly alias: string;
  /** How it joins the tables before it. The first table is `inner`, on nothing. */
  readonly join: Join["join"];
  /** Pairs of equal columns. */
  readonly on: readonly (readonly [AliasedColumn, AliasedColumn])[];
  /** Chooses the table's rows before the join. In the RDBMS's SQL, with bare column names. */
  readonly filter?: string;
}

export interface JoinDefinition {
  readonly kind: "join";
  readonly tables: readonly JoinedTable[];
  readonly columns: readonly (AliasedColumn & { readonly name: string })[];
}

export type MeasureFunction = "avg" | "min" | "max" | "count" | "sum";

export interface Measure {
  readonly name: string;
  readonly function: MeasureFunction;
  /** Absent for the count of rows. */
  readonly column?: string;
}

export interface SummaryDefinition {
  readonly kind: "summary";
  readonly table: TableName;
  readonly dimensions: readonly string[];
  readonly measures: readonly Measure[];
}

export interface Derived {
  /** Each definition gets a new id, so that a result stored for an earlier one is not used. */
  readonly id: string;
  /** As `-t` gives it; the view has its hybrid name. */
  readonly name: TableName;
  /** Whether the result over the cold rows is also stored. Only the connector uses that copy. */
  readonly materialized: boolean;
  readonly definition: JoinDefinition | SummaryDefinition;
}

/** The source tables' names, in order, and twice for a self-join. */
export const baseTablesOf = ({ definition }: Pick<Derived, "definition">): TableName[] =>
  definition.kind === "join" ? definition.tables.map(({ table }) => table) : [definition.table];
