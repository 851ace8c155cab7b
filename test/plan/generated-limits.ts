// Sorted and limited subqueries, with other rows joined to them or looked up for each of them.
import fc from "fast-check";
import { sql } from "../pushdown/random-sql.ts";
import {
  comparison,
  direction,
  filter,
  joinType,
  match,
  maybe,
  measure,
  page,
  pick,
  relation,
} from "./generated-relations.ts";

const order = (alias) =>
  sql`${pick(`${alias}.day`, `${alias}.amount`, `${alias}.id % 5`)} ${direction}, ${pick(`${alias}.id`)}`;
const columns = pick("x.id, x.item, x.quantity, x.amount, x.label, x.day");
const from = sql`FROM ${relation("x")} WHERE ${filter("x")}`;
const rank = pick("row_number", "rank");

/** Its rows come in an order without ties. */
const sorted = fc.oneof(
  sql`SELECT ${columns} ${from} ORDER BY ${order("x")} ${page}`,
  sql`SELECT ${columns} ${from} AND x.id < 30 ORDER BY ${order("x")}`,
  sql`SELECT * FROM (SELECT ${columns}, ${rank}() OVER (${maybe(pick("PARTITION BY x.quantity"))} ORDER BY ${order("x")}) AS n ${from}) r
    WHERE n ${pick("= 1", "<= 3", "< 4")} ORDER BY ${order("r")}`,
  sql`SELECT DISTINCT ON (x.item) ${columns} ${from} ORDER BY x.item, ${order("x")}`,
);

const partners = sql`FROM ${relation("b")} WHERE ${match("a", "b")} AND ${filter("b")}`;
const total = sql`SELECT ${measure("b")} AS v ${partners}`;
const first = sql`SELECT b.amount AS v ${partners} ORDER BY ${order("b")} LIMIT 1`;
const nested = sql`SELECT json_agg(json_build_array(b.id, y.v))::text AS v FROM (SELECT b.id, b.item, b.quantity, b.day ${partners} ORDER BY ${order("b")} LIMIT 2) b
  LEFT JOIN LATERAL (SELECT ${measure("c")} AS v FROM ${relation("c")} WHERE ${match("b", "c")}) y ON true`;
const value = fc.oneof(total, first, nested, sql`SELECT ARRAY(SELECT b.id ${partners} ORDER BY 1)::text AS v`);

const withValues = (source) =>
  fc.oneof(
    sql`SELECT a.id, (${value}) AS v FROM ${source}`,
    sql`SELECT a.id, z.v FROM ${source} LEFT JOIN LATERAL (${value}) z ON true`,
  );

const source = sql`(${sorted}) a`;

const firstValue = (column) =>
  sql`(SELECT ${pick(`x.${column}`)} ${from} ORDER BY ${order("x")} LIMIT 1 ${maybe(pick("OFFSET 3"))})`;
const comparedWithFirst = fc.oneof(
  ...["item", "day", "amount", "label"].map(
    (column) => sql`${pick(`b.${column}`)} ${comparison} ${firstValue(column)}`,
  ),
);

const tree = pick(
  "t(id, depth) AS (SELECT 1, 0 UNION ALL SELECT i.id, depth + 1 FROM t JOIN items i ON i.id / 3 = t.id)",
  "t AS (SELECT id, size AS depth FROM items WHERE id < 4 UNION SELECT i.id, i.size FROM t JOIN items i ON i.group_id = t.id)",
  "roots AS (SELECT id FROM items WHERE size = 'S'), t(id, depth) AS (SELECT id, ARRAY[id] FROM roots UNION ALL SELECT id + 9, depth || id FROM t WHERE id < 20)",
  "t(id, depth) AS (SELECT 7, 0 UNION ALL SELECT s.item_id, depth + 1 FROM t JOIN sales s USING (id) WHERE depth < 3)",
);

export const recursions = sql`WITH RECURSIVE ${tree} ${fc.oneof(
  sql`SELECT t.depth, ${measure("b")} FROM t ${joinType} ${relation("b")} ON b.item = t.id GROUP BY 1`,
  sql`SELECT b.id, (SELECT count(*) FROM t) FROM ${relation("b")} WHERE b.item ${pick("IN", "NOT IN")} (SELECT id FROM t)`,
  sql`, totals AS (SELECT b.item, ${measure("b")} AS v FROM ${relation("b")} GROUP BY 1) SELECT t.*, v FROM t LEFT JOIN totals ON item = t.id`,
)}`;

export const limitedSources = fc.oneof(
  // The list shows whether the rows keep their order.
  { weight: 2, arbitrary: sql`SELECT json_agg(t)::text FROM (${withValues(source)}) t` },
  withValues(source),
  sql`WITH top AS ${pick("", "MATERIALIZED")} (${sorted}) SELECT json_agg(t)::text, (SELECT count(*) FROM top) FROM (${withValues(pick("top a"))}) t`,
  sql`${withValues(relation("a"))} ORDER BY ${order("a")} ${page}`,
  sql`SELECT a.id, ${measure("b")} FROM ${source} ${joinType} ${relation("b")} ON ${match("a", "b")} GROUP BY 1`,
  sql`SELECT a.id, b.id, c.id FROM ${source} JOIN ${relation("b")} ON b.item = a.item ${pick("JOIN", "LEFT JOIN")} ${relation("c")} ON c.id = b.id`,
  sql`SELECT b.id FROM ${relation("b")} WHERE b.item ${pick("IN", "NOT IN")} (SELECT item FROM ${source})`,
  sql`SELECT ${measure("b")} FROM ${relation("b")} ${maybe(sql`JOIN ${relation("c")} ON ${match("b", "c")}`)} WHERE ${comparedWithFirst}`,
);
