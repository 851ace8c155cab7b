// What a statement that goes to a heap must do for the view that it no longer names.
import type { RangeVar } from "libpg-query";
import { nameAsWritten } from "../../../../rewrite/postgres/relations.ts";
import { quotePostgresText, quoteTable } from "../../../../rewrite/quote.ts";
import { type Facts, type OwnTable, ownTable } from "./facts.ts";

/**
 * A WITH query that is never run. It locks each view ahead of its heap, as readers and migrations do. To expand a view
 * costs as much as a look-up by key, so a statement that runs once only has the parser see it: `.*` of a type without
 * columns leaves nothing behind. A prepared statement must keep the view, to lock it again for each run.
 */
const lockQuery = (from: string, { isPrepared }: Facts): string =>
  `WITH "tierline lock" AS (SELECT ${isPrepared ? `FROM ${from}` : `(SELECT NULL::tierline.nothing FROM ${from}).*`})`;

export const lockViews = (tables: readonly OwnTable[], facts: Facts): string =>
  lockQuery([...new Set(tables.map(({ table }) => quoteTable(table)))].join(", "), facts);

/** Locks the view by the name as it is written. The parser refuses the condition if that has come to mean another relation. */
export const lockAsWritten = (relation: RangeVar, { table }: OwnTable, facts: Facts): string =>
  lockQuery(`${nameAsWritten(relation)} WHERE ${quoteTable(table)}.* IS NULL`, facts);

const regclassOf = (relation: RangeVar) => `${quotePostgresText(nameAsWritten(relation))}::pg_catalog.regclass`;

/** SQL that is true while a name means the relation that it was found to mean. */
export const meansTable = (relation: RangeVar, { oid }: OwnTable): string => `${regclassOf(relation)} = '${oid}'`;

/** A function may have changed the search path unseen, so a name without a schema is checked as the statement runs. */
export function nameCheck(relation: RangeVar, table: OwnTable): string[] {
  const isStillIn = `tierline.still_in(${regclassOf(relation)}, ${quotePostgresText(table.table.schema)})`;
  return relation.schemaname ? [] : [`(${meansTable(relation, table)} OR ${isStillIn})`];
}

/** The view's own check, which fails a snapshot that pg_repack has overtaken. */
const repackCheck = ({ tableId, isRepacking }: OwnTable): string[] =>
  isRepacking
    ? [`(SELECT tierline.visible(version) FROM tierline.hybrid_tables WHERE id = ${quotePostgresText(tableId)})`]
    : [];

/** Has the first of the statements before, or one of its own, lock the views and make their checks. */
export function withGuard(before: readonly string[], relations: readonly RangeVar[], facts: Facts): readonly string[] {
  const named = relations.flatMap((relation) => {
    const table = ownTable(facts, relation);
    return table ? { table, checks: [...nameCheck(relation, table), ...repackCheck(table)] } : [];
  });
  if (named.length === 0) return before;
  const [first = "SELECT true", ...others] = before;
  const values = [...named.flatMap(({ checks }) => checks), first.slice("SELECT ".length)].join(", ");
  return [
    `${lockViews(
      named.map(({ table }) => table),
      facts,
    )} SELECT ${values}`,
    ...others,
  ];
}
