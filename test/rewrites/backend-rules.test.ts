import { DuckDBInstance } from "@duckdb/node-api";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { IS_DUCKDB } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { gatewayCheck } from "./gateway.ts";

const TABLES = ["people", "calendar", "regions", "visits"];

/** Some people have no visit and some have two rows. Some visits have no person. The calendar is far longer than the visits' days. */
const clubSql = (schema) => `
  CREATE SCHEMA ${schema};
  CREATE TABLE ${schema}.people AS
    SELECT n % 32000 AS id, 'name ' || n % 40 AS name, nullif(n % 7, 0) AS region, n % 3 AS level FROM generate_series(1, 32100) n;
  CREATE TABLE ${schema}.calendar AS SELECT n AS day, 1950 + n / 365 AS year, n % 365 / 31 AS month FROM generate_series(0, 36499) n;
  CREATE TABLE ${schema}.regions AS SELECT n AS id, 'region ' || n % 4 AS label FROM generate_series(1, 5) n;
  CREATE TABLE ${schema}.visits AS
    SELECT CASE WHEN n % 50 > 0 THEN n % 2999 * 11 END AS person, 18250 + n % 1095 AS day, n % 6 AS region,
      (nullif(n % 13, 0) / 4.0)::numeric(6,2) AS fee, round(n % 9 / 8.0, n % 3) AS rate
    FROM generate_series(1, 60000) n;
  ANALYZE ${TABLES.map((table) => `${schema}.${table}`)}`;

let site, gateway;
beforeAll(async () => {
  site = await createSite();
  const service = await serve(site);
  for (const schema of ["plain", "club"]) await site.rows(clubSql(schema));
  for (const table of TABLES) await site.tierline("offload", "-t", `club.${table}`, "-x");
  gateway = await gatewayCheck(site, service, "plain", "club_h");
});
afterAll(() => site.close());

const check = (sql, backendSql, route = { doors: "gateway" }) =>
  gateway.check(sql, { onDuckDb: { ...route, backendSql } });

const VISITS_GROUPED = /GROUP BY [^\n]*"v"\."person"[^\n]*\)\) AS "v"/;
const [grouped, ungrouped] = [expect.stringMatching(VISITS_GROUPED), expect.not.stringMatching(VISITS_GROUPED)];
const MEASURES = "count(*), count(fee), sum(fee), avg(fee), min(v.day), sum(rate), sum(fee * level), sum(level)";

describe("facts are grouped before a large table's texts are joined", () => {
  const joined = "visits v JOIN calendar c ON c.day = v.day JOIN people p ON p.id = v.person";

  test.each([
    `SELECT p.name, c.year, ${MEASURES} FROM ${joined} WHERE c.year IN (2000, 2001) GROUP BY 1, 2`,
    `SELECT p.name, r.label, sum(fee) FILTER (WHERE year = 2001), count(DISTINCT year)
     FROM ${joined} JOIN regions r ON r.id = p.region WHERE c.year BETWEEN 2001 AND 2002 GROUP BY 1, 2`,
    `SELECT p.name, sum(fee + c.month) FROM ${joined} WHERE c.year >= 2001 GROUP BY ROLLUP (p.name)`,
  ])("%s", (sql) => check(sql, grouped));

  test("not where that table's filter lets the backend skip rows", () =>
    check(`SELECT p.name, sum(fee) FROM ${joined} WHERE c.year IN (2000, 2001) AND p.level = 1 GROUP BY 1`, ungrouped));

  test("not for a measure of both sides' columns", () =>
    check(`SELECT p.name, sum(fee + level) FROM ${joined} WHERE c.year >= 2001 GROUP BY 1`, ungrouped));
});

describe("the side of a left join that nulls can fill is grouped first", () => {
  const joined = "people p LEFT JOIN visits v ON v.person = p.id";

  test.each([
    `SELECT p.name, ${MEASURES} FROM ${joined} GROUP BY 1`,
    `SELECT p.name, ${MEASURES} FROM ${joined} AND fee > 1 GROUP BY 1`,
    `SELECT p.id % 100, count(*), sum(CASE WHEN level = 1 THEN fee ELSE 2 END) FROM ${joined} GROUP BY 1`,
    `SELECT v.person IS NULL, count(*), max(fee), max(p.id) FROM ${joined} GROUP BY 1`,
  ])("%s", (sql) => check(sql, grouped));

  test.each(["sum(coalesce(fee, 1))", "count(coalesce(fee, 1))", "max(coalesce(v.day, 99999))"])(
    "not for %s, which has a value in a filled row",
    (measure) => check(`SELECT p.name, ${measure} FROM ${joined} GROUP BY 1`, ungrouped),
  );
});

describe("a calendar's year is hidden from DuckDB's estimates", () => {
  const HIDDEN = /coalesce\(\("c"\."year" = 2001\), FALSE\)/;
  const visitsIn = (when) =>
    `SELECT label, sum(fee) FROM visits v, calendar c, regions r WHERE c.day = v.day AND r.id = v.region AND ${when} GROUP BY 1`;

  test("where it keeps much of the facts", () => check(visitsIn("year = 2001"), expect.stringMatching(HIDDEN)));

  test("not where few are left", () => check(visitsIn("year = 2001 AND month = 3"), expect.not.stringMatching(HIDDEN)));
});

describe("no join tests every pair of rows where PostgreSQL would not", () => {
  const counts = (joined) => `SELECT level, count(*), count(p.id), count(v.day), sum(fee) FROM ${joined} GROUP BY 1`;
  const sides = (join, on) => counts(`(SELECT * FROM people WHERE id < 300) p ${join} visits v ON ${on}`);

  async function checkHashed(sql) {
    const { backendSql } = await gateway.check(sql);
    if (!IS_DUCKDB) return;
    const plan = await duckdb.runAndReadAll(`EXPLAIN (FORMAT json) ${backendSql}`);
    expect(new Set(plan.getRows()[0][1].match(/(HASH|NL|LOOP)_JOIN|CROSS_PRODUCT/g))).toEqual(new Set(["HASH_JOIN"]));
  }

  let duckdb;
  beforeAll(async () => {
    duckdb = await (await DuckDBInstance.create(":memory:", { disabled_optimizers: "deliminator" })).connect();
    return () => duckdb.closeSync();
  });

  test.each([
    ["LEFT JOIN", "v.person = p.id AND p.region > 2"],
    ["LEFT JOIN", "v.person = p.id AND (p.region IS NULL OR v.fee > p.region)"],
    ["LEFT JOIN", "(v.person = p.id OR v.region = p.id) AND v.fee > 2"],
    ["RIGHT JOIN", "v.person = p.id AND v.fee IS NULL"],
    ["FULL JOIN", "v.person = p.id AND p.region <> 2 AND v.fee > 1 AND v.region < p.region"],
    ["JOIN", "v.person = p.id OR v.region = p.id"],
    ["JOIN", "p.id IN (v.person, v.region)"],
  ])("%s ON %s", (join, on) => checkHashed(sides(join, on)));

  test.each([
    ["FULL JOIN", "v.person = p.id AND v.fee + p.region > 4"],
    ["LEFT JOIN", "v.person = p.id + 1 AND v.fee + p.region > 4"],
  ])("%s ON %s is left to PostgreSQL", (join, on) => check(sides(join, on), expect.not.stringContaining(join), {}));

  test("so is an EXISTS on a computed key and an OR", () =>
    check(
      `SELECT count(*) FROM people p WHERE EXISTS (SELECT FROM visits v WHERE v.person = p.id + 1 AND (v.fee > p.region OR p.level = 1))`,
      expect.not.stringContaining("EXISTS"),
      {},
    ));

  test.each([">", "<=", "<>"])("EXISTS with %s compares with each group's extremes", (operator) =>
    check(
      `SELECT a.region, count(*) FROM visits a
       WHERE NOT EXISTS (SELECT FROM visits b WHERE b.person = a.person AND b.fee ${operator} a.fee AND b.region < 2) GROUP BY 1`,
      expect.stringMatching(/(min|max)\("b"\."fee"\)/),
    ),
  );
});
