import { chmod, mkdir, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf } from "./errors.ts";

async function makePublicFolder(path: string): Promise<void> {
  try {
    await mkdir(path);
    await chmod(path, 0o755);
  } catch (error) {
    if (codeOf(error) === "EEXIST") return;
    if (codeOf(error) !== "ENOENT") throw error;
    await makePublicFolder(dirname(path));
    await makePublicFolder(path);
  }
}

/** Writes a file that the database's OS user can read under any umask. A running query never sees half of it. */
export async function writePublicFile(path: string, content: string | Uint8Array, mode = 0o644): Promise<void> {
  await makePublicFolder(dirname(path));
  const draft = `${path}.${process.pid}`;
  await writeFile(draft, content, { flush: true });
  await chmod(draft, mode);
  await rename(draft, path);
}
