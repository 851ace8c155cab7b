import { afterAll, beforeAll, expect, test } from "vitest";
import { createSite } from "../support/site.ts";
import { splitShopCheck } from "./gateway.ts";

let site, gateway;
beforeAll(async () => {
  site = await createSite();
  gateway = await splitShopCheck(site);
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

const FEW = { rowsSent: expect.toSatisfy((rows) => rows < 40) };

test.each([
  "SELECT shop, count(*) FROM sales WHERE item_id > (SELECT id FROM items ORDER BY price DESC LIMIT 1 OFFSET 20) GROUP BY 1",
  "SELECT shop, count(*) FROM sales WHERE day < (SELECT day FROM sales ORDER BY id LIMIT 1) GROUP BY 1",
  "SELECT count(s), count(s.*), count(i) FROM items i LEFT JOIN sales s ON s.item_id = i.id + 10",
])("a value from a limit, or a count of whole rows, leaves the grouping to the backend: %s", (sql) =>
  gateway.check(sql, FEW),
);

test("a request that is too large falls back with the value that the hot side has used", async () => {
  // The planner expects one item, and finds 30.
  const sql = `/*+ tierline.movement_size=10 */ SELECT i.size, count(*) FROM sales s JOIN items i ON i.id + s.shop = s.item_id
    WHERE i.id * 2 = i.id + i.id AND s.day >= (SELECT day FROM days WHERE month > $1 ORDER BY name, day::text LIMIT 1) GROUP BY 1`;
  await gateway.check(sql, { values: [3], doors: "fdw" });
  expect((await gateway.rewriteOf(sql)).rewritten.sql.match(/ORDER BY days\w*\.name/g)).toHaveLength(1);
});

test("the rows of a recursive query filter cold rows, and its parameters reach it", () =>
  gateway.check(
    `WITH RECURSIVE tree (id) AS (SELECT $1::int UNION ALL SELECT i.id FROM tree JOIN items i ON i.id / 3 = tree.id)
     SELECT count(*), sum(amount) FROM sales WHERE item_id IN (SELECT id FROM tree)`,
    { values: [2], ...FEW },
  ));

test("an endless recursion is read only as far as the statement needs it", () =>
  gateway.check(`WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n)
    SELECT id, (SELECT count(*) FROM sales WHERE item_id = n.id) FROM n LIMIT 3`));

const PAIRS = "SELECT a.id, b.id FROM sales a JOIN sales b ON b.day = a.day";
const pageOfJoin = (where, order, limit = "LIMIT 30") =>
  `${PAIRS} WHERE ${where} ORDER BY ${order}, a.id, b.id ${limit}`;

test.each([
  [pageOfJoin("true", "a.id")],
  [pageOfJoin("a.id > 9000 AND b.gift", "a.id", "LIMIT 30 OFFSET 45")],
  [pageOfJoin("a.shop = 1", "a.amount DESC NULLS LAST", "LIMIT $1"), [25]],
  [pageOfJoin("true", "a.amount DESC")],
  [pageOfJoin("true", "a.paid NULLS FIRST")],
  ["SELECT a.id, sum(b.amount) FROM sales a JOIN sales b ON b.day = a.day GROUP BY 1 ORDER BY 1 LIMIT 10"],
  // The first rows have no partners.
  [pageOfJoin("a.id + b.shop > 500", "a.id")],
])("a page of a large join is tried on its leading table's first rows: %s", async (sql, values = undefined) => {
  await gateway.check(sql, { values });
  expect((await gateway.rewriteOf(sql)).rewritten.sql).toMatch(/LIMIT 1 OFFSET/);
});

test.each([[40], [0], [-1], [null]])("a page by row_number up to %s brings back no more rows than that", (last) =>
  gateway.check(
    "SELECT id, n FROM (SELECT id, row_number() OVER (ORDER BY amount DESC, id) n FROM sales) s WHERE n BETWEEN 21 AND $1",
    { values: [last], rowsSent: expect.toSatisfy((rows) => rows <= 40) },
  ),
);
