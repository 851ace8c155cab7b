// The functions that the hybrid views and the write guard call.

import { quoteText } from "../../../../rewrite/quote.ts";
import { EMPTY_CATALOG } from "../catalog/catalog.ts";
import { GUARD_SQLSTATE } from "../source/guard.ts";

const FIXED_PATH = "SET search_path = pg_catalog, pg_temp";

/** Fails a reader that cannot see a catalog row: the table is empty if it has no pages, else the snapshot is old. */
const raiseUnseen = (table: string) => `
    IF pg_relation_size('${table}') = 0 THEN
      RAISE object_not_in_prerequisite_state USING
        MESSAGE = ${quoteText(EMPTY_CATALOG.cause)}, HINT = ${quoteText(`${EMPTY_CATALOG.remedy}.`)};
    END IF;
    RAISE serialization_failure USING
      MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began',
      HINT = 'Retry the transaction.';`;

const sourceCheck = (name: string, ifSecured: string) => `
  CREATE OR REPLACE FUNCTION tierline.${name}(source regclass) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_PATH} AS $$
  DECLARE class record;
  BEGIN
    SELECT relnamespace, relrowsecurity INTO class FROM pg_class WHERE oid = source;
    IF NOT has_schema_privilege(class.relnamespace, 'USAGE') THEN
      RAISE insufficient_privilege USING MESSAGE = format('permission denied for schema %s', class.relnamespace::regnamespace);
    END IF;
    RETURN NOT class.relrowsecurity OR tierline.${ifSecured}(source);
  END $$`;

const OF_VERSION = "(SELECT table_id FROM tierline.versions WHERE versions.id = visible.version)";

/** pg_repack writes the rows anew, so they are missing to a snapshot that still sees its trigger, and the old file's number. */
const REFUSE_REPACKED = `
    IF current_setting('transaction_isolation') <> 'read committed' THEN
      IF EXISTS (
        SELECT FROM pg_proc JOIN pg_depend ON refclassid = 'pg_proc'::regclass AND refobjid = pg_proc.oid AND classid = 'pg_trigger'::regclass
          JOIN pg_trigger ON pg_trigger.oid = objid JOIN pg_class ON pg_class.oid = tgrelid
        WHERE proname = 'repack_trigger' AND relfilenode <> pg_relation_filenode(tgrelid)
          AND coalesce(pg_partition_root(tgrelid), tgrelid) = tierline.source_of(${OF_VERSION}))
      THEN RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: pg_repack has rewritten the table since this transaction began';
      END IF;
    END IF;`;

/** In this role a view's ordinary triggers do not fire, and PostgreSQL would report a write that it has dropped. A thaw takes it too. */
const REFUSE_DROPPED_WRITE = `
    IF current_setting('session_replication_role') = 'replica' AND coalesce(current_setting('tierline.moving', true), '') = '' THEN
      IF EXISTS (
        SELECT FROM tierline.own_names JOIN pg_trigger ON tgrelid = view AND tgname = 'tierline_find' AND tgenabled = 'O'
        WHERE id = ${OF_VERSION}
          AND view IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'))
      THEN RAISE feature_not_supported USING HINT = 'Send the statement through Tierline''s gateway.',
        MESSAGE = 'under session_replication_role = replica, a write to a table that is cut over would change nothing';
      END IF;
    END IF;`;

export const FUNCTIONS = `
  -- A view's definition ignores the reader's snapshot, so an older snapshot would miss or double rows.
  CREATE OR REPLACE FUNCTION tierline.visible(version text) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER ${FIXED_PATH} AS $$
  BEGIN${REFUSE_REPACKED}${REFUSE_DROPPED_WRITE}
    IF EXISTS (SELECT FROM tierline.versions WHERE id = version) THEN RETURN true; END IF;${raiseUnseen("tierline.versions")}
  END $$;

  -- IMMUTABLE, so that the planner has the key by the time it asks the connector for an estimate.
  CREATE OR REPLACE FUNCTION tierline.estimates_key() RETURNS uuid
  LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SECURITY DEFINER ${FIXED_PATH} AS $$
  DECLARE key uuid;
  BEGIN
    SELECT estimates_key INTO key FROM tierline.request_keys;
    IF FOUND THEN RETURN key; END IF;${raiseUnseen("tierline.request_keys")}
  END $$;

  -- A statement with FOR UPDATE or FOR SHARE on a view holds this kind of lock on each table beneath the view.
  CREATE OR REPLACE FUNCTION tierline.refuse_row_locks(cold regclass, source regclass) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_PATH} AS $$
  BEGIN
    IF EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation = cold AND mode = 'RowShareLock') THEN
      RAISE feature_not_supported USING MESSAGE = format('rows cannot be locked through a hybrid view of %s', source),
        HINT = format('Lock them in %s itself, or name only other tables after FOR UPDATE OF.', source);
    END IF;
    RETURN true;
  END $$;

  -- The views read the source with their owner's rights, and so would miss rows if its policies applied to that role.
  CREATE OR REPLACE FUNCTION tierline.unfiltered(source regclass) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_PATH} AS $$
  DECLARE owner name := (
    SELECT rolname FROM pg_class secured, pg_class catalog JOIN pg_roles ON pg_roles.oid = catalog.relowner
    WHERE secured.oid = source AND secured.relrowsecurity AND catalog.oid = 'tierline.hybrid_tables'::regclass
      AND NOT (rolsuper OR rolbypassrls) AND (secured.relforcerowsecurity OR NOT pg_has_role(pg_roles.oid, secured.relowner, 'USAGE')));
  BEGIN
    IF owner IS NULL THEN RETURN true; END IF;
    RAISE insufficient_privilege USING
      MESSAGE = format('the row-level security of %s hides rows from %I, which owns its hybrid view', source, owner),
      HINT = format('A superuser can run ALTER ROLE %I BYPASSRLS.', owner);
  END $$;

  -- For a view that applies no policy.
  CREATE OR REPLACE FUNCTION tierline.unsecured(source regclass) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_PATH} AS $$
  BEGIN
    IF row_security_active(source) THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('%s has row-level security, which this view does not apply', source),
        HINT = 'If that is new, an administrator must run tierline schema-sync -x on the table.';
    END IF;
    RETURN NOT (SELECT relrowsecurity FROM pg_class WHERE oid = source) OR tierline.unfiltered(source);
  END $$;

  -- These check what the privilege view cannot: USAGE on the source's schema and, in the first, that no policy applies.
  ${sourceCheck("readable", "unsecured")};
  ${sourceCheck("reachable", "unfiltered")};

  -- The arguments are the table's id, the message and the hint. While the key's type may change, which a WHEN clause
  -- would prevent, the function tests the row itself and also gets the table's oid, the key's number and the boundary.
  CREATE OR REPLACE FUNCTION tierline.refuse_write() RETURNS trigger LANGUAGE plpgsql ${FIXED_PATH} AS $$
  DECLARE cold boolean := true;
  BEGIN
    IF TG_NARGS > 3 THEN
      EXECUTE format('SELECT ($1).%1$I < %2$L OR ($2).%1$I < %2$L',
                     (SELECT attname FROM pg_attribute WHERE attrelid = TG_ARGV[3]::oid AND attnum = TG_ARGV[4]::int), TG_ARGV[5])
        INTO cold USING OLD, NEW;
    END IF;
    IF cold IS NOT TRUE THEN RETURN NULL; END IF;
    RAISE USING ERRCODE = '${GUARD_SQLSTATE}', MESSAGE = TG_OP || ' refused: ' || TG_ARGV[1], HINT = TG_ARGV[2];
  END $$;

  -- Whether this transaction moves rows for the role. The session user and the current user must both have that role,
  -- because a cascade or a SECURITY DEFINER function runs as the owner for anyone.
  CREATE OR REPLACE FUNCTION tierline.moving(mover name) RETURNS boolean LANGUAGE sql STABLE
  RETURN CASE WHEN current_setting('tierline.moving', true) = 'on'
              THEN pg_has_role(session_user, mover, 'MEMBER') AND pg_has_role(mover, 'USAGE') ELSE false END;

  -- This also holds while the transaction thaws rows of the table with that id.
  CREATE OR REPLACE FUNCTION tierline.moving(mover name, id text) RETURNS boolean LANGUAGE sql STABLE
  RETURN CASE WHEN current_setting('tierline.moving', true) NOT IN ('', 'on') THEN tierline.is_thawing(id) ELSE tierline.moving(mover) END;

  -- The same for the triggers of a writable table, which run as its owner.
  CREATE OR REPLACE FUNCTION tierline.is_moved(id text) RETURNS boolean LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
  BEGIN RETURN tierline.moving(current_user, id); END $$;

  -- The first argument only makes the calling view depend on that table.
  CREATE OR REPLACE FUNCTION tierline.unavailable(source regclass, message text, hint text) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_PATH} AS $$
  BEGIN
    RAISE object_not_in_prerequisite_state USING MESSAGE = message, HINT = hint;
  END $$;

  CREATE OR REPLACE FUNCTION tierline.digest(text) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
  RETURN left(encode(sha256(convert_to($1, 'UTF8')), 'hex'), 32);

  -- Fails a view's copy once the original has changed. The stored tree survives a rename, and the text a restored dump.
  CREATE OR REPLACE FUNCTION tierline.unchanged(original text, tree text, definition text) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER ${FIXED_PATH} AS $$
  BEGIN
    IF EXISTS (SELECT FROM pg_rewrite WHERE ev_class = to_regclass(original) AND tierline.digest(ev_action::text) = tree)
       OR tierline.digest(pg_get_viewdef(to_regclass(original))) = definition THEN RETURN true; END IF;
    RETURN tierline.unavailable(NULL, format('view %s has changed since it was recreated over hybrid views', original),
                                'Run tierline schema-sync -x on one of its offloaded tables.');
  END $$;

  GRANT EXECUTE ON FUNCTION tierline.visible, tierline.readable, tierline.reachable, tierline.unsecured, tierline.unfiltered,
    tierline.refuse_write, tierline.moving(name), tierline.moving(name, text), tierline.is_moved,
    tierline.estimates_key, tierline.refuse_row_locks, tierline.unavailable, tierline.unchanged TO PUBLIC`;
