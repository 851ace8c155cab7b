// What rewritten statements use, whichever tables they read. All of it is open to every role, and shows none of them a row.
import { CHANNEL_WIDTHS } from "../session/names.ts";

/** Names one statement of one session. A permit is good for that statement alone, so it cannot outlive a REVOKE. */
export const READER = "pg_backend_pid() || ' ' || extract(epoch FROM statement_timestamp())";

export const FIXED_TEXT_FORMS = `
  SET search_path = pg_catalog, pg_temp SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET TimeZone = 'UTC'
  SET extra_float_digits = 3 SET bytea_output = 'hex'`;

function channel(width: number): string {
  const columns = Array.from({ length: width }, (_, index) => `c${index + 1}`);
  // The view states the reader itself, so a caller cannot.
  return `
    CREATE FOREIGN TABLE tierline.requests_${width}
      (request text, reader text, estimate text, ${columns.map((column) => `${column} text`).join(", ")})
      SERVER tierline OPTIONS (schema_name 'tierline', table_name 'channel');
    CREATE VIEW tierline.fragment_${width} AS
      SELECT request, estimate, ${columns.join(", ")} FROM tierline.requests_${width} WHERE reader = (SELECT ${READER})`;
}

export const GATEWAY_OBJECTS = `
  ${CHANNEL_WIDTHS.map(channel).join(";")};

  CREATE TABLE tierline.ticket_key (key text NOT NULL);
  INSERT INTO tierline.ticket_key VALUES (gen_random_uuid()::text || gen_random_uuid());

  CREATE VIEW tierline.hybrid_tables AS
    SELECT id, schema_name, table_name, version,
           (SELECT sum((checksum->>'rows')::int8) FROM tierline.reclaimed WHERE table_id = id) AS reclaimed_rows
    FROM tierline.tables WHERE version IS NOT NULL`;

/** Format 3 adds the heap, which a cutover renames. */
export const HYBRID_TABLES_WITH_SOURCE = `
  CREATE OR REPLACE VIEW tierline.hybrid_tables AS
    SELECT id, schema_name, table_name, version,
           (SELECT sum((checksum->>'rows')::int8) FROM tierline.reclaimed WHERE table_id = id) AS reclaimed_rows, source
    FROM tierline.tables WHERE version IS NOT NULL`;

/** Those that every role may read. */
export const GATEWAY_RELATIONS = [
  "tierline.hybrid_tables",
  ...CHANNEL_WIDTHS.map((width) => `tierline.fragment_${width}`),
];

export const GATEWAY_FUNCTIONS = `
  -- A value as SQL that reads back the same, whatever the caller's settings.
  CREATE OR REPLACE FUNCTION tierline.literal(value anyelement) RETURNS text
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_TEXT_FORMS} AS $$
  DECLARE collated text;
  BEGIN
    IF pg_typeof(value) = ANY ('{text,varchar,bpchar,text[],varchar[],bpchar[]}'::regtype[]) THEN
      collated := ' COLLATE ' || nullif(pg_collation_for(value), '"default"');
    END IF;
    RETURN format('%L::%s%s', value, format_type(pg_typeof(value), -1), collated);
  END $$;

  -- All that decides what a statement's names mean to the caller. It is a function so that its plan is kept.
  CREATE OR REPLACE FUNCTION tierline.meanings(relations regclass[], functions name[], operators name[], path name[]) RETURNS json
  LANGUAGE plpgsql STABLE ${FIXED_TEXT_FORMS} SET plan_cache_mode = force_generic_plan SET jit = off AS $$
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
        SELECT json_build_array(proname, bool_or(provolatile = 'v'), bool_or(prokind = 'a'), bool_or(prokind = 'f'), bool_or(proretset), max(oid) >= 16384)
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

  GRANT EXECUTE ON FUNCTION tierline.literal, tierline.meanings TO PUBLIC`;

/** The names of the hybrid views, those under a table's own name among them, and of the views that stand on them. */
export const HYBRID_NAMES = `
  WITH RECURSIVE reading(oid, hybrid, reclaimed) AS (
    SELECT pg_class.oid, true, reclaimed_rows > 0
    FROM tierline.hybrid_tables, unnest(ARRAY[schema_name || '_h', schema_name]) place
      JOIN pg_namespace ON nspname = place::name JOIN pg_class ON relnamespace = pg_namespace.oid
    WHERE relname = table_name::name AND relkind = 'v'
    UNION
    SELECT ev_class, false, false FROM reading JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = reading.oid
      JOIN pg_rewrite ON classid = 'pg_rewrite'::regclass AND pg_rewrite.oid = objid AND ev_class <> reading.oid)
  SELECT relname AS name, hybrid, reclaimed FROM reading JOIN pg_class USING (oid) WHERE relkind = 'v'`;
