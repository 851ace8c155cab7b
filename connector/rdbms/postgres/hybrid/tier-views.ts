// The views that rewritten statements name in place of a hybrid view. Their names never change.

import { hasEdges, widest } from "../../../../rewrite/plan/tables.ts";
import { quoteName, quotePostgresText, quoteTable, quoteText } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import { keyInUse, type Manifest, type Offloaded } from "../../../catalog/manifest.ts";
import { PENDING } from "../changes/change-set.ts";
import { hasMark, MARK } from "../changes/objects.ts";
import { READER } from "../gateway/shared-objects.ts";
import { hotCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { columnList } from "../session/declare.ts";
import { stripPrivileges } from "../session/grants.ts";
import type { Published } from "../session/heap.ts";
import { helper, helperName, hybridName, MAX_NAME_BYTES, type Owner, SCHEMA } from "../session/names.ts";
import { versionOf } from "../session/request-keys.ts";
import type { Attachment } from "./attachments.ts";
import { boundCalls } from "./bounds.ts";
import { changeViews, pendingOf } from "./change-views.ts";
import { readerChecks } from "./hybrid-view.ts";

const ROLES = ["hot", "cold", "reads", "changed", "marks", "new", "numbered", "older", "newer"];

/** A view may have 1,600 columns. Of those whose edges' names PostgreSQL would cut to the same, only the first has edges. */
export function edgedColumns(columns: readonly Column[]): Column[] {
  const byName = new Map<string, Column>();
  for (const column of columns.filter(hasEdges)) {
    const name = `min_${column.field}`.slice(0, MAX_NAME_BYTES);
    if (!byName.has(name)) byName.set(name, column);
  }
  return [...byName.values()].slice(0, 700);
}

/** A fold replaces a writable table's bounds without DDL, so they are read with the version, which `published` gives. */
function boundsOfSnapshot({ field }: Column, type: string) {
  const bound = (end: string) => `tierline.snapshot_bound(published.id, ${quoteText(`${end}_${field}`)})::${type}`;
  return { min: bound("min"), max: bound("max") };
}

function changeFacts(manifest: Published): string[] {
  const truncated = manifest.changed ? hasMark(manifest, MARK.truncated) : false;
  return [
    `published.pending > ${PENDING.none} AS changed`,
    `published.pending = ${PENDING.swamped} AS swamped`,
    `${truncated} AS truncated`,
  ];
}

function coldFacts(manifest: Manifest, content: Offloaded | undefined): string[] {
  const { columns } = manifest;
  const edges = edgedColumns(columns).flatMap((column) => {
    const { type, ...limits } = widest(column);
    const known =
      content && (content.identity ? boundsOfSnapshot(column, type) : boundCalls(manifest, content, column, type));
    return (["min", "max"] as const).map(
      (end) =>
        `coalesce(${known?.[end] ?? "NULL"}, ${quoteText(limits[end])}::${type}) AS ${quoteName(`${end}_${column.field}`)}`,
    );
  });
  const boundary = content?.cold.boundary;
  // A statement that was rewritten while the table had a boundary may run after a full copy, and still compares with it.
  const key = edgedColumns(columns).find(({ name }) => name === (boundary?.column ?? keyInUse(content)));
  const below = key ? `${quotePostgresText(boundary?.below ?? widest(key).min)}::${widest(key).type}` : "NULL::text";
  return [`${content?.cold.all ?? true} AS all_rows`, `${below} AS below`, ...edges];
}

async function createView(db: Database, name: string, definition: string, open: boolean): Promise<void> {
  await db.run(`CREATE VIEW ${name} ${definition}`);
  await stripPrivileges(db, name);
  if (open) await db.run(`GRANT SELECT ON ${name} TO PUBLIC`);
}

const drop = (db: Database, owner: Owner) =>
  db.run(`DROP VIEW IF EXISTS ${ROLES.map((role) => helper(owner, role)).join(", ")}`);

async function publish(db: Database, manifest: Published): Promise<void> {
  const { content, columns, version, table } = manifest;
  const offloaded = content.kind === "offloaded" ? content : undefined;
  await drop(db, manifest);
  let checks = readerChecks(manifest);
  if (offloaded) {
    const hot = `SELECT ${columnList(columns)} FROM ${manifest.heap} WHERE ${hotCondition(offloaded.cold)}`;
    await createView(db, helper(manifest, "hot"), `AS ${hot} AND ${checks}`, true);
    for (const [role, query] of Object.entries((await changeViews(db, manifest, offloaded, checks)) ?? {}))
      await createView(db, helper(manifest, role), `AS ${query}`, role !== "new");
  } else {
    // A presented table has no source, so the rights on its own view decide.
    const view = quoteTable(hybridName(table));
    await createView(
      db,
      helper(manifest, "reads"),
      `WITH (security_invoker) AS SELECT ${columnList(columns)} FROM ${view} WHERE false`,
      false,
    );
    checks = `tierline.readable(${quotePostgresText(view)}) AND NOT EXISTS (SELECT FROM ${helper(manifest, "reads")})`;
  }
  const digest = (sql: string) => `encode(sha256(convert_to(key || ${sql}, 'UTF8')), 'hex')`;
  const current = manifest.changed ? versionOf(manifest) : `${quoteText(version)}::text`;
  // The OFFSET has the changes counted once, however many columns tell of them.
  const published = manifest.changed ? `${current}, ${pendingOf(manifest)} OFFSET 0` : `${current}, ${PENDING.none}`;
  const permit = `id || ':' || (SELECT ${digest(digest(`id || ${READER}`))} FROM tierline.ticket_key)`;
  const facts = [...coldFacts(manifest, offloaded), "id AS version", ...changeFacts(manifest)];
  await createView(
    db,
    helper(manifest, "cold"),
    `AS SELECT ${permit} AS ticket, ${facts.join(", ")} FROM (SELECT ${published}) published (id, pending) WHERE ${checks}`,
    true,
  );
}

export const TIER_VIEWS: Attachment = {
  views: async (_, owner) => ROLES.map((role) => ({ schema: SCHEMA, name: helperName(owner, role) })),
  publish,
  drop,
};
