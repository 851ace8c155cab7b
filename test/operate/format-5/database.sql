
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA shop;

CREATE SCHEMA shop_h;

COMMENT ON SCHEMA shop_h IS 'Hybrid views, made by Tierline';

CREATE SCHEMA tierline;

CREATE SCHEMA tierline_protection;

CREATE SCHEMA untouched;

CREATE EXTENSION IF NOT EXISTS postgres_fdw WITH SCHEMA tierline;

COMMENT ON EXTENSION postgres_fdw IS 'foreign-data wrapper for remote PostgreSQL servers';

CREATE TYPE shop.grade AS ENUM (
    'junior',
    'senior'
);

CREATE TYPE tierline.nothing AS (
);

CREATE FUNCTION tierline.array_text(value anyarray) RETURNS text
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "TimeZone" TO 'UTC'
    SET bytea_output TO 'hex'
    AS $$
  BEGIN
    RETURN value::text;
  END $$;

CREATE FUNCTION tierline.bound(text, text, anyelement) RETURNS anyelement
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    AS $_$
  DECLARE bound pg_catalog.text;
  BEGIN
    SELECT value INTO bound FROM tierline.readable_bounds WHERE version OPERATOR(pg_catalog.=) $1 AND name OPERATOR(pg_catalog.=) $2;
    IF NOT FOUND THEN bound := tierline.latest_bound($1, $2); END IF;
    RETURN bound;
  END $_$;

CREATE FUNCTION tierline.estimates_key() RETURNS uuid
    LANGUAGE plpgsql IMMUTABLE SECURITY DEFINER PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  DECLARE key uuid;
  BEGIN
    SELECT estimates_key INTO key FROM tierline.request_keys;
    IF FOUND THEN RETURN key; END IF;
    IF pg_relation_size('tierline.request_keys') = 0 THEN
      RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'Tierline''s catalog is empty, as after a restore of the schema without its data', HINT = 'Restore the data of schema tierline too, or remove Tierline from this copy as the manual''s Uninstall says.';
    END IF;
    RAISE serialization_failure USING
      MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began',
      HINT = 'Retry the transaction.';
  END $$;

CREATE FUNCTION tierline.is_truncated(wanted text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $_$
  DECLARE marks name := (SELECT tierline.helper_name(table_name, id, 'written') FROM tierline.tables WHERE id = wanted); result boolean;
  BEGIN
    IF marks IS NULL THEN RETURN false; END IF;
    EXECUTE format($query$SELECT EXISTS (SELECT FROM tierline.%I WHERE kind = 'a'::pg_catalog."char")$query$, marks) INTO result;
    RETURN result;
  END $_$;

CREATE FUNCTION tierline.planned_version(wanted text) RETURNS refcursor
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    AS $$
  BEGIN
    RETURN coalesce((SELECT version FROM tierline.hybrid_tables WHERE id OPERATOR(pg_catalog.=) wanted), '');
  END $$;

CREATE FUNCTION tierline.refuse_gap(wanted text, shown text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF tierline.coverage(wanted) <> 'gap' THEN RETURN false; END IF;
    RAISE object_not_in_prerequisite_state USING HINT = format('Run tierline compact -t %s -x.', shown),
      MESSAGE = format('rows of %s may have come or changed unnoticed, by a change of partitions or with its triggers disabled', shown);
  END $$;

CREATE FUNCTION tierline.refuse_row_locks(cold regclass, source regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND relation = cold AND mode = 'RowShareLock') THEN
      RAISE feature_not_supported USING MESSAGE = format('rows cannot be locked through a hybrid view of %s', source),
        HINT = format('Lock them in %s itself, or name only other tables after FOR UPDATE OF.', source);
    END IF;
    RETURN true;
  END $$;

CREATE FUNCTION tierline.unsecured(source regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF row_security_active(source) THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('%s has row-level security, which this view does not apply', source),
        HINT = 'If that is new, an administrator must run tierline schema-sync -x on the table.';
    END IF;
    RETURN NOT (SELECT relrowsecurity FROM pg_class WHERE oid = source) OR tierline.unfiltered(source);
  END $$;

CREATE FUNCTION tierline.visible(version text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
      IF EXISTS (
        SELECT FROM pg_proc JOIN pg_depend ON refclassid = 'pg_proc'::regclass AND refobjid = pg_proc.oid AND classid = 'pg_trigger'::regclass
          JOIN pg_trigger ON pg_trigger.oid = objid JOIN pg_class ON pg_class.oid = tgrelid
        WHERE proname = 'repack_trigger' AND relfilenode <> pg_relation_filenode(tgrelid)
          AND coalesce(pg_partition_root(tgrelid), tgrelid) = tierline.source_of((SELECT table_id FROM tierline.versions WHERE versions.id = visible.version)))
      THEN RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: pg_repack has rewritten the table since this transaction began';
      END IF;
    END IF;
    IF current_setting('session_replication_role') = 'replica' AND coalesce(current_setting('tierline.moving', true), '') = '' THEN
      IF EXISTS (
        SELECT FROM tierline.own_names JOIN pg_trigger ON tgrelid = view AND tgname = 'tierline_find' AND tgenabled = 'O'
        WHERE id = (SELECT table_id FROM tierline.versions WHERE versions.id = visible.version)
          AND view IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'))
      THEN RAISE feature_not_supported USING HINT = 'Send the statement through Tierline''s gateway.',
        MESSAGE = 'under session_replication_role = replica, a write to a table that is cut over would change nothing';
      END IF;
    END IF;
    IF EXISTS (SELECT FROM tierline.versions WHERE id = version) THEN RETURN true; END IF;
    IF pg_relation_size('tierline.versions') = 0 THEN
      RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'Tierline''s catalog is empty, as after a restore of the schema without its data', HINT = 'Restore the data of schema tierline too, or remove Tierline from this copy as the manual''s Uninstall says.';
    END IF;
    RAISE serialization_failure USING
      MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began',
      HINT = 'Retry the transaction.';
  END $$;

CREATE SERVER tierline FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
    application_name '%p',
    channel_binding 'disable',
    connect_timeout '10',
    dbname 'tierline',
    fetch_size '5000',
    gssencmode 'disable',
    host '127.0.0.1',
    port '@PORT@',
    sslmode 'disable',
    truncatable 'false',
    updatable 'false',
    use_remote_estimate 'true'
);

CREATE USER MAPPING FOR postgres SERVER tierline OPTIONS (
    password '@PASSWORD@',
    "user" 'tierline'
);

CREATE USER MAPPING FOR tierline_handback SERVER tierline OPTIONS (
    password '@PASSWORD@',
    "user" 'tierline'
);

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE shop.orders_hot (
    id integer NOT NULL,
    code text,
    total integer
);

CREATE FOREIGN TABLE tierline.orders_1e1a181d_ext (
    id integer,
    code text,
    total integer,
    CONSTRAINT cold CHECK (((id < 7) AND (id >= tierline.bound('01a2d7ab94e92112d5a7a9012de3 check'::text, 'min_id'::text, NULL::integer)) AND (id <= tierline.bound('01a2d7ab94e92112d5a7a9012de3 check'::text, 'max_id'::text, NULL::integer)) AND (code >= tierline.bound('01a2d7ab94e92112d5a7a9012de3 check'::text, 'min_code'::text, NULL::text)) AND (code <= tierline.bound('01a2d7ab94e92112d5a7a9012de3 check'::text, 'max_code'::text, NULL::text))))
)
SERVER tierline
OPTIONS (
    fetch_size '100',
    schema_name 'tierline',
    table_name '01a2d7ab94e92112d5a7a9012de3'
);

CREATE TABLE tierline.orders_1e1a181d_written (
    number bigint NOT NULL,
    kind "char" NOT NULL,
    k1 integer
);

ALTER TABLE ONLY tierline.orders_1e1a181d_written REPLICA IDENTITY FULL;

CREATE TABLE tierline.request_keys (
    single boolean DEFAULT true NOT NULL,
    rows_key uuid NOT NULL,
    estimates_key uuid NOT NULL,
    CONSTRAINT request_keys_single_check CHECK (single)
);

CREATE TABLE tierline.tables (
    id text NOT NULL,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    version text,
    source regclass,
    shape jsonb,
    guarded jsonb,
    guarded_partitions text[] DEFAULT '{}'::text[] NOT NULL,
    format integer DEFAULT 1 NOT NULL
);

CREATE VIEW tierline.orders_1e1a181d_all AS
 SELECT tiers.id,
    tiers.code,
    tiers.total
   FROM ( SELECT orders_hot.id,
            orders_hot.code,
            orders_hot.total,
            0 AS tier,
            NULL::tid AS place,
            ( SELECT tierline.refuse_row_locks('tierline.orders_1e1a181d_ext'::regclass, 'shop.orders_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM shop.orders_hot
        UNION ALL
         SELECT orders_1e1a181d_ext.id,
            orders_1e1a181d_ext.code,
            orders_1e1a181d_ext.total,
            1,
            orders_1e1a181d_ext.ctid,
            ( SELECT tierline.refuse_row_locks('tierline.orders_1e1a181d_ext'::regclass, 'shop.orders_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM tierline.orders_1e1a181d_ext) tiers
  WHERE (((tiers.tier <> 0) OR ((tiers.id >= 7) OR (tiers.id IS NULL)) OR false OR (tiers.id IN ( SELECT orders_1e1a181d_written.k1
           FROM tierline.orders_1e1a181d_written
          WHERE (orders_1e1a181d_written.kind = ANY (ARRAY['r'::"char", 't'::"char"])))) OR ( SELECT (tierline.is_truncated('01a2d7ab8f42f44a220f1e1a181d'::text) OR tierline.refuse_gap('01a2d7ab8f42f44a220f1e1a181d'::text, 'shop.orders'::text)))) AND ((tiers.tier <> 1) OR ((tiers.id < 7) AND (NOT tierline.is_truncated('01a2d7ab8f42f44a220f1e1a181d'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab8f42f44a220f1e1a181d'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab8f42f44a220f1e1a181d'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT orders_1e1a181d_written.k1
                   FROM tierline.orders_1e1a181d_written
                  WHERE (orders_1e1a181d_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0))) AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.unsecured('shop.orders_hot'::regclass));

CREATE VIEW shop.orders AS
 SELECT orders_1e1a181d_all.id,
    orders_1e1a181d_all.code,
    orders_1e1a181d_all.total
   FROM tierline.orders_1e1a181d_all;

CREATE CAST (shop.orders AS shop.orders_hot) WITH INOUT AS IMPLICIT;

CREATE CAST (shop.orders_hot AS shop.orders) WITH INOUT AS IMPLICIT;

CREATE FUNCTION tierline.sales_076b0971_types() RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN true;

CREATE TABLE shop.sales_hot (
    id integer,
    day date,
    note text,
    amount numeric,
    tags integer[],
    seen timestamp with time zone
)
PARTITION BY RANGE (day);

CREATE FOREIGN TABLE tierline.sales_076b0971_ext (
    id integer,
    day date,
    note text,
    amount numeric,
    tags integer[],
    seen timestamp with time zone,
    CONSTRAINT cold CHECK (((day < '2011-01-01'::date) AND (day >= tierline.bound('01a2d7ab7db52a7f047d6fd225e7 check'::text, 'min_day'::text, NULL::date)) AND (day <= tierline.bound('01a2d7ab7db52a7f047d6fd225e7 check'::text, 'max_day'::text, NULL::date))))
)
SERVER tierline
OPTIONS (
    fetch_size '100',
    schema_name 'tierline',
    table_name '01a2d7ab7db52a7f047d6fd225e7'
);

CREATE TABLE tierline.sales_076b0971_written (
    number bigint NOT NULL,
    kind "char" NOT NULL,
    k1 date
);

ALTER TABLE ONLY tierline.sales_076b0971_written REPLICA IDENTITY FULL;

CREATE VIEW tierline.sales_076b0971_all AS
 SELECT tiers.id,
    tiers.day,
    tiers.note,
    tiers.amount,
    tiers.tags,
    tiers.seen
   FROM ( SELECT sales_hot.id,
            sales_hot.day,
            sales_hot.note,
            sales_hot.amount,
            sales_hot.tags,
            sales_hot.seen,
            0 AS tier,
            NULL::tid AS place,
            ( SELECT tierline.refuse_row_locks('tierline.sales_076b0971_ext'::regclass, 'shop.sales_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM shop.sales_hot
        UNION ALL
         SELECT sales_076b0971_ext.id,
            sales_076b0971_ext.day,
            sales_076b0971_ext.note,
            sales_076b0971_ext.amount,
            sales_076b0971_ext.tags,
            sales_076b0971_ext.seen,
            1,
            sales_076b0971_ext.ctid,
            ( SELECT tierline.refuse_row_locks('tierline.sales_076b0971_ext'::regclass, 'shop.sales_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM tierline.sales_076b0971_ext) tiers
  WHERE (((tiers.tier <> 0) OR ((tiers.day >= '2011-01-01'::date) OR (tiers.day IS NULL)) OR false OR (tiers.day IN ( SELECT sales_076b0971_written.k1
           FROM tierline.sales_076b0971_written
          WHERE (sales_076b0971_written.kind = ANY (ARRAY['r'::"char", 't'::"char"])))) OR ( SELECT (tierline.is_truncated('01a2d7ab7150e6300326076b0971'::text) OR tierline.refuse_gap('01a2d7ab7150e6300326076b0971'::text, 'shop.sales'::text)))) AND ((tiers.tier <> 1) OR ((tiers.day < '2011-01-01'::date) AND (NOT tierline.is_truncated('01a2d7ab7150e6300326076b0971'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab7150e6300326076b0971'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab7150e6300326076b0971'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT sales_076b0971_written.k1
                   FROM tierline.sales_076b0971_written
                  WHERE (sales_076b0971_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0))) AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.unsecured('shop.sales_hot'::regclass) AND tierline.sales_076b0971_types());

CREATE VIEW shop.sales AS
 SELECT sales_076b0971_all.id,
    sales_076b0971_all.day,
    sales_076b0971_all.note,
    sales_076b0971_all.amount,
    sales_076b0971_all.tags,
    sales_076b0971_all.seen
   FROM tierline.sales_076b0971_all;

CREATE CAST (shop.sales AS shop.sales_hot) WITH INOUT AS IMPLICIT;

CREATE CAST (shop.sales_hot AS shop.sales) WITH INOUT AS IMPLICIT;

CREATE FUNCTION tierline.staff_78b2f6ce_types() RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET quote_all_identifiers TO 'off'
    SET standard_conforming_strings TO 'on'
    SET jit TO 'off'
    AS $$DECLARE cause text; BEGIN IF cause IS NULL THEN cause := (SELECT format('a label of %s that they may hold is renamed', pg_typeof("value_17333")) FROM tierline."staff_78b2f6ce_names"
            WHERE type = '17333' AND concat("value_17333") <> stored AND true LIMIT 1); END IF;
IF cause IS NOT NULL THEN RAISE object_not_in_prerequisite_state USING MESSAGE = 'the cold rows of shop.staff cannot be read since ' || cause, HINT = 'Run: tierline schema-sync -t shop.staff -x'; END IF; RETURN true; END$$;

CREATE TABLE shop.staff_hot (
    id integer NOT NULL,
    salary integer,
    grade shop.grade
);

CREATE TABLE tierline.captures (
    table_id text NOT NULL,
    definition jsonb NOT NULL,
    lifted boolean DEFAULT false NOT NULL,
    column_names name[] DEFAULT '{}'::name[] NOT NULL,
    published jsonb,
    key_triggers text,
    copied_to text,
    most_changes bigint DEFAULT 0 NOT NULL,
    rows_per_identity real DEFAULT 1 NOT NULL,
    unchanged_condition text
);

CREATE FOREIGN TABLE tierline.staff_78b2f6ce_ext (
    id integer,
    salary integer,
    grade shop.grade,
    CONSTRAINT cold CHECK ((true AND (id >= tierline.bound('01a2d7ab869e4481984eeec44dd6 check'::text, 'min_id'::text, NULL::integer)) AND (id <= tierline.bound('01a2d7ab869e4481984eeec44dd6 check'::text, 'max_id'::text, NULL::integer)) AND (salary >= tierline.bound('01a2d7ab869e4481984eeec44dd6 check'::text, 'min_salary'::text, NULL::integer)) AND (salary <= tierline.bound('01a2d7ab869e4481984eeec44dd6 check'::text, 'max_salary'::text, NULL::integer))))
)
SERVER tierline
OPTIONS (
    fetch_size '100',
    schema_name 'tierline',
    table_name '01a2d7ab869e4481984eeec44dd6'
);

CREATE TABLE tierline.staff_78b2f6ce_written (
    number bigint NOT NULL,
    kind "char" NOT NULL,
    k1 integer
);

ALTER TABLE ONLY tierline.staff_78b2f6ce_written REPLICA IDENTITY FULL;

CREATE VIEW tierline.staff_78b2f6ce_all AS
 SELECT tiers.id,
    tiers.salary,
    tiers.grade
   FROM ( SELECT staff_hot.id,
            staff_hot.salary,
            staff_hot.grade,
            0 AS tier,
            NULL::tid AS place,
            ( SELECT tierline.refuse_row_locks('tierline.staff_78b2f6ce_ext'::regclass, 'shop.staff_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM shop.staff_hot
        UNION ALL
         SELECT staff_78b2f6ce_ext.id,
            staff_78b2f6ce_ext.salary,
            staff_78b2f6ce_ext.grade,
            1,
            staff_78b2f6ce_ext.ctid,
            ( SELECT tierline.refuse_row_locks('tierline.staff_78b2f6ce_ext'::regclass, 'shop.staff_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM tierline.staff_78b2f6ce_ext) tiers
  WHERE (((tiers.tier <> 0) OR false OR ((tiers.id > ( SELECT (captures.copied_to)::integer AS copied_to
           FROM tierline.captures
          WHERE (captures.table_id = '01a2d7ab82416ac6725b78b2f6ce'::text))) AND (tiers.id <= 2147483647)) OR (tiers.id IN ( SELECT staff_78b2f6ce_written.k1
           FROM tierline.staff_78b2f6ce_written
          WHERE (staff_78b2f6ce_written.kind = ANY (ARRAY['r'::"char", 't'::"char"])))) OR ( SELECT (tierline.is_truncated('01a2d7ab82416ac6725b78b2f6ce'::text) OR tierline.refuse_gap('01a2d7ab82416ac6725b78b2f6ce'::text, 'shop.staff'::text)))) AND ((tiers.tier <> 1) OR (true AND (NOT tierline.is_truncated('01a2d7ab82416ac6725b78b2f6ce'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab82416ac6725b78b2f6ce'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab82416ac6725b78b2f6ce'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT staff_78b2f6ce_written.k1
                   FROM tierline.staff_78b2f6ce_written
                  WHERE (staff_78b2f6ce_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0))) AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.unsecured('shop.staff_hot'::regclass) AND tierline.staff_78b2f6ce_types());

CREATE VIEW shop.staff AS
 SELECT staff_78b2f6ce_all.id,
    staff_78b2f6ce_all.salary,
    staff_78b2f6ce_all.grade
   FROM tierline.staff_78b2f6ce_all;

CREATE CAST (shop.staff AS shop.staff_hot) WITH INOUT AS IMPLICIT;

CREATE CAST (shop.staff_hot AS shop.staff) WITH INOUT AS IMPLICIT;

CREATE FUNCTION tierline.begin_thaw(heap regclass, shown text, token text) RETURNS text[]
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
  DECLARE
    before text[] := ARRAY[coalesce(current_setting('tierline.moving', true), ''), current_setting('session_replication_role')];
    family oid[] := heap::oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(heap));
    quiet text := CASE WHEN has_parameter_privilege('session_replication_role', 'SET') THEN 'replica' ELSE before[2] END;
    states "char"[];
  BEGIN
    states := ARRAY(SELECT tgenabled FROM pg_trigger WHERE tgrelid = ANY (family) AND tgtype & 4 <> 0 AND NOT tgisinternal AND tgenabled <> 'D' AND NOT tgfoid IN (SELECT oid FROM pg_proc WHERE pronamespace = to_regnamespace('tierline')) AND NOT tgfoid::regproc::text = 'repack.repack_trigger'
   AND (tgqual IS NULL OR position('tierline.moving(' IN pg_get_triggerdef(pg_trigger.oid)) = 0)
                    UNION ALL SELECT ev_enabled FROM pg_rewrite WHERE ev_class = heap AND ev_type = '3' AND ev_enabled <> 'D');
    IF NOT 'O' = ANY (states) THEN quiet := before[2]; END IF;
    IF states && ARRAY['A', CASE quiet WHEN 'replica' THEN 'R' ELSE 'O' END]::"char"[] THEN
      RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('a reclaimed row of %s cannot be thawed, as an INSERT trigger or rule would fire for it', shown),
        HINT = format('Run tierline reclaim -t %s -x, which keeps a new trigger from firing for thaws, or says what is in the way.', shown);
    END IF;
    PERFORM set_config('tierline.moving', token, true);
    IF quiet <> before[2] THEN PERFORM set_config('session_replication_role', quiet, true); END IF;
    RETURN before;
  END $$;

CREATE FUNCTION tierline.digest(text) RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN "left"(encode(sha256(convert_to($1, 'UTF8'::name)), 'hex'::text), 32);

CREATE FUNCTION tierline.bounds_digest(partition regclass) RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET quote_all_identifiers TO 'off'
    SET standard_conforming_strings TO 'on'
    RETURN tierline.digest(regexp_replace(COALESCE(pg_get_partition_constraintdef((partition)::oid), ''::text), '''[0-9]+''::oid'::text, ''::text, 'g'::text));

CREATE FUNCTION tierline.check_blind_write(heap regclass, command "char") RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = heap AND tgname = '~tierline_thaw_insert') OR NOT EXISTS (
      WITH applying AS (SELECT polcmd, polpermissive, pg_get_expr(polqual, polrelid) AS condition FROM pg_policy
                        WHERE polrelid = heap AND polqual IS NOT NULL AND tierline.policy_applies(heap, polname))
      SELECT FROM applying one WHERE polcmd = CASE WHEN polpermissive THEN command ELSE 'r' END AND NOT EXISTS (
        SELECT FROM applying other WHERE other.polpermissive = one.polpermissive AND other.polcmd IN ('*', CASE WHEN one.polpermissive THEN 'r' ELSE command END)
          AND other.condition IN (one.condition, one.polpermissive::text))) THEN RETURN true; END IF;
    RAISE insufficient_privilege USING HINT = 'Give it a condition on a column, which limits it to the rows that the role may read.',
      MESSAGE = format('this write may be meant for reclaimed rows of %s that the policies for SELECT hide', tierline.own_name_of(heap));
  END $$;

CREATE FUNCTION tierline.check_rights(id text, is_owners boolean) RETURNS void
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
  DECLARE heap regclass := tierline.source_of(id); is_owner boolean; code regprocedure; sync text;
  BEGIN
    SELECT pg_get_userbyid(relowner) = current_user INTO is_owner FROM pg_class WHERE oid = heap;
    IF is_owner AND NOT row_security_active(heap) THEN RETURN; END IF;
    IF NOT is_owners THEN
      code := tierline.owners_code(heap, true);
      IF code IS NULL THEN RETURN; END IF;
    END IF;
    sync := format('tierline schema-sync -t %s -x', tierline.own_name_of(heap));
    IF is_owners THEN
      RAISE object_not_in_prerequisite_state USING HINT = format('Run %s.', sync),
        MESSAGE = format('the owner or the row-level security of %s has changed since Tierline made its functions', tierline.own_name_of(heap));
    END IF;
    RAISE insufficient_privilege USING
      MESSAGE = format('this write to %s would run %s with the rights of Tierline''s role', tierline.own_name_of(heap), code),
      HINT = format('If the table has a new owner, run %s. Under FORCE ROW LEVEL SECURITY, a superuser can review the function and give it to %I, or give the table''s owner BYPASSRLS and run that command.',
                    sync, current_user);
  END $$;

CREATE FUNCTION tierline.count_thaw(shown text, thawed bigint, share integer DEFAULT 10) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  DECLARE
    statement text := extract(epoch FROM statement_timestamp());
    earlier text[] := string_to_array(current_setting('tierline.thawed', true), ' ');
    calls bigint := 1;
    most bigint := tierline.thaw_limit();
  BEGIN
    IF earlier[1] = statement THEN calls := calls + earlier[2]::bigint; thawed := thawed + earlier[3]::bigint; END IF;
    IF thawed > most OR calls > greatest(most / share, least(most, 100)) THEN
      RAISE program_limit_exceeded USING
        MESSAGE = format('this statement would thaw more than %s reclaimed rows of %s%s', CASE WHEN thawed > most THEN most ELSE calls - 1 END,
                         shown, CASE WHEN thawed <= most THEN ', one at a time' END),
        HINT = format('Change them in batches%s, or SET tierline.thaw_limit higher than %s, or first run: tierline recall -t %s -x',
                      CASE share WHEN 50 THEN ', or through Tierline''s gateway' END, most, shown);
    END IF;
    PERFORM set_config('tierline.thawed', concat_ws(' ', statement, calls, thawed), true);
  END $$;

CREATE FUNCTION tierline.coverage(wanted text) RETURNS text
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET constraint_exclusion TO 'on'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
  DECLARE capture record; family oid[]; intact oid[]; damaged boolean; leaf oid; has_unmarked boolean; result text := 'exact';
  BEGIN
    SELECT source, unchanged_condition, column_names INTO capture
    FROM tierline.captures JOIN tierline.tables ON id = table_id WHERE id = wanted AND NOT lifted;
    IF NOT FOUND THEN RETURN 'exact'; END IF;
    -- pg_partition_tree ignores the snapshot, so an ATTACH could change this function's result within one query.
    family := capture.source::oid || ARRAY(
      SELECT member FROM unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT capture.source::oid UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND NOT inhdetachpending)
  TABLE tree)) tree (member)
      WHERE (SELECT relkind <> 'p' FROM pg_class WHERE oid = member));
    SELECT coalesce(array_agg(relation::oid) FILTER (WHERE same), '{}'), bool_or(may_be_cold AND NOT same) INTO intact, damaged
    FROM tierline.captured_relations recorded, LATERAL (
  SELECT count(*) FILTER (WHERE tgenabled = 'A') AS triggers, coalesce(
    (SELECT keeper.xmin::text FROM pg_event_trigger keeper, tierline.captures kept
     WHERE evtname = 'tierline_protection_heap' AND evtenabled = 'A' AND kept.table_id = wanted AND kept.definition ? 'reclaimed'),
    string_agg(xmin::text, ' ' ORDER BY tgname)) AS stamp
  FROM pg_trigger WHERE tgrelid = relation AND starts_with(tgname, 'tierline_mark_')) present,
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

CREATE FUNCTION tierline.describe_name(relation regclass) RETURNS json
    LANGUAGE plpgsql STRICT
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET "DateStyle" TO 'ISO'
    AS $$
  DECLARE identified record := pg_identify_object_as_address('pg_class'::regclass, relation, 0); address text[] := identified.object_names; named record;
  BEGIN
    IF address[1] IN ('pg_catalog', 'information_schema') THEN
      RETURN json_build_object('kind', 'catalog', 'name', format('%I.%I', address[1], address[2]),
        'columns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = relation AND attnum > 0 ORDER BY attnum));
    END IF;
    -- The snapshot of a transaction may be from before a change of names, so only the functions that ignore it can tell.
    SELECT id, schema_name AS schema, table_name AS name, source::oid AS heap, writable,
           CASE address[1] WHEN schema_name THEN relation::oid ELSE (SELECT view FROM tierline.own_names own WHERE own.id = listed.id) END AS view
      INTO named FROM tierline.table_sources listed
    WHERE table_name = address[2] AND address[1] IN (schema_name, schema_name || '_h') AND identified.type = 'view'
      AND to_regproc(format('tierline.%I', tierline.helper_name(table_name, id, 'view_find'))) IS NOT NULL;
    IF NOT FOUND THEN RETURN NULL; END IF;
    RETURN json_build_object(
      'kind', 'own', 'oid', relation::oid, 'isOwnName', address[1] = named.schema,
      'isWritable', named.writable, 'actsWithoutRows', (
  EXISTS (SELECT FROM pg_rewrite WHERE ev_class = named.heap)
  OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT named.heap UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree))
               AND tgtype & (8 | 16) <> 0 AND tgtype & 3 <> 1 AND NOT tgfoid IN (SELECT oid FROM pg_proc WHERE pronamespace = to_regnamespace('tierline')))),
      'isHeapReadable', has_table_privilege(named.heap, 'SELECT') AND has_table_privilege(named.view, 'SELECT') IS TRUE AND (
        SELECT count(DISTINCT shape) = 1 FROM (
          SELECT array_agg((attname, atttypid)::text ORDER BY attnum) AS shape FROM pg_attribute
          WHERE attrelid IN (named.heap, named.view) AND attnum > 0 AND NOT attisdropped GROUP BY attrelid) shapes), 'tableId', named.id, 'table', json_build_object('schema', named.schema, 'name', named.name),
      'columns', ARRAY(
        SELECT json_build_object('name', attname, 'type', format_type(coalesce(nullif(typbasetype, 0), atttypid), -1),
                                 'generated', attgenerated <> '', 'default', pg_get_expr(adbin, adrelid))
        FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = named.heap AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
      'identity', ARRAY(
        SELECT (parse_ident(parts[1]))[1] FROM regexp_matches(
          pg_get_function_arguments(to_regproc(format('tierline.%I', tierline.helper_name(named.name, named.id, 'thaw')))),
          '((?:"[^"]*")+|[^ ",]+) (?:"[^"]*"|[^",])+', 'g') parameters (parts)),
      'uniqueKeys', (
        SELECT coalesce(json_object_agg(relname, ARRAY(SELECT pg_get_indexdef(indexrelid, place, false) FROM generate_series(1, indnkeyatts) place)), '{}')
        FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = named.heap AND indisunique),
      
  'primaryKey', ARRAY(
    SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
    WHERE conrelid = named.heap AND contype = 'p' AND NOT condeferrable),
  'groupable', ARRAY(
    SELECT attname FROM pg_attribute JOIN pg_type own ON own.oid = atttypid
      JOIN pg_type base ON base.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
      JOIN pg_type item ON item.oid = CASE base.typcategory WHEN 'A' THEN base.typelem ELSE base.oid END
    WHERE attrelid = named.heap AND attnum > 0 AND NOT attisdropped AND item.typcategory <> 'G'
      AND item.typname NOT IN ('json', 'xml', 'jsonpath') ORDER BY attnum));
  END $$;

CREATE FUNCTION tierline.end_thaw(before text[]) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    PERFORM set_config('tierline.moving', before[1], true);
    IF current_setting('session_replication_role') <> before[2] THEN PERFORM set_config('session_replication_role', before[2], true); END IF;
  END $$;

CREATE FUNCTION tierline.exact_text(query text) RETURNS text
    LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET quote_all_identifiers TO 'off'
    SET jit TO 'off'
    AS $$
  DECLARE result text;
  BEGIN
    EXECUTE query INTO result;
    RETURN result;
  END $$;

CREATE FUNCTION tierline.find_row(view anyelement, key name, value anycompatible) RETURNS SETOF anyelement
    LANGUAGE plpgsql STABLE ROWS 1
    AS $_$
  BEGIN
    RETURN QUERY EXECUTE pg_catalog.format('SELECT * FROM %s WHERE %I = $1', pg_catalog.pg_typeof(view), key) USING value;
  END $_$;

CREATE FUNCTION tierline.granted(source regclass, hybrid text) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF has_table_privilege(source, 'SELECT') THEN RETURN true; END IF;
    IF NOT has_any_column_privilege(source, 'SELECT') THEN
      RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', source);
    ELSIF EXISTS (
      SELECT FROM pg_class JOIN pg_attribute ON attrelid = oid AND attnum > 0,
        LATERAL (SELECT * FROM aclexplode(relacl) UNION ALL SELECT * FROM aclexplode(attacl)) acl
      WHERE oid = hybrid::regclass AND privilege_type = 'SELECT' AND NOT has_column_privilege(grantee, source, attname, 'SELECT')
    ) THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('permission denied: %s has a grant that has been revoked on %s', hybrid, source),
        HINT = format('An administrator can revoke it there too, or run tierline schema-sync -t %s -x.', source);
    END IF;
    RETURN true;
  END $$;

CREATE FUNCTION tierline.helper_name(table_name name, id text, role text) RETURNS name
    LANGUAGE sql IMMUTABLE
    RETURN (((((substr((((repeat('_'::text, (length(role) + 10)) || (table_name)::text))::name)::text, (length(role) + 11)) || '_'::text) || "right"(id, 8)) || '_'::text) || role))::name;

CREATE FUNCTION tierline.hold_name(name text) RETURNS regclass
    LANGUAGE plpgsql
    AS $$
  BEGIN
    EXECUTE pg_catalog.format('PREPARE "tierline: hold" AS SELECT FROM %s; DEALLOCATE "tierline: hold"', name);
    RETURN pg_catalog.to_regclass(name);
  EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN RETURN NULL;
  END $$;

CREATE FUNCTION tierline.hold_rows(wanted text) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
  BEGIN
    PERFORM pg_catalog.pg_advisory_xact_lock_shared(pg_catalog.hashtextextended('tierline removal ' OPERATOR(pg_catalog.||) wanted, 0));
    RETURN (SELECT count FROM tierline.removals WHERE table_id OPERATOR(pg_catalog.=) wanted FOR SHARE);
  END $$;

CREATE FUNCTION tierline.in_own_names(definition text) RETURNS text
    LANGUAGE plpgsql STABLE STRICT
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  DECLARE own record; ending text;
  BEGIN
    IF position('_hot' IN definition) = 0 THEN RETURN definition; END IF;
    FOR own IN SELECT quote_ident(heap_name) AS heap, quote_ident(name) AS name FROM tierline.own_names LOOP
      FOREACH ending IN ARRAY '{" ",(}'::text[] LOOP
        definition := replace(replace(definition, '.' || own.heap || ending, '.' || own.name || ending), ' ' || own.heap || ending, ' ' || own.name || ending);
      END LOOP;
    END LOOP;
    RETURN definition;
  END $$;

CREATE FUNCTION tierline.is_moved(id text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    AS $$
  BEGIN RETURN tierline.moving(current_user, id); END $$;

CREATE FUNCTION tierline.is_thawing(id text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    RETURN coalesce(current_setting('tierline.moving', true) = (SELECT encode(sha256(convert_to(key || encode(sha256(convert_to(key || 'thawing ' || is_thawing.id || pg_current_xact_id_if_assigned(), 'UTF8')), 'hex'), 'UTF8')), 'hex') FROM tierline.ticket_key), false);
  END $$;

CREATE FUNCTION tierline.latest_bound(text, text) RETURNS text
    LANGUAGE plpgsql PARALLEL SAFE
    AS $_$
  BEGIN
    RETURN (SELECT value FROM tierline.readable_bounds WHERE version OPERATOR(pg_catalog.=) $1 AND name OPERATOR(pg_catalog.=) $2);
  END $_$;

CREATE FUNCTION tierline.linked_values(child regclass, name name, is_child boolean, item anyelement) RETURNS text[]
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET extra_float_digits TO '3'
    AS $_$
  DECLARE list text; result text[];
  BEGIN
    SELECT string_agg(format(CASE WHEN atttypid < 16384 THEN '($1).%I::text'
                                  ELSE 'CASE num_nulls(($1).%1$I) WHEN 0 THEN concat(($1).%1$I) END' END, attname), ', ' ORDER BY place) INTO list
    FROM pg_constraint, unnest(CASE WHEN is_child THEN conkey ELSE confkey END) WITH ORDINALITY listed (number, place), pg_attribute
    WHERE conrelid = child AND conname = name AND attrelid = CASE WHEN is_child THEN conrelid ELSE confrelid END AND attnum = number;
    IF list IS NOT NULL THEN EXECUTE format('SELECT ARRAY[%s]', list) INTO result USING item; END IF;
    RETURN result;
  END $_$;

CREATE FUNCTION tierline.literal(value anyelement) RETURNS text
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    AS $$
  DECLARE collated text;
  BEGIN
    IF pg_typeof(value) = ANY ('{text,varchar,bpchar,text[],varchar[],bpchar[]}'::regtype[]) THEN
      collated := ' COLLATE ' || nullif(pg_collation_for(value), '"default"');
    END IF;
    RETURN format('%L::%s%s', value, format_type(pg_typeof(value), -1), collated);
  END $$;

CREATE FUNCTION tierline.locally(condition boolean) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $$
  BEGIN
    RETURN condition;
  END $$;

CREATE FUNCTION tierline.may_lock_fewer(heap regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    RETURN EXISTS (SELECT FROM pg_policy WHERE polrelid = coalesce(heap, polrelid) AND polcmd IN ('r', 'w') AND tierline.policy_applies(polrelid, polname));
  END $$;

CREATE FUNCTION tierline.meanings(relations regclass[], functions name[], operators name[], path name[]) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
  BEGIN
    RETURN json_build_object(
      'relations', ARRAY(
        SELECT (
          SELECT json_build_object(
            'oid', c.oid, 'schema', nspname, 'name', relname, 'kind', relkind, 'secured', relrowsecurity,
            'readable', has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE'),
            'columns', ARRAY(
              SELECT json_build_array(attname, format_type(atttypid, atttypmod),
                                      CASE WHEN attcollation NOT IN (0, 100) THEN attcollation::regcollation END)
              FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
            'hybrid', CASE WHEN t.id IS NOT NULL THEN json_build_object('version', t.version, 'source', (
              SELECT json_build_object('oid', s.oid, 'readable',
                has_table_privilege(s.oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE') AND NOT row_security_active(s.oid),
                -- A rewrite may rely on these, so it must not outlive one.
                'uniqueIndexes', ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = s.oid AND indisunique AND indisvalid))
              FROM pg_class s WHERE s.oid = t.source)) END,
            'definition', CASE WHEN relkind = 'v' AND t.id IS NULL AND coalesce(reloptions::text, '') !~ 'security_barrier'
                               THEN pg_get_viewdef(c.oid) END)
          FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            -- A hybrid view is in the hybrid schema or, after a cutover, beside the heap and under the table's own name.
            LEFT JOIN LATERAL (
              SELECT id, version, source FROM tierline.hybrid_tables
              WHERE relkind = 'v' AND schema_name IN (left(nspname, -2) COLLATE "default", nspname::text COLLATE "default")
                AND table_name = relname COLLATE "default"
                AND (nspname = schema_name || '_h' OR nspname = schema_name AND EXISTS (
                  SELECT FROM pg_class s WHERE s.oid = source AND s.relnamespace = n.oid AND right(s.relname, 4) = '_hot'))
              LIMIT 1) t ON true
          WHERE c.oid = wanted)
        FROM unnest(relations) wanted),
      'functions', ARRAY(
        SELECT json_build_array(proname, bool_or(provolatile = 'v'), bool_or(prokind = 'a'), bool_or(prokind = 'f'), bool_or(proretset))
        FROM pg_proc WHERE proname = ANY (functions) GROUP BY proname ORDER BY proname),
      -- One of these could be chosen in place of the built-in one, since it takes built-in types alone.
      'shadows', ARRAY(
        SELECT proname FROM pg_proc
        WHERE proname = ANY (functions) AND oid >= 16384 AND 16384 > ALL (proargtypes::oid[])
          AND (SELECT nspname FROM pg_namespace WHERE oid = pronamespace) = ANY (path)
        UNION ALL
        SELECT oprname FROM pg_operator
        WHERE oid >= 16384 AND oprname = ANY (operators) AND oprleft < 16384 AND oprright < 16384
          AND (SELECT nspname FROM pg_namespace WHERE oid = oprnamespace) = ANY (path)));
  END $$;

CREATE FUNCTION tierline.moving(mover name) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN CASE WHEN (current_setting('tierline.moving'::text, true) = 'on'::text) THEN (pg_has_role(SESSION_USER, mover, 'MEMBER'::text) AND pg_has_role(mover, 'USAGE'::text)) ELSE false END;

CREATE FUNCTION tierline.moving(mover name, id text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN CASE WHEN (current_setting('tierline.moving'::text, true) <> ALL (ARRAY[''::text, 'on'::text])) THEN tierline.is_thawing(id) ELSE tierline.moving(mover) END;

CREATE FUNCTION tierline.none_missed(missed boolean) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $$
  BEGIN
    IF NOT missed THEN RETURN true; END IF;
    RAISE serialization_failure USING
      MESSAGE = 'could not serialize access: the statement takes reclaimed rows that it did not take a moment ago',
      HINT = 'Retry the transaction. If a subquery has LIMIT, give it an ORDER BY that leaves no ties.';
  END $$;

CREATE FUNCTION tierline.orders_1e1a181d_before_delete() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab8f42f44a220f1e1a181d') THEN RETURN OLD; END IF;
  END IF; IF tierline."orders_1e1a181d_kind"(OLD) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."orders_1e1a181d_hold"();
      
      INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."orders_1e1a181d_k1"(OLD));
    END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_before_insert() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab8f42f44a220f1e1a181d') THEN RETURN NEW; END IF;
  END IF; met := tierline."orders_1e1a181d_meet"(NEW); IF tierline."orders_1e1a181d_kind"(NEW) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."orders_1e1a181d_hold"();
      
      INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."orders_1e1a181d_k1"(NEW));
    END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_before_update() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN IF tierline."orders_1e1a181d_kind"(OLD) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."orders_1e1a181d_hold"();
      
      INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."orders_1e1a181d_k1"(OLD));
    END IF; met := tierline."orders_1e1a181d_meet_changed"(OLD, NEW); IF tierline."orders_1e1a181d_kind"(NEW) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."orders_1e1a181d_hold"();
      
      INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."orders_1e1a181d_k1"(NEW));
    END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_emptied() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN UPDATE tierline.removals SET count = count + 1 WHERE table_id = '01a2d7ab8f42f44a220f1e1a181d'; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_fills() RETURNS bigint
    LANGUAGE sql STABLE
    RETURN 3;

CREATE FUNCTION tierline.orders_1e1a181d_find_1056482566(bigint) RETURNS boolean
    LANGUAGE plpgsql STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE hash bigint := hash_record_extended(ROW(($1)::bigint ), 0); BEGIN 
    
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab8f42f44a220f1e1a181d')).fills IS DISTINCT FROM tierline."orders_1e1a181d_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    IF NOT EXISTS (SELECT FROM tierline."orders_1e1a181d_keys" WHERE filter = 1056482566 AND bucket = (tl.hash & 4095)::smallint AND (tl.hash >> 32)::integer = ANY (prints) OFFSET 0) THEN RETURN false; END IF;
    PERFORM tierline."orders_1e1a181d_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab8f42f44a220f1e1a181d'), ARRAY[$1::integer]);
    RETURN true; END; END$_$;

CREATE FUNCTION tierline.orders_1e1a181d_find_836975805(text) RETURNS boolean
    LANGUAGE plpgsql STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE hash bigint := hash_record_extended(ROW(($1)::text ), 0); BEGIN 
    
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab8f42f44a220f1e1a181d')).fills IS DISTINCT FROM tierline."orders_1e1a181d_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    IF NOT EXISTS (SELECT FROM tierline."orders_1e1a181d_keys" WHERE filter = 836975805 AND bucket = (tl.hash & 4095)::smallint AND (tl.hash >> 32)::integer = ANY (prints) OFFSET 0) THEN RETURN false; END IF;
    PERFORM tierline."orders_1e1a181d_find_836975805_rows"($1);
    RETURN true; END; END$_$;

CREATE FUNCTION tierline.orders_1e1a181d_find_836975805_rows(text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN PERFORM tierline.check_rights('01a2d7ab8f42f44a220f1e1a181d', false); <<tl>> DECLARE  BEGIN 
    PERFORM tierline."orders_1e1a181d_hold"();
    
    PERFORM tierline."orders_1e1a181d_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab8f42f44a220f1e1a181d'), array_agg("id"))
    FROM (SELECT * FROM tierline."orders_1e1a181d_stored" WHERE (code)  OPERATOR(pg_catalog.=) $1 AND (("id" < '7')) LIMIT tierline.thaw_limit() + 1) met
    HAVING count(*) > 0; END; END$_$;

CREATE FUNCTION tierline.orders_1e1a181d_hold() RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN RETURN tierline.hold_rows('01a2d7ab8f42f44a220f1e1a181d'); END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_k1(shop.orders_hot) RETURNS integer
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."orders_1e1a181d_k1_of"((ROW(($1).*)).f1)$_$;

CREATE FUNCTION tierline.orders_1e1a181d_k1_of(integer) RETURNS integer
    LANGUAGE sql STABLE
    RETURN $1;

CREATE FUNCTION tierline.orders_1e1a181d_kind(shop.orders_hot) RETURNS "char"
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."orders_1e1a181d_kind_of"((ROW(($1).*)).f1)$_$;

CREATE FUNCTION tierline.orders_1e1a181d_kind_of(integer) RETURNS "char"
    LANGUAGE sql STABLE
    RETURN CASE WHEN ((($1 < 11) IS NOT TRUE) OR false) THEN NULL::"char" WHEN ($1 IS NULL) THEN CASE WHEN ($1 < 7) THEN 'x'::"char" ELSE 'u'::"char" END WHEN ($1 < 7) THEN 'r'::"char" ELSE 'w'::"char" END;

CREATE FUNCTION tierline.orders_1e1a181d_link_ff5ce08d() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met boolean; old_1 bigint; new_1 bigint; BEGIN 
    
    BEGIN
      IF pg_typeof(coalesce(new."orders_id", NULL))::oid >= 16384 AND pg_typeof(coalesce(new."orders_id", NULL)) <> pg_typeof(new_1) THEN RAISE datatype_mismatch; END IF;
      old_1 := old."orders_id"; new_1 := new."orders_id";
    EXCEPTION WHEN undefined_column OR datatype_mismatch THEN old_1 := (tierline.linked_values(coalesce(pg_partition_root(TG_RELID), TG_RELID),
                                 'lines_orders_id_fkey', true, old))[1]; new_1 := (tierline.linked_values(coalesce(pg_partition_root(TG_RELID), TG_RELID),
                                 'lines_orders_id_fkey', true, new))[1];
    END;
    IF NOT pg_catalog.record_image_eq(ROW(old_1), ROW(new_1)) THEN
      met := tierline."orders_1e1a181d_find_1056482566"(new_1);
    END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_lock_row(anyelement, boolean, bigint) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET extra_float_digits TO '3'
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE settings text[]; thawed bigint := 0; is_same boolean; is_own boolean; relation oid; address tid; BEGIN  IF (($1)."id" < '7') THEN 
      IF tierline."orders_1e1a181d_hold"() = $3 THEN 
    tl.settings := tierline.begin_thaw('"shop"."orders_hot"', 'shop.orders', tierline."orders_1e1a181d_token"());
    PERFORM set_config('search_path', tierline.thaw_path('"shop"."orders_hot"'), true);
    WITH absent ("id","code","total") AS (SELECT ($1)."id",($1)."code",($1)."total"),
     claimed AS (INSERT INTO tierline."orders_1e1a181d_thawed" SELECT DISTINCT absent."id" FROM absent ORDER BY absent."id" ON CONFLICT DO NOTHING RETURNING *),
     marked AS (INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) SELECT 't'::pg_catalog."char", * FROM claimed) INSERT INTO "shop"."orders_hot" ("id", "code", "total") OVERRIDING SYSTEM VALUE SELECT "id", "code", "total" FROM absent WHERE ((absent."id") IN (SELECT * FROM claimed)) IS TRUE;
    GET DIAGNOSTICS thawed = ROW_COUNT;
    SET LOCAL search_path = pg_catalog, pg_temp;
    PERFORM tierline.end_thaw(tl.settings);
    IF tl.thawed > 0 THEN PERFORM tierline.count_thaw('shop.orders', tl.thawed, 50); END IF;
      ELSE PERFORM tierline."orders_1e1a181d_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab8f42f44a220f1e1a181d'), ARRAY[($1)."id"::integer]); END IF; END IF; IF $2 THEN SELECT (record_image_eq(ROW(heap."id",heap."code",heap."total"), ROW(($1)."id",($1)."code",($1)."total")) OR ROW(heap."id",heap."code",heap."total")::text = ROW(($1)."id",($1)."code",($1)."total")::text), heap.xmin = pg_current_xact_id_if_assigned()::xid, heap.tableoid, heap.ctid
                          INTO tl.is_same, tl.is_own, tl.relation, tl.address
                          FROM "shop"."orders_hot" heap WHERE heap."id" OPERATOR(pg_catalog.=) ($1)."id"  FOR UPDATE; ELSE SELECT (record_image_eq(ROW(heap."id",heap."code",heap."total"), ROW(($1)."id",($1)."code",($1)."total")) OR ROW(heap."id",heap."code",heap."total")::text = ROW(($1)."id",($1)."code",($1)."total")::text), heap.xmin = pg_current_xact_id_if_assigned()::xid, heap.tableoid, heap.ctid
                          INTO tl.is_same, tl.is_own, tl.relation, tl.address
                          FROM "shop"."orders_hot" heap WHERE heap."id" OPERATOR(pg_catalog.=) ($1)."id"  FOR NO KEY UPDATE; END IF;
      IF NOT FOUND THEN RETURN false; END IF;
      IF tl.is_same THEN  RETURN true; END IF;
      IF tl.is_own THEN
        RAISE triggered_data_change_violation USING MESSAGE = 'a row of shop.orders was already changed by this statement, or by its triggers',
          HINT = 'Let the statement match each row once, or send it through Tierline''s gateway.';
      END IF;
      RAISE serialization_failure USING MESSAGE = 'could not serialize access due to concurrent update',
    HINT = 'Retry the transaction, or write to shop.orders through Tierline''s gateway, where a statement goes on with the newer row.'; END; END$_$;

CREATE FUNCTION tierline.orders_1e1a181d_may_be_cold(jsonb) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE hash bigint; BEGIN IF NOT (has_table_privilege('"shop"."orders_hot"'::regclass, 'SELECT') AND NOT row_security_active('"shop"."orders_hot"'::regclass)) THEN RETURN true; END IF; 
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab8f42f44a220f1e1a181d')).fills IS DISTINCT FROM tierline."orders_1e1a181d_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    IF num_nulls(($1 ->> 'id')) = 0 THEN
      tl.hash := hash_record_extended(ROW((($1 ->> 'id')::bigint)::bigint ), 0);
      IF NOT EXISTS (SELECT FROM tierline."orders_1e1a181d_seen_keys" WHERE filter = 1056482566 AND bucket = (tl.hash & 4095)::smallint AND (tl.hash >> 32)::integer = ANY (prints) OFFSET 0) AND EXISTS (SELECT FROM tierline."orders_1e1a181d_seen_keys" WHERE filter = 1056482566 AND bucket = -1) THEN RETURN false; END IF;
    END IF; IF num_nulls(($1 ->> 'code')) = 0 THEN
      tl.hash := hash_record_extended(ROW((($1 ->> 'code')::text)::text ), 0);
      IF NOT EXISTS (SELECT FROM tierline."orders_1e1a181d_seen_keys" WHERE filter = 836975805 AND bucket = (tl.hash & 4095)::smallint AND (tl.hash >> 32)::integer = ANY (prints) OFFSET 0) AND EXISTS (SELECT FROM tierline."orders_1e1a181d_seen_keys" WHERE filter = 836975805 AND bucket = -1) THEN RETURN false; END IF;
    END IF; RETURN true;
    EXCEPTION WHEN data_exception OR serialization_failure THEN RETURN true; END; END$_$;

CREATE FUNCTION tierline.orders_1e1a181d_meet(shop.orders_hot) RETURNS integer
    LANGUAGE sql
    AS $_$SELECT tierline."orders_1e1a181d_meet_of"((ROW(($1).*)).f1,(ROW(($1).*)).f2)$_$;

CREATE FUNCTION tierline.orders_1e1a181d_meet_changed(shop.orders_hot, shop.orders_hot) RETURNS integer
    LANGUAGE sql
    AS $_$SELECT tierline."orders_1e1a181d_meet_changed_of"((ROW(($1).*)).f1,(ROW(($1).*)).f2,(ROW(($2).*)).f1,(ROW(($2).*)).f2)$_$;

CREATE FUNCTION tierline.orders_1e1a181d_meet_changed_of(integer, text, integer, text) RETURNS integer
    LANGUAGE sql
    RETURN num_nulls(true, CASE WHEN ($1 IS DISTINCT FROM $3) THEN tierline.orders_1e1a181d_find_1056482566(($3)::bigint) ELSE NULL::boolean END, CASE WHEN (NOT record_image_eq(ROW($2), ROW($4))) THEN tierline.orders_1e1a181d_find_836975805($4) ELSE NULL::boolean END);

CREATE FUNCTION tierline.orders_1e1a181d_meet_of(integer, text) RETURNS integer
    LANGUAGE sql
    RETURN num_nulls(true, tierline.orders_1e1a181d_find_1056482566(($1)::bigint), tierline.orders_1e1a181d_find_836975805($2));

CREATE FUNCTION tierline.orders_1e1a181d_offer(permit text) RETURNS TABLE(key text, numbers int8multirange, later bigint)
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL RESTRICTED
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE question text := 'kept ' || permit; offer text[]; shared bigint; visible bigint; BEGIN IF NOT EXISTS (SELECT FROM tierline."orders_1e1a181d_written" OFFSET 99) THEN RETURN; END IF;
     offer := string_to_array((SELECT c1 FROM tierline.fragment_8 WHERE request = question AND estimate = '1'), ' ');
     IF (offer[2] = (SELECT CASE tierline.coverage(table_id) WHEN 'exact' THEN concat_ws('/', extract(epoch FROM pg_postmaster_start_time()), extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()), xmin) END FROM tierline.captures WHERE table_id = '01a2d7ab8f42f44a220f1e1a181d')) IS NOT TRUE THEN RETURN; END IF;
     key := offer[1];
     numbers := offer[4];
     SELECT count(*) FILTER (WHERE number <@ numbers), count(*) INTO shared, visible FROM tierline."orders_1e1a181d_written";
     IF shared <> offer[3]::bigint THEN RETURN; END IF;
     IF visible > shared OR false THEN later := visible - shared; END IF;
     RETURN NEXT; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_on_delete() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
    INSERT INTO tierline."orders_1e1a181d_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."orders_1e1a181d_k1"(OLD)
    WHERE tierline."orders_1e1a181d_plain"(OLD, OLD)
      AND (pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '') IS NOT TRUE;
    IF FOUND THEN RETURN OLD; END IF; 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab8f42f44a220f1e1a181d') THEN RETURN OLD; END IF;
  END IF; found_kind := tierline."orders_1e1a181d_kind"(OLD);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."orders_1e1a181d_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.orders lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.orders -x'; END IF;
    INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) VALUES (found_kind, tierline."orders_1e1a181d_k1"(OLD)); END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_on_insert() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab8f42f44a220f1e1a181d') THEN RETURN NEW; END IF;
  END IF; 
    INSERT INTO tierline."orders_1e1a181d_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."orders_1e1a181d_k1"(NEW)
    WHERE tierline."orders_1e1a181d_plain"(NEW, NEW)
      AND (pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '') IS NOT TRUE;
    IF FOUND THEN RETURN NEW; END IF; found_kind := tierline."orders_1e1a181d_kind"(NEW);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."orders_1e1a181d_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.orders lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.orders -x'; END IF;
    INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) VALUES (found_kind, tierline."orders_1e1a181d_k1"(NEW)); END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_on_truncate() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET constraint_exclusion TO 'on'
    SET row_security TO 'off'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE plan json; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab8f42f44a220f1e1a181d') THEN RETURN NULL; END IF;
  END IF;
     IF TG_RELID = tierline.source_of('01a2d7ab8f42f44a220f1e1a181d')::oid THEN
       INSERT INTO tierline."orders_1e1a181d_written" (kind) VALUES ('a'::pg_catalog."char");
       PERFORM tierline."orders_1e1a181d_emptied"();
     ELSIF pg_partition_root(TG_RELID) = tierline.source_of('01a2d7ab8f42f44a220f1e1a181d')::oid
       AND NOT EXISTS (SELECT FROM tierline."orders_1e1a181d_written" WHERE kind = 'a'::pg_catalog."char") THEN
       
    EXECUTE format('EXPLAIN (FORMAT JSON) SELECT FROM %s WHERE %s', TG_RELID::regclass, '("id" < ''7'')') INTO plan;
    IF plan->0->'Plan'->>'One-Time Filter' IS DISTINCT FROM 'false' THEN
      RAISE USING ERRCODE = 'TL001', MESSAGE = 'TRUNCATE refused: rows of this partition of shop.orders may have been reclaimed', HINT = 'Use DELETE on shop.orders, or first run: tierline recall -t shop.orders -x';
    END IF; INSERT INTO tierline."orders_1e1a181d_written" (kind) VALUES ('u'::pg_catalog."char");
     END IF;
     RETURN NULL; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_on_update() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
    INSERT INTO tierline."orders_1e1a181d_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."orders_1e1a181d_k1"(OLD)
    WHERE tierline."orders_1e1a181d_plain"(OLD, NEW)
      ;
    IF FOUND THEN RETURN OLD; END IF;  found_kind := tierline."orders_1e1a181d_kind"(OLD);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."orders_1e1a181d_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.orders lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.orders -x'; END IF;
    INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) VALUES (found_kind, tierline."orders_1e1a181d_k1"(OLD)); END IF; found_kind := tierline."orders_1e1a181d_kind"(NEW);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."orders_1e1a181d_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.orders lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.orders -x'; END IF;
    INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) VALUES (found_kind, tierline."orders_1e1a181d_k1"(NEW)); END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_pending() RETURNS integer
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL RESTRICTED
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE capture record; changes bigint; is_unknown boolean; BEGIN IF pg_trigger_depth() > 0 THEN RETURN 2; END IF;
     SELECT most_changes, rows_per_identity INTO capture FROM tierline.captures WHERE table_id = '01a2d7ab8f42f44a220f1e1a181d';
     SELECT greatest(count(*), 0), bool_or(kind IN ('u'::pg_catalog."char", 'a'::pg_catalog."char")) INTO changes, is_unknown
     FROM (SELECT * FROM tierline."orders_1e1a181d_written" LIMIT capture.most_changes + 1) counted;
     
     IF is_unknown OR changes > capture.most_changes OR tierline.coverage('01a2d7ab8f42f44a220f1e1a181d') = 'gap' THEN
       RETURN 2;
     END IF;
     RETURN CASE changes WHEN 0 THEN 0 ELSE 1 END; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_plain(shop.orders_hot, shop.orders_hot) RETURNS boolean
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."orders_1e1a181d_plain_of"((ROW(($1).*)).f1,(ROW(($2).*)).f1)$_$;

CREATE FUNCTION tierline.orders_1e1a181d_plain_of(integer, integer) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (($1 = $2) AND (($1 < 7) IS NOT TRUE) AND (($2 < 7) IS NOT TRUE));

CREATE FUNCTION tierline.orders_1e1a181d_restore(text, integer[]) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN PERFORM tierline.check_rights('01a2d7ab8f42f44a220f1e1a181d', false); <<tl>> DECLARE settings text[]; thawed bigint := 0; is_partial boolean; k1 integer[] := $2; BEGIN 
    IF ($1 = (SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab8f42f44a220f1e1a181d')) IS NOT TRUE THEN
      RAISE insufficient_privilege USING MESSAGE = 'permission denied for table ' || 'shop.orders';
    END IF;
    
    IF cardinality(tl.k1) > tierline.thaw_limit() THEN PERFORM tierline.count_thaw('shop.orders', cardinality(tl.k1)); END IF;
    
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab8f42f44a220f1e1a181d')).fills IS DISTINCT FROM tierline."orders_1e1a181d_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    
    SELECT array_agg(wanted.k1) INTO tl.k1
    FROM (SELECT DISTINCT * FROM unnest(tl.k1) given (k1)) wanted WHERE EXISTS (SELECT FROM tierline."orders_1e1a181d_keys" WHERE filter = 1056482566 AND bucket = (hash_record_extended(ROW((wanted."k1")::bigint ), 0) & 4095)::smallint AND (hash_record_extended(ROW((wanted."k1")::bigint ), 0) >> 32)::integer = ANY (prints) OFFSET 0);
    IF tl.k1 IS NULL THEN RETURN 0; END IF;
    PERFORM tierline."orders_1e1a181d_hold"(); 
    SELECT array_agg(wanted.k1) INTO tl.k1
    FROM (SELECT DISTINCT * FROM unnest(tl.k1) given (k1)) wanted WHERE NOT EXISTS (SELECT FROM tierline."orders_1e1a181d_thawed" claim WHERE claim."k1" = wanted."k1" OFFSET 0) AND NOT EXISTS (SELECT FROM "shop"."orders_hot" heap WHERE heap."id" = wanted."k1" OFFSET 0);
    IF tl.k1 IS NULL THEN RETURN 0; END IF; 
    tl.settings := tierline.begin_thaw('"shop"."orders_hot"', 'shop.orders', tierline."orders_1e1a181d_token"());
    PERFORM set_config('search_path', tierline.thaw_path('"shop"."orders_hot"'), true);
    WITH found AS MATERIALIZED (
    SELECT * FROM tierline."orders_1e1a181d_stored" stored
    WHERE stored."id" = ANY (tl.k1) AND NOT EXISTS (SELECT FROM tierline."orders_1e1a181d_written" WHERE kind = 'a'::pg_catalog."char")
      AND (("id" < '7')) 
      AND NOT EXISTS (SELECT FROM (SELECT * FROM tierline."orders_1e1a181d_written" WHERE kind IN ('r'::pg_catalog."char", 't'::pg_catalog."char")) mark WHERE mark."k1" = stored."id" OFFSET 0)
    LIMIT tierline.thaw_limit() + 1), absent AS (SELECT * FROM found stored WHERE NOT EXISTS (SELECT FROM "shop"."orders_hot" heap WHERE heap."id" = stored."id" OFFSET 0)),
     claimed AS (INSERT INTO tierline."orders_1e1a181d_thawed" SELECT DISTINCT absent."id" FROM absent ORDER BY absent."id" ON CONFLICT DO NOTHING RETURNING *),
     marked AS (INSERT INTO tierline."orders_1e1a181d_written" (kind, k1) SELECT 't'::pg_catalog."char", * FROM claimed) INSERT INTO "shop"."orders_hot" ("id", "code", "total") OVERRIDING SYSTEM VALUE SELECT "id", "code", "total" FROM absent WHERE ((absent."id") IN (SELECT * FROM claimed)) IS TRUE;
    GET DIAGNOSTICS thawed = ROW_COUNT;
    SET LOCAL search_path = pg_catalog, pg_temp;
    PERFORM tierline.end_thaw(tl.settings);
    IF tl.thawed > 0 THEN PERFORM tierline.count_thaw('shop.orders', tl.thawed, 10); END IF;
    RETURN tl.thawed; END; END$_$;

CREATE FUNCTION tierline.orders_1e1a181d_thaw(id integer[]) RETURNS bigint
    LANGUAGE plpgsql STRICT
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN IF '7' <= ALL ($1) THEN RETURN 0; END IF; RETURN tierline."orders_1e1a181d_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab8f42f44a220f1e1a181d'), $1); END; END$_$;

CREATE FUNCTION tierline.orders_1e1a181d_token() RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN RETURN (SELECT encode(sha256(convert_to(key || encode(sha256(convert_to(key || 'thawing ' || '01a2d7ab8f42f44a220f1e1a181d' || pg_current_xact_id(), 'UTF8')), 'hex'), 'UTF8')), 'hex') FROM tierline.ticket_key); END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_types() RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN true;

CREATE FUNCTION tierline.orders_1e1a181d_view_delete() RETURNS trigger
    LANGUAGE plpgsql
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN DELETE FROM "shop"."orders_hot" heap WHERE heap."id" OPERATOR(pg_catalog.=) OLD."id"; GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_view_find() RETURNS trigger
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$#variable_conflict use_column
BEGIN PERFORM tierline.check_rights('01a2d7ab8f42f44a220f1e1a181d', false); <<tl>> DECLARE removals bigint; BEGIN IF (OLD."id" < '7') THEN
           IF NOT EXISTS (SELECT FROM "shop"."orders_hot" heap WHERE heap."id" OPERATOR(pg_catalog.=) OLD."id") THEN tl.removals := (tierline.removals_of('01a2d7ab8f42f44a220f1e1a181d')).count; END IF;
         END IF;
    IF NOT tierline."orders_1e1a181d_lock_row"(OLD, TG_OP = 'DELETE', tl.removals) THEN RETURN NULL; END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END; END; END$$;

CREATE FUNCTION tierline.orders_1e1a181d_view_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN 
    IF pg_catalog.has_table_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'INSERT') AND pg_catalog.has_table_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'SELECT') THEN
      INSERT INTO "shop"."orders_hot" AS heap ("id","code","total") VALUES (NEW."id",NEW."code",NEW."total") RETURNING heap."id", heap."code", heap."total" INTO NEW;
    ELSE
      EXECUTE pg_catalog.concat('INSERT INTO "shop"."orders_hot" AS heap (',pg_catalog.array_to_string(ARRAY[CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'id', 'INSERT') THEN '"id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'code', 'INSERT') THEN '"code"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'total', 'INSERT') THEN '"total"' END]::pg_catalog.text[], ', '),') VALUES (',pg_catalog.array_to_string(ARRAY[CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'id', 'INSERT') THEN '($1)."id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'code', 'INSERT') THEN '($1)."code"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'total', 'INSERT') THEN '($1)."total"' END]::pg_catalog.text[], ', '),')',' RETURNING ', CASE WHEN pg_catalog.has_table_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'SELECT') THEN 'heap."id", heap."code", heap."total"' ELSE pg_catalog.array_to_string(ARRAY[coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'id', 'SELECT') THEN 'heap."id"' END, '($1)."id"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'code', 'SELECT') THEN 'heap."code"' END, '($1)."code"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'total', 'SELECT') THEN 'heap."total"' END, '($1)."total"')]::pg_catalog.text[], ', ') END) INTO NEW USING NEW;
    END IF; GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN NEW; END; END$_$;

CREATE FUNCTION tierline.orders_1e1a181d_view_update() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN 
    tl.assignments := pg_catalog.array_to_string(ARRAY[CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."id"), ROW(NEW."id")) THEN '"id" = ($1)."id"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."code"), ROW(NEW."code")) THEN '"code" = ($1)."code"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."total"), ROW(NEW."total")) THEN '"total" = ($1)."total"' END]::pg_catalog.text[], ', ');
    IF tl.assignments OPERATOR(pg_catalog.=) '' THEN tl.assignments := coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'id', 'UPDATE') THEN '"id" = ($1)."id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'code', 'UPDATE') THEN '"code" = ($1)."code"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'total', 'UPDATE') THEN '"total" = ($1)."total"' END,'"id" = ($1)."id"'); END IF;
    EXECUTE pg_catalog.concat('UPDATE "shop"."orders_hot" heap SET ',tl.assignments,' WHERE heap."id" OPERATOR(pg_catalog.=) ($2)."id"',' RETURNING ', CASE WHEN pg_catalog.has_table_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'SELECT') THEN 'heap."id", heap."code", heap."total"' ELSE pg_catalog.array_to_string(ARRAY[coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'id', 'SELECT') THEN 'heap."id"' END, '($1)."id"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'code', 'SELECT') THEN 'heap."code"' END, '($1)."code"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."orders_hot"'::pg_catalog.regclass, 'total', 'SELECT') THEN 'heap."total"' END, '($1)."total"')]::pg_catalog.text[], ', ') END) INTO NEW USING NEW, OLD;
    GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN NEW; END; END$_$;

CREATE VIEW tierline.own_names AS
 SELECT tables.id,
    ((tables.schema_name)::name COLLATE "C") AS schema,
    own.relname AS name,
    own.oid AS view,
    heap.oid AS heap,
    heap.relname AS heap_name
   FROM ((tierline.tables
     JOIN pg_class heap ON ((heap.oid = (tables.source)::oid)))
     JOIN pg_class own ON (((own.relname = ((tables.table_name)::name COLLATE "C")) AND (own.relnamespace = heap.relnamespace) AND (own.relkind = 'v'::"char"))));

CREATE FUNCTION tierline.own_name_of(relation regclass) RETURNS regclass
    LANGUAGE sql STABLE STRICT
    RETURN COALESCE((SELECT own_names.view FROM tierline.own_names WHERE (own_names.heap = (own_name_of.relation)::oid)), (relation)::oid);

CREATE FUNCTION tierline.owners_code(heap regclass, inserts boolean) RETURNS regprocedure
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $_$
  DECLARE family oid[];
  BEGIN
    IF (SELECT pg_has_role(relowner, current_user, 'MEMBER') FROM pg_class WHERE oid = heap) THEN RETURN NULL; END IF;
    family := heap::oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(heap));
    RETURN (
      WITH RECURSIVE trees (tree) AS (
        SELECT conbin::text FROM pg_constraint WHERE conrelid = ANY (family)
        UNION ALL SELECT concat(indexprs, indpred) FROM pg_index WHERE indrelid = ANY (family)
        UNION ALL SELECT partexprs::text FROM pg_partitioned_table WHERE partrelid = ANY (family)
        UNION ALL SELECT stxexprs::text FROM pg_statistic_ext WHERE stxrelid = ANY (family)
        UNION ALL SELECT adbin::text FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
                  WHERE adrelid = ANY (family) AND (inserts OR attgenerated <> '')
        UNION ALL SELECT tgqual::text FROM pg_trigger WHERE tgrelid = ANY (family) AND inserts),
      types (type) AS (
        SELECT atttypid FROM pg_attribute WHERE attrelid = heap
        UNION SELECT type FROM trees, LATERAL (SELECT groups[1]::oid FROM regexp_matches(tree, ':(?:resulttype|consttype|funcresulttype|row_typeid|array_typeid) ([0-9]+)', 'g') matches (groups)) named (type)
        -- Muting a trigger reads its condition's constants anew.
        UNION SELECT type FROM pg_trigger, LATERAL (SELECT groups[1]::oid FROM regexp_matches(tgqual::text, ':(?:resulttype|consttype|funcresulttype|row_typeid|array_typeid) ([0-9]+)', 'g') matches (groups)) named (type) WHERE tgrelid = ANY (family)
        UNION SELECT part FROM types JOIN pg_type ON pg_type.oid = type AND type >= 16384, LATERAL (
          VALUES (typbasetype), (typelem)
          UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid
          UNION ALL SELECT unnest(ARRAY[rngtypid, rngsubtype]) FROM pg_range WHERE type IN (rngtypid, rngmultitypid)
          UNION ALL SELECT named FROM pg_constraint, LATERAL (SELECT groups[1]::oid FROM regexp_matches(conbin::text, ':(?:resulttype|consttype|funcresulttype|row_typeid|array_typeid) ([0-9]+)', 'g') matches (groups)) listed (named) WHERE contypid = type) parts (part)),
      every_tree (tree) AS (
        SELECT tree FROM trees
        UNION ALL SELECT conbin::text FROM types JOIN pg_constraint ON contypid = type AND type >= 16384
        UNION ALL SELECT typdefaultbin::text FROM types JOIN pg_type ON oid = type AND inserts)
      SELECT min(pg_proc.oid) FROM every_tree, LATERAL (SELECT groups[1]::oid FROM regexp_matches(tree, ':(?:funcid|opfuncid) ([0-9]+)', 'g') matches (groups)) called (routine) JOIN pg_proc ON pg_proc.oid = routine
      WHERE CASE WHEN pg_proc.oid >= 16384 THEN NOT pg_has_role(proowner, current_user, 'MEMBER')
                 WHEN provolatile = 'v' THEN proname NOT IN ('nextval', 'random', 'gen_random_uuid', 'clock_timestamp')
                 ELSE proname ~ '_to_xml|^(domain|record|array|range|multirange)_in$' END);
  END $_$;

CREATE FUNCTION tierline.pg_get_constraintdef(oid) RETURNS text
    LANGUAGE sql STABLE STRICT
    RETURN tierline.in_own_names(pg_get_constraintdef($1));

CREATE FUNCTION tierline.pg_get_constraintdef(oid, boolean) RETURNS text
    LANGUAGE sql STABLE STRICT
    RETURN tierline.in_own_names(pg_get_constraintdef($1, $2));

CREATE FUNCTION tierline.pg_get_indexdef(oid) RETURNS text
    LANGUAGE sql STABLE STRICT
    RETURN tierline.in_own_names(pg_get_indexdef($1));

CREATE FUNCTION tierline.pg_get_indexdef(oid, integer, boolean) RETURNS text
    LANGUAGE sql STABLE STRICT
    RETURN tierline.in_own_names(pg_get_indexdef($1, $2, $3));

CREATE FUNCTION tierline.regclass(relation regclass) RETURNS regclass
    LANGUAGE sql STABLE STRICT
    RETURN COALESCE((SELECT own_names.heap FROM tierline.own_names WHERE (own_names.view = (regclass.relation)::oid)), (relation)::oid);

CREATE FUNCTION tierline.pg_get_serial_sequence(text, text) RETURNS text
    LANGUAGE sql STABLE STRICT
    RETURN pg_get_serial_sequence((tierline.regclass(($1)::regclass))::text, $2);

CREATE FUNCTION tierline.pg_get_triggerdef(oid) RETURNS text
    LANGUAGE sql STABLE STRICT
    RETURN tierline.in_own_names(pg_get_triggerdef($1));

CREATE FUNCTION tierline.pg_get_triggerdef(oid, boolean) RETURNS text
    LANGUAGE sql STABLE STRICT
    RETURN tierline.in_own_names(pg_get_triggerdef($1, $2));

CREATE FUNCTION tierline.pg_indexes_size(regclass) RETURNS bigint
    LANGUAGE sql STABLE STRICT
    RETURN pg_indexes_size(tierline.regclass($1));

CREATE FUNCTION tierline.pg_relation_size(regclass) RETURNS bigint
    LANGUAGE sql STABLE STRICT
    RETURN pg_relation_size(tierline.regclass($1));

CREATE FUNCTION tierline.pg_relation_size(regclass, text) RETURNS bigint
    LANGUAGE sql STABLE STRICT
    RETURN pg_relation_size(tierline.regclass($1), $2);

CREATE FUNCTION tierline.pg_table_size(regclass) RETURNS bigint
    LANGUAGE sql STABLE STRICT
    RETURN pg_table_size(tierline.regclass($1));

CREATE FUNCTION tierline.pg_total_relation_size(regclass) RETURNS bigint
    LANGUAGE sql STABLE STRICT
    RETURN pg_total_relation_size(tierline.regclass($1));

CREATE FUNCTION tierline.policy_applies(source regclass, policy name) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    RETURN row_security_active(source) AND EXISTS (
      SELECT FROM pg_policy, unnest(polroles) role
      WHERE polrelid = source AND polname = policy AND CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END);
  END $$;

CREATE FUNCTION tierline.policy_digest(source regclass, pattern text) RETURNS text
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    AS $$
  BEGIN
    IF pattern IS NULL THEN RETURN (
  SELECT tierline.digest(coalesce(string_agg(format('%I %s %s', polname, polpermissive, polqual), ', ' ORDER BY polname), ''))
  FROM pg_policy WHERE polrelid = source AND polcmd IN ('r', '*') AND polqual IS NOT NULL); END IF;
    RETURN tierline.digest(concat((
  SELECT tierline.digest(coalesce(string_agg(format('%I %s %s', polname, polpermissive, pg_get_expr(polqual, polrelid)), ', ' ORDER BY polname), ''))
  FROM pg_policy WHERE polrelid = source AND polcmd IN ('r', '*') AND polqual IS NOT NULL), (
      SELECT string_agg(pg_get_function_sqlbody(oid), ', ' ORDER BY proname) FROM pg_proc
      WHERE pronamespace = 'tierline'::regnamespace AND proname ~ pattern)));
  END $$;

CREATE FUNCTION tierline.reachable(source regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  DECLARE class record;
  BEGIN
    SELECT relnamespace, relrowsecurity INTO class FROM pg_class WHERE oid = source;
    IF NOT has_schema_privilege(class.relnamespace, 'USAGE') THEN
      RAISE insufficient_privilege USING MESSAGE = format('permission denied for schema %s', class.relnamespace::regnamespace);
    END IF;
    RETURN NOT class.relrowsecurity OR tierline.unfiltered(source);
  END $$;

CREATE FUNCTION tierline.readable(source regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  DECLARE class record;
  BEGIN
    SELECT relnamespace, relrowsecurity INTO class FROM pg_class WHERE oid = source;
    IF NOT has_schema_privilege(class.relnamespace, 'USAGE') THEN
      RAISE insufficient_privilege USING MESSAGE = format('permission denied for schema %s', class.relnamespace::regnamespace);
    END IF;
    RETURN NOT class.relrowsecurity OR tierline.unsecured(source);
  END $$;

CREATE FUNCTION tierline.refuse_fetch() RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
  BEGIN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = 'a setting has changed since the cursor was declared, and would change the meaning of its query',
      HINT = 'Set TimeZone, DateStyle, search_path and the like before DECLARE.';
  END $$;

CREATE FUNCTION tierline.refuse_write() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  DECLARE cold boolean := true;
  BEGIN
    IF TG_NARGS > 3 THEN
      EXECUTE format('SELECT ($1).%1$I < %2$L OR ($2).%1$I < %2$L',
                     (SELECT attname FROM pg_attribute WHERE attrelid = TG_ARGV[3]::oid AND attnum = TG_ARGV[4]::int), TG_ARGV[5])
        INTO cold USING OLD, NEW;
    END IF;
    IF cold IS NOT TRUE THEN RETURN NULL; END IF;
    RAISE USING ERRCODE = 'TL001', MESSAGE = TG_OP || ' refused: ' || TG_ARGV[1], HINT = TG_ARGV[2];
  END $_$;

CREATE TABLE tierline.removals (
    table_id text NOT NULL,
    count bigint DEFAULT 0 NOT NULL,
    fills bigint DEFAULT 0 NOT NULL
);

CREATE FUNCTION tierline.removals_of(wanted text) RETURNS tierline.removals
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN RETURN (SELECT removals FROM tierline.removals WHERE table_id = wanted); END $$;

CREATE FUNCTION tierline.rows_of(query text) RETURNS SETOF record
    LANGUAGE plpgsql STABLE STRICT ROWS 1 PARALLEL RESTRICTED
    AS $$
  BEGIN
    RETURN QUERY EXECUTE query;
  END $$;

CREATE FUNCTION tierline.run_vouched(token text, statement text, gives_rows boolean) RETURNS json
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'postgres'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET standard_conforming_strings TO 'on'
    SET array_nulls TO 'on'
    SET xmloption TO 'content'
    SET quote_all_identifiers TO 'off'
    SET transform_null_equals TO 'off'
    SET row_security TO 'off'
    SET jit TO 'off'
    SET constraint_exclusion TO 'on'
    SET enable_partition_pruning TO 'on'
    SET client_min_messages TO 'error'
    AS $$
  DECLARE rows text[] := '{}'; value text; code text; message text; detail text;
  BEGIN
    -- A transaction keeps the list of sessions that it first saw, which lacks any that began since.
    PERFORM pg_stat_clear_snapshot();
    IF (SELECT count(DISTINCT key) FROM (
  SELECT ('x' || substr(encode(sha256(convert_to(token || ' ' || pg_backend_pid(), 'UTF8')), 'hex'), start, 16))::bit(64)::bigint AS key
  FROM unnest('{1,17}'::int[]) start) keys
        JOIN pg_locks ON locktype = 'advisory' AND objsubid = 1 AND granted AND (classid::bigint << 32 | objid::bigint) = key
        WHERE pid <> pg_backend_pid() AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND pg_has_role((SELECT usesysid FROM pg_stat_get_activity(pid)), current_user, 'MEMBER')) < 2 THEN
      RAISE insufficient_privilege USING MESSAGE = 'only Tierline''s gateway may call this function';
    END IF;
    BEGIN
      IF gives_rows THEN
        FOR value IN EXECUTE statement LOOP rows := rows || value; END LOOP;
      ELSE
        EXECUTE statement;
      END IF;
    EXCEPTION WHEN OTHERS THEN
      GET STACKED DIAGNOSTICS code = RETURNED_SQLSTATE, message = MESSAGE_TEXT, detail = PG_EXCEPTION_DETAIL;
      RETURN json_build_object('error', json_build_object('code', code, 'message', message, 'detail', detail));
    END;
    RETURN json_build_object('rows', rows);
  END $$;

CREATE FUNCTION tierline.sales_076b0971_before_delete() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab7150e6300326076b0971') THEN RETURN OLD; END IF;
  END IF; IF tierline."sales_076b0971_kind"(OLD) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."sales_076b0971_hold"();
      PERFORM tierline."sales_076b0971_restore"((SELECT permit FROM tierline.thaw_permits WHERE id OPERATOR(pg_catalog.=) '01a2d7ab7150e6300326076b0971'), ARRAY[tierline."sales_076b0971_k1"(OLD)]);
      INSERT INTO tierline."sales_076b0971_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."sales_076b0971_k1"(OLD));
    END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_before_insert() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab7150e6300326076b0971') THEN RETURN NEW; END IF;
  END IF; met := tierline."sales_076b0971_meet"(NEW); IF tierline."sales_076b0971_kind"(NEW) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."sales_076b0971_hold"();
      PERFORM tierline."sales_076b0971_restore"((SELECT permit FROM tierline.thaw_permits WHERE id OPERATOR(pg_catalog.=) '01a2d7ab7150e6300326076b0971'), ARRAY[tierline."sales_076b0971_k1"(NEW)]);
      INSERT INTO tierline."sales_076b0971_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."sales_076b0971_k1"(NEW));
    END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_before_update() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN IF tierline."sales_076b0971_kind"(OLD) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."sales_076b0971_hold"();
      PERFORM tierline."sales_076b0971_restore"((SELECT permit FROM tierline.thaw_permits WHERE id OPERATOR(pg_catalog.=) '01a2d7ab7150e6300326076b0971'), ARRAY[tierline."sales_076b0971_k1"(OLD)]);
      INSERT INTO tierline."sales_076b0971_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."sales_076b0971_k1"(OLD));
    END IF; met := tierline."sales_076b0971_meet_changed"(OLD, NEW); IF tierline."sales_076b0971_kind"(NEW) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."sales_076b0971_hold"();
      PERFORM tierline."sales_076b0971_restore"((SELECT permit FROM tierline.thaw_permits WHERE id OPERATOR(pg_catalog.=) '01a2d7ab7150e6300326076b0971'), ARRAY[tierline."sales_076b0971_k1"(NEW)]);
      INSERT INTO tierline."sales_076b0971_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."sales_076b0971_k1"(NEW));
    END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_emptied() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN UPDATE tierline.removals SET count = count + 1 WHERE table_id = '01a2d7ab7150e6300326076b0971'; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_fills() RETURNS bigint
    LANGUAGE sql STABLE
    RETURN 3;

CREATE FUNCTION tierline.sales_076b0971_find_1605231530(date) RETURNS boolean
    LANGUAGE plpgsql STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE hash bigint := hash_record_extended(ROW(($1)::date ), 0); BEGIN 
    
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab7150e6300326076b0971')).fills IS DISTINCT FROM tierline."sales_076b0971_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    IF NOT EXISTS (SELECT FROM tierline."sales_076b0971_keys" WHERE filter = 1605231530 AND bucket = (tl.hash & 4095)::smallint AND (tl.hash >> 32)::integer = ANY (prints) OFFSET 0) THEN RETURN false; END IF;
    PERFORM tierline."sales_076b0971_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab7150e6300326076b0971'), ARRAY[$1::date]);
    RETURN true; END; END$_$;

CREATE FUNCTION tierline.sales_076b0971_hold() RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN RETURN tierline.hold_rows('01a2d7ab7150e6300326076b0971'); END; END$$;

CREATE FUNCTION tierline.sales_076b0971_k1(shop.sales_hot) RETURNS date
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."sales_076b0971_k1_of"((ROW(($1).*)).f2)$_$;

CREATE FUNCTION tierline.sales_076b0971_k1_of(date) RETURNS date
    LANGUAGE sql STABLE
    RETURN $1;

CREATE FUNCTION tierline.sales_076b0971_kind(shop.sales_hot) RETURNS "char"
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."sales_076b0971_kind_of"((ROW(($1).*)).f2)$_$;

CREATE FUNCTION tierline.sales_076b0971_kind_of(date) RETURNS "char"
    LANGUAGE sql STABLE
    RETURN CASE WHEN ((($1 < '2012-01-01'::date) IS NOT TRUE) OR false) THEN NULL::"char" WHEN ($1 IS NULL) THEN CASE WHEN ($1 < '2011-01-01'::date) THEN 'x'::"char" ELSE 'u'::"char" END WHEN ($1 < '2011-01-01'::date) THEN 'r'::"char" ELSE 'w'::"char" END;

CREATE FUNCTION tierline.sales_076b0971_lock_row(anyelement, boolean, bigint) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET extra_float_digits TO '3'
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_custom_plan'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE settings text[]; thawed bigint := 0; is_same boolean; is_own boolean; relation oid; address tid; BEGIN  IF (($1)."day" < '2011-01-01') THEN PERFORM tierline."sales_076b0971_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab7150e6300326076b0971'), ARRAY[($1)."day"::date]); END IF;
    IF $2 THEN SELECT heap.tableoid, heap.ctid INTO tl.relation, tl.address FROM "shop"."sales_hot" heap WHERE (heap."day" = ($1)."day" OR heap."day" IS NULL AND ($1)."day" IS NULL) AND (record_image_eq(ROW(heap."id",heap."day",heap."note",heap."amount",heap."tags",heap."seen"), ROW(($1)."id",($1)."day",($1)."note",($1)."amount",($1)."tags",($1)."seen")) OR ROW(heap."id",heap."day",heap."note",heap."amount",heap."tags",heap."seen")::text = ROW(($1)."id",($1)."day",($1)."note",($1)."amount",($1)."tags",($1)."seen")::text) LIMIT 1 FOR UPDATE; ELSE SELECT heap.tableoid, heap.ctid INTO tl.relation, tl.address FROM "shop"."sales_hot" heap WHERE (heap."day" = ($1)."day" OR heap."day" IS NULL AND ($1)."day" IS NULL) AND (record_image_eq(ROW(heap."id",heap."day",heap."note",heap."amount",heap."tags",heap."seen"), ROW(($1)."id",($1)."day",($1)."note",($1)."amount",($1)."tags",($1)."seen")) OR ROW(heap."id",heap."day",heap."note",heap."amount",heap."tags",heap."seen")::text = ROW(($1)."id",($1)."day",($1)."note",($1)."amount",($1)."tags",($1)."seen")::text) LIMIT 1 FOR NO KEY UPDATE; END IF;
    IF NOT FOUND THEN RAISE serialization_failure USING MESSAGE = 'could not serialize access due to concurrent update',
    HINT = 'Retry the transaction, or write to shop.sales through Tierline''s gateway, where a statement goes on with the newer row.'; END IF;
    PERFORM set_config('tierline.row_relation', tl.relation::text, true), set_config('tierline.row_address', tl.address::text, true);
    RETURN true; END; END$_$;

CREATE FUNCTION tierline.sales_076b0971_may_be_cold(jsonb) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE hash bigint; BEGIN IF NOT (has_table_privilege('"shop"."sales_hot"'::regclass, 'SELECT') AND NOT row_security_active('"shop"."sales_hot"'::regclass)) THEN RETURN true; END IF; 
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab7150e6300326076b0971')).fills IS DISTINCT FROM tierline."sales_076b0971_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    IF num_nulls(($1 ->> 'day')) = 0 THEN
      tl.hash := hash_record_extended(ROW((($1 ->> 'day')::date)::date ), 0);
      IF NOT EXISTS (SELECT FROM tierline."sales_076b0971_seen_keys" WHERE filter = 1605231530 AND bucket = (tl.hash & 4095)::smallint AND (tl.hash >> 32)::integer = ANY (prints) OFFSET 0) AND EXISTS (SELECT FROM tierline."sales_076b0971_seen_keys" WHERE filter = 1605231530 AND bucket = -1) THEN RETURN false; END IF;
    END IF; RETURN true;
    EXCEPTION WHEN data_exception OR serialization_failure THEN RETURN true; END; END$_$;

CREATE FUNCTION tierline.sales_076b0971_meet(shop.sales_hot) RETURNS integer
    LANGUAGE sql
    AS $$SELECT tierline."sales_076b0971_meet_of"()$$;

CREATE FUNCTION tierline.sales_076b0971_meet_changed(shop.sales_hot, shop.sales_hot) RETURNS integer
    LANGUAGE sql
    AS $$SELECT tierline."sales_076b0971_meet_changed_of"()$$;

CREATE FUNCTION tierline.sales_076b0971_meet_changed_of() RETURNS integer
    LANGUAGE sql
    RETURN num_nulls(true);

CREATE FUNCTION tierline.sales_076b0971_meet_of() RETURNS integer
    LANGUAGE sql
    RETURN num_nulls(true);

CREATE FUNCTION tierline.sales_076b0971_offer(permit text) RETURNS TABLE(key text, numbers int8multirange, later bigint)
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL RESTRICTED
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE question text := 'kept ' || permit; offer text[]; shared bigint; visible bigint; BEGIN IF NOT EXISTS (SELECT FROM tierline."sales_076b0971_written" OFFSET 99) THEN RETURN; END IF;
     offer := string_to_array((SELECT c1 FROM tierline.fragment_8 WHERE request = question AND estimate = '1'), ' ');
     IF (offer[2] = (SELECT CASE tierline.coverage(table_id) WHEN 'exact' THEN concat_ws('/', extract(epoch FROM pg_postmaster_start_time()), extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()), xmin) END FROM tierline.captures WHERE table_id = '01a2d7ab7150e6300326076b0971')) IS NOT TRUE THEN RETURN; END IF;
     key := offer[1];
     numbers := offer[4];
     SELECT count(*) FILTER (WHERE number <@ numbers), count(*) INTO shared, visible FROM tierline."sales_076b0971_written";
     IF shared <> offer[3]::bigint THEN RETURN; END IF;
     IF visible > shared OR false THEN later := visible - shared; END IF;
     RETURN NEXT; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_on_delete() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
    INSERT INTO tierline."sales_076b0971_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."sales_076b0971_k1"(OLD)
    WHERE tierline."sales_076b0971_plain"(OLD, OLD)
      AND (pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '') IS NOT TRUE;
    IF FOUND THEN RETURN OLD; END IF; 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab7150e6300326076b0971') THEN RETURN OLD; END IF;
  END IF; found_kind := tierline."sales_076b0971_kind"(OLD);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."sales_076b0971_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.sales lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.sales -x'; END IF;
    INSERT INTO tierline."sales_076b0971_written" (kind, k1) VALUES (found_kind, tierline."sales_076b0971_k1"(OLD)); END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_on_insert() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab7150e6300326076b0971') THEN RETURN NEW; END IF;
  END IF; 
    INSERT INTO tierline."sales_076b0971_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."sales_076b0971_k1"(NEW)
    WHERE tierline."sales_076b0971_plain"(NEW, NEW)
      AND (pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '') IS NOT TRUE;
    IF FOUND THEN RETURN NEW; END IF; found_kind := tierline."sales_076b0971_kind"(NEW);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."sales_076b0971_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.sales lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.sales -x'; END IF;
    INSERT INTO tierline."sales_076b0971_written" (kind, k1) VALUES (found_kind, tierline."sales_076b0971_k1"(NEW)); END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_on_truncate() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET constraint_exclusion TO 'on'
    SET row_security TO 'off'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE plan json; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab7150e6300326076b0971') THEN RETURN NULL; END IF;
  END IF;
     IF TG_RELID = tierline.source_of('01a2d7ab7150e6300326076b0971')::oid THEN
       INSERT INTO tierline."sales_076b0971_written" (kind) VALUES ('a'::pg_catalog."char");
       PERFORM tierline."sales_076b0971_emptied"();
     ELSIF pg_partition_root(TG_RELID) = tierline.source_of('01a2d7ab7150e6300326076b0971')::oid
       AND NOT EXISTS (SELECT FROM tierline."sales_076b0971_written" WHERE kind = 'a'::pg_catalog."char") THEN
       
    EXECUTE format('EXPLAIN (FORMAT JSON) SELECT FROM %s WHERE %s', TG_RELID::regclass, '("day" < ''2011-01-01'')') INTO plan;
    IF plan->0->'Plan'->>'One-Time Filter' IS DISTINCT FROM 'false' THEN
      RAISE USING ERRCODE = 'TL001', MESSAGE = 'TRUNCATE refused: rows of this partition of shop.sales may have been reclaimed', HINT = 'Use DELETE on shop.sales, or first run: tierline recall -t shop.sales -x';
    END IF; INSERT INTO tierline."sales_076b0971_written" (kind) VALUES ('u'::pg_catalog."char");
     END IF;
     RETURN NULL; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_on_update() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
    INSERT INTO tierline."sales_076b0971_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."sales_076b0971_k1"(OLD)
    WHERE tierline."sales_076b0971_plain"(OLD, NEW)
      ;
    IF FOUND THEN RETURN OLD; END IF;  found_kind := tierline."sales_076b0971_kind"(OLD);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."sales_076b0971_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.sales lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.sales -x'; END IF;
    INSERT INTO tierline."sales_076b0971_written" (kind, k1) VALUES (found_kind, tierline."sales_076b0971_k1"(OLD)); END IF; found_kind := tierline."sales_076b0971_kind"(NEW);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."sales_076b0971_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.sales lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.sales -x'; END IF;
    INSERT INTO tierline."sales_076b0971_written" (kind, k1) VALUES (found_kind, tierline."sales_076b0971_k1"(NEW)); END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_pending() RETURNS integer
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL RESTRICTED
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE capture record; changes bigint; is_unknown boolean; BEGIN IF pg_trigger_depth() > 0 THEN RETURN 2; END IF;
     SELECT most_changes, rows_per_identity INTO capture FROM tierline.captures WHERE table_id = '01a2d7ab7150e6300326076b0971';
     SELECT greatest(count(*), count(DISTINCT k1) * capture.rows_per_identity), bool_or(kind IN ('u'::pg_catalog."char", 'a'::pg_catalog."char")) INTO changes, is_unknown
     FROM (SELECT * FROM tierline."sales_076b0971_written" LIMIT capture.most_changes + 1) counted;
     
     IF is_unknown OR changes > capture.most_changes OR tierline.coverage('01a2d7ab7150e6300326076b0971') = 'gap' THEN
       RETURN 2;
     END IF;
     RETURN CASE changes WHEN 0 THEN 0 ELSE 1 END; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_plain(shop.sales_hot, shop.sales_hot) RETURNS boolean
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."sales_076b0971_plain_of"((ROW(($1).*)).f2,(ROW(($2).*)).f2)$_$;

CREATE FUNCTION tierline.sales_076b0971_plain_of(date, date) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (($1 = $2) AND (($1 < '2011-01-01'::date) IS NOT TRUE) AND (($2 < '2011-01-01'::date) IS NOT TRUE));

CREATE FUNCTION tierline.sales_076b0971_restore(text, date[]) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN PERFORM tierline.check_rights('01a2d7ab7150e6300326076b0971', false); <<tl>> DECLARE settings text[]; thawed bigint := 0; is_partial boolean; k1 date[] := $2; BEGIN 
    IF ($1 = (SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab7150e6300326076b0971')) IS NOT TRUE THEN
      RAISE insufficient_privilege USING MESSAGE = 'permission denied for table ' || 'shop.sales';
    END IF;
    
    IF cardinality(tl.k1) > tierline.thaw_limit() THEN PERFORM tierline.count_thaw('shop.sales', cardinality(tl.k1)); END IF;
    
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab7150e6300326076b0971')).fills IS DISTINCT FROM tierline."sales_076b0971_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    
    SELECT array_agg(wanted.k1) INTO tl.k1
    FROM (SELECT DISTINCT * FROM unnest(tl.k1) given (k1)) wanted WHERE EXISTS (SELECT FROM tierline."sales_076b0971_keys" WHERE filter = 1605231530 AND bucket = (hash_record_extended(ROW((wanted."k1")::date ), 0) & 4095)::smallint AND (hash_record_extended(ROW((wanted."k1")::date ), 0) >> 32)::integer = ANY (prints) OFFSET 0);
    IF tl.k1 IS NULL THEN RETURN 0; END IF;
    PERFORM tierline."sales_076b0971_hold"(); 
    SELECT array_agg(wanted.k1) INTO tl.k1
    FROM (SELECT DISTINCT * FROM unnest(tl.k1) given (k1)) wanted WHERE NOT EXISTS (SELECT FROM tierline."sales_076b0971_thawed" claim WHERE claim."k1" = wanted."k1" OFFSET 0);
    IF tl.k1 IS NULL THEN RETURN 0; END IF;
    WITH found AS MATERIALIZED (
    SELECT * FROM tierline."sales_076b0971_stored" stored
    WHERE stored."day" = ANY (tl.k1) AND NOT EXISTS (SELECT FROM tierline."sales_076b0971_written" WHERE kind = 'a'::pg_catalog."char")
       
      AND NOT EXISTS (SELECT FROM (SELECT * FROM tierline."sales_076b0971_written" WHERE kind IN ('r'::pg_catalog."char", 't'::pg_catalog."char")) mark WHERE mark."k1" = stored."day" OFFSET 0)
    LIMIT tierline.thaw_limit() + 1)
    SELECT sum(size), bool_or(present NOT IN (0, size)) INTO tl.thawed, tl.is_partial
    FROM (SELECT count(*) AS size, (SELECT count(*) FROM "shop"."sales_hot" heap WHERE heap."day" = stored."day" AND (("day" < '2012-01-01'))) AS present
          FROM found stored GROUP BY stored."day") sizes;
    IF tl.thawed > tierline.thaw_limit() THEN PERFORM tierline.count_thaw('shop.sales', tl.thawed); END IF;
    IF tl.is_partial THEN 
  RAISE serialization_failure USING
    MESSAGE = format('could not serialize access: the rows of %s that this statement needs are being reclaimed', 'shop.sales'),
    HINT = format('Retry the transaction. If no reclaim is running, finish it with: tierline reclaim -t %s -x', 'shop.sales'); END IF;
    
    tl.settings := tierline.begin_thaw('"shop"."sales_hot"', 'shop.sales', tierline."sales_076b0971_token"());
    PERFORM set_config('search_path', tierline.thaw_path('"shop"."sales_hot"'), true);
    WITH found AS MATERIALIZED (
    SELECT * FROM tierline."sales_076b0971_stored" stored
    WHERE stored."day" = ANY (tl.k1) AND NOT EXISTS (SELECT FROM tierline."sales_076b0971_written" WHERE kind = 'a'::pg_catalog."char")
       
      AND NOT EXISTS (SELECT FROM (SELECT * FROM tierline."sales_076b0971_written" WHERE kind IN ('r'::pg_catalog."char", 't'::pg_catalog."char")) mark WHERE mark."k1" = stored."day" OFFSET 0)
    LIMIT tierline.thaw_limit() + 1), absent AS (SELECT * FROM found stored WHERE NOT ((stored."day") IN (SELECT "day" FROM "shop"."sales_hot" WHERE "day" = ANY (tl.k1) AND (("day" < '2012-01-01')))) IS TRUE),
     claimed AS (INSERT INTO tierline."sales_076b0971_thawed" SELECT DISTINCT absent."day" FROM absent ORDER BY absent."day" ON CONFLICT DO NOTHING RETURNING *),
     marked AS (INSERT INTO tierline."sales_076b0971_written" (kind, k1) SELECT 't'::pg_catalog."char", * FROM claimed) INSERT INTO "shop"."sales_hot" ("id", "day", "note", "amount", "tags", "seen") OVERRIDING SYSTEM VALUE SELECT "id", "day", "note", "amount", "tags", "seen" FROM absent WHERE ((absent."day") IN (SELECT * FROM claimed)) IS TRUE;
    GET DIAGNOSTICS thawed = ROW_COUNT;
    SET LOCAL search_path = pg_catalog, pg_temp;
    PERFORM tierline.end_thaw(tl.settings);
    IF tl.thawed > 0 THEN PERFORM tierline.count_thaw('shop.sales', tl.thawed, 10); END IF;
    INSERT INTO tierline."sales_076b0971_thawed" SELECT * FROM unnest(tl.k1) claim (k1) ORDER BY k1 ON CONFLICT DO NOTHING;
    RETURN tl.thawed; END; END$_$;

CREATE FUNCTION tierline.sales_076b0971_thaw(day date[]) RETURNS bigint
    LANGUAGE plpgsql STRICT
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN IF '2011-01-01' <= ALL ($1) THEN RETURN 0; END IF; RETURN tierline."sales_076b0971_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab7150e6300326076b0971'), $1); END; END$_$;

CREATE FUNCTION tierline.sales_076b0971_token() RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN RETURN (SELECT encode(sha256(convert_to(key || encode(sha256(convert_to(key || 'thawing ' || '01a2d7ab7150e6300326076b0971' || pg_current_xact_id(), 'UTF8')), 'hex'), 'UTF8')), 'hex') FROM tierline.ticket_key); END; END$$;

CREATE FUNCTION tierline.sales_076b0971_view_delete() RETURNS trigger
    LANGUAGE plpgsql
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN DELETE FROM "shop"."sales_hot" heap WHERE heap.tableoid OPERATOR(pg_catalog.=) pg_catalog.current_setting('tierline.row_relation')::pg_catalog.oid
         AND heap.ctid OPERATOR(pg_catalog.=) pg_catalog.current_setting('tierline.row_address')::pg_catalog.tid; GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_view_find() RETURNS trigger
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$#variable_conflict use_column
BEGIN PERFORM tierline.check_rights('01a2d7ab7150e6300326076b0971', false); <<tl>> DECLARE removals bigint; BEGIN 
    IF NOT tierline."sales_076b0971_lock_row"(OLD, TG_OP = 'DELETE', tl.removals) THEN RETURN NULL; END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END; END; END$$;

CREATE FUNCTION tierline.sales_076b0971_view_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN 
    IF pg_catalog.has_table_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'INSERT') AND pg_catalog.has_table_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'SELECT') THEN
      INSERT INTO "shop"."sales_hot" AS heap ("id","day","note","amount","tags","seen") VALUES (NEW."id",NEW."day",NEW."note",NEW."amount",NEW."tags",NEW."seen") RETURNING heap."id", heap."day", heap."note", heap."amount", heap."tags", heap."seen" INTO NEW;
    ELSE
      EXECUTE pg_catalog.concat('INSERT INTO "shop"."sales_hot" AS heap (',pg_catalog.array_to_string(ARRAY[CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'id', 'INSERT') THEN '"id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'day', 'INSERT') THEN '"day"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'note', 'INSERT') THEN '"note"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'amount', 'INSERT') THEN '"amount"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'tags', 'INSERT') THEN '"tags"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'seen', 'INSERT') THEN '"seen"' END]::pg_catalog.text[], ', '),') VALUES (',pg_catalog.array_to_string(ARRAY[CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'id', 'INSERT') THEN '($1)."id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'day', 'INSERT') THEN '($1)."day"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'note', 'INSERT') THEN '($1)."note"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'amount', 'INSERT') THEN '($1)."amount"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'tags', 'INSERT') THEN '($1)."tags"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'seen', 'INSERT') THEN '($1)."seen"' END]::pg_catalog.text[], ', '),')',' RETURNING ', CASE WHEN pg_catalog.has_table_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'SELECT') THEN 'heap."id", heap."day", heap."note", heap."amount", heap."tags", heap."seen"' ELSE pg_catalog.array_to_string(ARRAY[coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'id', 'SELECT') THEN 'heap."id"' END, '($1)."id"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'day', 'SELECT') THEN 'heap."day"' END, '($1)."day"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'note', 'SELECT') THEN 'heap."note"' END, '($1)."note"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'amount', 'SELECT') THEN 'heap."amount"' END, '($1)."amount"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'tags', 'SELECT') THEN 'heap."tags"' END, '($1)."tags"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'seen', 'SELECT') THEN 'heap."seen"' END, '($1)."seen"')]::pg_catalog.text[], ', ') END) INTO NEW USING NEW;
    END IF; GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN NEW; END; END$_$;

CREATE FUNCTION tierline.sales_076b0971_view_update() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN 
    tl.assignments := pg_catalog.array_to_string(ARRAY[CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."id"), ROW(NEW."id")) THEN '"id" = ($1)."id"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."day"), ROW(NEW."day")) THEN '"day" = ($1)."day"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."note"), ROW(NEW."note")) THEN '"note" = ($1)."note"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."amount"), ROW(NEW."amount")) THEN '"amount" = ($1)."amount"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."tags"), ROW(NEW."tags")) THEN '"tags" = ($1)."tags"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."seen"), ROW(NEW."seen")) THEN '"seen" = ($1)."seen"' END]::pg_catalog.text[], ', ');
    IF tl.assignments OPERATOR(pg_catalog.=) '' THEN tl.assignments := coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'id', 'UPDATE') THEN '"id" = ($1)."id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'day', 'UPDATE') THEN '"day" = ($1)."day"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'note', 'UPDATE') THEN '"note" = ($1)."note"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'amount', 'UPDATE') THEN '"amount" = ($1)."amount"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'tags', 'UPDATE') THEN '"tags" = ($1)."tags"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'seen', 'UPDATE') THEN '"seen" = ($1)."seen"' END,'"id" = ($1)."id"'); END IF;
    EXECUTE pg_catalog.concat('UPDATE "shop"."sales_hot" heap SET ',tl.assignments,' WHERE heap.tableoid OPERATOR(pg_catalog.=) pg_catalog.current_setting(''tierline.row_relation'')::pg_catalog.oid
         AND heap.ctid OPERATOR(pg_catalog.=) pg_catalog.current_setting(''tierline.row_address'')::pg_catalog.tid',' RETURNING ', CASE WHEN pg_catalog.has_table_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'SELECT') THEN 'heap."id", heap."day", heap."note", heap."amount", heap."tags", heap."seen"' ELSE pg_catalog.array_to_string(ARRAY[coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'id', 'SELECT') THEN 'heap."id"' END, '($1)."id"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'day', 'SELECT') THEN 'heap."day"' END, '($1)."day"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'note', 'SELECT') THEN 'heap."note"' END, '($1)."note"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'amount', 'SELECT') THEN 'heap."amount"' END, '($1)."amount"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'tags', 'SELECT') THEN 'heap."tags"' END, '($1)."tags"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."sales_hot"'::pg_catalog.regclass, 'seen', 'SELECT') THEN 'heap."seen"' END, '($1)."seen"')]::pg_catalog.text[], ', ') END) INTO NEW USING NEW, OLD;
    GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN NEW; END; END$_$;

CREATE FUNCTION tierline.same_policies(source regclass, tree text, definition text, pattern text, shown text) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF NOT row_security_active(source) OR tierline.policy_digest(source, NULL) = tree THEN RETURN true; END IF;
    IF tierline.policy_digest(source, pattern) = definition THEN RETURN true; END IF;
    RAISE insufficient_privilege USING
      MESSAGE = format('the row-level security policies of %s have changed since they were copied for its cold rows', shown),
      HINT = format('An administrator must run tierline schema-sync -t %s -x.', shown);
  END $$;

CREATE FUNCTION tierline.snapshot_bound(text, text) RETURNS text
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $_$
  BEGIN
    RETURN (SELECT value FROM tierline.readable_bounds WHERE version OPERATOR(pg_catalog.=) $1 AND name OPERATOR(pg_catalog.=) $2);
  END $_$;

CREATE FUNCTION tierline.source_of(wanted text) RETURNS regclass
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
  BEGIN RETURN (SELECT source FROM tierline.tables WHERE id = wanted); END $$;

CREATE FUNCTION tierline.staff_78b2f6ce_allows() RETURNS boolean
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET quote_all_identifiers TO 'off'
    SET standard_conforming_strings TO 'on'
    SET jit TO 'off'
    SET array_nulls TO 'on'
    SET xmloption TO 'content'
    AS $$DECLARE cause text; BEGIN IF cause IS NULL THEN cause := (SELECT format('a label of %s that they may hold is renamed', pg_typeof("value_17333")) FROM tierline."staff_78b2f6ce_names"
            WHERE type = '17333' AND concat("value_17333") <> stored AND current_setting('tierline.command') <> '' LIMIT 1); END IF;
IF cause IS NOT NULL THEN RAISE object_not_in_prerequisite_state USING MESSAGE = 'the offloaded rows of shop.staff would be misread if ' || cause, HINT = 'First run: tierline schema-sync -t shop.staff --before -x'; END IF; RETURN true; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_before_delete() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab82416ac6725b78b2f6ce') THEN RETURN OLD; END IF;
  END IF; IF tierline."staff_78b2f6ce_kind"(OLD) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."staff_78b2f6ce_hold"();
      
      INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."staff_78b2f6ce_k1"(OLD));
    END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_before_insert() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab82416ac6725b78b2f6ce') THEN RETURN NEW; END IF;
  END IF; met := tierline."staff_78b2f6ce_meet"(NEW); IF tierline."staff_78b2f6ce_kind"(NEW) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."staff_78b2f6ce_hold"();
      
      INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."staff_78b2f6ce_k1"(NEW));
    END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_before_update() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE met pg_catalog.int4; BEGIN IF tierline."staff_78b2f6ce_kind"(OLD) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."staff_78b2f6ce_hold"();
      
      INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."staff_78b2f6ce_k1"(OLD));
    END IF; met := tierline."staff_78b2f6ce_meet_changed"(OLD, NEW); IF tierline."staff_78b2f6ce_kind"(NEW) OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN
      PERFORM tierline."staff_78b2f6ce_hold"();
      
      INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) VALUES ('r'::pg_catalog."char", tierline."staff_78b2f6ce_k1"(NEW));
    END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_emptied() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN UPDATE tierline.removals SET count = count + 1 WHERE table_id = '01a2d7ab82416ac6725b78b2f6ce'; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_fills() RETURNS bigint
    LANGUAGE sql STABLE
    RETURN 3;

CREATE FUNCTION tierline.staff_78b2f6ce_find_1056482566(bigint) RETURNS boolean
    LANGUAGE plpgsql STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE hash bigint := hash_record_extended(ROW(($1)::bigint ), 0); BEGIN 
    
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab82416ac6725b78b2f6ce')).fills IS DISTINCT FROM tierline."staff_78b2f6ce_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    IF NOT EXISTS (SELECT FROM tierline."staff_78b2f6ce_keys" WHERE filter = 1056482566 AND bucket = (tl.hash & 4095)::smallint AND (tl.hash >> 32)::integer = ANY (prints) OFFSET 0) THEN RETURN false; END IF;
    PERFORM tierline."staff_78b2f6ce_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab82416ac6725b78b2f6ce'), ARRAY[$1::integer]);
    RETURN true; END; END$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_hold() RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN RETURN tierline.hold_rows('01a2d7ab82416ac6725b78b2f6ce'); END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_k1(shop.staff_hot) RETURNS integer
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."staff_78b2f6ce_k1_of"((ROW(($1).*)).f1)$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_k1_of(integer) RETURNS integer
    LANGUAGE sql STABLE
    RETURN $1;

CREATE FUNCTION tierline.staff_78b2f6ce_kind(shop.staff_hot) RETURNS "char"
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."staff_78b2f6ce_kind_of"((ROW(($1).*)).f1)$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_kind_of(integer) RETURNS "char"
    LANGUAGE sql STABLE
    RETURN CASE WHEN ((true IS NOT TRUE) OR ($1 > 100)) THEN NULL::"char" WHEN ($1 IS NULL) THEN CASE WHEN true THEN 'x'::"char" ELSE 'u'::"char" END WHEN true THEN 'r'::"char" ELSE 'w'::"char" END;

CREATE FUNCTION tierline.staff_78b2f6ce_lock_row(anyelement, boolean, bigint) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET extra_float_digits TO '3'
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE settings text[]; thawed bigint := 0; is_same boolean; is_own boolean; relation oid; address tid; BEGIN  IF true THEN 
      IF tierline."staff_78b2f6ce_hold"() = $3 THEN 
    tl.settings := tierline.begin_thaw('"shop"."staff_hot"', 'shop.staff', tierline."staff_78b2f6ce_token"());
    PERFORM set_config('search_path', tierline.thaw_path('"shop"."staff_hot"'), true);
    WITH absent ("id","salary","grade") AS (SELECT ($1)."id",($1)."salary",($1)."grade"),
     claimed AS (INSERT INTO tierline."staff_78b2f6ce_thawed" SELECT DISTINCT absent."id" FROM absent ORDER BY absent."id" ON CONFLICT DO NOTHING RETURNING *),
     marked AS (INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) SELECT 't'::pg_catalog."char", * FROM claimed) INSERT INTO "shop"."staff_hot" ("id", "salary", "grade") OVERRIDING SYSTEM VALUE SELECT "id", "salary", "grade" FROM absent WHERE ((absent."id") IN (SELECT * FROM claimed)) IS TRUE;
    GET DIAGNOSTICS thawed = ROW_COUNT;
    SET LOCAL search_path = pg_catalog, pg_temp;
    PERFORM tierline.end_thaw(tl.settings);
    IF tl.thawed > 0 THEN PERFORM tierline.count_thaw('shop.staff', tl.thawed, 50); END IF;
      ELSE PERFORM tierline."staff_78b2f6ce_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab82416ac6725b78b2f6ce'), ARRAY[($1)."id"::integer]); END IF; END IF; IF $2 THEN SELECT (record_image_eq(ROW(heap."id",heap."salary",heap."grade"), ROW(($1)."id",($1)."salary",($1)."grade")) OR ROW(heap."id",heap."salary",heap."grade")::text = ROW(($1)."id",($1)."salary",($1)."grade")::text), heap.xmin = pg_current_xact_id_if_assigned()::xid, heap.tableoid, heap.ctid
                          INTO tl.is_same, tl.is_own, tl.relation, tl.address
                          FROM "shop"."staff_hot" heap WHERE heap."id" OPERATOR(pg_catalog.=) ($1)."id"  FOR UPDATE; ELSE SELECT (record_image_eq(ROW(heap."id",heap."salary",heap."grade"), ROW(($1)."id",($1)."salary",($1)."grade")) OR ROW(heap."id",heap."salary",heap."grade")::text = ROW(($1)."id",($1)."salary",($1)."grade")::text), heap.xmin = pg_current_xact_id_if_assigned()::xid, heap.tableoid, heap.ctid
                          INTO tl.is_same, tl.is_own, tl.relation, tl.address
                          FROM "shop"."staff_hot" heap WHERE heap."id" OPERATOR(pg_catalog.=) ($1)."id"  FOR NO KEY UPDATE; END IF;
      IF NOT FOUND THEN RETURN false; END IF;
      IF tl.is_same THEN  RETURN true; END IF;
      IF tl.is_own THEN
        RAISE triggered_data_change_violation USING MESSAGE = 'a row of shop.staff was already changed by this statement, or by its triggers',
          HINT = 'Let the statement match each row once, or send it through Tierline''s gateway.';
      END IF;
      RAISE serialization_failure USING MESSAGE = 'could not serialize access due to concurrent update',
    HINT = 'Retry the transaction, or write to shop.staff through Tierline''s gateway, where a statement goes on with the newer row.'; END; END$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_may_be_cold(jsonb) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE hash bigint; BEGIN IF NOT (has_table_privilege('"shop"."staff_hot"'::regclass, 'SELECT') AND NOT row_security_active('"shop"."staff_hot"'::regclass)) THEN RETURN true; END IF; 
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab82416ac6725b78b2f6ce')).fills IS DISTINCT FROM tierline."staff_78b2f6ce_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    IF num_nulls(($1 ->> 'id')) = 0 THEN
      tl.hash := hash_record_extended(ROW((($1 ->> 'id')::bigint)::bigint ), 0);
      IF NOT EXISTS (SELECT FROM tierline."staff_78b2f6ce_seen_keys" WHERE filter = 1056482566 AND bucket = (tl.hash & 4095)::smallint AND (tl.hash >> 32)::integer = ANY (prints) OFFSET 0) AND EXISTS (SELECT FROM tierline."staff_78b2f6ce_seen_keys" WHERE filter = 1056482566 AND bucket = -1) THEN RETURN false; END IF;
    END IF; RETURN true;
    EXCEPTION WHEN data_exception OR serialization_failure THEN RETURN true; END; END$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_meet(shop.staff_hot) RETURNS integer
    LANGUAGE sql
    AS $_$SELECT tierline."staff_78b2f6ce_meet_of"((ROW(($1).*)).f1)$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_meet_changed(shop.staff_hot, shop.staff_hot) RETURNS integer
    LANGUAGE sql
    AS $_$SELECT tierline."staff_78b2f6ce_meet_changed_of"((ROW(($1).*)).f1,(ROW(($2).*)).f1)$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_meet_changed_of(integer, integer) RETURNS integer
    LANGUAGE sql
    RETURN num_nulls(true, CASE WHEN ($1 IS DISTINCT FROM $2) THEN tierline.staff_78b2f6ce_find_1056482566(($2)::bigint) ELSE NULL::boolean END);

CREATE FUNCTION tierline.staff_78b2f6ce_meet_of(integer) RETURNS integer
    LANGUAGE sql
    RETURN num_nulls(true, tierline.staff_78b2f6ce_find_1056482566(($1)::bigint));

CREATE FUNCTION tierline.staff_78b2f6ce_offer(permit text) RETURNS TABLE(key text, numbers int8multirange, later bigint)
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL RESTRICTED
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE question text := 'kept ' || permit; offer text[]; shared bigint; visible bigint; BEGIN IF NOT EXISTS (SELECT FROM tierline."staff_78b2f6ce_written" OFFSET 99) THEN RETURN; END IF;
     offer := string_to_array((SELECT c1 FROM tierline.fragment_8 WHERE request = question AND estimate = '1'), ' ');
     IF (offer[2] = (SELECT CASE tierline.coverage(table_id) WHEN 'exact' THEN concat_ws('/', extract(epoch FROM pg_postmaster_start_time()), extract(epoch FROM pg_stat_get_bgwriter_stat_reset_time()), xmin) END FROM tierline.captures WHERE table_id = '01a2d7ab82416ac6725b78b2f6ce')) IS NOT TRUE THEN RETURN; END IF;
     key := offer[1];
     numbers := offer[4];
     SELECT count(*) FILTER (WHERE number <@ numbers), count(*) INTO shared, visible FROM tierline."staff_78b2f6ce_written";
     IF shared <> offer[3]::bigint THEN RETURN; END IF;
     IF visible > shared OR EXISTS (SELECT FROM (SELECT FROM tierline."staff_78b2f6ce_new" ORDER BY value LIMIT 1) first) THEN later := visible - shared; END IF;
     RETURN NEXT; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_on_delete() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
    INSERT INTO tierline."staff_78b2f6ce_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."staff_78b2f6ce_k1"(OLD)
    WHERE tierline."staff_78b2f6ce_plain"(OLD, OLD)
      AND (pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '') IS NOT TRUE;
    IF FOUND THEN RETURN OLD; END IF; 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab82416ac6725b78b2f6ce') THEN RETURN OLD; END IF;
  END IF; found_kind := tierline."staff_78b2f6ce_kind"(OLD);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."staff_78b2f6ce_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.staff lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.staff -x'; END IF;
    INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) VALUES (found_kind, tierline."staff_78b2f6ce_k1"(OLD)); END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_on_insert() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab82416ac6725b78b2f6ce') THEN RETURN NEW; END IF;
  END IF; 
    INSERT INTO tierline."staff_78b2f6ce_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."staff_78b2f6ce_k1"(NEW)
    WHERE tierline."staff_78b2f6ce_plain"(NEW, NEW)
      AND (pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '') IS NOT TRUE;
    IF FOUND THEN RETURN NEW; END IF; found_kind := tierline."staff_78b2f6ce_kind"(NEW);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."staff_78b2f6ce_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.staff lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.staff -x'; END IF;
    INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) VALUES (found_kind, tierline."staff_78b2f6ce_k1"(NEW)); END IF; RETURN NEW; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_on_truncate() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET constraint_exclusion TO 'on'
    SET row_security TO 'off'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE plan json; BEGIN 
  IF pg_catalog.current_setting('tierline.moving', true) OPERATOR(pg_catalog.<>) '' THEN
    IF tierline.is_moved('01a2d7ab82416ac6725b78b2f6ce') THEN RETURN NULL; END IF;
  END IF;
     IF TG_RELID = tierline.source_of('01a2d7ab82416ac6725b78b2f6ce')::oid THEN
       INSERT INTO tierline."staff_78b2f6ce_written" (kind) VALUES ('a'::pg_catalog."char");
       PERFORM tierline."staff_78b2f6ce_emptied"();
     ELSIF pg_partition_root(TG_RELID) = tierline.source_of('01a2d7ab82416ac6725b78b2f6ce')::oid
       AND NOT EXISTS (SELECT FROM tierline."staff_78b2f6ce_written" WHERE kind = 'a'::pg_catalog."char") THEN
       
    EXECUTE format('EXPLAIN (FORMAT JSON) SELECT FROM %s WHERE %s', TG_RELID::regclass, 'true') INTO plan;
    IF plan->0->'Plan'->>'One-Time Filter' IS DISTINCT FROM 'false' THEN
      RAISE USING ERRCODE = 'TL001', MESSAGE = 'TRUNCATE refused: rows of this partition of shop.staff may have been reclaimed', HINT = 'Use DELETE on shop.staff, or first run: tierline recall -t shop.staff -x';
    END IF; INSERT INTO tierline."staff_78b2f6ce_written" (kind) VALUES ('u'::pg_catalog."char");
     END IF;
     RETURN NULL; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_on_update() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE found_kind pg_catalog."char"; BEGIN 
    INSERT INTO tierline."staff_78b2f6ce_written" (kind,k1) SELECT 'w'::pg_catalog."char",tierline."staff_78b2f6ce_k1"(OLD)
    WHERE tierline."staff_78b2f6ce_plain"(OLD, NEW)
      ;
    IF FOUND THEN RETURN OLD; END IF;  found_kind := tierline."staff_78b2f6ce_kind"(OLD);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."staff_78b2f6ce_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.staff lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.staff -x'; END IF;
    INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) VALUES (found_kind, tierline."staff_78b2f6ce_k1"(OLD)); END IF; found_kind := tierline."staff_78b2f6ce_kind"(NEW);
                  IF found_kind IS NOT NULL THEN 
    IF found_kind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" THEN PERFORM tierline."staff_78b2f6ce_hold"();
    ELSIF found_kind OPERATOR(pg_catalog.=) 'x'::pg_catalog."char" THEN RAISE USING ERRCODE = 'TL001', MESSAGE = 'this row of shop.staff lies among reclaimed rows, and has no key by which to tell it from them', HINT = 'Bring them back with: tierline recall -t shop.staff -x'; END IF;
    INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) VALUES (found_kind, tierline."staff_78b2f6ce_k1"(NEW)); END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_pending() RETURNS integer
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL RESTRICTED
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE capture record; changes bigint; is_unknown boolean; BEGIN IF pg_trigger_depth() > 0 THEN RETURN 2; END IF;
     SELECT most_changes, rows_per_identity INTO capture FROM tierline.captures WHERE table_id = '01a2d7ab82416ac6725b78b2f6ce';
     SELECT greatest(count(*), 0), bool_or(kind IN ('u'::pg_catalog."char", 'a'::pg_catalog."char")) INTO changes, is_unknown
     FROM (SELECT * FROM tierline."staff_78b2f6ce_written" LIMIT capture.most_changes + 1) counted;
     changes := changes + (SELECT count(*) FROM (
    SELECT FROM tierline."staff_78b2f6ce_new" ORDER BY value LIMIT capture.most_changes + 1) counted);
     IF is_unknown OR changes > capture.most_changes OR tierline.coverage('01a2d7ab82416ac6725b78b2f6ce') = 'gap' THEN
       RETURN 2;
     END IF;
     RETURN CASE changes WHEN 0 THEN 0 ELSE 1 END; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_plain(shop.staff_hot, shop.staff_hot) RETURNS boolean
    LANGUAGE sql STABLE
    AS $_$SELECT tierline."staff_78b2f6ce_plain_of"((ROW(($1).*)).f1,(ROW(($2).*)).f1)$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_plain_of(integer, integer) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (($1 = $2) AND (true IS NOT TRUE) AND (true IS NOT TRUE));

CREATE FUNCTION tierline.staff_78b2f6ce_restore(text, integer[]) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$#variable_conflict use_column
BEGIN PERFORM tierline.check_rights('01a2d7ab82416ac6725b78b2f6ce', false); <<tl>> DECLARE settings text[]; thawed bigint := 0; is_partial boolean; k1 integer[] := $2; BEGIN 
    IF ($1 = (SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab82416ac6725b78b2f6ce')) IS NOT TRUE THEN
      RAISE insufficient_privilege USING MESSAGE = 'permission denied for table ' || 'shop.staff';
    END IF;
    
    IF cardinality(tl.k1) > tierline.thaw_limit() THEN PERFORM tierline.count_thaw('shop.staff', cardinality(tl.k1)); END IF;
    
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    IF (tierline.removals_of('01a2d7ab82416ac6725b78b2f6ce')).fills IS DISTINCT FROM tierline."staff_78b2f6ce_fills"() THEN
      RAISE serialization_failure USING HINT = 'Retry the transaction.',
        MESSAGE = 'could not serialize access: rows moved between tiers after this transaction began';
    END IF;
  END IF;
    
    SELECT array_agg(wanted.k1) INTO tl.k1
    FROM (SELECT DISTINCT * FROM unnest(tl.k1) given (k1)) wanted WHERE EXISTS (SELECT FROM tierline."staff_78b2f6ce_keys" WHERE filter = 1056482566 AND bucket = (hash_record_extended(ROW((wanted."k1")::bigint ), 0) & 4095)::smallint AND (hash_record_extended(ROW((wanted."k1")::bigint ), 0) >> 32)::integer = ANY (prints) OFFSET 0);
    IF tl.k1 IS NULL THEN RETURN 0; END IF;
    PERFORM tierline."staff_78b2f6ce_hold"(); 
    SELECT array_agg(wanted.k1) INTO tl.k1
    FROM (SELECT DISTINCT * FROM unnest(tl.k1) given (k1)) wanted WHERE NOT EXISTS (SELECT FROM tierline."staff_78b2f6ce_thawed" claim WHERE claim."k1" = wanted."k1" OFFSET 0) AND NOT EXISTS (SELECT FROM "shop"."staff_hot" heap WHERE heap."id" = wanted."k1" OFFSET 0);
    IF tl.k1 IS NULL THEN RETURN 0; END IF; 
    tl.settings := tierline.begin_thaw('"shop"."staff_hot"', 'shop.staff', tierline."staff_78b2f6ce_token"());
    PERFORM set_config('search_path', tierline.thaw_path('"shop"."staff_hot"'), true);
    WITH found AS MATERIALIZED (
    SELECT * FROM tierline."staff_78b2f6ce_stored" stored
    WHERE stored."id" = ANY (tl.k1) AND NOT EXISTS (SELECT FROM tierline."staff_78b2f6ce_written" WHERE kind = 'a'::pg_catalog."char")
      AND (true) 
      AND NOT EXISTS (SELECT FROM (SELECT * FROM tierline."staff_78b2f6ce_written" WHERE kind IN ('r'::pg_catalog."char", 't'::pg_catalog."char")) mark WHERE mark."k1" = stored."id" OFFSET 0)
    LIMIT tierline.thaw_limit() + 1), absent AS (SELECT * FROM found stored WHERE NOT EXISTS (SELECT FROM "shop"."staff_hot" heap WHERE heap."id" = stored."id" OFFSET 0)),
     claimed AS (INSERT INTO tierline."staff_78b2f6ce_thawed" SELECT DISTINCT absent."id" FROM absent ORDER BY absent."id" ON CONFLICT DO NOTHING RETURNING *),
     marked AS (INSERT INTO tierline."staff_78b2f6ce_written" (kind, k1) SELECT 't'::pg_catalog."char", * FROM claimed) INSERT INTO "shop"."staff_hot" ("id", "salary", "grade") OVERRIDING SYSTEM VALUE SELECT "id", "salary", "grade" FROM absent WHERE ((absent."id") IN (SELECT * FROM claimed)) IS TRUE;
    GET DIAGNOSTICS thawed = ROW_COUNT;
    SET LOCAL search_path = pg_catalog, pg_temp;
    PERFORM tierline.end_thaw(tl.settings);
    IF tl.thawed > 0 THEN PERFORM tierline.count_thaw('shop.staff', tl.thawed, 10); END IF;
    RETURN tl.thawed; END; END$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_thaw(id integer[]) RETURNS bigint
    LANGUAGE plpgsql STRICT
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN  RETURN tierline."staff_78b2f6ce_restore"((SELECT permit FROM tierline.thaw_permits WHERE id = '01a2d7ab82416ac6725b78b2f6ce'), $1); END; END$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_token() RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE  BEGIN RETURN (SELECT encode(sha256(convert_to(key || encode(sha256(convert_to(key || 'thawing ' || '01a2d7ab82416ac6725b78b2f6ce' || pg_current_xact_id(), 'UTF8')), 'hex'), 'UTF8')), 'hex') FROM tierline.ticket_key); END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_view_delete() RETURNS trigger
    LANGUAGE plpgsql
    AS $$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN DELETE FROM "shop"."staff_hot" heap WHERE heap."id" OPERATOR(pg_catalog.=) OLD."id"; GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN OLD; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_view_find() RETURNS trigger
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET row_security TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$#variable_conflict use_column
BEGIN PERFORM tierline.check_rights('01a2d7ab82416ac6725b78b2f6ce', false); <<tl>> DECLARE removals bigint; BEGIN IF true THEN
           IF NOT EXISTS (SELECT FROM "shop"."staff_hot" heap WHERE heap."id" OPERATOR(pg_catalog.=) OLD."id") THEN tl.removals := (tierline.removals_of('01a2d7ab82416ac6725b78b2f6ce')).count; END IF;
         END IF;
    IF NOT tierline."staff_78b2f6ce_lock_row"(OLD, TG_OP = 'DELETE', tl.removals) THEN RETURN NULL; END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END; END; END$$;

CREATE FUNCTION tierline.staff_78b2f6ce_view_insert() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN 
    IF pg_catalog.has_table_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'INSERT') AND pg_catalog.has_table_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'SELECT') THEN
      INSERT INTO "shop"."staff_hot" AS heap ("id","salary","grade") VALUES (NEW."id",NEW."salary",NEW."grade") RETURNING heap."id", heap."salary", heap."grade" INTO NEW;
    ELSE
      EXECUTE pg_catalog.concat('INSERT INTO "shop"."staff_hot" AS heap (',pg_catalog.array_to_string(ARRAY[CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'id', 'INSERT') THEN '"id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'salary', 'INSERT') THEN '"salary"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'grade', 'INSERT') THEN '"grade"' END]::pg_catalog.text[], ', '),') VALUES (',pg_catalog.array_to_string(ARRAY[CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'id', 'INSERT') THEN '($1)."id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'salary', 'INSERT') THEN '($1)."salary"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'grade', 'INSERT') THEN '($1)."grade"' END]::pg_catalog.text[], ', '),')',' RETURNING ', CASE WHEN pg_catalog.has_table_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'SELECT') THEN 'heap."id", heap."salary", heap."grade"' ELSE pg_catalog.array_to_string(ARRAY[coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'id', 'SELECT') THEN 'heap."id"' END, '($1)."id"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'salary', 'SELECT') THEN 'heap."salary"' END, '($1)."salary"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'grade', 'SELECT') THEN 'heap."grade"' END, '($1)."grade"')]::pg_catalog.text[], ', ') END) INTO NEW USING NEW;
    END IF; GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN NEW; END; END$_$;

CREATE FUNCTION tierline.staff_78b2f6ce_view_update() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$#variable_conflict use_column
BEGIN  <<tl>> DECLARE written pg_catalog.int8; assignments pg_catalog.text; BEGIN 
    tl.assignments := pg_catalog.array_to_string(ARRAY[CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."id"), ROW(NEW."id")) THEN '"id" = ($1)."id"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."salary"), ROW(NEW."salary")) THEN '"salary" = ($1)."salary"' END,CASE WHEN NOT pg_catalog.record_image_eq(ROW(OLD."grade"), ROW(NEW."grade")) THEN '"grade" = ($1)."grade"' END]::pg_catalog.text[], ', ');
    IF tl.assignments OPERATOR(pg_catalog.=) '' THEN tl.assignments := coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'id', 'UPDATE') THEN '"id" = ($1)."id"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'salary', 'UPDATE') THEN '"salary" = ($1)."salary"' END,CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'grade', 'UPDATE') THEN '"grade" = ($1)."grade"' END,'"id" = ($1)."id"'); END IF;
    EXECUTE pg_catalog.concat('UPDATE "shop"."staff_hot" heap SET ',tl.assignments,' WHERE heap."id" OPERATOR(pg_catalog.=) ($2)."id"',' RETURNING ', CASE WHEN pg_catalog.has_table_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'SELECT') THEN 'heap."id", heap."salary", heap."grade"' ELSE pg_catalog.array_to_string(ARRAY[coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'id', 'SELECT') THEN 'heap."id"' END, '($1)."id"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'salary', 'SELECT') THEN 'heap."salary"' END, '($1)."salary"'),coalesce(CASE WHEN pg_catalog.has_column_privilege('"shop"."staff_hot"'::pg_catalog.regclass, 'grade', 'SELECT') THEN 'heap."grade"' END, '($1)."grade"')]::pg_catalog.text[], ', ') END) INTO NEW USING NEW, OLD;
    GET DIAGNOSTICS written = ROW_COUNT; IF tl.written OPERATOR(pg_catalog.=) 0 THEN RETURN NULL; END IF; RETURN NEW; END; END$_$;

CREATE FUNCTION tierline.stands_for(stored regclass, bounds text) RETURNS regclass
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  DECLARE heap regclass := pg_partition_root(stored);
  BEGIN
    IF row_security_active(stored) OR row_security_active(heap) THEN
      RAISE insufficient_privilege USING HINT = format('Name %s instead.', tierline.own_name_of(heap)),
        MESSAGE = format('partition %s has reclaimed rows, which its own name cannot show under row-level security', stored);
    ELSIF bounds <> tierline.bounds_digest(stored) THEN
      RAISE object_not_in_prerequisite_state USING
        MESSAGE = format('the bounds of partition %s have changed since its name was given to a view', stored),
        HINT = format('Name %1$s instead, or run tierline cutover -t %1$s -x.', tierline.own_name_of(heap));
    END IF;
    RETURN stored;
  END $_$;

CREATE FUNCTION tierline.still_in(relation regclass, schema name) RETURNS boolean
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF (SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE pg_class.oid = relation)
       IN (schema, schema || '_h') THEN RETURN true; END IF;
    RAISE serialization_failure USING
      MESSAGE = format('could not serialize access: the name has come to mean %s since the gateway looked it up', relation),
      HINT = 'Retry the transaction. Change the search path with SET, and not within a function.';
  END $$;

CREATE FUNCTION tierline.thaw_first(thaw regproc, candidates jsonb, wanted bigint, waiting text) RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  DECLARE
    call text; patience text := current_setting('lock_timeout');
    total int := coalesce(jsonb_array_length(candidates), 0); place int := 0; size int; thawed bigint := 0; more bigint; singly boolean := false;
  BEGIN
    IF total = 0 THEN RETURN 0; END IF;
    SELECT format('SELECT %s(%s) FROM jsonb_path_query($1, ''$[$first to $last]'', $2) listed, jsonb_to_record(listed) given (%s)', thaw,
                  string_agg(format('array_agg(k%s)', number), ', '), string_agg(format('k%s %s', number, format_type(typelem, -1)), ', '))
      INTO call FROM pg_proc, unnest(proargtypes) WITH ORDINALITY listed (type, number) JOIN pg_type ON pg_type.oid = type WHERE pg_proc.oid = thaw;
    IF waiting <> 'LockWaitBlock' THEN PERFORM set_config('lock_timeout', '1ms', true); END IF;
    WHILE place < total AND (thawed < wanted OR wanted IS NULL) LOOP
      size := CASE WHEN singly THEN 1 ELSE least(wanted - thawed, total - place) END;
      BEGIN
        EXECUTE call INTO more USING candidates, jsonb_build_object('first', place, 'last', place + size - 1);
        thawed := thawed + coalesce(more, 0);
        place := place + size;
      EXCEPTION WHEN lock_not_available THEN
        IF waiting <> 'LockWaitSkip' THEN RAISE; END IF;
        place := place + (size = 1)::int;
        singly := true;
      END;
    END LOOP;
    PERFORM set_config('lock_timeout', patience, true);
    RETURN thawed;
  END $_$;

CREATE FUNCTION tierline.thaw_limit() RETURNS bigint
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN COALESCE((NULLIF(current_setting('tierline.thaw_limit'::text, true), ''::text))::bigint, (100000)::bigint);

CREATE FUNCTION tierline.thaw_path(heap regclass) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
  BEGIN
    RETURN array_to_string('pg_catalog'::text || ARRAY(
      SELECT quote_ident(nspname) FROM pg_class JOIN pg_namespace ON pg_namespace.oid IN (relnamespace, to_regnamespace('public'))
      WHERE pg_class.oid = heap AND NOT EXISTS (
        SELECT FROM (SELECT nspowner UNION ALL SELECT grantee FROM aclexplode(nspacl) WHERE privilege_type = 'CREATE') creators (creator)
        WHERE CASE creator WHEN 0 THEN true ELSE creator <> 'pg_database_owner'::regrole AND NOT pg_has_role(creator, relowner, 'MEMBER') END)
      ORDER BY pg_namespace.oid <> relnamespace) || 'pg_temp'::text, ', ');
  END $$;

CREATE FUNCTION tierline.to_regclass(text) RETURNS regclass
    LANGUAGE sql STABLE STRICT
    RETURN tierline.regclass(to_regclass($1));

CREATE FUNCTION tierline.unavailable(source regclass, message text, hint text) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    RAISE object_not_in_prerequisite_state USING MESSAGE = message, HINT = hint;
  END $$;

CREATE FUNCTION tierline.unchanged(original text, tree text, definition text) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  BEGIN
    IF EXISTS (SELECT FROM pg_rewrite WHERE ev_class = to_regclass(original) AND tierline.digest(ev_action::text) = tree)
       OR tierline.digest(pg_get_viewdef(to_regclass(original))) = definition THEN RETURN true; END IF;
    RETURN tierline.unavailable(NULL, format('view %s has changed since it was recreated over hybrid views', original),
                                'Run tierline schema-sync -x on one of its offloaded tables.');
  END $$;

CREATE FUNCTION tierline.unfiltered(source regclass) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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

CREATE FUNCTION tierline_protection.fire_always() RETURNS event_trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$ BEGIN 
  IF has_table_privilege('pg_trigger', 'UPDATE') THEN
    UPDATE pg_catalog.pg_trigger SET tgenabled = 't' FROM (SELECT ARRAY(SELECT objid FROM pg_event_trigger_ddl_commands())) changed (oids)
    WHERE (oid = ANY (oids) OR tgrelid = ANY (oids)) AND tgtype & 64 <> 0 AND tgenabled = 'O'
      AND (SELECT pronamespace FROM pg_proc WHERE oid = tgfoid) = to_regnamespace('tierline');
  END IF;
  END $$;

CREATE FUNCTION tierline_protection.keep_heaps() RETURNS event_trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET constraint_exclusion TO 'on'
    AS $_$
  DECLARE met record; touched oid[]; is_spared boolean := false; is_cut_over boolean; has_cold_rows boolean; written name[];
    earlier jsonb := nullif(current_setting('tierline.before_ddl', true), '');
  BEGIN
    IF 'on' IN (current_setting('tierline.dropping', true), current_setting('tierline.moving', true)) THEN RETURN; END IF;
    is_cut_over := EXISTS (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all'));
    IF TG_EVENT = 'ddl_command_start' THEN 
  IF NOT is_cut_over AND NOT EXISTS (
  SELECT root, leaf FROM (
    SELECT partrelid FROM pg_partitioned_table JOIN pg_trigger ON tgrelid = partrelid AND tgname = 'tierline_guard_insert' AND tgparentid = 0 OFFSET 0
  ) roots (root) CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT root UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)) THEN PERFORM set_config('tierline.before_ddl', '', false); RETURN; END IF;
  PERFORM set_config('tierline.before_ddl', jsonb_build_object(
    'partitions', ARRAY(SELECT to_jsonb(parts) FROM (
  SELECT own, heap, part.oid AS part, part.relname AS name, view FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all') OFFSET 0) pairs CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT heap UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)
    CROSS JOIN LATERAL (SELECT oid, relname, relnamespace, relispartition FROM pg_class WHERE oid = leaf OFFSET 0) part
    LEFT JOIN LATERAL (
      SELECT ev_class AS view
      FROM (SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = part.oid AND classid = 'pg_rewrite'::regclass OFFSET 0) used,
        LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = used.objid OFFSET 0) reader
      WHERE EXISTS (SELECT FROM pg_depend called WHERE called.classid = 'pg_rewrite'::regclass AND called.objid = used.objid
                      AND called.refobjid = to_regproc('tierline.stands_for') OFFSET 0)
        AND (SELECT relnamespace FROM pg_class WHERE oid = ev_class) = part.relnamespace OFFSET 0) views ON true
  WHERE view IS NOT NULL OR part.relispartition AND part.relname ~ '_[0-9a-f]{8}_reclaimed[0-9]+$' UNION ALL 
  SELECT root, root, leaf, (SELECT relname FROM pg_class WHERE oid = leaf), NULL FROM (
  SELECT root, leaf FROM (
    SELECT partrelid FROM pg_partitioned_table JOIN pg_trigger ON tgrelid = partrelid AND tgname = 'tierline_guard_insert' AND tgparentid = 0 OFFSET 0
  ) roots (root) CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT root UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)) guarded
  WHERE leaf <> root AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = leaf AND tgname = 'tierline_guard_statement' OFFSET 0)) parts), 'rules', ARRAY(SELECT rule FROM (
  SELECT own, host, rule::text FROM (SELECT own, heap FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all')) pairs UNION ALL SELECT own, part FROM (
  SELECT own, heap, part.oid AS part, part.relname AS name, view FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all') OFFSET 0) pairs CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT heap UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)
    CROSS JOIN LATERAL (SELECT oid, relname, relnamespace, relispartition FROM pg_class WHERE oid = leaf OFFSET 0) part
    LEFT JOIN LATERAL (
      SELECT ev_class AS view
      FROM (SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = part.oid AND classid = 'pg_rewrite'::regclass OFFSET 0) used,
        LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = used.objid OFFSET 0) reader
      WHERE EXISTS (SELECT FROM pg_depend called WHERE called.classid = 'pg_rewrite'::regclass AND called.objid = used.objid
                      AND called.refobjid = to_regproc('tierline.stands_for') OFFSET 0)
        AND (SELECT relnamespace FROM pg_class WHERE oid = ev_class) = part.relnamespace OFFSET 0) views ON true
  WHERE view IS NOT NULL OR part.relispartition AND part.relname ~ '_[0-9a-f]{8}_reclaimed[0-9]+$') parts WHERE view IS NOT NULL) tables (own, stored),
    LATERAL (
      SELECT stored, concat(stored, contype, conkey, confrelid, confkey, convalidated, CASE WHEN contype <> 'f' THEN oid END) FROM pg_constraint
      WHERE conrelid = stored AND conislocal AND (contype IN ('f', 'x') OR contype = 'c' AND convalidated) AND NOT EXISTS (
  SELECT attname FROM pg_attribute WHERE attrelid = stored AND attnum = ANY (conkey) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = own)
      UNION ALL SELECT conrelid, concat(conrelid, conkey, stored, confkey) FROM pg_constraint WHERE confrelid = stored AND conparentid = 0
      UNION ALL SELECT stored, concat(stored, ' ', indkey, indnullsnotdistinct, indexprs, indpred) FROM pg_index JOIN pg_class ON oid = indexrelid
                WHERE indrelid = stored AND indisunique AND NOT relispartition AND NOT EXISTS (
  SELECT attname FROM pg_attribute WHERE attrelid = stored AND attnum = ANY (indkey) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = own)
      UNION ALL SELECT stored, concat(stored, ' not null ', attnum) FROM pg_attribute required
                WHERE attrelid = stored AND attnum > 0 AND attnotnull AND NOT EXISTS (
  SELECT attname FROM pg_attribute WHERE attrelid = stored AND attnum = ANY (ARRAY[required.attnum]) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = own)) rules (host, rule)
  WHERE EXISTS (SELECT FROM pg_trigger thaw WHERE thaw.tgrelid = stored AND thaw.tgname = '~tierline_thaw_insert')) rules),
    'guarded', ARRAY(SELECT leaf FROM (
  SELECT root, leaf FROM (
    SELECT partrelid FROM pg_partitioned_table JOIN pg_trigger ON tgrelid = partrelid AND tgname = 'tierline_guard_insert' AND tgparentid = 0 OFFSET 0
  ) roots (root) CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT root UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)) guarded))::text, false);
  -- So does DETACH CONCURRENTLY, which no error at its end could take back.
  IF current_query() ~* '\mdetach\s+partition\M.*\mconcurrently\M' THEN
    written := parse_ident(substring(current_query() FROM '(?i)\mdetach\s+partition\s+((?:"[^"]*"|[\w.])+)\s+concurrently\M'));
    FOR met IN SELECT * FROM (
  SELECT own, heap, part.oid AS part, part.relname AS name, view FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all') OFFSET 0) pairs CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT heap UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)
    CROSS JOIN LATERAL (SELECT oid, relname, relnamespace, relispartition FROM pg_class WHERE oid = leaf OFFSET 0) part
    LEFT JOIN LATERAL (
      SELECT ev_class AS view
      FROM (SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = part.oid AND classid = 'pg_rewrite'::regclass OFFSET 0) used,
        LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = used.objid OFFSET 0) reader
      WHERE EXISTS (SELECT FROM pg_depend called WHERE called.classid = 'pg_rewrite'::regclass AND called.objid = used.objid
                      AND called.refobjid = to_regproc('tierline.stands_for') OFFSET 0)
        AND (SELECT relnamespace FROM pg_class WHERE oid = ev_class) = part.relnamespace OFFSET 0) views ON true
  WHERE view IS NOT NULL OR part.relispartition AND part.relname ~ '_[0-9a-f]{8}_reclaimed[0-9]+$' UNION ALL 
  SELECT root, root, leaf, (SELECT relname FROM pg_class WHERE oid = leaf), NULL FROM (
  SELECT root, leaf FROM (
    SELECT partrelid FROM pg_partitioned_table JOIN pg_trigger ON tgrelid = partrelid AND tgname = 'tierline_guard_insert' AND tgparentid = 0 OFFSET 0
  ) roots (root) CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT root UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)) guarded
  WHERE leaf <> root AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = leaf AND tgname = 'tierline_guard_statement' OFFSET 0)) parts WHERE CASE WHEN written IS NULL THEN strpos(lower(current_query()), lower(name)) > 0
      ELSE written[cardinality(written) - 1:] <@ (pg_identify_object_as_address('pg_class'::regclass, part, 0)).object_names::name[] END
    LOOP 
  RAISE dependent_objects_still_exist USING
    MESSAGE = format('partition %I stands for %s rows, which would stay in %s', met.name,
                     CASE met.own WHEN met.heap THEN 'offloaded' ELSE 'reclaimed' END, met.own::regclass),
    HINT = format('Remove old rows with tierline expire or DELETE, or first run tierline recall -t %s -x.', met.own::regclass); END LOOP;
  END IF;
    ELSIF TG_EVENT = 'sql_drop' THEN 
  FOR met IN SELECT object_identity FROM (
      SELECT object_identity, address_names[3] AS name, format('%I.%I', address_names[1], address_names[2])::regclass AS host
      FROM pg_event_trigger_dropped_objects() WHERE original AND object_type = 'trigger' AND NOT is_temporary OFFSET 0) dropped
    WHERE (name ~ '^[~!]tierline_' OR starts_with(name, 'tierline_mark_') AND EXISTS (SELECT FROM pg_trigger thaw WHERE thaw.tgrelid = host AND thaw.tgname = '~tierline_thaw_insert')) OR name ~ '^tierline_(find|write_)' AND host IN (SELECT own FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all')) pairs)
  LOOP
    RAISE dependent_objects_still_exist USING MESSAGE = format('Tierline needs the trigger %s to keep reclaimed rows right', met.object_identity),
      HINT = 'It goes with tierline recall, or with the next tierline reclaim once its foreign key is dropped.';
  END LOOP;
  IF TG_TAG = 'DROP TRIGGER' THEN RETURN; END IF;
  FOR met IN SELECT parts.* FROM jsonb_to_recordset(earlier->'partitions') parts (own oid, heap oid, part oid, name name, view oid) JOIN pg_event_trigger_dropped_objects() ON objid IN (part, view)
    WHERE classid = 'pg_class'::regclass AND EXISTS (SELECT FROM pg_class WHERE oid = own)
  LOOP 
  RAISE dependent_objects_still_exist USING
    MESSAGE = format('partition %I stands for %s rows, which would stay in %s', met.name,
                     CASE met.own WHEN met.heap THEN 'offloaded' ELSE 'reclaimed' END, met.own::regclass),
    HINT = format('Remove old rows with tierline expire or DELETE, or first run tierline recall -t %s -x.', met.own::regclass); END LOOP;
    ELSE
      touched := ARRAY(SELECT coalesce(indrelid, objid) FROM pg_event_trigger_ddl_commands() LEFT JOIN pg_index ON indexrelid = objid
                       WHERE classid = 'pg_class'::regclass);
      IF TG_TAG = 'ALTER TABLE' THEN 
  FOR met IN SELECT parts.* FROM jsonb_to_recordset(earlier->'partitions') parts (own oid, heap oid, part oid, name name, view oid) JOIN pg_class ON oid = part WHERE pg_partition_root(part) IS DISTINCT FROM heap
  LOOP 
  RAISE dependent_objects_still_exist USING
    MESSAGE = format('partition %I stands for %s rows, which would stay in %s', met.name,
                     CASE met.own WHEN met.heap THEN 'offloaded' ELSE 'reclaimed' END, met.own::regclass),
    HINT = format('Remove old rows with tierline expire or DELETE, or first run tierline recall -t %s -x.', met.own::regclass); END LOOP;
  FOR met IN SELECT leaf::regclass AS part, root::regclass, (
      SELECT substring(pg_get_triggerdef(oid) FROM ' FOR EACH ROW WHEN (.*) EXECUTE FUNCTION tierline[.]refuse_write')
      FROM pg_trigger WHERE tgrelid = leaf AND tgname = 'tierline_guard_insert') AS is_cold
    FROM (
  SELECT root, leaf FROM (
    SELECT partrelid FROM pg_partitioned_table JOIN pg_trigger ON tgrelid = partrelid AND tgname = 'tierline_guard_insert' AND tgparentid = 0 OFFSET 0
  ) roots (root) CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT root UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)) guarded WHERE earlier->'guarded' ? root::text AND NOT earlier->'guarded' ? leaf::text
      AND root IN (SELECT pg_partition_root(unnest(touched))::oid)
  LOOP
    EXECUTE format('SELECT EXISTS (SELECT FROM ONLY %s new WHERE %s)', met.part, met.is_cold) INTO has_cold_rows;
    CONTINUE WHEN NOT has_cold_rows;
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('partition %s has rows in the read-only, offloaded range of %s', met.part, met.root),
      HINT = format('Allow them with tierline offload -t %s --writable -x.', met.root);
  END LOOP;
      END IF;
      IF is_cut_over THEN 
  FOR met IN SELECT * FROM (
  SELECT own, heap, reader.oid AS reader FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all')) pairs JOIN pg_class secured ON secured.oid = heap AND secured.relrowsecurity
    JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = own
    JOIN pg_rewrite ON pg_rewrite.oid = objid JOIN pg_class reader ON reader.oid = ev_class AND reader.oid <> own
  WHERE reader.relkind = 'v' AND reader.relpersistence <> 't' AND NOT EXISTS (SELECT FROM (
  SELECT own, heap, part.oid AS part, part.relname AS name, view FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all') OFFSET 0) pairs CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT heap UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)
    CROSS JOIN LATERAL (SELECT oid, relname, relnamespace, relispartition FROM pg_class WHERE oid = leaf OFFSET 0) part
    LEFT JOIN LATERAL (
      SELECT ev_class AS view
      FROM (SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = part.oid AND classid = 'pg_rewrite'::regclass OFFSET 0) used,
        LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = used.objid OFFSET 0) reader
      WHERE EXISTS (SELECT FROM pg_depend called WHERE called.classid = 'pg_rewrite'::regclass AND called.objid = used.objid
                      AND called.refobjid = to_regproc('tierline.stands_for') OFFSET 0)
        AND (SELECT relnamespace FROM pg_class WHERE oid = ev_class) = part.relnamespace OFFSET 0) views ON true
  WHERE view IS NOT NULL OR part.relispartition AND part.relname ~ '_[0-9a-f]{8}_reclaimed[0-9]+$') parts WHERE view = reader.oid)
    AND NOT EXISTS (SELECT FROM pg_options_to_table(reader.reloptions) WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END)) views WHERE reader = ANY (touched) OR heap = ANY (touched) LOOP
    RAISE feature_not_supported USING HINT = 'Give that view security_invoker.',
      MESSAGE = format('view %s would read %s under its owner''s row-level security, which a table that is cut over cannot apply', met.reader::regclass, met.own::regclass);
  END LOOP;
  IF TG_TAG IN ('CREATE VIEW', 'ALTER VIEW') THEN RETURN; END IF;
  FOR met IN SELECT own FROM (
  SELECT own, host, rule::text FROM (SELECT own, heap FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all')) pairs UNION ALL SELECT own, part FROM (
  SELECT own, heap, part.oid AS part, part.relname AS name, view FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all') OFFSET 0) pairs CROSS JOIN unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT heap UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) members (leaf)
    CROSS JOIN LATERAL (SELECT oid, relname, relnamespace, relispartition FROM pg_class WHERE oid = leaf OFFSET 0) part
    LEFT JOIN LATERAL (
      SELECT ev_class AS view
      FROM (SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = part.oid AND classid = 'pg_rewrite'::regclass OFFSET 0) used,
        LATERAL (SELECT ev_class FROM pg_rewrite WHERE oid = used.objid OFFSET 0) reader
      WHERE EXISTS (SELECT FROM pg_depend called WHERE called.classid = 'pg_rewrite'::regclass AND called.objid = used.objid
                      AND called.refobjid = to_regproc('tierline.stands_for') OFFSET 0)
        AND (SELECT relnamespace FROM pg_class WHERE oid = ev_class) = part.relnamespace OFFSET 0) views ON true
  WHERE view IS NOT NULL OR part.relispartition AND part.relname ~ '_[0-9a-f]{8}_reclaimed[0-9]+$') parts WHERE view IS NOT NULL) tables (own, stored),
    LATERAL (
      SELECT stored, concat(stored, contype, conkey, confrelid, confkey, convalidated, CASE WHEN contype <> 'f' THEN oid END) FROM pg_constraint
      WHERE conrelid = stored AND conislocal AND (contype IN ('f', 'x') OR contype = 'c' AND convalidated) AND NOT EXISTS (
  SELECT attname FROM pg_attribute WHERE attrelid = stored AND attnum = ANY (conkey) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = own)
      UNION ALL SELECT conrelid, concat(conrelid, conkey, stored, confkey) FROM pg_constraint WHERE confrelid = stored AND conparentid = 0
      UNION ALL SELECT stored, concat(stored, ' ', indkey, indnullsnotdistinct, indexprs, indpred) FROM pg_index JOIN pg_class ON oid = indexrelid
                WHERE indrelid = stored AND indisunique AND NOT relispartition AND NOT EXISTS (
  SELECT attname FROM pg_attribute WHERE attrelid = stored AND attnum = ANY (indkey) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = own)
      UNION ALL SELECT stored, concat(stored, ' not null ', attnum) FROM pg_attribute required
                WHERE attrelid = stored AND attnum > 0 AND attnotnull AND NOT EXISTS (
  SELECT attname FROM pg_attribute WHERE attrelid = stored AND attnum = ANY (ARRAY[required.attnum]) EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = own)) rules (host, rule)
  WHERE EXISTS (SELECT FROM pg_trigger thaw WHERE thaw.tgrelid = stored AND thaw.tgname = '~tierline_thaw_insert')) rules
    WHERE host = ANY (touched) AND NOT earlier->'rules' ? rule AND strpos(current_query(), '/* tierline: followed */') = 0
  LOOP
    RAISE feature_not_supported USING MESSAGE = format('this key or constraint would not cover the reclaimed rows of %s', met.own::regclass),
      HINT = format('Send the statement through Tierline''s gateway, with the name %s. After CONCURRENTLY, first drop the invalid index.', met.own::regclass);
  END LOOP;
      END IF; 
  FOR met IN SELECT tgrelid, tgname, tgenabled, wanted FROM pg_trigger,
      LATERAL (SELECT CASE WHEN tgname ~ '_link_' AND tgtype & 4 = 0 THEN '' ELSE 'ALWAYS' END) states (wanted)
    WHERE tgrelid = ANY (ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT unnest(touched) UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) AND (tgname ~ '^[~!]tierline_' OR starts_with(tgname, 'tierline_mark_') AND EXISTS (SELECT FROM pg_trigger thaw WHERE thaw.tgrelid = tgrelid AND thaw.tgname = '~tierline_thaw_insert')) AND tgenabled <> 'A' AND (tgenabled <> 'O' OR wanted <> '')
  LOOP
    PERFORM set_config('tierline.dropping', 'on', true);
    EXECUTE format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', met.tgrelid::regclass, met.wanted, met.tgname);
    PERFORM set_config('tierline.dropping', '', true);
    is_spared := is_spared OR met.tgenabled <> 'O';
  END LOOP;
  IF is_spared THEN RAISE NOTICE 'Tierline''s own triggers stay enabled, as reclaimed rows depend on them'; END IF;
    END IF;
  END $_$;

CREATE FUNCTION tierline_protection.keep_hybrid_views() RETURNS event_trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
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

CREATE FUNCTION tierline_protection.keep_own_names() RETURNS event_trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
  DECLARE pair record; source oid; target oid; change text; earlier jsonb;
  BEGIN
    IF current_setting('tierline.dropping', true) = 'on' THEN RETURN; END IF;
    IF TG_EVENT = 'ddl_command_start' THEN
      PERFORM set_config('tierline.grants', coalesce(jsonb_object_agg(own, (SELECT encode(sha256(convert_to(coalesce(array_agg(one ORDER BY one)::text, ''), 'UTF8')), 'hex') FROM (
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = own
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = own AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list)) one)), '{}')::text, true) FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all')) pairs;
      RETURN;
    ELSIF TG_TAG NOT IN ('GRANT', 'REVOKE') THEN
      FOR pair IN SELECT own::regclass FROM pg_event_trigger_ddl_commands() JOIN (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all')) pairs ON own = objid LOOP
        RAISE feature_not_supported USING MESSAGE = format('%s stands for a table that Tierline has cut over, and only its view would change', pair.own),
          HINT = 'Send the statement through Tierline''s gateway, or run tierline cutover --undo first.';
      END LOOP;
      RETURN;
    END IF;
    earlier := current_setting('tierline.grants');
    FOR pair IN SELECT *, earlier ->> own::text <> (SELECT encode(sha256(convert_to(coalesce(array_agg(one ORDER BY one)::text, ''), 'UTF8')), 'hex') FROM (
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = own
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = own AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list)) one) AS changed FROM (
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all')) pairs
      WHERE (SELECT encode(sha256(convert_to(coalesce(array_agg(one ORDER BY one)::text, ''), 'UTF8')), 'hex') FROM (
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = own
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = own AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list)) one) <> (SELECT encode(sha256(convert_to(coalesce(array_agg(one ORDER BY one)::text, ''), 'UTF8')), 'hex') FROM (
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = heap
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = heap AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list)) one)
        AND (SELECT count(DISTINCT relowner) = 1 AND bool_and(pg_has_role(relowner, 'USAGE')) FROM pg_class WHERE oid IN (own, heap))
    LOOP
      source := CASE WHEN pair.changed THEN pair.own ELSE pair.heap END;
      target := CASE WHEN pair.changed THEN pair.heap ELSE pair.own END;
      PERFORM set_config('tierline.dropping', 'on', true);
      FOR change IN
        SELECT format('REVOKE %s %s ON %s FROM %s CASCADE', privilege_type, '(' || quote_ident(attname) || ')', target::regclass,
                      coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
        FROM ((
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = target
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = target AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list)) EXCEPT (
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = source
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = source AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list))) differing
      LOOP EXECUTE change; END LOOP;
      FOR change IN
        SELECT format('GRANT %s %s ON %s TO %s %s', privilege_type, '(' || quote_ident(attname) || ')', target::regclass,
                      coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
        FROM ((
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = source
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = source AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list)) EXCEPT (
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = target
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = target AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list))) differing
      LOOP EXECUTE change; END LOOP;
      PERFORM set_config('tierline.dropping', '', true);
    END LOOP;
  END $$;

CREATE FUNCTION tierline_protection.keep_types() RETURNS event_trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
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
        SELECT (SELECT reltype FROM pg_class WHERE oid = below.oid) FROM unnest(ARRAY(
  WITH RECURSIVE tree (member) AS (SELECT unnest(changed) UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = member AND true)
  TABLE tree)) below (oid));
    ELSE RETURN;
    END IF;
    FOR watch IN
      SELECT class.oid::regclass AS view, uses_types FROM pg_depend member JOIN pg_class class ON class.oid = member.objid,
        LATERAL (SELECT EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                                WHERE ev_class = class.oid AND refclassid = 'pg_type'::regclass AND refobjid = ANY (types))) uses (uses_types)
      WHERE member.refclassid = 'pg_namespace'::regclass AND member.refobjid = to_regnamespace('tierline')
        AND member.classid = 'pg_class'::regclass AND relkind = 'm' AND relname LIKE '%type_watch' AND pg_has_role(relowner, 'USAGE')
        AND (uses_types OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = class.oid AND attname = 'names_objects'))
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

CREATE VIEW shop.ids AS
 SELECT sales.id
   FROM shop.sales;

CREATE TABLE shop.later (
    id integer,
    day date,
    note text,
    amount numeric,
    tags integer[],
    seen timestamp with time zone
);

CREATE TABLE shop.lines (
    id integer NOT NULL,
    orders_id integer
);

CREATE TABLE shop.sales_076b0971_reclaimed1 (
    id integer,
    day date,
    note text,
    amount numeric,
    tags integer[],
    seen timestamp with time zone
);

COMMENT ON TABLE shop.sales_076b0971_reclaimed1 IS 'Stands in for partitions that tierline reclaim dropped';

CREATE TABLE shop.y2011 (
    id integer,
    day date,
    note text,
    amount numeric,
    tags integer[],
    seen timestamp with time zone
);

CREATE FOREIGN TABLE tierline.clicks_6abd8b47_ext (
    id bigint,
    page text
)
SERVER tierline
OPTIONS (
    fetch_size '100',
    schema_name 'tierline',
    table_name '01a2d7ab8ccc628b4388b1ab17e1'
);

CREATE VIEW shop_h.clicks AS
 SELECT clicks_6abd8b47_ext.id,
    clicks_6abd8b47_ext.page
   FROM tierline.clicks_6abd8b47_ext
  WHERE (num_nonnulls(clicks_6abd8b47_ext.ctid, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key()) > 0);

CREATE VIEW tierline.sales_076b0971_gate WITH (security_invoker='true') AS
 SELECT sales_hot.id,
    sales_hot.day,
    sales_hot.note,
    sales_hot.amount,
    sales_hot.tags,
    sales_hot.seen
   FROM shop.sales_hot
  WHERE false;

CREATE VIEW tierline."write to shop.sales instead" AS
 SELECT tiers.id,
    tiers.day,
    tiers.note,
    tiers.amount,
    tiers.tags,
    tiers.seen
   FROM ( SELECT sales_hot.id,
            sales_hot.day,
            sales_hot.note,
            sales_hot.amount,
            sales_hot.tags,
            sales_hot.seen,
            0 AS tier,
            NULL::tid AS place,
            ( SELECT tierline.refuse_row_locks('tierline.sales_076b0971_ext'::regclass, 'shop.sales_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM shop.sales_hot
        UNION ALL
         SELECT sales_076b0971_ext.id,
            sales_076b0971_ext.day,
            sales_076b0971_ext.note,
            sales_076b0971_ext.amount,
            sales_076b0971_ext.tags,
            sales_076b0971_ext.seen,
            1,
            sales_076b0971_ext.ctid,
            ( SELECT tierline.refuse_row_locks('tierline.sales_076b0971_ext'::regclass, 'shop.sales_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM tierline.sales_076b0971_ext) tiers
  WHERE (((tiers.tier <> 0) OR ((tiers.day >= '2011-01-01'::date) OR (tiers.day IS NULL)) OR false OR (tiers.day IN ( SELECT sales_076b0971_written.k1
           FROM tierline.sales_076b0971_written
          WHERE (sales_076b0971_written.kind = ANY (ARRAY['r'::"char", 't'::"char"])))) OR ( SELECT (tierline.is_truncated('01a2d7ab7150e6300326076b0971'::text) OR tierline.refuse_gap('01a2d7ab7150e6300326076b0971'::text, 'shop.sales'::text)))) AND ((tiers.tier <> 1) OR ((tiers.day < '2011-01-01'::date) AND (NOT tierline.is_truncated('01a2d7ab7150e6300326076b0971'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab7150e6300326076b0971'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab7150e6300326076b0971'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT sales_076b0971_written.k1
                   FROM tierline.sales_076b0971_written
                  WHERE (sales_076b0971_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0))) AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW shop_h.sales AS
 SELECT "write to shop.sales instead".id,
    "write to shop.sales instead".day,
    "write to shop.sales instead".note,
    "write to shop.sales instead".amount,
    "write to shop.sales instead".tags,
    "write to shop.sales instead".seen
   FROM tierline."write to shop.sales instead";

CREATE VIEW shop_h.ids WITH (security_invoker='true') AS
 SELECT original.id
   FROM ( SELECT sales.id
           FROM shop_h.sales) original
  WHERE tierline.unchanged('shop.ids'::text, '11a86244b392397f1b4966303d79add7'::text, '3b9eae079aad3e4e5fc4039a8485a03e'::text);

COMMENT ON VIEW shop_h.ids IS 'Tierline''s copy of a view, which also reads the cold rows: c1e53b2024f79100';

CREATE VIEW tierline.orders_1e1a181d_gate WITH (security_invoker='true') AS
 SELECT orders_hot.id,
    orders_hot.code,
    orders_hot.total
   FROM shop.orders_hot
  WHERE false;

CREATE VIEW tierline."write to shop.orders instead" AS
 SELECT tiers.id,
    tiers.code,
    tiers.total
   FROM ( SELECT orders_hot.id,
            orders_hot.code,
            orders_hot.total,
            0 AS tier,
            NULL::tid AS place,
            ( SELECT tierline.refuse_row_locks('tierline.orders_1e1a181d_ext'::regclass, 'shop.orders_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM shop.orders_hot
        UNION ALL
         SELECT orders_1e1a181d_ext.id,
            orders_1e1a181d_ext.code,
            orders_1e1a181d_ext.total,
            1,
            orders_1e1a181d_ext.ctid,
            ( SELECT tierline.refuse_row_locks('tierline.orders_1e1a181d_ext'::regclass, 'shop.orders_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM tierline.orders_1e1a181d_ext) tiers
  WHERE (((tiers.tier <> 0) OR ((tiers.id >= 7) OR (tiers.id IS NULL)) OR false OR (tiers.id IN ( SELECT orders_1e1a181d_written.k1
           FROM tierline.orders_1e1a181d_written
          WHERE (orders_1e1a181d_written.kind = ANY (ARRAY['r'::"char", 't'::"char"])))) OR ( SELECT (tierline.is_truncated('01a2d7ab8f42f44a220f1e1a181d'::text) OR tierline.refuse_gap('01a2d7ab8f42f44a220f1e1a181d'::text, 'shop.orders'::text)))) AND ((tiers.tier <> 1) OR ((tiers.id < 7) AND (NOT tierline.is_truncated('01a2d7ab8f42f44a220f1e1a181d'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab8f42f44a220f1e1a181d'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab8f42f44a220f1e1a181d'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT orders_1e1a181d_written.k1
                   FROM tierline.orders_1e1a181d_written
                  WHERE (orders_1e1a181d_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0))) AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW shop_h.orders AS
 SELECT "write to shop.orders instead".id,
    "write to shop.orders instead".code,
    "write to shop.orders instead".total
   FROM tierline."write to shop.orders instead";

CREATE VIEW shop_h.sales_agg WITH (security_invoker='true') AS
 SELECT sales.note,
    count(*) AS count_star,
    sum(sales.id) AS sum_id
   FROM shop_h.sales
  GROUP BY sales.note;

CREATE VIEW tierline.staff_78b2f6ce_gate WITH (security_invoker='true') AS
 SELECT staff_hot.id,
    staff_hot.salary,
    staff_hot.grade
   FROM shop.staff_hot
  WHERE false;

CREATE VIEW tierline."write to shop.staff instead" AS
 SELECT tiers.id,
    tiers.salary,
    tiers.grade
   FROM ( SELECT staff_hot.id,
            staff_hot.salary,
            staff_hot.grade,
            0 AS tier,
            NULL::tid AS place,
            ( SELECT tierline.refuse_row_locks('tierline.staff_78b2f6ce_ext'::regclass, 'shop.staff_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM shop.staff_hot
        UNION ALL
         SELECT staff_78b2f6ce_ext.id,
            staff_78b2f6ce_ext.salary,
            staff_78b2f6ce_ext.grade,
            1,
            staff_78b2f6ce_ext.ctid,
            ( SELECT tierline.refuse_row_locks('tierline.staff_78b2f6ce_ext'::regclass, 'shop.staff_hot'::regclass) AS refuse_row_locks) AS unlocked
           FROM tierline.staff_78b2f6ce_ext) tiers
  WHERE (((tiers.tier <> 0) OR false OR ((tiers.id > ( SELECT (captures.copied_to)::integer AS copied_to
           FROM tierline.captures
          WHERE (captures.table_id = '01a2d7ab82416ac6725b78b2f6ce'::text))) AND (tiers.id <= 2147483647)) OR (tiers.id IN ( SELECT staff_78b2f6ce_written.k1
           FROM tierline.staff_78b2f6ce_written
          WHERE (staff_78b2f6ce_written.kind = ANY (ARRAY['r'::"char", 't'::"char"])))) OR ( SELECT (tierline.is_truncated('01a2d7ab82416ac6725b78b2f6ce'::text) OR tierline.refuse_gap('01a2d7ab82416ac6725b78b2f6ce'::text, 'shop.staff'::text)))) AND ((tiers.tier <> 1) OR (true AND (NOT tierline.is_truncated('01a2d7ab82416ac6725b78b2f6ce'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab82416ac6725b78b2f6ce'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab82416ac6725b78b2f6ce'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT staff_78b2f6ce_written.k1
                   FROM tierline.staff_78b2f6ce_written
                  WHERE (staff_78b2f6ce_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0))) AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE VIEW shop_h.staff AS
 SELECT "write to shop.staff instead".id,
    "write to shop.staff instead".salary,
    "write to shop.staff instead".grade
   FROM tierline."write to shop.staff instead";

CREATE TABLE tierline.bounds (
    version text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    table_id text NOT NULL,
    source regclass NOT NULL,
    column_name name NOT NULL,
    column_number smallint NOT NULL,
    value text NOT NULL
);

CREATE TABLE tierline.captured_relations (
    table_id text NOT NULL,
    relation regclass NOT NULL,
    relation_oid oid NOT NULL,
    may_be_cold boolean NOT NULL,
    triggers integer NOT NULL,
    stamp text
);

CREATE FOREIGN TABLE tierline.channel_1597 (
    ticket text,
    c1 text,
    c2 text,
    c3 text,
    c4 text,
    c5 text,
    c6 text,
    c7 text,
    c8 text,
    c9 text,
    c10 text,
    c11 text,
    c12 text,
    c13 text,
    c14 text,
    c15 text,
    c16 text,
    c17 text,
    c18 text,
    c19 text,
    c20 text,
    c21 text,
    c22 text,
    c23 text,
    c24 text,
    c25 text,
    c26 text,
    c27 text,
    c28 text,
    c29 text,
    c30 text,
    c31 text,
    c32 text,
    c33 text,
    c34 text,
    c35 text,
    c36 text,
    c37 text,
    c38 text,
    c39 text,
    c40 text,
    c41 text,
    c42 text,
    c43 text,
    c44 text,
    c45 text,
    c46 text,
    c47 text,
    c48 text,
    c49 text,
    c50 text,
    c51 text,
    c52 text,
    c53 text,
    c54 text,
    c55 text,
    c56 text,
    c57 text,
    c58 text,
    c59 text,
    c60 text,
    c61 text,
    c62 text,
    c63 text,
    c64 text,
    c65 text,
    c66 text,
    c67 text,
    c68 text,
    c69 text,
    c70 text,
    c71 text,
    c72 text,
    c73 text,
    c74 text,
    c75 text,
    c76 text,
    c77 text,
    c78 text,
    c79 text,
    c80 text,
    c81 text,
    c82 text,
    c83 text,
    c84 text,
    c85 text,
    c86 text,
    c87 text,
    c88 text,
    c89 text,
    c90 text,
    c91 text,
    c92 text,
    c93 text,
    c94 text,
    c95 text,
    c96 text,
    c97 text,
    c98 text,
    c99 text,
    c100 text,
    c101 text,
    c102 text,
    c103 text,
    c104 text,
    c105 text,
    c106 text,
    c107 text,
    c108 text,
    c109 text,
    c110 text,
    c111 text,
    c112 text,
    c113 text,
    c114 text,
    c115 text,
    c116 text,
    c117 text,
    c118 text,
    c119 text,
    c120 text,
    c121 text,
    c122 text,
    c123 text,
    c124 text,
    c125 text,
    c126 text,
    c127 text,
    c128 text,
    c129 text,
    c130 text,
    c131 text,
    c132 text,
    c133 text,
    c134 text,
    c135 text,
    c136 text,
    c137 text,
    c138 text,
    c139 text,
    c140 text,
    c141 text,
    c142 text,
    c143 text,
    c144 text,
    c145 text,
    c146 text,
    c147 text,
    c148 text,
    c149 text,
    c150 text,
    c151 text,
    c152 text,
    c153 text,
    c154 text,
    c155 text,
    c156 text,
    c157 text,
    c158 text,
    c159 text,
    c160 text,
    c161 text,
    c162 text,
    c163 text,
    c164 text,
    c165 text,
    c166 text,
    c167 text,
    c168 text,
    c169 text,
    c170 text,
    c171 text,
    c172 text,
    c173 text,
    c174 text,
    c175 text,
    c176 text,
    c177 text,
    c178 text,
    c179 text,
    c180 text,
    c181 text,
    c182 text,
    c183 text,
    c184 text,
    c185 text,
    c186 text,
    c187 text,
    c188 text,
    c189 text,
    c190 text,
    c191 text,
    c192 text,
    c193 text,
    c194 text,
    c195 text,
    c196 text,
    c197 text,
    c198 text,
    c199 text,
    c200 text,
    c201 text,
    c202 text,
    c203 text,
    c204 text,
    c205 text,
    c206 text,
    c207 text,
    c208 text,
    c209 text,
    c210 text,
    c211 text,
    c212 text,
    c213 text,
    c214 text,
    c215 text,
    c216 text,
    c217 text,
    c218 text,
    c219 text,
    c220 text,
    c221 text,
    c222 text,
    c223 text,
    c224 text,
    c225 text,
    c226 text,
    c227 text,
    c228 text,
    c229 text,
    c230 text,
    c231 text,
    c232 text,
    c233 text,
    c234 text,
    c235 text,
    c236 text,
    c237 text,
    c238 text,
    c239 text,
    c240 text,
    c241 text,
    c242 text,
    c243 text,
    c244 text,
    c245 text,
    c246 text,
    c247 text,
    c248 text,
    c249 text,
    c250 text,
    c251 text,
    c252 text,
    c253 text,
    c254 text,
    c255 text,
    c256 text,
    c257 text,
    c258 text,
    c259 text,
    c260 text,
    c261 text,
    c262 text,
    c263 text,
    c264 text,
    c265 text,
    c266 text,
    c267 text,
    c268 text,
    c269 text,
    c270 text,
    c271 text,
    c272 text,
    c273 text,
    c274 text,
    c275 text,
    c276 text,
    c277 text,
    c278 text,
    c279 text,
    c280 text,
    c281 text,
    c282 text,
    c283 text,
    c284 text,
    c285 text,
    c286 text,
    c287 text,
    c288 text,
    c289 text,
    c290 text,
    c291 text,
    c292 text,
    c293 text,
    c294 text,
    c295 text,
    c296 text,
    c297 text,
    c298 text,
    c299 text,
    c300 text,
    c301 text,
    c302 text,
    c303 text,
    c304 text,
    c305 text,
    c306 text,
    c307 text,
    c308 text,
    c309 text,
    c310 text,
    c311 text,
    c312 text,
    c313 text,
    c314 text,
    c315 text,
    c316 text,
    c317 text,
    c318 text,
    c319 text,
    c320 text,
    c321 text,
    c322 text,
    c323 text,
    c324 text,
    c325 text,
    c326 text,
    c327 text,
    c328 text,
    c329 text,
    c330 text,
    c331 text,
    c332 text,
    c333 text,
    c334 text,
    c335 text,
    c336 text,
    c337 text,
    c338 text,
    c339 text,
    c340 text,
    c341 text,
    c342 text,
    c343 text,
    c344 text,
    c345 text,
    c346 text,
    c347 text,
    c348 text,
    c349 text,
    c350 text,
    c351 text,
    c352 text,
    c353 text,
    c354 text,
    c355 text,
    c356 text,
    c357 text,
    c358 text,
    c359 text,
    c360 text,
    c361 text,
    c362 text,
    c363 text,
    c364 text,
    c365 text,
    c366 text,
    c367 text,
    c368 text,
    c369 text,
    c370 text,
    c371 text,
    c372 text,
    c373 text,
    c374 text,
    c375 text,
    c376 text,
    c377 text,
    c378 text,
    c379 text,
    c380 text,
    c381 text,
    c382 text,
    c383 text,
    c384 text,
    c385 text,
    c386 text,
    c387 text,
    c388 text,
    c389 text,
    c390 text,
    c391 text,
    c392 text,
    c393 text,
    c394 text,
    c395 text,
    c396 text,
    c397 text,
    c398 text,
    c399 text,
    c400 text,
    c401 text,
    c402 text,
    c403 text,
    c404 text,
    c405 text,
    c406 text,
    c407 text,
    c408 text,
    c409 text,
    c410 text,
    c411 text,
    c412 text,
    c413 text,
    c414 text,
    c415 text,
    c416 text,
    c417 text,
    c418 text,
    c419 text,
    c420 text,
    c421 text,
    c422 text,
    c423 text,
    c424 text,
    c425 text,
    c426 text,
    c427 text,
    c428 text,
    c429 text,
    c430 text,
    c431 text,
    c432 text,
    c433 text,
    c434 text,
    c435 text,
    c436 text,
    c437 text,
    c438 text,
    c439 text,
    c440 text,
    c441 text,
    c442 text,
    c443 text,
    c444 text,
    c445 text,
    c446 text,
    c447 text,
    c448 text,
    c449 text,
    c450 text,
    c451 text,
    c452 text,
    c453 text,
    c454 text,
    c455 text,
    c456 text,
    c457 text,
    c458 text,
    c459 text,
    c460 text,
    c461 text,
    c462 text,
    c463 text,
    c464 text,
    c465 text,
    c466 text,
    c467 text,
    c468 text,
    c469 text,
    c470 text,
    c471 text,
    c472 text,
    c473 text,
    c474 text,
    c475 text,
    c476 text,
    c477 text,
    c478 text,
    c479 text,
    c480 text,
    c481 text,
    c482 text,
    c483 text,
    c484 text,
    c485 text,
    c486 text,
    c487 text,
    c488 text,
    c489 text,
    c490 text,
    c491 text,
    c492 text,
    c493 text,
    c494 text,
    c495 text,
    c496 text,
    c497 text,
    c498 text,
    c499 text,
    c500 text,
    c501 text,
    c502 text,
    c503 text,
    c504 text,
    c505 text,
    c506 text,
    c507 text,
    c508 text,
    c509 text,
    c510 text,
    c511 text,
    c512 text,
    c513 text,
    c514 text,
    c515 text,
    c516 text,
    c517 text,
    c518 text,
    c519 text,
    c520 text,
    c521 text,
    c522 text,
    c523 text,
    c524 text,
    c525 text,
    c526 text,
    c527 text,
    c528 text,
    c529 text,
    c530 text,
    c531 text,
    c532 text,
    c533 text,
    c534 text,
    c535 text,
    c536 text,
    c537 text,
    c538 text,
    c539 text,
    c540 text,
    c541 text,
    c542 text,
    c543 text,
    c544 text,
    c545 text,
    c546 text,
    c547 text,
    c548 text,
    c549 text,
    c550 text,
    c551 text,
    c552 text,
    c553 text,
    c554 text,
    c555 text,
    c556 text,
    c557 text,
    c558 text,
    c559 text,
    c560 text,
    c561 text,
    c562 text,
    c563 text,
    c564 text,
    c565 text,
    c566 text,
    c567 text,
    c568 text,
    c569 text,
    c570 text,
    c571 text,
    c572 text,
    c573 text,
    c574 text,
    c575 text,
    c576 text,
    c577 text,
    c578 text,
    c579 text,
    c580 text,
    c581 text,
    c582 text,
    c583 text,
    c584 text,
    c585 text,
    c586 text,
    c587 text,
    c588 text,
    c589 text,
    c590 text,
    c591 text,
    c592 text,
    c593 text,
    c594 text,
    c595 text,
    c596 text,
    c597 text,
    c598 text,
    c599 text,
    c600 text,
    c601 text,
    c602 text,
    c603 text,
    c604 text,
    c605 text,
    c606 text,
    c607 text,
    c608 text,
    c609 text,
    c610 text,
    c611 text,
    c612 text,
    c613 text,
    c614 text,
    c615 text,
    c616 text,
    c617 text,
    c618 text,
    c619 text,
    c620 text,
    c621 text,
    c622 text,
    c623 text,
    c624 text,
    c625 text,
    c626 text,
    c627 text,
    c628 text,
    c629 text,
    c630 text,
    c631 text,
    c632 text,
    c633 text,
    c634 text,
    c635 text,
    c636 text,
    c637 text,
    c638 text,
    c639 text,
    c640 text,
    c641 text,
    c642 text,
    c643 text,
    c644 text,
    c645 text,
    c646 text,
    c647 text,
    c648 text,
    c649 text,
    c650 text,
    c651 text,
    c652 text,
    c653 text,
    c654 text,
    c655 text,
    c656 text,
    c657 text,
    c658 text,
    c659 text,
    c660 text,
    c661 text,
    c662 text,
    c663 text,
    c664 text,
    c665 text,
    c666 text,
    c667 text,
    c668 text,
    c669 text,
    c670 text,
    c671 text,
    c672 text,
    c673 text,
    c674 text,
    c675 text,
    c676 text,
    c677 text,
    c678 text,
    c679 text,
    c680 text,
    c681 text,
    c682 text,
    c683 text,
    c684 text,
    c685 text,
    c686 text,
    c687 text,
    c688 text,
    c689 text,
    c690 text,
    c691 text,
    c692 text,
    c693 text,
    c694 text,
    c695 text,
    c696 text,
    c697 text,
    c698 text,
    c699 text,
    c700 text,
    c701 text,
    c702 text,
    c703 text,
    c704 text,
    c705 text,
    c706 text,
    c707 text,
    c708 text,
    c709 text,
    c710 text,
    c711 text,
    c712 text,
    c713 text,
    c714 text,
    c715 text,
    c716 text,
    c717 text,
    c718 text,
    c719 text,
    c720 text,
    c721 text,
    c722 text,
    c723 text,
    c724 text,
    c725 text,
    c726 text,
    c727 text,
    c728 text,
    c729 text,
    c730 text,
    c731 text,
    c732 text,
    c733 text,
    c734 text,
    c735 text,
    c736 text,
    c737 text,
    c738 text,
    c739 text,
    c740 text,
    c741 text,
    c742 text,
    c743 text,
    c744 text,
    c745 text,
    c746 text,
    c747 text,
    c748 text,
    c749 text,
    c750 text,
    c751 text,
    c752 text,
    c753 text,
    c754 text,
    c755 text,
    c756 text,
    c757 text,
    c758 text,
    c759 text,
    c760 text,
    c761 text,
    c762 text,
    c763 text,
    c764 text,
    c765 text,
    c766 text,
    c767 text,
    c768 text,
    c769 text,
    c770 text,
    c771 text,
    c772 text,
    c773 text,
    c774 text,
    c775 text,
    c776 text,
    c777 text,
    c778 text,
    c779 text,
    c780 text,
    c781 text,
    c782 text,
    c783 text,
    c784 text,
    c785 text,
    c786 text,
    c787 text,
    c788 text,
    c789 text,
    c790 text,
    c791 text,
    c792 text,
    c793 text,
    c794 text,
    c795 text,
    c796 text,
    c797 text,
    c798 text,
    c799 text,
    c800 text,
    c801 text,
    c802 text,
    c803 text,
    c804 text,
    c805 text,
    c806 text,
    c807 text,
    c808 text,
    c809 text,
    c810 text,
    c811 text,
    c812 text,
    c813 text,
    c814 text,
    c815 text,
    c816 text,
    c817 text,
    c818 text,
    c819 text,
    c820 text,
    c821 text,
    c822 text,
    c823 text,
    c824 text,
    c825 text,
    c826 text,
    c827 text,
    c828 text,
    c829 text,
    c830 text,
    c831 text,
    c832 text,
    c833 text,
    c834 text,
    c835 text,
    c836 text,
    c837 text,
    c838 text,
    c839 text,
    c840 text,
    c841 text,
    c842 text,
    c843 text,
    c844 text,
    c845 text,
    c846 text,
    c847 text,
    c848 text,
    c849 text,
    c850 text,
    c851 text,
    c852 text,
    c853 text,
    c854 text,
    c855 text,
    c856 text,
    c857 text,
    c858 text,
    c859 text,
    c860 text,
    c861 text,
    c862 text,
    c863 text,
    c864 text,
    c865 text,
    c866 text,
    c867 text,
    c868 text,
    c869 text,
    c870 text,
    c871 text,
    c872 text,
    c873 text,
    c874 text,
    c875 text,
    c876 text,
    c877 text,
    c878 text,
    c879 text,
    c880 text,
    c881 text,
    c882 text,
    c883 text,
    c884 text,
    c885 text,
    c886 text,
    c887 text,
    c888 text,
    c889 text,
    c890 text,
    c891 text,
    c892 text,
    c893 text,
    c894 text,
    c895 text,
    c896 text,
    c897 text,
    c898 text,
    c899 text,
    c900 text,
    c901 text,
    c902 text,
    c903 text,
    c904 text,
    c905 text,
    c906 text,
    c907 text,
    c908 text,
    c909 text,
    c910 text,
    c911 text,
    c912 text,
    c913 text,
    c914 text,
    c915 text,
    c916 text,
    c917 text,
    c918 text,
    c919 text,
    c920 text,
    c921 text,
    c922 text,
    c923 text,
    c924 text,
    c925 text,
    c926 text,
    c927 text,
    c928 text,
    c929 text,
    c930 text,
    c931 text,
    c932 text,
    c933 text,
    c934 text,
    c935 text,
    c936 text,
    c937 text,
    c938 text,
    c939 text,
    c940 text,
    c941 text,
    c942 text,
    c943 text,
    c944 text,
    c945 text,
    c946 text,
    c947 text,
    c948 text,
    c949 text,
    c950 text,
    c951 text,
    c952 text,
    c953 text,
    c954 text,
    c955 text,
    c956 text,
    c957 text,
    c958 text,
    c959 text,
    c960 text,
    c961 text,
    c962 text,
    c963 text,
    c964 text,
    c965 text,
    c966 text,
    c967 text,
    c968 text,
    c969 text,
    c970 text,
    c971 text,
    c972 text,
    c973 text,
    c974 text,
    c975 text,
    c976 text,
    c977 text,
    c978 text,
    c979 text,
    c980 text,
    c981 text,
    c982 text,
    c983 text,
    c984 text,
    c985 text,
    c986 text,
    c987 text,
    c988 text,
    c989 text,
    c990 text,
    c991 text,
    c992 text,
    c993 text,
    c994 text,
    c995 text,
    c996 text,
    c997 text,
    c998 text,
    c999 text,
    c1000 text,
    c1001 text,
    c1002 text,
    c1003 text,
    c1004 text,
    c1005 text,
    c1006 text,
    c1007 text,
    c1008 text,
    c1009 text,
    c1010 text,
    c1011 text,
    c1012 text,
    c1013 text,
    c1014 text,
    c1015 text,
    c1016 text,
    c1017 text,
    c1018 text,
    c1019 text,
    c1020 text,
    c1021 text,
    c1022 text,
    c1023 text,
    c1024 text,
    c1025 text,
    c1026 text,
    c1027 text,
    c1028 text,
    c1029 text,
    c1030 text,
    c1031 text,
    c1032 text,
    c1033 text,
    c1034 text,
    c1035 text,
    c1036 text,
    c1037 text,
    c1038 text,
    c1039 text,
    c1040 text,
    c1041 text,
    c1042 text,
    c1043 text,
    c1044 text,
    c1045 text,
    c1046 text,
    c1047 text,
    c1048 text,
    c1049 text,
    c1050 text,
    c1051 text,
    c1052 text,
    c1053 text,
    c1054 text,
    c1055 text,
    c1056 text,
    c1057 text,
    c1058 text,
    c1059 text,
    c1060 text,
    c1061 text,
    c1062 text,
    c1063 text,
    c1064 text,
    c1065 text,
    c1066 text,
    c1067 text,
    c1068 text,
    c1069 text,
    c1070 text,
    c1071 text,
    c1072 text,
    c1073 text,
    c1074 text,
    c1075 text,
    c1076 text,
    c1077 text,
    c1078 text,
    c1079 text,
    c1080 text,
    c1081 text,
    c1082 text,
    c1083 text,
    c1084 text,
    c1085 text,
    c1086 text,
    c1087 text,
    c1088 text,
    c1089 text,
    c1090 text,
    c1091 text,
    c1092 text,
    c1093 text,
    c1094 text,
    c1095 text,
    c1096 text,
    c1097 text,
    c1098 text,
    c1099 text,
    c1100 text,
    c1101 text,
    c1102 text,
    c1103 text,
    c1104 text,
    c1105 text,
    c1106 text,
    c1107 text,
    c1108 text,
    c1109 text,
    c1110 text,
    c1111 text,
    c1112 text,
    c1113 text,
    c1114 text,
    c1115 text,
    c1116 text,
    c1117 text,
    c1118 text,
    c1119 text,
    c1120 text,
    c1121 text,
    c1122 text,
    c1123 text,
    c1124 text,
    c1125 text,
    c1126 text,
    c1127 text,
    c1128 text,
    c1129 text,
    c1130 text,
    c1131 text,
    c1132 text,
    c1133 text,
    c1134 text,
    c1135 text,
    c1136 text,
    c1137 text,
    c1138 text,
    c1139 text,
    c1140 text,
    c1141 text,
    c1142 text,
    c1143 text,
    c1144 text,
    c1145 text,
    c1146 text,
    c1147 text,
    c1148 text,
    c1149 text,
    c1150 text,
    c1151 text,
    c1152 text,
    c1153 text,
    c1154 text,
    c1155 text,
    c1156 text,
    c1157 text,
    c1158 text,
    c1159 text,
    c1160 text,
    c1161 text,
    c1162 text,
    c1163 text,
    c1164 text,
    c1165 text,
    c1166 text,
    c1167 text,
    c1168 text,
    c1169 text,
    c1170 text,
    c1171 text,
    c1172 text,
    c1173 text,
    c1174 text,
    c1175 text,
    c1176 text,
    c1177 text,
    c1178 text,
    c1179 text,
    c1180 text,
    c1181 text,
    c1182 text,
    c1183 text,
    c1184 text,
    c1185 text,
    c1186 text,
    c1187 text,
    c1188 text,
    c1189 text,
    c1190 text,
    c1191 text,
    c1192 text,
    c1193 text,
    c1194 text,
    c1195 text,
    c1196 text,
    c1197 text,
    c1198 text,
    c1199 text,
    c1200 text,
    c1201 text,
    c1202 text,
    c1203 text,
    c1204 text,
    c1205 text,
    c1206 text,
    c1207 text,
    c1208 text,
    c1209 text,
    c1210 text,
    c1211 text,
    c1212 text,
    c1213 text,
    c1214 text,
    c1215 text,
    c1216 text,
    c1217 text,
    c1218 text,
    c1219 text,
    c1220 text,
    c1221 text,
    c1222 text,
    c1223 text,
    c1224 text,
    c1225 text,
    c1226 text,
    c1227 text,
    c1228 text,
    c1229 text,
    c1230 text,
    c1231 text,
    c1232 text,
    c1233 text,
    c1234 text,
    c1235 text,
    c1236 text,
    c1237 text,
    c1238 text,
    c1239 text,
    c1240 text,
    c1241 text,
    c1242 text,
    c1243 text,
    c1244 text,
    c1245 text,
    c1246 text,
    c1247 text,
    c1248 text,
    c1249 text,
    c1250 text,
    c1251 text,
    c1252 text,
    c1253 text,
    c1254 text,
    c1255 text,
    c1256 text,
    c1257 text,
    c1258 text,
    c1259 text,
    c1260 text,
    c1261 text,
    c1262 text,
    c1263 text,
    c1264 text,
    c1265 text,
    c1266 text,
    c1267 text,
    c1268 text,
    c1269 text,
    c1270 text,
    c1271 text,
    c1272 text,
    c1273 text,
    c1274 text,
    c1275 text,
    c1276 text,
    c1277 text,
    c1278 text,
    c1279 text,
    c1280 text,
    c1281 text,
    c1282 text,
    c1283 text,
    c1284 text,
    c1285 text,
    c1286 text,
    c1287 text,
    c1288 text,
    c1289 text,
    c1290 text,
    c1291 text,
    c1292 text,
    c1293 text,
    c1294 text,
    c1295 text,
    c1296 text,
    c1297 text,
    c1298 text,
    c1299 text,
    c1300 text,
    c1301 text,
    c1302 text,
    c1303 text,
    c1304 text,
    c1305 text,
    c1306 text,
    c1307 text,
    c1308 text,
    c1309 text,
    c1310 text,
    c1311 text,
    c1312 text,
    c1313 text,
    c1314 text,
    c1315 text,
    c1316 text,
    c1317 text,
    c1318 text,
    c1319 text,
    c1320 text,
    c1321 text,
    c1322 text,
    c1323 text,
    c1324 text,
    c1325 text,
    c1326 text,
    c1327 text,
    c1328 text,
    c1329 text,
    c1330 text,
    c1331 text,
    c1332 text,
    c1333 text,
    c1334 text,
    c1335 text,
    c1336 text,
    c1337 text,
    c1338 text,
    c1339 text,
    c1340 text,
    c1341 text,
    c1342 text,
    c1343 text,
    c1344 text,
    c1345 text,
    c1346 text,
    c1347 text,
    c1348 text,
    c1349 text,
    c1350 text,
    c1351 text,
    c1352 text,
    c1353 text,
    c1354 text,
    c1355 text,
    c1356 text,
    c1357 text,
    c1358 text,
    c1359 text,
    c1360 text,
    c1361 text,
    c1362 text,
    c1363 text,
    c1364 text,
    c1365 text,
    c1366 text,
    c1367 text,
    c1368 text,
    c1369 text,
    c1370 text,
    c1371 text,
    c1372 text,
    c1373 text,
    c1374 text,
    c1375 text,
    c1376 text,
    c1377 text,
    c1378 text,
    c1379 text,
    c1380 text,
    c1381 text,
    c1382 text,
    c1383 text,
    c1384 text,
    c1385 text,
    c1386 text,
    c1387 text,
    c1388 text,
    c1389 text,
    c1390 text,
    c1391 text,
    c1392 text,
    c1393 text,
    c1394 text,
    c1395 text,
    c1396 text,
    c1397 text,
    c1398 text,
    c1399 text,
    c1400 text,
    c1401 text,
    c1402 text,
    c1403 text,
    c1404 text,
    c1405 text,
    c1406 text,
    c1407 text,
    c1408 text,
    c1409 text,
    c1410 text,
    c1411 text,
    c1412 text,
    c1413 text,
    c1414 text,
    c1415 text,
    c1416 text,
    c1417 text,
    c1418 text,
    c1419 text,
    c1420 text,
    c1421 text,
    c1422 text,
    c1423 text,
    c1424 text,
    c1425 text,
    c1426 text,
    c1427 text,
    c1428 text,
    c1429 text,
    c1430 text,
    c1431 text,
    c1432 text,
    c1433 text,
    c1434 text,
    c1435 text,
    c1436 text,
    c1437 text,
    c1438 text,
    c1439 text,
    c1440 text,
    c1441 text,
    c1442 text,
    c1443 text,
    c1444 text,
    c1445 text,
    c1446 text,
    c1447 text,
    c1448 text,
    c1449 text,
    c1450 text,
    c1451 text,
    c1452 text,
    c1453 text,
    c1454 text,
    c1455 text,
    c1456 text,
    c1457 text,
    c1458 text,
    c1459 text,
    c1460 text,
    c1461 text,
    c1462 text,
    c1463 text,
    c1464 text,
    c1465 text,
    c1466 text,
    c1467 text,
    c1468 text,
    c1469 text,
    c1470 text,
    c1471 text,
    c1472 text,
    c1473 text,
    c1474 text,
    c1475 text,
    c1476 text,
    c1477 text,
    c1478 text,
    c1479 text,
    c1480 text,
    c1481 text,
    c1482 text,
    c1483 text,
    c1484 text,
    c1485 text,
    c1486 text,
    c1487 text,
    c1488 text,
    c1489 text,
    c1490 text,
    c1491 text,
    c1492 text,
    c1493 text,
    c1494 text,
    c1495 text,
    c1496 text,
    c1497 text,
    c1498 text,
    c1499 text,
    c1500 text,
    c1501 text,
    c1502 text,
    c1503 text,
    c1504 text,
    c1505 text,
    c1506 text,
    c1507 text,
    c1508 text,
    c1509 text,
    c1510 text,
    c1511 text,
    c1512 text,
    c1513 text,
    c1514 text,
    c1515 text,
    c1516 text,
    c1517 text,
    c1518 text,
    c1519 text,
    c1520 text,
    c1521 text,
    c1522 text,
    c1523 text,
    c1524 text,
    c1525 text,
    c1526 text,
    c1527 text,
    c1528 text,
    c1529 text,
    c1530 text,
    c1531 text,
    c1532 text,
    c1533 text,
    c1534 text,
    c1535 text,
    c1536 text,
    c1537 text,
    c1538 text,
    c1539 text,
    c1540 text,
    c1541 text,
    c1542 text,
    c1543 text,
    c1544 text,
    c1545 text,
    c1546 text,
    c1547 text,
    c1548 text,
    c1549 text,
    c1550 text,
    c1551 text,
    c1552 text,
    c1553 text,
    c1554 text,
    c1555 text,
    c1556 text,
    c1557 text,
    c1558 text,
    c1559 text,
    c1560 text,
    c1561 text,
    c1562 text,
    c1563 text,
    c1564 text,
    c1565 text,
    c1566 text,
    c1567 text,
    c1568 text,
    c1569 text,
    c1570 text,
    c1571 text,
    c1572 text,
    c1573 text,
    c1574 text,
    c1575 text,
    c1576 text,
    c1577 text,
    c1578 text,
    c1579 text,
    c1580 text,
    c1581 text,
    c1582 text,
    c1583 text,
    c1584 text,
    c1585 text,
    c1586 text,
    c1587 text,
    c1588 text,
    c1589 text,
    c1590 text,
    c1591 text,
    c1592 text,
    c1593 text,
    c1594 text,
    c1595 text,
    c1596 text,
    c1597 text
)
SERVER tierline
OPTIONS (
    schema_name 'tierline',
    table_name 'channel',
    use_remote_estimate 'false'
);

CREATE FOREIGN TABLE tierline.channel_64 (
    ticket text,
    c1 text,
    c2 text,
    c3 text,
    c4 text,
    c5 text,
    c6 text,
    c7 text,
    c8 text,
    c9 text,
    c10 text,
    c11 text,
    c12 text,
    c13 text,
    c14 text,
    c15 text,
    c16 text,
    c17 text,
    c18 text,
    c19 text,
    c20 text,
    c21 text,
    c22 text,
    c23 text,
    c24 text,
    c25 text,
    c26 text,
    c27 text,
    c28 text,
    c29 text,
    c30 text,
    c31 text,
    c32 text,
    c33 text,
    c34 text,
    c35 text,
    c36 text,
    c37 text,
    c38 text,
    c39 text,
    c40 text,
    c41 text,
    c42 text,
    c43 text,
    c44 text,
    c45 text,
    c46 text,
    c47 text,
    c48 text,
    c49 text,
    c50 text,
    c51 text,
    c52 text,
    c53 text,
    c54 text,
    c55 text,
    c56 text,
    c57 text,
    c58 text,
    c59 text,
    c60 text,
    c61 text,
    c62 text,
    c63 text,
    c64 text
)
SERVER tierline
OPTIONS (
    schema_name 'tierline',
    table_name 'channel',
    use_remote_estimate 'false'
);

CREATE FOREIGN TABLE tierline.channel_8 (
    ticket text,
    c1 text,
    c2 text,
    c3 text,
    c4 text,
    c5 text,
    c6 text,
    c7 text,
    c8 text
)
SERVER tierline
OPTIONS (
    schema_name 'tierline',
    table_name 'channel',
    use_remote_estimate 'false'
);

CREATE VIEW tierline.clicks_6abd8b47_reads WITH (security_invoker='true') AS
 SELECT clicks.id,
    clicks.page
   FROM shop_h.clicks
  WHERE false;

CREATE TABLE tierline.ticket_key (
    key text NOT NULL
);

CREATE VIEW tierline.clicks_6abd8b47_cold AS
 SELECT ((published.id || ':'::text) || ( SELECT encode(sha256(convert_to((ticket_key.key || encode(sha256(convert_to(((((ticket_key.key || published.id) || pg_backend_pid()) || ' '::text) || EXTRACT(epoch FROM statement_timestamp())), 'UTF8'::name)), 'hex'::text)), 'UTF8'::name)), 'hex'::text) AS encode
           FROM tierline.ticket_key)) AS ticket,
    true AS all_rows,
    NULL::text AS below,
    COALESCE(NULL::bigint, '-9223372036854775808'::bigint) AS min_id,
    COALESCE(NULL::bigint, '9223372036854775807'::bigint) AS max_id,
    published.id AS version,
    (published.pending > 0) AS changed,
    (published.pending = 2) AS swamped,
    false AS truncated
   FROM ( SELECT '01a2d7ab8ccc628b4388b1ab17e1'::text AS text,
            0 AS "?column?") published(id, pending)
  WHERE (tierline.readable('shop_h.clicks'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.clicks_6abd8b47_reads))));

CREATE TABLE tierline.derived (
    schema_name text NOT NULL,
    name text NOT NULL,
    definition jsonb NOT NULL
);

CREATE TABLE tierline.dropped_partitions (
    id bigint NOT NULL,
    table_id text NOT NULL,
    definition jsonb NOT NULL
);

ALTER TABLE tierline.dropped_partitions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tierline.dropped_partitions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE tierline.format (
    number integer NOT NULL,
    catalog_id uuid DEFAULT gen_random_uuid() NOT NULL
);

CREATE FOREIGN TABLE tierline.requests_1597 (
    request text,
    reader text,
    estimate text,
    c1 text,
    c2 text,
    c3 text,
    c4 text,
    c5 text,
    c6 text,
    c7 text,
    c8 text,
    c9 text,
    c10 text,
    c11 text,
    c12 text,
    c13 text,
    c14 text,
    c15 text,
    c16 text,
    c17 text,
    c18 text,
    c19 text,
    c20 text,
    c21 text,
    c22 text,
    c23 text,
    c24 text,
    c25 text,
    c26 text,
    c27 text,
    c28 text,
    c29 text,
    c30 text,
    c31 text,
    c32 text,
    c33 text,
    c34 text,
    c35 text,
    c36 text,
    c37 text,
    c38 text,
    c39 text,
    c40 text,
    c41 text,
    c42 text,
    c43 text,
    c44 text,
    c45 text,
    c46 text,
    c47 text,
    c48 text,
    c49 text,
    c50 text,
    c51 text,
    c52 text,
    c53 text,
    c54 text,
    c55 text,
    c56 text,
    c57 text,
    c58 text,
    c59 text,
    c60 text,
    c61 text,
    c62 text,
    c63 text,
    c64 text,
    c65 text,
    c66 text,
    c67 text,
    c68 text,
    c69 text,
    c70 text,
    c71 text,
    c72 text,
    c73 text,
    c74 text,
    c75 text,
    c76 text,
    c77 text,
    c78 text,
    c79 text,
    c80 text,
    c81 text,
    c82 text,
    c83 text,
    c84 text,
    c85 text,
    c86 text,
    c87 text,
    c88 text,
    c89 text,
    c90 text,
    c91 text,
    c92 text,
    c93 text,
    c94 text,
    c95 text,
    c96 text,
    c97 text,
    c98 text,
    c99 text,
    c100 text,
    c101 text,
    c102 text,
    c103 text,
    c104 text,
    c105 text,
    c106 text,
    c107 text,
    c108 text,
    c109 text,
    c110 text,
    c111 text,
    c112 text,
    c113 text,
    c114 text,
    c115 text,
    c116 text,
    c117 text,
    c118 text,
    c119 text,
    c120 text,
    c121 text,
    c122 text,
    c123 text,
    c124 text,
    c125 text,
    c126 text,
    c127 text,
    c128 text,
    c129 text,
    c130 text,
    c131 text,
    c132 text,
    c133 text,
    c134 text,
    c135 text,
    c136 text,
    c137 text,
    c138 text,
    c139 text,
    c140 text,
    c141 text,
    c142 text,
    c143 text,
    c144 text,
    c145 text,
    c146 text,
    c147 text,
    c148 text,
    c149 text,
    c150 text,
    c151 text,
    c152 text,
    c153 text,
    c154 text,
    c155 text,
    c156 text,
    c157 text,
    c158 text,
    c159 text,
    c160 text,
    c161 text,
    c162 text,
    c163 text,
    c164 text,
    c165 text,
    c166 text,
    c167 text,
    c168 text,
    c169 text,
    c170 text,
    c171 text,
    c172 text,
    c173 text,
    c174 text,
    c175 text,
    c176 text,
    c177 text,
    c178 text,
    c179 text,
    c180 text,
    c181 text,
    c182 text,
    c183 text,
    c184 text,
    c185 text,
    c186 text,
    c187 text,
    c188 text,
    c189 text,
    c190 text,
    c191 text,
    c192 text,
    c193 text,
    c194 text,
    c195 text,
    c196 text,
    c197 text,
    c198 text,
    c199 text,
    c200 text,
    c201 text,
    c202 text,
    c203 text,
    c204 text,
    c205 text,
    c206 text,
    c207 text,
    c208 text,
    c209 text,
    c210 text,
    c211 text,
    c212 text,
    c213 text,
    c214 text,
    c215 text,
    c216 text,
    c217 text,
    c218 text,
    c219 text,
    c220 text,
    c221 text,
    c222 text,
    c223 text,
    c224 text,
    c225 text,
    c226 text,
    c227 text,
    c228 text,
    c229 text,
    c230 text,
    c231 text,
    c232 text,
    c233 text,
    c234 text,
    c235 text,
    c236 text,
    c237 text,
    c238 text,
    c239 text,
    c240 text,
    c241 text,
    c242 text,
    c243 text,
    c244 text,
    c245 text,
    c246 text,
    c247 text,
    c248 text,
    c249 text,
    c250 text,
    c251 text,
    c252 text,
    c253 text,
    c254 text,
    c255 text,
    c256 text,
    c257 text,
    c258 text,
    c259 text,
    c260 text,
    c261 text,
    c262 text,
    c263 text,
    c264 text,
    c265 text,
    c266 text,
    c267 text,
    c268 text,
    c269 text,
    c270 text,
    c271 text,
    c272 text,
    c273 text,
    c274 text,
    c275 text,
    c276 text,
    c277 text,
    c278 text,
    c279 text,
    c280 text,
    c281 text,
    c282 text,
    c283 text,
    c284 text,
    c285 text,
    c286 text,
    c287 text,
    c288 text,
    c289 text,
    c290 text,
    c291 text,
    c292 text,
    c293 text,
    c294 text,
    c295 text,
    c296 text,
    c297 text,
    c298 text,
    c299 text,
    c300 text,
    c301 text,
    c302 text,
    c303 text,
    c304 text,
    c305 text,
    c306 text,
    c307 text,
    c308 text,
    c309 text,
    c310 text,
    c311 text,
    c312 text,
    c313 text,
    c314 text,
    c315 text,
    c316 text,
    c317 text,
    c318 text,
    c319 text,
    c320 text,
    c321 text,
    c322 text,
    c323 text,
    c324 text,
    c325 text,
    c326 text,
    c327 text,
    c328 text,
    c329 text,
    c330 text,
    c331 text,
    c332 text,
    c333 text,
    c334 text,
    c335 text,
    c336 text,
    c337 text,
    c338 text,
    c339 text,
    c340 text,
    c341 text,
    c342 text,
    c343 text,
    c344 text,
    c345 text,
    c346 text,
    c347 text,
    c348 text,
    c349 text,
    c350 text,
    c351 text,
    c352 text,
    c353 text,
    c354 text,
    c355 text,
    c356 text,
    c357 text,
    c358 text,
    c359 text,
    c360 text,
    c361 text,
    c362 text,
    c363 text,
    c364 text,
    c365 text,
    c366 text,
    c367 text,
    c368 text,
    c369 text,
    c370 text,
    c371 text,
    c372 text,
    c373 text,
    c374 text,
    c375 text,
    c376 text,
    c377 text,
    c378 text,
    c379 text,
    c380 text,
    c381 text,
    c382 text,
    c383 text,
    c384 text,
    c385 text,
    c386 text,
    c387 text,
    c388 text,
    c389 text,
    c390 text,
    c391 text,
    c392 text,
    c393 text,
    c394 text,
    c395 text,
    c396 text,
    c397 text,
    c398 text,
    c399 text,
    c400 text,
    c401 text,
    c402 text,
    c403 text,
    c404 text,
    c405 text,
    c406 text,
    c407 text,
    c408 text,
    c409 text,
    c410 text,
    c411 text,
    c412 text,
    c413 text,
    c414 text,
    c415 text,
    c416 text,
    c417 text,
    c418 text,
    c419 text,
    c420 text,
    c421 text,
    c422 text,
    c423 text,
    c424 text,
    c425 text,
    c426 text,
    c427 text,
    c428 text,
    c429 text,
    c430 text,
    c431 text,
    c432 text,
    c433 text,
    c434 text,
    c435 text,
    c436 text,
    c437 text,
    c438 text,
    c439 text,
    c440 text,
    c441 text,
    c442 text,
    c443 text,
    c444 text,
    c445 text,
    c446 text,
    c447 text,
    c448 text,
    c449 text,
    c450 text,
    c451 text,
    c452 text,
    c453 text,
    c454 text,
    c455 text,
    c456 text,
    c457 text,
    c458 text,
    c459 text,
    c460 text,
    c461 text,
    c462 text,
    c463 text,
    c464 text,
    c465 text,
    c466 text,
    c467 text,
    c468 text,
    c469 text,
    c470 text,
    c471 text,
    c472 text,
    c473 text,
    c474 text,
    c475 text,
    c476 text,
    c477 text,
    c478 text,
    c479 text,
    c480 text,
    c481 text,
    c482 text,
    c483 text,
    c484 text,
    c485 text,
    c486 text,
    c487 text,
    c488 text,
    c489 text,
    c490 text,
    c491 text,
    c492 text,
    c493 text,
    c494 text,
    c495 text,
    c496 text,
    c497 text,
    c498 text,
    c499 text,
    c500 text,
    c501 text,
    c502 text,
    c503 text,
    c504 text,
    c505 text,
    c506 text,
    c507 text,
    c508 text,
    c509 text,
    c510 text,
    c511 text,
    c512 text,
    c513 text,
    c514 text,
    c515 text,
    c516 text,
    c517 text,
    c518 text,
    c519 text,
    c520 text,
    c521 text,
    c522 text,
    c523 text,
    c524 text,
    c525 text,
    c526 text,
    c527 text,
    c528 text,
    c529 text,
    c530 text,
    c531 text,
    c532 text,
    c533 text,
    c534 text,
    c535 text,
    c536 text,
    c537 text,
    c538 text,
    c539 text,
    c540 text,
    c541 text,
    c542 text,
    c543 text,
    c544 text,
    c545 text,
    c546 text,
    c547 text,
    c548 text,
    c549 text,
    c550 text,
    c551 text,
    c552 text,
    c553 text,
    c554 text,
    c555 text,
    c556 text,
    c557 text,
    c558 text,
    c559 text,
    c560 text,
    c561 text,
    c562 text,
    c563 text,
    c564 text,
    c565 text,
    c566 text,
    c567 text,
    c568 text,
    c569 text,
    c570 text,
    c571 text,
    c572 text,
    c573 text,
    c574 text,
    c575 text,
    c576 text,
    c577 text,
    c578 text,
    c579 text,
    c580 text,
    c581 text,
    c582 text,
    c583 text,
    c584 text,
    c585 text,
    c586 text,
    c587 text,
    c588 text,
    c589 text,
    c590 text,
    c591 text,
    c592 text,
    c593 text,
    c594 text,
    c595 text,
    c596 text,
    c597 text,
    c598 text,
    c599 text,
    c600 text,
    c601 text,
    c602 text,
    c603 text,
    c604 text,
    c605 text,
    c606 text,
    c607 text,
    c608 text,
    c609 text,
    c610 text,
    c611 text,
    c612 text,
    c613 text,
    c614 text,
    c615 text,
    c616 text,
    c617 text,
    c618 text,
    c619 text,
    c620 text,
    c621 text,
    c622 text,
    c623 text,
    c624 text,
    c625 text,
    c626 text,
    c627 text,
    c628 text,
    c629 text,
    c630 text,
    c631 text,
    c632 text,
    c633 text,
    c634 text,
    c635 text,
    c636 text,
    c637 text,
    c638 text,
    c639 text,
    c640 text,
    c641 text,
    c642 text,
    c643 text,
    c644 text,
    c645 text,
    c646 text,
    c647 text,
    c648 text,
    c649 text,
    c650 text,
    c651 text,
    c652 text,
    c653 text,
    c654 text,
    c655 text,
    c656 text,
    c657 text,
    c658 text,
    c659 text,
    c660 text,
    c661 text,
    c662 text,
    c663 text,
    c664 text,
    c665 text,
    c666 text,
    c667 text,
    c668 text,
    c669 text,
    c670 text,
    c671 text,
    c672 text,
    c673 text,
    c674 text,
    c675 text,
    c676 text,
    c677 text,
    c678 text,
    c679 text,
    c680 text,
    c681 text,
    c682 text,
    c683 text,
    c684 text,
    c685 text,
    c686 text,
    c687 text,
    c688 text,
    c689 text,
    c690 text,
    c691 text,
    c692 text,
    c693 text,
    c694 text,
    c695 text,
    c696 text,
    c697 text,
    c698 text,
    c699 text,
    c700 text,
    c701 text,
    c702 text,
    c703 text,
    c704 text,
    c705 text,
    c706 text,
    c707 text,
    c708 text,
    c709 text,
    c710 text,
    c711 text,
    c712 text,
    c713 text,
    c714 text,
    c715 text,
    c716 text,
    c717 text,
    c718 text,
    c719 text,
    c720 text,
    c721 text,
    c722 text,
    c723 text,
    c724 text,
    c725 text,
    c726 text,
    c727 text,
    c728 text,
    c729 text,
    c730 text,
    c731 text,
    c732 text,
    c733 text,
    c734 text,
    c735 text,
    c736 text,
    c737 text,
    c738 text,
    c739 text,
    c740 text,
    c741 text,
    c742 text,
    c743 text,
    c744 text,
    c745 text,
    c746 text,
    c747 text,
    c748 text,
    c749 text,
    c750 text,
    c751 text,
    c752 text,
    c753 text,
    c754 text,
    c755 text,
    c756 text,
    c757 text,
    c758 text,
    c759 text,
    c760 text,
    c761 text,
    c762 text,
    c763 text,
    c764 text,
    c765 text,
    c766 text,
    c767 text,
    c768 text,
    c769 text,
    c770 text,
    c771 text,
    c772 text,
    c773 text,
    c774 text,
    c775 text,
    c776 text,
    c777 text,
    c778 text,
    c779 text,
    c780 text,
    c781 text,
    c782 text,
    c783 text,
    c784 text,
    c785 text,
    c786 text,
    c787 text,
    c788 text,
    c789 text,
    c790 text,
    c791 text,
    c792 text,
    c793 text,
    c794 text,
    c795 text,
    c796 text,
    c797 text,
    c798 text,
    c799 text,
    c800 text,
    c801 text,
    c802 text,
    c803 text,
    c804 text,
    c805 text,
    c806 text,
    c807 text,
    c808 text,
    c809 text,
    c810 text,
    c811 text,
    c812 text,
    c813 text,
    c814 text,
    c815 text,
    c816 text,
    c817 text,
    c818 text,
    c819 text,
    c820 text,
    c821 text,
    c822 text,
    c823 text,
    c824 text,
    c825 text,
    c826 text,
    c827 text,
    c828 text,
    c829 text,
    c830 text,
    c831 text,
    c832 text,
    c833 text,
    c834 text,
    c835 text,
    c836 text,
    c837 text,
    c838 text,
    c839 text,
    c840 text,
    c841 text,
    c842 text,
    c843 text,
    c844 text,
    c845 text,
    c846 text,
    c847 text,
    c848 text,
    c849 text,
    c850 text,
    c851 text,
    c852 text,
    c853 text,
    c854 text,
    c855 text,
    c856 text,
    c857 text,
    c858 text,
    c859 text,
    c860 text,
    c861 text,
    c862 text,
    c863 text,
    c864 text,
    c865 text,
    c866 text,
    c867 text,
    c868 text,
    c869 text,
    c870 text,
    c871 text,
    c872 text,
    c873 text,
    c874 text,
    c875 text,
    c876 text,
    c877 text,
    c878 text,
    c879 text,
    c880 text,
    c881 text,
    c882 text,
    c883 text,
    c884 text,
    c885 text,
    c886 text,
    c887 text,
    c888 text,
    c889 text,
    c890 text,
    c891 text,
    c892 text,
    c893 text,
    c894 text,
    c895 text,
    c896 text,
    c897 text,
    c898 text,
    c899 text,
    c900 text,
    c901 text,
    c902 text,
    c903 text,
    c904 text,
    c905 text,
    c906 text,
    c907 text,
    c908 text,
    c909 text,
    c910 text,
    c911 text,
    c912 text,
    c913 text,
    c914 text,
    c915 text,
    c916 text,
    c917 text,
    c918 text,
    c919 text,
    c920 text,
    c921 text,
    c922 text,
    c923 text,
    c924 text,
    c925 text,
    c926 text,
    c927 text,
    c928 text,
    c929 text,
    c930 text,
    c931 text,
    c932 text,
    c933 text,
    c934 text,
    c935 text,
    c936 text,
    c937 text,
    c938 text,
    c939 text,
    c940 text,
    c941 text,
    c942 text,
    c943 text,
    c944 text,
    c945 text,
    c946 text,
    c947 text,
    c948 text,
    c949 text,
    c950 text,
    c951 text,
    c952 text,
    c953 text,
    c954 text,
    c955 text,
    c956 text,
    c957 text,
    c958 text,
    c959 text,
    c960 text,
    c961 text,
    c962 text,
    c963 text,
    c964 text,
    c965 text,
    c966 text,
    c967 text,
    c968 text,
    c969 text,
    c970 text,
    c971 text,
    c972 text,
    c973 text,
    c974 text,
    c975 text,
    c976 text,
    c977 text,
    c978 text,
    c979 text,
    c980 text,
    c981 text,
    c982 text,
    c983 text,
    c984 text,
    c985 text,
    c986 text,
    c987 text,
    c988 text,
    c989 text,
    c990 text,
    c991 text,
    c992 text,
    c993 text,
    c994 text,
    c995 text,
    c996 text,
    c997 text,
    c998 text,
    c999 text,
    c1000 text,
    c1001 text,
    c1002 text,
    c1003 text,
    c1004 text,
    c1005 text,
    c1006 text,
    c1007 text,
    c1008 text,
    c1009 text,
    c1010 text,
    c1011 text,
    c1012 text,
    c1013 text,
    c1014 text,
    c1015 text,
    c1016 text,
    c1017 text,
    c1018 text,
    c1019 text,
    c1020 text,
    c1021 text,
    c1022 text,
    c1023 text,
    c1024 text,
    c1025 text,
    c1026 text,
    c1027 text,
    c1028 text,
    c1029 text,
    c1030 text,
    c1031 text,
    c1032 text,
    c1033 text,
    c1034 text,
    c1035 text,
    c1036 text,
    c1037 text,
    c1038 text,
    c1039 text,
    c1040 text,
    c1041 text,
    c1042 text,
    c1043 text,
    c1044 text,
    c1045 text,
    c1046 text,
    c1047 text,
    c1048 text,
    c1049 text,
    c1050 text,
    c1051 text,
    c1052 text,
    c1053 text,
    c1054 text,
    c1055 text,
    c1056 text,
    c1057 text,
    c1058 text,
    c1059 text,
    c1060 text,
    c1061 text,
    c1062 text,
    c1063 text,
    c1064 text,
    c1065 text,
    c1066 text,
    c1067 text,
    c1068 text,
    c1069 text,
    c1070 text,
    c1071 text,
    c1072 text,
    c1073 text,
    c1074 text,
    c1075 text,
    c1076 text,
    c1077 text,
    c1078 text,
    c1079 text,
    c1080 text,
    c1081 text,
    c1082 text,
    c1083 text,
    c1084 text,
    c1085 text,
    c1086 text,
    c1087 text,
    c1088 text,
    c1089 text,
    c1090 text,
    c1091 text,
    c1092 text,
    c1093 text,
    c1094 text,
    c1095 text,
    c1096 text,
    c1097 text,
    c1098 text,
    c1099 text,
    c1100 text,
    c1101 text,
    c1102 text,
    c1103 text,
    c1104 text,
    c1105 text,
    c1106 text,
    c1107 text,
    c1108 text,
    c1109 text,
    c1110 text,
    c1111 text,
    c1112 text,
    c1113 text,
    c1114 text,
    c1115 text,
    c1116 text,
    c1117 text,
    c1118 text,
    c1119 text,
    c1120 text,
    c1121 text,
    c1122 text,
    c1123 text,
    c1124 text,
    c1125 text,
    c1126 text,
    c1127 text,
    c1128 text,
    c1129 text,
    c1130 text,
    c1131 text,
    c1132 text,
    c1133 text,
    c1134 text,
    c1135 text,
    c1136 text,
    c1137 text,
    c1138 text,
    c1139 text,
    c1140 text,
    c1141 text,
    c1142 text,
    c1143 text,
    c1144 text,
    c1145 text,
    c1146 text,
    c1147 text,
    c1148 text,
    c1149 text,
    c1150 text,
    c1151 text,
    c1152 text,
    c1153 text,
    c1154 text,
    c1155 text,
    c1156 text,
    c1157 text,
    c1158 text,
    c1159 text,
    c1160 text,
    c1161 text,
    c1162 text,
    c1163 text,
    c1164 text,
    c1165 text,
    c1166 text,
    c1167 text,
    c1168 text,
    c1169 text,
    c1170 text,
    c1171 text,
    c1172 text,
    c1173 text,
    c1174 text,
    c1175 text,
    c1176 text,
    c1177 text,
    c1178 text,
    c1179 text,
    c1180 text,
    c1181 text,
    c1182 text,
    c1183 text,
    c1184 text,
    c1185 text,
    c1186 text,
    c1187 text,
    c1188 text,
    c1189 text,
    c1190 text,
    c1191 text,
    c1192 text,
    c1193 text,
    c1194 text,
    c1195 text,
    c1196 text,
    c1197 text,
    c1198 text,
    c1199 text,
    c1200 text,
    c1201 text,
    c1202 text,
    c1203 text,
    c1204 text,
    c1205 text,
    c1206 text,
    c1207 text,
    c1208 text,
    c1209 text,
    c1210 text,
    c1211 text,
    c1212 text,
    c1213 text,
    c1214 text,
    c1215 text,
    c1216 text,
    c1217 text,
    c1218 text,
    c1219 text,
    c1220 text,
    c1221 text,
    c1222 text,
    c1223 text,
    c1224 text,
    c1225 text,
    c1226 text,
    c1227 text,
    c1228 text,
    c1229 text,
    c1230 text,
    c1231 text,
    c1232 text,
    c1233 text,
    c1234 text,
    c1235 text,
    c1236 text,
    c1237 text,
    c1238 text,
    c1239 text,
    c1240 text,
    c1241 text,
    c1242 text,
    c1243 text,
    c1244 text,
    c1245 text,
    c1246 text,
    c1247 text,
    c1248 text,
    c1249 text,
    c1250 text,
    c1251 text,
    c1252 text,
    c1253 text,
    c1254 text,
    c1255 text,
    c1256 text,
    c1257 text,
    c1258 text,
    c1259 text,
    c1260 text,
    c1261 text,
    c1262 text,
    c1263 text,
    c1264 text,
    c1265 text,
    c1266 text,
    c1267 text,
    c1268 text,
    c1269 text,
    c1270 text,
    c1271 text,
    c1272 text,
    c1273 text,
    c1274 text,
    c1275 text,
    c1276 text,
    c1277 text,
    c1278 text,
    c1279 text,
    c1280 text,
    c1281 text,
    c1282 text,
    c1283 text,
    c1284 text,
    c1285 text,
    c1286 text,
    c1287 text,
    c1288 text,
    c1289 text,
    c1290 text,
    c1291 text,
    c1292 text,
    c1293 text,
    c1294 text,
    c1295 text,
    c1296 text,
    c1297 text,
    c1298 text,
    c1299 text,
    c1300 text,
    c1301 text,
    c1302 text,
    c1303 text,
    c1304 text,
    c1305 text,
    c1306 text,
    c1307 text,
    c1308 text,
    c1309 text,
    c1310 text,
    c1311 text,
    c1312 text,
    c1313 text,
    c1314 text,
    c1315 text,
    c1316 text,
    c1317 text,
    c1318 text,
    c1319 text,
    c1320 text,
    c1321 text,
    c1322 text,
    c1323 text,
    c1324 text,
    c1325 text,
    c1326 text,
    c1327 text,
    c1328 text,
    c1329 text,
    c1330 text,
    c1331 text,
    c1332 text,
    c1333 text,
    c1334 text,
    c1335 text,
    c1336 text,
    c1337 text,
    c1338 text,
    c1339 text,
    c1340 text,
    c1341 text,
    c1342 text,
    c1343 text,
    c1344 text,
    c1345 text,
    c1346 text,
    c1347 text,
    c1348 text,
    c1349 text,
    c1350 text,
    c1351 text,
    c1352 text,
    c1353 text,
    c1354 text,
    c1355 text,
    c1356 text,
    c1357 text,
    c1358 text,
    c1359 text,
    c1360 text,
    c1361 text,
    c1362 text,
    c1363 text,
    c1364 text,
    c1365 text,
    c1366 text,
    c1367 text,
    c1368 text,
    c1369 text,
    c1370 text,
    c1371 text,
    c1372 text,
    c1373 text,
    c1374 text,
    c1375 text,
    c1376 text,
    c1377 text,
    c1378 text,
    c1379 text,
    c1380 text,
    c1381 text,
    c1382 text,
    c1383 text,
    c1384 text,
    c1385 text,
    c1386 text,
    c1387 text,
    c1388 text,
    c1389 text,
    c1390 text,
    c1391 text,
    c1392 text,
    c1393 text,
    c1394 text,
    c1395 text,
    c1396 text,
    c1397 text,
    c1398 text,
    c1399 text,
    c1400 text,
    c1401 text,
    c1402 text,
    c1403 text,
    c1404 text,
    c1405 text,
    c1406 text,
    c1407 text,
    c1408 text,
    c1409 text,
    c1410 text,
    c1411 text,
    c1412 text,
    c1413 text,
    c1414 text,
    c1415 text,
    c1416 text,
    c1417 text,
    c1418 text,
    c1419 text,
    c1420 text,
    c1421 text,
    c1422 text,
    c1423 text,
    c1424 text,
    c1425 text,
    c1426 text,
    c1427 text,
    c1428 text,
    c1429 text,
    c1430 text,
    c1431 text,
    c1432 text,
    c1433 text,
    c1434 text,
    c1435 text,
    c1436 text,
    c1437 text,
    c1438 text,
    c1439 text,
    c1440 text,
    c1441 text,
    c1442 text,
    c1443 text,
    c1444 text,
    c1445 text,
    c1446 text,
    c1447 text,
    c1448 text,
    c1449 text,
    c1450 text,
    c1451 text,
    c1452 text,
    c1453 text,
    c1454 text,
    c1455 text,
    c1456 text,
    c1457 text,
    c1458 text,
    c1459 text,
    c1460 text,
    c1461 text,
    c1462 text,
    c1463 text,
    c1464 text,
    c1465 text,
    c1466 text,
    c1467 text,
    c1468 text,
    c1469 text,
    c1470 text,
    c1471 text,
    c1472 text,
    c1473 text,
    c1474 text,
    c1475 text,
    c1476 text,
    c1477 text,
    c1478 text,
    c1479 text,
    c1480 text,
    c1481 text,
    c1482 text,
    c1483 text,
    c1484 text,
    c1485 text,
    c1486 text,
    c1487 text,
    c1488 text,
    c1489 text,
    c1490 text,
    c1491 text,
    c1492 text,
    c1493 text,
    c1494 text,
    c1495 text,
    c1496 text,
    c1497 text,
    c1498 text,
    c1499 text,
    c1500 text,
    c1501 text,
    c1502 text,
    c1503 text,
    c1504 text,
    c1505 text,
    c1506 text,
    c1507 text,
    c1508 text,
    c1509 text,
    c1510 text,
    c1511 text,
    c1512 text,
    c1513 text,
    c1514 text,
    c1515 text,
    c1516 text,
    c1517 text,
    c1518 text,
    c1519 text,
    c1520 text,
    c1521 text,
    c1522 text,
    c1523 text,
    c1524 text,
    c1525 text,
    c1526 text,
    c1527 text,
    c1528 text,
    c1529 text,
    c1530 text,
    c1531 text,
    c1532 text,
    c1533 text,
    c1534 text,
    c1535 text,
    c1536 text,
    c1537 text,
    c1538 text,
    c1539 text,
    c1540 text,
    c1541 text,
    c1542 text,
    c1543 text,
    c1544 text,
    c1545 text,
    c1546 text,
    c1547 text,
    c1548 text,
    c1549 text,
    c1550 text,
    c1551 text,
    c1552 text,
    c1553 text,
    c1554 text,
    c1555 text,
    c1556 text,
    c1557 text,
    c1558 text,
    c1559 text,
    c1560 text,
    c1561 text,
    c1562 text,
    c1563 text,
    c1564 text,
    c1565 text,
    c1566 text,
    c1567 text,
    c1568 text,
    c1569 text,
    c1570 text,
    c1571 text,
    c1572 text,
    c1573 text,
    c1574 text,
    c1575 text,
    c1576 text,
    c1577 text,
    c1578 text,
    c1579 text,
    c1580 text,
    c1581 text,
    c1582 text,
    c1583 text,
    c1584 text,
    c1585 text,
    c1586 text,
    c1587 text,
    c1588 text,
    c1589 text,
    c1590 text,
    c1591 text,
    c1592 text,
    c1593 text,
    c1594 text,
    c1595 text,
    c1596 text,
    c1597 text
)
SERVER tierline
OPTIONS (
    async_capable 'true',
    schema_name 'tierline',
    table_name 'channel'
);

CREATE VIEW tierline.fragment_1597 AS
 SELECT requests_1597.request,
    requests_1597.estimate,
    requests_1597.c1,
    requests_1597.c2,
    requests_1597.c3,
    requests_1597.c4,
    requests_1597.c5,
    requests_1597.c6,
    requests_1597.c7,
    requests_1597.c8,
    requests_1597.c9,
    requests_1597.c10,
    requests_1597.c11,
    requests_1597.c12,
    requests_1597.c13,
    requests_1597.c14,
    requests_1597.c15,
    requests_1597.c16,
    requests_1597.c17,
    requests_1597.c18,
    requests_1597.c19,
    requests_1597.c20,
    requests_1597.c21,
    requests_1597.c22,
    requests_1597.c23,
    requests_1597.c24,
    requests_1597.c25,
    requests_1597.c26,
    requests_1597.c27,
    requests_1597.c28,
    requests_1597.c29,
    requests_1597.c30,
    requests_1597.c31,
    requests_1597.c32,
    requests_1597.c33,
    requests_1597.c34,
    requests_1597.c35,
    requests_1597.c36,
    requests_1597.c37,
    requests_1597.c38,
    requests_1597.c39,
    requests_1597.c40,
    requests_1597.c41,
    requests_1597.c42,
    requests_1597.c43,
    requests_1597.c44,
    requests_1597.c45,
    requests_1597.c46,
    requests_1597.c47,
    requests_1597.c48,
    requests_1597.c49,
    requests_1597.c50,
    requests_1597.c51,
    requests_1597.c52,
    requests_1597.c53,
    requests_1597.c54,
    requests_1597.c55,
    requests_1597.c56,
    requests_1597.c57,
    requests_1597.c58,
    requests_1597.c59,
    requests_1597.c60,
    requests_1597.c61,
    requests_1597.c62,
    requests_1597.c63,
    requests_1597.c64,
    requests_1597.c65,
    requests_1597.c66,
    requests_1597.c67,
    requests_1597.c68,
    requests_1597.c69,
    requests_1597.c70,
    requests_1597.c71,
    requests_1597.c72,
    requests_1597.c73,
    requests_1597.c74,
    requests_1597.c75,
    requests_1597.c76,
    requests_1597.c77,
    requests_1597.c78,
    requests_1597.c79,
    requests_1597.c80,
    requests_1597.c81,
    requests_1597.c82,
    requests_1597.c83,
    requests_1597.c84,
    requests_1597.c85,
    requests_1597.c86,
    requests_1597.c87,
    requests_1597.c88,
    requests_1597.c89,
    requests_1597.c90,
    requests_1597.c91,
    requests_1597.c92,
    requests_1597.c93,
    requests_1597.c94,
    requests_1597.c95,
    requests_1597.c96,
    requests_1597.c97,
    requests_1597.c98,
    requests_1597.c99,
    requests_1597.c100,
    requests_1597.c101,
    requests_1597.c102,
    requests_1597.c103,
    requests_1597.c104,
    requests_1597.c105,
    requests_1597.c106,
    requests_1597.c107,
    requests_1597.c108,
    requests_1597.c109,
    requests_1597.c110,
    requests_1597.c111,
    requests_1597.c112,
    requests_1597.c113,
    requests_1597.c114,
    requests_1597.c115,
    requests_1597.c116,
    requests_1597.c117,
    requests_1597.c118,
    requests_1597.c119,
    requests_1597.c120,
    requests_1597.c121,
    requests_1597.c122,
    requests_1597.c123,
    requests_1597.c124,
    requests_1597.c125,
    requests_1597.c126,
    requests_1597.c127,
    requests_1597.c128,
    requests_1597.c129,
    requests_1597.c130,
    requests_1597.c131,
    requests_1597.c132,
    requests_1597.c133,
    requests_1597.c134,
    requests_1597.c135,
    requests_1597.c136,
    requests_1597.c137,
    requests_1597.c138,
    requests_1597.c139,
    requests_1597.c140,
    requests_1597.c141,
    requests_1597.c142,
    requests_1597.c143,
    requests_1597.c144,
    requests_1597.c145,
    requests_1597.c146,
    requests_1597.c147,
    requests_1597.c148,
    requests_1597.c149,
    requests_1597.c150,
    requests_1597.c151,
    requests_1597.c152,
    requests_1597.c153,
    requests_1597.c154,
    requests_1597.c155,
    requests_1597.c156,
    requests_1597.c157,
    requests_1597.c158,
    requests_1597.c159,
    requests_1597.c160,
    requests_1597.c161,
    requests_1597.c162,
    requests_1597.c163,
    requests_1597.c164,
    requests_1597.c165,
    requests_1597.c166,
    requests_1597.c167,
    requests_1597.c168,
    requests_1597.c169,
    requests_1597.c170,
    requests_1597.c171,
    requests_1597.c172,
    requests_1597.c173,
    requests_1597.c174,
    requests_1597.c175,
    requests_1597.c176,
    requests_1597.c177,
    requests_1597.c178,
    requests_1597.c179,
    requests_1597.c180,
    requests_1597.c181,
    requests_1597.c182,
    requests_1597.c183,
    requests_1597.c184,
    requests_1597.c185,
    requests_1597.c186,
    requests_1597.c187,
    requests_1597.c188,
    requests_1597.c189,
    requests_1597.c190,
    requests_1597.c191,
    requests_1597.c192,
    requests_1597.c193,
    requests_1597.c194,
    requests_1597.c195,
    requests_1597.c196,
    requests_1597.c197,
    requests_1597.c198,
    requests_1597.c199,
    requests_1597.c200,
    requests_1597.c201,
    requests_1597.c202,
    requests_1597.c203,
    requests_1597.c204,
    requests_1597.c205,
    requests_1597.c206,
    requests_1597.c207,
    requests_1597.c208,
    requests_1597.c209,
    requests_1597.c210,
    requests_1597.c211,
    requests_1597.c212,
    requests_1597.c213,
    requests_1597.c214,
    requests_1597.c215,
    requests_1597.c216,
    requests_1597.c217,
    requests_1597.c218,
    requests_1597.c219,
    requests_1597.c220,
    requests_1597.c221,
    requests_1597.c222,
    requests_1597.c223,
    requests_1597.c224,
    requests_1597.c225,
    requests_1597.c226,
    requests_1597.c227,
    requests_1597.c228,
    requests_1597.c229,
    requests_1597.c230,
    requests_1597.c231,
    requests_1597.c232,
    requests_1597.c233,
    requests_1597.c234,
    requests_1597.c235,
    requests_1597.c236,
    requests_1597.c237,
    requests_1597.c238,
    requests_1597.c239,
    requests_1597.c240,
    requests_1597.c241,
    requests_1597.c242,
    requests_1597.c243,
    requests_1597.c244,
    requests_1597.c245,
    requests_1597.c246,
    requests_1597.c247,
    requests_1597.c248,
    requests_1597.c249,
    requests_1597.c250,
    requests_1597.c251,
    requests_1597.c252,
    requests_1597.c253,
    requests_1597.c254,
    requests_1597.c255,
    requests_1597.c256,
    requests_1597.c257,
    requests_1597.c258,
    requests_1597.c259,
    requests_1597.c260,
    requests_1597.c261,
    requests_1597.c262,
    requests_1597.c263,
    requests_1597.c264,
    requests_1597.c265,
    requests_1597.c266,
    requests_1597.c267,
    requests_1597.c268,
    requests_1597.c269,
    requests_1597.c270,
    requests_1597.c271,
    requests_1597.c272,
    requests_1597.c273,
    requests_1597.c274,
    requests_1597.c275,
    requests_1597.c276,
    requests_1597.c277,
    requests_1597.c278,
    requests_1597.c279,
    requests_1597.c280,
    requests_1597.c281,
    requests_1597.c282,
    requests_1597.c283,
    requests_1597.c284,
    requests_1597.c285,
    requests_1597.c286,
    requests_1597.c287,
    requests_1597.c288,
    requests_1597.c289,
    requests_1597.c290,
    requests_1597.c291,
    requests_1597.c292,
    requests_1597.c293,
    requests_1597.c294,
    requests_1597.c295,
    requests_1597.c296,
    requests_1597.c297,
    requests_1597.c298,
    requests_1597.c299,
    requests_1597.c300,
    requests_1597.c301,
    requests_1597.c302,
    requests_1597.c303,
    requests_1597.c304,
    requests_1597.c305,
    requests_1597.c306,
    requests_1597.c307,
    requests_1597.c308,
    requests_1597.c309,
    requests_1597.c310,
    requests_1597.c311,
    requests_1597.c312,
    requests_1597.c313,
    requests_1597.c314,
    requests_1597.c315,
    requests_1597.c316,
    requests_1597.c317,
    requests_1597.c318,
    requests_1597.c319,
    requests_1597.c320,
    requests_1597.c321,
    requests_1597.c322,
    requests_1597.c323,
    requests_1597.c324,
    requests_1597.c325,
    requests_1597.c326,
    requests_1597.c327,
    requests_1597.c328,
    requests_1597.c329,
    requests_1597.c330,
    requests_1597.c331,
    requests_1597.c332,
    requests_1597.c333,
    requests_1597.c334,
    requests_1597.c335,
    requests_1597.c336,
    requests_1597.c337,
    requests_1597.c338,
    requests_1597.c339,
    requests_1597.c340,
    requests_1597.c341,
    requests_1597.c342,
    requests_1597.c343,
    requests_1597.c344,
    requests_1597.c345,
    requests_1597.c346,
    requests_1597.c347,
    requests_1597.c348,
    requests_1597.c349,
    requests_1597.c350,
    requests_1597.c351,
    requests_1597.c352,
    requests_1597.c353,
    requests_1597.c354,
    requests_1597.c355,
    requests_1597.c356,
    requests_1597.c357,
    requests_1597.c358,
    requests_1597.c359,
    requests_1597.c360,
    requests_1597.c361,
    requests_1597.c362,
    requests_1597.c363,
    requests_1597.c364,
    requests_1597.c365,
    requests_1597.c366,
    requests_1597.c367,
    requests_1597.c368,
    requests_1597.c369,
    requests_1597.c370,
    requests_1597.c371,
    requests_1597.c372,
    requests_1597.c373,
    requests_1597.c374,
    requests_1597.c375,
    requests_1597.c376,
    requests_1597.c377,
    requests_1597.c378,
    requests_1597.c379,
    requests_1597.c380,
    requests_1597.c381,
    requests_1597.c382,
    requests_1597.c383,
    requests_1597.c384,
    requests_1597.c385,
    requests_1597.c386,
    requests_1597.c387,
    requests_1597.c388,
    requests_1597.c389,
    requests_1597.c390,
    requests_1597.c391,
    requests_1597.c392,
    requests_1597.c393,
    requests_1597.c394,
    requests_1597.c395,
    requests_1597.c396,
    requests_1597.c397,
    requests_1597.c398,
    requests_1597.c399,
    requests_1597.c400,
    requests_1597.c401,
    requests_1597.c402,
    requests_1597.c403,
    requests_1597.c404,
    requests_1597.c405,
    requests_1597.c406,
    requests_1597.c407,
    requests_1597.c408,
    requests_1597.c409,
    requests_1597.c410,
    requests_1597.c411,
    requests_1597.c412,
    requests_1597.c413,
    requests_1597.c414,
    requests_1597.c415,
    requests_1597.c416,
    requests_1597.c417,
    requests_1597.c418,
    requests_1597.c419,
    requests_1597.c420,
    requests_1597.c421,
    requests_1597.c422,
    requests_1597.c423,
    requests_1597.c424,
    requests_1597.c425,
    requests_1597.c426,
    requests_1597.c427,
    requests_1597.c428,
    requests_1597.c429,
    requests_1597.c430,
    requests_1597.c431,
    requests_1597.c432,
    requests_1597.c433,
    requests_1597.c434,
    requests_1597.c435,
    requests_1597.c436,
    requests_1597.c437,
    requests_1597.c438,
    requests_1597.c439,
    requests_1597.c440,
    requests_1597.c441,
    requests_1597.c442,
    requests_1597.c443,
    requests_1597.c444,
    requests_1597.c445,
    requests_1597.c446,
    requests_1597.c447,
    requests_1597.c448,
    requests_1597.c449,
    requests_1597.c450,
    requests_1597.c451,
    requests_1597.c452,
    requests_1597.c453,
    requests_1597.c454,
    requests_1597.c455,
    requests_1597.c456,
    requests_1597.c457,
    requests_1597.c458,
    requests_1597.c459,
    requests_1597.c460,
    requests_1597.c461,
    requests_1597.c462,
    requests_1597.c463,
    requests_1597.c464,
    requests_1597.c465,
    requests_1597.c466,
    requests_1597.c467,
    requests_1597.c468,
    requests_1597.c469,
    requests_1597.c470,
    requests_1597.c471,
    requests_1597.c472,
    requests_1597.c473,
    requests_1597.c474,
    requests_1597.c475,
    requests_1597.c476,
    requests_1597.c477,
    requests_1597.c478,
    requests_1597.c479,
    requests_1597.c480,
    requests_1597.c481,
    requests_1597.c482,
    requests_1597.c483,
    requests_1597.c484,
    requests_1597.c485,
    requests_1597.c486,
    requests_1597.c487,
    requests_1597.c488,
    requests_1597.c489,
    requests_1597.c490,
    requests_1597.c491,
    requests_1597.c492,
    requests_1597.c493,
    requests_1597.c494,
    requests_1597.c495,
    requests_1597.c496,
    requests_1597.c497,
    requests_1597.c498,
    requests_1597.c499,
    requests_1597.c500,
    requests_1597.c501,
    requests_1597.c502,
    requests_1597.c503,
    requests_1597.c504,
    requests_1597.c505,
    requests_1597.c506,
    requests_1597.c507,
    requests_1597.c508,
    requests_1597.c509,
    requests_1597.c510,
    requests_1597.c511,
    requests_1597.c512,
    requests_1597.c513,
    requests_1597.c514,
    requests_1597.c515,
    requests_1597.c516,
    requests_1597.c517,
    requests_1597.c518,
    requests_1597.c519,
    requests_1597.c520,
    requests_1597.c521,
    requests_1597.c522,
    requests_1597.c523,
    requests_1597.c524,
    requests_1597.c525,
    requests_1597.c526,
    requests_1597.c527,
    requests_1597.c528,
    requests_1597.c529,
    requests_1597.c530,
    requests_1597.c531,
    requests_1597.c532,
    requests_1597.c533,
    requests_1597.c534,
    requests_1597.c535,
    requests_1597.c536,
    requests_1597.c537,
    requests_1597.c538,
    requests_1597.c539,
    requests_1597.c540,
    requests_1597.c541,
    requests_1597.c542,
    requests_1597.c543,
    requests_1597.c544,
    requests_1597.c545,
    requests_1597.c546,
    requests_1597.c547,
    requests_1597.c548,
    requests_1597.c549,
    requests_1597.c550,
    requests_1597.c551,
    requests_1597.c552,
    requests_1597.c553,
    requests_1597.c554,
    requests_1597.c555,
    requests_1597.c556,
    requests_1597.c557,
    requests_1597.c558,
    requests_1597.c559,
    requests_1597.c560,
    requests_1597.c561,
    requests_1597.c562,
    requests_1597.c563,
    requests_1597.c564,
    requests_1597.c565,
    requests_1597.c566,
    requests_1597.c567,
    requests_1597.c568,
    requests_1597.c569,
    requests_1597.c570,
    requests_1597.c571,
    requests_1597.c572,
    requests_1597.c573,
    requests_1597.c574,
    requests_1597.c575,
    requests_1597.c576,
    requests_1597.c577,
    requests_1597.c578,
    requests_1597.c579,
    requests_1597.c580,
    requests_1597.c581,
    requests_1597.c582,
    requests_1597.c583,
    requests_1597.c584,
    requests_1597.c585,
    requests_1597.c586,
    requests_1597.c587,
    requests_1597.c588,
    requests_1597.c589,
    requests_1597.c590,
    requests_1597.c591,
    requests_1597.c592,
    requests_1597.c593,
    requests_1597.c594,
    requests_1597.c595,
    requests_1597.c596,
    requests_1597.c597,
    requests_1597.c598,
    requests_1597.c599,
    requests_1597.c600,
    requests_1597.c601,
    requests_1597.c602,
    requests_1597.c603,
    requests_1597.c604,
    requests_1597.c605,
    requests_1597.c606,
    requests_1597.c607,
    requests_1597.c608,
    requests_1597.c609,
    requests_1597.c610,
    requests_1597.c611,
    requests_1597.c612,
    requests_1597.c613,
    requests_1597.c614,
    requests_1597.c615,
    requests_1597.c616,
    requests_1597.c617,
    requests_1597.c618,
    requests_1597.c619,
    requests_1597.c620,
    requests_1597.c621,
    requests_1597.c622,
    requests_1597.c623,
    requests_1597.c624,
    requests_1597.c625,
    requests_1597.c626,
    requests_1597.c627,
    requests_1597.c628,
    requests_1597.c629,
    requests_1597.c630,
    requests_1597.c631,
    requests_1597.c632,
    requests_1597.c633,
    requests_1597.c634,
    requests_1597.c635,
    requests_1597.c636,
    requests_1597.c637,
    requests_1597.c638,
    requests_1597.c639,
    requests_1597.c640,
    requests_1597.c641,
    requests_1597.c642,
    requests_1597.c643,
    requests_1597.c644,
    requests_1597.c645,
    requests_1597.c646,
    requests_1597.c647,
    requests_1597.c648,
    requests_1597.c649,
    requests_1597.c650,
    requests_1597.c651,
    requests_1597.c652,
    requests_1597.c653,
    requests_1597.c654,
    requests_1597.c655,
    requests_1597.c656,
    requests_1597.c657,
    requests_1597.c658,
    requests_1597.c659,
    requests_1597.c660,
    requests_1597.c661,
    requests_1597.c662,
    requests_1597.c663,
    requests_1597.c664,
    requests_1597.c665,
    requests_1597.c666,
    requests_1597.c667,
    requests_1597.c668,
    requests_1597.c669,
    requests_1597.c670,
    requests_1597.c671,
    requests_1597.c672,
    requests_1597.c673,
    requests_1597.c674,
    requests_1597.c675,
    requests_1597.c676,
    requests_1597.c677,
    requests_1597.c678,
    requests_1597.c679,
    requests_1597.c680,
    requests_1597.c681,
    requests_1597.c682,
    requests_1597.c683,
    requests_1597.c684,
    requests_1597.c685,
    requests_1597.c686,
    requests_1597.c687,
    requests_1597.c688,
    requests_1597.c689,
    requests_1597.c690,
    requests_1597.c691,
    requests_1597.c692,
    requests_1597.c693,
    requests_1597.c694,
    requests_1597.c695,
    requests_1597.c696,
    requests_1597.c697,
    requests_1597.c698,
    requests_1597.c699,
    requests_1597.c700,
    requests_1597.c701,
    requests_1597.c702,
    requests_1597.c703,
    requests_1597.c704,
    requests_1597.c705,
    requests_1597.c706,
    requests_1597.c707,
    requests_1597.c708,
    requests_1597.c709,
    requests_1597.c710,
    requests_1597.c711,
    requests_1597.c712,
    requests_1597.c713,
    requests_1597.c714,
    requests_1597.c715,
    requests_1597.c716,
    requests_1597.c717,
    requests_1597.c718,
    requests_1597.c719,
    requests_1597.c720,
    requests_1597.c721,
    requests_1597.c722,
    requests_1597.c723,
    requests_1597.c724,
    requests_1597.c725,
    requests_1597.c726,
    requests_1597.c727,
    requests_1597.c728,
    requests_1597.c729,
    requests_1597.c730,
    requests_1597.c731,
    requests_1597.c732,
    requests_1597.c733,
    requests_1597.c734,
    requests_1597.c735,
    requests_1597.c736,
    requests_1597.c737,
    requests_1597.c738,
    requests_1597.c739,
    requests_1597.c740,
    requests_1597.c741,
    requests_1597.c742,
    requests_1597.c743,
    requests_1597.c744,
    requests_1597.c745,
    requests_1597.c746,
    requests_1597.c747,
    requests_1597.c748,
    requests_1597.c749,
    requests_1597.c750,
    requests_1597.c751,
    requests_1597.c752,
    requests_1597.c753,
    requests_1597.c754,
    requests_1597.c755,
    requests_1597.c756,
    requests_1597.c757,
    requests_1597.c758,
    requests_1597.c759,
    requests_1597.c760,
    requests_1597.c761,
    requests_1597.c762,
    requests_1597.c763,
    requests_1597.c764,
    requests_1597.c765,
    requests_1597.c766,
    requests_1597.c767,
    requests_1597.c768,
    requests_1597.c769,
    requests_1597.c770,
    requests_1597.c771,
    requests_1597.c772,
    requests_1597.c773,
    requests_1597.c774,
    requests_1597.c775,
    requests_1597.c776,
    requests_1597.c777,
    requests_1597.c778,
    requests_1597.c779,
    requests_1597.c780,
    requests_1597.c781,
    requests_1597.c782,
    requests_1597.c783,
    requests_1597.c784,
    requests_1597.c785,
    requests_1597.c786,
    requests_1597.c787,
    requests_1597.c788,
    requests_1597.c789,
    requests_1597.c790,
    requests_1597.c791,
    requests_1597.c792,
    requests_1597.c793,
    requests_1597.c794,
    requests_1597.c795,
    requests_1597.c796,
    requests_1597.c797,
    requests_1597.c798,
    requests_1597.c799,
    requests_1597.c800,
    requests_1597.c801,
    requests_1597.c802,
    requests_1597.c803,
    requests_1597.c804,
    requests_1597.c805,
    requests_1597.c806,
    requests_1597.c807,
    requests_1597.c808,
    requests_1597.c809,
    requests_1597.c810,
    requests_1597.c811,
    requests_1597.c812,
    requests_1597.c813,
    requests_1597.c814,
    requests_1597.c815,
    requests_1597.c816,
    requests_1597.c817,
    requests_1597.c818,
    requests_1597.c819,
    requests_1597.c820,
    requests_1597.c821,
    requests_1597.c822,
    requests_1597.c823,
    requests_1597.c824,
    requests_1597.c825,
    requests_1597.c826,
    requests_1597.c827,
    requests_1597.c828,
    requests_1597.c829,
    requests_1597.c830,
    requests_1597.c831,
    requests_1597.c832,
    requests_1597.c833,
    requests_1597.c834,
    requests_1597.c835,
    requests_1597.c836,
    requests_1597.c837,
    requests_1597.c838,
    requests_1597.c839,
    requests_1597.c840,
    requests_1597.c841,
    requests_1597.c842,
    requests_1597.c843,
    requests_1597.c844,
    requests_1597.c845,
    requests_1597.c846,
    requests_1597.c847,
    requests_1597.c848,
    requests_1597.c849,
    requests_1597.c850,
    requests_1597.c851,
    requests_1597.c852,
    requests_1597.c853,
    requests_1597.c854,
    requests_1597.c855,
    requests_1597.c856,
    requests_1597.c857,
    requests_1597.c858,
    requests_1597.c859,
    requests_1597.c860,
    requests_1597.c861,
    requests_1597.c862,
    requests_1597.c863,
    requests_1597.c864,
    requests_1597.c865,
    requests_1597.c866,
    requests_1597.c867,
    requests_1597.c868,
    requests_1597.c869,
    requests_1597.c870,
    requests_1597.c871,
    requests_1597.c872,
    requests_1597.c873,
    requests_1597.c874,
    requests_1597.c875,
    requests_1597.c876,
    requests_1597.c877,
    requests_1597.c878,
    requests_1597.c879,
    requests_1597.c880,
    requests_1597.c881,
    requests_1597.c882,
    requests_1597.c883,
    requests_1597.c884,
    requests_1597.c885,
    requests_1597.c886,
    requests_1597.c887,
    requests_1597.c888,
    requests_1597.c889,
    requests_1597.c890,
    requests_1597.c891,
    requests_1597.c892,
    requests_1597.c893,
    requests_1597.c894,
    requests_1597.c895,
    requests_1597.c896,
    requests_1597.c897,
    requests_1597.c898,
    requests_1597.c899,
    requests_1597.c900,
    requests_1597.c901,
    requests_1597.c902,
    requests_1597.c903,
    requests_1597.c904,
    requests_1597.c905,
    requests_1597.c906,
    requests_1597.c907,
    requests_1597.c908,
    requests_1597.c909,
    requests_1597.c910,
    requests_1597.c911,
    requests_1597.c912,
    requests_1597.c913,
    requests_1597.c914,
    requests_1597.c915,
    requests_1597.c916,
    requests_1597.c917,
    requests_1597.c918,
    requests_1597.c919,
    requests_1597.c920,
    requests_1597.c921,
    requests_1597.c922,
    requests_1597.c923,
    requests_1597.c924,
    requests_1597.c925,
    requests_1597.c926,
    requests_1597.c927,
    requests_1597.c928,
    requests_1597.c929,
    requests_1597.c930,
    requests_1597.c931,
    requests_1597.c932,
    requests_1597.c933,
    requests_1597.c934,
    requests_1597.c935,
    requests_1597.c936,
    requests_1597.c937,
    requests_1597.c938,
    requests_1597.c939,
    requests_1597.c940,
    requests_1597.c941,
    requests_1597.c942,
    requests_1597.c943,
    requests_1597.c944,
    requests_1597.c945,
    requests_1597.c946,
    requests_1597.c947,
    requests_1597.c948,
    requests_1597.c949,
    requests_1597.c950,
    requests_1597.c951,
    requests_1597.c952,
    requests_1597.c953,
    requests_1597.c954,
    requests_1597.c955,
    requests_1597.c956,
    requests_1597.c957,
    requests_1597.c958,
    requests_1597.c959,
    requests_1597.c960,
    requests_1597.c961,
    requests_1597.c962,
    requests_1597.c963,
    requests_1597.c964,
    requests_1597.c965,
    requests_1597.c966,
    requests_1597.c967,
    requests_1597.c968,
    requests_1597.c969,
    requests_1597.c970,
    requests_1597.c971,
    requests_1597.c972,
    requests_1597.c973,
    requests_1597.c974,
    requests_1597.c975,
    requests_1597.c976,
    requests_1597.c977,
    requests_1597.c978,
    requests_1597.c979,
    requests_1597.c980,
    requests_1597.c981,
    requests_1597.c982,
    requests_1597.c983,
    requests_1597.c984,
    requests_1597.c985,
    requests_1597.c986,
    requests_1597.c987,
    requests_1597.c988,
    requests_1597.c989,
    requests_1597.c990,
    requests_1597.c991,
    requests_1597.c992,
    requests_1597.c993,
    requests_1597.c994,
    requests_1597.c995,
    requests_1597.c996,
    requests_1597.c997,
    requests_1597.c998,
    requests_1597.c999,
    requests_1597.c1000,
    requests_1597.c1001,
    requests_1597.c1002,
    requests_1597.c1003,
    requests_1597.c1004,
    requests_1597.c1005,
    requests_1597.c1006,
    requests_1597.c1007,
    requests_1597.c1008,
    requests_1597.c1009,
    requests_1597.c1010,
    requests_1597.c1011,
    requests_1597.c1012,
    requests_1597.c1013,
    requests_1597.c1014,
    requests_1597.c1015,
    requests_1597.c1016,
    requests_1597.c1017,
    requests_1597.c1018,
    requests_1597.c1019,
    requests_1597.c1020,
    requests_1597.c1021,
    requests_1597.c1022,
    requests_1597.c1023,
    requests_1597.c1024,
    requests_1597.c1025,
    requests_1597.c1026,
    requests_1597.c1027,
    requests_1597.c1028,
    requests_1597.c1029,
    requests_1597.c1030,
    requests_1597.c1031,
    requests_1597.c1032,
    requests_1597.c1033,
    requests_1597.c1034,
    requests_1597.c1035,
    requests_1597.c1036,
    requests_1597.c1037,
    requests_1597.c1038,
    requests_1597.c1039,
    requests_1597.c1040,
    requests_1597.c1041,
    requests_1597.c1042,
    requests_1597.c1043,
    requests_1597.c1044,
    requests_1597.c1045,
    requests_1597.c1046,
    requests_1597.c1047,
    requests_1597.c1048,
    requests_1597.c1049,
    requests_1597.c1050,
    requests_1597.c1051,
    requests_1597.c1052,
    requests_1597.c1053,
    requests_1597.c1054,
    requests_1597.c1055,
    requests_1597.c1056,
    requests_1597.c1057,
    requests_1597.c1058,
    requests_1597.c1059,
    requests_1597.c1060,
    requests_1597.c1061,
    requests_1597.c1062,
    requests_1597.c1063,
    requests_1597.c1064,
    requests_1597.c1065,
    requests_1597.c1066,
    requests_1597.c1067,
    requests_1597.c1068,
    requests_1597.c1069,
    requests_1597.c1070,
    requests_1597.c1071,
    requests_1597.c1072,
    requests_1597.c1073,
    requests_1597.c1074,
    requests_1597.c1075,
    requests_1597.c1076,
    requests_1597.c1077,
    requests_1597.c1078,
    requests_1597.c1079,
    requests_1597.c1080,
    requests_1597.c1081,
    requests_1597.c1082,
    requests_1597.c1083,
    requests_1597.c1084,
    requests_1597.c1085,
    requests_1597.c1086,
    requests_1597.c1087,
    requests_1597.c1088,
    requests_1597.c1089,
    requests_1597.c1090,
    requests_1597.c1091,
    requests_1597.c1092,
    requests_1597.c1093,
    requests_1597.c1094,
    requests_1597.c1095,
    requests_1597.c1096,
    requests_1597.c1097,
    requests_1597.c1098,
    requests_1597.c1099,
    requests_1597.c1100,
    requests_1597.c1101,
    requests_1597.c1102,
    requests_1597.c1103,
    requests_1597.c1104,
    requests_1597.c1105,
    requests_1597.c1106,
    requests_1597.c1107,
    requests_1597.c1108,
    requests_1597.c1109,
    requests_1597.c1110,
    requests_1597.c1111,
    requests_1597.c1112,
    requests_1597.c1113,
    requests_1597.c1114,
    requests_1597.c1115,
    requests_1597.c1116,
    requests_1597.c1117,
    requests_1597.c1118,
    requests_1597.c1119,
    requests_1597.c1120,
    requests_1597.c1121,
    requests_1597.c1122,
    requests_1597.c1123,
    requests_1597.c1124,
    requests_1597.c1125,
    requests_1597.c1126,
    requests_1597.c1127,
    requests_1597.c1128,
    requests_1597.c1129,
    requests_1597.c1130,
    requests_1597.c1131,
    requests_1597.c1132,
    requests_1597.c1133,
    requests_1597.c1134,
    requests_1597.c1135,
    requests_1597.c1136,
    requests_1597.c1137,
    requests_1597.c1138,
    requests_1597.c1139,
    requests_1597.c1140,
    requests_1597.c1141,
    requests_1597.c1142,
    requests_1597.c1143,
    requests_1597.c1144,
    requests_1597.c1145,
    requests_1597.c1146,
    requests_1597.c1147,
    requests_1597.c1148,
    requests_1597.c1149,
    requests_1597.c1150,
    requests_1597.c1151,
    requests_1597.c1152,
    requests_1597.c1153,
    requests_1597.c1154,
    requests_1597.c1155,
    requests_1597.c1156,
    requests_1597.c1157,
    requests_1597.c1158,
    requests_1597.c1159,
    requests_1597.c1160,
    requests_1597.c1161,
    requests_1597.c1162,
    requests_1597.c1163,
    requests_1597.c1164,
    requests_1597.c1165,
    requests_1597.c1166,
    requests_1597.c1167,
    requests_1597.c1168,
    requests_1597.c1169,
    requests_1597.c1170,
    requests_1597.c1171,
    requests_1597.c1172,
    requests_1597.c1173,
    requests_1597.c1174,
    requests_1597.c1175,
    requests_1597.c1176,
    requests_1597.c1177,
    requests_1597.c1178,
    requests_1597.c1179,
    requests_1597.c1180,
    requests_1597.c1181,
    requests_1597.c1182,
    requests_1597.c1183,
    requests_1597.c1184,
    requests_1597.c1185,
    requests_1597.c1186,
    requests_1597.c1187,
    requests_1597.c1188,
    requests_1597.c1189,
    requests_1597.c1190,
    requests_1597.c1191,
    requests_1597.c1192,
    requests_1597.c1193,
    requests_1597.c1194,
    requests_1597.c1195,
    requests_1597.c1196,
    requests_1597.c1197,
    requests_1597.c1198,
    requests_1597.c1199,
    requests_1597.c1200,
    requests_1597.c1201,
    requests_1597.c1202,
    requests_1597.c1203,
    requests_1597.c1204,
    requests_1597.c1205,
    requests_1597.c1206,
    requests_1597.c1207,
    requests_1597.c1208,
    requests_1597.c1209,
    requests_1597.c1210,
    requests_1597.c1211,
    requests_1597.c1212,
    requests_1597.c1213,
    requests_1597.c1214,
    requests_1597.c1215,
    requests_1597.c1216,
    requests_1597.c1217,
    requests_1597.c1218,
    requests_1597.c1219,
    requests_1597.c1220,
    requests_1597.c1221,
    requests_1597.c1222,
    requests_1597.c1223,
    requests_1597.c1224,
    requests_1597.c1225,
    requests_1597.c1226,
    requests_1597.c1227,
    requests_1597.c1228,
    requests_1597.c1229,
    requests_1597.c1230,
    requests_1597.c1231,
    requests_1597.c1232,
    requests_1597.c1233,
    requests_1597.c1234,
    requests_1597.c1235,
    requests_1597.c1236,
    requests_1597.c1237,
    requests_1597.c1238,
    requests_1597.c1239,
    requests_1597.c1240,
    requests_1597.c1241,
    requests_1597.c1242,
    requests_1597.c1243,
    requests_1597.c1244,
    requests_1597.c1245,
    requests_1597.c1246,
    requests_1597.c1247,
    requests_1597.c1248,
    requests_1597.c1249,
    requests_1597.c1250,
    requests_1597.c1251,
    requests_1597.c1252,
    requests_1597.c1253,
    requests_1597.c1254,
    requests_1597.c1255,
    requests_1597.c1256,
    requests_1597.c1257,
    requests_1597.c1258,
    requests_1597.c1259,
    requests_1597.c1260,
    requests_1597.c1261,
    requests_1597.c1262,
    requests_1597.c1263,
    requests_1597.c1264,
    requests_1597.c1265,
    requests_1597.c1266,
    requests_1597.c1267,
    requests_1597.c1268,
    requests_1597.c1269,
    requests_1597.c1270,
    requests_1597.c1271,
    requests_1597.c1272,
    requests_1597.c1273,
    requests_1597.c1274,
    requests_1597.c1275,
    requests_1597.c1276,
    requests_1597.c1277,
    requests_1597.c1278,
    requests_1597.c1279,
    requests_1597.c1280,
    requests_1597.c1281,
    requests_1597.c1282,
    requests_1597.c1283,
    requests_1597.c1284,
    requests_1597.c1285,
    requests_1597.c1286,
    requests_1597.c1287,
    requests_1597.c1288,
    requests_1597.c1289,
    requests_1597.c1290,
    requests_1597.c1291,
    requests_1597.c1292,
    requests_1597.c1293,
    requests_1597.c1294,
    requests_1597.c1295,
    requests_1597.c1296,
    requests_1597.c1297,
    requests_1597.c1298,
    requests_1597.c1299,
    requests_1597.c1300,
    requests_1597.c1301,
    requests_1597.c1302,
    requests_1597.c1303,
    requests_1597.c1304,
    requests_1597.c1305,
    requests_1597.c1306,
    requests_1597.c1307,
    requests_1597.c1308,
    requests_1597.c1309,
    requests_1597.c1310,
    requests_1597.c1311,
    requests_1597.c1312,
    requests_1597.c1313,
    requests_1597.c1314,
    requests_1597.c1315,
    requests_1597.c1316,
    requests_1597.c1317,
    requests_1597.c1318,
    requests_1597.c1319,
    requests_1597.c1320,
    requests_1597.c1321,
    requests_1597.c1322,
    requests_1597.c1323,
    requests_1597.c1324,
    requests_1597.c1325,
    requests_1597.c1326,
    requests_1597.c1327,
    requests_1597.c1328,
    requests_1597.c1329,
    requests_1597.c1330,
    requests_1597.c1331,
    requests_1597.c1332,
    requests_1597.c1333,
    requests_1597.c1334,
    requests_1597.c1335,
    requests_1597.c1336,
    requests_1597.c1337,
    requests_1597.c1338,
    requests_1597.c1339,
    requests_1597.c1340,
    requests_1597.c1341,
    requests_1597.c1342,
    requests_1597.c1343,
    requests_1597.c1344,
    requests_1597.c1345,
    requests_1597.c1346,
    requests_1597.c1347,
    requests_1597.c1348,
    requests_1597.c1349,
    requests_1597.c1350,
    requests_1597.c1351,
    requests_1597.c1352,
    requests_1597.c1353,
    requests_1597.c1354,
    requests_1597.c1355,
    requests_1597.c1356,
    requests_1597.c1357,
    requests_1597.c1358,
    requests_1597.c1359,
    requests_1597.c1360,
    requests_1597.c1361,
    requests_1597.c1362,
    requests_1597.c1363,
    requests_1597.c1364,
    requests_1597.c1365,
    requests_1597.c1366,
    requests_1597.c1367,
    requests_1597.c1368,
    requests_1597.c1369,
    requests_1597.c1370,
    requests_1597.c1371,
    requests_1597.c1372,
    requests_1597.c1373,
    requests_1597.c1374,
    requests_1597.c1375,
    requests_1597.c1376,
    requests_1597.c1377,
    requests_1597.c1378,
    requests_1597.c1379,
    requests_1597.c1380,
    requests_1597.c1381,
    requests_1597.c1382,
    requests_1597.c1383,
    requests_1597.c1384,
    requests_1597.c1385,
    requests_1597.c1386,
    requests_1597.c1387,
    requests_1597.c1388,
    requests_1597.c1389,
    requests_1597.c1390,
    requests_1597.c1391,
    requests_1597.c1392,
    requests_1597.c1393,
    requests_1597.c1394,
    requests_1597.c1395,
    requests_1597.c1396,
    requests_1597.c1397,
    requests_1597.c1398,
    requests_1597.c1399,
    requests_1597.c1400,
    requests_1597.c1401,
    requests_1597.c1402,
    requests_1597.c1403,
    requests_1597.c1404,
    requests_1597.c1405,
    requests_1597.c1406,
    requests_1597.c1407,
    requests_1597.c1408,
    requests_1597.c1409,
    requests_1597.c1410,
    requests_1597.c1411,
    requests_1597.c1412,
    requests_1597.c1413,
    requests_1597.c1414,
    requests_1597.c1415,
    requests_1597.c1416,
    requests_1597.c1417,
    requests_1597.c1418,
    requests_1597.c1419,
    requests_1597.c1420,
    requests_1597.c1421,
    requests_1597.c1422,
    requests_1597.c1423,
    requests_1597.c1424,
    requests_1597.c1425,
    requests_1597.c1426,
    requests_1597.c1427,
    requests_1597.c1428,
    requests_1597.c1429,
    requests_1597.c1430,
    requests_1597.c1431,
    requests_1597.c1432,
    requests_1597.c1433,
    requests_1597.c1434,
    requests_1597.c1435,
    requests_1597.c1436,
    requests_1597.c1437,
    requests_1597.c1438,
    requests_1597.c1439,
    requests_1597.c1440,
    requests_1597.c1441,
    requests_1597.c1442,
    requests_1597.c1443,
    requests_1597.c1444,
    requests_1597.c1445,
    requests_1597.c1446,
    requests_1597.c1447,
    requests_1597.c1448,
    requests_1597.c1449,
    requests_1597.c1450,
    requests_1597.c1451,
    requests_1597.c1452,
    requests_1597.c1453,
    requests_1597.c1454,
    requests_1597.c1455,
    requests_1597.c1456,
    requests_1597.c1457,
    requests_1597.c1458,
    requests_1597.c1459,
    requests_1597.c1460,
    requests_1597.c1461,
    requests_1597.c1462,
    requests_1597.c1463,
    requests_1597.c1464,
    requests_1597.c1465,
    requests_1597.c1466,
    requests_1597.c1467,
    requests_1597.c1468,
    requests_1597.c1469,
    requests_1597.c1470,
    requests_1597.c1471,
    requests_1597.c1472,
    requests_1597.c1473,
    requests_1597.c1474,
    requests_1597.c1475,
    requests_1597.c1476,
    requests_1597.c1477,
    requests_1597.c1478,
    requests_1597.c1479,
    requests_1597.c1480,
    requests_1597.c1481,
    requests_1597.c1482,
    requests_1597.c1483,
    requests_1597.c1484,
    requests_1597.c1485,
    requests_1597.c1486,
    requests_1597.c1487,
    requests_1597.c1488,
    requests_1597.c1489,
    requests_1597.c1490,
    requests_1597.c1491,
    requests_1597.c1492,
    requests_1597.c1493,
    requests_1597.c1494,
    requests_1597.c1495,
    requests_1597.c1496,
    requests_1597.c1497,
    requests_1597.c1498,
    requests_1597.c1499,
    requests_1597.c1500,
    requests_1597.c1501,
    requests_1597.c1502,
    requests_1597.c1503,
    requests_1597.c1504,
    requests_1597.c1505,
    requests_1597.c1506,
    requests_1597.c1507,
    requests_1597.c1508,
    requests_1597.c1509,
    requests_1597.c1510,
    requests_1597.c1511,
    requests_1597.c1512,
    requests_1597.c1513,
    requests_1597.c1514,
    requests_1597.c1515,
    requests_1597.c1516,
    requests_1597.c1517,
    requests_1597.c1518,
    requests_1597.c1519,
    requests_1597.c1520,
    requests_1597.c1521,
    requests_1597.c1522,
    requests_1597.c1523,
    requests_1597.c1524,
    requests_1597.c1525,
    requests_1597.c1526,
    requests_1597.c1527,
    requests_1597.c1528,
    requests_1597.c1529,
    requests_1597.c1530,
    requests_1597.c1531,
    requests_1597.c1532,
    requests_1597.c1533,
    requests_1597.c1534,
    requests_1597.c1535,
    requests_1597.c1536,
    requests_1597.c1537,
    requests_1597.c1538,
    requests_1597.c1539,
    requests_1597.c1540,
    requests_1597.c1541,
    requests_1597.c1542,
    requests_1597.c1543,
    requests_1597.c1544,
    requests_1597.c1545,
    requests_1597.c1546,
    requests_1597.c1547,
    requests_1597.c1548,
    requests_1597.c1549,
    requests_1597.c1550,
    requests_1597.c1551,
    requests_1597.c1552,
    requests_1597.c1553,
    requests_1597.c1554,
    requests_1597.c1555,
    requests_1597.c1556,
    requests_1597.c1557,
    requests_1597.c1558,
    requests_1597.c1559,
    requests_1597.c1560,
    requests_1597.c1561,
    requests_1597.c1562,
    requests_1597.c1563,
    requests_1597.c1564,
    requests_1597.c1565,
    requests_1597.c1566,
    requests_1597.c1567,
    requests_1597.c1568,
    requests_1597.c1569,
    requests_1597.c1570,
    requests_1597.c1571,
    requests_1597.c1572,
    requests_1597.c1573,
    requests_1597.c1574,
    requests_1597.c1575,
    requests_1597.c1576,
    requests_1597.c1577,
    requests_1597.c1578,
    requests_1597.c1579,
    requests_1597.c1580,
    requests_1597.c1581,
    requests_1597.c1582,
    requests_1597.c1583,
    requests_1597.c1584,
    requests_1597.c1585,
    requests_1597.c1586,
    requests_1597.c1587,
    requests_1597.c1588,
    requests_1597.c1589,
    requests_1597.c1590,
    requests_1597.c1591,
    requests_1597.c1592,
    requests_1597.c1593,
    requests_1597.c1594,
    requests_1597.c1595,
    requests_1597.c1596,
    requests_1597.c1597
   FROM tierline.requests_1597
  WHERE (requests_1597.reader = ( SELECT ((pg_backend_pid() || ' '::text) || EXTRACT(epoch FROM statement_timestamp()))));

CREATE FOREIGN TABLE tierline.requests_64 (
    request text,
    reader text,
    estimate text,
    c1 text,
    c2 text,
    c3 text,
    c4 text,
    c5 text,
    c6 text,
    c7 text,
    c8 text,
    c9 text,
    c10 text,
    c11 text,
    c12 text,
    c13 text,
    c14 text,
    c15 text,
    c16 text,
    c17 text,
    c18 text,
    c19 text,
    c20 text,
    c21 text,
    c22 text,
    c23 text,
    c24 text,
    c25 text,
    c26 text,
    c27 text,
    c28 text,
    c29 text,
    c30 text,
    c31 text,
    c32 text,
    c33 text,
    c34 text,
    c35 text,
    c36 text,
    c37 text,
    c38 text,
    c39 text,
    c40 text,
    c41 text,
    c42 text,
    c43 text,
    c44 text,
    c45 text,
    c46 text,
    c47 text,
    c48 text,
    c49 text,
    c50 text,
    c51 text,
    c52 text,
    c53 text,
    c54 text,
    c55 text,
    c56 text,
    c57 text,
    c58 text,
    c59 text,
    c60 text,
    c61 text,
    c62 text,
    c63 text,
    c64 text
)
SERVER tierline
OPTIONS (
    async_capable 'true',
    schema_name 'tierline',
    table_name 'channel'
);

CREATE VIEW tierline.fragment_64 AS
 SELECT requests_64.request,
    requests_64.estimate,
    requests_64.c1,
    requests_64.c2,
    requests_64.c3,
    requests_64.c4,
    requests_64.c5,
    requests_64.c6,
    requests_64.c7,
    requests_64.c8,
    requests_64.c9,
    requests_64.c10,
    requests_64.c11,
    requests_64.c12,
    requests_64.c13,
    requests_64.c14,
    requests_64.c15,
    requests_64.c16,
    requests_64.c17,
    requests_64.c18,
    requests_64.c19,
    requests_64.c20,
    requests_64.c21,
    requests_64.c22,
    requests_64.c23,
    requests_64.c24,
    requests_64.c25,
    requests_64.c26,
    requests_64.c27,
    requests_64.c28,
    requests_64.c29,
    requests_64.c30,
    requests_64.c31,
    requests_64.c32,
    requests_64.c33,
    requests_64.c34,
    requests_64.c35,
    requests_64.c36,
    requests_64.c37,
    requests_64.c38,
    requests_64.c39,
    requests_64.c40,
    requests_64.c41,
    requests_64.c42,
    requests_64.c43,
    requests_64.c44,
    requests_64.c45,
    requests_64.c46,
    requests_64.c47,
    requests_64.c48,
    requests_64.c49,
    requests_64.c50,
    requests_64.c51,
    requests_64.c52,
    requests_64.c53,
    requests_64.c54,
    requests_64.c55,
    requests_64.c56,
    requests_64.c57,
    requests_64.c58,
    requests_64.c59,
    requests_64.c60,
    requests_64.c61,
    requests_64.c62,
    requests_64.c63,
    requests_64.c64
   FROM tierline.requests_64
  WHERE (requests_64.reader = ( SELECT ((pg_backend_pid() || ' '::text) || EXTRACT(epoch FROM statement_timestamp()))));

CREATE FOREIGN TABLE tierline.requests_8 (
    request text,
    reader text,
    estimate text,
    c1 text,
    c2 text,
    c3 text,
    c4 text,
    c5 text,
    c6 text,
    c7 text,
    c8 text
)
SERVER tierline
OPTIONS (
    async_capable 'true',
    schema_name 'tierline',
    table_name 'channel'
);

CREATE VIEW tierline.fragment_8 AS
 SELECT requests_8.request,
    requests_8.estimate,
    requests_8.c1,
    requests_8.c2,
    requests_8.c3,
    requests_8.c4,
    requests_8.c5,
    requests_8.c6,
    requests_8.c7,
    requests_8.c8
   FROM tierline.requests_8
  WHERE (requests_8.reader = ( SELECT ((pg_backend_pid() || ' '::text) || EXTRACT(epoch FROM statement_timestamp()))));

CREATE TABLE tierline.reclaimed (
    chunk_id text NOT NULL,
    table_id text NOT NULL,
    checksum jsonb NOT NULL
);

CREATE VIEW tierline.hybrid_tables AS
 SELECT tables.id,
    tables.schema_name,
    tables.table_name,
    tables.version,
    ( SELECT sum(((reclaimed.checksum ->> 'rows'::text))::bigint) AS sum
           FROM tierline.reclaimed
          WHERE (reclaimed.table_id = tables.id)) AS reclaimed_rows,
    tables.source
   FROM tierline.tables
  WHERE (tables.version IS NOT NULL);

CREATE VIEW tierline.orders_1e1a181d_changed AS
 SELECT changed.id,
    changed.code,
    changed.total
   FROM ( SELECT orders_hot.id,
            orders_hot.code,
            orders_hot.total
           FROM shop.orders_hot
          WHERE ((orders_hot.id < 11) AND (false IS NOT TRUE) AND (orders_hot.id IN ( SELECT orders_1e1a181d_written.k1
                   FROM tierline.orders_1e1a181d_written
                  WHERE (orders_1e1a181d_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])))))) changed
  WHERE (tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW tierline.orders_1e1a181d_cold AS
 SELECT ((published.id || ':'::text) || ( SELECT encode(sha256(convert_to((ticket_key.key || encode(sha256(convert_to(((((ticket_key.key || published.id) || pg_backend_pid()) || ' '::text) || EXTRACT(epoch FROM statement_timestamp())), 'UTF8'::name)), 'hex'::text)), 'UTF8'::name)), 'hex'::text) AS encode
           FROM tierline.ticket_key)) AS ticket,
    false AS all_rows,
    11 AS below,
    COALESCE((tierline.snapshot_bound(published.id, 'min_id'::text))::integer, '-2147483648'::integer) AS min_id,
    COALESCE((tierline.snapshot_bound(published.id, 'max_id'::text))::integer, 2147483647) AS max_id,
    COALESCE((tierline.snapshot_bound(published.id, 'min_total'::text))::integer, '-2147483648'::integer) AS min_total,
    COALESCE((tierline.snapshot_bound(published.id, 'max_total'::text))::integer, 2147483647) AS max_total,
    published.id AS version,
    (published.pending > 0) AS changed,
    (published.pending = 2) AS swamped,
    (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_written
          WHERE (orders_1e1a181d_written.kind = 'a'::"char"))) AS truncated
   FROM ( SELECT ( SELECT tables.version
                   FROM tierline.tables
                  WHERE (tables.id = '01a2d7ab8f42f44a220f1e1a181d'::text)) AS version,
            ( SELECT tierline.orders_1e1a181d_pending() AS orders_1e1a181d_pending) AS orders_1e1a181d_pending
         OFFSET 0) published(id, pending)
  WHERE (tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW tierline.orders_1e1a181d_copied AS
 SELECT "write to shop.orders instead".id,
    "write to shop.orders instead".code,
    "write to shop.orders instead".total
   FROM tierline."write to shop.orders instead"
  WHERE (("write to shop.orders instead".id < 11) AND ( SELECT (tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.orders_1e1a181d_gate))))));

CREATE VIEW tierline.orders_1e1a181d_hot AS
 SELECT orders_hot.id,
    orders_hot.code,
    orders_hot.total
   FROM shop.orders_hot
  WHERE (((orders_hot.id >= 11) OR (orders_hot.id IS NULL)) AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW tierline.orders_1e1a181d_kept AS
 SELECT orders_hot.id,
    orders_hot.code,
    orders_hot.total
   FROM shop.orders_hot
  WHERE ( SELECT (tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.orders_1e1a181d_gate)))));

CREATE TABLE tierline.orders_1e1a181d_keys (
    filter integer NOT NULL,
    bucket smallint NOT NULL,
    prints integer[]
);
ALTER TABLE ONLY tierline.orders_1e1a181d_keys ALTER COLUMN prints SET STORAGE EXTERNAL;

ALTER TABLE ONLY tierline.orders_1e1a181d_keys REPLICA IDENTITY FULL;

CREATE FOREIGN TABLE tierline.orders_1e1a181d_lookup (
    id integer,
    code text,
    total integer,
    CONSTRAINT cold CHECK (((id < 7) AND (id >= tierline.bound('01a2d7ab94e92112d5a7a9012de3 check'::text, 'min_id'::text, NULL::integer)) AND (id <= tierline.bound('01a2d7ab94e92112d5a7a9012de3 check'::text, 'max_id'::text, NULL::integer)) AND (code >= tierline.bound('01a2d7ab94e92112d5a7a9012de3 check'::text, 'min_code'::text, NULL::text)) AND (code <= tierline.bound('01a2d7ab94e92112d5a7a9012de3 check'::text, 'max_code'::text, NULL::text))))
)
SERVER tierline
OPTIONS (
    schema_name 'tierline',
    table_name '01a2d7ab94e92112d5a7a9012de3',
    use_remote_estimate 'false'
);

CREATE VIEW tierline.orders_1e1a181d_marks AS
 SELECT DISTINCT orders_1e1a181d_written.k1 AS id
   FROM tierline.orders_1e1a181d_written
  WHERE ((orders_1e1a181d_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])) AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW tierline.orders_1e1a181d_new AS
 SELECT NULL::integer AS value
   FROM shop.orders_hot
  WHERE false;

CREATE VIEW tierline.orders_1e1a181d_newer AS
 SELECT orders_hot.id,
    orders_hot.code,
    orders_hot.total
   FROM shop.orders_hot
  WHERE (false AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW tierline.orders_1e1a181d_numbered AS
 SELECT orders_1e1a181d_written.number,
    orders_1e1a181d_written.k1
   FROM tierline.orders_1e1a181d_written
  WHERE ((orders_1e1a181d_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])) AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW tierline.orders_1e1a181d_older AS
 SELECT orders_hot.id,
    orders_hot.code,
    orders_hot.total
   FROM shop.orders_hot
  WHERE ((orders_hot.id < 11) AND (false IS NOT TRUE) AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW tierline.orders_1e1a181d_reclaimed AS
 SELECT tiers.id,
    tiers.code,
    tiers.total
   FROM ( SELECT orders_1e1a181d_lookup.id,
            orders_1e1a181d_lookup.code,
            orders_1e1a181d_lookup.total,
            0 AS tier,
            orders_1e1a181d_lookup.ctid AS place
           FROM tierline.orders_1e1a181d_lookup
        UNION ALL
         SELECT orders_1e1a181d_lookup.id,
            orders_1e1a181d_lookup.code,
            orders_1e1a181d_lookup.total,
            1 AS tier,
            orders_1e1a181d_lookup.ctid AS place
           FROM tierline.orders_1e1a181d_lookup) tiers
  WHERE ((tiers.tier = 0) AND (tiers.id < 7) AND (NOT tierline.is_truncated('01a2d7ab8f42f44a220f1e1a181d'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab8f42f44a220f1e1a181d'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab8f42f44a220f1e1a181d'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT orders_1e1a181d_written.k1
                   FROM tierline.orders_1e1a181d_written
                  WHERE (orders_1e1a181d_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0) AND true AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.orders_1e1a181d_gate))));

CREATE VIEW tierline.orders_1e1a181d_rows AS
 SELECT "write to shop.orders instead".id,
    "write to shop.orders instead".code,
    "write to shop.orders instead".total
   FROM tierline."write to shop.orders instead"
  WHERE ( SELECT (tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text) AND tierline.readable('shop.orders_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.orders_1e1a181d_gate)))));

CREATE VIEW tierline.orders_1e1a181d_seen_keys AS
 SELECT orders_1e1a181d_keys.filter,
    orders_1e1a181d_keys.bucket,
    orders_1e1a181d_keys.prints
   FROM tierline.orders_1e1a181d_keys
  WHERE (has_table_privilege(('shop.orders_hot'::regclass)::oid, 'SELECT'::text) AND (NOT row_security_active(('shop.orders_hot'::regclass)::oid)));

CREATE VIEW tierline.orders_1e1a181d_stored AS
 SELECT orders_1e1a181d_lookup.id,
    orders_1e1a181d_lookup.code,
    orders_1e1a181d_lookup.total
   FROM tierline.orders_1e1a181d_lookup
  WHERE ((num_nonnulls(orders_1e1a181d_lookup.ctid, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab8f42f44a220f1e1a181d'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab8f42f44a220f1e1a181d'::text)), ( SELECT NULL::refcursor[] AS refcursor)) > 0) AND tierline.visible('01a2d7ab94e92112d5a7a9012de3'::text));

CREATE TABLE tierline.orders_1e1a181d_thawed (
    k1 integer NOT NULL
);

ALTER TABLE ONLY tierline.orders_1e1a181d_thawed REPLICA IDENTITY FULL;

ALTER TABLE tierline.orders_1e1a181d_written ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tierline.orders_1e1a181d_written_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 100
);

CREATE TABLE tierline.parallel_views (
    table_id text NOT NULL,
    name text NOT NULL,
    definition jsonb NOT NULL,
    buckets text[] NOT NULL
);

CREATE TABLE tierline.partition_views (
    stored regclass NOT NULL,
    view regclass NOT NULL,
    table_id text NOT NULL
);

CREATE VIEW tierline.readable_bounds AS
 SELECT bounds.version,
    bounds.name,
        CASE
            WHEN (has_schema_privilege(class.relnamespace, 'USAGE'::text) AND (NOT row_security_active(class.oid)) AND (has_table_privilege(class.oid, 'SELECT'::text) OR (has_column_privilege(class.oid, bounds.column_number, 'SELECT'::text) AND ((pg_identify_object_as_address(('pg_class'::regclass)::oid, class.oid, (bounds.column_number)::integer)).object_names[3] = bounds.column_name)))) THEN bounds.value
            ELSE NULL::text
        END AS value
   FROM (tierline.bounds
     JOIN pg_class class ON ((class.oid = (bounds.source)::oid)));

CREATE TABLE tierline.runs (
    id text NOT NULL,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    command text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    outcome text NOT NULL,
    steps text[] NOT NULL,
    error text
);

CREATE VIEW tierline.sales_076b0971_changed AS
 SELECT changed.id,
    changed.day,
    changed.note,
    changed.amount,
    changed.tags,
    changed.seen
   FROM ( SELECT sales_hot.id,
            sales_hot.day,
            sales_hot.note,
            sales_hot.amount,
                CASE num_nulls(sales_hot.tags)
                    WHEN 0 THEN format('%s'::text, sales_hot.tags)
                    ELSE NULL::text
                END AS tags,
            sales_hot.seen
           FROM shop.sales_hot
          WHERE ((sales_hot.day < '2012-01-01'::date) AND (false IS NOT TRUE) AND (sales_hot.day IN ( SELECT sales_076b0971_written.k1
                   FROM tierline.sales_076b0971_written
                  WHERE (sales_076b0971_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])))))) changed
  WHERE (tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW tierline.sales_076b0971_cold AS
 SELECT ((published.id || ':'::text) || ( SELECT encode(sha256(convert_to((ticket_key.key || encode(sha256(convert_to(((((ticket_key.key || published.id) || pg_backend_pid()) || ' '::text) || EXTRACT(epoch FROM statement_timestamp())), 'UTF8'::name)), 'hex'::text)), 'UTF8'::name)), 'hex'::text) AS encode
           FROM tierline.ticket_key)) AS ticket,
    false AS all_rows,
    '2012-01-01'::date AS below,
    COALESCE((tierline.snapshot_bound(published.id, 'min_id'::text))::integer, '-2147483648'::integer) AS min_id,
    COALESCE((tierline.snapshot_bound(published.id, 'max_id'::text))::integer, 2147483647) AS max_id,
    COALESCE((tierline.snapshot_bound(published.id, 'min_day'::text))::date, '-infinity'::date) AS min_day,
    COALESCE((tierline.snapshot_bound(published.id, 'max_day'::text))::date, 'infinity'::date) AS max_day,
    COALESCE((tierline.snapshot_bound(published.id, 'min_amount'::text))::numeric, '-Infinity'::numeric) AS min_amount,
    COALESCE((tierline.snapshot_bound(published.id, 'max_amount'::text))::numeric, 'NaN'::numeric) AS max_amount,
    COALESCE((tierline.snapshot_bound(published.id, 'min_seen'::text))::timestamp with time zone, '-infinity'::timestamp with time zone) AS min_seen,
    COALESCE((tierline.snapshot_bound(published.id, 'max_seen'::text))::timestamp with time zone, 'infinity'::timestamp with time zone) AS max_seen,
    published.id AS version,
    (published.pending > 0) AS changed,
    (published.pending = 2) AS swamped,
    (EXISTS ( SELECT
           FROM tierline.sales_076b0971_written
          WHERE (sales_076b0971_written.kind = 'a'::"char"))) AS truncated
   FROM ( SELECT ( SELECT tables.version
                   FROM tierline.tables
                  WHERE (tables.id = '01a2d7ab7150e6300326076b0971'::text)) AS version,
            ( SELECT tierline.sales_076b0971_pending() AS sales_076b0971_pending) AS sales_076b0971_pending
         OFFSET 0) published(id, pending)
  WHERE (tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW tierline.sales_076b0971_copied AS
 SELECT "write to shop.sales instead".id,
    "write to shop.sales instead".day,
    "write to shop.sales instead".note,
    "write to shop.sales instead".amount,
    "write to shop.sales instead".tags,
    "write to shop.sales instead".seen
   FROM tierline."write to shop.sales instead"
  WHERE (("write to shop.sales instead".day < '2012-01-01'::date) AND ( SELECT (tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types())));

CREATE VIEW tierline.sales_076b0971_hot AS
 SELECT sales_hot.id,
    sales_hot.day,
    sales_hot.note,
    sales_hot.amount,
    sales_hot.tags,
    sales_hot.seen
   FROM shop.sales_hot
  WHERE (((sales_hot.day >= '2012-01-01'::date) OR (sales_hot.day IS NULL)) AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW tierline.sales_076b0971_kept AS
 SELECT sales_hot.id,
    sales_hot.day,
    sales_hot.note,
    sales_hot.amount,
    sales_hot.tags,
    sales_hot.seen
   FROM shop.sales_hot
  WHERE ( SELECT (tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types()));

CREATE TABLE tierline.sales_076b0971_keys (
    filter integer NOT NULL,
    bucket smallint NOT NULL,
    prints integer[]
);
ALTER TABLE ONLY tierline.sales_076b0971_keys ALTER COLUMN prints SET STORAGE EXTERNAL;

ALTER TABLE ONLY tierline.sales_076b0971_keys REPLICA IDENTITY FULL;

CREATE FOREIGN TABLE tierline.sales_076b0971_lookup (
    id integer,
    day date,
    note text,
    amount numeric,
    tags integer[],
    seen timestamp with time zone,
    CONSTRAINT cold CHECK (((day < '2011-01-01'::date) AND (day >= tierline.bound('01a2d7ab7db52a7f047d6fd225e7 check'::text, 'min_day'::text, NULL::date)) AND (day <= tierline.bound('01a2d7ab7db52a7f047d6fd225e7 check'::text, 'max_day'::text, NULL::date))))
)
SERVER tierline
OPTIONS (
    schema_name 'tierline',
    table_name '01a2d7ab7db52a7f047d6fd225e7',
    use_remote_estimate 'false'
);

CREATE VIEW tierline.sales_076b0971_marks AS
 SELECT DISTINCT sales_076b0971_written.k1 AS day
   FROM tierline.sales_076b0971_written
  WHERE ((sales_076b0971_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])) AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW tierline.sales_076b0971_new AS
 SELECT NULL::integer AS value
   FROM shop.sales_hot
  WHERE false;

CREATE VIEW tierline.sales_076b0971_newer AS
 SELECT sales_hot.id,
    sales_hot.day,
    sales_hot.note,
    sales_hot.amount,
        CASE num_nulls(sales_hot.tags)
            WHEN 0 THEN format('%s'::text, sales_hot.tags)
            ELSE NULL::text
        END AS tags,
    sales_hot.seen
   FROM shop.sales_hot
  WHERE (false AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW tierline.sales_076b0971_numbered AS
 SELECT sales_076b0971_written.number,
    sales_076b0971_written.k1
   FROM tierline.sales_076b0971_written
  WHERE ((sales_076b0971_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])) AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW tierline.sales_076b0971_older AS
 SELECT sales_hot.id,
    sales_hot.day,
    sales_hot.note,
    sales_hot.amount,
        CASE num_nulls(sales_hot.tags)
            WHEN 0 THEN format('%s'::text, sales_hot.tags)
            ELSE NULL::text
        END AS tags,
    sales_hot.seen
   FROM shop.sales_hot
  WHERE ((sales_hot.day < '2012-01-01'::date) AND (false IS NOT TRUE) AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW tierline.sales_076b0971_reclaimed AS
 SELECT tiers.id,
    tiers.day,
    tiers.note,
    tiers.amount,
    tiers.tags,
    tiers.seen
   FROM ( SELECT sales_076b0971_lookup.id,
            sales_076b0971_lookup.day,
            sales_076b0971_lookup.note,
            sales_076b0971_lookup.amount,
            sales_076b0971_lookup.tags,
            sales_076b0971_lookup.seen,
            0 AS tier,
            sales_076b0971_lookup.ctid AS place
           FROM tierline.sales_076b0971_lookup
        UNION ALL
         SELECT sales_076b0971_lookup.id,
            sales_076b0971_lookup.day,
            sales_076b0971_lookup.note,
            sales_076b0971_lookup.amount,
            sales_076b0971_lookup.tags,
            sales_076b0971_lookup.seen,
            1 AS tier,
            sales_076b0971_lookup.ctid AS place
           FROM tierline.sales_076b0971_lookup) tiers
  WHERE ((tiers.tier = 0) AND (tiers.day < '2011-01-01'::date) AND (NOT tierline.is_truncated('01a2d7ab7150e6300326076b0971'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab7150e6300326076b0971'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab7150e6300326076b0971'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT sales_076b0971_written.k1
                   FROM tierline.sales_076b0971_written
                  WHERE (sales_076b0971_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0) AND true AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types());

CREATE VIEW tierline.sales_076b0971_rows AS
 SELECT "write to shop.sales instead".id,
    "write to shop.sales instead".day,
    "write to shop.sales instead".note,
    "write to shop.sales instead".amount,
    "write to shop.sales instead".tags,
    "write to shop.sales instead".seen
   FROM tierline."write to shop.sales instead"
  WHERE ( SELECT (tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text) AND tierline.readable('shop.sales_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.sales_076b0971_gate))) AND tierline.sales_076b0971_types()));

CREATE VIEW tierline.sales_076b0971_seen_keys AS
 SELECT sales_076b0971_keys.filter,
    sales_076b0971_keys.bucket,
    sales_076b0971_keys.prints
   FROM tierline.sales_076b0971_keys
  WHERE (has_table_privilege(('shop.sales_hot'::regclass)::oid, 'SELECT'::text) AND (NOT row_security_active(('shop.sales_hot'::regclass)::oid)));

CREATE VIEW tierline.sales_076b0971_stored AS
 SELECT sales_076b0971_lookup.id,
    sales_076b0971_lookup.day,
    sales_076b0971_lookup.note,
    sales_076b0971_lookup.amount,
    sales_076b0971_lookup.tags,
    sales_076b0971_lookup.seen
   FROM tierline.sales_076b0971_lookup
  WHERE ((num_nonnulls(sales_076b0971_lookup.ctid, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab7150e6300326076b0971'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab7150e6300326076b0971'::text)), ( SELECT NULL::refcursor[] AS refcursor)) > 0) AND tierline.visible('01a2d7ab7db52a7f047d6fd225e7'::text));

CREATE TABLE tierline.sales_076b0971_thawed (
    k1 date NOT NULL
);

ALTER TABLE ONLY tierline.sales_076b0971_thawed REPLICA IDENTITY FULL;

ALTER TABLE tierline.sales_076b0971_written ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tierline.sales_076b0971_written_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 100
);

CREATE VIEW tierline.staff_78b2f6ce_changed AS
 SELECT changed.id,
    changed.salary,
    changed.grade
   FROM ( SELECT staff_hot.id,
            staff_hot.salary,
                CASE num_nulls(staff_hot.grade)
                    WHEN 0 THEN format('%s'::text, staff_hot.grade)
                    ELSE NULL::text
                END AS grade
           FROM shop.staff_hot
          WHERE (true AND (((staff_hot.id > ( SELECT (captures.copied_to)::integer AS copied_to
                   FROM tierline.captures
                  WHERE (captures.table_id = '01a2d7ab82416ac6725b78b2f6ce'::text))) AND (staff_hot.id <= 2147483647)) IS NOT TRUE) AND (staff_hot.id IN ( SELECT staff_78b2f6ce_written.k1
                   FROM tierline.staff_78b2f6ce_written
                  WHERE (staff_78b2f6ce_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])))))
        UNION ALL
         SELECT staff_hot.id,
            staff_hot.salary,
                CASE num_nulls(staff_hot.grade)
                    WHEN 0 THEN format('%s'::text, staff_hot.grade)
                    ELSE NULL::text
                END AS grade
           FROM shop.staff_hot
          WHERE ((staff_hot.id > ( SELECT (captures.copied_to)::integer AS copied_to
                   FROM tierline.captures
                  WHERE (captures.table_id = '01a2d7ab82416ac6725b78b2f6ce'::text))) AND (staff_hot.id <= 2147483647))) changed
  WHERE (tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE VIEW tierline.staff_78b2f6ce_cold AS
 SELECT ((published.id || ':'::text) || ( SELECT encode(sha256(convert_to((ticket_key.key || encode(sha256(convert_to(((((ticket_key.key || published.id) || pg_backend_pid()) || ' '::text) || EXTRACT(epoch FROM statement_timestamp())), 'UTF8'::name)), 'hex'::text)), 'UTF8'::name)), 'hex'::text) AS encode
           FROM tierline.ticket_key)) AS ticket,
    true AS all_rows,
    NULL::text AS below,
    COALESCE((tierline.snapshot_bound(published.id, 'min_id'::text))::integer, '-2147483648'::integer) AS min_id,
    COALESCE((tierline.snapshot_bound(published.id, 'max_id'::text))::integer, 2147483647) AS max_id,
    COALESCE((tierline.snapshot_bound(published.id, 'min_salary'::text))::integer, '-2147483648'::integer) AS min_salary,
    COALESCE((tierline.snapshot_bound(published.id, 'max_salary'::text))::integer, 2147483647) AS max_salary,
    published.id AS version,
    (published.pending > 0) AS changed,
    (published.pending = 2) AS swamped,
    (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_written
          WHERE (staff_78b2f6ce_written.kind = 'a'::"char"))) AS truncated
   FROM ( SELECT ( SELECT tables.version
                   FROM tierline.tables
                  WHERE (tables.id = '01a2d7ab82416ac6725b78b2f6ce'::text)) AS version,
            ( SELECT tierline.staff_78b2f6ce_pending() AS staff_78b2f6ce_pending) AS staff_78b2f6ce_pending
         OFFSET 0) published(id, pending)
  WHERE (tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE VIEW tierline.staff_78b2f6ce_copied AS
 SELECT "write to shop.staff instead".id,
    "write to shop.staff instead".salary,
    "write to shop.staff instead".grade
   FROM tierline."write to shop.staff instead"
  WHERE (true AND ( SELECT (tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types())));

CREATE VIEW tierline.staff_78b2f6ce_hot AS
 SELECT staff_hot.id,
    staff_hot.salary,
    staff_hot.grade
   FROM shop.staff_hot
  WHERE (false AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE VIEW tierline.staff_78b2f6ce_kept AS
 SELECT staff_hot.id,
    staff_hot.salary,
    staff_hot.grade
   FROM shop.staff_hot
  WHERE ( SELECT (tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types()));

CREATE TABLE tierline.staff_78b2f6ce_keys (
    filter integer NOT NULL,
    bucket smallint NOT NULL,
    prints integer[]
);
ALTER TABLE ONLY tierline.staff_78b2f6ce_keys ALTER COLUMN prints SET STORAGE EXTERNAL;

ALTER TABLE ONLY tierline.staff_78b2f6ce_keys REPLICA IDENTITY FULL;

CREATE FOREIGN TABLE tierline.staff_78b2f6ce_lookup (
    id integer,
    salary integer,
    grade shop.grade,
    CONSTRAINT cold CHECK ((true AND (id >= tierline.bound('01a2d7ab869e4481984eeec44dd6 check'::text, 'min_id'::text, NULL::integer)) AND (id <= tierline.bound('01a2d7ab869e4481984eeec44dd6 check'::text, 'max_id'::text, NULL::integer)) AND (salary >= tierline.bound('01a2d7ab869e4481984eeec44dd6 check'::text, 'min_salary'::text, NULL::integer)) AND (salary <= tierline.bound('01a2d7ab869e4481984eeec44dd6 check'::text, 'max_salary'::text, NULL::integer))))
)
SERVER tierline
OPTIONS (
    schema_name 'tierline',
    table_name '01a2d7ab869e4481984eeec44dd6',
    use_remote_estimate 'false'
);

CREATE VIEW tierline.staff_78b2f6ce_marks AS
 SELECT DISTINCT staff_78b2f6ce_written.k1 AS id
   FROM tierline.staff_78b2f6ce_written
  WHERE ((staff_78b2f6ce_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])) AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE TABLE tierline.staff_78b2f6ce_names (
    type text NOT NULL,
    stored text NOT NULL,
    value_17333 shop.grade
);

CREATE VIEW tierline.staff_78b2f6ce_new AS
 SELECT staff_hot.id AS value
   FROM shop.staff_hot
  WHERE ((staff_hot.id > ( SELECT (captures.copied_to)::integer AS copied_to
           FROM tierline.captures
          WHERE (captures.table_id = '01a2d7ab82416ac6725b78b2f6ce'::text))) AND (staff_hot.id <= 2147483647));

CREATE VIEW tierline.staff_78b2f6ce_newer AS
 SELECT staff_hot.id,
    staff_hot.salary,
        CASE num_nulls(staff_hot.grade)
            WHEN 0 THEN format('%s'::text, staff_hot.grade)
            ELSE NULL::text
        END AS grade
   FROM shop.staff_hot
  WHERE ((staff_hot.id > ( SELECT (captures.copied_to)::integer AS copied_to
           FROM tierline.captures
          WHERE (captures.table_id = '01a2d7ab82416ac6725b78b2f6ce'::text))) AND (staff_hot.id <= 2147483647) AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE VIEW tierline.staff_78b2f6ce_numbered AS
 SELECT staff_78b2f6ce_written.number,
    staff_78b2f6ce_written.k1
   FROM tierline.staff_78b2f6ce_written
  WHERE ((staff_78b2f6ce_written.kind <> ALL (ARRAY['u'::"char", 'a'::"char"])) AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE VIEW tierline.staff_78b2f6ce_older AS
 SELECT staff_hot.id,
    staff_hot.salary,
        CASE num_nulls(staff_hot.grade)
            WHEN 0 THEN format('%s'::text, staff_hot.grade)
            ELSE NULL::text
        END AS grade
   FROM shop.staff_hot
  WHERE (true AND (((staff_hot.id > ( SELECT (captures.copied_to)::integer AS copied_to
           FROM tierline.captures
          WHERE (captures.table_id = '01a2d7ab82416ac6725b78b2f6ce'::text))) AND (staff_hot.id <= 2147483647)) IS NOT TRUE) AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE VIEW tierline.staff_78b2f6ce_reclaimed AS
 SELECT tiers.id,
    tiers.salary,
    tiers.grade
   FROM ( SELECT staff_78b2f6ce_lookup.id,
            staff_78b2f6ce_lookup.salary,
            staff_78b2f6ce_lookup.grade,
            0 AS tier,
            staff_78b2f6ce_lookup.ctid AS place
           FROM tierline.staff_78b2f6ce_lookup
        UNION ALL
         SELECT staff_78b2f6ce_lookup.id,
            staff_78b2f6ce_lookup.salary,
            staff_78b2f6ce_lookup.grade,
            1 AS tier,
            staff_78b2f6ce_lookup.ctid AS place
           FROM tierline.staff_78b2f6ce_lookup) tiers
  WHERE ((tiers.tier = 0) AND true AND (NOT tierline.is_truncated('01a2d7ab82416ac6725b78b2f6ce'::text)) AND (num_nonnulls(tiers.place, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab82416ac6725b78b2f6ce'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab82416ac6725b78b2f6ce'::text)), ( SELECT ARRAY[(tierline.array_text(array_agg(marked.k1)))::refcursor] AS "array"
           FROM ( SELECT DISTINCT staff_78b2f6ce_written.k1
                   FROM tierline.staff_78b2f6ce_written
                  WHERE (staff_78b2f6ce_written.kind = ANY (ARRAY['r'::"char", 't'::"char"]))) marked
         HAVING (count(*) > 0))) > 0) AND true AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
           FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types());

CREATE VIEW tierline.staff_78b2f6ce_rows AS
 SELECT "write to shop.staff instead".id,
    "write to shop.staff instead".salary,
    "write to shop.staff instead".grade
   FROM tierline."write to shop.staff instead"
  WHERE ( SELECT (tierline.visible('01a2d7ab869e4481984eeec44dd6'::text) AND tierline.readable('shop.staff_hot'::regclass) AND (NOT (EXISTS ( SELECT
                   FROM tierline.staff_78b2f6ce_gate))) AND tierline.staff_78b2f6ce_types()));

CREATE VIEW tierline.staff_78b2f6ce_seen_keys AS
 SELECT staff_78b2f6ce_keys.filter,
    staff_78b2f6ce_keys.bucket,
    staff_78b2f6ce_keys.prints
   FROM tierline.staff_78b2f6ce_keys
  WHERE (has_table_privilege(('shop.staff_hot'::regclass)::oid, 'SELECT'::text) AND (NOT row_security_active(('shop.staff_hot'::regclass)::oid)));

CREATE VIEW tierline.staff_78b2f6ce_stored AS
 SELECT staff_78b2f6ce_lookup.id,
    staff_78b2f6ce_lookup.salary,
    staff_78b2f6ce_lookup.grade
   FROM tierline.staff_78b2f6ce_lookup
  WHERE ((num_nonnulls(staff_78b2f6ce_lookup.ctid, ( SELECT request_keys.rows_key
           FROM tierline.request_keys), tierline.estimates_key(), tierline.planned_version('01a2d7ab82416ac6725b78b2f6ce'::text), ( SELECT (tables.version)::refcursor AS version
           FROM tierline.tables
          WHERE (tables.id = '01a2d7ab82416ac6725b78b2f6ce'::text)), ( SELECT NULL::refcursor[] AS refcursor)) > 0) AND tierline.visible('01a2d7ab869e4481984eeec44dd6'::text));

CREATE TABLE tierline.staff_78b2f6ce_thawed (
    k1 integer NOT NULL
);

ALTER TABLE ONLY tierline.staff_78b2f6ce_thawed REPLICA IDENTITY FULL;

CREATE MATERIALIZED VIEW tierline.staff_78b2f6ce_type_watch AS
 SELECT tierline.staff_78b2f6ce_allows() AS allowed
  WHERE (('shop.staff_hot'::regclass IS NOT NULL) AND ('shop.grade'::regtype IS NOT NULL))
  WITH NO DATA;

ALTER TABLE tierline.staff_78b2f6ce_written ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME tierline.staff_78b2f6ce_written_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 100
);

CREATE VIEW tierline.table_sources AS
 SELECT tables.id,
    tables.schema_name,
    tables.table_name,
    tables.source,
    (tables.guarded IS NULL) AS writable
   FROM tierline.tables;

CREATE VIEW tierline.thaw_permits AS
 SELECT tables.id,
        CASE
            WHEN (has_any_column_privilege((tables.source)::oid, 'INSERT, UPDATE'::text) OR has_table_privilege((tables.source)::oid, 'DELETE'::text)) THEN ( SELECT encode(sha256(convert_to((ticket_key.key || encode(sha256(convert_to((((((ticket_key.key || 'thaw '::text) || tables.id) || pg_backend_pid()) || ' '::text) || EXTRACT(epoch FROM statement_timestamp())), 'UTF8'::name)), 'hex'::text)), 'UTF8'::name)), 'hex'::text) AS encode
               FROM tierline.ticket_key)
            ELSE NULL::text
        END AS permit
   FROM tierline.tables;

CREATE TABLE tierline.versions (
    id text NOT NULL,
    table_id text NOT NULL,
    switched_at timestamp with time zone DEFAULT now() NOT NULL,
    retired_at timestamp with time zone
);

CREATE TABLE untouched.clicks (
    id bigint,
    page text
);

CREATE TABLE untouched.lines (
    id integer NOT NULL,
    orders_id integer
);

CREATE TABLE untouched.orders (
    id integer NOT NULL,
    code text,
    total integer
);

CREATE TABLE untouched.sales (
    id integer,
    day date,
    note text,
    amount numeric,
    tags integer[],
    seen timestamp with time zone
);

CREATE TABLE untouched.staff (
    id integer,
    salary integer,
    grade shop.grade
);

ALTER TABLE ONLY shop.sales_hot ATTACH PARTITION shop.later FOR VALUES FROM ('2012-01-01') TO (MAXVALUE);

ALTER TABLE ONLY shop.sales_hot ATTACH PARTITION shop.sales_076b0971_reclaimed1 FOR VALUES FROM ('2010-01-01') TO ('2011-01-01');

ALTER TABLE ONLY shop.sales_hot ATTACH PARTITION shop.y2011 FOR VALUES FROM ('2011-01-01') TO ('2012-01-01');

COPY shop.later (id, day, note, amount, tags, seen) FROM stdin;
4	2012-03-01	hot	4	{4}	\N
5	2013-03-01	é	5	\N	\N
\.

COPY shop.lines (id, orders_id) FROM stdin;
1	11
2	3
\.

COPY shop.orders_hot (id, code, total) FROM stdin;
9	o9	9
10	o10	10
11	o11	11
12	o12	12
7	o7	-7
1	o1	-1
0	late	0
3	o3	3
\.

COPY shop.sales_076b0971_reclaimed1 (id, day, note, amount, tags, seen) FROM stdin;
1	2010-03-01	é	11.5	{1,2}	2010-03-01 08:00:00+00
\.

COPY shop.staff_hot (id, salary, grade) FROM stdin;
\.

COPY shop.y2011 (id, day, note, amount, tags, seen) FROM stdin;
3	2011-03-01		7	{}	\N
\.

COPY tierline.bounds (version, name, table_id, source, column_name, column_number, value) FROM stdin;
01a2d7ab7db52a7f047d6fd225e7	min_id	01a2d7ab7150e6300326076b0971	shop.sales_hot	id	1	1
01a2d7ab7db52a7f047d6fd225e7	max_id	01a2d7ab7150e6300326076b0971	shop.sales_hot	id	1	3
01a2d7ab7db52a7f047d6fd225e7	min_day	01a2d7ab7150e6300326076b0971	shop.sales_hot	day	2	2010-03-01
01a2d7ab7db52a7f047d6fd225e7	max_day	01a2d7ab7150e6300326076b0971	shop.sales_hot	day	2	2011-03-01
01a2d7ab7db52a7f047d6fd225e7	min_note	01a2d7ab7150e6300326076b0971	shop.sales_hot	note	3	
01a2d7ab7db52a7f047d6fd225e7	max_note	01a2d7ab7150e6300326076b0971	shop.sales_hot	note	3	é
01a2d7ab7db52a7f047d6fd225e7	min_amount	01a2d7ab7150e6300326076b0971	shop.sales_hot	amount	4	-3.00
01a2d7ab7db52a7f047d6fd225e7	max_amount	01a2d7ab7150e6300326076b0971	shop.sales_hot	amount	4	2.50
01a2d7ab7db52a7f047d6fd225e7	min_seen	01a2d7ab7150e6300326076b0971	shop.sales_hot	seen	6	2010-03-01 08:00:00+00
01a2d7ab7db52a7f047d6fd225e7	max_seen	01a2d7ab7150e6300326076b0971	shop.sales_hot	seen	6	infinity
01a2d7ab7db52a7f047d6fd225e7 check	min_day	01a2d7ab7150e6300326076b0971	shop.sales_hot	day	2	2010-03-01
01a2d7ab7150e6300326076b0971 check	min_day	01a2d7ab7150e6300326076b0971	shop.sales_hot	day	2	2010-03-01
01a2d7ab7db52a7f047d6fd225e7 check	max_day	01a2d7ab7150e6300326076b0971	shop.sales_hot	day	2	2010-03-02
01a2d7ab7150e6300326076b0971 check	max_day	01a2d7ab7150e6300326076b0971	shop.sales_hot	day	2	2010-03-02
01a2d7ab869e4481984eeec44dd6	min_id	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	id	1	1
01a2d7ab869e4481984eeec44dd6	max_id	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	id	1	2
01a2d7ab869e4481984eeec44dd6	min_salary	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	salary	2	31415926
01a2d7ab869e4481984eeec44dd6	max_salary	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	salary	2	92718281
01a2d7ab869e4481984eeec44dd6 check	min_id	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	id	1	1
01a2d7ab82416ac6725b78b2f6ce check	min_id	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	id	1	1
01a2d7ab869e4481984eeec44dd6 check	max_id	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	id	1	2
01a2d7ab82416ac6725b78b2f6ce check	max_id	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	id	1	2
01a2d7ab869e4481984eeec44dd6 check	min_salary	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	salary	2	31415926
01a2d7ab82416ac6725b78b2f6ce check	min_salary	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	salary	2	31415926
01a2d7ab869e4481984eeec44dd6 check	max_salary	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	salary	2	92718281
01a2d7ab82416ac6725b78b2f6ce check	max_salary	01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	salary	2	92718281
01a2d7ab94e92112d5a7a9012de3	min_id	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	id	1	1
01a2d7ab94e92112d5a7a9012de3	max_id	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	id	1	10
01a2d7ab94e92112d5a7a9012de3	min_code	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	code	2	o1
01a2d7ab94e92112d5a7a9012de3	max_code	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	code	2	o9
01a2d7ab94e92112d5a7a9012de3	min_total	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	total	3	1
01a2d7ab94e92112d5a7a9012de3	max_total	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	total	3	10
01a2d7ab94e92112d5a7a9012de3 check	min_id	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	id	1	1
01a2d7ab8f42f44a220f1e1a181d check	min_id	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	id	1	1
01a2d7ab94e92112d5a7a9012de3 check	max_id	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	id	1	6
01a2d7ab8f42f44a220f1e1a181d check	max_id	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	id	1	6
01a2d7ab94e92112d5a7a9012de3 check	min_code	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	code	2	o1
01a2d7ab8f42f44a220f1e1a181d check	min_code	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	code	2	o1
01a2d7ab94e92112d5a7a9012de3 check	max_code	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	code	2	o6
01a2d7ab8f42f44a220f1e1a181d check	max_code	01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	code	2	o6
\.

COPY tierline.captured_relations (table_id, relation, relation_oid, may_be_cold, triggers, stamp) FROM stdin;
01a2d7ab7150e6300326076b0971	shop.later	17323	f	3	837
01a2d7ab7150e6300326076b0971	shop.y2011	17318	t	4	837
01a2d7ab7150e6300326076b0971	shop.sales_076b0971_reclaimed1	17955	t	4	837
01a2d7ab7150e6300326076b0971	shop.sales_hot	17310	t	4	837
01a2d7ab82416ac6725b78b2f6ce	shop.staff_hot	17337	t	4	837
01a2d7ab8f42f44a220f1e1a181d	shop.orders_hot	18354	t	4	837
\.

COPY tierline.captures (table_id, definition, lifted, column_names, published, key_triggers, copied_to, most_changes, rows_per_identity, unchanged_condition) FROM stdin;
01a2d7ab82416ac6725b78b2f6ce	{"rows": {"all": true, "predicates": []}, "growth": {"upTo": "100", "field": "id", "column": "id"}, "identity": {"unique": true, "columns": ["id"]}, "reclaimed": {"all": true, "predicates": []}}	f	{id,salary,grade}	{"cold": {"all": true, "predicates": []}, "columns": [{"kind": "integer", "name": "id", "field": "id", "declared": "integer"}, {"kind": "integer", "name": "salary", "field": "salary", "declared": "integer"}, {"kind": "verbatim", "name": "grade", "field": "grade", "declared": "shop.grade"}], "identity": {"unique": true, "columns": ["id"]}, "reclaimed": {"all": true, "predicates": []}}	1a4f6677	100	1000	1	(true) AND ("id" > '100') IS NOT TRUE\n   AND (("id") IN (SELECT k1 FROM tierline."staff_78b2f6ce_written" WHERE kind NOT IN ('u'::pg_catalog."char", 'a'::pg_catalog."char"))) IS NOT TRUE
01a2d7ab7150e6300326076b0971	{"rows": {"all": false, "boundary": {"below": "2012-01-01", "column": "day"}, "predicates": []}, "identity": {"unique": false, "columns": ["day"]}, "reclaimed": {"all": false, "boundary": {"below": "2011-01-01", "column": "day"}, "predicates": []}}	f	{id,day,note,amount,tags,seen}	{"cold": {"all": false, "boundary": {"below": "2012-01-01", "column": "day"}, "predicates": []}, "columns": [{"kind": "integer", "name": "id", "field": "id", "declared": "integer"}, {"kind": "date", "name": "day", "field": "day", "declared": "date"}, {"kind": "text", "name": "note", "field": "note", "declared": "text"}, {"kind": "decimal", "name": "amount", "field": "amount", "declared": "numeric"}, {"kind": "verbatim", "name": "tags", "field": "tags", "declared": "integer[]"}, {"kind": "timestamptz", "name": "seen", "field": "seen", "declared": "timestamp with time zone"}], "identity": {"unique": false, "columns": ["day"]}, "reclaimed": {"all": false, "boundary": {"below": "2011-01-01", "column": "day"}, "predicates": []}}	d492ce47	\N	1000	1	(("day" < '2012-01-01')) AND (false) IS NOT TRUE\n   AND (("day") IN (SELECT k1 FROM tierline."sales_076b0971_written" WHERE kind NOT IN ('u'::pg_catalog."char", 'a'::pg_catalog."char"))) IS NOT TRUE
01a2d7ab8f42f44a220f1e1a181d	{"rows": {"all": false, "boundary": {"below": "11", "column": "id"}, "predicates": []}, "identity": {"unique": true, "columns": ["id"]}, "reclaimed": {"all": false, "boundary": {"below": "7", "column": "id"}, "predicates": []}}	f	{id,code,total}	{"cold": {"all": false, "boundary": {"below": "11", "column": "id"}, "predicates": []}, "columns": [{"kind": "integer", "name": "id", "field": "id", "declared": "integer"}, {"kind": "text", "name": "code", "field": "code", "declared": "text"}, {"kind": "integer", "name": "total", "field": "total", "declared": "integer"}], "identity": {"unique": true, "columns": ["id"]}, "reclaimed": {"all": false, "boundary": {"below": "7", "column": "id"}, "predicates": []}}	d6ea0bcc	\N	1000	1	(("id" < '11')) AND (false) IS NOT TRUE\n   AND (("id") IN (SELECT k1 FROM tierline."orders_1e1a181d_written" WHERE kind NOT IN ('u'::pg_catalog."char", 'a'::pg_catalog."char"))) IS NOT TRUE
\.

COPY tierline.derived (schema_name, name, definition) FROM stdin;
shop	sales_agg	{"id": "01a2d7ab80aa45b1c4772085e75b", "name": {"name": "sales_agg", "schema": "shop"}, "definition": {"kind": "summary", "table": {"name": "sales", "schema": "shop"}, "measures": [{"name": "count_star", "function": "count"}, {"name": "sum_id", "column": "id", "function": "sum"}], "dimensions": ["note"]}, "materialized": true}
\.

COPY tierline.dropped_partitions (id, table_id, definition) FROM stdin;
1	01a2d7ab7150e6300326076b0971	{"key": "day", "name": {"name": "y2010", "schema": "shop"}, "bound": "FOR VALUES FROM ('2010-01-01') TO ('2011-01-01')", "bytes": 0, "owner": "postgres", "grants": null, "method": "heap", "parent": "shop.sales_hot", "comment": null, "indexes": {}, "options": null, "topLevel": true, "unlogged": false, "constraint": "((day IS NOT NULL) AND (day >= '2010-01-01'::date) AND (day < '2011-01-01'::date))", "tablespace": null}
\.

COPY tierline.format (number, catalog_id) FROM stdin;
5	0066bdcb-c938-4433-a5cb-ac5ebe7af651
\.

COPY tierline.orders_1e1a181d_keys (filter, bucket, prints) FROM stdin;
1056482566	-1	\N
836975805	-1	\N
1056482566	752	{-222904152}
1056482566	1404	{-2127784698}
1056482566	1862	{-854627900}
1056482566	3318	{849292623}
1056482566	3883	{299196826}
1056482566	3991	{-1528988096}
836975805	220	{1744667095}
836975805	1616	{-1181044602}
836975805	1751	{-1887888223}
836975805	1782	{330560622}
836975805	3064	{-477814455}
836975805	4009	{1175598000}
\.

COPY tierline.orders_1e1a181d_thawed (k1) FROM stdin;
1
2
3
\.

COPY tierline.orders_1e1a181d_written (number, kind, k1) FROM stdin;
1	w	7
2	t	1
3	r	1
4	r	1
5	r	1
6	r	1
7	w	8
8	t	2
9	r	2
10	r	2
11	r	0
12	r	0
13	t	3
\.

COPY tierline.parallel_views (table_id, name, definition, buckets) FROM stdin;
\.

COPY tierline.partition_views (stored, view, table_id) FROM stdin;
\.

COPY tierline.reclaimed (chunk_id, table_id, checksum) FROM stdin;
01a2d7ab734c4efeec5680a52599	01a2d7ab7150e6300326076b0971	{"rows": 2, "whole": "1a0e8f84c16aa8dd", "columns": {"id": "b2230cec24612255", "day": "1e7ddd69879f1cd9", "note": "6994700ae0594b9d", "seen": "9c7cb9f6d64e7ff3", "tags": "97c6faa7b2d01504", "amount": "fd8f52cf38c70e38"}}
01a2d7ab83a3c7cc9718a4820919	01a2d7ab82416ac6725b78b2f6ce	{"rows": 2, "whole": "b594e2a726e9d322", "columns": {"id": "b2230cec24612255", "grade": "d220469f7e8222b9", "salary": "34e89893c79d700e"}}
01a2d7ab938f2bc3bf003a0b22a5	01a2d7ab8f42f44a220f1e1a181d	{"rows": 6, "whole": "495a6288cb3d8f74", "columns": {"id": "09be64f82e84861a", "code": "18b8bcd38c53587b", "total": "09be64f82e84861a"}}
\.

COPY tierline.removals (table_id, count, fills) FROM stdin;
01a2d7ab7150e6300326076b0971	2	3
01a2d7ab82416ac6725b78b2f6ce	1	3
01a2d7ab8f42f44a220f1e1a181d	1	3
\.

COPY tierline.request_keys (single, rows_key, estimates_key) FROM stdin;
t	@ROWS_KEY@	@ESTIMATES_KEY@
\.

COPY tierline.runs (id, schema_name, table_name, command, started_at, ended_at, outcome, steps, error) FROM stdin;
01a2d7ab7097574492c58592f1a1	shop	sales	offload	2027-01-02 18:31:06.901+00	2027-01-02 18:31:07.577+00	done	{"Track, copy and verify rows where day < 2011-01-01, then publish them: 2 rows copied and verified; 1 file, 1009 bytes"}	\N
01a2d7ab74d394a88dc39e1c48d7	shop	sales	reclaim	2027-01-02 18:31:07.971+00	2027-01-02 18:31:09.264+00	done	{"Verify rows where day < 2011-01-01 in the backend and in the source: 2 rows verified","Publish that rows where day < 2011-01-01 may be missing from the source table","Rename shop.sales to shop.sales_hot, and give its name to a view of all its rows","Rebuild the materialized views that read the table, if there are any","Record the keys of these rows, so that constraints go on covering them","Drop partition shop.y2010, which returns 16 kB: 2 rows removed"}	\N
01a2d7ab7b586546e2331101ec68	shop	sales	offload	2027-01-02 18:31:09.632+00	2027-01-02 18:31:10.237+00	done	{"Track, copy and verify rows where 2011-01-01 <= day < 2012-01-01, then publish them: 1 row copied and verified; 1 file, 861 bytes"}	\N
01a2d7ab7fef2b014ee0b7375c8e	shop	sales	present	2027-01-02 18:31:10.755+00	2027-01-02 18:31:10.885+00	done	{"Create the summary shop_h.sales_agg","Store the summary shop_h.sales_agg for the cold rows: 3 rows stored and counted; 493 bytes"}	\N
01a2d7ab81a802f389516ceb09a7	shop	staff	offload	2027-01-02 18:31:11.239+00	2027-01-02 18:31:11.768+00	done	{"Track, copy and verify all rows, then publish them: 2 rows copied and verified; 1 file, 484 bytes"}	\N
01a2d7ab921244c2a87b512e02d2	shop	orders	reclaim	2027-01-02 18:31:15.44+00	2027-01-02 18:31:16.858+00	done	{"Split the backend's files at 7, and verify both parts","Verify rows where id < 7 in the backend and in the source: 6 rows verified","Publish that rows where id < 7 may be missing from the source table","Rename shop.orders to shop.orders_hot, and give its name to a view of all its rows","Rebuild the materialized views that read the table, if there are any","Record the keys of these rows, so that constraints go on covering them","Delete the cold rows of shop.orders in batches, which makes about 16 kB reusable: 6 rows removed"}	\N
01a2d7ab8521345f1b13a70c08a5	shop	staff	reclaim	2027-01-02 18:31:12.139+00	2027-01-02 18:31:13.433+00	done	{"Verify all rows in the backend and in the source: 2 rows verified","Publish that all rows may be missing from the source table","Rename shop.staff to shop.staff_hot, and give its name to a view of all its rows","Rebuild the materialized views that read the table, if there are any","Record the keys of these rows, so that constraints go on covering them","Truncate shop.staff, which returns 40 kB: 2 rows removed"}	\N
01a2d7ab8ba4ebf9fe9706cd91d1	shop	clicks	present	2027-01-02 18:31:13.806+00	2027-01-02 18:31:14.033+00	done	{"Check every value, and create the view shop_h.clicks: 1 row"}	\N
01a2d7ab8ea799d8c9b2b001924d	shop	orders	offload	2027-01-02 18:31:14.568+00	2027-01-02 18:31:15.082+00	done	{"Track, copy and verify rows where id < 11, then publish them: 10 rows copied and verified; 1 file, 475 bytes"}	\N
\.

COPY tierline.sales_076b0971_keys (filter, bucket, prints) FROM stdin;
1605231530	-1	\N
1605231530	1479	{-1216252296}
1605231530	2866	{689103199}
\.

COPY tierline.sales_076b0971_thawed (k1) FROM stdin;
2010-03-01
\.

COPY tierline.sales_076b0971_written (number, kind, k1) FROM stdin;
1	w	2011-03-01
2	t	2010-03-01
3	r	2010-03-01
4	r	2010-03-01
5	r	2010-03-01
6	r	2010-03-01
\.

COPY tierline.staff_78b2f6ce_keys (filter, bucket, prints) FROM stdin;
1056482566	-1	\N
1056482566	1862	{-854627900}
1056482566	3318	{849292623}
\.

COPY tierline.staff_78b2f6ce_names (type, stored, value_17333) FROM stdin;
17333	junior	junior
17333	senior	senior
\.

COPY tierline.staff_78b2f6ce_thawed (k1) FROM stdin;
\.

COPY tierline.staff_78b2f6ce_written (number, kind, k1) FROM stdin;
\.

COPY tierline.tables (id, schema_name, table_name, version, source, shape, guarded, guarded_partitions, format) FROM stdin;
01a2d7ab82416ac6725b78b2f6ce	shop	staff	01a2d7ab869e4481984eeec44dd6	shop.staff_hot	{"oid": "17337", "files": ["17337"], "types": {"chunks": [], "columns": [{"form": {"oid": "17333", "kind": "enum", "name": "shop.grade", "parts": [], "rules": [], "category": "E"}, "name": "grade", "number": 3}]}, "columns": [1, 2, 3]}	\N	{}	5
01a2d7ab7150e6300326076b0971	shop	sales	01a2d7ab7db52a7f047d6fd225e7	shop.sales_hot	{"oid": "17310", "files": ["17323", "17318", "17955"], "types": {"chunks": [], "columns": [{"form": {"oid": "1007", "kind": "array", "name": "integer[]", "parts": [{"form": {"oid": "23", "kind": "plain", "name": "integer", "parts": [], "rules": [], "category": "N"}, "name": "", "number": 0}], "rules": [], "category": "A"}, "name": "tags", "number": 5}]}, "columns": [1, 2, 3, 4, 5, 6]}	\N	{}	5
01a2d7ab8c425d1c32296abd8b47	shop	clicks	01a2d7ab8ccc628b4388b1ab17e1	\N	\N	\N	{}	5
01a2d7ab8f42f44a220f1e1a181d	shop	orders	01a2d7ab94e92112d5a7a9012de3	shop.orders_hot	{"oid": "18354", "files": ["18354"], "types": {"chunks": [], "columns": []}, "columns": [1, 2, 3]}	\N	{}	5
\.

COPY tierline.ticket_key (key) FROM stdin;
54ab58e7-909f-465d-8197-a02ebc8361277d42cd90-5724-47ba-958e-9daa63bf6aa2
\.

COPY tierline.versions (id, table_id, switched_at, retired_at) FROM stdin;
01a2d7ab73886114b34d165f662e	01a2d7ab7150e6300326076b0971	2027-01-02 18:31:07.42144+00	2027-01-02 18:31:08.535517+00
01a2d7ab7668423da0dbd138b18a	01a2d7ab7150e6300326076b0971	2027-01-02 18:31:08.161268+00	2027-01-02 18:31:10.213814+00
01a2d7ab7db52a7f047d6fd225e7	01a2d7ab7150e6300326076b0971	2027-01-02 18:31:10.051041+00	\N
01a2d7ab83cdee6196d747824a8a	01a2d7ab82416ac6725b78b2f6ce	2027-01-02 18:31:11.604815+00	2027-01-02 18:31:12.723859+00
01a2d7ab869e4481984eeec44dd6	01a2d7ab82416ac6725b78b2f6ce	2027-01-02 18:31:12.319035+00	\N
01a2d7ab8ccc628b4388b1ab17e1	01a2d7ab8c425d1c32296abd8b47	2027-01-02 18:31:13.979506+00	\N
01a2d7ab90d74827e328f7b83d5d	01a2d7ab8f42f44a220f1e1a181d	2027-01-02 18:31:14.963195+00	2027-01-02 18:31:15.853384+00
01a2d7ab9390045b9027c80dfc1e	01a2d7ab8f42f44a220f1e1a181d	2027-01-02 18:31:15.635427+00	2027-01-02 18:31:16.17208+00
01a2d7ab94e92112d5a7a9012de3	01a2d7ab8f42f44a220f1e1a181d	2027-01-02 18:31:15.970626+00	\N
\.

COPY untouched.clicks (id, page) FROM stdin;
1	home
\.

COPY untouched.lines (id, orders_id) FROM stdin;
1	11
2	3
\.

COPY untouched.orders (id, code, total) FROM stdin;
3	o3	3
4	o4	4
5	o5	5
6	o6	6
9	o9	9
10	o10	10
11	o11	11
12	o12	12
1	o1	-1
7	o7	-7
0	late	0
\.

COPY untouched.sales (id, day, note, amount, tags, seen) FROM stdin;
2	2010-03-02	\N	2.50	\N	infinity
4	2012-03-01	hot	4	{4}	\N
5	2013-03-01	é	5	\N	\N
1	2010-03-01	é	11.5	{1,2}	2010-03-01 08:00:00+00
3	2011-03-01		7	{}	\N
\.

COPY untouched.staff (id, salary, grade) FROM stdin;
1	31415926	junior
2	92718281	senior
\.

SELECT pg_catalog.setval('tierline.dropped_partitions_id_seq', 1, true);

SELECT pg_catalog.setval('tierline.orders_1e1a181d_written_number_seq', 100, true);

SELECT pg_catalog.setval('tierline.sales_076b0971_written_number_seq', 100, true);

SELECT pg_catalog.setval('tierline.staff_78b2f6ce_written_number_seq', 1, false);

ALTER TABLE ONLY shop.lines
    ADD CONSTRAINT lines_pkey PRIMARY KEY (id);

ALTER TABLE ONLY shop.orders_hot
    ADD CONSTRAINT orders_code_key UNIQUE (code);

ALTER TABLE ONLY shop.orders_hot
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);

ALTER TABLE ONLY shop.staff_hot
    ADD CONSTRAINT staff_pkey PRIMARY KEY (id);

ALTER TABLE ONLY tierline.bounds
    ADD CONSTRAINT bounds_pkey PRIMARY KEY (version, name);

ALTER TABLE ONLY tierline.captured_relations
    ADD CONSTRAINT captured_relations_pkey PRIMARY KEY (table_id, relation);

ALTER TABLE ONLY tierline.captures
    ADD CONSTRAINT captures_pkey PRIMARY KEY (table_id);

ALTER TABLE ONLY tierline.derived
    ADD CONSTRAINT derived_pkey PRIMARY KEY (schema_name, name);

ALTER TABLE ONLY tierline.dropped_partitions
    ADD CONSTRAINT dropped_partitions_pkey PRIMARY KEY (id);

ALTER TABLE ONLY tierline.format
    ADD CONSTRAINT format_pkey PRIMARY KEY (number);

ALTER TABLE ONLY tierline.orders_1e1a181d_keys
    ADD CONSTRAINT orders_1e1a181d_keys_pkey PRIMARY KEY (filter, bucket);

ALTER TABLE ONLY tierline.orders_1e1a181d_thawed
    ADD CONSTRAINT orders_1e1a181d_thawed_pkey PRIMARY KEY (k1);

ALTER TABLE ONLY tierline.parallel_views
    ADD CONSTRAINT parallel_views_pkey PRIMARY KEY (table_id, name);

ALTER TABLE ONLY tierline.partition_views
    ADD CONSTRAINT partition_views_pkey PRIMARY KEY (stored);

ALTER TABLE ONLY tierline.reclaimed
    ADD CONSTRAINT reclaimed_pkey PRIMARY KEY (chunk_id);

ALTER TABLE ONLY tierline.removals
    ADD CONSTRAINT removals_pkey PRIMARY KEY (table_id);

ALTER TABLE ONLY tierline.request_keys
    ADD CONSTRAINT request_keys_pkey PRIMARY KEY (single);

ALTER TABLE ONLY tierline.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY tierline.sales_076b0971_keys
    ADD CONSTRAINT sales_076b0971_keys_pkey PRIMARY KEY (filter, bucket);

ALTER TABLE ONLY tierline.sales_076b0971_thawed
    ADD CONSTRAINT sales_076b0971_thawed_pkey PRIMARY KEY (k1);

ALTER TABLE ONLY tierline.staff_78b2f6ce_keys
    ADD CONSTRAINT staff_78b2f6ce_keys_pkey PRIMARY KEY (filter, bucket);

ALTER TABLE ONLY tierline.staff_78b2f6ce_thawed
    ADD CONSTRAINT staff_78b2f6ce_thawed_pkey PRIMARY KEY (k1);

ALTER TABLE ONLY tierline.tables
    ADD CONSTRAINT tables_pkey PRIMARY KEY (id);

ALTER TABLE ONLY tierline.tables
    ADD CONSTRAINT tables_schema_name_table_name_key UNIQUE (schema_name, table_name);

ALTER TABLE ONLY tierline.versions
    ADD CONSTRAINT versions_pkey PRIMARY KEY (id);

ALTER TABLE ONLY untouched.lines
    ADD CONSTRAINT lines_pkey PRIMARY KEY (id);

ALTER TABLE ONLY untouched.orders
    ADD CONSTRAINT orders_code_key UNIQUE (code);

ALTER TABLE ONLY untouched.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);

CREATE INDEX staff_salary_idx ON shop.staff_hot USING btree (salary);

CREATE INDEX orders_1e1a181d_written_rare ON tierline.orders_1e1a181d_written USING btree (kind, k1) WHERE (kind <> 'w'::"char");

CREATE INDEX runs_schema_name_table_name_idx ON tierline.runs USING btree (schema_name, table_name);

CREATE INDEX sales_076b0971_written_rare ON tierline.sales_076b0971_written USING btree (kind, k1) WHERE (kind <> 'w'::"char");

CREATE INDEX staff_78b2f6ce_written_rare ON tierline.staff_78b2f6ce_written USING btree (kind, k1) WHERE (kind <> 'w'::"char");

CREATE TRIGGER tierline_find INSTEAD OF DELETE OR UPDATE ON shop.orders FOR EACH ROW EXECUTE FUNCTION tierline.orders_1e1a181d_view_find();

CREATE TRIGGER tierline_find INSTEAD OF DELETE OR UPDATE ON shop.sales FOR EACH ROW EXECUTE FUNCTION tierline.sales_076b0971_view_find();

CREATE TRIGGER tierline_find INSTEAD OF DELETE OR UPDATE ON shop.staff FOR EACH ROW EXECUTE FUNCTION tierline.staff_78b2f6ce_view_find();

CREATE TRIGGER tierline_mark_delete AFTER DELETE ON shop.orders_hot FOR EACH ROW WHEN ((old.id < 11)) EXECUTE FUNCTION tierline.orders_1e1a181d_on_delete();

ALTER TABLE shop.orders_hot ENABLE ALWAYS TRIGGER tierline_mark_delete;

CREATE TRIGGER tierline_mark_delete AFTER DELETE ON shop.sales_hot FOR EACH ROW WHEN ((old.day < '2012-01-01'::date)) EXECUTE FUNCTION tierline.sales_076b0971_on_delete();

ALTER TABLE shop.sales_hot ENABLE ALWAYS TRIGGER tierline_mark_delete;

CREATE TRIGGER tierline_mark_delete AFTER DELETE ON shop.staff_hot FOR EACH ROW EXECUTE FUNCTION tierline.staff_78b2f6ce_on_delete();

ALTER TABLE shop.staff_hot ENABLE ALWAYS TRIGGER tierline_mark_delete;

CREATE TRIGGER tierline_mark_insert AFTER INSERT ON shop.orders_hot FOR EACH ROW WHEN ((new.id < 11)) EXECUTE FUNCTION tierline.orders_1e1a181d_on_insert();

ALTER TABLE shop.orders_hot ENABLE ALWAYS TRIGGER tierline_mark_insert;

CREATE TRIGGER tierline_mark_insert AFTER INSERT ON shop.sales_hot FOR EACH ROW WHEN ((new.day < '2012-01-01'::date)) EXECUTE FUNCTION tierline.sales_076b0971_on_insert();

ALTER TABLE shop.sales_hot ENABLE ALWAYS TRIGGER tierline_mark_insert;

CREATE TRIGGER tierline_mark_insert AFTER INSERT ON shop.staff_hot FOR EACH ROW WHEN (((new.id > 100) IS NOT TRUE)) EXECUTE FUNCTION tierline.staff_78b2f6ce_on_insert();

ALTER TABLE shop.staff_hot ENABLE ALWAYS TRIGGER tierline_mark_insert;

CREATE TRIGGER tierline_mark_truncate BEFORE TRUNCATE ON shop.orders_hot FOR EACH STATEMENT EXECUTE FUNCTION tierline.orders_1e1a181d_on_truncate('01a2d7ab8f42f44a220f1e1a181d');

ALTER TABLE shop.orders_hot ENABLE ALWAYS TRIGGER tierline_mark_truncate;

CREATE TRIGGER tierline_mark_truncate BEFORE TRUNCATE ON shop.sales_076b0971_reclaimed1 FOR EACH STATEMENT EXECUTE FUNCTION tierline.sales_076b0971_on_truncate('01a2d7ab7150e6300326076b0971');

ALTER TABLE shop.sales_076b0971_reclaimed1 ENABLE ALWAYS TRIGGER tierline_mark_truncate;

CREATE TRIGGER tierline_mark_truncate BEFORE TRUNCATE ON shop.sales_hot FOR EACH STATEMENT EXECUTE FUNCTION tierline.sales_076b0971_on_truncate('01a2d7ab7150e6300326076b0971');

ALTER TABLE shop.sales_hot ENABLE ALWAYS TRIGGER tierline_mark_truncate;

CREATE TRIGGER tierline_mark_truncate BEFORE TRUNCATE ON shop.staff_hot FOR EACH STATEMENT EXECUTE FUNCTION tierline.staff_78b2f6ce_on_truncate('01a2d7ab82416ac6725b78b2f6ce');

ALTER TABLE shop.staff_hot ENABLE ALWAYS TRIGGER tierline_mark_truncate;

CREATE TRIGGER tierline_mark_truncate BEFORE TRUNCATE ON shop.y2011 FOR EACH STATEMENT EXECUTE FUNCTION tierline.sales_076b0971_on_truncate('01a2d7ab7150e6300326076b0971');

ALTER TABLE shop.y2011 ENABLE ALWAYS TRIGGER tierline_mark_truncate;

CREATE TRIGGER tierline_mark_update AFTER UPDATE ON shop.orders_hot FOR EACH ROW WHEN (((old.id < 11) OR (new.id < 11))) EXECUTE FUNCTION tierline.orders_1e1a181d_on_update();

ALTER TABLE shop.orders_hot ENABLE ALWAYS TRIGGER tierline_mark_update;

CREATE TRIGGER tierline_mark_update AFTER UPDATE ON shop.sales_hot FOR EACH ROW WHEN (((old.day < '2012-01-01'::date) OR (new.day < '2012-01-01'::date))) EXECUTE FUNCTION tierline.sales_076b0971_on_update();

ALTER TABLE shop.sales_hot ENABLE ALWAYS TRIGGER tierline_mark_update;

CREATE TRIGGER tierline_mark_update AFTER UPDATE ON shop.staff_hot FOR EACH ROW EXECUTE FUNCTION tierline.staff_78b2f6ce_on_update();

ALTER TABLE shop.staff_hot ENABLE ALWAYS TRIGGER tierline_mark_update;

CREATE TRIGGER tierline_write_delete INSTEAD OF DELETE ON shop.orders FOR EACH ROW EXECUTE FUNCTION tierline.orders_1e1a181d_view_delete();

CREATE TRIGGER tierline_write_delete INSTEAD OF DELETE ON shop.sales FOR EACH ROW EXECUTE FUNCTION tierline.sales_076b0971_view_delete();

CREATE TRIGGER tierline_write_delete INSTEAD OF DELETE ON shop.staff FOR EACH ROW EXECUTE FUNCTION tierline.staff_78b2f6ce_view_delete();

CREATE TRIGGER tierline_write_insert INSTEAD OF INSERT ON shop.orders FOR EACH ROW EXECUTE FUNCTION tierline.orders_1e1a181d_view_insert();

CREATE TRIGGER tierline_write_insert INSTEAD OF INSERT ON shop.sales FOR EACH ROW EXECUTE FUNCTION tierline.sales_076b0971_view_insert();

CREATE TRIGGER tierline_write_insert INSTEAD OF INSERT ON shop.staff FOR EACH ROW EXECUTE FUNCTION tierline.staff_78b2f6ce_view_insert();

CREATE TRIGGER tierline_write_update INSTEAD OF UPDATE ON shop.orders FOR EACH ROW EXECUTE FUNCTION tierline.orders_1e1a181d_view_update();

CREATE TRIGGER tierline_write_update INSTEAD OF UPDATE ON shop.sales FOR EACH ROW EXECUTE FUNCTION tierline.sales_076b0971_view_update();

CREATE TRIGGER tierline_write_update INSTEAD OF UPDATE ON shop.staff FOR EACH ROW EXECUTE FUNCTION tierline.staff_78b2f6ce_view_update();

CREATE TRIGGER "~tierline_1e1a181d_link_ff5ce08d" BEFORE INSERT OR UPDATE ON shop.lines FOR EACH ROW EXECUTE FUNCTION tierline.orders_1e1a181d_link_ff5ce08d();

ALTER TABLE shop.lines ENABLE ALWAYS TRIGGER "~tierline_1e1a181d_link_ff5ce08d";

CREATE TRIGGER "~tierline_thaw_delete" BEFORE DELETE ON shop.orders_hot FOR EACH ROW WHEN ((old.id < 7)) EXECUTE FUNCTION tierline.orders_1e1a181d_before_delete();

ALTER TABLE shop.orders_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_delete";

CREATE TRIGGER "~tierline_thaw_delete" BEFORE DELETE ON shop.sales_hot FOR EACH ROW WHEN ((old.day < '2011-01-01'::date)) EXECUTE FUNCTION tierline.sales_076b0971_before_delete();

ALTER TABLE shop.sales_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_delete";

CREATE TRIGGER "~tierline_thaw_delete" BEFORE DELETE ON shop.staff_hot FOR EACH ROW EXECUTE FUNCTION tierline.staff_78b2f6ce_before_delete();

ALTER TABLE shop.staff_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_delete";

CREATE TRIGGER "~tierline_thaw_insert" BEFORE INSERT ON shop.orders_hot FOR EACH ROW EXECUTE FUNCTION tierline.orders_1e1a181d_before_insert();

ALTER TABLE shop.orders_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_insert";

CREATE TRIGGER "~tierline_thaw_insert" BEFORE INSERT ON shop.sales_hot FOR EACH ROW WHEN ((new.day < '2011-01-01'::date)) EXECUTE FUNCTION tierline.sales_076b0971_before_insert();

ALTER TABLE shop.sales_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_insert";

CREATE TRIGGER "~tierline_thaw_insert" BEFORE INSERT ON shop.staff_hot FOR EACH ROW EXECUTE FUNCTION tierline.staff_78b2f6ce_before_insert();

ALTER TABLE shop.staff_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_insert";

CREATE TRIGGER "~tierline_thaw_update" BEFORE UPDATE ON shop.orders_hot FOR EACH ROW WHEN (((old.id < 7) OR (new.id < 7) OR (old.id IS DISTINCT FROM new.id) OR (NOT record_image_eq(ROW(old.code), ROW(new.code))))) EXECUTE FUNCTION tierline.orders_1e1a181d_before_update();

ALTER TABLE shop.orders_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_update";

CREATE TRIGGER "~tierline_thaw_update" BEFORE UPDATE ON shop.sales_hot FOR EACH ROW WHEN (((old.day < '2011-01-01'::date) OR (new.day < '2011-01-01'::date))) EXECUTE FUNCTION tierline.sales_076b0971_before_update();

ALTER TABLE shop.sales_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_update";

CREATE TRIGGER "~tierline_thaw_update" BEFORE UPDATE ON shop.staff_hot FOR EACH ROW WHEN ((true OR true OR (old.id IS DISTINCT FROM new.id))) EXECUTE FUNCTION tierline.staff_78b2f6ce_before_update();

ALTER TABLE shop.staff_hot ENABLE ALWAYS TRIGGER "~tierline_thaw_update";

ALTER TABLE ONLY shop.lines
    ADD CONSTRAINT lines_orders_id_fkey FOREIGN KEY (orders_id) REFERENCES shop.orders_hot(id) ON DELETE CASCADE;

ALTER TABLE ONLY tierline.bounds
    ADD CONSTRAINT bounds_table_id_fkey FOREIGN KEY (table_id) REFERENCES tierline.tables(id) ON DELETE CASCADE;

ALTER TABLE ONLY tierline.captured_relations
    ADD CONSTRAINT captured_relations_table_id_fkey FOREIGN KEY (table_id) REFERENCES tierline.captures(table_id) ON DELETE CASCADE;

ALTER TABLE ONLY tierline.captures
    ADD CONSTRAINT captures_table_id_fkey FOREIGN KEY (table_id) REFERENCES tierline.tables(id) ON DELETE CASCADE;

ALTER TABLE ONLY tierline.dropped_partitions
    ADD CONSTRAINT dropped_partitions_table_id_fkey FOREIGN KEY (table_id) REFERENCES tierline.tables(id) ON DELETE CASCADE;

ALTER TABLE ONLY tierline.parallel_views
    ADD CONSTRAINT parallel_views_table_id_fkey FOREIGN KEY (table_id) REFERENCES tierline.tables(id) ON DELETE CASCADE;

ALTER TABLE ONLY tierline.partition_views
    ADD CONSTRAINT partition_views_table_id_fkey FOREIGN KEY (table_id) REFERENCES tierline.tables(id) ON DELETE CASCADE;

ALTER TABLE ONLY tierline.reclaimed
    ADD CONSTRAINT reclaimed_table_id_fkey FOREIGN KEY (table_id) REFERENCES tierline.tables(id) ON DELETE CASCADE;

ALTER TABLE ONLY tierline.removals
    ADD CONSTRAINT removals_table_id_fkey FOREIGN KEY (table_id) REFERENCES tierline.tables(id) ON DELETE CASCADE;

ALTER TABLE ONLY untouched.lines
    ADD CONSTRAINT lines_orders_id_fkey FOREIGN KEY (orders_id) REFERENCES untouched.orders(id) ON DELETE CASCADE;

GRANT USAGE ON SCHEMA shop_h TO PUBLIC;

GRANT USAGE ON SCHEMA tierline TO PUBLIC;

REVOKE ALL ON FUNCTION tierline.coverage(wanted text) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.hold_rows(wanted text) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_before_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_before_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_before_update() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_emptied() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_find_1056482566(bigint) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_find_836975805(text) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_find_836975805_rows(text) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_hold() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_k1(shop.orders_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_k1_of(integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_kind(shop.orders_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_kind_of(integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_link_ff5ce08d() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_lock_row(anyelement, boolean, bigint) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_meet(shop.orders_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_meet_changed(shop.orders_hot, shop.orders_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_meet_changed_of(integer, text, integer, text) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_meet_of(integer, text) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_on_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_on_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_on_truncate() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_on_update() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_plain(shop.orders_hot, shop.orders_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_plain_of(integer, integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_token() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_view_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_view_find() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_view_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.orders_1e1a181d_view_update() FROM PUBLIC;

GRANT SELECT ON TABLE tierline.own_names TO PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_before_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_before_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_before_update() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_emptied() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_find_1605231530(date) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_hold() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_k1(shop.sales_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_k1_of(date) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_kind(shop.sales_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_kind_of(date) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_lock_row(anyelement, boolean, bigint) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_meet(shop.sales_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_meet_changed(shop.sales_hot, shop.sales_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_meet_changed_of() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_meet_of() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_on_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_on_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_on_truncate() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_on_update() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_plain(shop.sales_hot, shop.sales_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_plain_of(date, date) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_token() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_view_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_view_find() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_view_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.sales_076b0971_view_update() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_allows() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_before_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_before_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_before_update() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_emptied() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_find_1056482566(bigint) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_hold() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_k1(shop.staff_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_k1_of(integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_kind(shop.staff_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_kind_of(integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_lock_row(anyelement, boolean, bigint) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_meet(shop.staff_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_meet_changed(shop.staff_hot, shop.staff_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_meet_changed_of(integer, integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_meet_of(integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_on_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_on_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_on_truncate() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_on_update() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_plain(shop.staff_hot, shop.staff_hot) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_plain_of(integer, integer) FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_token() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_view_delete() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_view_find() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_view_insert() FROM PUBLIC;

REVOKE ALL ON FUNCTION tierline.staff_78b2f6ce_view_update() FROM PUBLIC;

GRANT SELECT ON TABLE shop_h.sales TO PUBLIC;

GRANT SELECT ON TABLE shop_h.ids TO PUBLIC;

GRANT SELECT ON TABLE shop_h.orders TO PUBLIC;

GRANT SELECT ON TABLE shop_h.sales_agg TO PUBLIC;

GRANT SELECT ON TABLE shop_h.staff TO PUBLIC;

GRANT SELECT ON TABLE tierline.channel_1597 TO tierline_handback;

GRANT SELECT ON TABLE tierline.channel_64 TO tierline_handback;

GRANT SELECT ON TABLE tierline.channel_8 TO tierline_handback;

GRANT SELECT ON TABLE tierline.clicks_6abd8b47_cold TO PUBLIC;

GRANT SELECT ON TABLE tierline.fragment_1597 TO PUBLIC;

GRANT SELECT ON TABLE tierline.fragment_64 TO PUBLIC;

GRANT SELECT ON TABLE tierline.fragment_8 TO PUBLIC;

GRANT SELECT ON TABLE tierline.hybrid_tables TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_changed TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_cold TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_copied TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_hot TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_kept TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_marks TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_newer TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_numbered TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_older TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_reclaimed TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_rows TO PUBLIC;

GRANT SELECT ON TABLE tierline.orders_1e1a181d_seen_keys TO PUBLIC;

GRANT SELECT ON TABLE tierline.readable_bounds TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_changed TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_cold TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_copied TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_hot TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_kept TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_marks TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_newer TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_numbered TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_older TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_reclaimed TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_rows TO PUBLIC;

GRANT SELECT ON TABLE tierline.sales_076b0971_seen_keys TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_changed TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_cold TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_copied TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_hot TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_kept TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_marks TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_newer TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_numbered TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_older TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_reclaimed TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_rows TO PUBLIC;

GRANT SELECT ON TABLE tierline.staff_78b2f6ce_seen_keys TO PUBLIC;

GRANT SELECT ON TABLE tierline.table_sources TO PUBLIC;

GRANT SELECT ON TABLE tierline.thaw_permits TO PUBLIC;

CREATE EVENT TRIGGER tierline_protection ON sql_drop
   EXECUTE FUNCTION tierline_protection.keep_hybrid_views();

ALTER EVENT TRIGGER tierline_protection ENABLE ALWAYS;

CREATE EVENT TRIGGER tierline_protection_alter ON ddl_command_end
   EXECUTE FUNCTION tierline_protection.keep_types();

ALTER EVENT TRIGGER tierline_protection_alter ENABLE ALWAYS;

CREATE EVENT TRIGGER tierline_protection_drop ON sql_drop
   EXECUTE FUNCTION tierline_protection.keep_types();

ALTER EVENT TRIGGER tierline_protection_drop ENABLE ALWAYS;

CREATE EVENT TRIGGER tierline_protection_heap ON ddl_command_end
         WHEN TAG IN ('ALTER TABLE', 'CREATE TABLE', 'CREATE INDEX', 'CREATE VIEW', 'ALTER VIEW')
   EXECUTE FUNCTION tierline_protection.keep_heaps();

ALTER EVENT TRIGGER tierline_protection_heap ENABLE ALWAYS;

CREATE EVENT TRIGGER tierline_protection_heap_drop ON sql_drop
         WHEN TAG IN ('DROP TABLE', 'DROP VIEW', 'DROP SCHEMA', 'DROP TRIGGER')
   EXECUTE FUNCTION tierline_protection.keep_heaps();

ALTER EVENT TRIGGER tierline_protection_heap_drop ENABLE ALWAYS;

CREATE EVENT TRIGGER tierline_protection_heap_start ON ddl_command_start
         WHEN TAG IN ('ALTER TABLE', 'CREATE TABLE', 'CREATE INDEX', 'DROP TABLE', 'DROP VIEW', 'DROP SCHEMA')
   EXECUTE FUNCTION tierline_protection.keep_heaps();

ALTER EVENT TRIGGER tierline_protection_heap_start ENABLE ALWAYS;

CREATE EVENT TRIGGER tierline_protection_heap_view ON ddl_command_end
         WHEN TAG IN ('CREATE TRIGGER', 'ALTER VIEW')
   EXECUTE FUNCTION tierline_protection.fire_always();

ALTER EVENT TRIGGER tierline_protection_heap_view ENABLE ALWAYS;

CREATE EVENT TRIGGER tierline_protection_own_name ON ddl_command_end
         WHEN TAG IN ('GRANT', 'REVOKE', 'ALTER TABLE', 'ALTER VIEW')
   EXECUTE FUNCTION tierline_protection.keep_own_names();

ALTER EVENT TRIGGER tierline_protection_own_name ENABLE ALWAYS;

CREATE EVENT TRIGGER tierline_protection_own_name_start ON ddl_command_start
         WHEN TAG IN ('GRANT', 'REVOKE')
   EXECUTE FUNCTION tierline_protection.keep_own_names();

ALTER EVENT TRIGGER tierline_protection_own_name_start ENABLE ALWAYS;

