import { afterAll, beforeAll, expect, test } from "vitest";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { gatewayCheck } from "./gateway.ts";
import { shopSql, tierBefore } from "./shop.ts";

let site, gateway;
beforeAll(async () => {
  site = await createSite();
  const service = await serve(site);
  for (const schema of ["plain", "shop"]) await site.rows(shopSql(schema, 30_000));
  for (const table of ["sales", "refunds"]) await tierBefore(site, `shop.${table}`, "2021-10-01");
  await site.rows("ANALYZE");
  gateway = await gatewayCheck(site, service, "plain", "shop_h, shop");
});
afterAll(() => site.close());

const TOP = "SELECT * FROM days ORDER BY name DESC, day LIMIT 12";
const LONG = "SELECT * FROM days ORDER BY name DESC, day LIMIT 600";
const RANKED = "SELECT * FROM (SELECT *, row_number() OVER (ORDER BY name DESC, day) n FROM days) r WHERE n <= 12";
const OF_DAY = "FROM sales s WHERE s.day = d.day";

test.each([
  `SELECT d.year, s.id FROM (${TOP}) d JOIN sales s USING (day)`,
  `SELECT d.year, s.id FROM (${RANKED}) d LEFT JOIN sales s USING (day)`,
  `SELECT id FROM sales WHERE day IN (SELECT day FROM days ORDER BY month, name, year, day - 1 LIMIT 12)`,
  `WITH top AS (${TOP}) SELECT s.id, (SELECT max(year) FROM top) FROM top JOIN sales s USING (day)`,
  `SELECT d.year, r.refund FROM (${TOP}) d JOIN sales s USING (day) JOIN refunds r ON r.sale_id = s.id`,
  `SELECT d.year, (SELECT json_agg(id ORDER BY id) ${OF_DAY})::text FROM days d ORDER BY name DESC, day LIMIT 12`,
])("only the partners of a limit's rows come back: %s", async (sql) => {
  await gateway.check(sql, { rowsSent: expect.toSatisfy((rows) => rows < 700) });
});

test.each([
  `SELECT d.day, (SELECT sum(amount) ${OF_DAY}) FROM (${LONG}) d`,
  `SELECT d.day, (SELECT id ${OF_DAY} ORDER BY amount, id LIMIT 1) FROM (${RANKED.replace("12", "600")}) d`,
  `SELECT d.day, ARRAY(SELECT id ${OF_DAY} ORDER BY id) FROM (SELECT * FROM days ORDER BY name, day DESC) d`,
  `SELECT d.day, x.* FROM (${LONG}) d LEFT JOIN LATERAL (SELECT count(*) ${OF_DAY}) x ON true`,
  `SELECT d.day, x.* FROM (${LONG}) d, LATERAL (SELECT id ${OF_DAY} ORDER BY amount, id LIMIT 2) x`,
])("sorted rows keep their order, and their subqueries take one request: %s", async (sql) => {
  const [expected, rows] = await gateway.both(sql);
  expect(rows).toEqual(expected);
  await gateway.check(sql, { requests: 1 });
});

test.each(["", "/*+ tierline.in_list_size=1 tierline.movement_size=1 */"])(
  "a limit that cuts through ties gives each of its rows all its partners %s",
  async (hint) => {
    const counts = new Map(await gateway.untouched.rows("SELECT day::text, count(*) FROM sales GROUP BY 1"));
    const rows = await gateway.hybrid.rows(`${hint} SELECT d.day::text, count(s.id)
      FROM (SELECT day FROM sales WHERE day IS NOT NULL GROUP BY 1 ORDER BY count(*) > 0 LIMIT 20) d LEFT JOIN sales s USING (day) GROUP BY 1`);
    expect(rows).toHaveLength(20);
    expect(rows).toEqual(rows.map(([day]) => [day, counts.get(day)]));
  },
);
