import { existsSync } from "node:fs";
import { readFile, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openUserSession } from "../../connector/user-session/open.ts";
import { preparePreprocessor } from "../../offload-cli/query/preprocessor.ts";
import { preprocessorCheck } from "../rewrites/preprocessor.ts";
import { tier } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";

const tables = (schema) => `
  CREATE SCHEMA ${schema};
  CREATE TABLE ${schema}.facts AS
    SELECT n AS id, n % 3 AS kind, (n % 2 + 1)::public.positive AS rank, round(n % 2 + 0.5, 1 + n % 3) AS loose,
      (n / 7.0)::numeric(9,2) AS amount, (n / 3.0)::real AS share, ('k' || n % 2)::char(4) AS code,
      (ARRAY['a', 'B', NULL])[1 + n % 3] COLLATE "en-US-x-icu" AS word, ARRAY[n % 2, NULL] AS list,
      n * interval '1 day' AS span, timestamptz '2020-01-01 00:00+00' + n * interval '1 hour' AS at,
      md5(n::text)::uuid AS uuid, int4send(n) AS bytes
    FROM generate_series(1, 1000) n;
  CREATE TABLE ${schema}.other AS SELECT n AS id FROM generate_series(1, 100) n;
  CREATE TABLE ${schema}.kinds AS SELECT n AS kind, 'it''s "' || n || E'\\\\\\n\\001é' AS label FROM generate_series(0, 2) n;
  ANALYZE`;

let site, service, route;
beforeAll(async () => {
  site = await createSite();
  await site.rows(`CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0); ${tables("plain")}; ${tables("sh")}`);
  await tier(site, "sh.facts", "--offload-key", "id", "--less-than-value", "901");
  await tier(site, "sh.other");
  service = await serve(site);
  route = await preprocessorCheck(site, service, "plain", "sh_h, sh");
});
afterAll(() => site.close());

const query = (sql, ...flags) => site.run("query", "--preprocessor", "--format", "csv", sql, ...flags);
const scratchTables = () => site.value("SELECT count(*) FROM pg_class WHERE relname LIKE 'query\\_%'");

/** A session in which the statement is rewritten and not yet run, with the paths of its location files. */
async function prepared(sql) {
  const session = await openUserSession(site.settings);
  onTestFinished(() => session.close());
  const rewrite = await session.rewrite(sql, await preparePreprocessor(site.settings, "2"));
  const rowsOf = async (pages) => {
    const rows = [];
    for await (const page of pages) rows.push(...page.rows);
    return rows;
  };
  const plan = (await session.explain(rewrite.sql)).map(({ external }) => external?.program).join("\n");
  return { caller: session.caller, files: plan.match(/[^']+\.json/g), run: () => rowsOf(session.run(rewrite.sql)) };
}

test.each([
  ["every type", "SELECT * FROM facts", 3],
  ["a collation", "SELECT word FROM facts ORDER BY word", 3],
  ["no column", "SELECT 1 FROM facts WHERE kind = 1", 3],
  ["a limit", "SELECT id, amount FROM facts ORDER BY amount, id LIMIT 3 OFFSET 2", 3],
  [
    "groups that span buckets",
    "SELECT kind, avg(amount), count(DISTINCT code) FROM facts GROUP BY 1 HAVING count(*) > 333",
    3,
  ],
  [
    "keys that need quoting",
    "SELECT label, count(*) FROM facts JOIN kinds USING (kind) WHERE label > 'it' GROUP BY 1",
    3,
  ],
  ["a nullable side", "SELECT o.id, count(f.id) FROM other o LEFT JOIN facts f ON f.kind = o.id GROUP BY 1"],
  ["a fragment within a request", "SELECT count(*) FROM facts WHERE amount > (SELECT avg(id) FROM other)"],
  ["a correlated subquery", "SELECT (SELECT max(id) FROM facts f WHERE f.kind = k.kind) FROM kinds k", 3],
])("%s: the answer is the table's", (_, sql, requests = expect.any(Number)) =>
  route.check(sql, { doors: "preprocessor", requests }),
);

test("repeated rows travel as runs", async () => {
  const { profiles } = await route.check("SELECT kind, rank, loose, list FROM facts", { rowsSent: 900 });
  expect(profiles.map(({ recordsSent }) => recordsSent)).toEqual([6, 6, 6]);
});

test("a fragment that falls back has one bucket", () =>
  route.check("SELECT * FROM facts WHERE id < 500 AND id * (SELECT 3000000) > 0", {
    doors: "preprocessor",
    requests: 1,
    handedBack: expect.stringContaining("overflow"),
  }));

test("where no key matches, nothing is asked", () =>
  route.check("SELECT /*+ tierline.data_movement=off */ id FROM facts JOIN kinds USING (kind) WHERE label = 'none'", {
    requests: 0,
  }));

test("parallel workers read the buckets", async () => {
  const { stdout } = await query("EXPLAIN (ANALYZE) SELECT * FROM sh_h.facts", "--num-buckets", "2");
  expect(stdout).toMatch(/Workers Launched: [1-9].*Parallel Append.*Foreign Scan on query_/s);
});

test("the requests and the statement see one snapshot", async () => {
  const { run } = await prepared("SELECT count(*) FROM sh_h.facts JOIN sh.kinds USING (kind) WHERE label LIKE '%1%'");
  await site.rows("INSERT INTO sh.kinds VALUES (2, '1')");
  onTestFinished(() => site.rows("DELETE FROM sh.kinds WHERE label = '1'"));
  expect(await run()).toEqual([["334"]]);
});

test("and one clock", async () => {
  const sql = "SELECT count(*), statement_timestamp() FROM sh_h.facts WHERE at + (statement_timestamp() - now()) = at";
  expect((await query(sql)).stdout).toMatch(/^count,statement_timestamp\n1000,/);
});

test("a statement that writes keeps its effect, and one that fails has none", async () => {
  expect(await query("CREATE TABLE copied AS SELECT id FROM sh_h.facts")).toMatchObject({ code: 0, stderr: "" });
  expect(await query("INSERT INTO copied SELECT id FROM sh_h.other")).toMatchObject({ code: 0, stderr: "" });
  const failed = await query("INSERT INTO copied SELECT 1 / (id - 50) FROM sh_h.other");
  expect(failed.stderr).toBe("error: division by zero\n");
  const asWritten = await query("DELETE FROM copied WHERE id = (SELECT max(id) FROM sh_h.facts)");
  expect(asWritten.stderr).toContain("without the preprocessor");
  expect([await site.value("SELECT count(*) FROM copied"), await scratchTables()]).toEqual(["1099", "0"]);
});

test("location files are the database's alone, reach no other table, and go with the transaction", async () => {
  const { files, run } = await prepared("SELECT id FROM sh_h.facts WHERE id < 3");
  const server = await stat(await site.value("SHOW data_directory"));
  expect(await stat(files[0])).toMatchObject({ uid: server.uid, mode: 0o100600 });
  expect(await stat(dirname(files[0]))).toMatchObject({ uid: server.uid, mode: 0o40700 });
  expect(await scratchTables()).toBe("0");

  const [facts, other] = await site.rows("SELECT id, version FROM tierline.tables ORDER BY table_name");
  const location = await readFile(files[0], "utf8");
  const otherTable = location.replaceAll(facts[0], other[0]);
  for (const edited of [otherTable, otherTable.replaceAll(facts[1], other[1])]) {
    await writeFile(join(site.home, "edited.json"), edited);
    expect((await site.spawn("smart-connector", [join(site.home, "edited.json")])).stderr).toContain(
      "permission denied",
    );
  }
  expect(await run()).toHaveLength(2);
  expect(existsSync(dirname(files[0]))).toBe(false);
});

test("a session that is cut leaves no file", async () => {
  const { files, caller } = await prepared("SELECT count(*) FROM sh_h.facts");
  await site.rows("SELECT pg_terminate_backend($1, 30000)", [caller]);
  expect(existsSync(dirname(files[0]))).toBe(false);
});

test("rows that would not fit in a location file are joined in PostgreSQL", async () => {
  await site.rows("CREATE TABLE sh.long AS SELECT 1 AS id, 'x' AS label; ANALYZE sh.long");
  const sql = `SELECT /*+ tierline.join_filter=off */ count(*) FROM sh_h.facts JOIN sh.long USING (id)
    WHERE label <> code::text AND amount < long.id`;
  const explain = async () => (await site.run("query", "--preprocessor", "--explain", sql)).stdout;
  expect(await explain()).toContain("applied   data movement of sh.long");
  await site.rows("UPDATE sh.long SET label = repeat('x', 9000000)");
  expect(await explain()).toContain("tierline.data_movement is off");
  expect((await query(sql)).stdout).toBe("count\n1\n");
});

test("a statement whose request is past the limit of a location file runs as written", async () => {
  const sql = "SELECT count(*) FROM sh_h.facts WHERE word = (SELECT repeat('x', 9000000))";
  expect((await query(sql)).stdout).toBe("count\n0\n");
  expect((await site.run("query", "--preprocessor", "--explain", sql)).stdout).toContain("would be over 8 MB");
});

test.each([
  [["--num-buckets", "0"], "from 1 to 64"],
  [[], "tierline serve"],
])("with %j and no connector, the error is one line", async (flags, cause) => {
  await service.close();
  const { code, stderr } = await query("TABLE sh_h.facts", ...flags);
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`^error: .*${cause}.*\n$`))]);
});
