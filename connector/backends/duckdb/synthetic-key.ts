import { quoteText } from "../../../rewrite/quote.ts";
import { DATE, DOUBLE, type SqlType, TEXT } from "../../../rewrite/types.ts";
import { UserError } from "../../errors.ts";
import { canonicalText, cast, inUtc } from "./stored-types.ts";

/** What the rows of one partition have in common. */
export interface SyntheticKey {
  readonly sql: string;
  /** SQL for the key's text. */
  readonly text: string;
  /** SQL for the key that has this text. */
  literal(text: string): string;
  /** The partition's name: `2011-03`, a range's first number, or a prefix. */
  label(text: string): string;
}

const MAX_FOLDER_VALUE = 96;

const keyOf = (sql: string, type: SqlType, label = (text: string) => text): SyntheticKey => ({
  sql,
  text: canonicalText(sql, type),
  literal: (text) => cast(quoteText(type.kind === "date" ? text.replace(" BC", " (BC)") : text), type),
  label,
});

// This avoids date_trunc, which goes through a timestamp, and a timestamp cannot hold every date.
function periodKey(date: string, granularity: string): SyntheticKey {
  const firstDay = (part: string) => `coalesce(${date} - CAST(${part}(${date}) - 1 AS INTEGER), ${date})`;
  switch (granularity.toUpperCase()) {
    case "Y":
      return keyOf(firstDay("dayofyear"), DATE, (text) => text.replace(/-01-01( BC)?$/, "$1"));
    case "M":
      return keyOf(firstDay("day"), DATE, (text) => text.replace(/-01( BC)?$/, "$1"));
    case "D":
      // DuckDB turns a bare cast that is compared with a date into a range, and fails on infinity.
      return keyOf(`(${date} + 0)`, DATE);
    default:
      throw new UserError(`A date cannot be partitioned by "${granularity}"`, "Use a granularity of Y, M or D");
  }
}

/** The key counts ranges from zero, since a range's first number may not fit the column's type. */
function rangeKey(whole: string, width: string): SyntheticKey {
  const sql = `(${whole} // ${width} - CAST(${whole} % ${width} < 0 AS TINYINT))`;
  const label = (text: string) => String(BigInt(text) * BigInt(width));
  return { sql, text: cast(sql, TEXT), literal: (text) => text, label };
}

export function syntheticKey(value: string, type: SqlType, granularity: string): SyntheticKey {
  const size = () => {
    if (/^[1-9]\d{0,17}$/.test(granularity)) return granularity;
    throw new UserError(`A ${type.kind} cannot be partitioned by "${granularity}"`, "Use a positive whole number");
  };
  switch (type.kind) {
    case "date":
    case "timestamp":
      return periodKey(cast(value, DATE), granularity);
    case "timestamptz":
      return periodKey(cast(inUtc(value), DATE), granularity);
    case "integer":
      return rangeKey(value, size());
    case "decimal":
      return rangeKey(`CAST(floor(${value}) AS ${type.precision > 18 ? "HUGEINT" : "BIGINT"})`, size());
    case "float":
      return keyOf(`(floor(${cast(value, DOUBLE)} / ${size()}) * ${size()} + 0)`, DOUBLE);
    case "verbatim":
      // A column that was widened to text keeps its layout's granularity, which no longer applies.
      return keyOf(cast("NULL", TEXT), TEXT);
    default:
      return keyOf(`left(${cast(value, TEXT)}, ${size()})`, TEXT);
  }
}

/** A folder's name is for people. Nothing reads it back, so two values may share one. */
export function folderName(key: string, label: string | null): string {
  const safe = (label ?? "NULL").replace(/[^\w.-]/gu, (character) =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
  return `${key}=${safe.slice(0, MAX_FOLDER_VALUE)}`;
}
