import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { Argument, Command, InvalidArgumentError } from "commander";
import { describe, type Measure } from "./lab/harness.ts";
import { Lab, type Options } from "./lab/lab.ts";
import { accessPaths } from "./measures/access-paths.ts";
import { bucket } from "./measures/bucket.ts";
import { changedRows } from "./measures/changed-rows.ts";
import { everyday, everydayJoins } from "./measures/everyday.ts";
import { fold } from "./measures/fold.ts";
import { fullRead } from "./measures/full-read.ts";
import { gateway } from "./measures/gateway.ts";
import { offload } from "./measures/offload.ts";
import { oracleRecords } from "./measures/oracle-records.ts";
import { queries, tpcdsQueries } from "./measures/queries.ts";
import { readScale } from "./measures/read-scale.ts";
import { recording } from "./measures/recording.ts";
import { resultCache } from "./measures/result-cache.ts";
import { slowPlanning } from "./measures/slow-planning.ts";
import { stalledReader } from "./measures/stalled-reader.ts";
import { copiedWrites, reclaimedWrites } from "./measures/writes.ts";
import { WIDE } from "./wide/index.ts";
import { flights } from "./workloads/flights.ts";
import { reports } from "./workloads/reports.ts";
import { star } from "./workloads/star.ts";
import { tpch } from "./workloads/tpch.ts";

const MEASURES: Readonly<Record<string, Measure>> = {
  "star-2m": queries(star(2_000_000)),
  "star-20m": queries(star(20_000_000)),
  "changed-3m": changedRows(3_000_000, 10),
  "changed-20m": changedRows(20_000_000, 20),
  flights: queries(flights),
  reports: queries(reports),
  tpch: queries(tpch),
  tpcds: tpcdsQueries,
  everyday,
  "everyday-joins": everydayJoins,
  "access-paths": accessPaths,
  offload,
  fold,
  bucket,
  "full-read": fullRead,
  "read-scale": readScale,
  "stalled-reader": stalledReader,
  gateway,
  "slow-planning": slowPlanning,
  recording,
  "result-cache": resultCache,
  "copied-writes": copiedWrites,
  "reclaimed-writes": reclaimedWrites,
  "oracle-records": oracleRecords,
  ...WIDE,
};

/** Reads the machine's CPU time, and how much of it the hypervisor took. It works only on Linux. */
function cpuTicks(): { all: number; stolen: number } {
  const ticks = readFileSync("/proc/stat", "utf8").split(/\s+/).slice(1, 9).map(Number);
  return { all: ticks.reduce((sum, part) => sum + part, 0), stolen: ticks.at(-1) ?? 0 };
}

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

const command = new Command("npm run bench --")
  .addArgument(new Argument("[measures...]", "all by default").choices(Object.keys(MEASURES)))
  .option("--rows <count>", "rows of sales", count, 5_000_000)
  .option("--rounds <count>", "timed runs of each contender", count, 3)
  .option("--tpcds <folder>", "holds the TPC-DS queries as queries.json, and perhaps schema.sql")
  .option("--no-slow-peers", "leave Trino and stock tiering out of the measures of queries")
  .parse();
const options = command.opts<Options>();

let lab: Lab | undefined;
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => lab?.close().finally(() => process.exit(1)));
console.log(`Medians of ${options.rounds} runs, on ${cpus().length} cores (${cpus()[0]?.model})`);
for (const [name, measure] of Object.entries(MEASURES)) {
  if (command.args.length > 0 && !command.args.includes(name)) continue;
  console.log(`\n# ${name}`);
  lab = new Lab(options);
  try {
    const before = cpuTicks();
    await lab.open();
    for (const finding of await measure(lab)) console.log(describe(finding));
    const after = cpuTicks();
    const stolen = (100 * (after.stolen - before.stolen)) / (after.all - before.all);
    if (stolen >= 1) console.log(`The virtual machine's host took ${Math.round(stolen)}% of the processors' time.`);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  } finally {
    await lab.close();
  }
}
