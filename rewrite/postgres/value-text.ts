// The text forms of arrays and intervals. A form whose meaning depends on a setting is refused.
import { refuse } from "../verdict.ts";
import type { Interval } from "./operand.ts";

const ARRAY_ELEMENT = /\s*(?:"([^"\\]*(?:\\.[^"\\]*)*)"|([^\s"\\,{}]+(?: +[^\s"\\,{}]+)*))\s*(,|\}$)/sy;

const bareElement = (text: string): string | null => (text.length === 4 && text.toUpperCase() === "NULL" ? null : text);

/** One dimension only. */
export function parseArray(text: string, most = Number.POSITIVE_INFINITY): (string | null)[] {
  if (text === "{}") return [];
  const tooMany = () => refuse({ kind: "pastLimit", what: "the list", most, unit: "values" });
  if (/^\{[^\s"\\{}]+\}$/.test(text) && !/[{,][,}]/.test(text)) {
    const bare = text.slice(1, -1).split(",", Math.min(most + 1, text.length));
    return bare.length > most ? tooMany() : bare.map(bareElement);
  }
  const elements: (string | null)[] = [];
  ARRAY_ELEMENT.lastIndex = 1;
  // JavaScript's \s is wider than PostgreSQL's, so blanks past ASCII are left to PostgreSQL unless they are quoted.
  const plain = text.startsWith("{") && !/[^\S\t-\r ]/.test(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/gs, ""));
  for (let match = plain && ARRAY_ELEMENT.exec(text); match; match = ARRAY_ELEMENT.exec(text)) {
    const [, quoted, bare = "", end] = match;
    elements.push(quoted?.includes("\\") ? quoted.replace(/\\(.)/gs, "$1") : (quoted ?? bareElement(bare)));
    if (elements.length > most) tooMany();
    if (end === "}") return elements;
  }
  return refuse({ kind: "mismatch", what: "the array", expected: "a plain list" });
}

const SECOND = 1_000_000n;

const INTERVAL_UNITS: readonly (readonly [RegExp, Partial<Interval>])[] = [
  [/^(y|yrs?|years?)$/, { months: 12 }],
  [/^(mons?|months?)$/, { months: 1 }],
  [/^(w|weeks?)$/, { days: 7 }],
  [/^(d|days?)$/, { days: 1 }],
  [/^(h|hrs?|hours?)$/, { micros: 3600n * SECOND }],
  [/^(mins?|minutes?)$/, { micros: 60n * SECOND }],
  [/^(s|secs?|seconds?)$/, { micros: SECOND }],
];

const INTERVAL_PART = / *([+-]?)(?:(\d{1,6}) *([a-z]+)|(\d{1,6}):([0-5]\d):([0-5]\d)(?:\.(\d{1,6}))?)/gy;

export function parseInterval(text: string): Interval {
  const parts = [...text.toLowerCase().matchAll(INTERVAL_PART)];
  const unclear = () => refuse({ kind: "unsupported", what: `the interval '${text}'` });
  if (!parts.length || parts.map(([part]) => part).join("").length !== text.length) unclear();
  // Under IntervalStyle sql_standard, a lone leading minus covers every part.
  if (parts.length > 1 && parts[0]?.[1] === "-" && parts.slice(1).every(([, sign]) => !sign)) unclear();
  let [months, days, micros] = [0, 0, 0n];
  for (const [, sign, count, word, hours, minutes, seconds, fraction = ""] of parts) {
    const direction = sign === "-" ? -1 : 1;
    if (word === undefined) {
      const whole = BigInt(Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * SECOND;
      micros += BigInt(direction) * (whole + BigInt(fraction.padEnd(6, "0")));
      continue;
    }
    const unit = INTERVAL_UNITS.find(([names]) => names.test(word))?.[1] ?? unclear();
    const times = direction * Number(count);
    months += times * (unit.months ?? 0);
    days += times * (unit.days ?? 0);
    micros += BigInt(times) * (unit.micros ?? 0n);
  }
  return { kind: "interval", months, days, micros };
}
