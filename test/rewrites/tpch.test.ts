import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { tpchQueries } from "../../bench/tpch/queries.ts";
import { TPCH_BOUNDARIES, TPCH_TABLES, tpchIndexesSql } from "../../bench/tpch/schema.ts";
import { tier } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { tpchSql } from "../tpch/sample.ts";
import { gatewayCheck, viewsNoticed } from "./gateway.ts";
import { preprocessorCheck } from "./preprocessor.ts";

const SCALE = 0.01;
const QUERIES = tpchQueries(SCALE).map((query) => [query.name, query]);

let site, service;
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  for (const schema of ["plain", "split", "cold"]) await site.rows(tpchSql({ scale: SCALE, schema }));
  await site.rows(`${tpchIndexesSql("plain")} ${tpchIndexesSql("split")}`);
  for (const { table, key, coldBefore } of TPCH_BOUNDARIES) {
    await tier(
      site,
      `split.${table}`,
      "--offload-key",
      key,
      "--older-than-date",
      coldBefore,
      "--partition-granularity",
      "Y",
    );
  }
  for (const table of TPCH_TABLES) await tier(site, `cold.${table}`);
  await site.rows("ANALYZE");
});
afterAll(() => site.close());

async function run(gateway, { sql, before, after }, expected) {
  if (before) await gateway.both(before).then(viewsNoticed);
  const result = await gateway.check(sql, expected);
  if (after) await gateway.both(after);
  expect(result.rows.length).toBeGreaterThan(0);
  return result;
}

describe("with lineitem and orders split 90-10", () => {
  let gateway;
  beforeAll(async () => {
    gateway = await gatewayCheck(site, service, "plain", "split_h, split");
  });
  test.each(QUERIES)("%s gives the same answer", async (_, query) => {
    const { declined } = await run(gateway, query, {});
    expect(declined.filter((line) => line.startsWith("rewriting"))).toEqual([]);
  });
});

describe("with every table cold", () => {
  let gateway;
  beforeAll(async () => {
    gateway = await gatewayCheck(site, service, "plain", "cold_h");
  });
  test.each(QUERIES)("%s joins and groups in the backend", async (_, query) => {
    const { declined } = await run(gateway, query, { doors: "gateway", level: "exact" });
    expect(declined.filter((line) => !line.startsWith("top-N"))).toEqual([]);
  });
});

describe.each(["split_h, split", "cold_h"])("through the preprocessor, on %s", (path) => {
  let route;
  beforeAll(async () => {
    route = await preprocessorCheck(site, service, "plain", path, "2");
  });
  const some = QUERIES.filter(([name]) => ["Q3", "Q13", "Q18"].includes(name));
  test.each(some)("%s gives the same answer", (_, query) => run(route, query, { doors: "preprocessor" }));
});
