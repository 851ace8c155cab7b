import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pushdownCheck, sessionOn, tier } from "../support/pushdown.ts";
import { watchServerLog } from "../support/server-log.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { gatewayCheck, gatewayUrl, viewsNoticed } from "./gateway.ts";
import { preprocessorCheck } from "./preprocessor.ts";

const cycle = (...values) => `(ARRAY[${values.map((value) => `'${value}'`)}])[1 + n % ${values.length}]`;

/** Past 900, rows have values that no cold row has. */
const tablesSql = (schema) => `
  CREATE SCHEMA ${schema};
  CREATE TABLE ${schema}.split AS
    SELECT n AS id, CASE WHEN n < 1000 THEN date '2020-01-01' + n ELSE '9999-12-31' END AS day, n % 4 AS shop,
      round((n % 2)::numeric, n % 3) AS rate, ${cycle("0", "-0", "1.5")}::float8 AS weight,
      ${cycle("1 day", "24 hours", "1 mon")}::interval AS span, CASE WHEN n > 900 THEN 0 ELSE 1 + n % 5 END AS divisor,
      ${cycle("S", "M", "S ")}::char(3) AS fixed, ${cycle("S", "M", "S ")}::varchar(3) AS varying,
      ${cycle("S", "M", "S ")}::bpchar AS ragged,
      ${cycle("a", "A", "ä", "z")} AS name, ${cycle("a", "A", "ä", "z")} COLLATE own.swedish AS swedish,
      n % 2 = 0 AS even, CASE WHEN n % 10 = 7 THEN 'none' ELSE '7' END AS code, n % 10 AS digit,
      ${cycle("a", "B")}::own.word AS word, (1 + n % 12)::own.positive AS positive,
      CASE WHEN n % 9 > 0 THEN timestamp '2020-03-01' + n * interval '1 hour' END AS seen,
      timestamptz '2020-03-01 00:00+00' + n * interval '1 hour' AS paid
    FROM generate_series(1, 1000) n;
  CREATE SEQUENCE ${schema}.turns;
  CREATE TABLE ${schema}.cold AS SELECT * FROM ${schema}.split WHERE id <= 300;
  CREATE TABLE ${schema}.local AS SELECT * FROM ${schema}.split WHERE id <= 4;
  CREATE TABLE ${schema}.keyed AS SELECT id, name FROM ${schema}.local;
  ALTER TABLE ${schema}.keyed ADD PRIMARY KEY (id);
  CREATE TABLE ${schema}.quotas AS
    SELECT n AS id, (CASE WHEN n > 90 THEN 1000 ELSE 7 END)::numeric AS quota FROM generate_series(1, 100) n;
  ANALYZE`;

let site, service, gateway, direct, loggedErrors;
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  await site.rows(`
    CREATE SCHEMA own;
    CREATE COLLATION own.swedish (provider = icu, locale = 'sv');
    CREATE DOMAIN own.word AS text COLLATE own.swedish;
    CREATE DOMAIN own.positive AS int NOT NULL CHECK (VALUE > 0);
    CREATE SCHEMA other;
    CREATE COLLATION other.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)`);
  for (const schema of ["plain", "app"]) await site.rows(tablesSql(schema));
  await tier(site, "app.split", "--offload-key", "day", "--older-than-date", "2022-01-01");
  await tier(site, "app.quotas", "--offload-key", "id", "--less-than-value", "80");
  await tier(site, "app.cold");
  gateway = await gatewayCheck(site, service, "plain", "app_h, app");
  loggedErrors = await watchServerLog(site);
  direct = pushdownCheck({ service, untouched: gateway.untouched, hybrid: await sessionOn(site, "app_h, app") });
});
afterAll(() => site.close());

test("a top-N whose later key is collated text sends only the rows that its first key allows", () =>
  gateway.check("SELECT id FROM split ORDER BY digit DESC, swedish, id LIMIT 5", { onDuckDb: { rowsSent: 73 } }));

const QUERIES = {
  "a key that tells equal values apart": [
    "SELECT DISTINCT rate, rate::text FROM split",
    "SELECT (rate + 1)::text, count(*) FROM split GROUP BY rate + 1, (rate + 1)::text",
    "SELECT weight::text, count(*) FROM split GROUP BY weight, weight::text",
    "SELECT span::text, count(*) FROM split GROUP BY span, span::text",
    "SELECT DISTINCT ON (rate) rate FROM split ORDER BY rate, scale(rate) DESC",
  ],
  "a window's partition that holds 0 and -0": [
    "SELECT DISTINCT ON (weight) weight, id FROM split ORDER BY weight, id",
    "SELECT weight, row_number() OVER (PARTITION BY weight ORDER BY id) FROM cold",
    "SELECT f.* FROM local l, LATERAL (SELECT id, weight FROM split WHERE weight = l.weight ORDER BY id LIMIT 3) f",
  ],
  "a function of a group's key": [
    "SELECT round(extract(epoch FROM seen)), count(*) FROM cold GROUP BY extract(epoch FROM seen) ORDER BY 1 LIMIT 3",
    "SELECT floor(digit * 0.1), count(*) FROM cold GROUP BY digit * 0.1 ORDER BY 1, 2 LIMIT 3",
    "SELECT scale(digit / 2.0), count(*) FROM cold GROUP BY digit / 2.0 ORDER BY 1, 2 LIMIT 9",
    "SELECT scale(rate), count(*) FROM cold WHERE id % 3 = 1 GROUP BY rate ORDER BY 1, 2 LIMIT 3",
    "SELECT k AND even, count(*) FROM (SELECT id > 3 AND shop = 2 k, even FROM cold) t GROUP BY k, even ORDER BY 1, 2 LIMIT 9",
    "SELECT k OR count(*) > 500 FROM (SELECT name ~ 'z' OR shop = 2 k FROM split) t GROUP BY k",
  ],
  "a subquery whose tie overflows in rows that do not reach it": [
    "SELECT CASE WHEN id < 3 THEN (SELECT id FROM split WHERE digit = l.id + 2147483644 ORDER BY id LIMIT 1) END FROM local l",
    "SELECT coalesce(nullif(id > 2, false), EXISTS (SELECT FROM split WHERE digit = l.id + 2147483644)) FROM local l",
  ],
  "a pattern, a unit or a zone that is in error only in rows that a join leaves out": [
    "SELECT count(*) FILTER (WHERE 'xy' LIKE CASE WHEN s.id > 900 THEN 'x\\' ELSE '%' END) FROM split s JOIN local l ON l.id + 0 = s.id",
    "SELECT max(date_part(CASE WHEN s.id > 900 THEN 'none' ELSE 'year' END, date '2020-01-01')) FROM split s JOIN local l ON l.id + 0 = s.id",
  ],
  "equal values that are stored differently": [
    "SELECT count(DISTINCT id) FROM cold GROUP BY ragged",
    "SELECT count(*) FROM (SELECT span FROM cold GROUP BY span) groups",
    `SELECT count(*) FROM (
       SELECT size FROM (SELECT fixed FROM cold UNION ALL SELECT 'S'::char(5) FROM cold) sizes(size) GROUP BY 1) groups`,
    "SELECT DISTINCT shop FROM split JOIN split rates(a, b, c, shop) USING (shop) WHERE a = 5",
  ],
  "keys of a partner that an outer join can leave out": [
    "SELECT a.id FROM local a LEFT JOIN (local b JOIN split s ON s.id = b.id) ON b.id = a.id WHERE b.name IS NULL",
    `SELECT a.id FROM local a LEFT JOIN local b ON b.id = a.id AND EXISTS (SELECT FROM split s WHERE s.id = b.id)
     WHERE b.name IS NULL`,
  ],
  "a boolean column that is a condition in two places": [
    "SELECT count(*) FROM local l LEFT JOIN split s ON s.id = l.id AND s.even WHERE s.even",
    "SELECT count(*) FROM (SELECT s.* FROM local l LEFT JOIN split s ON s.id = l.id AND s.even) j WHERE even",
  ],
  "a correlated subquery that would fail for keys that are not asked about": [
    "SELECT id FROM local l WHERE 5 < (SELECT max(code)::int FROM split WHERE digit = l.id)",
    "SELECT id FROM local l WHERE 5 < (SELECT max(digit) * 300000000 FROM split WHERE digit = l.id)",
    "SELECT id FROM local l WHERE 5 < (SELECT max(id) FROM split WHERE digit = l.id AND code::int > 0)",
    "SELECT id FROM local l WHERE 5 < (SELECT max(id) FROM split WHERE digit = l.id AND 10 / (digit - 7) < 0)",
  ],
  "a correlated subquery that would fail without the rows of keys that a join rules out": [
    "1000 / (SELECT count(*) FROM split WHERE digit = a.id)",
    "9 / CASE WHEN EXISTS (SELECT FROM split WHERE digit = a.id) THEN 1 ELSE 0 END",
    "ln((SELECT count(*) FROM split WHERE digit = a.id))",
    "(SELECT 1000 / count(*) FROM split WHERE digit = a.id)",
    "coalesce((SELECT min(code) FROM split WHERE digit = a.id), 'none')::int",
    "sqrt((SELECT count(*) FROM split WHERE digit = a.id) - 1)",
    "CASE WHEN EXISTS (SELECT FROM split WHERE digit = a.id) THEN 2 ELSE a.name::int END",
    "9000 / coalesce((SELECT sum(shop + 1) FROM split WHERE digit = a.id), 0)",
  ].map((value) => `SELECT a.id FROM local a JOIN local b ON b.id = a.shop WHERE b.even AND ${value} > 1`),
  "outer joins that the backend cannot plan": [
    `SELECT count(*), count(b.id) FROM cold a
     LEFT JOIN cold b ON a.id = b.id AND EXISTS (SELECT FROM cold c WHERE c.id = a.id + 200)`,
    `SELECT count(*) FROM cold a
     WHERE a.id < 4 AND EXISTS (SELECT FROM cold b FULL JOIN cold c ON b.id = c.id AND c.shop = a.shop WHERE b.id IS NULL)`,
  ],
  "a key that is spelled in two ways": ["SELECT shop / 2::int, count(*) FROM split GROUP BY shop / 2"],
  "grouping sets over a subquery's overlapping outputs": [
    "SELECT x, y, count(*) FROM (SELECT shop AS x, shop AS y FROM split) s GROUP BY ROLLUP (x, y)",
    "SELECT x + 1, y, count(*) FROM (SELECT shop AS x, shop + 1 AS y FROM split) s GROUP BY GROUPING SETS (x, y)",
  ],
  "an aggregate of the outer query": ["SELECT (SELECT count(l.id) FROM split s WHERE s.id = 5) FROM local l"],
  "hot values beyond the cold ones": [
    "SELECT count(*) FROM split WHERE extract(year FROM day) IN (2020, 9999)",
    "SELECT count(*) FROM split WHERE day IN ('2020-02-02', '9999-12-31')",
    "SELECT count(*) FROM quotas WHERE id < quota",
  ],
  "a division in rows that are left out": [
    "SELECT sum(100 / divisor) FROM split JOIN (VALUES (1), (2)) wanted(n) ON n = divisor",
    "SELECT 100 % divisor, count(*) FROM split WHERE sign(divisor) > 0 GROUP BY 1",
    "SELECT sum(mod(100, divisor)) FILTER (WHERE sign(divisor) > 0) FROM split",
  ],
  "an overflow in hot rows that are left out": [
    "SELECT sum(id * 2500000) FROM split JOIN (VALUES (1), (2)) wanted(n) ON n = divisor AND id < 800 + n",
    "SELECT sum(id * 2500000) FILTER (WHERE sign(id - 800) < 0) FROM split",
    "SELECT (id / 100 * 4000)::smallint, count(*) FROM split WHERE sign(id - 800) < 0 GROUP BY 1",
  ],
  "a value that fails where no row reaches it": [
    "SELECT count(*) FROM split WHERE CASE WHEN false THEN id > 1 / 0 ELSE even END",
    "SELECT count(*) FROM split WHERE shop = 9 AND id > 1 / (SELECT count(*) - 4 FROM local)",
    "SELECT count(*) FROM split WHERE shop < 9 OR id > 1 / (SELECT count(*) - 4 FROM local)",
    "SELECT count(*) FROM cold WHERE id > CASE WHEN shop = 9 THEN current_setting('no.such')::int ELSE 5 END",
    "SELECT sum(CASE WHEN z > 0 THEN id * (100 / z) ELSE 1 END) FROM (SELECT id, 0 AS z FROM split) s",
    "SELECT CASE WHEN shop = 9 THEN 1 / (SELECT count(*) - 4 FROM local) ELSE shop END, count(*) FROM split GROUP BY 1",
    "SELECT id, (SELECT 1 / (count(*) - 4) FROM local) FROM split WHERE id < 0 ORDER BY 2, 1 LIMIT 3",
    "SELECT count(*) FROM (SELECT id, (SELECT id FROM local) v FROM cold ORDER BY 1 LIMIT 0) x JOIN split USING (id)",
    "SELECT count(x.v) FROM (SELECT id, (SELECT id FROM local) v FROM cold WHERE shop = 9) x JOIN split USING (id)",
    "WITH w AS MATERIALIZED (SELECT id FROM split WHERE id > 1 / (SELECT count(*) - 4 FROM local)) SELECT * FROM w WHERE false",
  ],
  "a key whose subquery is written twice": [
    "SELECT shop + (SELECT max(id) FROM local), count(*) FROM split GROUP BY ROLLUP (shop + (SELECT max(id) FROM local))",
    "SELECT shop + (SELECT max(id) FROM cold), count(*) FROM split GROUP BY 1 ORDER BY shop + (SELECT max(id) FROM cold)",
    "SELECT DISTINCT shop + (SELECT max(id) FROM local) FROM split ORDER BY shop + (SELECT max(id) FROM local)",
  ],
  "a column that depends on a primary key": [
    "SELECT k.id, k.name, count(*) FROM split s JOIN keyed k ON k.id = s.digit GROUP BY 1",
    "SELECT k.name, 1, count(*) FROM split s JOIN keyed k ON k.id = s.digit GROUP BY k.id, 2",
    "SELECT k.name, count(*) FROM cold s JOIN keyed k ON k.id = s.digit GROUP BY k.id, ROLLUP (s.shop)",
    "SELECT k.name, string_agg(s.code, '' ORDER BY s.id) FROM cold s JOIN keyed k ON k.id = s.id GROUP BY k.id",
    "SELECT k.name, count(*) FROM (SELECT * FROM cold) s JOIN keyed k ON k.id = s.id GROUP BY k.id, random() > 2",
  ],
  "a fallback that selects no column": [
    "SELECT FROM cold WHERE upper(name) = 'Ä'",
    "SELECT 1 FROM split WHERE upper(name) = 'Ä' LIMIT 2",
    "SELECT EXISTS (SELECT * FROM split WHERE upper(name) = 'Ä' LIMIT 1)",
    "SELECT max(1) FROM split WHERE upper(name) = 'Ä'",
  ],
  "values and aggregates whose types cannot be asked for alone": [
    "SELECT count(*) FROM split WHERE (id, shop) = (SELECT 5, 1)",
    "WITH w AS MATERIALIZED (SELECT id FROM local) SELECT sum(s.id / 3.0), sum(w.id / 3.0) FROM split s JOIN w USING (id)",
    "SELECT (SELECT sum(s.id / 3.0 + l.id) FROM split s) FROM local l",
    "SELECT sum(a.id / 3.0), avg(b.rate / 3) FROM split a LEFT JOIN split b ON a.name ~ b.name AND a.id = b.id",
  ],
  "an aggregate that folds into a constant": [
    "SELECT * FROM (SELECT count(*) > 0 OR true FROM cold) x(b) GROUP BY b",
    "SELECT count(*) FROM (SELECT count(*) > 0 OR true FROM cold) x",
  ],
  "the greatest limit": ["SELECT id FROM split ORDER BY id LIMIT 9223372036854775807 OFFSET 995"],
  "a value with a collation": [
    "SELECT count(*) FROM split WHERE name <> current_user::text",
    "SELECT count(*) FROM split WHERE name = upper('a' COLLATE other.caseless)",
    "SELECT count(*) FROM split WHERE name < (SELECT swedish FROM local WHERE id = 2)",
  ],
  "a collation in a private schema": [
    "SELECT count(*) FROM split WHERE swedish > 'z'",
    "SELECT word || 'x', count(*) FROM cold GROUP BY 1 ORDER BY 1",
  ],
  "a request that is left before its end": [
    "SELECT count(*) FROM split WHERE EXISTS (SELECT FROM split WHERE name = 'a')",
    "WITH shops AS (SELECT DISTINCT shop FROM split) SELECT count(*) FROM split WHERE EXISTS (TABLE shops) AND EXISTS (SELECT FROM shops WHERE shop > 0)",
  ],
  "EXISTS that uses no column": [
    "SELECT EXISTS (SELECT FROM cold WHERE digit + shop = 77), EXISTS (SELECT FROM split WHERE digit + shop = 77)",
    "SELECT count(*) FROM split WHERE EXISTS (SELECT FROM (SELECT DISTINCT ON (shop) id FROM split ORDER BY shop, id) b)",
  ],
  "a set operation": [
    "SELECT count(*) FROM (SELECT name::char(2) FROM cold UNION SELECT 'a') t",
    "SELECT name::char(2) FROM cold INTERSECT SELECT 'a'::char(5)",
    "SELECT * FROM (SELECT divisor FROM split EXCEPT SELECT 0) t WHERE 100 / divisor > 20",
    "SELECT * FROM (SELECT divisor FROM split EXCEPT SELECT 0) t, LATERAL (SELECT 100 / divisor AS share) x WHERE share > 20",
    "SELECT n::numeric(4,1) FROM generate_series(1, 8) n INTERSECT SELECT digit FROM split",
  ],
  "a subquery's rows guard what is worked out of them": [
    "SELECT shop FROM cold WHERE id < 0 GROUP BY 1 HAVING count(*) > to_char(now(), 'Mon')::int",
    "SELECT shop FROM cold WHERE id < 0 GROUP BY 1 HAVING count(*) > (SELECT id FROM cold)",
    "WITH c AS (SELECT id, divisor FROM cold WHERE divisor / 2.0 > 0) SELECT count(*) FROM c a JOIN c b USING (id) WHERE 100 / a.divisor > 20",
    "SELECT (SELECT sum(s.id + 2147483000) FROM split s WHERE s.id = l.id) FROM local l",
    "SELECT CASE WHEN c < 0 THEN 1 / z END FROM (SELECT 0 z, count(*) c FROM split GROUP BY shop) t",
    "SELECT CASE WHEN c < 0 THEN 1 / z END FROM (SELECT 0 z, count(*) OVER () c FROM split WHERE id < 3) t",
    "SELECT CASE WHEN shop < 0 THEN 1 / z END FROM (SELECT DISTINCT 0 z, shop FROM split) t",
  ],
  "a subquery's columns keep their meaning": [
    "SELECT array_agg((SELECT sum(id) FROM split s WHERE s.digit = t.id)) FROM (SELECT id FROM local ORDER BY id DESC) t",
    "SELECT array_agg((SELECT sum(id) FROM split s WHERE s.digit = t.id) + place) FROM (SELECT id, row_number() OVER (ORDER BY id DESC) place FROM local) t",
    "SELECT (SELECT sum(k + l.id) FROM (SELECT 1 k FROM cold) t) FROM local l",
    "SELECT count(*) FROM (SELECT (id, seen) a, (id, seen) b FROM split) t WHERE a = b",
    'SELECT count(*) FROM (SELECT DISTINCT "*" FROM (SELECT shop "*", id FROM split) a) t',
    "SELECT x::text, n FROM (SELECT count(*) n FROM split) s, unnest(ARRAY(SELECT k FROM keyed k)) x",
    `SELECT min(name COLLATE "C") < min(swedish) FROM split`,
  ],
  "keys and frames that are spelled oddly": [
    "SELECT even, even, count(*) FROM split GROUP BY ROLLUP (1, 2)",
    "SELECT digit::int + 1, count(*) FROM split GROUP BY ROLLUP (digit + 1, digit)",
    "SELECT id, count(*) OVER (ORDER BY id ROWS BETWEEN 5 FOLLOWING AND 2 FOLLOWING) FROM cold",
  ],
  "a quotient of literals": ["2.0 / 3", "1 / 3.00", "-10000.0 / 7", "0.0001 / 30000", "9999 / 9999.0"].map(
    (quotient) => `SELECT max(id * (${quotient})), count(*) FILTER (WHERE digit > ${quotient}) FROM cold`,
  ),
  domains: [
    "SELECT b.positive, count(*) FROM cold a LEFT JOIN cold b ON a.id = b.id + 295 GROUP BY 1",
    "SELECT max(positive), sum(positive * 2) FROM split WHERE upper(name) = 'Ä'",
  ],
  "the greatest VARCHAR is text": [
    "SELECT count(*) FROM (SELECT max(varying) AS size FROM cold GROUP BY id) s WHERE size = 'S'::char(3)",
  ],
};

describe.each(Object.entries(QUERIES))("%s", (_, queries) => {
  test.each(queries)("%s", async (sql) => {
    await loggedErrors();
    await gateway.check(sql);
    await direct(sql);
    expect(await loggedErrors()).toEqual([]);
  });
});

test.each([
  ["count(*) FROM split WHERE $1 = '' OR id = $1::int", [""], ["7"]],
  ["count(*) FROM split WHERE $1 = 'all' OR day >= to_date($1, 'YYYY-MM-DD')", ["all"], ["2020-05-05"]],
  [
    "count(*) FROM split WHERE $1 = 'id' AND id = $2::text::int OR $1 = 'name' AND name = $2",
    ["name", "a"],
    ["id", "7"],
  ],
  [
    "count(*) FROM split WHERE CASE $1::text WHEN 'id' THEN id = $2::text::int ELSE name = $2 END",
    ["", "a"],
    ["id", "7"],
  ],
  ["count(*) FROM split WHERE id > coalesce($1, shop + 10 / $2)", [5, 0], [null, 2]],
  ["count(*) FROM split WHERE $1 = '' OR id > (SELECT max(id) FROM cold WHERE id < $1::int)", [""], ["9"]],
  ["sum(CASE WHEN $1 = 0 THEN 0 ELSE shop * (100 / $1) END) FROM split", [0], [5]],
  ["count(*) FROM split WHERE $1 = '' OR $1::int = 0 OR id < 100 / $1::int", [""], ["0"], ["5"], [null]],
])("a value fails only where its guard lets it be reached: %s", async (sql, ...lists) => {
  for (const values of lists) await gateway.check(`SELECT ${sql}`, { values, doors: "gateway" });
});

test.each([
  "SELECT count(*) FROM split WHERE id > 1 / (SELECT count(*) - 4 FROM local)",
  "SELECT count(*) FROM split WHERE shop = 1 OR id > (SELECT id FROM local)",
])("a value that a row reaches still fails: %s", (sql) => gateway.check(sql, { error: expect.stringMatching(/^2/) }));

test.each([
  "SELECT id FROM split WHERE id > 1 / (SELECT count(*) - 4 FROM local) LIMIT 0",
  "SELECT (SELECT count(*) FROM split WHERE id > (SELECT id FROM local)) FROM local WHERE id < 0",
  "SELECT count(*) FROM split WHERE shop < 9 OR id > (SELECT id FROM local)",
])("the preprocessor's route works out no value that is not reached: %s", async (sql) => {
  const { check } = await preprocessorCheck(site, service, "plain", "app_h, app");
  await check(sql);
});

test("a subquery that its condition does not need costs no rewrite", () =>
  gateway.check("SELECT count(*) FROM split WHERE EXISTS (SELECT count(*) FROM split) OR true", { doors: "gateway" }));

test("a volatile value is compared with a correlated aggregate once for each row", () =>
  gateway.check(
    "SELECT count(*) FROM local l WHERE nextval('turns') / 3 * 9 < (SELECT max(shop) FROM split WHERE even = l.even)",
  ));

test("a backslash in a string keeps the meaning that the session gives it, on the preprocessor's route too", async () => {
  const { both, check } = await preprocessorCheck(site, service, "plain", "app_h, app");
  await both("SET standard_conforming_strings = off");
  expect((await check(String.raw`SELECT count(*) FROM split WHERE name = '\141'`)).rows).toEqual([["250"]]);
});

test("a truncated null differs from no constant", () =>
  gateway.check("SELECT count(*) FROM split WHERE date_trunc('month', seen) <> '2020-03-15'", { level: "exact" }));

test.each([
  "SELECT *, id FROM split ORDER BY id LIMIT 3 OFFSET 2",
  "SELECT count(*) FROM split a LEFT JOIN (local b JOIN local c ON b.id = c.id) ON a.id = b.id",
])("a repeated name is no reason to run as written: %s", async (sql) => {
  const { applied } = await gateway.check(sql, { doors: "gateway" });
  expect(applied.join()).toMatch(/top-N|aggregation/);
});

test("keys in the hour that the clocks skip find their instants", async () => {
  await gateway.both(`
    BEGIN; SET LOCAL TIME ZONE 'America/New_York';
    CREATE TEMPORARY TABLE readings AS SELECT unnest('{2020-03-08 02:30, 2020-03-08 03:00}'::timestamp[]) AS clock`);
  const sql = "SELECT s.id FROM split s JOIN readings ON s.paid = clock WHERE clock > '2020-01-01'";
  await gateway
    .check(`/*+ tierline.data_movement=off */ ${sql}`, { level: "exact" })
    .finally(() => gateway.both("ROLLBACK"));
});

test("a prepared statement's literals keep the time zone that it was prepared in", async () => {
  const statement = { name: "early", text: "SELECT count(*) FROM split WHERE paid < '2020-03-05'" };
  const counts = async (url) => {
    const { client } = await sessionOn(site, url === site.url ? "plain" : "app_h", url);
    const before = await client.query(statement);
    await client.query("SET TIME ZONE 'Asia/Tokyo'");
    return [before.rows, (await client.query(statement)).rows];
  };
  expect(await counts(gatewayUrl(site))).toEqual(await counts(site.url));
});

test("literals beside a subquery in VALUES take the types of the columns that they are inserted into", async () => {
  await gateway.both("CREATE TEMPORARY TABLE counts (day date, n int)");
  const row = "('2020-01-01', (SELECT count(*) FROM split))";
  for (const rows of [row, `${row}, (NULL, 1)`]) await gateway.check(`INSERT INTO counts VALUES ${rows} RETURNING *`);
});

describe("names that are not PostgreSQL's own", () => {
  beforeAll(async () => {
    for (const [schema, from] of [
      ["plain", "plain"],
      ["app", "app_h"],
    ])
      await site.rows(`
        CREATE VIEW ${schema}.shops AS SELECT to_json(digit)::text AS name, count(*) FROM ${from}.split GROUP BY digit;
        CREATE FUNCTION ${schema}.to_json(int) RETURNS json RETURN '"mine"'::json;
        CREATE AGGREGATE ${schema}.first_value(int) (sfunc = int4pl, stype = int, initcond = '100');
        CREATE FUNCTION ${schema}.up_to(int, int) RETURNS SETOF int LANGUAGE sql AS 'SELECT generate_series(1, $2)';
        CREATE OPERATOR ${schema}.%%% (function = ${schema}.up_to, leftarg = int, rightarg = int)`);
    await viewsNoticed();
  });
  test.each([
    "SELECT * FROM shops",
    "SELECT first_value(digit) OVER (PARTITION BY digit), count(*) FROM cold GROUP BY digit",
    "SELECT count(*) FROM (SELECT digit %%% 2 FROM split) t",
    "SELECT count(*) FROM split WHERE EXISTS (SELECT FROM (SELECT (SELECT 1 AS id UNION SELECT 1)) q WHERE id = 1)",
  ])("%s", (sql) => gateway.check(sql));
});

test("a request on ONLY a view can fall back", () =>
  gateway.check("SELECT count(*) FROM ONLY split WHERE id < 500 AND id * (SELECT 3000000) > 900000000"));
