import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { unlessMissing } from "../../connector/errors.ts";
import type { LocationFile } from "../../connector/requests/location.ts";

/** Matches the location files of Oracle's external tables, which each read one version. A user's files do not match. */
const OF_EXTERNAL_TABLE = /^[0-9a-f]{64}_\d+_of_\d+\.json$/;

/** The paths of the location files that read any of these versions. */
export async function locationsOf(home: string, versions: readonly string[]): Promise<string[]> {
  const folder = join(home, "locations");
  const names = (await readdir(folder).catch(unlessMissing)) ?? [];
  const paths: string[] = [];
  for (const path of names.filter((name) => OF_EXTERNAL_TABLE.test(name)).map((name) => join(folder, name))) {
    const location = JSON.parse(await readFile(path, "utf8")) as LocationFile;
    const read = [location, ...(location.join?.tables ?? [])];
    if (read.some(({ version }) => version && versions.includes(version))) paths.push(path);
  }
  return paths;
}
