import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openShops, SEED, trialsOf } from "../rewrites/shop-layouts.ts";
import { createSite } from "../support/site.ts";
import { documents } from "./generated-documents.ts";
import { limitedSources, recursions } from "./generated-limits.ts";
import * as queries from "./generated-queries.ts";

const RUNS = Number(process.env.RUNS ?? 169);
const LAYOUTS = ["apart", "together", "late", "cold", "whole", "changed", "changed_split"];

const KINDS = [
  ["WITH queries", queries.withQueries],
  ["set operations", queries.setOperations],
  ["windows", queries.windows],
  ["grouping sets, DISTINCT ON, VALUES and LATERAL", queries.groupingsAndLaterals],
  ["quotients", queries.quotients],
  ["subqueries", queries.subqueries],
  ["totals of the same tables", queries.totals],
  ["joins of many tables", queries.manyJoins],
  ["joins on more than an equality", queries.unequalJoins],
  ["unfinished reads", queries.unfinishedReads],
  ["nested documents", documents],
  ["sorted and limited sources", limitedSources],
  ["recursive queries", recursions],
];

let site, shops;
beforeAll(async () => {
  // The first queries read Parquet, and later ones native copies.
  site = await createSite({ env: { OFFLOAD_NATIVE_ROWS: "0" } });
  shops = await openShops(site, 150, LAYOUTS);
});
afterAll(() => site.close());

test.each(KINDS)(
  "generated %s give the untouched tables' answers and log no error",
  { timeout: 60_000 + RUNS * 100 },
  async (_, kind) => {
    const rewritten = [];
    const property = fc.asyncProperty(trialsOf(kind, LAYOUTS), async (trial) => {
      const reference = await shops.untouchedAnswer(trial);
      expect(reference.message, "on the untouched tables").toBeUndefined();
      rewritten.push(await shops.expectAnswer(trial, reference));
    });
    const numRuns = Math.ceil(RUNS / KINDS.length);
    await fc.assert(property, { seed: SEED, numRuns, unbiased: true, endOnFailure: true });
    // A planner that left every query as written would pass the comparison.
    expect(rewritten.filter(Boolean).length / numRuns).toBeGreaterThanOrEqual(0.2);
  },
);
