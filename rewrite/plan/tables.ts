// What planning knows of the relations that a statement reads.
import type { TableFacts } from "../cold/table.ts";
import {
  type Collation,
  type Column,
  type ColumnBounds,
  MAX_DECIMAL_DIGITS,
  type SqlType,
  type TableName,
  TYPES_BY_NAME,
  VERBATIM,
} from "../types.ts";
import { declaredType, type HostType, isOrdinal, isText } from "./types.ts";

/** What PostgreSQL has measured of a column. */
export interface ColumnStatistics {
  /** Average bytes of text a value. */
  readonly width: number;
  /** It leads an index of all the table's rows. */
  readonly isIndexed?: boolean | undefined;
  /** The least and the greatest value that were seen. */
  readonly bounds?: Pick<ColumnBounds, "min" | "max"> | undefined;
  /** For a hybrid view's hot key: the cold rows' bounds, which stand in for its own beside a partner's keys. */
  readonly joinBounds?: ColumnStatistics["bounds"];
  /** Values that divide so many rows into equal shares. Cold rows count until they are reclaimed. */
  readonly spread?: { readonly rows: number; readonly quantiles: readonly string[] } | undefined;
}

/** A table that PostgreSQL holds. Its bounds are assumed; the connector checks the real values when they arrive. */
export interface LocalTable {
  readonly kind: "local";
  readonly name: TableName;
  readonly facts: TableFacts;
  /** By column name. */
  readonly statistics: Readonly<Record<string, ColumnStatistics>>;
  /** The columns of each unique index, by name. */
  readonly uniqueKeys?: readonly (readonly string[])[] | undefined;
  /** Where these are a hybrid view's hot rows: the view's name. */
  readonly hotRowsOf?: TableName | undefined;
}

/** Of a table whose cold rows may be written to. Its views are named in SQL. */
export interface Writable {
  /** With no columns, it is the whole table. */
  readonly identity: readonly Column[];
  /** A view of the identities whose rows in the files are out of date. */
  readonly marks: string;
  /** A view of the cold rows that the files lack. */
  readonly changed: string;
  /** The function that finds which changes the connector keeps, and the views from which the later ones are read. */
  readonly kept: { readonly offer: string; readonly numbered: string; readonly older: string; readonly newer: string };
  /** Views of all rows and of the cold rows, which read the heap for as many as they can. */
  readonly rowsView: TableName;
  readonly copied: string;
  /** The columns that lead an index of the heap. */
  readonly indexed: readonly string[];
  readonly reclaimedRows: number;
  readonly isRemote: boolean;
}

/** Of a writable table, some of whose rows only the files hold. */
export interface Reclaimed {
  /** A view of the heap. Every row there is one of the table's, and those that it lacks are reclaimed. */
  readonly keptView: TableName;
  /** Of the reclaimed rows. */
  readonly facts: Pick<TableFacts, "rows" | "bounds">;
  /** The columns whose bounds are recorded, and the name under which `tierline.snapshot_bound` finds them. */
  readonly bounded: readonly string[];
  readonly boundsName: string;
  /** The column below one of whose values the reclaimed rows lie, so that it is null in none of them. */
  readonly boundaryColumn: string | undefined;
  /** The heap's unique keys, and those of them that are sure to hold across both tiers. */
  readonly uniqueKeys: readonly (readonly string[])[];
  readonly spanningKeys: readonly (readonly string[])[];
  /** The function that tells whether a reclaimed row may have a value of a unique key or a foreign key. */
  readonly keyFilter: string;
}

export interface HybridTable {
  readonly kind: "hybrid";
  readonly name: TableName;
  readonly tableId: string;
  /** Of its cold rows. */
  readonly facts: TableFacts;
  /** A view of its hot rows. */
  readonly hot: LocalTable;
  /**
   * SQL for a one-row view: `ticket`, `all_rows`, `below`, `changed`, `swamped`, and the files' `min_` and `max_` with the
   * field of each `edged` column.
   */
  readonly coldView: string;
  readonly edged: ReadonlySet<Column>;
  readonly allCold: boolean;
  readonly boundary?: { readonly column: Column; readonly below: string } | undefined;
  readonly writable?: Writable | undefined;
  readonly reclaimed?: Reclaimed | undefined;
  /** The versions with which it has a stored join. */
  readonly storedWith?: readonly string[];
}

/** Just the cold rows. The backend holds them, apart from the changes that a request brings along. */
export interface ColdRows {
  readonly kind: "cold";
  readonly name: TableName;
  readonly facts: TableFacts;
  /** In a rewrite: the hybrid view that they belong to. */
  readonly of?: HybridTable;
  /** Where they stand for the whole view: the condition on its cold view, in SQL, under which no hot row matters. */
  readonly assumption?: string | undefined;
}

/** A view or a foreign table. Neither its size is known, nor whether it gives the same rows twice. */
export interface OtherRelation {
  readonly kind: "other";
  readonly name: TableName;
}

export type Table = LocalTable | HybridTable | ColdRows | OtherRelation;

/** The hybrid view whose rows, or whose cold rows, a table is. */
export const hybridOf = (table: Table): HybridTable | undefined =>
  table.kind === "hybrid" ? table : table.kind === "cold" ? table.of : undefined;

/** The column leads an index of the table or, for a writable offloaded one, of its heap. */
export const leadsIndex = (table: Table, name: string): boolean =>
  Boolean(
    table.kind === "local" ? table.statistics[name]?.isIndexed : hybridOf(table)?.writable?.indexed.includes(name),
  );

/** PostgreSQL orders its values as the stored bounds are ordered. */
export const hasEdges = ({ declared }: Pick<Column, "declared">): boolean => isOrdinal(declaredType(declared));

/** What no value lies beyond, for a column whose bounds are not known. */
export function widest({ declared }: Column): { type: string; min: string; max: string } {
  const bits = { smallint: 15n, integer: 31n, bigint: 63n }[declared];
  if (bits) return { type: declared, min: String(-(2n ** bits)), max: String(2n ** bits - 1n) };
  return {
    type: declared.replace(/\(.*\)/, ""),
    min: "-infinity",
    max: declared.startsWith("numeric") ? "NaN" : "infinity",
  };
}

export const coldRowsOf = (of: HybridTable, assumption: string | undefined): ColdRows => ({
  kind: "cold",
  name: of.name,
  facts: of.facts,
  of,
  assumption,
});

/** The type in which the backend will most likely get values of PostgreSQL's type. */
export function assumedType(type: HostType, collation: Collation): SqlType {
  const { name, modifier, collate } = type;
  if (collate || (name === "bpchar" && !modifier)) return VERBATIM;
  if (isText(type)) return { kind: "text", collation, ...(name === "bpchar" && { padded: true }) };
  if (name !== "numeric") return TYPES_BY_NAME.get(name) ?? VERBATIM;
  const [precision, scale = 0] = modifier?.split(",").map(Number) ?? [];
  if (precision === undefined) return { kind: "decimal", precision: 18, scale: 2, varyingScale: true };
  return precision <= MAX_DECIMAL_DIGITS && scale >= 0 && scale <= precision
    ? { kind: "decimal", precision, scale }
    : VERBATIM;
}

/** Ordinary values, which are assumed so that a rewrite is not refused over what will most likely not happen. */
export function assumedBounds({ kind }: SqlType, rows: number): ColumnBounds {
  if (kind === "text" || kind === "verbatim") return { nulls: 0, ascii: true };
  if (kind === "integer" || kind === "decimal")
    return { min: "0", max: String(Math.min(Math.ceil(rows) + 100, 30_000)), nulls: 0 };
  const zone = kind === "timestamptz" ? " 00:00+00" : "";
  return { min: `1990-01-01${zone}`, max: `2040-01-01${zone}`, nulls: 0 };
}
