// An aggregate table may leave out the dimensions that a scan does not need, but only if Oracle cannot tell: it must
// add up the counts and sums again, and take the least of the minimums. Nothing checks a sum, so the plan must show it.
import { findColumn } from "../find-column.ts";
import { refuse } from "../verdict.ts";
import { JOINING, PASSING, type Plan, type PlanLine, predicatesOf, projectionOf } from "./plan-lines.ts";
import { columnsIn, isApply, type Syntax } from "./syntax.ts";

export interface MeasureField {
  readonly name: string;
  readonly function: "count" | "sum" | "min" | "max";
}

const GROUPING = /^(HASH|SORT) (GROUP BY|AGGREGATE|UNIQUE)\b/;
const ROW_BY_ROW = /^(VIEW|UNION-ALL|FILTER)\b/;
const COMBINED_BY = { count: "SUM", sum: "SUM", min: "MIN", max: "MAX" };

const factorsOf = (node: Syntax): Syntax[] => (isApply(node, "*") ? node.args.flatMap(factorsOf) : [node]);

/** Refuses unless merging some of the scan's rows changes no result. `measures` are those that the scan needs. */
export function checkRegrouped(plan: Plan, scan: PlanLine, measures: readonly MeasureField[]): void {
  const measuresIn = (node: Syntax) => columnsIn(node).flatMap(({ name }) => findColumn(measures, name) ?? []);
  const ancestors = plan.ancestorsOf(scan);
  const grouping =
    ancestors.find(({ operation }) => GROUPING.test(operation)) ??
    refuse({ kind: "regrouping", what: "its rows", problem: "absent" });
  for (const line of [scan, ...ancestors.slice(0, ancestors.indexOf(grouping))]) {
    if (line !== scan && ![PASSING, JOINING, ROW_BY_ROW].some((kind) => kind.test(line.operation))) {
      refuse({ kind: "regrouping", what: line.operation, problem: "early" });
    }
    const tested = predicatesOf(line).find((predicate) => measuresIn(predicate).length > 0);
    if (tested) refuse({ kind: "regrouping", what: tested.text, problem: "tested" });
  }
  const { keys, items } = projectionOf(grouping);
  const combined = items.flatMap((item, index) => {
    const [measure, another] = measuresIn(item);
    const blindToRepeats =
      index < keys || item.kind === "column" || ["MIN", "MAX", "COUNT DISTINCT"].some((name) => isApply(item, name));
    if (!measure && blindToRepeats) return [];
    const combining = measure && COMBINED_BY[measure.function];
    const operands = combining && !another && isApply(item, combining) ? item.args : [];
    // Oracle rewrites the sum of a dimension as that of the dimension times the count.
    const factors = combining === "SUM" ? operands.flatMap(factorsOf) : operands;
    const bare = factors.some((factor) => factor.kind === "column" && measuresIn(factor).length > 0);
    return bare ? [measure] : refuse({ kind: "regrouping", what: item.text, problem: "sensitive" });
  });
  const lost = measures.find((measure) => !combined.includes(measure));
  if (lost) refuse({ kind: "regrouping", what: lost.name, problem: "lost" });
}
