import { isDeepStrictEqual } from "node:util";
import type { ColdRows } from "../../connector/catalog/manifest.ts";
import type { Source } from "../../connector/rdbms/table.ts";
import type { Step } from "../steps.ts";
import type { Job } from "./job.ts";
import { describeRows } from "./wording.ts";

export const guardStep = (job: Job, source: Source, cold: ColdRows): Step => ({
  title: `Set the write guard on ${describeRows(cold)}`,
  locks: [job.rdbms.locks.guard],
  ddl: (script) => script.guard(job.table, cold),
  run: async () => void (await source.guard.set(cold)),
});

/** A step, if the guard is damaged, has not seen every partition, or was left wider by a run that died. */
export async function mendGuard(job: Job, source: Source, cold: ColdRows): Promise<Step[]> {
  const { faults, changes } = await source.guard.inspect();
  const sound = faults.length + changes.length === 0 && isDeepStrictEqual(job.entry?.guarded, cold);
  return sound ? [] : [guardStep(job, source, cold)];
}
