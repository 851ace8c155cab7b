// A copied table's rows are still in its heap. This decides when a statement should read them there: an application's
// look-ups then take no request, and need no connector.

import type { Query, Scan } from "../plan/nodes.ts";
import { anywhere } from "../plan/properties.ts";
import { hybridOf } from "../plan/tables.ts";
import { everywhere, plansInStatement } from "../plan/traverse.ts";
import { applied } from "../verdict.ts";
import { costOf, INDEXED_ROW_COST } from "./costs.ts";
import { rowsOf } from "./estimates.ts";
import { coldScans, isWhollyInHeap, lookupCostOf } from "./heap-lookups.ts";
import { type Placement, place } from "./place.ts";
import type { Site } from "./site.ts";

/** In microseconds: the least that a request takes, and what each of its tables adds. */
const LEAST_COST = { request: 4000, table: 2500 };

/** A table with reclaimed rows adds as much to a read of its heap. */
const leastRequestCost = (scans: readonly Scan[]): number =>
  LEAST_COST.request + scans.filter(isWhollyInHeap).length * LEAST_COST.table;

/** Whether PostgreSQL finds all the offloaded tables' rows that the statement needs in less time than a request takes. */
function isLookup(query: Query): boolean {
  const plans = plansInStatement(query);
  const scans = coldScans(plans);
  // Where all cold rows are reclaimed and the boundary tells the tiers apart, the planner's own pruning does better.
  const keepsRows = ({ table }: Scan) => {
    const { writable, allCold, facts } = hybridOf(table) ?? {};
    return writable && facts && (allCold || writable.reclaimedRows < facts.rows);
  };
  return scans.every(keepsRows) && lookupCostOf(plans) <= leastRequestCost(scans);
}

/** A row that comes back from the backend costs about as much as this many rows of a plain scan. */
const RETURNED_ROW_COST = 4;
const FEW_RETURNED_ROWS = 10_000;

const groups = anywhere((part) => part.kind === "aggregate" || part.kind === "window");

/** Whether the heaps hold all of the statement's rows, and the backend would send back too many of them to save any time. */
function gainsNothingOverHeaps(query: Query, placed: Query | undefined): boolean {
  const plans = plansInStatement(query);
  const scans = coldScans(plans);
  if (scans.length === 0 || !scans.every(isWhollyInHeap)) return false;
  if (!placed) return true;
  const requests = plansInStatement(placed).filter((plan) => plan.kind === "request");
  const returned = requests.reduce((rows, { estimatedRows }) => rows + estimatedRows, 0);
  // An index finds a row in about the time that it takes to come back.
  if (lookupCostOf(plans) <= leastRequestCost(scans) + returned * INDEXED_ROW_COST) return true;
  // Behind many groups may lie a large join, and behind a window a sort, which the backend still makes sooner.
  if (requests.some(({ cold }) => groups(cold)) && costOf(placed.input) < costOf(query.input)) return false;

  const stored = scans.reduce((rows, scan) => rows + rowsOf(scan), 0);
  return returned > FEW_RETURNED_ROWS && returned * RETURNED_ROW_COST > stored;
}

/** The statement over views that read the heap for every row that it has. */
const overHeaps = everywhere((plan) => {
  const writable = plan.kind === "scan" ? hybridOf(plan.table)?.writable : undefined;
  return writable && plan.kind === "scan" ? { ...plan, table: { kind: "other", name: writable.rowsView } } : plan;
});

/** The heaps are read by the query as it is. `reshaped` suits the backend, and may keep PostgreSQL from its indexes. */
export function placeOrReadHeaps(query: Query, reshaped: () => Query, site: Site): Placement {
  if (site.inBuckets) return place(reshaped(), query, site);
  const placement = isLookup(query) ? undefined : place(reshaped(), query, site);
  if (placement && !gainsNothingOverHeaps(query, placement.query)) return placement;
  const refused = placement?.verdicts.filter(({ outcome }) => outcome === "refused") ?? [];
  return { query: overHeaps(query), verdicts: [...refused, applied("reading copied rows from the table itself")] };
}
