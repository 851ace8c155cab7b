// Setting, lifting and removing the capture of a table's writes. Each function runs within the caller's transaction.

import { isDeepStrictEqual } from "node:util";
import { displayTable, quoteName } from "../../../../rewrite/quote.ts";
import type { ColdRows, Manifest, Offloaded, RowIdentity } from "../../../catalog/manifest.ts";
import { UserError } from "../../../errors.ts";
import { register } from "../catalog/catalog.ts";
import { readLineage } from "../catalog/shape.ts";
import { coldCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { namesOf } from "../session/declare.ts";
import { helper, helperName, type Owner } from "../session/names.ts";
import { columnOf, type Relation, type Table } from "../source/describe.ts";
import { removeGuard, setGuard } from "../source/guard.ts";
import { declaredColumns } from "../types/forms.ts";
import { BOUND_ROLES } from "./bound-names.ts";
import { keyHash, readColdKeys } from "./cold-keys.ts";
import { coverageOf, recordPartitions, recordUnchanged } from "./coverage.ts";
import { chooseGrowth } from "./identity.ts";
import { filterTable, mayHaveKey } from "./key-filter.ts";
import { createMarkFunctions, createMarkTriggers, markEveryWrite } from "./mark-triggers.ts";
import {
  addMark,
  type Capture,
  type CaptureEntry,
  claimsTable,
  fromMarks,
  isBeyond,
  MARK,
  markColumns,
  marksTable,
  readCapture,
} from "./objects.ts";
import { createPrivateTable, dropFunctions } from "./routines.ts";
import { columnsOf } from "./thaw.ts";

/** Compares a value with one that has been through the catalog, which keeps no undefined fields. */
export const isStoredAs = (value: unknown, stored: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(value)), stored);

export const identityDefinitions = (table: Table, identity: RowIdentity): string[] =>
  identity.columns.map((name) => {
    const { base, collate } = columnOf(table, name);
    return `${base}${collate ? ` COLLATE ${collate}` : ""}`;
  });

/** Makes the table of marks, or lets it follow the identity's types. */
async function shapeMarks(table: Table, identity: RowIdentity): Promise<void> {
  const { db } = table;
  const [marks, names, types] = [marksTable(table), markColumns(identity), identityDefinitions(table, identity)];
  if (!(await db.exists(marks))) {
    const own = ["number bigint GENERATED ALWAYS AS IDENTITY (CACHE 100)", `kind "char" NOT NULL`];
    return createPrivateTable(db, marks, [...own, ...names.map((name, index) => `${name} ${types[index]}`)]);
  }
  const present = (await declaredColumns(db, marks)).slice(2);
  for (const [index, name] of identity.columns.entries()) {
    const { base } = columnOf(table, name);
    if (present[index]?.declared === base) continue;
    await db.run(`ALTER TABLE ${marks} ALTER ${names[index]} TYPE ${types[index]} USING ${names[index]}::${base}`);
  }
}

/** Marks of another identity mean nothing, so one mark of the whole table replaces them. The views must be gone. */
async function restartMarks(table: Table, capture: Capture): Promise<void> {
  const { db } = table;
  if (capture.reclaimed && (await db.holds(`EXISTS (SELECT ${fromMarks(table, "reclaimed")})`)))
    throw pendingError(table, "change its identity");
  const kinds = await db.texts(`SELECT DISTINCT kind = ${MARK.truncated} FROM ${marksTable(table)}`);
  await dropFunctions(db, table, `${MARKING}|${THAWING}`);
  await db.run(`DROP TABLE ${marksTable(table)}`);
  await shapeMarks(table, capture.identity);
  if (kinds.length > 0) await db.run(addMark(table, kinds.includes("t") ? MARK.truncated : MARK.unknown));
}

function pendingError({ table }: Owner, action: string): UserError {
  const shown = displayTable(table);
  return new UserError(
    `${shown} has changes that are not in its files, so it cannot ${action}`,
    `Run tierline compact -t ${shown} -x, then this command again`,
  );
}

/** Keeps writers out until the transaction ends, once those in progress have ended. */
export async function holdOffWriters({ db, sql }: Relation): Promise<void> {
  await db.holdOffMaintenance(sql);
  await db.run(`LOCK TABLE ${sql} IN SHARE ROW EXCLUSIVE MODE`);
}

/**
 * A mark of the whole table does not reach into the reclaimed range, so each source row there gets its own. A value of
 * the offload key gets none while some of its rows may be reclaimed, as that would hide them.
 */
async function markRowsAmongReclaimed(table: Table, { definition: { identity, reclaimed }, published }: CaptureEntry) {
  const { db } = table;
  if (!reclaimed || !published || identity.columns.length === 0) return;
  const names = identity.columns.map(quoteName);
  const key = identity.unique ? undefined : (await readColdKeys(table, identity, published.columns)).identity;
  const isWhole = key
    ? `NOT ${mayHaveKey(filterTable(table), key, keyHash(key, columnsOf("heap", identity.columns)))}
       OR (${names}) IN (SELECT * FROM ${claimsTable(table)})`
    : "true";
  await db.run(`
    INSERT INTO ${marksTable(table)} (kind, ${markColumns(identity)})
    SELECT DISTINCT ${MARK.inReclaimed}, ${names} FROM ${table.sql} heap
    WHERE (${coldCondition(reclaimed)}) AND num_nulls(${names}) = 0 AND (${isWhole})`);
}

/** Leaves marks if writes may have gone unmarked, so that the record of the triggers can be replaced. */
async function markGap(table: Table): Promise<boolean> {
  const entry = await readCapture(table.db, table);
  if (!entry || (await coverageOf(table.db, table)) !== "gap") return false;
  await table.db.run(addMark(table, MARK.unknown));
  await markRowsAmongReclaimed(table, entry);
  return true;
}

/** Marks the rows that lie beyond `after`, and not beyond `upTo` if that is given. */
export async function markNewRows(table: Table, capture: Capture, after: string | null, upTo?: string): Promise<void> {
  const { identity, growth } = capture;
  const hasNull = identity.columns.map((name) => `${quoteName(name)} IS NULL`).join(" OR ");
  await table.db.run(`
    INSERT INTO ${marksTable(table)} (kind, ${markColumns(identity).join(", ")})
    SELECT ${identity.unique ? "" : "DISTINCT"}
      CASE WHEN ${hasNull} THEN ${MARK.unknown} ELSE ${capture.reclaimed ? MARK.inReclaimed : MARK.written} END,
      ${identity.columns.map(quoteName).join(", ")}
    FROM ${table.sql} WHERE ${isBeyond(growth, after)} AND (${isBeyond(growth, upTo)}) IS NOT TRUE`);
}

/** Makes the triggers enforce the capture. It holds off writers only if they must change. */
export async function setCapture(table: Table, capture: Capture): Promise<void> {
  const { db, tableId } = table;
  await register(db, table);
  const before = await readCapture(db, table);
  const coverage = await coverageOf(db, table);
  const isSame = isStoredAs(capture, before?.definition) && !before?.lifted;
  if (isSame && coverage === "exact") return;
  await (isSame && coverage === "grown" ? db.holdOffMaintenance(table.sql) : holdOffWriters(table));
  if (before?.lifted) await dropFunctions(db, table, `${MARKING}|${THAWING}`);
  if ((await markGap(table)) || !isSame) {
    if (before && !isStoredAs(capture.identity, before.definition.identity)) await restartMarks(table, capture);
    await shapeMarks(table, capture.identity);
    await createMarkFunctions(table, capture);
    await createMarkTriggers(table, capture);
  }
  if (capture.reclaimed && !isStoredAs(capture.reclaimed, before?.definition.reclaimed)) {
    await db.run(`UPDATE ${marksTable(table)} SET kind = ${MARK.inReclaimed} WHERE kind = ${MARK.written}`);
  }
  await db.run("UPDATE tierline.tables SET source = $2::regclass WHERE id = $1", [tableId, table.sql]);
  await db.run("INSERT INTO tierline.removals VALUES ($1) ON CONFLICT DO NOTHING", [tableId]);
  await db.run(
    `INSERT INTO tierline.captures AS kept (table_id, definition, copied_to, column_names) VALUES ($1, $2, $3, $4)
     ON CONFLICT (table_id) DO UPDATE SET definition = $2, copied_to = coalesce(kept.copied_to, $3), column_names = $4, lifted = false`,
    [tableId, capture, capture.growth?.upTo, namesOf(table.columns)],
  );
  await recordPartitions(table);
}

export async function trackRows(table: Table, rows: ColdRows, identity: RowIdentity): Promise<void> {
  const before = (await readCapture(table.db, table))?.definition;
  await setCapture(table, { ...before, rows, identity });
}

/** Whether a publish of this version will leave the triggers alone. A table's first full copy may gain a growing column. */
export async function triggersMatch(
  db: Database,
  owner: Owner,
  { cold, identity, reclaimed }: Offloaded,
): Promise<boolean> {
  const entry = await readCapture(db, owner);
  if (!entry || !identity) return !entry && !identity;
  const { growth, ...enforced } = entry.definition;
  const isNewlyFull = cold.all && !growth && !entry.published?.cold.all;
  return !entry.lifted && !isNewlyFull && isStoredAs({ rows: cold, identity, reclaimed }, enforced);
}

/** Makes the triggers match a writable version that is being published, in place of any guard. */
export async function captureVersion(table: Table, manifest: Manifest, content: Offloaded): Promise<Capture> {
  const { db } = table;
  const { cold, reclaimed, identity = { columns: [], unique: false } } = content;
  const entry = await readCapture(db, table);
  const kept = entry?.definition.growth;
  const column = manifest.columns.find(({ field }) => field === kept?.field)?.name;
  const growth = kept && column !== undefined ? { ...kept, column } : await chooseGrowth(table, manifest, content);
  const capture = { rows: cold, identity, reclaimed, growth };
  // A recall makes fewer rows cold, and new rows are hot again.
  if (entry && kept && !cold.all) {
    await holdOffWriters(table);
    await markNewRows(table, entry.definition, entry.copiedTo);
    await recordUnchanged(table, entry.definition, null);
    capture.growth = undefined;
  }
  // The triggers pick columns by position, so their marks are wrong once DROP COLUMN … CASCADE has shifted those.
  if (entry && !entry.lifted && (await readLineage(db, table))?.names?.includes(undefined))
    await db.run(addMark(table, MARK.unknown));
  await setCapture(table, capture);
  const record = "UPDATE tierline.captures SET definition = $2, column_names = $3 WHERE table_id = $1";
  await db.run(record, [table.tableId, capture, namesOf(table.columns)]);
  await recordUnchanged(table, capture, (await readCapture(db, table))?.copiedTo ?? null);
  await createMarkFunctions(table, capture);
  await removeGuard(db, table);
  await db.run("UPDATE tierline.tables SET guarded = NULL, guarded_partitions = '{}' WHERE id = $1", [table.tableId]);
  return capture;
}

const MARKING = `on_(insert|update|delete|truncate)|hold|emptied|(kind|plain|k\\d+)(_of)?|${BOUND_ROLES}`;
const THAWING = "before_(insert|update|delete)|meet(_changed)?(_of)?|(find|link)_\\w+|restore|token";

/** Makes the table of claims, or makes it anew for other types. Old claims only matter to transactions that a publish fails. */
export async function shapeClaims(table: Table, identity: RowIdentity): Promise<void> {
  const { db } = table;
  const types = identity.columns.length > 0 ? identityDefinitions(table, identity) : ["boolean"];
  // Thaws look marks up by identity. Other writers leave only ordinary marks, so they do not pay for this index.
  if (!(await db.exists(helper(table, "written_rare")))) {
    await db.run(`CREATE INDEX ${quoteName(helperName(table, "written_rare"))} ON ${marksTable(table)}
                  (${["kind", ...markColumns(identity)]}) WHERE kind <> ${MARK.written}`);
  }
  const present = (await declaredColumns(db, claimsTable(table))).map(({ declared }) => declared);
  if (
    isDeepStrictEqual(
      present,
      types.map((type) => type.replace(/ COLLATE .*/, "")),
    )
  )
    return;
  const names = types.map((_, index) => `k${index + 1}`);
  await db.run(`DROP TABLE IF EXISTS ${claimsTable(table)}`);
  await createPrivateTable(db, claimsTable(table), [
    ...names.map((name, index) => `${name} ${types[index]}`),
    `PRIMARY KEY (${names})`,
  ]);
}

/** Removes what only a table with reclaimed rows needs. The views that read it must be gone. */
export async function dropThawing(db: Database, owner: Owner): Promise<void> {
  await dropFunctions(db, owner, `${THAWING}|fills`);
  await db.run(`DROP TABLE IF EXISTS ${claimsTable(owner)}, ${filterTable(owner)}`);
}

/**
 * Drops the triggers and functions, which would keep a column from being dropped or changing its type. The marks stay.
 * The caller must publish a version before it commits.
 */
export async function liftCapture(table: Table): Promise<void> {
  const { db } = table;
  const entry = await readCapture(db, table);
  if (!entry || entry.lifted) return;
  await holdOffWriters(table);
  await markGap(table);
  if (entry.definition.growth) await markNewRows(table, entry.definition, entry.copiedTo);
  await dropFunctions(db, table, `${MARKING}|${THAWING}`);
  await db.run(
    "UPDATE tierline.captures SET lifted = true, definition = definition - 'growth', copied_to = NULL WHERE table_id = $1",
    [table.tableId],
  );
}

/** Lifts the capture until the next publish. Meanwhile any write marks the whole table, and reclaimed rows are guarded. */
export async function suspendCapture(table: Table): Promise<void> {
  const entry = await readCapture(table.db, table);
  if (!entry || entry.lifted) return;
  await liftCapture(table);
  await markEveryWrite(table);
  const { reclaimed } = entry.definition;
  if (!reclaimed) return;
  // A conversion may give the keys other values, so the next publish fills the filters from the files again.
  await table.db.run(`DELETE FROM ${filterTable(table)}`);
  // A guard on a boundary is set by loosenGuard, which knows the key's present name.
  if (reclaimed.all || reclaimed.predicates.length > 0) await setGuard(table, reclaimed);
  else await table.db.run("UPDATE tierline.tables SET guarded = $2 WHERE id = $1", [table.tableId, reclaimed]);
}

/** Fails if a table that was writable has changes that its files lack. The guard must already be set. */
export async function checkFolded(table: Table): Promise<void> {
  const { db } = table;
  const entry = await readCapture(db, table);
  if (!entry?.published) return;
  const isNew = isBeyond(entry.definition.growth, entry.copiedTo);
  const pending = `EXISTS (SELECT FROM ${marksTable(table)}) OR EXISTS (SELECT FROM ${table.sql} WHERE ${isNew})`;
  if ((await db.holds(pending)) || (await coverageOf(db, table)) === "gap")
    throw pendingError(table, "become read-only");
}

/** Removes the triggers and the marks. The views that read them must be gone. */
export async function removeCapture(db: Database, owner: Owner): Promise<void> {
  if (!(await readCapture(db, owner))) return;
  await dropThawing(db, owner);
  await dropFunctions(db, owner, `${MARKING}|pending|offer`);
  await db.run(`DROP TABLE IF EXISTS ${marksTable(owner)}`);
  for (const name of ["captures", "removals"])
    await db.run(`DELETE FROM tierline.${name} WHERE table_id = $1`, [owner.tableId]);
}
