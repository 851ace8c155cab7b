import { quoteTable } from "../../../../rewrite/quote.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import type { Consequences } from "../../reclaim.ts";
import { unkeptConstraints } from "../changes/cold-keys.ts";
import { readCapture } from "../changes/objects.ts";
import { coldCondition, columnsIn } from "../session/conditions.ts";
import { FAMILY } from "../session/family.ts";
import { hybridName } from "../session/names.ts";
import type { Relation, Table } from "../source/describe.ts";
import { IS_OWN_TRIGGER, IS_REPACK_TRIGGER } from "../source/guard.ts";
import { unmutable } from "./muted-triggers.ts";

type IncomingKey = Record<"label" | "from" | "own" | "referenced" | "target", string> & { cascades: boolean };

export const keyColumns = (relation: string, numbers: string) => `(
  SELECT string_agg(quote_ident(attname), ', ' ORDER BY array_position(${numbers}, attnum))
  FROM pg_attribute WHERE attrelid = ${relation} AND attnum = ANY (${numbers}))`;

export const incomingKeys = ({ db, sql }: Relation): Promise<IncomingKey[]> =>
  db.select(
    `SELECT format('foreign key %I on %s', conname, conrelid::regclass) AS label, confdeltype NOT IN ('a', 'r') AS cascades,
            conrelid::regclass AS from, ${keyColumns("conrelid", "conkey")} AS own,
            confrelid::regclass AS target, ${keyColumns("confrelid", "confkey")} AS referenced
     FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND confrelid IN ${FAMILY} ORDER BY 1`,
    [sql],
  );

const deleteSideEffects = ({ db, sql }: Relation): Promise<string[]> =>
  db.texts(
    `SELECT format('trigger %I on %s would fire', tgname, tgrelid::regclass) FROM pg_trigger
     WHERE tgrelid IN ${FAMILY} AND tgtype & (8 | 32) <> 0 AND tgenabled IN ('O', 'A') AND NOT tgisinternal
       AND NOT ${IS_OWN_TRIGGER} AND NOT ${IS_REPACK_TRIGGER}
       AND NOT EXISTS (SELECT FROM pg_trigger above WHERE oid = pg_trigger.tgparentid AND tgenabled <> 'D')
     UNION SELECT format('rule %I on %s would rewrite them', rulename, ev_class::regclass) FROM pg_rewrite
     WHERE ev_class IN ${FAMILY} AND ev_type = '4' AND ev_enabled IN ('O', 'A')
     ORDER BY 1`,
    [sql],
  );

const publications = ({ db, sql }: Relation): Promise<string[]> =>
  db.texts(
    `SELECT DISTINCT format('publication %I would send them to its subscribers', pubname)
     FROM pg_publication_tables JOIN pg_publication USING (pubname)
     WHERE (pubdelete OR pubtruncate) AND format('%I.%I', schemaname, tablename)::regclass IN ${FAMILY}
     ORDER BY 1`,
    [sql],
  );

/**
 * Lists the constraints that stop covering reclaimed rows. A unique key with every column that decides coldness is not
 * among them, because the guard refuses any duplicate of a cold row.
 */
async function weakerKeys({ db, sql }: Relation, cold: ColdRows): Promise<string[]> {
  const named = (await Promise.all(cold.predicates.map(columnsIn))).flat();
  const deciding = cold.boundary ? [cold.boundary.column, ...named] : named;
  return db.texts(
    `SELECT format('%s %s on %s', CASE WHEN indisprimary THEN 'primary key' WHEN indisunique THEN 'unique key' ELSE 'exclusion constraint' END,
                   quote_ident(relname), indrelid::regclass)
     FROM pg_index JOIN pg_class ON oid = indexrelid
     WHERE indrelid IN ${FAMILY} AND NOT relispartition AND cardinality($2::name[]) > 0 AND (indisexclusion OR indisunique
       AND NOT $2::name[] <@ ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey[:indnkeyatts - 1])))
     UNION SELECT format('foreign key %I on %s', conname, conrelid::regclass) FROM pg_constraint
     WHERE contype = 'f' AND conparentid = 0 AND (conrelid IN ${FAMILY} OR confrelid IN ${FAMILY})
     ORDER BY 1`,
    [sql, deciding],
  );
}

/** PostgreSQL records what views and SQL-body functions read. Other functions are found by the name in their text. */
const readers = ({ db, sql, table }: Table): Promise<string[]> =>
  db.texts(
    `WITH RECURSIVE views (oid) AS (
       SELECT * FROM ${FAMILY} family
       UNION SELECT ev_class FROM views JOIN pg_depend ON refobjid = views.oid AND classid = 'pg_rewrite'::regclass
         JOIN pg_rewrite ON pg_rewrite.oid = objid JOIN pg_class ON pg_class.oid = ev_class
       WHERE relnamespace <> 'tierline'::regnamespace AND ev_class IS DISTINCT FROM to_regclass($2)
         AND NOT EXISTS (SELECT FROM pg_depend reads JOIN pg_class used ON used.oid = reads.refobjid
                         WHERE reads.objid = pg_rewrite.oid AND used.relnamespace = 'tierline'::regnamespace))
     SELECT format('%s %s', CASE relkind WHEN 'm' THEN 'materialized view' ELSE 'view' END, oid::regclass)
     FROM views JOIN pg_class USING (oid) WHERE relkind IN ('v', 'm')
     UNION SELECT format('function %s', oid::regprocedure) FROM pg_proc
     WHERE pronamespace NOT IN (SELECT oid FROM pg_namespace WHERE nspname IN ('pg_catalog', 'information_schema', 'tierline', 'tierline_protection'))
       AND (oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND refobjid IN (SELECT oid FROM views))
            OR prosrc ~* $3)
     ORDER BY 1`,
    [sql, quoteTable(hybridName(table)), `(?<!\\w|_h"?\\."?)${table.name.replace(/[^\p{L}\p{N}]/gu, "\\$&")}(?!\\w)`],
  );

export async function consequencesOf(
  table: Table,
  cold: ColdRows,
  prospect?: { writable: boolean },
): Promise<Consequences> {
  const reading = prospect ? [] : await readers(table);
  // Thaws keep a writable table's keys, and its triggers are muted.
  if (prospect?.writable ?? (await readCapture(table.db, table))) {
    const obstacles = [...(await unmutable(table)), ...(await publications(table))];
    return { obstacles, weakerConstraints: await unkeptConstraints(table), readers: reading };
  }
  const obstacles = [...(await publications(table)), ...(await deleteSideEffects(table))];
  for (const { label, cascades, from, own, target, referenced } of await incomingKeys(table)) {
    const inUse = `EXISTS (SELECT FROM ${from} WHERE (${own}) IN (SELECT ${referenced} FROM ${target} WHERE ${coldCondition(cold)}))`;
    if (cascades) obstacles.push(`${label} would cascade`);
    else if (!prospect && (await table.db.holds(inUse))) obstacles.push(`${label} has rows that refer to cold rows`);
  }
  return { obstacles, weakerConstraints: await weakerKeys(table, cold), readers: reading };
}
