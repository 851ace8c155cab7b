// Whether the names of new views are free, asked before any work is done.
import { displayTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { UserError } from "../../../errors.ts";
import { findDerived, findEntry } from "../catalog/catalog.ts";
import type { Database } from "../session/database.ts";
import { hybridName } from "../session/names.ts";
import { aggregateNames } from "./aggregate-views.ts";
import { checkVacant } from "./publish.ts";
import { readSchema } from "./schema-state.ts";

export async function checkPublishable(db: Database, table: TableName): Promise<void> {
  const view = hybridName(table);
  await db.as(view.schema);
  const state = await readSchema(db, view.schema);
  const published = (await findEntry(db, table))?.version;
  for (const name of [view, ...aggregateNames(table)]) {
    checkVacant(state, name);
    if (!published && state.markers.has(name.name)) {
      throw new UserError(`${displayTable(name)} is another of Tierline's views`, "Recall that, or use another name");
    }
    if (name !== view && state.sourceObjects.includes(name.name)) {
      throw new UserError(`An aggregate view would hide ${displayTable({ ...table, name: name.name })}`, "Rename that");
    }
  }
}

export async function checkDerivedName(db: Database, name: TableName): Promise<void> {
  const view = hybridName(name);
  await db.as(view.schema);
  if (await findDerived(db, name)) return;
  const { objects, sourceObjects } = await readSchema(db, view.schema);
  if (!sourceObjects.includes(name.name) && !objects.has(name.name)) return;
  throw new UserError(
    `${displayTable(objects.has(name.name) ? view : name)} exists already`,
    "Choose another name; a summary's is given by --target-name",
  );
}
