import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { answerOf } from "../support/pushdown.ts";
import { createSite } from "../support/site.ts";
import { splitShopCheck, viewsNoticed } from "./gateway.ts";
import { tierBefore } from "./shop.ts";

let site, gateway, check;
beforeAll(async () => {
  site = await createSite();
  gateway = await splitShopCheck(site);
  check = (sql, expected) => gateway.check(sql, { doors: "gateway", level: "exact", ...expected });
});
afterAll(() => site.close());

const checkOnDuckDb = (sql, { values, error, ...pushed }) =>
  gateway.check(sql, { values, error, onDuckDb: { doors: "gateway", level: "exact", ...pushed } });
const planOf = async (sql) => (await gateway.hybrid.rows(`EXPLAIN (ANALYZE, COSTS OFF) ${sql}`)).join("\n");
const hotScanOf = async (sql) => /Scan.* on sales (?:\w+ )?\((.*)\)/.exec(await planOf(sql))?.[1];
const coldCount = (where) =>
  gateway.untouched.value(`SELECT count(*) FROM sales s WHERE day < '2021-10-01' AND ${where}`).then(Number);
const stay = "/*+ tierline.data_movement=off */";

describe("join filter pulldown", () => {
  const sales = (where) => `${stay} SELECT s.id, d.name FROM sales s JOIN days d ON d.day = s.day WHERE ${where}`;

  test("keys become a list and a range, and prune partitions", async () => {
    const { profiles } = await check(sales("d.year = 2020 AND d.name = 'Mon'"), {
      rowsSent: await coldCount("day < '2021-01-01' AND extract(isodow FROM day) = 1"),
      filesRead: 1,
    });
    expect(profiles[0].request).toMatch(/s.day BETWEEN '2020-01-06'::date AND '2020-12-28'::date AND s.day = ANY/);
  });

  test("keys without gaps, or too many, become a range alone", async () => {
    for (const sql of [sales("d.year = 2020"), `/*+ tierline.in_list_size=10 */ ${sales("d.name = 'Mon'")}`]) {
      expect((await check(sql)).profiles[0].request).toMatch(/s.day BETWEEN '[\d-]+'::date AND '[\d-]+'::date$/);
    }
  });

  test("no keys, no scan", () => check(sales("d.year = 1999"), { doors: "", level: "none" }));

  test("through a snowflake, a semi join and a composite key", async () => {
    const grouped = "item_id IN (SELECT i.id FROM items i, groups g WHERE g.id = i.group_id AND label = 'group 1')";
    await check(
      `${stay} SELECT s.id FROM sales s, items i, groups g WHERE i.id = s.item_id AND g.id = i.group_id AND label = 'group 1'`,
      { rowsSent: await coldCount(grouped) },
    );
    await check(`${stay} SELECT id FROM sales WHERE ${grouped}`, { rowsSent: await coldCount(grouped) });
    const tagged = "EXISTS (SELECT FROM tags t WHERE t.item_id = s.item_id AND t.tag ~ '1')";
    await check(`${stay} SELECT id FROM sales s WHERE ${tagged}`, { rowsSent: await coldCount(tagged) });
    await check(
      `${stay} SELECT s.id FROM sales s JOIN items i ON i.id = s.item_id AND i.group_id = s.shop WHERE i.name = 'item ''9'`,
      {
        rowsSent: await coldCount("item_id = 9 AND shop = (SELECT group_id FROM items WHERE id = 9)"),
      },
    );
  });

  test("an offloaded partner's keys are found in the backend", async () => {
    const { applied } = await check(
      "SELECT s.channel, s.paid, s.weight, s.amount, r.refund FROM sales s JOIN refunds r ON r.sale_id = s.id WHERE r.refund > 89",
      { doors: expect.stringContaining("gateway") },
    );
    expect(applied).toContain("join pushdown of s, r");
    const outer = await check(
      "SELECT s.id, r.refund FROM refunds r LEFT JOIN sales s ON r.sale_id = s.id WHERE r.refund > 89",
      { doors: expect.stringContaining("gateway") },
    );
    expect(outer.applied).toContain("join pushdown of r, s");
    expect(outer.rowsSent).toBeLessThan(300);
  });

  test("the kept side of an outer join is not filtered", async () => {
    const { applied } = await check(
      "SELECT d.year, count(*) FROM sales s LEFT JOIN days d ON d.day = s.day AND d.year = 2020 GROUP BY 1",
    );
    expect(applied.join()).not.toMatch(/join filter/);
  });
});

describe("aggregation pushdown", () => {
  test.each([
    ["SELECT count(*), count(amount), sum(amount), avg(amount), min(paid), max(channel), bool_or(gift) FROM sales", 1],
    [
      "SELECT variance(amount), stddev(quantity), var_pop(rate), stddev_pop(amount), avg(rate), sum(rate), avg(weight) FROM sales",
      1,
    ],
    ["SELECT shop, sum(amount * quantity) FILTER (WHERE gift) FROM sales GROUP BY shop HAVING count(*) > 10", 4],
    ["SELECT count(DISTINCT shop), count(DISTINCT gift) FROM sales", 12],
    ["SELECT shop, gift, grouping(shop, gift), count(*) FROM sales GROUP BY CUBE (shop, gift)", 12],
    ["SELECT shop, rank() OVER (ORDER BY sum(amount)) FROM sales GROUP BY shop", 4],
    ["WITH t AS (SELECT quantity % 2 AS odd, sum(amount) AS total FROM sales GROUP BY 1) SELECT max(total) FROM t", 3],
    [
      "SELECT i.name, count(s.id), count(*) FROM items i LEFT JOIN sales s ON s.item_id = i.id AND s.gift GROUP BY i.id",
      34,
    ],
    ["SELECT extra, count(*) FROM sales GROUP BY extra", 3],
    ["SELECT DISTINCT shop, channel FROM sales", 16],
  ])("%s", (sql, rowsSent) => check(sql, { rowsSent }));

  test("the backend groups by bare columns before it computes or joins", async () => {
    const twice = { backendSql: expect.stringMatching(/GROUP BY[^\n]*\)\) AS .sales./i) };
    const measures =
      "count(*), count(amount), sum(rate), avg(quantity), min(channel), max(amount * 2), sum(weight) FILTER (WHERE day > '2020-05-05')";
    await check(`SELECT date_trunc('month', day), ${measures} FROM sales GROUP BY 1`, twice);
    await check(
      `SELECT ${measures}, count(DISTINCT day) FROM sales WHERE to_char(day, 'D') <> '1' AND day < '2021-10-01'`,
      twice,
    );
    await check(
      "SELECT shop + 1, sum(CASE WHEN gift THEN amount ELSE 0 END), sum(shop * rate), bool_or(shop > 1) FROM sales GROUP BY 1",
      twice,
    );
    await check(
      "SELECT g.label, sum(s.amount * i.price), count(*) FROM sales s, items i, groups g WHERE i.id = s.item_id AND g.id = i.group_id AND s.day < '2021-10-01' GROUP BY 1",
    );
  });

  const COLD = "s.day < '2021-10-01'";
  const groupsSalesFirst = /GROUP BY[^\n]*\)\) AS .s.,/i;

  test("it does so within a subquery too, and for a measure that a joined table's column chooses", () =>
    check(
      `SELECT max(mondays), min(mondays), sum(others) FROM (
         SELECT d.year, sum(CASE WHEN d.name = 'Mon' THEN s.amount END) AS mondays,
                sum(CASE d.month WHEN 1 THEN s.rate WHEN 2 THEN d.year * 1.5 ELSE 0 END) AS others
         FROM sales s JOIN days d ON d.day = s.day WHERE ${COLD} GROUP BY 1) years`,
      { backendSql: expect.stringMatching(groupsSalesFirst) },
    ));

  test("it does not where a joined table's filter lets the backend skip rows", () =>
    check(
      `SELECT r.refund, count(*) FROM sales s JOIN refunds r ON r.day = s.day
       WHERE ${COLD} AND r.day < '2021-10-01' AND r.sale_id < 50 GROUP BY 1`,
      { backendSql: expect.not.stringMatching(groupsSalesFirst) },
    ));

  test.each([COLD, `${COLD} AND quantity * 2 = 7`])("grouping sets are made of the finest groups: %s", (where) =>
    checkOnDuckDb(
      `SELECT shop + 1, gift, grouping(gift), count(*), count(amount) FILTER (WHERE quantity > 3), sum(amount),
              min(channel COLLATE "C"), bool_or(quantity > 7)
       FROM sales s WHERE ${where} GROUP BY CUBE (shop + 1, gift) HAVING count(quantity) <> 5`,
      { backendSql: expect.stringContaining("finest__groups") },
    ),
  );

  test("a measure that the backend cannot work out is weighted by counts", async () => {
    await check("SELECT sum(quantity / 7.0), avg(round(rate, 1)) FROM sales", {
      rowsSent: expect.toSatisfy((rows) => rows < 1500),
    });
  });

  test.each([
    ["SELECT variance(weight) > 0 FROM sales", /has no partial form/],
    ["SELECT cardinality(array_agg(shop)) FROM sales", /has no partial form/],
    ["SELECT count(*) FROM sales WHERE random() < 2", /random is not pushed/],
    [`${stay} SELECT sum(amount) FROM sales GROUP BY id, paid`, /would leave about/],
  ])("declines %s", async (sql, reason) => {
    expect((await gateway.check(sql)).declined.join("\n")).toMatch(reason);
  });
});

describe("a subquery that stays in PostgreSQL reads only its outer row's partners", () => {
  const ofDay = "FROM sales s WHERE s.day = d.day";

  test.each([
    `SELECT d.day, (SELECT amount ${ofDay} AND s.id = 1 + d.month) FROM days d`,
    `SELECT d.day, ARRAY(SELECT rate ${ofDay} ORDER BY s.id) FROM days d`,
    "SELECT d.day, (SELECT max(amount) FROM sales s WHERE s.day = d.day - 1) FROM days d",
    "SELECT d.day, (SELECT amount FROM sales s WHERE s.id = d.month + 1) FROM days d",
    "SELECT d.day, (SELECT i.name FROM sales s LEFT JOIN items i ON i.id = s.item_id + s.weight WHERE s.id = d.month) FROM days d",
    `SELECT count(*) FROM days d WHERE EXISTS (SELECT FROM items i WHERE i.id = d.month AND i.price * 4 < (SELECT count(*) ${ofDay}))`,
    `WITH kept AS MATERIALIZED (SELECT d.day, ARRAY(SELECT rate ${ofDay} ORDER BY s.id) FROM days d) TABLE kept`,
    `SELECT d.day, (SELECT json_agg(json_build_object('at', paid, 'by', channel, 'is', extra) ORDER BY id) ${ofDay}) FROM days d`,
    `SELECT count(*) FROM days d WHERE d.month * 14 > ALL (SELECT amount ${ofDay} AND amount IS NOT NULL)`,
    `SELECT d.day, x.* FROM days d LEFT JOIN LATERAL (SELECT string_agg(channel, ',' ORDER BY id) ${ofDay} AND quantity > d.month) x ON true`,
    `SELECT d.day, x.* FROM days d, LATERAL (SELECT array_agg(weight ORDER BY id) ${ofDay}) x WHERE d.name = 'Mon'`,
  ])("%s", async (sql) => {
    await gateway.check(sql);
    const plan = await planOf(sql);
    expect(plan).toMatch(/Foreign Scan.*loops=1\)/);
    expect(plan).not.toMatch(/(CTE Scan on once|Foreign Scan).*loops=\d\d/);
  });

  test("a key that would overflow is no error where its subquery is not reached", () =>
    gateway.check(`SELECT CASE WHEN n < 9 THEN ARRAY(SELECT id FROM sales WHERE id = n + 1) END,
        CASE WHEN n < 9 THEN ARRAY(SELECT id FROM sales WHERE day = d - 1 ORDER BY id) END
      FROM (VALUES (1, date '2020-02-02'), (2, 'infinity'), (3, '-infinity'), (4, NULL), (5, '2021-12-01'), (2147483647, '4714-11-24 BC')) v(n, d)`));

  test("a second row is still an error", () =>
    gateway.check(`SELECT (SELECT amount ${ofDay}) FROM days d`, {
      error: expect.stringMatching(/more than one row|21000/),
    }));
});

describe("join pushdown and data movement", () => {
  test("all four pairs of hot and cold rows are joined", async () => {
    const { rows, applied, rowsSent } = await check(
      "SELECT s.day < '2021-10-01', r.day < '2021-10-01', sum(r.refund) FROM sales s JOIN refunds r ON r.sale_id = s.id WHERE s.day IS NOT NULL GROUP BY 1, 2",
    );
    expect(rows).toHaveLength(4);
    expect(applied).toContain("join pushdown of s, r");
    expect(rowsSent).toBeLessThan(1500);
  });

  const star =
    "SELECT d.year, i.size, sum(s.amount) FROM sales s, days d, items i WHERE d.day = s.day AND i.id = s.item_id GROUP BY 1, 2";

  test("a dimension moves when that leaves fewer rows to come back", async () => {
    const { applied, rowsSent } = await check(star);
    expect(applied).toContain("data movement of shop.days");
    expect(rowsSent).toBeLessThan(100);
    expect(
      (await check("SELECT d.year, count(*) FROM sales s JOIN days d USING (day) GROUP BY 1")).applied.join(),
    ).not.toMatch(/movement/);
  });

  test("a dimension with no row left asks for no scan", () =>
    check(star.replace("GROUP BY", "AND d.name = 'Someday' GROUP BY"), { doors: "", level: "none" }));

  test("a statement that moves rows keeps PostgreSQL's parallel workers", async () => {
    const free = ["parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"];
    await gateway.both(`BEGIN; ${free.map((setting) => `SET LOCAL ${setting} = 0;`).join(" ")}`);
    expect((await check(star)).applied.join()).toMatch(/data movement/);
    expect(await planOf(star)).toMatch(/Parallel .*Scan.* on sales/);
    await gateway.both("ROLLBACK");
  });

  test("a transaction sees its own changes to hot rows and to dimensions", async () => {
    await gateway.both(`BEGIN; UPDATE days SET year = 1900 WHERE month = 3; DELETE FROM items WHERE id = 4`);
    await gateway.untouched.rows("UPDATE sales SET amount = 1 WHERE day >= '2021-10-01'");
    await gateway.hybrid.rows("UPDATE shop.sales SET amount = 1 WHERE day >= '2021-10-01'");
    expect((await check(star)).rows.flat()).toContain("1900");
    await gateway.both("ROLLBACK");
  });

  test("values keep their meaning under any session settings", async () => {
    await gateway.both(
      `BEGIN; SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL IntervalStyle = sql_standard; SET LOCAL extra_float_digits = -5`,
    );
    await check(
      `${star.replace("GROUP BY", "AND s.paid < (SELECT timestamptz '2020-06-02') - (SELECT interval '-1 day +2 hours') AND s.weight < (SELECT 3 + 1e-12::float8) GROUP BY")}`,
    );
    await gateway.both("ROLLBACK");
  });
});

test("the readers of a WITH query on both tiers are not joined row by row", async () => {
  const sql = `WITH daily AS (SELECT day, shop, sum(amount) AS total FROM sales GROUP BY 1, 2)
    SELECT sum(a.total - b.total) FROM daily a JOIN daily b USING (day) WHERE a.shop = 1 AND b.shop = 2`;
  await check(sql);
  expect(await planOf(sql)).toMatch(/(Hash|Merge) Join/);
});

test("a deviation that a join compares with is worked out once for each group", async () => {
  const sql = `${stay} SELECT count(*) FROM sales JOIN (SELECT item_id, stddev(amount) AS spread FROM sales GROUP BY 1) g USING (item_id)
    WHERE amount > 2 * spread`;
  await check(sql);
  expect((await gateway.rewriteOf(sql)).rewritten.sql).toMatch(/sqrt.* OFFSET 0\) (\w+) WHERE .* > \1\.c\d/s);
});

describe("limits and branches", () => {
  test("EXISTS with just a comparison becomes one with the greatest value", () =>
    check("SELECT count(*) FROM days d WHERE NOT EXISTS (SELECT FROM sales s WHERE s.day > d.day AND s.id < 9)", {
      rowsSent: 1,
    }));

  test("top-N", async () => {
    await check("SELECT id, amount FROM sales ORDER BY amount DESC NULLS LAST, id LIMIT 5 OFFSET 2", { rowsSent: 7 });
    await check("SELECT id FROM sales ORDER BY id LIMIT $1", { values: [3], rowsSent: 3 });
  });

  test.each([
    ["a quotient", "SELECT id FROM sales ORDER BY amount / (1 + quantity) DESC NULLS LAST, id LIMIT 5 OFFSET 2"],
    ["a compared quotient", "SELECT id FROM sales WHERE amount / 7 < shop ORDER BY id DESC LIMIT $1", [7]],
    ["an average", "SELECT day FROM sales WHERE day < '2021-01-01' GROUP BY 1 ORDER BY avg(amount), 1 LIMIT 7"],
  ])("a top-N with %s in it sends little more than its rows", async (_, sql, values = undefined) => {
    const firstKey = /ORDER BY (amount[^,]*?)(?: DESC NULLS LAST)?,/.exec(sql)?.[1] ?? "id";
    const nulls = await coldCount(`${firstKey} IS NULL`);
    await checkOnDuckDb(sql, { values, rowsSent: expect.toSatisfy((rows) => rows < 30 + nulls) });
  });

  test("DISTINCT ON sends each tier's first rows", async () => {
    const sql = "SELECT DISTINCT ON (shop) shop, id FROM sales ORDER BY shop, day DESC NULLS LAST, id";
    await checkOnDuckDb(sql, { rowsSent: 4 });
    await checkOnDuckDb(`${sql} LIMIT 1 OFFSET 1`, { rowsSent: 2 });
    await checkOnDuckDb("SELECT DISTINCT ON (shop, day) shop, day FROM sales ORDER BY shop LIMIT 3", { rowsSent: 3 });
  });

  test.each([
    "SELECT id, (SELECT id FROM sales WHERE item_id = i.id ORDER BY amount, id LIMIT 1) FROM items i",
    "SELECT i.id, s.id FROM items i, LATERAL (SELECT id FROM sales WHERE item_id = i.id ORDER BY amount, id LIMIT 3) s",
  ])("the first rows of each outer row take one request: %s", (sql) =>
    checkOnDuckDb(sql, { requests: 1, rowsSent: expect.toSatisfy((rows) => rows <= 3 * 34) }),
  );

  test("a top-N by a quotient fails on a division by zero, wherever that row would sort", () =>
    checkOnDuckDb("SELECT id FROM sales WHERE day < '2021-01-01' ORDER BY amount / quantity, id LIMIT 1", {
      error: "22012",
    }));

  test("a query on cold rows alone is finished in the backend", async () => {
    const sql =
      "SELECT item_id, count(DISTINCT day) FROM sales WHERE day < '2021-01-01' GROUP BY 1 HAVING sum(amount) > 0 ORDER BY 2 DESC, 1 LIMIT 3";
    await check(sql, { rowsSent: 3, filesRead: 1 });
    expect(await hotScanOf(sql)).toBeUndefined();
  });

  test("HAVING goes to the backend with a subquery's value, but not with a subquery for each group", async () => {
    const groups = (having) =>
      `SELECT item_id, count(*) FROM sales s WHERE day < '2021-01-01' GROUP BY 1 HAVING ${having}`;
    await check(groups("item_id <= (SELECT min(id) FROM items WHERE id > 2) AND count(*) > 0"), { rowsSent: 3 });
    await check(groups("sum(amount) > (SELECT avg(id) / 7 FROM items) AND sum(amount) / 3 > 0"));
    await check(groups("sum(amount) > (SELECT max(id) FROM items WHERE false)"), { rowsSent: 0 });
    await check(groups("count(*) > (SELECT 20 * id FROM items WHERE id = s.item_id)"));
  });

  test("a side is skipped by a bound or by keys that are known only when the statement runs", async () => {
    for (const where of ["day < (SELECT date '2021-01-01')", "day IN (SELECT day FROM days WHERE year = 2020)"]) {
      await check(`SELECT count(*) FROM sales WHERE ${where}`);
      expect(await hotScanOf(`SELECT count(*) FROM sales WHERE ${where}`)).toBe("never executed");
    }
    await check("SELECT count(*) FROM sales WHERE day >= $1", { values: ["2021-11-01"], doors: "", level: "none" });
    await check("SELECT count(*) FROM sales WHERE id = $1", { values: [40_000], doors: "", level: "none" });
  });
});

describe("filters that postgres_fdw keeps", () => {
  test.each([
    "extract(year FROM day) = 2020 AND extract(hour FROM paid) = 3",
    "date_trunc('month', day) = '2020-03-01'",
    "date_trunc('day', paid) = '2020-03-08'",
    "to_char(paid, 'YYYY-MM-DD HH24') = '2020-11-01 01'",
    "to_char(day, 'D') = '1' AND day < to_date('01.02.2020', 'DD.MM.YYYY')",
    "paid < now() - (now() - '2020-04-01') - interval '7 days' AND day > current_date - 5000",
    "coalesce(quantity, 0) = 0 AND nullif(shop, 1) IS NULL",
    "channel = current_setting('application_name') AND amount > least(170, to_number('175', '999'))",
  ])("%s", async (where) => {
    await gateway.both("SET TimeZone = 'America/New_York'; SET application_name = till");
    const rowsSent = await coldCount(where);
    expect(rowsSent).toBeGreaterThan(0);
    await check(`SELECT id FROM sales WHERE ${where}`, { rowsSent });
  });

  test.each([
    "sum(round(amount * 1.19, 2))",
    "avg(amount / 100.0)",
    "sum((amount / nullif(quantity, 0))::int)",
    "avg(quantity::numeric(12,2))",
  ])("%s is worked out in the backend", (total) => check(`SELECT ${total} FROM sales`, { rowsSent: 1 }));

  test("case is mapped by PostgreSQL past ASCII", async () => {
    const sql = "SELECT count(*) FROM sales WHERE upper(channel) = 'CAFÉ'";
    await check(sql, { rowsSent: 1 });
    expect((await gateway.rewriteOf(sql)).decisions).toContainEqual(expect.objectContaining({ outcome: "superset" }));
  });
});

describe("switches", () => {
  const sql = "SELECT shop, count(*) FROM sales GROUP BY shop";

  test("a hint outranks the session, and the session the database", async () => {
    await gateway.hybrid.rows("SET tierline.aggregation = off");
    expect((await check(sql, { doors: "fdw" })).declined).toEqual([
      "aggregation pushdown: tierline.aggregation is off",
    ]);
    await check(`/*+ MONITOR tierline.aggregation = on */ ${sql}`, { rowsSent: 4 });
    await gateway.hybrid.rows("RESET tierline.aggregation");
    await check(`/*+ tierline.rewrite=off */ ${sql}`, { doors: "fdw" });
    await check(`SELECT '/*+ tierline.rewrite=off */', count(*) FROM sales`, { rowsSent: 1 });
  });

  test("a bad switch is an error that names it", async () => {
    expect((await answerOf(gateway.hybrid, `/*+ tierline.agregation=off */ ${sql}`)).message).toMatch(
      /tierline.agregation is not a switch/,
    );
    expect((await answerOf(gateway.hybrid, `/*+ tierline.in_list_size=many */ ${sql}`)).message).toMatch(
      /whole number/,
    );
  });
});

describe("names and statements", () => {
  const total = "SELECT count(*) FROM sales";
  const untouchedByGateway = { doors: "", level: "none" };

  test.each(["rate", "rate + 0"])("USING shows the side that PostgreSQL shows, also of a subquery's %s", (value) =>
    check(
      `SELECT shop::text, count(*) FROM sales JOIN (SELECT ${value} AS shop FROM sales WHERE id < 200) rates USING (shop) GROUP BY 1`,
      { doors: expect.stringContaining("gateway") },
    ),
  );

  test("a temporary table or a WITH query hides the hybrid view", async () => {
    await check(`WITH sales AS (SELECT 1) ${total}`, untouchedByGateway);
    await gateway.both("CREATE TEMPORARY TABLE sales AS SELECT 1");
    await check(total, untouchedByGateway);
    await gateway.both("DROP TABLE pg_temp.sales");
    await check(total, { rowsSent: 1 });
  });

  test("views on a hybrid view are seen through, and follow their definitions", async () => {
    const define = (where) =>
      gateway.both(
        `CREATE OR REPLACE TEMPORARY VIEW dated AS SELECT s.*, d.year FROM sales s JOIN days d USING (day) WHERE ${where}`,
      );
    await define("gift");
    await gateway.both(
      "CREATE TEMPORARY VIEW yearly AS SELECT year, shop, sum(amount) AS total FROM dated GROUP BY 1, 2",
    );
    await viewsNoticed();
    await check("SELECT * FROM yearly", { rowsSent: expect.toSatisfy((rows) => rows < 3000) });
    await define("NOT gift");
    await check("SELECT * FROM yearly");
  });

  test("a function of the user's that hides a built-in one is respected", async () => {
    await gateway.both("BEGIN; CREATE FUNCTION upper(smallint) RETURNS int IMMUTABLE RETURN 7");
    const { declined } = await check("SELECT upper(shop), count(*) FROM sales GROUP BY 1", { doors: "fdw" });
    expect(declined.join()).toMatch(/upper of its own/);
    await gateway.both("ROLLBACK");
  });

  test("EXPLAIN, cursors, CREATE TABLE AS and INSERT are rewritten; a view's definition is not", async () => {
    expect(await planOf(total)).toMatch(/Foreign Scan on requests_8 \(actual.* rows=1(\.00)? /);
    await gateway.both("BEGIN");
    await check(`DECLARE c CURSOR FOR ${total}; FETCH 1 FROM c`, { rowsSent: 1 });
    await check(`CREATE TEMPORARY TABLE kept AS ${total}`, { rowsSent: 1 });
    await check(`INSERT INTO kept ${total} WHERE gift RETURNING *`, { rowsSent: 1 });
    await gateway.hybrid.rows(`CREATE TEMPORARY VIEW later AS ${total}`);
    expect(await gateway.hybrid.value("SELECT pg_get_viewdef('later')")).not.toMatch(/tierline/);
    await gateway.both("ROLLBACK");
  });

  test("a prepared statement stays right as the boundary moves either way", async () => {
    const prepared = {
      name: "by shop",
      text: "SELECT shop, sum(amount) FROM sales WHERE day < '2021-09-01' OR $1 GROUP BY 1 ORDER BY 1",
    };
    const early = { name: "early", text: "SELECT count(*) FROM sales WHERE day < '2021-09-01'" };
    const same = async () => {
      for (const statement of [{ ...prepared, values: [true] }, early]) {
        expect((await gateway.hybrid.client.query(statement)).rows).toEqual(
          (await gateway.untouched.client.query(statement)).rows,
        );
      }
    };
    await same();
    const { rewritten } = await gateway.rewriteOf(early.text);
    await tierBefore(site, "shop.sales", "2021-12-01");
    await same();
    expect(await gateway.hybrid.rows(rewritten.sql)).toEqual(await gateway.untouched.rows(early.text));
    await site.tierline("recall", "-t", "shop.sales", "--newer-than-date", "2021-06-01", "-x");
    await same();
    // Only a rewrite that was made just before the recall could still run, and it must not answer from one side.
    expect((await answerOf(gateway.hybrid, rewritten.sql)).error).toBe("40001");
  });
});

test("a view of tables in PostgreSQL is written out, unless the planner does not know all of it", async () => {
  for (const schema of ["plain", "shop"])
    await site.rows(`SET search_path = ${schema};
      CREATE VIEW mondays AS SELECT day, year FROM days WHERE name = 'Mon';
      CREATE VIEW early_mondays AS SELECT * FROM mondays WHERE day < '2020-02-01';
      CREATE VIEW sampled AS SELECT day FROM days TABLESAMPLE SYSTEM (100);
      RESET search_path`);
  await check("SELECT s.id FROM sales s JOIN early_mondays USING (day)", {
    rowsSent: await coldCount("day IN (SELECT day FROM early_mondays)"),
  });
  await check("SELECT count(*) FROM sales JOIN sampled USING (day)", {
    rowsSent: expect.toSatisfy((rows) => rows < 731),
  });
});
