// The ways in which CSV and JSON files write values. A form counts only where it loses nothing.
import { quoteText } from "../../../rewrite/quote.ts";
import * as types from "../../../rewrite/types.ts";
import type { PresentedSource } from "../../catalog/manifest.ts";
import { cast } from "../duckdb/stored-types.ts";
import { type Conversion, hasNoNul } from "./reader.ts";

export interface Form {
  readonly name: string;
  /** A decimal's precision and scale are found from its values. */
  readonly type: types.SqlType;
  /** Whether JSON writes the form without quotes. */
  readonly bare?: boolean;
  /** What to do where another form of its type would read the same values differently. */
  readonly ambiguity?: string;
  matches(text: string): string;
  /** SQL for something that casts to the type. */
  read?(text: string): string;
}

const pattern = (regex: string) => (text: string) => `regexp_full_match(${text}, ${quoteText(regex)})`;

const DECIMAL: types.SqlType = { kind: "decimal", precision: 38, scale: 0, varyingScale: true };

// A leading zero or plus sign belongs to a code or a telephone number, and 12E3 may be a part's name.
const WHOLE = String.raw`-?(0|[1-9]\d*)`;
const DAY = String.raw`\d{4}-\d\d-\d\d`;
/** Typesetting's minus sign, and the no-break spaces that group digits. A plain space may be a telephone number's. */
const [MINUS, SPACES] = ["\u2212", "\u00a0\u202f"];
const CLOCK = String.raw`\d\d?:\d\d(:\d\d(\.\d{1,6}0*)?)?`;

function numbers(point: string, group: string, ambiguous: boolean, json = false): Form {
  const sign = `[-${MINUS}]?`;
  const digits = String.raw`(0|[1-9]\d*|[1-9]\d{0,2}([${group}${SPACES}]\d{3})+)`;
  const whole = `${sign}${digits}`;
  const exponent = String.raw`[eE][+-]${json ? "?" : ""}\d{1,3}`;
  const plain = String.raw`${whole}(${exponent})?|(${whole}|${sign})[${point}]\d+(${exponent}|[eE]\d{1,3})?`;
  // Accounts write a negative amount as (17.75) or 17.75-. Without a fraction, (212) and 12- may be codes.
  const amount = String.raw`${digits}[${point}]\d+`;
  const signFirst = (text: string) => String.raw`regexp_replace(${text}, '^\((.*)\)$|^(.*)-$', '-\1\2')`;
  return {
    name: `decimal${point}`,
    type: DECIMAL,
    bare: true,
    ...(ambiguous && { ambiguity: "Give --decimal-separator . or --decimal-separator ," }),
    matches: pattern(json ? plain : String.raw`${plain}|\(${amount}\)|${amount}-`),
    // translate is slow, so it runs only on the numbers that need it.
    read: (text) =>
      `CASE WHEN regexp_matches(${text}, '[${MINUS}${point === "," ? point : ""}${group}${SPACES}(]') OR suffix(${text}, '-')
       THEN translate(${signFirst(text)}, '${MINUS}${point}${group}${SPACES}', '-.') ELSE ${text} END`,
  };
}

const DATE_PARTS = { DD: "%d", MM: "%m", YYYY: "%Y", YY: "%y" };

const timesOf = ({ kind }: types.SqlType) =>
  kind === "date" ? [""] : ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];

/** `DD/MM/YYYY` and the like, where any of / . and - may stand between the parts. */
function dates(format: string, type: types.SqlType, ambiguous: boolean): Form {
  const parts = format.split(/[/.-]/) as (keyof typeof DATE_PARTS)[];
  const day = parts.map((part) => String.raw`\d{${part.startsWith("Y") ? part.length : "1,2"}}`).join("[/.-]");
  const formats = timesOf(type).map((time) => `'${parts.map((part) => DATE_PARTS[part]).join("/")}${time}'`);
  return {
    name: `${type.kind} ${parts.join("/")}`,
    type,
    ...(ambiguous && { ambiguity: "Give --date-format, such as DD/MM/YYYY or MM/DD/YYYY" }),
    matches: pattern(`${day}( .*)?`),
    read: (text) => `try_strptime(translate(${text}, '.-', '//'), [${formats}])`,
  };
}

function monthNames(type: types.SqlType): Form {
  const days = ["%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"];
  const formats = days.flatMap((day) => timesOf(type).map((time) => `'${day}${time}'`));
  return {
    name: `${type.kind} with a month's name`,
    type,
    matches: pattern(String.raw`(\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4})( .*)?`),
    read: (text) => `try_strptime(replace(${text}, '-', ' '), [${formats}])`,
  };
}

/** The forms that this source may use, in order of preference. */
export function formsOf({ format, options }: PresentedSource): Form[] {
  const point = format === "json" ? "." : options["decimal-separator"];
  const given = options["date-format"];
  const dayFormats = given ? [given] : ["DD/MM/YYYY", "MM/DD/YYYY", "DD/MM/YY", "MM/DD/YY", "YY/MM/DD"];
  const spelt = (type: types.SqlType) => [
    dates("YYYY/MM/DD", type, false),
    ...dayFormats.map((dayFormat) => dates(dayFormat, type, !given)),
    monthNames(type),
  ];
  return [
    { name: "boolean", type: types.BOOLEAN, bare: true, matches: pattern("(?i)true|false") },
    { name: "integer", type: types.BIGINT, bare: true, matches: pattern(WHOLE) },
    ...(point === "," ? [] : [numbers(".", ",", !point, format === "json")]),
    ...(point === "." ? [] : [numbers(",", ".", !point)]),
    { name: "date", type: types.DATE, matches: pattern(DAY) },
    ...spelt(types.DATE),
    { name: "timestamp", type: types.TIMESTAMP, matches: pattern(`${DAY}([ T]${CLOCK})?`) },
    ...spelt(types.TIMESTAMP),
    {
      name: "timestamptz",
      type: types.TIMESTAMPTZ,
      matches: pattern(String.raw`${DAY}[ T]${CLOCK}(Z|[+-]\d\d(:?\d\d)?)`),
    },
    { name: "time", type: types.TIME, matches: pattern(String.raw`\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?`) },
  ];
}

/** SQL for a number's digits before and after its point. */
export function digitsOf(number: string): { whole: string; scale: string } {
  const length = (regex: string) => `length(regexp_extract(${number}, '${regex}', 1))`;
  const exponent = `coalesce(TRY_CAST(regexp_extract(${number}, '[eE](.*)', 1) AS INTEGER), 0)`;
  return {
    whole: `(${length(String.raw`^-?0*(\d*)`)} + ${exponent})`,
    scale: `greatest(0, ${length(String.raw`\.(\d*)`)} - ${exponent})`,
  };
}

/** Reads text, which has no spaces around it, in this form. */
export function inForm(form: Form, text: string, type: types.SqlType): Omit<Conversion, "raw"> {
  const read = form.read?.(text) ?? text;
  const value = `TRY_${cast(read, type)}`;
  // A cast that fails is slow. CASE avoids it for text that does not match, which AND would not.
  const fits = `CASE WHEN ${form.matches(text)} THEN ${value} IS NOT NULL ELSE false END`;
  if (type.kind !== "decimal") return { fits, value };
  const { scale } = digitsOf(read);
  return { fits: `${fits} AND ${scale} <= ${type.scale}`, value, scale };
}

export const asText = (raw: string, fits = "true"): Conversion => ({
  raw,
  fits: `${fits} AND ${hasNoNul(raw)}`,
  value: raw,
});
