import { strictEqual } from "node:assert";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Measure } from "../lab/harness.ts";

/** Long enough for a connector without back-pressure to have encoded the whole table. */
const STALL_MS = 5000;
const VIEWS = ["sh_h.sales", "sh_h.sales_parallel"];

/** The most memory that the process has held, in megabytes. It works only on Linux. */
async function peakMegabytes(pid: number): Promise<number> {
  return Number(/^VmHWM:\s*(\d+)/m.exec(await readFile(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export const stalledReader: Measure = async (lab) => {
  const pid = await lab.serve();
  await Promise.all(
    VIEWS.map(async (view) => {
      const session = await lab.connect();
      await session.query(`BEGIN; DECLARE sales NO SCROLL CURSOR FOR SELECT * FROM ${view}; MOVE 1 sales`);
      await sleep(STALL_MS);
      strictEqual((await session.query("MOVE ALL sales")).rowCount, lab.rows - 1);
      await session.query("COMMIT");
    }),
  );
  return [
    {
      name: "Connector memory, stalled readers",
      figures: "peak resident size over the whole run; one reader stalls at each endpoint",
      value: await peakMegabytes(pid),
      unit: " MB",
      target: { atMost: 512 },
    },
  ];
};
