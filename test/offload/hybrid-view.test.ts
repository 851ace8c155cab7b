import { expect, test } from "vitest";
import { serve } from "../support/service.ts";
import { BEFORE_2012, salesTable, useSite } from "./tiers.ts";

const site = useSite(async () => {
  await site.rows(`${salesTable("sh", { partitioned: false, rows: 20_000 })}
    INSERT INTO sh.sales VALUES (20000, NULL); CREATE INDEX ON sh.sales (day); ANALYZE sh.sales;
    CREATE TABLE untouched AS TABLE sh.sales; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC`);
  await site.offload("sh.sales", ...BEFORE_2012);
  await site.reclaim("sh.sales");
});

test.each(["id = 19000", "day = '2013-07-02'", "day IS NULL"])(
  "%s uses an index, with the connector down",
  async (condition) => {
    const plan = (await site.rows(`EXPLAIN SELECT * FROM sh_h.sales WHERE ${condition}`)).join("\n");
    expect(plan).toContain("Index");
    expect(plan).not.toContain("Foreign");
    expect(await site.count(`sh_h.sales WHERE ${condition}`)).toBe(await site.count(`untouched WHERE ${condition}`));
  },
);

test("cold rows are an error while the connector is down, and all there once it runs", async () => {
  await expect(site.count("sh_h.sales")).rejects.toThrow("could not connect");
  await serve(site);
  expect(await site.contents("sh_h.sales")).toEqual(await site.contents("untouched"));
});

test("a role reads the view just when it could read the table", async () => {
  const user = await site.user();
  const read = () => user.value("SELECT count(*) FROM sh_h.sales WHERE day < '2011-01-01'").catch(({ code }) => code);
  const steps = [
    ["GRANT USAGE ON SCHEMA sh TO $", "42501"],
    ["GRANT SELECT (id) ON sh.sales TO $", "42501"],
    ["GRANT SELECT ON sh.sales TO $", "5000"],
    ["REVOKE USAGE ON SCHEMA sh FROM $", "42501"],
    ["GRANT USAGE ON SCHEMA sh TO $", "5000"],
    ["ALTER TABLE sh.sales ENABLE ROW LEVEL SECURITY", "42501"],
    ["ALTER TABLE sh.sales DISABLE ROW LEVEL SECURITY", "5000"],
    ["REVOKE SELECT ON sh.sales FROM $", "42501"],
  ];
  for (const [sql, outcome] of steps) {
    await site.rows(sql.replace("$", user.name));
    expect([sql, await read()]).toEqual([sql, outcome]);
  }
  const open = `pg_class WHERE relnamespace = 'tierline'::regnamespace AND relkind IN ('r', 'f') AND has_table_privilege('${user.name}', oid, 'SELECT, INSERT')`;
  expect(await site.count(open)).toBe(0);
  await expect(user.rows("SELECT FROM sh_h.sales FOR UPDATE")).rejects.toMatchObject({ code: "42501" });
});

test("a snapshot from before a version was published gets a serialization error, and users' views outlive it", async () => {
  await site.rows("CREATE VIEW mine AS SELECT * FROM sh_h.sales");
  const reader = await site.connect();
  for (const move of [
    () => site.offload("sh.sales", "--older-than-date", "2013-01-01"),
    () => site.recall("sh.sales", "--newer-than-date", "2011-07-09"),
  ]) {
    await reader.rows("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
    await move();
    await expect(reader.rows("SELECT count(*) FROM mine")).rejects.toMatchObject({ code: "40001" });
    await reader.rows("ROLLBACK");
    expect(await site.contents("mine")).toEqual(await site.contents("untouched"));
  }
});

test("names that need quotes, or differ only in case, keep their values", async () => {
  await site.rows(`
    CREATE SCHEMA "My Shop"; CREATE TABLE "My Shop"."${"Ö".repeat(31)}" (a int, "A" int, hot int, "a b" int, a__scale int, "1""'" int, tiers int);
    INSERT INTO "My Shop"."${"Ö".repeat(31)}" SELECT i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6 FROM generate_series(1, 4) i`);
  const [table, view] = ["My Shop", "My Shop_h"].map((schema) => `"${schema}"."${"Ö".repeat(31)}"`);
  const rows = await site.contents(table);
  await site.offload(table, "--offload-predicate", '"A" = 2 OR hot = 4');
  await site.reclaim(table);
  expect(await site.contents(view)).toEqual(rows);
  expect(await site.count(table)).toBe(2);
});
