// What a suite's outcomes add up to.
import { type Finding, median } from "../lab/harness.ts";
import type { Suite } from "../workloads/workload.ts";
import { type Name, TITLES } from "./contenders.ts";
import type { Outcome, Outcomes } from "./time-query.ts";

export type Results = ReadonlyMap<string, Outcomes>;
type Layout = "split" | "cold";

const SPARE_MS = 5;
const MOST_PLANNING_MS = 10;
/** The share of a suite's queries that may take more than so many times PostgreSQL's time. */
const SLOW_SHARES = [
  { times: 1.5, share: 1 / 25 },
  { times: 3, share: 0 },
];

const geometricMean = (values: readonly number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

const atLeast = (bound: number | undefined) =>
  bound === undefined ? undefined : { atLeast: Number(bound.toPrecision(3)) };

/** Our time as a multiple of the peer's, for each query that both answered, the worst first. */
const ratios = (results: Results, ours: Layout, peer: Name, spareMs = 0) =>
  [...results]
    .flatMap(([query, outcomes]) => {
      const [mine, theirs] = [outcomes[ours]?.ms, outcomes[peer]?.ms];
      return mine === undefined || theirs === undefined ? [] : [{ query, ratio: (mine - spareMs) / theirs }];
    })
    .sort((left, right) => right.ratio - left.ratio);

const queriesWhere = (results: Results, name: Name, test: (outcome: Outcome) => unknown): string[] =>
  [...results].flatMap(([query, outcomes]) => (test(outcomes[name] ?? {}) ? [query] : []));

function speed(results: Results, ours: Layout, peer: Name, target: number | undefined): Finding[] {
  const all = ratios(results, ours, peer);
  if (all.length === 0) return [];
  const some = all.length < results.size ? ` of the ${all.length} queries that both answered` : "";
  const value = 1 / geometricMean(all.map(({ ratio }) => ratio));
  const name = `${TITLES[ours]} beside ${TITLES[peer]}`;
  return [{ name, figures: `as fast, by geometric mean${some}`, value, unit: "x", target: atLeast(target) }];
}

function worstBesideDuckDb(results: Results, atMost: number): Finding[] {
  return ratios(results, "split", "duckdb", SPARE_MS)
    .slice(0, 1)
    .map(({ query, ratio }) => ({
      name: `the worst beside ${TITLES.duckdb}`,
      figures: `of its time, plus ${SPARE_MS} ms, in ${query}`,
      value: ratio,
      unit: "x",
      target: { atMost },
    }));
}

const slowQueries = (results: Results, ours: Layout): Finding[] =>
  SLOW_SHARES.map(({ times, share }) => {
    const slow = [
      ...queriesWhere(results, ours, ({ failure }) => failure).map((query) => `${query} (failed)`),
      ...ratios(results, ours, "postgres").flatMap(({ query, ratio }) =>
        ratio > times ? [`${query} (${ratio.toFixed(1)})`] : [],
      ),
    ];
    const name = `${TITLES[ours]}, over ${times}x PostgreSQL's time`;
    return {
      name,
      figures: slow.join(", "),
      value: slow.length,
      unit: "",
      target: { atMost: Math.floor(share * results.size) },
    };
  });

function routes(results: Results, ours: Layout, share: number | undefined): Finding[] {
  const single = queriesWhere(results, ours, ({ route }) => route?.requests === 1).length;
  const whole = queriesWhere(results, ours, ({ route }) => route?.isWhole).length;
  const planning = [...results.values()].flatMap((outcomes) => outcomes[ours]?.route?.planningMs ?? []);
  return [
    {
      name: `${TITLES[ours]}, queries of one request`,
      figures: `of ${results.size}; in ${whole}, it sent only the answer's rows`,
      value: single,
      unit: "",
      target: atLeast(share && Math.ceil(share * results.size)),
    },
    {
      name: `${TITLES[ours]}, median planning`,
      figures: `in the first runs of the ${planning.length} queries that read a hybrid view`,
      value: median(planning),
      unit: " ms",
      target: { atMost: MOST_PLANNING_MS },
    },
  ];
}

const listed = (name: string, queries: readonly string[]): Finding[] =>
  queries.length > 0 ? [{ name, figures: queries.join(", "), value: queries.length, unit: "" }] : [];

const mishaps = (results: Results, name: Name): Finding[] => [
  ...listed(
    `${TITLES[name]} was stopped`,
    queriesWhere(results, name, ({ stopped }) => stopped),
  ),
  ...listed(
    `${TITLES[name]} FAILED or was wrong`,
    queriesWhere(results, name, ({ failure }) => failure),
  ),
];

export function summaryOf(suite: Suite, results: Results): Finding[] {
  const { split, cold, adHoc, overDuckDb } = suite;
  const findings = [
    ...(["postgres", "trino", "stock"] as const).flatMap((peer) => speed(results, "split", peer, split?.[peer])),
    ...speed(results, "cold", "postgres", cold?.postgres),
    ...speed(results, "cold", "trinoCold", cold?.trino),
    ...speed(results, "cold", "duckdb", cold?.duckdb),
    ...(overDuckDb ? worstBesideDuckDb(results, overDuckDb) : []),
    ...(adHoc ? (["split", "cold"] as const) : []).flatMap((layout) => [
      ...slowQueries(results, layout),
      ...routes(results, layout, suite[layout]?.oneRequest),
    ]),
    ...(Object.keys(TITLES) as Name[]).flatMap((name) => mishaps(results, name)),
  ];
  return findings.map((finding) => ({ ...finding, name: `${suite.name}: ${finding.name}` }));
}
