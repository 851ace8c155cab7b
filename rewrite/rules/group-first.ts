// Groups a large table by its bare columns before anything is computed from them or joined to them. A date's month is
// then found once a day, and a customer's name once for each customer, and not once a row.

import { type ColumnRef, type Expr, keyOf, type Select } from "../backend-tree.ts";
import { estimateRows, type TableRows } from "../cold/estimate.ts";
import { count, extremeOf, sum } from "../expressions/aggregates.ts";
import { derivedConditions } from "../expressions/key-range.ts";
import { and, conjunctsOf } from "../expressions/logic.ts";
import type { Dialect } from "../print/dialect.ts";
import { Printer } from "../print/printer.ts";
import { columnsIn, isAmongColumnsOf, isCorrelated, type Leaf, mapLeaves, mapSelect, nodesIn } from "../transform.ts";
import { attempt, Refusal, refuse } from "../verdict.ts";
import { hasOuterJoin, rollUp } from "./roll-up.ts";
import { type Star, starOf } from "./star.ts";
import { losesFormInGroups, SubqueryOutputs } from "./subquery-outputs.ts";

const LEAST_REDUCTION = 16;
/** This is enough where the rows would otherwise meet a large table, whose hash table outgrows the processor's cache. */
const SMALL_REDUCTION = 2.5;
const LARGE_TABLE_ROWS = 30_000;
/** Testing each row for so many aggregates with a FILTER takes longer than grouping the rows does. */
export const MANY_FILTERED_MEASURES = 4;

/** What is to be grouped first: the large table, perhaps with some that it is joined to. */
interface Part {
  /** The groups take the place of the first. */
  readonly leaves: readonly [Leaf, ...Leaf[]];
  readonly conditions: readonly Expr[];
  /** The select without those conditions and without the other leaves. */
  readonly above: Select;
  readonly leastReduction: number;
}

/** It builds no text and moves no timestamp, so it costs less than grouping by its columns would. */
const isCheap = (expr: Expr): boolean =>
  nodesIn(expr).every(({ kind, type }) => kind !== "call" || !["text", "timestamp", "timestamptz"].includes(type.kind));

const nameOf = ({ source, field }: ColumnRef): string => `${source}.${field}`;

function grouped({ leaves, conditions, above, leastReduction }: Part, tableRows: TableRows): Select {
  const [[{ alias }], isOwn] = [leaves, isAmongColumnsOf(leaves)];
  const isFilled = above.from.some(hasOuterJoin);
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
  const ranges = isFilled ? [] : above.where.flatMap(derivedConditions).filter(isOwn);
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
      // Another expression may have a value in a row of nulls.
      if (operand && isFilled && operand.kind !== "column")
        refuse({ kind: "inexact", what: "a measure of filled rows" });
      if (!operand || name === "count") return output(count(operand));
      return output(name === "sum" ? sum(operand) : extremeOf(name, operand));
    },
  });
  const renamed = mapSelect(rolled, (expr) => {
    const reference = expr.kind === "column" && isOwn(expr) ? output(dimensions.get(nameOf(expr)) ?? expr) : expr;
    return reference.kind === "column" && reference.source === "" ? { ...reference, source: alias } : undefined;
  });
  const branches = [{ ...scan, outputs: outputs.values, groupBy }];
  return mapLeaves(renamed, (leaf) => (leaf.alias === alias ? { kind: "query", alias, branches } : leaf));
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

function partOf({ select }: Star, leaves: Part["leaves"], conditions: readonly Expr[], leastReduction: number): Part[] {
  if (isThinnedOut(leaves, select.where)) return [];
  const from = select.from.filter((leaf) => !leaves.includes(leaf, 1));
  const where = select.where.filter((condition) => !conditions.includes(condition));
  return [{ leaves, conditions, above: { ...select, from, where }, leastReduction }];
}

/** The table by itself: first with its costly conditions above the groups too. */
function tableAlone(star: Star): Part[] {
  const { from, where, outputs, groupBy = [] } = star.select;
  const own = where.filter(isAmongColumnsOf([star.table]));
  const filtered = outputs.flatMap(nodesIn).filter((node) => node.kind === "aggregate" && node.filter);
  const isCostlyAbove =
    from.length > 1 || filtered.length >= MANY_FILTERED_MEASURES || !groupBy.every(({ kind }) => kind === "column");
  return [...(own.every(isCheap) ? [] : [own.filter(isCheap)]), ...(isCostlyAbove ? [own] : [])].flatMap((inside) =>
    partOf(star, [star.table], inside, LEAST_REDUCTION),
  );
}

/** All that is joined to the table, but not by way of a large one whose texts name the groups. */
function beforeTexts(star: Star, tableRows: TableRows): Part[] {
  const { from, where, groupBy = [] } = star.select;
  const texts = groupBy.flatMap(columnsIn).filter(({ type }) => type.kind === "text");
  const namesGroups = (leaf: Leaf) =>
    texts.some(({ source }) => source === leaf.alias) &&
    estimateRows({ outputs: [], from: [leaf], where: [] }, tableRows) >= LARGE_TABLE_ROWS;
  const others = new Set(from.filter((leaf) => leaf !== star.table && !namesGroups(leaf)));
  if (others.size === from.length - 1) return [];
  const links = where.map((condition) => columnsIn(condition).map(({ source }) => source));
  const leaves: [Leaf, ...Leaf[]] = [star.table];
  for (const { alias } of leaves)
    for (const other of others)
      if (links.some((link) => link.includes(alias) && link.includes(other.alias)) && others.delete(other))
        leaves.push(other);
  return partOf(star, leaves, where.filter(isAmongColumnsOf(leaves)), SMALL_REDUCTION);
}

/** The side of a left join that nulls can fill, as in a count of each customer's orders. */
function filledSide(select: Select): Part[] {
  const [join, another] = select.from;
  if (another || join?.kind !== "join" || join.join !== "left") return [];
  if (join.left.kind === "join" || join.right.kind === "join") return [];
  if (join.right.kind === "query" && join.right.branches.some(({ groupBy }) => groupBy)) return [];
  const leaves = [join.right] as const;
  const [on, isOwn] = [conjunctsOf(join.on), isAmongColumnsOf(leaves)];
  if (isThinnedOut(leaves, [...on, ...select.where])) return [];
  const above = { ...select, from: [{ ...join, on: and(on.filter((condition) => !isOwn(condition))) }] };
  return [{ leaves, conditions: on.filter(isOwn), above, leastReduction: SMALL_REDUCTION }];
}

/** Moved rows and subqueries have no condition to show that they are few, and so thin the part out. */
function isMostlyJoined({ from, where }: Select, { leaves, conditions }: Part, tableRows: TableRows): boolean {
  const rows = estimateRows({ outputs: [], from: leaves, where: conditions }, tableRows);
  return estimateRows({ outputs: [], from, where }, tableRows) * 2 >= rows;
}

function holdsSubqueryOrWindow(select: Select): boolean {
  let isFound = false;
  mapSelect(select, ({ kind }) => {
    isFound ||= kind === "subquery" || kind === "window";
    return undefined;
  });
  return isFound;
}

export function groupFirst(select: Select, tableRows: TableRows, dialect: Dialect): Select {
  if (!select.groupBy || select.groupingSets || holdsSubqueryOrWindow(select) || isCorrelated(select)) return select;
  const star = starOf(select, tableRows);
  const beforeLargeJoins = (star ? beforeTexts(star, tableRows) : filledSide(select)).filter((part) =>
    isMostlyJoined(star?.select ?? select, part, tableRows),
  );
  for (const part of [...(star ? tableAlone(star) : []), ...beforeLargeJoins]) {
    const result = attempt(() => {
      const candidate = grouped(part, tableRows);
      new Printer(dialect).select(candidate);
      return candidate;
    });
    if (!(result instanceof Refusal)) return result;
  }
  return select;
}
