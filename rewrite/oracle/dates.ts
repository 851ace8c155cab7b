import type { CalendarUnit, Expr } from "../backend-tree.ts";
import { arithmetic } from "../expressions/arithmetic.ts";
import { addMicros, addMonths, extract, monthStart, truncate } from "../expressions/calendar.ts";
import { compare } from "../expressions/comparison.ts";
import { choose } from "../expressions/conditional.ts";
import { toTemporal } from "../expressions/convert.ts";
import { fold } from "../expressions/fold.ts";
import { integerLiteral, ordinalLiteral, ordinalOf } from "../expressions/nodes.ts";
import { pow10, rangeOf } from "../expressions/ranges.ts";
import type { Reason } from "../reason.ts";
import { BIGINT, TIMESTAMP } from "../types.ts";
import { MICROS_PER_DAY, roundedQuotient } from "../values.ts";
import { refuse } from "../verdict.ts";
import { decimalOf } from "./numbers.ts";
import { unknownSetting, unsupported } from "./refusals.ts";
import { exactly, rising, type Session, type Value } from "./value.ts";

export const SECOND = 1_000_000n;
const HOUR = 3600n * SECOND;

export const GREGORIAN_START = monthStart(1582, 10) + 14n * MICROS_PER_DAY;

export const momentValue = (kind: "date" | "timestamp" | "zoned", micros: bigint): Value => ({
  kind,
  expr: ordinalLiteral(TIMESTAMP, micros),
});

/** Refuses dates before October 1582, which Oracle counts by the Julian calendar and a backend does not. */
export function gregorian(expr: Expr): Expr {
  const { min } = rangeOf(toTemporal(expr, TIMESTAMP));
  return min < GREGORIAN_START ? refuse({ kind: "dateRange", outside: "gregorian" }) : expr;
}

export const shifted = (value: Value, micros: bigint): Value =>
  micros === 0n ? value : rising(value, (expr) => gregorian(addMicros(gregorian(expr), micros)));

/** Makes a value that is known only to lie within these margins of the given one. */
export function blurred(value: Value, earlier: bigint, later: bigint, reason: Reason): Value {
  const upTo = fold(addMicros(value.unsure?.upTo ?? value.expr, later));
  return { ...value, expr: fold(addMicros(value.expr, -earlier)), unsure: { upTo, reason }, nanosAfter: false };
}

/** Reads an offset such as `-03:30` as microseconds east of UTC. */
export const zoneOffset = (zone: string): bigint => ordinalOf(intervalValue(zone, "HOUR", "MINUTE").expr) ?? 0n;

/** The greatest distance of any time zone from UTC. */
const WIDEST_ZONE = 16n * HOUR;

/** Converts between the session's time zone and UTC, in either direction. */
export function throughSessionZone(kind: "timestamp" | "zoned", value: Value, { inUtc }: Session): Value {
  const moved = inUtc ? value : blurred(value, WIDEST_ZONE, WIDEST_ZONE, { kind: "timeZone" });
  return { ...moved, kind, offset: inUtc && kind === "zoned" ? 0n : undefined };
}

/** What a clock in the value's own zone shows. */
export function wallClock(value: Value, session: Session): Value {
  if (value.kind !== "zoned") return value;
  if (value.offset === undefined) return throughSessionZone("timestamp", value, session);
  return { ...shifted(value, value.offset), kind: "timestamp", offset: undefined };
}

export const truncated = (unit: CalendarUnit, value: Value): Value => ({
  ...rising(value, (expr) => truncate(unit, expr)),
  kind: "date",
  nanosAfter: false,
});

/** Drops the fraction of a second, as a conversion to DATE does. */
export const wholeSeconds = (value: Value): Value => (value.kind === "date" ? value : truncated("second", value));

/** The expression for a use that ignores anything finer than `unit`. An unsure value's bounds must lie in one such unit. */
export const settled = (unit: CalendarUnit, value: Value): Expr =>
  value.unsure ? exactly(truncated(unit, value)) : value.expr;

export function plusDays(date: Value, days: Value, sign: bigint): Value {
  const { unscaled, scale } = decimalOf(days, "the number of days");
  return shifted(wholeSeconds(date), sign * roundedQuotient(unscaled * 86_400n, pow10(scale)) * SECOND);
}

/** Adds months so that a month's last day stays the last. It is written as a shift, so that a bound on it still prunes. */
function keepingMonthEnd(date: Expr, months: number): Expr {
  const clamped = addMonths(date, months);
  const next = addMicros(date, MICROS_PER_DAY);
  const monthEnd = addMicros(addMonths(next, months), -MICROS_PER_DAY);
  const shortBy = arithmetic("subtract", extract("day", monthEnd), extract("day", clamped));
  const days = choose([compare("=", extract("day", next), integerLiteral(1))], [shortBy, integerLiteral(0)]);
  return addMicros(clamped, fold(arithmetic("multiply", days, ordinalLiteral(BIGINT, MICROS_PER_DAY))));
}

/** `ADD_MONTHS` keeps month ends. An interval keeps the day, and Oracle fails where the month has no such day. */
export function plusMonths(value: Value, months: number, keepMonthEnd: boolean): Value {
  if (Math.abs(months) > 120_000) refuse({ kind: "dateRange", outside: "commonEra" });
  const move = (date: Expr) => gregorian((keepMonthEnd ? keepingMonthEnd : addMonths)(gregorian(date), months));
  if (!value.unsure) return rising(value, move);
  // Adding months maps several days to one, so an unsure value's bounds stay in order only as whole days.
  const days = { ...rising(truncated("day", value), move), kind: value.kind };
  return blurred(days, 0n, MICROS_PER_DAY - 1n, value.unsure.reason);
}

export const startOfWeek = ({ nls }: Session): number =>
  nls.startOfWeek ?? unknownSetting("the session's first day of the week", "OFFLOAD_START_OF_WEEK");

const TRUNC_UNITS: readonly (readonly [RegExp, CalendarUnit])[] = [
  [/^(S?YYYY|S?YEAR|Y{1,3})$/, "year"],
  [/^Q$/, "quarter"],
  [/^(MONTH|MON|MM|RM)$/, "month"],
  [/^(DDD|DD|J)$/, "day"],
  [/^HH(12|24)?$/, "hour"],
  [/^MI$/, "minute"],
];

export function truncateByMask(value: Value, mask: string, session: Session): Value {
  const element = mask.toUpperCase().replace(/^FM/, "");
  const unit = TRUNC_UNITS.find(([form]) => form.test(element))?.[1];
  if (unit) return truncated(unit, value);
  if (!/^(IW|DAY|DY|D)$/.test(element)) unsupported(`TRUNC to '${mask}'`);
  const beforeMonday = BigInt(element === "IW" ? 0 : (8 - startOfWeek(session)) % 7) * MICROS_PER_DAY;
  const monday = truncated("week", shifted(value, beforeMonday));
  gregorian(monday.expr);
  return shifted(monday, -beforeMonday);
}

const INTERVAL_UNITS: Readonly<Record<string, bigint>> = {
  YEAR: 12n,
  MONTH: 1n,
  DAY: MICROS_PER_DAY,
  HOUR,
  MINUTE: 60n * SECOND,
  SECOND,
};

/** Reads an interval literal, such as `'+30 00:00:00' DAY TO SECOND`. */
export function intervalValue(text: string, first: string, last = first): Value {
  const names = Object.keys(INTERVAL_UNITS);
  const units = Object.values(INTERVAL_UNITS).slice(names.indexOf(first), names.indexOf(last) + 1);
  const inMonths = names.indexOf(first) < 2;
  const [, sign, digits = "", fraction = ""] =
    /^ *([+-]?)(\d{1,9}(?:[- :]\d\d?)*)(?:\.(\d{1,6})0*)? *$/.exec(text) ?? [];
  const parts = digits.split(/[- :]/);
  const fits =
    parts.length === units.length && inMonths === names.indexOf(last) < 2 && (!fraction || last === "SECOND");
  if (!digits || !fits) unsupported(`the interval '${text}'`);
  const size = units.reduce((sum, unit, at) => sum + unit * BigInt(parts[at] ?? 0), BigInt(fraction.padEnd(6, "0")));
  return { kind: inMonths ? "months" : "days", expr: ordinalLiteral(BIGINT, sign === "-" ? -size : size) };
}
