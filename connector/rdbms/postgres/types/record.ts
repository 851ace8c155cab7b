// What the catalog remembers of a table's types, as its files' text assumes them.
import type { Database } from "../session/database.ts";
import { type Owner, remedyName } from "../session/names.ts";
import type { Form } from "./forms.ts";

export interface TypeRecord {
  readonly columns: readonly { readonly name: string; readonly form: Form }[];
  /** The chunks that have been searched for object names, so that the next publish need not read them again. */
  readonly chunks: readonly string[];
  /** Where a column holds money: the lc_monetary that its text was printed under, and MONEY_SAMPLE under that. */
  readonly money?: { readonly locale: string; readonly sample: string } | undefined;
}

export const MONEY_SAMPLE = "format('%s', (-1234567.891)::money)";

/** A view that depends on each attribute of the composites, so that PostgreSQL itself refuses to drop one. */
export const attributesView = (owner: Owner): string =>
  remedyName(owner, (shown) => `first schema-sync --before ${shown}`);

export const readTypeRecord = async (db: Database, { tableId }: Owner): Promise<TypeRecord | undefined> =>
  (await db.parsed<TypeRecord>("SELECT shape->'types' FROM tierline.tables WHERE id = $1", [tableId]))[0];

export const writeTypeRecord = (db: Database, { tableId }: Owner, types: TypeRecord): Promise<void> =>
  db.run("UPDATE tierline.tables SET shape = coalesce(shape, '{}') || $2 WHERE id = $1", [tableId, { types }]);
