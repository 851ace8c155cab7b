// Each reader accepts just the signatures that it is exact for: the builders refuse any other argument type.

import { CALENDAR_UNITS, type CalendarField, descendantsOf, type Expr, type Rounding } from "../backend-tree.ts";
import { arithmetic, signChange } from "../expressions/arithmetic.ts";
import {
  addMicros,
  epochMicros,
  extract,
  formatTimestamp,
  isTimeOfDay,
  truncate,
  weekday,
} from "../expressions/calendar.ts";
import { compare } from "../expressions/comparison.ts";
import { choose, coalesce, nullWhere } from "../expressions/conditional.ts";
import { integerToText, toDecimal, toFloat, toTemporal } from "../expressions/convert.ts";
import { isNull } from "../expressions/logic.ts";
import { call, decimalLiteral, integerLiteral, literal, nullLiteral, ordinalOf } from "../expressions/nodes.ts";
import { printedScale } from "../expressions/printed-scale.ts";
import { rangeOf } from "../expressions/ranges.ts";
import { rounded } from "../expressions/rounding.ts";
import { type Span, spanBetween, wholeDays } from "../expressions/span.ts";
import { changeCase, concat, lengthOf, position, replace, substring, textLiteral, trim } from "../expressions/text.ts";
import { fromLocal, offsetsOver, startOfDay, toLocal, UTC } from "../expressions/time-zone.ts";
import { BIGINT, DATE, DOUBLE, INTEGER, TIMESTAMPTZ } from "../types.ts";
import { MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";
import { convert } from "./casts.ts";
import {
  asText,
  defaultText,
  type Locale,
  type Operand,
  operatorOperands,
  resolve,
  roundedDecimal,
} from "./operand.ts";
import { parseInterval } from "./value-text.ts";

class Arguments {
  readonly all: readonly Operand[];
  readonly locale: Locale;

  constructor(all: readonly Operand[], locale: Locale) {
    this.all = all;
    this.locale = locale;
  }

  at(index: number): Operand {
    return this.all[index] ?? refuse({ kind: "missing", owner: "the call", what: `argument ${index + 1}` });
  }

  value(index: number): Expr {
    return resolve(this.at(index), this.locale);
  }

  text(index: number): Expr {
    return asText(this.at(index), this.locale);
  }

  word(index: number): string {
    const text = this.text(index);
    const known = text.kind === "literal" && text.type.kind === "text" ? text.value : null;
    return known ?? refuse({ kind: "mismatch", what: `argument ${index + 1}`, expected: "constant text" });
  }

  integer(index: number): number {
    const value = this.value(index);
    const ordinal = value.type.kind === "integer" ? ordinalOf(value) : undefined;
    return ordinal === undefined
      ? refuse({ kind: "mismatch", what: `argument ${index + 1}`, expected: "a constant integer" })
      : Number(ordinal);
  }

  /** A date or timestamp as the session's clock reads it. */
  localTime(index: number): Expr {
    const value = this.value(index);
    return value.type.kind === "timestamptz" ? toLocal(value, this.locale.timeZone()) : value;
  }
}

// PostgreSQL's seconds carry their fraction.
const FIELDS = new Map<string, CalendarField>([
  ...CALENDAR_UNITS.filter((unit) => unit !== "second").map((unit) => [unit, unit] as const),
  ["isoyear", "isoYear"],
  ["isodow", "isoWeekday"],
  ["doy", "dayOfYear"],
]);

/** The seconds have six digits after their point, but for those of a date. */
function readEpoch(value: Expr | Span): Expr {
  const micros = value.kind === "span" ? value.micros : epochMicros(value);
  return value.kind !== "span" && value.type.kind === "date"
    ? arithmetic("divide", micros, integerLiteral(1_000_000))
    : arithmetic("multiply", micros, decimalLiteral("0.000001"));
}

/** Releases of PostgreSQL differ in where they put a time before the origin. */
function readBin(args: Arguments): Expr {
  const first = args.at(0);
  const stride = first.kind === "untyped" && first.text !== null ? parseInterval(first.text) : first;
  const width =
    stride.kind === "interval" && !stride.months ? BigInt(stride.days) * MICROS_PER_DAY + stride.micros : 0n;
  const [value, origin] = operatorOperands(args.at(1), args.at(2), args.locale);
  const { micros } = spanBetween(value, origin);
  if (width <= 0n || value.type.kind === "date" || rangeOf(micros).min < 0n)
    refuse({ kind: "unsupported", what: "this call of date_bin" });
  const past = arithmetic("remainder", micros, literal(BIGINT, String(width)));
  return toTemporal(addMicros(value, signChange("negate", past)), value.type);
}

function readField(args: Arguments): Expr {
  const name = args.word(0).toLowerCase();
  const given = args.at(1);
  if (name === "epoch") return readEpoch(given.kind === "span" ? given : args.value(1));
  if (name === "day" && given.kind === "span") return wholeDays(given);
  if (name === "dow") return weekday(args.localTime(1));
  const field = FIELDS.get(name) ?? refuse({ kind: "unsupported", what: `the field ${name}` });
  if (isTimeOfDay(field) && args.value(1).type.kind === "date")
    refuse({ kind: "missing", owner: "a date", what: name });
  return extract(field, args.localTime(1));
}

/** PostgreSQL adds up an interval's seconds in floats, with a rounding of its own. */
const readFloatField = (args: Arguments): Expr =>
  args.at(1).kind === "span"
    ? refuse({ kind: "inexact", what: "this part of an interval" })
    : toFloat(readField(args), DOUBLE);

/** A date goes to these functions as a timestamp with time zone. */
function zonedTime(args: Arguments, index: number): Expr {
  const value = args.value(index);
  return value.type.kind === "date" ? startOfDay(value, args.locale.timeZone()) : args.localTime(index);
}

function readTruncation(args: Arguments): Expr {
  const name = args.word(0).toLowerCase();
  const unit =
    CALENDAR_UNITS.find((known) => known === name) ?? refuse({ kind: "unsupported", what: `the unit ${name}` });
  const value = args.value(1);
  if (value.type.kind === "timestamp") return truncate(unit, value);
  const zone = args.locale.timeZone();
  if (!isTimeOfDay(unit)) return fromLocal(truncate(unit, zonedTime(args, 1)), zone);
  // Within a day PostgreSQL keeps the value's own offset, so whole-unit offsets cancel out.
  const unitMicros = unit === "hour" ? 3_600_000_000n : unit === "minute" ? 60_000_000n : 1n;
  const instant = convert(value, TIMESTAMPTZ, args.locale);
  const [odd = 0n, another] = new Set(
    offsetsOver(instant, zone).map(({ east }) => ((east % unitMicros) + unitMicros) % unitMicros),
  );
  if (another !== undefined)
    refuse({ kind: "unsupported", what: `a time zone whose offset changes by part of an ${unit}` });
  return toTemporal(addMicros(truncate(unit, addMicros(instant, odd)), -odd), TIMESTAMPTZ);
}

function readAtTimeZone(args: Arguments): Expr {
  const name = args.word(0);
  const zone = /^(UTC|GMT)$/i.test(name) ? UTC : args.locale.timeZone(name);
  const value = args.value(1);
  if (value.type.kind === "timestamp") return fromLocal(value, zone);
  return toLocal(convert(value, TIMESTAMPTZ, args.locale), zone);
}

/** Unlike `||`, it skips nulls. */
function readConcat(args: Arguments): Expr {
  const type = defaultText(args.locale);
  const parts = args.all.map((_, index) => {
    const value = args.value(index);
    const text =
      value.type.kind === "text" ? { ...value, type: { ...value.type, padded: false } } : integerToText(value, type);
    return coalesce([text, textLiteral("", type)]);
  });
  return concat(parts);
}

function readTrim(args: Arguments, ...sides: ("trimStart" | "trimEnd")[]): Expr {
  return sides.reduce((text, side) => trim(side, text, args.all.length > 1 ? args.word(1) : " "), args.text(0));
}

function readScale(args: Arguments): Expr {
  const value = toDecimal(args.value(0));
  const keys = descendantsOf(value).filter(({ isGroupKey }) => isGroupKey);
  return nullWhere(isNull(value), printedScale(value, keys));
}

/** The cast to a length that no value reaches, by which a hybrid view reads a VARCHAR. */
function readUnboundedVarchar(args: Arguments): Expr {
  if (args.integer(1) < 2 ** 30) refuse({ kind: "unsupported", what: "a cast that may cut the value" });
  return convert(args.text(0), { ...defaultText(args.locale), variant: "varchar" }, args.locale);
}

function readSign(args: Arguments): Expr {
  const value = args.value(0);
  if (value.type.kind !== "decimal") refuse({ kind: "inexact", what: "the sign of a float" });
  const tests = ([">", "=", "<"] as const).map((operator) => compare(operator, value, integerLiteral(0)));
  return toDecimal(choose(tests, [...[1, 0, -1].map(integerLiteral), nullLiteral(INTEGER)]));
}

/** With one argument, PostgreSQL takes an integer to be a float. */
const readRounding = (rounding: Rounding) => (args: Arguments) =>
  roundedDecimal(rounding, args.all.length > 1 ? args.integer(1) : 0, args.at(0)) ??
  (args.all.length > 1
    ? rounded(rounding, args.integer(1), toDecimal(args.value(0)))
    : call(`whole.${rounding}`, [toFloat(args.value(0), DOUBLE)], { type: DOUBLE }));

const readSubstring = (args: Arguments): Expr =>
  substring(args.text(0), args.integer(1), args.all.length > 2 ? args.integer(2) : undefined);

/** The most arguments that a function takes, and its reader. */
const FUNCTIONS: Readonly<Record<string, readonly [number, (args: Arguments) => Expr]>> = {
  abs: [1, (args) => signChange("abs", args.value(0))],
  mod: [2, (args) => arithmetic("remainder", ...operatorOperands(args.at(0), args.at(1), args.locale))],
  round: [2, readRounding("round")],
  trunc: [2, readRounding("trunc")],
  floor: [1, readRounding("floor")],
  ceil: [1, readRounding("ceil")],
  ceiling: [1, readRounding("ceil")],
  sign: [1, readSign],
  scale: [1, readScale],
  varchar: [3, readUnboundedVarchar],
  upper: [1, (args) => changeCase("upper", args.text(0))],
  lower: [1, (args) => changeCase("lower", args.text(0))],
  length: [1, (args) => lengthOf("length", args.text(0))],
  char_length: [1, (args) => lengthOf("length", args.text(0))],
  character_length: [1, (args) => lengthOf("length", args.text(0))],
  octet_length: [1, (args) => lengthOf("byteLength", args.value(0))],
  substr: [3, readSubstring],
  substring: [3, readSubstring],
  left: [2, (args) => substring(args.text(0), 1, args.integer(1))],
  btrim: [2, (args) => readTrim(args, "trimStart", "trimEnd")],
  ltrim: [2, (args) => readTrim(args, "trimStart")],
  rtrim: [2, (args) => readTrim(args, "trimEnd")],
  concat: [100, readConcat],
  replace: [3, (args) => replace(args.text(0), args.text(1), args.text(2))],
  strpos: [2, (args) => position(args.text(0), args.text(1))],
  position: [2, (args) => position(args.text(0), args.text(1))],
  starts_with: [2, (args) => compare("=", position(args.text(0), args.text(1)), integerLiteral(1))],
  extract: [2, (args) => toDecimal(readField(args))],
  date_part: [2, readFloatField],
  date_bin: [3, readBin],
  date_trunc: [2, readTruncation],
  date: [1, (args) => convert(args.value(0), DATE, args.locale)],
  to_char: [2, (args) => formatTimestamp(zonedTime(args, 0), args.word(1), defaultText(args.locale))],
  timezone: [2, readAtTimeZone],
};

export const isPushedFunction = (name: string): boolean =>
  Object.hasOwn(FUNCTIONS, name) || /^(avg|bool_\w+|every|var\w+|stddev\w*)$/.test(name);

export function readFunction(name: string, operands: readonly Operand[], locale: Locale): Expr {
  const [most, read] = (Object.hasOwn(FUNCTIONS, name) && FUNCTIONS[name]) || [0, undefined];
  if (!read || operands.length > most) refuse({ kind: "unsupported", what: `the function ${name}` });
  return read(new Arguments(operands, locale));
}
