// A rewrite is chosen by estimates, and kept. These tables outgrow theirs between two runs of a statement.
import { expect, test } from "vitest";
import { useSite } from "../offload/tiers.ts";
import { answerOf, tier } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { gatewayCheck, viewsNoticed } from "./gateway.ts";
import { shopSql, tierBefore } from "./shop.ts";

let gateway;
const site = useSite(async () => {
  for (const schema of ["ref", "sh"]) await site.rows(shopSql(schema, 30_000));
  await tierBefore(site, "sh.sales", "2021-07-01");
  await tier(site, "sh.refunds");
  gateway = await gatewayCheck(site, await serve(site), "ref", "sh_h, sh");
  await viewsNoticed();
});

const moves = ({ profiles }) => profiles.some(({ request }) => request.includes("unnest("));

/** Runs the work on uncommitted changes to both sets of tables. An error would abort the transaction. */
async function after(change, work) {
  await gateway.both(`BEGIN; ${change}`);
  try {
    await work();
  } finally {
    await gateway.both("ROLLBACK");
    await gateway.both("VACUUM items");
  }
}

test("a rewrite does not wait for a lock on a table that the statement does not read", async () => {
  const holder = await site.connect();
  await holder.rows("CREATE TABLE public.unrelated (); ANALYZE pg_class");
  await holder.rows("BEGIN; LOCK public.unrelated");
  const { applied } = await gateway.check("SELECT size, count(*) FROM sales JOIN items i ON i.id = item_id GROUP BY 1");
  expect(applied).toContain("aggregation pushdown");
  await holder.rows("ROLLBACK");
});

const MORE_ITEMS = "INSERT INTO items SELECT n, 'new ' || n % 2, n % 5, n, 'M' FROM generate_series(31, 300) n";
const MIXED = "size, count(*), avg(quantity) FROM sales s JOIN items i ON i.id = item_id AND price < amount";

test.each([
  ["a grouping", `SELECT ${MIXED} GROUP BY 1`],
  ["an outer join", `SELECT ${MIXED.replace("JOIN", "LEFT JOIN")} GROUP BY 1`],
  ["cold rows alone", `SELECT ${MIXED} WHERE day < '2021-06-01' GROUP BY 1`],
  ["parameters", `SELECT ${MIXED} WHERE day > $1 AND channel || 'x' <> $2 GROUP BY 1`, ["2020-03-01", "it's \\"]],
  ["a bare count", "SELECT count(*) FROM sales JOIN items i ON i.id = item_id AND price < amount"],
  ["two hybrid views", `SELECT ${MIXED} JOIN refunds r ON sale_id = s.id AND refund > price GROUP BY 1`],
  [
    "a subquery",
    `SELECT n FROM generate_series(1, 3) n WHERE n * 90 < (SELECT max(count) FROM (SELECT ${MIXED} GROUP BY 1) g)`,
  ],
])("PostgreSQL makes the join once too many rows would move: %s", async (_, query, values = undefined) => {
  const sql = `/*+ tierline.movement_size=100 */ ${query}`;
  const before = await gateway.check(sql, { values });
  expect(moves(before), before.declined.join()).toBe(true);
  await after(MORE_ITEMS, async () => {
    expect(moves(await gateway.check(sql, { values }))).toBe(false);
  });
  expect(moves(await gateway.check(sql, { values }))).toBe(true);
});

test.each([
  ["TimeZone = 'Asia/Tokyo'", "day >= (timestamptz '2020-03-02 05:00' AT TIME ZONE 'UTC')::date"],
  ["DateStyle = 'ISO, DMY'", "day > '02/09/2020'::date"],
  ["IntervalStyle = sql_standard", "day > (date '2020-06-01' + interval '-1 month 20 days')::date"],
])("a cursor that falls back does not read its literals anew after SET %s", async (setting, condition) => {
  const sql = `SELECT /*+ tierline.movement_size=100 */ ${MIXED} WHERE ${condition} GROUP BY 1`;
  const declare = (name) => gateway.both(`DECLARE ${name} CURSOR FOR ${sql}`);
  // The rewrites are made, and kept, while the table is small.
  await after("SELECT", () => declare("kept").then(() => declare("changed")));
  await after(MORE_ITEMS, async () => {
    for (const name of ["kept", "changed"]) await declare(name);
    expect(await answerOf(gateway.hybrid, "FETCH ALL kept")).toEqual(
      await answerOf(gateway.untouched, "FETCH ALL kept"),
    );
    await gateway.both(`SET LOCAL ${setting}`);
    expect(await answerOf(gateway.hybrid, "FETCH ALL changed")).toEqual({
      error: "55000",
      message: "a setting has changed since the cursor was declared, and would change the meaning of its query",
    });
  });
});

test.each([
  ["past the size of a request", "repeat('x', 70000)", 1000],
  ["past it only once they are escaped", "repeat('\\', 20000)", 1000],
  ["past the size of a value in PostgreSQL", "(SELECT big FROM kept)", 1200],
])("a prepared statement outlives rows %s", async (_, name, rows) => {
  const text =
    "SELECT count(*), sum(price * quantity) FROM sales JOIN items i ON i.id = item_id AND name > channel WHERE shop < $1";
  const run = async ({ client }) => (await client.query({ name: "grown", text, values: [3] })).rows;
  expect(moves(await gateway.check(text, { values: [3] }))).toBe(true);
  expect(await run(gateway.hybrid)).toEqual(await run(gateway.untouched));
  const grow = `CREATE TEMPORARY TABLE kept AS SELECT repeat('x', 1000000) AS big;
    INSERT INTO items SELECT n, ${name}, 1, 1, 'M' FROM generate_series(1000, ${1000 + rows}) n`;
  await after(grow, async () => expect(await run(gateway.hybrid)).toEqual(await run(gateway.untouched)));
});

test("what is sent is worked out under the session's own settings, and not postgres_fdw's", async () => {
  const settings = `SET LOCAL DateStyle = German;
    CREATE FUNCTION dearest() RETURNS numeric STABLE LANGUAGE plpgsql AS 'BEGIN RETURN max(price) FROM items; END'`;
  await after(settings, async () => {
    await gateway.check(`SELECT ${MIXED} WHERE (date '2020-01-01' + i.id)::text LIKE '0%' GROUP BY 1`, {
      doors: "gateway",
    });
    await gateway.check("SELECT count(*) FROM sales WHERE amount < (SELECT dearest())", { doors: "gateway" });
  });
});

test("join keys that have grown long are not listed", async () => {
  await gateway.both("CREATE TEMPORARY TABLE wanted AS SELECT 'web' AS channel, true AS chosen; ANALYZE wanted");
  const sql = "/*+ tierline.data_movement=off */ SELECT count(*) FROM sales JOIN wanted USING (channel) WHERE chosen";
  const isListed = ({ profiles }) => profiles.some(({ request }) => request.includes("ANY"));
  expect(isListed(await gateway.check(sql))).toBe(true);
  await after("INSERT INTO wanted SELECT n || repeat('x', 700000), true FROM generate_series(1, 100) n", async () =>
    expect(isListed(await gateway.check(sql, { doors: "gateway" }))).toBe(false),
  );
});

test.each([
  ["shop, count(*)", "GROUP BY 1"],
  ["", "LIMIT 20000"],
])("a value that is too long for a request is compared by PostgreSQL: SELECT %s", async (list, rest) => {
  const sql = (length) => `SELECT ${list} FROM sales WHERE channel <> (SELECT repeat('x', ${length})) ${rest}`;
  const isSent = ({ profiles }) => profiles.some(({ request }) => request.includes("xxx"));
  expect(isSent(await gateway.check(sql(70)))).toBe(true);
  expect(isSent(await gateway.check(sql(70_000_000), { doors: "fdw" }))).toBe(false);
});

test.each([
  ["numeric", "1e60"],
  ["numeric", "'NaN'"],
  ["numeric", "'Infinity'"],
  ["numeric", "1e-50"],
  ["int8", "9223372036854775807 / 9"],
  ["float8", "'NaN'"],
])("a moved %s may turn out to be %s", async (type, value) => {
  await gateway.both(`DROP TABLE IF EXISTS factors; CREATE TEMPORARY TABLE factors AS
    SELECT n AS id, n::${type} AS factor, date '2020-05-01' AS since FROM generate_series(1, 3) n; ANALYZE factors`);
  const sql = "SELECT f.id, sum(factor * quantity) FROM sales JOIN factors f ON f.id = shop AND day > since GROUP BY 1";
  expect(moves(await gateway.check(sql))).toBe(true);
  await after(`UPDATE factors SET factor = ${value}, since = '-infinity' WHERE id = 2`, () => gateway.check(sql));
});

test("more columns move than a function takes arguments", async () => {
  const names = Array.from({ length: 120 }, (_, at) => `c${at}`);
  await gateway.both(
    `CREATE TEMPORARY TABLE wide AS SELECT 1 AS id, ${names.map((name) => `1 AS ${name}`)}; ANALYZE wide`,
  );
  const sums = names.map((name) => `max(${name})`);
  expect(moves(await gateway.check(`SELECT ${sums} FROM sales JOIN wide w ON w.id < amount`))).toBe(true);
});

test("a catalog without the fallback's function moves no rows, and says why", async () => {
  await site.rows("ALTER FUNCTION tierline.rows_of RENAME TO absent");
  const outcome = await gateway.check(`SELECT ${MIXED} GROUP BY 1`);
  await site.rows("ALTER FUNCTION tierline.absent RENAME TO rows_of");
  expect(moves(outcome)).toBe(false);
  expect(outcome.declined.join()).toContain("needs a newer catalog");
});
