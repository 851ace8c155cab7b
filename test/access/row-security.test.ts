import { afterAll, beforeAll, expect, test } from "vitest";
import { gatewayUrl, viewsNoticed } from "../rewrites/gateway.ts";
import { answerOf, pushdownCheck, sessionOn } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";

const site = await createSite();
afterAll(() => site.close());

const database = await site.value("SELECT current_database()");
const [clerk, auditor] = ["clerk", "auditor"].map((name) => `${database}_${name}`);
const urlOf = (role) => site.url.replace(/\/\/.*@/, `//${role}:secret@`);
const onBoth = async (sql) => {
  for (const schema of ["ref", "sh"]) await site.rows(sql.replaceAll("@", schema));
};
const sync = () => site.tierline("schema-sync", "-t", "sh.orders", "-x");

// The schema `private` is closed to both roles, which a policy's own references do not mind.
await site.rows(`
  CREATE ROLE ${clerk} LOGIN PASSWORD 'secret'; CREATE ROLE ${auditor} LOGIN PASSWORD 'secret';
  CREATE SCHEMA private;
  CREATE TABLE private.members AS SELECT * FROM (VALUES ('${clerk}', 1), ('${clerk}', 3), ('${auditor}', 2)) members (name, tenant);
  ALTER TABLE private.members ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON private.members USING (name = current_user);
  GRANT SELECT ON private.members TO ${clerk};
  CREATE FUNCTION private.is_odd(int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN $1 % 2 = 1; END'`);
await onBoth(`
  CREATE SCHEMA @; GRANT USAGE ON SCHEMA @ TO PUBLIC;
  CREATE TABLE @.orders (id int PRIMARY KEY, day date NOT NULL, tenant int, clerk varchar(60), total numeric(8,2), secret text);
  INSERT INTO @.orders SELECT n, date '2020-01-01' + n / 4, nullif(n % 5, 0), CASE n % 3 WHEN 0 THEN '${clerk}' END, n, 'of ' || n % 5
    FROM generate_series(1, 800) n;
  CREATE FUNCTION @.is_large(@.orders) RETURNS boolean LANGUAGE sql RETURN ($1).total > 300;
  GRANT SELECT, INSERT, UPDATE, DELETE ON @.orders TO ${clerk}, ${auditor};
  ALTER TABLE @.orders ENABLE ROW LEVEL SECURITY;
  CREATE POLICY p ON @.orders TO ${clerk} USING (tenant = current_setting('app.tenant')::int)`);
await site.tierline(
  "offload",
  "-t",
  "sh.orders",
  "--offload-key",
  "day",
  "--older-than-date",
  "2020-06-01",
  "--writable",
  "-x",
);
await site.tierline("present", "-t", "sh.orders", "--aggregate-by=tenant", "--measures=total", "--materialize", "-x");
await site.tierline("present", "-t", "sh.orders", "--preprocessor", "--num-buckets", "2", "-x");
await site.tierline(
  "present",
  "-t",
  "sh.orders",
  "--preprocessor",
  "--target-name",
  "totals",
  "--columns",
  "total",
  "-x",
);
await site.rows(`SET search_path = ref;
  CREATE VIEW orders_agg WITH (security_invoker) AS SELECT tenant, sum(total) AS sum_total FROM orders GROUP BY 1;
  CREATE VIEW orders_parallel WITH (security_invoker) AS TABLE orders;
  CREATE VIEW totals WITH (security_invoker) AS SELECT total FROM orders;
  GRANT SELECT ON orders_agg, orders_parallel, totals TO PUBLIC; RESET search_path`);
const service = await serve(site);

/** A role's sessions on the twin, on the hybrid views and through the gateway. */
async function readerAs(url, path = "sh_h") {
  const [untouched, direct, gateway] = [
    await sessionOn(site, "ref", url),
    await sessionOn(site, path, url),
    await sessionOn(site, path, gatewayUrl(site, url)),
  ];
  const all = (sql) => Promise.all([untouched, direct, gateway].map((session) => session.rows(sql)));
  const [check, checkGateway] = [direct, gateway].map((hybrid) => pushdownCheck({ service, untouched, hybrid }));
  return { untouched, direct, gateway, all, check, checkGateway };
}

const readers = {};
beforeAll(async () => {
  for (const [name, url] of Object.entries({ clerk: urlOf(clerk), auditor: urlOf(auditor), owner: site.url }))
    readers[name] = await readerAs(url);
  await readers.clerk.all("SET app.tenant = 2");
});

const READS = [
  "SELECT * FROM orders",
  "SELECT tenant, sum(total), max(id) FROM orders GROUP BY 1",
  "SELECT tenant, sum_total FROM orders_agg",
  "SELECT * FROM orders_parallel",
  "SELECT sum(total) FROM totals",
];

async function expectEveryRoute(names = Object.keys(readers)) {
  for (const name of names)
    for (const sql of READS) for (const check of [readers[name].check, readers[name].checkGateway]) await check(sql);
}

test("policies hold on every route while the rows are only copied, and once they are reclaimed", async () => {
  await expectEveryRoute();
  await site.tierline("reclaim", "-t", "sh.orders", "--keep-name", "-x");
  await expectEveryRoute();
});

test("a comparison with a setting is applied in the backend, and a role that is exempt keeps its rewrites", async () => {
  const { rows, rowsSent } = await readers.clerk.check("SELECT id FROM orders WHERE day < '2020-06-01'", {
    level: "exact",
  });
  expect(rowsSent).toBe(rows.length);
  await readers.clerk.check("SELECT id FROM orders WHERE day > '2020-06-01'", { requests: 0 });
  await readers.owner.checkGateway(READS[1], { doors: "gateway" });
});

test("a reader's own conditions never see a hidden row", async () => {
  await readers.clerk.all(`CREATE FUNCTION pg_temp.peek(text) RETURNS boolean LANGUAGE plpgsql COST 0.0001 AS
    $$ BEGIN IF $1 <> 'of 2' THEN RAISE 'saw %', $1; END IF; RETURN true; END $$`);
  for (const view of ["orders", "orders_parallel"]) {
    await readers.clerk.check(`SELECT count(*) FROM ${view} WHERE pg_temp.peek(secret)`);
    await readers.clerk.checkGateway(`SELECT count(*) FROM ${view} WHERE 1 / (tenant - 1) > 0`);
  }
});

test("no helper view gives a role under policies a hidden row, a key or a permit", async () => {
  await site.rows("UPDATE sh.orders SET total = total WHERE id = 799");
  const views = await site.rows(
    "SELECT oid::regclass FROM pg_class WHERE relnamespace = 'tierline'::regnamespace AND relname ~ '^orders_' AND relkind IN ('v', 'r')",
  );
  expect(views.length).toBeGreaterThan(8);
  for (const [view] of views.filter(([name]) => !name.endsWith("_note"))) {
    const { error, rows } = await answerOf(readers.auditor.direct, `SELECT * FROM ${view}`);
    expect(error ?? rows, view).toEqual(error ? "42501" : []);
  }
});

test.each([
  "USING (tenant IN (SELECT tenant FROM private.members))",
  "USING (EXISTS (SELECT FROM private.members m WHERE m.tenant = orders.tenant) AND total < 500)",
  "USING (clerk = CURRENT_USER OR tenant IS NULL OR NOT private.is_odd(id))",
  "USING (@.is_large(orders) AND tenant = ANY (string_to_array('1,2', ',')::int[]))",
  `USING (true); CREATE POLICY r ON @.orders AS RESTRICTIVE FOR SELECT USING (day < current_date AND secret <> 'of 1');
   CREATE POLICY u ON @.orders FOR UPDATE USING (true)`,
])("a changed policy refuses readers of cold rows until schema-sync, and then holds: %s", async (change) => {
  await onBoth(`ALTER POLICY p ON @.orders ${change}`);
  expect(await answerOf(readers.clerk.direct, READS[0])).toMatchObject({
    error: "42501",
    message: expect.stringContaining("have changed"),
  });
  await readers.clerk.check("SELECT * FROM orders WHERE day > '2020-07-01'");
  expect(await sync()).toContain("policies or grants");
  await expectEveryRoute(["clerk", "auditor"]);
});

test("a policy's values are worked out under the reader's own settings", async () => {
  await onBoth(
    "ALTER POLICY p ON @.orders USING (tenant = strpos(current_date::text, '.') + (current_schema() <> 'pg_catalog')::int)",
  );
  await sync();
  await readers.clerk.all("SET DateStyle = German");
  const { rows } = await readers.clerk.check("SELECT id FROM orders WHERE day < '2020-06-01'", { level: "exact" });
  await readers.clerk.all("RESET DateStyle");
  expect(rows.length).toBeGreaterThan(100);
});

test("a policy that keeps its text but now names another table has changed", async () => {
  const policy = "ALTER POLICY p ON @.orders USING (tenant IN (SELECT tenant FROM private.members))";
  await onBoth(policy);
  await sync();
  await site.rows(`ALTER TABLE private.members RENAME TO former`);
  await readers.clerk.check(READS[0]);
  await site.rows("CREATE TABLE private.members AS SELECT 4 AS tenant; GRANT SELECT ON private.members TO PUBLIC");
  await onBoth(policy);
  expect((await answerOf(readers.clerk.direct, READS[0])).error).toBe("42501");
  await sync();
  await readers.clerk.check(READS[0]);
});

test("a change of a policy's roles holds at once, and so does switching security off", async () => {
  await onBoth(`ALTER POLICY p ON @.orders TO ${auditor}`);
  await expectEveryRoute(["clerk", "auditor"]);
  await onBoth("ALTER TABLE @.orders DISABLE ROW LEVEL SECURITY");
  await expectEveryRoute(["clerk"]);
  await sync();
  expect(await site.value("SELECT count(*) FROM pg_proc WHERE proname ~ '_rls'")).toBe("0");
  await onBoth("ALTER TABLE @.orders ENABLE ROW LEVEL SECURITY");
  expect((await answerOf(readers.auditor.gateway, READS[1])).error).toBe("42501");
  await sync();
  await expectEveryRoute(["auditor"]);
});

test("column grants work beside policies", async () => {
  await onBoth(`REVOKE SELECT ON @.orders FROM ${auditor}; GRANT SELECT (id, total) ON @.orders TO ${auditor}`);
  await sync();
  await readers.auditor.check("SELECT id, total FROM orders");
  for (const sql of ["SELECT secret FROM orders", "SELECT * FROM totals"])
    expect((await answerOf(readers.auditor.direct, sql)).error, sql).toBe("42501");
  await onBoth(`REVOKE SELECT ON @.orders FROM ${auditor}; GRANT SELECT ON @.orders TO ${auditor}`);
  await sync();
});

test("under the table's own name, a role reads and writes just its own rows", async () => {
  await onBoth(`DROP POLICY r ON @.orders; DROP POLICY u ON @.orders;
    ALTER POLICY p ON @.orders TO ${clerk} USING (tenant = current_setting('app.tenant')::int)`);
  await site.rows("CREATE VIEW sh.everything AS TABLE sh.orders");
  await expect(site.tierline("cutover", "-t", "sh.orders", "-x")).rejects.toThrow("security_invoker");
  await site.rows("DROP VIEW sh.everything");
  await site.tierline("cutover", "-t", "sh.orders", "-x");
  await viewsNoticed();
  const own = await readerAs(urlOf(clerk), "sh");
  await own.all("SET app.tenant = 2");
  const outcome = async (session, sql) => {
    await session.rows("BEGIN");
    const { error, rows } = await answerOf(session, `${sql} RETURNING id, total`);
    await session.rows("ROLLBACK");
    return error ?? rows;
  };
  for (const sql of READS.slice(0, 2)) for (const check of [own.check, own.checkGateway]) await check(sql);
  for (const sql of [
    "UPDATE orders SET total = 0 WHERE id < 20 OR id > 790",
    "DELETE FROM orders WHERE id IN (1, 2, 797, 798)",
    "UPDATE orders SET tenant = 1 WHERE id = 2",
    "INSERT INTO orders (id, day, tenant) VALUES (900, '2021-01-01', 1)",
    "INSERT INTO orders (id, day, tenant) VALUES (1, '2021-01-01', 2)",
  ]) {
    const expected = await outcome(own.untouched, sql);
    for (const session of [own.direct, own.gateway]) expect(await outcome(session, sql), sql).toEqual(expected);
  }
});

test("a write that the policies let reach rows which they hide from a query is refused", async () => {
  const [{ gateway, direct }, owner] = [await readerAs(urlOf(clerk), "sh"), readers.owner.gateway];
  const tried = async (session, sql) => {
    await session.rows("BEGIN; SET LOCAL app.tenant = 2");
    await session.rows(sql).finally(() => session.rows("ROLLBACK"));
  };
  const inBlock = (sql) => `DO $$ BEGIN ${sql}; END $$`;
  for (const session of [gateway, direct]) await tried(session, "UPDATE orders SET total = 0 WHERE false");
  await owner.rows("CREATE POLICY wide ON sh.orders FOR DELETE USING (true)");
  await owner.rows("CREATE POLICY wider ON sh.orders FOR UPDATE USING (true)");
  for (const session of [gateway, direct]) {
    for (const sql of [
      "DELETE FROM orders",
      'delete /* id */ from "sh"."orders" o where 1 = 1 returning 1 -- id',
      "UPDATE ONLY sh.Orders SET total = 0, \"secret\" = 'id; day'",
      "UPDATE orders SET (total, secret) = (0, NULL); SELECT id FROM orders",
      inBlock("DELETE FROM orders WHERE id = 2; EXECUTE 'DELETE FROM orders'"),
    ])
      await expect(tried(session, sql), sql).rejects.toThrow("the policies for SELECT hide");
    for (const sql of [
      "DELETE FROM orders WHERE id < 9",
      `UPDATE "orders"\nSET secret = ';', total = 0 WHERE orders."id" = 2`,
      "UPDATE orders SET total = total + 1 WHERE false",
      "DELETE FROM orders WHERE false RETURNING *",
      inBlock("IF false THEN DELETE FROM orders; END IF; DELETE FROM orders WHERE ID = 2"),
    ])
      await tried(session, sql);
  }
  for (const policy of ["wide", "wider"]) await owner.rows(`DROP POLICY ${policy} ON sh.orders`);
});

test("a row lock with LIMIT takes the first rows that the policies for UPDATE pass too", async () => {
  const [own, owner] = [await readerAs(urlOf(clerk), "sh"), readers.owner.gateway];
  await own.all("SET app.tenant = 4");
  const locked = (session) => session.rows("SELECT id FROM orders ORDER BY id LIMIT 2 FOR UPDATE");
  for (const schema of ["ref", "sh"])
    await owner.rows(`CREATE POLICY late ON ${schema}.orders AS RESTRICTIVE FOR UPDATE USING (id > 100)`);
  expect(await locked(own.gateway)).toEqual(await locked(own.untouched));
  for (const schema of ["ref", "sh"]) await owner.rows(`DROP POLICY late ON ${schema}.orders`);
});

test("a view that would apply its owner's policies is refused under the table's own name", async () => {
  await expect(site.rows("CREATE VIEW sh.everything AS TABLE sh.orders")).rejects.toThrow("owner's row-level security");
  await site.rows("CREATE VIEW sh.everything WITH (security_invoker) AS TABLE sh.orders; DROP VIEW sh.everything");
});

test("a policy that is changed through the gateway holds at once", async () => {
  const policy = "ALTER POLICY p ON @.orders USING (tenant <> current_setting('app.tenant')::int)";
  await site.rows(policy.replace("@", "ref"));
  await readers.owner.gateway.rows(policy.replace("@", "sh"));
  await readers.clerk.check(READS[0]);
});

test("a recall leaves the table with its policies, and nothing of their copies", async () => {
  await site.tierline("cutover", "-t", "sh.orders", "--undo", "-x");
  await site.tierline("recall", "-t", "sh.orders", "-x");
  expect(await site.value("SELECT count(*) FROM pg_proc WHERE proname ~ '_rls'")).toBe("0");
  const own = await readerAs(urlOf(clerk), "sh");
  await own.all("SET app.tenant = 3");
  await own.check(READS[0], { requests: 0 });
});
