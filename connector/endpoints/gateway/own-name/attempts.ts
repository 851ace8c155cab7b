// Most statements of an application read or write one hot row by its primary key. If the heap has that row, no reclaimed
// row can matter, so the statement is first tried on the heap alone, where it costs what it does on the untouched table.
import type { Node, RangeVar } from "libpg-query";
import { applyEdits, tokensOf } from "../../../../rewrite/postgres/parse.ts";
import { isComment } from "../../../../rewrite/postgres/relations.ts";
import { aliasOf, bodyOf, conjunctsOf, findAll, namesOf } from "../../../../rewrite/postgres/syntax.ts";
import { heapName, insertAt, replaceRelation } from "./edits.ts";
import { type Facts, functionOf, mayReadHeap, type OwnTable, ownTable } from "./facts.ts";
import { lockAsWritten, lockViews, meansTable } from "./guards.ts";
import { pinnedColumns } from "./keys.ts";

/** Whether the statement gives no row, and has no effect, unless it finds a row of the table. */
function isIdleWithoutRow(statement: Node, table: OwnTable, facts: Facts): boolean {
  const [select, calls] = [bodyOf(statement, "SelectStmt"), findAll(statement, "FuncCall")];
  // Any call in a query may be of an aggregate.
  if (select) return calls.length === 0 && !select.groupClause && !select.havingClause && !select.intoClause;
  return !table.actsWithoutRows && calls.every((call) => !functionOf(facts, call).isVolatile);
}

/** The statement on the heap alone, if it is right whenever it finds a row, and can be run again otherwise. */
export function attemptOf(statement: Node, sql: string, relations: readonly RangeVar[], facts: Facts) {
  const select = bodyOf(statement, "SelectStmt");
  const { whereClause, withClause } =
    select ?? bodyOf(statement, "UpdateStmt") ?? bodyOf(statement, "DeleteStmt") ?? {};
  const [relation, another] = relations;
  const table = ownTable(facts, relation);
  if (!relation || another || !table?.isWritable || !whereClause || withClause) return undefined;
  if (select && !(mayReadHeap(table) && select.fromClause?.every((item) => "RangeVar" in item))) return undefined;
  const { single } = pinnedColumns({ relation, table, conditions: conjunctsOf(whereClause) });
  const isByKey = table.primaryKey.length > 0 && table.primaryKey.every((column) => single.has(column));
  const needsOwnName = findAll(statement, "ColumnRef").some(
    ({ fields }) => namesOf(fields).length > 2 || namesOf(fields).join() === aliasOf(relation),
  );
  if (!isByKey || needsOwnName || !isIdleWithoutRow(statement, table, facts)) return undefined;
  if (findAll(statement, "SubLink").length > 0) return undefined;

  const tokens = tokensOf(sql).filter((token) => !isComment(token));
  const firstColumn = Math.min(...findAll(whereClause, "ColumnRef").map(({ location = 0 }) => location));
  const where = tokens.findLast(({ text, start }) => start < firstColumn && /^where$/i.test(text));
  if (!where || tokens[0]?.text === "(") return undefined;
  // A check in the statement's condition costs as much again as the lock, unless it is planned only once.
  const isCheckedByLock = table.isOwnName && !facts.isPrepared && !relation.schemaname;
  const lock = isCheckedByLock ? lockAsWritten(relation, table, facts) : lockViews([table], facts);
  return applyEdits(sql, [
    insertAt(tokens[0]?.start ?? 0, `${lock} `),
    replaceRelation(Buffer.from(sql), relation, heapName(table)),
    ...(relation.schemaname || isCheckedByLock ? [] : [insertAt(where.end, ` ${meansTable(relation, table)} AND `)]),
  ]);
}
