import { readdirSync } from "node:fs";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { runProgram } from "../../offload-cli/commands/program.ts";
import { BEFORE_2012, salesTable, useSite } from "./tiers.ts";

const site = useSite();
const content = async (schema, name = "sales") => (await site.manifest(schema, name)).content;
const chunkRows = async (schema, name = "sales") =>
  (await content(schema, name)).chunks.map(({ checksum }) => checksum.rows);

test("without -x it prints its steps and locks, and changes nothing", async () => {
  await site.rows(salesTable("dry"));
  const plan = await site.tierline("offload", "-t", "DRY.Sales", "--offload-predicate", "id < 5");
  expect(plan).toMatch(/1\. Track, copy and verify rows where \(id < 5\).*\n {3}Lock: SHARE ROW EXCLUSIVE/);
  expect(await site.count("pg_namespace WHERE nspname IN ('tierline', 'dry_h')")).toBe(0);
  expect(readdirSync(site.home, { recursive: true }).filter((name) => name.includes("."))).toEqual([]);
});

test("the boundary rounds down to whole partitions, and a later run copies only the new range", async () => {
  await site.rows(salesTable("grow"));
  expect(await site.offload("grow.sales", "--older-than-date", "2010-06-01")).toContain("No whole partition");
  expect(await site.offload("grow.sales", "--older-than-date", "2011-06-01")).toContain(
    "rounds down from 2011-06-01 to 2011-01-01",
  );
  const [first] = (await content("grow")).chunks;
  await site.offload("grow.sales", "--partition-names", "Y2012", "--max-offload-chunk-count", "1");
  expect(await chunkRows("grow")).toEqual([100, 100, 100]);
  expect((await content("grow")).chunks[0]).toEqual(first);
  expect(await site.offload("grow.sales", "--less-than-value", "2012-01-01")).toContain("Nothing to do");
  await site.offload("grow.sales", "--older-than-days", "30");
  expect((await content("grow")).cold.boundary).toEqual({ column: "day", below: "2014-01-01" });
});

test("a plain table goes in ranges of an indexed key, read in parallel", async () => {
  await site.rows(`${salesTable("ranges", { partitioned: false, rows: 100_000 })}`);
  await site.offload(
    "ranges.sales",
    "--offload-key",
    "id",
    "--less-than-value",
    "90000",
    "--max-offload-chunk-size",
    "2M",
    "--offload-transport-parallelism",
    "3",
  );
  const rows = await chunkRows("ranges");
  expect(rows).toHaveLength(3);
  expect(rows.reduce((a, b) => a + b)).toBe(90_000);
  const { distinct } = await site.manifest("ranges", "sales");
  expect(distinct.region).toBe(2);
  expect(distinct.id).toBeGreaterThan(80_000);
  const foreign = "(SELECT oid FROM pg_class WHERE relname ~ '^sales.*_ext$' AND reltuples = 90000)";
  expect(await site.count(`pg_statistic WHERE starelid = ${foreign}`)).toBe(4);
});

test("the statistics of a single chunk come from a sample that spans it", async () => {
  await site.rows(salesTable("single", { partitioned: false, rows: 50_000 }));
  await site.offload("single.sales");
  const { distinct } = await site.manifest("single", "sales");
  expect(distinct.region).toBe(2);
  expect(distinct.id).toBeGreaterThan(40_000);
  const middle = await site.value(`SELECT (histogram_bounds::text::int[])[51] FROM pg_stats
    WHERE attname = 'id' AND tablename = (SELECT relname FROM pg_class WHERE relkind = 'f' AND reltuples = 50000)`);
  expect(Math.abs(Number(middle) - 25_000)).toBeLessThan(2500);
});

test("predicates accumulate, in either grammar, and leave nulls hot", async () => {
  await site.rows(salesTable("chosen", { partitioned: false }));
  const gluent =
    '(column(S.REGION) != string("west")) AND column(day) < datetime(2010-01-01 12:00:00) OR numeric(398.5) < column(ID)';
  const sql = "region <> 'west' AND day <= '2010-01-01' OR id > 398";
  await site.offload("chosen.sales", "--offload-predicate", gluent);
  await site.offload("chosen.sales", "--offload-predicate", "upper(region) LIKE 'W%' -- the west");
  expect(await site.offload("chosen.sales", "--offload-predicate", "UPPER(region) like 'W%'")).toContain(
    "Nothing to do",
  );
  expect(await chunkRows("chosen")).toEqual([
    await site.count(`chosen.sales WHERE ${sql}`),
    await site.count(`chosen.sales WHERE region = 'west' AND NOT (${sql})`),
  ]);
  await site.rows("UPDATE chosen.sales SET amount = 0 WHERE region IS NULL AND id < 399");
});

test("a read-only, mirrored table keeps a fresh copy of the hot rows, and a full offload must be asked for", async () => {
  await site.rows(salesTable("full_copy"));
  await site.offload("full_copy.sales", ...BEFORE_2012, "--offload-type", "full", "--read-only");
  await site.rows("DELETE FROM full_copy.sales WHERE id >= 390");
  await site.offload("full_copy.sales", "--older-than-date", "2013-01-01");
  expect((await content("full_copy")).hotCopy.checksum.rows).toBe(90);
  await site.offload("full_copy.sales", ...BEFORE_2012, "--offload-type", "INCREMENTAL");
  expect((await content("full_copy")).hotCopy).toBeUndefined();
  expect(await site.refused("offload", "-t", "full_copy.sales", "-x")).toContain("--offload-type FULL");
  await site.offload("full_copy.sales", "--offload-type", "FULL");
  expect(await chunkRows("full_copy")).toEqual([200, 100, 90]);
  expect(await site.offload("full_copy.sales")).toContain("Nothing to do");
});

test("the layout flags shape the files, and cannot be changed later", async () => {
  await site.rows(salesTable("laid"));
  const flags = [
    "--partition-columns",
    "day,region",
    "--partition-granularity",
    "y,2",
    "--sort-columns",
    "amount",
    "--num-buckets",
    "2",
    "--bucket-hash-column",
    "id",
  ];
  await site.offload("laid.sales", "--older-than-date", "2011-01-01", ...flags);
  const { files } = (await content("laid")).chunks[0];
  const places = files.map(({ partition, bucket }) => [...partition, bucket].join());
  expect(places.sort()).toEqual(["2010,,0", "2010,,1", "2010,ea,0", "2010,ea,1", "2010,we,0", "2010,we,1"]);
  await site.offload("laid.sales", ...BEFORE_2012, ...flags);
  expect(await site.refused("offload", "-t", "laid.sales", ...BEFORE_2012, "--sort-columns", "NONE")).toContain(
    "sorted by amount",
  );
});

test("a time without a zone is read in the database's own", async () => {
  await site.rows(`
    CREATE TABLE zoned AS SELECT at FROM generate_series('2011-12-31 22:00Z'::timestamptz, '2012-01-01 08:00Z', '1 hour') at;
    ALTER DATABASE ${await site.value("SELECT current_database()")} SET timezone = 'America/New_York'`);
  await site.offload("public.zoned", "--offload-key", "at", "--older-than-date", "2012-01-01");
  await site.offload("public.zoned", "--offload-predicate", "at = '2012-01-01 02:00'");
  expect((await content("public", "zoned")).cold).toMatchObject({
    boundary: { below: "2012-01-01 05:00:00+00" },
    predicates: [expect.stringContaining("2012-01-01 07:00:00+00")],
  });
});

test("collations are measured on the server", async () => {
  await site.rows(`
    CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TABLE words (a text, b varchar COLLATE "C", c char(2) COLLATE "en-x-icu", d text COLLATE "tr-x-icu", e text COLLATE blind)`);
  await site.offload("public.words");
  const { columns } = await site.manifest("public", "words");
  expect(columns.map(({ type }) => Object.values(type.collation).join())).toEqual([
    "true,true,unicode",
    "true,true,ascii",
    "true,false,unicode",
    "true,false,other",
    "false,false,unicode",
  ]);
});

test("a terminal gets a progress bar", async () => {
  await site.rows(salesTable("bar"));
  const stderr = Object.assign(new PassThrough(), { isTTY: true });
  await runProgram(["offload", "-t", "bar.sales", ...BEFORE_2012, "-x"], {
    env: site.env,
    stdout: new PassThrough(),
    stderr,
  });
  expect(String(stderr.read())).toMatch(/\[[#.]{30}\] \d+% {2}100 rows/);
});
