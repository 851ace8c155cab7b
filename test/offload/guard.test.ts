import { expect, test } from "vitest";
import { BEFORE_2012, salesTable, useSite } from "./tiers.ts";

const site = useSite(async () => {
  await site.rows(`${salesTable("sh")} ${salesTable("flat", { partitioned: false })}
    CREATE FUNCTION backdate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.day := '2010-01-01'; RETURN NEW; END $$;
    CREATE TRIGGER zz BEFORE INSERT ON flat.sales FOR EACH ROW WHEN (NEW.id < 0) EXECUTE FUNCTION backdate()`);
  await site.offload("sh.sales", "--read-only", ...BEFORE_2012);
  await site.offload("flat.sales", "--read-only", ...BEFORE_2012);
});

const GUARDED = { code: "TL001", hint: expect.stringContaining("tierline recall -t") };

test.each([
  "INSERT INTO sh.sales VALUES (999, '2011-12-31')",
  "INSERT INTO sh.y2010 VALUES (999, '2010-12-31')",
  "UPDATE sh.sales SET amount = 0 WHERE id = 1",
  "UPDATE sh.sales SET day = '2013-01-01' WHERE id = 1",
  "UPDATE sh.sales SET day = '2010-01-01' WHERE id = 399",
  "UPDATE flat.sales SET day = NULL WHERE id = 1",
  "INSERT INTO flat.sales VALUES (-1, '2013-01-01')",
  "INSERT INTO flat.sales VALUES (1, '2013-01-01') ON CONFLICT (id) DO UPDATE SET amount = 0",
  "MERGE INTO flat.sales USING (SELECT 1 AS one) s ON id = one WHEN MATCHED THEN DELETE",
  "DELETE FROM sh.sales",
  "SET LOCAL session_replication_role = replica; DELETE FROM sh.y2011",
  "TRUNCATE sh.sales",
  "TRUNCATE sh.y2011",
  "TRUNCATE flat.sales",
])("refuses %s", (sql) => expect(site.rows(sql)).rejects.toMatchObject(GUARDED));

test("hot rows can be written as before", async () => {
  await site.rows(`
    INSERT INTO sh.sales VALUES (999, '2012-01-01'); UPDATE sh.sales SET day = '2013-01-01' WHERE id = 999;
    TRUNCATE sh.y2012; INSERT INTO flat.sales VALUES (999, NULL); DELETE FROM flat.sales WHERE day >= '2013-01-01'`);
  expect([await site.count("sh.sales"), await site.count("flat.sales")]).toEqual([301, 301]);
});

test("the setting that lets Tierline past counts for no other role", async () => {
  const user = await site.user();
  await site.rows(`
    CREATE FUNCTION purge() RETURNS void LANGUAGE sql SECURITY DEFINER AS 'DELETE FROM flat.sales';
    GRANT USAGE ON SCHEMA flat TO ${user.name}; GRANT ALL ON flat.sales TO ${user.name}`);
  await user.rows("SET tierline.moving = on");
  for (const sql of ["DELETE FROM flat.sales", "SELECT purge()"])
    await expect(user.rows(sql)).rejects.toMatchObject(GUARDED);
});

test("a dropped partition's range, and a fully offloaded, emptied table, still get the guard's error", async () => {
  await site.rows("CREATE TABLE whole AS SELECT 1 AS id");
  await site.offload("public.whole", "--read-only");
  for (const table of ["sh.sales", "public.whole"]) await site.reclaim(table);
  expect(await site.value("SELECT to_regclass('sh.y2010')")).toBeNull();
  expect(await site.count("pg_inherits WHERE inhparent = 'sh.sales'::regclass")).toBe(3);
  for (const sql of [
    "INSERT INTO sh.sales VALUES (1, '2010-05-05')",
    "INSERT INTO whole VALUES (NULL)",
    "DELETE FROM whole",
  ]) {
    await expect(site.rows(sql)).rejects.toMatchObject(GUARDED);
  }
});

test("validate notices a disabled guard, and the next offload restores it", async () => {
  await site.rows("ALTER TABLE flat.sales DISABLE TRIGGER tierline_guard_update");
  expect(await site.refused("validate", "-t", "flat.sales")).toContain(
    "tierline_guard_update on flat.sales is disabled",
  );
  await site.offload("flat.sales", "--read-only", ...BEFORE_2012);
  expect(await site.validate("flat.sales")).toContain("is valid: 200 cold rows");
});

test("a higher boundary keeps the partitions' sound TRUNCATE triggers, and replaces the others", async () => {
  await site.rows(salesTable("moved"));
  await site.offload("moved.sales", "--read-only", ...BEFORE_2012);
  const written = () =>
    site.value("SELECT xmin FROM pg_trigger WHERE tgrelid = 'moved.y2010'::regclass AND tgname ~ 'statement'");
  const before = await written();
  await site.rows(`CREATE OR REPLACE TRIGGER tierline_guard_statement BEFORE TRUNCATE ON moved.y2011
    WHEN (false) EXECUTE FUNCTION tierline.refuse_write(); ALTER TABLE moved.y2011 ENABLE ALWAYS TRIGGER tierline_guard_statement`);
  await site.offload("moved.sales", "--read-only", "--older-than-date", "2013-01-01");
  expect(await written()).toBe(before);
  for (const year of [2010, 2011, 2012])
    await expect(site.rows(`TRUNCATE moved.y${year}`)).rejects.toMatchObject(GUARDED);
});

test("a partition cannot take cold rows away or bring any, and others come and go", async () => {
  await site.rows(salesTable("ddl"));
  await site.offload("ddl.sales", "--read-only", ...BEFORE_2012);
  await site.rows(`CREATE TABLE ddl.late (LIKE ddl.sales) PARTITION BY HASH (id);
    CREATE TABLE ddl.late_0 PARTITION OF ddl.late FOR VALUES WITH (MODULUS 1, REMAINDER 0); ALTER TABLE ddl.sales DROP CONSTRAINT IF EXISTS sales_pkey;
    INSERT INTO ddl.late VALUES (1, '2009-01-01')`);
  const attach = "ALTER TABLE ddl.sales ATTACH PARTITION ddl.late FOR VALUES FROM (MINVALUE) TO ('2010-01-01')";
  const detach = "ALTER TABLE ddl.sales DETACH PARTITION ddl.y2011";
  for (const sql of ["DROP TABLE ddl.y2010", detach, `${detach} CONCURRENTLY`])
    await expect(site.rows(sql), sql).rejects.toThrow(/partition y201. stands for offloaded rows.*ddl.sales/);
  await expect(site.rows(`DO $$ BEGIN ${attach}; END $$`)).rejects.toThrow(/ddl.late_0 has rows in the read-only/);
  await site.rows(`TRUNCATE ddl.late; ${attach}; DROP TABLE ddl.late; ALTER TABLE ddl.sales DETACH PARTITION ddl.y2013;
    ALTER TABLE ddl.sales ATTACH PARTITION ddl.y2013 FOR VALUES FROM ('2013-01-01') TO ('2014-01-01'); DROP TABLE ddl.y2012`);
  await site.validate("ddl.sales");
});

test("validate names the chunk and the columns that differ, and partitions that came or went", async () => {
  await site.rows(salesTable("drift"));
  await site.offload("drift.sales", "--read-only", ...BEFORE_2012, "--max-offload-chunk-count", "1");
  await site.pastGuard("UPDATE drift.sales SET amount = amount + 0.01 WHERE id = 150");
  const { id } = (await site.manifest("drift", "sales")).content.chunks[1];
  expect(await site.refused("validate", "-t", "drift.sales")).toContain(
    `chunk ${id} (rows where 2011-01-01 <= day < 2012-01-01) differs: the source has other values in amount`,
  );
  await site.rows(`SET LOCAL tierline.dropping = on;
    DROP TABLE drift.y2010; CREATE TABLE drift.late (LIKE drift.sales); INSERT INTO drift.late VALUES (1, '2009-01-01');
    ALTER TABLE drift.sales ATTACH PARTITION drift.late FOR VALUES FROM (MINVALUE) TO ('2010-01-01')`);
  const { stdout } = await site.run("validate", "-t", "drift.sales");
  for (const line of ["99 rows too few", "drift.late was attached", "drift.y2010 was dropped"])
    expect(stdout).toContain(line);
});
