import { expect, test } from "vitest";
import { startService } from "../../connector/service/service.ts";
import { createTwins } from "../changes/twin.ts";
import { useSite } from "../offload/tiers.ts";
import { BEFORE_2020, createFamily } from "./shapes.ts";

const site = useSite();
const FOLLOW = [...BEFORE_2020, "--follow-foreign-keys"];
const ORDERS = `CREATE TABLE @.orders (no int PRIMARY KEY, placed date, UNIQUE (no, placed));
  INSERT INTO @.orders SELECT i, date '2020-01-01' + i - 5 FROM generate_series(1, 9) i;`;

test.each([
  [
    "CREATE TABLE @.items (id int PRIMARY KEY, no int REFERENCES @.orders); ALTER TABLE @.orders ADD best int REFERENCES @.items",
    /foreign key orders_best_fkey on \S+ closes a cycle through \w+.orders, \w+.items/,
  ],
  [
    "CREATE TABLE @.items (no int, placed date NOT NULL, FOREIGN KEY (no, placed) REFERENCES @.orders (no, placed))",
    /items has no unique key.* may be null/,
  ],
  [
    "CREATE TABLE @.items (no int) PARTITION BY LIST (no); CREATE TABLE @.part PARTITION OF @.items (FOREIGN KEY (no) REFERENCES @.orders) DEFAULT",
    /covers only one partition/,
  ],
  ["CREATE TABLE @.items (no int REFERENCES @.orders, who regrole)", /regrole/],
])("a family is refused before any change: %s", async (definition, cause) => {
  const schema = `refused${definition.length}`;
  await createTwins(site, schema, ORDERS + definition);
  expect(await site.refused("offload", "-t", `${schema}.orders`, ...FOLLOW, "-x")).toMatch(cause);
  expect(await site.count("pg_trigger WHERE tgname LIKE 'tierline%'")).toBe(0);
});

test("work on hot orders and their items needs no connector, and a member moves only with its family", {
  timeout: 240_000,
}, async () => {
  const definition = `${ORDERS} CREATE TABLE @.items (id int PRIMARY KEY, no int REFERENCES @.orders ON DELETE SET NULL);
    CREATE INDEX ON @.items (no); INSERT INTO @.items SELECT no, no FROM @.orders`;
  const family = await createFamily(site, "hot", { definition, names: "no" }, ["orders", "items"]);
  expect(await site.tierline("offload", "-t", "hot.orders", ...FOLLOW)).toContain(
    "hot.items follows, by foreign key items_no_fkey on hot.items",
  );
  expect(await site.refused("offload", "-t", "hot.orders", ...FOLLOW, "--read-only")).toContain(
    "cannot have read-only",
  );
  await family.command("offload", ...FOLLOW);
  expect(await site.tierline("reclaim", "-t", "hot.items", "-x")).toContain("Nothing to do");
  await family.command("reclaim");
  for (const sql of [
    "INSERT INTO @.orders VALUES (10, '2021-01-01'); INSERT INTO @.items VALUES (10, 10), (11, 5)",
    "UPDATE @.items SET no = 6 WHERE id = 7",
    "DELETE FROM @.orders WHERE no = 8",
    "SELECT * FROM @.orders JOIN @.items USING (no) WHERE no = 6",
  ])
    await family.write(sql);
  expect(await site.refused("recall", "-t", "hot.items")).toContain("belongs to the family of hot.orders");
  expect(await site.refused("offload", "-t", "hot.items", "--follow-foreign-keys")).toContain("belongs to the family");
  expect(await site.refused("expire", "-t", "hot.orders", "--older-than-date", "2020-01-01")).toContain(
    "keeps its rows when their parent is deleted",
  );

  const service = await startService(site.settings);
  try {
    await family.write("UPDATE @.items SET id = -id WHERE id IN (2, 9)");
    await site.tierline("compact", "-t", "hot.items", "-x");
    expect(await site.count("hot.items_hot")).toBe(7);
    await family.expectSame();
  } finally {
    await service.close();
  }
  await family.command("recall");
  await family.expectSame();
  expect(await site.count("tierline.tables")).toBe(0);
});

test("a table that joins a family later keeps its name if the root has", async () => {
  await site.rows(`CREATE SCHEMA kept; ${ORDERS.replaceAll("@", "kept")}
    CREATE TABLE kept.items (id int PRIMARY KEY, no int REFERENCES kept.orders); INSERT INTO kept.items VALUES (1, 4), (2, 9)`);
  await site.offload("kept.orders", ...BEFORE_2020);
  await site.reclaim("kept.orders");
  await site.offload("kept.orders", ...FOLLOW);
  await site.tierline("reclaim", "-t", "kept.orders", "-x");
  expect(await site.rows("SELECT id FROM kept.items")).toEqual([["2"]]);
});
