// A fragment is the cold side of a rewritten statement. Any role can write one, so nothing in it is trusted: it may read
// only the tables that it holds permits for, and only compute on their rows.

import { createHash } from "node:crypto";
import { z } from "zod";
import type { FixedRequest } from "../../rewrite/emit/channels.ts";
import { NO_PERMIT } from "../../rewrite/emit/permits.ts";
import { MOST_KEY_BITS } from "../../rewrite/postgres/limits.ts";
import { VERBATIM } from "../../rewrite/types.ts";
import { identityOf } from "../catalog/identity.ts";
import { failRequest } from "../errors.ts";
import type { Batch } from "../rows/batch.ts";
import { secretsMatch } from "../secret.ts";
import type { ColdTable } from "./cold-tables.ts";
import type { Engine } from "./engine.ts";
import type { Offers } from "./kept-changes.ts";
import { type ColdStatement, coldStatement } from "./statement.ts";

const MOST_TABLES = 1000;

const HEADER = z.strictObject({
  tickets: z.array(z.string().nullable()).max(MOST_TABLES),
  timeZone: z.string().max(200),
  off: z.array(z.string()).max(100),
  divided: z.string().optional(),
  bitmap: z.int().min(1).max(MOST_KEY_BITS).optional(),
});

interface Fragment extends ColdStatement {
  /** The alias of the relation that buckets may divide. */
  readonly divided: string | undefined;
  /** Where its rows are wanted as a bitmap of keys: that bitmap's length in bits. */
  readonly bitmap: number | undefined;
}

/** A request's first line holds its permits and changed rows, which no profile needs. */
export const withoutHeader = (request: string): string => request.slice(request.indexOf("\n") + 1);

const permissionDenied = (cause: string) => Object.assign(new Error(`permission denied: ${cause}`), { code: "42501" });

const rowsMoved = () =>
  Object.assign(new Error("could not serialize access: rows moved between tiers as this statement began; retry it"), {
    code: "40001",
  });

interface TablePart {
  readonly permit: string | null;
  readonly keptKey?: string | undefined;
  readonly changes?: string;
}

/** A writable table's part of the first line has, with blanks between them, its permit, any key of kept changes, and any changes. */
function permitWithChanges(text: string): TablePart {
  const [start = "", permit = "", keptKey] = /^([^ ]*)(?: (\w+))? ?/.exec(text) ?? [];
  return { permit: permit === NO_PERMIT ? null : permit, keptKey, changes: text.slice(start.length) };
}

/** The same digest as the table's cold view works out. */
function proofOf(key: string, version: string, reader: string): string {
  const digest = (text: string) =>
    createHash("sha256")
      .update(key + text)
      .digest("hex");
  return digest(digest(version + reader));
}

async function isGenuine(
  engine: Engine,
  [version = "", proof = ""]: readonly string[],
  reader: string,
): Promise<boolean> {
  const matches = async (fresh: boolean) =>
    secretsMatch(proof, proofOf(await engine.catalog.permitKey(fresh), version, reader));
  return (await matches(false)) || matches(true);
}

/** `reader` names the statement that the permit must be for. Without it, the caller has shown the connector's secret. */
async function permittedTable(engine: Engine, permit: string, reader: string | undefined): Promise<ColdTable> {
  const parts = permit.split(":");
  if (reader !== undefined && !(await isGenuine(engine, parts, reader)))
    throw permissionDenied("the fragment's permit is not for this statement");
  return engine.tables.get(parts[0] ?? "");
}

/** One row that tells the statement which of the table's changes it need not send, or none. */
export async function* offerKept(
  engine: Engine,
  permit: string,
  reader: string,
  offers: Offers,
): AsyncGenerator<Batch, void> {
  const table = await permittedTable(engine, permit, reader);
  // A stored join or summary saves more, and needs all of the changes.
  if (!identityOf(table.manifest) || (await engine.stored.hasAnyFrom(table.version))) return;
  const kept = engine.keptChanges.offer(table, offers);
  if (!kept) return;
  const data = new TextEncoder().encode([kept.key, kept.epoch, kept.marks, kept.numbers].join(" "));
  yield { rows: 1, vectors: [{ type: VERBATIM, data, offsets: Uint32Array.of(0, data.length) }] };
}

/** What `readFragment` is to give for a request, if none of its tables has changes. `versions` are by their tables' ids. */
export const foreseenFragment = (
  { select, tableIds, off }: FixedRequest,
  versions: ReadonlyMap<string, string>,
  timeZone: string,
): ColdStatement => ({
  ...coldStatement(select, timeZone),
  versions: new Map(tableIds.map((id) => [id, versions.get(id) ?? ""])),
  changes: new Map(),
  disabledRules: new Set(off),
});

export async function readFragment(
  engine: Engine,
  request: string,
  reader: string | undefined,
  offers?: Offers,
): Promise<Fragment> {
  const end = request.indexOf("\n");
  const [header = "", ...writable] = request.slice(0, end).split("\t", MOST_TABLES + 1);
  const { data } = HEADER.safeParse(
    await Promise.resolve(header)
      .then(JSON.parse)
      .catch(() => undefined),
  );
  if (!data) failRequest("the fragment has no valid header");
  const permits: TablePart[] = [...data.tickets.map((permit) => ({ permit })), ...writable.map(permitWithChanges)];
  if (permits.length === 0) throw permissionDenied("the fragment holds no permit");
  const versions = new Map<string, string>();
  const changed = new Map<string, string>();
  const patched = new Map<string, ColdTable>();
  for (const { permit, keptKey, changes } of permits) {
    if (permit === null) throw rowsMoved();
    const { manifest } = await permittedTable(engine, permit, reader);
    // The table has become writable since the statement was rewritten.
    if (changes === undefined && identityOf(manifest)) throw rowsMoved();
    versions.set(manifest.tableId, manifest.version);
    if (changes) changed.set(manifest.version, changes);
    if (keptKey === undefined) continue;
    const kept = offers?.get(manifest.version);
    if (kept?.key !== keptKey) failRequest("the fragment builds on changes that this transaction was not offered");
    patched.set(manifest.version, kept.table);
  }
  return {
    ...coldStatement(request.slice(end + 1), data.timeZone),
    versions,
    changes: changed,
    patched,
    disabledRules: new Set(data.off),
    divided: data.divided,
    bitmap: data.bitmap,
  };
}
