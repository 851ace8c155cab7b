// No trigger fires when a partition is attached, detached or dropped, nor for the writes made while triggers are
// disabled. So the catalog records the triggers on each partition, and every reader of the files checks that record.
import { quoteTable } from "../../../../rewrite/quote.ts";
import { coldCondition } from "../session/conditions.ts";
import type { Database } from "../session/database.ts";
import { FAMILY, treeOf } from "../session/family.ts";
import { helper, type Owner } from "../session/names.ts";
import type { Table } from "../source/describe.ts";
import { leavesWhere } from "../source/planner.ts";
import { HEAP_TRIGGER } from "../types/heap-protection.ts";
import { withBoundNames } from "./bound-names.ts";
import { type Capture, isBeyond, isMarked, readCapture } from "./objects.ts";

export const COVERAGE_TABLES = `
  -- This condition is true of a cold row that is neither marked nor new.
  ALTER TABLE tierline.captures ADD unchanged_condition text;
  CREATE TABLE tierline.captured_relations (
    table_id text REFERENCES tierline.captures ON DELETE CASCADE,
    relation regclass,
    -- A restored dump has other oids, and its triggers' stamps cannot be compared with these.
    relation_oid oid NOT NULL,
    may_be_cold boolean NOT NULL,
    triggers integer NOT NULL,
    stamp text,
    PRIMARY KEY (table_id, relation))`;

/**
 * SQL for the count and the stamp of a relation's marking triggers. Disabling a trigger changes its row's xmin. Once rows
 * are reclaimed, an event trigger enables it again within the statement, and only a change of that one counts.
 */
const triggersOn = (relation: string, tableId: string) => `(
  SELECT count(*) FILTER (WHERE tgenabled = 'A') AS triggers, coalesce(
    (SELECT keeper.xmin::text FROM pg_event_trigger keeper, tierline.captures kept
     WHERE evtname = '${HEAP_TRIGGER}' AND evtenabled = 'A' AND kept.table_id = ${tableId} AND kept.definition ? 'reclaimed'),
    string_agg(xmin::text, ' ' ORDER BY tgname)) AS stamp
  FROM pg_trigger WHERE tgrelid = ${relation} AND starts_with(tgname, 'tierline_mark_'))`;

/**
 * `exact`: all is as recorded. `grown`: there are new partitions, whose cold rows are all marked or new. `gap`: rows may
 * have come, gone or changed without a mark.
 */
export type Coverage = "exact" | "grown" | "gap";

export const COVERAGE_FUNCTION = `
  CREATE OR REPLACE FUNCTION tierline.coverage(wanted text) RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE
  SET search_path = pg_catalog, pg_temp SET constraint_exclusion = on SET plan_cache_mode = force_generic_plan SET jit = off AS $$
  DECLARE capture record; family oid[]; intact oid[]; damaged boolean; leaf oid; has_unmarked boolean; result text := 'exact';
  BEGIN
    SELECT source, unchanged_condition, column_names INTO capture
    FROM tierline.captures JOIN tierline.tables ON id = table_id WHERE id = wanted AND NOT lifted;
    IF NOT FOUND THEN RETURN 'exact'; END IF;
    -- pg_partition_tree ignores the snapshot, so an ATTACH could change this function's result within one query.
    family := capture.source::oid || ARRAY(
      SELECT member FROM unnest(${treeOf("capture.source::oid", "NOT inhdetachpending")}) tree (member)
      WHERE (SELECT relkind <> 'p' FROM pg_class WHERE oid = member));
    SELECT coalesce(array_agg(relation::oid) FILTER (WHERE same), '{}'), bool_or(may_be_cold AND NOT same) INTO intact, damaged
    FROM tierline.captured_relations recorded, LATERAL ${triggersOn("relation", "wanted")} present,
      LATERAL (SELECT relation = ANY (family) AND present.triggers = recorded.triggers
                      AND (present.stamp = recorded.stamp OR relation <> relation_oid)) compared (same)
    WHERE table_id = wanted;
    IF damaged THEN RETURN 'gap'; END IF;
    FOR leaf IN SELECT unnest(family) EXCEPT SELECT unnest(intact) LOOP
      IF pg_partition_root(leaf) IS DISTINCT FROM capture.source
         OR NOT capture.column_names <@ ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = leaf) THEN RETURN 'gap'; END IF;
      EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE %s)', leaf::regclass, capture.unchanged_condition) INTO has_unmarked;
      IF has_unmarked THEN RETURN 'gap'; END IF;
      result := 'grown';
    END LOOP;
    RETURN result;
  END $$;
  REVOKE ALL ON FUNCTION tierline.coverage FROM PUBLIC;

  -- A reader calls this when it passes over an unmarked source row in the reclaimed range, which the files should have.
  CREATE OR REPLACE FUNCTION tierline.refuse_gap(wanted text, shown text) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  BEGIN
    IF tierline.coverage(wanted) <> 'gap' THEN RETURN false; END IF;
    RAISE object_not_in_prerequisite_state USING HINT = format('Run tierline compact -t %s -x.', shown),
      MESSAGE = format('rows of %s may have come or changed unnoticed, by a change of partitions or with its triggers disabled', shown);
  END $$;
  GRANT EXECUTE ON FUNCTION tierline.refuse_gap TO PUBLIC`;

export const coverageOf = async (db: Database, { tableId }: Owner): Promise<Coverage> =>
  (await db.text("SELECT tierline.coverage($1)", [tableId])) as Coverage;

export const TRUNCATE_TRIGGER = "tierline_mark_truncate";

/** SQL that is true of the source rows that the files hold as they are, unless a mark without an identity is pending. */
export const unchangedCondition = (owner: Owner, capture: Capture, copiedTo: string | null): string =>
  `(${coldCondition(capture.rows)}) AND (${isBeyond(capture.growth, copiedTo)}) IS NOT TRUE
   AND (${isMarked(owner, capture.identity)}) IS NOT TRUE`;

/**
 * Gives each partition that may hold cold rows its TRUNCATE trigger, and records the triggers as they are, within the
 * caller's transaction. The caller answers for every difference from the earlier record.
 */
export async function recordPartitions(table: Table): Promise<void> {
  const { db, sql, tableId } = table;
  const entry = await readCapture(db, table);
  if (!entry || entry.lifted) return;
  const cold = [sql, ...(await leavesWhere(table, coldCondition(entry.definition.rows))).map(quoteTable)];
  const truncated = helper(table, "on_truncate");
  await db.runEach(
    `SELECT format('CREATE OR REPLACE TRIGGER %1$I BEFORE TRUNCATE ON %2$s EXECUTE FUNCTION %3$s(%4$L);
                    ALTER TABLE ONLY %2$s ENABLE ALWAYS TRIGGER %1$I', $2::text, relation, $3::text, $4::text)
     FROM (SELECT DISTINCT unnest($1::regclass[])) cold (relation)
     WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND tgname = $2 AND tgenabled = 'A'
                         AND tgfoid = to_regproc($3))`,
    [cold, TRUNCATE_TRIGGER, truncated, tableId],
  );
  await db.run("DELETE FROM tierline.captured_relations WHERE table_id = $1", [tableId]);
  await db.run(
    `INSERT INTO tierline.captured_relations
     SELECT $2, oid, oid, oid = ANY ($3::regclass[]), triggers, stamp
     FROM pg_class, LATERAL ${triggersOn("pg_class.oid", "$2")} present WHERE oid IN ${FAMILY} AND (relkind = 'r' OR oid = $1::regclass)`,
    [sql, tableId, cold],
  );
  await recordUnchanged(table, entry.definition, entry.copiedTo);
}

export async function recordUnchanged(table: Table, capture: Capture, copiedTo: string | null): Promise<void> {
  const rows = await withBoundNames(table, capture.rows);
  await table.db.run("UPDATE tierline.captures SET copied_to = $2, unchanged_condition = $3 WHERE table_id = $1", [
    table.tableId,
    copiedTo,
    unchangedCondition(table, { ...capture, rows }, copiedTo),
  ]);
}
