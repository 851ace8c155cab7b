// Decides which of a scan's join filters are worth applying: to its cold rows, to rows that move, and to its hot side.
import { describeScalar } from "../emit/describe.ts";
import { isAmong } from "../plan/build.ts";
import type { Columns } from "../plan/columns.ts";
import type { JoinFilter, PlanColumn, Query, Scalar, Scan } from "../plan/nodes.ts";
import { readsCold, readsHostRows } from "../plan/properties.ts";
import { equalAsText, isCommon, isFloat, isOrdinal } from "../plan/types.ts";
import type { Reason } from "../reason.ts";
import { switchedOff, type Verdict } from "../verdict.ts";
import { backendCostOf, costOf, isIndexed, LISTED_KEY_COST, requestedKeysCosts } from "./costs.ts";
import { isDimension } from "./dimensions.ts";
import { estimateOfColumn, rowsOf, shareAmong } from "./estimates.ts";
import type { Site } from "./site.ts";

/** A cost that is never worth weighing, in microseconds. */
const SLIGHT = 5000;
const COSTLY_KEYS = 50_000;
/** What a cold row costs that PostgreSQL would drop in a join, and one that the backend would group for nothing. */
const SAVED_PER_ROW = { direct: 0.15, grouped: 0.05 };
const SAVED_PER_HOT_ROW = 0.1;
/** A hot row that passes its conditions is kept beside the cold ones, and then joined or grouped. */
const SAVED_PER_KEPT_ROW = 0.7;
const SAVED_PER_MOVED_ROW = 1;
/** A further request is sure to cost its time, and what it saves is only an estimate. So its cost counts this many times. */
const DOUBT = 1.5;
/** A partner filters by itself where the column has this many values for each of its rows. */
const SPARSE = 4;

/** Its values keep their meaning as an array literal of a built-in type. */
export const isMovable = ({ type, origin }: PlanColumn): boolean =>
  isCommon(type) && !type.collate && !type.domain && origin?.stored?.type.kind !== "verbatim";

const partnerOf = ({ keys }: JoinFilter): PlanColumn => keys.outputs[0] as PlanColumn;

/** `present` are the columns of the tables that are joined beside the scan. */
const isJoined = (filter: JoinFilter, present: Columns): boolean => filter.direct && present.has(partnerOf(filter));

const keptShare = (scan: Scan, { column, keys }: JoinFilter): number =>
  shareAmong(estimateOfColumn(scan, column), keys);

const isUnfiltered = (scan: Scan, { column, keys }: JoinFilter): boolean =>
  keys.input.kind === "scan" && rowsOf(keys.input) * SPARSE >= estimateOfColumn(scan, column).domain;

/** Those whose keys PostgreSQL can find by itself. */
export const localFilters = ({ switches }: Site, scan: Scan): JoinFilter[] =>
  (switches.join_filter ? (scan.joinFilters ?? []) : []).filter(
    (one) => !readsCold(one.keys.input) && !isUnfiltered(scan, one),
  );

/**
 * The cold rows that a filter rules out. Estimates grow worse as they are multiplied, so only a filter with costly keys has
 * to pay for itself on the rows that the others leave.
 */
function rowsRuledOut(scan: Scan, filter: JoinFilter): number {
  const isCostly = ({ keys: { input } }: JoinFilter) => readsCold(input) || costOf(input) > COSTLY_KEYS;
  const others = (scan.joinFilters ?? []).filter((one) => one.column !== filter.column && !isCostly(one));
  const earlier = isCostly(filter) && !readsCold(filter.keys.input) ? others : [];
  return earlier.reduce((rows, one) => rows * keptShare(scan, one), rowsOf(scan)) * (1 - keptShare(scan, filter));
}

const pays = (scan: Scan, filter: JoinFilter, perRow: number): boolean =>
  costOf(filter.keys.input) < SLIGHT + rowsOf(scan) * (1 - keptShare(scan, filter)) * perRow;

/**
 * The filters as conditions for PostgreSQL. It has no statistics on kept keys, and may join several lists of them to one
 * another first. So it joins only the one that keeps the fewest rows, for which an index may serve, and looks the others up.
 */
function asConditions(scan: Scan, filters: readonly JoinFilter[]): Scalar[] {
  const [first, ...others] = filters.toSorted((a, b) => keptShare(scan, a) - keptShare(scan, b));
  const lookups = others.filter((one) => equalAsText(one.column.type, partnerOf(one).type));
  return [
    ...(first ? [isAmong(first.column, first.keys)] : []),
    ...lookups.map(({ column, keys }) => ({ ...isAmong(column, keys), isLookup: true })),
  ];
}

/** The ways in which PostgreSQL can filter by keys that are read from cold rows. */
export interface KeyRequests {
  /** Places their query. */
  list(keys: Query): Query;
  bitmap(filter: JoinFilter): Scalar | undefined;
}

/** The uses of the filters whose keys take a request of their own that save more than they cost, the best first. */
function requestedUses(site: Site, scan: Scan, rowsCost: number) {
  const { join_filter: isOn, join_pushdown: joins } = site.switches;
  return (isOn && joins ? (scan.joinFilters ?? []) : [])
    .filter(({ keys }) => readsCold(keys.input))
    .flatMap((filter) => {
      const [saved, costs] = [rowsCost * (1 - keptShare(scan, filter)), requestedKeysCosts(scan, filter.keys.input)];
      const asList = { filter, isBitmap: false, gain: saved - costs.lookups * DOUBT };
      if (site.inBuckets) return [asList];
      // A bitmap needs a scan, which a list saves where there is an index.
      const scanning = isIndexed(scan, filter.column) ? costOf(scan) : 0;
      const isBitmap = costs.bitmap + scanning < costs.lookups;
      return [...(isBitmap ? [{ filter, isBitmap, gain: saved - costs.bitmap * DOUBT }] : []), asList];
    })
    .filter(({ gain }) => gain > SLIGHT)
    .sort((a, b) => b.gain - a.gain);
}

/** The `local` filters, and at most one that takes a request. `rowsCost` is what the scan's rows would cost without any. */
function withRequestedKeys(
  site: Site,
  scan: Scan,
  local: readonly JoinFilter[],
  rowsCost: number,
  keyRequests: KeyRequests,
): Scalar[] {
  const left = local.reduce((cost, filter) => cost * keptShare(scan, filter), rowsCost);
  for (const { filter, isBitmap } of requestedUses(site, scan, left)) {
    if (!isBitmap) return asConditions(scan, [...local, { ...filter, keys: keyRequests.list(filter.keys) }]);
    const condition = keyRequests.bitmap(filter);
    if (condition) return [...asConditions(scan, local), condition];
  }
  return asConditions(scan, local);
}

/** `movingCost` is that of all the scan's rows that would move. */
export function movedRowConditions(site: Site, scan: Scan, movingCost: number, keyRequests: KeyRequests): Scalar[] {
  const local = localFilters(site, scan).filter((filter) => pays(scan, filter, SAVED_PER_MOVED_ROW));
  return withRequestedKeys(site, scan, local, movingCost, keyRequests);
}

/** Its keys are found for the cold side anyway, and kept. */
const isAtHand = (site: Site, scan: Scan, filter: JoinFilter): boolean =>
  isDimension(filter.keys.input) && useOf(site, scan, filter, false) === "list";

/** Finding the keys once more costs less than the hot rows that they rule out. `rows` meet the scan's own conditions. */
export function hotSideConditions(
  site: Site,
  { hot, cold, rows }: { hot: Scan; cold: Scan; rows: number },
  present: Columns,
  keyRequests: KeyRequests,
): Scalar[] {
  const isApart = (filter: JoinFilter) => !isJoined(filter, present);
  const local = localFilters(site, hot).filter(
    (one) => isApart(one) && (pays(hot, one, SAVED_PER_HOT_ROW) || isAtHand(site, cold, one)),
  );
  const scan = { ...hot, joinFilters: hot.joinFilters?.filter(isApart) };
  return withRequestedKeys(site, scan, local, rows * SAVED_PER_KEPT_ROW, keyRequests);
}

export type KeyUse = "list" | "range" | "subquery";

function useOf(site: Site, scan: Scan, filter: JoinFilter, isBoundary: boolean): KeyUse | Reason {
  const [partner, { input }] = [partnerOf(filter), filter.keys];
  if (!site.switches.join_filter) return switchedOff("join_filter");
  if (isUnfiltered(scan, filter)) return { kind: "unfiltered", what: partner.origin?.alias ?? partner.name };
  if (![filter.column, partner].every(isMovable) || isFloat(partner.type))
    return { kind: "unsupported", what: "a key of this type or collation" };
  const saved = rowsRuledOut(scan, filter) * SAVED_PER_ROW[filter.direct ? "direct" : "grouped"];
  const tooCostly: Reason = { kind: "costsMore", what: "finding the keys" };
  if (readsCold(input)) {
    const moving = readsHostRows(input) ? rowsOf(input) * LISTED_KEY_COST : 0;
    return site.switches.join_pushdown && backendCostOf(input) + moving < saved ? "subquery" : tooCostly;
  }
  if (costOf(input) + rowsOf(input) * LISTED_KEY_COST < SLIGHT + saved) return "list";
  return isBoundary || (isOrdinal(partner.type) && costOf(input) < SLIGHT + saved) ? "range" : tooCostly;
}

/**
 * How each filter is applied to the cold rows. A join in the backend makes its own filter needless, except that the
 * files of a scan that `isUnited` with hot rows are pruned only by a range.
 */
export function coldKeyUses(site: Site, scan: Scan, present: Columns, isUnited: boolean, verdicts: Verdict[]) {
  const boundary = scan.table.kind === "cold" ? scan.table.of?.boundary?.column : undefined;
  return (scan.joinFilters ?? []).flatMap((filter): { filter: JoinFilter; use: KeyUse }[] => {
    const isBoundary = boundary !== undefined && filter.column.origin?.stored === boundary;
    const isInBackend = isJoined(filter, present);
    if (isInBackend && !(isUnited && isBoundary && localFilters(site, scan).includes(filter))) return [];
    const use = isInBackend ? "range" : useOf(site, scan, filter, isBoundary);
    const { origin, name } = partnerOf(filter);
    const subject = `join filter pulldown from ${origin?.alias ?? name} to ${describeScalar(filter.column)}`;
    const isUsed = typeof use === "string";
    verdicts.push({
      subject,
      topic: "joinFilter",
      ...(isUsed ? { outcome: "exact" } : { outcome: "refused", reason: use }),
    });
    return isUsed ? [{ filter, use }] : [];
  });
}
