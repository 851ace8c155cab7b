import { scaleOfType } from "../expressions/ranges.ts";
import { quoteName } from "../quote.ts";
import type { SqlType } from "../types.ts";
import { refuse } from "../verdict.ts";
import type { CallPrinter } from "./dialect.ts";
import {
  aggregateByCase,
  calendarOperations,
  inputs,
  pageAfterLimit,
  quoteEscaping,
  type RemoteDialect,
  remoteAggregates,
  repeatable,
} from "./remote.ts";
import { named, STANDARD_OPERATIONS } from "./standard.ts";

const MOST_SCALE = 37;
/** A product keeps no more digits after its point than this, or than either factor has. */
const PRODUCT_SCALE = 12;

function typeName(type: SqlType): string {
  switch (type.kind) {
    case "integer":
    case "time":
      return "BIGINT";
    case "float":
      return "DOUBLE";
    case "decimal":
      if (type.scale > MOST_SCALE)
        refuse({ kind: "pastLimit", what: "the decimal", most: MOST_SCALE, unit: "digits after the point" });
      return `DECIMAL(${type.precision},${type.scale})`;
    case "text":
    case "verbatim":
    case "uuid":
      return "VARCHAR";
    case "bytes":
      return "BINARY";
    case "timestamp":
    case "timestamptz":
      return "TIMESTAMP_NTZ(6)";
    default:
      return type.kind.toUpperCase();
  }
}

const cast = (sql: string | undefined, type: SqlType) => `CAST(${sql} AS ${typeName(type)})`;

const arithmetic =
  (print: (a: string, b: string) => string): CallPrinter =>
  ([a = "", b = ""], { type, args }) => {
    if (type.kind === "float")
      refuse({ kind: "backendDiffers", backend: "Snowflake", behaviour: "raises no error where a float overflows" });
    if (scaleOfType(type) > Math.max(PRODUCT_SCALE, ...args.map((arg) => scaleOfType(arg.type)))) {
      refuse({
        kind: "backendDiffers",
        backend: "Snowflake",
        behaviour: `rounds a product to ${PRODUCT_SCALE} digits after the point`,
      });
    }
    return cast(print(a, b), type);
  };

function conversion([operand]: readonly string[], { args: [from], type }: Parameters<CallPrinter>[1]): string {
  if (type.kind === "float" && type.bits === 32)
    refuse({ kind: "backendDiffers", backend: "Snowflake", behaviour: "computes only in double precision" });
  if (type.kind === "float" && from?.type.kind === "decimal")
    refuse({ kind: "backendDiffers", backend: "Snowflake", behaviour: "may round a decimal to another float" });
  return cast(operand, type);
}

const FIELD_FUNCTIONS: Readonly<Record<string, string>> = {
  week: "weekiso",
  isoYear: "yearofweekiso",
  isoWeekday: "dayofweekiso",
  dayOfYear: "dayofyear",
};

function text(sql: string, type: SqlType): string {
  // By default a float is cut to about ten digits.
  const format = { DOUBLE: "TME", DATE: "YYYY-MM-DD", BINARY: "HEX", "TIMESTAMP_NTZ(6)": "YYYY-MM-DD HH24:MI:SS.FF6" }[
    typeName(type)
  ];
  return `to_varchar(${sql}${format ? `, '${format}'` : ""})`;
}

/** The session has WEEK_START = 1. NaN needs no care: it equals itself and exceeds every number, as in the RDBMS. */
export const SNOWFLAKE: RemoteDialect = {
  name: "Snowflake",
  limits: {
    statementBytes: 1_000_000,
    negativeZero: false,
    decimalScale: MOST_SCALE,
    nanMatches: true,
    joinsOnAnything: true,
  },
  // In capitals, as it reads a name without quotes.
  quoteName: (name) => quoteName(name.toUpperCase()),
  typeName,
  ...inputs({
    quoteText: quoteEscaping,
    parse(sql, type) {
      if (type.kind === "float") return cast(`replace(${sql}, 'Infinity', 'inf')`, type);
      return type.kind === "bytes" ? `to_binary(${sql}, 'HEX')` : cast(sql, type);
    },
    unpack: (json) => `TABLE(flatten(parse_json(${json}))) AS given`,
    element: (index) => `CAST(given.value[${index}] AS VARCHAR)`,
  }),
  operations: {
    ...STANDARD_OPERATIONS,
    cast: conversion,
    add: arithmetic((a, b) => `${a} + ${b}`),
    subtract: arithmetic((a, b) => `${a} - ${b}`),
    multiply: arithmetic((a, b) => `${a} * ${b}`),
    // Its division rounds, so it is given only what divides evenly.
    divide: arithmetic((a, b) => `(${repeatable(a)} - mod(${a}, ${repeatable(b)})) / ${b}`),
    remainder: arithmetic((a, b) => `mod(${a}, ${b})`),
    byteLength: named("octet_length"),
    position: ([haystack, needle]) => `position(${needle}, ${haystack})`,
    like: ([operand, pattern]) => `(${operand} LIKE ${pattern} ESCAPE '\\\\')`,
    addDays: ([date, days]) => `dateadd('day', ${days}, ${date})`,
    // ADD_MONTHS would take the last day of one month to the last of another.
    addMonths: ([timestamp, months]) => `dateadd('month', ${months}, ${timestamp})`,
    addMicros: ([timestamp, micros]) => `dateadd('microsecond', ${micros}, ${timestamp})`,
    daysBetween: ([later, earlier]) => `datediff('day', ${earlier}, ${later})`,
    ...calendarOperations(
      (field, sql) => `${FIELD_FUNCTIONS[field] ?? field}(${sql})`,
      (unit, sql) => `date_trunc('${unit}', ${sql})`,
    ),
  },
  aggregates: remoteAggregates("booland_agg", "boolor_agg"),
  aggregate: aggregateByCase,
  longestInList: 1000,
  sortKey: (sql) => sql,
  page: pageAfterLimit("NULL"),
  random: "uniform(0::DOUBLE, 1::DOUBLE, random())",
  text,
  // The driver reads numbers as doubles, and times to the millisecond.
  sent: (sql, type) => (typeName(type) === "VARCHAR" ? sql : text(sql, type)),
};
