import { copyFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BEFORE_2012, salesTable, useSite } from "./tiers.ts";

const site = useSite(async () => {
  await site.rows(`${salesTable("sh", { partitioned: false })}
    CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'`);
  await site.offload("sh.sales", ...BEFORE_2012, "--read-only");
});
const refusal = (table) => site.refused("reclaim", "-t", table, "--keep-name", "--accept-weaker-constraints", "-x");

test.each([
  [
    "CREATE TABLE lines (sale int REFERENCES sh.sales ON DELETE CASCADE)",
    "DROP TABLE lines",
    "lines_sale_fkey on public.lines would cascade",
  ],
  [
    "CREATE TABLE lines (id int REFERENCES sh.sales); INSERT INTO lines VALUES (3)",
    "DROP TABLE lines",
    "refer to cold rows",
  ],
  [
    "CREATE TRIGGER audit AFTER DELETE ON sh.sales EXECUTE FUNCTION nothing()",
    "DROP TRIGGER audit ON sh.sales",
    "trigger audit",
  ],
  ["CREATE RULE keep AS ON DELETE TO sh.sales DO INSTEAD NOTHING", "DROP RULE keep ON sh.sales", "rule keep"],
  ["CREATE PUBLICATION feed FOR TABLES IN SCHEMA sh", "DROP PUBLICATION feed", "publication feed"],
])("refuses after %s", async (create, drop, message) => {
  await site.rows(create);
  expect(await refusal("sh.sales").finally(() => site.rows(drop))).toContain(message);
  expect(await site.count("sh.sales")).toBe(400);
});

test("lists weaker constraints, readers and space, and needs the flag", async () => {
  await site.rows(`
    CREATE UNIQUE INDEX by_day ON sh.sales (day, id); CREATE TABLE notes (sale int REFERENCES sh.sales); INSERT INTO notes VALUES (399);
    CREATE VIEW recent AS SELECT * FROM sh.sales; CREATE VIEW top AS SELECT * FROM recent; CREATE VIEW every AS SELECT * FROM sh_h.sales;
    CREATE FUNCTION total() RETURNS numeric LANGUAGE sql AS 'SELECT sum(amount) FROM sh.sales';
    CREATE FUNCTION whole() RETURNS numeric LANGUAGE sql AS 'SELECT sum(amount) FROM sh_h.sales'`);
  const plan = await site.tierline("reclaim", "-t", "sh.sales", "--keep-name");
  expect(plan.match(/^ {2}\w.*/gm).map((line) => line.trim())).toEqual([
    "foreign key notes_sale_fkey on public.notes",
    "primary key sales_pkey on sh.sales",
    "function public.total()",
    "view public.recent",
    "view public.top",
  ]);
  expect(plan).toContain("An UPDATE or DELETE on sh.sales will no longer match these rows");
  expect(plan).toMatch(/Space: 0 bytes returned to the file system; about \d+(\.\d)? kB only reusable/);
  expect(await site.refused("reclaim", "-t", "sh.sales", "-x")).toContain(
    "sales_pkey on sh.sales. Add --accept-weaker-constraints",
  );
  expect(await site.count("sh.sales")).toBe(400);
  await site.reclaim("sh.sales");
  expect(await site.count("sh.sales")).toBe(200);
});

test("removes nothing while either tier differs from what was verified", async () => {
  await site.rows(salesTable("bad"));
  await site.offload("bad.sales", ...BEFORE_2012, "--read-only");
  await site.pastGuard("UPDATE bad.sales SET amount = (3 - id) * 1.25 WHERE id IN (1, 2)");
  expect(await refusal("bad.sales")).toContain("the source has values that have changed rows");
  await site.pastGuard("UPDATE bad.sales SET amount = id * 1.25");

  const [first, second] = (await site.manifest("bad", "sales")).content.chunks[0].files.map(({ path }) =>
    join(site.settings.data, path),
  );
  copyFileSync(second, first);
  expect(await refusal("bad.sales")).toContain("the backend has other values in id, day");
  truncateSync(first, 100);
  expect(await refusal("bad.sales")).toContain("the backend cannot be read");
  expect(await site.count("bad.sales")).toBe(400);
  expect(await site.recall("bad.sales")).toContain("all still in the source");
});

test("never drops a partition whose guard was disabled during the run", async () => {
  await site.rows(salesTable("gap"));
  await site.offload("gap.sales", ...BEFORE_2012, "--read-only");
  await site.rows(`
    CREATE FUNCTION gap.open() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN ALTER TABLE gap.y2011 DISABLE TRIGGER tierline_guard_update; RETURN NULL; END';
    CREATE TRIGGER open AFTER INSERT ON tierline.dropped_partitions EXECUTE FUNCTION gap.open()`);
  const message = await refusal("gap.sales").finally(() => site.rows("DROP FUNCTION gap.open CASCADE"));
  expect(message).toContain("tierline_guard_update on gap.y2011 is disabled");
  expect(await site.count("gap.y2011")).toBe(100);
});

test("never drops a partition with rows that came after its range was reclaimed", async () => {
  await site.rows(salesTable("late"));
  await site.offload("late.sales", ...BEFORE_2012, "--read-only");
  await site.reclaim("late.sales");
  await site.rows(`SET LOCAL tierline.dropping = on;
    CREATE TABLE late.y2009 (LIKE late.sales); INSERT INTO late.y2009 VALUES (1, '2009-01-01');
    ALTER TABLE late.sales ATTACH PARTITION late.y2009 FOR VALUES FROM ('2009-01-01') TO ('2010-01-01')`);
  expect(await refusal("late.sales")).toContain("rows that are not in the backend");
  expect(await site.count("late.y2009")).toBe(1);
});
