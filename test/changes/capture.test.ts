import { describe, expect, test } from "vitest";
import { BEFORE_2012, useSite } from "../offload/tiers.ts";
import { hold } from "../operate/support.ts";
import { withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createTwins } from "./twin.ts";

let service;
const site = useSite(async (site) => {
  service = await serve(site);
});

const YEARS = [2010, 2011, 2012, 2013]
  .map((year) => `CREATE TABLE @.y${year} PARTITION OF @.t FOR VALUES FROM ('${year}-01-01') TO ('${year + 1}-01-01');`)
  .join("");
const table = (key, partitioned = false) => `
  CREATE TABLE @.t (id int NOT NULL, day date, code varchar(8), amount numeric(8,2), tags jsonb ${key})
  ${partitioned ? `PARTITION BY RANGE (day); ${YEARS}` : ";"}
  INSERT INTO @.t SELECT i, date '2010-01-01' + i * 14, 'c' || i, i * 1.25, to_jsonb(i) FROM generate_series(1, 100) i;`;

const WRITES = [
  "INSERT INTO @.t VALUES (-1, '2010-05-05', 'old', 1), (150, '2011-05-05', 'near', 2), (5000, '2013-05-05', 'new', 3)",
  "UPDATE @.t SET amount = amount + 1 WHERE id % 7 = 0",
  "UPDATE @.t SET amount = amount + 1, tags = '[1]' WHERE id IN (7, 5000)",
  "DELETE FROM @.t WHERE id IN (3, 4, 99)",
  "UPDATE @.t SET day = day + 730 WHERE id = 10",
  "UPDATE @.t SET day = day - 730 WHERE id = 90",
  "UPDATE @.t SET id = 6000 WHERE id = 11",
  "UPDATE @.t SET id = 3, code = 'a\"b,{' WHERE id = 5000",
  `MERGE INTO @.t USING (VALUES (20), (21), (-5)) given (n) ON id = n WHEN MATCHED AND n = 20 THEN DELETE
   WHEN MATCHED THEN UPDATE SET amount = 0 WHEN NOT MATCHED THEN INSERT VALUES (n, '2010-02-02', 'merged')`,
  "COPY @.t (id, day, code) FROM PROGRAM 'echo -7,2010-07-07,copied' (FORMAT csv)",
  "SET LOCAL session_replication_role = replica; UPDATE @.t SET amount = -1 WHERE id = 30",
];

const sent = async (work) => (await withRequests(service, work)).requests.length;

describe.each([
  ["split by a primary key", table(", PRIMARY KEY (id)"), BEFORE_2012],
  ["full by a primary key", table(", PRIMARY KEY (id)"), []],
  ["split and partitioned", table(", PRIMARY KEY (id, day)", true), BEFORE_2012],
  ["full and partitioned", table(", PRIMARY KEY (id, day)", true), []],
  ["by a predicate, with a text key", table(", PRIMARY KEY (code)"), ["--offload-predicate", "amount < 60"]],
  ["by the offload key", table(""), BEFORE_2012],
  ["without any key", table(""), []],
])("a table that is %s", (name, definition, flags) => {
  const schema = name.replace(/\W+/g, "_");

  test("shows every write at once, and to its writer first", async () => {
    const { write, read } = await createTwins(site, schema, definition);
    await site.offload(`${schema}.t`, ...flags);
    expect(await sent(read)).toBe(1);
    const before = await hold(site, "ISOLATION LEVEL REPEATABLE READ; SELECT");
    const writer = await site.connect();
    for (const sql of WRITES) {
      await writer.rows("BEGIN");
      await write(sql, writer);
      await read(undefined, writer);
      await read();
      await writer.rows("COMMIT");
      await read("SELECT * FROM @.t WHERE id IN (-1, 3, 150, 6000) OR day < '2010-03-01'");
    }
    expect(await sent(read)).toBe(name === "without any key" ? 0 : 1);
    await read(undefined, before);
    await before.rows("COMMIT");
    await write("TRUNCATE @.t; INSERT INTO @.t VALUES (1, '2010-01-01', 'again')");
    await read();
  });
});

describe("changes that fire no row trigger", () => {
  const ATTACHED = `CREATE TABLE @.y2009 (LIKE @.t); INSERT INTO @.y2009 VALUES (0, '2009-01-01');
    ALTER TABLE @.t ATTACH PARTITION @.y2009 FOR VALUES FROM ('2009-01-01') TO ('2010-01-01')`;
  test.each([
    ["truncated", "TRUNCATE @.y2010", 0],
    ["dropped", "DROP TABLE @.y2010", 0],
    ["detached", "ALTER TABLE @.t DETACH PARTITION @.y2011", 0],
    ["attached", ATTACHED, 0],
    [
      "reattached",
      `ALTER TABLE @.t DETACH PARTITION @.y2011; UPDATE @.y2011 SET amount = 0;
       ALTER TABLE @.t ATTACH PARTITION @.y2011 FOR VALUES FROM ('2011-01-01') TO ('2012-01-01')`,
      0,
    ],
    [
      "disabled",
      `ALTER TABLE @.y2010 DISABLE TRIGGER ALL; DELETE FROM @.y2010 WHERE id = 1;
       DO 'BEGIN ALTER TABLE @.y2010 ENABLE ALWAYS TRIGGER tierline_mark_insert, ENABLE ALWAYS TRIGGER tierline_mark_update,
                   ENABLE ALWAYS TRIGGER tierline_mark_delete, ENABLE ALWAYS TRIGGER tierline_mark_truncate;
           EXCEPTION WHEN undefined_object THEN NULL; END'`,
      0,
    ],
    [
      "created",
      `CREATE TABLE @.y2009 PARTITION OF @.t FOR VALUES FROM ('2009-01-01') TO ('2010-01-01');
       INSERT INTO @.y2009 VALUES (0, '2009-01-01')`,
      1,
    ],
    [
      "hot",
      `DROP TABLE @.y2013; CREATE TABLE @.y2014 PARTITION OF @.t FOR VALUES FROM ('2014-01-01') TO ('2015-01-01');
       INSERT INTO @.t VALUES (0, '2014-01-01'); TRUNCATE @.y2012`,
      1,
    ],
  ])("a partition that is %s", async (schema, sql, requests) => {
    const { write, read } = await createTwins(site, schema, table(", PRIMARY KEY (id, day)", true));
    await site.offload(`${schema}.t`, ...BEFORE_2012);
    await write(sql);
    expect(await sent(read)).toBe(requests);
  });
});

test("new rows of a full copy get no marks, and very many changes turn readers to the table", async () => {
  const { write, read, helper } = await createTwins(site, "grows", table(", PRIMARY KEY (id)"));
  await site.offload("grows.t");
  const state = async () => (await site.rows(`SELECT changed, swamped FROM ${await helper("cold")}`)).join();
  expect(await state()).toBe("f,f");
  await write("INSERT INTO @.t (id) SELECT generate_series(1001, 1500)");
  expect([await state(), await site.count(await helper("marks")), await site.count(await helper("changed"))]).toEqual([
    "t,f",
    0,
    500,
  ]);
  expect(await sent(read)).toBe(1);
  await write("INSERT INTO @.t (id) SELECT generate_series(2001, 3000); DELETE FROM @.t WHERE id = 5");
  expect(await state()).toBe("t,t");
  expect(await sent(read)).toBe(0);
});

test("writes go on after a column is added and the identity is renamed", async () => {
  const { write } = await createTwins(site, "renamed", table(", PRIMARY KEY (id)"));
  await site.offload("renamed.t", ...BEFORE_2012);
  await write(
    "ALTER TABLE @.t ADD rank int DEFAULT 7; ALTER TABLE @.t RENAME id TO number; UPDATE @.t SET number = -number WHERE number < 5",
  );
  expect(await site.rows("SELECT sum(id) FROM renamed_h.t")).toEqual(
    await site.rows("SELECT sum(number) FROM renamed_twin.t"),
  );
});

test("a writer needs no right on Tierline's objects, and learns no key from them", async () => {
  const { write, read, helper } = await createTwins(site, "rights", table(", PRIMARY KEY (id)"));
  await site.offload("rights.t", ...BEFORE_2012);
  const user = await site.user();
  await site.rows(`GRANT USAGE ON SCHEMA rights, rights_twin TO ${user.name};
                   GRANT INSERT ON rights.t, rights_twin.t TO ${user.name}`);
  await write("INSERT INTO @.t VALUES (-1, '2010-01-01')", user);
  await read();
  for (const role of ["written", "marks", "changed", "new", "cold", "numbered", "older"])
    await expect(user.rows(`SELECT * FROM ${await helper(role)}`)).rejects.toThrow("permission denied");
  await user.rows("SET tierline.moving = on");
  await write("INSERT INTO @.t VALUES (-2, '2010-01-01')", user);
  await read();
  await site.rows(`GRANT SELECT ON rights.t TO ${user.name}`);
  expect((await user.rows(`SELECT id FROM ${await helper("marks")} ORDER BY 1`)).flat()).toEqual(["-2", "-1"]);
});

test("serializable transactions that read the view and write the table conflict as on the table", async () => {
  await createTwins(site, "skew", table(", PRIMARY KEY (id)"));
  await site.offload("skew.t");
  const begin = () => hold(site, "ISOLATION LEVEL SERIALIZABLE; SELECT sum(amount) FROM skew_h.t");
  const [first, second] = [await begin(), await begin()];
  await first.rows("UPDATE skew.t SET amount = 0 WHERE id = 1");
  await second.rows("UPDATE skew.t SET amount = 0 WHERE id = 2");
  await first.rows("COMMIT");
  await expect(second.rows("COMMIT")).rejects.toMatchObject({ code: "40001" });
});
