import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { gatewayUrl, viewsNoticed } from "../rewrites/gateway.ts";
import { answerOf, tier } from "../support/pushdown.ts";
import { watchServerLog } from "../support/server-log.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";

const cases = readFileSync(new URL("../cases/postgres-query-faults.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

let site, gateway, loggedErrors;
beforeAll(async () => {
  site = await createSite();
  await serve(site);
  gateway = await site.connect(gatewayUrl(site));
  loggedErrors = await watchServerLog(site);
});
afterAll(() => site.close());

test.each(cases.map((entry, index) => [entry.id, entry, index]))(
  "%s gives the untouched table's answer on every route, and after a recall",
  async (_, { setup_sql, query_sql, repeat = 1 }, index) => {
    const schema = `app_${index}`;
    const own = (sql) => sql.replace(/\bapp\b/g, schema);
    await site.rows(own(setup_sql));
    const reference = await answerOf(site, own(query_sql));
    expect(reference.message).toBeUndefined();
    await tier(site, `${schema}.t`, "--offload-key", "d", "--older-than-date", "2020-01-01");
    await viewsNoticed();
    await loggedErrors();

    const onView = own(query_sql).replaceAll(`${schema}.t`, `${schema}_h.t`);
    for (let round = 0; round < repeat; round++) {
      for (const session of [site, gateway]) expect(await answerOf(session, onView)).toEqual(reference);
    }
    const printed = await site.tierline("query", "--format", "csv", onView);
    expect(printed.trimEnd().split("\n").slice(1).sort()).toEqual(reference.rows.map((row) => row.join()).sort());
    expect(await loggedErrors()).toEqual([]);

    await site.tierline("recall", "-t", `${schema}.t`, "-x");
    expect(await answerOf(site, own(query_sql))).toEqual(reference);
  },
);
