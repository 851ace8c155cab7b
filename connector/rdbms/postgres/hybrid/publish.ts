import { displayTable, quoteName, quoteTable, quoteText } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { Manifest, Offloaded } from "../../../catalog/manifest.ts";
import { codeOf, UserError } from "../../../errors.ts";
import { CATALOG_FORMAT, findEntry, register, retireVersions } from "../catalog/catalog.ts";
import { checkLineage, recordShape } from "../catalog/shape.ts";
import { captureVersion, checkFolded, holdOffWriters, removeCapture, triggersMatch } from "../changes/capture.ts";
import { readCapture } from "../changes/objects.ts";
import { replaceColumns } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { columnDefinition, columnList, namesOf } from "../session/declare.ts";
import { type Grant, grantsOn, regrant, stripPrivileges } from "../session/grants.ts";
import { type ChangedRows, isCutOver, type Published, withHeap } from "../session/heap.ts";
import { baseView, FALLBACK_ROLE, foreignTable, hybridName, type Owner, privilegeView } from "../session/names.ts";
import { keyCondition } from "../session/request-keys.ts";
import { describeTable } from "../source/describe.ts";
import { removeGuard, setGuard } from "../source/guard.ts";
import { declaredColumns } from "../types/forms.ts";
import { PASS_PROTECTION } from "../types/protection.ts";
import { withPresentTypeNames } from "../types/renamed.ts";
import { forgetTypes, surveyTypes, type TypeSurvey, watchTypes } from "../types/watch.ts";
import type { Attachment } from "./attachments.ts";
import { foreignTableCheck, recordBounds } from "./bounds.ts";
import { createPendingFunction, describeChangedRows, recordWritable } from "./change-views.ts";
import { followGrants, hasColumnGrants } from "./column-grants.ts";
import { HEAP_VIEWS } from "./heap-views.ts";
import { createHybridSchema, dropEmptyHybridSchema } from "./hybrid-schema.ts";
import { coldValue, hybridQuery, readerChecks } from "./hybrid-view.ts";
import { createKeptFunction } from "./kept-changes.ts";
import { WHOLE_VIEW } from "./own-view.ts";
import { PARALLEL_VIEWS } from "./parallel-views.ts";
import { dropPolicyCopies, POLICY_VIEWS, secureRows } from "./row-security.ts";
import { THAW_VIEWS, withFilters } from "./thaw-views.ts";
import { TIER_VIEWS } from "./tier-views.ts";
import { VIEW_COPIES } from "./view-copies.ts";
import { replanEverywhere } from "./views.ts";

export const ATTACHMENTS: readonly Attachment[] = [
  WHOLE_VIEW,
  TIER_VIEWS,
  THAW_VIEWS,
  HEAP_VIEWS,
  PARALLEL_VIEWS,
  VIEW_COPIES,
  POLICY_VIEWS,
];

export async function attachedViews(db: Database, owner: Owner): Promise<TableName[]> {
  const views: TableName[] = [];
  for (const attachment of ATTACHMENTS) views.push(...(await attachment.views(db, owner)));
  return views;
}

export async function checkPublishable(db: Database, table: TableName): Promise<void> {
  const view = hybridName(table);
  if ((await findEntry(db, table))?.version || !(await db.exists(quoteTable(view)))) return;
  throw new UserError(`${displayTable(view)} already exists and is not Tierline's`, "Rename or drop it");
}

/** Drops a hybrid view within the caller's transaction, and explains what stands in the way. */
export async function droppingHybrid(db: Database, view: TableName, drop: () => Promise<void>): Promise<void> {
  try {
    await db.run(PASS_PROTECTION);
    await drop();
  } catch (error) {
    if (codeOf(error) !== "2BP01" || !(error instanceof Error && "detail" in error)) throw error;
    throw new UserError(
      `${displayTable(view)} cannot be dropped: ${String(error.detail).replaceAll("\n", "; ")}`,
      "Drop or rewrite those objects, and run the command again",
    );
  }
}

function dropViews(db: Database, owner: Owner): Promise<void> {
  const view = hybridName(owner.table);
  return droppingHybrid(db, view, async () => {
    for (const attachment of ATTACHMENTS.toReversed()) await attachment.drop(db, owner);
    await db.run(`
      DROP VIEW IF EXISTS ${quoteTable(view)}, ${baseView(owner)}, ${privilegeView(owner)}`);
    await dropPolicyCopies(db, owner);
    await db.run(`DROP FOREIGN TABLE IF EXISTS ${foreignTable(owner)}`);
  });
}

/** Counts the foreign table's columns, if the manifest starts with just those. A view can only gain columns. */
async function keptColumns(db: Database, manifest: Manifest): Promise<number | undefined> {
  const present = await declaredColumns(db, foreignTable(manifest));
  const kept = present.every(
    ({ name, declared }, index) =>
      manifest.columns[index]?.name === name && manifest.columns[index].declared === declared,
  );
  return kept && present.length > 0 ? present.length : undefined;
}

/** A query with a LIMIT mostly needs no more cold rows than these. The connector sends a longer read larger batches. */
const FIRST_FETCH_ROWS = 100;

/** Points the foreign table at the version. If the hybrid view had to be dropped for that, it returns its grants. */
async function replaceForeignTable(db: Database, manifest: Manifest): Promise<Grant[]> {
  const [foreign, view] = [foreignTable(manifest), quoteTable(hybridName(manifest.table))];
  const version = quoteText(manifest.version);
  const kept = await keptColumns(db, manifest);
  if (kept !== undefined) {
    const added = manifest.columns.slice(kept).map((column) => `, ADD ${columnDefinition(column)}`);
    await db.run(`ALTER FOREIGN TABLE ${foreign} OPTIONS (SET table_name ${version})${added.join("")}`);
    return [];
  }
  const grants = (await db.exists(view)) ? await grantsOn(db, view) : [];
  if (await db.exists(foreign)) await dropViews(db, manifest);
  await db.run(`
    CREATE FOREIGN TABLE ${foreign} (${manifest.columns.map(columnDefinition).join(", ")})
    SERVER tierline OPTIONS (schema_name 'tierline', table_name ${version}, fetch_size '${FIRST_FETCH_ROWS}')`);
  await stripPrivileges(db, foreign);
  return grants;
}

/** A fallback's statement names its columns' collations, so its role needs USAGE on their schemas. */
const shareCollations = (db: Database, manifest: Manifest) =>
  db.runEach(
    `SELECT DISTINCT format('GRANT USAGE ON SCHEMA %s TO ${FALLBACK_ROLE}', collnamespace::regnamespace)
     FROM pg_attribute JOIN pg_collation c ON c.oid = attcollation
     WHERE attrelid = $1::regclass AND NOT has_schema_privilege('${FALLBACK_ROLE}', collnamespace, 'USAGE')`,
    [foreignTable(manifest)],
  );

export async function constrainForeignTable(
  db: Database,
  manifest: Manifest,
  content: Offloaded,
  relations = [foreignTable(manifest)],
): Promise<void> {
  // The planner sees that a query contradicts the CHECK only if both wrap a column in the same expression.
  const wrapped = manifest.columns.filter((column) => coldValue(column) !== quoteName(column.name));
  const asRead = new Map(wrapped.map((column) => [column.name, coldValue(column)]));
  const plain = await foreignTableCheck(db, manifest, content);
  const check = asRead.size > 0 ? await replaceColumns(plain, (name) => asRead.get(name)) : plain;
  for (const relation of relations)
    await db.run(
      `ALTER FOREIGN TABLE IF EXISTS ${relation} DROP CONSTRAINT IF EXISTS cold, ADD CONSTRAINT cold CHECK (${check})`,
    );
}

/**
 * If the triggers are to change, this waits for vacuum before any reader is held up. It takes the locks in the writers'
 * order: they come to the table before a view, until a cutover puts a view in the table's place.
 */
async function lockForTriggers(db: Database, manifest: Published, content: Offloaded): Promise<void> {
  if (await triggersMatch(db, manifest, content)) return;
  await ((await isCutOver(db, manifest.table))
    ? db.holdOffMaintenance(manifest.heap)
    : holdOffWriters({ db, sql: manifest.heap }));
}

/** Makes the triggers mark or refuse writes, as the version says. A table that stays read-only has its guard already. */
async function protectRows(db: Database, manifest: Published, content: Offloaded): Promise<ChangedRows | undefined> {
  if (!content.identity && !(await readCapture(db, manifest))) return undefined;
  const table = await describeTable(db, manifest);
  if (!content.identity) {
    await setGuard(table, content.cold);
    await checkFolded(table);
    return undefined;
  }
  const capture = await captureVersion(table, manifest, content);
  await recordWritable(db, manifest, content);
  await createPendingFunction(db, manifest, capture);
  await createKeptFunction(db, manifest, capture);
  return describeChangedRows(table, capture);
}

async function bindToSource(db: Database, manifest: Published, content: Offloaded): Promise<void> {
  const source = manifest.heap;
  await recordBounds(db, manifest, content);
  await constrainForeignTable(db, manifest, content);
  const checks = readerChecks(manifest, { byColumn: await hasColumnGrants(db, source), appliesPolicies: true });
  await db.run(`
    CREATE OR REPLACE VIEW ${privilegeView(manifest)} WITH (security_invoker) AS
      SELECT ${columnList(manifest.columns)} FROM ${source} WHERE false;
    CREATE OR REPLACE VIEW ${baseView(manifest)} AS ${hybridQuery(manifest, content, checks)}`);
  for (const view of [privilegeView(manifest), baseView(manifest)]) await stripPrivileges(db, view);
  await recordShape(db, manifest, namesOf(manifest.columns));
}

/** Locks the views first, as readers do, to avoid a deadlock. LOCK TABLE would also lock the source table. */
export async function lockViews(db: Database, owner: Owner): Promise<void> {
  const own = (await isCutOver(db, owner.table)) ? [owner.table] : [];
  await db.run(PASS_PROTECTION);
  for (const view of [...own, hybridName(owner.table), ...(await attachedViews(db, owner))]) {
    await db.run(`ALTER VIEW IF EXISTS ${quoteTable(view)} RESET (check_option)`);
  }
}

/** The part of a publish that holds up readers. */
async function replaceObjects(
  db: Database,
  given: Published,
  types: TypeSurvey | undefined,
  columns: "same" | "changed",
) {
  let manifest = given;
  const { content, table } = manifest;
  const view = quoteTable(hybridName(table));
  if (content.kind === "offloaded") await lockForTriggers(db, manifest, content);
  await lockViews(db, manifest);
  if (content.kind === "offloaded" && columns === "same") await checkLineage(db, manifest);
  const grants = await replaceForeignTable(db, manifest);
  await shareCollations(db, manifest);
  if (types) await watchTypes(db, manifest, types);
  if (content.kind === "offloaded") {
    manifest = { ...manifest, changed: await protectRows(db, manifest, content) };
    manifest = { ...manifest, security: await secureRows(db, manifest, content) };
    await bindToSource(db, manifest, content);
  }
  const isNew = !(await db.exists(view));
  const from = content.kind === "offloaded" ? baseView(manifest) : `${foreignTable(manifest)} WHERE ${keyCondition()}`;
  await db.run(`CREATE OR REPLACE VIEW ${view} AS SELECT ${columnList(manifest.columns)} FROM ${from}`);
  if (isNew) {
    await replanEverywhere(db);
    await stripPrivileges(db, view);
    await regrant(db, view, grants);
  }
  if (content.kind === "offloaded") await followGrants(db, table);
  for (const attachment of ATTACHMENTS) await attachment.publish(db, manifest);
  if (!manifest.changed) await removeCapture(db, manifest);
}

/** Makes this version current in the catalog and the hybrid objects, within the caller's transaction. */
export async function publishVersion(db: Database, written: Manifest, columns: "same" | "changed" = "same") {
  const manifest = await withHeap(db, columns === "same" ? await withPresentTypeNames(db, written) : written);
  const { content, table } = manifest;
  await checkPublishable(db, table);
  await register(db, manifest);
  await createHybridSchema(db, hybridName(table).schema);
  const types = content.kind === "offloaded" ? await surveyTypes(db, manifest, content, columns) : undefined;
  await withFilters(db, manifest, () => replaceObjects(db, manifest, types, columns));
  await makeCurrent(db, manifest);
}

/** The catalog's part of a publish. */
export async function makeCurrent(db: Database, { version, tableId, content }: Manifest): Promise<void> {
  const ids = [version, tableId];
  await retireVersions(db, tableId);
  await db.run("INSERT INTO tierline.versions VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET retired_at = NULL", ids);
  const chunks = content.kind === "offloaded" ? content.chunks.map(({ id }) => id) : [];
  await db.run("DELETE FROM tierline.reclaimed WHERE table_id = $1 AND chunk_id <> ALL ($2)", [tableId, chunks]);
  await db.run(`UPDATE tierline.tables SET version = $1, format = ${CATALOG_FORMAT} WHERE id = $2`, ids);
}

async function dropHybridObjects(db: Database, owner: Owner): Promise<void> {
  await dropViews(db, owner);
  await forgetTypes(db, owner);
  await dropEmptyHybridSchema(db, hybridName(owner.table).schema);
}

/** Removes the hybrid objects, the triggers and the catalog's entry, within the caller's transaction. */
export async function forgetTable(db: Database, owner: Owner): Promise<void> {
  if ((await findEntry(db, owner.table))?.version) await dropHybridObjects(db, owner);
  await removeGuard(db, owner);
  await removeCapture(db, owner);
  await retireVersions(db, owner.tableId);
  await db.run("DELETE FROM tierline.tables WHERE id = $1", [owner.tableId]);
}
