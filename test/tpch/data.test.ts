import { afterAll, beforeAll, expect, test } from "vitest";
import { tpchQueries } from "../../bench/tpch/queries.ts";
import { TPCH_BOUNDARIES, tpchIndexesSql } from "../../bench/tpch/schema.ts";
import { createSite } from "../support/site.ts";
import { tpchSql } from "./sample.ts";

const scale = 0.01;
const site = await createSite();
beforeAll(() => site.rows(`${tpchSql({ scale })} ${tpchIndexesSql("tpch")} SET search_path = tpch`));
afterAll(() => site.close());

test.each(tpchQueries(scale))("$name finds rows", async ({ before = "", sql, after = "" }) => {
  await site.rows(before);
  const rows = await site.rows(sql);
  await site.rows(after);
  expect(rows.length).toBeGreaterThan(0);
  expect(rows[0]).not.toContain(null);
});

test.each(TPCH_BOUNDARIES)("nine tenths of $table are cold", async ({ table, key, coldBefore }) => {
  const share = await site.value(`SELECT avg((${key} < '${coldBefore}')::int) FROM ${table}`);
  expect(Number(share)).toBeCloseTo(0.9, 2);
});

test("every line has its supplier's part, and every order its customer", async () => {
  await site.rows("ALTER TABLE lineitem ADD FOREIGN KEY (l_partkey, l_suppkey) REFERENCES partsupp");
  await site.rows("ALTER TABLE orders ADD FOREIGN KEY (o_custkey) REFERENCES customer");
  expect(await site.rows("SELECT count(*), count(DISTINCT o_custkey) FROM orders")).toEqual([["15000", "1000"]]);
});
