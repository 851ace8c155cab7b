// Reads a stored summary in its table's place.

import { type ColumnRef, type Expr, keyOf, outputField, type Select, type TableSource } from "../backend-tree.ts";
import { tableColumn } from "../cold/table.ts";
import { checkUsable, outdatedGroups } from "../derived/outdated.ts";
import type { BaseTable, Stored, StoredMeasure, SummaryShape } from "../derived/shapes.ts";
import { choose } from "../expressions/conditional.ts";
import { inUnion, unify } from "../expressions/convert.ts";
import { isNull, isTrue, not } from "../expressions/logic.ts";
import { ordinalLiteral } from "../expressions/nodes.ts";
import { leavesOf, mapLeaves, mapSelect } from "../transform.ts";
import { BIGINT } from "../types.ts";
import { refuse } from "../verdict.ts";
import { rollUp } from "./roll-up.ts";

type Summary = Stored<SummaryShape>;
type MeasureName = StoredMeasure["function"];

const variesIn =
  ({ shape }: Summary, alias: string) =>
  ({ source, field }: ColumnRef): boolean =>
    source === alias && !shape.dimensions.includes(field);

function storedMeasure({ shape, table }: Summary, alias: string, name: MeasureName, operand?: Expr): ColumnRef {
  if (operand && operand.kind !== "column") refuse({ kind: "notStored", column: "an expression", aggregate: name });
  const found = shape.measures.find((measure) => measure.function === name && measure.of === operand?.field);
  const column = table.columns.find(({ field }) => field === found?.field);
  return tableColumn(
    alias,
    table,
    column ?? refuse({ kind: "notStored", column: `${operand?.field}`, aggregate: name }),
  );
}

/** A measure of a group that has one row. */
function ofOneRow(name: MeasureName, operand: Expr | undefined): Expr {
  const [zero, one] = [0n, 1n].map((count) => ordinalLiteral(BIGINT, count)) as [Expr, Expr];
  if (!operand) return one;
  return name === "count" ? choose([isNull(operand)], [zero, one]) : operand;
}

/**
 * Reads the stored groups that still hold, and beside them single rows of the table: the changed ones, and those of the
 * groups that are out of date. A summary that has the identity among its dimensions leaves those groups out by itself.
 */
function withChanges(select: Select, summary: Summary, base: BaseTable, alias: string): Select {
  checkUsable(summary);
  const outputs = new Map<string, { stored: Expr; single: Expr; reference: ColumnRef }>();
  const output = (stored: ColumnRef, single: Expr): ColumnRef => {
    const { operands, facts } =
      stored === single ? { operands: [stored, stored], facts: stored } : unify([stored, single]);
    const [ofGroup = stored, ofRow = single] = operands.map((operand) => inUnion(operand, facts));
    // It has no source until the roll-up is done, so that it is not taken for one of the table's columns.
    const reference: ColumnRef = { ...facts, kind: "column", source: "", field: outputField(outputs.size) };
    const known = outputs.get(keyOf(stored)) ?? { stored: ofGroup, single: ofRow, reference };
    outputs.set(keyOf(stored), known);
    return known.reference;
  };
  const rolled = rollUp(select, {
    varies: variesIn(summary, alias),
    measure: (name, operand) => output(storedMeasure(summary, alias, name, operand), ofOneRow(name, operand)),
  });
  const renamed = mapSelect(rolled, (expr) => {
    const reference = expr.kind === "column" && expr.source === alias ? output(expr, expr) : expr;
    return reference.kind === "column" && reference.source === "" ? { ...reference, source: alias } : undefined;
  });
  const branch = (side: "stored" | "single", table: Omit<TableSource, "kind" | "alias">, where: Expr[]): Select => ({
    outputs: [...outputs.values()].map((each) => each[side]),
    from: [{ kind: "table", alias, ...table }],
    where,
  });
  const outdated = summary.table.changes ? [] : [outdatedGroups(alias, base, summary.shape.dimensions)];
  const branches = [
    branch(
      "stored",
      { version: summary.table.version },
      outdated.map((condition) => not(isTrue(condition))),
    ),
    ...outdated.map((condition) => branch("single", { version: base.version, part: "unchanged" }, [condition])),
    branch("single", { version: base.version, part: "changed" }, []),
  ];
  return mapLeaves(renamed, (leaf) => (leaf.alias === alias ? { kind: "query", alias, branches } : leaf));
}

/** Undefined where the select does not summarise the summary's table. */
export function useSummary(select: Select, summary: Summary): Select | undefined {
  const { versions, table, changedBases: [base] = [] } = summary;
  const alias = select.from
    .flatMap(leavesOf)
    .find((leaf) => leaf.kind === "table" && leaf.version === versions[0])?.alias;
  if (alias === undefined || !(select.groupBy || select.distinct)) return undefined;
  if (base) return withChanges(select, summary, base, alias);
  const rolled = rollUp(select, {
    varies: variesIn(summary, alias),
    measure: (name, operand) => storedMeasure(summary, alias, name, operand),
  });
  return mapLeaves(rolled, (leaf) => (leaf.alias === alias ? { kind: "table", alias, version: table.version } : leaf));
}
