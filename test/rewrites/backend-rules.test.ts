import { afterAll, beforeAll, describe, expect, test } from "vitest";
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

const check = (sql, backendSql) => gateway.check(sql, { onDuckDb: { doors: "gateway", backendSql } });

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
