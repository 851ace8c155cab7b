// DDL and settings that reach PostgreSQL without the gateway.
import { afterAll, beforeAll, expect, test } from "vitest";
import { PROTECTION } from "../../connector/rdbms/postgres/types/protection.ts";
import { openTwins, SHOP } from "./twins.ts";

/** A line refers to order 7, which therefore stays in the heap. The other keys are on an array and a composite of a domain. */
const LINKED = `${SHOP}; SET CONSTRAINTS ALL IMMEDIATE;
  ALTER TABLE orders DROP CONSTRAINT orders_customer_fkey, ADD FOREIGN KEY (customer) REFERENCES customers ON DELETE CASCADE;
  CREATE TABLE lines (of int REFERENCES orders ON DELETE CASCADE); INSERT INTO lines VALUES (7);
  CREATE DOMAIN code AS text CHECK (VALUE <> ''); CREATE TYPE place AS (land code, zone int);
  CREATE TABLE routes (stops code[] PRIMARY KEY); INSERT INTO routes VALUES ('{a,b}'), ('{c}'), ('{d}');
  CREATE TABLE places (place place PRIMARY KEY); INSERT INTO places VALUES ('(x,1)'), ('(y,)');
  ALTER TABLE orders ADD stops code[] REFERENCES routes ON DELETE CASCADE ON UPDATE CASCADE, ADD place place REFERENCES places,
    ADD label place UNIQUE;
  CREATE TABLE parcels (label place REFERENCES orders (label));
  UPDATE orders SET stops = CASE id WHEN 20 THEN '{a,b}' WHEN 21 THEN '{c}'::code[] END, label = ROW('l', id),
    place = CASE id WHEN 22 THEN '(x,1)' WHEN 23 THEN '(y,)'::place END`;

let twins;
let direct;
beforeAll(async () => {
  twins = await openTwins(LINKED);
  direct = [await twins.twin.connect(), await twins.site.connect()];
});
afterAll(() => twins.site.close());

/** Runs statements that name the heap as `@`, and compares the tables. */
async function run(...statements) {
  for (const sql of statements)
    for (const [index, heap] of ["orders", "orders_hot"].entries()) await direct[index].rows(sql.replaceAll("@", heap));
  expect(await twins.same(["SELECT * FROM orders"], undefined, direct)).not.toHaveProperty("code");
}

const failureOf = (sql) =>
  direct[1].rows(sql).then(
    () => `${sql} succeeded`,
    ({ message, hint }) => `${message} ${hint}`,
  );

test("Tierline's triggers stay on when a table's are disabled", async () => {
  await run(
    "ALTER TABLE @ DISABLE TRIGGER USER",
    "DELETE FROM orders WHERE id = 8",
    "ALTER TABLE @ ENABLE TRIGGER USER",
  );
  await run("ALTER TABLE customers DISABLE TRIGGER USER", "DELETE FROM customers WHERE id = 2");
  await direct[1].rows("ALTER TABLE orders_hot DISABLE TRIGGER tierline_mark_delete");
  await run("DELETE FROM @ WHERE id = 7", "ALTER TABLE @ DISABLE TRIGGER ALL", "DELETE FROM orders WHERE id = 9");
  await run("ALTER TABLE @ ENABLE TRIGGER ALL", "ALTER TABLE customers ENABLE TRIGGER ALL");
  expect(await twins.site.value("SELECT tierline.coverage(id) FROM tierline.tables")).toBe("exact");
  await twins.site.tierline("validate", "-t", "shop.orders");
});

test("writes under session_replication_role = replica reach the table, also once a publish has locked a restored view", async () => {
  await direct[1].rows("UPDATE pg_trigger SET tgenabled = 'O' WHERE tgname = 'tierline_write_insert'");
  await direct[1].rows("SET LOCAL tierline.dropping = on; ALTER VIEW orders RESET (check_option)");
  await run(
    "SET session_replication_role = replica",
    "INSERT INTO orders (id, number, customer) VALUES (100, 'replica', 77)",
    "UPDATE orders SET total = 0 WHERE id IN (10, 50)",
    "DELETE FROM orders WHERE id IN (12, 52)",
    "ALTER TABLE @ DISABLE TRIGGER ALL; DELETE FROM orders WHERE id = 13; ALTER TABLE @ ENABLE TRIGGER ALL",
    "RESET session_replication_role",
  );
});

test("without that mark, as after a restore, an UPDATE or DELETE in that role fails until the administrator's script has run", async () => {
  await direct[1].rows("UPDATE pg_trigger SET tgenabled = 'O' WHERE tgenabled = 't'");
  await run("UPDATE orders SET total = 0 WHERE id = 14", "SET session_replication_role = replica");
  for (const sql of ["UPDATE orders SET total = 1 WHERE id = 51", "DELETE FROM orders WHERE id = 15"])
    expect(await failureOf(sql)).toMatch(/would change nothing.*gateway/);
  await direct[1].rows(PROTECTION);
  await run("DELETE FROM orders WHERE id = 15", "RESET session_replication_role");
});

test.each([
  ["DROP TRIGGER tierline_mark_delete ON orders_hot", /Tierline needs the trigger/],
  ['DROP TRIGGER "~tierline_thaw_insert" ON orders_hot', /Tierline needs the trigger/],
  ["DROP TRIGGER tierline_write_update ON orders", /Tierline needs the trigger/],
  [
    `DO $$ BEGIN EXECUTE (SELECT format('DROP TRIGGER %I ON lines', tgname) FROM pg_trigger
                          WHERE tgrelid = 'lines'::regclass AND NOT tgisinternal); END $$`,
    /Tierline needs the trigger/,
  ],
  ["CREATE UNIQUE INDEX ON orders_hot (placed, id)", /would not cover.*gateway/],
  ["ALTER TABLE orders_hot ADD UNIQUE (number, id)", /would not cover/],
  ["ALTER TABLE orders_hot ADD CHECK (id > 5)", /would not cover/],
  ["ALTER TABLE orders_hot ALTER status SET NOT NULL", /would not cover/],
  ["ALTER TABLE orders_hot ADD FOREIGN KEY (id) REFERENCES customers NOT VALID", /would not cover/],
  ["CREATE TABLE notes (of int REFERENCES orders_hot)", /would not cover/],
  ["ALTER TABLE lines ADD other int REFERENCES orders_hot", /would not cover/],
  ["ALTER TABLE orders_hot ENABLE ROW LEVEL SECURITY", /sums would read .* security_invoker/],
])("%s is refused", async (sql, expected) => expect(await failureOf(sql)).toMatch(expected));

test("DDL that leaves the keys as they are goes through", () =>
  run(
    "CREATE INDEX ON @ (total)",
    "ALTER TABLE @ SET (fillfactor = 90)",
    "ALTER TABLE lines ALTER of TYPE bigint",
    "CREATE UNIQUE INDEX again ON @ (number); DROP INDEX again",
    "CREATE TABLE copied (LIKE @ INCLUDING ALL); DROP TABLE copied",
  ));

test("foreign keys on an array and a composite of a domain cover reclaimed rows, also once it is renamed", async () => {
  await run("ALTER TYPE place RENAME TO spot");
  const same = (sql) => twins.same([sql, "SELECT * FROM orders"], undefined, direct);
  await same("DELETE FROM routes WHERE stops IN ('{a,b}', '{d}')");
  await same("UPDATE routes SET stops = '{e}'");
  await same("INSERT INTO parcels VALUES ('(l,24)')");
  for (const sql of [
    "DELETE FROM places WHERE (place).land = 'x'",
    "DELETE FROM places WHERE (place).land = 'y'",
    "INSERT INTO parcels VALUES ('(l,999)')",
  ])
    expect(await twins.same([sql]), sql).toMatchObject({ code: "23503" });
});
