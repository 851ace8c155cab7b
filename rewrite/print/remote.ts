// What the dialects of Trino, BigQuery and Snowflake share. Each holds a time as its microseconds, and a timestamp with
// time zone as its reading in UTC.

import {
  type AggregateFunction,
  CALENDAR_UNITS,
  type CalendarField,
  type CalendarUnit,
  type Comparison,
  type Expr,
  type Range,
} from "../backend-tree.ts";
import { COMMON_ERA } from "../expressions/calendar.ts";
import { within } from "../expressions/ranges.ts";
import { type SqlType, TIMESTAMP } from "../types.ts";
import { textsOf } from "../value-list.ts";
import { fromOrdinal, MICROS_PER_DAY, toOrdinal } from "../values.ts";
import { refuse } from "../verdict.ts";
import type { CallPrinter, Dialect, Limits } from "./dialect.ts";
import { infix } from "./standard.ts";

export interface RemoteDialect extends Dialect {
  readonly limits: Limits;
  sent(sql: string, type: SqlType): string;
  /** A number, date or timestamp as text. A decimal has all its scale, and a timestamp six digits and no zone. */
  text(sql: string, type: SqlType): string;
}

/** The dates and timestamps that a remote backend stores and compares. */
export function heldRange({ kind }: SqlType): Range | undefined {
  if (kind === "date") return { min: COMMON_ERA.min / MICROS_PER_DAY, max: COMMON_ERA.max / MICROS_PER_DAY };
  return kind === "timestamp" || kind === "timestamptz" ? COMMON_ERA : undefined;
}

function inputText(type: SqlType, text: string): string {
  const held = heldRange(type);
  const ordinal = toOrdinal(type, text) ?? 0n;
  if (held && !within({ min: ordinal, max: ordinal }, held)) refuse({ kind: "dateRange", outside: "commonEra" });
  switch (type.kind) {
    case "boolean":
      return String(text === "t");
    case "float": {
      // As the shortest double, which a backend without a narrower float also reads exactly.
      const value = type.bits === 32 ? Math.fround(Number(text)) : Number(text);
      return Object.is(value, -0) ? "-0" : String(value);
    }
    case "time":
      return String(ordinal);
    case "timestamptz":
      return fromOrdinal(TIMESTAMP, ordinal);
    case "bytes":
      return text.slice(2);
    default:
      return text;
  }
}

interface Inputs {
  quoteText(text: string): string;
  /** SQL that reads a value from text: bytes from bare hex, a time from its microseconds, any timestamp without a zone. */
  parse(sql: string, type: SqlType): string;
  /** A FROM item with a row for each array in a JSON array. */
  unpack(json: string): string;
  /** The text at that index of such a row. */
  element(index: number): string;
}

export const inputs = ({ quoteText, parse, unpack, element }: Inputs): Pick<Dialect, "literal" | "rows"> => ({
  literal(type, text) {
    if (type.kind === "text") return quoteText(text);
    if (type.kind === "boolean") return text === "t" ? "TRUE" : "FALSE";
    if (type.kind === "integer" && /^\d{1,9}$/.test(text)) return text;
    return parse(quoteText(inputText(type, text)), type);
  },
  // One string escapes each backend's limit on the items of a list.
  rows(columns) {
    const texts = columns.map(({ values }) => textsOf(values));
    const rows = (texts[0] ?? []).map((_, row) =>
      columns.map(({ type }, index) => {
        const value = texts[index]?.[row] ?? null;
        return value === null ? null : inputText(type, value);
      }),
    );
    const list = columns.map(({ name, type }, index) => `${parse(element(index), type)} AS ${name}`);
    return `SELECT ${list.join(", ")} FROM ${unpack(quoteText(JSON.stringify(rows)))}`;
  },
});

/** For a backend in whose strings a backslash escapes. */
export const quoteEscaping = (text: string): string =>
  `'${text.replace(/[\\']/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}'`;

/** Nesting would multiply an operand that is printed several times. */
export const repeatable = (sql = ""): string =>
  sql.length > 4000 ? refuse({ kind: "tooLarge", what: "the expression" }) : sql;

/** For a backend in which NaN compares with nothing. In the RDBMS it equals itself, and exceeds every number. */
export function comparisonsWithNan(isNan: string, compared = (sql: string) => sql): Dialect["operations"] {
  const nan = (sql: string) => `${isNan}(${sql})`;
  const less = (a: string, b: string) => `(${compared(a)} < ${compared(b)} OR (NOT ${nan(a)} AND ${nan(b)}))`;
  const equal = (a: string, b: string) => `(${compared(a)} = ${compared(b)} OR (${nan(a)} AND ${nan(b)}))`;
  const forms: Record<Comparison, typeof less> = {
    "=": equal,
    "<>": (a, b) => `(NOT ${equal(a, b)})`,
    "<": less,
    ">": (a, b) => less(b, a),
    "<=": (a, b) => `(NOT ${less(b, a)})`,
    ">=": (a, b) => `(NOT ${less(a, b)})`,
  };
  return Object.fromEntries(
    Object.entries(forms).map(([operator, form]): [string, CallPrinter] => [
      operator,
      (args, call) =>
        call.args[0]?.type.kind === "float"
          ? form(repeatable(args[0]), repeatable(args[1]))
          : infix(operator)(args, call),
    ]),
  );
}

const FIELDS: readonly CalendarField[] = [...CALENDAR_UNITS, "isoYear", "isoWeekday", "dayOfYear"];

export const calendarOperations = (
  extract: (field: CalendarField, sql: string, operand: Expr | undefined) => string,
  truncate: (unit: CalendarUnit, sql: string) => string,
): Dialect["operations"] =>
  Object.fromEntries([
    ...FIELDS.map((field): [string, CallPrinter] => [
      `extract.${field}`,
      ([sql = ""], { args }) => extract(field, sql, args[0]),
    ]),
    ...CALENDAR_UNITS.map((unit): [string, CallPrinter] => [`truncate.${unit}`, ([sql = ""]) => truncate(unit, sql)]),
  ]);

export const remoteAggregates = (every: string, some: string): Record<AggregateFunction, string> => ({
  count: "count",
  sum: "sum",
  min: "min",
  max: "max",
  every,
  some,
  atMin: "min_by",
  atMax: "max_by",
});

/** For a backend without FILTER: an aggregate skips the rows whose arguments are null. */
export const aggregateByCase: Dialect["aggregate"] = (name, args, filter, { distinct }) => {
  const kept = filter ? (args.length ? args : ["1"]).map((arg) => `CASE WHEN ${filter} THEN ${arg} END`) : args;
  return `${name}(${distinct ? "DISTINCT " : ""}${kept.join(", ") || "*"})`;
};

/** For a backend that takes OFFSET only after a LIMIT. */
export const pageAfterLimit =
  (unlimited: string): Dialect["page"] =>
  (limit, offset) =>
    limit === undefined && !offset ? "" : ` LIMIT ${limit ?? unlimited}${offset ? ` OFFSET ${offset}` : ""}`;
