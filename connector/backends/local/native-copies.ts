// Keeps the files that queries use in DuckDB's own format too, which it reads faster and has statistics for. The copies
// are made in the background and live in the cache. Parquet stays the record, and serves wherever a copy is missing.
// A column that queries look rows up by gets an index in the same way.
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { total } from "../../../report/figures.ts";
import type { DataFile } from "../../catalog/manifest.ts";
import type { FileCache } from "../../storage/file-cache.ts";
import type { ObjectStore } from "../../storage/object-store.ts";
import {
  type BackendQuery,
  type Copies,
  type FilePart,
  filesOf,
  type Scan,
  type StoredRows,
  sqlOver,
} from "../backend.ts";
import type { Database } from "../duckdb/database.ts";
import { relation } from "../duckdb/relation.ts";
import { type FileGroup, type Grouping, groupFiles, isPatched, keyPrefix } from "./file-groups.ts";
import { selectNative, writeNativeCopy } from "./native-format.ts";
import { findByColumn, findByIndex, indexesFor, type NativeIndex, writeNativeIndex } from "./native-index.ts";

/** A group is first copied once queries have read this share of its rows. */
const FIRST_SHARE = 1 / 4;
/** Each further attempt waits this many times as long, so copies that keep evicting one another soon stop doing so. */
const BACKOFF = 4;

/** What queries have read of a group since its copy, or one of its indexes, was last attempted. */
interface Demand {
  rows: number;
  attempts: number;
  isQueued: boolean;
}

/** A copy or an index. */
type Entry = Pick<FileGroup, "key" | "estimatedBytes">;
type Write = (writer: Database, path: string) => Promise<void>;
/** The entries that a query has attached, by key, each with the function that releases it. */
type Held = Map<string, () => void>;

/** A query as it runs over native copies. Its `scans` are what it still reads from Parquet. */
export interface NativeQuery {
  readonly query: BackendQuery;
  release(): void;
  /** Removes the copies that it read, which have proved damaged. */
  discard(): Promise<void>;
}

export class NativeCopies implements Copies {
  private readonly groupings = new WeakMap<StoredRows["sets"], Grouping>();
  private readonly demands = new LRUCache<string, Demand>({
    max: 10_000,
    memoMethod: () => ({ rows: 0, attempts: 0, isQueued: false }),
  });
  private readonly oneAtATime = pLimit(1);
  private writer: Database | undefined;
  private isOn = false;

  constructor(
    private readonly main: Database,
    private readonly store: ObjectStore,
    private readonly cache: FileCache,
    /** A query that reads fewer rows gains too little from copies to be a reason for making them. */
    private readonly fewestRows: number,
  ) {}

  start(): void {
    this.isOn = true;
  }

  get pending(): number {
    return this.oneAtATime.activeCount + this.oneAtATime.pendingCount;
  }

  /** Whether the query would read only copies, and look nothing up in them first. */
  cover({ scans = [] }: BackendQuery): boolean {
    return scans.every((scan) => {
      const groups = [...this.positionsByGroup(scan).keys()];
      const hasCopies = groups.every((group) => this.cache.find(group.key) || group.rows < this.fewestRows);
      return hasCopies && !scan.lookups?.length;
    });
  }

  /** Undefined where no copy serves the query. Either way, what it reads from Parquet counts towards making one. */
  async over(database: Database, query: BackendQuery): Promise<NativeQuery | undefined> {
    const { pieces, scans = [] } = query;
    if (!pieces || !this.isOn) return undefined;
    const isLarge = total(filesOf(query), "rows") >= this.fewestRows;
    const held: Held = new Map();
    const sides = [];
    for (const scan of scans) {
      const [selects, files] = [[] as string[], new Set<DataFile>()];
      for (const [group, positions] of this.positionsByGroup(scan)) {
        const read = positions.flatMap((position) => group.members[position]?.file ?? []);
        const rows = total(read, "rows");
        const isCopied = await this.hold(database, group.key, held);
        if (!isCopied && !isLarge && group.rows < this.fewestRows) continue;
        // A query must not bring back the copy of changes that have been replaced or erased.
        if (!isCopied && isPatched(group.key)) continue;
        if (!isCopied)
          this.noteRead(scan, group, rows, group, (writer, path) => writeNativeCopy(writer, this.store, group, path));
        const indexes = indexesFor(group, scan);
        // A patched copy is soon replaced, and its rows need not get the same numbers if it is made again.
        const found = isPatched(group.key) ? undefined : await this.lookUp(database, scan, indexes, rows, held);
        if (!isCopied) continue;
        const [listed] =
          rows < this.fewestRows ? [] : indexes.flatMap((one) => findByColumn(one, positions, scan) ?? []);
        selects.push(selectNative(group, positions, scan, found ?? listed));
        for (const file of read) files.add(file);
      }
      const isLeft = ({ file, range }: FilePart) => range !== undefined || !files.has(file);
      const rest = { ...scan, sets: scan.sets.map((set) => ({ ...set, parts: set.parts.filter(isLeft) })) };
      sides.push({ rest, selects });
    }
    if (held.size === 0) return undefined;
    const relations = sides.map(({ rest, selects }) => relation(this.store, rest, selects));
    const keys = [...held.keys()];
    return {
      query: { ...query, sql: sqlOver(pieces, relations), scans: sides.map(({ rest }) => rest) },
      release() {
        for (const release of held.values()) release();
      },
      discard: () => {
        for (const key of keys) database.attachments.detachUnused(key);
        return this.cache.remove((key) => keys.includes(key));
      },
    };
  }

  /** The changes are read within the queue, so that whoever waits for `pending` before an erase has waited for that too. */
  patch<T extends { readonly table: StoredRows }>(
    tableId: string,
    original: StoredRows,
    read: () => Promise<T | undefined>,
  ) {
    return this.oneAtATime(async () => {
      if (!this.groupingOf({ tableId, table: original })?.groups.some(({ key }) => this.cache.find(key)))
        return undefined;
      const patched = await read();
      const groups = this.patchedGroups(tableId, patched?.table);
      if (!patched || !groups.every(({ originalKey }) => this.cache.find(originalKey))) return undefined;
      for (const group of groups.filter(({ key }) => !this.cache.find(key)))
        await this.cache.make(group.key, group.estimatedBytes, (path) =>
          this.withWriter(group, (writer) => writeNativeCopy(writer, this.store, group, path), path),
        );
      const isCurrent = (key: string) => groups.some((group) => key.startsWith(group.key));
      await this.cache.remove((key) => key.startsWith(keyPrefix(tableId)) && isPatched(key) && !isCurrent(key));
      return patched;
    });
  }

  hasPatched(tableId: string, patched: StoredRows): boolean {
    return this.patchedGroups(tableId, patched).every(({ key }) => this.cache.find(key));
  }

  async close(): Promise<void> {
    this.isOn = false;
    this.oneAtATime.clearQueue();
    await this.writer?.close();
    await this.oneAtATime(() => {});
  }

  private patchedGroups(tableId: string, table: StoredRows | undefined): FileGroup[] {
    return this.groupingOf({ tableId, table })?.groups.filter(({ key }) => isPatched(key)) ?? [];
  }

  private groupingOf({ tableId, table }: { tableId: string; table?: StoredRows | undefined }): Grouping | undefined {
    if (!table) return undefined;
    const grouping = this.groupings.get(table.sets) ?? groupFiles(tableId, table, this.cache.limitBytes);
    this.groupings.set(table.sets, grouping);
    return grouping;
  }

  /** The files that the scan reads whole. */
  private positionsByGroup(scan: Scan): Map<FileGroup, number[]> {
    const places = this.groupingOf(scan)?.places;
    const byGroup = new Map<FileGroup, number[]>();
    for (const { file, range } of scan.sets.flatMap(({ parts }) => parts)) {
      const place = range ? undefined : places?.get(file);
      if (!place) continue;
      const positions = byGroup.get(place.group) ?? [];
      byGroup.set(place.group, positions);
      positions.push(place.position);
    }
    return byGroup;
  }

  /** Says whether the entry is there, and is now among those held. */
  private async hold(database: Database, key: string, held: Held): Promise<boolean> {
    const path = held.has(key) ? undefined : this.cache.find(key);
    try {
      if (path) held.set(key, await database.attachments.hold(key, path));
    } catch {
      // An entry that cannot be opened has just been evicted, or is damaged.
      await this.cache.remove((other) => other === key);
    }
    return held.has(key);
  }

  /** The rows found by the first index that serves a scan of this many of the group's rows. */
  private async lookUp(database: Database, scan: Scan, indexes: readonly NativeIndex[], rows: number, held: Held) {
    for (const index of indexes.filter(({ gain }) => rows * gain >= this.fewestRows)) {
      const { group } = index;
      if (held.has(group.key) && (await this.hold(database, index.key, held))) {
        const found = await findByIndex(database, index).catch(() => this.cache.remove((key) => key === index.key));
        if (found) return found;
        continue;
      }
      this.noteRead(scan, group, rows, index, async (writer, path) => {
        const copyPath = this.cache.find(group.key);
        if (!copyPath) throw new Error("The copy to index is not in the cache");
        await writeNativeIndex(writer, index, copyPath, path);
      });
    }
    return undefined;
  }

  private noteRead(scan: Scan, group: FileGroup, rows: number, { key, estimatedBytes }: Entry, write: Write): void {
    const demand = this.demands.memo(key);
    if (demand.isQueued) return;
    demand.rows += rows;
    if (demand.rows < group.rows * FIRST_SHARE * BACKOFF ** demand.attempts) return;
    Object.assign(demand, { rows: 0, attempts: demand.attempts + 1, isQueued: true });
    const current = this.groupingOf(scan)?.groups ?? [];
    const isOutdated = (other: string) =>
      other.startsWith(keyPrefix(group.tableId)) && !current.some((one) => other.startsWith(one.originalKey));
    void this.oneAtATime(async () => {
      await this.cache.remove(isOutdated);
      await this.cache.make(key, estimatedBytes, (path) => this.withWriter(group, write, path));
    })
      // Without its copy or an index, a group is only read more slowly.
      .catch(() => {})
      .finally(() => {
        demand.isQueued = false;
      });
  }

  private async withWriter(group: FileGroup, write: Write, path: string): Promise<void> {
    const writer = await this.main.openAnother(this.main.memory.copier(group.columns.length));
    this.writer = writer;
    try {
      if (!this.isOn) throw new Error("The backend is closed");
      await write(writer, path);
    } finally {
      await writer.close();
    }
  }
}
