// What has been written to a table's copied rows since its files were made, as one caller's snapshot sees it.
// The table's rows are those of its files that have none of the identities, and the changed rows.
import { firstWhere } from "../first-where.ts";
import type { ColumnBounds, SqlType } from "../types.ts";
import { textsOf, type ValueList } from "../value-list.ts";
import { compareValues, toOrdinal } from "../values.ts";

export interface ValueColumn {
  readonly field: string;
  readonly type: SqlType;
  readonly values: ValueList;
}

export interface BoundedFile {
  readonly rows: number;
  readonly bounds: Readonly<Record<string, ColumnBounds>>;
}

/** A column for each part of the identity. With no columns, the identity is the whole table. */
export type Identities = readonly ValueColumn[];

export interface Changes {
  /** A row of the files is out of date if any of these lists names it. A stored join has a list for each of its tables. */
  readonly outdated: readonly Identities[];
  /** The files that may hold such a row. */
  readonly touched: ReadonlySet<BoundedFile>;
  readonly rows: number;
  /** The changed rows' values, for each of the table's columns. */
  readonly columns: readonly ValueColumn[];
  /** A changed value needed a wider type than the files have. */
  readonly hasWiderTypes: boolean;
}

export const NO_CHANGES: Changes = { outdated: [], touched: new Set(), rows: 0, columns: [], hasWiderTypes: false };

/** Tests whether some value may lie from `min` to `max`. Rounding to a double keeps the order, so it can only say yes too often. */
function rangeTest(type: SqlType, values: readonly string[]): (min: string, max: string) => boolean {
  if (type.kind === "float") return () => true;
  if (["text", "uuid", "boolean", "bytes", "verbatim"].includes(type.kind)) {
    const order = (a: string, b: string) => compareValues(type, a, b) ?? 0;
    const sorted = values.toSorted(order);
    return (min, max) => {
      const next = sorted[firstWhere(sorted, (value) => order(value, min) >= 0)];
      return next !== undefined && order(next, max) <= 0;
    };
  }
  const isNumber = type.kind === "integer" || type.kind === "decimal";
  const approximate = (text: string) => Number(isNumber ? text : toOrdinal(type, text));
  const sorted = Float64Array.from((isNumber ? values : [...new Set(values)]).map(approximate)).sort();
  return (min, max) => {
    const [low, high] = [approximate(min), approximate(max)];
    const next = sorted[firstWhere(sorted, (value) => !(value < low))];
    return next !== undefined && !(next > high);
  };
}

/** The files whose bounds leave room for one of the identities. */
export function filesTouched<File extends BoundedFile>(files: readonly File[], identities: Identities): File[] {
  return identities.reduce<File[]>(
    (left, { field, type, values }) => {
      const texts = textsOf(values);
      const present = texts.filter((text) => text !== null);
      const reaches = rangeTest(type, present);
      return left.filter(({ bounds, rows }) => {
        const { min, max, nulls = 1 } = bounds[field] ?? {};
        if (nulls > 0 && present.length < texts.length) return true;
        if (min === undefined || max === undefined) return present.length > 0 && bounds[field]?.nulls !== rows;
        return reaches(min, max);
      });
    },
    [...files],
  );
}
