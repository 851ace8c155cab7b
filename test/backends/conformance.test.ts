// With test/pushdown and test/rewrites, what every backend must pass. suite.config.ts runs them on another than DuckDB.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { wholeScan } from "../../connector/backends/backend.ts";
import { WHOLE } from "../../connector/backends/buckets.ts";
import { coldStatement, runStatement } from "../../connector/engine/statement.ts";
import { count, extremeOf } from "../../rewrite/expressions/aggregates.ts";
import { compare } from "../../rewrite/expressions/comparison.ts";
import { literal } from "../../rewrite/expressions/nodes.ts";
import * as T from "../../rewrite/types.ts";
import { sessionOn, tier } from "../support/pushdown.ts";
import { sorted } from "../support/rows.ts";
import { serve } from "../support/service.ts";
import { backendEnv, createSite } from "../support/site.ts";
import { carriesRows, heldBy, NUMBERED, numbered } from "./carrying.ts";
import { CASES, sampleTable, split } from "./dialects/cases.ts";
import { decimal, EDGES, repeated } from "./edges.ts";
import { collect, columnsOf, openStore } from "./store.ts";

describe("carrying rows", () => carriesRows(backendEnv));

let store;
beforeAll(async () => {
  store = await openStore(backendEnv());
});
afterAll(() => store.close());

const run = (written, select, options = undefined) => collect(store.backend.run(store.plan(written, select), options));

describe.each(EDGES)("$name", (edge) => {
  const { type } = edge;

  test("compares in the RDBMS's order", async () => {
    const values = heldBy(store.backend, edge);
    const written = await store.write({ v: type }, repeated([...values, null]));
    const rank = (value) => values.indexOf(value === "-0" ? "0" : value);
    const tests = { "=": (a, b) => a === b, "<": (a, b) => a < b, ">=": (a, b) => a >= b };
    for (const [operator, holds] of Object.entries(tests)) {
      const outputs = (v) =>
        values.map((value) => count(undefined, { filter: compare(operator, v, literal(type, value)) }));
      const expected = values.map((b) => `${40 * values.filter((a) => holds(rank(a), rank(b))).length}`);
      expect(await run(written, ({ v }) => ({ outputs: outputs(v), groupBy: [] })), operator).toEqual([expected]);
    }
    for (const value of values) {
      const found = await run(written, ({ v }) => ({ outputs: [v], where: [compare("=", v, literal(type, value))] }));
      expect(sorted(found)).toEqual(sorted(repeated(values.filter((other) => rank(other) === rank(value)))));
    }
    const ends = await run(written, ({ v }) => ({ outputs: [extremeOf("min", v), extremeOf("max", v)], groupBy: [] }));
    expect(ends).toEqual([[values[0], values.at(-1)]]);
  });

  test.runIf(/decimal|date|timestamp/.test(type.kind))("widens to its own text", async () => {
    const rows = repeated([...heldBy(store.backend, edge), null]);
    const { set } = await store.write({ v: type }, rows);
    expect(sorted(await store.read(wholeScan("", columnsOf({ v: T.VERBATIM }), [set])))).toEqual(sorted(rows));
  });
});

test.each([31, 32])("values too many for a dictionary come back, also integers that span %i bits", async (bits) => {
  const scattered = (n, width) => BigInt.asIntN(width, n < 2 ? 2n ** BigInt(width - 1) - BigInt(n) : BigInt(n) ** 9n);
  const rows = Array.from({ length: 5000 }, (_, n) => [
    ...[16, bits, 64].map((width) => (n % 11 === 5 ? null : String(scattered(n, width)))),
    `${scattered(n, 50)}.25`,
    n % 13 ? "é".repeat(n % 9) + n : "",
  ]);
  const written = await store.write({ a: T.SMALLINT, b: T.INTEGER, c: T.BIGINT, d: decimal(18, 2), e: T.TEXT }, rows);
  expect(sorted(await store.read(written.scan))).toEqual(sorted(rows));
});

test("older files are read in a widened decimal, at the scale they had", async () => {
  const fixed = await store.write({ v: decimal(4, 1) }, [["1.0"], [null]]);
  const varying = await store.write({ v: decimal(9, 2, true) }, [["2"], ["2.50"]], {}, fixed.scan.tableId);
  const scan = wholeScan("", columnsOf({ v: decimal(30, 5, true) }), [fixed.set, varying.set]);
  expect(sorted(await store.read(scan))).toEqual(sorted([["1.0"], [null], ["2"], ["2.50"]]));
});

test("a query reports how long it took", async () => {
  let statistics;
  const onStatistics = (measured) => (statistics = measured);
  await run(await store.write(NUMBERED, numbered(3)), ({ n }) => ({ outputs: [n] }), { profiled: true, onStatistics });
  expect(statistics.elapsedMs).toBeGreaterThan(0);
});

test("every statement of the manual's table gives PostgreSQL's answer, where it is said to run", async () => {
  const site = await createSite();
  try {
    for (const schema of ["plain", "cold"]) await site.rows(sampleTable(schema));
    await tier(site, "cold.t");
    const { engine } = await serve(site);
    const untouched = await sessionOn(site, "plain");
    await untouched.rows("SET TimeZone = 'UTC'");
    const version = await site.value("SELECT version FROM tierline.tables");
    for (const [name, sql] of Object.entries(CASES)) {
      const recording = engine.profiles.begin({ door: "fdw", request: sql, ...WHOLE });
      const cold = sql.replace(
        /(FROM|JOIN) t\b( [abc]\b)?/g,
        (_, word, alias = " t") => `${word} tierline."${version}"${alias}`,
      );
      const rows = await collect(runStatement(engine, coldStatement(cold), recording, new AbortController().signal));
      expect(sorted(rows), name).toEqual(sorted(await untouched.rows(sql)));
      expect(recording.profile.handedBack, name).toBe(split(sql, engine.backend.dialect).reason);
    }
  } finally {
    await site.close();
  }
});

// BigQuery and Snowflake finish a query before its first row. Their streams are cut in their own tests.
const LATE_FAILURES = {
  duckdb: "SELECT CASE WHEN range = 900000 THEN error('late trouble') ELSE range END FROM range(1000000)",
  trino: `SELECT if(a = 10000, CAST(fail('late trouble') AS BIGINT), b)
          FROM UNNEST(sequence(1, 10000)) x (a), UNNEST(sequence(a, a + 999)) y (b)`,
};
const lateFailure = LATE_FAILURES[backendEnv().OFFLOAD_BACKEND ?? "duckdb"];

test.runIf(lateFailure)("a failure after the first rows throws, with its cause", async () => {
  let batches = 0;
  const read = async () => {
    for await (const _ of store.backend.run({ sql: lateFailure, types: [T.BIGINT] })) batches++;
  };
  await expect(read()).rejects.toThrow("late trouble");
  expect(batches).toBeGreaterThan(0);
});
