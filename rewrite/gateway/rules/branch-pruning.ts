// Skips the hot or the cold side where the boundary shows that it has no row to give.
import type { Node } from "libpg-query";
import { and, conjunctsOf } from "../../expressions/logic.ts";
import { rangeOf } from "../../expressions/ranges.ts";
import { keyRanges } from "../../key-range.ts";
import type { ColumnRef, Expr } from "../../plan.ts";
import type { Placement } from "../../postgres/joins.ts";
import { bodyOf, builtInName, freeColumns } from "../../postgres/syntax.ts";
import { expression, query } from "../../postgres/template.ts";
import { fileTest } from "../../prune.ts";
import { quoteName, quoteText } from "../../quote.ts";
import type { Column } from "../../types.ts";
import { fromOrdinal, toOrdinal } from "../../values.ts";
import type { HybridTable, Rewriting } from "../context.ts";
import { aliasOfItem, columnOf, isRepeatable, readsHybrid, readsOnly, storedColumn, usedColumns } from "../inspect.ts";
import { Probe } from "../probe.ts";

/** The relation's own conditions that hold no value from the session, and so hold for every execution. */
function fixedFilter(rewriting: Rewriting, { item, conditions }: Placement, table: HybridTable): Expr {
  const key = table.boundary?.column;
  // The cold rows' bounds say nothing of hot rows. A calendar function needs some, and its own meaning needs none.
  const zone = key?.type.kind === "timestamptz" ? " 00:00+00" : "";
  const years = { min: `1901-01-01${zone}`, max: `2099-01-01${zone}`, nulls: 1 };
  const probe = new Probe(rewriting, [item], {
    [table.facts.version]: { ...table.facts, bounds: key ? { [key.field]: years } : {} },
  });
  const own = conditions.filter(
    (node) => readsOnly(node, new Set([aliasOfItem(item)])) && probe.valuesIn(node).length === 0,
  );
  return and(own.map((node) => probe.condition(node).filter));
}

function farFromEnd(column: ColumnRef): bigint {
  const { min, max } = rangeOf(column);
  return max - (max - min) / 16n;
}

/**
 * Where no hot row can match: a condition on the table's cold view that says why. A rewrite checks it when it runs, as
 * a recall may have moved the boundary down since.
 */
export function withoutHotRows(rewriting: Rewriting, placement: Placement, table: HybridTable): Node | undefined {
  if (table.allCold) return expression`all_rows`;
  const { boundary } = table;
  const below = boundary && toOrdinal(boundary.column.type, boundary.below);
  if (!boundary || below === undefined || !rewriting.isOn("branch_pruning")) return undefined;
  // What is known of cold values must play no part: neither another column's type, nor which of a list's values fit.
  const conditions = placement.conditions.filter((node) => freeColumns(node).length === 1);
  const limit = conjunctsOf(fixedFilter(rewriting, { ...placement, conditions }, table))
    .filter((condition) => condition.kind !== "in" || !condition.narrowed)
    .flatMap(keyRanges)
    // A range also ends where the column's assumed values do, which is no limit of the query's.
    .find(({ column, max }) => column.field === boundary.column.field && max < below && below < farFromEnd(column));
  return limit && expression`all_rows OR below > ${quoteText(fromOrdinal(boundary.column.type, limit.max))}`;
}

export function hasColdRows(rewriting: Rewriting, placement: Placement, table: HybridTable): boolean {
  return fileTest(fixedFilter(rewriting, placement, table), aliasOfItem(placement.item))(table.facts);
}

export const coldValue = (table: HybridTable, name: string): Node =>
  expression`(SELECT ${quoteName(name)} FROM ${table.coldView})`;

/** Conditions that are false, when the statement runs, where a side has no row to give. */
export interface Gates {
  readonly hot: readonly Node[];
  readonly cold: readonly Node[];
}

/** For a column that lies between two values. Either may be missing. */
export function gatesBetween(table: HybridTable, column: Column, low: Node | undefined, high: Node | undefined): Gates {
  return {
    hot: high && column === table.boundary?.column ? [expression`${high} >= ${coldValue(table, "below")}`] : [],
    cold: low ? [expression`${low} <= ${coldValue(table, `max_${column.field}`)}`] : [],
  };
}

function limitsOf(condition: Node, isKey: (node: Node | undefined) => boolean): [Node | undefined, Node | undefined] {
  const { kind, name, lexpr, rexpr } = bodyOf(condition, "A_Expr") ?? {};
  if (kind === "AEXPR_BETWEEN" && isKey(lexpr))
    return [bodyOf(rexpr, "List")?.items?.[0], bodyOf(rexpr, "List")?.items?.[1]];
  const operator = builtInName(name) ?? "";
  if (kind !== "AEXPR_OP" || !/^([<>]=?|=)$/.test(operator) || isKey(lexpr) === isKey(rexpr))
    return [undefined, undefined];
  const other = isKey(lexpr) ? rexpr : lexpr;
  if (operator === "=") return [other, other];
  return operator.startsWith(">") === isKey(lexpr) ? [other, undefined] : [undefined, other];
}

/** From bounds that are known only when the statement runs, such as `now() - interval '7 days'` or a recent id. */
export function runTimeGates(rewriting: Rewriting, { item, conditions }: Placement, table: HybridTable): Gates[] {
  if (!rewriting.isOn("branch_pruning")) return [];
  const probe = new Probe(rewriting);
  const alias = aliasOfItem(item);
  return conditions.flatMap((condition) => {
    const column = storedColumn(table, usedColumns(condition, alias)[0] ?? "");
    if (!column || !table.edged.has(column)) return [];
    const usable = (limit: Node | undefined) => {
      if (!limit || freeColumns(limit).length || !isRepeatable(rewriting, limit)) return undefined;
      if (readsHybrid(rewriting, limit) || probe.valuesIn(limit).length === 0) return undefined;
      // Clock readings are not in the order of their instants when the clocks go forward.
      const zoned = rewriting.typeOf(query`SELECT ${limit}`) === "timestamptz";
      return zoned && column.type.kind === "timestamp" ? undefined : limit;
    };
    const [low, high] = limitsOf(
      condition,
      (node) => columnOf(node)?.alias === alias && columnOf(node)?.name === column.name,
    );
    return [gatesBetween(table, column, usable(low), usable(high))];
  });
}
