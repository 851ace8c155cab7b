// The changes that the connector keeps, so that a request brings only the later ones.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { useSite } from "../offload/tiers.ts";
import { eventually, hold } from "../operate/support.ts";
import { gatewayUrl, viewsNoticed } from "../rewrites/gateway.ts";
import { answerOf, withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createTwins } from "./twin.ts";

const TABLE = `
  CREATE TYPE @.mood AS ENUM ('calm');
  CREATE TABLE @.t (id int, day date, qty int, rate numeric, note text, mood @.mood, file_row_number int, PRIMARY KEY (id, day))
    PARTITION BY RANGE (day);
  CREATE TABLE @.y2020 PARTITION OF @.t FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
  INSERT INTO @.t SELECT n, date '2020-01-01' + n / 20, nullif(n % 5, 0), round(n % 8 / 4.0, n % 3), 'note ' || n % 11, 'calm', n
    FROM generate_series(1, 3000) n;
  ANALYZE @.t`;
const TOTALS = "SELECT note, count(*), sum(id), sum(qty), sum(rate), max(day) FROM @.t GROUP BY 1";
const QUERIES = [
  TOTALS,
  "SELECT count(*) FROM @.t",
  "SELECT count(*), sum(file_row_number) FROM @.t WHERE day < '2020-02-01' GROUP BY qty",
  "SELECT id, count(*) FROM @.t WHERE note IS NULL OR qty > 50 GROUP BY 1",
  "SELECT upper(note), count(*) FROM @.t WHERE note > 'z' GROUP BY 1",
];

let service;
let twins;
let session;
/** What pending changes are said to have cost, which decides when the connector reads them. */
let costMs = 0;
const site = useSite(
  async (site) => {
    twins = await createTwins(site, "app", TABLE);
    await site.offload("app.t", "--writable", "--offload-key", "day");
    service = await serve(site);
    vi.spyOn(service.engine.changeCosts, "msOn").mockImplementation(() => costMs);
    session = await site.connect(gatewayUrl(site));
  },
  { env: { OFFLOAD_NATIVE_ROWS: "0", OFFLOAD_RESULT_CACHE: "off", OFFLOAD_FOLD_SECONDS: "0" } },
);

const entries = () => join(site.home, "cache", "entries");
const patchedCopies = () => readdirSync(entries()).filter((name) => /-patched-\w+$/.test(name));
const copiesMade = () => eventually(() => expect(service.engine.backend.copies.pending).toBe(0));

/** Checks a query against the twin. Gives how many marks its request built on, and how many rows it brought. */
async function read(sql = TOTALS, reader = session) {
  const { requests } = await withRequests(service, () => twins.read(sql, reader));
  expect(requests, sql).toHaveLength(1);
  const verdicts = JSON.stringify(requests[0].verdicts);
  const figure = (label) => Number(new RegExp(`${label}: (\\d+)`).exec(verdicts)?.[1] ?? 0);
  return { kept: figure("kept by the connector"), sent: figure("rows sent along") };
}

async function readAll(expected, reader = session) {
  for (const sql of QUERIES) expect(await read(sql, reader), sql).toEqual(expected);
}

/** Has the connector read the changes that are committed now. Gives the count of their marks. */
async function keep(sql = TOTALS) {
  await read(sql);
  await copiesMade();
  costMs = costMs * 4 + 1e7;
  await read(sql);
  await copiesMade();
  return site.count(await twins.helper("written"));
}

async function inTransaction(work) {
  await session.rows("BEGIN");
  await work().finally(() => session.rows("ROLLBACK"));
}

test("a request brings none of the changes that the connector keeps", async () => {
  await twins.write(`UPDATE @.t SET qty = 60, day = day + 40 WHERE id % 25 = 0; DELETE FROM @.t WHERE id % 101 = 0;
    INSERT INTO @.t VALUES (-1, '2020-01-01', NULL, 0.5, NULL), (-2, '2020-12-31', 70, NULL, 'é, "it''s"')`);
  expect(await read()).toEqual({ kept: 0, sent: 121 });
  await readAll({ kept: await keep(), sent: 0 });
  expect(patchedCopies()).toHaveLength(1);
});

test("a transaction's own writes are sent, and reach no one else", async () => {
  const kept = await keep();
  const other = await site.connect(gatewayUrl(site));
  await inTransaction(async () => {
    await twins.write("UPDATE @.t SET qty = 80 WHERE id IN (1, 25); DELETE FROM @.t WHERE id IN (2, 50, -2)", session);
    await readAll({ kept, sent: 2 });
    expect(await keep()).toBe(kept);
    await readAll({ kept, sent: 0 }, other);
  });
  await readAll({ kept, sent: 0 });
});

test("new rows have no marks, so they are always sent", async () => {
  await twins.write("INSERT INTO @.t VALUES (9000, '2020-06-01', 1), (9001, '2020-06-01', 2)");
  const kept = await keep();
  await twins.write("UPDATE @.t SET qty = 99 WHERE id = 9000");
  await readAll({ kept, sent: 2 });
  await twins.write("DELETE FROM @.t WHERE id >= 9000");
  await readAll({ kept, sent: 0 });
});

test("a write that commits late is sent, although its mark has a lower number than kept ones", async () => {
  const slow = await hold(site, "");
  await twins.write("UPDATE @.t SET qty = 90 WHERE id = 75", slow);
  await twins.write("UPDATE @.t SET qty = 91 WHERE id = 100", await site.connect());
  const kept = await keep();
  await slow.rows("COMMIT");
  await readAll({ kept, sent: 1 });
});

test("a snapshot that lacks a kept mark sends all of its changes, even if it has as many marks", async () => {
  const old = await site.connect(gatewayUrl(site));
  onTestFinished(() => old.client.end());
  await old.rows("BEGIN ISOLATION LEVEL REPEATABLE READ");
  await twins.write("UPDATE @.t SET qty = 92 WHERE id = 3", old);
  await twins.write("UPDATE @.t SET qty = 93 WHERE id = 4");
  expect(await keep()).toBe(Number(await old.value(`SELECT count(*) FROM ${await twins.helper("written")}`)));
  expect((await read(TOTALS, old)).kept).toBe(0);
  expect(patchedCopies()).toHaveLength(1);
});

test("a later value may be too wide for the files, and is then not kept", async () => {
  const kept = await keep();
  await twins.write("UPDATE @.t SET rate = 'NaN' WHERE id = 125");
  await keep();
  await twins.read(TOTALS, session);
  expect(await read("SELECT count(*) FROM @.t")).toEqual({ kept, sent: 1 });
  await twins.write("UPDATE @.t SET rate = 1 WHERE id = 125");
});

test("a label that is renamed changes rows without a mark", async () => {
  await twins.write("ALTER TYPE @.mood ADD VALUE 'glad'");
  await twins.write("UPDATE @.t SET mood = 'glad' WHERE id = 150");
  await keep();
  await twins.write("ALTER TYPE @.mood RENAME VALUE 'glad' TO 'merry'");
  expect((await read("SELECT mood, count(*) FROM @.t GROUP BY 1")).kept).toBe(0);
});

test("so does a partition that is not on record", async () => {
  await twins.write(`CREATE TABLE @.y2021 PARTITION OF @.t FOR VALUES FROM ('2021-01-01') TO ('2022-01-01');
    INSERT INTO @.t VALUES (-3, '2021-01-01', 5)`);
  await keep();
  expect((await read()).kept).toBe(0);
  await twins.write("DROP TABLE @.y2021");
  expect((await read()).kept).toBeGreaterThan(0);
});

test("after TRUNCATE, no kept row counts", async () => {
  await inTransaction(async () => {
    await twins.write("TRUNCATE @.t; INSERT INTO @.t VALUES (1, '2020-01-01', 1)", session);
    await twins.read(TOTALS, session);
  });
});

test("a request that has accepted an offer is right without the copy", async () => {
  const kept = await keep();
  const { copies } = service.engine.backend;
  const offered = vi.spyOn(copies, "hasPatched").mockReturnValue(true);
  for (const name of patchedCopies()) rmSync(join(entries(), name));
  await readAll({ kept, sent: 0 });
  await inTransaction(async () => {
    await twins.write("UPDATE @.t SET rate = 123456.789 WHERE id IN (5, 175)", session);
    await readAll({ kept, sent: 2 });
  });
  offered.mockRestore();
  await copiesMade();
  expect(patchedCopies()).toEqual([]);
  expect((await read()).kept).toBe(0);
});

test("an offer takes a permit, and a request may build only on what its transaction was offered", async () => {
  await keep();
  const [cold, offer, user] = [await twins.helper("cold"), await twins.helper("offer"), await site.user()];
  const [version, id] = (await site.rows("SELECT version, id FROM tierline.tables"))[0];
  expect((await answerOf(user, `SELECT * FROM ${offer}('${version}:made up')`)).error).toBe("42501");
  expect((await answerOf(user, `TABLE ${await twins.helper("newer")}`)).error).toBe("42501");
  const key = await site.value(`SELECT key FROM ${cold}, ${offer}(ticket)`);
  const header = `{"tickets":[],"timeZone":"UTC","off":[]}`;
  const request = `(SELECT E'${header}\\t' || ticket || E' ${key}\\nSELECT count(*) FROM tierline."${id}"' FROM ${cold})`;
  const answer = await answerOf(
    site,
    `SELECT c1 FROM tierline.fragment_8 WHERE request = ${request} AND estimate = '1'`,
  );
  expect(answer.message).toContain("was not offered");
});

test("erase leaves none of them, in the cache or in memory", async () => {
  await keep();
  const version = await service.engine.tables.get(await site.value("SELECT version FROM tierline.tables"));
  const hasPatched = vi.spyOn(service.engine.backend.copies, "hasPatched").mockReturnValue(true);
  expect(service.engine.keptChanges.offer(version, new Map())).toBeDefined();
  await site.tierline("erase", "-t", "app.t", "--where", "id = -2", "-x");
  await site.rows("DELETE FROM app_twin.t WHERE id = -2");
  expect(service.engine.keptChanges.offer(version, new Map())).toBeUndefined();
  hasPatched.mockRestore();
  expect(patchedCopies()).toEqual([]);
  await readAll({ kept: 0, sent: 0 });
});

test("a stored summary learns of every change", async () => {
  await site.tierline("present", "-t", "app.t", "--aggregate-by", "day", "--measures", "qty", "--materialize", "-x");
  await twins.write("UPDATE @.t SET qty = 7 WHERE id < 200");
  await keep();
  expect(await read("SELECT day, sum(qty) FROM @.t GROUP BY 1")).toEqual({ kept: 0, sent: expect.any(Number) });
});

test("a split table without a key keeps unusual values too, for any role that may read it", async () => {
  twins = await createTwins(
    site,
    "odd",
    `CREATE TABLE @.t AS SELECT date '2020-01-01' + n / 20 AS day, timestamptz '2020-01-01 00:00+00' + n * interval '1 hour' AS paid,
       md5(n::text)::uuid AS code, n / 2::float8 AS weight, n % 2 = 0 AS even FROM generate_series(1, 3000) n; ANALYZE @.t`,
  );
  await site.offload("odd.t", "--writable", "--offload-key", "day", "--older-than-date", "2020-05-25");
  await twins.write(`UPDATE @.t SET paid = CASE WHEN even THEN 'infinity'::timestamptz END, weight = 'NaN', even = NULL
    WHERE day BETWEEN '2020-02-01' AND '2020-02-06'`);
  const user = await site.user();
  await site.rows(
    `GRANT USAGE ON SCHEMA odd, odd_twin TO ${user.name}; GRANT SELECT ON odd.t, odd_twin.t TO ${user.name}`,
  );
  session = await site.connect(gatewayUrl(site, user.url));
  await viewsNoticed();
  const totals = "SELECT even, count(*), count(paid), max(paid), max(weight) FROM @.t GROUP BY 1";
  const kept = await keep(totals);
  await twins.write("UPDATE @.t SET weight = 1 WHERE day = '2020-02-02' AND paid IS NULL");
  for (const where of [
    "true",
    "paid > '2020-03-01'",
    "paid IS NULL OR paid < '2020-04-01'",
    "weight > 100",
    "code > md5('9')::uuid",
  ])
    expect(await read(totals.replace("GROUP", `WHERE ${where} GROUP`)), where).toEqual({ kept, sent: 20 });
});
