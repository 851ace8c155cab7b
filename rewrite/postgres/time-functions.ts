// PostgreSQL's functions on dates and times, as the backend's expressions.

import { CALENDAR_UNITS, type CalendarField, type Expr } from "../backend-tree.ts";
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
import { toDecimal, toFloat, toTemporal } from "../expressions/convert.ts";
import { decimalLiteral, integerLiteral, literal } from "../expressions/nodes.ts";
import { rangeOf } from "../expressions/ranges.ts";
import { type Span, spanBetween, wholeDays } from "../expressions/span.ts";
import { fromLocal, offsetsOver, startOfDay, toLocal, UTC } from "../expressions/time-zone.ts";
import { BIGINT, DATE, DOUBLE, TIMESTAMPTZ } from "../types.ts";
import { MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";
import type { Arguments, Readers } from "./arguments.ts";
import { convert } from "./casts.ts";
import { defaultText, operatorOperands } from "./operand.ts";
import { asInterval } from "./operators.ts";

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
  const stride = asInterval(args.at(0));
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

export const TIME_FUNCTIONS: Readers = {
  extract: [2, (args) => toDecimal(readField(args))],
  date_part: [2, readFloatField],
  date_bin: [3, readBin],
  date_trunc: [2, readTruncation],
  date: [1, (args) => convert(args.value(0), DATE, args.locale)],
  to_char: [2, (args) => formatTimestamp(zonedTime(args, 0), args.word(1), defaultText(args.locale))],
  timezone: [2, readAtTimeZone],
};
