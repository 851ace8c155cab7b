import { displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { Derived } from "../../../catalog/derived.ts";
import { codeOf, messageOf, UserError } from "../../../errors.ts";
import { derivedQuery } from "../../derived-query.ts";
import type { DerivedViews } from "../../hybrid.ts";
import { isInstalled } from "../catalog/catalog.ts";
import type { Database } from "../session/database.ts";
import { grantsOn, regrant } from "../session/grants.ts";
import { hybridName } from "../session/names.ts";
import { createHybridSchema, dropEmptyHybridSchema } from "./hybrid-schema.ts";
import { droppingHybrid } from "./publish.ts";
import { replaceInvokerView } from "./views.ts";

const NO_SUCH_OPERATOR = "42883";
const THIS_ONE = "schema_name = $1 AND name = $2";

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

/** Creates or replaces a join or summary within the caller's transaction. */
export async function storeDerived(db: Database, derived: Derived): Promise<void> {
  const { name } = derived;
  await checkDerivedName(db, name);
  await createHybridSchema(db, hybridName(name).schema);
  const view = quoteTable(hybridName(name));
  const grants = (await db.exists(view)) ? await grantsOn(db, view) : undefined;
  await replaceInvokerView(db, view, derivedQuery(derived, hybridName), () => dropView(db, hybridName(name)));
  // A new view is granted to all, because the reader's own rights on the hybrid views decide.
  await (grants ? regrant(db, view, grants) : db.run(`GRANT SELECT ON ${view} TO PUBLIC`));
  await db.run(
    "INSERT INTO tierline.derived VALUES ($1, $2, $3) ON CONFLICT (schema_name, name) DO UPDATE SET definition = $3",
    [name.schema, name.name, JSON.stringify(derived)],
  );
}

export const derivedViewsOf = (db: Database): DerivedViews => ({
  list: async () =>
    (await isInstalled(db)) ? db.parsed("SELECT definition FROM tierline.derived ORDER BY schema_name, name") : [],
  checkName: (name) => checkDerivedName(db, name),
  async present(derived) {
    try {
      await db.transaction(() => storeDerived(db, derived));
    } catch (error) {
      if (codeOf(error) !== NO_SUCH_OPERATOR) throw error;
      throw new UserError(
        `${displayTable(derived.name)} cannot be defined: ${messageOf(error)}`,
        "Choose other columns",
      );
    }
  },
  drop: ({ name }) =>
    db.transaction(async () => {
      await dropView(db, hybridName(name));
      await db.run(`DELETE FROM tierline.derived WHERE ${THIS_ONE}`, [name.schema, name.name]);
      await dropEmptyHybridSchema(db, hybridName(name).schema);
    }),
});
