import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type DataFolder, newId } from "../../catalog/data-folder.ts";
import type { DataFile, FileSet, Manifest, Presented } from "../../catalog/manifest.ts";
import { codeOf, messageOf, UserError } from "../../errors.ts";
import { type Database, SPILL_FOLDER } from "../duckdb/database.ts";
import { prepare } from "./prepare.ts";
import type { Input } from "./reader.ts";
import { pathsOf } from "./sources.ts";

/** A copy that is out of date is kept until it is this old, for the queries that may still be reading it. */
const KEEP_COPY_MS = 10 * 60_000;

/** Raise this when files are read or checked differently, so that what an earlier release found out is not used. */
const READING_REVISION = 2;

const sizeAndTime = async (path: string) => {
  const { size, mtimeNs } = await stat(path, { bigint: true });
  return `${size} ${mtimeNs}`;
};

async function fingerprint({ version, content }: Manifest<Presented>, path: string): Promise<string> {
  const state = await sizeAndTime(path).catch((error: unknown) => {
    const cause = codeOf(error) === "ENOENT" ? "is missing" : `cannot be read (${messageOf(error)})`;
    throw new UserError(`The presented file ${path} ${cause}`, "Put it back, or run tierline present again");
  });
  const log = content.source.format === "table" ? await sizeAndTime(`${path}.wal`).catch(() => "") : "";
  return createHash("sha256")
    .update([READING_REVISION, version, path, state, log].join("\0"))
    .digest("hex")
    .slice(0, 32);
}

/**
 * Presented files as they stand now. What was found out about each is kept by its fingerprint, in memory and in the
 * table's folder, with its Parquet copy if it needs one.
 */
export class PresentedFiles {
  /** By table id, then by fingerprint. */
  private readonly known = new Map<string, Map<string, DataFile>>();
  /** By path. Buckets ask at once, and DuckDB opens a database file only once at a time. */
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(
    private readonly database: Database,
    private readonly folder: DataFolder,
    /** Only DuckDB can read Parquet in place, through SQL of its own. */
    private readonly parquet: "in place" | "copied" = "in place",
  ) {}

  async of(manifest: Manifest<Presented>): Promise<FileSet[]> {
    const input = { database: this.database, source: manifest.content.source };
    const paths = await pathsOf(input);
    const prints = await Promise.all(paths.map((path) => fingerprint(manifest, path)));
    const current = new Map<string, DataFile>();
    let changed = false;
    for (const [index, path] of paths.entries()) {
      const print = prints[index] ?? "";
      const known = this.known.get(manifest.tableId)?.get(print);
      const usable = known && (known.reads || existsSync(this.folder.resolve(known.path))) ? known : undefined;
      changed ||= !usable;
      current.set(print, usable ?? (await this.inTurn(path, () => this.load(input, manifest, path, print))));
    }
    this.known.set(manifest.tableId, current);
    if (changed) await this.sweep(manifest, current);
    const types = Object.fromEntries(manifest.columns.map(({ field, type }) => [field, type]));
    return [{ types, files: [...current.values()].filter((file) => file.rows > 0) }];
  }

  private inTurn(path: string, work: () => Promise<DataFile>): Promise<DataFile> {
    const turn = (this.turns.get(path) ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.turns.get(path) === turn) this.turns.delete(path);
    });
    this.turns.set(path, turn);
    return turn;
  }

  private cacheOf({ tableId }: Manifest): string {
    return `tables/${tableId}/presented`;
  }

  private async load(input: Input, manifest: Manifest<Presented>, path: string, print: string): Promise<DataFile> {
    const copy = `${this.cacheOf(manifest)}/${print}.parquet`;
    const record = this.folder.resolve(`${this.cacheOf(manifest)}/${print}.json`);
    const saved = existsSync(record) ? (JSON.parse(await readFile(record, "utf8")) as DataFile) : undefined;
    if (saved && existsSync(this.folder.resolve(saved.path))) return saved;

    await this.folder.makeFolder(this.cacheOf(manifest));
    await this.folder.makeFolder(SPILL_FOLDER);
    const prepared = await prepare(
      input,
      manifest.columns,
      path,
      this.folder.resolve(copy),
      this.parquet === "in place",
    );
    if ((await fingerprint(manifest, path)) !== print) {
      throw new UserError(`${path} changed while it was being read`, "Run the query again once it is written");
    }
    const file = prepared.reads ? prepared : { ...prepared, path: copy };
    if (!file.reads) await this.folder.sync([copy]);
    const draft = `${record}.${newId()}`;
    await writeFile(draft, JSON.stringify(file), { flush: true });
    await rename(draft, record);
    return file;
  }

  private async sweep(manifest: Manifest, current: ReadonlyMap<string, DataFile>): Promise<void> {
    const cache = this.folder.resolve(this.cacheOf(manifest));
    for (const name of await readdir(cache)) {
      if (current.has(name.replace(/\..*/, ""))) continue;
      const made = await stat(join(cache, name)).catch(() => undefined);
      if (made && Date.now() - made.mtimeMs > KEEP_COPY_MS) await rm(join(cache, name), { force: true });
    }
  }
}
