import { displayTable } from "../../../../rewrite/quote.ts";
import { sameTable, type TableName } from "../../../../rewrite/types.ts";
import { UserError } from "../../../errors.ts";
import type { Reach } from "../../erasure.ts";
import { selectFromCatalog, TABLE_NAME } from "../catalog/catalog.ts";
import type { Database } from "../session/database.ts";
import { treeOf } from "../session/family.ts";
import { heapOf } from "../session/heap.ts";

/** SQL for the oids of the relations in the array $1, with their partitions and the tables that inherit from them. */
export const MEMBERS = `(SELECT unnest(${treeOf("unnest($1::regclass[])::oid")}) AS oid)`;

/** SQL for a relation's TableName. */
export const nameOf = (oid: string): string => `(
  SELECT json_build_object('schema', nspname, 'name', relname)
  FROM pg_class named JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE named.oid = ${oid})`;

export async function heapsOf(db: Database, tables: readonly TableName[]): Promise<string[]> {
  const heaps: string[] = [];
  for (const table of tables) heaps.push(await heapOf(db, table));
  return heaps;
}

const REFERRING_KEYS = `
  SELECT quote_ident(conname) AS name, ${nameOf("coalesce(pg_partition_root(conrelid), conrelid)")} AS child,
         CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT'
                          WHEN 'r' THEN 'RESTRICT' ELSE 'NO ACTION' END AS rule,
         has_table_privilege(confrelid, 'TRIGGER') AS "mayThaw"
  FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND confrelid IN ${MEMBERS} ORDER BY conname, conrelid`;

const TRIGGERS = `
  SELECT format('trigger %I on %s', tgname, tgrelid::regclass) FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
  WHERE tgrelid IN ${MEMBERS} AND tgtype & (8 | 16) <> 0 AND tgenabled IN ('O', 'A') AND NOT tgisinternal
    AND tgparentid = 0 AND pronamespace::regnamespace::text <> 'tierline'
  UNION SELECT format('rule %I on %s', rulename, ev_class::regclass) FROM pg_rewrite
  WHERE ev_class IN ${MEMBERS} AND ev_type IN ('2', '4') AND ev_enabled IN ('O', 'A') ORDER BY 1`;

const MATERIALIZED_VIEWS = `
  WITH RECURSIVE readers (oid) AS (
    SELECT * FROM ${MEMBERS} members
    UNION SELECT ev_class FROM readers JOIN pg_depend ON refobjid = readers.oid AND classid = 'pg_rewrite'::regclass
      JOIN pg_rewrite ON pg_rewrite.oid = objid)
  SELECT oid::regclass::text FROM readers JOIN pg_class USING (oid) WHERE relkind = 'm' ORDER BY 1`;

/** Gives the name under which Tierline knows a heap, which differs after a cutover or if it was renamed. */
async function ownNames(db: Database): Promise<(heap: TableName) => TableName> {
  const sql = `SELECT ${TABLE_NAME}, ${nameOf("source")} AS heap FROM tierline.tables`;
  const known = await selectFromCatalog<{ table: TableName; heap: TableName | null }>(db, sql);
  return (heap) => known.find((one) => one.heap && sameTable(one.heap, heap))?.table ?? heap;
}

/** A DELETE on a partition, or on the heap of a table that is cut over, would miss reclaimed rows. */
async function checkWhole(db: Database, table: TableName, ownName: (heap: TableName) => TableName): Promise<void> {
  const shown = displayTable(table);
  const [found] = await db.select<{ isTable: boolean; root: TableName }>(
    `SELECT relkind IN ('r', 'p') AND relnamespace::regnamespace::text !~ '^(pg_|tierline$|information_schema$)' AS "isTable",
            ${nameOf("coalesce(pg_partition_root(pg_class.oid), pg_class.oid)")} AS root
     FROM pg_class WHERE oid = to_regclass($1)`,
    [await heapOf(db, table)],
  );
  if (!found) throw new UserError(`Table ${shown} does not exist`, "Check its name, and the database in OFFLOAD_RDBMS");
  if (!found.isTable) throw new UserError(`${shown} is not one of the application's tables`, "Name such a table");
  const whole = ownName(found.root);
  if (!sameTable(whole, table))
    throw new UserError(`${shown} is only a part of ${displayTable(whole)}`, "Name that table");
}

export async function reachOf(db: Database, table: TableName): Promise<Reach> {
  const ownName = await ownNames(db);
  await checkWhole(db, table, ownName);
  const offloaded = await selectFromCatalog<{ table: TableName }>(db, `SELECT ${TABLE_NAME} FROM tierline.tables`);
  const [tables, keys] = [[table], [] as string[]];
  for (const parent of tables) {
    type Key = { name: string; child: TableName; rule: string; mayThaw: boolean };
    for (const { name, rule, mayThaw, ...key } of await db.select<Key>(REFERRING_KEYS, [[await heapOf(db, parent)]])) {
      const child = ownName(key.child);
      const label = `${displayTable(child)} refers to ${displayTable(parent)} by ${name}`;
      if (!mayThaw && offloaded.some((one) => sameTable(one.table, child))) {
        throw new UserError(
          `${label}, and this role cannot make that key cover the cold rows`,
          `Grant it TRIGGER on ${displayTable(parent)}`,
        );
      }
      keys.push(`${label}, ON DELETE ${rule}`);
      if (!tables.some((one) => sameTable(one, child))) tables.push(child);
    }
  }
  const heaps = [await heapsOf(db, tables)];
  const [triggers, materializedViews] = [await db.texts(TRIGGERS, heaps), await db.texts(MATERIALIZED_VIEWS, heaps)];
  return { tables, keys, triggers, materializedViews };
}
