// Nested JSON, in the forms in which ORMs and API servers ask for it.
import fc from "fast-check";
import { sql } from "../pushdown/random-sql.ts";
import { direction, filter, match, maybe, pick, relation } from "./generated-relations.ts";

/** The rows of `inner` that belong to a row of `outer`, with their columns under the same alias. */
const partners = (outer, inner) =>
  sql`(SELECT ${pick(["id", "item", "quantity", "amount", "label", "day"].map((name) => `${inner}.${name}`).join())}
    FROM ${relation(inner)} WHERE ${match(outer, inner)} AND ${filter(inner)}) ${pick(inner)}`;

const fields = (alias, more) =>
  pick(
    `json_build_array(${alias}.id, ${alias}.amount, ${more})`,
    `jsonb_build_object('id', ${alias}.id, 'label', ${alias}.label, 'more', ${more})`,
    `row_to_json((SELECT e FROM (SELECT ${alias}.day, ${more} AS more) e))::jsonb`,
    `json_build_array(100 / ${alias}.id, ${more})`,
  );

/** A query that gives `list` for a row of `outer`. `nested` is joined to each of its partners, and gives `more`. */
function collection(outer, inner, nested = pick(""), more = "NULL") {
  const [id, order] = [
    pick(`${inner}.id`),
    sql`${pick(`${inner}.day`, `${inner}.amount`)} ${direction}, ${pick(`${inner}.id`)}`,
  ];
  const rows = fc.oneof(
    sql`FROM ${partners(outer, inner)} ${nested}`,
    sql`FROM ${relation(inner)} ${nested} WHERE ${match(outer, inner)}`,
  );
  return fc.oneof(
    sql`SELECT coalesce(${pick("json_agg", "jsonb_agg")}(${fields(inner, more)} ORDER BY ${order}), '[]') AS list ${rows}`,
    sql`SELECT jsonb_agg(${pick("x", "x.one")}) AS list
      FROM (SELECT ${id}, ${fields(inner, more)} AS one ${rows} ORDER BY ${order} ${maybe(pick("LIMIT 2"))}) x`,
  );
}

const nested = fc.oneof(
  collection("a", "b"),
  collection("a", "b", sql`LEFT JOIN LATERAL (${collection("b", "c")}) y ON ${pick("true", "('true')")}`, "y.list"),
);

const source = sql`FROM ${relation("a")}`;
const where = sql`WHERE ${filter("a")} AND ${pick("a.id < 25", "a.item IN (SELECT id FROM items WHERE id < 5)")}`;

const wholeRows = sql`SELECT a.id, ${pick("row_to_json(b)", "to_jsonb(b.*)", "row_to_json(a)")}::text
  FROM (SELECT a.id, a.item, a.quantity, a.day ${source} ${where}) a ${pick("LEFT", "RIGHT", "FULL")} JOIN ${pick(
    "(SELECT id, group_id AS item FROM items) b",
    "(SELECT sale_id AS id, NULL::int AS item FROM refunds) b",
    "sales b",
  )} ${pick("ON b.id = a.id", "USING (id)")} ${maybe(pick("LEFT JOIN days d ON d.day = a.day"))}`;

const elements = pick(
  `jsonb_array_elements_text('["web", "S", null]') e`,
  `json_array_elements_text('["till", "till"]') j(e)`,
  `jsonb_object_keys('{"web": 1, "Mon": 2}') e`,
  `jsonb_each_text('{"a": "web", "b": 1}') WITH ORDINALITY j(k, e)`,
  "unnest(ARRAY['web', 'café', NULL]) e",
  `jsonb_to_recordset('[{"e": "web", "N": 1.26}, {"e": "S"}, {}]') AS j(e varchar(4), "N" numeric(3,1))`,
  `json_to_recordset('[{"e": "till", "a": [1]}]') AS (a int[], e text)`,
);

export const documents = fc.oneof(
  sql`SELECT a.id, z.list::text ${source} ${pick("JOIN", "LEFT JOIN")} LATERAL (${nested}) z ON true ${where}`,
  sql`SELECT a.id, (${nested})::text ${source} ${where}`,
  wholeRows,
  sql`SELECT a.id, count(b), json_agg(b ORDER BY b.id)::text ${source} LEFT JOIN sales b ON b.item_id = a.item AND b.shop = 1 ${where} GROUP BY 1`,
  fc.oneof(
    sql`SELECT e, count(*), sum(a.amount) ${source} JOIN ${elements} ON e = a.label::text GROUP BY 1`,
    pick("SELECT key, value::text, sum(amount) FROM sales, jsonb_each(extra) GROUP BY 1, 2"),
    pick("SELECT e->>'n', count(*) FROM sales, jsonb_array_elements(jsonb_build_array(extra, extra)) e GROUP BY 1"),
  ),
);
