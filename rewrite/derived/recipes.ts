// The selects that compute a join or summary over cold rows, each with the shape of its result.

import type { ColumnRef, Expr, Join, Select, Source, TableSource } from "../backend-tree.ts";
import { count, extremeOf, sum } from "../expressions/aggregates.ts";
import { and, conjunctsOf } from "../expressions/logic.ts";
import { printedScale } from "../expressions/printed-scale.ts";
import { hasVaryingScale } from "../expressions/ranges.ts";
import { refuse } from "../verdict.ts";
import { type JoinShape, type StoredMeasure, type SummaryShape, signatureOf } from "./shapes.ts";

export interface Recipe {
  readonly select: Select;
  /** One for each output. */
  readonly fields: readonly string[];
  readonly shape: JoinShape | SummaryShape;
}

export function measureOf(name: StoredMeasure["function"], column: ColumnRef | undefined): Expr {
  if (name === "count" || !column) return count(column);
  return name === "sum" ? sum(column) : extremeOf(name, column);
}

export function summaryRecipe(
  table: TableSource,
  dimensions: readonly ColumnRef[],
  wanted: readonly { readonly function: StoredMeasure["function"]; readonly column: ColumnRef | undefined }[],
): Recipe {
  const float = dimensions.find(({ type }) => type.kind === "float");
  if (float) refuse({ kind: "inexact", what: `grouping by ${float.field}, which has both -0 and 0,` });
  let prefix = "m";
  while (dimensions.some(({ field }) => field.startsWith(`${prefix}_`))) prefix += "m";
  const measures = wanted.map(({ function: name, column }) => ({
    function: name,
    of: column?.field,
    field: [prefix, name, ...(column ? [column.field] : [])].join("_"),
  }));
  return {
    select: {
      outputs: [...dimensions, ...wanted.map((measure) => measureOf(measure.function, measure.column))],
      from: [table],
      where: [],
      // 1.5 and 1.50 stay apart, as a query may show either.
      groupBy: [...dimensions, ...dimensions.filter(hasVaryingScale).map((column) => printedScale(column))],
    },
    fields: [...dimensions, ...measures].map(({ field }) => field),
    shape: { kind: "summary", dimensions: dimensions.map(({ field }) => field), measures },
  };
}

export interface JoinInput {
  readonly table: TableSource;
  readonly join: Join["join"];
  readonly conditions: readonly Expr[];
  readonly columns: readonly ColumnRef[];
}

export function joinRecipe(first: JoinInput, others: readonly JoinInput[]): Recipe {
  const inputs = [first, ...others];
  const aliases = inputs.map(({ table }) => table.alias);
  const members = inputs.map(({ table, join, conditions, columns }) => ({
    join,
    conditions: conditions.flatMap(conjunctsOf).map((condition) => signatureOf(condition, aliases)),
    fields: columns.map(({ field }) => [field, `${table.alias}_${field}`] as const),
  }));
  const from = others.reduce<Source>(
    (left, { table, join, conditions }) => ({ kind: "join", join, left, right: table, on: and(conditions) }),
    first.table,
  );
  return {
    select: { outputs: inputs.flatMap(({ columns }) => columns), from: [from], where: first.conditions },
    fields: members.flatMap(({ fields }) => fields.map(([, stored]) => stored)),
    shape: { kind: "join", members },
  };
}
