import { deepStrictEqual } from "node:assert";
import { type Finding, type Measure, race } from "../lab/harness.ts";

/** There are many short batches, since the difference is far smaller than the drift in a machine's speed. */
const BATCHES_PER_ROUND = 50;
const QUERIES_PER_BATCH = 10;

const DAY = "time_id = DATE '2011-01-03'";
const CASES = [
  { name: "Recording, straight to the database", gateway: false, select: "prod_id", where: `${DAY} AND prod_id = 23` },
  { name: "Recording, through the gateway", gateway: true, select: "sum(amount_sold)", where: DAY },
];

/** What recording adds to a fast statement, from two connectors that differ only in OFFLOAD_RECORDING. */
export const recording: Measure = async (lab) => {
  await lab.serve();
  const on = await lab.otherConnector({ OFFLOAD_RECORDING: "on" });
  const off = await lab.otherConnector({ OFFLOAD_RECORDING: "off" });
  const admin = await lab.connect();
  const useConnector = (port: unknown) => admin.query(`ALTER SERVER tierline OPTIONS (SET port '${port}')`);
  const { rows: options } = await admin.query(`SELECT option_value AS port
    FROM pg_foreign_server, pg_options_to_table(srvoptions) WHERE srvname = 'tierline' AND option_name = 'port'`);
  const findings: Finding[] = [];
  for (const { name, gateway, select, where } of CASES) {
    const sql = (schema: string) => `SELECT ${select} FROM ${schema}.sales WHERE ${where}`;
    const { rows: expected } = await admin.query(sql("sh"));
    const contender = async ({ fdwPort, gatewayUrl }: typeof on) => {
      const session = await lab.connect(gateway ? gatewayUrl : lab.url);
      const ask = async () => deepStrictEqual((await session.query(sql("sh_h"))).rows, expected);
      return {
        prepare: () => useConnector(fdwPort).then(ask),
        async run() {
          for (let query = 0; query < QUERIES_PER_BATCH; query++) await ask();
        },
      };
    };
    const times = await race(lab.rounds * BATCHES_PER_ROUND, { on: await contender(on), off: await contender(off) });
    const each = (ms: number) => (ms / QUERIES_PER_BATCH).toFixed(2);
    const figures = `${each(times.on)} ms a query; without ${each(times.off)} ms`;
    findings.push({ name, figures, value: 100 * (times.on / times.off - 1), unit: "%", target: { atMost: 5 } });
  }
  await useConnector(options[0]?.port);
  return findings;
};
