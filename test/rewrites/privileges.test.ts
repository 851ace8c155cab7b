import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { answerOf, sessionOn, tier } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { gatewayUrl, viewsNoticed } from "./gateway.ts";
import { shopSql, tierBefore } from "./shop.ts";

const role = `reader_${randomBytes(4).toString("hex")}`;
const DENIED = "42501";

let site, service, direct, proxied, sales, refunds;
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  await site.rows(
    `${shopSql("shop", 200)}; CREATE ROLE ${role} LOGIN PASSWORD 'secret'; GRANT USAGE ON SCHEMA shop TO ${role}`,
  );
  await tierBefore(site, "shop.sales", "2021-10-01");
  // The fragments that these tests write carry no changes, so their table is read-only.
  await tier(site, "shop.refunds", "--offload-key", "day", "--older-than-date", "2021-10-01", "--read-only");
  const url = site.url.replace(/\/\/.*@/, `//${role}:secret@`);
  [direct, proxied] = [
    await sessionOn(site, "shop_h, shop", url),
    await sessionOn(site, "shop_h, shop", gatewayUrl(site, url)),
  ];
  const helpers = async (name) => {
    const id = await site.value("SELECT id FROM tierline.tables WHERE table_name = $1", [name]);
    return { id, view: (kind) => `tierline.${name}_${id.slice(-8)}_${kind}` };
  };
  [sales, refunds] = [await helpers("sales"), await helpers("refunds")];
});
beforeEach(() =>
  site.rows(`REVOKE ALL ON ALL TABLES IN SCHEMA shop FROM ${role}; GRANT SELECT ON shop.refunds, shop.days TO ${role}`),
);
afterAll(() => site.close());

/** A fragment that the role writes itself. `ticket` is SQL. */
const fragment = (ticket, select) =>
  answerOf(
    direct,
    `SELECT c1 FROM tierline.fragment_8 WHERE estimate = '1' AND request =
       (SELECT jsonb_build_object('tickets', ARRAY[${ticket}], 'timeZone', 'UTC', 'off', '[]'::jsonb)::text || chr(10) || $1)`,
    [select],
  );
const ticketOf = (table) => `(SELECT ticket FROM ${table.view("cold")})`;
const countOf = (table) => `SELECT count(*) FROM tierline."${table.id}"`;

test("a role needs SELECT on every table, at the time of each statement", async () => {
  const join = "SELECT count(*) FROM refunds r JOIN sales s ON s.id = r.sale_id";
  const denied = async () => {
    for (const session of [direct, proxied]) {
      for (const sql of ["SELECT count(*) FROM sales WHERE day < '2021-01-01'", join])
        expect((await answerOf(session, sql)).error).toBe(DENIED);
    }
  };
  await denied();
  await site.rows(`GRANT SELECT ON shop.sales TO ${role}`);
  expect(await proxied.rows(join)).toEqual(await direct.rows(join));
  expect(service.engine.profiles.list().some(({ door }) => door === "gateway")).toBe(true);
  await site.rows(`REVOKE SELECT ON shop.sales FROM ${role}`);
  await denied();
});

test("a column that a query names needs its grant, even where no rule needs the column", async () => {
  await site.rows(`GRANT SELECT (id) ON shop.items TO ${role}`);
  const exists = (columns) =>
    `SELECT count(*) FROM refunds r WHERE EXISTS (SELECT ${columns} FROM items i WHERE i.id = r.sale_id)`;
  expect((await answerOf(proxied, exists("*"))).error).toBe(DENIED);
  expect(await proxied.rows(exists("id"))).toEqual(await direct.rows(exists("id")));
});

test("no helper object gives it a row or a key", async () => {
  const open = await direct.rows(`
    SELECT relname FROM pg_class WHERE relnamespace = 'tierline'::regnamespace AND relkind <> 'i' AND has_table_privilege(oid, 'SELECT')
      AND relname !~ '^(refunds_|fragment_)' ORDER BY 1`);
  const views = [
    "changed",
    "cold",
    "copied",
    "hot",
    "kept",
    "marks",
    "newer",
    "numbered",
    "older",
    "reclaimed",
    "rows",
    "seen_keys",
  ].map(sales.view);
  const shared = (...names) => names.map((name) => `tierline.${name}`);
  expect(shared(...open.flat())).toEqual([
    ...shared("hybrid_tables", "own_names", "readable_bounds"),
    ...views,
    ...shared("table_sources", "thaw_permits"),
  ]);
  await site.rows("UPDATE shop.sales SET amount = amount WHERE id = 1");
  // This table has no growing column, so PostgreSQL knows that it has no new rows before it checks any right.
  const empty = ["newer", "seen_keys"].map(sales.view);
  for (const view of views.filter((one) => !empty.includes(one)))
    expect((await answerOf(direct, `SELECT * FROM ${view}`)).error, view).toBe(DENIED);
  for (const view of empty) expect(await direct.rows(`TABLE ${view}`)).toEqual([]);
  expect(await direct.value("SELECT count(permit) FROM tierline.thaw_permits")).toBe("0");
  for (const where of ["true", "estimate = '1'"]) {
    expect((await answerOf(direct, `SELECT c1 FROM tierline.fragment_8 WHERE ${where}`)).message).toMatch(
      /was given no/,
    );
  }
});

test("a fragment reads only the tables that it holds this statement's tickets for", async () => {
  expect((await fragment(ticketOf(refunds), countOf(refunds))).rows).toEqual([[expect.stringMatching(/^[1-9]/)]]);
  expect((await fragment(ticketOf(refunds), countOf(sales))).message).toMatch(/no permit/);
  expect((await fragment(ticketOf(sales), countOf(sales))).error).toBe(DENIED);
  const version = await direct.value("SELECT version FROM tierline.hybrid_tables WHERE table_name = 'sales'");
  expect((await fragment(`'${version}' || substr(${ticketOf(refunds)}, 29)`, countOf(sales))).error).toBe(DENIED);

  await site.rows(`GRANT SELECT ON shop.sales TO ${role}`);
  const kept = await direct.value(`SELECT ${ticketOf(sales)}`);
  await site.rows(`REVOKE SELECT ON shop.sales FROM ${role}`);
  expect((await fragment(`'${kept}'`, countOf(sales))).error).toBe(DENIED);
});

test.each([
  ["SELECT set_config('role', 'postgres', true) FROM %", /set_config may depend/],
  ["SELECT current_user::text FROM %", /asks about the session/],
  ["SELECT x.pg_sleep FROM %, unnest('{0}'::int[]) x", /no column is named pg_sleep/],
  ["SELECT sale_id::public.checked FROM %", /not built in/],
  ["SELECT (SELECT key FROM tierline.ticket_key) FROM %", /no permit/],
  ["SELECT rolname FROM pg_authid", /not a cold table/],
  ["SELECT 1 FROM %; SELECT 2", /one SELECT/],
])("a fragment only computes on its rows: %s", async (select, refusal) => {
  expect((await fragment(ticketOf(refunds), select.replace("%", `tierline."${refunds.id}" r`))).message).toMatch(
    refusal,
  );
});

test("a view is not written out where its owner's rights or policies are not the caller's", async () => {
  await site.rows(`
    CREATE VIEW shop.by_item AS SELECT i.size, count(*) FROM shop_h.refunds r JOIN shop.items i ON i.id = r.sale_id % 30 GROUP BY 1;
    CREATE VIEW shop.by_year AS SELECT d.year, count(*) FROM shop_h.refunds r JOIN shop.days d USING (day) GROUP BY 1;
    GRANT SELECT ON shop.by_item TO ${role}`);
  await viewsNoticed();
  expect(await answerOf(proxied, "SELECT * FROM by_item")).toEqual(await answerOf(site, "SELECT * FROM shop.by_item"));
  expect((await answerOf(proxied, "SELECT * FROM by_year")).error).toBe(DENIED);
  await site.rows(
    `GRANT SELECT ON shop.by_year TO ${role}; ALTER TABLE shop.days ENABLE ROW LEVEL SECURITY; CREATE POLICY recent ON shop.days USING (year = 2021)`,
  );
  expect((await proxied.rows("SELECT * FROM by_year")).length).toBe(2);
  expect(await proxied.rows("SELECT d.year FROM refunds r JOIN days d USING (day) GROUP BY 1")).toEqual([["2021"]]);
});

test("nor is a view of tables in PostgreSQL alone", async () => {
  await site.rows(`
    CREATE TABLE shop.unshared AS SELECT generate_series(0, 19) AS id;
    CREATE TABLE shop.guarded AS SELECT generate_series(10, 29) AS id;
    ALTER TABLE shop.guarded ENABLE ROW LEVEL SECURITY;
    CREATE VIEW shop.chosen AS TABLE shop.unshared;
    CREATE VIEW shop.unguarded AS TABLE shop.guarded;
    CREATE VIEW shop.private AS SELECT id FROM shop.items;
    GRANT SELECT ON shop.chosen, shop.unguarded, shop.guarded TO ${role}`);
  const joined = (view, refunds = "refunds") =>
    `SELECT count(*) FROM ${refunds} r JOIN shop.${view} v ON v.id = r.sale_id % 30`;
  for (const view of ["chosen", "unguarded"]) {
    const expected = await site.rows(joined(view, "shop_h.refunds"));
    expect(expected).not.toEqual([["0"]]);
    expect(await proxied.rows(joined(view))).toEqual(expected);
  }
  expect((await answerOf(proxied, joined("private"))).error).toBe(DENIED);
});
