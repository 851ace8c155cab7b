// PostgreSQL computes a generated column again for each row that comes back. If a function in its expression has been
// replaced, that gives another value than the row had.

import { displayName, displayTable, quoteName } from "../../../../rewrite/quote.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import { coldCondition } from "../session/conditions.ts";
import { FAMILY } from "../session/family.ts";
import type { Relation, Table } from "../source/describe.ts";

/** Finds the generated columns that call a replaceable function. Built-in ones leave no row in pg_depend. */
const replaceableColumns = ({ db, sql }: Relation) =>
  db.select<{ name: string; expression: string }>(
    `SELECT attname AS name, format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod)) AS expression
     FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
     WHERE attrelid = $1::regclass AND attgenerated = 's' AND EXISTS (
       SELECT FROM pg_depend
       WHERE (classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid OR (classid, objid, objsubid) = ('pg_class'::regclass, attrelid, attnum))
         AND refclassid = ANY ('{pg_proc,pg_operator,pg_ts_config,pg_ts_dict}'::regclass[]))
     ORDER BY attnum`,
    [sql],
  );

const maySuspend = ({ db }: Relation): Promise<boolean> => db.holds("has_table_privilege('pg_attribute', 'UPDATE')");

const dropExpression = ({ table }: Table, name: string): string =>
  `ALTER TABLE ${displayTable(table)} ALTER ${displayName(name)} DROP EXPRESSION`;

/** The columns that a recall by this role would compute again, perhaps by another function. */
const recomputedColumns = async (table: Table) => ((await maySuspend(table)) ? [] : replaceableColumns(table));

/** Gives advice for a recall that changed the values of these columns, if their expressions can be the cause. */
export async function generationRemedy(table: Table, differing: readonly string[]): Promise<string | undefined> {
  const column = (await recomputedColumns(table)).find(({ name }) => differing.includes(name));
  return (
    column &&
    `A function that generates ${displayName(column.name)} may have been replaced. Put the old one back for the recall, or recall as a superuser, or run ${dropExpression(table, column.name)}`
  );
}

/** Describes each generated column whose cold values a recall by this role could not bring back. */
export async function staleGeneratedColumns(table: Table, cold: ColdRows): Promise<string[]> {
  const { db, sql } = table;
  const stale: string[] = [];
  for (const { name, expression } of await recomputedColumns(table)) {
    const differs = `ROW(${quoteName(name)})::record *<> ROW(${expression})::record`;
    const isStale = await db.transaction(async () => {
      // The user's function may count on the usual search path.
      await db.run("SET LOCAL search_path TO DEFAULT");
      return db.holds(`EXISTS (SELECT FROM ${sql} WHERE (${coldCondition(cold)}) AND ${differs})`);
    });
    if (isStale) {
      stale.push(
        `generated column ${displayName(name)} has values that its expression no longer gives, which only a superuser could recall (${dropExpression(table, name)} keeps them)`,
      );
    }
  }
  return stale;
}

/**
 * Runs `insert` while generated columns accept given values, and passes it their names. No statement suspends an
 * expression, so pg_attribute is changed and changed back within the caller's transaction, unseen by others.
 */
export async function withoutGeneration(
  table: Table,
  insert: (given: readonly string[]) => Promise<void>,
): Promise<void> {
  const { db, sql } = table;
  const names = (await maySuspend(table)) ? (await replaceableColumns(table)).map(({ name }) => name) : [];
  if (names.length === 0) return insert([]);
  const mark = `UPDATE pg_attribute SET attgenerated = $3 WHERE attrelid IN ${FAMILY} AND attname = ANY ($2)`;
  await db.holdOffMaintenance(sql);
  await db.run(mark, [sql, names, ""]);
  await insert(names);
  await db.run(mark, [sql, names, "s"]);
}
