// After a cutover, a GRANT or an ALTER TABLE that is sent straight to PostgreSQL reaches only the view with the table's
// name. These event triggers carry grants over to the heap and back, and refuse what would set the two apart. They run
// as whoever sent the statement, and know a pair by the cast between its row types and by their common owner.
export const OWN_NAME_TRIGGER = "tierline_protection_own_name";

export const PAIRS = `
  SELECT own.oid AS own, heap.oid AS heap FROM pg_cast
    JOIN pg_class own ON own.oid = (SELECT typrelid FROM pg_type WHERE oid = castsource) AND own.relkind = 'v'
    JOIN pg_class heap ON heap.oid = (SELECT typrelid FROM pg_type WHERE oid = casttarget) AND heap.relkind IN ('r', 'p')
  WHERE pg_cast.oid >= 16384 AND right(heap.relname, 4) = '_hot'
    AND EXISTS (SELECT FROM pg_rewrite JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = pg_rewrite.oid
                  JOIN pg_class beneath ON beneath.oid = refobjid
                WHERE ev_class = own.oid AND beneath.relnamespace = to_regnamespace('tierline') AND right(beneath.relname, 4) = '_all')`;

const grantsOf = (relation: string) => `(
  SELECT DISTINCT attname, grantee, privilege_type, is_grantable
  FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = ${relation}
        UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = ${relation} AND attnum > 0 AND NOT attisdropped
       ) lists (attname, list), aclexplode(list))`;

const digestOf = (relation: string) =>
  `(SELECT encode(sha256(convert_to(coalesce(array_agg(one ORDER BY one)::text, ''), 'UTF8')), 'hex') FROM ${grantsOf(relation)} one)`;

const eachGrant = (statement: string, has: string, lacks: string) => `
      FOR change IN
        SELECT format('${statement}', privilege_type, '(' || quote_ident(attname) || ')', target::regclass,
                      coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
        FROM (${grantsOf(has)} EXCEPT ${grantsOf(lacks)}) differing
      LOOP EXECUTE change; END LOOP;`;

export const OWN_NAME_PROTECTION = `DO $protection$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '${OWN_NAME_TRIGGER}') THEN
    DROP FUNCTION IF EXISTS tierline_protection.keep_own_names CASCADE;
  END IF;
  CREATE OR REPLACE FUNCTION tierline_protection.keep_own_names() RETURNS event_trigger LANGUAGE plpgsql
  SET search_path = pg_catalog, pg_temp SET jit = off AS $$
  DECLARE pair record; source oid; target oid; change text; earlier jsonb;
  BEGIN
    IF current_setting('tierline.dropping', true) = 'on' THEN RETURN; END IF;
    IF TG_EVENT = 'ddl_command_start' THEN
      PERFORM set_config('tierline.grants', coalesce(jsonb_object_agg(own, ${digestOf("own")}), '{}')::text, true) FROM (${PAIRS}) pairs;
      RETURN;
    ELSIF TG_TAG NOT IN ('GRANT', 'REVOKE') THEN
      FOR pair IN SELECT own::regclass FROM pg_event_trigger_ddl_commands() JOIN (${PAIRS}) pairs ON own = objid LOOP
        RAISE feature_not_supported USING MESSAGE = format('%s stands for a table that Tierline has cut over, and only its view would change', pair.own),
          HINT = 'Send the statement through Tierline''s gateway, or run tierline cutover --undo first.';
      END LOOP;
      RETURN;
    END IF;
    earlier := current_setting('tierline.grants');
    FOR pair IN SELECT *, earlier ->> own::text <> ${digestOf("own")} AS changed FROM (${PAIRS}) pairs
      WHERE ${digestOf("own")} <> ${digestOf("heap")}
        AND (SELECT count(DISTINCT relowner) = 1 AND bool_and(pg_has_role(relowner, 'USAGE')) FROM pg_class WHERE oid IN (own, heap))
    LOOP
      source := CASE WHEN pair.changed THEN pair.own ELSE pair.heap END;
      target := CASE WHEN pair.changed THEN pair.heap ELSE pair.own END;
      PERFORM set_config('tierline.dropping', 'on', true);${eachGrant("REVOKE %s %s ON %s FROM %s CASCADE", "target", "source")}${eachGrant("GRANT %s %s ON %s TO %s %s", "source", "target")}
      PERFORM set_config('tierline.dropping', '', true);
    END LOOP;
  END $$;
  IF EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '${OWN_NAME_TRIGGER}') THEN RETURN; END IF;
  CREATE EVENT TRIGGER ${OWN_NAME_TRIGGER}_start ON ddl_command_start WHEN TAG IN ('GRANT', 'REVOKE')
    EXECUTE FUNCTION tierline_protection.keep_own_names();
  CREATE EVENT TRIGGER ${OWN_NAME_TRIGGER} ON ddl_command_end WHEN TAG IN ('GRANT', 'REVOKE', 'ALTER TABLE', 'ALTER VIEW')
    EXECUTE FUNCTION tierline_protection.keep_own_names();
  ALTER EVENT TRIGGER ${OWN_NAME_TRIGGER}_start ENABLE ALWAYS;
  ALTER EVENT TRIGGER ${OWN_NAME_TRIGGER} ENABLE ALWAYS;
END $protection$;`;
