// A backend tests the branches of an OR one after another. Bands of one column, as reports write them, often touch or
// overlap, and are then quicker to test as one.

import type { ColumnRef, Expr, Range, Select } from "../backend-tree.ts";
import { compare } from "../expressions/comparison.ts";
import { keyRanges } from "../expressions/key-range.ts";
import { and, conjunctsOf, or } from "../expressions/logic.ts";
import { ordinalLiteral, ordinalOf } from "../expressions/nodes.ts";
import { overlapOf, rangeOf, scaleOfType, unionOf } from "../expressions/ranges.ts";
import { columnsIn } from "../transform.ts";

/** The values for which a branch is true, if it only compares the column with constants. */
function bandOf(branch: Expr, column: ColumnRef): Range | undefined {
  const isColumn = (arg: Expr) => arg.kind === "column" && arg.source === column.source && arg.field === column.field;
  const isLimit = (arg: Expr) =>
    ordinalOf(arg) !== undefined &&
    arg.type.kind === column.type.kind &&
    scaleOfType(arg.type) === scaleOfType(column.type);
  const ranges = conjunctsOf(branch).map((term) =>
    term.kind === "call" && term.args.some(isColumn) && term.args.some(isLimit) ? keyRanges(term)[0] : undefined,
  );
  return ranges.every((range) => range !== undefined) ? ranges.reduce(overlapOf, rangeOf(column)) : undefined;
}

function merged(condition: Expr): Expr {
  const [column] = condition.kind === "call" && condition.operation === "or" ? columnsIn(condition) : [];
  const bands =
    condition.kind === "call" && column?.range ? condition.args.map((branch) => bandOf(branch, column)) : [];
  if (!column || !bands.every((band) => band !== undefined)) return condition;
  const wider: Range[] = [];
  for (const band of bands.filter(({ min, max }) => min <= max).sort((a, b) => Number(a.min - b.min))) {
    const last = wider.at(-1);
    if (last && band.min <= last.max + 1n) wider.splice(-1, 1, unionOf([last, band]));
    else wider.push(band);
  }
  if (wider.length === bands.length) return condition;
  const limit = (operator: ">=" | "<=", value: bigint) => compare(operator, column, ordinalLiteral(column.type, value));
  return or(wider.map(({ min, max }) => and([limit(">=", min), limit("<=", max)])));
}

export const mergeRanges = (select: Select): Select => ({
  ...select,
  where: select.where.flatMap(conjunctsOf).map(merged),
});
