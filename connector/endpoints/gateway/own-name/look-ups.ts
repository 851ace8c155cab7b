// A query for one row by its primary key looks in the heap first, and reads the view only if the row is not there. The
// view is then not even planned for a hot row, and the connector is not needed whatever the key's bounds are.
import type { Node, RangeVar } from "libpg-query";
import type { Edit } from "../../../../rewrite/postgres/parse.ts";
import { relationsFrom } from "../../../../rewrite/postgres/relations.ts";
import { aliasOf, bodyOf, conjunctsOf, findAll, namesOf } from "../../../../rewrite/postgres/syntax.ts";
import { quoteName, quotePostgresText, quoteTable } from "../../../../rewrite/quote.ts";
import { heapName, replaceRelation } from "./edits.ts";
import { type Facts, mayReadHeap, ownTable } from "./facts.ts";
import { lockViews, nameCheck } from "./guards.ts";
import { pinnedValue } from "./keys.ts";

/** Gives no edits unless every table in the statement that is cut over is read by its key. */
export function lookUpEdits(statement: Node, bytes: Buffer, relations: readonly RangeVar[], facts: Facts): Edit[] {
  const select = bodyOf(statement, "SelectStmt");
  if (!select?.whereClause || select.lockingClause || select.intoClause) return [];
  const [from, conditions] = [relationsFrom(select.fromClause), conjunctsOf(select.whereClause)];
  const references = findAll(statement, "ColumnRef").map(({ fields }) => namesOf(fields));
  const edits: Edit[] = [];
  for (const relation of relations) {
    const table = ownTable(facts, relation);
    if (!table) continue;
    const [key, more] = table.primaryKey;
    // A subquery's whole row has no type, and its columns cannot be qualified by a schema.
    const needsRelation = references.some((names) => names.length > 2 || names.join() === aliasOf(relation));
    const isSuited =
      key && !more && table.isWritable && mayReadHeap(table) && from.includes(relation) && !needsRelation;
    const value = isSuited && pinnedValue({ relation, table, conditions }, key);
    if (!value || findAll(statement, "RangeTableSample").length > 0) return [];
    const inHeap = [`${quoteName(key)} = ${value}`, ...nameCheck(relation, table)].join(" AND ");
    const elsewhere = `tierline.find_row(NULL::${quoteTable(table.table)}, ${quotePostgresText(key)}, ${value})`;
    const row = `SELECT * FROM ${heapName(table)} WHERE ${inHeap} UNION ALL SELECT * FROM ${elsewhere} LIMIT 1`;
    edits.push(replaceRelation(bytes, relation, `(${lockViews([table], facts)} ${row})`));
  }
  return edits;
}
