import { stat } from "node:fs/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openBackend } from "../../connector/open/backend.ts";
import { loadSettings } from "../../connector/settings.ts";
import { BIGINT, INTEGER, TEXT } from "../../rewrite/types.ts";
import { sorted } from "../support/rows.ts";
import { collect, openStore } from "./store.ts";

const ENDLESS = "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1";

let store;
beforeAll(async () => {
  store = await openStore({ OFFLOAD_BACKEND_MEMORY: "256MB" });
});
afterAll(() => store.close());

test("quick queries and file access go on beside many slow queries, and an abort stops those", async () => {
  const abort = new AbortController();
  const slow = Promise.allSettled(Array.from({ length: 8 }, () => store.select(ENDLESS, [BIGINT], abort)));
  await new Promise((resolve) => setTimeout(resolve, 50));
  await stat(".");
  expect(await store.select("SELECT count(*) FROM range(5000)", [BIGINT])).toEqual([["5000"]]);
  abort.abort(new Error("enough"));
  expect((await slow).map(({ reason }) => reason.message)).toEqual(Array(8).fill("enough"));
});

test("64 queries at once each get their own rows or their own error", async () => {
  const query = (n) =>
    `SELECT count(*) FROM range(${n * 1000}) WHERE ${n % 8 ? "true" : "error('no ' || range) IS NULL"}`;
  const numbers = Array.from({ length: 64 }, (_, index) => index + 1);
  const results = numbers.map((n) => store.select(query(n), [BIGINT]).catch((error) => error.message));
  expect(await Promise.all(results)).toEqual(
    numbers.map((n) => (n % 8 ? [[`${n * 1000}`]] : expect.stringContaining("no 0"))),
  );
});

test("a reader that stops early leaves its connection fit for the next", async () => {
  for await (const _ of store.backend.run({ sql: "FROM range(1000000000000)", types: [BIGINT] })) break;
  expect(await store.select("SELECT 1", [INTEGER])).toEqual([["1"]]);
});

test.each(["SELECT 1::BIGINT", "SELECT 1, 2", "SELECT '1'"])("%s is not read as one integer", async (sql) => {
  await expect(store.select(sql, [INTEGER])).rejects.toThrow("should be");
});

test("rows that several threads sort come in order", async () => {
  const rows = Array.from({ length: 400_000 }, (_, n) => [String((n * 7919) % 400_000)]);
  const { scan } = await store.write({ n: INTEGER }, rows);
  const found = await store.select(`SELECT n FROM ${store.backend.relation(scan)} ORDER BY n`, [INTEGER]);
  expect([found.length, found.findIndex(([n], place) => n !== String(place))]).toEqual([400_000, -1]);
});

test("run lengths come last, also with no columns", async () => {
  const { value } = await store.backend.run({ sql: "SELECT 7::BIGINT", types: [], runLengths: true }).next();
  expect(value).toEqual({ rows: 1, vectors: [], runLengths: Uint32Array.of(7) });
});

test("strings of every length are read whole, in whatever order they lie in memory", async () => {
  const sql =
    "SELECT CASE WHEN range % 7 > 0 THEN repeat('é', range) || range END FROM range(3000) ORDER BY hash(range)";
  const expected = Array.from({ length: 3000 }, (_, n) => [n % 7 ? "é".repeat(n) + n : null]);
  expect(sorted(await store.select(sql, [TEXT]))).toEqual(sorted(expected));
});

test("strings that lie end to end are read whole, among short, empty and null ones", async () => {
  const text = (n) => [null, "", `${n}`, ...Array(8).fill(`${n}`.padEnd(13 + (n % 900), "x"))][n % 11];
  const rows = Array.from({ length: 5000 }, (_, n) => [text(n)]);
  const { scan } = await store.write({ v: TEXT }, rows);
  expect(sorted(await store.read(scan))).toEqual(sorted(rows));
});

test("wide rows beyond the memory limit are sorted and written", async () => {
  const rows = Array.from({ length: 140_000 }, (_, n) => [String(-n), String(n).padEnd(2000, "x")]);
  const { scan } = await store.write({ n: INTEGER, v: TEXT }, rows, { sortBy: ["n"] });
  const sql = `SELECT count(DISTINCT n) FROM ${store.backend.relation(scan)} WHERE v = rpad((-n)::VARCHAR, 2000, 'x')`;
  expect(await store.select(sql, [BIGINT])).toEqual([["140000"]]);
});

test("as many columns as PostgreSQL allows are written and read", async () => {
  const types = Array.from({ length: 1600 }, (_, index) => [`c${index}`, index % 2 ? TEXT : INTEGER]);
  const rows = Array.from({ length: 20 }, (_, row) => types.map((_, index) => String(row + index)));
  const layout = { partitionBy: [{ column: "c0", granularity: "100" }], sortBy: ["c0"] };
  const { scan } = await store.write(Object.fromEntries(types), rows, layout);
  expect(sorted(await store.read(scan))).toEqual(sorted(rows));
});

test("fewer long rows are read ahead than short ones", async () => {
  const readAhead = async (length) => {
    const { scan } = await store.write({ v: TEXT }, [["x".repeat(length)]]);
    const sql = `SELECT current_setting('streaming_buffer_size') FROM ${store.backend.relation(scan)}`;
    return collect(store.backend.run({ sql, types: [TEXT], scans: [scan] }));
  };
  expect(await readAhead(1_024_000)).toEqual([["256 bytes"]]);
  expect(await readAhead(10)).toEqual([["250.0 KiB"]]);
});

test("no extension is fetched or loaded on demand", async () => {
  const sql = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'";
  expect(await store.select(sql, [TEXT])).toEqual([["false"], ["false"]]);
});

test("a memory limit that is no size is refused", async () => {
  await expect(openBackend(loadSettings({ OFFLOAD_HOME: store.data, OFFLOAD_BACKEND_MEMORY: "lots" }))).rejects.toThrow(
    'OFFLOAD_BACKEND_MEMORY is "lots"',
  );
});
