import { typeRange } from "../../rewrite/expressions/ranges.ts";
import type { Column, ColumnBounds } from "../../rewrite/types.ts";
import { compareValues, fromOrdinal } from "../../rewrite/values.ts";
import type { DataFile } from "./manifest.ts";

/** A column's bounds over several files. */
export function mergeBounds({ field, type }: Column, files: readonly DataFile[]): ColumnBounds {
  const valued = files.filter((file) => file.bounds[field]?.nulls !== file.rows).map((file) => file.bounds[field]);
  const extreme = (end: "min" | "max", sign: number) => {
    // A column without values lies within any range, and the narrowest range lets the planner prove the most.
    if (valued.length === 0) return typeRange(type) && fromOrdinal(type, 0n);
    const better = (a: string | undefined, b: string | undefined) => {
      const order = a === undefined || b === undefined ? undefined : compareValues(type, a, b);
      return order === undefined ? undefined : order * sign > 0 ? a : b;
    };
    return valued.map((bounds) => bounds?.[end]).reduce(better);
  };
  return {
    min: extreme("min", -1),
    max: extreme("max", 1),
    nulls: files.reduce((nulls, file) => nulls + (file.bounds[field]?.nulls ?? file.rows), 0),
    ascii: valued.every((bounds) => bounds?.ascii),
  };
}
