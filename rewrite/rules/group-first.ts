// Groups a large table by its bare columns before anything is computed from them or joined to them. A date's month is
// then found once a day, and a customer's name once for each customer, and not once a row.

import { type ColumnRef, type Expr, keyOf, type Select, type Source } from "../backend-tree.ts";
import { estimateRows, type TableRows } from "../cold/estimate.ts";
import { count, extremeOf, sum } from "../expressions/aggregates.ts";
import { derivedConditions } from "../expressions/key-range.ts";
import type { Dialect } from "../print/dialect.ts";
import { Printer } from "../print/printer.ts";
import { columnsIn, isCorrelated, type Leaf, mapSelect, nodesIn } from "../transform.ts";
import { attempt, Refusal, refuse } from "../verdict.ts";
import { rollUp } from "./roll-up.ts";
import { isAmongColumnsOf, type Star, starOf } from "./star.ts";
import { losesFormInGroups, SubqueryOutputs } from "./subquery-outputs.ts";

const LEAST_REDUCTION = 16;
/** To fetch a text from a table too large for the processor's cache, and group by it, takes several times as long as to group by its key. */
const LARGE_TABLE_ROWS = 30_000;
const LEAST_REDUCTION_BEFORE_TEXTS = 2.5;
/** Testing each row for so many aggregates with a FILTER takes longer than grouping the rows does. */
export const MANY_FILTERED_MEASURES = 4;

/** What is to be grouped first: the large table, perhaps with some that it is joined to. */
interface Part {
  readonly leaves: readonly Leaf[];
  readonly conditions: readonly Expr[];
  readonly leastReduction: number;
}

/** It builds no text and moves no timestamp, so it costs less than grouping by its columns would. */
const isCheap = (expr: Expr): boolean =>
  nodesIn(expr).every(({ kind, type }) => kind !== "call" || !["text", "timestamp", "timestamptz"].includes(type.kind));

const nameOf = ({ source, field }: ColumnRef): string => `${source}.${field}`;

function grouped({ select, table }: Star, { leaves, conditions, leastReduction }: Part, tableRows: TableRows): Select {
  const isOwn = isAmongColumnsOf(leaves);
  const above = { ...select, where: select.where.filter((condition) => !conditions.includes(condition)) };
  const dimensions = new Map<string, ColumnRef>();
  const note = (expr: Expr | undefined) => {
    for (const column of expr ? columnsIn(expr).filter(isOwn) : []) dimensions.set(nameOf(column), column);
  };
  mapSelect(above, (expr) => {
    if (expr.kind === "aggregate") for (const part of [expr.filter, ...(expr.distinct ? expr.args : [])]) note(part);
    if (expr.kind === "column") note(expr);
    return expr.kind === "aggregate" ? expr : undefined;
  });
  const groupBy = [...dimensions.values()];
  if (groupBy.length === 0 || groupBy.some(losesFormInGroups)) refuse({ kind: "inexact", what: "the grouping" });
  const ranges = above.where.flatMap(derivedConditions).filter(isOwn);
  const scan: Select = { outputs: [], from: leaves, where: [...conditions, ...ranges] };
  const rows = estimateRows(scan, tableRows);
  const groupCount = estimateRows({ ...scan, groupBy }, tableRows);
  if (groupCount * leastReduction > rows) refuse({ kind: "notWorthIt", rows: groupCount, of: rows });

  // Its columns are marked as another relation's until the roll-up is done, so that none is taken for one of the part's.
  const outputs = new SubqueryOutputs("");
  const output = (value: Expr) => outputs.columnFor(value);
  for (const column of groupBy) output(column);
  const rolled = rollUp(above, {
    varies: (column) => isOwn(column) && !dimensions.has(nameOf(column)),
    measure(name, operand) {
      if (operand && !isOwn(operand)) refuse({ kind: "foreignColumn", what: "a measure's column" });
      if (!operand || name === "count") return output(count(operand));
      return output(name === "sum" ? sum(operand) : extremeOf(name, operand));
    },
  });
  const renamed = mapSelect(rolled, (expr) => {
    const reference = expr.kind === "column" && isOwn(expr) ? output(dimensions.get(nameOf(expr)) ?? expr) : expr;
    return reference.kind === "column" && reference.source === "" ? { ...reference, source: table.alias } : undefined;
  });
  const groups: Source = {
    kind: "query",
    alias: table.alias,
    branches: [{ ...scan, outputs: outputs.values, groupBy }],
  };
  return {
    ...renamed,
    from: select.from.flatMap((leaf) => (leaf === table ? groups : leaves.includes(leaf) ? [] : leaf)),
  };
}

/**
 * Whether a table outside the part has a condition of its own, other than one on its join columns. The backend then skips
 * most of the part's rows by that join, and could not if they were grouped first.
 */
function isThinnedOut(leaves: readonly Leaf[], where: readonly Expr[]): boolean {
  const isJoining = (condition: Expr) => new Set(columnsIn(condition).map(({ source }) => source)).size > 1;
  const joining = new Set(where.filter(isJoining).flatMap(columnsIn).map(keyOf));
  const isOwn = isAmongColumnsOf(leaves);
  return where.flatMap(columnsIn).some((column) => !isOwn(column) && !joining.has(keyOf(column)));
}

/** The table by itself: first with its costly conditions above the groups too. */
function tableAlone({ select: { from, where, outputs, groupBy = [] }, table }: Star): Part[] {
  const own = where.filter(isAmongColumnsOf([table]));
  const filtered = outputs.flatMap(nodesIn).filter((node) => node.kind === "aggregate" && node.filter);
  const isCostlyAbove =
    from.length > 1 || filtered.length >= MANY_FILTERED_MEASURES || !groupBy.every(({ kind }) => kind === "column");
  return [...(own.every(isCheap) ? [] : [own.filter(isCheap)]), ...(isCostlyAbove ? [own] : [])].map((conditions) => ({
    leaves: [table],
    conditions,
    leastReduction: LEAST_REDUCTION,
  }));
}

/** All that is joined to the table, but not by way of a large one whose texts name the groups. */
function beforeTexts({ select: { from, where, groupBy = [] }, table }: Star, tableRows: TableRows): Part[] {
  const texts = groupBy.flatMap(columnsIn).filter(({ type }) => type.kind === "text");
  const namesGroups = (leaf: Leaf) =>
    texts.some(({ source }) => source === leaf.alias) &&
    estimateRows({ outputs: [], from: [leaf], where: [] }, tableRows) >= LARGE_TABLE_ROWS;
  const others = new Set(from.filter((leaf) => leaf !== table && !namesGroups(leaf)));
  if (others.size === from.length - 1) return [];
  const links = where.map((condition) => columnsIn(condition).map(({ source }) => source));
  const leaves: Leaf[] = [table];
  for (const { alias } of leaves)
    for (const other of others)
      if (links.some((link) => link.includes(alias) && link.includes(other.alias)) && others.delete(other))
        leaves.push(other);
  return [{ leaves, conditions: where.filter(isAmongColumnsOf(leaves)), leastReduction: LEAST_REDUCTION_BEFORE_TEXTS }];
}

export function groupFirst(given: Select, tableRows: TableRows, dialect: Dialect): Select {
  const star = given.groupBy && !given.groupingSets ? starOf(given, tableRows) : undefined;
  if (!star) return given;
  const { where, outputs, groupBy = [], having } = star.select;
  const nodes = [...where, ...outputs, ...groupBy, ...(having ? [having] : [])].flatMap(nodesIn);
  if (nodes.some(({ kind }) => kind === "subquery" || kind === "window") || isCorrelated(star.select)) return given;
  for (const part of [...tableAlone(star), ...beforeTexts(star, tableRows)]) {
    if (isThinnedOut(part.leaves, where)) continue;
    const result = attempt(() => {
      const candidate = grouped(star, part, tableRows);
      new Printer(dialect).select(candidate);
      return candidate;
    });
    if (!(result instanceof Refusal)) return result;
  }
  return given;
}
