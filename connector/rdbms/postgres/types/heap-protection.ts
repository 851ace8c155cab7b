// DDL that is sent straight to PostgreSQL acts on the heap alone. These event triggers keep it from setting the heap and
// the reclaimed rows apart. They read only PostgreSQL's own catalogs, and lock no table that the statement has not.
import { treeOf } from "../session/family.ts";
import { PAIRS } from "./own-name-protection.ts";

export const HEAP_TRIGGER = "tierline_protection_heap";

/** The gateway adds this comment to a statement whose new keys and checks it extends to the reclaimed rows. */
export const FOLLOWED_MARK = "/* tierline: followed */";

const hasReclaimedRows = (relation: string) =>
  `EXISTS (SELECT FROM pg_trigger thaw WHERE thaw.tgrelid = ${relation} AND thaw.tgname = '~tierline_thaw_insert')`;

/** SQL that is true of a pg_trigger row if reclaimed rows depend on it. Without such rows, a fold makes up for a missing mark. */
const isNeeded = (name: string, relation: string) =>
  `(${name} ~ '^[~!]tierline_' OR starts_with(${name}, 'tierline_mark_') AND ${hasReclaimedRows(relation)})`;

/**
 * The partitions that stand for reclaimed rows: those whose name a view has taken, and those that replace dropped ones.
 * Each OFFSET keeps to one index look-up for each partition, however stale the catalogs' statistics are.
 */
const PARTITIONS = `
  SELECT own, heap, part.oid AS part, part.relname AS name, view FROM (${PAIRS} OFFSET 0) pairs CROSS JOIN unnest(${treeOf("heap")}) members (leaf)
    CROSS JOIN LATERAL (SELECT oid, relname, relnamespace, relispartition FROM pg_class WHERE oid = leaf OFFSET 0) part
    LEFT JOIN LATERAL (
      SELECT ev_class AS view
      FROM (SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = part.oid AND classid = 'pg_rewrite'::regclass OFFSET 0) used,
        LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = used.objid OFFSET 0) reader
      WHERE EXISTS (SELECT FROM pg_depend called WHERE called.classid = 'pg_rewrite'::regclass AND called.objid = used.objid
                      AND called.refobjid = to_regproc('tierline.stands_for') OFFSET 0)
        AND (SELECT relnamespace FROM pg_class WHERE oid = ev_class) = part.relnamespace OFFSET 0) views ON true
  WHERE view IS NOT NULL OR part.relispartition AND part.relname ~ '_[0-9a-f]{8}_reclaimed[0-9]+$'`;

/** Each partitioned table whose cold rows are read-only, with each of its partitions. */
const UNDER_GUARD = `
  SELECT root, leaf FROM (
    SELECT partrelid FROM pg_partitioned_table JOIN pg_trigger ON tgrelid = partrelid AND tgname = 'tierline_guard_insert' AND tgparentid = 0 OFFSET 0
  ) roots (root) CROSS JOIN unnest(${treeOf("root")}) members (leaf)`;

/** Those that may hold cold rows, which have a statement trigger of the guard, in the form of PARTITIONS. */
const GUARDED_PARTITIONS = `
  SELECT root, root, leaf, (SELECT relname FROM pg_class WHERE oid = leaf), NULL FROM (${UNDER_GUARD}) guarded
  WHERE leaf <> root AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = leaf AND tgname = 'tierline_guard_statement' OFFSET 0)`;

const KEPT_PARTITIONS = `${PARTITIONS} UNION ALL ${GUARDED_PARTITIONS}`;

/** A column that the view lacks is one that schema-sync has yet to give the reclaimed rows. */
const areInView = (numbers: string) => `NOT EXISTS (
  SELECT attname FROM pg_attribute WHERE attrelid = stored AND attnum = ANY (${numbers}) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = own)`;

/** Each key and check that bears on reclaimed rows, with the table that has it. It keeps its `rule` when it is rebuilt. */
const RULES = `
  SELECT own, host, rule::text FROM (SELECT own, heap FROM (${PAIRS}) pairs UNION ALL SELECT own, part FROM (${PARTITIONS}) parts WHERE view IS NOT NULL) tables (own, stored),
    LATERAL (
      SELECT stored, concat(stored, contype, conkey, confrelid, confkey, convalidated, CASE WHEN contype <> 'f' THEN oid END) FROM pg_constraint
      WHERE conrelid = stored AND conislocal AND (contype IN ('f', 'x') OR contype = 'c' AND convalidated) AND ${areInView("conkey")}
      UNION ALL SELECT conrelid, concat(conrelid, conkey, stored, confkey) FROM pg_constraint WHERE confrelid = stored AND conparentid = 0
      UNION ALL SELECT stored, concat(stored, ' ', indkey, indnullsnotdistinct, indexprs, indpred) FROM pg_index JOIN pg_class ON oid = indexrelid
                WHERE indrelid = stored AND indisunique AND NOT relispartition AND ${areInView("indkey")}
      UNION ALL SELECT stored, concat(stored, ' not null ', attnum) FROM pg_attribute required
                WHERE attrelid = stored AND attnum > 0 AND attnotnull AND ${areInView("ARRAY[required.attnum]")}) rules (host, rule)
  WHERE ${hasReclaimedRows("stored")}`;

/** Such a view would apply its owner's policies to a table, but applies each reader's to the view in the table's place. */
const VIEWS_UNDER_POLICIES = `
  SELECT own, heap, reader.oid AS reader FROM (${PAIRS}) pairs JOIN pg_class secured ON secured.oid = heap AND secured.relrowsecurity
    JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = own
    JOIN pg_rewrite ON pg_rewrite.oid = objid JOIN pg_class reader ON reader.oid = ev_class AND reader.oid <> own
  WHERE reader.relkind = 'v' AND reader.relpersistence <> 't' AND NOT EXISTS (SELECT FROM (${PARTITIONS}) parts WHERE view = reader.oid)
    AND NOT EXISTS (SELECT FROM pg_options_to_table(reader.reloptions) WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END)`;

const IS_TIERLINES = "'on' IN (current_setting('tierline.dropping', true), current_setting('tierline.moving', true))";

const refusePartition = `
  RAISE dependent_objects_still_exist USING
    MESSAGE = format('partition %I stands for %s rows, which would stay in %s', met.name,
                     CASE met.own WHEN met.heap THEN 'offloaded' ELSE 'reclaimed' END, met.own::regclass),
    HINT = format('Remove old rows with tierline expire or DELETE, or first run tierline recall -t %s -x.', met.own::regclass);`;

const EARLIER_PARTITIONS = `jsonb_to_recordset(earlier->'partitions') parts (own oid, heap oid, part oid, name name, view oid)`;

// CREATE INDEX CONCURRENTLY commits midway, so what was there before is kept for the session.
const AT_START = `
  IF NOT is_cut_over AND NOT EXISTS (${UNDER_GUARD}) THEN PERFORM set_config('tierline.before_ddl', '', false); RETURN; END IF;
  PERFORM set_config('tierline.before_ddl', jsonb_build_object(
    'partitions', ARRAY(SELECT to_jsonb(parts) FROM (${KEPT_PARTITIONS}) parts), 'rules', ARRAY(SELECT rule FROM (${RULES}) rules),
    'guarded', ARRAY(SELECT leaf FROM (${UNDER_GUARD}) guarded))::text, false);
  -- So does DETACH CONCURRENTLY, which no error at its end could take back.
  IF current_query() ~* '\\mdetach\\s+partition\\M.*\\mconcurrently\\M' THEN
    written := parse_ident(substring(current_query() FROM '(?i)\\mdetach\\s+partition\\s+((?:"[^"]*"|[\\w.])+)\\s+concurrently\\M'));
    FOR met IN SELECT * FROM (${KEPT_PARTITIONS}) parts WHERE CASE WHEN written IS NULL THEN strpos(lower(current_query()), lower(name)) > 0
      ELSE written[cardinality(written) - 1:] <@ (pg_identify_object_as_address('pg_class'::regclass, part, 0)).object_names::name[] END
    LOOP ${refusePartition} END LOOP;
  END IF;`;

const AT_DROP = `
  FOR met IN SELECT object_identity FROM (
      SELECT object_identity, address_names[3] AS name, format('%I.%I', address_names[1], address_names[2])::regclass AS host
      FROM pg_event_trigger_dropped_objects() WHERE original AND object_type = 'trigger' AND NOT is_temporary OFFSET 0) dropped
    WHERE ${isNeeded("name", "host")} OR name ~ '^tierline_(find|write_)' AND host IN (SELECT own FROM (${PAIRS}) pairs)
  LOOP
    RAISE dependent_objects_still_exist USING MESSAGE = format('Tierline needs the trigger %s to keep reclaimed rows right', met.object_identity),
      HINT = 'It goes with tierline recall, or with the next tierline reclaim once its foreign key is dropped.';
  END LOOP;
  IF TG_TAG = 'DROP TRIGGER' THEN RETURN; END IF;
  FOR met IN SELECT parts.* FROM ${EARLIER_PARTITIONS} JOIN pg_event_trigger_dropped_objects() ON objid IN (part, view)
    WHERE classid = 'pg_class'::regclass AND EXISTS (SELECT FROM pg_class WHERE oid = own)
  LOOP ${refusePartition} END LOOP;`;

const REFUSE_AT_END = `
  FOR met IN SELECT * FROM (${VIEWS_UNDER_POLICIES}) views WHERE reader = ANY (touched) OR heap = ANY (touched) LOOP
    RAISE feature_not_supported USING HINT = 'Give that view security_invoker.',
      MESSAGE = format('view %s would read %s under its owner''s row-level security, which a table that is cut over cannot apply', met.reader::regclass, met.own::regclass);
  END LOOP;
  IF TG_TAG IN ('CREATE VIEW', 'ALTER VIEW') THEN RETURN; END IF;
  FOR met IN SELECT own FROM (${RULES}) rules
    WHERE host = ANY (touched) AND NOT earlier->'rules' ? rule AND strpos(current_query(), '${FOLLOWED_MARK}') = 0
  LOOP
    RAISE feature_not_supported USING MESSAGE = format('this key or constraint would not cover the reclaimed rows of %s', met.own::regclass),
      HINT = format('Send the statement through Tierline''s gateway, with the name %s. After CONCURRENTLY, first drop the invalid index.', met.own::regclass);
  END LOOP;`;

// A partition that has just been attached has a copy of the guard's row trigger, whose condition tells the cold rows.
const PARTITIONS_AT_END = `
  FOR met IN SELECT parts.* FROM ${EARLIER_PARTITIONS} JOIN pg_class ON oid = part WHERE pg_partition_root(part) IS DISTINCT FROM heap
  LOOP ${refusePartition} END LOOP;
  FOR met IN SELECT leaf::regclass AS part, root::regclass, (
      SELECT substring(pg_get_triggerdef(oid) FROM ' FOR EACH ROW WHEN (.*) EXECUTE FUNCTION tierline[.]refuse_write')
      FROM pg_trigger WHERE tgrelid = leaf AND tgname = 'tierline_guard_insert') AS is_cold
    FROM (${UNDER_GUARD}) guarded WHERE earlier->'guarded' ? root::text AND NOT earlier->'guarded' ? leaf::text
      AND root IN (SELECT pg_partition_root(unnest(touched))::oid)
  LOOP
    EXECUTE format('SELECT EXISTS (SELECT FROM ONLY %s new WHERE %s)', met.part, met.is_cold) INTO has_cold_rows;
    CONTINUE WHEN NOT has_cold_rows;
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('partition %s has rows in the read-only, offloaded range of %s', met.part, met.root),
      HINT = format('Allow them with tierline offload -t %s --writable -x.', met.root);
  END LOOP;`;

// The trigger at a foreign key's parent is not needed under replication, where PostgreSQL ignores the key.
const ENABLE_AT_END = `
  FOR met IN SELECT tgrelid, tgname, tgenabled, wanted FROM pg_trigger,
      LATERAL (SELECT CASE WHEN tgname ~ '_link_' AND tgtype & 4 = 0 THEN '' ELSE 'ALWAYS' END) states (wanted)
    WHERE tgrelid = ANY (${treeOf("unnest(touched)")}) AND ${isNeeded("tgname", "tgrelid")} AND tgenabled <> 'A' AND (tgenabled <> 'O' OR wanted <> '')
  LOOP
    PERFORM set_config('tierline.dropping', 'on', true);
    EXECUTE format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', met.tgrelid::regclass, met.wanted, met.tgname);
    PERFORM set_config('tierline.dropping', '', true);
    is_spared := is_spared OR met.tgenabled <> 'O';
  END LOOP;
  IF is_spared THEN RAISE NOTICE 'Tierline''s own triggers stay enabled, as reclaimed rows depend on them'; END IF;`;

/**
 * Under session_replication_role = replica, a view's triggers do not fire, and PostgreSQL reports a write that it has
 * dropped. It has no ENABLE ALWAYS for a view, so the catalog is changed where that is allowed. The state 't' fires in
 * every role, as 'A' does, but pg_dump writes no ALTER TABLE for it that a restore would refuse. After a restore,
 * this script sets it again, and so does the ALTER VIEW with which a publish locks the view.
 */
const fireAlways = (oids: string) => `
  IF has_table_privilege('pg_trigger', 'UPDATE') THEN
    UPDATE pg_catalog.pg_trigger SET tgenabled = 't' FROM (SELECT ARRAY(${oids})) changed (oids)
    WHERE (oid = ANY (oids) OR tgrelid = ANY (oids)) AND tgtype & 64 <> 0 AND tgenabled = 'O'
      AND (SELECT pronamespace FROM pg_proc WHERE oid = tgfoid) = to_regnamespace('tierline');
  END IF;`;

const CHANGING_TAGS = "'ALTER TABLE', 'CREATE TABLE', 'CREATE INDEX'";
const DROPPING_TAGS = "'DROP TABLE', 'DROP VIEW', 'DROP SCHEMA'";

const eventTrigger = (suffix: string, event: string, routine: string) => `
  CREATE EVENT TRIGGER ${HEAP_TRIGGER}${suffix} ON ${event} EXECUTE FUNCTION tierline_protection.${routine}();
  ALTER EVENT TRIGGER ${HEAP_TRIGGER}${suffix} ENABLE ALWAYS;`;

export const HEAP_PROTECTION = `DO $protection$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '${HEAP_TRIGGER}') THEN
    DROP FUNCTION IF EXISTS tierline_protection.keep_heaps, tierline_protection.fire_always CASCADE;
  END IF;
  CREATE OR REPLACE FUNCTION tierline_protection.keep_heaps() RETURNS event_trigger LANGUAGE plpgsql
  SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan SET constraint_exclusion = on AS $$
  DECLARE met record; touched oid[]; is_spared boolean := false; is_cut_over boolean; has_cold_rows boolean; written name[];
    earlier jsonb := nullif(current_setting('tierline.before_ddl', true), '');
  BEGIN
    IF ${IS_TIERLINES} THEN RETURN; END IF;
    is_cut_over := EXISTS (${PAIRS});
    IF TG_EVENT = 'ddl_command_start' THEN ${AT_START}
    ELSIF TG_EVENT = 'sql_drop' THEN ${AT_DROP}
    ELSE
      touched := ARRAY(SELECT coalesce(indrelid, objid) FROM pg_event_trigger_ddl_commands() LEFT JOIN pg_index ON indexrelid = objid
                       WHERE classid = 'pg_class'::regclass);
      IF TG_TAG = 'ALTER TABLE' THEN ${PARTITIONS_AT_END}
      END IF;
      IF is_cut_over THEN ${REFUSE_AT_END}
      END IF; ${ENABLE_AT_END}
    END IF;
  END $$;
  ${fireAlways(`SELECT own FROM (${PAIRS}) pairs`)}
  CREATE OR REPLACE FUNCTION tierline_protection.fire_always() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
  SET search_path = pg_catalog, pg_temp AS $$ BEGIN ${fireAlways("SELECT objid FROM pg_event_trigger_ddl_commands()")}
  END $$;
  IF EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '${HEAP_TRIGGER}') THEN RETURN; END IF;
  ${eventTrigger("_start", `ddl_command_start WHEN TAG IN (${CHANGING_TAGS}, ${DROPPING_TAGS})`, "keep_heaps")}
  ${eventTrigger("_drop", `sql_drop WHEN TAG IN (${DROPPING_TAGS}, 'DROP TRIGGER')`, "keep_heaps")}
  ${eventTrigger("", `ddl_command_end WHEN TAG IN (${CHANGING_TAGS}, 'CREATE VIEW', 'ALTER VIEW')`, "keep_heaps")}
  ${eventTrigger("_view", "ddl_command_end WHEN TAG IN ('CREATE TRIGGER', 'ALTER VIEW')", "fire_always")}
END $protection$;`;
