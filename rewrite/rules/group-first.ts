// Groups a large table by its bare columns before anything is computed from them or joined to them. A date's month is
// then found once a day, and not once a row.

import { type ColumnRef, type Expr, keyOf, type Select, type Source, type TableSource } from "../backend-tree.ts";
import { estimateRows } from "../cold/estimate.ts";
import { count, extremeOf, sum } from "../expressions/aggregates.ts";
import { derivedConditions } from "../expressions/key-range.ts";
import { conjunctsOf } from "../expressions/logic.ts";
import type { Dialect } from "../print/dialect.ts";
import { Printer } from "../print/printer.ts";
import { columnsIn, isCorrelated, leavesOf, mapSelect, mapSelects, nodesIn } from "../transform.ts";
import { attempt, Refusal, refuse } from "../verdict.ts";
import { finestGroupsFirst } from "./finest-groups-first.ts";
import { hasOuterJoin, rollUp } from "./roll-up.ts";
import { losesFormInGroups, SubqueryOutputs } from "./subquery-outputs.ts";

const LEAST_REDUCTION = 16;
/** Testing each row for so many aggregates with a FILTER takes longer than grouping the rows does. */
export const MANY_FILTERED_MEASURES = 4;

type TableRows = (version: string) => number;

const joinConditions = (source: Source): Expr[] =>
  source.kind === "join" ? [source.on, ...[source.left, source.right].flatMap(joinConditions)] : [];

/** It builds no text and moves no timestamp, so it costs less than grouping by its columns would. */
const isCheap = (expr: Expr): boolean =>
  nodesIn(expr).every(({ kind, type }) => kind !== "call" || !["text", "timestamp", "timestamptz"].includes(type.kind));

function grouped(select: Select, table: TableSource, inside: readonly Expr[], tableRows: TableRows): Select {
  const isOwn = (expr: Expr) => columnsIn(expr).every(({ source }) => source === table.alias);
  const above = { ...select, where: select.where.filter((condition) => !inside.includes(condition)) };
  const dimensions = new Map<string, ColumnRef>();
  const note = (expr: Expr | undefined) => {
    for (const column of expr ? columnsIn(expr) : [])
      if (column.source === table.alias) dimensions.set(column.field, column);
  };
  mapSelect(above, (expr) => {
    if (expr.kind === "aggregate") for (const part of [expr.filter, ...(expr.distinct ? expr.args : [])]) note(part);
    if (expr.kind === "column") note(expr);
    return expr.kind === "aggregate" ? expr : undefined;
  });
  const groupBy = [...dimensions.values()];
  if (groupBy.length === 0 || groupBy.some(losesFormInGroups)) refuse({ kind: "inexact", what: "the grouping" });
  const ranges = above.where.flatMap(derivedConditions).filter(isOwn);
  const scan: Select = { outputs: [], from: [table], where: [...inside, ...ranges] };
  const rows = estimateRows(scan, tableRows);
  const groupCount = estimateRows({ ...scan, groupBy }, tableRows);
  if (groupCount * LEAST_REDUCTION > rows) refuse({ kind: "notWorthIt", rows: groupCount, of: rows });

  // Its columns are marked as another relation's until the roll-up is done, so that none is taken for one of the table's.
  const outputs = new SubqueryOutputs("");
  const output = (value: Expr) => outputs.columnFor(value);
  for (const column of groupBy) output(column);
  const rolled = rollUp(above, table.alias, {
    dimensions: [...dimensions.keys()],
    measure(name, operand) {
      if (operand && !isOwn(operand)) refuse({ kind: "foreignColumn", what: "a measure's column" });
      if (!operand || name === "count") return output(count(operand));
      return output(name === "sum" ? sum(operand) : extremeOf(name, operand));
    },
  });
  const renamed = mapSelect(rolled, (expr) => {
    const reference =
      expr.kind === "column" && expr.source === table.alias ? output(dimensions.get(expr.field) ?? expr) : expr;
    return reference.kind === "column" && reference.source === "" ? { ...reference, source: table.alias } : undefined;
  });
  const groups: Source = {
    kind: "query",
    alias: table.alias,
    branches: [{ ...scan, outputs: outputs.values, groupBy }],
  };
  return {
    ...renamed,
    from: renamed.from.map((source) => (source.kind === "table" && source.alias === table.alias ? groups : source)),
  };
}

/**
 * Whether a joined table has a condition of its own, other than one on its join columns. The backend then skips most of the
 * large table's rows by that join, and could not if they were grouped first.
 */
function thinsOut(where: readonly Expr[], table: TableSource): boolean {
  const isJoining = (condition: Expr) => new Set(columnsIn(condition).map(({ source }) => source)).size > 1;
  const joining = new Set(where.filter(isJoining).flatMap(columnsIn).map(keyOf));
  return where.flatMap(columnsIn).some((column) => column.source !== table.alias && !joining.has(keyOf(column)));
}

function groupedFirst(given: Select, tableRows: TableRows, dialect: Dialect): Select {
  if (!given.groupBy || given.groupingSets || given.from.some(hasOuterJoin)) return given;
  const where = [...given.from.flatMap(joinConditions), ...given.where].flatMap(conjunctsOf);
  const select = { ...given, from: given.from.flatMap(leavesOf), where };
  const [table] = select.from
    .filter((leaf) => leaf.kind === "table")
    .sort((a, b) => tableRows(b.version) - tableRows(a.version));
  const parts = [...where, ...given.outputs, ...given.groupBy, ...(given.having ? [given.having] : [])];
  if (!table || parts.flatMap(nodesIn).some(({ kind }) => kind === "subquery" || kind === "window")) return given;
  if (isCorrelated(select) || thinsOut(where, table)) return given;
  const own = where.filter((condition) => columnsIn(condition).every(({ source }) => source === table.alias));
  const filtered = given.outputs.flatMap(nodesIn).filter((node) => node.kind === "aggregate" && node.filter);
  const costlyAbove =
    select.from.length > 1 ||
    filtered.length >= MANY_FILTERED_MEASURES ||
    !given.groupBy.every(({ kind }) => kind === "column");
  // First with the costly conditions above the groups too.
  for (const inside of [...(own.every(isCheap) ? [] : [own.filter(isCheap)]), ...(costlyAbove ? [own] : [])]) {
    const result = attempt(() => {
      const candidate = grouped(select, table, inside, tableRows);
      new Printer(dialect).select(candidate);
      return candidate;
    });
    if (!(result instanceof Refusal)) return result;
  }
  return given;
}

/** The same select, or one that gives the same rows sooner. */
export const groupFirst = (select: Select, tableRows: TableRows, dialect: Dialect): Select =>
  mapSelects(mapSelects(select, finestGroupsFirst), (each) => groupedFirst(each, tableRows, dialect));
