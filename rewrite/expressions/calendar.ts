import type { CalendarField, CalendarUnit, Expr, Range } from "../backend-tree.ts";
import { BIGINT, INTEGER, type TextType, TIMESTAMP } from "../types.ts";
import { type CivilDate, civilFromDays, daysFromCivil, floorDivide, MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";
import { arithmetic } from "./arithmetic.ts";
import { integerToText, toTemporal } from "./convert.ts";
import { call, integerLiteral, ordinalLiteral } from "./nodes.ts";
import { mapRange, rangeOf, spanning, within } from "./ranges.ts";
import { concat, textLiteral, zeroPad } from "./text.ts";

/** The timestamp at which a month starts. Months past 12 run into later years. */
export function monthStart(year: number, month: number): bigint {
  const years = Math.floor((month - 1) / 12);
  return BigInt(daysFromCivil({ year: year + years, month: month - years * 12, day: 1 })) * MICROS_PER_DAY;
}

export const civilOf = (micros: bigint): CivilDate => civilFromDays(Number(floorDivide(micros, MICROS_PER_DAY)));

export const COMMON_ERA: Range = { min: monthStart(1, 1), max: monthStart(10_000, 1) - 1n };

/** Engines agree on the calendar in these years. Outside them they differ on year zero, infinity and overflow. */
function inCommonEra(range: Range, unit = 1n): Range {
  const micros = mapRange(range, (value) => value * unit);
  return within(micros, COMMON_ERA) ? range : refuse({ kind: "dateRange", outside: "commonEra" });
}

function calendarRange(operand: Expr): Range {
  if (operand.type.kind !== "timestamp" && operand.type.kind !== "date")
    refuse({ kind: "mismatch", what: `a ${operand.type.kind}`, expected: "a date" });
  return inCommonEra(rangeOf(toTemporal(operand, TIMESTAMP)));
}

const UNIT_MONTHS = { year: 12, quarter: 3, month: 1 };
const UNIT_MICROS = {
  week: 7n * MICROS_PER_DAY,
  day: MICROS_PER_DAY,
  hour: 3_600_000_000n,
  minute: 60_000_000n,
  second: 1_000_000n,
};
const A_MONDAY = 4n * MICROS_PER_DAY;

/** The year, month or other unit in which a timestamp lies. */
export function periodOf(unit: CalendarUnit, micros: bigint): Range {
  if (unit === "year" || unit === "quarter" || unit === "month") {
    const { year, month } = civilOf(micros);
    const first = month - ((month - 1) % UNIT_MONTHS[unit]);
    return { min: monthStart(year, first), max: monthStart(year, first + UNIT_MONTHS[unit]) - 1n };
  }
  const min = floorDivide(micros - A_MONDAY, UNIT_MICROS[unit]) * UNIT_MICROS[unit] + A_MONDAY;
  return { min, max: min + UNIT_MICROS[unit] - 1n };
}

export function truncate(unit: CalendarUnit, operand: Expr): Expr {
  const range = mapRange(calendarRange(operand), (micros) => periodOf(unit, micros).min);
  return call(`truncate.${unit}`, [toTemporal(operand, TIMESTAMP)], { type: TIMESTAMP, range });
}

const FIELD_LIMITS: Readonly<Record<CalendarField, readonly [bigint, bigint]>> = {
  year: [1n, 9999n],
  isoYear: [1n, 9999n],
  quarter: [1n, 4n],
  month: [1n, 12n],
  week: [1n, 53n],
  day: [1n, 31n],
  dayOfYear: [1n, 366n],
  isoWeekday: [1n, 7n],
  hour: [0n, 23n],
  minute: [0n, 59n],
  second: [0n, 59n],
};

export const isTimeOfDay = (field: CalendarField): boolean => ["hour", "minute", "second"].includes(field);

export function extract(field: CalendarField, operand: Expr): Expr {
  const years = mapRange(calendarRange(operand), (micros) => BigInt(civilOf(micros).year));
  const [min, max] = FIELD_LIMITS[field];
  const source = isTimeOfDay(field) ? toTemporal(operand, TIMESTAMP) : operand;
  return call(`extract.${field}`, [source], { type: INTEGER, range: field === "year" ? years : { min, max } });
}

/** 0 on Sunday. */
export const weekday = (operand: Expr): Expr =>
  arithmetic("remainder", extract("isoWeekday", operand), integerLiteral(7));

function shifted(operand: Expr, amount: Expr): Range {
  const [from, by] = [rangeOf(operand), rangeOf(amount)];
  if (amount.type.kind !== "integer") refuse({ kind: "mismatch", what: `a ${amount.type.kind}`, expected: "a count" });
  calendarRange(operand);
  return { min: from.min + by.min, max: from.max + by.max };
}

export function addDays(date: Expr, days: Expr): Expr {
  return call("addDays", [date, days], { type: date.type, range: inCommonEra(shifted(date, days), MICROS_PER_DAY) });
}

export function addMicros(operand: Expr, micros: Expr | bigint): Expr {
  const timestamp = toTemporal(operand, TIMESTAMP);
  if (micros === 0n) return timestamp;
  const amount = typeof micros === "bigint" ? ordinalLiteral(BIGINT, micros) : micros;
  return call("addMicros", [timestamp, amount], { type: TIMESTAMP, range: inCommonEra(shifted(timestamp, amount)) });
}

/** Keeps the time and the day of the month, or takes the month's last day where it has no such day. */
export function addMonths(operand: Expr, months: number): Expr {
  const timestamp = toTemporal(operand, TIMESTAMP);
  if (months === 0) return timestamp;
  const { min, max } = calendarRange(timestamp);
  const dayOf = (micros: bigint) => {
    const { year, month, day } = civilOf(micros);
    const wanted = monthStart(year, month + months) + BigInt(day - 1) * MICROS_PER_DAY;
    const last = monthStart(year, month + months + 1) - MICROS_PER_DAY;
    return spanning([wanted, last]).min;
  };
  const only = dayOf(min) + min - periodOf("day", min).min;
  const range = min === max ? { min: only, max: only } : { min: dayOf(min), max: dayOf(max) + MICROS_PER_DAY - 1n };
  return call("addMonths", [timestamp, integerLiteral(months)], { type: TIMESTAMP, range: inCommonEra(range) });
}

export function epochMicros(operand: Expr): Expr {
  const timestamp = toTemporal(operand, TIMESTAMP);
  return call("epochMicros", [timestamp], { type: BIGINT, range: calendarRange(timestamp) });
}

/** The first date less the second. */
export function daysBetween(later: Expr, earlier: Expr): Expr {
  for (const date of [later, earlier]) calendarRange(date);
  const [a, b] = [rangeOf(later), rangeOf(earlier)];
  return call("daysBetween", [later, earlier], { type: INTEGER, range: { min: a.min - b.max, max: a.max - b.min } });
}

const MASK_FIELDS: Readonly<Record<string, readonly [CalendarField, number]>> = {
  YYYY: ["year", 4],
  HH24: ["hour", 2],
  DDD: ["dayOfYear", 3],
  MM: ["month", 2],
  DD: ["day", 2],
  MI: ["minute", 2],
  SS: ["second", 2],
  Q: ["quarter", 1],
};

// SSSS is seconds past midnight, and Y,YYY a year with a comma: neither may be taken for the elements it resembles.
const MASK_ELEMENT = /YYYY(?![Y,])|YYYY(?=,[^Y])|HH24|DDD|MM|DD|MI|SS(?!S)|Q|D(?![AY])|[-/,.;:_ ]/gy;

/** TO_CHAR, for the elements on which Oracle and PostgreSQL agree. `D` is 1 on Sunday. */
export function formatTimestamp(operand: Expr, mask: string, type: TextType): Expr {
  const elements = mask.toUpperCase().match(MASK_ELEMENT) ?? [];
  if (elements.join("") !== mask.toUpperCase() || mask === "" || /[a-z].*[A-Z]|[A-Z].*[a-z]/.test(mask)) {
    refuse({ kind: "unsupported", what: `an element of the mask '${mask}'` });
  }
  const parts = elements.map((element) => {
    if (element === "D") return integerToText(arithmetic("add", weekday(operand), integerLiteral(1)), type);
    const [field, width] = MASK_FIELDS[element] ?? [];
    return field && width ? zeroPad(integerToText(extract(field, operand), type), width) : textLiteral(element, type);
  });
  const text = concat(parts);
  const [, year, month, day] = /^(YYYY)(?:(\W?)MM(?:(\W?)DD(?!D))?)?/.exec(mask.toUpperCase()) ?? [];
  if (!year || text.kind !== "call") return text;
  const next = (separator: string | undefined) => (separator === undefined ? "" : `.{${separator.length}}(\\d\\d)`);
  return { ...text, spells: { timestamp: operand, prefix: new RegExp(`^(\\d{4})${next(month)}${next(day)}`) } };
}
