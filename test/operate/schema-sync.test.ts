import { expect, test } from "vitest";
import { BEFORE_2012, salesTable, useSite } from "../offload/tiers.ts";
import { gatewayUrl, viewsNoticed } from "../rewrites/gateway.ts";
import { serve } from "../support/service.ts";
import { expectSame, parquetFiles } from "./support.ts";

const site = useSite(serve);

/** An offloaded table, of which 2010 is reclaimed and 2011 is not, and an untouched twin that gets the same changes. */
async function pair(schema, { partitioned = true, rows = BEFORE_2012, mode = [] } = {}) {
  const [table, twin] = [`${schema}.sales`, `${schema}_twin`];
  await site.rows(salesTable(schema, { partitioned }) + salesTable(twin, { partitioned }));
  await site.offload(table, "--offload-key", "day", "--older-than-date", "2011-01-01", ...mode);
  await site.reclaim(table);
  await site.offload(table, ...rows);
  const sync = (...flags) => site.tierline("schema-sync", "-t", table, ...flags, "-x");
  return {
    sync,
    refusedSync: (...flags) => site.refused("schema-sync", "-t", table, ...flags, "-x"),
    migrate: (...changes) =>
      site.rows(
        [schema, twin].flatMap((name) => changes.map((change) => `ALTER TABLE ${name}.sales ${change};`)).join(""),
      ),
    same: (sql = undefined) => expectSame(site, twin, `${schema}_h`, sql),
    /** It can still be validated, reclaimed and recalled, and then it is as its twin. */
    async finish() {
      await site.validate(table);
      await site.reclaim(table);
      await expectSame(site, twin, `${schema}_h`);
      await site.recall(table);
      await expectSame(site, twin, schema);
    },
  };
}

test("added columns leave reads up, and then hold in old rows what PostgreSQL gave them", async () => {
  const { migrate, same, sync, refusedSync, finish } = await pair("added");
  await migrate(
    "ADD tag text NOT NULL DEFAULT 'it''s', ADD price numeric DEFAULT 1.50, ADD tags int[] DEFAULT '{1,2}', ADD later int",
    "ALTER tag SET DEFAULT 'new', ALTER later SET DEFAULT 7",
  );
  await same("SELECT id, day, region, amount FROM @.sales");
  expect(await site.refused("recall", "-t", "added.sales", "-x")).toContain("Run tierline schema-sync");
  await sync();
  await same();
  await same("SELECT count(*), sum(price) FROM @.sales WHERE tag = 'it''s' AND later IS NULL");
  expect(await sync()).toContain("has the columns that were offloaded");
  await migrate("ADD twice int GENERATED ALWAYS AS (id * 2) STORED", "ADD half int");
  await site.rows(
    "UPDATE added.sales SET half = id / 2 WHERE id % 300 = 50; UPDATE added_twin.sales SET half = id / 2 WHERE id % 300 = 50",
  );
  expect(await refusedSync()).toContain("--using 'half=expression'");
  await sync("--using", "half=CASE id % 300 WHEN 50 THEN id / 2 END");
  await finish();
});

test("where old rows' values cannot be known, it asks", async () => {
  const { migrate, sync, refusedSync, finish } = await pair("asked", { partitioned: false });
  await sync("--before");
  await migrate("ADD code int DEFAULT 3, ALTER amount TYPE bigint USING amount * 100");
  expect(await refusedSync()).toContain("--using 'amount=expression'");
  expect(await refusedSync("--using", "amount=amount * 100")).toContain("--using 'code=expression'");
  const files = parquetFiles(site);
  expect(await refusedSync("--using", "amount=amount", "--using", "code=3")).toContain("the source has other values");
  expect(await refusedSync("--using", "amount=nothing", "--using", "code=3")).toContain('"nothing" does not exist');
  expect(parquetFiles(site)).toEqual(files);
  await sync("--using", "amount=amount * 100", "--using", "code=3");
  await finish();
});

test("renames, also swapped and of the key, reach every object and rewrite no file", async () => {
  const { migrate, same, sync, finish } = await pair("named", {
    rows: ["--offload-predicate", "region = 'east' AND day < '2013-01-01'"],
  });
  await site.tierline(
    "present",
    "-t",
    "named.sales",
    "--preprocessor",
    "--num-buckets=1",
    "--filter",
    "amount > 5",
    "-x",
  );
  await site.tierline(
    "present",
    "-t",
    "named.sales",
    "--aggregate-by=region",
    "--measures=amount",
    "--materialize",
    "-x",
  );
  const [rows, sums] = [await site.contents("named_h.sales"), await site.contents("named_h.sales_agg")];
  await migrate("RENAME region TO t", "RENAME amount TO region", "RENAME t TO amount", 'RENAME day TO "Día ""1"""');
  expect(await site.contents("named_h.sales")).toEqual(rows);
  expect(await site.refused("present", "-t", "named.sales", "--preprocessor", "-x")).toContain("schema-sync");
  const { chunks } = (await site.manifest("named", "sales")).content;
  expect(await sync()).toContain("3 rows stored");
  expect((await site.manifest("named", "sales")).content.chunks.map(({ files }) => files)).toEqual(
    chunks.map(({ files }) => files),
  );
  await same();
  expect(await site.contents("named_h.sales_parallel")).toEqual(
    await site.contents("(SELECT * FROM named_twin.sales WHERE region > 5)"),
  );
  expect(await site.contents("named_h.sales_agg")).toEqual(sums);
  for (const schema of ["named", "named_twin"])
    await site.rows(`INSERT INTO ${schema}.sales VALUES (999, '2012-01-01', 'east')`);
  await same();
  await site.offload("named.sales", "--older-than-date", "2012-01-01");
  await finish();
});

test("between --before and the sync, reads fail and the guard holds; drops and widenings keep the files", async () => {
  const { migrate, same, sync, refusedSync, finish } = await pair("wider", {
    partitioned: false,
    mode: ["--read-only"],
  });
  const reader = await site.user();
  await site.tierline("present", "-t", "wider.sales", "--preprocessor", "--num-buckets=1", "-x");
  await site.rows(`CREATE VIEW public.mine AS SELECT id FROM wider_h.sales; GRANT SELECT ON mine TO ${reader.name};
    COMMENT ON VIEW mine IS 'kept'; CREATE VIEW public.regions AS SELECT region FROM wider_h.sales`);
  await expect(migrate("DROP region")).rejects.toMatchObject({ code: "2BP01" });
  await sync("--before");
  for (const from of ["wider_h.sales WHERE id = 1", "wider_h.sales_parallel", "mine"]) {
    await expect(site.count(from)).rejects.toThrow("the columns of wider.sales are being changed");
  }
  expect(await site.refused("offload", "-t", "wider.sales", ...BEFORE_2012, "-x")).toContain("has been suspended");
  await migrate("DROP region, ALTER id TYPE bigint, ALTER amount TYPE numeric(20,2)");
  await expect(site.rows("UPDATE wider.sales SET day = '2011-01-01' WHERE id = 399")).rejects.toMatchObject({
    code: "TL001",
  });
  await site.rows(
    "INSERT INTO wider.sales VALUES (2^40, '2012-02-02', 1e15); INSERT INTO wider_twin.sales VALUES (2^40, '2012-02-02', 1e15)",
  );
  expect(await refusedSync()).toContain("View public.regions cannot follow");
  await site.rows("DROP VIEW regions");
  const files = parquetFiles(site);
  await sync();
  expect(parquetFiles(site)).toEqual(files);
  expect(
    await site.rows(
      `SELECT obj_description('mine'::regclass), has_table_privilege('${reader.name}', 'mine', 'SELECT'), count(*) FROM mine`,
    ),
  ).toEqual([["kept", "t", "401"]]);
  await site.offload("wider.sales", "--older-than-date", "2013-01-01");
  await same();
  expect(await site.contents("wider_h.sales_parallel")).toEqual(await site.contents("wider_twin.sales"));
  await viewsNoticed();
  await expectSame(
    await site.connect(gatewayUrl(site)),
    "wider_twin",
    "wider_h",
    "SELECT extract(year FROM day), sum(id), sum(amount) FROM @.sales GROUP BY 1",
  );
  await site.rows("DROP VIEW mine");
  await finish();
});

test("a key and a number whose text changes are converted", async () => {
  const { migrate, same, sync, finish } = await pair("cast1", { partitioned: false });
  await sync("--before");
  await sync();
  await same();
  await sync("--before");
  await migrate("ALTER day TYPE timestamp, ALTER amount TYPE numeric(12,4), ALTER id TYPE numeric");
  await sync();
  await site.offload("cast1.sales", "--older-than-date", "2013-01-01");
  await finish();
});

test("once every cold row is reclaimed, a widened column needs the user's word on its values", async () => {
  const { migrate, same, sync, refusedSync } = await pair("unseen", { partitioned: false });
  await site.reclaim("unseen.sales");
  await sync("--before");
  await migrate("ALTER id TYPE bigint, ALTER amount TYPE bigint USING amount * 100");
  expect(await refusedSync()).toContain("--using 'id=id' if the migration had no USING clause");
  expect(await refusedSync("--using", "id=id")).toContain("--using 'amount=expression'");
  await sync("--using", "id=id", "--using", "amount=amount * 100");
  await same();
});

test("no CASCADE takes the hybrid view; forced, a column that is added again does not get its old values", async () => {
  const { migrate, same, sync, finish } = await pair("again");
  for (const drop of [
    "ALTER TABLE again.sales DROP amount CASCADE",
    "SET LOCAL session_replication_role = replica; DROP SCHEMA again_h CASCADE",
    "DROP VIEW again_h.sales",
  ]) {
    await expect(site.rows(drop)).rejects.toMatchObject({
      message: expect.stringContaining("would drop again_h.sales"),
      hint: expect.stringContaining("schema-sync -t again.sales --before"),
    });
  }
  await site.rows("BEGIN; DROP TABLE again.sales CASCADE; ROLLBACK");
  await same();
  await site.rows("DROP EVENT TRIGGER tierline_protection");
  await migrate("DROP amount CASCADE", "ADD amount numeric(8,2)");
  expect(await site.refused("reclaim", "-t", "again.sales", "-x")).toContain(
    "amount of again.sales has been renamed or dropped",
  );
  await sync();
  await expect(site.rows("DROP VIEW again_h.sales")).rejects.toThrow("would drop");
  await finish();
});

test("a widening that also changed the values is noticed", async () => {
  const { migrate, sync, refusedSync, same } = await pair("sly");
  await sync("--before");
  await migrate("ALTER id TYPE bigint USING id + 1");
  expect(await refusedSync()).toContain("other values in id");
  await sync("--using", "id=id + 1");
  await same();
});
