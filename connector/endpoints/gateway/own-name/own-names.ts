import type { Engine } from "../../../engine/engine.ts";
import type { OwnNameList } from "../../../rdbms/hybrid.ts";
import { OWN_NAMES_LIFE_MS } from "../../../rdbms/postgres/cutover/gateway-objects.ts";
import { patternFor } from "../name-pattern.ts";
import { SWITCHES_TRIGGERS } from "./trigger-switches.ts";

/** The list is read again only while statements come. Under steady traffic it is read this much early, so that no statement waits for it. */
const HEAD_START_MS = 50;

const OPENING = String.raw`^\s*(?:/\*[^*]*\*/\s*)?`;
/** A read needs a translation only if it may look a key up, locks, groups or creates, or if another statement follows it. */
const READ = new RegExp(`${OPENING}select\\b`, "i");
const MORE_THAN_A_READ = /=|\b(?:for|group|into)\b|;\s*\S/i;
const READS_CATALOG =
  /\bpg_(?:class|tables|views|indexes|policies|stats|stat_|statio_|get_|\w+_size)|information_schema|regclass/i;
const CREATES = /\bcreate\b|\bselect\b.*\binto\b/is;
const CONTROLS_TRANSACTION = /^\s*(?:begin|commit|end|rollback)\s*;?\s*$/i;

const escaped = (text: string) => text.replace(/[^\w]/g, "\\$&");
const inLatin1 = (text: string) => Buffer.from(text).toString("latin1");

/**
 * Tells without parsing whether text may need a translation. While the list is stale, a statement goes to the view that
 * has the table's name, where it is right or fails.
 */
export class OwnNames {
  /** It changes whenever a translation might. */
  version = "";
  private list: OwnNameList | undefined;
  private names = patternFor([]);
  private heapNames: RegExp | undefined;
  private freshUntil = 0;
  private reading: Promise<void> | undefined;

  constructor(readonly engine: Engine) {}

  get isAnyCutOver(): boolean {
    return this.list?.tables.length !== 0 || this.isMoving;
  }

  /** Whether a table's name is about to change its meaning, so that no look-up may be kept. */
  get isMoving(): boolean {
    return !!this.list?.moving.length;
  }

  isRepacking(name: string): boolean {
    return !!this.list?.tables.some((table) => table.isRepacking && table.name === name);
  }

  get isFresh(): boolean {
    return performance.now() < this.freshUntil;
  }

  /** True also where the list is too old to tell. */
  mayMatch(sql: string): boolean {
    const left = this.freshUntil - performance.now();
    if (left < HEAD_START_MS) void this.refresh();
    if (left > 0) return this.test(sql);
    return !CONTROLS_TRANSACTION.test(sql) && (!isPlainRead(sql) || READS_CATALOG.test(sql));
  }

  async matches(sql: string): Promise<boolean> {
    // A reading that was already under way may be too old by the time that it ends.
    for (let reading = 0; reading < 2 && !this.isFresh; reading++) await this.refresh();
    return this.test(sql);
  }

  /** Edits a field of an error, which is read as Latin-1. Only a quoted name, or the whole field, is replaced. */
  inOwnNames(text: string): string {
    const ownName = (heap: string) =>
      this.list?.tables.find(({ heapName }) => inLatin1(heapName) === heap)?.name ?? heap;
    return this.heapNames ? text.replace(this.heapNames, (heap) => inLatin1(ownName(heap))) : text;
  }

  private test(sql: string): boolean {
    if (this.isAnyCutOver && ((this.names.test(sql) && !isPlainRead(sql)) || READS_CATALOG.test(sql))) return true;
    if (this.isAnyCutOver && SWITCHES_TRIGGERS.test(sql)) return true;
    return !!this.list?.hasHybridSchemas && CREATES.test(sql);
  }

  private refresh(): Promise<void> {
    this.reading ??= this.read().finally(() => (this.reading = undefined));
    return this.reading;
  }

  private async read(): Promise<void> {
    const started = performance.now();
    const list = await this.engine.catalog.ask(async (rdbms) => rdbms.gateway?.ownNames()).catch(() => undefined);
    this.freshUntil = (list ? started : performance.now()) + OWN_NAMES_LIFE_MS;
    this.list = list ?? this.list ?? { tables: [], moving: [], hasHybridSchemas: false };
    const { tables, moving } = this.list;
    const version = [...tables.map((table) => table.version), ...moving].join();
    if (version === this.version) return;
    this.version = version;
    this.names = patternFor([...tables.map(({ name }) => name), ...moving]);
    const heaps = tables.map(({ heapName }) => escaped(inLatin1(heapName))).join("|");
    this.heapNames = heaps
      ? new RegExp(`(?<=^|"|for (?:table|relation) |of table )(?:${heaps})(?=$|")`, "g")
      : undefined;
  }
}

const isPlainRead = (sql: string): boolean => READ.test(sql) && !MORE_THAN_A_READ.test(sql);
