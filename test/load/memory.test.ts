import { expect, onTestFinished, test, vi } from "vitest";
import { OutOfMemory } from "../../connector/backends/backend.ts";
import { useSite } from "../offload/tiers.ts";
import { preprocessorCheck } from "../rewrites/preprocessor.ts";
import { answerOf, foreignTableOf, withRequests } from "../support/pushdown.ts";
import { serve } from "../support/service.ts";

let service, cold;
const site = useSite(
  async () => {
    await site.rows(`CREATE SCHEMA sh;
      CREATE TABLE sh.t AS SELECT id, id % 7 AS k, md5(id::text) AS name, trim_scale(id * 0.25) AS amount, id % 2 = 0 AS even,
        timestamptz '2019-01-01' + id * interval '1 minute' AS at FROM generate_series(1, 130000) id;
      CREATE TABLE sh.wide AS SELECT id, repeat(md5(id::text), 250) AS body FROM generate_series(1, 120) id;
      ANALYZE sh.t, sh.wide`);
    await site.offload("sh.t", "--read-only");
    await site.offload("sh.wide", "--read-only");
    service = await serve(site);
    cold = await foreignTableOf(site, "sh", "t");
  },
  { env: { OFFLOAD_BACKEND_MEMORY: "256MB" } },
);

const FELL_BACK = expect.stringContaining("OFFLOAD_BACKEND_MEMORY");

/** Has the backend run out of memory after so many batches of each query that `fails`. Gives the workloads that ran. */
function runOutOfMemory(fails, { after = 0, warns = false } = {}) {
  const { backend } = service.engine;
  const [run, workloads] = [backend.run.bind(backend), []];
  const spy = vi.spyOn(backend, "run").mockImplementation(async function* (query, options) {
    workloads.push(options.workload);
    if (!fails(options, query)) return yield* run(query, options);
    if (warns) options.onMemoryPressure();
    let batches = 0;
    for await (const batch of run(query, options)) {
      if (batches++ === after) break;
      yield batch;
    }
    throw new OutOfMemory("Out of Memory Error: a test");
  });
  onTestFinished(() => spy.mockRestore());
  return workloads;
}

test("a count(DISTINCT) of more wide text than fits is answered, and no query beside it fails", async () => {
  const wide = await foreignTableOf(site, "sh", "wide");
  const [reader, neighbour] = [await site.connect(), await site.connect()];
  await reader.rows(`BEGIN; DECLARE c CURSOR FOR SELECT * FROM ${cold}; FETCH 1 FROM c`);
  const small = "SELECT k, count(DISTINCT name) FROM @ WHERE id < 500 GROUP BY k";
  const expected = await answerOf(site, small.replace("@", "sh.t"));
  let isRunning = true;
  const heavy = withRequests(service, () =>
    site.value(`SELECT count(DISTINCT a.body || b.body) FROM ${wide} a JOIN ${wide} b ON a.id <> b.id`),
  ).finally(() => (isRunning = false));
  let read = 1;
  while (isRunning) {
    expect(await answerOf(neighbour, small.replace("@", cold))).toEqual(expected);
    read += (await reader.rows("FETCH 2000 FROM c")).length;
  }
  const { result, requests } = await heavy;
  expect(result).toBe(String(120 * 119));
  expect(requests.flatMap(({ handedBack }) => handedBack ?? [])).toEqual([FELL_BACK]);
  expect(read + (await reader.rows("FETCH ALL FROM c")).length).toBe(130_000);
  await reader.rows("COMMIT");
});

test.each([
  ["SELECT count(DISTINCT name) FROM @", "heavy"],
  ["SELECT id FROM @ ORDER BY name LIMIT 1 OFFSET 50000", "heavy"],
  ["SELECT count(DISTINCT name) FROM @ WHERE id < 500", "small"],
  ["SELECT id FROM @ ORDER BY name LIMIT 10", "small"],
  ["SELECT max(name) FROM @", "small"],
  ["SELECT name IS NULL FROM @", "scan"],
])("%s runs as %s", async (sql, workload) => {
  const workloads = runOutOfMemory(() => false);
  expect(await site.rows(sql.replace("@", cold))).toEqual(await site.rows(sql.replace("@", "sh.t")));
  expect(workloads).toEqual([workload]);
});

test("a small query that does not fit beside the others runs again by itself", async () => {
  const wide = await foreignTableOf(site, "sh", "wide");
  const workloads = runOutOfMemory(({ workload }) => workload === "small", { after: 1 });
  const sql = "SELECT id % 9, count(*) FROM @ GROUP BY 1";
  expect(await answerOf(site, sql.replace("@", wide))).toEqual(await answerOf(site, sql.replace("@", "sh.wide")));
  expect(workloads).toEqual(["small", "small", "heavy"]);
});

test("a query that fills its memory says so before its first rows, and one that does not is silent", async () => {
  const warningsOf = async (rows) => {
    const onMemoryPressure = vi.fn();
    const sql = `SELECT range FROM range(${rows}) ORDER BY repeat(hash(range)::VARCHAR, 10)`;
    const batches = service.engine.backend.run(
      { sql, types: [{ kind: "integer", bits: 64 }] },
      { workload: "heavy", onMemoryPressure },
    );
    await batches.next();
    await batches.return();
    return onMemoryPressure.mock.calls.length;
  };
  expect([await warningsOf(500_000), await warningsOf(10_000)]).toEqual([1, 0]);
});

test("rows are withheld under pressure, so a late failure falls back and gives each row once", async () => {
  runOutOfMemory(({ workload }) => workload === "heavy", { after: 40, warns: true });
  const sql = "SELECT count(*), sum(id), sum(n) FROM (SELECT id, count(*) AS n FROM @ GROUP BY id OFFSET 0) groups";
  const { result, requests } = await withRequests(service, () => site.rows(sql.replace("@", cold)));
  expect(result).toEqual(await site.rows(sql.replace("@", "sh.t")));
  expect(requests).toMatchObject([{ handedBack: FELL_BACK }]);
});

test("a failure after rows were sent fails the statement, and is not tried again", async () => {
  const workloads = runOutOfMemory(({ workload }) => workload === "heavy", { after: 40 });
  await expect(site.rows(`SELECT name, count(*) FROM ${cold} GROUP BY name`)).rejects.toThrow(
    "Raise OFFLOAD_BACKEND_MEMORY",
  );
  expect(workloads).toEqual(["heavy"]);
});

test("one bucket of the preprocessor falls back on its own share of the rows", async () => {
  const { check } = await preprocessorCheck(site, service, "sh", "sh_h", "2");
  let first;
  runOutOfMemory(({ workload }, query) => {
    first ??= query;
    return workload !== "scan" && query === first;
  });
  const { profiles } = await check(
    "SELECT k, max(name), sum(amount), bool_and(even), min(at) FROM t WHERE k < 3 GROUP BY k",
    { doors: "preprocessor" },
  );
  expect(profiles.map(({ handedBack }) => handedBack).sort()).toEqual([FELL_BACK, undefined]);
});
