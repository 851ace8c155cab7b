import type { DeclaredColumn } from "../../../../rewrite/oracle/column-types.ts";
import { displayTable } from "../../../../rewrite/quote.ts";
import { BIGINT, type TableName } from "../../../../rewrite/types.ts";
import { UserError } from "../../../errors.ts";
import { distinctNames, nameReaders } from "../../names.ts";

const MOST_NAME_BYTES = 128;
/** Shorter than Oracle's limit, to leave room for the suffixes of the objects that are named after a table. */
const MOST_TABLE_NAME_BYTES = 100;
/** One fewer than Oracle allows, because an external table also has the column RUN_COLUMN. */
export const MOST_COLUMNS = 999;

/** How many equal rows a record stands for. It is the first field, so that a shortened record still has it. */
export const RUN_COLUMN: DeclaredColumn = { name: "TIERLINE_RUN", declared: "NUMBER", type: BIGINT };

/** The directory objects, each with its folder in OFFLOAD_HOME. */
export const DIRECTORIES = {
  bin: "TIERLINE_BIN",
  locations: "TIERLINE_LOCATIONS",
  probes: "TIERLINE_PROBES",
} as const;

export const { parseTable, parseNames } = nameReaders((name) => name.toUpperCase(), MOST_NAME_BYTES);

export const hybridSchema = (schema: string): string => `${schema}_H`;

export const sourceSchema = (hybrid: string): string => hybrid.replace(/_H$/, "");

/** Where the self-test makes its tables. */
export const scratchSchema = (admin: string): string => `${admin}_T`;

export function hybridName(table: TableName): TableName {
  const fits = (name: string) => Buffer.byteLength(name) <= MOST_TABLE_NAME_BYTES && !name.includes('"');
  if (fits(table.schema) && fits(table.name)) return { schema: hybridSchema(table.schema), name: table.name };
  throw new UserError(
    `${displayTable(table)} has a name of over ${MOST_TABLE_NAME_BYTES} bytes, or with a double quote`,
    "Give it another",
  );
}

/** A simple name from a file is put in upper case, so that queries need not quote it. */
export function columnNames(wanted: readonly string[], foreign = false): string[] {
  if (wanted.length > MOST_COLUMNS) {
    throw new UserError(`There are more than the ${MOST_COLUMNS} columns that Oracle allows`, "Use fewer");
  }
  const unquoted = wanted.map((name) =>
    foreign && /^[a-z][\w$#]*$/i.test(name) ? name.toUpperCase() : name.replaceAll('"', ""),
  );
  return distinctNames(unquoted, MOST_NAME_BYTES, ["ROWID", RUN_COLUMN.name]);
}
