import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WHOLE } from "../../connector/backends/buckets.ts";
import { coldStatement, runStatement } from "../../connector/engine/statement.ts";
import { textRows } from "../../connector/rows/text/text-rows.ts";
import { answerOf, IS_DUCKDB, sessionOn, tier, withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";
import { createSite } from "../support/site.ts";
import { expressions, randomTable, rounding, sql, ZONES } from "./random-sql.ts";

const SEED = Number(process.env.SEED ?? 2027);
const RUNS = Number(process.env.RUNS ?? 150);

let site, service, untouched, hybrid, version;
beforeAll(async () => {
  site = await createSite();
  service = await serve(site);
  await site.rows(`CREATE SCHEMA plain; CREATE SCHEMA split; CREATE SCHEMA cold`);
  for (const schema of ["plain", "split", "cold"]) await site.rows(randomTable(`${schema}.t`, 150, SEED));
  await tier(site, "split.t", "--offload-key", "d", "--older-than-date", "2012-06-01", "--partition-granularity", "Y");
  await tier(site, "cold.t", "--partition-columns", "d", "--partition-granularity", "Y");
  [untouched, hybrid] = [await sessionOn(site, "plain"), await sessionOn(site, "split_h")];
  version = await site.value("SELECT version FROM tierline.tables WHERE schema_name = 'cold'");
});
afterAll(() => site.close());

/** Straight to the engine, which also gets what postgres_fdw would not send. Gives whether the backend did it all. */
async function sameInEngine(query, zone, normal = (rows) => rows) {
  await untouched.rows(`SET TimeZone = '${zone}'`);
  const reference = await answerOf(untouched, query);
  fc.pre(!reference.error);
  const recording = service.engine.profiles.begin({ door: "fdw", request: query, ...WHOLE });
  const statement = coldStatement(query.replace(/FROM t\b/, `FROM tierline."${version}"`), zone);
  const rows = [];
  for await (const batch of runStatement(service.engine, statement, recording, new AbortController().signal)) {
    rows.push(...textRows(batch));
  }
  // PostgreSQL reads each value and prints it again, as it does behind the door.
  const types = await untouched.rows("SELECT format_type(unnest($1::oid[]), -1)", [
    reference.columns.map(([, type]) => type),
  ]);
  const casts = types.map(([type], index) => `(row->>${index})::${type}`);
  const reread = await answerOf(untouched, `SELECT ${casts} FROM json_array_elements($1) row`, [JSON.stringify(rows)]);
  const sorted = (answer) => normal(answer.rows).map(String).sort();
  expect(sorted(reread), recording.profile.backendSql).toEqual(sorted(reference));
  return !recording.profile.handedBack;
}

/** A property that never reached the backend would prove nothing of it. */
async function checkMostlyPushed(share, queries, check) {
  const pushed = [];
  const property = fc.asyncProperty(queries, fc.constantFrom(...ZONES), async (query, zone) => {
    pushed.push(await check(query, zone));
  });
  await fc.assert(property, { seed: SEED, numRuns: RUNS });
  expect(pushed.filter(Boolean).length / pushed.length).toBeGreaterThan(share);
}

const { condition, number, text, time, integer } = expressions;

test("conditions keep the same rows", () =>
  checkMostlyPushed(0.5, sql`SELECT id FROM t WHERE ${condition}`, sameInEngine));

test("an OR of bands of one column keeps the same rows", () => {
  const limit = fc.integer({ min: -8, max: 8 }).map((halves) => `(${halves / 2})`);
  const bandsOf = (column) => {
    const comparison = sql`${fc.constant(column)} ${fc.constantFrom("<", "<=", "=", "<>", ">=", ">")} ${limit}`;
    return fc.array(fc.oneof(comparison, sql`${comparison} AND ${comparison}`), { minLength: 2, maxLength: 4 });
  };
  const bands = fc
    .constantFrom("i2", "i4", "i8", "n", "wide", "bare")
    .chain(bandsOf)
    .map((all) => all.join(" OR "));
  return checkMostlyPushed(0.8, sql`SELECT id FROM t WHERE ${bands}`, sameInEngine);
});

test("values print the same", () =>
  checkMostlyPushed(0.5, sql`SELECT id, ${fc.oneof(number, text, time, condition)} FROM t`, sameInEngine));

test("rounded decimals and quotients print the same", () => {
  const value = rounding(fc.constantFrom("n", "bare", "i2", "i4", "n * bare", "id - 75", "2.5", "-0.05"));
  return checkMostlyPushed(0.5, sql`SELECT id, ${value} FROM t`, sameInEngine);
});

test.runIf(IS_DUCKDB)("the parts and the ends of texts are the same", () => {
  const [value, count] = [fc.constantFrom("s", "u", "ch", "icu", "s || u"), fc.integer({ min: -2, max: 4 })];
  const separator = fc.constantFrom("'a'", "' '", "'é'", "'aa'", "'%'", "''");
  const part = fc.oneof(sql`split_part(${value}, ${separator}, ${count})`, sql`right(${value}, ${count})`);
  return checkMostlyPushed(0.5, sql`SELECT id, ${part} FROM t`, sameInEngine);
});

test("buckets of decimals are the same", () => {
  const value = fc.constantFrom("n", "bare", "(id - 75) * 0.1", "(id - 75) / 4.0", "id - 75");
  const [low, high] = [fc.constantFrom("-7.5", "0.0", "-3", "2.0"), fc.constantFrom("2.1", "4.9", "30.0", "2.0")];
  const count = fc.constantFrom("1", "3", "7", "49", "1000");
  return checkMostlyPushed(0.4, sql`SELECT id, width_bucket(${value}, ${low}, ${high}, ${count}) FROM t`, sameInEngine);
});

test("quotients by a divisor whose reciprocal ends have PostgreSQL's scale, and so have their sums", () => {
  const dividend = fc.constantFrom(
    "n",
    "bare",
    "i4",
    "i8",
    "n * bare",
    "(id - 75) * 0.01",
    "id * 137",
    "id * 0.00067",
    "id * 1000003",
  );
  const divisor = fc.constantFrom("2.0", "100.0", "-8.0", "0.5", "0.004", "1024.0", "1e4", "6250.00", "20000.0", "1.0");
  const quotient = sql`(${dividend} / ${divisor})`;
  const value = fc.oneof(
    quotient,
    sql`${quotient} ${fc.constantFrom("+", "*")} ${fc.oneof(dividend, quotient)}`,
    sql`coalesce(${quotient}, 0)`,
  );
  const queries = fc.oneof(sql`SELECT id, ${value} FROM t`, sql`SELECT id % 40, sum(${value}) FROM t GROUP BY 1`);
  return checkMostlyPushed(0.5, queries, sameInEngine);
});

test.runIf(IS_DUCKDB)("differences of timestamps, and what is built on them, are the same", () => {
  const moment = fc.constantFrom("ts", "tz", "ts", "tz", "d::timestamp", "d");
  const span = sql`(${moment} - ${fc.oneof(moment, fc.constant("timestamp '2012-01-01 03:04:05.678'"))})`;
  const value = fc.oneof(
    span,
    sql`${span} ${fc.constantFrom("<", ">=", "=")} ${fc.oneof(span, fc.constantFrom("interval '1 mon -2 days'", "'-400 days'", "interval '0'"))}`,
    sql`extract(${fc.constantFrom("epoch", "day")} FROM ${fc.oneof(span, moment)})`,
    sql`floor(extract(epoch FROM ${moment}) / 3600)`,
    sql`date_bin(${fc.constantFrom("'90 minutes'", "interval '7 days'")}, ${moment}, ${fc.constantFrom("'1900-01-01 00:00:01'", "'2012-01-01'")})`,
  );
  const total = sql`SELECT id % 9, ${fc.constantFrom("sum", "min", "max")}(${span}) FROM t GROUP BY 1`;
  return checkMostlyPushed(0.3, fc.oneof(sql`SELECT id, ${value} FROM t`, total), sameInEngine);
});

test.runIf(IS_DUCKDB)("rounded floats are the same", () => {
  const value = fc.constantFrom("(id - 75) / 2::float8", "(id - 75) / 4::float8", "id", "f8", "f4");
  return checkMostlyPushed(
    0.9,
    sql`SELECT id, ${fc.constantFrom("round", "trunc", "floor", "ceil")}(${value}) FROM t`,
    sameInEngine,
  );
});

test("groups and aggregates are the same", () => {
  const measure = fc.oneof(
    sql`sum(${fc.oneof(integer, fc.constantFrom("n * bare", "wide", "CASE WHEN b THEN n ELSE 0 END", "coalesce(bare, 1.5)"))})`,
    sql`${fc.constantFrom("min", "max")}(${fc.oneof(integer, time, fc.constantFrom("s", "u", "icu", "ch", "n"))})`,
    sql`count(${fc.constantFrom("", "DISTINCT")} ${fc.oneof(number, text, time)})`,
    sql`${fc.constantFrom("bool_and", "bool_or")}(${condition})`,
  );
  const key = fc.oneof(integer, time, condition, fc.constantFrom("s", "ch", "icu", "n", "upper(s)"));
  const filter = fc.oneof(fc.constant(""), sql`FILTER (WHERE ${condition})`);
  return checkMostlyPushed(0.3, sql`SELECT ${key}, ${measure} ${filter} FROM t GROUP BY 1`, sameInEngine);
});

test("the first rows in an order are the same", () => {
  const order = sql`${fc.oneof(number, text, time, fc.constant("icu"))} ${fc.constantFrom("", "DESC", "NULLS FIRST", "DESC NULLS LAST")}`;
  return checkMostlyPushed(0.5, sql`SELECT id, f8 FROM t ORDER BY ${order}, id LIMIT 20 OFFSET 3`, sameInEngine);
});

test("conditions on the hybrid view keep the same rows", () =>
  checkMostlyPushed(0.2, sql`SELECT * FROM t WHERE ${condition}`, async (query, zone) => {
    for (const session of [untouched, hybrid]) await session.rows(`SET TimeZone = '${zone}'`);
    const reference = await answerOf(untouched, query);
    fc.pre(!reference.error);
    const { result, requests } = await withRequests(service, () => answerOf(hybrid, query));
    expect(result).toEqual(reference);
    return requests.some(({ verdicts }) => verdicts.some(({ outcome }) => outcome === "exact"));
  }));
