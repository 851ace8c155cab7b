import fc from "fast-check";
import { sql } from "../pushdown/random-sql.ts";
import { day } from "../rewrites/random-selects.ts";
import {
  COLUMNS,
  comparison,
  direction,
  filter,
  joinType,
  key,
  keyPair,
  match,
  maybe,
  measure,
  number,
  over,
  page,
  pick,
  relation,
  rows,
} from "./generated-relations.ts";

// Every query here succeeds and has one specified answer: orders are total where they matter, and no float is summed.

const source = sql`FROM ${relation("a")} WHERE ${filter("a")}`;

/** WITH queries that are read several times. */
export const withQueries = (() => {
  const materialized = pick("", "", "MATERIALIZED", "NOT MATERIALIZED");
  const w = sql`w${pick(COLUMNS)} AS ${materialized} (${rows})`;
  const readers = fc.oneof(
    sql`SELECT ${key("a")}, ${measure("b")} FROM w a ${joinType} w b ON ${match("a", "b")} WHERE ${filter("a")} AND ${filter("b")} GROUP BY 1`,
    sql`SELECT a.id, b.id, c.amount FROM w a, w b, w c WHERE ${match("a", "b")} AND c.id = b.id
      AND ${filter("a")} AND ${filter("c")} ORDER BY 1, 2 ${page}`,
    sql`SELECT a.id FROM w a WHERE ${filter("a")} AND a.amount ${comparison}
      (SELECT ${pick("avg(b.amount) * 1.2", "max(b.amount)")} FROM w b WHERE ${fc.oneof(filter("b"), match("a", "b"))})`,
    sql`SELECT 'a', ${measure("a")} FROM w a WHERE ${filter("a")} UNION ALL SELECT 'b', ${measure("b")} FROM w b WHERE ${filter("b")}
      ${maybe(pick("UNION ALL SELECT 'c', count(*) FROM w UNION ALL SELECT 'd', max(amount) FROM w WHERE quantity > 2"))}`,
    sql`SELECT count(*), sum(r.refund) FROM refunds r WHERE r.sale_id ${pick("IN", "NOT IN")} (SELECT id FROM w a WHERE ${filter("a")})
      ${pick("AND", "OR")} r.day < (SELECT max(day) FROM w b WHERE ${filter("b")})`,
  );
  return fc.oneof(
    sql`WITH ${w} ${readers}`,
    sql`WITH v${pick(COLUMNS)} AS ${materialized} (${rows}), w AS ${materialized}
      (SELECT * FROM v a WHERE ${filter("a")} ${maybe(pick("AND id IN (SELECT item FROM v)", "AND amount > (SELECT avg(amount) FROM v)"))}) ${readers}`,
    sql`WITH ${w}, yearly AS ${materialized} (SELECT item, extract(year FROM day) AS year, ${measure("w")} AS total FROM w GROUP BY 1, 2)
      SELECT x.item, x.total, y.total FROM yearly x ${joinType} yearly y ON x.item = y.item AND y.year = ${pick("2021", "x.year + 1")}
      WHERE ${pick("x.year = 2020", "x.year = 2020 AND y.total > x.total", "x.total > 0", "y.item IS NULL")}`,
    sql`SELECT ${pick("count(*)", "*")} FROM (WITH ${w} ${readers}) x`,
    // The inner query hides the outer one of the same name, and reads it.
    sql`WITH ${w} SELECT (SELECT count(*) FROM w), x.* FROM (WITH w AS ${materialized} (SELECT * FROM w a WHERE ${filter("a")}) ${readers}) x`,
    sql`SELECT g.id, (WITH ${w} SELECT count(*) FROM w WHERE quantity = g.id
      AND amount ${comparison} (SELECT ${pick("avg", "max")}(amount) FROM w)) FROM groups g`,
    sql`SELECT g.id, (WITH w AS (SELECT * FROM ${relation("a")} WHERE a.quantity = g.id) SELECT ${measure("w")} FROM w) FROM groups g`,
  );
})();

/** Set operations whose branches differ in type. */
export const setOperations = (() => {
  const operator = pick("UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL");
  const typed = fc.oneof(
    sql`SELECT ${pick("a.item", "a.quantity", "a.amount", "a.item::int8", "a.quantity * 1.25")}, ${pick("a.label", "a.label::varchar(3)", "a.label::char(4)", "'S'::text")} ${source}`,
    sql`SELECT ${pick("id", "price", "group_id")}, ${pick("size", "size::varchar", "'web'::varchar")} FROM items`,
    sql`SELECT ${measure("a")}, a.label ${source} GROUP BY 2`,
    sql`(SELECT a.item, a.label ${source} ORDER BY a.id ${page})`,
  );
  // A bare literal takes its type from the other branch, so it stands only beside a typed one.
  const untyped = fc.oneof(
    sql`SELECT ${pick("NULL", "'3'", "2.50", "sale_id % 9")}, ${pick("NULL", "'web'", "'S '")} FROM refunds WHERE day < ${day}`,
    pick("SELECT NULL, NULL", "SELECT '1', 'till'", "VALUES (1, 'S'), (2.5, 'web'), (NULL, NULL)"),
  );
  const pair = (operators) =>
    fc.oneof(
      sql`${typed} ${operators} ${typed}`,
      sql`${typed} ${operators} ${untyped}`,
      sql`${untyped} ${operators} ${typed}`,
    );
  const mixed = fc.oneof(
    pair(operator),
    sql`(${pair(operator)}) ${operator} ${typed}`,
    sql`${typed} ${operator} (${pair(operator)})`,
  );
  // Either of 1 and 1.0, or of 'S' and 'S ', may be the one that is kept, so the casts give both one spelling.
  const [n, t] = [pick("x.n::numeric(12,3)"), pick("rtrim(x.t)")];
  const condition = pick("true", "x.n > 2", "x.n IS NULL", "x.t = 'S'", "x.t <> 'web'", "x.n IN (1, 2.5, 5)");
  const alike = sql`SELECT a.item, ${pick("a.quantity", "a.id % 2", "NULL::int")} ${source}`;
  const narrowing = pick("INTERSECT", "EXCEPT");
  return fc.oneof(
    sql`${alike} ${narrowing} ${fc.oneof(sql`${alike} ${narrowing} ${alike}`, sql`(${alike} ${narrowing} ${alike})`)}`,
    pair(pick("UNION ALL")),
    sql`${alike} ${operator} ${alike} ${maybe(sql`${operator} ${alike}`)} ${maybe(sql`ORDER BY 1 ${direction}, 2 ${page}`)}`,
    sql`SELECT ${n}, ${t} FROM (${mixed}) x(n, t) WHERE ${condition} ${maybe(sql`ORDER BY 1 ${direction}, 2 ${page}`)}`,
    sql`SELECT ${t}, count(*), sum(${n}) FROM (${mixed}) x(n, t) WHERE ${condition} GROUP BY ${pick("1", "ROLLUP (1)")}`,
    sql`SELECT ${key("b")}, count(*), count(x.t) FROM (${mixed}) x(n, t) ${joinType} ${relation("b")} ON b.item = x.n WHERE ${condition} GROUP BY 1`,
    sql`SELECT b.id FROM ${relation("b")} WHERE (b.item, b.quantity) ${pick("IN", "NOT IN")} (${alike} ${operator} ${alike})`,
  );
})();

/** Window functions over rows, groups and grouping sets. */
export const windows = (() => {
  const partition = maybe(sql`PARTITION BY ${key("a")}`);
  const tied = sql`ORDER BY ${fc.oneof(key("a"), pick("a.amount", "a.day"))} ${direction}`;
  const total = sql`${tied}, a.id`;
  const exclusion = pick("", "", "", "EXCLUDE CURRENT ROW", "EXCLUDE TIES", "EXCLUDE GROUP");
  const bounds = pick(
    ...["UNBOUNDED PRECEDING", "BETWEEN 2 PRECEDING AND 1 FOLLOWING", "BETWEEN 3 PRECEDING AND 1 PRECEDING"],
    ...[
      "BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
      "BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
      "BETWEEN 5 FOLLOWING AND 2 FOLLOWING",
    ],
  );
  const aggregate = sql`${pick("count", "sum", "avg", "min", "max")}(${number("a")}) ${fc.oneof({ weight: 4, arbitrary: pick("") }, sql`FILTER (WHERE ${filter("a")})`)}`;
  const ranking = pick("rank()", "dense_rank()");
  const positional = pick(
    ...[
      "row_number()",
      "row_number()",
      "ntile(4)",
      "lag(a.amount)",
      "lead(a.quantity, 2)",
      "lag(a.item, 1, -1)",
      "lead(a.id, -1)",
    ],
    ...["lag(a.id, a.quantity::int)", "first_value(a.amount)", "last_value(a.item)", "nth_value(a.amount, 2)"],
  );
  const call = fc.oneof(
    sql`${fc.oneof(ranking, pick("percent_rank()", "cume_dist()"))} OVER (${partition} ${tied})`,
    sql`${positional} OVER (${partition} ${total})`,
    sql`${aggregate} OVER (${partition} ${maybe(tied)})`,
    sql`${fc.oneof(aggregate, positional)} OVER (${partition} ${total} ROWS ${bounds} ${exclusion})`,
    sql`${aggregate} OVER (${partition} ORDER BY ${pick("a.quantity", "a.amount")} ${direction} ${pick("RANGE", "GROUPS")} ${bounds} ${exclusion})`,
  );
  // Given a bare `key = 1`, PostgreSQL 15 does not sort by that key, though grouping sets make it null in some rows.
  const unequated = sql`FROM ${relation("a")} WHERE (${filter("a")}) IS TRUE`;
  const overGroups = keyPair("a").chain(([first, second]) => {
    const by = pick(
      "",
      `PARTITION BY ${first}`,
      `PARTITION BY grouping(${first}) + grouping(${second}), CASE WHEN grouping(${second}) = 0 THEN ${first} END`,
    );
    const grouping = pick(`${first}, ${second}`, `ROLLUP (${first}, ${second})`, `CUBE (${first}, ${second})`);
    return sql`SELECT ${pick(`${first}, ${second}`)}, ${ranking} OVER (${by} ORDER BY ${measure("a")} ${direction}) AS place,
      ${pick("sum", "avg", "count")}(${measure("a")}) OVER (${by}) AS total ${unequated} GROUP BY ${grouping}`;
  });
  return fc.oneof(
    sql`SELECT a.id, ${call}, ${call} ${source} ${maybe(sql`ORDER BY 2 ${direction}, 1 ${page}`)}`,
    sql`SELECT a.id, ${call}, ${call} ${source} ORDER BY 1 ${direction} LIMIT 25`,
    sql`SELECT x.id, x.result FROM (SELECT a.*, ${call} AS result ${source}) x
      WHERE x.result ${pick("<= 2", "= 1", "> 3", "IS NULL", "< x.amount")} AND ${filter("x")}`,
    sql`SELECT a.id, ${ranking} OVER sorted, ${aggregate} OVER part, ${positional} OVER (part ${total}) ${source}
      WINDOW part AS (${partition}), sorted AS (part ${tied})`,
    sql`SELECT ${key("b")}, count(*), max(x.result::numeric(14,4)) FROM (SELECT a.*, ${call} AS result ${source}) x
      ${joinType} ${relation("b")} ON ${match("x", "b")} WHERE ${filter("b")} GROUP BY 1`,
    overGroups,
    sql`SELECT * FROM (${overGroups}) x(first, second) WHERE ${pick("place <= 2", "total > 5", "first IS NULL", "second IS NOT NULL")}`,
  );
})();

/** Grouping sets, DISTINCT ON, VALUES and LATERAL. */
export const groupingsAndLaterals = (() => {
  const groupingSets = keyPair("a").chain(([first, second]) => {
    const both = `${first}, ${second}`;
    const sets = pick(
      ...[`ROLLUP (${both})`, `CUBE (${both})`, `${first}, ROLLUP (${second})`, `ROLLUP ((${both}))`],
      ...[`GROUPING SETS ((${first}), (${second}), (), ())`, `DISTINCT ROLLUP (${both}), ROLLUP (${first})`],
    );
    const having = pick("", "", "HAVING count(*) > 2", `HAVING grouping(${second}) = 1`, `HAVING ${first} IS NULL`);
    return sql`SELECT ${pick(`${both}, grouping(${both})`)}, ${measure("a")} ${source} GROUP BY ${sets} ${having}`;
  });
  const firstOfEach = key("a").chain(
    (
      distinct,
    ) => sql`SELECT DISTINCT ON (${pick(distinct)}) a.id, a.item, a.quantity, a.amount, a.label, a.day ${source}
      ORDER BY ${pick(distinct)} ${direction}, ${pick("a.amount", "a.day")} ${direction}, a.id`,
  );
  const values = pick(
    "(VALUES (1, 'web'), (2, 'S'), (2, NULL), (NULL, 'till')) v(n, t)",
    "(VALUES (1.0, 'Web'::varchar), (3, 'M'), ('5', 'it''s')) v(n, t)",
  );
  const lateral = fc.oneof(
    sql`SELECT ${measure("b")} FROM ${relation("b")} WHERE ${match("a", "b")} ${maybe(pick("GROUP BY b.label", "HAVING count(*) > 1"))}`,
    sql`SELECT b.amount FROM ${relation("b")} WHERE ${match("a", "b")} ORDER BY b.day ${direction}, b.id ${pick("", "LIMIT 1", "LIMIT 1", "LIMIT 3", "LIMIT 2 OFFSET 1")}`,
    pick(
      "SELECT a.amount * 2",
      "VALUES (a.item), (a.quantity)",
      "SELECT 1 WHERE a.quantity > 3",
      "SELECT a.item UNION SELECT a.quantity",
    ),
  );
  return fc.oneof(
    sql`${groupingSets} ${maybe(sql`ORDER BY 3, 1 ${direction}, 2 ${page}`)}`,
    sql`SELECT * FROM (${groupingSets}) x(first, second, level, total) WHERE ${pick("first IS NULL", "second IS NOT NULL", "level = 1", "total > 3")}`,
    fc.oneof(sql`${firstOfEach} ${maybe(page)}`, sql`SELECT x.id FROM (${firstOfEach}) x WHERE ${filter("x")}`),
    sql`SELECT v.n, v.t, ${measure("a")} FROM ${relation("a")} ${joinType} ${values}
      ON ${pick("v.n = a.quantity", "v.t = a.label", "v.n = a.item AND v.t <> a.label")} WHERE ${filter("a")} GROUP BY 1, 2`,
    sql`SELECT a.id, x.*, y.* FROM ${relation("a")}
      ${pick("JOIN", "LEFT JOIN")} LATERAL (SELECT count(*), coalesce(${measure("b")}, 0), ${pick("7", "a.item", "100 / nullif(count(*), 0)")}
        FROM ${relation("b")} WHERE ${match("a", "b")}) x(n, total, other) ON ${pick("true", "true", "x.n > 1")}
      ${pick("JOIN", "LEFT JOIN")} LATERAL (SELECT ${pick("max(c.id)", "jsonb_agg(jsonb_build_object('id', c.id) ORDER BY c.id)")}
        FROM ${relation("c")} WHERE ${fc.oneof(match("a", "c"), pick("c.quantity = x.n"))}) y ON true
      WHERE ${filter("a")} AND ${pick("true", "x.n = 0", "x.total > a.amount")}`,
    sql`SELECT a.id, (SELECT ${measure("b")} FROM ${relation("b")} WHERE ${filter("b")} AND ${pick(
      ...[
        "b.day < a.day",
        "b.day >= a.day AND b.day < a.day + interval '1 month'",
        "b.amount > a.amount AND b.item <> a.item",
      ],
      ...["b.quantity < coalesce(a.quantity, 4)", "(b.item < a.item OR b.day > a.day)"],
    )}) ${source}`,
    sql`SELECT a.id, x.n FROM ${relation("a")} ${pick("JOIN", "LEFT JOIN")} LATERAL (${lateral}) x(n) ON ${pick("true", "true", "x.n > 2")}
      WHERE a.id BETWEEN 1 AND 12`,
  );
})();

/** Quotients, averages and deviations, compared where PostgreSQL's last digit decides. */
export const quotients = (() => {
  const quotient = (alias) =>
    over(
      alias,
      ...[
        "@.amount / 3",
        "@.amount / -7",
        "@.quantity / 2",
        "(@.quantity - 4) / 3",
        "@.quantity / 6.0",
        "@.amount % 7",
      ],
      ...["@.amount / nullif(@.quantity, 0)", "@.quantity::numeric / nullif(@.item - 3, 0)", "1 / nullif(@.amount, 0)"],
      ...[
        "CASE WHEN @.quantity > 0 THEN @.item / @.quantity::numeric END",
        "CASE @.quantity WHEN 0 THEN 0 ELSE @.amount / @.quantity END",
      ],
      ...[
        "round(@.amount / 8, 2)",
        "(@.amount / 4)::numeric(9,2)",
        "(@.quantity / 2.0)::int",
        "trunc(@.amount / 3 * 3, 2)",
      ],
    );
  const tie = fc.oneof(
    sql`${pick("a.amount / 3 * 3", "a.amount / 7 * 7", "a.amount / 8 * 8", "a.amount / 3 + a.amount / 1.5")} ${comparison} a.amount`,
    sql`a.quantity / ${pick("3.0 * 3", "3 * 3", "0.7 * 0.7")} ${comparison} a.quantity`,
    sql`a.quantity::numeric / nullif(a.item, 0) ${comparison} ${pick("0.5", "1 / 3.0", "2.0 / 3", "0.33333333333333333333", "a.quantity * 1000.0 / (a.item * 1000 + 0.0 + (a.item = 0)::int)")}`,
    sql`${quotient("a")} ${comparison} ${fc.oneof(quotient("a"), pick("0", "0.5", "1", "-1"))}`,
  );
  const ratio = fc.oneof(
    sql`${pick("avg", "avg", "stddev_samp", "var_pop")}(${number("a")})`,
    sql`${pick("sum", "avg")}(${quotient("a")})`,
    pick(
      ...[
        "sum(a.amount) / nullif(sum(a.quantity), 0)",
        "sum(a.quantity) / nullif(count(*), 0)",
        "100 * avg(a.amount) / 3",
      ],
      ...["stddev_samp(a.quantity) / nullif(avg(a.quantity), 0)", "round(avg(a.amount), 2)"],
      ...[
        "CASE WHEN sum(a.quantity) > 0 THEN sum(a.amount) / sum(a.quantity) END",
        "sum(a.amount / a.quantity) FILTER (WHERE a.quantity <> 0)",
      ],
    ),
  );
  const groupTie = fc.oneof(
    sql`${ratio} ${comparison} ${fc.oneof(ratio, pick("1", "4", "4.5", "10 / 3.0"))}`,
    sql`avg(a.quantity) * count(a.quantity) ${comparison} sum(a.quantity)`,
    sql`avg(a.amount) ${comparison} ${pick("sum(a.amount) / nullif(count(a.amount), 0)", "max(a.amount)")}`,
    sql`${pick("1.2", "1.5", "2")} * avg(a.quantity) ${comparison} max(a.quantity)`,
  );
  return fc.oneof(
    sql`SELECT ${pick("a.id", "count(*), sum(a.amount)")} ${source} AND ${tie}`,
    sql`SELECT CASE WHEN ${tie} THEN 'yes' ELSE 'no' END, ${ratio} ${source} GROUP BY 1`,
    sql`SELECT a.id, ${quotient("a")} ${source} ORDER BY 2 ${direction}, 1 ${page}`,
    sql`SELECT ${key("a")}, ${ratio} ${source} GROUP BY 1 HAVING ${groupTie} ${maybe(sql`ORDER BY 2 ${direction}, 1 ${page}`)}`,
    sql`SELECT a.id ${source} AND ${tie} ORDER BY ${fc.oneof(quotient("a"), key("a"))} ${direction}, a.id ${page}`,
    sql`SELECT count(*), sum(b.id) FROM ${relation("a")} ${joinType} ${relation("b")} ON ${match("a", "b")} AND ${quotient("a")} ${comparison} ${quotient("b")}`,
    sql`SELECT count(*) FROM ${relation("a")} JOIN ${relation("b")} ON ${quotient("a")} = ${quotient("b")}`,
    sql`SELECT b.id, x.ratio FROM (SELECT a.item, ${ratio} AS ratio ${source} GROUP BY 1) x JOIN ${relation("b")}
      ON b.item = x.item AND ${pick("b.quantity", "b.amount")} ${comparison} ${pick("", "1.2 *", "1.5 *")} x.ratio`,
    sql`SELECT a.item, ${pick("sum(a.amount) * 100 / nullif(sum(sum(a.amount)) OVER (), 0)", "avg(avg(a.quantity)) OVER ()")},
      rank() OVER (ORDER BY ${ratio}) ${source} GROUP BY 1`,
  );
})();

/** Subqueries of every form and in every clause. The outer rows are few, as each may cost a request. */
export const subqueries = (() => {
  const correlation = fc.oneof(
    { weight: 3, arbitrary: match("a", "b") },
    pick("true"),
    sql`${match("a", "b")} AND ${pick("b.id <> a.id", "b.amount < a.amount", "a.quantity > 2")}`,
    pick("b.id < a.id", "b.day < a.day", "b.item IS NOT DISTINCT FROM a.item", "(b.item = a.item OR b.id = a.id)"),
  );
  const inner = sql`FROM ${relation("b")} WHERE ${correlation} AND ${filter("b")}`;
  const scalar = fc.oneof(
    sql`(SELECT ${fc.oneof(measure("b"), pick("count(*)", "count(*) + 1", "coalesce(sum(b.quantity), 0)", "1.2 * avg(b.amount)", "max(b.item) - a.item"))}
      ${inner} ${pick("", "", "", "HAVING count(*) <> 1", "GROUP BY ()")})`,
    sql`(SELECT b.quantity ${inner} ORDER BY b.amount ${direction}, b.id LIMIT 1)`,
    sql`(SELECT b.amount FROM ${relation("b")} WHERE b.id = a.item)`,
  );
  const [not, value] = [pick("", "NOT"), pick("a.item", "a.quantity", "a.amount", "0")];
  const column = pick("b.item", "b.quantity", "b.id", "DISTINCT b.quantity", "max(b.quantity)");
  const condition = fc.oneof(
    sql`${not} EXISTS (SELECT ${pick("", "*", "count(*)")} ${inner} ${pick("", "", "LIMIT 1", "OFFSET 1")})`,
    sql`${value} ${not} IN (SELECT ${column} ${inner})`,
    sql`${value} ${comparison} ${pick("ANY", "ALL")} (SELECT ${column} ${inner})`,
    sql`(a.item, a.quantity) ${not} IN (SELECT b.item, ${pick("b.quantity", "b.id % 9")} ${inner})`,
    sql`${value} ${comparison} ${scalar}`,
    sql`${not} EXISTS (SELECT FROM ${relation("b")} WHERE b.id = a.item AND ${fc.oneof(
      sql`${not} EXISTS (SELECT FROM ${relation("c")} WHERE ${match("a", "c")} AND c.id <> b.id)`,
      sql`b.quantity > (SELECT count(*) FROM ${relation("c")} WHERE ${match("a", "c")})`,
    )})`,
  );
  const outer = sql`FROM ${relation("a")} WHERE ${pick("a.id BETWEEN 1 AND 12", "a.id % 13 = 1", "a.id % 11 = 2")}`;
  return fc.oneof(
    { weight: 2, arbitrary: sql`SELECT a.id ${outer} AND ${condition}` },
    sql`SELECT ${measure("a")} ${outer} AND (${condition} ${pick("OR", "AND")} ${fc.oneof(condition, filter("a"))})`,
    sql`SELECT a.id ${outer} AND (${condition}) ${pick("IS NULL", "IS NOT TRUE", "IS FALSE")}`,
    sql`SELECT a.id, ${fc.oneof(scalar, condition)} ${outer} ${maybe(sql`ORDER BY 2 ${direction}, 1 ${page}`)}`,
    sql`SELECT sum(CASE WHEN ${condition} THEN a.id ELSE ${fc.oneof(scalar, pick("0"))} END) ${outer}`,
    sql`SELECT a.quantity, count(*) ${source} GROUP BY ${pick("1", "ROLLUP (1)")} HAVING ${measure("a")} ${comparison} ${pick("", "ANY", "ALL")}
      (SELECT ${measure("b")} FROM ${relation("b")} WHERE ${pick("true", "b.item = a.quantity", "b.quantity < a.quantity")})`,
  );
})();

/** Several totals of the same tables, each under its own conditions. */
export const totals = (() => {
  const sales = (alias) => `sales ${alias}(id, day, item, shop, quantity, amount, rate, gift, label)`;
  const tables = pick(
    `${sales("b")} WHERE true`,
    `${sales("b")}, items i WHERE i.id = b.item`,
    `${sales("b")}, ${sales("i")} WHERE i.id = b.item`,
  );
  return tables.chain((from) => {
    const other = from.includes("i.id") ? maybe(pick("AND i.id > 9", "AND i.id % 2 = 0")) : pick("");
    const total = sql`(SELECT ${measure("b")} AS n FROM ${pick(from)} AND ${filter("b")} ${other})`;
    return fc.oneof(
      sql`SELECT ${total}, ${total}, CASE WHEN ${total} > 20 THEN ${total} END`,
      sql`SELECT x.n, y.n, z.n FROM ${total} x, ${total} y ${joinType} ${total} z ON z.n = y.n`,
      sql`SELECT a.id FROM ${relation("a")} WHERE a.amount BETWEEN ${total} AND ${total}`,
      sql`${total} UNION ALL ${total}`,
    );
  });
})();

/** Joins of three to five relations, each to one of those before it. */
export const manyJoins = (() => {
  const joined = (alias, earlier) =>
    pick(...earlier).chain((partner) =>
      fc.oneof(
        sql`${joinType} ${relation(alias)} ON ${match(partner, alias)} AND ${filter(alias)}`,
        sql`${joinType} ${relation(alias)} ON ${pick(`${alias}.id = ${partner}.item`)} AND ${filter(partner)}`,
      ),
    );
  const table = pick(
    ...["items t ON t.id = a.item", "refunds t ON t.sale_id = a.id", "days t ON t.day = b.day AND t.year = 2020"],
    ...[
      "tags t ON t.item_id = b.item",
      "(items t JOIN groups g ON g.id = t.group_id AND g.label <> 'group 1') ON t.id = b.item",
    ],
    "(SELECT sale_id, sum(refund), 1 AS one FROM refunds GROUP BY 1) t ON t.sale_id = b.id",
  );
  const from = fc.oneof(
    sql`FROM ${relation("a")} ${joined("b", ["a"])} ${joined("c", ["a", "b"])} ${maybe(sql`${joinType} ${table}`)}
      ${maybe(sql`${joinType} sales e ON e.id = c.id`)} WHERE ${fc.oneof(filter("a"), filter("b"), filter("c"))}`,
    sql`FROM ${relation("a")} ${joinType} (${relation("b")} ${joined("c", ["b"])}) ON ${match("a", "b")} WHERE ${filter("c")}`,
    sql`FROM ${relation("a")}, ${relation("b")}, ${relation("c")}, refunds r
      WHERE ${match("a", "b")} AND ${match("b", "c")} AND r.sale_id = ${pick("a.id", "c.id")} AND (${filter("a")} ${pick("AND", "OR")} ${filter("c")})`,
  );
  const any = (part) => fc.oneof(part("a"), part("b"), part("c"));
  return fc.oneof(
    sql`SELECT count(*), ${any(measure)}, ${any(measure)} ${from}`,
    sql`SELECT ${key("a")}, ${fc.oneof(key("b"), key("c"))}, ${any(measure)} ${from} GROUP BY ${pick("1, 2", "1, 2", "ROLLUP (1, 2)")}`,
    sql`SELECT ${pick("", "DISTINCT")} a.id, b.amount, c.label ${from} ORDER BY 2 ${direction}, 1, 3 LIMIT 20`,
    sql`SELECT item, x.total, y.total, coalesce(y.one, 0) FROM (SELECT a.item, ${measure("a")} AS total ${source} GROUP BY 1) x
      ${joinType} (SELECT a.item, ${measure("a")} AS total, 1 AS one ${source} GROUP BY 1) y USING (item)
      ${joinType} (SELECT id AS item FROM items WHERE price > 9) i USING (item) WHERE ${pick("true", "item < 15", "y.total IS NULL")}`,
  );
})();

/** Queries that leave one read unfinished, and then start another or the same one again. */
export const unfinishedReads = (() => {
  const inner = sql`FROM ${relation("b")} WHERE ${filter("b")}`;
  // Which rows a LIMIT without an order keeps is open, so they are only counted.
  const some = sql`(SELECT ${pick("b.id", "DISTINCT b.label", "count(*) OVER (ROWS 1 PRECEDING)")} ${inner} LIMIT ${pick(1, 1, 3, 40)})`;
  const found = fc.oneof(
    sql`${pick("", "NOT")} EXISTS (SELECT ${inner})`,
    sql`(SELECT count(*) FROM ${some} x) ${pick("> 0", "= 3")}`,
    sql`${pick("3", "a.item")} ${pick("<", ">=")} ${pick("ANY", "ALL")} (SELECT b.quantity ${inner})`,
  );
  return fc.oneof(
    sql`SELECT ${measure("a")} ${source} AND (${found} ${maybe(sql`${pick("AND", "OR")} ${found}`)})`,
    sql`SELECT a.id, ${found} ${source} ORDER BY 1 ${page}`,
    sql`SELECT count(*) FROM ${some} x UNION ALL SELECT ${measure("a")} ${source}`,
    sql`SELECT ${key("a")}, count(*) FROM ${some} x, ${relation("a")} WHERE ${filter("a")} GROUP BY 1`,
    sql`SELECT count(*) FROM (SELECT FROM ${relation("a")} ${joinType} ${relation("b")} ON ${match("a", "b")}
      WHERE ${filter("a")} AND ${filter("b")} LIMIT ${pick(1, 5)}) x`,
    sql`WITH w${pick(COLUMNS)} AS MATERIALIZED (${rows})
      SELECT EXISTS (SELECT FROM w), (SELECT ${measure("a")} ${source}) ${maybe(pick(", (SELECT count(*) FROM w)"))}`,
  );
})();

/** Joins and EXISTS whose conditions have an OR, or more than equalities. */
export const unequalJoins = (() => {
  const across = fc.oneof(
    ...["id", "day", "amount", "quantity"].map(
      (column) => sql`${pick(`b.${column}`)} ${comparison} ${pick(`a.${column}`)}`,
    ),
    sql`a.amount ${comparison} b.amount`,
  );
  const further = fc.oneof(filter("a"), filter("b"), across, sql`(${across} OR ${filter("a")})`);
  const either = fc.oneof(
    sql`((${match("a", "b")}) OR (${match("b", "a")} ${maybe(sql`AND ${further}`)}))`,
    pick("b.id IN (a.item, a.quantity)", "a.item IN (b.item, b.id, b.quantity)"),
  );
  const joined = fc.oneof(
    sql`${relation("a")} ${joinType} ${relation("b")} ON ${match("a", "b")} AND ${further}`,
    sql`${relation("a")} ${pick("JOIN", "LEFT JOIN")} ${relation("b")} ON ${either} ${maybe(sql`AND ${further}`)}`,
  );
  const exists = sql`${pick("", "NOT")} EXISTS (SELECT FROM ${relation("b")}
    WHERE ${fc.oneof(match("a", "b"), pick("a.quantity = b.quantity", "true"))} AND ${across} ${maybe(sql`AND ${filter("b")}`)})`;
  return fc.oneof(
    sql`SELECT a.id, b.id, b.amount FROM ${joined} ${maybe(sql`WHERE ${filter("a")}`)}`,
    sql`SELECT ${key("a")}, count(*), ${measure("b")} FROM ${joined} GROUP BY 1`,
    sql`SELECT a.id FROM ${relation("a")} WHERE ${filter("a")} ${pick("AND", "OR")} ${exists}`,
    sql`SELECT a.id, ${exists} FROM ${relation("a")}`,
  );
})();
