// Dates are not converted between calendars: the backend's 1500-03-01 is Oracle's 1500-03-01.
import { civilFromDays } from "../../../../rewrite/values.ts";
import { UserError } from "../../../errors.ts";
import { claimSpace, isNull, type ValueForm } from "../../../rows/cells.ts";
import { WORD } from "../../../rows/integers.ts";
import { DATE_BYTES } from "./fields.ts";

const DAY_SECONDS = 86_400;

/** Oracle has no year 0: its -1 is 1 BC. */
function checkedYear(year: number): number {
  if (year >= -4712 && year <= 9999) return year;
  throw new UserError("A date lies outside Oracle's years, 4712 BC to 9999", "Leave the column out of the query");
}

/** The first four bytes of a DATE: the century and the year within it, each plus 100, then the month and the day. */
const dayWord = (year: number, month: number, day: number): number =>
  ((Math.trunc(year / 100) + 100) << 24) | (((year % 100) + 100) << 16) | (month << 8) | day;

/** Oracle stores the hour, the minute and the second each plus one. */
function writeClock(hour: number, minute: number, second: number, out: DataView, at: number): void {
  out.setUint8(at, hour + 1);
  out.setUint16(at + 1, ((minute + 1) << 8) | (second + 1));
}

// Days are cached, without which a row of six numbers and a date takes about 25% longer. Zero marks an empty slot.
const SLOTS = 65_536;
const slotDays = new Int32Array(SLOTS);
const slotWords = new Int32Array(SLOTS);

function wordOfDay(days: number): number {
  const slot = days & (SLOTS - 1);
  if (slotDays[slot] !== days || slotWords[slot] === 0) {
    const { year, month, day } = civilFromDays(days);
    slotWords[slot] = dayWord(checkedYear(year > 0 ? year : year - 1), month, day);
    slotDays[slot] = days;
  }
  return slotWords[slot] as number;
}

/** Writes dates, and timestamps of whole seconds, as ORACLE_DATE. */
export const dateCells: ValueForm = ({ type, data, validity }, cells, from, to) => {
  const timed = type.kind !== "date";
  const words = new Int32Array(data.buffer, data.byteOffset, timed ? to * 2 : to);
  let at = claimSpace(cells, DATE_BYTES * (to - from));
  const { view: out, starts } = cells;
  cells.lengths.fill(DATE_BYTES, from, to);
  for (let row = from; row < to; row++, at += DATE_BYTES) {
    if (isNull(validity, row)) continue;
    // A double is off by some microseconds in the farthest years, which rounding to a second takes away.
    const seconds = timed
      ? Math.round(((words[row * 2 + 1] as number) * WORD + ((words[row * 2] as number) >>> 0)) / 1e6)
      : (words[row] as number) * DAY_SECONDS;
    const days = Math.floor(seconds / DAY_SECONDS) | 0;
    const clock = (seconds - days * DAY_SECONDS) | 0;
    const minutes = (clock / 60) | 0;
    out.setInt32(at, wordOfDay(days));
    writeClock((minutes / 60) | 0, minutes % 60, clock % 60, out, at + 4);
    starts[row] = at;
  }
};

const MOMENT = /^(\d+)-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)(?:\.(\d{1,9}))?(\+00| .+?)??( BC)?$/;

function momentOf(text: string) {
  const [, year = "Infinity", month, day, hour, minute, second, fraction = "", zone = "", era] =
    MOMENT.exec(text) ?? [];
  return { year: checkedYear(Number(year) * (era ? -1 : 1)), month, day, hour, minute, second, fraction, zone };
}

/** Writes a date that is stored verbatim as ORACLE_DATE. */
export function writeDateText(text: string, out: DataView, at: number): number {
  const { year, month, day, hour, minute, second } = momentOf(text);
  out.setInt32(at, dayWord(year, Number(month), Number(day)));
  writeClock(Number(hour), Number(minute), Number(second), out, at + 4);
  return at + DATE_BYTES;
}

/** Turns canonical or verbatim text into the form of TIMESTAMP_MASK. */
export function timestampText(text: string): string {
  const { year, month, day, hour, minute, second, fraction, zone } = momentOf(text);
  const date = `${year < 0 ? "-" : " "}${String(Math.abs(year)).padStart(4, "0")}-${month}-${day}`;
  return `${date} ${hour}:${minute}:${second}.${fraction.padEnd(9, "0")}${zone === "+00" ? " +00:00" : zone}`;
}
