import { CALENDAR_UNITS, type Call, type Expr } from "../backend-tree.ts";
import { quoteName, quoteText } from "../quote.ts";
import { MAX_DECIMAL_DIGITS, type SqlType } from "../types.ts";
import { NULL_TEXT, VALUES_PER_PIECE } from "../value-list.ts";
import type { CallPrinter, Dialect } from "./dialect.ts";
import { jsonText } from "./duckdb-json.ts";
import {
  checkedFloat,
  infix,
  keepingNegativeZero,
  named,
  STANDARD_OPERATIONS,
  standardAggregate,
  standardTypeName,
} from "./standard.ts";

function typeName(type: SqlType): string {
  if (type.kind === "float" && type.bits === 32) return "FLOAT";
  return type.kind === "bytes" ? "BLOB" : standardTypeName(type);
}

const cast = (sql: string | undefined, type: SqlType) => `CAST(${sql} AS ${typeName(type)})`;

/** Canonical text as DuckDB's casts read it. */
function inputText(type: SqlType, text: string): string {
  if (type.kind === "bytes") return text.slice(2).replace(/../g, "\\x$&");
  const temporal = type.kind === "date" || type.kind === "timestamp" || type.kind === "timestamptz";
  return temporal && text.endsWith(" BC") ? text.replace(/^(\S+)(.*) BC$/, "$1 (BC)$2") : text;
}

function literal(type: SqlType, text: string): string {
  if (type.kind === "text") return quoteText(text);
  if (type.kind === "boolean") return text === "t" ? "TRUE" : "FALSE";
  if (type.kind === "integer" && /^\d+$/.test(text)) return text;
  return `${quoteText(inputText(type, text))}::${typeName(type)}`;
}

const NARROW_DECIMAL_DIGITS = 18;

/** DuckDB computes in the operands' own width, and narrows a bare literal to its neighbour's, so the width is stated. */
function widened(sql: string | undefined, operand: Expr | undefined, { type }: Call): string {
  if (operand?.type.kind === "decimal" && type.kind === "decimal") {
    const precision = type.precision > NARROW_DECIMAL_DIGITS ? MAX_DECIMAL_DIGITS : NARROW_DECIMAL_DIGITS;
    return cast(sql, { ...operand.type, precision });
  }
  return operand?.kind === "column" && typeName(operand.type) === typeName(type) ? `${sql}` : cast(sql, type);
}

const arithmetic =
  (operator: string, forIntegers = operator): CallPrinter =>
  ([a = "", b = ""], call) =>
    call.type.kind === "float"
      ? checkedFloat(operator, a, b, { isInfinite: "isinf", fail: "error" })
      : `(${widened(a, call.args[0], call)} ${forIntegers} ${widened(b, call.args[1], call)})`;

function like([operand, pattern = ""]: readonly string[]): string {
  // Without an ESCAPE clause DuckDB has no escape character, and takes its fast paths.
  return `(${operand} LIKE ${pattern}${pattern.includes("\\") ? " ESCAPE '\\'" : ""})`;
}

/** Without a list of characters DuckDB trims several times as fast, but then it also takes the blanks past ASCII. */
const trimming =
  (name: string): CallPrinter =>
  ([text, characters], { args: [operand] }) =>
    `${name}(${operand?.ascii && characters === "' '" ? text : `${text}, ${characters}`})`;

/** The session is in UTC, so a timestamp gains or loses its zone unchanged. This way needs no ICU calendar. */
function conversion([operand]: readonly string[], { args: [from], type }: Call): string {
  if (from?.type.kind === "timestamptz") return cast(`make_timestamp(epoch_us(${operand}))`, type);
  return type.kind === "timestamptz" ? `make_timestamptz(epoch_us(${operand}))` : cast(operand, type);
}

type Column = Parameters<Dialect["rows"]>[0][number];

/** A statement is printed more than once, first as a test. */
const packings = new WeakMap<Column["values"], { strings: string[]; separator: string }>();

function packed({ type, values }: Column, isMarked: boolean) {
  if ("pieces" in values) return { strings: values.pieces.map(quoteText), separator: "," };
  const texts = values.map((value) => (value === null ? NULL_TEXT : isMarked ? `=${inputText(type, value)}` : value));
  const all = isMarked ? texts.join("") : "";
  let separator = "|";
  for (let code = 0xe000; all.includes(separator); code++) separator = String.fromCodePoint(code);
  const strings = Array.from({ length: Math.ceil(texts.length / VALUES_PER_PIECE) || 1 }, (_, index) =>
    quoteText(texts.slice(index * VALUES_PER_PIECE, (index + 1) * VALUES_PER_PIECE).join(separator)),
  );
  return { strings, separator };
}

/** Strings of many values parse far faster than a literal for each. */
function rows(columns: readonly Column[]): string {
  const lists = columns.map((column) => {
    // To tell it from null, any value but a number starts with a mark.
    const isMarked = column.type.kind !== "integer" && column.type.kind !== "decimal";
    const { strings, separator } = packings.get(column.values) ?? packed(column, isMarked);
    packings.set(column.values, { strings, separator });
    const each = `nullif(unnest(string_split(packed.${column.name}, '${separator}')), '${NULL_TEXT}')`;
    return { strings, output: `${cast(isMarked ? `substr(${each}, 2)` : each, column.type)} AS ${column.name}` };
  });
  const tuples = lists[0]?.strings.map((_, index) => `(${lists.map(({ strings }) => strings[index])})`);
  const from = `(VALUES ${tuples?.join(", ")}) AS packed (${columns.map(({ name }) => name).join(", ")})`;
  return `SELECT ${lists.map(({ output }) => output).join(", ")} FROM ${from}${columns[0]?.values.length ? "" : " LIMIT 0"}`;
}

const aggregate = keepingNegativeZero((value) => `signbit(${value})`, "'-0'::DOUBLE", standardAggregate);

/** DuckDB keeps each group's min or max of text outside its memory limit. The forms that give a list count against it. */
const aggregateOfManyGroups: Dialect["aggregate"] = (name, args, filter, node) =>
  (name === "min" || name === "max") && (node.type.kind === "text" || node.type.kind === "bytes")
    ? `(${aggregate(name, [...args, "1"], filter, node)})[1]`
    : aggregate(name, args, filter, node);

export const DUCKDB: Dialect = {
  name: "DuckDB",
  quoteName,
  typeName,
  literal,
  operations: {
    ...STANDARD_OPERATIONS,
    cast: conversion,
    add: arithmetic("+"),
    subtract: arithmetic("-"),
    multiply: arithmetic("*"),
    divide: arithmetic("/", "//"),
    remainder: arithmetic("%"),
    byteLength: named("strlen"),
    trimStart: trimming("ltrim"),
    trimEnd: trimming("rtrim"),
    splitPart: named("split_part"),
    grouping: named("GROUPING"),
    like,
    // Outside a group, DuckDB would turn some patterns into a LIKE that ignores where their anchors stand.
    matches: ([text, pattern]) => `regexp_matches(${text}, '(' || ${pattern} || ')')`,
    addDays: ([date, days]) => `(${date} + CAST(${days} AS INTEGER))`,
    addMonths: ([timestamp, months]) => `(${timestamp} + to_months(${months}))`,
    addMicros: ([timestamp, micros]) => `make_timestamp(epoch_us(${timestamp}) + ${micros})`,
    daysBetween: infix("-"),
    epochMicros: named("epoch_us"),
    // A zero divisor gives no error here, and the row is in doubt whatever the quotient is.
    "approximate.divide": infix("/"),
    "whole.floor": named("floor"),
    "whole.ceil": named("ceil"),
    "whole.trunc": named("trunc"),
    "whole.round": ([x]) => `(CASE WHEN abs(${x} - trunc(${x})) = 0.5 THEN 2 * round(${x} / 2) ELSE round(${x}) END)`,
    jsonText,
    ...Object.fromEntries(
      CALENDAR_UNITS.flatMap((unit): [string, CallPrinter][] => [
        [`extract.${unit}`, named(unit)],
        // DuckDB takes a bare date_trunc to differ from a constant within a period, even where it is null.
        [`truncate.${unit}`, ([timestamp]) => `make_timestamp(epoch_us(date_trunc('${unit}', ${timestamp})))`],
      ]),
    ),
    "extract.isoYear": named("isoyear"),
    "extract.isoWeekday": named("isodow"),
    "extract.dayOfYear": named("dayofyear"),
  },
  aggregates: {
    count: "count",
    sum: "sum",
    min: "min",
    max: "max",
    every: "bool_and",
    some: "bool_or",
    atMin: "arg_min",
    atMax: "arg_max",
  },
  aggregate,
  aggregateOfManyGroups,
  rows,
  longestInList: 32,
  // DuckDB rebuilds a selected float from its sort key, which has lost the sign of zero.
  sortKey: (sql, type) => (type.kind === "float" ? `(${sql} + 0)` : sql),
  // DuckDB traces only bare columns and their casts, so a value is taken out of a list of one.
  fenced: (value) => `[${value}][1]`,
  undivided: (condition) => `coalesce(${condition}, FALSE)`,
  spreadsFactsEvenly: true,
  hashesOnlyComparisons: true,
  analytic: true,
  antiJoin: true,
  random: "random()",
  page: (limit, offset) => `${limit === undefined ? "" : ` LIMIT ${limit}`}${offset ? ` OFFSET ${offset}` : ""}`,
};
