import type { Database } from "./database.ts";

/** SQL for the role that a row of aclexplode, named `acl`, grants to. */
const GRANTEE = "CASE acl.grantee WHEN 0 THEN 'PUBLIC' ELSE acl.grantee::regrole::text END";

/** Takes back whatever ALTER DEFAULT PRIVILEGES gave to others on a new relation, named in SQL. */
export async function stripPrivileges(db: Database, relation: string): Promise<void> {
  await db.runEach(
    `SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', oid::regclass, ${GRANTEE})
     FROM pg_class, aclexplode(relacl) acl WHERE oid = $1::regclass AND acl.grantee <> relowner`,
    [relation],
  );
}

export interface Grant {
  readonly privilege: string;
  readonly column: string | null;
  /** The role's name as SQL, or PUBLIC. */
  readonly grantee: string;
  readonly grantable: boolean;
}

/** Lists every grant on a relation and its columns, including the owner's. */
export const grantsOn = (db: Database, relation: string): Promise<Grant[]> =>
  db.select(
    `SELECT privilege_type AS privilege, attname AS column, ${GRANTEE} AS grantee, is_grantable AS grantable
     FROM (SELECT NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = $1::regclass
           UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = $1::regclass AND NOT attisdropped
          ) lists (attname, list), aclexplode(list) acl`,
    [relation],
  );

/** Applies saved grants to a relation, skipping those whose role or column no longer exists. */
export async function regrant(db: Database, relation: string, grants: readonly Grant[]): Promise<void> {
  await db.runEach(
    `SELECT format('GRANT %s %s ON %s TO %s %s', privilege, '(' || quote_ident("column") || ')', $1::regclass, grantee,
                   CASE WHEN grantable THEN 'WITH GRANT OPTION' END)
     FROM json_to_recordset($2) AS given (privilege text, "column" text, grantee text, grantable boolean)
     WHERE (grantee = 'PUBLIC' OR to_regrole(grantee) IS NOT NULL)
       AND ("column" IS NULL OR "column" IN (SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass))`,
    [relation, JSON.stringify(grants)],
  );
}

/** The role that owns a relation. Both are named in SQL. */
export const ownerOf = (db: Database, relation: string): Promise<string | undefined> =>
  db.text("SELECT relowner::regrole FROM pg_class WHERE oid = $1::regclass", [relation]);
