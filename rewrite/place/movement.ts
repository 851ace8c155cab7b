// Sends a relation's rows from PostgreSQL, in the caller's snapshot, to be joined in the backend.

import { MOST_MOVED_BYTES, MOST_MOVED_VALUES } from "../emit/request-size.ts";
import { firstWhere } from "../first-where.ts";
import { call, loneScanOf, operator } from "../plan/build.ts";
import { type Columns, givenBy } from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Join, Moved, Plan, PlanColumn, Scalar, Scan } from "../plan/nodes.ts";
import type { HybridTable, LocalTable } from "../plan/tables.ts";
import { areAlike } from "../plan/types.ts";
import { displayTable } from "../quote.ts";
import type { Column } from "../types.ts";
import { compareValues } from "../values.ts";
import { refuse, switchedOff } from "../verdict.ts";
import { rowsOf } from "./estimates.ts";
import { isMovable } from "./key-filters.ts";
import type { Site } from "./site.ts";
import { coldValue } from "./tier-pruning.ts";

const SEPARATOR_BYTES = 3;
const ASSUMED_WIDTH = 16;

/** What the report calls a relation's rows. */
export function labelOf(plan: Plan): string {
  const table = loneScanOf(plan)?.table;
  if (table?.kind === "local" && table.hotRowsOf) return `the hot rows of ${displayTable(table.hotRowsOf)}`;
  return table ? displayTable(table.name) : "the rows of a subquery";
}

/** The needed columns of the relation, if they may move. Estimates decide here, and the request measures the actual rows. */
export function movedColumns({ switches }: Site, relation: Plan, needed: Columns): PlanColumn[] {
  const [label, table, columns] = [labelOf(relation), loneScanOf(relation)?.table, givenBy(relation, needed)];
  if (!switches.data_movement) refuse(switchedOff("data_movement"));

  const fixed = columns.find((column) => !isMovable(column));
  if (fixed) refuse({ kind: "unsupported", what: `the type or collation of the column ${fixed.name} of ${label}` });
  const rows = rowsOf(relation);
  if (rows > switches.movement_size)
    refuse({ kind: "pastLimit", what: `by estimate, ${label}`, most: switches.movement_size, unit: "rows" });
  const widthOf = ({ name }: PlanColumn) => (table?.kind === "local" && table.statistics[name]?.width) || ASSUMED_WIDTH;
  const bytes = rows * columns.reduce((sum, column) => sum + widthOf(column) + SEPARATOR_BYTES, 0);
  if (bytes > MOST_MOVED_BYTES) refuse({ kind: "tooLarge", what: `by estimate, ${label}` });
  return columns;
}

export function checkMovedValues(moved: readonly Moved[]): void {
  if (moved.reduce((sum, one) => sum + rowsOf(one) * one.columns.length, 0) > MOST_MOVED_VALUES)
    refuse({ kind: "pastLimit", what: "by estimate, the request", most: MOST_MOVED_VALUES, unit: "moved values" });
}

/** The share of a table's rows whose value lies within a cold column's range. It is 0 where that is not known. */
function shareWithin(table: LocalTable, name: string, { facts }: HybridTable, { field, type }: Column): number {
  const [{ min, max } = {}, spread] = [facts.bounds[field], table.statistics[name]?.spread];
  if (!spread || min === undefined || max === undefined) return 1;
  const { rows, quantiles } = spread;
  const below = firstWhere(quantiles, (value) => (compareValues(type, value, min) ?? -1) >= 0);
  const notAbove = firstWhere(quantiles, (value) => (compareValues(type, value, max) ?? 1) > 0);
  const outside = rows * (1 - Math.max(notAbove - below, 0) / quantiles.length);
  return Math.max(1 - outside / table.facts.rows, 0);
}

/**
 * A row that is joined to cold rows alone need not move when its key lies outside their range. PostgreSQL takes a range
 * whose ends it cannot see to keep next to nothing, and plans badly where it keeps most. Tables that are split on their
 * join key get theirs whatever the statistics say, as no hot row of one can join a cold row of the other.
 */
export function withinColdRows({ table, columns }: Scan, { inputs, conditions }: Join): Scalar[] {
  const local = table.kind === "hybrid" ? table.hot : table;
  if (local.kind !== "local") return [];
  return conditions.flatMap((condition) => {
    const pair = equalColumns(condition);
    const [own, theirs] = [pair?.find((one) => columns.includes(one)), pair?.find((one) => !columns.includes(one))];
    const partner = inputs.find((input) => input.kind === "scan" && theirs && input.columns.includes(theirs));
    const cold = partner?.kind === "scan" && partner.table.kind === "cold" ? partner.table.of : undefined;
    const stored = theirs?.origin?.stored;
    if (!own || !stored || !cold?.edged.has(stored) || !areAlike(own.type, theirs.type)) return [];
    const boundary = table.kind === "hybrid" ? table.boundary : undefined;
    const isApart =
      boundary?.column.name === own.name && cold.boundary?.column === stored && cold.boundary.below === boundary.below;
    const share = isApart ? 0 : shareWithin(local, own.name, cold, stored);
    const edge = (comparison: string, end: string) =>
      operator(comparison, own, coldValue(cold, `${end}_${stored.field}`, own.type));
    return share < 1 / 2 ? [call("and", "", [edge(">=", "min"), edge("<=", "max")], { share })] : [];
  });
}
