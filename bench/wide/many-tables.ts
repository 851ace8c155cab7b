import { strictEqual } from "node:assert";
import { Writable } from "node:stream";
import pLimit from "p-limit";
import { loadSecret } from "../../connector/secret.ts";
import { loadSettings } from "../../connector/settings.ts";
import { runProgram } from "../../offload-cli/commands/program.ts";
import { askPostgres } from "../lab/answers.ts";
import { ofOneRun, timeBeside } from "../lab/findings.ts";
import { type Measure, race } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";
import { answering, offloading, psql } from "./contenders.ts";

const TABLES = 500;
const ROWS = 100;
const OFFLOADS_AT_ONCE = 3;

const createSql = (name: string) =>
  `CREATE TABLE sh.${name} AS SELECT n AS id, 'note ' || n AS note FROM generate_series(1, ${ROWS}) n`;

/** Offloads in this process, since starting one for each table would take most of the time. */
async function offloadAll(lab: Lab, names: readonly string[]): Promise<void> {
  await psql(lab, ...names.map(createSql));
  const stdout = new Writable({ write: (_bytes, _encoding, done) => done() });
  await pLimit(OFFLOADS_AT_ONCE).map(names, async (name) => {
    const args = ["offload", "-t", `sh.${name}`, "-x"];
    strictEqual(await runProgram(args, { env: lab.env, stdout, stderr: process.stderr }), 0);
  });
  await psql(lab, "VACUUM ANALYZE");
}

async function countInMetrics({ env }: Lab): Promise<number | undefined> {
  const headers = { authorization: `Bearer ${loadSecret(loadSettings(env))}` };
  const response = await fetch(`http://127.0.0.1:${env.OFFLOAD_HTTP_PORT}/metrics`, { headers });
  return (await response.text()).match(/^tierline_table_cold_rows\{/gm)?.length;
}

/** Leaves as many tables offloaded as it finds. */
async function timeAmong(lab: Lab, tables: number) {
  const [direct, gateway] = [await lab.connect(), await lab.connect(lab.gatewayUrl)];
  const sqlOn = (schema: string) => `SELECT sum(id), max(note) FROM ${schema}.t0`;
  const expected = await askPostgres(direct)(sqlOn("sh"));
  const quick = await race(lab.rounds * 20, {
    direct: answering(direct, sqlOn("sh_h"), expected),
    gateway: answering(gateway, sqlOn("sh_h"), expected),
  });
  const slow = await race(1, {
    status: {
      run: async () => strictEqual(JSON.parse(await lab.tierline("status", "--format", "json")).tables.length, tables),
    },
    metrics: { run: async () => strictEqual(await countInMetrics(lab), tables) },
    serve: { run: () => lab.otherConnector({}) },
    offload: offloading(lab, "sh.extra", ROWS),
    recall: { run: () => lab.tierline("recall", "-t", "sh.extra", "-x") },
  });
  return { ...quick, ...slow };
}

export const manyTables: Measure = async (lab) => {
  const names = Array.from({ length: TABLES }, (_, index) => `t${index}`);
  await psql(lab, "CREATE SCHEMA sh", createSql("extra"));
  await offloadAll(lab, names.slice(0, 1));
  await lab.connector();
  const one = await timeAmong(lab, 1);
  await offloadAll(lab, names.slice(1));
  const many = await timeAmong(lab, TABLES);
  const finding = (work: keyof typeof one, name: string) =>
    timeBeside(`${TABLES} tables: time of ${name}`, many[work], "with one table", one[work]);
  return [
    ofOneRun(finding("status", "status")),
    ofOneRun(finding("metrics", "/metrics")),
    ofOneRun(finding("serve", "starting serve")),
    ofOneRun(finding("offload", "offloading one more")),
    finding("gateway", "a query on one, gateway"),
    finding("direct", "a query on one, direct"),
  ];
};
