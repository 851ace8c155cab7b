import { descendantsOf, type Select } from "../backend-tree.ts";
import { count } from "../expressions/aggregates.ts";
import { printedScale } from "../expressions/printed-scale.ts";
import { hasVaryingScale } from "../expressions/ranges.ts";
import { estimateRows } from "./estimate.ts";

/** Grouping must remove this much to pay for itself, and holds every group in memory before the first row leaves. */
const LEAST_REDUCTION = 4;
const MOST_GROUPS = 2_000_000;

/** The select with its equal rows grouped and a count last, where that leaves far fewer rows. */
export function groupRuns(select: Select, tableRows: (version: string) => number): Select | undefined {
  const { outputs } = select;
  if (outputs.flatMap(descendantsOf).some(({ kind }) => kind === "window")) return undefined;
  // Grouping would take -0 for 0.
  if (outputs.some(({ type }) => type.kind === "float")) return undefined;
  const groups = estimateRows({ ...select, groupBy: outputs }, tableRows);
  if (groups > MOST_GROUPS || groups * LEAST_REDUCTION > estimateRows(select, tableRows)) return undefined;
  const groupBy = [...outputs, ...outputs.filter(hasVaryingScale).map((output) => printedScale(output))];
  return { ...select, outputs: [...outputs, count(undefined)], groupBy };
}
