// A copied table's rows are still in its heap. This decides when a statement should read them there: an application's
// look-ups then take no request, and need no connector.

import { filter, integerOf } from "../plan/build.ts";
import { columnsOf, readsOnly } from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Plan, PlanColumn, Query, Scalar, Scan } from "../plan/nodes.ts";
import { anywhere, boundOf, isValue, readsCold } from "../plan/properties.ts";
import { hybridOf, leadsIndex } from "../plan/tables.ts";
import { everywhere, plansIn, sharedIn } from "../plan/traverse.ts";
import { applied } from "../verdict.ts";
import { costOf } from "./costs.ts";
import { estimateOfColumn, rowsOf } from "./estimates.ts";
import { type Placement, place } from "./place.ts";
import type { Site } from "./site.ts";

/** In microseconds: a row that is found through an index, a row of a plain scan, and the least that a request takes. */
const COST = { foundRow: 2, scannedRow: 0.1, request: 4000 };
/** An index is of use where it finds at most this share of a table. */
const LARGEST_SHARE = 0.01;
/** A page whose size is a parameter is taken to have this many rows. */
const PAGE_ROWS = 100;
const LONGEST_CHAIN = 8;

const allPlans = (query: Query): Plan[] => [query, ...[...sharedIn(query)].map((one) => one.query)].flatMap(plansIn);

const isIndexed = ({ table }: Scan, value: Scalar | undefined): boolean =>
  value?.kind === "column" && table.kind !== "local" && leadsIndex(table, value.name);

/** The column that a condition compares with values, in a way that an index can serve. */
function soughtColumn(condition: Scalar): Scalar | undefined {
  const bound = boundOf(condition);
  if (bound) return bound.operator === "<>" ? undefined : bound.column;
  const isList = condition.kind === "call" && ["list", "any"].includes(condition.form) && condition.name === "=";
  return isList && condition.args.slice(1).every(isValue) ? condition.args[0] : undefined;
}

/** The scans whose rows a plan gives without reading them all first. */
function streamed(plan: Plan): Scan[] {
  if (plan.kind === "scan") return [plan];
  if (plan.kind === "join") return plan.inputs.flatMap(streamed);
  if (plan.kind === "outerJoin") return plan.join === "left" ? streamed(plan.left) : [];
  return plan.kind === "project" ? streamed(plan.input) : [];
}

/** How many rows of each scan PostgreSQL must read, for those that it need not read whole. */
class Lookups {
  readonly found = new Map<Scan, number>();
  private readonly owners = new Map<Scalar | undefined, Scan>();

  constructor(plans: readonly Plan[]) {
    for (const plan of plans)
      if (plan.kind === "scan") for (const column of plan.columns) this.owners.set(column, plan);
    for (const plan of plans) this.start(plan);
    const links = plans.flatMap((plan) => ("conditions" in plan ? plan.conditions : [])).flatMap(linksOf);
    for (let step = 0; step < LONGEST_CHAIN && this.found.size > 0; step++) {
      for (const [from, to] of links) {
        const [known, scan] = [this.found.get(this.owners.get(from) as Scan), this.owners.get(to)];
        if (known && scan && (!readsCold(scan) || isIndexed(scan, to)))
          this.note(scan, (known * rowsOf(scan)) / estimateOfColumn(scan, to).distinct);
      }
    }
  }

  private note(scan: Scan, rows: number): void {
    if (rows <= Math.max(rowsOf(scan) * LARGEST_SHARE, 1))
      this.found.set(scan, Math.min(rows, this.found.get(scan) ?? rows));
  }

  private start(plan: Plan): void {
    if (plan.kind === "join") {
      for (const scan of plan.inputs.filter((input) => input.kind === "scan")) {
        // Of a table that is not offloaded, only a single row is sure to lead to few others.
        const isUsed = (one: Scalar) => (readsCold(scan) ? isIndexed(scan, soughtColumn(one)) : soughtColumn(one));
        const own = plan.conditions.filter((one) => readsOnly(one, columnsOf(scan)) && isUsed(one));
        const rows = own.length > 0 ? rowsOf(filter(scan, own)) : Number.POSITIVE_INFINITY;
        if (readsCold(scan) || rows < 2) this.note(scan, rows);
      }
    } else if (plan.kind === "sort" && plan.limit && !plan.distinctOn) {
      const first = plan.keys[0]?.value;
      const scan = first ? this.owners.get(first) : streamed(plan.input)[0];
      const wanted = (integerOf(plan.limit) ?? PAGE_ROWS) + (integerOf(plan.offset) ?? 0);
      if (scan && streamed(plan.input).includes(scan) && (!first || isIndexed(scan, first)))
        this.note(scan, (Math.max(wanted, 1) * rowsOf(scan)) / rowsOf(plan.input));
    } else if (plan.kind === "aggregate" && plan.keys.length === 0 && plan.input.kind === "scan") {
      const { input, measures } = plan;
      if (measures.every(({ name, args, filter }) => /^(min|max)$/.test(name) && !filter && isIndexed(input, args[0])))
        this.note(input, 1);
    }
  }
}

/** Pairs of columns in which the values of the first find the rows of the second. */
function linksOf(condition: Scalar): (readonly [PlanColumn, PlanColumn])[] {
  const isIn = condition.kind === "subquery" && condition.form === "any" && condition.test?.operator === "=";
  const [left, right] = isIn ? [condition.test?.operand, condition.query.outputs[0]] : (equalColumns(condition) ?? []);
  if (left?.kind !== "column" || right?.kind !== "column") return [];
  return [
    [left, right],
    [right, left],
  ];
}

const coldScans = (plans: readonly Plan[]): Scan[] => plans.filter((plan) => plan.kind === "scan").filter(readsCold);

/** Whether PostgreSQL finds all the offloaded tables' rows that the statement needs in less time than a request takes. */
function isLookup(query: Query): boolean {
  const plans = allPlans(query);
  const scans = coldScans(plans);
  // Where all cold rows are reclaimed and the boundary tells the tiers apart, the planner's own pruning does better.
  const keepsRows = ({ table }: Scan) => {
    const { writable, allCold, facts } = hybridOf(table) ?? {};
    return writable && facts && (allCold || writable.reclaimedRows < facts.rows);
  };
  if (!scans.every(keepsRows)) return false;
  const { found } = new Lookups(plans);
  const scanCost = (scan: Scan) => (found.get(scan) ?? 0) * COST.foundRow || rowsOf(scan) * COST.scannedRow;
  return (
    scans.some((scan) => found.has(scan)) && scans.reduce((cost, scan) => cost + scanCost(scan), 0) <= COST.request
  );
}

/** A row that comes back from the backend costs about as much as this many rows of a plain scan. */
const RETURNED_ROW_COST = 4;
const FEW_RETURNED_ROWS = 10_000;

const groups = anywhere((part) => part.kind === "aggregate" || part.kind === "window");

/** Whether the heaps hold all of the statement's rows, and the backend would send back too many of them to save any time. */
function gainsNothingOverHeaps(query: Query, placed: Query | undefined): boolean {
  const scans = coldScans(allPlans(query));
  if (scans.length === 0 || !scans.every(({ table }) => hybridOf(table)?.writable?.reclaimedRows === 0)) return false;
  if (!placed) return true;
  const requests = allPlans(placed).filter((plan) => plan.kind === "request");
  // Behind many groups may lie a large join, and behind a window a sort, which the backend still makes sooner.
  if (requests.some(({ cold }) => groups(cold)) && costOf(placed.input) < costOf(query.input)) return false;
  const returned = requests.reduce((rows, { estimatedRows }) => rows + estimatedRows, 0);
  const stored = scans.reduce((rows, scan) => rows + rowsOf(scan), 0);
  return returned > FEW_RETURNED_ROWS && returned * RETURNED_ROW_COST > stored;
}

/** The statement over views that read the heap for every row that it has. */
const overHeaps = everywhere((plan) => {
  const writable = plan.kind === "scan" ? hybridOf(plan.table)?.writable : undefined;
  return writable && plan.kind === "scan" ? { ...plan, table: { kind: "other", name: writable.rowsView } } : plan;
});

export function placeOrReadHeaps(query: Query, site: Site): Placement {
  if (site.inBuckets) return place(query, site);
  const placement = isLookup(query) ? undefined : place(query, site);
  if (placement && !gainsNothingOverHeaps(query, placement.query)) return placement;
  const refused = placement?.verdicts.filter(({ outcome }) => outcome === "refused") ?? [];
  return { query: overHeaps(query), verdicts: [...refused, applied("reading copied rows from the table itself")] };
}
