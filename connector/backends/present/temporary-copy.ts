import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { OpenFile } from "./reader.ts";

/** Gives `open` a private path to write a copy to and read it from. The copy lasts until the file is closed. */
export async function openTemporaryCopy<File extends OpenFile>(open: (copy: string) => Promise<File>): Promise<File> {
  const folder = await mkdtemp(join(tmpdir(), "tierline-present-"));
  const close = () => rm(folder, { recursive: true });
  try {
    return { ...(await open(join(folder, "copy"))), close };
  } catch (error) {
    await close();
    throw error;
  }
}
