import type { Expr } from "../backend-tree.ts";
import { quoteName, quoteText } from "../quote.ts";
import type { SqlType } from "../types.ts";
import { refuse } from "../verdict.ts";
import type { CallPrinter } from "./dialect.ts";
import {
  calendarOperations,
  comparisonsWithNan,
  inputs,
  type RemoteDialect,
  remoteAggregates,
  repeatable,
} from "./remote.ts";
import {
  checkedFloat,
  infix,
  keepingNegativeZero,
  named,
  STANDARD_OPERATIONS,
  standardAggregate,
  standardTypeName,
} from "./standard.ts";

const OWN_TYPES: Partial<Record<SqlType["kind"], string>> = {
  bytes: "VARBINARY",
  uuid: "VARBINARY",
  time: "BIGINT",
  timestamp: "TIMESTAMP(6)",
  timestamptz: "TIMESTAMP(6)",
};

const typeName = (type: SqlType): string => OWN_TYPES[type.kind] ?? standardTypeName(type);

const cast = (sql: string | undefined, type: SqlType) => `CAST(${sql} AS ${typeName(type)})`;
const text = (sql: string) => `CAST(${sql} AS VARCHAR)`;

/** Trino puts -0 below 0 when it sorts, and when it tests a bare column against a file's statistics. */
const unsignedZero = (sql: string) => `(${sql} + 0)`;

const arithmetic =
  (operator: string): CallPrinter =>
  ([a = "", b = ""], { type }) => {
    if (type.kind === "float") return checkedFloat(operator, a, b, { isInfinite: "is_infinite", fail: "fail" });
    return type.kind === "integer" ? `(${cast(a, type)} ${operator} ${b})` : cast(`${a} ${operator} ${b}`, type);
  };

function isWholeMilliseconds(micros: Expr | undefined): boolean {
  if (micros?.kind === "literal") return BigInt(micros.value ?? 0) % 1000n === 0n;
  if (micros?.kind !== "call") return false;
  if (micros.operation === "multiply") return micros.args.some(isWholeMilliseconds);
  return (
    micros.operation === "case" && micros.args.every((arg) => arg.type.kind === "boolean" || isWholeMilliseconds(arg))
  );
}

const FIELD_FUNCTIONS: Readonly<Record<string, string>> = {
  isoYear: "year_of_week",
  isoWeekday: "day_of_week",
  dayOfYear: "day_of_year",
};

const MOST_PAGED_ROWS = 2n ** 31n - 1n;

export const TRINO: RemoteDialect = {
  name: "Trino",
  limits: { statementBytes: 1_000_000, negativeZero: true, decimalScale: 38, nanMatches: false, joinsOnAnything: true },
  quoteName,
  typeName,
  ...inputs({
    quoteText,
    parse(sql, type) {
      if (type.kind === "uuid") return `from_hex(replace(${sql}, '-'))`;
      return type.kind === "bytes" ? `from_hex(${sql})` : cast(sql, type);
    },
    unpack: (json) => `UNNEST(CAST(json_parse(${json}) AS ARRAY(ARRAY(VARCHAR)))) AS given (cells)`,
    element: (index) => `given.cells[${index + 1}]`,
  }),
  operations: {
    ...STANDARD_OPERATIONS,
    ...comparisonsWithNan("is_nan", unsignedZero),
    cast: ([operand], { type }) => cast(operand, type),
    add: arithmetic("+"),
    subtract: arithmetic("-"),
    multiply: arithmetic("*"),
    divide: arithmetic("/"),
    remainder: arithmetic("%"),
    concat: (args, call) =>
      args.length > 100
        ? refuse({ kind: "pastLimit", what: "the concatenation", most: 100, unit: "texts" })
        : infix("||")(args, call),
    byteLength: ([operand]) => `length(to_utf8(${operand}))`,
    // Trino finds the empty text between any two characters.
    replace: ([operand, from, to], call) =>
      call.args[1]?.kind === "literal" && from !== "''"
        ? named("replace")([operand ?? "", from ?? "", to ?? ""], call)
        : `replace(${operand}, ${repeatable(from)}, substr(${repeatable(to)}, 1, length(${from}) * length(${to})))`,
    like: ([operand, pattern]) => `(${operand} LIKE ${pattern} ESCAPE '\\')`,
    addDays: ([date, days]) => `date_add('day', ${days}, ${date})`,
    addMonths: ([timestamp, months]) => `date_add('month', ${months}, ${timestamp})`,
    addMicros: ([timestamp, micros], { args }) =>
      isWholeMilliseconds(args[1])
        ? `date_add('millisecond', ${micros} / 1000, ${timestamp})`
        : refuse({ kind: "backendLacks", backend: "Trino", feature: "intervals below a millisecond" }),
    daysBetween: ([later, earlier]) => `date_diff('day', ${earlier}, ${later})`,
    ...calendarOperations(
      (field, sql) => `${FIELD_FUNCTIONS[field] ?? field}(${sql})`,
      (unit, sql) => `date_trunc('${unit}', ${sql})`,
    ),
  },
  aggregates: remoteAggregates("bool_and", "bool_or"),
  aggregate: keepingNegativeZero(
    (zero) => `1e0 / ${zero} < 0`,
    "DOUBLE '-0'",
    (name, args, filter, aggregate) => {
      const over = (other: string, operands: readonly string[]) =>
        standardAggregate(other, operands, filter, aggregate);
      const operand = aggregate.args[0]?.type.kind;
      // Its max passes over NaN, and its sum of BIGINTs is a BIGINT.
      if (name === "max" && operand === "float") {
        return `if(${over("bool_or", [`is_nan(${args})`])}, ${cast("nan()", aggregate.type)}, ${over(name, args)})`;
      }
      const widens = name === "sum" && operand === "integer" && aggregate.type.kind === "decimal";
      return over(name, widens ? [cast(args[0], aggregate.type)] : args);
    },
  ),
  longestInList: 256,
  // It sorts NaN beside the nulls.
  sortKey: (sql, type) => (type.kind === "float" ? [`is_nan(${sql})`, unsignedZero(sql)] : sql),
  page(limit, offset = 0n) {
    if ((limit ?? 0n) + offset > MOST_PAGED_ROWS)
      refuse({ kind: "pastLimit", what: "the page", most: Number(MOST_PAGED_ROWS), unit: "rows" });
    return `${offset ? ` OFFSET ${offset}` : ""}${limit === undefined ? "" : ` LIMIT ${limit}`}`;
  },
  random: "random()",
  text,
  // Rows travel as JSON, whose numbers are read as doubles.
  sent(sql, type) {
    if (type.kind === "float") return `CAST(${sql} AS DOUBLE)`;
    if (typeName(type) === "VARBINARY") return `to_hex(${sql})`;
    return typeName(type) === "BIGINT" ? text(sql) : sql;
  },
};
