// What a write to a reclaimed row goes through: the views that find such rows, and the functions that thaw them.
import { quoteName, quoteTable, quoteText } from "../../../../rewrite/quote.ts";
import type { Manifest, Offloaded, RowIdentity } from "../../../catalog/manifest.ts";
import { withBoundNames } from "../changes/bound-names.ts";
import { dropThawing, shapeClaims } from "../changes/capture.ts";
import { allKeys, type ColdKey, keyHash, passedType, readColdKeys } from "../changes/cold-keys.ts";
import { chooseIdentity } from "../changes/identity.ts";
import {
  announceFill,
  checkFilterIsSeen,
  completeFilters,
  filterTable,
  hasFilter,
  mayHaveKey,
} from "../changes/key-filter.ts";
import { createKeyTriggers } from "../changes/key-triggers.ts";
import { createFunction, dropFunctions, plpgsql } from "../changes/routines.ts";
import {
  createRestoreFunction,
  identityArrays,
  permitOf,
  restoreFunction,
  storedView,
  type Thawable,
} from "../changes/thaw.ts";
import { createWriteFunctions, writeTriggers } from "../changes/view-triggers.ts";
import { coldCondition, columnsIn } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { columnDefinition, namesOf } from "../session/declare.ts";
import { stripPrivileges } from "../session/grants.ts";
import { isCutOver, type Published } from "../session/heap.ts";
import { foreignTable, helper, helperName, lookupTable, type Owner, SCHEMA } from "../session/names.ts";
import { versionedKeyCondition } from "../session/request-keys.ts";
import { describeTable, type Table } from "../source/describe.ts";
import { readOnlyError } from "../source/guard.ts";
import type { Attachment } from "./attachments.ts";
import { coldList, filesQuery, readerChecks } from "./hybrid-view.ts";

const ROLES = ["reclaimed", "stored", "seen_keys"];

async function describeThawable(table: Table, manifest: Manifest, content: Offloaded): Promise<Thawable | undefined> {
  const { identity } = content;
  if (!identity || !content.reclaimed) return undefined;
  const keys = await readColdKeys(table, identity, manifest.columns);
  const [cold, reclaimed] = [await withBoundNames(table, content.cold), await withBoundNames(table, content.reclaimed)];
  return { ...table, identity, cold, reclaimed, stored: namesOf(manifest.columns), keys };
}

/**
 * Gives each of the table's keys its filter, and then runs the work that takes the caller's locks. New keys are announced
 * last: a thaw waits for that with the views locked, and would keep them from the work.
 */
export async function withFilters(db: Database, manifest: Manifest, work: () => Promise<void>): Promise<void> {
  const { content } = manifest;
  if (content.kind !== "offloaded" || !content.identity || !content.reclaimed) return work();
  const keys = await readColdKeys(await describeTable(db, manifest), content.identity, manifest.columns);
  const hasFilled = await completeFilters(db, manifest, content, keys);
  await work();
  if (hasFilled) await announceFill(db, manifest);
}

/** Makes a new unique index or foreign key hold across both tiers. Unlike a publish, it locks no view. */
export const followKeys = (db: Database, manifest: Manifest, content: Offloaded): Promise<void> =>
  withFilters(db, manifest, async () => {
    const thawable = await describeThawable(await describeTable(db, manifest), manifest, content);
    if (thawable) await createKeyTriggers(thawable);
  });

async function createView(db: Database, name: string, query: string, readers?: "PUBLIC", options = ""): Promise<void> {
  await db.run(`CREATE VIEW ${name} ${options} AS ${query}`);
  await stripPrivileges(db, name);
  if (readers) await db.run(`GRANT SELECT ON ${name} TO ${readers}`);
}

/** A second foreign table asks the connector for no estimates, so that planning a write to hot rows never needs it. */
async function createLookupTable(db: Database, manifest: Published): Promise<void> {
  const check = await db.text(
    "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = $1::regclass AND conname = 'cold'",
    [foreignTable(manifest)],
  );
  await db.run(`
    CREATE FOREIGN TABLE ${lookupTable(manifest)} (${manifest.columns.map(columnDefinition).join(", ")}, CONSTRAINT cold ${check})
    SERVER tierline OPTIONS (schema_name 'tierline', table_name ${quoteText(manifest.version)}, use_remote_estimate 'false')`);
  await stripPrivileges(db, lookupTable(manifest));
}

async function createViews(db: Database, manifest: Published, content: Offloaded): Promise<void> {
  const [{ security }, { identity, reclaimed }] = [manifest, content];
  await createLookupTable(db, manifest);
  const rows = `${filesQuery(manifest, content, lookupTable(manifest))} AND ${!identity || reclaimed !== undefined}`;
  const query = `${rows} AND ${readerChecks(manifest, { appliesPolicies: true })}`;
  await createView(
    db,
    helper(manifest, "reclaimed"),
    security?.overFiles(query) ?? query,
    "PUBLIC",
    security && "WITH (security_barrier)",
  );
  if (!identity || !reclaimed) return;
  const isVisible = `tierline.visible(${quoteText(manifest.version)})`;
  await createView(
    db,
    storedView(manifest),
    `SELECT ${coldList(manifest)} FROM ${lookupTable(manifest)} WHERE ${versionedKeyCondition(manifest, "ctid")} AND ${isVisible}`,
  );
  await createView(
    db,
    helper(manifest, "seen_keys"),
    `SELECT * FROM ${filterTable(manifest)} WHERE ${mayReadKeys(manifest)}`,
    "PUBLIC",
  );
}

const mayReadKeys = ({ heap }: Published) =>
  `has_table_privilege(${quoteText(heap)}::regclass, 'SELECT') AND NOT row_security_active(${quoteText(heap)}::regclass)`;

/**
 * PL/pgSQL that ends a thaw of hot rows before it needs a permit or the filter. Rows outside the reclaimed range cannot
 * leave the heap before a publish, which waits for the caller.
 */
function unlessHot(table: Thawable): string {
  const { identity, reclaimed } = table;
  const { boundary, predicates, all } = reclaimed;
  const place = all || predicates.length > 0 ? -1 : identity.columns.indexOf(boundary?.column ?? "");
  const type = identityArrays(table, identity)[place] ?? "";
  if (boundary && /^(integer|bigint|date|timestamp without time zone)\[\]$/.test(type))
    return `IF ${quoteText(boundary.below)} <= ALL ($${place + 1}) THEN RETURN 0; END IF;`;
  if (!identity.unique || all) return "";
  const isGiven = identity.columns.map((name, index) => `${quoteName(name)} = ($${index + 1})[1]`).join(" AND ");
  const heap = `${quoteText(table.sql)}::regclass`;
  return `IF cardinality($1) = 1 AND has_table_privilege(${heap}, 'SELECT') AND NOT row_security_active(${heap}) THEN
    PERFORM FROM ${table.sql} WHERE ${isGiven} AND (${coldCondition(reclaimed)}) IS NOT TRUE;
    IF FOUND THEN RETURN 0; END IF;
  END IF;`;
}

/** The function by which a caller thaws identities before it writes. Its arguments are named for the identity's columns. */
function createThawFunction(table: Table, identity: RowIdentity, content: Offloaded, thawable?: Thawable) {
  const types = identityArrays(table, identity);
  const parameters = types.map(
    (type, index) => `${identity.columns[index] === undefined ? "" : quoteName(identity.columns[index])} ${type}`,
  );
  const restore = `RETURN ${restoreFunction(table)}(${permitOf(table)}, ${types.map((_, index) => `$${index + 1}`)});`;
  const thaw = thawable ? `${unlessHot(thawable)} ${restore}` : "RETURN 0;";
  const body = content.identity ? thaw : readOnlyError(table);
  const definition = `RETURNS bigint STRICT SET search_path = pg_catalog, pg_temp ${plpgsql(body)}`;
  return createFunction(table.db, `${helper(table, "thaw")}(${types})`, definition, "PUBLIC", parameters);
}

/** Says, without the connector, whether a reclaimed row may have the values that a JSON object gives some columns. */
async function createFilterFunction(db: Database, manifest: Published, content: Offloaded, keys: readonly ColdKey[]) {
  const tests: string[] = [];
  for (const key of keys) {
    const names = await columnsIn(key.parts.map(({ value }) => value).join(", "));
    const isPlain = key.parts.every(({ value }, index) =>
      [names[index], quoteName(names[index] ?? "")].includes(value),
    );
    if (!isPlain) continue;
    const texts = names.map((name) => `($1 ->> ${quoteText(name)})`);
    const values = key.parts.map((part, index) => `${texts[index]}::${passedType(part)}`);
    tests.push(`IF num_nulls(${texts}) = 0 THEN
      tl.hash := ${keyHash(key, values)};
      IF NOT ${mayHaveKey(helper(manifest, "seen_keys"), key, "tl.hash")} AND ${hasFilter(helper(manifest, "seen_keys"), key)} THEN RETURN false; END IF;
    END IF;`);
  }
  // A value that is not of its column's type is for the statement itself to judge. A snapshot that is older than the
  // filter's keys may already lack their rows, as a truncated partition is empty in every snapshot.
  const search = `IF NOT (${mayReadKeys(manifest)}) THEN RETURN true; END IF; ${checkFilterIsSeen(manifest)}
    ${tests.join(" ")} RETURN true;
    EXCEPTION WHEN data_exception OR serialization_failure THEN RETURN true;`;
  const body = !content.identity ? "RETURN true;" : content.reclaimed ? search : "RETURN false;";
  const definition = `RETURNS boolean STABLE SET search_path = pg_catalog, pg_temp ${plpgsql(body, "hash bigint;")}`;
  await createFunction(db, `${helper(manifest, "may_be_cold")}(jsonb)`, definition, "PUBLIC");
}

/** Puts the INSTEAD OF triggers on the view with the table's own name. A publish has made their functions. */
export const createWriteTriggers = (db: Database, owner: Owner): Promise<void> =>
  db.run(writeTriggers(owner, quoteTable(owner.table)));

async function dropViews(db: Database, owner: Owner): Promise<void> {
  await db.run(`
    DROP VIEW IF EXISTS ${ROLES.map((role) => helper(owner, role)).join(", ")};
    DROP FOREIGN TABLE IF EXISTS ${lookupTable(owner)}`);
  await dropFunctions(db, owner, "thaw|may_be_cold");
}

async function publish(db: Database, manifest: Published): Promise<void> {
  const { content } = manifest;
  if (content.kind !== "offloaded") return;
  await dropViews(db, manifest);
  const hasOwnView = await isCutOver(db, manifest.table);
  if (!hasOwnView) await dropFunctions(db, manifest, VIEW_FUNCTIONS);
  if (!(content.identity && content.reclaimed)) await dropThawing(db, manifest);
  if (!hasOwnView && !(content.identity && content.reclaimed)) return;

  const table = await describeTable(db, manifest);
  const thawable = await describeThawable(table, manifest, content);
  const identity = content.identity ?? (await chooseIdentity(table, content.cold.boundary?.column));
  await createViews(db, manifest, content);
  if (thawable) {
    await shapeClaims(table, identity);
    await createRestoreFunction(thawable);
    await createKeyTriggers(thawable);
  }
  await createThawFunction(table, identity, content, thawable);
  await createFilterFunction(db, manifest, content, thawable ? allKeys(thawable.keys) : []);
  if (!hasOwnView) return;
  const guarded = content.identity ? undefined : content.cold;
  await createWriteFunctions({ table, names: namesOf(manifest.columns), identity, guarded, thawable });
  if (await db.holds(LACKS_BLIND_TRIGGER, [quoteTable(manifest.table)])) await createWriteTriggers(db, manifest);
}

/** True of a view that got its triggers before format 6. */
const LACKS_BLIND_TRIGGER = `(
  SELECT bool_or(tgname = 'tierline_find') AND NOT bool_or(tgname = 'tierline_write_blind') FROM pg_trigger WHERE tgrelid = to_regclass($1))`;

const VIEW_FUNCTIONS = "lock_row|view_(find|blind|insert|update|delete)";

export const THAW_VIEWS: Attachment = {
  views: async (_, owner) => ROLES.slice(0, 2).map((role) => ({ schema: SCHEMA, name: helperName(owner, role) })),
  publish,
  async drop(db, owner) {
    await dropViews(db, owner);
    await dropFunctions(db, owner, VIEW_FUNCTIONS);
  },
};
