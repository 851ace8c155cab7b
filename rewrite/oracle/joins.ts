// Finds the tables whose keys a scan's rows must match, for join filter pulldown.
import { attempt, Refusal } from "../verdict.ts";
import { JOINING, PASSING, type Plan, type PlanLine, predicatesOf } from "./plan-lines.ts";
import { type ColumnName, columnsIn, isApply, type Syntax } from "./syntax.ts";

/** A row of the scan counts only if `column` equals the `key` of a row of the dimension that passes its filters. */
export interface JoinFilter {
  readonly column: string;
  readonly dimension: PlanLine;
  readonly key: string;
  /** The filters, which name only the dimension's columns. */
  readonly filters: readonly Syntax[];
}

const READING = /^(TABLE ACCESS|INDEX)\b/;

/** Joins that keep unmatched rows of their first input, or under RIGHT of their second. `SEMI NA` keeps null keys. */
const ONE_SIDED = /\b(OUTER|ANTI|NA)\b/;

/** The inputs that each give a row for every row of the line, under their own column names. */
function requiredInputs(plan: Plan, line: PlanLine): PlanLine[] {
  const { operation } = line;
  const children = plan.childrenOf(line);
  if (PASSING.test(operation)) return children;
  if (/^TABLE ACCESS .*\bROWID\b/.test(operation)) return children.slice(0, 1);
  if (!JOINING.test(operation) || /\b(FULL|PARTITION)\b/.test(operation)) return [];
  if (!ONE_SIDED.test(operation)) return children.slice(0, 2);
  return /\bRIGHT\b/.test(operation) ? children.slice(1, 2) : children.slice(0, 1);
}

const below = (line: PlanLine, inputs: (line: PlanLine) => PlanLine[]): PlanLine[] => [
  line,
  ...inputs(line).flatMap((input) => below(input, inputs)),
];

/** `view` is the hybrid view that reads the table, under whose alias the statement knows its columns. */
export function joinFiltersOf(plan: Plan, scan: PlanLine, view: string): JoinFilter[] {
  const isView = ({ operation }: PlanLine) => operation.startsWith("VIEW");
  const fact =
    plan.ancestorsOf(scan).find((line) => isView(line) && line.owner === scan.owner && line.name === view) ?? scan;
  let top = fact;
  for (const ancestor of plan.ancestorsOf(fact)) {
    if (!requiredInputs(plan, ancestor).includes(top)) break;
    top = ancestor;
  }
  const required = below(top, (line) => requiredInputs(plan, line));
  // The predicates of these lines are true of every row that leaves the topmost one.
  // An input that is not required is an outer join's other side, or a subquery that is missing from the text.
  const holding = required.filter((line) => requiredInputs(plan, line).length === plan.childrenOf(line).length);
  const visible = below(top, (line) => (isView(line) ? [] : plan.childrenOf(line)));
  const sources = visible.filter(({ operation }) => !operation.startsWith("INDEX"));

  const sourceOf = (line: PlanLine, { qualifier, outer }: ColumnName): PlanLine | undefined => {
    const alias = qualifier ?? (READING.test(line.operation) && plan.owns(line, undefined) ? line.alias : undefined);
    const [source, another] = sources.filter((candidate) => alias !== undefined && candidate.alias === alias);
    return outer || another ? undefined : source;
  };
  const conjuncts = holding.flatMap((line) => {
    const predicates = attempt(() => predicatesOf(line));
    return (predicates instanceof Refusal ? [] : predicates).map((node) => ({
      node,
      sources: columnsIn(node).map((name) => sourceOf(line, name)),
    }));
  });

  return conjuncts.flatMap(({ node, sources: sides }) => {
    const at = sides.indexOf(fact);
    const [column, key, dimension] =
      isApply(node, "=") && at >= 0 ? [node.args[at], node.args[1 - at], sides[1 - at]] : [];
    if (column?.kind !== "column" || key?.kind !== "column" || !dimension?.operation.startsWith("TABLE ACCESS"))
      return [];
    const own = conjuncts.filter(
      (other) => other.sources.length > 0 && other.sources.every((side) => side === dimension),
    );
    return { column: column.name, dimension, key: key.name, filters: own.map((other) => other.node) };
  });
}
