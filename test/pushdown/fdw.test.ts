import { rename } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { loadSecret } from "../../connector/secret.ts";
import { answerOf, foreignTableOf, pushdownCheck, sessionOn, tier, withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite, openSession } from "../support/site.ts";
import { loadOrders, PREDICATES } from "./orders.ts";

let site, service, untouched, hybrid, check, foreign, checkForeign;
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  await loadOrders(site);
  foreign = await foreignTableOf(site, "shop", "orders");
  await site.rows(
    `CREATE VIEW shop.cold AS TABLE ${foreign}; CREATE VIEW plain.cold AS SELECT * FROM plain.orders WHERE day < '2021-12-01'`,
  );
  [untouched, hybrid] = [await sessionOn(site, "plain"), await sessionOn(site, "shop_h, shop")];
  check = pushdownCheck({ service, untouched, hybrid });
  checkForeign = (sql, expected) => check(sql, { requests: 1, ...expected });
});
afterAll(() => site.close());

const coldCount = (where) => untouched.value(`SELECT count(*) FROM cold WHERE ${where}`).then(Number);
const lastRequest = () => service.engine.profiles.list().at(-1);

describe("predicates", () => {
  test.each(PREDICATES)("%s", async (where, sent) => {
    const rowsFromBackend = await coldCount(where);
    expect(rowsFromBackend).toBeGreaterThan(0);
    await check(`SELECT id FROM orders WHERE ${where}`, { level: "exact", ...(sent && { rowsFromBackend }) });
  });

  test.each(["varchar(4)", "varchar"])(
    "%s compares with CHAR as CHAR, and its hot side needs no connector",
    async (type) => {
      const table = `codes_${type.length}`;
      for (const schema of ["plain", "shop"]) {
        await site.rows(`CREATE TABLE ${schema}.${table} AS SELECT unnest('{S,"S ",T,Z}'::${type}[]) AS code`);
      }
      await tier(
        site,
        `shop.${table}`,
        "--offload-key",
        "code",
        "--less-than-value",
        "U",
        "--partition-granularity",
        "1",
      );
      for (const [value, rowsFromBackend] of [
        ["'S'::char(2)", 2],
        ["'S'::bpchar", 2],
        ["'S'", 1],
        ["'S '::text", 1],
      ]) {
        await check(`SELECT * FROM ${table} WHERE code = ${value}`, { level: "exact", rowsFromBackend });
      }
      await check(`SELECT * FROM ${table} WHERE code = 'T'`, { filesRead: 1 });
      await check(`SELECT * FROM ${table} WHERE code = 'Z'`, { level: "none" });
    },
  );

  test("only the columns in use leave the backend", () =>
    check("SELECT amount FROM orders WHERE shop = 1", {
      backendSql: expect.stringMatching(/^SELECT "t"."amount" AS c1\n/),
    }));

  test.each([
    ["day = '2020-02-29'", 1],
    ["day >= '2020-01-31' AND day <= '2020-03-01'", 3],
    ["day IN ('2020-01-05', '2021-01-05') OR id = 3400", 3],
    ["placed::date = '2020-06-06'", 1],
    ["day + interval '1 year' < '2021-02-10'", 2],
    ["day + 31 = '2020-03-05'", 1],
    ["quantity > 4", 0],
    ["shop IS NULL", 0],
  ])("%s reads %i files", (where, filesRead) => checkForeign(`SELECT id FROM cold WHERE ${where}`, { filesRead }));
});

describe("what postgres_fdw pushes by itself", () => {
  test.each([
    [
      "SELECT shop, count(*), sum(amount), min(status), max(placed) FROM cold GROUP BY shop HAVING count(quantity) > 1",
      7,
    ],
    ["SELECT id, weight FROM cold ORDER BY amount DESC, id LIMIT 5 OFFSET 2", 5],
    ["SELECT a.id, b.amount FROM cold a JOIN cold b ON b.id = a.id + 1 WHERE a.day = '2020-01-01'", 55],
    ["SELECT count(*), count(b.id) FROM cold a LEFT JOIN cold b ON b.id = a.id AND b.shop = 1", 1],
    [
      "SELECT count(*) FROM (SELECT id FROM cold WHERE shop = 1) a FULL JOIN (SELECT id FROM cold WHERE quantity = 1) b USING (id)",
      1,
    ],
  ])("runs in the backend: %s", (sql, rowsFromBackend) => checkForeign(sql, { level: "exact", rowsFromBackend }));

  test.each([
    ["SELECT id FROM cold WHERE gcd(id, 4620) = 4620 AND shop = 0", "shop = 0", /gcd/],
    ["SELECT id, tags FROM cold WHERE tags <@ '{1}' AND id < 30", "id < 30", /<@/],
    ["SELECT id FROM cold WHERE amount / 3 > 33 AND quantity = 4", "quantity = 4 AND amount >= 99", /quotient/],
    ["SELECT id FROM cold WHERE grade < 'B' AND id < 100", "id < 100", /collation/],
    ["SELECT id FROM cold WHERE id < 10 OR (city ~ '^(?=K)' AND id < 20)", "id < 20", /regular expression/],
    ["SELECT id FROM cold WHERE upper(city) = 'KÖLN' AND id < 100", "city = 'Köln' AND id < 100", /ASCII/],
  ])("is handed back over the pushable part: %s", async (sql, pushed, reason) =>
    checkForeign(sql, { handedBack: expect.stringMatching(reason), rowsFromBackend: await coldCount(pushed) }),
  );

  test("a whole row, and a join that is handed back", async () => {
    await check("SELECT a::text FROM cold a JOIN cold b USING (id) WHERE a.id < 3");
    await checkForeign(
      "SELECT count(*) FROM cold a JOIN cold b ON b.id = a.id AND a.tags = b.tags WHERE a.id < 100 AND b.id < 50",
      { level: "handed back", rowsFromBackend: 100 },
    );
  });

  test("PostgreSQL's own errors come through", async () => {
    for (const [where, code] of [
      ["100 / shop > 1", "22012"],
      ["id * 1000000 > 0", "22003"],
      ["weight * 1e308 > 0", "22003"],
    ]) {
      expect((await answerOf(hybrid, `SELECT id FROM cold WHERE ${where}`)).error).toBe(code);
    }
  });
});

describe("the protocol", () => {
  test("a few keys are looked up one by one, and in the hot table's index", async () => {
    const sql = "SELECT o.amount FROM wanted w, LATERAL (SELECT amount FROM orders o WHERE o.id = w.id OFFSET 0) o";
    await check(sql, { requests: 2, rowsFromBackend: 2, filesRead: 2 });
    expect((await hybrid.rows(`EXPLAIN ${sql}`)).join()).toMatch(/Index Scan using orders_pkey/);
  });

  test("parameters of a generic plan, and text that needs quoting", async () => {
    for (const session of [untouched, hybrid]) {
      await session.rows(
        `SET plan_cache_mode = force_generic_plan; PREPARE p(int[], text) AS SELECT id FROM orders WHERE id = ANY ($1) AND status <> $2`,
      );
    }
    await check(String.raw`EXECUTE p('{1,NULL,3}', 'it''s \ $1')`, { rowsFromBackend: 2 });
    await check("EXECUTE p(NULL, NULL)", { rowsFromBackend: 0 });
  });

  test("a scan that is read again from the start", () =>
    check("SELECT (SELECT count(*) FROM cold WHERE coalesce(shop, w.id) = w.id AND id < 25000) FROM wanted w", {
      requests: 3,
    }));

  test("a cursor outlives errors in later savepoints", async () => {
    await hybrid.rows(
      "BEGIN; DECLARE c CURSOR FOR SELECT id FROM cold ORDER BY id; FETCH 1 FROM c; SAVEPOINT a; SAVEPOINT b",
    );
    expect((await answerOf(hybrid, "SELECT id FROM cold WHERE 100 / shop > 1")).error).toBe("22012");
    await hybrid.rows("ROLLBACK TO b; SELECT id FROM cold LIMIT 1; RELEASE a; MOVE 30000 IN c");
    expect(await hybrid.rows("FETCH 1 FROM c")).toEqual([["30001"]]);
    await hybrid.rows("COMMIT");
    expect(service.engine.profiles.list().filter(({ state }) => state === "running")).toEqual([]);
  });

  test.each([
    ["the backend", "sum(a.weight * b.weight * c.weight)"],
    ["the hand-back", "avg(a.amount * b.amount * c.amount)"],
  ])("a time-out stops %s, and the session goes on", async (_, aggregate) => {
    const slow = `SET LOCAL statement_timeout = 700; SELECT ${aggregate} FROM cold a, cold b, cold c WHERE a.shop = b.shop AND b.shop = c.shop`;
    expect((await answerOf(hybrid, slow)).error).toBe("57014");
    await vi.waitFor(
      () => expect(lastRequest()).toMatchObject({ state: "closed", request: expect.stringContaining("INNER JOIN") }),
      5000,
    );
    const busy =
      "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tierline hand-back' AND state <> 'idle'";
    await vi.waitFor(async () => expect(await site.value(busy)).toBe("0"), 10_000);
    await check("SELECT count(*) FROM cold");
  });

  test("ANALYZE counts the rows, and EXPLAIN estimates them without a scan", async () => {
    const table = foreign.replace("public.", "tierline.");
    await site.rows(`SELECT FROM ${foreign} LIMIT 1; ANALYZE ${table}`);
    expect(Number(await site.value("SELECT reltuples FROM pg_class WHERE oid = $1::regclass", [table]))).toBe(
      await coldCount("true"),
    );
    const where = "day BETWEEN '2020-03-01' AND '2020-08-31' AND shop = 2";
    const { result, requests } = await withRequests(service, () =>
      hybrid.value(`EXPLAIN SELECT id FROM cold WHERE ${where}`),
    );
    expect(requests).toEqual([]);
    expect(Number(/rows=(\d+)/.exec(result)[1]) / (await coldCount(where))).toBeCloseTo(1, 1);
  });

  test("row locks and writes fail", async () => {
    expect((await answerOf(hybrid, "SELECT id FROM cold WHERE id = 1 FOR UPDATE")).message).toMatch(/cannot be locked/);
    expect((await answerOf(hybrid, "DELETE FROM cold")).error).toBeDefined();
  });

  test("the door needs the secret", async () => {
    const door = (password) =>
      openSession(`postgres://tierline:${password}@127.0.0.1:${site.settings.fdwPort}/tierline`);
    await expect(door("guess")).rejects.toThrow("secret does not match");
    const session = await door(loadSecret(site.settings));
    await expect(session.rows("DROP TABLE shop.orders")).rejects.toThrow("can only be read");
    await session.rows(`DECLARE c2 CURSOR FOR SELECT 1 FROM tierline."${"0".repeat(28)}"`);
    await expect(session.rows("FETCH 1 FROM c2")).rejects.toThrow("is not in the data folder");
    await session.client.end();
  });

  test("a missing file fails the statement, handed back or not", async () => {
    const version = await site.value("SELECT version FROM tierline.tables WHERE table_name = 'orders'");
    const { sets } = await service.engine.tables.get(version);
    const path = join(site.settings.data, sets[0].files.at(-1).path);
    await rename(path, `${path}.away`);
    for (const where of ["true", "gcd(id, 2) > 0"]) {
      expect((await answerOf(hybrid, `SELECT id FROM orders WHERE ${where}`)).message).toContain(path);
    }
    await rename(`${path}.away`, path);
  });
});
