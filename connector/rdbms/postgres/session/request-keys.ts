// How PostgreSQL proves itself to the connector. pg_dump prints a user mapping's password even with --schema-only, so
// that password only opens a connection. To read, a request must also carry a key from a table's rows.

import { createHmac } from "node:crypto";
import { quoteText } from "../../../../rewrite/quote.ts";
import type { Owner } from "./names.ts";

/** This prefix tells the password from the secret itself, which the user mappings of a format 1 catalog hold. */
export const PASSWORD_PREFIX = "sign-in-only-";

/** The password and both keys derive from the secret, so the connector can check them without asking the database. */
export function credentialsOf(secret: string) {
  const derive = (purpose: string) => createHmac("sha256", secret).update(purpose).digest("hex");
  const uuid = (purpose: string) => derive(purpose).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
  return {
    password: PASSWORD_PREFIX + derive("password"),
    /** The key for reading rows. It travels as a parameter, so that neither EXPLAIN nor an error's context shows it. */
    rowsKey: uuid("rows"),
    /** Planning sends no parameters, so estimates have a key of their own. It gives no rows. */
    estimatesKey: uuid("estimates"),
  };
}

export const REQUEST_KEYS_TABLE = `
  CREATE TABLE tierline.request_keys (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    rows_key uuid NOT NULL,
    estimates_key uuid NOT NULL)`;

/**
 * A condition that is always true, and that postgres_fdw ships with both keys in it. It must name a column of the
 * foreign table to be shipped. `ctid` is the one that every table has, and whose type is always built in.
 */
export const keyCondition = (ctid = "ctid"): string =>
  `num_nonnulls(${ctid}, (SELECT rows_key FROM tierline.request_keys), tierline.estimates_key()) > 0`;

export const versionOf = ({ tableId }: Owner, type = "text"): string =>
  `(SELECT version::${type} FROM tierline.tables WHERE id = ${quoteText(tableId)})`;

/**
 * Like `keyCondition`, and it also carries the reader's version and, as SQL, the identities to leave out. postgres_fdw
 * would not send a call with a text's collation, so they travel as `refcursor`, which is text without one.
 */
export const versionedKeyCondition = (owner: Owner, ctid: string, marks = "(SELECT NULL::refcursor[])"): string =>
  `num_nonnulls(${ctid}, (SELECT rows_key FROM tierline.request_keys), tierline.estimates_key(),
                tierline.planned_version(${quoteText(owner.tableId)}), ${versionOf(owner, "refcursor")}, ${marks}) > 0`;

/** A parameter, or what stands for one while a statement is planned. */
const parameter = (type: string) => String.raw`(?:\$(\d+)::${type}|\(\(SELECT null::${type}\)::${type}\))`;

/** What a writable table adds: its version at planning, and the version and the marked identities of the caller's snapshot. */
const SNAPSHOT = String.raw`(?:, '(\w*)'::refcursor, ${parameter("refcursor")}, ${parameter(String.raw`refcursor\[\]`)})?`;

// Matches keyCondition as postgres_fdw prints it. A user cannot imitate it: within a literal its quotes would be
// doubled, and it is too long for a name.
const SHIPPED = String.raw`\(\(num_nonnulls\((?:(r\d+)\.)?ctid, ${parameter("uuid")}, '([0-9a-f-]{36})'::uuid${SNAPSHOT}\) > 0\)\)`;
const FIRST_SHIPPED = new RegExp(SHIPPED);
const AMONG_OTHERS = new RegExp(`${SHIPPED} AND | AND ${SHIPPED}`, "g");
const ALONE = new RegExp(`( WHERE )?${SHIPPED}`, "g");
/** A statement that may lock or update rows fetches every column of the views that it joins, `ctid` among them. */
const FETCHED_CTID = /^((?:EXPLAIN |DECLARE \w+ CURSOR FOR\s)?SELECT (?:(?:\w+|"(?:[^"]|"")+"), )+)ctid(?= FROM )/;

/** Finds the keys in a statement from postgres_fdw: the estimates key's value, and the rows key's parameter number. */
export function keysIn(sql: string): { estimatesKey: string; rowsParameter: number | undefined } | undefined {
  const [, , number, estimatesKey] = FIRST_SHIPPED.exec(sql) ?? [];
  return estimatesKey ? { estimatesKey, rowsParameter: number ? Number(number) : undefined } : undefined;
}

/** What a statement from postgres_fdw says of one writable table that it reads. */
export interface TableSnapshot {
  /** Absent where the statement reads only this table. */
  readonly alias: string | undefined;
  readonly version: string;
  /** The text of an array that holds an array's text for each column of the identity. */
  readonly identities: string | null;
}

export const snapshotsIn = (sql: string, parameters: readonly (string | null)[]): TableSnapshot[] =>
  [...sql.matchAll(ALONE)].flatMap(([, , alias, , , planned, ...numbers]) => {
    const [version, identities = null] = numbers.map((number) => parameters[Number(number) - 1]);
    // A snapshot from before the offload has no version. It gets an estimate here, and a serialization error when it reads.
    const known = version ?? planned;
    return known ? { alias, version: known, identities } : [];
  });

export const withoutKeys = (sql: string): string =>
  sql
    .replace(AMONG_OTHERS, "")
    .replace(ALONE, (_, where) => (where ? "" : "(true)"))
    .replace(FETCHED_CTID, "$1NULL");
