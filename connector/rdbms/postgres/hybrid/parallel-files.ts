import { existsSync } from "node:fs";
import { join } from "node:path";
import { displayTable, quoteShell } from "../../../../rewrite/quote.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import { writePublicFile } from "../../../public-files.ts";
import type { LocationFile } from "../../../requests/location.ts";
import type { Settings } from "../../../settings.ts";
import type { ParallelView } from "../../hybrid.ts";
import { prelude } from "../codec/file-fdw.ts";

/** The server's own PATH may lack the standard tools. */
export const TOOLS_PATH = "PATH=/usr/bin:/bin:$PATH";

const preludePath = (view: ParallelView): string => join(view.folder, "prelude");
const locationPath = (view: ParallelView, bucket: number): string => join(view.folder, `${bucket}.json`);

export async function writeLocations({ table }: Manifest, view: ParallelView): Promise<void> {
  const { buckets, columns, filter, runLengths } = view;
  await writePublicFile(preludePath(view), prelude(columns.length + (runLengths ? 1 : 0)));
  const scan = { columns: [...columns], filter, format: "file_fdw" as const, runLengths };
  for (let bucket = 0; bucket < buckets; bucket++) {
    const location: LocationFile = { table: displayTable(table), bucket, buckets, ...scan };
    await writePublicFile(locationPath(view, bucket), `${JSON.stringify(location, null, 2)}\n`);
  }
}

/** A prelude holds nothing but padding, so all queries with the same number of columns share one file. */
export async function sharedPrelude({ home }: Settings, columns: number): Promise<string> {
  const path = join(home, "locations", `prelude-${columns}`);
  if (!existsSync(path)) await writePublicFile(path, prelude(columns));
  return path;
}

export const readCommand = (wrapper: string, preludeFile: string, location: string, variables = ""): string =>
  `${TOOLS_PATH} cat ${quoteShell(preludeFile)} && ${variables}exec ${quoteShell(wrapper)} ${quoteShell(location)}`;

/** The version is in the command and not the location file, so that it changes in the transaction that publishes. */
export const bucketCommand = (view: ParallelView, bucket: number, version: string): string =>
  readCommand(view.wrapper, preludePath(view), locationPath(view, bucket), `OFFLOAD_VERSION=${version} `);
