import { askPostgres } from "../lab/answers.ts";
import { ofOneRun, timeAlone, timeBeside } from "../lab/findings.ts";
import { type Finding, type Measure, race } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";
import { answering } from "./contenders.ts";
import { dayOf, Events, totalsByKindSql } from "./events.ts";

const PARTITIONS = 1000;
const ROWS_PER_PARTITION = 100;

async function queries(lab: Lab): Promise<Finding[]> {
  await lab.connector();
  const [direct, gateway] = [await lab.connect(), await lab.connect(lab.gatewayUrl)];
  const findings: Finding[] = [];
  for (const [name, where] of Object.entries({ "one day": `day = '${dayOf(400)}'`, "all days": "true" })) {
    const sqlOn = (schema: string) => totalsByKindSql(`${schema}.events WHERE ${where}`);
    const expected = await askPostgres(direct)(sqlOn("plain"));
    const ms = await race(lab.rounds * 3, {
      plain: answering(direct, sqlOn("plain"), expected),
      direct: answering(direct, sqlOn("sh_h"), expected),
      gateway: answering(gateway, sqlOn("sh_h"), expected),
    });
    findings.push(
      timeBeside(`1,000 partitions: query of ${name}, gateway`, ms.gateway, "PostgreSQL", ms.plain),
      timeBeside(`1,000 partitions: query of ${name}, direct`, ms.direct, "PostgreSQL", ms.plain),
    );
  }
  return findings;
}

/** The partitions are small, so that the time is that of their number. */
export const manyPartitions: Measure = async (lab) => {
  const events = await Events.load(lab, PARTITIONS, ROWS_PER_PARTITION);
  const out = await race(0, {
    copy: events.copyOut(),
    offload: events.offload(),
    idle: events.idleOffload(),
    reclaim: events.reclaim(),
  });
  const queried = await queries(lab);
  const back = await race(0, { drop: events.dropPartitions(), copy: events.copyIn(), recall: events.recall() });
  await events.checkAlike();
  const moves = [
    timeBeside("1,000 partitions: time of an offload", out.offload, "COPY TO a file", out.copy),
    timeAlone("1,000 partitions: an offload with nothing to do", out.idle),
    timeBeside("1,000 partitions: time of reclaim", out.reclaim, "DROP TABLE, unverified", back.drop),
    timeBeside("1,000 partitions: time of recall", back.recall, "CREATE TABLE and COPY FROM", back.copy),
  ];
  return [...moves.map(ofOneRun), ...queried];
};
