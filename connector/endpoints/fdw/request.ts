import { LRUCache } from "lru-cache";
import type { ColdStatement } from "../../engine/statement.ts";
import { inThread } from "../../planning/pool.ts";
import { ChannelScan, type Parameters } from "./channel.ts";
import type * as Tasks from "./request-tasks.ts";

const runTask = inThread<typeof Tasks>();

/** Channels and correlated scans send one text again and again, with other parameters. */
const outlines = new LRUCache<string, Tasks.Outline>({
  max: 1000,
  maxEntrySize: 16 * 1024,
  sizeCalculation: (_, sql) => sql.length + 1,
});

export type Request = { readonly columns: number } & (
  | { readonly channel: ChannelScan }
  | { readonly statement: ColdStatement }
);

/** Reads a SELECT that postgres_fdw has sent. */
export async function readRequest(template: string, parameters: Parameters, signal: AbortSignal): Promise<Request> {
  const outline = outlines.get(template) ?? (await runTask("outlineRequest", template, { signal }));
  outlines.set(template, outline);
  const { columns } = outline;
  if ("channel" in outline) return { columns, channel: new ChannelScan(outline.channel, parameters) };
  const hasParameters = parameters.length > 0 && template.includes("$");
  const sql = hasParameters ? await runTask("fillRequest", { sql: template, parameters }, { signal }) : template;
  return { columns, statement: { sql, timeZone: "UTC", named: outline.versions } };
}
