import { Readable } from "node:stream";
import type { FileSet, Manifest } from "../../connector/catalog/manifest.ts";
import type { Batch } from "../../connector/rows/batch.ts";
import { total } from "../../report/figures.ts";
import type { Step } from "../steps.ts";
import type { Job, Version } from "./job.ts";
import { readSample } from "./sample.ts";

/** Gathers statistics on these files, from the given sample of them or else from a new one. */
export function analyse(
  job: Pick<Job, "backend" | "rdbms">,
  version: Manifest,
  stored: readonly FileSet[],
  sample?: readonly Batch[],
) {
  const rows = total(
    stored.flatMap(({ files }) => files),
    "rows",
  );
  return job.rdbms.hybrid.analyse(
    version,
    sample ? Readable.from(sample) : readSample(job.backend, version, stored),
    rows,
  );
}

/**
 * Makes a version current. On failure, `undo` runs only once the catalog has confirmed that the version is not current,
 * because a connection may be lost after its commit.
 */
export async function publishDraft(
  job: Job,
  draft: Version,
  statistics: "fresh" | "kept" | { readonly sample: readonly Batch[] },
  undo?: () => Promise<void>,
  publish: (version: Version) => Promise<void> = (version) => job.rdbms.hybrid.publish(version),
): Promise<Version> {
  let attempted = false;
  try {
    const sample = typeof statistics === "object" ? statistics.sample : undefined;
    const found = statistics === "kept" ? undefined : await analyse(job, draft, draft.content.chunks, sample);
    const version = { ...draft, distinct: found?.distinct ?? draft.distinct };
    await job.folder.writeManifest(version);
    attempted = true;
    await publish(version);
    await job.folder.confirmManifest(version.version);
    await found?.install?.();
    return version;
  } catch (error) {
    const isCurrent = () =>
      job.rdbms.catalog.find(job.table).then(
        (entry) => entry?.version === draft.version,
        () => true,
      );
    if (!attempted || !(await isCurrent())) {
      await job.folder.removeManifest(draft.version);
      await undo?.();
    }
    throw error;
  }
}

/** Gives a repair step if a run was killed while it published, or the source's grants or schema have changed. */
export async function mendHybrid({ rdbms }: Pick<Job, "rdbms">, current: Manifest): Promise<Step[]> {
  const step: Step = {
    title: "Bring the hybrid schema's grants, synonyms, aggregates and rules up to date",
    locks: [rdbms.locks.publish],
    ddl: (script) => script.publish(current),
    run: () => rdbms.hybrid.publish(current),
  };
  return (await rdbms.hybrid.isBehind?.(current)) ? [step] : [];
}
