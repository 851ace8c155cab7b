// What writable offloaded rows cost an application's writes. Each contender has its own copy of the tables, in a schema.
import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { postgresProgram } from "../../offload-cli/demo/cluster.ts";
import { type Finding, formatMs, type Measure, median } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";

const CLIENTS = 4;
const SECONDS_PER_ROUND = 12;
/** A run of TPC-B must be long enough for its new sessions to warm their caches. */
const TPC_B_LENGTH = "-T2";
const ACCOUNTS_PER_BRANCH = 100_000;

interface Target {
  readonly url: string;
  readonly schema: string;
  /** The arguments that name a script of its own. */
  readonly script?: readonly string[] | undefined;
}

const pgbench = async ({ url, schema }: Target, ...args: string[]): Promise<string> => {
  const env = { ...process.env, PGOPTIONS: `-c search_path=${schema}` };
  return (await promisify(execFile)(postgresProgram("pgbench"), [...args, url], { env })).stdout;
};

async function rateOf(target: Target, args: readonly string[]): Promise<number> {
  const output = await pgbench(target, "-n", `-c${CLIENTS}`, "--max-tries=100", ...(target.script ?? []), ...args);
  return Number(/tps = ([\d.]+)/.exec(output)?.[1]);
}

/**
 * The median of the pairs' ratios, as a percentage of the plain tables' throughput. The disk's speed drifts, so that two runs
 * on one table differ by 5% however long they are. Many short runs that alternate are therefore more exact than a few long ones.
 */
async function share(
  lab: Lab,
  name: string,
  [ours, plain]: [Target, Target],
  args: string[],
  atLeast?: number,
): Promise<Finding> {
  const pairs: [number, number][] = [];
  const end = performance.now() + lab.rounds * SECONDS_PER_ROUND * 1000;
  for (let run = 0; run % 2 === 1 || performance.now() < end; run++) {
    const [first, second] = run % 2 ? [ours, plain] : [plain, ours];
    const rates: [number, number] = [await rateOf(first, args), await rateOf(second, args)];
    pairs.push(run % 2 ? rates : [rates[1], rates[0]]);
  }
  const rate = (side: 0 | 1) => Math.round(median(pairs.map((pair) => pair[side]))).toLocaleString("en");
  return {
    name,
    figures: `${rate(0)} a second; untouched ${rate(1)}; ${pairs.length} pairs of runs`,
    value: 100 * median(pairs.map(([tiered, untouched]) => tiered / untouched)),
    unit: "%",
    target: atLeast === undefined ? undefined : { atLeast },
  };
}

/** Makes pgbench's tables in two schemas, and gives their scale. */
async function createBanks(lab: Lab): Promise<number> {
  const scale = Math.max(1, Math.min(10, Math.round(lab.rows / ACCOUNTS_PER_BRANCH)));
  const session = await lab.connect();
  for (const schema of ["tiered", "plain"]) {
    await session.query(`CREATE SCHEMA ${schema}`);
    await pgbench({ url: lab.url, schema }, "-iq", `-s${scale}`);
  }
  return scale;
}

async function script(lab: Lab, text: string): Promise<string[]> {
  const path = join(await lab.folder(), "script.sql");
  await writeFile(path, text);
  return ["-f", path];
}

const both = (url: string, [tiered, plain]: readonly string[][] = []): [Target, Target] => [
  { url, schema: "tiered", script: tiered },
  { url, schema: "plain", script: plain },
];

const ORDERS = (schema: string, rows: number) => `
  CREATE TABLE ${schema}.orders (id bigserial PRIMARY KEY, placed timestamptz NOT NULL DEFAULT now(), customer int, amount numeric(10,2));
  INSERT INTO ${schema}.orders (placed, customer, amount)
  SELECT timestamptz '2020-01-01' + i * interval '1 minute', i % 1000, i % 500 FROM generate_series(1, ${rows}) i;
  ANALYZE ${schema}.orders`;

/** Every row of every table is copied, and no connector runs. */
export const copiedWrites: Measure = async (lab) => {
  const scale = await createBanks(lab);
  const session = await lab.connect();
  for (const schema of ["tiered", "plain"]) await session.query(ORDERS(schema, scale * ACCOUNTS_PER_BRANCH));
  for (const table of ["orders", "pgbench_accounts", "pgbench_branches", "pgbench_tellers", "pgbench_history"])
    await lab.tierline("offload", "-t", `tiered.${table}`, "--writable", "-x");
  await session.query("CHECKPOINT");
  const insert = (rows: string) => script(lab, `INSERT INTO orders (customer, amount) ${rows}`);
  const [one, hundred] = [await insert("VALUES (1, 1)"), await insert("SELECT n, n FROM generate_series(1, 100) n")];
  const targets = both(lab.url);
  return [
    await share(lab, "TPC-B, all four tables copied", targets, [TPC_B_LENGTH], 80),
    await share(lab, "Inserts of one new row", targets, ["-t500", ...one], 95),
    await share(lab, "Inserts of 100 new rows", targets, ["-t100", ...hundred], 95),
  ];
};

/** pgbench's own transaction, on the accounts from `first` on. */
const tpcB = (accounts: string, first: number, scale: number) => `
\\set aid random(${first}, ${scale * ACCOUNTS_PER_BRANCH})
\\set bid random(1, ${scale})
\\set tid random(1, ${10 * scale})
\\set delta random(-5000, 5000)
BEGIN;
UPDATE ${accounts} SET abalance = abalance + :delta WHERE aid = :aid;
SELECT abalance FROM ${accounts} WHERE aid = :aid;
UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;
UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = :bid;
INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (:tid, :bid, :aid, :delta, CURRENT_TIMESTAMP);
END;`;

const COLD_CHANGES = 41;

async function coldChange(lab: Lab, name: string, url: string, firstId: number): Promise<Finding> {
  const session = await lab.connect(url);
  const times: number[] = [];
  for (let change = 0; change < COLD_CHANGES; change++) {
    const start = performance.now();
    const { rowCount } = await session.query(
      `UPDATE tiered.pgbench_accounts SET abalance = 1 WHERE aid = ${firstId + change * 997}`,
    );
    times.push(performance.now() - start);
    if (rowCount !== 1) throw new Error(`An UPDATE of one cold row changed ${rowCount}`);
  }
  return {
    name,
    figures: `slowest ${formatMs(Math.max(...times))} ms`,
    value: median(times),
    unit: " ms",
    target: { atMost: 25 },
  };
}

/** The longest that a reader of the table waited while the command ran. */
async function longestWait(lab: Lab, name: string, ...command: string[]): Promise<Finding> {
  const session = await lab.connect();
  let [longest, running] = [0, true];
  const read = async () => {
    while (running) {
      const start = performance.now();
      await session.query("SELECT FROM tiered.pgbench_accounts WHERE false");
      longest = Math.max(longest, performance.now() - start);
      await session.query("SELECT pg_sleep(0.002)");
    }
  };
  const stop = () => {
    running = false;
  };
  await Promise.all([read(), lab.tierline(...command).finally(stop)]);
  return { name, figures: "a reader's longest wait; one run", value: longest, unit: " ms", target: { atMost: 250 } };
}

/** Nine tenths of the accounts are reclaimed, and the table's name belongs to a view. */
export const reclaimedWrites: Measure = async (lab) => {
  const scale = await createBanks(lab);
  const firstHot = 0.9 * scale * ACCOUNTS_PER_BRANCH;
  const accounts = ["-t", "tiered.pgbench_accounts", "-x"];
  await lab.tierline(
    "offload",
    ...accounts,
    "--writable",
    "--offload-key",
    "aid",
    "--less-than-value",
    String(firstHot),
  );
  await lab.tierline("reclaim", ...accounts, "--keep-name");
  await (await lab.connect()).query("VACUUM ANALYZE tiered.pgbench_accounts");
  // Under the same name, the untouched table's statements would get some of the gateway's attention too.
  await (await lab.connect()).query("ALTER TABLE plain.pgbench_accounts RENAME TO plain_accounts");
  await lab.connector();
  const cutover = await longestWait(lab, "The cutover's lock", "cutover", ...accounts);
  const hot = await Promise.all(
    ["pgbench_accounts", "plain_accounts"].map((name) => script(lab, tpcB(name, firstHot, scale))),
  );
  const throughGateway = (mode: string) =>
    share(
      lab,
      `TPC-B on hot rows, through the gateway, ${mode}`,
      both(lab.gatewayUrl, hot),
      [TPC_B_LENGTH, "-M", mode],
      80,
    );
  return [
    cutover,
    await throughGateway("simple"),
    await throughGateway("extended"),
    await throughGateway("prepared"),
    await share(lab, "TPC-B on hot rows, straight to PostgreSQL", both(lab.url, hot), [TPC_B_LENGTH]),
    await coldChange(lab, "Changing one cold row, through the gateway", lab.gatewayUrl, 1),
    await coldChange(lab, "Changing one cold row, straight to PostgreSQL", lab.url, 2),
  ];
};
