// What in the data folder nothing can need any more. Whatever is in doubt stays.
import { type DataFolder, isId } from "../../connector/catalog/data-folder.ts";
import type { DataFile, Manifest } from "../../connector/catalog/manifest.ts";
import { Materializations } from "../../connector/catalog/materializations.ts";
import type { KnownVersion } from "../../connector/rdbms/catalog.ts";
import { SCRATCH_FOLDER } from "../../connector/storage/object-store.ts";

export const DAY_SECONDS = 86_400;

interface Holdings {
  readonly versions: readonly KnownVersion[];
  /** The ids of this catalog's tables that no command is working on, and of those that one is. */
  readonly quiet: ReadonlySet<string>;
  readonly busy: ReadonlySet<string>;
  readonly retentionSeconds: number;
  /** Another backend's versions stay, as their rows could not be removed. */
  readonly backend: Manifest["backend"];
}

interface Found {
  readonly path: string;
  readonly bytes: number;
  readonly ageSeconds: number;
}

export interface Garbage {
  readonly versions: readonly string[];
  readonly files: readonly Found[];
  /** For a remote backend: the files of those versions that it has, and the ids of tables with no version left. */
  readonly placed: readonly DataFile[];
  readonly tableIds: readonly string[];
  /** Versions that some catalog has switched to, but not this one. */
  readonly unknown: number;
}

async function filesUnder(folder: DataFolder, path: string): Promise<Found[]> {
  const files = (await folder.store.list(path)).filter(({ isLink }) => !isLink);
  return files.map(({ key, bytes, modifiedMs }) => ({
    path: key,
    bytes,
    ageSeconds: (Date.now() - modifiedMs) / 1000,
  }));
}

const filesOf = ({ content }: Manifest): DataFile[] =>
  content.kind === "presented" ? [] : [...content.chunks, content.hotCopy].flatMap((chunk) => chunk?.files ?? []);

export async function findGarbage(folder: DataFolder, holdings: Holdings): Promise<Garbage> {
  const { quiet, busy, retentionSeconds } = holdings;
  // The files first, so that any manifest which names one of them is read below.
  const [stored, records] = [await filesUnder(folder, "tables"), await filesUnder(folder, "versions")];
  const known = new Map(holdings.versions.map((version) => [version.version, version]));
  /** A run that this catalog knows nothing of may still be writing. */
  const isAbandoned = (tableId: string, { ageSeconds }: Found) =>
    !busy.has(tableId) &&
    ageSeconds >= (quiet.has(tableId) ? retentionSeconds : Math.max(retentionSeconds, DAY_SECONDS));

  const versions: string[] = [];
  const [needed, released] = [new Set<string>(), new Map<string, DataFile>()];
  const [presented, kept, thinned] = [new Set<string>(), new Set<string>(), new Set<string>()];
  let unknown = 0;
  // Without a current version's manifest its files would look unreferenced, so this fails.
  for (const { version, retiredSeconds } of known.values())
    if (retiredSeconds === null) await folder.readManifest(version);
  for (const { version, pending } of await folder.listManifests()) {
    const manifest = await folder.readManifest(version);
    const own = known.get(version);
    const record = records.find(({ path }) => path === `versions/${version}.json`);
    const expired = own
      ? own.retiredSeconds !== null && own.retiredSeconds >= retentionSeconds
      : pending && record !== undefined && quiet.has(manifest.tableId) && isAbandoned(manifest.tableId, record);
    if (!own && !pending) unknown++;
    if (expired && manifest.backend === holdings.backend) {
      versions.push(version);
      thinned.add(manifest.tableId);
      for (const file of filesOf(manifest)) released.set(file.path, file);
      continue;
    }
    kept.add(manifest.tableId);
    if (manifest.content.kind === "presented") presented.add(manifest.tableId);
    for (const { path } of filesOf(manifest)) needed.add(path);
  }

  const materializations = new Materializations(folder);
  const derived = new Set([...(await materializations.ids()), ...(await materializations.ids(".retired"))]);
  const files = stored.filter((file) => {
    const { path } = file;
    const tableId = path.split("/")[1] ?? "";
    if (!isId(tableId) || needed.has(path) || presented.has(tableId) || derived.has(tableId)) return false;
    return released.has(path) || isAbandoned(tableId, file);
  });
  const drafts = records.filter(({ path }) => path.endsWith(".draft"));
  const scraps = [...drafts, ...(await filesUnder(folder, SCRATCH_FOLDER))].filter((file) => isAbandoned("", file));
  const placed = [...released.values()].filter(({ path, place }) => place && !needed.has(path));
  const tableIds = [...thinned].filter((id) => !kept.has(id) && !busy.has(id));
  return { versions, files: [...files, ...scraps], placed, tableIds, unknown };
}
