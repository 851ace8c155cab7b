// Tries every constraint on the rows that a recall would bring back, so that the user can resolve all conflicts in one go.
import { quoteName } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import type { Batch } from "../../../rows/batch.ts";
import type { Selection } from "../../source.ts";
import { ROOM_FOR_MARKS } from "../changes/change-set.ts";
import { unchangedCondition } from "../changes/removal.ts";
import { selectionCondition } from "../session/conditions.ts";
import { columnList } from "../session/declare.ts";
import { loadTemporary } from "../source/copy.ts";
import type { Table } from "../source/describe.ts";
import { openStage, STAGE } from "../source/snapshot.ts";
import { keyColumns } from "./consequences.ts";

const MOST_EXAMPLES = 100;

/** Each of these gives a constraint's description, and a query of `recalled` and `whole` for the values that break it. */
const UNIQUE_KEYS = `
  SELECT format('unique key %I (%s)', relname, key) AS label,
         format('SELECT ROW(%1$s) FROM whole WHERE %2$s AND (%3$s) GROUP BY %1$s HAVING count(*) > 1', key,
                CASE WHEN indnullsnotdistinct THEN 'true' ELSE format('num_nulls(%s) = 0', key) END,
                coalesce(pg_get_expr(indpred, indrelid), 'true')) AS query, NULL AS first
  FROM pg_index JOIN pg_class ON oid = indexrelid,
    LATERAL (SELECT string_agg(pg_get_indexdef(indexrelid, place, true), ', ' ORDER BY place)
             FROM generate_series(1, indnkeyatts) place) parts (key)
  WHERE indrelid = $1::regclass AND indisunique`;

/**
 * An insert thaws the parents that it refers to, unless they are read-only. So a parent that the heap lacks is looked for
 * among its table's reclaimed rows. That needs the connector, and is left until the query `first` has found such a one.
 */
const FOREIGN_KEYS = `
  SELECT format('foreign key %I (%s)%s', conname, own, remark), format('SELECT ROW(%s) FROM (%s %s) orphans', own, absent, narrowing),
         CASE WHEN narrowing IS NOT NULL THEN absent END
  FROM pg_constraint, LATERAL ${keyColumns("conrelid", "conkey")} parts (own), LATERAL ${keyColumns("confrelid", "confkey")} referred (theirs),
    format('(SELECT %1$s FROM recalled WHERE num_nulls(%1$s) = 0 EXCEPT SELECT %2$s FROM %3$s)',
           own, theirs, CASE WHEN confrelid = conrelid THEN 'whole' ELSE confrelid::regclass::text END) absent
    LEFT JOIN LATERAL (
      SELECT format('%s SELECT %s FROM %I.%I', operation, theirs, schema_name || '_h', table_name),
             CASE operation WHEN 'INTERSECT' THEN format(', until %I.%I is recalled,', schema_name, table_name) END
      FROM tierline.tables, unnest('{EXCEPT, INTERSECT}'::text[]) operation
      WHERE source = confrelid AND id IN (SELECT table_id FROM tierline.reclaimed) AND (operation = 'EXCEPT' OR guarded IS NOT NULL)
    ) reclaimed (narrowing, remark) ON true
  WHERE conrelid = $1::regclass AND contype = 'f' AND conparentid = 0 AND convalidated`;

const CHECKS = `
  SELECT format('check %I (%s)', conname, own),
         format('SELECT DISTINCT ROW(%s)::text FROM recalled WHERE NOT (%s)', own, pg_get_expr(conbin, conrelid)), NULL
  FROM pg_constraint, LATERAL ${keyColumns("conrelid", "conkey")} parts (own)
  WHERE conrelid = $1::regclass AND contype = 'c' AND convalidated`;

/** Describes each constraint that the rows would break, with the values that break it. */
export async function findConflicts(
  table: Table,
  selections: readonly Selection[],
  columns: readonly Column[],
  batches: AsyncIterable<Batch>,
): Promise<string[]> {
  const { db, sql } = table;
  const tests = await db.select<{ label: string; query: string; first: string | null }>(
    `${[UNIQUE_KEYS, FOREIGN_KEYS, CHECKS].join(" UNION ALL ")} ORDER BY 1`,
    [sql],
  );
  // The files hold these source rows too, and would seem to collide with them.
  const isInFiles = `(${selections.map(selectionCondition).join(" OR ")}) AND ${await unchangedCondition(table)}`;
  const list = columnList(columns);
  const rows = `recalled AS (TABLE ${STAGE}),
    whole AS (SELECT ${list} FROM ${sql} WHERE (${isInFiles}) IS NOT TRUE UNION ALL TABLE ${STAGE})`;
  const { session } = await openStage(table, (other) => loadTemporary(other, STAGE, columns, batches));
  const conflicts: string[] = [];
  try {
    await session.transaction(async () => {
      // The user's functions in checks and indexes may count on the usual search path.
      await session.run(`${ROOM_FOR_MARKS}; SET LOCAL search_path TO DEFAULT`);
      for (const { label, query, first } of tests) {
        if (first && !(await session.holds(`EXISTS (WITH ${rows} SELECT FROM ${first} absent)`))) continue;
        const found = await session.select<{ value: string; total: number }>(`WITH ${rows}
          SELECT value::text, count(*) OVER () AS total FROM (${query}) found (value) ORDER BY found.value LIMIT ${MOST_EXAMPLES}`);
        const more = (found[0]?.total ?? 0) - found.length;
        const values = found.map(({ value }) => value).join(", ") + (more > 0 ? ` and ${more} more` : "");
        if (found.length > 0) conflicts.push(`${label} at ${values}`);
      }
      for (const { name } of table.columns.filter(({ nullable }) => !nullable)) {
        const nulls = await session.text(`SELECT count(*) FROM ${STAGE} WHERE num_nulls(${quoteName(name)}) > 0`);
        if (nulls !== "0") conflicts.push(`NOT NULL on ${quoteName(name)} in ${nulls} of the rows`);
      }
    });
    return conflicts;
  } finally {
    await session.close();
  }
}
