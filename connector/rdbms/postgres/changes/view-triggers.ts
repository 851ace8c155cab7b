// The INSTEAD OF triggers by which the view with a table's own name takes plain INSERT, UPDATE and DELETE. The write
// itself runs as the caller, under the caller's search path, as the application's own triggers expect.
import { displayTable, quoteName, quoteText } from "../../../../rewrite/quote.ts";
import type { ColdRows, RowIdentity } from "../../../catalog/manifest.ts";
import { coldRowCondition } from "../session/conditions.ts";
import { helper } from "../session/names.ts";
import { columnOf, type Table } from "../source/describe.ts";
import { readOnlyError } from "../source/guard.ts";
import { blindWriteTrigger } from "./blind-writes.ts";
import { indexLeaders } from "./identity.ts";
import { IS } from "./mark-triggers.ts";
import { holdRows, ofRemovals } from "./objects.ts";
import { createHeapFunction } from "./owner-rights.ts";
import { createFunction, plpgsql } from "./routines.ts";
import { columnsOf, permitOf, putBack, restoreFunction, THAW_VARIABLES, type Thawable } from "./thaw.ts";

/** What the triggers must know of the table. */
export interface WrittenView {
  readonly table: Table;
  readonly names: readonly string[];
  readonly identity: RowIdentity;
  /** The rows that are read-only, if any are. */
  readonly guarded: ColdRows | undefined;
  readonly thawable: Thawable | undefined;
}

/** These settings carry the place of a row from the first trigger to the second, where its identity does not single it out. */
const PLACE = { relation: "tierline.row_relation", address: "tierline.row_address" };

const NOTE_PLACE = `PERFORM set_config('${PLACE.relation}', tl.relation::text, true), set_config('${PLACE.address}', tl.address::text, true);`;

/** Under a deferrable key, two rows may share an identity until the transaction ends. */
const isSingledOut = async ({ table: { db, sql }, identity }: WrittenView): Promise<boolean> =>
  identity.unique &&
  !(await db.holds("EXISTS (SELECT FROM pg_index WHERE indrelid = $1::regclass AND NOT indimmediate)", [sql]));

const hasIdentityOf = ({ identity }: WrittenView, row: string) =>
  identity.columns.map((name) => `heap.${quoteName(name)} ${IS} ${row}.${quoteName(name)}`).join(" AND ");

/**
 * Finds, thaws and locks the row that the view gave as $1, and says whether it is still there. $2 is true for a DELETE.
 * $3 is the count of removals that the statement's snapshot saw, if the source table lacked the row in that snapshot.
 */
async function lockRow(view: WrittenView): Promise<string> {
  const { table, names, identity, guarded, thawable } = view;
  const shown = displayTable(table.table);
  const [present, given] = [`ROW(${columnsOf("heap", names)})`, `ROW(${columnsOf("($1)", names)})`];
  const isSame = `(record_image_eq(${present}, ${given}) OR ${present}::text = ${given}::text)`;
  const changed = `RAISE serialization_failure USING MESSAGE = 'could not serialize access due to concurrent update',
    HINT = ${quoteText(`Retry the transaction, or write to ${shown} through Tierline's gateway, where a statement goes on with the newer row.`)};`;
  const locking = (select: string) => `IF $2 THEN ${select} FOR UPDATE; ELSE ${select} FOR NO KEY UPDATE; END IF;`;
  const refusal = guarded ? `IF ${await coldRowCondition(guarded, "($1)")} THEN ${readOnlyError(table)} END IF;` : "";
  const arrays = identity.columns.map((name) => `ARRAY[($1).${quoteName(name)}::${columnOf(table, name).base}]`);
  const restore = `PERFORM ${restoreFunction(table)}(${permitOf(table)}, ${arrays.length > 0 ? arrays : "true"});`;
  const ifReclaimed = async (statements: (thawed: Thawable) => string) =>
    thawable ? `IF ${await coldRowCondition(thawable.reclaimed, "($1)")} THEN ${statements(thawable)} END IF;` : "";
  if (identity.unique) {
    const isSingle = await isSingledOut(view);
    const lock = locking(`SELECT ${isSame}, heap.xmin = pg_current_xact_id_if_assigned()::xid, heap.tableoid, heap.ctid
                          INTO tl.is_same, tl.is_own, tl.relation, tl.address
                          FROM ${table.sql} heap WHERE ${hasIdentityOf(view, "($1)")} ${isSingle ? "" : "ORDER BY 1 DESC LIMIT 1"}`);
    // The row came from the files. Unless rows have been removed since, whoever thawed it meanwhile has left a claim.
    const thaw = (thawed: Thawable) => `
      IF ${holdRows(table)} = $3 THEN ${putBack(thawed, `absent (${names.map(quoteName)}) AS (SELECT ${columnsOf("($1)", names)})`, "byView")}
      ELSE ${restore} END IF;`;
    return `${refusal} ${await ifReclaimed(thaw)} ${lock}
      IF NOT FOUND THEN RETURN false; END IF;
      IF tl.is_same THEN ${isSingle ? "" : NOTE_PLACE} RETURN true; END IF;
      IF tl.is_own THEN
        RAISE triggered_data_change_violation USING MESSAGE = ${quoteText(`a row of ${shown} was already changed by this statement, or by its triggers`)},
          HINT = 'Let the statement match each row once, or send it through Tierline''s gateway.';
      END IF;
      ${changed}`;
  }
  const indexed = new Set([...identity.columns, ...(await indexLeaders(table))]);
  const narrowed = names
    .filter((name) => indexed.has(name) && columnOf(table, name).type.kind !== "verbatim")
    .map(quoteName)
    .map((name) => `(heap.${name} = ($1).${name} OR heap.${name} IS NULL AND ($1).${name} IS NULL)`);
  // Rows with the same values are interchangeable, so any one of them will do.
  return `${refusal} ${await ifReclaimed(() => restore)}
    ${locking(`SELECT heap.tableoid, heap.ctid INTO tl.relation, tl.address FROM ${table.sql} heap WHERE ${[...narrowed, isSame].join(" AND ")} LIMIT 1`)}
    IF NOT FOUND THEN ${changed} END IF;
    ${NOTE_PLACE}
    RETURN true;`;
}

/** This trigger is STABLE, so it reads in the snapshot of the statement that fired it. */
async function findRow(view: WrittenView): Promise<string> {
  const { table, thawable, identity } = view;
  const seen =
    thawable && identity.unique
      ? `IF ${await coldRowCondition(thawable.reclaimed, "OLD")} THEN
           IF NOT EXISTS (SELECT FROM ${table.sql} heap WHERE ${hasIdentityOf(view, "OLD")}) THEN tl.removals := ${ofRemovals(table, "count")}; END IF;
         END IF;`
      : "";
  return `${seen}
    IF NOT ${helper(table, "lock_row")}(OLD, TG_OP = 'DELETE', tl.removals) THEN RETURN NULL; END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;`;
}

const joined = (items: readonly string[]) => `pg_catalog.array_to_string(ARRAY[${items}]::pg_catalog.text[], ', ')`;
const concat = (...items: string[]) => `pg_catalog.concat(${items})`;

/** The bodies of the triggers that write. A statement names only what the caller has the right to name. */
async function writes(view: WrittenView) {
  const { table, names } = view;
  const { db, sql } = table;
  const filled = await db.texts(
    "SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND (attidentity <> '' OR attgenerated <> '')",
    [sql],
  );
  const may = (privilege: string, name?: string) =>
    name === undefined
      ? `pg_catalog.has_table_privilege(${quoteText(sql)}::pg_catalog.regclass, '${privilege}')`
      : `pg_catalog.has_column_privilege(${quoteText(sql)}::pg_catalog.regclass, ${quoteText(name)}, '${privilege}')`;
  const when = (condition: string, text: string) => `CASE WHEN ${condition} THEN ${quoteText(text)} END`;
  const all = columnsOf("heap", names).join(", ");
  const readable = names.map(
    (name) =>
      `coalesce(${when(may("SELECT", name), `heap.${quoteName(name)}`)}, ${quoteText(`($1).${quoteName(name)}`)})`,
  );
  const returning = `' RETURNING ', CASE WHEN ${may("SELECT")} THEN ${quoteText(all)} ELSE ${joined(readable)} END`;
  const isSingle = await isSingledOut(view);
  const isThisRow = (row: string) =>
    isSingle
      ? hasIdentityOf(view, row)
      : `heap.tableoid ${IS} pg_catalog.current_setting('${PLACE.relation}')::pg_catalog.oid
         AND heap.ctid ${IS} pg_catalog.current_setting('${PLACE.address}')::pg_catalog.tid`;
  const returnIfWritten = (row: string) =>
    `GET DIAGNOSTICS written = ROW_COUNT; IF tl.written ${IS} 0 THEN RETURN NULL; END IF; RETURN ${row};`;

  // The view gives an identity or generated column no default, so a null there means that it was left out.
  const isNull = (name: string) => `pg_catalog.num_nulls(NEW.${quoteName(name)}) ${IS} 1`;
  const isGiven = (name: string) => (filled.includes(name) ? `NOT ${isNull(name)}` : may("INSERT", name));
  const usual = names.filter((name) => !filled.includes(name));
  const listed = (prefix: string) => joined(names.map((name) => when(isGiven(name), `${prefix}${quoteName(name)}`)));
  const usualRow =
    usual.length > 0 ? `(${usual.map(quoteName)}) VALUES (${columnsOf("NEW", usual)})` : "DEFAULT VALUES";
  const insert = `
    IF ${[may("INSERT"), may("SELECT"), ...filled.map(isNull)].join(" AND ")} THEN
      INSERT INTO ${sql} AS heap ${usualRow} RETURNING ${all} INTO NEW;
    ELSE
      EXECUTE ${concat(quoteText(`INSERT INTO ${sql} AS heap (`), listed(""), "') VALUES ('", listed("($1)."), "')'", returning)} INTO NEW USING NEW;
    END IF; ${returnIfWritten("NEW")}`;

  // Only the columns that change are set, for column privileges and for triggers with UPDATE OF.
  const assignment = (name: string) => `${quoteName(name)} = ($1).${quoteName(name)}`;
  const differs = (name: string) =>
    `NOT pg_catalog.record_image_eq(ROW(OLD.${quoteName(name)}), ROW(NEW.${quoteName(name)}))`;
  const watched = await db.texts(
    "SELECT attname FROM pg_trigger JOIN pg_attribute ON attrelid = tgrelid AND attnum = ANY (tgattr) WHERE tgrelid = $1::regclass",
    [sql],
  );
  const harmless = usual.toSorted((left, right) => Number(watched.includes(left)) - Number(watched.includes(right)));
  const unchanged = `coalesce(${[...harmless.map((name) => when(may("UPDATE", name), assignment(name))), quoteText(assignment(names[0] ?? ""))]})`;
  const update = `
    tl.assignments := ${joined(names.map((name) => when(differs(name), assignment(name))))};
    IF tl.assignments ${IS} '' THEN tl.assignments := ${unchanged}; END IF;
    EXECUTE ${concat(quoteText(`UPDATE ${sql} heap SET `), "tl.assignments", quoteText(` WHERE ${isThisRow("($2)")}`), returning)} INTO NEW USING NEW, OLD;
    ${returnIfWritten("NEW")}`;
  return { insert, update, delete: `DELETE FROM ${sql} heap WHERE ${isThisRow("OLD")}; ${returnIfWritten("OLD")}` };
}

/** Makes the triggers' functions, within the caller's transaction. They name no view, so they outlive a change of it. */
export async function createWriteFunctions(view: WrittenView): Promise<void> {
  const { table } = view;
  const create = (role: string, definition: string) =>
    createFunction(table.db, `${helper(table, role)}()`, `RETURNS trigger ${definition}`);
  const variables = `${THAW_VARIABLES} is_same boolean; is_own boolean; relation oid; address tid;`;
  await createHeapFunction(table, {
    signature: `${helper(table, "lock_row")}(anyelement, boolean, bigint)`,
    returns: "boolean SET extra_float_digits = 3",
    statements: await lockRow(view),
    declarations: variables,
    plans: view.identity.unique ? "generic" : "custom",
    isInner: true,
  });
  await createHeapFunction(table, {
    signature: `${helper(table, "view_find")}()`,
    returns: "trigger STABLE",
    statements: await findRow(view),
    declarations: "removals bigint;",
  });
  for (const [event, body] of Object.entries(await writes(view)))
    await create(`view_${event}`, plpgsql(body, "written pg_catalog.int8; assignments pg_catalog.text;"));
  await create("view_blind", blindWriteTrigger(table));
}

/** Triggers fire in the order of their names, so the row is found before it is written. */
export const writeTriggers = (owner: Pick<Table, "table" | "tableId">, view: string): string =>
  [["find", "UPDATE OR DELETE"], ...["insert", "update", "delete"].map((event) => [`write_${event}`, event])]
    .map(
      ([name = "", events]) => `CREATE OR REPLACE TRIGGER tierline_${name} INSTEAD OF ${events} ON ${view}
        FOR EACH ROW EXECUTE FUNCTION ${helper(owner, `view_${name.replace("write_", "")}`)}()`,
    )
    .concat(
      `CREATE OR REPLACE TRIGGER tierline_write_blind BEFORE UPDATE OR DELETE ON ${view} EXECUTE FUNCTION ${helper(owner, "view_blind")}()`,
    )
    .join(";");
