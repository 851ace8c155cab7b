import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serve } from "../support/service.ts";
import { BEFORE_2012, salesTable, useSite } from "./tiers.ts";

const site = useSite();

async function reclaimed(schema, options, flags = BEFORE_2012) {
  await site.rows(salesTable(schema, options));
  const rows = await site.contents(`${schema}.sales`);
  await site.offload(`${schema}.sales`, ...flags);
  await site.reclaim(`${schema}.sales`);
  return rows;
}

test("a range comes back in whole partitions, and can be written and offloaded again", async () => {
  await reclaimed("part", {}, ["--older-than-date", "2013-01-01", "--read-only"]);
  expect(await site.recall("part.sales", "--newer-than-date", "2011-06-01")).toContain(
    "partitions again: part.y2011, part.y2012\n",
  );
  expect(await site.recall("part.sales", "--newer-than-date", "2011-06-01")).toContain("Nothing to do");
  await site.rows("DELETE FROM part.y2011 WHERE id = 100");
  await expect(site.rows("INSERT INTO part.sales VALUES (1, '2010-12-31')")).rejects.toMatchObject({ code: "TL001" });
  await site.offload("part.sales", ...BEFORE_2012);
  expect(await site.validate("part.sales")).toMatch(/100 rows, 100 reclaimed.*99 rows, 0 reclaimed/s);
});

test("a range leaves the rows of a later predicate cold", async () => {
  const rows = await reclaimed("mixed", { partitioned: false });
  await site.offload("mixed.sales", "--offload-predicate", "region = 'east'");
  await site.offload("mixed.sales", "--older-than-date", "2013-01-01");
  await site.recall("mixed.sales", "--newer-than-date", "2011-03-01");
  await site.reclaim("mixed.sales");
  expect(await site.count("mixed.sales WHERE region = 'east' OR day < '2011-03-01'")).toBe(0);
  expect(await site.count("mixed.sales")).toBe(rows.filter((row) => !/east|2010-|2011-01/.test(row)).length);
  await site.recall("mixed.sales");
  expect(await site.contents("mixed.sales")).toEqual(rows);
});

test("a range turns a full offload into a split one", async () => {
  await reclaimed("whole", { partitioned: false }, []);
  await site.recall("whole.sales", "--offload-key", "id", "--from-value", "350");
  await site.rows("UPDATE whole.sales SET amount = 0");
  expect(await site.count("whole.sales")).toBe(50);
  expect(await site.validate("whole.sales")).toContain("350 rows, 350 reclaimed");
});

test("a conflict stops it with nothing lost", async () => {
  const rows = await reclaimed("clash", { partitioned: false, rows: 40_000 }, [
    "--offload-key",
    "day",
    "--older-than-date",
    "2014-01-01",
    "--read-only",
  ]);
  await site.rows("INSERT INTO clash.sales VALUES (2, '2020-01-01')");
  expect(await site.refused("recall", "-t", "clash.sales", "-x")).toMatch(/sales_pkey \(id\) at \(2\).*No row is lost/);
  await site.rows(`
    DELETE FROM clash.sales; CREATE TABLE clash.regions (name text PRIMARY KEY);
    ALTER TABLE clash.sales ADD FOREIGN KEY (region) REFERENCES clash.regions INITIALLY DEFERRED`);
  expect(await site.refused("recall", "-t", "clash.sales", "-x")).toContain("sales_region_fkey");
  expect(await site.count("clash.sales")).toBe(0);
  await site.rows(
    "ALTER TABLE clash.sales DROP CONSTRAINT sales_region_fkey; CREATE VIEW mine AS SELECT * FROM clash_h.sales",
  );
  expect(await site.refused("recall", "-t", "clash.sales", "-x")).toContain(
    "view public.mine depends on view clash_h.sales",
  );
  await site.rows("DROP VIEW mine");
  await site.recall("clash.sales");
  expect(await site.contents("clash.sales")).toEqual(rows);
});

test("a conflict tells a parent that is missing from one that is reclaimed", async () => {
  await serve(site);
  await site.rows(`CREATE SCHEMA kin; CREATE TABLE kin.parents (id int PRIMARY KEY); INSERT INTO kin.parents VALUES (1), (2), (3);
    CREATE TABLE kin.children (id int PRIMARY KEY, parent int REFERENCES kin.parents); INSERT INTO kin.children VALUES (1, 1), (2, 2), (3, 3)`);
  for (const table of ["kin.children", "kin.parents"]) {
    await site.offload(
      table,
      "--read-only",
      "--offload-key",
      "id",
      "--less-than-value",
      table === "kin.parents" ? "2" : "9",
    );
    await site.reclaim(table);
  }
  await site.rows("DELETE FROM kin.parents WHERE id = 3");
  const refusal = () => site.refused("recall", "-t", "kin.children", "-x");
  expect(await refusal()).toMatch(/\(parent\) at \(3\); .*\(parent\), until kin.parents is recalled, at \(1\)\W/);
  await site.offload("kin.parents", "--writable");
  expect(await refusal()).toMatch(/they break foreign key children_parent_fkey \(parent\) at \(3\)[^;,]/);
});

test("an altered or missing file brings no row back", async () => {
  await reclaimed("altered", { partitioned: false });
  const [first, second] = (await site.manifest("altered", "sales")).content.chunks[0].files.map(({ path }) =>
    join(site.settings.data, path),
  );
  copyFileSync(second, first);
  await site.rows("ALTER TABLE altered.sales DROP CONSTRAINT sales_pkey");
  expect(await site.refused("recall", "-t", "altered.sales", "-x")).toContain(first);
  // Without its hash, the file is caught by the rows' checksum.
  const record = join(site.settings.data, "versions", `${(await site.manifest("altered", "sales")).version}.json`);
  writeFileSync(record, readFileSync(record, "utf8").replace(/"sha256":"\w+",/g, ""));
  expect(await site.refused("recall", "-t", "altered.sales", "-x")).toContain("was rolled back");
  rmSync(second);
  expect(await site.refused("recall", "-t", "altered.sales", "-x")).toContain(second);
  expect(await site.count("altered.sales")).toBe(200);
});

test.each([
  ["source", "0.00"],
  ["backend", "1.25"],
])("where the tiers differ, --prefer %s chooses", async (tier, amount) => {
  await site.rows(salesTable(tier));
  await site.offload(`${tier}.sales`, ...BEFORE_2012, "--read-only");
  await site.pastGuard(`UPDATE ${tier}.sales SET amount = 0 WHERE id = 1`);
  expect(await site.refused("recall", "-t", `${tier}.sales`, "-x")).toContain("--prefer");
  await site.recall(`${tier}.sales`, "--prefer", tier);
  expect(await site.rows(`SELECT amount FROM ${tier}.sales WHERE id = 1`)).toEqual([[amount]]);
});

test("of a presented table, it drops just the hybrid objects", async () => {
  const file = join(site.home, "clicks.csv");
  writeFileSync(file, "id\n1\n");
  await site.tierline("present", "-t", "web.clicks", "--from", file, "-x");
  expect(await site.refused("reclaim", "-t", "web.clicks")).toContain("is presented");
  await site.recall("web.clicks");
  expect(await site.count("pg_class WHERE relname ~ '^clicks'")).toBe(0);
  expect(readFileSync(file, "utf8")).toBe("id\n1\n");
});
