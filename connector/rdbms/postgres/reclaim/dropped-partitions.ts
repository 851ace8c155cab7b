import { displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { UserError } from "../../../errors.ts";
import { isInstalled } from "../catalog/catalog.ts";
import { ownerOf, stripPrivileges } from "../session/grants.ts";
import { placeholderMark, placeholderName } from "../session/names.ts";
import type { Table } from "../source/describe.ts";
import { forgetPartition } from "../source/guard.ts";
import { type PartitionFacts, rangeOf } from "../source/partitions.ts";
import { renameTypes } from "../types/conditions.ts";
import { readTypeRenames } from "../types/renamed.ts";
import { createPartition, type PartitionDefinition, readDefinition, recreatableAmong } from "./partition-definition.ts";

const LIST = "FOR VALUES IN (";

/** Gives the SQL names of the leaves that can be dropped. No placeholder can cover a default or hash partition. */
export async function droppableAmong({ db }: Table, leaves: readonly PartitionFacts[]): Promise<Set<string>> {
  const bounded = leaves.filter(({ bound }) => bound.startsWith(LIST) || rangeOf(bound) !== undefined);
  const names = bounded.map(({ name }) => quoteTable(name));
  return new Set(await recreatableAmong(db, names));
}

export async function readDropped(table: Table): Promise<PartitionDefinition[]> {
  const { db, tableId } = table;
  if (!(await isInstalled(db))) return [];
  const sql = "SELECT definition FROM tierline.dropped_partitions WHERE table_id = $1 ORDER BY id";
  const renames = await readTypeRenames(db, table);
  const dropped = await db.parsed<PartitionDefinition>(sql, [tableId]);
  return dropped.map((partition) => ({ ...partition, constraint: renameTypes(partition.constraint, renames) }));
}

/** Merges partition bounds into the fewest that cover the same values. */
function mergeBounds(bounds: readonly string[]): string[] {
  const values = bounds.filter((bound) => bound.startsWith(LIST)).map((bound) => bound.slice(LIST.length, -1));
  if (values.length > 0) return [`${LIST}${values.join(", ")})`];
  const ends = new Map(bounds.flatMap((bound) => rangeOf(bound) ?? []).map(({ from, to }) => [from, to]));
  const continued = new Set(ends.values());
  const lastEnd = (from: string): string => {
    let end = from;
    for (let next = ends.get(end); next !== undefined; next = ends.get(end)) end = next;
    return end;
  };
  return [...ends.keys()]
    .filter((from) => !continued.has(from))
    .map((from) => `FOR VALUES FROM (${from}) TO (${lastEnd(from)})`);
}

/**
 * Changes a parent's partitions, then covers the dropped ranges with empty ones. Without those, a write there would
 * fail for want of a partition, and not with the guard's error and remedy.
 */
async function withPlaceholders(table: Table, parent: string, change: () => Promise<void>): Promise<void> {
  const { db } = table;
  const placeholders = await db.select<TableName>(
    `SELECT nspname AS schema, relname AS name
     FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
     WHERE inhparent = $1::regclass AND strpos(relname, $2) > 0`,
    [parent, placeholderMark(table)],
  );
  const dropped = await db.texts(
    "SELECT definition->>'bound' FROM tierline.dropped_partitions WHERE table_id = $1 AND definition->>'parent' = $2 ORDER BY id",
    [table.tableId, parent],
  );
  await db.run(`LOCK ONLY ${table.sql}, ONLY ${parent}`);
  for (const name of placeholders) {
    await db.run(`LOCK ${quoteTable(name)}`);
    if (await db.holds(`EXISTS (SELECT FROM ${quoteTable(name)})`)) {
      throw new UserError(`${displayTable(name)} holds rows that were written past the guard`, "Move them elsewhere");
    }
    await db.run(`DROP TABLE ${quoteTable(name)}`);
  }
  await change();
  if (await db.holds("partdefid <> 0 FROM pg_partitioned_table WHERE partrelid = $1::regclass", [parent])) return;
  const owner = await ownerOf(db, parent);
  let number = 1;
  for (const bound of mergeBounds(dropped)) {
    while (await db.exists(quoteTable(placeholderName(table, number)))) number++;
    const placeholder = quoteTable(placeholderName(table, number));
    await db.run(`
      CREATE TABLE ${placeholder} PARTITION OF ${parent} ${bound}; ALTER TABLE ${placeholder} OWNER TO ${owner};
      COMMENT ON TABLE ${placeholder} IS 'Stands in for partitions that tierline reclaim dropped'`);
    await stripPrivileges(db, placeholder);
  }
}

/** Drops a partition within the caller's transaction, and saves its definition for a recall. */
export async function dropPartition(table: Table, facts: PartitionFacts): Promise<void> {
  const { db } = table;
  const insert = "INSERT INTO tierline.dropped_partitions (table_id, definition) VALUES ($1, $2)";
  await db.run(insert, [table.tableId, await readDefinition(db, facts)]);
  await forgetPartition(table, facts.name);
  await withPlaceholders(table, facts.parent, () => db.run(`DROP TABLE ${quoteTable(facts.name)}`));
}

export const restorePartition = (table: Table, name: TableName): Promise<void> =>
  table.db.transaction(async () => {
    const [text = ""] = await table.db.texts(
      "DELETE FROM tierline.dropped_partitions WHERE table_id = $1 AND definition->'name' = $2 RETURNING definition",
      [table.tableId, name],
    );
    const definition = JSON.parse(text) as PartitionDefinition;
    await withPlaceholders(table, definition.parent, () => createPartition(table.db, definition));
  });
