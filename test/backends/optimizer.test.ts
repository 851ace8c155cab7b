// Shapes of queries that DuckDB's optimizer is known to get wrong.
import { expect, test } from "vitest";
import { useSite } from "../offload/tiers.ts";
import { gatewayCheck } from "../rewrites/gateway.ts";
import { serve } from "../support/service.ts";

let check;
const site = useSite(async () => {
  await site.rows(`CREATE SCHEMA app;
    CREATE TABLE app.t AS SELECT g AS id, 'n' || g AS s, g % 7 AS k, nullif(g % 5, 0) AS n, trim_scale(g * 1.5) AS amt,
      date '2019-08-01' + g AS d FROM generate_series(1, 150) g;
    ANALYZE app.t`);
  await site.offload("app.t", "--offload-key", "d", "--older-than-date", "2020-01-01");
  ({ check } = await gatewayCheck(site, await serve(site), "app", "app_h"));
});

const COLD = "(SELECT * FROM t WHERE d < '2020-01-01')";

/** Whether a filter reaches a scan in time is a race, so each query runs several times. */
async function expectPushedAndRight(sql, pushed) {
  for (let run = 0; run < 8; run++) {
    const { backendSql } = await check(sql.replaceAll("@", COLD), { level: "exact" });
    expect(backendSql).toMatch(pushed);
  }
}

test.each([
  "SELECT count(*) FROM (SELECT * FROM @ a ORDER BY id LIMIT 100) x JOIN @ y USING (id) WHERE y.id > 90",
  "SELECT count(*) FROM (SELECT * FROM @ a ORDER BY id OFFSET 20) x JOIN @ y USING (id) WHERE y.id > 140",
  "SELECT count(*) FROM (SELECT * FROM @ a ORDER BY id DESC LIMIT 90 OFFSET 5) x JOIN @ y USING (s) WHERE y.k = 1",
  "SELECT sum(x.amt) FROM (SELECT * FROM @ a ORDER BY id LIMIT 100) x JOIN @ y USING (amt) WHERE y.id > 90",
  "SELECT count(*) FROM (SELECT id FROM @ a GROUP BY id ORDER BY id LIMIT 100) x JOIN @ y USING (id) WHERE y.id > 90",
  "SELECT count(*) FROM (SELECT DISTINCT id FROM @ a ORDER BY id LIMIT 100) x JOIN @ y ON x.id > y.id WHERE y.id > 90",
  "SELECT count(*) FROM @ y WHERE y.id > 90 AND y.id IN (SELECT id FROM @ a ORDER BY id LIMIT 100)",
  "SELECT count(*) FROM (SELECT * FROM @ a ORDER BY id LIMIT 100) x WHERE id IN (SELECT id FROM @ y WHERE id > 90)",
  `SELECT count(*) FROM (SELECT * FROM @ a ORDER BY id LIMIT 100) x WHERE id IN (${Array.from({ length: 40 }, (_, n) => 90 + n)})`,
])("no join filter goes below a limit: %s", (sql) => expectPushedAndRight(sql, /LIMIT|OFFSET/));
