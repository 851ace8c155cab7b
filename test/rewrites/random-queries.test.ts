import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { RULE_NAMES } from "../../rewrite/gateway/switches.ts";
import { answerOf, tier, withRequests } from "../support/pushdown.ts";
import { watchServerLog } from "../support/server-log.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { gatewayCheck } from "./gateway.ts";
import * as selects from "./random-selects.ts";
import { shopSql, tierBefore } from "./shop.ts";

const SEED = Number(process.env.SEED ?? 2027);
const RUNS = Number(process.env.RUNS ?? 200);

const pick = fc.constantFrom;

let site, service, gateway, direct, loggedErrors;
const LAYOUTS = ["apart", "together", "late", "cold"];
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  for (const schema of ["plain", ...LAYOUTS])
    await site.rows(`${shopSql(schema, 900)}; CREATE TABLE ${schema}.nothing (id int);
      CREATE TABLE ${schema}.keyed AS TABLE ${schema}.items; ALTER TABLE ${schema}.keyed ADD PRIMARY KEY (id)`);
  const [first, second, third] = fc
    .sample(selects.day, { seed: SEED, numRuns: 12 })
    .map((text) => text.slice(1, -1))
    .filter((text) => text > "2020-02");
  await tierBefore(site, "apart.sales", first);
  await tierBefore(site, "apart.refunds", second);
  await tier(site, "apart.items", "--offload-predicate", "id % 3 = 0");
  for (const table of ["sales", "refunds", "days"]) await tierBefore(site, `together.${table}`, third);
  // So few hot rows are left that they are cheapest sent to the backend.
  await site.rows("ANALYZE");
  for (const table of ["sales", "refunds"]) await tierBefore(site, `late.${table}`, "2021-12-10");
  for (const table of ["sales", "refunds", "items"]) await tier(site, `cold.${table}`);
  // Compiling a plan takes longer than running it on so few rows.
  await site.rows(`ALTER DATABASE ${await site.value("SELECT current_database()")} SET jit = off`);
  gateway = await gatewayCheck(site, service, "plain", "plain");
  direct = await site.connect();
  loggedErrors = await watchServerLog(site);
});
afterAll(() => site.close());

const switches = fc.tuple(
  fc.oneof(
    pick([]),
    fc.subarray(
      RULE_NAMES.filter((rule) => rule !== "rewrite"),
      { maxLength: 3 },
    ),
  ),
  pick(20_000, 3),
  pick(500_000, 500_000, 20),
);

/** Each kind's share of the runs, the least share that must be rewritten, and whether it also runs without the gateway. */
const KINDS = [
  ["joins, groupings and boundaries", selects.starJoins, 0.35, 0.6, false],
  ["nested outer joins", selects.nestedJoins, 0.05, 0.4, false],
  ["groups by a primary key", selects.dependentColumns, 0.03, 0.3, false],
  ["aggregates of constants", selects.constantQueries, 0.17, 0.3, true],
  ["set-returning functions", selects.setFunctionQueries, 0.1, 0, true],
  ["joins to the first rows of a subquery", selects.pagedJoins, 0.1, 0.3, true],
  ["failing expressions that no row reaches", selects.unreachedExpressions, 0.12, 0.2, true],
  ["failing subqueries that no row reaches", selects.unreachedSubqueries, 0.08, 0.2, false],
];

test.each(KINDS)(
  "random %s give the untouched tables' answers and log no error",
  async (_, queries, share, leastRewritten, alsoDirect) => {
    const rewritten = [];
    const zones = pick("UTC", "America/New_York");
    const property = fc.asyncProperty(
      queries,
      pick(...LAYOUTS),
      switches,
      zones,
      async (query, layout, [off, list, moved], zone) => {
        await gateway.untouched.rows(`SET TimeZone = '${zone}'`);
        const reference = await answerOf(gateway.untouched, query);
        await loggedErrors();
        fc.pre(!reference.error);
        for (const session of [gateway.hybrid, direct])
          await session.rows(`SET TimeZone = '${zone}'; SET search_path = ${layout}_h, ${layout}`);
        const settings = [...off.map((rule) => `${rule}=off`), `in_list_size=${list}`, `movement_size=${moved}`];
        const hinted = `/*+ ${settings.map((setting) => `tierline.${setting}`).join(" ")} */ ${query}`;
        const { result, requests } = await withRequests(service, () => answerOf(gateway.hybrid, hinted));
        expect(result, "through the gateway").toEqual(reference);
        // Falling back to the statement as written is safe, and would hide a fault in the rules.
        expect((await gateway.decisionsOf(hinted)).declined.filter((line) => line.startsWith("rewriting:"))).toEqual(
          [],
        );
        if (alsoDirect) expect(await answerOf(direct, query), "directly").toEqual(reference);
        expect(await loggedErrors()).toEqual([]);
        rewritten.push(requests.some(({ door }) => door === "gateway"));
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: Math.ceil(RUNS * share), endOnFailure: true });
    expect(rewritten.filter(Boolean).length / rewritten.length).toBeGreaterThanOrEqual(leastRewritten);
  },
);
