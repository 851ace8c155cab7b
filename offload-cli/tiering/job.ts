import { type Backend, checkBackend } from "../../connector/backends/backend.ts";
import { DataFolder, newId } from "../../connector/catalog/data-folder.ts";
import type { ColdRows, Manifest, Offloaded } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { openBackend } from "../../connector/open/backend.ts";
import { openRdbms } from "../../connector/open/rdbms.ts";
import type { CatalogEntry } from "../../connector/rdbms/catalog.ts";
import type { Rdbms } from "../../connector/rdbms/rdbms.ts";
import type { Source, Sources } from "../../connector/rdbms/table.ts";
import type { Settings } from "../../connector/settings.ts";
import { displayTable } from "../../rewrite/quote.ts";
import type { TableName } from "../../rewrite/types.ts";

export type Version = Manifest<Offloaded>;

/** What a command that works on one table has open. No other command can claim the table meanwhile. */
export interface Job {
  readonly settings: Settings;
  readonly rdbms: Rdbms;
  readonly backend: Backend;
  readonly folder: DataFolder;
  readonly table: TableName;
  /** The names of the table and of its hybrid view, as messages show them. */
  readonly shown: string;
  readonly shownView: string;
  /** The catalog's id for the table, or a new id if the table has never been offloaded. */
  readonly tableId: string;
  /** The catalog's entry and version when the command began. */
  readonly entry: CatalogEntry | undefined;
  readonly manifest: Manifest | undefined;
}

/** A job that also reads or changes the source table. */
export interface SourceJob extends Job {
  readonly source: Source;
}

/** A type that has a schema in its name may have been renamed since the manifest was written. */
async function withTypeNames(sources: Sources, manifest: Manifest): Promise<Manifest> {
  const { table, tableId, columns, content } = manifest;
  if (content.kind === "presented" || !columns.some(({ declared }) => declared.includes("."))) return manifest;
  const holdings = await sources.holdings(table, tableId);
  return (await holdings.withPresentTypeNames?.(manifest)) ?? manifest;
}

/** The command's name in the history when `serve` folds by itself. */
export const AUTOMATIC_FOLD = "fold";

/** Claims the table. It waits for a fold that `serve` started, since the user cannot schedule around those. */
async function claim({ catalog, history }: Rdbms, table: TableName): Promise<void> {
  for (let awaited: string | undefined; ; ) {
    try {
      return await catalog.claim(table);
    } catch (error) {
      const [last] = await history.runs(table);
      if (last?.command !== AUTOMATIC_FOLD || (last.endedAt && last.id === awaited)) throw error;
      // The fold may have ended since the claim failed, so an ended one is worth one more try.
      if (last.endedAt) awaited = last.id;
    }
  }
}

async function describe({ settings, rdbms, folder }: Pick<Job, "settings" | "rdbms" | "folder">, table: TableName) {
  const entry = await rdbms.catalog.find(table);
  const stored = entry?.version ? await folder.readManifest(entry.version) : undefined;
  const manifest = stored && (await withTypeNames(rdbms.sources, stored));
  // A presented view holds no rows, so it can be replaced or removed under any backend.
  if (manifest?.content.kind === "offloaded") checkBackend(settings.backend, manifest);
  const [shown, shownView] = [displayTable(table), displayTable(rdbms.names.hybridName(table))];
  return { table, shown, shownView, tableId: entry?.tableId ?? newId(), entry, manifest };
}

/** Claims a further table for as long as the job lasts, and gives a job on it that shares the session. */
export async function claimAnother({ settings, rdbms, backend, folder }: Job, table: TableName): Promise<Job> {
  await claim(rdbms, table);
  return { settings, rdbms, backend, folder, ...(await describe({ settings, rdbms, folder }, table)) };
}

export async function withJob(
  settings: Settings,
  name: string,
  work: (job: Job) => Promise<void>,
  onClaim?: (rdbms: Rdbms, table: TableName) => Promise<void>,
): Promise<void> {
  const rdbms = await openRdbms(settings);
  // The backend starts while the table is claimed. If both fail, the table's fault is the one to report.
  const opening = openBackend(settings);
  const opened = opening.catch(() => undefined);
  try {
    const table = rdbms.names.parseTable(name);
    await claim(rdbms, table);
    await onClaim?.(rdbms, table);
    const folder = new DataFolder(settings);
    const described = await describe({ settings, rdbms, folder }, table);
    await work({ settings, rdbms, backend: await opening, folder, ...described });
  } finally {
    await Promise.all([opened.then((backend) => backend?.close()), rdbms.close()]);
  }
}

export const openSource = async (job: Job): Promise<SourceJob> => ({
  ...job,
  source: await job.rdbms.sources.open(job.table, job.tableId),
});

/** The table's version, if it has been offloaded. */
export function offloadedVersion({ manifest, shown }: Pick<Job, "manifest" | "shown">): Version | undefined {
  if (manifest?.content.kind !== "presented") return manifest && { ...manifest, content: manifest.content };
  throw new UserError(
    `${shown} is presented, not offloaded`,
    `Remove its hybrid view with tierline recall -t ${shown} -x`,
  );
}

export function requireVersion(job: Pick<Job, "manifest" | "shown">): Version {
  const version = offloadedVersion(job);
  if (version) return version;
  throw new UserError(`${job.shown} is not offloaded`, "Check its name, or run tierline offload first");
}

/** The version that is current now, which an earlier step of this command may have published. */
export async function latestVersion(job: Job): Promise<Version> {
  const version = (await job.rdbms.catalog.find(job.table))?.version;
  const stored = version === undefined ? undefined : await job.folder.readManifest(version);
  return requireVersion({ ...job, manifest: stored && (await withTypeNames(job.rdbms.sources, stored)) });
}

export const nextVersion = (draft: Omit<Version, "version" | "createdAt">): Version => ({
  ...draft,
  version: newId(),
  createdAt: new Date().toISOString(),
});

/** The next version, which differs from this one only in these parts of its content. */
export const withContent = (version: Version, changes: Partial<Offloaded>): Version =>
  nextVersion({ ...version, content: { ...version.content, ...changes } });

export const withBoundary = ({ predicates }: ColdRows, column: string, below: string): ColdRows => ({
  all: false,
  boundary: { column, below },
  predicates,
});
