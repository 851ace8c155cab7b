// Oracle gives a column no lasting id. But a grant on a column follows it through a rename and goes when it is dropped,
// so one marks each offloaded column. With their order, that tells swapped names and a name that was used again.
import { quoteName, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { named } from "../catalog/catalog.ts";
import type { Database, Statement } from "../session/database.ts";
import { hybridSchema } from "../session/names.ts";

/** SQL for the marked columns of a table, in order. */
export const markedQuery = (owner: string, name: string): string => `SELECT c.column_name AS marked
    FROM SYS.dba_col_privs p JOIN SYS.dba_tab_cols c
      ON c.owner = p.owner AND c.table_name = p.table_name AND c.column_name = p.column_name
    WHERE p.owner = ${owner} AND p.table_name = ${name} AND p.grantor = p.owner AND p.grantee = p.owner || '_H'
      AND p.privilege = 'REFERENCES' ORDER BY c.column_id`;

export const markedColumns = (db: Database, table: TableName): Promise<string[]> =>
  db.texts(markedQuery(":owner", ":name"), named(table));

/** Ends each name in a version's list of columns. No name can hold it. */
export const NAME_END = '"';

export function markStatements(table: TableName, names: readonly string[]): Statement[] {
  const [columns, to] = [names.map(quoteName).join(", "), quoteName(hybridSchema(table.schema))];
  const sql = `GRANT REFERENCES (${columns}) ON ${quoteTable(table)} TO ${to}`;
  return names.length > 0 ? [{ as: table.schema, sql }] : [];
}
