import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { start } from "../operate/support.ts";
import { serve } from "../support/service.ts";
import { createSite, programPath } from "../support/site.ts";

const VALUES = String.raw`SELECT 12345678901234567890.10 AS n, 'NaN'::float8 AS n, true AS b, '' AS empty, NULL AS nothing,
  E'a,"b"\n\033' AS text, '{"k": 1.10}'::jsonb AS doc`;

let site;
let service;
beforeAll(async () => {
  site = await createSite();
  await site.rows(`CREATE SCHEMA sh;
    CREATE TABLE sh.notes AS SELECT n AS id, '<i>' || n AS note FROM generate_series(1, 100) n`);
  await site.tierline(
    "offload",
    "--read-only",
    "-t",
    "sh.notes",
    "--offload-key",
    "id",
    "--less-than-value",
    "91",
    "-x",
  );
  service = await serve(site);
});
afterAll(() => site.close());

test("each format keeps every value", async () => {
  expect(await site.tierline("query", VALUES, "--format", "csv")).toBe(
    'n,n,b,empty,nothing,text,doc\n12345678901234567890.10,NaN,t,"",,"a,""b""\n\x1b","{""k"": 1.10}"\n',
  );
  expect(await site.tierline("query", VALUES, "--format", "json")).toBe(String.raw`[
  {"n": 12345678901234567890.10, "n_2": "NaN", "b": true, "empty": "", "nothing": null, "text": "a,\"b\"\n\u001b", "doc": {"k": 1.10}}
]
`);
  expect(await site.tierline("query", String.raw`SELECT 10 AS num, E'a\n\033' AS text`)).toBe(
    "num | text   \n----+--------\n 10 | a\\n\\x1b\n(1 row)\n",
  );
});

test.each([0, 1000, 20_001])("%i rows are printed once each", async (count) => {
  const sql = `SELECT generate_series(1, ${count}) AS n`;
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  expect(JSON.parse(await site.tierline("query", sql, "--format", "json"))).toEqual(numbers.map((n) => ({ n })));
  expect(await site.tierline("query", sql, "--format", "csv")).toBe(`${["n", ...numbers].join("\n")}\n`);
});

test("the session has the database's own settings", async () => {
  await site.rows(`ALTER DATABASE ${await site.value("SELECT current_database()")} SET search_path = sh_h, sh`);
  expect(await site.tierline("query", "SELECT count(*) FROM notes", "--format", "csv")).toBe("count\n100\n");
});

test("the profile and the report tell what was pushed, and markup stays text", async () => {
  const [profile, report] = ["profile.json", "report.html"].map((name) => join(site.home, name));
  const sql = "SELECT id FROM sh_h.notes WHERE id < 4 AND note <> '</pre><script>alert(1)</script>'";
  await site.tierline("query", sql, "--profile", profile, "--report", report);
  expect(JSON.parse(await readFile(profile, "utf8"))).toMatchObject({
    sql,
    rowsReturned: 3,
    requests: [{ door: "fdw", state: "done", rowsSent: 3, backendSql: expect.stringContaining("<script>") }],
  });
  const page = await readFile(report, "utf8");
  expect(page).not.toContain("<script");
  for (const text of ["&#60;script&#62;", "Pushed down", "read_parquet", "Execute"]) expect(page).toContain(text);
});

test("--explain runs nothing", async () => {
  const plan = await site.tierline("query", "--explain", "SELECT id, 1 / (id - id) FROM sh_h.notes WHERE id < 4");
  expect(plan).toMatch(/Remote SQL: .*id < 4/);
});

test("an aggregate is rewritten, and the plan, the profile and the report say how", async () => {
  const [profile, report] = ["profile.json", "report.html"].map((name) => join(site.home, name));
  const sql = "SELECT count(*) FROM sh_h.notes";
  expect(await site.tierline("query", "--explain", sql)).toMatch(/applied +aggregation pushdown\n.*requests_8/s);
  await site.tierline("query", sql, "--profile", profile, "--report", report);
  expect(JSON.parse(await readFile(profile, "utf8"))).toMatchObject({
    rewrite: { sql: expect.stringContaining("fragment_8"), decisions: [{ subject: "aggregation pushdown" }] },
    requests: [{ door: "gateway", rowsSent: 1 }],
  });
  expect(await readFile(report, "utf8")).toMatch(/aggregation pushdown.*Applied.*Before and after/s);
});

test("a hint switches a rule off, and a wrong one is named", async () => {
  const hinted = (hint) => site.run("query", "--explain", `SELECT /*+ ${hint} */ count(*) FROM sh_h.notes`);
  expect((await hinted("tierline.aggregation=off")).stdout).toMatch(/as written.*declined .*aggregation is off/s);
  expect((await hinted("tierline.agregation=off")).stderr).toContain("is not a switch");
});

test("a reader that closes the pipe ends the query quietly", async () => {
  const command = `"$0" "$1" query --format csv "SELECT generate_series(1, 1e10::bigint)" | head -n 2`;
  const args = ["-c", command, process.execPath, programPath("tierline")];
  const output = await promisify(execFile)("sh", args, { env: { ...process.env, ...site.env } });
  expect(output).toEqual({ stdout: "generate_series\n1\n", stderr: "" });
});

test("a command runs to its end although the reader of its output has left", async () => {
  await site.rows("CREATE TABLE sh.piped AS SELECT 1 AS id");
  const { child, ended } = start(site, ["offload", "-t", "sh.piped", "--read-only", "-x"]);
  child.stdout.destroy();
  expect(await ended).toEqual({ code: 0, stderr: "" });
  expect(await site.tierline("history")).toContain("offload sh.piped: done");
});

test.each([
  [["SELECT nothing FROM sh_h.notes"], 'column "nothing" does not exist'],
  [["SELECT 1 / (5000 - generate_series(1, 5000))"], "division by zero"],
  [["SELECT 1; SELECT 2"], "multiple commands"],
  [[" "], "empty"],
  [["SELECT 1", "--report", "/no/such/folder/report.html"], "Cannot write"],
])("query %j fails in one line", async (args, cause) => {
  const { code, stderr } = await site.run("query", ...args);
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`^error: .*${cause}.*\n$`))]);
});

test("a connector that is down is named", async () => {
  await service.close();
  expect((await site.run("query", "TABLE sh_h.notes")).stderr).toContain("Start it with tierline serve");
});
