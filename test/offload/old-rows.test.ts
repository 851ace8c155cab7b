// Rows that the table could not be given today, or that their plain text does not give back.
import { expect, test } from "vitest";
import { expectSame } from "../operate/support.ts";
import { serve } from "../support/service.ts";
import { useSite } from "./tiers.ts";
import { twins } from "./twins.ts";

const site = useSite(serve);

test("xml keeps its declaration, at any depth", async () => {
  const { same, recalled } = await twins(
    site,
    "xmls",
    `CREATE DOMAIN @.page AS xml; CREATE TYPE @.doc AS (n inet, body @.page, more xml[]);
     CREATE TABLE @.t (d date, x xml, p @.page, grid xml[], docs @.doc[]);
     INSERT INTO @.t SELECT '2019-01-01', x, x, array_fill(x, '{2,1}', '{0,5}'), ARRAY[('::1', x, ARRAY[NULL, x, 'NULL', '%s'])::@.doc, NULL, '(,,)']
     FROM (SELECT E'<?xml version="1.0" encoding="UTF-8"?>\\n\\n<a b="\\\\"/>'::xml AS x) one;
     INSERT INTO @.t VALUES ('2019-01-02', '', NULL, '{}', '{}'), ('2019-01-03', NULL, NULL, NULL, NULL)`,
  );
  const list = "*, x::text, p::text, grid::text[], docs[1].body::text, docs[1].more::text[]";
  await same(list);
  await recalled(list);
});

test("a fallback reads the names of objects in schemas that its role may not use", async () => {
  await twins(
    site,
    "naming",
    `CREATE TABLE @.t (d date, id int, r regclass, list regtype[], x xml); CREATE TABLE IF NOT EXISTS naming.one ();
     INSERT INTO @.t VALUES ('2019-01-01', 1, 'naming.one', '[2:4]={naming.one,NULL,int}', '<?xml version="1.0"?><a/>'),
       ('2019-01-02', 3, '-', '{}', NULL), ('2019-01-03', 5, NULL, NULL, NULL)`,
    { parallel: false },
  );
  for (const rest of ["WHERE gcd(id, 2) = 1", "WHERE r > 0 OR list IS NULL", "ORDER BY r"])
    await expectSame(site, "naming_twin", "naming_h", `SELECT r, list, x::text FROM @.t ${rest}`);
});

test("a session that would read an array's nulls as words is refused", async () => {
  const { same } = await twins(
    site,
    "arrays",
    "CREATE TABLE @.t (d date, a text[]); INSERT INTO @.t VALUES ('2019-01-01', '{NULL}')",
  );
  await same();
  await expect(site.rows("SET LOCAL array_nulls = off; SELECT a FROM arrays_h.t")).rejects.toThrow(
    "with array_nulls off",
  );
});

test("recall brings back rows that break NOT VALID constraints, and leaves those as they were", async () => {
  const { both, run, recalled } = await twins(
    site,
    "checked",
    `CREATE TABLE @.t (d date, q int, kind int); CREATE TABLE @.kinds (id int PRIMARY KEY);
     INSERT INTO @.t VALUES ('2019-01-01', -1, 7)`,
  );
  await both(`
    ALTER TABLE @.t ADD CONSTRAINT positive CHECK (q > 0 OR kind::text = ')') NO INHERIT NOT VALID, ADD CHECK (q <> -1) NOT VALID,
      ADD FOREIGN KEY (kind) REFERENCES @.kinds ON DELETE CASCADE NOT VALID;
    COMMENT ON CONSTRAINT positive ON @.t IS 'From now on'`);
  const constraints = () =>
    run(
      "SELECT conname, pg_get_constraintdef(oid), obj_description(oid) FROM pg_constraint WHERE conrelid = '@.t'::regclass ORDER BY 1",
    );
  const before = await constraints();
  await recalled();
  expect(await constraints()).toEqual(before);
});

const YEARS = `PARTITION BY RANGE (d); CREATE TABLE @.old PARTITION OF @.t FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
  CREATE TABLE @.new PARTITION OF @.t FOR VALUES FROM ('2020-01-01') TO (MAXVALUE)`;

test("a dropped partition comes back under a NOT VALID check of its table", async () => {
  const { both, run, recalled } = await twins(
    site,
    "parted",
    `CREATE TABLE @.t (d date, q int) ${YEARS}; INSERT INTO @.t VALUES ('2019-01-01', -1)`,
  );
  await both("ALTER TABLE @.t ADD CHECK (q > 0) NOT VALID");
  await recalled();
  await expect(run("INSERT INTO @.t VALUES ('2019-01-01', -1)")).rejects.toThrow("violates check constraint");
});

test.each([
  ["plain", ""],
  ["partitioned", YEARS],
])("generated values of a %s table outlive their function", async (name, partitions) => {
  const tax = (rate) => `CREATE OR REPLACE FUNCTION @.tax(numeric) RETURNS numeric IMMUTABLE RETURN $1 * ${rate}`;
  const { both, sync, same, recalled } = await twins(
    site,
    `taxed_${name}`,
    `${tax(0.19)}; CREATE TABLE @.t (d date, net numeric, tax numeric GENERATED ALWAYS AS (@.tax(net)) STORED) ${partitions};
     INSERT INTO @.t VALUES ('2019-01-01', 100); ${tax(0.16)}; INSERT INTO @.t VALUES ('2019-01-02', 100)`,
  );
  await both(`${tax(0.07)}; ALTER TABLE @.t ADD note text`);
  await sync();
  await same();
  await recalled();
  await both("INSERT INTO @.t VALUES ('2019-01-03', 100)");
  expect(await site.rows(`SELECT tax FROM taxed_${name}.t ORDER BY d`)).toEqual([["19.00"], ["16.00"], ["7.00"]]);
});

test("long column names that begin alike stay apart", async () => {
  const [a, b, c] = ["a", "b", "é"].map((ending) => "x".repeat(61) + ending);
  const { both, sync, same, recalled } = await twins(
    site,
    "long",
    `CREATE TABLE @.t (${a} int, ${b} int, d date); INSERT INTO @.t VALUES (1, 200, '2019-01-01'), (200, 1, '2021-01-01')`,
  );
  await same();
  await both(`ALTER TABLE @.t ADD ${c} int DEFAULT 3`);
  await sync();
  await same();
  await recalled();
});
