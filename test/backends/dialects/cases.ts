import { UTC } from "../../../rewrite/expressions/time-zone.ts";
import { splitStatement } from "../../../rewrite/place/statement.ts";
import { parseStatements } from "../../../rewrite/postgres/parse.ts";
import * as T from "../../../rewrite/types.ts";

const decimal = (precision, scale, varyingScale = false) => ({ kind: "decimal", precision, scale, varyingScale });
const TEXT = { kind: "text", collation: { ...T.BYTEWISE, caseMapping: "unicode" } };

/** Each column's type, and its bounds. */
const COLUMNS = {
  id: [T.INTEGER, "1", "9999"],
  big: [T.BIGINT],
  price: [decimal(8, 2), "-99.00", "99.00"],
  rate: [decimal(30, 10), "0.0000000001", "9.0000000000"],
  bare: [decimal(9, 3, true)],
  single: [T.REAL],
  weight: [T.DOUBLE],
  code: [TEXT],
  city: [TEXT],
  day: [T.DATE, "2020-01-01", "2021-12-31"],
  placed: [T.TIMESTAMP, "2020-01-01 00:00:00", "2021-12-31 00:00:00"],
  paid: [T.TIMESTAMPTZ, "2020-01-01 00:00:00+00", "2021-12-31 00:00:00+00"],
  clock: [T.TIME],
  gift: [T.BOOLEAN],
  token: [T.UUID],
  photo: [T.BYTES],
};

const TABLE = {
  version: "v",
  rows: 1000,
  distinct: {},
  columns: Object.entries(COLUMNS).map(([name, [type]]) => ({ name, field: name, declared: "", type, nullable: true })),
  bounds: Object.fromEntries(
    Object.entries(COLUMNS).map(([name, [, min, max]]) => [name, { min, max, nulls: 0, ascii: name === "code" }]),
  ),
};

/** Rows for those columns, in PostgreSQL. */
export const sampleTable = (schema) => `CREATE SCHEMA ${schema}; CREATE TABLE ${schema}.t AS
  SELECT n AS id, (nullif(n % 9, 0) * 3)::bigint AS big, (n * 1.25 - 20)::numeric(8,2) AS price,
    (n / 7.0)::numeric(30,10) AS rate, round(n / 8.0, n % 4) AS bare, (n % 5 / 4.0)::real AS single,
    (ARRAY['NaN', '1.5', '0.25', NULL, '-Infinity', '0', '7'])[1 + n % 7]::float8 AS weight,
    (ARRAY['a', '', 'X', NULL])[1 + n % 4] AS code, (ARRAY['it''s', 'a_xé', ' Köln ', 'a\\b', NULL])[1 + n % 5] AS city,
    date '2020-01-01' + n % 20 * 31 AS day, timestamp '2020-12-28' + n * interval '29:07:03.000001' AS placed,
    timestamptz '2020-02-28 00:00+00' + n * interval '7 hours' AS paid, time '23:00' + n * interval '1.5 s' AS clock,
    nullif(n % 3, 0) = 1 AS gift, ('ffffffff-0000-0000-0000-00000000000' || n % 2)::uuid AS token, int4send(n * 9999999) AS photo
  FROM generate_series(1, 40) n`;

export function split(sql, dialect) {
  const context = {
    locale: { defaultCollation: TEXT.collation, timeZone: () => UTC },
    table: () => TABLE,
    isFragment: true,
  };
  return splitStatement(parseStatements(sql)[0].SelectStmt, { ...context, dialect });
}

const FIELDS = ["year", "quarter", "month", "week", "day", "hour", "minute", "isoyear", "isodow", "doy"];
const UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"];
const values = (list) => `SELECT ${list} FROM t`;
const where = (condition) => `SELECT id FROM t WHERE ${condition}`;

/** Each line of the manual's table, and the statement that decides it. */
export const CASES = {
  "Every stored type": values("*"),
  "Comparisons, `AND`, `OR`, `NOT`, `IS NULL`": where(
    "(big <> 9007199254740993 OR NOT gift) AND price <= -1.5 AND day > '2020-05-05' AND id IS DISTINCT FROM big AND code IS NULL",
  ),
  "Comparisons of times, UUIDs and bytes": where(
    "paid >= '2020-03-01 00:00:00.000001+02' AND clock < '24:00' AND token = 'ffffffff-0000-0000-0000-000000000001' AND photo > '\\x00ff'",
  ),
  "Comparisons with `infinity`, BC or years past 9999": where("day < 'infinity'"),
  "Comparisons of floats, with NaN greatest": where("weight >= 'Infinity' AND single = weight AND single < real '0.1'"),
  "`IN` lists": where("id IN (1, 2, -3, 4) AND city IN ('it''s', 'a\\b', E'a\\nb')"),
  "`IN` on floats": where("weight IN (float8 '1.5', float8 'NaN')"),
  "`CASE`, `COALESCE`, `LEAST`": values("CASE WHEN gift THEN price ELSE 0 END, coalesce(city, code), least(id, 5)"),
  "Integer arithmetic": values("(id + 1) * -id - abs(id), id / 7, id % 7"),
  "Decimal arithmetic": values("price * price + 0.5, rate - price, price % 2"),
  "Rounded decimals and quotients": values("round(price, 1), floor(price / -3), price::int, price / 100.0"),
  "Products of over 12 decimal places": values("rate * rate"),
  "`double precision` arithmetic": values("weight * weight"),
  "`real` arithmetic": values("single + single"),
  "Integers as decimals, floats or text": values("id::numeric, id::float8, id::text"),
  "Decimals as floats": values("price::float8"),
  "Text functions": values(
    "city || code, length(city), octet_length(city), substr(city, 2, 3), btrim(city), replace(city, code, '-'), strpos(city, 'x')",
  ),
  "`LIKE`": where("city LIKE 'a\\_%'"),
  "`upper` and `lower` of ASCII text": values('upper(code), lower(code), upper(city COLLATE "C")'),
  "`upper` and `lower` of other text": values("upper(city)"),
  "`extract`, `to_char`": values(`${FIELDS.map((field) => `extract(${field} FROM placed)`)}, to_char(day, 'YYYY-MM')`),
  "`date_trunc`, and casts among dates": values(
    `${UNITS.map((unit) => `date_trunc('${unit}', placed)`)}, paid::date, day::timestamp`,
  ),
  "Date arithmetic": values("day + id, day - date '2020-01-01', placed + interval '1 month 90 minutes'"),
  "`GROUP BY`, `HAVING`, `FILTER`": `SELECT id % 2 + 1, count(*) FILTER (WHERE gift), count(DISTINCT city), sum(big), sum(bare),
    min(bare), bool_and(gift), bool_or(gift) FROM t GROUP BY id % 2 HAVING max(day) > '2020-02-02' ORDER BY sum(price)`,
  "`min`, `max` and `sum` of floats": values("min(weight), max(single), sum(weight)"),
  "`DISTINCT`, `ORDER BY`, `LIMIT`":
    "SELECT DISTINCT weight, id + 1 FROM t ORDER BY 1 DESC, 2 NULLS FIRST LIMIT 5 OFFSET 2",
  "Joins on equality": "SELECT a.id FROM t a JOIN t b ON b.id = a.id + 1 FULL JOIN t c ON c.day = b.day AND c.gift",
  "Outer joins without an equality": "SELECT a.id FROM t a LEFT JOIN t b ON b.id > a.id",
  "Joins to moved dimension rows": `SELECT d.name, sum(price) FROM t JOIN unnest('{1,2}'::int[], '{a,NULL}'::text[]) d (id, name)
    ON d.id = t.id GROUP BY 1`,
  "Subqueries, also correlated by equality": where(
    "id IN (SELECT big FROM t) AND NOT EXISTS (SELECT FROM t b WHERE b.big = t.id) AND price > (SELECT min(price) FROM t c WHERE c.day = t.day)",
  ),
  "Other correlated subqueries": where("EXISTS (SELECT FROM t b WHERE b.big > t.id)"),
};
