// The views that a rewritten statement reads a writable table through when it does not use the backend. Until rows are
// reclaimed they name only the heap, so PostgreSQL plans them as it does the table, with indexes and parallel workers.
import { isDeepStrictEqual } from "node:util";
import { total } from "../../../../report/figures.ts";
import type { Reclaimed, Writable } from "../../../../rewrite/plan/tables.ts";
import { mergeBounds } from "../../../catalog/bounds.ts";
import { identityOf } from "../../../catalog/identity.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import { coldCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { columnList } from "../session/declare.ts";
import { stripPrivileges } from "../session/grants.ts";
import type { Published } from "../session/heap.ts";
import { baseView, helper, helperName, type Owner, SCHEMA } from "../session/names.ts";
import type { Attachment } from "./attachments.ts";
import { checkBoundsName, filesOf, readFromFiles } from "./bounds.ts";
import { readerChecks } from "./hybrid-view.ts";

const ROLES = ["copied", "rows", "kept"];

/** What planning must know of a table whose cold rows may be written to. Undefined for any other. */
export function writableOf(
  manifest: Manifest,
  reclaimedRows = 0,
  indexed: readonly string[] = [],
): Writable | undefined {
  const identity = identityOf(manifest);
  const view = (role: string) => helper(manifest, role);
  return (
    identity && {
      identity,
      marks: view("marks"),
      changed: view("changed"),
      kept: { offer: view("offer"), numbered: view("numbered"), older: view("older"), newer: view("newer") },
      rowsView: { schema: SCHEMA, name: helperName(manifest, "rows") },
      indexed,
      copied: view("copied"),
      reclaimedRows,
      isRemote: manifest.backend !== "duckdb",
    }
  );
}

/** The columns that lead the heap's indexes, all of their columns, and its unique keys. */
export interface Indexes {
  readonly leaders: readonly string[];
  readonly columns: readonly string[];
  readonly uniqueKeys: Reclaimed["uniqueKeys"];
}

/** What planning must know to leave a table's reclaimed rows out. Undefined unless it is writable and has some. */
export function reclaimedOf(manifest: Manifest, { columns, uniqueKeys }: Indexes): Reclaimed | undefined {
  const { content } = manifest;
  const part = content.kind === "offloaded" && content.identity && content.reclaimed && readFromFiles(content);
  if (!part) return undefined;
  const [files, { all, boundary, predicates }] = [filesOf(part), part.cold];
  const bounded = manifest.columns.filter(({ name }) => columns.includes(name) || name === boundary?.column);
  const bounds = Object.fromEntries(bounded.map((column) => [column.field, mergeBounds(column, files)]));
  const identity = content.kind === "offloaded" ? content.identity : undefined;
  const isIdentity = (key: readonly string[]) => identity?.unique && isDeepStrictEqual(key, identity.columns);
  return {
    keptView: { schema: SCHEMA, name: helperName(manifest, "kept") },
    facts: { rows: total(files, "rows"), bounds },
    bounded: bounded.map(({ name }) => name),
    boundsName: checkBoundsName(manifest),
    boundaryColumn: all || predicates.length > 0 ? undefined : boundary?.column,
    uniqueKeys,
    // Any other key may have been added while the table kept its name, and no reclaimed row was checked against it then.
    spanningKeys: uniqueKeys.filter(isIdentity),
    keyFilter: helper(manifest, "may_be_cold"),
  };
}

const drop = (db: Database, owner: Owner) =>
  db.run(`DROP VIEW IF EXISTS ${ROLES.map((role) => helper(owner, role)).join(", ")}`);

async function publish(db: Database, manifest: Published): Promise<void> {
  const { content, columns } = manifest;
  await drop(db, manifest);
  if (content.kind !== "offloaded" || !content.identity) return;
  const all = content.reclaimed ? baseView(manifest) : manifest.heap;
  const sources = {
    copied: `${all} WHERE (${coldCondition(content.cold)}) AND`,
    rows: `${all} WHERE`,
    kept: `${manifest.heap} WHERE`,
  };
  for (const [role, source] of Object.entries(sources)) {
    const view = helper(manifest, role);
    // As a subquery, the checks run once, and not for each outer row of a join.
    await db.run(
      `CREATE VIEW ${view} AS SELECT ${columnList(columns)} FROM ${source} (SELECT ${readerChecks(manifest)})`,
    );
    await stripPrivileges(db, view);
    await db.run(`GRANT SELECT ON ${view} TO PUBLIC`);
  }
}

export const HEAP_VIEWS: Attachment = {
  views: async (_, owner) => ROLES.map((role) => ({ schema: SCHEMA, name: helperName(owner, role) })),
  publish,
  drop,
};
