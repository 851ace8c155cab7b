import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { gatewayCheck } from "./gateway.ts";
import { tierBefore } from "./shop.ts";

const SEED = Number(process.env.SEED ?? 2027);
const ROWS = Number(process.env.RUNS ?? 400);

/** JSON text, since JavaScript would change the numbers. */
const { documents } = fc.letrec((tie) => {
  const pieces = [
    "a",
    "1",
    "-",
    ".",
    ",",
    ":",
    " ",
    '"',
    "\\",
    "n",
    "u001f",
    "\n",
    "\u001f",
    "\u000b",
    "/",
    "é",
    "😀",
    "\u2028",
    "{",
    "]",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => JSON.stringify(parts.join("")));
  const number = fc.constantFrom(
    "0",
    "-7",
    "1.50",
    "-0.0",
    "1e-8",
    "1e400",
    "9223372036854775808",
    "18446744073709551616",
    "-9223372036854775809",
  );
  const value = fc.oneof(
    { maxDepth: 3 },
    text,
    number,
    fc.constantFrom("null", "true"),
    tie("documents"),
    tie("arrays"),
  );
  const member = fc.tuple(fc.oneof(fc.constantFrom('"a"', '"b c"', '"0"'), text), value).map((pair) => pair.join(":"));
  return {
    value,
    arrays: fc.array(value, { maxLength: 3 }).map((items) => `[${items}]`),
    documents: fc.array(member, { maxLength: 4 }).map((members) => `{${members}}`),
  };
});

let site, check;
beforeAll(async () => {
  site = await createSite();
  const service = await serve(site);
  await site.rows("CREATE TYPE state AS ENUM ('new', 'paid', 'lost')");
  const samples = ['"a"', "[1.0]", "2.50", ...fc.sample(documents, { seed: SEED, numRuns: ROWS })];
  for (const schema of ["plain", "app"]) {
    await site.rows(`CREATE SCHEMA ${schema}`);
    await site.rows(
      `CREATE TABLE ${schema}.events AS
       SELECT n::int AS id, date '2020-01-01' + (n * 100 / ${samples.length})::int AS day, document,
         jsonb_build_object('browser', 'b' || n % 3, 'visit', n) AS props, (enum_range(NULL::state))[1 + n % 3] AS state,
         ARRAY['t' || n % 2, 'u'] AS tags, timestamptz '2020-03-28 00:00+00' + n * interval '1 hour' AS began,
         timestamptz '2020-03-30 00:00+00' + n * interval '37 minutes 0.000123 seconds' AS ended
       FROM unnest($1::jsonb[]) WITH ORDINALITY given(document, n)`,
      [samples],
    );
  }
  await tierBefore(site, "app.events", "2020-04-01");
  await site.rows("ANALYZE");
  const gateway = await gatewayCheck(site, service, "plain", "app_h, app");
  await gateway.both("SET IntervalStyle = sql_standard; SET TimeZone = 'Europe/Berlin'");
  check = (sql, expected) => gateway.check(sql, { onDuckDb: { doors: "gateway", level: "exact", ...expected } });
});
afterAll(() => site.close());

test.each(["->> 'a'", "->> 'b c'", "->> '0'", "-> 'a' ->> 'a'"])("the backend gives PostgreSQL's text for %s", (path) =>
  check(`SELECT document ${path}, count(*), sum(id) FROM events GROUP BY 1`, {
    backendSql: expect.stringMatching(/GROUP BY \(CASE WHEN json_type/),
  }),
);

test.each([
  "document ->> 'a' = '1.50'",
  "NOT document ->> 'a' = '-7'",
  "(document ->> 'a' = '-7') IS NULL",
  "document ->> 'a' IN ('true', '[]') OR document ->> '0' = '0'",
  "ended - began > interval '-1 day'",
])("%s is decided in the backend", (condition) =>
  check(`SELECT count(*) FROM events WHERE ${condition}`, { rowsSent: 1 }),
);

test.each([
  ["SELECT props ->> 'browser', count(*) FROM events GROUP BY 1", 3],
  ["SELECT count(*) FROM events WHERE state > 'new'", 3],
  ["SELECT tag, count(*) FROM events, unnest(tags) tag GROUP BY 1", 2],
  ["SELECT id % 2, avg(ended - began), sum(began - ended), min(ended - began) FROM events GROUP BY 1", 2],
  ["SELECT avg(extract(epoch FROM ended - began)) FROM events", 1],
])("%s sends only groups", (sql, rowsSent) => check(sql, { rowsSent }));
