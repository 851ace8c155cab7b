import { quoteName } from "../../../../rewrite/quote.ts";
import type { Column, SqlType } from "../../../../rewrite/types.ts";
import { UserError } from "../../../errors.ts";
import { distinctNames } from "../../names.ts";
import { MAX_NAME_BYTES } from "./names.ts";

/** The PostgreSQL type that holds these values, spelt as format_type spells it. */
export function declare(type: SqlType, json = false): string {
  switch (type.kind) {
    case "integer":
      return { 16: "smallint", 32: "integer", 64: "bigint" }[type.bits];
    case "float":
      return type.bits === 32 ? "real" : "double precision";
    case "decimal":
      return type.varyingScale ? "numeric" : `numeric(${type.precision},${type.scale})`;
    case "time":
    case "timestamp":
      return `${type.kind} without time zone`;
    case "timestamptz":
      return "timestamp with time zone";
    case "bytes":
      return "bytea";
    case "verbatim":
      return json ? "jsonb" : "text";
    default:
      return type.kind;
  }
}

const MAX_COLUMNS = 1600;
const SYSTEM_COLUMNS = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

/** Adjusts column names so that none is empty, too long, repeated or the name of a system column. */
export function columnNames(wanted: readonly string[]): string[] {
  if (wanted.length > MAX_COLUMNS) {
    throw new UserError(`The data has more than PostgreSQL's ${MAX_COLUMNS} columns`, "Present data with fewer");
  }
  return distinctNames(wanted, MAX_NAME_BYTES, SYSTEM_COLUMNS);
}

export const namesOf = (columns: readonly Pick<Column, "name">[]): string[] => columns.map(({ name }) => name);

export const columnList = (columns: readonly Pick<Column, "name">[]): string =>
  namesOf(columns).map(quoteName).join(", ");

export const columnDefinition = ({ name, declared, collate }: Column): string =>
  `${quoteName(name)} ${declared}${collate ? ` COLLATE ${collate}` : ""}`;
