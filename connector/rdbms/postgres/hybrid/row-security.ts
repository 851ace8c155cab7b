// Row-level security. PostgreSQL applies the policies to the heap's rows itself, through a view that runs with the
// reader's rights. The files' rows pass a security barrier with a copy of them. Every other view of the table refuses
// a reader to whom policies apply, and so the gateway leaves that reader's statements as they are.
import { quoteTable, quoteText } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { newId } from "../../../catalog/data-folder.ts";
import type { Offloaded } from "../../../catalog/manifest.ts";
import type { Database } from "../session/database.ts";
import { columnList } from "../session/declare.ts";
import { stripPrivileges } from "../session/grants.ts";
import type { Published, Security } from "../session/heap.ts";
import { foreignTable, helper, type Owner, SCHEMA } from "../session/names.ts";
import type { Attachment } from "./attachments.ts";
import { hasColumnGrants } from "./column-grants.ts";
import { filesQuery } from "./hybrid-view.ts";

const FIXED_PATH = "SET search_path = pg_catalog, pg_temp";

const digestOf = (condition: string) => `(
  SELECT tierline.digest(coalesce(string_agg(format('%I %s %s', polname, polpermissive, ${condition}), ', ' ORDER BY polname), ''))
  FROM pg_policy WHERE polrelid = source AND polcmd IN ('r', '*') AND polqual IS NOT NULL)`;

export const ROW_SECURITY_FUNCTIONS = `
  CREATE OR REPLACE FUNCTION tierline.policy_applies(source regclass, policy name) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_PATH} AS $$
  BEGIN
    RETURN row_security_active(source) AND EXISTS (
      SELECT FROM pg_policy, unnest(polroles) role
      WHERE polrelid = source AND polname = policy AND CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END);
  END $$;

  -- The stored tree survives a rename, and the text a restored dump. Another object may take a name that a policy uses,
  -- so the text includes that of the functions in the copy, whose names match the pattern.
  CREATE OR REPLACE FUNCTION tierline.policy_digest(source regclass, pattern text) RETURNS text
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_PATH} SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET TimeZone = 'UTC' AS $$
  BEGIN
    IF pattern IS NULL THEN RETURN ${digestOf("polqual")}; END IF;
    RETURN tierline.digest(concat(${digestOf("pg_get_expr(polqual, polrelid)")}, (
      SELECT string_agg(pg_get_function_sqlbody(oid), ', ' ORDER BY proname) FROM pg_proc
      WHERE pronamespace = 'tierline'::regnamespace AND proname ~ pattern)));
  END $$;

  CREATE OR REPLACE FUNCTION tierline.same_policies(source regclass, tree text, definition text, pattern text, shown text) RETURNS boolean
  LANGUAGE plpgsql STABLE PARALLEL SAFE ${FIXED_PATH} AS $$
  BEGIN
    IF NOT row_security_active(source) OR tierline.policy_digest(source, NULL) = tree THEN RETURN true; END IF;
    IF tierline.policy_digest(source, pattern) = definition THEN RETURN true; END IF;
    RAISE insufficient_privilege USING
      MESSAGE = format('the row-level security policies of %s have changed since they were copied for its cold rows', shown),
      HINT = format('An administrator must run tierline schema-sync -t %s -x.', shown);
  END $$;

  GRANT EXECUTE ON FUNCTION tierline.digest, tierline.policy_applies, tierline.policy_digest, tierline.same_policies TO PUBLIC`;

const isSecured = (db: Database, heap: string): Promise<boolean> =>
  db.holds("relrowsecurity FROM pg_class WHERE oid = $1::regclass", [heap]);

/** Each publish makes these objects anew under other names, as the views that it replaces still stand on the old ones. */
const pattern = ({ tableId }: Owner, generation = "[0-9a-f]{6}") => `_${tableId.slice(-8)}_rls${generation}_[a-z0-9]+$`;

const presentViews = (db: Database, owner: Owner): Promise<TableName[]> =>
  db.select(
    `SELECT '${SCHEMA}' AS schema, relname AS name FROM pg_class
     WHERE relnamespace = '${SCHEMA}'::regnamespace AND relname ~ $1 ORDER BY oid`,
    [pattern(owner)],
  );

async function createView(db: Database, name: string, option: string, query: string): Promise<string> {
  await db.run(`CREATE VIEW ${name} WITH (${option}) AS ${query}`);
  await stripPrivileges(db, name);
  return name;
}

/** Makes what the table's views need in order to apply its policies. Undefined for a table without row-level security. */
export async function secureRows(db: Database, manifest: Published, content: Offloaded): Promise<Security | undefined> {
  const { heap, columns, table } = manifest;
  if (!(await isSecured(db, heap))) return undefined;
  const generation = newId().slice(-6);
  const nameOf = (role: string) => helper(manifest, `rls${generation}_${role}`);
  // The parser is loaded only when needed, because compiling it takes a good part of a second.
  const copy = await (await import("./policy-copy.ts")).copyPolicies(db, manifest, nameOf);
  const functions = pattern(manifest, generation);
  const digests = await db.texts("SELECT tierline.policy_digest($1, unnest(ARRAY[NULL, $2]))", [heap, functions]);
  const shown = await db.text("SELECT format('%I.%I', $1::text, $2::text)", [table.schema, table.name]);
  const isFresh = `tierline.same_policies(${[heap, ...digests, functions, shown ?? ""].map(quoteText).join(", ")})`;
  const condition = `${isFresh} AND ${copy.condition}`;
  const rows = `SELECT ${columnList(columns)} FROM ${heap}`;
  // A view with the reader's rights would ask for the right to every column.
  const heapView = (await hasColumnGrants(db, heap))
    ? await createView(db, nameOf("heap"), "security_barrier", `${rows} WHERE ${condition}`)
    : await createView(db, nameOf("heap"), "security_invoker", rows);
  const overFiles = (query: string) => copy.overFiles(`${query} AND ${isFresh}`);
  const files = overFiles(filesQuery(manifest, content, foreignTable(manifest)));
  const filesView = await createView(db, nameOf("files"), "security_barrier", files);
  await db.run(`COMMENT ON VIEW ${filesView} IS ${quoteText(digests.join(" "))}`);
  return { generation, condition, columns: copy.columns, overFiles, heapView, filesView };
}

/** Whether publishing the table again would change how its views apply policies. */
export async function arePoliciesStale(db: Database, owner: Owner, heap: string): Promise<boolean> {
  const files = (await presentViews(db, owner)).find(({ name }) => name.endsWith("_files"));
  if (!(await isSecured(db, heap))) return files !== undefined;
  if (!files) return true;
  const functions = pattern(owner, /_rls(\w+)_files$/.exec(files.name)?.[1]);
  const isFresh = `string_to_array(obj_description($2::regclass, 'pg_class'), ' ')
    && ARRAY[tierline.policy_digest($1, NULL), tierline.policy_digest($1, $3)]`;
  return !(await db.holds(isFresh, [heap, quoteTable(files), functions]));
}

/** Drops the objects of every publish but the one given. Call it once no view of the table stands on them. */
export const dropPolicyCopies = (db: Database, owner: Owner, kept?: Security): Promise<void> =>
  db.runEach(
    `SELECT format('DROP %s %s', kind, name) FROM (
       SELECT 'VIEW', oid::regclass::text, relname FROM pg_class WHERE relnamespace = '${SCHEMA}'::regnamespace
       UNION ALL
       SELECT 'FUNCTION', oid::regprocedure::text, proname FROM pg_proc WHERE pronamespace = '${SCHEMA}'::regnamespace
     ) objects (kind, name, bare) WHERE bare ~ $1 AND bare !~ $2 ORDER BY kind DESC`,
    [pattern(owner), pattern(owner, kept?.generation ?? "none")],
  );

/** It comes last among the attachments, after all that stand on its objects. Those go with the hybrid view itself. */
export const POLICY_VIEWS: Attachment = {
  views: presentViews,
  publish: (db, manifest) => dropPolicyCopies(db, manifest, manifest.security),
  async drop() {},
};
