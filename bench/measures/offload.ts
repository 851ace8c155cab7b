import { strictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { postgresProgram } from "../../offload-cli/demo/cluster.ts";
import { type Measure, race, versus } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";
import { totalsCheck } from "../lab/totals.ts";

async function copyOut(lab: Lab): Promise<void> {
  const args = ["-Xq", "-o", "|wc -l", "-c", "COPY (SELECT * FROM sh.sales) TO STDOUT", lab.url];
  const { stdout } = await promisify(execFile)(postgresProgram("psql"), args);
  strictEqual(Number(stdout), lab.rows);
}

export const offload: Measure = async (lab) => {
  await lab.loadSales();
  const ms = await race(lab.rounds, {
    copy: { run: () => copyOut(lab) },
    offload: { prepare: () => lab.setOffloaded(false), run: () => lab.setOffloaded(true) },
  });
  await lab.serve();
  const session = await lab.connect();
  await (await totalsCheck(session))(session, "sh_h.sales");
  return [
    {
      name: "Time of an offload, verified",
      figures: versus(ms.offload, "COPY TO STDOUT", ms.copy),
      value: ms.offload / ms.copy,
      unit: "x",
      target: { atMost: 3 },
    },
  ];
};
