// Ending an offload, or what a killed command left of one.
import type { Step } from "../steps.ts";
import type { Job } from "../tiering/job.ts";

export const dropStep = (job: Job, title: string): Step => ({
  title,
  locks: [job.rdbms.locks.drop],
  ddl: (script) => script.drop(job.table),
  run: async () => void (await job.rdbms.hybrid.drop(job.table)),
});

/** One that died just after its last commit left nothing to recall, and running it again is no mistake. */
export async function wasKilledRecall({ rdbms, table }: Job): Promise<boolean> {
  const [last] = await rdbms.history.runs(table);
  return last?.command === "recall" && last.outcome === "running";
}

/** Once the catalog has no entry for the table, clean could not tell that these manifests are abandoned. */
export function abandonStep(job: Job): Step {
  const { folder } = job;
  const drop = dropStep(job, `Lift the write guard that an unfinished offload left on ${job.shown}`);
  return {
    ...drop,
    async run(progress) {
      for (const { version, pending } of await folder.listManifests()) {
        if (pending && (await folder.readManifest(version)).tableId === job.tableId)
          await folder.removeManifest(version);
      }
      return drop.run(progress);
    },
  };
}
