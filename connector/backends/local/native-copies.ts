// Keeps the files that queries use in DuckDB's own format too, which it reads faster and has statistics for. The copies
// are made in the background and live in the cache. Parquet stays the record, and serves wherever a copy is missing.
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { total } from "../../../report/figures.ts";
import type { FileCache } from "../../storage/file-cache.ts";
import type { ObjectStore } from "../../storage/object-store.ts";
import { type BackendQuery, type FilePart, filesOf, type Scan, type StoredRows, sqlOver } from "../backend.ts";
import type { Database } from "../duckdb/database.ts";
import { relation } from "../duckdb/relation.ts";
import { type FileGroup, type Grouping, groupFiles, keyPrefix } from "./file-groups.ts";
import { selectNative, writeNativeCopy } from "./native-format.ts";

/** A group is first copied once queries have read this share of its rows. */
const FIRST_SHARE = 1 / 4;
/** Each further attempt waits this many times as long, so copies that keep evicting one another soon stop doing so. */
const BACKOFF = 4;

/** What queries have read of a group since its copy was last attempted. */
interface Demand {
  rows: number;
  attempts: number;
  isQueued: boolean;
}

/** A query as it runs over native copies. Its `scans` are what it still reads from Parquet. */
export interface NativeQuery {
  readonly query: BackendQuery;
  release(): void;
  /** Removes the copies that it read, which have proved damaged. */
  discard(): Promise<void>;
}

export class NativeCopies {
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

  /** How many copies are being made, or wait for that. */
  get pending(): number {
    return this.oneAtATime.activeCount + this.oneAtATime.pendingCount;
  }

  /** Undefined where no copy serves the query. Either way, what it reads from Parquet counts towards making one. */
  async over(database: Database, query: BackendQuery): Promise<NativeQuery | undefined> {
    const { pieces, scans = [] } = query;
    if (!pieces || !this.isOn) return undefined;
    const isLarge = total(filesOf(query), "rows") >= this.fewestRows;
    const positions = scans.map((scan) => this.positionsByGroup(scan));
    const held = new Map<FileGroup, () => void>();
    for (const [index, scan] of scans.entries()) {
      for (const [group, read] of positions[index] ?? []) {
        const release = held.get(group) ?? (await this.hold(database, group));
        if (release) held.set(group, release);
        else if (isLarge || group.rows >= this.fewestRows) this.noteRead(scan, group, read);
      }
    }
    if (held.size === 0) return undefined;
    const sides = scans.map((scan, index) => {
      const copied = [...(positions[index] ?? [])].filter(([group]) => held.has(group));
      const files = new Set(copied.flatMap(([group, read]) => read.map((position) => group.members[position]?.file)));
      const isLeft = ({ file, range }: FilePart) => range !== undefined || !files.has(file);
      const rest = { ...scan, sets: scan.sets.map((set) => ({ ...set, parts: set.parts.filter(isLeft) })) };
      const selects = copied.map(([group, read]) => selectNative(group, read, scan));
      return { rest, sql: relation(this.store, rest, selects) };
    });
    const relations = sides.map(({ sql }) => sql);
    const keys = [...held.keys()].map(({ key }) => key);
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

  async close(): Promise<void> {
    this.isOn = false;
    this.oneAtATime.clearQueue();
    await this.writer?.close();
    await this.oneAtATime(() => {});
  }

  private groupingOf({ tableId, table }: Scan): Grouping | undefined {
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

  private async hold(database: Database, { key }: FileGroup): Promise<(() => void) | undefined> {
    const path = this.cache.find(key);
    if (!path) return undefined;
    // A copy that cannot be opened has just been evicted, or is damaged.
    return database.attachments
      .hold(key, path)
      .catch(() => this.cache.remove((other) => other === key).then(() => undefined));
  }

  private noteRead(scan: Scan, group: FileGroup, positions: readonly number[]): void {
    const demand = this.demands.memo(group.key);
    if (demand.isQueued) return;
    for (const position of positions) demand.rows += group.members[position]?.file.rows ?? 0;
    if (demand.rows < group.rows * FIRST_SHARE * BACKOFF ** demand.attempts) return;
    Object.assign(demand, { rows: 0, attempts: demand.attempts + 1, isQueued: true });
    const current = new Set(this.groupingOf(scan)?.groups.map(({ key }) => key));
    const isOutdated = (key: string) => key.startsWith(keyPrefix(group.tableId)) && !current.has(key);
    void this.oneAtATime(async () => {
      await this.cache.remove(isOutdated);
      await this.cache.make(group.key, group.estimatedBytes, (path) => this.write(group, path));
    })
      // Without its copy, a group is only read more slowly.
      .catch(() => {})
      .finally(() => {
        demand.isQueued = false;
      });
  }

  private async write(group: FileGroup, path: string): Promise<void> {
    const writer = await this.main.openAnother(this.main.memory.copier(group.columns.length));
    this.writer = writer;
    try {
      if (!this.isOn) throw new Error("The backend is closed");
      await writeNativeCopy(writer, this.store, group, path);
    } finally {
      await writer.close();
    }
  }
}
