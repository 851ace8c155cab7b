// A value's canonical text is what PostgreSQL prints under DateStyle ISO in UTC. Literals and bounds are kept in it.
import type { SqlType } from "./types.ts";

export const MICROS_PER_DAY = 86_400_000_000n;

/** Days and microseconds count from 1970-01-01. These counts stand for infinity, and their negations for -infinity. */
export const INFINITE_DATE = 2n ** 31n - 1n;
export const INFINITE_TIMESTAMP = 2n ** 63n - 1n;

export interface CivilDate {
  /** Astronomical: 0 is 1 BC. */
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

const DAYS_PER_ERA = 146_097;
const DAYS_BEFORE_1970 = 719_468;

// Years are counted from 1 March, which puts the leap day last.
export function daysFromCivil({ year, month, day }: CivilDate): number {
  const marchYear = month <= 2 ? year - 1 : year;
  const leapDays = Math.floor(marchYear / 4) - Math.floor(marchYear / 100) + Math.floor(marchYear / 400);
  const dayOfYear = Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 1;
  return marchYear * 365 + leapDays + dayOfYear - DAYS_BEFORE_1970;
}

export function civilFromDays(days: number): CivilDate {
  let marchYear = Math.floor(((days + DAYS_BEFORE_1970) * 400) / DAYS_PER_ERA) + 1;
  while (daysFromCivil({ year: marchYear, month: 3, day: 1 }) > days) marchYear--;
  const dayOfYear = days - daysFromCivil({ year: marchYear, month: 3, day: 1 });
  const marchMonth = Math.floor((5 * dayOfYear + 2) / 153);
  const month = ((marchMonth + 2) % 12) + 1;
  return {
    year: month <= 2 ? marchYear + 1 : marchYear,
    month,
    day: dayOfYear - Math.floor((153 * marchMonth + 2) / 5) + 1,
  };
}

export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  return dividend % divisor < 0n ? quotient - 1n : quotient;
}

/** The divisor is positive. A half rounds away from zero. */
export const roundedQuotient = (dividend: bigint, divisor: bigint): bigint =>
  (dividend * 2n + (dividend < 0n ? -divisor : divisor)) / (divisor * 2n);

export interface Decimal {
  readonly unscaled: bigint;
  readonly scale: number;
}

export function parseDecimal(text: string): Decimal | undefined {
  const match = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  const scale = fraction.length - Number(exponent);
  const unscaled = BigInt(`${sign}${whole}${fraction}`);
  return scale < 0 ? { unscaled: unscaled * 10n ** BigInt(-scale), scale: 0 } : { unscaled, scale };
}

export function formatDecimal({ unscaled, scale }: Decimal): string {
  const digits = (unscaled < 0n ? -unscaled : unscaled).toString().padStart(scale + 1, "0");
  const point = digits.length - scale;
  return `${unscaled < 0n ? "-" : ""}${digits.slice(0, point)}${scale ? `.${digits.slice(point)}` : ""}`;
}

function parseTime(text: string): bigint | undefined {
  const match = /^(\d\d):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6}))?)?$/.exec(text);
  if (!match) return undefined;
  const [, hours, minutes, seconds = "0", fraction = ""] = match;
  const whole = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  const micros = BigInt(whole) * 1_000_000n + BigInt(fraction.padEnd(6, "0"));
  return micros <= MICROS_PER_DAY ? micros : undefined;
}

const TIMESTAMP_TEXT = /^(\d{4,7})-(\d\d)-(\d\d)(?:[ T]([\d:.]+)(Z|[+-]\d\d(?::[0-5]\d){0,2})?)?( BC)?$/;

/** Microseconds as written, and the zone's offset east of UTC where the text has one. */
function parseTimestamp(text: string): { micros: bigint; offset: bigint | undefined } | undefined {
  const match = TIMESTAMP_TEXT.exec(text);
  if (!match) return undefined;
  const [, year, month, day, time = "00:00", zone, era] = match;
  const civil = { year: era ? 1 - Number(year) : Number(year), month: Number(month), day: Number(day) };
  const days = daysFromCivil(civil);
  const actual = civilFromDays(days);
  const micros = parseTime(time);
  if (micros === undefined || Number(year) === 0 || actual.month !== civil.month || actual.day !== civil.day) {
    return undefined;
  }
  const [hours = 0, minutes = 0, seconds = 0] = (zone ?? "").slice(1).split(":").map(Number);
  const east = BigInt(hours * 3600 + minutes * 60 + seconds) * (zone?.startsWith("-") ? -1_000_000n : 1_000_000n);
  return { micros: BigInt(days) * MICROS_PER_DAY + micros, offset: zone === undefined ? undefined : east };
}

const pad = (value: number | bigint, width = 2): string => value.toString().padStart(width, "0");

function formatTime(micros: bigint): string {
  const seconds = Number(micros / 1_000_000n);
  const fraction = `.${pad(micros % 1_000_000n, 6)}`.replace(/\.?0*$/, "");
  return `${pad(Math.floor(seconds / 3600))}:${pad(Math.floor(seconds / 60) % 60)}:${pad(seconds % 60)}${fraction}`;
}

function formatDay(days: bigint, rest: string): string {
  const { year, month, day } = civilFromDays(Number(days));
  return `${pad(year > 0 ? year : 1 - year, 4)}-${pad(month)}-${pad(day)}${rest}${year > 0 ? "" : " BC"}`;
}

/** The count that stands for infinity in this type, if it has one. */
export function infinityOf(type: SqlType): bigint | undefined {
  if (type.kind === "date") return INFINITE_DATE;
  return type.kind === "timestamp" || type.kind === "timestamptz" ? INFINITE_TIMESTAMP : undefined;
}

/**
 * A value as the integer that stores and orders it: unscaled digits, days or microseconds. Undefined where the type has
 * no such form or cannot hold the text exactly, and where the reading would depend on a session's settings.
 */
export function toOrdinal(type: SqlType, text: string): bigint | undefined {
  const infinity = infinityOf(type);
  if (infinity !== undefined && /^-?infinity$/.test(text)) return text.startsWith("-") ? -infinity : infinity;
  const finite = (value: bigint) => (infinity === undefined || value < infinity ? value : undefined);
  switch (type.kind) {
    case "integer": {
      const value = /^[+-]?\d+$/.test(text) ? BigInt(text) : undefined;
      return value !== undefined && BigInt.asIntN(type.bits, value) === value ? value : undefined;
    }
    case "decimal": {
      const value = parseDecimal(text);
      if (!value) return undefined;
      const scaled = value.unscaled * 10n ** BigInt(type.scale);
      const divisor = 10n ** BigInt(value.scale);
      return scaled % divisor === 0n ? scaled / divisor : undefined;
    }
    case "time":
      return parseTime(text);
    case "date": {
      const value = text.includes(":") ? undefined : parseTimestamp(text);
      return value && finite(value.micros / MICROS_PER_DAY);
    }
    case "timestamp": {
      const value = parseTimestamp(text);
      return value && finite(value.micros);
    }
    case "timestamptz": {
      const value = parseTimestamp(text);
      return value?.offset === undefined ? undefined : finite(value.micros - value.offset);
    }
    default:
      return undefined;
  }
}

/** The canonical text of what toOrdinal gives. */
export function fromOrdinal(type: SqlType, value: bigint): string {
  const infinity = infinityOf(type);
  if (infinity !== undefined && (value >= infinity || value <= -infinity)) return value > 0n ? "infinity" : "-infinity";
  switch (type.kind) {
    case "decimal":
      return formatDecimal({ unscaled: value, scale: type.scale });
    case "time":
      return formatTime(value);
    case "date":
      return formatDay(value, "");
    case "timestamp":
    case "timestamptz": {
      const days = floorDivide(value, MICROS_PER_DAY);
      const zone = type.kind === "timestamptz" ? "+00" : "";
      return formatDay(days, ` ${formatTime(value - days * MICROS_PER_DAY)}${zone}`);
    }
    default:
      return value.toString();
  }
}

const order = <T>(left: T, right: T): number => (left < right ? -1 : left > right ? 1 : 0);

/** Orders by code point, as UTF-8 bytes do; JavaScript's own order puts U+10000 before U+FFFF. */
function compareBytes(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left.charCodeAt(at) === right.charCodeAt(at)) at++;
  return order(left.codePointAt(at) ?? -1, right.codePointAt(at) ?? -1);
}

/** Orders two canonical texts of one kind of type; text by its bytes. Undefined where that order is not known. */
export function compareValues(type: SqlType, left: string, right: string): number | undefined {
  switch (type.kind) {
    case "integer":
    case "decimal": {
      const [a, b] = [parseDecimal(left), parseDecimal(right)];
      return a && b && order(a.unscaled * 10n ** BigInt(b.scale), b.unscaled * 10n ** BigInt(a.scale));
    }
    case "text":
    case "uuid":
    case "boolean":
    case "bytes":
      return compareBytes(left, right);
    default: {
      const [a, b] = [toOrdinal(type, left), toOrdinal(type, right)];
      return a === undefined || b === undefined ? undefined : order(a, b);
    }
  }
}
