import fc from "fast-check";
import { expect } from "vitest";
import { RULE_NAMES } from "../../rewrite/plan/switches.ts";
import { copy } from "../changes/shop.ts";
import { answerOf, tier, withRequests } from "../support/pushdown.ts";
import { watchServerLog } from "../support/server-log.ts";
import { serve } from "../support/service.ts";
import { gatewayCheck } from "./gateway.ts";
import { day } from "./random-selects.ts";
import { shopSql, tierBefore } from "./shop.ts";

export const SEED = Number(process.env.SEED ?? 2027);

const BY_DAY = ["--offload-key", "day", "--partition-granularity", "Y"];

const pick = fc.constantFrom;

const [first, second, third] = fc
  .sample(day, { seed: SEED, numRuns: 12 })
  .map((text) => text.slice(1, -1))
  .filter((text) => text > "2020-02");

/**
 * Offloads a table while some of its rows are wrong, missing or extra, and then writes it back as it was. Its files are
 * then out of date, and its answers are the untouched table's.
 */
async function withPendingChanges(site, table, wrong, offload) {
  const name = table.split(".")[1];
  const share = (number) => `abs(hashtext(t::text)) % 12 = ${number}`;
  await site.rows(`
    DELETE FROM ${table} t WHERE ${share(0)};
    UPDATE ${table} t SET ${wrong} WHERE ${share(1)} OR ${share(2)}`);
  await offload();
  const surplus = (from, other) => `ctid IN (
    SELECT ctid FROM (SELECT ctid, t::text AS text, row_number() OVER (PARTITION BY t::text) AS copy FROM ${from} t) numbered
      LEFT JOIN (SELECT o::text AS text, count(*) AS copies FROM ${other} o GROUP BY 1) counted USING (text)
    WHERE copy > coalesce(copies, 0))`;
  await site.rows(`
    DELETE FROM ${table} WHERE ${surplus(table, `plain.${name}`)};
    INSERT INTO ${table} SELECT * FROM plain.${name} WHERE ${surplus(`plain.${name}`, table)}`);
}

/** Sales and items have a primary key, refunds are known by their day, and tags and groups by nothing. */
const WRONG = {
  sales: "id = -id, amount = 1, rate = 1, quantity = 1, item_id = 1, day = day - 200",
  refunds: "refund = 1, sale_id = 1, day = day - 30",
  items: "price = 1, name = 'wrong'",
  days: "year = 1999",
  groups: "label = 'wrong'",
  tags: "item_id = 1",
};

/** The ways to offload the shop. Each has a copy of the shop in the schema of its name. */
const LAYOUTS = {
  async apart(site) {
    await tierBefore(site, "apart.sales", first);
    await tierBefore(site, "apart.refunds", second);
    await tier(site, "apart.items", "--offload-predicate", "id % 3 = 0");
  },
  async together(site) {
    for (const table of ["sales", "refunds", "days"]) await tierBefore(site, `together.${table}`, third);
  },
  /** So few hot rows are left that they are cheapest sent to the backend. */
  async late(site) {
    await site.rows("ANALYZE");
    for (const table of ["sales", "refunds"]) await tierBefore(site, `late.${table}`, "2021-12-10");
  },
  async cold(site) {
    for (const table of ["sales", "refunds", "items"]) await tier(site, `cold.${table}`);
  },
  async whole(site) {
    for (const table of ["sales", "refunds", "items", "days", "groups", "tags"]) await tier(site, `whole.${table}`);
  },
  /** Every table is copied, and has changes pending. */
  async changed(site) {
    await site.rows("ALTER TABLE changed.sales ADD PRIMARY KEY (id)");
    for (const [name, wrong] of Object.entries(WRONG)) {
      const [table, flags] = [`changed.${name}`, name === "refunds" ? BY_DAY : []];
      await withPendingChanges(site, table, wrong, () => copy(site, table, ...flags));
    }
  },
  /** Both are split alike, with changes pending on either side of the boundary and across it. */
  async changed_split(site) {
    await site.rows("ALTER TABLE changed_split.sales ADD PRIMARY KEY (id)");
    for (const name of ["sales", "refunds"]) {
      const table = `changed_split.${name}`;
      await withPendingChanges(site, table, WRONG[name], () =>
        copy(site, table, ...BY_DAY, "--older-than-date", "2021-08-01"),
      );
    }
  },
};

/** A hint that turns a few rules off and may lower the thresholds. */
const hints = fc
  .tuple(
    fc.oneof(
      pick([]),
      fc.subarray(
        RULE_NAMES.filter((rule) => rule !== "rewrite" && rule !== "result_cache"),
        { maxLength: 3 },
      ),
    ),
    pick(20_000, 3),
    pick(500_000, 500_000, 20),
  )
  .map(([off, list, moved]) => [...off.map((rule) => `${rule}=off`), `in_list_size=${list}`, `movement_size=${moved}`])
  .map((settings) => `/*+ ${settings.map((setting) => `tierline.${setting}`).join(" ")} */`);

/** Queries, each with the layout, the switches and the time zone to run it under. */
export const trialsOf = (queries, layouts) =>
  fc.record({ query: queries, layout: pick(...layouts), hint: hints, zone: pick("UTC", "America/New_York") });

/** Installs an untouched shop of so many sales and a copy in each layout, to compare their answers. */
export async function openShops(site, sales, layouts) {
  const service = await serve(site);
  for (const schema of ["plain", ...layouts])
    await site.rows(`${shopSql(schema, sales)}; CREATE TABLE ${schema}.nothing (id int);
      CREATE TABLE ${schema}.keyed AS TABLE ${schema}.items; ALTER TABLE ${schema}.keyed ADD PRIMARY KEY (id)`);
  for (const layout of layouts) await LAYOUTS[layout](site);
  const gateway = await gatewayCheck(site, service, "plain", "plain");
  const direct = await site.connect();
  const loggedErrors = await watchServerLog(site);
  return {
    async untouchedAnswer({ query, zone }) {
      await gateway.untouched.rows(`SET TimeZone = '${zone}'`);
      const reference = await answerOf(gateway.untouched, query);
      await loggedErrors();
      return reference;
    },
    /** Expects the reference from the trial's layout and no error in the server's log. Tells whether the query was rewritten. */
    async expectAnswer({ query, layout, hint, zone }, reference, { alsoDirect = false } = {}) {
      for (const session of [gateway.hybrid, direct])
        await session.rows(`SET TimeZone = '${zone}'; SET search_path = ${layout}_h, ${layout}`);
      const hinted = `${hint} ${query}`;
      const { result, requests } = await withRequests(service, () => answerOf(gateway.hybrid, hinted));
      expect(result, "through the gateway").toEqual(reference);
      // Falling back to the statement as written is safe, and would hide a fault in the rules.
      expect((await gateway.decisionsOf(hinted)).declined.filter((line) => line.startsWith("rewriting:"))).toEqual([]);
      if (alsoDirect) expect(await answerOf(direct, query), "directly").toEqual(reference);
      expect(await loggedErrors()).toEqual([]);
      return requests.some(({ door }) => door === "gateway");
    },
  };
}
