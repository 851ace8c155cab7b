// A page is the few rows that a limit keeps. Where other tables only add to those rows, the page is found first. Each such
// table then takes at most one request, for all of the page's keys together.
import { rowsOf } from "../place/estimates.ts";
import type { Site } from "../place/site.ts";
import { firstRows } from "../place/top-n.ts";
import { call, fenced, filter, integerOf, newColumn, readShared, test } from "../plan/build.ts";
import { type Columns, columnsIn, columnsOf, isSubset, readsOnly, standsAlone } from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import { givesSet } from "../plan/may-fail.ts";
import type { Aggregate, Plan, PlanColumn, Query, Scalar, Scan, Sort, SortKey } from "../plan/nodes.ts";
import { holdsSubquery, isScalar, readsCold } from "../plan/properties.ts";
import { mapOwnScalars, mapParts, mapQuery, mapSubqueries, scalarsOf, substitute } from "../plan/traverse.ts";
import { areAlike } from "../plan/types.ts";
import { required } from "../postgres/syntax.ts";
import { leadOf, overLastRow } from "./attempt.ts";
import { conditionsOver, innerColumnsOf, reachThrough } from "./kept-scans.ts";
import { canBeLazy, lazyRows, type WriteCold } from "./lazy-rows.ts";
import { isReclaimed, keptRows, Reach, reclaimedOf } from "./reach.ts";
import { FEW_FOUND_ROWS, LONGEST_PAGE, missedShare, pageRows } from "./sizes.ts";
import { isLimit, type Source, sourcesIn } from "./sources.ts";

/** The keys as they read below a node that gives its columns from these values. A constant orders nothing. */
const restated = (keys: readonly SortKey[], values: ReadonlyMap<PlanColumn, Scalar>): SortKey[] =>
  keys
    .map((key) => ({ ...key, value: substitute(key.value, values) }))
    .filter(({ value }) => columnsIn(value).size > 0);

const isOrderOf = (plan: Plan, keys: readonly SortKey[]): boolean =>
  keys.every(({ value }) => isSubset(columnsIn(value), columnsOf(plan)));

/** Whether the rows are those of one table, and no two of them fall into one group. */
function staysApart(rows: Plan, { keys }: Aggregate): boolean {
  const [scan, another] = rows.kind === "join" ? rows.inputs : [rows];
  if (!scan || another || !isReclaimed(scan)) return false;
  const isKey = (name: string) =>
    scan.columns.some((one) => one.name === name && keys.some(({ value }) => value === one));
  return required(reclaimedOf(scan)).spanningKeys.some((key) => key.every(isKey));
}

/** The sort, with its limit also applied below the nodes that drop no row: left joins, select lists and groups by a key. */
export function withEarlyLimit(sort: Sort): Sort {
  const limited = (plan: Plan, keys: readonly SortKey[], grouping?: Aggregate): Plan | undefined => {
    const below = (input: Plan, within = grouping, order = keys): Plan | undefined => {
      if (!isOrderOf(input, order)) return undefined;
      const canEnd = !within || staysApart(input, within);
      return limited(input, order, within) ?? (canEnd ? firstRows({ ...sort, keys: order })(input) : undefined);
    };
    if (plan.kind === "outerJoin" && plan.join === "left") {
      const left = readsCold(plan) ? below(plan.left) : undefined;
      return left && { ...plan, left };
    }
    if (plan.kind === "project" && !scalarsOf(plan).some(givesSet)) {
      const input = below(plan.input);
      return input && { ...plan, input };
    }
    if (plan.kind !== "aggregate" || plan.sets || grouping) return undefined;
    const order = restated(keys, new Map(plan.keys.map(({ column, value }) => [column, value])));
    const input = below(plan.input, plan, order);
    return input && { ...plan, input };
  };
  return { ...sort, input: (!sort.distinctOn && limited(sort.input, sort.keys)) || sort.input };
}

/** The sort, with its limit also applied to each branch of the UNION ALL that it reads. */
export function withLimitedBranches(sort: Sort): Sort {
  const { input: union, keys, distinctOn } = sort;
  if (
    union.kind !== "set" ||
    union.operator !== "UNION ALL" ||
    distinctOn ||
    keys.some(({ value }) => value.kind !== "column")
  )
    return sort;
  const branches = union.branches.map((branch) => {
    const values = new Map(union.columns.map((column, at) => [column, required(branch.outputs[at])]));
    const isAlike = keys.every(({ value }) => areAlike(value.type, values.get(value as PlanColumn)?.type));
    const order = restated(keys, values);
    const isPlain = isAlike && !branch.outputs.some((output) => givesSet(output) || holdsSubquery(output));
    return isPlain ? { ...branch, input: firstRows({ ...sort, keys: order })(branch.input) } : branch;
  });
  return { ...sort, input: { ...union, branches } };
}

/** How many of a table's rows a subquery takes for each outer row, if hot ones may be enough. */
function rowsTaken({ within }: Source): number | undefined {
  const part = within.find(({ kind }) => kind !== "join" && kind !== "project");
  if (!part) return undefined;
  if (isScalar(part)) return part.kind === "subquery" && part.form === "exists" ? 1 : undefined;
  return part.kind === "sort" && leadOf(part) ? pageRows(part) : overLastRow(part) && 1;
}

/** A table that is joined to a page by one of its columns. */
interface Partner {
  readonly source: Source;
  readonly page: Sort;
  readonly tie: Scalar;
  readonly column: PlanColumn;
  readonly pageColumn: PlanColumn;
  /** The table's conditions that need no other's rows. */
  readonly own: readonly Scalar[];
}

const isPage = (plan: Plan): plan is Sort =>
  plan.kind === "sort" &&
  isLimit(plan) &&
  !holdsSubquery(required(plan.limit)) &&
  !plan.withTies &&
  standsAlone(plan) &&
  pageRows(plan) <= LONGEST_PAGE;

function partnerOf(site: Site, source: Source, inner: Columns): Partner | undefined {
  const { rows: scan, neighbours, conditions } = source;
  if (!isReclaimed(scan)) return undefined;
  const own = conditionsOver(source, scan, inner).filter((one) => readsOnly(one, columnsOf(scan)));
  for (const page of neighbours.filter(isPage)) {
    for (const tie of conditions) {
      const [column, pageColumn] = [scan, page].map((side) =>
        equalColumns(tie)?.find((one) => columnsOf(side).has(one)),
      );
      if (!column || !pageColumn || pageColumn.type?.collate || pageColumn.type?.domain) continue;
      const rows = filter(scan, [...own, tie]);
      if (rowsOf(rows) * pageRows(page) > FEW_FOUND_ROWS || !canBeLazy(filter(scan, own), scan.columns)) continue;
      // Where each row of the page is likely to find enough hot rows, it is better not to ask for the others.
      const taken = reachThrough(site, source, page, inner) ? undefined : rowsTaken(source);
      if (taken === undefined || missedShare(rows, taken) * pageRows(page) > 1 / 2)
        return { source, page, tie, column, pageColumn, own };
    }
  }
  return undefined;
}

/** The table's rows for the page: the kept ones, unless a reclaimed one may be among them. */
function partnerRows(site: Site, partner: Partner, pageRead: Plan, inner: Columns, write: WriteCold): Plan {
  const { source, tie, column, pageColumn, own } = partner;
  const scan = source.rows as Scan;
  const list = newColumn("keys", { name: `${pageColumn.type?.name}[]` });
  const keys: Scalar = {
    kind: "subquery",
    form: "array",
    query: { input: pageRead, outputs: [pageColumn] },
    type: list.type,
  };
  const isListed = (among: Scalar) => call("any", "=", [column, among]);
  const lazy = lazyRows(filter(scan, [...own, isListed(list)]), scan.columns, write);
  // PostgreSQL keeps a function's rows for as long as its arguments stay the same.
  const fetched = mapOwnScalars(lazy.input, (value) => substitute(value, new Map([[list, keys]])));
  const reach = reachThrough(site, source, pageRead, inner) ?? new Reach(site, scan, inner).test(own);
  const sought = source.visible.includes(partner.page) ? tie : isListed(keys);
  const branches: Query[] = [{ ...lazy, input: filter(fetched, reach ? [reach] : []) }];
  if (reach)
    branches.unshift({
      input: filter(keptRows(scan), [...own, sought, test("IS NOT TRUE", reach)]),
      outputs: scan.columns,
    });
  return fenced({ kind: "set", operator: "UNION ALL", columns: scan.columns, branches });
}

export interface Paged {
  readonly plan: Plan;
  /** The limits that are known only when the statement runs. */
  readonly openLimits: readonly Scalar[];
}

/** The plan with its pages kept in WITH queries, which `read` gives, and their partners read by their keys. */
export function withPagesFirst(
  site: Site,
  plan: Plan,
  read: (page: Sort, columns: PlanColumn[]) => Query,
  write: WriteCold,
): Paged | undefined {
  const sources = sourcesIn(plan);
  const inner = innerColumnsOf(sources);
  const isOwn = ({ within, rows }: Source) =>
    within.every(({ kind }) => kind !== "shared") && sources.filter((other) => other.rows === rows).length === 1;
  const partners = sources.filter(isOwn).flatMap((source) => partnerOf(site, source, inner) ?? []);
  if (partners.length === 0) return undefined;
  const replaced = new Map<Plan, Plan>();
  const pages = [...new Set(partners.map(({ page }) => page))];
  for (const page of pages) {
    const columns = [...columnsOf(page)];
    const pageRead = readShared({ name: "page", query: read(page, columns), materialized: true }, columns);
    replaced.set(page, pageRead);
    for (const partner of partners.filter((one) => one.page === page))
      replaced.set(partner.source.rows, partnerRows(site, partner, pageRead, inner, write));
  }
  const inScalar = (value: Scalar): Scalar => mapSubqueries(value, (query) => mapQuery(query, inPlan, inScalar));
  const inPlan = (part: Plan): Plan => replaced.get(part) ?? mapParts(part, inPlan, inScalar);
  return {
    plan: inPlan(plan),
    openLimits: pages.flatMap(({ limit }) => (integerOf(limit) === undefined ? (limit ?? []) : [])),
  };
}
