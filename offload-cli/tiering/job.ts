import { type Backend, checkBackend } from "../../connector/backends/backend.ts";
import { DataFolder, newId } from "../../connector/catalog/data-folder.ts";
import type { ColdRows, Manifest, Offloaded } from "../../connector/catalog/manifest.ts";
import { UserError } from "../../connector/errors.ts";
import { openBackend } from "../../connector/open/backend.ts";
import { openRdbms } from "../../connector/open/rdbms.ts";
import type { CatalogEntry } from "../../connector/rdbms/catalog.ts";
import type { Rdbms } from "../../connector/rdbms/rdbms.ts";
import type { Settings } from "../../connector/settings.ts";
import { displayTable } from "../../rewrite/quote.ts";
import type { TableName } from "../../rewrite/types.ts";

export type Version = Manifest<Offloaded>;

/** One command's hold on one table. */
export interface Job {
  readonly settings: Settings;
  readonly rdbms: Rdbms;
  readonly backend: Backend;
  readonly folder: DataFolder;
  readonly table: TableName;
  /** The table's name for people. */
  readonly shown: string;
  /** New, if the catalog has no entry. */
  readonly tableId: string;
  /** The catalog's entry and version when the command began. */
  readonly entry: CatalogEntry | undefined;
  readonly manifest: Manifest | undefined;
}

/** A type that has a schema in its name may have been renamed since the manifest was written. */
async function withTypeNames(rdbms: Rdbms, manifest: Manifest): Promise<Manifest> {
  const { table, tableId, columns, content } = manifest;
  if (content.kind === "presented" || !columns.some(({ declared }) => declared.includes("."))) return manifest;
  const holdings = await rdbms.sources.holdings(table, tableId);
  return (await holdings.withPresentTypeNames?.(manifest)) ?? manifest;
}

export async function withJob(settings: Settings, name: string, work: (job: Job) => Promise<void>): Promise<void> {
  const rdbms = await openRdbms(settings);
  let backend: Backend | undefined;
  try {
    const table = rdbms.names.parseTable(name);
    await rdbms.catalog.claim(table);
    const folder = new DataFolder(settings.data);
    const entry = await rdbms.catalog.find(table);
    const manifest = entry?.version ? await withTypeNames(rdbms, await folder.readManifest(entry.version)) : undefined;
    // A presented view holds no rows, so it can be replaced or removed under any backend.
    if (manifest?.content.kind === "offloaded") checkBackend(settings.backend, manifest);
    backend = await openBackend(settings);
    const tableId = entry?.tableId ?? newId();
    await work({ settings, rdbms, backend, folder, table, shown: displayTable(table), tableId, entry, manifest });
  } finally {
    await Promise.all([backend?.close(), rdbms.close()]);
  }
}

/** The table's version, if it has been offloaded. */
export function offloadedVersion({ manifest, shown }: Job): Version | undefined {
  if (manifest?.content.kind !== "presented") return manifest && { ...manifest, content: manifest.content };
  throw new UserError(
    `${shown} is presented, not offloaded`,
    `Remove its hybrid view with tierline recall -t ${shown} -x`,
  );
}

export function requireVersion(job: Job): Version {
  const version = offloadedVersion(job);
  if (version) return version;
  throw new UserError(`${job.shown} is not offloaded`, "Check its name, or run tierline offload first");
}

export const nextVersion = (draft: Omit<Version, "version" | "createdAt">): Version => ({
  ...draft,
  version: newId(),
  createdAt: new Date().toISOString(),
});

/** The outline of a later version, for a script. */
export const withCold = (version: Version, cold: ColdRows): Version =>
  nextVersion({ ...version, content: { ...version.content, cold } });

export const withBoundary = ({ predicates }: ColdRows, column: string, below: string): ColdRows => ({
  all: false,
  boundary: { column, below },
  predicates,
});
