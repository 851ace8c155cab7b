import { COMPARISONS } from "../backend-tree.ts";
import type { SqlType } from "../types.ts";
import { refuse } from "../verdict.ts";
import type { CallPrinter, Dialect } from "./dialect.ts";

export function standardTypeName(type: SqlType): string {
  switch (type.kind) {
    case "integer":
      return { 16: "SMALLINT", 32: "INTEGER", 64: "BIGINT" }[type.bits];
    case "float":
      return type.bits === 32 ? "REAL" : "DOUBLE";
    case "decimal":
      return `DECIMAL(${type.precision},${type.scale})`;
    case "text":
    case "verbatim":
      return "VARCHAR";
    default:
      return type.kind.toUpperCase();
  }
}

export const infix =
  (operator: string): CallPrinter =>
  (args) =>
    `(${args.join(` ${operator} `)})`;

export const named =
  (name: string): CallPrinter =>
  (args) =>
    `${name}(${args.join(", ")})`;

/** PostgreSQL raises an error where a float overflows or underflows; a backend gives infinity or zero. */
export function checkedFloat(
  operator: string,
  a: string,
  b: string,
  { isInfinite, fail }: { isInfinite: string; fail: string },
): string {
  const result = `(${a} ${operator} ${b})`;
  if (result.length > 2000) refuse({ kind: "tooDeep", what: "the float expression" });
  const underflow = "*/".includes(operator)
    ? ` WHEN ${result} = 0 AND ${a} <> 0 AND ${b} <> 0 AND NOT ${isInfinite}(${b}) THEN ${fail}('value out of range: underflow')`
    : "";
  return `(CASE WHEN ${isInfinite}(${result}) AND NOT ${isInfinite}(${a}) AND NOT ${isInfinite}(${b}) THEN ${fail}('value out of range: overflow')${underflow} ELSE ${result} END)`;
}

function caseExpression(args: readonly string[]): string {
  const keyword = (index: number) => (index === args.length - 1 ? "ELSE" : index % 2 ? "THEN" : "WHEN");
  return `(CASE ${args.map((arg, index) => `${keyword(index)} ${arg}`).join(" ")} END)`;
}

/** What every backend spells alike. A dialect starts from these. */
export const STANDARD_OPERATIONS: Dialect["operations"] = {
  ...Object.fromEntries(COMPARISONS.map((operator) => [operator, infix(operator)])),
  and: infix("AND"),
  or: infix("OR"),
  not: ([operand]) => `(NOT ${operand})`,
  isNull: ([operand]) => `(${operand} IS NULL)`,
  isDistinct: infix("IS DISTINCT FROM"),
  case: caseExpression,
  coalesce: named("coalesce"),
  negate: ([operand]) => `(- ${operand})`,
  abs: named("abs"),
  withScale: ([value]) => `${value}`,
  concat: infix("||"),
  length: named("length"),
  substring: named("substr"),
  trimStart: named("ltrim"),
  trimEnd: named("rtrim"),
  padStart: ([digits, width]) => `lpad(${digits}, ${width}, '0')`,
  replace: named("replace"),
  position: named("strpos"),
  upper: named("upper"),
  lower: named("lower"),
  translate: named("translate"),
  "approximate.add": infix("+"),
  "approximate.subtract": infix("-"),
  "approximate.multiply": infix("*"),
  "approximate.divide": ([dividend, divisor]) => `(${dividend} / nullif(${divisor}, 0))`,
  "approximate.root": ([operand]) => `sqrt(abs(${operand}))`,
  "approximate.unlessZero": ([operand]) => `nullif(${operand}, 0)`,
};

/** A backend starts its sum at 0, and PostgreSQL at the first value. So there a sum of nothing but -0 is -0. */
export const keepingNegativeZero =
  (isNegative: (zero: string) => string, negativeZero: string, print: Dialect["aggregate"]): Dialect["aggregate"] =>
  (name, args, filter, aggregate) => {
    const sql = print(name, args, filter, aggregate);
    if (name !== "sum" || aggregate.type.kind !== "float") return sql;
    const all = standardAggregate("bool_and", [`${args} = 0 AND ${isNegative(`${args}`)}`], filter, aggregate);
    return `CASE WHEN ${all} THEN ${negativeZero} ELSE ${sql} END`;
  };

export const standardAggregate: Dialect["aggregate"] = (name, args, filter, { distinct }) =>
  `${name}(${distinct ? "DISTINCT " : ""}${args.join(", ") || "*"})${filter ? ` FILTER (WHERE ${filter})` : ""}`;
