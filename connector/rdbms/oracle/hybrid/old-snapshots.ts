import { quoteName, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { BY_NAME, named } from "../catalog/catalog.ts";
import { asOwnerOf, type Database, type Statement } from "../session/database.ts";

/**
 * Without the hybrid view, nothing would tell a transaction from before the recall that it sees only some rows. Oracle
 * does not list such readers, but fails them with ORA-01466 once the table has gained a constraint.
 */
export async function fenceStatements(db: Database, table: TableName): Promise<Statement[]> {
  const reclaimed = await db.rows(
    `SELECT chunk_id FROM reclaim_ledger WHERE ROWNUM = 1 AND table_id IN (
       SELECT id FROM hybrid_tables JOIN dba_tables t USING (owner) ${BY_NAME} AND t.table_name = name)`,
    named(table),
  );
  if (reclaimed.length === 0) return [];
  const alter = (action: string) => asOwnerOf(table, `ALTER TABLE ${quoteTable(table)} ${action}`);
  const constraint = `CONSTRAINT ${quoteName(`${table.name}_RECALLED`)}`;
  const unfence = alter(`DROP ${constraint}`);
  return [
    // Oracle records a table's time of change only to the second, so the change must fall in a later one.
    { as: db.admin, sql: "BEGIN SYS.DBMS_LOCK.SLEEP(1); END;" },
    { ...unfence, declinable: /^ORA-02443$/ },
    alter(`ADD ${constraint} CHECK (1 = 1) ENABLE NOVALIDATE`),
    unfence,
  ];
}
