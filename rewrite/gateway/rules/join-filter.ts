// Join filter pulldown: the keys that a relation's partners can offer become a filter on the relation itself.
import type { Node, SelectStmt } from "libpg-query";
import { typeNameOf } from "../../postgres/casts.ts";
import { type Placement, placementsOf } from "../../postgres/joins.ts";
import { MOST_MOVED_ROWS } from "../../postgres/limits.ts";
import { printExpression } from "../../postgres/parse.ts";
import {
  bodyOf,
  builtInName,
  columnNode,
  conjunction,
  conjunctsOf,
  isSetOperation,
  targetsOf,
} from "../../postgres/syntax.ts";
import { expression, plainSelect, query } from "../../postgres/template.ts";
import { quotePostgresText } from "../../quote.ts";
import type { Column } from "../../types.ts";
import { hasEdges, type Rewriting } from "../context.ts";
import { flatten } from "../from-clause.ts";
import { aliasOfItem, columnOf, equated, hasWindowOrSet, isGrouped, storedColumn, tableItemsIn } from "../inspect.ts";
import { narrowingOf } from "../narrowing.ts";
import { Probe } from "../probe.ts";
import { lengthOf, MOST_FILTER_BYTES } from "../request-size.ts";
import { isMovable, rowsAfter } from "./data-movement.ts";

export interface KeySource {
  /** The filtered relation's column. */
  readonly key: Node;
  readonly name: string;
  /** Gives every value of it that can find a partner. */
  readonly keys: SelectStmt;
  /** The partner, and its column. */
  readonly alias: string;
  readonly column: Column;
  /** Something narrows the partner's rows, or it has few to begin with. */
  readonly filtered: boolean;
  /** The partner is a hybrid view, so its keys are best found in the backend. */
  readonly offloaded: boolean;
  /** The keys come from a subquery in this condition, rather than from a join. */
  readonly semiJoin?: Node | undefined;
}

/** The partner's keys, narrowed by its own conditions and by those of the tables that it is joined to in turn. */
function partnerKeys(
  rewriting: Rewriting,
  partner: Placement,
  key: Node,
  others: readonly Placement[],
  given: readonly Node[],
) {
  const { partners, conditions } = narrowingOf(rewriting, partner, others, given);
  const keys = plainSelect({
    targetList: [{ ResTarget: { val: key } }],
    fromClause: [partner.item, ...partners],
    whereClause: conjunction(conditions),
  });
  return { keys, filtered: conditions.length > 0 };
}

/** A partner filters by itself where the column has this many values for each of its rows. */
const SPARSE = 4;

/** Each source of keys for a relation. `neighbours` are the relations beside it, and those of the queries around it. */
export function keySources(rewriting: Rewriting, own: Placement, neighbours: readonly Placement[]): KeySource[] {
  const alias = aliasOfItem(own.item);
  const fromPartner = (
    name: string,
    other: Node | undefined,
    among: readonly Placement[],
    given: readonly Node[],
    semiJoin?: Node,
  ): KeySource[] => {
    const key = columnOf(other);
    const partner = among.find(({ item }) => aliasOfItem(item) === key?.alias);
    const table = partner && rewriting.tableOf(partner.item);
    const column = storedColumn(table, key?.name ?? "");
    if (!other || !key || !partner || !isMovable(column)) return [];
    const { keys, filtered } = partnerKeys(rewriting, partner, other, among, given);
    const hybrid = rewriting.hybridOf(own.item);
    const values = hybrid?.facts.distinct[storedColumn(hybrid, name)?.field ?? ""] ?? 0;
    const isSparse = table?.kind === "local" && table.facts.rows * SPARSE < values;
    return [
      {
        key: columnNode(alias, name),
        name,
        alias: key.alias,
        column,
        offloaded: table?.kind === "hybrid",
        semiJoin,
        keys,
        filtered: filtered || isSparse,
      },
    ];
  };
  const others = neighbours.filter(({ item }) => aliasOfItem(item) !== alias);
  return own.conditions.flatMap((condition) => {
    const join = equated(condition, alias);
    if (join) return fromPartner(join.name, join.other, others, own.conditions);
    const { subLinkType, testexpr, operName, subselect } = bodyOf(condition, "SubLink") ?? {};
    const body = bodyOf(subselect, "SelectStmt");
    if (
      !body ||
      isSetOperation(body) ||
      body.withClause ||
      isGrouped(rewriting, body) ||
      hasWindowOrSet(rewriting, body)
    )
      return [];
    const inner = placementsOf(body);
    if (subLinkType === "EXISTS_SUBLINK") {
      return flatten(body).conditions.flatMap((correlation) => {
        const link = equated(correlation, alias);
        return link ? fromPartner(link.name, link.other, inner, [], condition) : [];
      });
    }
    const tested = columnOf(testexpr);
    const equality = subLinkType === "ANY_SUBLINK" && (!operName || builtInName(operName) === "=");
    return equality && tested?.alias === alias
      ? fromPartner(tested.name, targetsOf(body)[0]?.val, inner, [], condition)
      : [];
  });
}

/** Why the backend could not filter by these keys, if it could not. */
export function refusalOf(rewriting: Rewriting, item: Node, { key, name, column }: KeySource) {
  if (column.type.kind === "timestamp" && storedColumn(rewriting.tableOf(item), name)?.type.kind === "timestamptz")
    return "clock readings are not in the order of their instants when the clocks go forward";
  const type = typeNameOf(column.type);
  const { outcome, reason } = new Probe(rewriting, [item]).condition(
    expression`${key} = NULL::${column.declared.startsWith("character varying") ? "varchar" : type}`,
  );
  return outcome === "exact" ? undefined : reason;
}

export interface KeyFilter extends KeySource {
  /** Listing the keys would cost more than it saves. */
  readonly rangeOnly?: boolean;
}

// In values read back from the backend, as for a part.
const INDEXED_ROW_COST = 20;
const LISTED_KEY_COST = 4;

/** What it costs PostgreSQL to find the keys, and to list them. */
export function keyCosts(rewriting: Rewriting, { keys }: KeySource): { finding: number; listing: number } {
  const found = rowsAfter(rewriting, keys.fromClause ?? [], conjunctsOf(keys.whereClause));
  const rowsIn = (tree: unknown) =>
    tableItemsIn(tree).reduce((sum, item) => sum + (rewriting.tableOf(item)?.facts.rows ?? 0), 0);
  const finding = Math.min(rowsIn(keys.fromClause), found * INDEXED_ROW_COST) + rowsIn(keys.whereClause);
  return { finding, listing: found * LISTED_KEY_COST };
}

/** One row, with the filter as SQL text: null where there are no keys, and a range alone where they are many, long or leave no gaps. */
export function keySummary(rewriting: Rewriting, { key, keys, column, rangeOnly }: KeyFilter): SelectStmt {
  const most = Math.min(rewriting.catalog.switches.in_list_size, MOST_MOVED_ROWS);
  const length = lengthOf(column, columnNode("k"));
  const fits = length
    ? expression`row_number() OVER so_far <= ${most} AND sum(${length}) OVER so_far <= ${MOST_FILTER_BYTES}`
    : expression`row_number() OVER so_far <= ${most}`;
  const subject = printExpression(key);
  const list = expression`${quotePostgresText(`${subject} = ANY (`)} || tierline.literal(array_agg(k) FILTER (WHERE fits)) || ')'`;
  const numbered = query`SELECT k, ${fits} AS fits FROM (SELECT DISTINCT k FROM (${{ SelectStmt: keys }}) partner(k) WHERE k IS NOT NULL) partner WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)`;
  const from = { SelectStmt: numbered };
  if (!hasEdges(column)) {
    return query`SELECT CASE WHEN NOT pg_catalog.bool_and(fits) THEN 'true' WHEN count(*) > 0 THEN ${list} END AS filter FROM (${from}) partner`;
  }
  const range = expression`${quotePostgresText(`${subject} BETWEEN `)} || tierline.literal(min(k)) || ' AND ' || tierline.literal(max(k))`;
  if (rangeOnly)
    return query`SELECT CASE WHEN min(k) IS NOT NULL THEN ${range} END AS filter FROM (${{ SelectStmt: keys }}) partner(k)`;
  const dense = {
    integer: expression`max(k)::numeric - min(k) < count(*)`,
    date: expression`CASE WHEN isfinite(min(k)) AND isfinite(max(k)) THEN max(k) - min(k) < count(*) END`,
  }[column.type.kind as string];
  return query`
    SELECT CASE WHEN count(*) = 0 THEN NULL WHEN NOT pg_catalog.bool_and(fits) OR ${dense ?? "false"} THEN ${range} ELSE ${range} || ' AND ' || ${list} END AS filter
    FROM (${from}) partner`;
}

export const amongKeys = ({ key, keys }: KeySource): Node => expression`${key} IN (${{ SelectStmt: keys }})`;
