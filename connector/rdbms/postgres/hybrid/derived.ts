import { displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { Derived } from "../../../catalog/derived.ts";
import { codeOf, messageOf, UserError } from "../../../errors.ts";
import { derivedQuery } from "../../derived-query.ts";
import { isInstalled } from "../catalog/catalog.ts";
import type { Database } from "../session/database.ts";
import { grantsOn, regrant, stripPrivileges } from "../session/grants.ts";
import { hybridName } from "../session/names.ts";
import { createHybridSchema, dropEmptyHybridSchema } from "./hybrid-schema.ts";
import { droppingHybrid } from "./publish.ts";

const CHANGED_COLUMNS = "42P16";
const NO_SUCH_OPERATOR = "42883";
const THIS_ONE = "schema_name = $1 AND name = $2";

export async function listDerived(db: Database): Promise<Derived[]> {
  if (!(await isInstalled(db))) return [];
  const texts = await db.texts("SELECT definition FROM tierline.derived ORDER BY schema_name, name");
  return texts.map((text) => JSON.parse(text) as Derived);
}

export async function checkDerivedName(db: Database, name: TableName): Promise<void> {
  if (await db.holds(`EXISTS (SELECT FROM tierline.derived WHERE ${THIS_ONE})`, [name.schema, name.name])) return;
  // The view would hide a table of the same name from readers who search the hybrid schema first.
  for (const other of [name, hybridName(name)]) {
    if (await db.exists(quoteTable(other))) {
      throw new UserError(`${displayTable(other)} already exists`, "Choose another name");
    }
  }
}

const dropView = (db: Database, view: TableName): Promise<void> =>
  droppingHybrid(db, view, () => db.run(`DROP VIEW IF EXISTS ${quoteTable(view)}`));

/** The reader's own rights on the hybrid views decide, so the view is granted to all. */
async function replaceView(db: Database, derived: Derived): Promise<void> {
  const name = hybridName(derived.name);
  const view = quoteTable(name);
  const create = () =>
    db.run(`CREATE OR REPLACE VIEW ${view} WITH (security_invoker) AS ${derivedQuery(derived, hybridName)}`);
  const grants = (await db.exists(view)) ? await grantsOn(db, view) : undefined;
  // Replacing it in place keeps what depends on it, but lets it only gain columns.
  await db.savepoint(create).catch(async (error: unknown) => {
    if (codeOf(error) !== CHANGED_COLUMNS) throw error;
    await dropView(db, name);
    await create();
  });
  await stripPrivileges(db, view);
  await (grants ? regrant(db, view, grants) : db.run(`GRANT SELECT ON ${view} TO PUBLIC`));
}

/** Within the caller's transaction. */
export async function storeDerived(db: Database, derived: Derived): Promise<void> {
  const { name } = derived;
  await checkDerivedName(db, name);
  await createHybridSchema(db, hybridName(name).schema);
  await replaceView(db, derived);
  await db.run(
    "INSERT INTO tierline.derived VALUES ($1, $2, $3) ON CONFLICT (schema_name, name) DO UPDATE SET definition = $3",
    [name.schema, name.name, JSON.stringify(derived)],
  );
}

export async function presentDerived(db: Database, derived: Derived): Promise<void> {
  const { name } = derived;
  try {
    await db.transaction(() => storeDerived(db, derived));
  } catch (error) {
    if (codeOf(error) !== NO_SUCH_OPERATOR) throw error;
    throw new UserError(`${displayTable(name)} cannot be defined: ${messageOf(error)}`, "Choose other columns");
  }
}

export const dropDerived = (db: Database, { name }: Derived): Promise<void> =>
  db.transaction(async () => {
    await dropView(db, hybridName(name));
    await db.run(`DELETE FROM tierline.derived WHERE ${THIS_ONE}`, [name.schema, name.name]);
    await dropEmptyHybridSchema(db, hybridName(name).schema);
  });
