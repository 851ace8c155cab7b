import { deepStrictEqual } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { type Finding, formatMs, type Measure } from "../lab/harness.ts";
import { chainOfCtes, longInList, STAR, slowToPlanTables } from "../workloads/slow-to-plan.ts";

const PAUSE_MS = 20;
const WARM_UP_MS = 1000;

const MOVED_TABLE = `
  CREATE TABLE slow.moved AS SELECT id % 2000 AS id, md5(id::text) AS a, md5(id || 'b') AS b FROM generate_series(1, 400000) id;
  CREATE TABLE slow.events AS SELECT id % 2000 AS id, md5(id::text) AS code FROM generate_series(1, 3000000) id;
  CREATE TABLE slow.grown AS SELECT * FROM slow.moved LIMIT 100;
  ANALYZE slow.moved, slow.grown, slow.events`;
const GROWTH =
  "INSERT INTO slow.grown SELECT -id, md5(id::text), repeat('x', 100) || id FROM generate_series(1, 800000) id";
const MOVING_JOIN = "SELECT count(*), max(b) FROM events JOIN moved ON a = code AND moved.id = events.id";
const GROWN_JOIN = MOVING_JOIN.replaceAll("moved", "grown");

/** The longest that any of the statements took, asked again and again for as long as the work lasts. */
async function longestWaits(work: Promise<unknown>, probes: readonly (() => Promise<unknown>)[]): Promise<number[]> {
  let isOver = false;
  const waits = probes.map(async (probe) => {
    let longest = 0;
    while (!isOver) {
      const started = performance.now();
      await probe();
      longest = Math.max(longest, performance.now() - started);
      await sleep(PAUSE_MS);
    }
    return longest;
  });
  await work.finally(() => (isOver = true));
  return Promise.all(waits);
}

/** How long other clients of the gateway wait while one client's statement is slow to plan, or heavy to run. */
export const slowPlanning: Measure = async (lab) => {
  const untouched = await lab.connect();
  await untouched.query(`${slowToPlanTables("slow")}; ${MOVED_TABLE}; SET search_path = slow`);
  for (const table of ["slow.facts", "slow.events"]) await lab.tierline("offload", "-t", table, "-x");
  await lab.connector();
  const open = async (url: string) => {
    const session = await lab.connect(url);
    await session.query("SET search_path = slow_h, slow");
    return session;
  };
  const [heavy, plain, hybrid] = [await open(lab.gatewayUrl), await open(lab.gatewayUrl), await open(lab.gatewayUrl)];
  // A new constant each time, so that the statement is planned each time.
  let asked = 0;
  const probes = [
    () => plain.query("SELECT 1"),
    () => hybrid.query(`SELECT k1, count(*) FROM facts WHERE id > ${++asked} GROUP BY 1`),
  ];
  // The gateway keeps the rewrite that it makes while the table is small.
  await heavy.query(GROWN_JOIN);
  await untouched.query(GROWTH);
  await longestWaits(sleep(WARM_UP_MS), probes);

  const cases: [string, pg.Client, string][] = [
    ["a sleep, for comparison", heavy, "SELECT pg_sleep(2)"],
    ["a chain of 19 CTEs", heavy, chainOfCtes(19)],
    ["a star of 20 tables", heavy, STAR],
    ["an IN list of 30,000", heavy, longInList(30_000)],
    ["that list, sent directly", await open(lab.url), longInList(30_000)],
    ["a small table grown by 800,000 rows", heavy, GROWN_JOIN],
    ["a count of 3 million distinct texts", heavy, "SELECT count(DISTINCT code) FROM events"],
    ["400,000 moved rows", heavy, MOVING_JOIN],
  ];
  const findings: Finding[] = [];
  for (const [name, session, sql] of cases) {
    const { rows } = await untouched.query(sql);
    const started = performance.now();
    const answered = session.query(sql).then((result) => deepStrictEqual(result.rows, rows));
    const [plainMs = 0, hybridMs = 0] = await longestWaits(answered, probes);
    findings.push({
      name: `Longest SELECT beside ${name}`,
      figures: `plain ${formatMs(plainMs)} ms; on a hybrid view ${formatMs(hybridMs)} ms; the statement itself ${formatMs(performance.now() - started)} ms`,
      value: Math.max(plainMs, hybridMs),
      unit: " ms",
      target: { atMost: 100 },
    });
  }
  return findings;
};
