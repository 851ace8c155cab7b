// Small queries on tables with reclaimed rows. A case in lookups.sql begins with "hot" if it must send no request.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { clientSession } from "../../connector/endpoints/gateway/client-session.ts";
import { filterTable } from "../../connector/rdbms/postgres/changes/key-filter.ts";
import { recordVerdict } from "../../report/profile.ts";
import { eventually } from "../operate/support.ts";
import { decisionLines, gatewayCheck, viewsNoticed } from "../rewrites/gateway.ts";
import { SEED } from "../rewrites/shop-layouts.ts";
import { answerOf, pushdownCheck, sessionOn } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { lookups, withPartners } from "./generated-lookups.ts";

const RUNS = Number(process.env.RUNS ?? 30);
const CASES = readFileSync(join(import.meta.dirname, "lookups.sql"), "utf8")
  .trim()
  .split("\n\n")
  .map((text) => /^-- (hot|cold): (.*?)\n(.*);$/s.exec(text).slice(1));

/** Two events share each time. Those up to 1,439 are reclaimed, and only they have the owner 8. */
const tables = (schema) => `
  CREATE SCHEMA ${schema}; SET search_path = ${schema};
  CREATE TABLE owners AS SELECT n AS id, 'owner ' || n AS name FROM generate_series(0, 9) n;
  ALTER TABLE owners ADD PRIMARY KEY (id);
  CREATE TABLE events (id bigint PRIMARY KEY, owner_id int, at timestamptz, seen timestamp, kind varchar(9) COLLATE "C",
    amount numeric(8,2), reference uuid UNIQUE, payload jsonb, tags text[]);
  INSERT INTO events
    SELECT n, n % CASE WHEN n < 900 THEN 9 ELSE 8 END, timestamptz '2024-01-01 00:00+00' + n / 2 * interval '2 hours',
           CASE WHEN n % 100 > 0 OR n > 1000 THEN timestamp '2024-01-01' + n * interval '1 hour' END, 'k' || n % 3, n % 70 / 4.0,
           md5(n::text)::uuid, jsonb_build_object('session', 's' || n % 200, 'step', n % 7), ARRAY['t' || n % 11, 'c' || n % 150]
    FROM generate_series(1, 1800) n;
  CREATE TABLE notes (id int PRIMARY KEY, event_id bigint, body text);
  INSERT INTO notes SELECT n, n * 2 / 3 * 2, 'note ' || n FROM generate_series(1, 1350) n;
  CREATE INDEX ON events (owner_id, at); CREATE INDEX ON events (seen); CREATE INDEX ON notes (event_id);
  ANALYZE owners, events, notes; RESET search_path`;

/** Rows are thawed, deleted and added, and some move to either side of the boundary and beyond the files' bounds. */
const CHANGES = `
  UPDATE events SET at = at + interval '80 days', seen = NULL WHERE id IN (20, 21);
  UPDATE events SET id = id + 5000, seen = '2025-01-01' WHERE id = 30;
  UPDATE events SET at = '2024-01-05', kind = 'k9' WHERE id IN (1790, 1799);
  UPDATE events SET reference = md5('moved')::uuid, owner_id = 9 WHERE id = 40;
  UPDATE events SET at = NULL WHERE id = 50;
  DELETE FROM events WHERE id IN (600, 1438, 1439, 1800);
  INSERT INTO events (id, owner_id, at) VALUES (-1, 8, '2024-02-29 23:00+00'), (6000, 1, '2023-01-01');
  UPDATE notes SET event_id = 1798 WHERE id = 3`;

let site, service, gateway, direct, checkDirectly;
beforeAll(async () => {
  site = await createSite({ env: { OFFLOAD_NATIVE_ROWS: "0" } });
  service = await serve(site);
  await site.rows(`${tables("plain")}; ${tables("app")}`);
  await site.tierline("offload", "-t", "app.events", "--offload-key", "at", "--older-than-date", "2024-03-01", "-x");
  await site.tierline("offload", "-t", "app.notes", "--offload-key", "id", "--less-than-value", "1000", "-x");
  for (const table of ["app.events", "app.notes"]) await site.tierline("reclaim", "-t", table, "-x");
  gateway = await gatewayCheck(site, service, "plain", "app");
  direct = await sessionOn(site, "app");
  checkDirectly = pushdownCheck({ service, untouched: gateway.untouched, hybrid: direct });
});
afterAll(() => site.close());

/** The session is a direct one, as the gateway would show the planner's own queries the heap under the table's name. */
async function decisionsOf(sql) {
  const outcome = await service.rewriter.consider({ sql, parameterTypes: [] }, clientSession(direct.client));
  return decisionLines(outcome.decisions.map(recordVerdict));
}

test("a report that joins a calendar, or a part of a composite key, does not try the hot rows first", async () => {
  await site.rows(`SET search_path = app;
    CREATE TABLE days AS SELECT n AS day, n / 30 AS month FROM generate_series(0, 399) n;
    CREATE TABLE sales (owner_id int, number int, day int, PRIMARY KEY (owner_id, number));
    INSERT INTO sales SELECT n % 10, n, n FROM generate_series(0, 399) n; ANALYZE days, sales; RESET search_path`);
  await site.tierline("offload", "-t", "app.sales", "--offload-key", "day", "--less-than-value", "300", "-x");
  await site.tierline("reclaim", "-t", "app.sales", "-x");
  const triesHotRows = async (rest) =>
    (await decisionsOf(`SELECT count(*) FROM sales ${rest}`)).applied.includes("trying the hot rows first");
  expect(await triesHotRows("WHERE day > 350")).toBe(true);
  expect(await triesHotRows("JOIN days USING (day) WHERE month = 2")).toBe(false);
  expect(await triesHotRows("JOIN owners ON id = owner_id WHERE name = 'owner 1'")).toBe(false);
});

test.each(CASES)("%s: %s", async (reach, _, sql) => {
  const { requests } = await gateway.check(sql);
  expect(requests > 0 ? "cold" : "hot").toBe(reach);
});

test("parameters decide at each execution whether reclaimed rows are read", async () => {
  const page = "SELECT id FROM events WHERE owner_id = $1 AND at >= $2 ORDER BY at DESC, id LIMIT $3";
  await gateway.check(page, { values: [1, "2024-03-14", 50], requests: 0 });
  await gateway.check(page, { values: [1, "2024-01-01", 5], requests: 0 });
  await gateway.check(page, { values: [1, "2024-01-01", 50], requests: 1 });
  await gateway.check(page, { values: [1, "2024-01-01", null], requests: 1 });
  await gateway.check(page, { values: [1, null, 5], requests: 0 });
  await gateway.check("SELECT id FROM events WHERE id = ANY ($1)", { values: [[1500, 9999, null]], requests: 0 });
});

test("a page's partners take one request for all of its rows, unless the page is long", async () => {
  const partners = "(SELECT count(*) FROM notes WHERE event_id = e.id)";
  await gateway.check(`SELECT id, ${partners} FROM events e WHERE id > 99 ORDER BY id LIMIT 30`, { requests: 2 });
  await gateway.check(
    "SELECT id, (SELECT id FROM events WHERE owner_id = o.id ORDER BY id LIMIT 1) FROM owners o ORDER BY o.id LIMIT 9",
    { requests: 1 },
  );
  await gateway.check(
    `SELECT e.id, n.id FROM owners o LEFT JOIN events e ON e.owner_id = o.id LEFT JOIN notes n ON n.event_id = e.id WHERE o.id = 8`,
    { requests: 2 },
  );
  const joined =
    "SELECT e.id, n.id FROM (SELECT id FROM events ORDER BY id DESC LIMIT $1) e LEFT JOIN notes n ON event_id = e.id";
  for (const limit of [0, 5, 600, 1500, null]) await gateway.check(joined, { values: [limit] });
});

test("a page of groups by a key that several rows lack counts them all", async () => {
  for (const schema of ["plain", "app"])
    await site.rows(`CREATE TABLE ${schema}.pins (event_id bigint UNIQUE);
      INSERT INTO ${schema}.pins VALUES (NULL), (NULL), (4), (8), (12), (16); ANALYZE ${schema}.pins`);
  const { rows, rowsFromBackend } = await gateway.check(`SELECT p.event_id, count(*), count(n.id) FROM pins p
    LEFT JOIN notes n ON n.event_id = p.event_id GROUP BY 1 ORDER BY 1 NULLS FIRST LIMIT 2`);
  expect(rows).toEqual([
    [null, "2", "0"],
    ["4", "2", "2"],
  ]);
  expect(rowsFromBackend).toBe(2);
});

test("a reclaimed row and its partners take no more than a request each", async () => {
  const { requests } = await gateway.check(
    "SELECT n.body, o.name FROM notes n JOIN events e ON e.id = n.event_id JOIN owners o ON o.id = e.owner_id WHERE n.event_id = 600",
  );
  expect(requests).toBeLessThanOrEqual(2);
});

test("statements that differ in their literals get each its own answer", async () => {
  const kinds = ["k1", "k2", "it''s 100%", "k0", "'' OR true OR ''"];
  for (const [run, kind] of kinds.entries())
    await gateway.check(
      `SELECT id, ${run % 2} FROM events WHERE kind = '${kind}' AND id > ${run * 400} ORDER BY ${(run % 2) + 1}, 1 DESC LIMIT ${run + 1}`,
    );
  for (const id of ["1500", "7", "1501", "99999999999", "1501.0", "'1502'", "'8'"])
    await gateway.check(`SELECT kind FROM events WHERE id IN (${id}, 1600) ORDER BY id DESC LIMIT 2`);
  for (const days of [1, 2, 3])
    await gateway.check(`SELECT max(id) FROM events WHERE at < timestamptz '2024-03-05' + '${days}'::interval day`);
  await gateway.check("SELECT kind FROM events WHERE id IN ('x', 1600) ORDER BY id DESC LIMIT 2", { error: "22P02" });
});

test("a literal stays where a parameter would mean something else", async () => {
  const lookup = "SELECT id FROM events WHERE reference = md5('5')::uuid AND";
  for (const hour of [1, 13]) await gateway.check(`${lookup} '2024-01-01 ${hour}:00' BETWEEN seen::date AND seen`);
  for (const step of [1, 2]) {
    await gateway.check(`${lookup} 10 = (SELECT count(next) FROM
      (SELECT id + ${step} AS next FROM owners GROUP BY ROLLUP (id, id + ${step})) grouped)`);
  }
});

test.each([
  "SELECT id FROM events WHERE at > '2024-02-29 12:00' AND id < 1450 ORDER BY at DESC LIMIT 100",
  "SELECT kind, count(*) FROM events WHERE at > '2024-02-20 05:00' GROUP BY kind",
  "SELECT kind, count(*) FROM events WHERE at > timestamptz '2024-02-20' AND at <> ALL ('{2024-02-21 02:00}') GROUP BY kind",
  "SELECT kind, count(*) FROM events WHERE at < '2024-02-20 05:00' AND kind = 'k0' OR kind = 'k1' GROUP BY kind",
  "SELECT id FROM events WHERE at > '2024-02-20 05:00' AND kind = 'k0' OR kind = 'k1' AND at < '2024-02-20 05:00'",
])("a cursor's literals keep the time zone in which it was declared: %s", async (sql) => {
  await gateway.both("BEGIN");
  await gateway.both(`DECLARE page CURSOR FOR ${sql}`);
  await gateway.both("SET LOCAL TimeZone = 'Asia/Tokyo'");
  const [expected, actual] = await Promise.all(
    [gateway.untouched, gateway.hybrid].map((session) => answerOf(session, "FETCH ALL page")),
  );
  await gateway.both("ROLLBACK");
  expect(actual).toEqual(expected);
});

test.each([
  `payload @> '{"session": "s7", "step": 0}'`,
  `'{"session": "s\\u0037"}' <@ payload`,
  "payload ->> 'session' = 's199'",
  `payload -> 'session' = '"s7"'`,
  "tags @> ARRAY['c149']::varchar(9)[]::text[]",
  "payload -> 'session' ?| ARRAY['s198', 's199']",
  "payload -> 'session' ?& '{s199}'",
  "payload @> jsonb_build_object('session', 's199') AND payload -> 'step' IS NOT NULL",
  "tags && '{c148,c149}'",
  "'c149' = ANY (tags)",
])("the backend searches the stored text for %s", async (condition) => {
  // postgres_fdw does not send a path, whose key has a collation.
  for (const check of condition.includes("->") ? [gateway.check] : [gateway.check, checkDirectly]) {
    const { rows, rowsFromBackend } = await check(`SELECT id FROM events WHERE ${condition}`);
    expect(rows.length).toBeGreaterThan(0);
    expect(rowsFromBackend).toBeLessThan(30);
    await check(`SELECT count(*) FROM events WHERE NOT (${condition})`);
  }
});

test("a search loses no row whose text is spelled otherwise", async () => {
  const [stored, sought] = [
    `{"a\\"b": "x\\n%_\\\\", "n": [1.50, 2.0, 0.99999999999999999999], "s": "é"}`,
    "payload @> $1",
  ];
  await gateway.both(`UPDATE events SET payload = '${stored}', tags = ARRAY['a"b', 'c d', NULL, 'NULL'] WHERE id = 7`);
  await site.tierline("compact", "-t", "app.events", "-x");
  const documents = [
    stored,
    '{"n": [1.5]}',
    '{"n": [2]}',
    '{"n": [0.99999999999999999999]}',
    '{"n": [20e-1]}',
    '{"s": "\\u00e9"}',
  ];
  const searches = [
    ...documents.map((document) => [sought, document]),
    ["tags @> $1", ['a"b', "c d", "NULL"]],
    ["tags && $1", ['a"b', "none"]],
  ];
  for (const [condition, value] of searches) {
    for (const check of [gateway.check, checkDirectly]) {
      const sql = `SELECT id FROM events WHERE ${condition} AND at < now() ORDER BY id LIMIT 5`;
      expect((await check(sql, { values: [value] })).rows).toEqual([["7"]]);
    }
  }
});

test("a literal within ARRAY may be an inner array", async () => {
  const { rows } = await gateway.check(
    "SELECT id FROM events WHERE tags @> ARRAY[tags[1:2], '{t1,t1}'] ORDER BY id LIMIT 1",
  );
  expect(rows).toEqual([["1"]]);
});

/** Makes twins of a table with an offload key `id`, and offloads one. */
async function offloadTwin(table, create, below) {
  for (const schema of ["plain", "app"]) await site.rows(create(`${schema}.${table}`));
  await site.tierline("offload", "-t", `app.${table}`, "--offload-key", "id", "--less-than-value", below, "-x");
}

test("a collation under which different texts are equal finds them all", async () => {
  await site.rows(`CREATE COLLATION public.any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE DOMAIN public.address AS text COLLATE public.any_case`);
  const create = (table) => `CREATE TABLE ${table} (id int PRIMARY KEY, email text UNIQUE);
    INSERT INTO ${table} VALUES (1, 'ann'), (2, 'bob'), (11, 'Bob'), (12, 'cy')`;
  await offloadTwin("users", create, "10");
  await site.tierline("reclaim", "-t", "app.users", "-x");
  await viewsNoticed();
  for (const value of ["'ANN' COLLATE public.any_case", "'BOB'::public.address", "upper('bob'::public.address)"])
    await gateway.check(`SELECT id FROM users WHERE email = ${value}`, { requests: 1 });
  await gateway.check("SELECT id FROM users WHERE email = $1::public.address", { values: ["BOB"] });
  await gateway.check("SELECT id FROM users WHERE email = ANY (ARRAY['cy', 'Bob'])", { requests: 0 });
  for (const key of ["('session' COLLATE public.any_case)", "'session'::public.address"])
    await gateway.check(`SELECT count(*) FROM events WHERE payload ->> ${key} = 'S7'`);
});

test("a key that is added to a table that has kept its name hides no reclaimed row", async () => {
  const create = (table) => `CREATE TABLE ${table} (id int PRIMARY KEY, code int);
    INSERT INTO ${table} VALUES (1, 7), (11, 7)`;
  await offloadTwin("coupons", create, "10");
  await site.tierline("reclaim", "-t", "app.coupons", "--keep-name", "-x");
  await site.rows("CREATE UNIQUE INDEX ON app.coupons (code)");
  await viewsNoticed();
  expect(await gateway.hybrid.rows("SELECT id FROM app_h.coupons WHERE code = 7 ORDER BY id")).toEqual([["1"], ["11"]]);
});

test("a snapshot that is older than the filter's keys finds the rows of a partition that has gone", async () => {
  const create = (
    table,
  ) => `CREATE TABLE ${table} (id int, token uuid, PRIMARY KEY (id, token)) PARTITION BY RANGE (id);
    ${[0, 10, 20].map((from) => `CREATE TABLE ${table}_${from} PARTITION OF ${table} FOR VALUES FROM (${from}) TO (${from + 10});`).join("")}
    INSERT INTO ${table} SELECT n, md5(n::text)::uuid FROM generate_series(0, 29) n;
    CREATE TABLE ${table}_tokens AS SELECT token FROM ${table}; ALTER TABLE ${table}_tokens ADD PRIMARY KEY (token);
    ALTER TABLE ${table} ADD FOREIGN KEY (token) REFERENCES ${table}_tokens`;
  await offloadTwin("visits", create, "20");
  await site.tierline("reclaim", "-t", "app.visits", "--less-than-value", "10", "-x");
  const tableId = await site.value("SELECT id FROM tierline.tables WHERE table_name = 'visits'");
  const filter = filterTable({ tableId, table: { schema: "app", name: "visits" } });
  const holder = await site.connect();
  await holder.rows(`BEGIN; LOCK ${filter} IN SHARE MODE`);
  const reclaim = site.tierline("reclaim", "-t", "app.visits", "--less-than-value", "20", "-x");
  const isWaiting = `SELECT count(*) FROM pg_locks WHERE relation = '${filter}'::regclass AND NOT granted`;
  await eventually(async () => expect(await site.value(isWaiting)).toBe("1"));
  await gateway.both("BEGIN ISOLATION LEVEL REPEATABLE READ");
  await gateway.both("SELECT 1");
  await holder.rows("COMMIT");
  await reclaim;
  await viewsNoticed();
  const answer = await answerOf(gateway.hybrid, "SELECT id FROM visits WHERE token = md5('15')::uuid");
  await gateway.both("ROLLBACK");
  expect(answer).toMatchObject({ rows: [["15"]] });
});

test("a recursive query sends requests only for the keys that the files may have", async () => {
  const chain = (first) => `WITH RECURSIVE chain (id, steps) AS (SELECT ${first}::bigint, 0 UNION ALL
    SELECT (SELECT id - 1 FROM events WHERE id = chain.id), steps + 1 FROM chain WHERE steps < 5) SELECT * FROM chain`;
  await checkDirectly(chain(1600), { requests: 0 });
  await checkDirectly(chain(1442), { requests: 2 });
});

test("a sorted read straight from PostgreSQL sorts only as many cold rows as it takes", async () => {
  for (const schema of ["plain", "app"]) {
    await site.rows(`CREATE TABLE ${schema}.ticks AS SELECT n AS id, nullif(n / 50, 7) AS step FROM generate_series(1, 10000) n;
      CREATE INDEX ON ${schema}.ticks (id); CREATE INDEX ON ${schema}.ticks (step, id); ANALYZE ${schema}.ticks`);
  }
  await site.tierline("offload", "-t", "app.ticks", "--offload-key", "id", "--less-than-value", "9900", "-x");
  await site.tierline("reclaim", "-t", "app.ticks", "-x");
  await direct.rows("SET enable_sort = off");
  expect((await checkDirectly("SELECT * FROM ticks ORDER BY id DESC LIMIT 20")).rowsFromBackend).toBeLessThan(300);
  const page = await checkDirectly("SELECT * FROM ticks WHERE id > 1000 ORDER BY id LIMIT 500");
  expect(page.rowsFromBackend).toBeLessThan(3000);
  expect(page.backendSql).not.toContain("OFFSET");
  for (const order of ["step, id DESC", "step DESC, id", "step NULLS FIRST, id", "step DESC NULLS LAST, id"])
    expect((await checkDirectly(`SELECT * FROM ticks ORDER BY ${order}`)).backendSql).toContain("OFFSET 16000");
  await direct.rows("RESET enable_sort");
});

describe.each([
  ["with changes pending", () => gateway.both(CHANGES)],
  ["once those are folded", () => site.tierline("compact", "-t", "app.events", "-x")],
])("%s", (_, prepare) => {
  beforeAll(prepare);

  test("the cases keep their answers", async () => {
    for (const [, , sql] of CASES) await gateway.check(sql);
  });

  test.each([
    ["lookups", lookups, 0.3],
    ["joins of few rows", withPartners, 0.1],
  ])("generated %s give the untouched tables' answers", { timeout: 60_000 + RUNS * 500 }, async (_, queries, least) => {
    const attempted = [];
    const zones = fc.constantFrom("UTC", "America/St_Johns", "Pacific/Kiritimati");
    const property = fc.asyncProperty(queries, zones, async (sql, zone) => {
      for (const session of [gateway.untouched, gateway.hybrid, direct]) await session.rows(`SET TimeZone = '${zone}'`);
      await gateway.check(sql);
      const { applied, declined } = await decisionsOf(sql);
      expect(declined.filter((line) => line.startsWith("rewriting:"))).toEqual([]);
      attempted.push(applied.includes("trying the hot rows first"));
      if (!/LATERAL|\(SELECT/.test(sql)) await checkDirectly(sql);
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS / 2, unbiased: true, endOnFailure: true });
    expect(attempted.filter(Boolean).length / attempted.length).toBeGreaterThan(least);
  });
});

test("a lookup by a key that is no longer unique finds every row", async () => {
  const lookup = "SELECT id FROM events WHERE reference = md5('1600')::uuid";
  await gateway.check(lookup, { requests: 0 });
  await site.rows(
    "ALTER TABLE app.events_hot DROP CONSTRAINT events_reference_key; ALTER TABLE plain.events DROP CONSTRAINT events_reference_key",
  );
  await gateway.both("UPDATE events SET reference = md5('1600')::uuid WHERE id = 1601");
  expect((await gateway.check(lookup)).rows).toHaveLength(2);
  await gateway.both("UPDATE events SET reference = md5('700')::uuid WHERE id = 1602");
  expect((await gateway.check(lookup.replace("1600", "700"))).rows).toHaveLength(2);
});
