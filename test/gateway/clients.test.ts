import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { clientSession } from "../../connector/endpoints/gateway/client-session.ts";
import { postgresProgram } from "../../offload-cli/demo/cluster.ts";
import { createSite } from "../support/site.ts";
import { openGateway, psql, run, SCHEMA, testRewriter } from "./proxy.ts";

let site;
let url;
beforeAll(async () => {
  site = await createSite();
  await site.rows(SCHEMA);
  url = await openGateway(site, testRewriter({ failingProbes: true }));
});
afterAll(() => site.close());

test("psql: each statement of a query is rewritten with the session as the earlier ones leave it", async () => {
  const read = "SELECT name, route FROM hybrid WHERE id = 1";
  expect(await psql(url, [`${read}; SET search_path = two; ${read};`, read])).toEqual({
    code: 0,
    stdout: "item 1|rewrite\nother 1|rewrite\nother 1|rewrite\n",
    stderr: "",
  });
});

test("node-postgres: a prepared statement is rewritten anew at each execution", async () => {
  const { client, rows } = await site.connect(url);
  const read = async () =>
    (await client.query({ name: "read", text: "SELECT name, route FROM hybrid WHERE id = $1", values: [2] })).rows;
  expect(await read()).toEqual([{ name: "item 2", route: "rewrite" }]);
  await rows("BEGIN; SET LOCAL search_path = two; UPDATE items SET name = 'mine'");
  expect(await read()).toEqual([{ name: "mine", route: "rewrite" }]);
  await rows("ROLLBACK");
  expect(await read()).toEqual([{ name: "item 2", route: "rewrite" }]);
});

test("psql: a failure undoes the whole query, and its position is in the text as written", async () => {
  const script = "INSERT INTO notes VALUES (1); SELECT 'é' FROM hybrid LIMIT 1; SELECT 2, nil";
  const commands = [script, "SELECT count(*) FROM notes"];
  const result = await psql(url, commands);
  expect(result.stdout).toBe("é\n0\n");
  expect(result).toEqual(await psql(site.url, commands));
});

test("psql: COPY goes both ways", async () => {
  const commands = ["CREATE TEMP TABLE t (n int)", "COPY t FROM STDIN", "COPY t TO STDOUT"];
  const lines = Array.from({ length: 100_000 }, (_, n) => `${n}\n`).join("");
  const read = "SELECT route FROM hybrid LIMIT 1";
  expect((await psql(url, [...commands, read], lines)).stdout).toBe(`${lines}rewrite\n`);
});

test.each([
  ["simple", false],
  ["extended", false],
  ["prepared", false],
  ["extended", true],
  ["prepared", true],
])("pgbench: every read is rewritten in %s mode (pipeline: %s)", async (mode, pipeline) => {
  const read = "SELECT 1 / (route = 'rewrite')::int FROM hybrid WHERE id = :id;";
  const body = [read, "SELECT 1;", read, "BEGIN;", read, "COMMIT;", read];
  const file = join(site.home, "script.sql");
  const lines = ["\\set id random(1, 5)", ...(pipeline ? ["\\startpipeline", ...body, "\\endpipeline"] : body)];
  await writeFile(file, lines.join("\n"));
  const bench = (target) => run(postgresProgram("pgbench"), ["-n", "-c2", "-t10", "-M", mode, "-f", file, target]);
  expect((await bench(url)).stdout).toContain("actually processed: 20/20");
  expect((await bench(site.url)).stderr).toContain("division by zero");
});

test("node-postgres: notices and notifications arrive", async () => {
  const { client, rows } = await site.connect(url);
  const [notice, notification] = [once(client, "notice"), once(client, "notification")];
  await rows("LISTEN news; DO $$ BEGIN RAISE NOTICE 'hybrid'; END $$");
  await site.rows("NOTIFY news, 'late'");
  expect([(await notice)[0].message, (await notification)[0].payload]).toEqual(["hybrid", "late"]);
});

test("a replication connection, and one to another database, pass untouched", async () => {
  const rewriter = { mayRewrite: () => true, rewrite: async () => ({ sql: "SELECT 2", parameterTypes: [] }) };
  const eager = await openGateway(site, rewriter);
  expect((await psql(eager, ["SELECT 1"])).stdout).toBe("2\n");
  expect((await psql(eager.replace(/[^/]*$/, "postgres"), ["SELECT 1"])).stdout).toBe("1\n");
  const { stdout } = await psql(`${eager}?replication=database`, ["SELECT 1", "IDENTIFY_SYSTEM"]);
  expect(stdout).toMatch(/^1\n\d+\|1\|/);
});

test("a session over a pg client rewrites too, and a failure leaves its transaction as it was", async () => {
  const { client, rows, value } = await site.connect();
  const session = clientSession(client);
  const rewriter = testRewriter({ failingProbes: true });
  const statement = { sql: "SELECT name FROM hybrid WHERE id = $1", parameterTypes: [0] };
  expect((await rewriter.rewrite(statement, session)).sql).toContain("one.items");
  await rows("BEGIN; SET LOCAL search_path = two");
  expect((await rewriter.rewrite(statement, session)).sql).toContain("two.items");
  expect(await session.describe("SELECT $1::varchar(3) AS v, $2 + 1 AS n", [0, 20])).toEqual({
    parameterTypes: [1043, 20],
    columns: [
      { name: "v", typeOid: 1043, typeModifier: 7 },
      { name: "n", typeOid: 20, typeModifier: -1 },
    ],
  });
  expect(await session.query("SELECT nil")).toBeUndefined();
  expect(await value("SHOW search_path")).toBe("two");
});
