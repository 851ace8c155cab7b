import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { type DataFile, type FileSet, type Manifest, type Presented, typesByField } from "../../catalog/manifest.ts";
import { codeOf, messageOf, UserError } from "../../errors.ts";
import type { ObjectStore } from "../../storage/object-store.ts";
import type { Database } from "../duckdb/database.ts";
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
  /** The latest load of each path. Loads of one path run in order, because DuckDB opens a database file only once at a time. */
  private readonly loads = new Map<string, Promise<unknown>>();

  constructor(
    private readonly database: Database,
    private readonly store: ObjectStore,
    /** Only DuckDB can read Parquet in place, through SQL of its own. */
    private readonly parquet: "in place" | "copied" = "in place",
  ) {}

  async of(manifest: Manifest<Presented>): Promise<FileSet[]> {
    const input = { database: this.database, source: manifest.content.source };
    const paths = await pathsOf(input);
    const fingerprints = await Promise.all(paths.map((path) => fingerprint(manifest, path)));
    const current = new Map<string, DataFile>();
    let changed = false;
    for (const [index, path] of paths.entries()) {
      const print = fingerprints[index] ?? "";
      const known = this.known.get(manifest.tableId)?.get(print);
      const usable = known && (await this.isReadable(known)) ? known : undefined;
      changed ||= !usable;
      current.set(print, usable ?? (await this.afterEarlierLoads(path, () => this.load(input, manifest, path, print))));
    }
    this.known.set(manifest.tableId, current);
    if (changed) await this.sweep(manifest, current);
    return [{ types: typesByField(manifest.columns), files: [...current.values()].filter((file) => file.rows > 0) }];
  }

  private afterEarlierLoads(path: string, work: () => Promise<DataFile>): Promise<DataFile> {
    const load = (this.loads.get(path) ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.loads.get(path) === load) this.loads.delete(path);
    });
    this.loads.set(path, load);
    return load;
  }

  /** A file that is read in place has no copy to lose. */
  private async isReadable({ reads, path }: DataFile): Promise<boolean> {
    return Boolean(reads ?? (await this.store.head(path)));
  }

  private cacheOf({ tableId }: Manifest): string {
    return `tables/${tableId}/presented`;
  }

  private async load(input: Input, manifest: Manifest<Presented>, path: string, print: string): Promise<DataFile> {
    const copy = `${this.cacheOf(manifest)}/${print}.parquet`;
    const record = `${this.cacheOf(manifest)}/${print}.json`;
    const saved: DataFile | null = JSON.parse((await this.store.get(record)) ?? "null");
    if (saved && (await this.isReadable(saved))) return saved;

    await this.store.scratch.create();
    const file = await prepare(
      input,
      manifest.columns,
      path,
      { store: this.store, key: copy },
      this.parquet === "in place",
    );
    if ((await fingerprint(manifest, path)) !== print) {
      throw new UserError(`${path} changed while it was being read`, "Run the query again once it is written");
    }
    await this.store.put(record, JSON.stringify(file));
    return file;
  }

  private async sweep(manifest: Manifest, current: ReadonlyMap<string, DataFile>): Promise<void> {
    const outdated = (await this.store.list(this.cacheOf(manifest))).filter(
      ({ key, modifiedMs }) =>
        !current.has(basename(key).replace(/\..*/, "")) && Date.now() - modifiedMs > KEEP_COPY_MS,
    );
    await this.store.delete(outdated.map(({ key }) => key));
  }
}
