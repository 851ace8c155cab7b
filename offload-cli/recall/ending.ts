// The steps that end an offload, or clear away what a killed command left of one.

import type { History } from "../../connector/rdbms/catalog.ts";
import type { TableName } from "../../rewrite/types.ts";
import type { Step } from "../steps.ts";
import type { Job } from "../tiering/job.ts";

export const dropStep = (job: Job, title: string): Step => ({
  title,
  locks: [job.rdbms.locks.drop],
  ddl: (script) => script.drop(job.table),
  run: () => job.rdbms.hybrid.drop(job.table),
});

/** A recall that was killed just after its last commit left nothing to recall, and running it again is no mistake. */
export async function wasKilledRecall(history: History, table: TableName): Promise<boolean> {
  const [last] = await history.runs(table);
  return last?.command === "recall" && last.outcome === "running";
}

/**
 * Undoes an unfinished first offload. It removes the pending manifests itself, because clean cannot tell that they are
 * abandoned once the catalog has no entry for the table.
 */
export function abandonStep(job: Job): Step {
  const { folder } = job;
  const drop = dropStep(job, `Lift the write guard that an unfinished offload left on ${job.shown}`);
  return {
    ...drop,
    async run() {
      for (const { version, pending } of await folder.listManifests()) {
        if (pending && (await folder.readManifest(version)).tableId === job.tableId)
          await folder.removeManifest(version);
      }
      await job.rdbms.hybrid.drop(job.table);
    },
  };
}
