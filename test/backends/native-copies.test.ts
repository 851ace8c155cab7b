import { open, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { PreparedQueries } from "../../connector/backends/duckdb/prepared.ts";
import { startService } from "../../connector/service/service.ts";
import { answerOf } from "../support/pushdown.ts";
import { createSite } from "../support/site.ts";

const GROUPED = "SELECT k % 7, count(*), sum(amount), min(note), max(day) FROM t GROUP BY 1 ORDER BY 1";

let site, service, untouched, hybrid, entries;

const keys = async () => (await readdir(entries).catch(() => [])).filter((key) => key.startsWith("native-"));

const settled = () => vi.waitFor(() => expect(service.engine.backend.copies.pending).toBe(0), { timeout: 30_000 });

async function expectSameAnswer(sql) {
  const reference = await answerOf(untouched, sql);
  expect(reference.message).toBeUndefined();
  expect(await answerOf(hybrid, sql), sql).toEqual(reference);
}

/** Each further attempt at a copy waits for more queries. */
async function queryUntilCopied(sql = GROUPED, count = 1) {
  for (let run = 0; run < 100 && (await keys()).length < count; run++) {
    await expectSameAnswer(sql);
    await settled();
  }
  expect(await keys()).toHaveLength(count);
}

async function withoutParquet(work) {
  const tables = join(site.settings.data, "tables");
  await rename(tables, `${tables}.away`);
  await work().finally(() => rename(`${tables}.away`, tables));
}

const offload = (table, before) =>
  site.tierline(
    "offload",
    "--read-only",
    "-t",
    `app.${table}`,
    "--offload-key",
    "day",
    "--older-than-date",
    before,
    "-x",
  );

async function restart() {
  await service?.close();
  service = await startService(site.settings);
  hybrid = await site.connect(site.url.replace(/:\d+\//, `:${site.env.OFFLOAD_GATEWAY_PORT}/`));
  await hybrid.rows("SET search_path = app_h");
}

beforeAll(async () => {
  site = await createSite({ env: { OFFLOAD_NATIVE_ROWS: "1000" } });
  entries = join(site.home, "cache", "entries");
  await site.rows(`CREATE SCHEMA app;
    CREATE TABLE app.t AS SELECT k, DATE '2020-01-01' + k % 200 AS day, round(k / 8.0, k % 3) AS amount, md5(k::text) AS note,
      k AS file_row_number, CASE k % 3 WHEN 0 THEN 'NaN'::float8 ELSE k END AS reading FROM generate_series(1, 20000) k;
    CREATE TABLE app.few AS SELECT * FROM app.t WHERE k < 100;
    CREATE TABLE app.zeros AS SELECT k, DATE '2020-01-01' AS day, CASE WHEN k % 1000 = 0 THEN '-0' ELSE '0' END::float8 AS zero
      FROM generate_series(1, 5000) k`);
  await site.rows(`CREATE TABLE app.found AS SELECT k, DATE '2020-01-01' + k / 400 AS day, k * 7919 % 9973 AS owner,
      (k * 7919 % 9973 / 100.0)::numeric(6,2) AS price, md5(k::text)::uuid AS reference,
      CASE WHEN k % 9 > 0 THEN 'User' || k % 20011 || '@example.com' WHEN k % 2 = 0 THEN '' END AS email,
      jsonb_build_object('session', 's' || k % 4001, 'device', 'phone', 'total', k % 5003 * 1.0, 'note', 'a "b"' || k % 997,
        'place', 'St. Ives, é' || k % 1009) AS payload,
      ARRAY['t' || k % 3, 'c' || k % 2003, 'two words' || k % 1013] AS tags FROM generate_series(1, 44000) k`);
  for (const table of ["t", "few", "zeros", "found"]) await offload(table, "2020-06-01");
  untouched = await site.connect();
  await untouched.rows("SET search_path = app");
  await restart();
});
afterAll(async () => {
  await service.close();
  await site.close();
});

test("a query of few rows starts no copy", async () => {
  await expectSameAnswer(GROUPED.replace("FROM t", "FROM few"));
  await settled();
  expect(await keys()).toEqual([]);
});

test("a copy answers in place of its files, also where some of them are pruned", async () => {
  await queryUntilCopied();
  await withoutParquet(async () => {
    await expectSameAnswer(GROUPED);
    await expectSameAnswer("SELECT amount, reading, file_row_number FROM t ORDER BY note LIMIT 3000");
    const ranges = [
      "day >= '2020-03-10'",
      "day < '2020-02-01' OR day > '2020-04-15'",
      "day < '2020-01-09' OR day > '2020-05-20'",
    ];
    for (const days of ranges)
      await expectSameAnswer(`SELECT day, count(*) FROM t WHERE ${days} GROUP BY 1 ORDER BY 1`);
    expect((await site.run("validate", "-t", "app.t")).code).not.toBe(0);
  });
});

test("a request whose text the gateway knows is planned before it comes, and an error in it still shows", async () => {
  const take = vi.spyOn(PreparedQueries.prototype, "take");
  const overflowing = "SELECT sum(reading * '1e305'::float8) FROM t WHERE day < '2020-05-01' AND reading < 'NaN'";
  for (const sql of [GROUPED, overflowing]) {
    const { message: _, ...expected } = await answerOf(untouched, sql);
    // PostgreSQL may be quicker to send the request than the connector is to plan it.
    const runsPrepared = async () => {
      take.mockClear();
      expect(await answerOf(hybrid, sql)).toMatchObject(expected);
      expect(
        take.mock.results.some(({ value }) => value),
        sql,
      ).toBe(true);
    };
    await vi.waitFor(runsPrepared, { timeout: 30_000 });
  }
  take.mockRestore();
});

test("deleting the cache costs only time", async () => {
  await rm(join(site.home, "cache"), { recursive: true });
  await queryUntilCopied();
});

test.each([
  ["header", () => [0, 16]],
  ["blocks", (size) => [2 ** 14, size]],
])("a copy with damaged %s is dropped, and the answer is right", async (_, range) => {
  await queryUntilCopied();
  const path = join(entries, (await keys())[0]);
  const [from, to] = range((await stat(path)).size);
  const file = await open(path, "r+");
  await file.write(Buffer.alloc(to - from, 7), 0, to - from, from).finally(() => file.close());
  const damaged = await readFile(path);
  // A connector that has the blocks in memory would not read them again.
  await restart();
  await expectSameAnswer(GROUPED);
  await settled();
  expect((await readFile(path).catch(() => Buffer.alloc(0))).equals(damaged)).toBe(false);
});

test("a new version's copy takes the place of the old one", async () => {
  await queryUntilCopied();
  const before = await keys();
  await offload("t", "2020-07-01");
  await expectSameAnswer(GROUPED);
  await settled();
  expect(await keys()).toHaveLength(1);
  expect(await keys()).not.toEqual(before);
});

test("a negative zero keeps its sign", async () => {
  for (let run = 0; run < 2; run++) {
    await expectSameAnswer("SELECT k, zero FROM zeros ORDER BY k DESC LIMIT 4000");
    await settled();
  }
});

const LOOKUPS = {
  "owner.value": ["owner = 77", "owner IN (5, 6, 9000)", "owner = 5 OR owner = 7"],
  "price.value": ["price = 12.5", "price IN (0.07, 3, 3.001)"],
  "reference.value": ["reference = md5('43000')::uuid", "reference = md5('none')::uuid"],
  "email.value": ["email = 'User7@example.com'", "email = ''", "email IN ('', 'User7@example.com')"],
  "email.lower": ["lower(email) = 'user17@example.com' AND day > '2020-02-15'"],
  "payload.words": [
    `payload @> '{"session": "s40", "device": "phone"}'`,
    `payload @> '{"session": "none"}'`,
    `payload @> '{"device": "phone"}' AND k % 1000 = 0`,
    `payload @> '{"total": 17}'`,
    `payload @> '{"note": "a \\"b\\"5", "place": "St. Ives, é5"}'`,
    "payload ->> 'total' = '17.0'",
    `payload @> '{"session": "s40"}' OR payload @> '{"total": 1}'`,
  ],
  "tags.words": [
    "tags @> '{c20,t2}'",
    `tags && '{c20,"two words7",none}'`,
    "'c200' = ANY (tags)",
    "tags && '{c1,t1}' AND k % 100 = 1",
  ],
};
const lookUp = (condition) => expectSameAnswer(`SELECT k, day, email, price FROM found WHERE ${condition} ORDER BY k`);
const indexes = async () => (await keys()).filter((key) => !key.endsWith(".duckdb"));

test.each(Object.entries(LOOKUPS))("lookups get the index %s, and the same rows from it", async (name, conditions) => {
  await lookUp(conditions[0]);
  await settled();
  expect(await indexes()).toContainEqual(expect.stringContaining(name));
  for (const condition of conditions) await lookUp(condition);
});

test("a list of keys is answered by a copy that has no index yet", async () => {
  await lookUp("k IN (3, 401, 20000, 20001, 43999, 50000) AND day < '2020-03-01'");
});

test("a damaged index is dropped, and the answer is right", async () => {
  const key = (await indexes()).find((one) => one.endsWith("payload.words"));
  const file = await open(join(entries, key), "r+");
  await file
    .write(Buffer.alloc((await file.stat()).size - 2 ** 14, 7), 0, undefined, 2 ** 14)
    .finally(() => file.close());
  await restart();
  await lookUp(LOOKUPS["payload.words"][0]);
  expect(await indexes()).not.toContain(key);
});
