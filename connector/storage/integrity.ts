// Parquet has no checksum that DuckDB reads, so a changed byte could pass as another value.
import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { UserError } from "../errors.ts";
import type { RecordedFile } from "./object-store.ts";

const MOST_REMEMBERED = 200_000;

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const bytes of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(bytes);
  return hash.digest("hex");
}

export function damagedFile(place: string, { bytes }: { bytes: number }, foundBytes: number | undefined): UserError {
  const fault = foundBytes === undefined ? "is missing" : foundBytes < bytes ? "is truncated" : "has been altered";
  return new UserError(`The file ${place} ${fault}`, "Restore it from a backup");
}

/** Reads each local file whole before its first query, and again whenever the file system shows that it was touched. */
export class FileChecker {
  private readonly hashes = new LRUCache<string, string, string>({
    max: MOST_REMEMBERED,
    ignoreFetchAbort: true,
    fetchMethod: (_state, _stale, { context: path }) => sha256Of(path),
  });

  async hashOf(path: string, facts = statSync(path)): Promise<string> {
    return this.hashes.forceFetch(`${path} ${facts.ino} ${facts.ctimeMs}`, { context: path });
  }

  async check(path: string, { bytes, sha256 }: RecordedFile): Promise<void> {
    // The call is synchronous, because waiting for the thread pool would cost a short query more than the call itself.
    const facts = statSync(path, { throwIfNoEntry: false });
    if (facts?.size === bytes && (await this.hashOf(path, facts)) === sha256) return;
    throw damagedFile(path, { bytes }, facts?.size);
  }
}
