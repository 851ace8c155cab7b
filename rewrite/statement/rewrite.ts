// The planner from end to end: bind, optimize, place, emit.

import type { SelectStmt } from "libpg-query";
import { bind, type Catalog, type Statement } from "../bind/bind.ts";
import { bindRecursion, type Recursion } from "../bind/recursion.ts";
import type { FixedRequest, Fragment } from "../emit/channels.ts";
import { RouteWriter, SessionWriter } from "../emit/session-writer.ts";
import { SqlWriter, tableSql } from "../emit/sql-writer.ts";
import { hotFirst, readsReclaimed } from "../lookups/hot-first.ts";
import { holdsStandIn } from "../lookups/lazy-rows.ts";
import { findsFewRows } from "../lookups/sizes.ts";
import { reshape, tidy } from "../optimize/optimize.ts";
import { placeOrReadHeaps } from "../place/heaps.ts";
import type { Site } from "../place/site.ts";
import type { Query } from "../plan/nodes.ts";
import { anywhere, statesCollation } from "../plan/properties.ts";
import { hybridOf } from "../plan/tables.ts";
import { plansInStatement } from "../plan/traverse.ts";
import { applied, refuse, type Verdict } from "../verdict.ts";
import { definitionSql, overRecursiveRows } from "./recursive-rows.ts";

export interface RewrittenSelect {
  readonly decisions: readonly Verdict[];
  /** Absent where no rule gains anything. In buckets, it has a hole for each fragment's rows. */
  readonly sql?: string;
  /** In buckets: each comes after those that its request reads. */
  readonly fragments: readonly Fragment[];
  /** Some request may turn out too large, and then needs `tierline.rows_of`. */
  readonly mayFallBack: boolean;
  readonly fixedRequests?: readonly FixedRequest[];
  /** It tries the hot rows first, or its conditions leave few rows. Its plan then owes little to its constants. */
  readonly isLookup?: boolean;
}

const readsCollatedColumn = anywhere((part) => part.kind === "column" && part.origin?.stored?.collate !== undefined);

/** Places and writes a tidied query. */
function placed(query: Query, site: Site, names?: readonly string[]): RewrittenSelect {
  const noted: Verdict[] = [];
  const placement = placeOrReadHeaps(
    query,
    () => reshape(query, { ...site, note: (verdict) => noted.push(verdict) }),
    site,
  );
  const decisions = [...(placement.query ? noted : []), ...placement.verdicts];
  if (!placement.query) return { decisions, fragments: [], mayFallBack: false };
  const fragments: Fragment[] = [];
  const writer = site.inBuckets
    ? new RouteWriter(site.switches, fragments)
    : new SessionWriter(site.switches, site.locale.cursorSettings);
  const sql = writer.statement(placement.query, names);
  return { decisions, sql, fragments, mayFallBack: writer.mayFallBack, fixedRequests: writer.fixedRequests };
}

/**
 * A WITH query that is never run. Lazy rows lock their views late, so this locks the hybrid views from the start, which
 * are the first that a publish or a migration asks for.
 */
function lockingViews(queries: readonly Query[]): string {
  const tables = queries
    .flatMap(plansInStatement)
    .flatMap((plan) => (plan.kind === "scan" && hybridOf(plan.table)) || []);
  const reads = [...new Set(tables.map(({ name }) => `SELECT FROM ${tableSql(name)}`))];
  return `"tierline views" AS (${reads.join(" UNION ALL ")})`;
}

/** The statement, after more WITH queries than it may have already. */
const after = (withClause: string, select = ""): string =>
  select.startsWith("WITH ") ? `${withClause},${select.slice("WITH".length)}` : `${withClause} ${select}`;

/** `around` puts the statement together from the WITH query that locks its views and each part's SQL. */
function withHotRowsFirst(
  parts: readonly Statement[],
  site: Site,
  around: (locks: string, selects: readonly string[]) => string,
): RewrittenSelect | undefined {
  if (!parts.some(({ query }) => readsReclaimed(query))) return undefined;
  const decisions = [applied("trying the hot rows first")];
  const inner: Site = { ...site, typeOf: (value) => (holdsStandIn(value) ? undefined : site.typeOf(value)) };
  const writeCold = (query: Query) => {
    const cold = placed(query, inner);
    decisions.push(...cold.decisions);
    return cold.sql ?? new SqlWriter().statement(query);
  };
  const selects = parts.flatMap(({ query, names }) => {
    const attempts = hotFirst(query, site, writeCold);
    return attempts ? new SqlWriter().statement(attempts, names) : [];
  });
  if (selects.length < parts.length) return undefined;
  const sql = around(lockingViews(parts.map(({ query }) => query)), selects);
  return { decisions, sql, fragments: [], mayFallBack: true, isLookup: true };
}

function tidied({ query, names }: Statement, site: Site, noted: Verdict[]): Statement {
  const parts = [query.input, ...query.outputs];
  if (parts.some(statesCollation) && parts.some(readsCollatedColumn))
    refuse({ kind: "unsupported", what: "COLLATE beside a column with a collation of its own" });
  return { query: tidy(query, { ...site, note: (verdict) => noted.push(verdict) }), names };
}

function rewritePlain(bound: Statement, site: Site): RewrittenSelect {
  const noted: Verdict[] = [];
  const { query, names } = tidied(bound, site, noted);
  const rewritten = withHotRowsFirst([{ query, names }], site, (locks, [select]) => after(`WITH ${locks}`, select)) ?? {
    ...placed(query, site, names),
    isLookup: readsReclaimed(query) && findsFewRows(query),
  };
  return { ...rewritten, decisions: [...(rewritten.sql ? noted : []), ...rewritten.decisions] };
}

/** The recursion itself is rewritten only if all parts of the statement can try the hot rows first. */
function rewriteRecursion(recursion: Recursion, site: Site): RewrittenSelect | undefined {
  const hot = withHotRowsFirst(
    recursion.parts.map((part) => tidied(part, site, [])),
    site,
    (locks, selects) => after(`WITH RECURSIVE ${locks}, ${definitionSql(recursion, selects)}`, selects[2]),
  );
  const plain = hot ? undefined : overRecursiveRows(recursion);
  return plain ? rewritePlain(plain, site) : hot;
}

export function rewriteSelect(select: SelectStmt, catalog: Catalog, site: Site): RewrittenSelect {
  const recursion = bindRecursion(select, catalog, site.locale.defaultCollation);
  const rewritten = (recursion && rewriteRecursion(recursion, site)) ?? rewritePlain(bind(select, catalog), site);
  const decisions = [...new Map(rewritten.decisions.map((verdict) => [JSON.stringify(verdict), verdict])).values()];
  return { ...rewritten, decisions };
}
