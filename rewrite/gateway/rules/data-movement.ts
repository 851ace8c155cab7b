// Sends a relation's rows from PostgreSQL, in the caller's snapshot, to be joined in the backend.

import type { Node, SelectStmt } from "libpg-query";
import type { Placement } from "../../postgres/joins.ts";
import { MOST_MOVED_ROWS } from "../../postgres/limits.ts";
import { columnNode, conjunction, findAll } from "../../postgres/syntax.ts";
import { expression, plainSelect, tableNode } from "../../postgres/template.ts";
import { displayTable } from "../../quote.ts";
import type { Column } from "../../types.ts";
import { refuse } from "../../untagged.ts";
import { type LocalTable, type Rewriting, switchedOff } from "../context.ts";
import { aliasOfItem, isVolatile, readsHybrid, readsOnly, storedColumn } from "../inspect.ts";
import { narrowingOf } from "../narrowing.ts";
import { Probe } from "../probe.ts";
import { MOST_MOVED_BYTES, measuredArrays } from "../request-size.ts";
import { areApart, type ColdOnly, withinColdRows } from "./cold-range.ts";

/** The connector holds them all in memory while it plans. */
const MOST_MOVED_VALUES = 4_000_000;
const SEPARATOR_BYTES = 3;

/** Its values keep their meaning as an array literal of a built-in type. */
export const isMovable = (column: Column | undefined): column is Column =>
  column !== undefined && column.type.kind !== "verbatim" && !column.collate && !column.declared.includes(".");

/** The conditions that PostgreSQL can apply to this relation alone. */
export const localConditions = (rewriting: Rewriting, { item, conditions }: Placement): Node[] =>
  conditions.filter(
    (node) =>
      readsOnly(node, new Set([aliasOfItem(item)])) &&
      !isVolatile(rewriting, node) &&
      !readsHybrid(rewriting, node) &&
      findAll(node, "RangeVar").every(({ schemaname }) => schemaname),
  );

export const itemFor = ({ name }: LocalTable, alias: string): Node => tableNode(name.schema, name.name, alias);

export function rowsAfter(rewriting: Rewriting, items: Node | Node[], conditions: readonly Node[]): number {
  const probe = new Probe(rewriting);
  return probe.rows(probe.read(plainSelect({ fromClause: [items].flat(), whereClause: conjunction(conditions) })));
}

export interface Movement {
  /** Gives the arrays, as the arguments of an `unnest` in SQL text; or empty text, if the rows turn out too large. */
  readonly arrays: SelectStmt;
  readonly cells: number;
  /** At most. */
  readonly bytes: number;
}

/** Refuses by estimates. The request measures the actual rows. */
export function checkSize(movements: readonly Movement[]): void {
  if (movements.reduce((sum, { cells }) => sum + cells, 0) > MOST_MOVED_VALUES)
    refuse(`more than ${MOST_MOVED_VALUES} values would move`);
  if (movements.reduce((sum, { bytes }) => sum + bytes, 0) > MOST_MOVED_BYTES)
    refuse(`the rows that would move could take more than ${MOST_MOVED_BYTES / 2 ** 20} MB`);
}

/** Leaves behind the rows that a filter on another table rules out. */
function joinedFilter(rewriting: Rewriting, placement: Placement, item: Node, neighbours: readonly Placement[]) {
  const { partners, conditions } = narrowingOf(rewriting, placement, rewriting.isOn("join_filter") ? neighbours : []);
  if (partners.length === 0) return { conditions: [], rows: Number.POSITIVE_INFINITY };
  const joins = conditions.filter((node) => !readsOnly(node, new Set([aliasOfItem(item)])));
  const partnerRows = plainSelect({ fromClause: [...partners], whereClause: conjunction(joins) });
  return {
    conditions: [expression`EXISTS (${{ SelectStmt: partnerRows }})`],
    rows: rowsAfter(rewriting, [item, ...partners], conditions),
  };
}

/** `table` holds the relation's rows in PostgreSQL: the relation itself, or a hybrid view's hot rows. */
export function move(
  rewriting: Rewriting,
  placement: Placement,
  table: LocalTable,
  names: readonly string[],
  coldOnly: ColdOnly,
  neighbours: readonly Placement[],
): Movement {
  const hybrid = rewriting.hybridOf(placement.item);
  const label = hybrid ? `the hot rows of ${displayTable(hybrid.name)}` : displayTable(table.name);
  if (!rewriting.isOn("data_movement")) refuse(`${label} would have to move, and ${switchedOff("data_movement")}`);
  const alias = aliasOfItem(placement.item);
  const item = hybrid ? itemFor(table, alias) : placement.item;
  const own = localConditions(rewriting, placement);
  const apart = hybrid && areApart(placement, hybrid, coldOnly);
  const joined = joinedFilter(rewriting, placement, item, neighbours);
  const rows = apart ? 0 : Math.min(rowsAfter(rewriting, item, own), joined.rows);
  const columns = names.map((name) => {
    const column = storedColumn(table, name);
    return isMovable(column)
      ? column
      : refuse(`the column ${name} of ${label} has a type or collation that cannot move`);
  });
  const bytes =
    columns.reduce((sum, { name }) => sum + (table.widths[name] ?? 0) + SEPARATOR_BYTES, 0) *
    (apart ? 0 : table.facts.rows);
  if (rows > rewriting.catalog.switches.movement_size)
    refuse(`${label} would move about ${rows} rows, more than tierline.movement_size`);
  const values = columns.length ? columns.map(({ name }) => columnNode(alias, name)) : [expression`true`];
  const whereClause = conjunction([
    ...own,
    ...withinColdRows(placement, table, hybrid, coldOnly),
    ...joined.conditions,
  ]);
  const moved = plainSelect({
    targetList: values.map((val) => ({ ResTarget: { val } })),
    fromClause: [item],
    whereClause,
  });
  const { movement_size } = rewriting.catalog.switches;
  const mostRows = Math.min(movement_size, MOST_MOVED_ROWS, Math.floor(MOST_MOVED_VALUES / values.length));
  return {
    arrays: measuredArrays(moved, columns.length ? columns : [{ declared: "boolean" }], mostRows),
    cells: rows * values.length,
    bytes,
  };
}
