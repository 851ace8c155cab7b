// What the catalog remembers of a table's types, as its files' text assumes them.
import { quoteName } from "../../../../rewrite/quote.ts";
import type { Database } from "../session/database.ts";
import { helper, type Owner, remedyName } from "../session/names.ts";
import type { Form } from "./forms.ts";

export interface TypeRecord {
  readonly columns: readonly { readonly name: string; readonly form: Form }[];
  /** The chunks that have been searched for object names, so that the next publish need not read them again. */
  readonly chunks: readonly string[];
  /** Where a column holds money: the lc_monetary that its text was printed under, and MONEY_SAMPLE under that. */
  readonly money?: { readonly locale: string; readonly sample: string } | undefined;
}

export const MONEY_SAMPLE = "format('%s', (-1234567.891)::money)";

/**
 * The table of names has a row for each enum label and each object's name that the files may hold: its `type`, its
 * `stored` text, and the value itself in that type's column. The value follows a rename, and a dump, as the source's do.
 */
export const namesTable = (owner: Owner): string => helper(owner, "names");
export const valueColumn = ({ oid }: Form): string => quoteName(`value_${oid}`);

/** A view that depends on each attribute of the composites, so that PostgreSQL itself refuses to drop one. */
export const attributesView = (owner: Owner): string =>
  remedyName(owner, (shown) => `first schema-sync --before ${shown}`);

export const readTypeRecord = async (db: Database, { tableId }: Owner): Promise<TypeRecord | undefined> =>
  (await db.parsed<TypeRecord>("SELECT shape->'types' FROM tierline.tables WHERE id = $1", [tableId]))[0];

export const writeTypeRecord = (db: Database, { tableId }: Owner, types: TypeRecord): Promise<void> =>
  db.run("UPDATE tierline.tables SET shape = coalesce(shape, '{}') || $2 WHERE id = $1", [tableId, { types }]);

export interface StoredName {
  /** The oid that the record has for its type. */
  readonly type: string;
  readonly stored: string;
  /** The value's text now, or null if its type has been dropped. */
  readonly present: string | null;
}

export async function readNames(db: Database, owner: Owner): Promise<StoredName[]> {
  const table = namesTable(owner);
  if (!(await db.exists(table))) return [];
  const columns = await db.texts(
    "SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = $1::regclass AND starts_with(attname, 'value_')",
    [table],
  );
  const values = ["NULL", ...columns].join(", ");
  return db.select(
    `SELECT type, stored, CASE WHEN num_nonnulls(${values}) > 0 THEN concat(${values}) END AS present FROM ${table}`,
  );
}
