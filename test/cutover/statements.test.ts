import { setTimeout } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  bind,
  close,
  describe as describeMessage,
  execute,
  parse,
  query,
  SYNC,
} from "../../connector/wire/requests.ts";
import { postgresProgram } from "../../offload-cli/demo/cluster.ts";
import { psql, run } from "../gateway/proxy.ts";
import { openWire } from "../gateway/wire.ts";
import { gatewayUrl } from "../rewrites/gateway.ts";
import { withRequests } from "../support/pushdown.ts";
import { openTwins, reclaimOld } from "./twins.ts";

const ORDER = "INSERT INTO orders (id, number, total) VALUES";

const WORKING = [
  "UPDATE orders SET total = total + 1 WHERE id = 3 RETURNING *",
  "UPDATE orders SET total = 0 WHERE id IN (1, 2, 55, 999)",
  "UPDATE orders o SET total = 0 WHERE o.number = 'N7' RETURNING o.id, o",
  "UPDATE orders SET placed = '2020-09-01' WHERE total < 5 OR id = 50",
  "UPDATE shop.orders SET placed = '2019-01-01' WHERE shop.orders.id BETWEEN 38 AND 43 RETURNING shop.orders.*",
  'UPDATE ONLY "orders" SET status = DEFAULT -- all of them',
  "UPDATE orders SET status = name FROM customers c WHERE c.id = customer AND c.id = 2",
  "UPDATE orders SET total = (SELECT max(total) FROM orders) WHERE total < (SELECT avg(total) FROM orders)",
  "UPDATE orders SET total = 1 WHERE random() < 2 AND id < 9 AND xmin::text <> '0'",
  "UPDATE orders SET total = 1 WHERE id = 5000000000",
  ["UPDATE orders SET status = $1 WHERE id = $2 RETURNING status", "é'\\", 4],
  ["UPDATE orders SET status = $2 WHERE id = ANY ($1)", [4, 5, 50], "x"],
  ["UPDATE orders SET status = 'x' WHERE number = $1 AND total > $2", "N9", 1],
  ["DELETE FROM orders WHERE number IN ($1, $2)", "N9", "N50"],
  "DELETE FROM orders WHERE customer = 3 RETURNING number",
  "DELETE FROM orders USING customers WHERE customers.id = customer AND name LIKE '%4'",
  "DELETE FROM orders WHERE id IN (SELECT id FROM orders ORDER BY id LIMIT 7)",
  "DELETE FROM orders WHERE ctid IN (SELECT ctid FROM orders WHERE id < 4 FOR UPDATE)",
  `${ORDER} (100, 'new', 1) RETURNING *`,
  `${ORDER} (3, 'x', 1), (100, 'y', 1) ON CONFLICT DO NOTHING RETURNING id`,
  `${ORDER} (3, 'x', 1), (100, 'y', 1) ON CONFLICT (id) DO UPDATE SET total = orders.total + excluded.total RETURNING *`,
  `${ORDER} (100, 'N3', 1), (101, 'N50', 1) ON CONFLICT (number) DO UPDATE SET total = 0 RETURNING id`,
  `${ORDER} (100, 'N3', 1) ON CONFLICT ON CONSTRAINT orders_number_key DO UPDATE SET total = 0 WHERE orders.id = 3`,
  [`${ORDER} ($1, $2, $3) ON CONFLICT (number) DO UPDATE SET total = excluded.total`, 100, "N5", 9],
  "INSERT INTO orders SELECT g, 'G' || g FROM generate_series(30, 70, 5) g ON CONFLICT (id) DO UPDATE SET number = excluded.number",
  "INSERT INTO orders SELECT id + 100, number || 'c', customer FROM orders",
  `MERGE INTO orders USING (VALUES (2, 'a'), (3, 'b'), (50, 'c'), (100, 'd')) given (id, name) ON orders.id = given.id
   WHEN MATCHED AND name = 'a' THEN DELETE WHEN MATCHED THEN UPDATE SET status = name
   WHEN NOT MATCHED THEN INSERT (id, number) VALUES (given.id, name)`,
  "WITH gone AS (DELETE FROM orders WHERE id < 5 RETURNING *) SELECT count(*), sum(total) FROM gone",
  "WITH chosen AS (SELECT 7 AS id) UPDATE orders SET total = 0 WHERE id IN (SELECT id FROM chosen)",
  `WITH renamed AS (UPDATE customers SET name = 'x' WHERE id = 2 RETURNING id)
   UPDATE orders SET total = 0 FROM renamed WHERE customer = renamed.id`,
  `WITH added AS (INSERT INTO customers VALUES (9) RETURNING id - 8 AS id)
   UPDATE orders SET total = 0 FROM added WHERE customer = added.id AND total < 30`,
  "WITH orders AS (SELECT * FROM orders WHERE id = 2 FOR UPDATE) SELECT * FROM orders FOR UPDATE",
  `WITH next AS (SELECT id FROM orders WHERE status = 'new' ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED)
   UPDATE orders SET status = 'taken' FROM next WHERE orders.id = next.id RETURNING orders.id`,
  "SELECT * FROM orders WHERE id = 2 FOR UPDATE",
  "SELECT * FROM orders WHERE number = 'N2' LIMIT 21 FOR UPDATE",
  "SELECT total AS t FROM orders ORDER BY t DESC LIMIT 3 OFFSET 19 FOR SHARE",
  ["SELECT id FROM orders WHERE customer = $1 ORDER BY 1 LIMIT $2 FOR UPDATE NOWAIT", 2, 3],
  "SELECT o.id, name FROM orders o JOIN customers c ON c.id = customer WHERE name LIKE '%2' FOR UPDATE OF o",
  "SELECT a.id, b.id FROM orders a JOIN orders b ON b.id = 41 - a.id ORDER BY a.id LIMIT 2 FOR UPDATE",
  "SELECT * FROM (SELECT id FROM orders WHERE id < 4) few FOR NO KEY UPDATE",
  "SELECT orders.*, count(c.id) FROM orders LEFT JOIN customers c ON c.id < customer GROUP BY orders.id",
  "SELECT id, number, count(*) FROM orders WHERE id < 5 GROUP BY 1 UNION ALL SELECT 1, 'x', 2",
  "SELECT * FROM orders WHERE id = 2",
  "SELECT number, name FROM customers c LEFT JOIN orders o ON c.id = customer WHERE '3' = o.id AND total > -1",
  ["SELECT count(*), max(number) FROM orders WHERE id = $1::bigint", 5000000000],
  ["SELECT orders.* FROM orders WHERE orders.id = $1 LIMIT 21", 4],
  "SELECT o FROM orders o WHERE id = 2",
  "UPDATE orders SET status = 'it''s \"1\" 2', total = 1.5 + 2 WHERE number IN ('N1', 'N2') AND id > -1",
  "TRUNCATE orders",
  "LOCK TABLE orders IN SHARE MODE",
  "SELECT pg_get_serial_sequence('orders', 'id')",
  "SELECT relname, relkind FROM pg_class WHERE relname LIKE 'orders%' AND pg_table_is_visible(oid)",
  "SELECT conname, pg_get_constraintdef(oid), conrelid::regclass::text AS of FROM pg_constraint WHERE conrelid = 'orders'::regclass",
  ["SELECT attname, attnotnull FROM pg_attribute WHERE attrelid = CAST(($1) AS regclass) AND attnum > 0", "orders"],
  "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'shop'",
  "SELECT column_name, is_nullable, column_default FROM information_schema.columns c WHERE c.table_name = 'orders'",
  "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = 'orders'",
  "SELECT viewname FROM pg_catalog.pg_views WHERE schemaname = 'shop'",
];

const FAILING = [
  `${ORDER} (3, 'x', 1)`,
  `${ORDER} (100, 'N3', 1)`,
  `${ORDER} (100, NULL, 1)`,
  "UPDATE orders SET total = -1 WHERE id = 3",
  "UPDATE orders SET number = 'N1' WHERE id = 50",
  "UPDATE orders SET missing = 1 WHERE id = 3",
  "UPDATE orders SET total = 1 WHERE missing = 3",
  ["UPDATE orders SET total = 1 WHERE id = $1", "three"],
];

let twins;
beforeAll(async () => {
  twins = await openTwins();
});
afterAll(() => twins.site.close());

describe.each(["simple", "extended"])("by the %s protocol", (mode) => {
  test.each(WORKING.map((statement) => [statement]))("%s", async (statement) => {
    expect(await twins.tried([statement], mode)).not.toHaveProperty("code");
  });

  test.each(FAILING.map((statement) => [statement]))("fails alike: %s", async (statement) => {
    expect(await twins.tried([statement], mode)).toHaveProperty("code");
  });

  test("a cursor locks and changes reclaimed rows", () =>
    twins.tried(
      [
        "DECLARE few CURSOR FOR SELECT id FROM orders WHERE id = 3 FOR UPDATE",
        "FETCH few",
        "DELETE FROM orders WHERE CURRENT OF few",
      ],
      mode,
    ));

  test("a name means what the session's search path and temporary tables make it mean", () =>
    twins.tried(
      [
        "DELETE FROM orders WHERE id = 1",
        "SAVEPOINT before",
        "CREATE TEMP TABLE orders AS SELECT 2 AS id",
        "DELETE FROM orders WHERE id = 2",
        "SELECT * FROM shop.orders",
        "ROLLBACK TO before",
        "DELETE FROM orders WHERE id = 2",
        "SET LOCAL search_path = shop_h, shop",
        "DELETE FROM orders WHERE id = 3",
      ],
      mode,
    ));

  test("a new object lands where it would without the hybrid schema", () =>
    twins.tried(
      [
        "SET LOCAL search_path = shop_h, shop",
        "CREATE TABLE made_a (id serial)",
        "CREATE TABLE IF NOT EXISTS made_b AS SELECT count(*) FROM orders",
        "SELECT 1 AS one INTO made_c",
        "CREATE OR REPLACE VIEW made_d AS SELECT 1",
        "CREATE SEQUENCE made_e",
        "CREATE TYPE made_f AS ENUM ('x')",
        "create /* it */ function made_g() RETURNS int RETURN 1",
        "CREATE TEMP TABLE made_h ()",
        `SELECT typname, typnamespace::regnamespace::text ~ 'pg_temp' OR typnamespace = 'shop'::regnamespace FROM pg_type WHERE typname ~ '^made_'
         UNION ALL SELECT proname, pronamespace = 'shop'::regnamespace FROM pg_proc WHERE proname ~ '^made_'
         UNION ALL SELECT relname, relnamespace = 'shop'::regnamespace FROM pg_class WHERE relname ~ '^made_'`,
      ],
      mode,
    ));
});

test("a query of several statements commits or fails as one", async () => {
  await twins.same([
    "UPDATE orders SET total = 7 WHERE id = 11; SELECT total FROM orders WHERE id = 11; DELETE FROM orders WHERE id = 12",
    "DELETE FROM orders WHERE id = 13; DELETE FROM orders WHERE id = 14; SELECT 1 / 0",
    "BEGIN; DELETE FROM orders WHERE id = 15 RETURNING id; COMMIT",
    "SELECT * FROM orders",
  ]);
});

test("COPY goes both ways", async () => {
  const commands = [
    "COPY orders (id, number, placed) FROM STDIN",
    "COPY orders TO STDOUT",
    "COPY orders (number) TO STDOUT CSV HEADER",
  ];
  const copy = async (url) => {
    const { stdout, stderr } = await psql(url, commands, "200\tC1\t2019-01-01\n201\tC2\t2021-01-01\n\\.\n");
    return [stdout.split("\n").sort(), stderr];
  };
  const expected = await copy(twins.twin.url);
  expect(expected[0]).toContain("C2");
  expect(await copy(gatewayUrl(twins.site))).toEqual(expected);
});

test("a lock on a reclaimed row holds off another writer, who then loses no update", async () => {
  const [[, first], [, second]] = [await twins.connect(), await twins.connect()];
  await first.rows("BEGIN; SELECT FROM orders WHERE id = 20 FOR UPDATE");
  await expect(second.rows("SELECT FROM orders WHERE id = 20 FOR UPDATE NOWAIT")).rejects.toMatchObject({
    code: "55P03",
  });
  expect(await second.rows("SELECT id FROM orders WHERE id >= 20 ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED")).toEqual([
    ["21"],
    ["22"],
  ]);
  const waiting = second.value("UPDATE orders SET total = total - 1 WHERE id = 20 RETURNING total");
  expect(await Promise.race([waiting, setTimeout(100, "waits")])).toBe("waits");
  await first.rows("UPDATE orders SET total = total + 1 WHERE id = 20; COMMIT");
  expect(await waiting).toBe("20.00");
});

test("a write takes the reclaimed rows that its subquery chooses after skipping locked ones", async () => {
  const holders = await twins.connect();
  await twins.same(["BEGIN", "SELECT FROM customers WHERE id = 1 FOR UPDATE"], "simple", holders);
  const next = "SELECT id FROM customers ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED";
  await twins.tried([`UPDATE orders SET total = 0 WHERE customer IN (${next})`]);
  await twins.same(["ROLLBACK"], "simple", holders);
});

test("a statement that would thaw too many rows is refused with the remedy", async () => {
  const [, session] = await twins.connect();
  await session.rows("SET tierline.thaw_limit = 5");
  await expect(session.rows("UPDATE orders SET total = 0")).rejects.toMatchObject({ code: "54000", hint: /batches/ });
});

test.each(["DELETE FROM orders WHERE id = @ RETURNING id", "DELETE FROM orders WHERE id = @ + 0 RETURNING id"])(
  "a search path that a function changes unseen fails the write, and the retry is right: %s",
  async (text) => {
    const [, session] = await twins.connect();
    await twins.site.rows(`CREATE SCHEMA IF NOT EXISTS other; CREATE TABLE IF NOT EXISTS other.orders (id int);
      INSERT INTO other.orders VALUES (50);
      CREATE OR REPLACE FUNCTION public.move() RETURNS text RETURN set_config('search_path', 'other', false)`);
    await session.rows(text.replace("@", "999"));
    await session.rows("SELECT public.move()");
    const remove = () => session.rows(text.replace("@", "50"));
    expect(await remove().catch(({ code }) => code === "40001" && remove())).toEqual([["50"]]);
    await twins.same(["SELECT * FROM orders"]);
  },
);

test("a statement by key that runs again gets the table's replies, message for message", async () => {
  const wires = await Promise.all([twins.twin.url, gatewayUrl(twins.site)].map(openWire));
  async function same(...messages) {
    const [expected, replies] = await Promise.all(wires.map((wire) => wire.ask(messages)));
    // An error in an edited statement has no position.
    const placeless = (reply) => reply.replace(/^(E .*) \d+$/, "$1");
    expect(replies.map(placeless)).toEqual(expected.map(placeless));
  }
  const texts = [
    "SELECT * FROM orders WHERE id = $1",
    "UPDATE orders SET status = 'again' WHERE id = $1",
    "UPDATE orders SET total = total + 1 WHERE id = $1 RETURNING total",
    "SELECT 1 / (id - 50) FROM orders WHERE id = $1 FOR UPDATE",
  ];
  for (const [index, text] of texts.entries()) {
    const name = `s${index}`;
    await same(parse(name, text), describeMessage("S", name), SYNC);
    await same(parse(name, "DELETE FROM orders WHERE id = $1"), SYNC);
    const ways = [
      (id) => [query(`${text.replace("$1", id)};`)],
      (id) => [parse("", text), bind("", "", [id]), describeMessage("P", ""), execute(""), SYNC],
      (id) => [bind("", "", [id]), execute("", 1), SYNC],
      (id) => [bind("", name, [id]), describeMessage("P", ""), execute(""), SYNC],
      (id) => [bind("", name, [id]), execute(""), bind("", name, ["51"]), execute(""), SYNC],
    ];
    for (const [number, way] of ways.entries())
      for (const id of ["51", "52", String(10 + number), "999", "50", "53"]) await same(...way(id));
    await same(query(`DEALLOCATE ${name}`));
    for (const way of ways.slice(3)) await same(...way("9"));
    await same(describeMessage("S", name), SYNC);
    await same(parse(name, text), bind("", name, ["9"]), execute(""), close("S", name), SYNC);
    await same(...ways[3]("9"));
  }
  // A literal keeps the meaning that it had when its statement was prepared.
  const literals = ["status = '02/01/2020'::date::text WHERE id = $1", "total = $1 WHERE placed = '02/03/2020'"];
  for (const [index, rest] of literals.entries())
    await same(parse(`d${index}`, `UPDATE orders SET ${rest} RETURNING *`), SYNC);
  await same(query("SET DateStyle = 'ISO, DMY'; BEGIN"));
  for (const index of [1, 0]) await same(bind("", `d${index}`, [String(30 + index)]), execute(""), SYNC);
  await same(query("ROLLBACK"));
  for (const { socket } of wires) socket.destroy();
  await twins.same(["SELECT * FROM orders"]);
});

test("a statement that was prepared before a cutover works after it, and after its undo", async () => {
  const { site } = twins;
  await site.rows(
    "CREATE TABLE shop.visits AS SELECT 1 AS id, date '2019-01-01' AS day, 0 AS n; ALTER TABLE shop.visits ADD PRIMARY KEY (id)",
  );
  const { client } = await site.connect(gatewayUrl(site));
  const text =
    "INSERT INTO visits VALUES ($1, '2019-01-01', 0) ON CONFLICT (id) DO UPDATE SET n = visits.n + 1 RETURNING n";
  const visit = async () => (await client.query({ name: "visit", text, values: [1] })).rows[0].n;
  expect(await visit()).toBe("1");
  await reclaimOld(site, "shop.visits", "day");
  expect([await visit(), await visit()]).toEqual(["2", "3"]);
  await site.tierline("cutover", "-t", "shop.visits", "--undo", "-x");
  await setTimeout(300);
  expect(await visit()).toBe("4");
});

test("a transaction whose snapshot is older than a cutover, or its undo, writes as on the table", async () => {
  const { site } = twins;
  await site.rows(`CREATE TABLE shop.pages ("Page, id" int PRIMARY KEY, n int); INSERT INTO shop.pages VALUES (1, 0)`);
  await site.tierline("offload", "-t", "shop.pages", "-x");
  const session = await site.connect(gatewayUrl(site));
  for (const [flags, expected] of [
    [[], "1"],
    [["--undo"], "2"],
  ]) {
    await session.rows("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT");
    await site.tierline("cutover", "-t", "shop.pages", ...flags, "-x");
    const upsert = `INSERT INTO pages VALUES (1, 0) ON CONFLICT ("Page, id") DO UPDATE SET n = pages.n + 1 RETURNING n`;
    expect(await session.value(upsert)).toBe(expected);
    await session.rows("COMMIT");
  }
});

test("a condition's subquery finds its reclaimed rows under the session's own settings", async () => {
  const last = await twins.tried([
    "CREATE FUNCTION best() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN min(id) FROM customers; END'",
    "UPDATE orders SET total = 0 WHERE customer = (SELECT best())",
    "UPDATE orders SET total = 1 WHERE (customer, status) = (SELECT best() + 3, 'new')",
    "SET LOCAL DateStyle = German",
    "DELETE FROM orders WHERE customer = (SELECT strpos((date '2020-01-01' + max(id))::text, '.') FROM customers)",
  ]);
  expect(last[0].tag).toMatch(/^DELETE 1\d$/);
});

test.each([
  "customer = (SELECT best())",
  "customer = (SELECT strpos((date '2020-01-01' + max(id))::text, '.') FROM customers)",
  "customer = (SELECT length(current_schema))",
  "customer = ANY (ARRAY(SELECT value FROM chosen))",
  "(customer, status) = (SELECT best() + 3, 'new')",
  "(customer = 1 OR EXISTS (SELECT WHERE current_schema() = 'shop'))",
])("a statement that is not rewritten works out %s under the session's own settings", async (condition) => {
  // No hot row meets the first condition, so the scan of the files is the first to need the value.
  const rows = `FROM orders o WHERE placed < '2020-02-20' AND ${condition}`;
  const chosen = "WITH chosen AS (SELECT best() AS value)";
  for (const queryMode of ["simple", "extended"]) {
    const last = await twins.tried(
      [
        "CREATE FUNCTION best() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN min(id) FROM customers; END'",
        "SET LOCAL DateStyle = German",
        "SET LOCAL tierline.rewrite = off",
        `${chosen} SELECT id ${rows}`,
        `${chosen} UPDATE customers SET name = '' WHERE id IN (SELECT customer ${rows}) RETURNING id`,
        `${chosen} UPDATE orders SET total = (SELECT count(*) ${rows}) WHERE id = 50 RETURNING total`,
        `${chosen} DELETE FROM orders WHERE id IN (SELECT id ${rows}) RETURNING id`,
      ],
      queryMode,
    );
    expect(last[0].rows.length).toBeGreaterThan(3);
  }
});

test("a statement by key that the heap cannot answer runs its triggers and volatile functions once", async () => {
  const counting = ["CREATE SEQUENCE runs", "SELECT nextval('runs')"];
  const writes = [3, 50, 999].map((id) => `UPDATE orders SET status = 'seen' WHERE id = ${id}`);
  const trigger = (timing, level) => [
    "CREATE FUNCTION count_run() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('runs'); RETURN NULL; END $$",
    `CREATE TRIGGER count_run ${timing} UPDATE ON orders FOR EACH ${level} EXECUTE FUNCTION count_run()`,
  ];
  for (const statements of [
    [...trigger("AFTER", "STATEMENT"), ...writes],
    [...trigger("BEFORE", "ROW"), ...writes],
    ["DELETE FROM orders WHERE id = 50 AND nextval('runs') < 0"],
  ])
    await twins.tried([...counting, ...statements, "SELECT currval('runs')"]);
  await twins.tried(
    [3, 50, 999].flatMap((id) => [
      `SELECT count(*) FROM orders WHERE id = ${id}`,
      `/* where */ SELECT o.total AS where FROM orders o WHERE (o.total > 0 AND id = ${id}) FOR UPDATE;`,
      `DELETE FROM orders WHERE id = ${id} RETURNING *`,
      `SELECT * FROM shop.orders WHERE id = ${id}`,
    ]),
  );
});

test("pg_dump through the gateway sees what is there", async () => {
  const dump = async (url) =>
    (await run(postgresProgram("pg_dump"), ["-s", "-n", "shop", url])).stdout.replace(/^\\(un)?restrict .*/gm, "");
  const direct = await dump(twins.site.url);
  expect(direct).toContain("CREATE TABLE shop.orders_hot");
  expect(await dump(gatewayUrl(twins.site))).toBe(direct);
});

test("writes to hot rows ask nothing of the backend", async () => {
  await twins.same(["SELECT FROM orders WHERE id = 20 FOR UPDATE"]);
  await setTimeout(2);
  const since = Date.now();
  const requests = () => twins.service.engine.profiles.list({ since }).map(({ request }) => request);
  for (const mode of ["simple", "extended"]) {
    await twins.same(
      [
        "UPDATE orders SET total = total + 1 WHERE id = 50",
        "UPDATE orders SET total = total + 1 WHERE number = 'N50'",
        "UPDATE orders SET total = total + 1 WHERE placed >= '2020-03-10'",
        `${ORDER} (300, 'H', 1) ON CONFLICT (number) DO UPDATE SET total = 2`,
        "SELECT id FROM orders WHERE id = 50 FOR UPDATE",
        "SELECT number FROM orders WHERE id = 20",
      ],
      mode,
    );
  }
  expect(requests()).toEqual([]);
  await twins.same(["UPDATE orders SET total = total + 1 WHERE id = 33"]);
  expect(requests()).toHaveLength(1);
});

test.each([
  ["id", 1],
  ["number", 2],
])("an upsert by %s of many reclaimed rows makes no request for each row", async (key, count) => {
  const rows = [24, 25, 26, 27, 28, 29, 32].map((id) => `(${id}, 'N${id}', 1)`);
  await twins.same(["BEGIN"]);
  const upsert = () => twins.same([`${ORDER} ${rows} ON CONFLICT (${key}) DO UPDATE SET total = 0 RETURNING id`]);
  const { requests } = await withRequests(twins.service, upsert).finally(() => twins.same(["ROLLBACK"]));
  expect(requests).toHaveLength(count);
});

test("no statement fails or is lost while a table is cut over, altered and given its name back", async () => {
  const { site } = twins;
  await site.rows(
    "CREATE TABLE shop.hits AS SELECT 1 AS id, date '2019-01-01' AS day, 0 AS n; ALTER TABLE shop.hits ADD PRIMARY KEY (id)",
  );
  await site.tierline("offload", "-t", "shop.hits", "-x");
  const upsert = "INSERT INTO hits VALUES (1, '2019-01-01', 0) ON CONFLICT (id) DO UPDATE SET n = hits.n + 1";
  let [count, isBusy] = [0, true];
  const traffic = Promise.all(
    [[upsert], [{ name: "hit", text: upsert }], ["BEGIN", upsert, "SELECT n FROM hits", "COMMIT"]].map(
      async (statements) => {
        const { client } = await site.connect(gatewayUrl(site));
        for (; isBusy; count++) for (const statement of statements) await client.query(statement);
      },
    ),
  );
  const changes = async () => {
    await site.tierline("cutover", "-t", "shop.hits", "-x");
    await twins.sessions[1].rows("ALTER TABLE hits ADD spare int");
    await site.tierline("cutover", "-t", "shop.hits", "--undo", "-x");
    await setTimeout(300);
  };
  await Promise.all([traffic, changes().finally(() => (isBusy = false))]);
  expect(await site.value("SELECT n FROM shop.hits")).toBe(String(count));
});

test("under the guard, a write to a cold row fails with the remedy, and one to a hot row works", async () => {
  const { site, sessions } = twins;
  await site.rows("CREATE TABLE shop.logs (id int PRIMARY KEY, n int); INSERT INTO shop.logs VALUES (1, 0), (2, 0)");
  await site.tierline("offload", "-t", "shop.logs", "--read-only", "--offload-key=id", "--less-than-value=2", "-x");
  await site.tierline("reclaim", "-t", "shop.logs", "-x");
  await site.tierline("cutover", "-t", "shop.logs", "-x");
  const { client, rows } = sessions[1];
  const text = "UPDATE logs SET n = 1 WHERE id = $1";
  expect((await client.query({ name: "log", text, values: [2] })).rowCount).toBe(1);
  await expect(rows(text, [1])).rejects.toMatchObject({ code: "TL001", hint: /--writable/ });
});

test("SQL's EXECUTE of a driver's statement is refused where it would miss reclaimed rows, also in a function", async () => {
  const [, { client }] = await twins.connect();
  const texts = [
    "UPDATE orders SET total = total WHERE id = $1",
    "DELETE FROM orders WHERE customer = $1",
    "SELECT total FROM orders WHERE id = $1",
    "INSERT INTO orders SELECT * FROM orders WHERE id > $1 ON CONFLICT (id) DO UPDATE SET total = 0",
  ];
  for (const [index, text] of texts.entries()) {
    const run = () => client.query({ name: `s${index}`, text, values: [999] });
    await run();
    const sql = `EXECUTE s${index} (2)`;
    for (const executing of [sql, `EXPLAIN ANALYZE ${sql}`, `DO $$ BEGIN EXECUTE '${sql}'; END $$`])
      await expect(client.query(executing), executing).rejects.toThrow("EXECUTE cannot run a statement");
    await run();
  }
  await twins.same(["SELECT * FROM orders"]);
});
