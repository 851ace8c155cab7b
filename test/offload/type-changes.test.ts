import { expect, test } from "vitest";
import { eventually } from "../operate/support.ts";
import { withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { useSite } from "./tiers.ts";
import { COLD, twins } from "./twins.ts";

let service;
const site = useSite(async () => {
  service = await serve(site);
});

const STATUS = `
  CREATE TYPE @.st AS ENUM ('open', 'closed', 'a "b", \\c');
  CREATE TABLE @.t (d date, s @.st);
  INSERT INTO @.t VALUES ('2018-01-01', 'open'), ('2019-01-01', 'closed'), ('2019-02-01', NULL), ('2021-01-01', 'closed')`;
const REUSE = "ALTER TYPE @.st RENAME VALUE 'closed' TO 'legacy'; ALTER TYPE @.st ADD VALUE 'closed'";

const NESTED = `
  CREATE TYPE @.st AS ENUM ('open', 'closed', 'a "b", \\c'); CREATE DOMAIN @.state AS @.st;
  CREATE TYPE @.span AS RANGE (subtype = @.st); CREATE TABLE @.one ();
  CREATE TABLE @.addr (fax text, city text, states @.state[], within regclass);
  CREATE TYPE @.party AS (homes @.addr[], span @.span);
  CREATE TABLE @.t (d date, a @.addr, grid @.st[], p @.party[], spans @.span_multirange);
  INSERT INTO @.t SELECT d, a, '[0:1][2:3]={{open,NULL},{closed,"a \\"b\\", \\\\c"}}',
                         ARRAY[(ARRAY[a, NULL], '[closed,)')::@.party, NULL], '{[open,closed),["a ""b"", \\\\c",)}'
  FROM unnest('{2019-01-01,2021-01-01}'::date[]) d,
    (SELECT ('', 'Os,"lo\\', '{closed,open}', '@.one')::@.addr AS a) one;
  INSERT INTO @.t VALUES ('2019-02-01', (NULL, NULL, NULL, NULL), '{}', '{"(,empty)"}', '{}'), ('2019-03-01', NULL, NULL, NULL, NULL)`;
const SWAP = `ALTER TYPE @.st RENAME VALUE 'open' TO 'x'; ALTER TYPE @.st RENAME VALUE 'closed' TO 'open';
  ALTER TYPE @.st RENAME VALUE 'x' TO 'closed'; ALTER TYPE @.st RENAME VALUE 'a "b", \\c' TO 'NULL'`;

test("a reused label is refused, and followed after --before", async () => {
  const { run, both, sync, same, recalled } = await twins(site, "reused", STATUS);
  await expect(run(REUSE)).rejects.toMatchObject({
    message: "the offloaded rows of reused.t would be misread if a label of reused.st that they may hold is renamed",
    hint: "First run: tierline schema-sync -t reused.t --before -x",
  });
  const { requests } = await withRequests(service, same);
  expect(new Set(requests.map(({ door }) => door))).toEqual(new Set(["fdw", "gateway", "preprocessor"]));
  await sync("--before");
  await both(REUSE);
  expect(await sync()).toContain("a label of reused.st was renamed");
  await same();
  await expect(run("ALTER TYPE @.st RENAME VALUE 'legacy' TO 'old'")).rejects.toThrow("would be misread");
  await recalled();
  await run("ALTER TYPE @.st RENAME VALUE 'legacy' TO 'old'");
  expect(await site.count("pg_proc WHERE proname ~ '^t_.*_(types|allows)$'")).toBe(0);
});

test("new labels, and new names for types and attributes, need nothing", async () => {
  const { table, both, same, recalled } = await twins(site, "harmless", NESTED);
  await both(`
    ALTER TYPE @.st ADD VALUE 'new' BEFORE 'closed'; ALTER TYPE @.st RENAME VALUE 'new' TO 'newer';
    ALTER TYPE @.st RENAME TO status; CREATE TYPE @.st AS ENUM ('other'); ALTER TABLE @.addr RENAME TO address;
    ALTER TABLE @.address RENAME fax TO phone; CREATE TABLE @.unrelated (); DROP TABLE @.unrelated`);
  await same();
  await both("INSERT INTO @.t (d, grid) VALUES ('2020-06-01', '{newer}')");
  await site.offload(table, "--older-than-date", "2021-01-01");
  await same();
  await recalled();
});

test("changes at any depth are refused, and followed after --before", async () => {
  const { run, both, sync, same, recalled } = await twins(site, "deep", NESTED);
  const refusals = {
    [SWAP]: "a label of deep.st",
    "ALTER TABLE @.addr ADD country text": "deep.addr gains an attribute",
    "ALTER TYPE @.party ADD ATTRIBUTE size int": "deep.party gains an attribute",
    "ALTER TABLE @.addr DROP fax CASCADE": "loses an attribute",
    "ALTER TABLE @.one RENAME TO two": "what a regclass in them names is renamed or dropped",
    "DROP TABLE @.one": "what a regclass in them names is renamed or dropped",
  };
  for (const [change, cause] of Object.entries(refusals)) await expect(run(change)).rejects.toThrow(cause);
  await expect(run("ALTER TABLE @.addr DROP fax")).rejects.toMatchObject({
    detail: expect.stringContaining("first schema-sync --before deep.t"),
  });
  await same();
  await sync("--before");
  await both(`${SWAP}; ALTER TABLE @.addr DROP fax, ADD fax text; ALTER TYPE @.party ADD ATTRIBUTE size int;
    ALTER TABLE @.one RENAME TO two; CREATE TABLE @.one ()`);
  await sync();
  await same();
  await recalled();
});

test("every kind of named object is watched, and a dropped one reads as its number", async () => {
  const { table, run, sync, same } = await twins(
    site,
    "named",
    `CREATE TABLE @.one (); CREATE TYPE @.kind AS ENUM (); CREATE FUNCTION @.f(int, int) RETURNS int RETURN 1;
     CREATE OPERATOR @.+ (function = @.f, leftarg = int, rightarg = int); CREATE COLLATION @.c FROM "C";
     CREATE TEXT SEARCH CONFIGURATION @.words (copy = simple); CREATE TEXT SEARCH DICTIONARY @.dict (template = simple);
     CREATE SCHEMA @_space;
     CREATE TABLE @.t (d date, r regclass, y regtype, f regprocedure, o regoperator, c regcollation, w regconfig, i regdictionary, n regnamespace);
     INSERT INTO @.t VALUES ('2019-01-01', '@.one', '@.kind', '@.f(int,int)', '@.+(int,int)', '@.c', '@.words', '@.dict', '@_space')`,
  );
  const changes = [
    "ALTER TYPE @.kind RENAME TO x",
    "ALTER FUNCTION @.f RENAME TO x",
    "DROP OPERATOR @.+ (int, int)",
    "ALTER COLLATION @.c RENAME TO x",
    "ALTER TEXT SEARCH CONFIGURATION @.words RENAME TO x",
    "DROP TEXT SEARCH DICTIONARY @.dict",
    "ALTER SCHEMA @_space RENAME TO x",
  ];
  for (const change of changes) await expect(run(change), change).rejects.toThrow("renamed or dropped");
  await same();
  const oid = await site.value("SELECT 'named.one'::regclass::oid");
  await sync("--before");
  await run("DROP TABLE @.one");
  await sync();
  for (const view of ["t", "t_parallel"]) expect(await site.value(`SELECT r FROM named_h.${view}`)).toBe(oid);
  await site.recall(table);
  expect(await site.value(`SELECT r FROM ${table}`)).toBe(oid);
});

test.each([
  ["regrole", "text"],
  ["aclitem[]", "text"],
  ["regproc", "regprocedure"],
  ["regoper[]", "regoperator"],
])("a table with %s is refused", async (type, better) => {
  const table = `public.with_${type.replace("[]", "")}`;
  await site.rows(`CREATE TABLE ${table} (d date, x ${type})`);
  expect(await site.refused("offload", "-t", table, ...COLD)).toContain(`Change that type to ${better}`);
});

test("a predicate and a dropped partition follow their labels", async () => {
  const { both, sync, same, recalled } = await twins(
    site,
    "listed",
    `CREATE TYPE @.st AS ENUM ('open', 'closed', 'a "b", \\c'); CREATE TABLE @.t (d date, s @.st) PARTITION BY LIST (s);
     CREATE TABLE @.first PARTITION OF @.t FOR VALUES IN ('open'); CREATE TABLE @.second PARTITION OF @.t FOR VALUES IN ('closed');
     INSERT INTO @.t VALUES ('2019-01-01', 'closed'), ('2021-01-01', 'open')`,
    { cold: ["--offload-predicate", "s = 'closed'"] },
  );
  expect(await site.value("SELECT to_regclass('listed.second')")).toBeNull();
  await sync("--before");
  await both(SWAP);
  await sync();
  await both("ALTER TYPE @.st RENAME TO status");
  await same();
  await recalled();
});

test("a predicate follows its type's new name", async () => {
  const cold = ["--offload-predicate", "s IN ('open', 'closed') AND d < '2020-01-01'"];
  const { both, same, recalled } = await twins(site, "chosen", STATUS, { cold });
  await both("ALTER TYPE @.st RENAME TO status");
  await same();
  await recalled();
});

test("an enum that is replaced by another of its name is converted", async () => {
  const { table, both, sync, same, recalled } = await twins(site, "replaced", STATUS);
  await sync("--before");
  await both(`ALTER TYPE @.st RENAME TO old; CREATE TYPE @.st AS ENUM ('OPEN', 'CLOSED');
    ALTER TABLE @.t ALTER s TYPE @.st USING upper(s::text)::@.st`);
  expect(await site.refused("schema-sync", "-t", table, "-x")).toContain("--using");
  await sync("--using", "s=upper(s::text)::replaced.st");
  await both("DROP TYPE @.old");
  await same();
  await recalled();
});

test("a domain's new constraint is tried on the cold rows", async () => {
  const { table, run, both, sync, same, recalled } = await twins(
    site,
    "domains",
    `CREATE DOMAIN @.qty AS int; CREATE DOMAIN @.inner AS int; CREATE TABLE @.t (d date, q @.qty, list @.inner[]);
     INSERT INTO @.t VALUES ('2019-01-01', -1, '{-1}'), ('2019-02-01', NULL, NULL), ('2021-01-01', 1, '{1}')`,
  );
  for (const change of [
    "qty ADD CHECK (VALUE > 0) NOT VALID",
    "qty ADD CHECK (VALUE > 0)",
    "qty SET NOT NULL",
    "inner ADD CHECK (VALUE > 0) NOT VALID",
  ]) {
    await expect(run(`ALTER DOMAIN @.${change}`), change).rejects.toThrow(
      "the offloaded rows of domains.t would break this",
    );
  }
  await both("ALTER DOMAIN @.qty ADD CHECK (VALUE > -5); ALTER DOMAIN @.inner ADD CHECK (VALUE > -5) NOT VALID");
  await same();
  await sync("--before");
  await run("ALTER DOMAIN @.qty SET NOT NULL");
  expect(await site.refused("schema-sync", "-t", table, "-x")).toContain("does not allow null values");
  await run("ALTER DOMAIN @.qty DROP NOT NULL");
  await sync();
  await recalled();

  await run("ALTER DOMAIN @.inner ADD CHECK (VALUE > 0) NOT VALID");
  expect(await site.refused("offload", "-t", table, ...COLD, "-x")).toContain(
    "Column list of domains.t could not be read",
  );
});

test("a label that is renamed during the first copy stops the offload", async () => {
  await site.rows(`CREATE SCHEMA racing; ${STATUS.replaceAll("@", "racing")}`);
  const writer = await site.connect();
  await writer.rows("BEGIN; LOCK racing.t IN ROW EXCLUSIVE MODE");
  const offload = site.refused("offload", "-t", "racing.t", ...COLD, "-x");
  await eventually(async () =>
    expect(await site.count("pg_locks WHERE NOT granted AND relation = 'racing.t'::regclass")).toBe(1),
  );
  await writer.rows("ALTER TYPE racing.st RENAME VALUE 'open' TO 'x'; COMMIT");
  expect(await offload).toContain("A type of racing.t changed while its rows were copied");
});
