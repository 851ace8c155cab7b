import { LRUCache } from "lru-cache";
import type { Engine } from "../../engine/engine.ts";
import type { ColdStatement } from "../../engine/statement.ts";
import { inThread } from "../../planning/pool.ts";
import type { Admitted } from "./admission.ts";
import { ChannelScan, type Parameters } from "./channel.ts";
import { filesWithin } from "./empty-scan.ts";
import type * as Tasks from "./request-tasks.ts";

export const runTask = inThread<typeof Tasks>();

/** Channels and correlated scans send one text again and again, with other parameters. */
const outlines = new LRUCache<string, Tasks.Outline>({
  max: 1000,
  maxEntrySize: 16 * 1024,
  sizeCalculation: (_, sql) => sql.length + 1,
});

export type Request = { readonly columns: number } & (
  | { readonly channel: ChannelScan }
  | { readonly statement: ColdStatement; readonly isSorted: boolean }
  | { readonly isEmpty: true }
);

/** A writable table is named by an old version. The one to read is that of the caller's snapshot. */
function tablesRead(tables: readonly Tasks.NamedTable[], snapshots: Admitted["snapshots"]) {
  const [named, changes] = [new Map<string, string>(), new Map<string, string>()];
  for (const { name, alias } of tables) {
    const snapshot = snapshots.find((one) => one.alias === undefined || one.alias === alias);
    named.set(name, snapshot?.version ?? name);
    if (snapshot?.identities) changes.set(snapshot.version, JSON.stringify({ identities: snapshot.identities }));
  }
  return { named, changes };
}

/** Reads a SELECT that postgres_fdw has sent. */
export async function readRequest(
  engine: Engine,
  { sql: template, snapshots }: Admitted,
  parameters: Parameters,
  signal: AbortSignal,
): Promise<Request> {
  const outline = outlines.get(template) ?? (await runTask("outlineRequest", template, { signal }));
  outlines.set(template, outline);
  const { columns } = outline;
  if ("channel" in outline) return { columns, channel: new ChannelScan(outline.channel, parameters) };
  const read = tablesRead(outline.tables, snapshots);
  const [version] = outline.bounds.length > 0 ? read.named.values() : [];
  if (version && filesWithin(await engine.tables.get(version), outline.bounds, parameters).length === 0)
    return { columns, isEmpty: true };
  const hasParameters = parameters.length > 0 && template.includes("$");
  const sql = hasParameters ? await runTask("fillRequest", { sql: template, parameters }, { signal }) : template;
  return {
    columns,
    isSorted: outline.isSorted,
    statement: { sql, timeZone: "UTC", ...read },
  };
}
