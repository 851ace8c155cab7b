import {
  type ColumnRef,
  childrenOf,
  descendantsOf,
  type Expr,
  type Range,
  type Select,
  type Source,
} from "../backend-tree.ts";
import { keyRanges } from "../expressions/key-range.ts";
import { conjunctsOf, isTruth } from "../expressions/logic.ts";
import { overlapOf, rangeOf } from "../expressions/ranges.ts";
import { leavesOf } from "../transform.ts";

/** PostgreSQL's own guesses, for where nothing is known. */
const DEFAULT_DISTINCT = 200;
const DEFAULT_SELECTIVITY = 1 / 3;
const PATTERN_SELECTIVITY = 1 / 10;

const sizeOf = ({ min, max }: Range): number => Math.max(Number(max - min) + 1, 0);

const product = (factors: readonly number[]): number => factors.reduce((a, b) => a * b, 1);

function estimateDistinct(expr: Expr): number {
  const byRange = expr.range ? sizeOf(expr.range) : Number.POSITIVE_INFINITY;
  if (expr.type.kind === "boolean") return 2;
  if (expr.kind === "column")
    return Math.max(Math.min(expr.distinct ?? (expr.range ? byRange : DEFAULT_DISTINCT), byRange), 1);
  return Math.min(
    byRange,
    product(
      descendantsOf(expr)
        .filter(({ kind }) => kind === "column")
        .map(estimateDistinct),
    ),
  );
}

function selectivityOf(condition: Expr): number {
  // Null stands for a value that is not known yet.
  if (condition.kind === "literal" && condition.value !== null) return isTruth(condition, true) ? 1 : 0;
  if (condition.kind === "in") return Math.min(condition.values.length / estimateDistinct(condition.operand), 1);
  if (condition.kind !== "call") return DEFAULT_SELECTIVITY;
  const { args } = condition;
  switch (condition.operation) {
    case "and":
      return estimateSelectivity(args);
    case "or":
      return 1 - product(args.map((branch) => 1 - estimateSelectivity([branch])));
    case "not":
      return 1 - estimateSelectivity(args);
    case "=":
      return 1 / Math.max(...args.map(estimateDistinct));
    case "<>":
      return 1 - 1 / Math.max(...args.map(estimateDistinct));
    case "isNull":
      return 1 / DEFAULT_DISTINCT;
    case "like":
      return PATTERN_SELECTIVITY;
    default:
      return DEFAULT_SELECTIVITY;
  }
}

/** The share of rows that pass. Bounds on one column are taken together, as if its values were spread evenly. */
function estimateSelectivity(conditions: readonly Expr[]): number {
  const allowed = new Map<string, Range & { column: ColumnRef }>();
  const others = conditions.flatMap(conjunctsOf).filter((condition) => {
    const bounding =
      condition.kind === "call" && /^[<>]=?$/.test(condition.operation) && condition.args[1]?.kind === "literal";
    const [range] = bounding ? keyRanges(condition) : [];
    if (!range?.column.range) return true;
    const key = `${range.column.source}.${range.column.field}`;
    allowed.set(key, { ...range, ...overlapOf(range, allowed.get(key) ?? range) });
    return false;
  });
  return product([
    ...[...allowed.values()].map((range) => sizeOf(range) / sizeOf(rangeOf(range.column))),
    ...others.map(selectivityOf),
  ]);
}

export type TableRows = (version: string) => number;

/** A join's columns have no more values than their tables have rows left, and those values are taken to find partners. */
function amongRowsLeft(condition: Expr, rowsLeft: (alias: string) => number): Expr {
  const isLink = condition.kind === "call" && condition.operation === "=";
  if (!isLink || !condition.args.every((side) => side.kind === "column")) return condition;
  const args = condition.args.map((side) => ({
    ...side,
    distinct: Math.min(estimateDistinct(side), rowsLeft(side.source)),
  }));
  return { ...condition, args };
}

export function estimateRows(select: Select, tableRows: TableRows): number {
  // A subquery's rows are asked for at each of its join columns, which would multiply with every level of subqueries.
  const counted = new Map<Source, number>();
  function sourceRows(source: Source): number {
    const rows = counted.get(source) ?? countRows(source);
    counted.set(source, rows);
    return rows;
  }
  function countRows(source: Source): number {
    switch (source.kind) {
      case "table":
        return tableRows(source.version);
      case "rows":
        return source.columns[0]?.values.length ?? 0;
      case "shared":
        return DEFAULT_DISTINCT;
      case "query":
        return source.branches.reduce((total, branch) => total + estimateRows(branch, tableRows), 0);
      case "join": {
        const [left, right] = [sourceRows(source.left), sourceRows(source.right)];
        const kept = { inner: 0, left, right, full: Math.max(left, right) }[source.join];
        return Math.max(left * right * estimateSelectivity([source.on]), kept);
      }
    }
  }
  const keys = select.distinct ? select.outputs : select.groupBy;
  const conditions = select.where.flatMap(conjunctsOf);
  const valuesLeft = (key: Expr) => {
    const isKey = (part: Expr) =>
      key.kind === "column" && part.kind === "column" && part.source === key.source && part.field === key.field;
    const own = conditions.filter(
      (condition) =>
        childrenOf(condition).some(isKey) &&
        childrenOf(condition).every((part) => isKey(part) || part.kind === "literal"),
    );
    return Math.max(estimateDistinct(key) * estimateSelectivity(own), 1);
  };
  const isOf = (alias: string) => (expr: Expr) =>
    descendantsOf(expr).every((part) => part.kind !== "column" || part.source === alias) && expr.kind !== "literal";
  const leaves = select.from.flatMap(leavesOf);
  const shareLeft = (alias: string) => estimateSelectivity(conditions.filter(isOf(alias)));
  const rowsLeft = (alias: string) =>
    Math.min(...leaves.filter((leaf) => leaf.alias === alias).map((leaf) => sourceRows(leaf) * shareLeft(alias)));
  const filtered =
    product(select.from.map(sourceRows)) * estimateSelectivity(conditions.map((one) => amongRowsLeft(one, rowsLeft)));
  // A combination of one table's keys is lost when its filters take all of that combination's rows.
  const combinations = (among: readonly Expr[]) =>
    product([
      ...leaves.map((leaf) => {
        const [own, rows] = [among.filter(isOf(leaf.alias)), sourceRows(leaf)];
        const values = Math.min(product(own.map(estimateDistinct)), rows);
        const lost = (1 - shareLeft(leaf.alias)) ** (rows / values || 1);
        return Math.min(product(own.map(valuesLeft)), Math.max(values * (1 - lost), 1));
      }),
      ...among.filter((key) => !leaves.some(({ alias }) => isOf(alias)(key))).map(valuesLeft),
    ]);
  const groups = keys ? Math.min(combinations(keys), filtered) : filtered;
  const rows = groups * estimateSelectivity(select.having ? [select.having] : []);
  return Math.max(Math.round(Math.min(rows, Number(select.limit ?? rows))), 1);
}
