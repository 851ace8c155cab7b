import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { IS_DUCKDB } from "../support/pushdown.ts";
import { createSite } from "../support/site.ts";
import * as selects from "./random-selects.ts";
import { openShops, SEED, trialsOf } from "./shop-layouts.ts";

const RUNS = Number(process.env.RUNS ?? 200);
const LAYOUTS = ["apart", "together", "late", "cold"];
/** These run only through the gateway: straight on their views, a correlated subquery takes several requests for each row. */
const WITH_CHANGES = ["changed", "changed_split"];

let site, shops;
beforeAll(async () => {
  site = await createSite();
  shops = await openShops(site, 900, [...LAYOUTS, ...WITH_CHANGES]);
});
afterAll(() => site.close());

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
  { timeout: 60_000 + RUNS * (IS_DUCKDB ? 1000 : 5000) },
  async (_, queries, share, leastRewritten, alsoDirect) => {
    const rewritten = [];
    const property = fc.asyncProperty(trialsOf(queries, LAYOUTS), async (trial) => {
      const reference = await shops.untouchedAnswer(trial);
      fc.pre(!reference.error);
      rewritten.push(await shops.expectAnswer(trial, reference, { alsoDirect }));
    });
    await fc.assert(property, { seed: SEED, numRuns: Math.ceil(RUNS * share), endOnFailure: true });
    expect(rewritten.filter(Boolean).length / rewritten.length).toBeGreaterThanOrEqual(leastRewritten);
  },
);

test("random queries of every kind give the untouched tables' answers with changes pending", async () => {
  const queries = fc.oneof(...KINDS.map(([, arbitrary, share]) => ({ arbitrary, weight: Math.round(share * 100) })));
  const rewritten = [];
  const property = fc.asyncProperty(trialsOf(queries, WITH_CHANGES), async (trial) => {
    const reference = await shops.untouchedAnswer(trial);
    fc.pre(!reference.error);
    rewritten.push(await shops.expectAnswer(trial, reference));
  });
  await fc.assert(property, { seed: SEED, numRuns: Math.ceil(RUNS / 3), endOnFailure: true });
  expect(rewritten.filter(Boolean).length / rewritten.length).toBeGreaterThanOrEqual(0.3);
});
