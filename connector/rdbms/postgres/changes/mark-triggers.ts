// The triggers that mark writes. They are on the path of every write, so they do without a fixed search path, which would
// cost as much as the mark itself, and name everything in full.

import { displayTable, quoteText } from "../../../../rewrite/quote.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import { NO_ROWS } from "../../source.ts";
import { coldCondition, coldRowCondition } from "../session/conditions.ts";
import { FAMILY } from "../session/family.ts";
import { helper, type Owner } from "../session/names.ts";
import { columnOf, type Table } from "../source/describe.ts";
import { refusal } from "../source/guard.ts";
import { withBoundNames } from "./bound-names.ts";
import { TRUNCATE_TRIGGER } from "./coverage.ts";
import { addMark, type Capture, claimsTable, holdRows, isBeyond, MARK, markColumns, marksTable } from "./objects.ts";
import { createOwnersTrigger, createSharedFunction, shareWithOwner } from "./owner-rights.ts";
import { createTriggerFunction, plpgsql } from "./routines.ts";
import { createRowFunction, isAmong, type Row } from "./row-functions.ts";

const ROW_EVENTS = { insert: ["NEW"], update: ["OLD", "NEW"], delete: ["OLD"] } as const;

export const IS = "OPERATOR(pg_catalog.=)";

/** The kind of a row that is in the reclaimed range but has no identity. No mark has this kind. */
export const UNNAMED = `'x'::pg_catalog."char"`;

/** Ends a trigger's function for the rows that Tierline itself moves. The first test is all that other writers pay. */
export const unlessMoved = ({ tableId }: Owner, result: string): string => `
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved(${quoteText(tableId)}) THEN RETURN ${result}; END IF;
  END IF;`;

/** SQL for the identity of a row of the table, such as NEW. */
export const identityOf = (table: Table, { identity }: Capture, row: string): string[] =>
  markColumns(identity).map((column) => `${helper(table, column)}(${row})`);

export const kindOf = (table: Table, row: string): string => `${helper(table, "kind")}(${row})`;

/** The rows whose identity a reclaimed row may share. Rows with one value of the offload key lie on one side of a boundary. */
export function nearReclaimed({ identity, reclaimed, rows }: Capture): ColdRows | undefined {
  const [key] = identity.columns;
  const keepsGroups = reclaimed?.predicates.length === 0 && reclaimed.boundary?.column === key;
  return !reclaimed || identity.unique || key === undefined || keepsGroups ? reclaimed : rows;
}

async function createAccessors(table: Table, capture: Capture): Promise<void> {
  const { identity, rows, growth, reclaimed } = capture;
  const near = nearReclaimed(capture);
  for (const [index, name] of identity.columns.entries()) {
    const returns = `${columnOf(table, name).base} STABLE`;
    await createRowFunction(table, { role: `k${index + 1}`, rows: 1, returns, value: (row) => row(name) });
  }
  const kind = async (row: Row) => {
    const isNew = growth ? `${row(growth.column)} > ${quoteText(growth.upTo)}` : "false";
    const unnamed = `CASE WHEN ${await isAmong(reclaimed ?? NO_ROWS, row)} THEN ${UNNAMED} ELSE ${MARK.unknown} END`;
    return `CASE WHEN (${await isAmong(rows, row)}) IS NOT TRUE OR ${isNew} THEN NULL
      WHEN ${identity.columns.map((name) => `${row(name)} IS NULL`).join(" OR ") || "true"} THEN ${unnamed}
      WHEN ${await isAmong(near ?? NO_ROWS, row)} THEN ${MARK.inReclaimed} ELSE ${MARK.written} END`;
  };
  await createRowFunction(table, { role: "kind", rows: 1, returns: '"char" STABLE', value: kind });
  // Most writes keep the row's identity and stay clear of reclaimed rows, so that one ordinary mark will do.
  const isPlain = async (before: Row, after: Row) => {
    const conditions = identity.columns.map((name) => `${before(name)} = ${after(name)}`);
    for (const row of [before, after]) conditions.push(`(${await isAmong(near ?? NO_ROWS, row)}) IS NOT TRUE`);
    return conditions.join(" AND ");
  };
  await createRowFunction(table, { role: "plain", rows: 2, returns: "boolean STABLE", value: isPlain });
}

/** Statements that mark one version of the row, whose kind is in the variable of this name. */
function marking(table: Table, capture: Capture, row: string, kind: string): string {
  const shown = displayTable(table.table);
  const [columns, values] = [markColumns(capture.identity), identityOf(table, capture, row)];
  const refuse = refusal(
    `this row of ${shown} lies among reclaimed rows, and has no key by which to tell it from them`,
    `Bring them back with: tierline recall -t ${shown} -x`,
  );
  // A BEFORE trigger has thawed a table that has no identity. Its source now answers for all of its rows.
  const whole = `IF NOT EXISTS (SELECT FROM ${claimsTable(table)}) AND NOT EXISTS (SELECT FROM ${marksTable(table)} mark WHERE mark.kind ${IS} ${MARK.truncated})
    THEN ${refuse} END IF; ${kind} := ${MARK.truncated};`;
  const check = `
    IF ${kind} ${IS} ${MARK.inReclaimed} THEN PERFORM ${holdRows(table)};
    ELSIF ${kind} ${IS} ${UNNAMED} THEN ${columns.length > 0 ? refuse : whole} END IF;`;
  return `${capture.reclaimed ? check : ""}
    INSERT INTO ${marksTable(table)} (${["kind", ...columns].join(", ")}) VALUES (${[kind, ...values].join(", ")});`;
}

/** PL/pgSQL prepares each expression anew in each transaction, and each statement for each row, so the usual path has one of each. */
function rowFunction(table: Table, capture: Capture, event: keyof typeof ROW_EVENTS): string {
  const versions = ROW_EVENTS[event];
  const [row] = versions;
  const [columns, values] = [markColumns(capture.identity), identityOf(table, capture, row)];
  const kind = columns.length > 0 ? MARK.written : MARK.unknown;
  const isNotMoving = `AND (pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '') IS NOT TRUE`;
  const usual = `
    IF ${helper(table, "plain")}(${row}, ${versions.at(-1)}) ${event === "update" ? "" : isNotMoving} THEN
      INSERT INTO ${marksTable(table)} (${["kind", ...columns]}) VALUES (${[kind, ...values]});
      RETURN ${row};
    END IF;`;
  const each = versions.map(
    (version) => `found_kind := ${kindOf(table, version)};
                  IF found_kind IS NOT NULL THEN ${marking(table, capture, version, "found_kind")} END IF;`,
  );
  const moved = event === "update" ? "" : unlessMoved(table, row);
  // Where a WHEN clause keeps new rows away, most inserts that come here are a recall's.
  const isRare = event === "insert" && (!capture.rows.all || capture.growth !== undefined);
  const start = isRare ? `${moved} ${usual}` : `${usual} ${moved}`;
  return plpgsql(`${start} ${each.join(" ")} RETURN ${row};`, `found_kind pg_catalog."char";`);
}

/**
 * The table's own trigger fires before those of its partitions. A detached partition keeps its trigger, which must then
 * do nothing. The planner says whether a partition may have had rows that are now reclaimed.
 */
function truncateFunction(table: Table, reclaimed: ColdRows | undefined): string {
  const shown = displayTable(table.table);
  const source = `tierline.source_of(${quoteText(table.tableId)})::oid`;
  const checkReclaimed = `
    EXECUTE format('EXPLAIN (FORMAT JSON) SELECT FROM %s WHERE %s', TG_RELID::regclass, ${quoteText(coldCondition(reclaimed ?? NO_ROWS))}) INTO plan;
    IF plan->0->'Plan'->>'One-Time Filter' IS DISTINCT FROM 'false' THEN
      ${refusal(`TRUNCATE refused: rows of this partition of ${shown} may have been reclaimed`, `Use DELETE on ${shown}, or first run: tierline recall -t ${shown} -x`)}
    END IF;`;
  return `SET search_path = pg_catalog, pg_temp SET constraint_exclusion = on SET row_security = off ${plpgsql(
    `${unlessMoved(table, "NULL")}
     IF TG_RELID = ${source} THEN
       ${addMark(table, MARK.truncated)};
       ${reclaimed ? `PERFORM ${helper(table, "emptied")}();` : ""}
     ELSIF pg_partition_root(TG_RELID) = ${source}
       AND NOT EXISTS (SELECT FROM ${marksTable(table)} WHERE kind = ${MARK.truncated}) THEN
       ${reclaimed ? checkReclaimed : ""} ${addMark(table, MARK.unknown)};
     END IF;
     RETURN NULL;`,
    "plan json;",
  )}`;
}

/** The table's owner reaches the catalog only through these. */
async function createRemovalFunctions(table: Table): Promise<void> {
  const id = quoteText(table.tableId);
  const hold = plpgsql(`RETURN tierline.hold_rows(${id});`);
  await createSharedFunction(table, holdRows(table), `RETURNS bigint SECURITY DEFINER ${hold}`);
  await createSharedFunction(
    table,
    `${helper(table, "emptied")}()`,
    `RETURNS void SECURITY DEFINER SET search_path = pg_catalog, pg_temp
     ${plpgsql(`UPDATE tierline.removals SET count = count + 1 WHERE table_id = ${id};`)}`,
  );
}

/** Replacing the functions locks nothing that writers need. */
export async function createMarkFunctions(table: Table, capture: Capture): Promise<void> {
  const create = (event: string, definition: string) =>
    createOwnersTrigger(table, `${helper(table, `on_${event}`)}()`, definition);
  await shareWithOwner(table, marksTable(table), "SELECT, INSERT");
  await createRemovalFunctions(table);
  await createAccessors(table, capture);
  for (const event of ["insert", "update", "delete"] as const) await create(event, rowFunction(table, capture, event));
  await create(
    "truncate",
    truncateFunction(table, capture.reclaimed && (await withBoundNames(table, capture.reclaimed))),
  );
}

/**
 * These are AFTER triggers, so that no BEFORE trigger can change a row once it is marked, and they fire under logical
 * replication too. PostgreSQL prepares a WHEN clause anew for each statement, so each is as small as it can be.
 */
export async function createMarkTriggers(table: Table, { rows, growth }: Capture): Promise<void> {
  const isTracked = async (row: string) =>
    growth ? `(${isBeyond(growth, growth.upTo, `${row}.`)}) IS NOT TRUE` : coldRowCondition(rows, row);
  for (const [event, versions] of Object.entries(ROW_EVENTS)) {
    const condition = (await Promise.all(versions.map(isTracked))).join(" OR ");
    const when = rows.all && !(growth && event === "insert") ? "" : `WHEN (${condition})`;
    await table.db.run(`
      CREATE OR REPLACE TRIGGER tierline_mark_${event} AFTER ${event} ON ${table.sql} FOR EACH ROW ${when}
        EXECUTE FUNCTION ${helper(table, `on_${event}`)}();
      ALTER TABLE ${table.sql} ENABLE ALWAYS TRIGGER tierline_mark_${event}`);
  }
  // A mark among reclaimed rows is right only if the triggers that thaw have fired before it.
  await table.db.runEach(
    `SELECT format('ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %I', tgrelid::regclass, tgname) FROM pg_trigger
     WHERE tgrelid IN ${FAMILY} AND starts_with(tgname, '~tierline_thaw_') AND tgenabled <> 'A'`,
    [table.sql],
  );
}

/** Triggers that name no column. Statement triggers would miss logical replication, and writes straight to a partition. */
export async function markEveryWrite(table: Table): Promise<void> {
  const { db, sql } = table;
  const onWrite = `${helper(table, "on_update")}()`;
  const body = plpgsql(`${unlessMoved(table, "NULL")} ${addMark(table, MARK.unknown)}; RETURN NULL;`);
  await createTriggerFunction(db, onWrite, sql, `SECURITY DEFINER ${body}`);
  await db.run(`
    CREATE TRIGGER tierline_mark_update AFTER INSERT OR UPDATE OR DELETE ON ${sql} FOR EACH ROW EXECUTE FUNCTION ${onWrite};
    ALTER TABLE ${sql} ENABLE ALWAYS TRIGGER tierline_mark_update`);
  await db.runEach(
    `SELECT format('CREATE TRIGGER %1$I BEFORE TRUNCATE ON %2$s EXECUTE FUNCTION %3$s;
                    ALTER TABLE ONLY %2$s ENABLE ALWAYS TRIGGER %1$I', $2::text, member::regclass, $3::text)
     FROM ${FAMILY} family (member)`,
    [sql, TRUNCATE_TRIGGER, onWrite],
  );
}
