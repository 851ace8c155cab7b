import { chown, mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { loadSecret, secretPath } from "../../connector/secret.ts";
import { startService } from "../../connector/service/service.ts";
import { loadSettings } from "../../connector/settings.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";

let site;
beforeEach(async () => {
  site = await createSite();
});
afterEach(() => site.close());

const failures = ({ stdout }) => [...stdout.matchAll(/^failed +([^:]+)/gm)].map(([, subject]) => subject);

test("passes on a new site, and leaves nothing behind", async () => {
  await serve(site);
  expect(await site.tierline("connect")).toMatch(/ok +Backend: duckdb stored a row.*\nok +Connector/);
  expect(await site.value("SELECT to_regnamespace('tierline')")).toBeNull();
  expect(await readdir(join(site.settings.data, "tables"))).toEqual([]);
});

test("tells whether PostgreSQL itself reaches the connector", async () => {
  await site.rows("CREATE TABLE t AS SELECT 1 AS id");
  await site.tierline("offload", "-t", "public.t", "-x");
  const service = await startService(site.settings);
  expect(await site.tierline("connect").finally(() => service.close())).toContain("reaches the connector and signs in");
  const stopped = await site.run("connect");
  expect(failures(stopped)).toEqual(["Foreign server", "Connector"]);
  expect(stopped).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: 2 checks failed: .*\n$/) });
});

test("says where a missing password goes", async () => {
  site.env.OFFLOAD_RDBMS = Object.assign(new URL(site.url), { password: "" }).href;
  expect((await site.run("status")).stderr).toContain("asks for the password of postgres. Put it in OFFLOAD_RDBMS");
});

test("a # in offload.env never cuts a value short", async () => {
  await mkdir(join(site.home, "conf"));
  const passwordIn = async (line) => {
    await writeFile(join(site.home, "conf", "offload.env"), `# a#b\n${line}\n`);
    return loadSettings(site.env).environment.OFFLOAD_ORACLE_PASSWORD;
  };
  await expect(passwordIn("OFFLOAD_ORACLE_PASSWORD=tiger#1")).rejects.toThrow("has a # outside quotes");
  expect(await passwordIn("OFFLOAD_ORACLE_PASSWORD='tiger#1'")).toBe("tiger#1");
  expect(await passwordIn("OFFLOAD_ORACLE_PASSWORD=tiger # a note")).toBe("tiger");
});

test.runIf(process.getuid?.() === 0)("root may not leave its files in another user's installation", async () => {
  await site.rows("CREATE TABLE t AS SELECT 1 AS id");
  loadSecret(site.settings);
  await chown(secretPath(site.settings), 65534, 65534);
  expect((await site.run("offload", "-t", "public.t", "-x")).stderr).toContain("belongs to the user with id 65534");
  expect(await readdir(site.home)).toEqual(["conf"]);
});

test("goes on past a part that fails", async () => {
  await serve(site);
  await writeFile(join(site.home, "file"), "");
  Object.assign(site.env, { OFFLOAD_RDBMS: `${site.url}_missing`, OFFLOAD_DATA: "file" });
  const result = await site.run("connect");
  expect(failures(result)).toEqual(["RDBMS", "Backend"]);
  expect(result.stdout).toMatch(/ok +Connector/);
});

test("names the privileges that a role lacks", async () => {
  const role = `plain_${Date.now()}`;
  await site.rows(`CREATE ROLE ${role} LOGIN PASSWORD 'plain'`);
  site.env.OFFLOAD_RDBMS = Object.assign(new URL(site.url), { username: role, password: "plain" }).href;
  expect((await site.run("connect")).stdout).toContain("lacks CREATE on the database, USAGE on postgres_fdw, the role");
});

test("--ddl-file is refused on PostgreSQL before anything changes", async () => {
  await site.rows("CREATE TABLE t AS SELECT 1 AS id");
  const { stderr } = await site.run("offload", "-t", "public.t", "--ddl-file", join(site.home, "t.sql"), "-x");
  expect(stderr).toContain("--ddl-file is for Oracle");
  expect(await site.value("SELECT to_regnamespace('tierline')")).toBeNull();
});
