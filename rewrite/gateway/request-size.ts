// Estimates choose a rewrite, but the rows and values that it meets may be of any size. So PostgreSQL measures each part
// of a request before it writes it. No part can then reach its limit of 1 GB for a value, even with every character
// escaped twice, and no request can reach the connector's limit of 64 MiB.
import type { Node, SelectStmt } from "libpg-query";
import { columnNode, findAll, integerNode } from "../postgres/syntax.ts";
import { expression, query, withMaterialized } from "../postgres/template.ts";
import type { Column } from "../types.ts";
import type { Rewriting } from "./context.ts";

/** Of a request's moved rows and long values together. */
export const MOST_MOVED_BYTES = 48 * 2 ** 20;
/** Of all of a request's join filters. */
export const MOST_FILTER_BYTES = 8 * 2 ** 20;

/** The text of a part that is too large to write. */
const TOO_LARGE = "''";
const PARTS = "request_parts";

/** A request that took on a value's collation would not be sent by postgres_fdw. */
export const asSqlText = (value: Node): Node =>
  expression`'(' || tierline.literal(${value}) COLLATE pg_catalog."default" || ')'`;

/** The length of a value's text, where its type sets no small bound on that. */
export function lengthOf({ declared }: Pick<Column, "declared">, value: Node): Node | undefined {
  if (/^(text|char|varchar|bpchar|bytea)[^[]*$/.test(declared)) return expression`pg_catalog.octet_length(${value})`;
  const isLong = declared.endsWith("]") || /^numeric($|\(\d{3})/.test(declared);
  return isLong ? expression`pg_catalog.octet_length(${value}::text)` : undefined;
}

/** One row: the columns of `rows` as arrays in SQL text, with commas between them. */
export function measuredArrays(
  rows: SelectStmt,
  columns: readonly Pick<Column, "declared">[],
  mostRows: number,
): SelectStmt {
  const named = columns.map((column, index) => ({ column, name: `v${index + 1}` }));
  const literals = named.map(({ name }) => expression`tierline.literal(array_agg(${columnNode(name)}))`);
  const lengths = named.flatMap(({ column, name }) => {
    const length = lengthOf(column, columnNode(name));
    return length ? [expression`coalesce(sum(${length}), 0)`] : [];
  });
  const bytes = lengths.reduce((sum, length) => expression`${sum} + ${length}`, integerNode(0));
  const limited: SelectStmt = { ...rows, limitCount: integerNode(mostRows + 1), limitOption: "LIMIT_OPTION_COUNT" };
  return withMaterialized(
    "moved",
    query`SELECT * FROM (${{ SelectStmt: limited }}) moved(${named.map(({ name }) => name).join(", ")})`,
    query`
      SELECT CASE WHEN count(*) > ${mostRows} OR ${bytes} > ${MOST_MOVED_BYTES} THEN ${TOO_LARGE}
                  ELSE (SELECT pg_catalog.array_to_string(ARRAY[${literals}], ', ') FROM moved) END
      FROM moved`,
  );
}

/** The same for one of a statement's values, as `measuredValue` names it. A single number is never too long. */
export function lengthOfValue({ catalog }: Rewriting, value: Node): Node | undefined {
  const declared = catalog.typeOf(query`SELECT ${value}`) ?? "text";
  return declared === "numeric" ? undefined : lengthOf({ declared }, columnNode("v"));
}

export const measuredValue = (value: Node, length: Node): Node => expression`(
  SELECT CASE WHEN ${length} > ${MOST_MOVED_BYTES} THEN ${TOO_LARGE} ELSE ${asSqlText(columnNode("v"))} END
  FROM (SELECT ${value} OFFSET 0) one(v))`;

/** A join filter only saves work, so one past its share of the request is left out. */
export const measuredFilter = (filter: Node, filters: number): Node => expression`(
  SELECT CASE WHEN pg_catalog.octet_length(v) > ${Math.floor(MOST_FILTER_BYTES / filters)} THEN 'true' ELSE v END
  FROM (SELECT ${filter} OFFSET 0) one(v))`;

/** How the request names its measured part of this position. */
export const partNode = (index: number): Node => columnNode(PARTS, `p${index + 1}`);

/** The request if its measured parts fit, and else the fallback. */
export function ifPartsFit(parts: readonly Node[], request: Node, fallback: Node): Node {
  const names = parts.map((_, index) => partNode(index));
  const bytes = names
    .map((name) => expression`pg_catalog.octet_length(${name})::int8`)
    .reduce((sum, length) => expression`${sum} + ${length}`);
  return expression`(
    SELECT CASE WHEN ${TOO_LARGE} IN (${names}) OR ${bytes} > ${MOST_MOVED_BYTES} THEN ${fallback} ELSE ${request} END
    FROM (SELECT ${parts} OFFSET 0) ${PARTS}(${parts.map((_, index) => `p${index + 1}`).join(", ")}))`;
}

export const mayFallBack = (request: SelectStmt): boolean =>
  findAll(request, "RangeSubselect").some(({ alias }) => alias?.aliasname === PARTS);
