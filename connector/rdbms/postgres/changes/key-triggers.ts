// BEFORE triggers that thaw the reclaimed rows which a write could meet. Their names sort last, so that they see a row as
// the application's triggers have left it.

import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { quoteName, quoteText } from "../../../../rewrite/quote.ts";
import { ALL_ROWS } from "../../source.ts";
import { coldCondition, coldRowCondition, columnsIn, replaceColumns } from "../session/conditions.ts";
import { foreignTable, helper, helperName } from "../session/names.ts";
import type { Table } from "../source/describe.ts";
import { bindNames } from "./bound-names.ts";
import {
  allKeys,
  type ColdKey,
  type ColdKeys,
  distinctKeys,
  type KeyLink,
  type KeyPart,
  keyHash,
  passedType,
} from "./cold-keys.ts";
import { checkFilterIsSeen, filterTable, mayHaveKey } from "./key-filter.ts";
import { IS, identityOf, kindOf, nearReclaimed, UNNAMED, unlessMoved } from "./mark-triggers.ts";
import { holdRows, MARK, markColumns, marksTable } from "./objects.ts";
import {
  createHeapFunction,
  createOwnersTrigger,
  createSharedFunction,
  FIRST_USER_OID,
  INDEXED_PLANS,
} from "./owner-rights.ts";
import { createTriggerFunction, dropFunctions, listFunctions, plpgsql } from "./routines.ts";
import { createRowFunction, type Row } from "./row-functions.ts";
import { columnsOf, permitOf, restoreFunction, storedView, type Thawable } from "./thaw.ts";

const KEY_ROLES = "(find|link)_\\w+";

const findRole = ({ number }: ColdKey) => `find_${number}`;
const fetchRole = (key: ColdKey) => `${findRole(key)}_rows`;

const keyRoles = (keys: ColdKeys) =>
  allKeys(keys).flatMap((key) => [findRole(key), ...(key.number === keys.identity?.number ? [] : [fetchRole(key)])]);

/**
 * The function that thaws the rows with a value of the key. For nearly every write it ends at the filter. That part stays
 * Tierline's, since another table's trigger calls it, and it leaves the rest to a function of the table's owner.
 */
async function createFindFunction(table: Thawable, key: ColdKey): Promise<void> {
  const { identity, keys, sql } = table;
  const values = key.parts.map((_, index) => `$${index + 1}`);
  const parts = [];
  for (const part of key.parts) parts.push({ ...part, value: await bindNames(table, part.value, part.type) });
  const matches = parts
    .map(({ value, equals, collate }, index) => {
      const equal = `(${value}) ${collate} ${equals} ${values[index]}`;
      return key.matchesNulls ? `(${equal} OR (${value}) IS NULL AND ${values[index]} IS NULL)` : equal;
    })
    .join(" AND ");
  const restore = (arrays: readonly string[]) => `${restoreFunction(table)}(${permitOf(table)}, ${arrays})`;
  const arrays = identity.columns.map((name) => `array_agg(${quoteName(name)})`);
  // No reclaimed row shares a unique value with a source row, such as the one that an upsert has just thawed. A cascade
  // does not count on that, since it would miss rows once the index was dropped.
  const ends = keys.links.flatMap((link) => (link.key.number === key.number ? link.otherEnd : []));
  const isOnlyRow =
    ends.includes("child") || (ends.length === 0 && keys.whole.some(({ number }) => number === key.number));
  const thaw = `
    PERFORM ${holdRows(table)};
    ${isOnlyRow ? `IF EXISTS (SELECT FROM ${sql} WHERE ${matches}) THEN RETURN; END IF;` : ""}
    PERFORM ${restore(arrays.length > 0 ? arrays : ["true"])}
    FROM (SELECT * FROM ${storedView(table)} WHERE ${matches} AND (${coldCondition(table.reclaimed)}) LIMIT tierline.thaw_limit() + 1) met
    HAVING count(*) > 0;`;
  const ownArrays = key.parts.map(({ type }, index) => `ARRAY[${values[index]}::${type}]`);
  const isIdentity = key.number === keys.identity?.number;
  const signature = (role: string) => `${helper(table, role)}(${key.parts.map(passedType)})`;
  if (!isIdentity)
    await createHeapFunction(table, { signature: signature(fetchRole(key)), returns: "void", statements: thaw });
  const body = `
    ${checkFilterIsSeen(table)}
    IF NOT ${mayHaveKey(filterTable(table), key, "tl.hash")} THEN RETURN false; END IF;
    PERFORM ${isIdentity ? restore(ownArrays) : `${helper(table, fetchRole(key))}(${values})`};
    RETURN true;`;
  await createSharedFunction(
    table,
    signature(findRole(key)),
    `RETURNS boolean ${key.matchesNulls ? "" : "STRICT"} SECURITY DEFINER ${INDEXED_PLANS} SET plan_cache_mode = force_generic_plan
     ${plpgsql(body, `hash bigint := ${keyHash(key, values)};`)}`,
  );
}

/** A BEFORE trigger sees no value in a generated column, so its expression stands in for it. */
async function valuesIn(key: ColdKey, row: Row, generated: ReadonlyMap<string, string>) {
  const qualify = (sql: string) => replaceColumns(sql, row);
  const expanded = (sql: string) => replaceColumns(sql, (name) => generated.get(name));
  return Promise.all(key.parts.map(async ({ value }) => `(${await qualify(await expanded(value))})`));
}

/** Two values of these types are equal only if they are the same. */
const EXACT_EQUALITY = ["smallint", "integer", "bigint", "uuid", "date"];

const differ = (left: readonly string[], right: readonly string[]) =>
  `NOT pg_catalog.record_image_eq(ROW(${left}), ROW(${right}))`;

/** The trigger on the table itself. It marks a row in the reclaimed range at once, as a thaw later in the statement must know. */
async function ownTriggers(table: Thawable): Promise<string[]> {
  const { db, sql, identity, keys } = table;
  const expressions = await db.select<{ name: string; value: string }>(
    `SELECT attname AS name, format('CAST(%s AS %s)', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod)) AS value
     FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE attrelid = $1::regclass AND attgenerated <> ''`,
    [sql],
  );
  const generated = new Map(expressions.map(({ name, value }) => [name, value]));
  const checked = distinctKeys([identity.unique ? keys.identity : undefined, ...keys.unique]);
  const find = async (key: ColdKey, row: Row) => {
    const values = await valuesIn(key, row, generated);
    return `${helper(table, findRole(key))}(${key.parts.map((part, index) => `${values[index]}::${passedType(part)}`)})`;
  };
  const isChanged = async (key: ColdKey, before: Row, after: Row) => {
    const [old, now] = [await valuesIn(key, before, generated), await valuesIn(key, after, generated)];
    // PostgreSQL prepares a WHEN clause anew for each statement, and comparing rows would cost a tenth of an update.
    return key.parts.every(({ type }) => EXACT_EQUALITY.includes(type))
      ? old.map((value, index) => `${value} IS DISTINCT FROM ${now[index]}`).join(" OR ")
      : differ(old, now);
  };
  const forEachKey = async (call: (key: ColdKey) => Promise<string>) =>
    `num_nulls(${["true", ...(await Promise.all(checked.map(call)))]})`;
  const returns = "integer VOLATILE";
  await createRowFunction(table, {
    role: "meet",
    rows: 1,
    returns,
    value: (row) => forEachKey((key) => find(key, row)),
  });
  await createRowFunction(table, {
    role: "meet_changed",
    rows: 2,
    returns,
    value: (before, after) =>
      forEachKey(async (key) => `CASE WHEN ${await isChanged(key, before, after)} THEN ${await find(key, after)} END`),
  });
  const inTrigger = (version: string) => (name: string) => `${version}.${quoteName(name)}`;
  const changes = await Promise.all(checked.map((key) => isChanged(key, inTrigger("OLD"), inTrigger("NEW"))));

  const capture = { rows: table.cold, identity, reclaimed: table.reclaimed };
  const restore = (arrays: readonly string[]) =>
    `PERFORM ${restoreFunction(table)}((SELECT permit FROM tierline.thaw_permits WHERE id ${IS} ${quoteText(table.tableId)}), ${arrays});`;
  const markEarly = (row: string) => {
    if (identity.columns.length === 0)
      return `IF ${kindOf(table, row)} ${IS} ${UNNAMED} THEN ${restore(["true"])} END IF;`;
    const values = identityOf(table, capture, row);
    return `IF ${kindOf(table, row)} ${IS} ${MARK.inReclaimed} THEN
      PERFORM ${holdRows(table)};
      ${identity.unique ? "" : restore(values.map((value) => `ARRAY[${value}]`))}
      INSERT INTO ${marksTable(table)} (kind, ${markColumns(identity)}) VALUES (${MARK.inReclaimed}, ${values});
    END IF;`;
  };
  const bodies = {
    insert: `${unlessMoved(table, "NEW")} met := ${helper(table, "meet")}(NEW); ${markEarly("NEW")} RETURN NEW;`,
    update: `${markEarly("OLD")} met := ${helper(table, "meet_changed")}(OLD, NEW); ${markEarly("NEW")} RETURN NEW;`,
    delete: `${unlessMoved(table, "OLD")} ${markEarly("OLD")} RETURN OLD;`,
  };
  // Where any cold row may share its identity with a reclaimed one, so may a row that a later offload makes cold.
  const near = nearReclaimed(capture) === table.reclaimed ? table.reclaimed : ALL_ROWS;
  const isNear = { OLD: await coldRowCondition(near, "OLD"), NEW: await coldRowCondition(near, "NEW") };
  const usesGenerated = (await columnsIn(coldCondition(near))).some((name) => generated.has(name));
  const conditions = {
    insert: checked.length > 0 || usesGenerated ? "true" : isNear.NEW,
    update: usesGenerated ? "true" : [isNear.OLD, isNear.NEW, ...changes].join(" OR "),
    delete: isNear.OLD,
  };
  const statements: string[] = [];
  for (const event of ["insert", "update", "delete"] as const) {
    const [name, routine] = [quoteName(`~tierline_thaw_${event}`), `${helper(table, `before_${event}`)}()`];
    await createOwnersTrigger(table, routine, plpgsql(bodies[event], "met pg_catalog.int4;"));
    const when = conditions[event] === "true" ? "" : `WHEN (${conditions[event]})`;
    statements.push(`CREATE OR REPLACE TRIGGER ${name} BEFORE ${event} ON ${sql} FOR EACH ROW ${when} EXECUTE FUNCTION ${routine};
                     ALTER TABLE ${sql} ENABLE ALWAYS TRIGGER ${name}`);
  }
  return statements;
}

const digest = (value: unknown) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);

/** A constraint's oid would not outlive a restore, nor the name of its table a cutover. */
const linkRole = ({ key, foreignKey, otherEnd }: KeyLink) =>
  `link_${digest([foreignKey.name, otherEnd, key.number, foreignKey.child.replace(/_hot("?)$/, "$1")])}`;

/** Whether the table has the functions of just these keys. */
export async function coversKeys(table: Table, keys: ColdKeys): Promise<boolean> {
  const wanted = [...keyRoles(keys), ...keys.links.map(linkRole)].map((role) => helperName(table, role));
  const present = await listFunctions(table.db, table, KEY_ROLES);
  return isDeepStrictEqual(new Set(wanted), new Set(present));
}

/** SQL for the values of one end of a foreign key, as texts, whatever its columns are now called. Null if the key is gone. */
export const LINKED_VALUES_FUNCTION = `
  CREATE OR REPLACE FUNCTION tierline.linked_values(child regclass, name name, is_child boolean, item anyelement) RETURNS text[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET DateStyle = 'ISO' SET extra_float_digits = 3 AS $$
  DECLARE list text; result text[];
  BEGIN
    SELECT string_agg(format(CASE WHEN atttypid < ${FIRST_USER_OID} THEN '($1).%I::text'
                                  ELSE 'CASE num_nulls(($1).%1$I) WHEN 0 THEN concat(($1).%1$I) END' END, attname), ', ' ORDER BY place) INTO list
    FROM pg_constraint, unnest(CASE WHEN is_child THEN conkey ELSE confkey END) WITH ORDINALITY listed (number, place), pg_attribute
    WHERE conrelid = child AND conname = name AND attrelid = CASE WHEN is_child THEN conrelid ELSE confrelid END AND attnum = number;
    IF list IS NOT NULL THEN EXECUTE format('SELECT ARRAY[%s]', list) INTO result USING item; END IF;
    RETURN result;
  END $$`;

/**
 * The trigger at the other end of a foreign key. That table is not Tierline's, so nothing here may keep its columns from
 * changing: the trigger has no WHEN clause, and its function looks the columns up if their names no longer fit.
 */
async function linkTrigger(table: Thawable, link: KeyLink) {
  const [{ db }, { key, foreignKey, otherEnd }] = [table, link];
  const isChild = otherEnd === "child";
  const [other, names] = isChild
    ? [foreignKey.child, foreignKey.childColumns]
    : [foreignKey.parent, foreignKey.parentColumns];
  const role = linkRole(link);
  const variables = (row: string) => key.parts.map((_, index) => `${row}_${index + 1}`);
  // A user's type may be renamed, so it is named by a column that has it.
  const typeOf = (part: KeyPart) =>
    part.type.includes(".") &&
    table.columns.some(({ name, declared }) => quoteName(name) === part.value && declared === part.type)
      ? `${foreignTable(table)}.${part.value}%TYPE`
      : passedType(part);
  const declarations = ["old", "new"].flatMap((row) =>
    key.parts.map((part, index) => `${variables(row)[index]} ${typeOf(part)};`),
  );
  const assign = (values: (row: string) => string[]) =>
    ["old", "new"].flatMap((row) => variables(row).map((name, index) => `${name} := ${values(row)[index]};`)).join(" ");
  const lookedUp = (row: string) =>
    key.parts.map(
      (_, index) =>
        `(tierline.linked_values(${isChild ? "coalesce(pg_partition_root(TG_RELID), TG_RELID)" : `to_regclass(${quoteText(foreignKey.child)})`},
                                 ${quoteText(foreignKey.name)}, ${isChild}, ${row}))[${index + 1}]`,
    );
  // With a null beside it, a domain's value has the base type.
  const needsUsersCast = columnsOf("new", names).map((column, index) => {
    const type = `pg_typeof(coalesce(${column}, NULL))`;
    return `${type}::oid >= ${FIRST_USER_OID} AND ${type} <> pg_typeof(${variables("new")[index]})`;
  });
  const result = "CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END";
  const body = `
    ${isChild ? "" : unlessMoved(table, result)}
    BEGIN
      IF ${needsUsersCast.join(" OR ")} THEN RAISE datatype_mismatch; END IF;
      ${assign((row) => columnsOf(row, names))}
    EXCEPTION WHEN undefined_column OR datatype_mismatch THEN ${assign(lookedUp)}
    END;
    IF ${differ(variables("old"), variables("new"))} THEN
      met := ${helper(table, findRole(key))}(${variables(isChild ? "new" : "old")});
    END IF;
    RETURN ${result};`;
  const routine = `${helper(table, role)}()`;
  const definition = `SECURITY DEFINER SET search_path = pg_catalog, pg_temp ${plpgsql(body, `met boolean; ${declarations.join(" ")}`)}`;
  await createTriggerFunction(db, routine, other, definition);
  // A row may refer to a later one of the same statement, as in a recall, and that one must not be thawed. So a key to the
  // table itself waits for the statement's end, under a name that sorts before PostgreSQL's own check.
  const [prefix, timing] = isChild && foreignKey.child === foreignKey.parent ? ["!", "AFTER"] : ["~", "BEFORE"];
  const name = quoteName(`${prefix}tierline_${table.tableId.slice(-8)}_${role}`);
  const [state] = await db.select<{ present: boolean; allowed: boolean; owned: boolean }>(
    `SELECT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgfoid = $2::regprocedure AND tgenabled <> 'D') AS present,
            has_table_privilege(oid, 'TRIGGER') AS allowed, pg_has_role(relowner, 'USAGE') AS owned FROM pg_class WHERE oid = $1::regclass`,
    [other, routine],
  );
  if (state?.allowed && !state.present) {
    await db.run(
      `CREATE OR REPLACE TRIGGER ${name} ${timing} UPDATE OR ${isChild ? "INSERT" : "DELETE"} ON ${other} FOR EACH ROW EXECUTE FUNCTION ${routine}`,
    );
    // A row that is thawed in replica mode still needs the row that it refers to, or a dump could not be restored.
    if (isChild && state.owned) await db.run(`ALTER TABLE ${other} ENABLE ALWAYS TRIGGER ${name}`);
  }
  return role;
}

/** Makes the triggers follow the table's keys, within the caller's transaction. It locks a table only if its triggers change. */
export async function createKeyTriggers(table: Thawable): Promise<void> {
  const { db, keys, tableId } = table;
  const roles = keyRoles(keys);
  for (const key of allKeys(keys)) await createFindFunction(table, key);
  const statements = (await ownTriggers(table)).join(";");
  const isCurrent = await db.holds(
    `(SELECT key_triggers = $2 FROM tierline.captures WHERE table_id = $1)
     AND (SELECT count(*) = 3 FROM pg_trigger WHERE tgrelid = $3::regclass AND starts_with(tgname, '~tierline_thaw_') AND tgenabled = 'A')`,
    [tableId, digest(statements.replaceAll(table.sql, "")), table.sql],
  );
  if (!isCurrent) {
    await db.holdOffMaintenance(table.sql);
    await db.run(statements);
    await db.run("UPDATE tierline.captures SET key_triggers = $2 WHERE table_id = $1", [
      tableId,
      digest(statements.replaceAll(table.sql, "")),
    ]);
  }
  for (const link of keys.links) roles.push(await linkTrigger(table, link));
  await dropFunctions(
    db,
    table,
    KEY_ROLES,
    roles.map((role) => helperName(table, role)),
  );
}
