// Keeps a table's pending changes, applied to a native copy, so that a request need bring only the later ones. Any role
// can write a request, so nothing that is kept comes from one: the connector reads the changes itself.
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { NO_CHANGES } from "../../rewrite/cold/changes.ts";
import { required } from "../../rewrite/postgres/syntax.ts";
import type { Copies } from "../backends/backend.ts";
import { openRdbms } from "../open/rdbms.ts";
import { inThread } from "../planning/pool.ts";
import { share } from "../planning/protocol.ts";
import type { MarkedRows } from "../rdbms/hybrid.ts";
import type { Settings } from "../settings.ts";
import type { ChangeCosts } from "./change-costs.ts";
import { type ColdTable, coldTable } from "./cold-tables.ts";
import type * as Tasks from "./patched-files.ts";

const runTask = inThread<typeof Tasks>();

/** Of the changes' JSON, for all tables and for one. */
const MOST_BYTES = 64 * 2 ** 20;
const MOST_TABLE_BYTES = 16 * 2 ** 20;
/** A version's changes are first kept once sending them has cost queries this much. */
const FIRST_COST_MS = 50;

/** A key is part of a file's name, which has room for 255 bytes. */
const KEY_DIGITS = 32;

export interface Kept extends Omit<MarkedRows, "changes"> {
  readonly key: string;
  /** The version with those changes as patches of its files. */
  readonly table: ColdTable;
  readonly bytes: number;
}

/**
 * What one transaction of PostgreSQL has been offered, by version. It holds on to that until it ends, since a statement
 * that has accepted an offer cannot send the changes after all.
 */
export type Offers = Map<string, Kept>;

/** The changes are read again once their cost to queries has reached `dueMs`, which is `stepMs` more than at the last attempt. */
interface Pace {
  dueMs: number;
  stepMs: number;
}

export class KeptChanges {
  /** By the table's id. */
  private readonly kept = new LRUCache<string, Kept>({ maxSize: MOST_BYTES, sizeCalculation: ({ bytes }) => bytes });
  /** By version. */
  private readonly paces = new LRUCache<string, Pace>({
    max: 10_000,
    memoMethod: () => ({ dueMs: FIRST_COST_MS, stepMs: FIRST_COST_MS }),
  });

  constructor(
    private readonly settings: Settings,
    private readonly copies: Copies | undefined,
    private readonly costs: ChangeCosts,
  ) {}

  /** What the transaction may build on, if anything. It also starts to read the changes anew where that pays. */
  offer(table: ColdTable, offers: Offers): Kept | undefined {
    const { tableId, version } = table.manifest;
    const pace = this.paces.memo(version);
    if (this.costs.msOn(version) >= pace.dueMs) void this.renew(table, pace);
    const kept = offers.get(version) ?? this.kept.get(tableId);
    if (kept?.table.version !== version || !this.copies?.hasPatched(tableId, kept.table)) return undefined;
    offers.set(version, kept);
    return kept;
  }

  clear(): void {
    this.kept.clear();
  }

  /** Queries must lose as much time as an attempt took before there is another, and twice as much after each useless one. */
  private async renew(table: ColdTable, pace: Pace): Promise<void> {
    const { tableId, version } = table.manifest;
    const started = performance.now();
    pace.dueMs = Number.POSITIVE_INFINITY;
    // Without kept changes, queries only take longer.
    const kept = await this.copies?.patch(tableId, table, () => this.read(table)).catch(() => undefined);
    const isUseful = kept !== undefined && kept.key !== this.kept.get(tableId)?.key;
    if (isUseful) this.kept.set(tableId, kept);
    pace.stepMs = Math.max(performance.now() - started, isUseful ? FIRST_COST_MS : 2 * pace.stepMs);
    pace.dueMs = this.costs.msOn(version) + pace.stepMs;
  }

  private async read(table: ColdTable): Promise<Kept | undefined> {
    const { manifest } = table;
    const rdbms = await openRdbms(this.settings);
    const read = await required(rdbms.gateway)
      .markedRows(manifest, MOST_TABLE_BYTES)
      .finally(() => rdbms.close());
    if (!read) return undefined;
    const { changes, ...seen } = read;
    const key = createHash("sha256")
      .update(`${manifest.version} ${seen.epoch} ${seen.numbers}`)
      .digest("hex")
      .slice(0, KEY_DIGITS);
    const sets = await runTask("patchedFiles", { table: share(table), changes, id: key });
    if (!sets) return undefined;
    const patched = { ...coldTable(manifest, sets), changes: NO_CHANGES, keptMarks: seen.marks };
    return { ...seen, key, table: patched, bytes: changes.length };
  }
}
