import type { SqlType } from "../types.ts";
import { refuse } from "../verdict.ts";
import type { CallPrinter } from "./dialect.ts";
import {
  aggregateByCase,
  calendarOperations,
  comparisonsWithNan,
  inputs,
  pageAfterLimit,
  quoteEscaping,
  type RemoteDialect,
  remoteAggregates,
} from "./remote.ts";
import { checkedFloat, named, STANDARD_OPERATIONS } from "./standard.ts";

const NUMERIC_SCALE = 9;
const NUMERIC_WHOLE_DIGITS = 29;

function typeName(type: SqlType): string {
  switch (type.kind) {
    case "boolean":
      return "BOOL";
    case "integer":
    case "time":
      return "INT64";
    case "float":
      return "FLOAT64";
    case "decimal":
      return type.scale > NUMERIC_SCALE || type.precision - type.scale > NUMERIC_WHOLE_DIGITS
        ? "BIGNUMERIC"
        : "NUMERIC";
    case "text":
    case "verbatim":
    case "uuid":
      return "STRING";
    case "timestamptz":
      return "TIMESTAMP";
    default:
      return type.kind.toUpperCase();
  }
}

const cast = (sql: string | undefined, type: SqlType) => `CAST(${sql} AS ${typeName(type)})`;

/** An operand in which the result cannot overflow or be rounded. */
const roomFor = (result: SqlType, sql = "", operand?: SqlType) =>
  result.kind === "decimal" && operand && typeName(operand) !== "BIGNUMERIC" ? cast(sql, result) : sql;

const noSingleFloat = (type: SqlType) =>
  type.kind === "float" &&
  type.bits === 32 &&
  refuse({ kind: "backendDiffers", backend: "BigQuery", behaviour: "computes only in double precision" });

const arithmetic =
  (operator: string, forExact?: string): CallPrinter =>
  ([a = "", b = ""], { type, args }) => {
    noSingleFloat(type);
    if (type.kind === "float") return checkedFloat(operator, a, b, { isInfinite: "is_inf", fail: "error" });
    const left = typeName(type) === "BIGNUMERIC" ? roomFor(type, a, args[0]?.type) : a;
    return forExact ? `${forExact}(${left}, ${b})` : `(${left} ${operator} ${b})`;
  };

// A project may have a default time zone of its own, so every call names UTC.
function conversion([operand]: readonly string[], { args: [from], type }: Parameters<CallPrinter>[1]): string {
  noSingleFloat(type);
  if (type.kind === "date") return `date(${operand}, 'UTC')`;
  return from?.type.kind === "date" ? `timestamp(${operand}, 'UTC')` : cast(operand, type);
}

const PARTS: Readonly<Record<string, string>> = { week: "ISOWEEK", isoWeekday: "DAYOFWEEK" };
const partName = (field: string) => PARTS[field] ?? field.toUpperCase();

export const BIGQUERY: RemoteDialect = {
  name: "BigQuery",
  limits: {
    statementBytes: 1_024_000,
    negativeZero: false,
    decimalScale: 38,
    nanMatches: false,
    joinsOnAnything: false,
  },
  quoteName: (name) => `\`${name.replace(/[\\`]/g, "\\$&")}\``,
  typeName,
  ...inputs({
    quoteText: quoteEscaping,
    parse(sql, type) {
      if (typeName(type) === "TIMESTAMP") return `timestamp(${sql}, 'UTC')`;
      return type.kind === "bytes" ? `from_hex(${sql})` : cast(sql, type);
    },
    unpack: (json) => `UNNEST(json_query_array(${json})) AS cells`,
    element: (index) => `json_value(cells, '$[${index}]')`,
  }),
  operations: {
    ...STANDARD_OPERATIONS,
    ...comparisonsWithNan("is_nan"),
    cast: conversion,
    add: arithmetic("+"),
    subtract: arithmetic("-"),
    multiply: arithmetic("*"),
    divide: arithmetic("/", "div"),
    remainder: arithmetic("%", "mod"),
    byteLength: named("byte_length"),
    like: ([operand, pattern]) => `(${operand} LIKE ${pattern})`,
    addDays: ([date, days]) => `date_add(${date}, INTERVAL ${days} DAY)`,
    addMonths: ([timestamp, months]) =>
      `timestamp(datetime_add(datetime(${timestamp}, 'UTC'), INTERVAL ${months} MONTH), 'UTC')`,
    addMicros: ([timestamp, micros]) => `timestamp_add(${timestamp}, INTERVAL ${micros} MICROSECOND)`,
    daysBetween: ([later, earlier]) => `date_diff(${later}, ${earlier}, DAY)`,
    ...calendarOperations(
      (field, sql, operand) => {
        const part = `extract(${partName(field)} FROM ${sql}${operand?.type.kind === "date" ? "" : " AT TIME ZONE 'UTC'"})`;
        // DAYOFWEEK is 1 on Sunday.
        return field === "isoWeekday" ? `(mod(${part} + 5, 7) + 1)` : part;
      },
      (unit, sql) => `timestamp_trunc(${sql}, ${partName(unit)}, 'UTC')`,
    ),
  },
  aggregates: remoteAggregates("logical_and", "logical_or"),
  aggregate(name, args, filter, aggregate) {
    const over = (operands: readonly string[]) => aggregateByCase(name, operands, filter, aggregate);
    const operand = aggregate.args[0]?.type;
    if (name.endsWith("_by")) {
      const key = filter ? `if(${filter}, ${args[1]}, NULL)` : args[1];
      const value = filter ? `if(${filter}, ${args[0]}, NULL)` : args[0];
      return `any_value(${value} HAVING ${name.slice(0, 3).toUpperCase()} ${key})`;
    }
    // One NaN makes its min NaN.
    if (name === "min" && operand?.kind === "float") {
      return `coalesce(${over([`if(is_nan(${args}), NULL, ${args})`])}, ${over(args)})`;
    }
    return over(name === "sum" ? [roomFor(aggregate.type, args[0], operand)] : args);
  },
  longestInList: 1000,
  // It sorts NaN below every number.
  sortKey: (sql, type) => (type.kind === "float" ? [`is_nan(${sql})`, sql] : sql),
  page: pageAfterLimit(String(2n ** 62n)),
  random: "rand()",
  text(sql, type) {
    if (type.kind === "decimal") return `format('%.${type.scale}f', ${sql})`;
    if (typeName(type) === "TIMESTAMP") return `format_timestamp('%E4Y-%m-%d %H:%M:%E6S', ${sql}, 'UTC')`;
    return `CAST(${sql} AS STRING)`;
  },
  sent: (sql, type) => (type.kind === "bytes" ? `to_hex(${sql})` : sql),
};
