// Queries over several large tables, where what matters is how few rows travel each way.
import { afterAll, beforeAll, expect, test } from "vitest";
import { tier } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { gatewayCheck, viewsNoticed } from "./gateway.ts";
import { preprocessorCheck } from "./preprocessor.ts";
import { shopSql, tierBefore } from "./shop.ts";

let site, service, gateway, check;
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  for (const schema of ["plain", "shop"]) await site.rows(shopSql(schema, 20_000));
  for (const table of ["sales", "refunds"]) await tierBefore(site, `shop.${table}`, "2021-12-20");
  await site.rows("ANALYZE");
  gateway = await gatewayCheck(site, service, "plain", "shop_h, shop");
  check = (sql, expected) => gateway.check(sql, { doors: "gateway", level: "exact", ...expected });
});
afterAll(() => site.close());

const count = (from) => gateway.untouched.value(`SELECT count(*) FROM ${from}`).then(Number);

test("few hot rows are sent along, and the backend finishes the query", async () => {
  const { profiles, applied } = await check(
    `SELECT s.id, sum(r.refund) FROM sales s JOIN refunds r ON r.sale_id = s.id
     GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC, 1 LIMIT 3`,
    { rowsSent: 3 },
  );
  expect(profiles).toHaveLength(1);
  expect(applied).toContain("data movement of the hot rows of shop_h.sales");
});

test("a table's rows stay behind where another table's filter rules them out", async () => {
  const { profiles } = await check(
    `SELECT i.name, r.day, sum(s.amount) FROM sales s, refunds r, items i, groups g
     WHERE r.sale_id = s.id AND i.id = s.item_id AND g.id = i.group_id AND g.label = 'group 2' AND i.price < s.amount
     GROUP BY 1, 2`,
  );
  const moved = profiles[0].request.match(/item ''\d+/g);
  expect(moved).toHaveLength(await count("items i JOIN groups g ON g.id = i.group_id WHERE label = 'group 2'"));
});

test("EXISTS moves only the columns that join, and its own filter prunes files", async () => {
  const { profiles } = await check(
    `SELECT count(*) FROM sales s WHERE s.day < '2021-01-01'
     AND EXISTS (SELECT * FROM refunds r WHERE r.sale_id = s.id AND r.day > '2021-06-01' AND r.refund > 10)`,
    { rowsSent: 1, filesRead: 2 },
  );
  expect(profiles[0].request).toMatch(/unnest\('\{[\d,NUL]+\}'::integer\[\]\)/);
});

test("a join and filters that stand only in the branches of an OR are still pushed", () =>
  check(
    `SELECT sum(s.amount) FROM sales s, items i
     WHERE (i.id = s.item_id AND i.size = 'S' AND s.shop = 1) OR (i.id = s.item_id AND i.price > 30 AND s.shop = 2)`,
    { rowsSent: expect.toSatisfy((rows) => rows <= 60) },
  ));

test("a correlated aggregate is worked out once for each key that is asked about", async () => {
  const { applied, profiles } = await check(
    `SELECT i.id FROM items i WHERE i.size = 'M' AND i.price < (SELECT 0.2 * avg(amount) FROM sales WHERE item_id = i.id)`,
    { rowsSent: await count("items WHERE size = 'M'") },
  );
  expect(profiles).toHaveLength(1);
  expect(applied).toContain("a correlated subquery as the join with groups");
});

test("a small table's keys filter a subquery that runs for each of its rows", () =>
  check("SELECT i.id, (SELECT amount FROM sales WHERE id = i.id) FROM items i", {
    rowsSent: expect.toSatisfy((rows) => rows <= 30),
  }));

test("a correlated count, which is 0 and not null for no rows, stays a subquery", async () => {
  const { rows } = await check(
    "SELECT i.id FROM items i WHERE 1 > (SELECT count(*) FROM sales WHERE item_id = i.id AND item_id > 2 AND shop = 1)",
  );
  expect(rows).toHaveLength(2);
});

test.each([
  "sales s WHERE s.id IN (SELECT id FROM sales ORDER BY shop LIMIT 5000)",
  "sales s JOIN (SELECT id FROM sales GROUP BY id LIMIT 5000) picked USING (id)",
])("a LIMIT chooses among ties once, for both sides and all buckets: %s", async (from) => {
  const inBuckets = await preprocessorCheck(site, service, "plain", "shop_h, shop");
  await inBuckets.check(`SELECT count(*) FROM ${from}`);
  await gateway.check(`SELECT count(*) FROM ${from}`);
});

test("a value is worked out once for both sides, so its order need not settle it", async () => {
  const { applied, declined } = await gateway.decisionsOf(
    `/*+ tierline.data_movement=off */ SELECT count(*) FROM sales
     WHERE shop = (SELECT shop FROM sales GROUP BY 1 ORDER BY max(quantity) LIMIT 1)`,
  );
  expect(applied.join()).toContain("aggregation pushdown");
  expect(declined.filter((line) => line.endsWith("among ties"))).toEqual([]);
});

test("hot rows that no cold row can join stay behind, even if the statistics have not seen them", async () => {
  for (const table of ["orders", "lines"]) {
    await site.rows(`
      CREATE TABLE shop.${table} WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 100000) AS id;
      ANALYZE shop.${table}`);
    await tier(site, `shop.${table}`, "--offload-key", "id", "--less-than-value", "100001");
    await site.rows(`
      INSERT INTO shop.${table} SELECT generate_series(100001, 100010);
      CREATE TABLE plain.${table} AS SELECT generate_series(1, 100010) AS id`);
  }
  // With so many hot rows, one request for the whole join costs more.
  for (const schema of ["shop", "plain"])
    await site.rows(`INSERT INTO ${schema}.orders SELECT generate_series(200001, 300000); ANALYZE ${schema}.orders`);
  await viewsNoticed();
  const { profiles } = await gateway.check("SELECT count(*) FROM orders JOIN lines USING (id)");
  const fragments = profiles.filter(({ door }) => door === "gateway").map(({ request }) => request);
  expect(fragments.join()).toContain("unnest");
  expect(fragments.join()).not.toMatch(/\b100005\b/);
});

test("totals of one table under several conditions take one request, which sends a row for each", async () => {
  const totals = [0, 1, 2].map((shop) => `(SELECT avg(amount) FROM sales WHERE shop = ${shop})`);
  await check(`SELECT ${totals}`, { requests: 1, rowsSent: 3 });
});

test("rows that are joined in several places are sent once", async () => {
  await site.rows(
    "CREATE TABLE shop.weights AS SELECT n AS id, n % 7 + 0.25 AS factor FROM generate_series(1, 1500) n",
  );
  await site.rows("CREATE TABLE plain.weights AS TABLE shop.weights; ANALYZE shop.weights");
  const weighted = (table, key, value) =>
    `SELECT sum(${value} * factor) AS total FROM ${table} t JOIN weights w ON w.id = ${key} WHERE t.day < '2021-12-01'`;
  const { profiles } = await check(
    `SELECT sum(total) FROM (${weighted("sales", "t.id % 1500", "amount")} UNION ALL ${weighted("refunds", "sale_id % 1500", "refund")}) both_kinds`,
    { requests: 1 },
  );
  expect(profiles[0].request.match(/unnest/g)).toHaveLength(1);
});

test("hot rows that meet none of the cold rows' keys are left behind by a bitmap of those keys", async () => {
  // The codes are negative, null, or so far apart that they share bits. Only each hundredth scan has a parcel's.
  const code = (number) => `nullif((${number}::int8 - 40000) * 4000000007, 0) AS code`;
  for (const schema of ["plain", "shop"])
    await site.rows(`
      CREATE TABLE ${schema}.parcels AS SELECT n AS id, ${code("2 * n")}, n % 8 AS depot FROM generate_series(1, 40000) n;
      CREATE TABLE ${schema}.scans AS SELECT n AS id, ${code("2 * (n % 39999) + sign(n % 100)")} FROM generate_series(1, 70000) n`);
  await tier(site, "shop.parcels");
  await tier(site, "shop.scans", "--offload-key", "id", "--less-than-value", "10001");
  await site.rows("ANALYZE shop.scans");
  await viewsNoticed();
  const joined = (depots) =>
    `SELECT count(*), sum(s.id), sum(p.id) FROM parcels p JOIN scans s USING (code) WHERE p.depot ${depots}`;
  const { profiles } = await check(joined("= 4"), { requests: 2, rowsSent: 2 });
  expect(Math.max(...profiles.map(({ request }) => request.length))).toBeLessThan(15_000);
  await check(joined("% 8 = 9"));
});

test("keys that have the same text share no bitmap if other filters narrow them", async () => {
  for (const schema of ["plain", "shop"])
    await site.rows(
      `CREATE TABLE ${schema}.routes AS SELECT n * 8 + 4 AS id, n / 200 AS van FROM generate_series(0, 4999) n; ANALYZE ${schema}.routes`,
    );
  const delivered = (van) => `SELECT count(*) FROM routes WHERE van ${van} AND id IN (
    SELECT p.id FROM parcels p JOIN scans s ON s.code = p.code AND s.id > p.depot WHERE p.depot = 4)`;
  // A result that is placed early has the join filters worked out again.
  const early = "WITH early AS MATERIALIZED (SELECT count(*) FROM parcels)";
  await check(`${early} ${delivered("< 12")} UNION ALL ${delivered(">= 12")} UNION ALL TABLE early`);
});

test.each([
  ["integers", "id = ANY ('{KEYS}'::int[])"],
  ["integers past the column's type", "shop = ANY ('{KEYS,3,4000000000,-4000000000}'::bigint[])"],
  ["integers past a double", "id = ANY ('{KEYS,9007199254740993}'::bigint[])"],
  ["integers with a null", "(id = ANY ('{KEYS,NULL}'::int[])) IS NULL"],
  ["integers that are spelled oddly", "id = ANY ('{KEYS,007,+8, 9}'::int[])"],
  ["integers that no row has", "NOT item_id = ANY ('{KEYS}'::int[])"],
  ["decimals", "id = ANY ('{KEYS,7.0,8.5}'::numeric[])"],
])("a long list of %s", (_, condition) => {
  const keys = Array.from({ length: 3000 }, (_, index) => 100 + index * 7);
  return gateway.check(`SELECT count(*), sum(id) FROM sales WHERE ${condition.replace("KEYS", keys)}`, {});
});

test("a sum of nothing but -0 keeps its sign, and their average does not", async () => {
  const { rows } = await check(
    `SELECT weight = 0, sum(-weight), avg(-weight), sum(-weight) FILTER (WHERE shop = 9), sum(weight)
     FROM sales GROUP BY 1`,
  );
  expect(JSON.stringify(rows)).toContain('"-0"');
});
