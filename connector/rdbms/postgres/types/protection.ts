// DROP COLUMN … CASCADE would take the hybrid view with it, and send readers along their search path to the hot rows
// alone. A change within a type would make the cold rows' text mean other values. Only an event trigger can refuse
// these, and only an administrator can make one.

import { codeOf } from "../../../errors.ts";
import type { Database } from "../session/database.ts";
import { treeOf } from "../session/family.ts";
import { WATCH_ROLE } from "./checks.ts";
import { HEAP_PROTECTION, HEAP_TRIGGER } from "./heap-protection.ts";
import { OWN_NAME_PROTECTION } from "./own-name-protection.ts";

const NAME = "tierline_protection";

const TRIGGERS = [NAME, `${NAME}_alter`, `${NAME}_drop`, HEAP_TRIGGER];

export const IS_PROTECTED = `(SELECT count(*) = ${TRIGGERS.length} FROM pg_event_trigger
  WHERE evtname IN ('${TRIGGERS.join("', '")}') AND evtenabled <> 'D')`;

/** A watch view has a column of this name if the cold rows name objects, which any ALTER or DROP may affect. */
export const NAMES_OBJECTS = "names_objects";

/** This statement lets a transaction drop hybrid views, and change types unchecked. */
export const PASS_PROTECTION = "SET LOCAL tierline.dropping = on";

/** The trigger runs as whoever drops anything, so it has its own schema and uses nothing Tierline's role can change. */
const VIEW_PROTECTION = `DO $protection$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '${NAME}') THEN
    DROP SCHEMA IF EXISTS ${NAME} CASCADE;
    CREATE SCHEMA ${NAME};
  END IF;
  CREATE OR REPLACE FUNCTION ${NAME}.keep_hybrid_views() RETURNS event_trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
  DECLARE lost record;
  BEGIN
    IF current_setting('tierline.dropping', true) = 'on' THEN RETURN; END IF;
    FOR lost IN SELECT object_identity AS hybrid, tgrelid::regclass AS source FROM pg_event_trigger_dropped_objects()
      JOIN pg_class class ON relname IN (object_name::name, (object_name || '_hot')::name)
      JOIN pg_namespace space ON space.oid = relnamespace AND nspname || '_h' = schema_name
      JOIN pg_trigger ON tgrelid = class.oid AND tgname IN ('tierline_guard_statement', 'tierline_mark_truncate')
      WHERE object_type = 'view'
    LOOP
      RAISE dependent_objects_still_exist USING
        MESSAGE = format('this would drop %s, and leave its readers with just the hot rows of %s', lost.hybrid, lost.source),
        HINT = format('To change columns, first run tierline schema-sync -t %s --before -x. To end the offload, run tierline recall.', lost.source);
    END LOOP;
  END $$;
  IF EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '${NAME}') THEN RETURN; END IF;
  CREATE EVENT TRIGGER ${NAME} ON sql_drop EXECUTE FUNCTION ${NAME}.keep_hybrid_views();
  ALTER EVENT TRIGGER ${NAME} ENABLE ALWAYS;
END $protection$;`;

/**
 * Each table's check is code of Tierline's role, which must not run with the rights of whoever changes a type. REFRESH
 * runs it as the view's owner, in PostgreSQL's own sandbox, and the rollback then frees the view's lock.
 */
const TYPE_PROTECTION = `DO $protection$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '${NAME}_alter') THEN
    DROP FUNCTION IF EXISTS ${NAME}.keep_types CASCADE;
  END IF;
  CREATE OR REPLACE FUNCTION ${NAME}.keep_types() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
  SET search_path = pg_catalog, pg_temp SET jit = off AS $$
  DECLARE changed oid[]; types oid[]; watch record;
  BEGIN
    IF current_setting('tierline.dropping', true) = 'on' THEN RETURN; END IF;
    IF TG_EVENT = 'sql_drop' THEN
      IF NOT EXISTS (SELECT FROM pg_event_trigger_dropped_objects() WHERE original AND NOT is_temporary) THEN RETURN; END IF;
      changed := ARRAY(SELECT objid FROM pg_event_trigger_dropped_objects());
    ELSIF starts_with(TG_TAG, 'ALTER ') THEN
      changed := ARRAY(SELECT objid FROM pg_event_trigger_ddl_commands());
      -- A table's row type changes with it, and so do those of its partitions and children.
      types := changed || ARRAY(
        SELECT (SELECT reltype FROM pg_class WHERE oid = below.oid) FROM unnest(${treeOf("unnest(changed)")}) below (oid));
    ELSE RETURN;
    END IF;
    FOR watch IN
      SELECT class.oid::regclass AS view, uses_types FROM pg_depend member JOIN pg_class class ON class.oid = member.objid,
        LATERAL (SELECT EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                                WHERE ev_class = class.oid AND refclassid = 'pg_type'::regclass AND refobjid = ANY (types))) uses (uses_types)
      WHERE member.refclassid = 'pg_namespace'::regclass AND member.refobjid = to_regnamespace('tierline')
        AND member.classid = 'pg_class'::regclass AND relkind = 'm' AND relname LIKE '%${WATCH_ROLE}' AND pg_has_role(relowner, 'USAGE')
        AND (uses_types OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = class.oid AND attname = '${NAMES_OBJECTS}'))
    LOOP
      BEGIN
        PERFORM set_config('tierline.changed', changed::text, true),
                set_config('tierline.command', CASE WHEN watch.uses_types THEN TG_TAG ELSE '' END, true);
        EXECUTE format('REFRESH MATERIALIZED VIEW %s', watch.view);
        RAISE SQLSTATE 'TL000';
      EXCEPTION WHEN SQLSTATE 'TL000' THEN NULL;
      END;
    END LOOP;
  END $$;
  IF EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '${NAME}_alter') THEN RETURN; END IF;
  CREATE EVENT TRIGGER ${NAME}_alter ON ddl_command_end EXECUTE FUNCTION ${NAME}.keep_types();
  CREATE EVENT TRIGGER ${NAME}_drop ON sql_drop EXECUTE FUNCTION ${NAME}.keep_types();
  ALTER EVENT TRIGGER ${NAME}_alter ENABLE ALWAYS;
  ALTER EVENT TRIGGER ${NAME}_drop ENABLE ALWAYS;
END $protection$;`;

export const PROTECTION = `${VIEW_PROTECTION}\n${TYPE_PROTECTION}\n${OWN_NAME_PROTECTION}\n${HEAP_PROTECTION}`;

/** Creates the event triggers, or brings them up to date, within the caller's transaction, unless this role lacks the right. */
export async function protectViews(db: Database, isUpgraded: boolean): Promise<void> {
  if (!isUpgraded && (await db.holds(IS_PROTECTED))) return;
  await db
    .savepoint(() => db.run(PROTECTION))
    .catch((error: unknown) => {
      if (codeOf(error) !== "42501") throw error;
    });
}
