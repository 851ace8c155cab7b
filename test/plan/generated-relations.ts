import fc from "fast-check";
import { sql } from "../pushdown/random-sql.ts";
import { day } from "../rewrites/random-selects.ts";

export const pick = fc.constantFrom;
export const maybe = (text) => fc.oneof(pick(""), text);
export const comparison = pick("=", "<>", "<", "<=", ">", ">=");
export const direction = pick("", "", "DESC", "NULLS FIRST", "DESC NULLS LAST");
export const page = pick("LIMIT 1", "LIMIT 7", "LIMIT 20", "LIMIT 5 OFFSET 3", "OFFSET 4");
export const joinType = pick("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN");

const salesFilter = fc.oneof(
  sql`s.day ${pick("<", ">=")} ${day}`,
  pick(
    "true",
    "s.shop <> 2",
    "s.gift",
    "s.amount > 30",
    `to_jsonb(s.channel) <> '"till"'`,
    "s.paid::date < '2020-09-01'",
  ),
);

const salesColumns = pick("s.id, s.item_id AS item, s.quantity, s.amount, s.channel AS label, s.day");
const ITEMS = "SELECT id, group_id, id % 4, price, size, date '2020-01-01' + id * 23 FROM items";
const refundsBySale = (id) =>
  `SELECT ${id}, sale_id % 30, count(*), sum(refund), 'till'::varchar, max(day) FROM refunds WHERE sale_id > 0 GROUP BY sale_id`;

export const COLUMNS = "(id, item, quantity, amount, label, day)";

/**
 * Queries that all give COLUMNS, so that any can stand under any node. `id` is unique and never null, so it makes an
 * order total. `amount` has one scale in each, so it does not matter which of two equal values is kept.
 */
export const rows = fc.oneof(
  { weight: 3, arbitrary: sql`SELECT ${salesColumns} FROM sales s WHERE ${salesFilter}` },
  sql`SELECT s.id, i.id, s.quantity, ${pick("s.amount", "i.price", "s.amount - i.price")}, ${pick("i.size", "i.name", "s.channel")}, s.day
    FROM sales s ${pick("JOIN", "LEFT JOIN")} items i ON i.id = s.item_id ${maybe(pick("AND i.price > 12", "AND i.size <> 'M'"))} WHERE ${salesFilter}`,
  sql`SELECT s.id, s.item_id, s.shop, s.amount, d.name, d.day FROM sales s, days d
    WHERE d.day = s.day AND ${pick("d.year = 2020", "d.year = 2021", "d.month < 7")}`,
  sql`SELECT s.item_id, s.item_id, ${pick("count(*)", "sum(s.quantity)")}, ${pick("sum", "max")}(s.amount), min(s.channel), max(s.day)
    FROM sales s WHERE s.item_id IS NOT NULL AND ${salesFilter} GROUP BY 1`,
  pick(ITEMS, refundsBySale("sale_id")),
  fc.oneof(
    sql`SELECT s.id, s.item_id, s.quantity, s.amount::numeric(9,1), s.channel, s.day FROM sales s WHERE ${salesFilter}
      UNION ${pick("", "ALL")} ${pick(refundsBySale("-sale_id"))}`,
    sql`SELECT ${salesColumns} FROM sales s ORDER BY ${pick("s.amount", "s.day")} ${direction}, s.id LIMIT 40`,
    sql`SELECT DISTINCT ON (s.item_id) ${salesColumns} FROM sales s ORDER BY s.item_id, s.day ${direction}, s.id`,
    sql`SELECT s.id, s.item_id, rank() OVER (PARTITION BY s.item_id ORDER BY s.day), s.amount, s.channel, s.day
      FROM sales s WHERE ${salesFilter}`,
  ),
);

/** An item of FROM that has COLUMNS under this alias. */
export const relation = (alias) =>
  fc.oneof(
    pick(`sales ${alias}(id, day, item, shop, quantity, amount, rate, gift, label)`),
    sql`(${rows}) ${pick(alias + COLUMNS)}`,
  );

/** One of these expressions, in which `@` stands for the alias. */
export const over = (alias, ...expressions) => pick(...expressions.map((text) => text.replaceAll("@", alias)));

export const filter = (alias) =>
  fc.oneof(
    pick("true"),
    sql`${over(alias, "@.day")} ${pick("<", ">=")} ${day}`,
    sql`${over(alias, "@.quantity", "@.item", "@.amount")} ${comparison} ${pick("1", "3", "5", "12.5")}`,
    over(
      alias,
      ...["@.item IS NULL", "@.amount IS NOT NULL", "@.item IN (1, 2, 3, 5, 8, 13)", "@.id % 2 = 0", "@.id < 0"],
      ...[
        "@.label IN ('web', 'S', 'Mon')",
        "@.label ~ '[eM]'",
        `to_jsonb(@.label) < '"u"'`,
        "extract(year FROM @.day) = 2021",
      ],
      ...["coalesce(@.quantity, 0) < 3", "(@.amount > 90 OR @.day IS NULL)", "@.amount BETWEEN 0 AND 60"],
    ),
  );

export const key = (alias) =>
  over(
    alias,
    ...["@.item", "@.quantity", "@.label", "@.id % 3", "extract(year FROM @.day)", "(@.amount > 50)"],
    ...["coalesce(@.quantity, -1)", "date_trunc('quarter', @.day)"],
  );

/** Two different keys. */
export const keyPair = (alias) => fc.uniqueArray(key(alias), { minLength: 2, maxLength: 2 });

export const number = (alias) =>
  over(alias, "@.amount", "@.amount", "@.quantity", "@.item", "@.amount * @.quantity", "coalesce(@.amount, 0.00)");

/** An aggregate that gives a number. */
export const measure = (alias) =>
  sql`${fc.oneof(
    pick("count(*)"),
    sql`${pick("sum", "sum", "avg", "count")}(${number(alias)})`,
    sql`${pick("sum", "min", "max", "stddev_samp")}(${over(alias, "@.amount", "@.quantity")})`,
    sql`count(DISTINCT ${key(alias)})`,
  )} ${fc.oneof({ weight: 4, arbitrary: pick("") }, sql`FILTER (WHERE ${filter(alias)})`)}`;

/** An equality that two relations can be joined or correlated by. */
export const match = (left, right) =>
  pick(
    `${left}.id = ${right}.id`,
    `${left}.item = ${right}.item`,
    `${left}.item = ${right}.id`,
    `${left}.day = ${right}.day`,
    `${left}.item = ${right}.item AND ${left}.quantity = ${right}.quantity`,
    `${left}.id = ${right}.id + 1`,
  );
