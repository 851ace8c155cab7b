// A gate must name columns, and a view cannot know which of them a query uses. Only grants on the view itself tell columns
// apart, so where the source has column grants they are copied, and each query checks that the copies still hold.

import { quoteName, quoteTable, quoteText } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { Database } from "../session/database.ts";
import { type Grant, grantsOn, ownerOf, regrant } from "../session/grants.ts";
import { hybridName } from "../session/names.ts";

// Every copy is checked, and not only the caller's: a view or a cursor is checked against another role than the one
// that this function sees.
export const GRANTED_FUNCTION = `
  CREATE OR REPLACE FUNCTION tierline.granted(source regclass, hybrid text) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
  BEGIN
    IF has_table_privilege(source, 'SELECT') THEN RETURN true; END IF;
    IF NOT has_any_column_privilege(source, 'SELECT') THEN
      RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', source);
    ELSIF EXISTS (
      SELECT FROM pg_class JOIN pg_attribute ON attrelid = oid AND attnum > 0,
        LATERAL (SELECT * FROM aclexplode(relacl) UNION ALL SELECT * FROM aclexplode(attacl)) acl
      WHERE oid = hybrid::regclass AND privilege_type = 'SELECT' AND NOT has_column_privilege(grantee, source, attname, 'SELECT')
    ) THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('permission denied: %s has a grant that has been revoked on %s', hybrid, source),
        HINT = format('An administrator can revoke it there too, or run tierline schema-sync -t %s -x.', source);
    END IF;
    RETURN true;
  END $$;
  GRANT EXECUTE ON FUNCTION tierline.granted TO PUBLIC`;

const TO_ALL: Grant = { privilege: "SELECT", column: null, grantee: "PUBLIC", grantable: false };

const selectGrants = async (db: Database, relation: TableName): Promise<Grant[]> =>
  (await grantsOn(db, quoteTable(relation))).filter(({ privilege }) => privilege === "SELECT");

export const hasColumnGrants = async (db: Database, table: TableName): Promise<boolean> =>
  (await selectGrants(db, table)).some(({ column }) => column !== null);

/** What stands in the hybrid view in place of the gate. */
export const columnGrantsCheck = (table: TableName): string =>
  `tierline.granted(${[table, hybridName(table)].map((name) => quoteText(quoteTable(name))).join(", ")})`;

const without = (grants: readonly Grant[], others: readonly Grant[]): Grant[] =>
  grants.filter(({ column, grantee }) => !others.some((other) => other.column === column && other.grantee === grantee));

async function differences(db: Database, table: TableName): Promise<{ extra: Grant[]; missing: Grant[] }> {
  const view = hybridName(table);
  const owner = await ownerOf(db, quoteTable(view));
  const ofOthers = async (relation: TableName) =>
    (await selectGrants(db, relation)).flatMap((grant) =>
      grant.grantee === owner ? [] : { ...grant, grantable: false },
    );
  const wanted = (await hasColumnGrants(db, table)) ? await ofOthers(table) : [TO_ALL];
  const present = await ofOthers(view);
  return { extra: without(present, wanted), missing: without(wanted, present) };
}

export async function areGrantsStale(db: Database, table: TableName): Promise<boolean> {
  const { extra, missing } = await differences(db, table);
  return extra.length + missing.length > 0;
}

/** Gives the hybrid view to all, or to just those whom the source's grants name. Within the switch's transaction. */
export async function followGrants(db: Database, table: TableName): Promise<void> {
  const view = quoteTable(hybridName(table));
  for (const { column, grantee } of (await differences(db, table)).extra) {
    await db.run(`REVOKE SELECT ${column === null ? "" : `(${quoteName(column)})`} ON ${view} FROM ${grantee} CASCADE`);
  }
  // Asked anew, since revoking the whole view has taken that role's columns too.
  const { missing } = await differences(db, table);
  await regrant(db, view, missing);
}
