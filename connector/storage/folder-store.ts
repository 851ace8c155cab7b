import { randomUUID } from "node:crypto";
import { lstatSync, statSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { unlessMissing, unlessPresent } from "../errors.ts";
import { FileChecker } from "./integrity.ts";
import {
  type FileWriter,
  type ObjectStore,
  type ReadOptions,
  type RecordedFile,
  SCRATCH_FOLDER,
  type Scratch,
} from "./object-store.ts";
import { FOLDER_MODE, makeFolder } from "./process-folder.ts";

const FILE_MODE = 0o640;

async function syncEntry(path: string): Promise<void> {
  const handle = await fs.open(path);
  await handle.sync().finally(() => handle.close());
}

export class FolderScratch implements Scratch {
  /** `prepare` makes the folder wherever a command that changes nothing may do so. */
  constructor(
    private readonly folder: string,
    private readonly prepare = () => fs.mkdir(folder, { mode: FOLDER_MODE }),
  ) {}

  async create() {
    await this.prepare().catch(() => makeFolder(this.folder));
  }

  async spillPath() {
    await this.prepare().catch(() => {});
    return join(this.folder, randomUUID());
  }

  async openFile() {
    await this.create();
    const path = join(this.folder, randomUUID());
    const handle = await fs.open(path, "wx+", 0o600);
    await fs.rm(path, { force: true });
    return handle;
  }

  async openStore() {
    await this.create();
    const path = join(this.folder, randomUUID());
    await makeFolder(path);
    return new FolderStore(path);
  }
}

/** A local folder. Each object is the file at its key, and DuckDB reads and writes that file itself. */
export class FolderStore implements ObjectStore {
  readonly location: string;
  readonly scratch: Scratch;
  private lazyChecker: FileChecker | undefined;

  constructor(root: string) {
    this.location = resolve(root);
    this.scratch = new FolderScratch(this.locate(SCRATCH_FOLDER));
  }

  locate(key: string) {
    return resolve(this.location, key);
  }

  localPath({ path }: RecordedFile) {
    return this.locate(path);
  }

  cachedBytes() {
    return 0;
  }

  put(key: string, text: string) {
    return this.putByDraft(key, (draft) => fs.writeFile(draft, text, { mode: FILE_MODE, flush: true }), fs.rename);
  }

  async putFile(key: string, write: FileWriter) {
    const path = await this.pathToWrite(key);
    await write(path);
    return { path: key, bytes: (await fs.stat(path)).size, sha256: await this.checker.hashOf(path) };
  }

  putFileIfAbsent(key: string, write: FileWriter) {
    return this.putByDraft(key, write, (draft, path) => fs.link(draft, path).catch(unlessPresent));
  }

  /** A new file is found after a power cut only if every folder that leads to it is synced too. */
  async sync(keys: readonly string[]) {
    const entries = new Set<string>();
    for (const key of keys)
      for (let entry = this.locate(key); entry.length >= this.location.length; entry = dirname(entry))
        entries.add(entry);
    for (const entry of entries) await syncEntry(entry);
  }

  async link(key: string, existingKey: string) {
    const path = await this.pathToWrite(key);
    await fs.symlink(relative(dirname(path), this.locate(existingKey)), path).catch(unlessPresent);
  }

  get(key: string) {
    return fs.readFile(this.locate(key), "utf8").catch(unlessMissing);
  }

  // Queries call head and list, and for a short query a synchronous look is cheaper than a wait for the thread pool.
  async head(key: string) {
    const facts = statSync(this.locate(key), { throwIfNoEntry: false });
    return facts && { key, bytes: facts.size, modifiedMs: facts.mtimeMs };
  }

  async list(folder: string) {
    const top = this.locate(folder);
    if (!statSync(top, { throwIfNoEntry: false })) return [];
    const entries = await fs.readdir(top, { recursive: true, withFileTypes: true }).catch(unlessMissing);
    return (entries ?? []).flatMap((entry) => {
      const [path, isLink] = [join(entry.parentPath, entry.name), entry.isSymbolicLink()];
      const facts = (isLink || entry.isFile()) && lstatSync(path, { throwIfNoEntry: false });
      return facts ? { key: relative(this.location, path), bytes: facts.size, modifiedMs: facts.mtimeMs, isLink } : [];
    });
  }

  listRecent(folder: string) {
    return this.list(folder);
  }

  async verify(files: readonly RecordedFile[], { signal }: ReadOptions = {}) {
    for (const file of files.filter(({ sha256 }) => sha256)) {
      signal?.throwIfAborted();
      await this.checker.check(this.locate(file.path), file);
    }
  }

  async getFiles(files: readonly RecordedFile[], options?: ReadOptions) {
    await this.verify(files, options);
    return () => {};
  }

  async delete(keys: readonly string[], { withEmptyFolders } = { withEmptyFolders: false }) {
    for (const key of keys) await fs.rm(this.locate(key), { force: true });
    for (const folder of new Set(keys.map(dirname))) {
      await syncEntry(this.locate(folder)).catch(unlessMissing);
      // rmdir refuses a folder that is not empty. The top folders, such as tables/, stay.
      for (let parent = folder; withEmptyFolders && parent.includes("/"); parent = dirname(parent))
        await fs.rmdir(this.locate(parent)).catch(() => {});
    }
  }

  deleteFolder(folder: string) {
    return fs.rm(this.locate(folder), { recursive: true, force: true });
  }

  async keepsDeleted() {
    return false;
  }

  /** A checker sets aside its memory at once, so a store that handles no data file makes none. */
  private get checker(): FileChecker {
    this.lazyChecker ??= new FileChecker();
    return this.lazyChecker;
  }

  private async pathToWrite(key: string): Promise<string> {
    const path = this.locate(key);
    await makeFolder(dirname(path));
    return path;
  }

  /** Writes under another name first, so that no reader sees a part. `clean` removes the drafts of killed processes. */
  private async putByDraft(key: string, write: FileWriter, publish: (draft: string, path: string) => Promise<void>) {
    const path = await this.pathToWrite(key);
    const draft = `${path}.${randomUUID()}.draft`;
    try {
      await write(draft);
      await publish(draft, path);
    } finally {
      await fs.rm(draft, { force: true });
    }
    await this.sync([key]);
  }
}
