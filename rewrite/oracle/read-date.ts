// TO_DATE and TO_TIMESTAMP of a constant. Oracle is more lenient still; what only its leniency would read is refused.

import { ordinalOf } from "../expressions/nodes.ts";
import { civilFromDays, daysFromCivil, floorDivide, MICROS_PER_DAY } from "../values.ts";
import { GREGORIAN_START, momentValue, SECOND, settled, wallClock } from "./dates.ts";
import { mismatch, missing, unsupported } from "./refusals.ts";
import type { Session, Value } from "./value.ts";

export const MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split(
  " ",
);

const ELEMENT = /SYYYY|YYYY|RRRR|YYY|YY|RR|Y|MONTH|MON|MM|DD|HH24|HH12|HH|MI|SS|FF[1-9]?|AM|PM|"[^"]*"|[^A-Z\d"]/gy;

type Part = "year" | "month" | "day" | "hour" | "minute" | "second" | "nanos" | "afternoon";

const TWO_DIGIT_PARTS: Readonly<Record<string, Part>> = {
  MM: "month",
  DD: "day",
  HH24: "hour",
  HH12: "hour",
  HH: "hour",
  MI: "minute",
  SS: "second",
};

function today(unit: "year" | "month", session: Session) {
  const micros = ordinalOf(settled(unit, wallClock(session.now, session))) ?? 0n;
  return civilFromDays(Number(floorDivide(micros, MICROS_PER_DAY)));
}

function yearOf(element: string, digits: string, session: Session): number {
  const given = Number(digits);
  if (element.endsWith("YYYY") || digits.length === 4) return given;
  const { year } = today("year", session);
  const unit = element.startsWith("R") ? 100 : 10 ** element.length;
  const within = year - (year % unit) + given;
  // RR picks the century that puts the year within fifty years of the year 00 that is nearest to now.
  return element.startsWith("R") ? within + (Number(year % 100 >= 50) - Number(given >= 50)) * 100 : within;
}

/** The pattern for a mask's element. One that another follows with no separator must have all its digits. */
function formOf(element: string, packed: boolean): RegExp {
  const digits = (most: number) => (packed ? `\\d{${most}}` : `\\d{1,${most}}`);
  if (element.startsWith("MON"))
    return new RegExp(`^(?:${MONTHS.map((name) => `${name}|${name.slice(0, 3)}`).join("|")})`);
  if (element === "AM" || element === "PM") return /^[AP]M/;
  if (element.startsWith("FF")) return new RegExp(`^\\d{1,${element[2] ?? 9}}`);
  if (element === "SYYYY") return new RegExp(`^[+-]?${digits(4)}`);
  if (element === "RRRR" && !packed) return /^(?:\d{4}|\d\d?(?!\d))/;
  if (/^(YY|RR)$/.test(element) && !packed) return /^(?:\d{4}|\d\d?)(?!\d)/;
  return new RegExp(`^${digits(/^[YR]/.test(element) ? element.length : 2)}`);
}

function partOf(element: string, found: string, session: Session): readonly [Part, number] {
  if (element.startsWith("MON")) return ["month", MONTHS.findIndex((name) => name.startsWith(found)) + 1];
  if (element === "AM" || element === "PM") return ["afternoon", Number(found === "PM")];
  if (element.startsWith("FF")) return ["nanos", Number(found.padEnd(9, "0"))];
  const part = TWO_DIGIT_PARTS[element];
  return part ? [part, Number(found)] : ["year", yearOf(element, found, session)];
}

const isField = (element: string | undefined): boolean => /^[A-Z]/.test(element ?? "");

function partsOf(text: string, elements: readonly string[], session: Session): Map<Part, number> | undefined {
  const parts = new Map<Part, number>();
  let rest = text.toUpperCase().replace(/ +$/, "");
  for (const [index, element] of elements.entries()) {
    // The time may be left off the end.
    if (rest === "") return elements.slice(index).some((later) => /^(S?Y|R|M[MO]|D)/.test(later)) ? undefined : parts;
    rest = rest.replace(/^ +/, "");
    if (element.startsWith('"')) {
      if (!rest.startsWith(element.slice(1, -1))) return undefined;
      rest = rest.slice(element.length - 2);
    } else if (!isField(element)) {
      if (elements[index + 1] !== "SYYYY") rest = rest.replace(/^[-/,.;:]/, "");
    } else {
      const found = formOf(element, isField(elements[index + 1])).exec(rest)?.[0];
      const [part, value] = found ? partOf(element, found, session) : [];
      if (!found || !part || value === undefined || parts.has(part)) return undefined;
      parts.set(part, value);
      rest = rest.slice(found.length);
    }
  }
  return rest === "" ? parts : undefined;
}

export function readDate(kind: "date" | "timestamp", text: string, mask: string, session: Session): Value {
  const elements = mask.toUpperCase().match(ELEMENT) ?? [];
  if (elements.join("") !== mask.toUpperCase()) unsupported(`an element of the mask '${mask}'`);
  if (kind === "date" && elements.some((element) => element.startsWith("FF"))) missing("a DATE", "fraction");
  const unreadable = () => mismatch(`'${text}'`, `a date in the form '${mask}'`);
  const parts = partsOf(text, elements, session) ?? unreadable();
  const { day = 1, minute = 0, second = 0, nanos = 0, afternoon, ...given } = Object.fromEntries(parts);
  const { year = today("year", session).year, month = today("month", session).month } = given;
  let { hour = 0 } = given;
  if (elements.some((element) => /^HH(12)?$/.test(element)) && parts.has("hour")) {
    hour = hour >= 1 && hour <= 12 ? (hour % 12) + 12 * (afternoon ?? 0) : unreadable();
    if (afternoon === undefined && given.hour === 12) unsupported("12 o'clock without AM or PM");
  } else if (afternoon !== undefined) unreadable();
  const days = daysFromCivil({ year: year < 0 ? year + 1 : year, month, day });
  const actual = civilFromDays(days);
  const valid = year !== 0 && actual.month === month && actual.day === day && hour < 24 && minute < 60 && second < 60;
  const midnight = BigInt(days) * MICROS_PER_DAY;
  const skipped = midnight < GREGORIAN_START && midnight >= GREGORIAN_START - 10n * MICROS_PER_DAY;
  if (!valid || skipped) unreadable();
  const micros = midnight + BigInt(hour * 3600 + minute * 60 + second) * SECOND + BigInt(Math.floor(nanos / 1000));
  return { ...momentValue(kind, micros), nanosAfter: nanos % 1000 !== 0 };
}
