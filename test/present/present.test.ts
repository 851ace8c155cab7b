import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { presentingSite } from "./files.ts";

let site;
beforeAll(async () => {
  site = await presentingSite();
});
afterAll(() => site.close());

async function parquet(name, select) {
  await site.duckdb(`COPY (${select}) TO '${(await site.save(name, "")).replaceAll("'", "''")}' (FORMAT parquet)`);
  return site.path(name);
}

test("a dry run changes nothing, and recall drops the view but not the file", async () => {
  const args = ["-t", "sh.clicks", "--from", await site.save("clicks.csv", "n,page\n1,home\n")];
  expect(await site.tierline("present", ...args)).toMatch(/n +bigint\n +page +text/);
  expect([await site.value("SELECT to_regnamespace('tierline')"), existsSync(site.settings.data)]).toEqual([
    null,
    false,
  ]);
  expect(await site.tierline("present", ...args, "-x")).toContain("1 row");
  expect(await site.rows("TABLE sh_h.clicks")).toEqual([["1", "home"]]);
  await site.tierline("recall", "-t", "sh.clicks", "-x");
  expect([await site.value("SELECT to_regclass('sh_h.clicks')"), existsSync(args[3])]).toEqual([null, true]);
});

test("Parquet is read in place, and no value is rounded", async () => {
  const file = await parquet(
    "year=1999/it's [1]*.parquet",
    `SELECT 2024 AS year, 18446744073709551615::UBIGINT AS "Big One", 255::UTINYINT AS byte, 1.5::DECIMAL(30,2) AS price,
       TIMESTAMP_NS '2024-01-01 00:00:00.123456789' AS fine, TIMESTAMP_NS '2024-01-01 00:00:00.123456' AS coarse,
       {a: [0.10::DECIMAL(30,2)], b: 'nan'::DOUBLE, c: 'NaN!'} AS nested, INTERVAL 2 DAY AS span`,
  );
  await parquet("year=1999/it's 1x.parquet", "SELECT 0 AS year");
  const copies = async () =>
    (await readdir(site.home, { recursive: true })).filter((name) => name.endsWith(".parquet")).length;
  const before = await copies();
  const { types, rows } = await site.present(file);
  expect(Object.entries(types).map(([name, type], index) => [name, type, rows[0][index]])).toEqual([
    ["year", "integer", "2024"],
    ["Big One", "numeric(20,0)", "18446744073709551615"],
    ["byte", "smallint", "255"],
    ["price", "numeric(30,2)", "1.50"],
    ["fine", "text", "2024-01-01 00:00:00.123456789"],
    ["coarse", "timestamp without time zone", "2024-01-01 00:00:00.123456"],
    ["nested", "jsonb", '{"a": [0.10], "b": "NaN", "c": "NaN!"}'],
    ["span", "text", "2 days"],
  ]);
  expect(rows).toHaveLength(1);
  expect(await copies()).toBe(before);
});

test("a file's bloom filters hide no row", async () => {
  const select =
    "SELECT '-0.0'::DOUBLE AS f, '\\xFF'::BLOB AS b FROM range(100) UNION ALL SELECT 1, 'a' FROM range(100)";
  const { view } = await site.present(await parquet("bloom.parquet", `FROM (${select}) ORDER BY random()`));
  expect(await site.value(`SELECT count(*) FROM ${view} WHERE f = 0 AND b = '\\xff'`)).toBe("100");
});

test("a glob follows its files, and fails on one that does not fit", async () => {
  await parquet("parts/1.parquet", "SELECT 1 AS n, 'a' AS v");
  await parquet("parts/2.parquet", "SELECT 'b' AS v, 5000000000 AS n");
  const { view } = await site.present(site.path("parts/*.parquet"));
  const above = () => site.rows(`SELECT * FROM ${view} WHERE n > 1 ORDER BY n`);
  expect(await above()).toEqual([["5000000000", "b"]]);
  await parquet("parts/3.parquet", "SELECT 3.0 AS n, 'c' AS v, 0 AS extra");
  await rm(site.path("parts/2.parquet"));
  expect(await above()).toEqual([["3", "c"]]);
  await parquet("parts/3.parquet", "SELECT 3.5 AS n, 'c' AS v");
  await expect(above()).rejects.toThrow(/3\.parquet.*column "n" holds "3\.5"/);
  await parquet("parts/3.parquet", "SELECT 3 AS n");
  await expect(above()).rejects.toThrow(/3\.parquet.*no column "v"/);
  await rm(site.path("parts"), { recursive: true });
  await expect(above()).rejects.toThrow("No file matches");
});

test("a CSV file is live, and presenting it again keeps the view's grants", async () => {
  const file = await site.save("live.csv", "n,price\n1,2.50\n");
  const { view } = await site.present(file);
  await site.save("live.csv", "price;n\n3.125;7\n");
  expect(await site.rows(`TABLE ${view}`)).toEqual([["7", "3.125"]]);
  await site.save("live.csv", "n,price\n007,2.50\n");
  await expect(site.rows(`TABLE ${view}`)).rejects.toThrow(/live\.csv.*column "n" holds "007".*present again/);

  const mayRead = () => site.value(`SELECT has_table_privilege('pg_monitor', '${view}', 'SELECT')`);
  expect(await mayRead()).toBe("f");
  await site.rows(`GRANT SELECT ON ${view} TO pg_monitor`);
  await site.tierline("present", "-t", view.replace("_h", ""), "--from", file, "-x");
  expect([await site.rows(`TABLE ${view}`), await mayRead()]).toEqual([[["007", "2.50"]], "t"]);
  await rm(file);
  await expect(site.rows(`TABLE ${view}`)).rejects.toThrow(/live\.csv is missing/);
});

test("a DuckDB table is live, and stays open to its writer", async () => {
  const file = site.path("shop.duckdb");
  await site.duckdb(`ATTACH '${file}'; CREATE TABLE shop.orders AS SELECT 1 AS n, ['a'] AS tags`);
  const { view, rows } = await site.present(file, "--backend-table", "orders");
  expect(rows).toEqual([["1", '["a"]']]);
  await site.duckdb(`ATTACH '${file}'; INSERT INTO shop.orders VALUES (2, [])`);
  expect(await site.value(`SELECT sum(n) FROM ${view}`)).toBe("3");
  await expect(site.present(file, "--backend-table", "order")).rejects.toThrow("one of: main.orders");
});

test("parallel buckets share one copy of a CSV file, and give each row once", async () => {
  const rows = Array.from({ length: 250_000 }, (_, n) => `${n},x\n`).join("");
  await site.tierline("present", "-t", "sh.big", "--from", await site.save("big.csv", "n,v\n0,x\n"), "-x");
  await site.tierline("present", "-t", "sh.big", "--preprocessor", "--num-buckets", "3", "--columns", "n", "-x");
  await site.save("big.csv", `n,v\n${rows}`);
  expect(await site.rows("SELECT count(*), count(DISTINCT n) FROM sh_h.big_parallel")).toEqual([["250000", "250000"]]);
});

test("the parallel view of a table with the longest name keeps its ending", async () => {
  const table = `sh.${"t".repeat(63)}`;
  await site.tierline("present", "-t", table, "--from", await site.save("long.csv", "n\n7\n"), "-x");
  await site.tierline("present", "-t", table, "--preprocessor", "--num-buckets", "1", "-x");
  expect(await site.rows(`TABLE sh_h.${"t".repeat(54)}_parallel`)).toEqual([["7"]]);
});

test.each([
  [[], "nothing to present"],
  [["--from", "absent.csv"], "There is no file"],
  [["--from", "/"], "give a glob"],
  [["--from", "x.csv", "--columns", "a"], "Add --preprocessor"],
  [["--from", "x.csv", "--preprocessor"], "cannot be used with"],
  [["--from", "*.parquet", "--delimiter", ";"], "does not apply"],
  [["--backend-table", "orders"], "--from"],
])("present %j is refused", async (flags, cause) => {
  const { code, stderr } = await site.run("present", "-t", "sh.bad", ...flags, "-x");
  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
});
