// Applies the rules to each query in a statement, from the outside in.

import type { Node, SelectStmt } from "libpg-query";
import { holdsDeferred } from "../postgres/deferred.ts";
import { type Placement, placementsOf, selectsIn } from "../postgres/joins.ts";
import { aliasesIn, bodyOf, findAll, freeAliases, isSetOperation, ownCalls, transform } from "../postgres/syntax.ts";
import { refuse } from "../untagged.ts";
import { Refusal } from "../verdict.ts";
import { declined, type Rewriting } from "./context.ts";
import { withGuardedValues } from "./guarded-values.ts";
import { aliasOfItem, isAggregateCall, isGrouped, readsHybrid } from "./inspect.ts";
import { partialOperations } from "./may-fail.ts";
import { hasColdRows } from "./rules/branch-pruning.ts";
import { localConditions, rowsAfter } from "./rules/data-movement.ts";
import { isPlainFilter } from "./rules/filter-pushdown.ts";
import { withImpliedBounds } from "./rules/implied-bounds.ts";
import { keySources } from "./rules/join-filter.ts";
import { type Choice, choosePart } from "./rules/join-pushdown.ts";
import { pullUp } from "./rules/pull-up.ts";
import { splitOr } from "./rules/split-or.ts";
import { joinSubqueries, withBareExists } from "./rules/subqueries.ts";
import { tiersOf } from "./tiers.ts";
import { usefulKeys } from "./useful-keys.ts";

/** Where a query stands in the statement. */
interface Position {
  /** The relations of the queries around it, whose columns it may use. */
  readonly outer: readonly Placement[];
  readonly repeatsMatter: boolean;
  /** It runs again for each row of a query around it. */
  readonly rescanned: boolean;
}

const TOP: Position = { outer: [], repeatsMatter: true, rescanned: false };

/** Past this, reading a correlated subquery's rows once costs more than a few lookups would. */
const MOST_RESCANNED_ROWS = 2_000_000;

/** What postgres_fdw would do by itself is left to it, as that keeps the hot table's indexes in joins. */
function gains({ part, grouped, select }: Choice, keyFilters: number): boolean {
  const joins = part.probe.tableItems(select).length > 1;
  return (
    grouped ||
    joins ||
    keyFilters > 0 ||
    // As written, postgres_fdw would work out a subquery that the rewrite defers.
    holdsDeferred(part.rest) ||
    select.limitCount !== undefined ||
    !part.conditions.every((node) => isPlainFilter(node, part.probe))
  );
}

/** The query with one part split into its tiers, or undefined where that gains nothing. */
function splitPart(
  rewriting: Rewriting,
  select: SelectStmt,
  anchor: Placement | undefined,
  at: Position,
): SelectStmt | undefined {
  const choice = choosePart(rewriting, {
    select,
    anchor,
    alias: rewriting.aliases.fresh("tiers"),
    repeatsMatter: at.repeatsMatter,
  });
  if (choice instanceof Refusal) {
    if (anchor) rewriting.decide(declined(`rewriting ${aliasOfItem(anchor.item)}`, choice.message));
    return undefined;
  }
  const table = anchor && rewriting.hybridOf(anchor.item);
  const plain = choice.part.conditions.every((node) => isPlainFilter(node, choice.part.probe));
  // In buckets, no cold row is left to postgres_fdw.
  const { inBuckets } = rewriting;
  if (!inBuckets && table && plain && !hasColdRows(rewriting, anchor, table)) return undefined;
  if (!anchor && !choice.grouped) return undefined;
  const sources = anchor ? keySources(rewriting, anchor, [...placementsOf(select), ...at.outer]) : [];
  const filters = usefulKeys(rewriting, choice, sources);
  const worthwhile =
    inBuckets ||
    (gains(choice, filters.length) && !(at.rescanned && filters.length === 0 && choice.rows > MOST_RESCANNED_ROWS));
  rewriting.decide(...choice.verdicts.filter(({ outcome }) => worthwhile || outcome === "refused"));
  if (!worthwhile) return undefined;
  const tiers = tiersOf(rewriting, {
    choice,
    sources,
    filters,
    rescanned: at.rescanned,
    rewriteSelect: (hot) => rewriteSelect(rewriting, hot),
    rewriteWithin: (tree) => rewriteSubqueries(rewriting, tree, TOP),
  });
  rewriting.finished.set(choice.part.alias, tiers);
  return choice.rest;
}

/** For a row that a join filter has ruled out, a subquery finds nothing, and PostgreSQL may use that before it drops the row. */
function mayFailOnNoRows(rewriting: Rewriting, node: Node): boolean {
  const isClause = "JoinExpr" in node || bodyOf(node, "BoolExpr")?.boolop === "AND_EXPR";
  return !isClause && findAll(node, "SubLink").length > 0 && partialOperations(rewriting, node).length > 0;
}

function rewriteSubqueries<T>(rewriting: Rewriting, tree: T, around: Position): T {
  const rewrite = (node: Node | undefined, repeatsMatter: boolean, outer: readonly Placement[]): Node | undefined => {
    const select = bodyOf(node, "SelectStmt");
    if (!select) return node;
    const correlated = freeAliases(node).length > 0;
    return {
      SelectStmt: rewriteSelect(rewriting, select, {
        outer: correlated ? outer : [],
        repeatsMatter,
        rescanned: correlated,
      }),
    };
  };
  return transform(tree, (node) => {
    if ("SelectStmt" in node) return rewrite(node, true, []);
    if (around.outer.length > 0 && mayFailOnNoRows(rewriting, node)) return rewriteSubqueries(rewriting, node, TOP);
    if (!("SubLink" in node)) return undefined;
    const { subLinkType = "", subselect, testexpr } = node.SubLink;
    const repeatsMatter = !["EXISTS_SUBLINK", "ANY_SUBLINK", "ALL_SUBLINK"].includes(subLinkType);
    return {
      SubLink: {
        ...node.SubLink,
        testexpr: rewriteSubqueries(rewriting, testexpr, around),
        subselect: rewrite(subselect, repeatsMatter, around.outer),
      },
    };
  });
}

function rewriteSelect(rewriting: Rewriting, given: SelectStmt, at = TOP): SelectStmt {
  if (!readsHybrid(rewriting, given)) return given;
  if (isSetOperation(given)) {
    const branch = (side: SelectStmt | undefined) =>
      side && rewriteSelect(rewriting, side, { ...at, repeatsMatter: true });
    return {
      ...rewriteSubqueries(rewriting, { ...given, larg: undefined, rarg: undefined }, TOP),
      larg: branch(given.larg),
      rarg: branch(given.rarg),
    };
  }
  let select = given;
  for (const prepare of [pullUp, splitOr, withImpliedBounds, joinSubqueries]) select = prepare(rewriting, select);
  const coldRows = (placement: Placement) =>
    rowsAfter(rewriting, placement.item, localConditions(rewriting, placement));
  const anchors = placementsOf(select)
    .filter(({ item }) => rewriting.hybridOf(item))
    .map((placement) => ({ alias: aliasOfItem(placement.item), rows: coldRows(placement) }))
    .sort((a, b) => b.rows - a.rows);
  if (anchors.length === 0 && isGrouped(rewriting, select) && readsHybrid(rewriting, select.fromClause)) {
    select = splitPart(rewriting, select, undefined, at) ?? select;
  }
  for (const { alias } of anchors) {
    const anchor = placementsOf(select).find(({ item }) => aliasOfItem(item) === alias);
    if (anchor) select = splitPart(rewriting, select, anchor, at) ?? select;
  }
  return rewriteSubqueries(rewriting, select, { ...at, outer: [...placementsOf(select), ...at.outer] });
}

/** An aggregate of only an outer query's columns groups that query, and the rules take each for its own query's. */
function holdsOuterAggregate(rewriting: Rewriting, select: SelectStmt): boolean {
  const inside = new Set(aliasesIn(select));
  return ownCalls(select)
    .filter((call) => isAggregateCall(rewriting, call))
    .map(freeAliases)
    .some((used) => used.length > 0 && !used.some((alias) => inside.has(alias)));
}

export function rewriteStatement(rewriting: Rewriting, statement: SelectStmt): SelectStmt {
  if (selectsIn(statement).some((select) => holdsOuterAggregate(rewriting, select)))
    refuse("a subquery holds an aggregate of the query around it");
  return rewriteSelect(rewriting, withGuardedValues(rewriting, withBareExists(statement)));
}
