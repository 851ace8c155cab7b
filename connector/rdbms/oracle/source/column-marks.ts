// Oracle gives a column no lasting id. But a grant on a column follows a rename and disappears with a drop, so each
// offloaded column gets one as a mark. The marks and their order reveal swapped names, and a name that was used again.
import { quoteName, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { asOwnerOf, type Database, named, type Statement } from "../session/database.ts";
import { hybridSchema } from "../session/names.ts";

/** SQL for the marked columns of a table, in order. */
export const markedQuery = (owner: string, name: string): string => `SELECT c.column_name AS marked
    FROM SYS.dba_col_privs p JOIN SYS.dba_tab_cols c
      ON c.owner = p.owner AND c.table_name = p.table_name AND c.column_name = p.column_name
    WHERE p.owner = ${owner} AND p.table_name = ${name} AND p.grantor = p.owner AND p.grantee = p.owner || '_H'
      AND p.privilege = 'REFERENCES' ORDER BY c.column_id`;

export const markedColumns = (db: Database, table: TableName): Promise<string[]> =>
  db.texts(markedQuery(":owner", ":name"), named(table));

/** Ends each name in a version's list of columns. No Oracle name can contain this character. */
export const NAME_END = '"';

export function markStatements(table: TableName, names: readonly string[]): Statement[] {
  const [columns, to] = [names.map(quoteName).join(", "), quoteName(hybridSchema(table.schema))];
  return names.length > 0 ? [asOwnerOf(table, `GRANT REFERENCES (${columns}) ON ${quoteTable(table)} TO ${to}`)] : [];
}
