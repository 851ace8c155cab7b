import fc from "fast-check";
import { expect } from "vitest";
import { RULE_NAMES } from "../../rewrite/plan/switches.ts";
import { answerOf, tier, withRequests } from "../support/pushdown.ts";
import { watchServerLog } from "../support/server-log.ts";
import { serve } from "../support/service.ts";
import { gatewayCheck } from "./gateway.ts";
import { day } from "./random-selects.ts";
import { shopSql, tierBefore } from "./shop.ts";

export const SEED = Number(process.env.SEED ?? 2027);

const pick = fc.constantFrom;

const [first, second, third] = fc
  .sample(day, { seed: SEED, numRuns: 12 })
  .map((text) => text.slice(1, -1))
  .filter((text) => text > "2020-02");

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
};

/** A hint that turns a few rules off and may lower the thresholds. */
const hints = fc
  .tuple(
    fc.oneof(
      pick([]),
      fc.subarray(
        RULE_NAMES.filter((rule) => rule !== "rewrite"),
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
  // Compiling a plan takes longer than running it on so few rows.
  await site.rows(`ALTER DATABASE ${await site.value("SELECT current_database()")} SET jit = off`);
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
