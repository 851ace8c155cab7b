// What the gateway's translations call. All of it is open to every role, and shows no more than PostgreSQL's catalogs do.
import { setTimeout as sleep } from "node:timers/promises";
import type { OwnNameList } from "../../hybrid.ts";
import { readFormat } from "../catalog/catalog.ts";
import { refuseBlindWrite } from "../changes/blind-writes.ts";
import { FIRST_USER_OID } from "../changes/owner-rights.ts";
import { SCHEMA_COMMENT } from "../hybrid/hybrid-schema.ts";
import type { Database } from "../session/database.ts";
import { treeOf } from "../session/family.ts";
import type { Owner } from "../session/names.ts";
import { IS_OWN_TRIGGER } from "../source/guard.ts";
import { keyedTable } from "./keys.ts";

/** The first catalog format that has these objects. */
const FIRST_FORMAT = 3;

const FIXED_PATH = "SET search_path = pg_catalog, pg_temp";

export const OWN_NAME_OBJECTS = `
  CREATE VIEW tierline.own_names AS
    SELECT id, schema_name::name COLLATE "C" AS schema, own.relname AS name, own.oid AS view, heap.oid AS heap, heap.relname AS heap_name
    FROM tierline.tables JOIN pg_class heap ON heap.oid = source
      JOIN pg_class own ON own.relname = table_name::name COLLATE "C" AND own.relnamespace = heap.relnamespace AND own.relkind = 'v';
  CREATE VIEW tierline.table_sources AS SELECT id, schema_name, table_name, source, guarded IS NULL AS writable FROM tierline.tables;
  CREATE TYPE tierline.nothing AS ()`;

/** PostgreSQL's functions that take or give a table's name. Each has a namesake here that knows of cutovers. */
const NAMESAKES: Record<string, readonly [signature: string, result: string, call: string][]> = {
  to_regclass: [["text", "regclass", "tierline.regclass(to_regclass($1))"]],
  pg_get_serial_sequence: [["text, text", "text", "pg_get_serial_sequence(tierline.regclass($1::regclass)::text, $2)"]],
  pg_relation_size: [
    ["regclass", "bigint", "pg_relation_size(tierline.regclass($1))"],
    ["regclass, text", "bigint", "pg_relation_size(tierline.regclass($1), $2)"],
  ],
  ...Object.fromEntries(
    ["pg_table_size", "pg_indexes_size", "pg_total_relation_size"].map((name) => [
      name,
      [["regclass", "bigint", `${name}(tierline.regclass($1))`]],
    ]),
  ),
  ...Object.fromEntries(
    Object.entries({ constraint: ["boolean"], trigger: ["boolean"], index: ["integer", "boolean"] }).map(
      ([kind, more]) => [
        `pg_get_${kind}def`,
        [["oid"], ["oid", ...more]].map((types) => [
          types.join(", "),
          "text",
          `tierline.in_own_names(pg_get_${kind}def(${types.map((_, index) => `$${index + 1}`)}))`,
        ]),
      ],
    ),
  ),
};

export const NAMING_FUNCTIONS = Object.keys(NAMESAKES);

const namesakes = Object.entries(NAMESAKES).flatMap(([name, forms]) =>
  forms.map(
    ([signature, result, call]) => `
      CREATE OR REPLACE FUNCTION tierline.${name}(${signature}) RETURNS ${result} LANGUAGE sql STABLE STRICT RETURN ${call};
      GRANT EXECUTE ON FUNCTION tierline.${name}(${signature}) TO PUBLIC`,
  ),
);

/** SQL that is true if a write to the heap can fire a rule, a statement's trigger, or a trigger that may skip its row. */
const actsWithoutRows = (heap: string) => `(
  EXISTS (SELECT FROM pg_rewrite WHERE ev_class = ${heap})
  OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (${treeOf(heap)})
               AND tgtype & (8 | 16) <> 0 AND tgtype & 3 <> 1 AND NOT ${IS_OWN_TRIGGER}))`;

const isRepacking = (tree: string) =>
  `EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (${tree}) AND tgname = 'repack_trigger')`;

const functionOf = (name: string, id: string, role: string) =>
  `to_regproc(format('tierline.%I', tierline.helper_name(${name}, ${id}, '${role}')))`;

export const OWN_NAME_FUNCTIONS = `
  CREATE OR REPLACE FUNCTION tierline.describe_name(relation regclass) RETURNS json
  LANGUAGE plpgsql STRICT ${FIXED_PATH} SET plan_cache_mode = force_generic_plan SET jit = off SET DateStyle = 'ISO' AS $$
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
      AND ${functionOf("table_name", "id", "view_find")} IS NOT NULL;
    IF NOT FOUND THEN RETURN NULL; END IF;
    RETURN json_build_object(
      'kind', 'own', 'oid', relation::oid, 'isOwnName', address[1] = named.schema,
      'isWritable', named.writable, 'actsWithoutRows', ${actsWithoutRows("named.heap")}, 'isRepacking', ${isRepacking(treeOf("named.heap"))},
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
          pg_get_function_arguments(${functionOf("named.name", "named.id", "thaw")}),
          '((?:"[^"]*")+|[^ ",]+) (?:"[^"]*"|[^",])+', 'g') parameters (parts)),
      'uniqueKeys', (
        SELECT coalesce(json_object_agg(relname, ARRAY(SELECT pg_get_indexdef(indexrelid, place, false) FROM generate_series(1, indnkeyatts) place)), '{}')
        FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = named.heap AND indisunique),
      ${keyedTable("named.heap")});
  END $$;

  -- Locks whatever a name means to the caller, so that it keeps that meaning. PREPARE takes the lock, and needs no right.
  CREATE OR REPLACE FUNCTION tierline.hold_name(name text) RETURNS regclass LANGUAGE plpgsql AS $$
  BEGIN
    EXECUTE pg_catalog.format('PREPARE "tierline: hold" AS SELECT FROM %s; DEALLOCATE "tierline: hold"', name);
    RETURN pg_catalog.to_regclass(name);
  EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name THEN RETURN NULL;
  END $$;

  -- The first argument only gives the view's row type.
  CREATE OR REPLACE FUNCTION tierline.find_row(view anyelement, key name, value anycompatible) RETURNS SETOF anyelement
  LANGUAGE plpgsql STABLE ROWS 1 AS $$
  BEGIN
    RETURN QUERY EXECUTE pg_catalog.format('SELECT * FROM %s WHERE %I = $1', pg_catalog.pg_typeof(view), key) USING value;
  END $$;

  -- The same name as helperName gives in the program. A cast to name cuts a text at a whole character.
  CREATE OR REPLACE FUNCTION tierline.helper_name(table_name name, id text, role text) RETURNS name LANGUAGE sql IMMUTABLE
  RETURN (substr((repeat('_', length(role) + 10) || table_name)::name, length(role) + 11) || '_' || right(id, 8) || '_' || role)::name;

  CREATE OR REPLACE FUNCTION tierline.still_in(relation regclass, schema name) RETURNS boolean LANGUAGE plpgsql STABLE ${FIXED_PATH} AS $$
  BEGIN
    IF (SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE pg_class.oid = relation)
       IN (schema, schema || '_h') THEN RETURN true; END IF;
    RAISE serialization_failure USING
      MESSAGE = format('could not serialize access: the name has come to mean %s since the gateway looked it up', relation),
      HINT = 'Retry the transaction. Change the search path with SET, and not within a function.';
  END $$;

  CREATE OR REPLACE FUNCTION tierline.none_missed(missed boolean) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
  BEGIN
    IF NOT missed THEN RETURN true; END IF;
    RAISE serialization_failure USING
      MESSAGE = 'could not serialize access: the statement takes reclaimed rows that it did not take a moment ago',
      HINT = 'Retry the transaction. If a subquery has LIMIT, give it an ORDER BY that leaves no ties.';
  END $$;

  -- The gateway's write reaches the heap itself, and only its thaw reads a view.
  CREATE OR REPLACE FUNCTION tierline.check_blind_write(heap regclass, command "char") RETURNS boolean LANGUAGE plpgsql STABLE ${FIXED_PATH} AS $$
  BEGIN
    IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = heap AND tgname = '~tierline_thaw_insert') THEN ${refuseBlindWrite("heap", "command")}
    END IF;
    RETURN true;
  END $$;

  -- A row lock passes the policies for UPDATE too, which its candidates have not. Null stands for any table.
  CREATE OR REPLACE FUNCTION tierline.may_lock_fewer(heap regclass) RETURNS boolean LANGUAGE plpgsql STABLE ${FIXED_PATH} AS $$
  BEGIN
    RETURN EXISTS (SELECT FROM pg_policy WHERE polrelid = coalesce(heap, polrelid) AND polcmd IN ('r', 'w') AND tierline.policy_applies(polrelid, polname));
  END $$;

  -- Thaws candidates in their order until enough are back. Another transaction's thaw counts as its lock on the row.
  CREATE OR REPLACE FUNCTION tierline.thaw_first(thaw regproc, candidates jsonb, wanted bigint, waiting text) RETURNS bigint
  LANGUAGE plpgsql ${FIXED_PATH} AS $$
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
  END $$;

  CREATE OR REPLACE FUNCTION tierline.regclass(relation pg_catalog.regclass) RETURNS pg_catalog.regclass LANGUAGE sql STABLE STRICT
  RETURN coalesce((SELECT heap FROM tierline.own_names WHERE view = relation), relation::oid);

  CREATE OR REPLACE FUNCTION tierline.own_name_of(relation regclass) RETURNS regclass LANGUAGE sql STABLE STRICT
  RETURN coalesce((SELECT view FROM tierline.own_names WHERE heap = relation), relation::oid);

  CREATE OR REPLACE FUNCTION tierline.in_own_names(definition text) RETURNS text LANGUAGE plpgsql STABLE STRICT ${FIXED_PATH} AS $$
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

  ${namesakes.join(";")};
  GRANT EXECUTE ON FUNCTION tierline.describe_name, tierline.hold_name, tierline.find_row, tierline.helper_name, tierline.still_in, tierline.none_missed,
    tierline.check_blind_write, tierline.may_lock_fewer, tierline.thaw_first, tierline.regclass, tierline.own_name_of, tierline.in_own_names TO PUBLIC`;

const listIn = (parameter: string) => `pg_catalog.json_array_elements_text(${parameter}::pg_catalog.json)`;

const functionsWhere = (condition: string) => `pg_catalog.to_json(ARRAY(
  SELECT proname FROM pg_catalog.pg_proc
  WHERE ${condition} AND proname OPERATOR(pg_catalog.=) ANY (ARRAY(SELECT ${listIn("$2")}::pg_catalog.name))))`;

/**
 * Describes the relations in the JSON list $1 as the session finds them. From the functions in $2 it picks the volatile
 * ones, and those that are not built in.
 */
export const describeNames = (holds: boolean): string => `
  SELECT pg_catalog.to_json(ARRAY(SELECT tierline.describe_name(${holds ? "tierline.hold_name" : "pg_catalog.to_regclass"}(${listIn("$1")})))),
         ${functionsWhere("provolatile OPERATOR(pg_catalog.=) 'v'")}, ${functionsWhere(`oid OPERATOR(pg_catalog.>=) '${FIRST_USER_OID}'`)}`;

/**
 * Where the search path starts with a hybrid schema, gives the first that is not one. Without such a schema it gives no row,
 * as the client could not find an object that was made off its path.
 */
export const CREATION_SCHEMA = `
  WITH path AS (
    SELECT name, place, pg_catalog.obj_description(oid, 'pg_namespace') IS NOT DISTINCT FROM '${SCHEMA_COMMENT}' AS hybrid
    FROM pg_catalog.unnest(pg_catalog.current_schemas(false)) WITH ORDINALITY path (name, place)
      JOIN pg_catalog.pg_namespace ON nspname = name)
  SELECT name::pg_catalog.text FROM path WHERE NOT hybrid AND (SELECT hybrid FROM path WHERE place = 1) ORDER BY place LIMIT 1`;

// The numbers of a table's files tell of a repack that has come and gone between two readings.
const CUT_OVER_TABLES = `
  SELECT name, heap_name AS "heapName", repacking AS "isRepacking", concat(view, ' ', version, ${actsWithoutRows("heap")}, repacking, files) AS version
  FROM tierline.own_names JOIN tierline.tables USING (id), LATERAL (
    SELECT ${isRepacking("tree")}, (SELECT sum(relfilenode::int8) FROM pg_class WHERE oid = ANY (tree))
    FROM (SELECT ${treeOf("heap")} OFFSET 0) trees (tree) OFFSET 0) state (repacking, files)
  ORDER BY id`;

/** How long a gateway trusts the list that `readOwnNames` gives. */
export const OWN_NAMES_LIFE_MS = 250;

const movingKey = (tableId: string) => `hashtextextended('tierline renames ' || ${tableId}, 0)`;

export async function readOwnNames(db: Database): Promise<OwnNameList> {
  const format = (await readFormat(db)) ?? 0;
  if (format < FIRST_FORMAT) return { tables: [], moving: [], hasHybridSchemas: format > 0 };
  // In this order, a change of names shows in one list or the other.
  const moving = await db.texts(
    `SELECT table_name FROM tierline.tables WHERE NOT pg_try_advisory_xact_lock_shared(${movingKey("id")})`,
  );
  return { tables: await db.select(CUT_OVER_TABLES), moving, hasHybridSchemas: true };
}

/** Runs a change of the table's names once every gateway expects it, and so looks the name up for each statement. */
export async function whileMoving(db: Database, { tableId }: Owner, work: () => Promise<void>): Promise<void> {
  await db.run(`SELECT pg_advisory_lock(${movingKey("$1")})`, [tableId]);
  try {
    // The second half is for statements that passed a gateway just before its list expired.
    await sleep(2 * OWN_NAMES_LIFE_MS);
    await work();
  } finally {
    await db.run(`SELECT pg_advisory_unlock(${movingKey("$1")})`, [tableId]).catch(() => {});
  }
}
