import fc from "fast-check";
import { sql } from "../pushdown/random-sql.ts";

const pick = fc.constantFrom;
const maybe = (text) => fc.oneof(pick(""), text);
export const day = fc
  .integer({ min: -20, max: 750 })
  .map((n) => `'${new Date(Date.UTC(2020, 0, 1 + n)).toISOString().slice(0, 10)}'`);

const constantAggregate = (value) =>
  fc.oneof(
    sql`${pick("max", "min", "sum", "avg", "count", "var_pop", "bit_or")}(${pick("", "", "DISTINCT")} (${value})::int)`,
    sql`${pick("max", "sum", "avg", "count")}(${value})`,
    sql`${pick("bool_and", "bool_or")}(${value} > 1)`,
    pick(
      "max('a'::text)",
      "string_agg(DISTINCT 'a', ',')",
      "count(NULL::int)",
      "(count(*) > 0 OR true)::int + count(1)",
    ),
  );

/** What each table can join on, be filtered by, be grouped by and be measured by. */
const TABLES = {
  s: {
    filters: fc.oneof(
      sql`s.day ${pick("<", "<=", ">", ">=", "=")} ${day}`,
      sql`s.day BETWEEN ${day} AND (SELECT date ${day})`,
      sql`s.day ${pick("<", ">=")} current_date - (current_date - date ${day})`,
      sql`s.item_id ${pick("IN", "NOT IN")} (SELECT ${pick("item_id FROM tags", "id FROM items WHERE price > 20", "item_id FROM tags WHERE tag = 'tag 1'")})`,
      sql`${pick("", "NOT")} EXISTS (SELECT FROM ${pick("refunds x WHERE x.sale_id = s.id AND x.refund > 30", "tags x WHERE x.item_id = s.item_id AND x.tag < 'tag 2'")})`,
      sql`s.amount > (SELECT ${pick("avg(amount) FROM sales", "min(x.amount) + 50 FROM sales x WHERE x.item_id = s.item_id", "count(*) FROM refunds x WHERE x.day = s.day")})`,
      sql`${pick("s.amount", "s.rate", "20")} ${pick("<", ">=", "<>")} (SELECT ${pick("0.5 * avg(x.amount)", "sum(x.rate * x.quantity) - max(x.shop)", "coalesce(min(x.amount), 0)")}
        FROM sales x ${pick("", "LEFT JOIN refunds y ON y.sale_id = x.id")} WHERE ${pick("x.item_id = s.item_id", "s.rate = x.rate", "x.day = s.day AND x.shop = s.shop")} ${maybe(pick("AND x.gift", "AND x.id < s.id"))})`,
      pick(
        "s.shop = 1",
        "s.gift",
        "s.quantity IS NULL",
        "s.amount / 3 > 20",
        "upper(s.channel) = 'WEB'",
        `to_jsonb(s.channel) <> '"till"'`,
        "s.extra->>'n' = '1'",
      ),
      pick(
        "extract(year FROM s.day) = 2020",
        "to_char(s.paid, 'MM-DD') < '06'",
        "s.rate::text LIKE '%0'",
        "coalesce(s.quantity, 0) < 3",
        "s.id < 0",
      ),
    ),
    keys: pick(
      "s.shop",
      "s.day",
      "s.item_id",
      "s.gift",
      "s.channel",
      "s.weight",
      "s.extra",
      "s.quantity % 2",
      "coalesce(s.quantity, -1)",
      "date_trunc('month', s.day)",
      "s.paid::date",
      "to_char(s.day, 'Mon')",
    ),
    values: pick(
      "s.amount",
      "s.quantity",
      "s.rate",
      "s.id::int8",
      "s.amount * s.quantity",
      "s.amount / 7",
      "s.id * s.shop",
      "coalesce(s.amount, 1)",
      "CASE WHEN s.gift THEN s.amount ELSE 0 END",
      "1",
    ),
  },
  d: {
    from: ["days d", "d.day = s.day"],
    filters: pick(
      "d.year = 2020",
      "d.year = 2021",
      "d.month IN (2, 11)",
      "d.name = 'Mon'",
      "d.year = 1999",
      "d.name ~ 'u'",
    ),
    keys: pick("d.year", "d.month", "d.name"),
    values: pick("d.month", "d.month * s.quantity"),
  },
  i: {
    from: ["items i", "i.id = s.item_id"],
    filters: pick(
      ...["i.price > 15", "i.size = 'M'", "i.name LIKE '%''1%'", "i.group_id IS NULL", "i.price < s.amount"],
      "(i.size IN ('S', 'L ') AND s.shop = 1 AND s.gift OR s.gift AND i.group_id IS NULL AND s.quantity > 4)",
      "(i.price > 30 AND s.shop <> 0 OR i.price > 30 OR s.amount IS NULL AND i.size <> 'M')",
      "i.price < (SELECT avg(x.amount) / 4 FROM sales x WHERE x.item_id = i.id)",
    ),
    keys: pick("i.size", "i.group_id", "i.name", "i.id + s.shop"),
    values: pick("i.price", "i.price * s.quantity", "round(i.price * s.rate, 1)"),
  },
  t: {
    from: ["tags t", "t.item_id = s.item_id"],
    filters: pick(
      "t.tag = 'tag 2'",
      "t.tag IS NULL",
      "(t.tag = 'tag 1' AND s.shop < 2 OR t.tag > 'tag 2' AND s.shop = 3)",
    ),
    keys: pick("t.tag"),
    values: pick("length(t.tag)"),
  },
  r: {
    from: ["refunds r", "r.sale_id = s.id"],
    filters: fc.oneof(sql`r.day ${pick("<", ">")} ${day}`, pick("r.refund > 40", "r.day > s.day", "r.sale_id IS NULL")),
    keys: pick("r.day > '2020-09-01'", "extract(quarter FROM r.day)"),
    values: pick("r.refund", "s.amount - r.refund"),
  },
  q: {
    from: ["refunds q", "q.day = s.day"],
    filters: pick("q.refund < 20"),
    keys: pick("q.sale_id % 2"),
    values: pick("q.refund"),
  },
  g: {
    needs: "i",
    from: ["groups g", "g.id = i.group_id"],
    filters: pick("g.label = 'group 1'"),
    keys: pick("g.label"),
    values: pick("g.id"),
  },
};

export const starJoins = fc.subarray(Object.keys(TABLES).slice(1), { maxLength: 3 }).chain((chosen) => {
  const joined = chosen.filter((alias) => !TABLES[alias].needs || chosen.includes(TABLES[alias].needs));
  const any = (part) => fc.oneof(...["s", "s", ...joined].map((alias) => TABLES[alias][part]));
  const joins = joined.map((alias) => {
    const [table, on] = TABLES[alias].from;
    return sql`${pick("", "", "", "LEFT", "RIGHT", "FULL")} JOIN ${pick(table)} ON ${pick(on)} ${maybe(sql`AND ${TABLES[alias].filters}`)}`;
  });
  const sales = pick("sales s", "sales s", "(SELECT * FROM sales WHERE shop <> 2) s");
  const where = fc.array(any("filters"), { maxLength: 2 }).map((filters) => ["true", ...filters].join(" AND "));
  const from = fc.oneof(
    sql`FROM ${sales} ${fc.tuple(...joins).map((parts) => parts.join(" "))} WHERE ${where}`,
    sql`FROM ${sales}${pick(joined.map((alias) => `, ${TABLES[alias].from[0]}`).join(""))} WHERE ${where}${pick(joined.map((alias) => ` AND ${TABLES[alias].from[1]}`).join(""))}`,
  );
  const aggregate = fc.oneof(
    pick(
      "count(*)",
      "count(*)",
      "sum(s.weight)",
      "avg(s.weight)",
      "bool_and(s.gift)",
      "max(s.channel)",
      "min(s.paid)",
      "string_agg(DISTINCT s.channel, ',')",
    ),
    constantAggregate(pick("1", "2.5", "(SELECT 3)")),
    sql`${pick("sum", "sum", "avg", "count", "variance", "stddev", "stddev_pop")}(${any("values")})`,
    sql`${pick("min", "max")}((${any("values")})::numeric(12,3))`,
    sql`count(DISTINCT ${fc.oneof(any("keys"), any("values"))})`,
  );
  const measure = sql`${aggregate} ${fc.oneof(pick(""), pick(""), sql`FILTER (WHERE ${any("filters")})`)}`;
  const grouped = fc
    .tuple(any("keys"), any("keys"))
    .chain(([a, b]) =>
      fc.oneof(
        sql`SELECT ${pick(a)}, ${measure} ${from} GROUP BY 1 ${maybe(sql`HAVING count(*) > 3`)} ${maybe(sql`ORDER BY count(*) DESC, 1 LIMIT 4`)}`,
        sql`SELECT ${pick(a)}, ${pick(b)}, ${measure}, ${measure} ${from} GROUP BY ${pick(`${a}, ${b}`, `ROLLUP (${a}, ${b})`, `CUBE (${a}, ${b})`, `GROUPING SETS ((${a}), (${b}), ())`)}`,
        sql`SELECT ${pick(a)} AS k, rank() OVER (ORDER BY count(*)), sum(count(*)) OVER () ${from} GROUP BY k`,
        sql`WITH w AS (SELECT ${pick(a)} AS k, count(*) AS n, ${measure} AS m ${from} GROUP BY 1) SELECT n, count(m) FROM w ${pick("", "WHERE n = (SELECT max(n) FROM w)")} GROUP BY n`,
        sql`SELECT DISTINCT ${pick(a)}, ${pick(b)} ${from}`,
      ),
    );
  return fc.oneof(
    { arbitrary: grouped, weight: 4 },
    { arbitrary: sql`SELECT ${measure}, ${measure} ${from}`, weight: 2 },
    { arbitrary: sql`SELECT s.id, ${any("keys")}, ${any("values")} ${from}`, weight: 1 },
    {
      arbitrary: sql`SELECT s.id, s.amount ${from} ORDER BY s.amount ${pick("", "DESC")}, 1 LIMIT 5 ${maybe(pick("OFFSET 2"))}`,
      weight: 1,
    },
  );
});

/** Joins nested on either side, under conditions that the nulls of an outer join pass. */
export const nestedJoins = fc
  .tuple(fc.array(pick("", "LEFT", "LEFT", "RIGHT", "FULL"), { minLength: 3, maxLength: 3 }), fc.nat(2))
  .chain(([[first, second, third], shape]) => {
    const [items, refunds] = ["ON i.id = s.item_id", `${third} JOIN refunds r ON r.sale_id = s.id`];
    const from = [
      `groups g ${first} JOIN (items i ${second} JOIN (sales s ${refunds}) ${items}) ON g.id = i.group_id`,
      `groups g ${first} JOIN (items i ${second} JOIN sales s ${items}) ON g.id = i.group_id ${refunds}`,
      `(groups g ${first} JOIN items i ON g.id = i.group_id) ${second} JOIN (sales s ${refunds}) ${items}`,
    ][shape];
    const filter = fc.oneof(
      pick("i.name IS NULL", "coalesce(i.price, 0) < 9", "s.id IS NULL", "g.label IS DISTINCT FROM 'group 1'"),
      ...["i", "r", "g"].map((alias) => TABLES[alias].filters),
    );
    return sql`SELECT g.id, count(*), count(i.id), sum(s.amount), max(r.day) FROM ${pick(from)} WHERE ${filter} GROUP BY 1`;
  });

/** Conditions that keep no row, only hot or only cold rows, or some of both. */
const narrowing = fc.oneof(
  pick("s.id < 0", "s.shop = 1 AND s.id % 900 = 901", "s.channel ~ 'x'", "s.id = 7", "false", "true"),
  sql`s.day ${pick("<", ">")} ${day}`,
  TABLES.s.filters,
);

/** Aggregates of constants, also where a subquery, a union or an outer join stands between. */
export const constantQueries = (() => {
  const from = fc.oneof(
    sql`(SELECT *, ${pick("2", "0", "1.5", "NULL::int", "1 + 1", "length(current_date::text)")} AS c FROM sales) s`,
    pick(
      "sales s CROSS JOIN (SELECT 4 AS c) k",
      "sales s LEFT JOIN (SELECT id, 2 AS c FROM items WHERE price > 20) i(item, c) ON item = s.item_id",
      "sales s FULL JOIN (SELECT sale_id, 3 AS c FROM refunds) r ON r.sale_id = s.id",
      "days d(d) LEFT JOIN (SELECT *, 5 AS c FROM sales WHERE shop = 1) s ON s.day = d.d",
      "(SELECT *, 1 AS c FROM sales WHERE gift UNION ALL SELECT *, 2 FROM sales WHERE shop = 2) s",
      "sales s JOIN (SELECT max(1) AS c FROM refunds WHERE refund < 0) r ON true",
    ),
  );
  const filter = fc.oneof(
    pick("", "", "FILTER (WHERE c > 1)", "FILTER (WHERE false)"),
    sql`FILTER (WHERE ${narrowing})`,
  );
  const aggregate = fc.oneof(
    constantAggregate(pick("c", "c", "1", "coalesce(c, 7)")),
    pick("sum(s.amount)", "count(*)"),
  );
  const measure = sql`${aggregate} ${filter}`;
  const grouping = pick(
    ...[
      "",
      "",
      "",
      "HAVING count(*) = 0",
      "HAVING max(1) IS NULL",
      "GROUP BY c",
      "GROUP BY ()",
      "GROUP BY c + 1, s.gift",
    ],
    ...["GROUP BY ROLLUP (c)", "GROUP BY GROUPING SETS ((), (s.shop), ())", "GROUP BY CUBE (c, s.gift)"],
  );
  return fc.oneof(
    sql`SELECT ${measure} FROM ${from} WHERE ${narrowing} ${grouping}`,
    sql`SELECT ${measure}, ${measure} FROM ${from} WHERE ${narrowing} ${grouping}`,
    sql`SELECT ${pick("", "1", "DISTINCT 1", "NULL", "count(*) > 0 OR true")} FROM ${from} WHERE ${narrowing} ${grouping}`,
    sql`SELECT c, c IS NULL, ${measure} FROM ${from} WHERE ${narrowing} GROUP BY ${pick("c", "ROLLUP (c)")}`,
    sql`SELECT g.id, (SELECT ${measure} FROM ${from} WHERE ${narrowing} ${maybe(pick("AND s.shop = g.id"))}) FROM groups g`,
  );
})();

/** Sorts, groups and limits over the rows that a function in the select list gives. */
export const setFunctionQueries = (() => {
  const set = pick(
    ...["unnest(ARRAY[s.shop, s.quantity])", "generate_series(1, s.shop)", "generate_series(s.shop, 2) * -1"],
    ...[
      "jsonb_object_keys(s.extra)",
      "regexp_split_to_table(s.channel, 'e')",
      "unnest(string_to_array(s.channel, NULL))",
    ],
  );
  const from = sql`FROM sales s ${maybe(pick("JOIN items i ON i.id = s.item_id"))} WHERE ${narrowing}`;
  const page = pick("", "", "LIMIT 7", "LIMIT 5 OFFSET 3");
  return fc.oneof(
    sql`SELECT s.id, ${set} ${from} ORDER BY ${pick("1, 2", "2, 1", "2 DESC, 1")} ${page}`,
    sql`SELECT DISTINCT ${set} ${from} ${maybe(sql`ORDER BY 1 ${page}`)}`,
    sql`SELECT ${set}, count(*) ${from} GROUP BY 1 ${maybe(sql`ORDER BY 1 ${page}`)}`,
    sql`SELECT s.shop ${from} ORDER BY ${set}, 1 ${page}`,
    sql`SELECT count(*), count(DISTINCT v) FROM (SELECT s.id, ${set} ${from} ORDER BY 1, 2 ${page}) x(id, v)`,
    sql`SELECT generate_series(1, count(*) % 4), max(s.id) ${from} GROUP BY s.shop`,
    sql`SELECT ${set} ${from} ${pick("UNION", "INTERSECT")} SELECT ${set} FROM sales s WHERE id < 9`,
  );
})();

/** Joins to a subquery that keeps its first rows. Its order settles which those are. */
export const pagedJoins = (() => {
  const page = pick(
    "LIMIT 100",
    "LIMIT 1",
    "LIMIT 40 OFFSET 30",
    "OFFSET 200",
    "LIMIT 0",
    "FETCH FIRST 9 ROWS WITH TIES",
  );
  const paged = fc.oneof(
    sql`SELECT s.id, s.shop FROM sales s WHERE ${narrowing} ORDER BY ${pick("1, 2", "1 DESC, 2", "2, 1", "s.amount, 1")} ${page}`,
    sql`SELECT s.item_id, count(*) FROM sales s WHERE ${narrowing} GROUP BY 1 ORDER BY ${pick("1, 2", "2 DESC, 1")} ${page}`,
  );
  const filter = fc.oneof(
    pick("true", "y.id > 90", "y.id BETWEEN 20 AND 60", "y.gift"),
    sql`y.id > 50 AND y.day < ${day}`,
  );
  return fc.oneof(
    sql`SELECT count(*), sum(x.n), max(y.id) FROM (${paged}) x(id, n) ${pick("", "", "LEFT", "RIGHT")} JOIN sales y USING (id) WHERE ${filter}`,
    sql`SELECT count(*) FROM sales y WHERE y.id ${pick("IN", "NOT IN")} (SELECT id FROM (${paged}) x(id, n)) AND ${filter}`,
    sql`SELECT x.*, r.refund FROM (${paged}) x(id, n) JOIN refunds r ON r.sale_id = x.id WHERE r.refund > 45`,
  );
})();

/** Groups by the primary key of a table that is not offloaded, which lets the query name that table's other columns. */
export const dependentColumns = sql`
  SELECT i.name, 1, ${pick("count(*)", "sum(s.amount)", "array_agg(s.id ORDER BY s.id)")}
  FROM sales s JOIN keyed i ON i.id = s.item_id WHERE ${narrowing} AND ${TABLES.i.filters}
  GROUP BY i.id${pick("", ", 2", ", ROLLUP (s.shop)")}`;

const ZERO = "(SELECT count(*) FROM nothing)";

/** Queries that hold a value which would fail, in a place that no row reaches. */
function unreached(failing) {
  const [never, always] = [
    pick(
      "s.shop > 9",
      "s.channel = 'none'",
      `${ZERO} > 0`,
      "EXISTS (SELECT FROM nothing)",
      "1 = 0",
      "now() < '2000-01-01'",
    ),
    pick("s.shop < 9", "s.id IS NOT NULL", `${ZERO} = 0`, "NOT EXISTS (SELECT FROM sales WHERE id < 0)", "2 > 1"),
  ];
  const number = fc.oneof(
    sql`CASE WHEN ${never} THEN ${failing} ELSE s.shop END`,
    sql`CASE WHEN ${always} THEN s.quantity ELSE s.id + ${failing} END`,
    sql`CASE s.shop WHEN 9 THEN ${failing} ELSE 1 END`,
    sql`coalesce(s.id, ${failing})`,
  );
  const condition = fc.oneof(
    sql`${number} > 1`,
    sql`CASE WHEN ${never} THEN s.id > ${failing} ELSE s.gift END`,
    sql`(${always} OR s.id > ${failing})`,
    sql`(${never} AND s.id > ${failing} OR s.gift)`,
    sql`(${always} OR s.id IN (SELECT 1 / (id - 3) FROM items WHERE 1 / (id - 4) < 2))`,
  );
  const output = pick("count(*)", "s.id", "DISTINCT s.shop", "sum(s.amount)");
  const join = maybe(
    pick("JOIN items i ON i.id = s.item_id AND i.price > 9", "LEFT JOIN refunds r ON r.sale_id = s.id"),
  );
  return fc.oneof(
    sql`SELECT ${output} FROM sales s ${join} WHERE ${condition} AND ${narrowing}`,
    sql`SELECT ${output} FROM sales s ${join} WHERE ${condition}`,
    sql`SELECT sum(${number}), count(*) FILTER (WHERE ${condition}) FROM sales s ${join} ${maybe(pick("GROUP BY s.gift"))}`,
    sql`SELECT s.id FROM sales s ORDER BY ${number}, 1 LIMIT 3`,
    sql`SELECT count(*) FROM items i LEFT JOIN sales s ON s.item_id = i.id AND ${condition}`,
    sql`SELECT count(*) FROM (SELECT * FROM sales s WHERE ${condition} ORDER BY id LIMIT 50) x JOIN refunds ON sale_id = id`,
    sql`SELECT ${pick("max", "sum")}(s.id + ${failing}) ${pick("FROM sales s WHERE s.shop > 9", "FILTER (WHERE s.shop > 9) FROM sales s")}`,
    sql`SELECT s.shop FROM sales s WHERE s.id < 0 GROUP BY 1 HAVING count(*) > ${failing}`,
    sql`SELECT ${output} FROM sales s WHERE ${pick(`${ZERO} > 0`, "now() < '2000-01-01'")} AND s.id > ${failing}`,
    sql`SELECT ${output} FROM nothing n ${pick("", "LEFT")} JOIN sales s ON s.id = n.id AND s.shop > ${failing}`,
    sql`SELECT (SELECT count(*) FROM sales s WHERE s.id > ${failing}) FROM nothing`,
    sql`SELECT ${output} FROM sales s WHERE s.id > ${failing} LIMIT 0`,
    sql`SELECT count(*) FROM (SELECT *, 0 AS z FROM sales) s WHERE CASE WHEN z > 0 THEN s.id > 100 / z ELSE ${condition} END`,
  );
}

export const unreachedExpressions = unreached(
  pick(
    ...[`100 / ${ZERO}`, `ln(${ZERO})`, "1 / 0", "(SELECT min(name) FROM items)::int", "to_char(now(), 'Mon')::int"],
    ...["(SELECT max(id) FROM items) * 2000000000", "1 / (SELECT count(*) FROM sales WHERE id < 0)"],
  ),
);

/** Without the gateway, postgres_fdw itself runs these subqueries before it asks for a row. */
export const unreachedSubqueries = unreached(
  pick(
    "(SELECT id FROM items)",
    "(SELECT id FROM sales)",
    "(SELECT 1 / count(*) FROM nothing)",
    "(SELECT max(channel::int) FROM sales)",
  ),
);
