// A backend's own zone tables may differ from the RDBMS's, so the RDBMS's offsets are written into the expression.
import type { Expr, Range } from "../backend-tree.ts";
import { BIGINT, TIMESTAMP, TIMESTAMPTZ } from "../types.ts";
import { MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";
import { addMicros, periodOf } from "./calendar.ts";
import { compare } from "./comparison.ts";
import { choose } from "./conditional.ts";
import { toTemporal } from "./convert.ts";
import { isNullLiteral, ordinalLiteral } from "./nodes.ts";
import { mapRange, rangeOf, within } from "./ranges.ts";

/** Microseconds east of UTC, from an instant on. */
interface Offset {
  readonly from: bigint;
  readonly east: bigint;
}

export interface TimeZone {
  /** In order. The first also holds before its instant. */
  readonly offsets: readonly Offset[];
  /** The instants that the offsets are known for; absent for all. */
  readonly known?: Range;
}

export const UTC: TimeZone = { offsets: [{ from: 0n, east: 0n }] };

function offsetAt(timestamp: Expr, offsets: readonly Offset[]): Expr {
  const half = offsets.length >> 1;
  const middle = offsets[half] ?? refuse({ kind: "timeZone" });
  if (half === 0) return ordinalLiteral(BIGINT, middle.east);
  const halves = [offsets.slice(0, half), offsets.slice(half)].map((part) => offsetAt(timestamp, part));
  return choose([compare("<", timestamp, ordinalLiteral(TIMESTAMP, middle.from))], halves);
}

/** The offsets that hold for some value of a timestamp. */
export function offsetsOver(timestamp: Expr, { offsets, known }: TimeZone): readonly Offset[] {
  const range = rangeOf(timestamp);
  if (known && !within(range, known)) refuse({ kind: "dateRange", outside: "zoneRules" });
  return offsets.filter(
    ({ from }, index) => (index === 0 || from <= range.max) && (offsets[index + 1]?.from ?? range.max + 1n) > range.min,
  );
}

/** The clock's reading at an instant. */
export function toLocal(instant: Expr, zone: TimeZone): Expr {
  const timestamp = toTemporal(instant, TIMESTAMP);
  if (isNullLiteral(instant)) return timestamp;
  const offsets = offsetsOver(timestamp, zone);
  return offsets.every(({ east }) => east === 0n) ? timestamp : addMicros(timestamp, offsetAt(timestamp, offsets));
}

/** The instant of a clock's reading. One that is skipped takes the earlier offset, and one that repeats the later. */
export function fromLocal(reading: Expr, zone: TimeZone): Expr {
  const offsets = zone.offsets.map(({ from, east }) => ({ from: from + east, east: -east }));
  return toTemporal(toLocal(reading, { ...zone, offsets }), TIMESTAMPTZ);
}

/** What the clock reads when a date starts: midnight, unless the zone skipped it. */
export function startOfDay(date: Expr, zone: TimeZone): Expr {
  const days = mapRange(rangeOf(date), (day) => day * MICROS_PER_DAY);
  const skipsMidnight = zone.offsets.some(({ from, east }, index) => {
    const before = zone.offsets[index - 1]?.east ?? east;
    const midnight = periodOf("day", from + east - 1n).min;
    return midnight >= from + before && within({ min: midnight, max: midnight }, days);
  });
  const plain = !skipsMidnight && (!zone.known || within(days, zone.known));
  return plain ? date : toLocal(fromLocal(date, zone), zone);
}
