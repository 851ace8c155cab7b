// Estimates that tell whether trying the hot rows first is likely to pay.
import { estimateOfColumn, rowsOf } from "../place/estimates.ts";
import { filter, integerOf, join } from "../plan/build.ts";
import { columnsIn, columnsOf, outerColumnsOf, overlap, readsOnly, standsAlone } from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Plan, Query, Scalar, Scan, Sort } from "../plan/nodes.ts";
import { holdsSubquery } from "../plan/properties.ts";
import { hybridOf } from "../plan/tables.ts";
import { inputsOf, plansIn } from "../plan/traverse.ts";
import { required } from "../postgres/syntax.ts";
import { isReclaimed, keptRows } from "./reach.ts";

/** So many rows are found in a heap sooner than in the backend. */
export const FEW_FOUND_ROWS = 20_000;
/** So many are scanned there about as soon. */
const FEW_SCANNED_ROWS = 200_000;
/** For each of so many rows, another table's may be looked up. */
export const LONGEST_PAGE = 1000;
/** The rows that a page is taken to have where its size is a parameter. */
export const USUAL_PAGE = 20;
/** Counts of distinct values are estimates, so two that differ by less than this factor are taken to be equal. */
const COUNTING_ERROR = 1.05;

export const pageRows = ({ limit }: Sort): number => integerOf(limit) ?? USUAL_PAGE;

/** The chance that a key has fewer rows than are wanted, where keys have so many on average. */
function chanceOfFewer(wanted: number, average: number): number {
  if (wanted === 1) return Math.exp(-average);
  return average > wanted + 3 * Math.sqrt(wanted) ? 0 : 1;
}

const rowsFound = (scan: Scan, conditions: readonly Scalar[]): number =>
  rowsOf(
    filter(
      scan,
      conditions.filter((one) => overlap(columnsIn(one), columnsOf(scan)) && !holdsSubquery(one)),
    ),
  );

/** The rows that a node's subqueries are run for. */
export function rowsTested(plan: Plan): number {
  if (plan.kind !== "join") return Math.max(1, ...inputsOf(plan).map(rowsOf));
  return rowsOf(
    join(
      plan.inputs.filter(standsAlone),
      plan.conditions.filter((one) => !holdsSubquery(one)),
    ),
  );
}

/** The share of its runs in which a subquery that needs only so many rows is expected to find too few hot ones. */
export function missedShare(rows: Plan, wanted = 1): number {
  const [scan] = inputsOf(rows).filter(isReclaimed);
  if (rows.kind !== "join" || !scan) return 1;
  const [outer, hot] = [outerColumnsOf(rows), keptRows(scan)];
  const own = rows.conditions.filter((one) => readsOnly(one, columnsOf(scan)) && !holdsSubquery(one));
  const shares = rows.conditions.map((condition) => {
    const pair = equalColumns(condition) ?? [];
    const [asking, sought] = [pair.find((one) => outer.has(one)), pair.find((one) => !outer.has(one))];
    if (!asking || !sought) return 0;
    const asked = asking.origin?.facts?.distinct[asking.origin.stored?.field ?? ""] ?? Number.POSITIVE_INFINITY;
    const present = estimateOfColumn(hot, sought).distinct;
    return (
      Math.max(1 - (present * COUNTING_ERROR) / asked, 0) + chanceOfFewer(wanted, rowsOf(filter(hot, own)) / present)
    );
  });
  return Math.min(Math.max(0, ...shares), 1);
}

/** Rows that are copied and not yet reclaimed are in the backend too, which goes through many of them sooner. */
export function isQuickInHeap(scan: Scan, conditions: readonly Scalar[]): boolean {
  const { facts, writable } = required(hybridOf(scan.table));
  return (
    facts.rows - required(writable).reclaimedRows <= FEW_SCANNED_ROWS || rowsFound(scan, conditions) <= FEW_FOUND_ROWS
  );
}

/** Whether PostgreSQL is expected to read only a page's worth of the leading table's rows before it has filled the limit. */
export function readsFewRows({ input, keys: [key], limit }: Sort, lead: Scan): boolean {
  const plans = plansIn({ input, outputs: [] });
  const conditions = plans.flatMap((plan) =>
    plan.kind === "join" && plan.inputs.includes(lead) ? plan.conditions : [],
  );
  const found = rowsFound(
    lead,
    conditions.filter((one) => readsOnly(one, columnsOf(lead))),
  );
  const column = key?.value.kind === "column" ? key.value.name : undefined;
  const isInOrder = !column || hybridOf(lead.table)?.writable?.indexed.includes(column);
  const read = isInOrder ? ((integerOf(limit) ?? 1) * found) / rowsOf(input) : found;
  return Math.min(read, found) <= LONGEST_PAGE;
}

/** Whether each table's conditions leave few of its rows, wherever those lie. */
export const findsFewRows = (query: Query): boolean =>
  plansIn(query).every((reader) =>
    inputsOf(reader).every(
      (scan) => !isReclaimed(scan) || (reader.kind === "join" && rowsFound(scan, reader.conditions) <= FEW_FOUND_ROWS),
    ),
  );
