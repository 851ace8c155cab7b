// A page is the few rows that a limit keeps. Where other tables only add to those rows, the page is found first. Each such
// table then takes at most one request, for all of the page's keys together.

import { rowsOf } from "../place/estimates.ts";
import type { Site } from "../place/site.ts";
import { call, fenced, filter, integer, integerOf, newColumn, operator, readShared, test } from "../plan/build.ts";
import { type Columns, columnsOf, readsOnly, standsAlone } from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Plan, PlanColumn, Query, Scalar, Scan, Sort } from "../plan/nodes.ts";
import { boundOf, holdsSubquery, isScalar } from "../plan/properties.ts";
import { mapOwnScalars, mapParts, mapQuery, mapSubqueries, substitute } from "../plan/traverse.ts";
import { required } from "../postgres/syntax.ts";
import { refuse } from "../verdict.ts";
import { leadOf, overLastRow } from "./attempt.ts";
import { countOf, innerColumnsOf, reachThrough } from "./kept-scans.ts";
import { canBeLazy, lazyRows, type WriteCold } from "./lazy-rows.ts";
import { isReclaimed, keptRows, Reach } from "./reach.ts";
import { FEW_FOUND_ROWS, LONGEST_PAGE, missedShare, pageRows } from "./sizes.ts";
import { isLimit, isPortable, isReadOnce, type Source, sourcesIn } from "./sources.ts";

/** How many of a table's rows a subquery takes for each outer row, if hot ones may be enough. */
function rowsTaken({ within }: Source): number | undefined {
  const part = within.find(({ kind }) => kind !== "join" && kind !== "project");
  if (!part) return undefined;
  if (isScalar(part)) return part.kind === "subquery" && part.form === "exists" ? 1 : undefined;
  return part.kind === "sort" && leadOf(part) ? pageRows(part) : overLastRow(part) && 1;
}

/** Few rows, which a WITH query keeps so that their keys can be listed. */
interface Page {
  /** The source that it stands for. */
  readonly source: Plan;
  readonly rows: number;
  /** Gives the scan of that WITH query, the same one each time. */
  read(): Plan;
}

function pageOf(source: Plan, rows: number, query: (columns: PlanColumn[]) => Query): Page {
  const columns = [...columnsOf(source)];
  let scan: Plan | undefined;
  return {
    source,
    rows,
    read: () => (scan ??= readShared({ name: "page", query: query(columns), materialized: true }, columns)),
  };
}

export const isShortLimit = (plan: Plan): plan is Sort =>
  plan.kind === "sort" &&
  isLimit(plan) &&
  !holdsSubquery(required(plan.limit)) &&
  !plan.withTies &&
  standsAlone(plan) &&
  pageRows(plan) <= LONGEST_PAGE;

/** The conditions on a source that need no other's rows. */
const ownConditions = ({ rows, conditions }: Source): Scalar[] =>
  conditions.filter((one) => isPortable(one) && readsOnly(one, columnsOf(rows)));

/** Whether it is the one row of a table in PostgreSQL that has a given key. */
function isFoundByKey(source: Source): boolean {
  const given = ownConditions(source).flatMap((one) =>
    boundOf(one)?.operator === "=" ? (boundOf(one)?.column.name ?? []) : [],
  );
  const { rows } = source;
  const keys = rows.kind === "scan" && rows.table.kind === "local" ? rows.table.uniqueKeys : undefined;
  return keys?.some((key) => key.every((name) => given.includes(name))) ?? false;
}

/** Each row of a page goes through all the rows that are fetched for the page. Past so many pairs, the usual rewrite is faster. */
const MOST_PAIRS = 250_000;

/** A table that is joined to a page by one of its columns. */
interface Partner {
  readonly source: Source;
  readonly page: Page;
  readonly tie: Scalar;
  readonly column: PlanColumn;
  readonly pageColumn: PlanColumn;
  readonly rows: number;
}

function partnerOf(site: Site, source: Source, page: Page, inner: Columns): Partner | undefined {
  const { rows: scan, neighbours, conditions } = source;
  if (!isReclaimed(scan) || !neighbours.includes(page.source)) return undefined;
  const own = filter(scan, ownConditions(source));
  for (const tie of conditions) {
    const [column, pageColumn] = [scan, page.source].map((side) =>
      equalColumns(tie)?.find((one) => columnsOf(side).has(one)),
    );
    if (!column || !pageColumn || pageColumn.type?.collate || pageColumn.type?.domain) continue;
    const rows = rowsOf(filter(own, [tie])) * page.rows;
    if (rows > FEW_FOUND_ROWS || !canBeLazy(own, scan.columns)) continue;
    // Where each row of the page is likely to find enough hot rows, it is better not to ask for the others.
    const mayBeHot = reachThrough(site, source, page.source, inner) !== undefined;
    const taken = mayBeHot ? undefined : rowsTaken(source);
    if (taken !== undefined && missedShare(filter(own, [tie]), taken) * page.rows <= 1 / 2) continue;
    if (!mayBeHot && rows * page.rows > MOST_PAIRS) refuse({ kind: "costsMore", what: "a page's partners" });
    return { source, page, tie, column, pageColumn, rows };
  }
  return undefined;
}

/** The table's rows for the whole page, or at least for its present row: the kept ones, unless a reclaimed one may be among them. */
function partnerRows(site: Site, partner: Partner, extent: "page" | "row", inner: Columns, write: WriteCold): Plan {
  const { source, page, tie, column, pageColumn } = partner;
  const [scan, own] = [source.rows as Scan, ownConditions(source)];
  const list = newColumn("keys", { name: `${pageColumn.type?.name}[]` });
  const keys: Scalar = {
    kind: "subquery",
    form: "array",
    query: { input: page.read(), outputs: [pageColumn] },
    type: list.type,
  };
  const isListed = (among: Scalar) => call("any", "=", [column, among]);
  const lazy = lazyRows(filter(scan, [...own, isListed(list)]), scan.columns, write);
  // PostgreSQL keeps a function's rows for as long as its arguments stay the same.
  const fetched = mapOwnScalars(lazy.input, (value) => substitute(value, new Map([[list, keys]])));
  // As a page of its own, the table is read outside the query that it came from, so it can name no column of that.
  const portable = extent === "page" ? { ...source, conditions: [...own, tie] } : source;
  const reach = reachThrough(site, portable, page.read(), inner) ?? new Reach(site, scan, inner).test(own);
  const sought = extent === "row" && source.visible.includes(page.source) ? tie : isListed(keys);
  const branches: Query[] = [{ ...lazy, input: filter(fetched, reach ? [reach] : []) }];
  if (reach)
    branches.unshift({
      input: filter(keptRows(scan), [...own, sought, test("IS NOT TRUE", reach)]),
      outputs: scan.columns,
    });
  return fenced({ kind: "set", operator: "UNION ALL", columns: scan.columns, branches });
}

/** Each row of a page goes through all the rows that a request has fetched for it, which is too slow for a long page. */
function mayBeLong({ source, read }: Page): Scalar[] {
  const limit = source.kind === "sort" ? source.limit : undefined;
  if (limit ? integerOf(limit) !== undefined : !isReclaimed(source)) return [];
  return [test("IS NOT TRUE", operator("<=", limit ?? countOf(read()), integer(LONGEST_PAGE)))];
}

export interface Paged {
  readonly plan: Plan;
  /** Tests that are true if a page turns out to be too long. */
  readonly overruns: readonly Scalar[];
}

/**
 * The plan with its pages kept in WITH queries, and their partners read by their keys. `keptPages` has the sizes of those
 * that are WITH queries already, by name, and `read` gives a limit's query.
 */
export function withPagesFirst(
  site: Site,
  plan: Plan,
  keptPages: ReadonlyMap<string, number>,
  read: (limit: Sort, columns: PlanColumn[]) => Query,
  write: WriteCold,
): Paged | undefined {
  const all = sourcesIn(plan);
  const inner = innerColumnsOf(all);
  const sources = all.filter(
    (source) => isReadOnce(source, all) && source.within.every(({ kind }) => kind !== "shared"),
  );
  const pages = sources.flatMap((source) => {
    const { rows } = source;
    const kept = rows.kind === "shared" ? keptPages.get(rows.shared.name) : undefined;
    if (kept !== undefined) return { source: rows, rows: kept, read: () => rows };
    if (isShortLimit(rows)) return pageOf(rows, pageRows(rows), (columns) => read(rows, columns));
    return isFoundByKey(source)
      ? pageOf(rows, 1, (outputs) => ({ input: filter(rows, ownConditions(source)), outputs }))
      : [];
  });
  const partners = new Map<Plan, Partner>();
  // The loop also comes to the pages that it adds, since a partner's few rows are a page to its own partners.
  for (const page of pages) {
    for (const source of sources.filter(({ rows }) => !partners.has(rows))) {
      const partner = partnerOf(site, source, page, inner);
      if (!partner) continue;
      partners.set(source.rows, partner);
      if (partner.rows <= LONGEST_PAGE)
        pages.push(
          pageOf(source.rows, partner.rows, (outputs) => ({
            input: partnerRows(site, partner, "page", inner, write),
            outputs,
          })),
        );
    }
  }
  const used = new Map([...partners.values()].map(({ page }) => [page.source, page]));
  // One row's direct partners are found as quickly by the usual rewrite, which can also aggregate them in the backend.
  if (![...used.keys()].some((source) => source.kind !== "scan" || partners.has(source))) return undefined;
  const inScalar = (value: Scalar): Scalar => mapSubqueries(value, (query) => mapQuery(query, inPlan, inScalar));
  const inPlan = (part: Plan): Plan => {
    const partner = partners.get(part);
    return (
      used.get(part)?.read() ??
      (partner ? partnerRows(site, partner, "row", inner, write) : mapParts(part, inPlan, inScalar))
    );
  };
  return { plan: inPlan(plan), overruns: [...used.values()].flatMap(mayBeLong) };
}
