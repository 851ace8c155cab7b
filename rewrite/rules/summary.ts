// Reads a stored summary in its table's place.

import type { Select } from "../backend-tree.ts";
import { tableColumn } from "../cold/table.ts";
import type { Stored, SummaryShape } from "../derived/shapes.ts";
import { leavesOf, mapLeaves } from "../transform.ts";
import { refuse } from "../verdict.ts";
import { rollUp } from "./roll-up.ts";

/** Undefined where the select does not summarise the summary's table. */
export function useSummary(select: Select, { versions, shape, table }: Stored<SummaryShape>): Select | undefined {
  const alias = select.from
    .flatMap(leavesOf)
    .find((leaf) => leaf.kind === "table" && leaf.version === versions[0])?.alias;
  if (alias === undefined || !(select.groupBy || select.distinct)) return undefined;
  const rolled = rollUp(select, alias, {
    dimensions: shape.dimensions,
    measure(name, operand) {
      if (operand && operand.kind !== "column") refuse({ kind: "notStored", column: "an expression", aggregate: name });
      const found = shape.measures.find((measure) => measure.function === name && measure.of === operand?.field);
      const column = table.columns.find(({ field }) => field === found?.field);
      return tableColumn(
        alias,
        table,
        column ?? refuse({ kind: "notStored", column: `${operand?.field}`, aggregate: name }),
      );
    },
  });
  return mapLeaves(rolled, (leaf) => (leaf.alias === alias ? { kind: "table", alias, version: table.version } : leaf));
}
