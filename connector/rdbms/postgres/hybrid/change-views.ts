// The views of a writable table's changes, and the function that tells how many there are.
import { quoteName, quoteText } from "../../../../rewrite/quote.ts";
import type { Manifest, Offloaded } from "../../../catalog/manifest.ts";
import { PENDING } from "../changes/change-set.ts";
import { indexLeaders } from "../changes/identity.ts";
import {
  type Capture,
  fromMarks,
  isMarked,
  MARK,
  markColumns,
  markedIdentities,
  marksTable,
  ofCapture,
} from "../changes/objects.ts";
import { createFunction, plpgsql } from "../changes/routines.ts";
import { coldCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import type { ChangedRows, Published } from "../session/heap.ts";
import { helper, type Owner } from "../session/names.ts";
import { columnOf, type Table } from "../source/describe.ts";
import { exactText } from "../types/exact-text.ts";
import { readForms } from "../types/forms.ts";

export async function describeChangedRows(table: Table, { growth, identity }: Capture): Promise<ChangedRows> {
  const isIndexed = (await indexLeaders(table)).includes(identity.columns[0] ?? "");
  if (!growth) return { growing: undefined, isIndexed, isNew: "false" };
  const { base, type } = columnOf(table, growth.column);
  const [name, greatest] = [
    quoteName(growth.column),
    type.kind === "integer" ? 2n ** BigInt(type.bits - 1) - 1n : "infinity",
  ];
  // The second bound changes no result. With only an unknown lower bound, the planner would expect a third of the rows.
  const isNew = `${name} > ${ofCapture(table, `copied_to::${base}`)} AND ${name} <= '${greatest}'`;
  return { growing: growth.column, isIndexed, isNew };
}

export const pendingOf = (owner: Owner): string => `(SELECT ${helper(owner, "pending")}())`;

/** A row's header, its pointer and its number. */
const LEAST_MARK_BYTES = 36;

/**
 * Every role may call it, as the views do. It tells less than pg_stat_user_tables does. The marks are counted only if their
 * table is large enough to hold too many.
 */
export function createPendingFunction(db: Database, owner: Owner, { identity, growth }: Capture): Promise<void> {
  const countNew = `changes := changes + (SELECT count(*) FROM (
    SELECT FROM ${helper(owner, "new")} ORDER BY value LIMIT capture.most_changes + 1) counted);`;
  const marks = marksTable(owner);
  const isOneRowEach = identity.unique || identity.columns.length === 0;
  const weight = isOneRowEach ? "0" : "count(DISTINCT k1) * capture.rows_per_identity";
  const isUnknown = `kind = ${MARK.unknown} OR kind = ${MARK.truncated}`;
  const body = plpgsql(
    // Marks are made at the end of a statement, so a trigger that it fires may run before they are all there.
    `IF pg_trigger_depth() > 0 THEN RETURN ${PENDING.swamped}; END IF;
     SELECT most_changes, rows_per_identity INTO capture FROM tierline.captures WHERE table_id = ${quoteText(owner.tableId)};
     ${growth ? countNew : ""}
     IF ${isOneRowEach} AND changes + pg_relation_size(${quoteText(marks)}) / ${LEAST_MARK_BYTES} <= capture.most_changes THEN
       SELECT changes + EXISTS (SELECT FROM ${marks})::int, EXISTS (SELECT FROM ${marks} WHERE ${isUnknown}) INTO changes, is_unknown;
     ELSE
       SELECT changes + greatest(count(*), ${weight}), bool_or(${isUnknown}) INTO changes, is_unknown
       FROM (SELECT * FROM ${marks} LIMIT capture.most_changes + 1) counted;
     END IF;
     IF is_unknown OR changes > capture.most_changes OR tierline.coverage(${quoteText(owner.tableId)}) = 'gap' THEN
       RETURN ${PENDING.swamped};
     END IF;
     RETURN CASE changes WHEN 0 THEN ${PENDING.none} ELSE ${PENDING.some} END;`,
    "capture record; changes bigint := 0; is_unknown boolean;",
  );
  return createFunction(
    db,
    `${helper(owner, "pending")}()`,
    `RETURNS integer STABLE PARALLEL RESTRICTED SECURITY DEFINER SET search_path = pg_catalog, pg_temp
     SET plan_cache_mode = force_generic_plan SET jit = off SET max_parallel_workers_per_gather = 0 ${body}`,
    "PUBLIC",
  );
}

/** The queries of the views, by role. `checks` is the condition that lets a reader in. */
export async function changeViews(db: Database, manifest: Published, { cold, identity }: Offloaded, checks: string) {
  const { columns, heap, changed } = manifest;
  if (!identity || !changed) return undefined;
  const { growing, isNew } = changed;
  const forms = columns.some(({ type }) => type.kind === "verbatim") ? await readForms(db, heap) : [];
  const values = columns.map(({ name, type }) => {
    const form = type.kind === "verbatim" && forms.find((column) => column.name === name)?.form;
    return form ? `${exactText(quoteName(name), form)} AS ${quoteName(name)}` : quoteName(name);
  });
  const rowsWhere = (condition: string) => `SELECT ${values.join(", ")} FROM ${heap} WHERE ${condition}`;
  const isOlder = `(${coldCondition(cold)}) AND (${isNew}) IS NOT TRUE`;
  const marked = rowsWhere(`${isOlder} AND ${isMarked(manifest, identity)}`);
  return {
    changed: `SELECT * FROM (${marked}${growing ? ` UNION ALL ${rowsWhere(isNew)}` : ""}) changed WHERE ${checks}`,
    marks: `${markedIdentities(manifest, identity)} AND ${checks}`,
    new: `SELECT ${growing ? quoteName(growing) : "NULL::int"} AS value FROM ${heap} WHERE ${isNew}`,
    // From these three, a statement puts together the changes that the connector does not keep.
    numbered: `SELECT ${["number", ...markColumns(identity)]} ${fromMarks(manifest)} AND ${checks}`,
    older: rowsWhere(`${isOlder} AND ${checks}`),
    newer: rowsWhere(`${isNew} AND ${checks}`),
  };
}

/** All that a writable table's views hold of a version. A fold that changes none of it needs no DDL. */
export const viewsMadeFor = ({ columns }: Manifest, { cold, identity, reclaimed }: Offloaded) => ({
  columns: columns.map(({ name, field, declared, collate, type }) => ({
    name,
    field,
    declared,
    collate,
    kind: type.kind,
  })),
  cold,
  identity,
  reclaimed,
});

/** A changed row costs a reader about as much as this many rows of a plain scan. */
const CHANGED_ROW_COST = 50;
const [FEWEST_TOLERATED, MOST_TOLERATED] = [1000, 200_000];
/** The marked identities are part of the backend's statement, and a remote backend's may have only a megabyte. */
const MOST_TOLERATED_REMOTELY = 5000;

/** Records what the views were made for, and how many changes it takes before readers turn to the source table. */
export function recordWritable(db: Database, manifest: Manifest, content: Offloaded): Promise<void> {
  const { chunks, identity } = content;
  const rows = chunks.reduce((sum, { checksum }) => sum + checksum.rows, 0);
  const limit = manifest.backend === "duckdb" ? MOST_TOLERATED : MOST_TOLERATED_REMOTELY;
  const most = Math.min(limit, Math.max(FEWEST_TOLERATED, Math.round(rows / CHANGED_ROW_COST)));
  const key = manifest.columns.find(({ name }) => name === identity?.columns[0]);
  const values = (key && manifest.distinct[key.field]) || rows || 1;
  const update =
    "UPDATE tierline.captures SET most_changes = $2, rows_per_identity = $3, published = $4 WHERE table_id = $1";
  return db.run(update, [manifest.tableId, most, rows / values, viewsMadeFor(manifest, content)]);
}
