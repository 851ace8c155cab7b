// A workload's queries through the gateway, split and fully offloaded, beside every peer.
import { type Finding, formatMs, type Measure } from "../lab/harness.ts";
import { fieldOn, isTierline, TITLES } from "../queries/contenders.ts";
import { summaryOf } from "../queries/summary.ts";
import { type Outcome, type Outcomes, timeQuery } from "../queries/time-query.ts";
import { tpcds } from "../workloads/tpcds.ts";
import type { Workload } from "../workloads/workload.ts";

const printRow = (title: string, cells: readonly string[]) =>
  console.log(title.padEnd(28) + cells.map((cell) => cell.padStart(16)).join(""));

function cellOf({ ms, stopped, route }: Outcome = {}): string {
  if (ms === undefined) return "failed";
  return `${stopped ? "over " : ""}${formatMs(ms)}${route ? ` (${route.requests})` : ""}`;
}

export const queries =
  (workload: Workload): Measure =>
  async (lab) => {
    const field = await fieldOn(lab, workload);
    const names = field.entrants.map(({ name }) => name);
    const findings: Finding[] = [];
    for (const suite of workload.suites) {
      printRow(
        `${suite.name}, ms (requests)`,
        names.map((name) => TITLES[name]),
      );
      const results = new Map<string, Outcomes>();
      for (const query of suite.queries) {
        const outcomes = await timeQuery(lab, field, query);
        results.set(query.name, outcomes);
        printRow(
          query.name,
          names.map((name) => cellOf(outcomes[name])),
        );
        if (names.some((name) => isTierline(name) && outcomes[name]?.failure)) process.exitCode = 1;
      }
      findings.push(...summaryOf(suite, results));
    }
    return findings;
  };

export const tpcdsQueries: Measure = async (lab) => {
  if (lab.options.tpcds !== undefined) return queries(tpcds(lab.options.tpcds))(lab);
  console.log("Skipped: the TPC-DS queries are not part of Tierline. Name their folder with --tpcds.");
  return [];
};
