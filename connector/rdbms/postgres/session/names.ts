import { displayName, displayTable, quoteName } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { UserError } from "../../../errors.ts";
import { cutName, nameReaders } from "../../names.ts";

/** Holds the catalog and every helper object. The foreign server has the same name. */
export const SCHEMA = "tierline";
export const FALLBACK_ROLE = "tierline_handback";
/** The hand-back's foreign tables are `tierline.channel_<width>`. */
export { CHANNEL_WIDTHS } from "../../../../rewrite/gateway/channels.ts";

export const MAX_NAME_BYTES = 63;

export interface Owner {
  readonly table: TableName;
  readonly tableId: string;
}

/** The unquoted name of one of a table's helper objects, such as `ext` or `gate`. */
export function helperName({ table, tableId }: Owner, role: string): string {
  const ending = `_${tableId.slice(-8)}_${role}`;
  return cutName(table.name, MAX_NAME_BYTES - Buffer.byteLength(ending)) + ending;
}

/** The same, as SQL. */
export const helper = (owner: Owner, role: string): string => `${SCHEMA}.${quoteName(helperName(owner, role))}`;

/** As SQL: a helper object whose name is a remedy, because PostgreSQL's own error names the object. */
export function remedyName({ table, tableId }: Owner, remedy: (shown: string) => string): string {
  const name = remedy(displayTable(table));
  const fits = Buffer.byteLength(name) <= MAX_NAME_BYTES;
  return `${SCHEMA}.${quoteName(fits ? name : `${cutName(name, MAX_NAME_BYTES - 9)} ${tableId.slice(-8)}`)}`;
}

/**
 * As SQL: the view that holds an offloaded table's query, and that its hybrid view selects from. PostgreSQL names this
 * one when it refuses a write to the hybrid view, and does so before it looks at privileges.
 */
export const baseView = (owner: Owner): string => remedyName(owner, (shown) => `write to ${shown} instead`);

export function hybridName(table: TableName): TableName {
  const schema = `${table.schema}_h`;
  if (Buffer.byteLength(schema) <= MAX_NAME_BYTES) return { schema, name: table.name };
  throw new UserError(`Schema ${displayName(table.schema)} has no room for _h in its name`, "Give it a shorter name");
}

export const { parseTable, parseNames } = nameReaders(
  (name) => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  MAX_NAME_BYTES,
);

/** An empty partition that stands in for dropped ones. It lies in the source's schema, with the source's owner. */
export const placeholderName = (owner: Owner, number: number): TableName => ({
  schema: owner.table.schema,
  name: helperName(owner, `reclaimed${number}`),
});

/** What every placeholder has in its name. */
export const placeholderMark = ({ tableId }: Owner): string => `_${tableId.slice(-8)}_reclaimed`;

export const isPlaceholder = (owner: Owner, { name }: TableName): boolean => name.includes(placeholderMark(owner));
