// Works out calls on literals, for a reader that has no RDBMS at hand to ask.
import {
  type CalendarField,
  type CalendarUnit,
  type Call,
  COMPARISONS,
  type Expr,
  type Operation,
} from "../backend-tree.ts";
import { civilFromDays, compareValues, MICROS_PER_DAY } from "../values.ts";
import { monthStart, periodOf } from "./calendar.ts";
import { and, isNull, isTruth, not, or } from "./logic.ts";
import { booleanLiteral, isNullLiteral, literal, nullLiteral, ordinalLiteral, ordinalOf } from "./nodes.ts";

const characters = (text = ""): string[] => [...text];

function trimmed(text: string[], unwanted: string[]): string[] {
  const first = text.findIndex((character) => !unwanted.includes(character));
  return first < 0 ? [] : text.slice(first);
}

const ON_TEXTS: Partial<Record<Operation, (texts: readonly string[]) => string>> = {
  concat: (parts) => parts.join(""),
  length: ([text]) => String(characters(text).length),
  byteLength: ([text]) => String(new TextEncoder().encode(text).length),
  substring: ([text, start, count]) =>
    characters(text)
      .splice(Number(start) - 1, Number(count))
      .join(""),
  trimStart: ([text, set]) => trimmed(characters(text), characters(set)).join(""),
  trimEnd: ([text, set]) => trimmed(characters(text).reverse(), characters(set)).reverse().join(""),
  padStart: ([digits = "", width]) => digits.padStart(Number(width), "0"),
};

const ON_ORDINALS: Partial<Record<Operation, (a: bigint, b: bigint) => bigint>> = {
  add: (a, b) => a + b,
  addMicros: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  remainder: (a, b) => a % b,
};

function calendarField(field: CalendarField, micros: bigint): bigint | undefined {
  const { year, month, day } = civilFromDays(Number(periodOf("day", micros).min / MICROS_PER_DAY));
  const since = (unit: CalendarUnit) => micros - periodOf(unit, micros).min;
  const fields: Partial<Record<CalendarField, bigint | number>> = {
    year,
    quarter: Math.ceil(month / 3),
    month,
    day,
    dayOfYear: (micros - monthStart(year, 1)) / MICROS_PER_DAY + 1n,
    isoWeekday: since("week") / MICROS_PER_DAY + 1n,
    hour: since("day") / 3_600_000_000n,
    minute: since("hour") / 60_000_000n,
    second: since("minute") / 1_000_000n,
  };
  return fields[field] === undefined ? undefined : BigInt(fields[field]);
}

/** All the arguments are literals, and none is null. */
function resultOf({ operation, args, type, range }: Call): Expr | undefined {
  const texts = args.map((arg) => (arg.kind === "literal" && arg.value) || "");
  const [a, b] = args.map(ordinalOf);
  if (range && range.min === range.max) return ordinalLiteral(type, range.min);
  if (COMPARISONS.some((comparison) => comparison === operation) && args[0]) {
    const order = compareValues(args[0].type, texts[0] ?? "", texts[1] ?? "");
    return order === undefined ? undefined : booleanLiteral(operation.includes("<=>".charAt(order + 1)));
  }
  if (operation.startsWith("extract.") && a !== undefined) {
    const field = operation.slice("extract.".length) as CalendarField;
    const value = calendarField(field, args[0]?.type.kind === "date" ? a * MICROS_PER_DAY : a);
    return value === undefined ? undefined : ordinalLiteral(type, value);
  }
  const text = operation === "cast" && type.kind === "text" ? texts[0] : ON_TEXTS[operation]?.(texts);
  if (text !== undefined) return literal(type, text);
  const ordinal = a === undefined || b === undefined ? undefined : ON_ORDINALS[operation]?.(a, b);
  return ordinal === undefined ? undefined : ordinalLiteral(type, ordinal);
}

function chosen(call: Call): Expr {
  const { args } = call;
  for (let index = 0; index < args.length - 1; index += 2) {
    const condition = args[index] as Expr;
    if (condition.kind !== "literal") return call;
    if (isTruth(condition, true)) return args[index + 1] as Expr;
  }
  return args.at(-1) as Expr;
}

/** The same expression, with literals in place of the parts that need no row. */
export function fold(expr: Expr): Expr {
  if (expr.kind !== "call") return expr;
  const call = { ...expr, args: expr.args.map(fold) };
  const { args } = call;
  const [first = call] = args;
  const constant = args.every((arg) => arg.kind === "literal") && !call.doubt;
  switch (call.operation) {
    case "and":
      return and(args);
    case "or":
      return or(args);
    case "not":
      return not(first);
    case "isNull":
      return isNull(first);
    case "case":
      return chosen(call);
    case "coalesce":
      return constant ? (args.find((arg) => !isNullLiteral(arg)) ?? first) : call;
    case "isDistinct":
      return call;
    default:
      if (!constant) return call;
      return args.some(isNullLiteral) ? nullLiteral(call.type) : (resultOf(call) ?? call);
  }
}
