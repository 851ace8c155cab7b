// Oracle's conversions. The implicit ones are the explicit ones under the session's settings.

import { integerToText } from "../expressions/convert.ts";
import { refuse } from "../verdict.ts";
import { throughSessionZone, wallClock } from "./dates.ts";
import { formatDate } from "./format-date.ts";
import { asFloat, type FloatKind, numberFrom, numberText } from "./numbers.ts";
import { readDate } from "./read-date.ts";
import { mismatch, unknownSetting, unsupported } from "./refusals.ts";
import { constantOf, requireConstant, type Session, textValue, type Value } from "./value.ts";

export const isText = ({ kind }: Value): boolean => kind === "char" || kind === "varchar";
export const isMoment = ({ kind }: Value): boolean => kind === "date" || kind === "timestamp" || kind === "zoned";

const KIND_NAMES: Partial<Record<Value["kind"], string>> = {
  zoned: "timestamp with a time zone",
  days: "day-to-second interval",
  months: "year-to-month interval",
};

function inconvertible({ kind, expr }: Value, wanted: string): never {
  if (expr.type.kind === "verbatim") refuse({ kind: "verbatim" });
  mismatch(`a ${KIND_NAMES[kind] ?? (kind === "opaque" ? expr.type.kind : kind)}`, `read as ${wanted}`);
}

const dateFormat = ({ nls }: Session): string =>
  nls.dateFormat ?? unknownSetting("the session's date format", "OFFLOAD_NLS_DATE_FORMAT");

export function toNumber(value: Value, { nls }: Session): Value {
  if (value.kind === "number") return value;
  if (!isText(value)) inconvertible(value, "a number");
  const text = requireConstant(value, "the text that becomes a number");
  // Oracle rejects a point where the separator is another character, so accepting one here loses no row.
  return numberFrom(nls.decimalSeparator ? text.replace(nls.decimalSeparator, ".") : text);
}

export const toFloatKind = (kind: FloatKind, value: Value, session: Session): Value =>
  asFloat(kind, value.kind.startsWith("binary") ? value : toNumber(value, session));

/** Oracle writes a longer number with an exponent. */
const LONGEST_NUMBER_TEXT = 40;

export function toText(value: Value, session: Session): Value {
  if (value.otherUnits) refuse({ kind: "collation", problem: "characterSet" });
  if (isText(value)) return value;
  if (value.kind === "date") return formatDate(value, dateFormat(session), session);
  if (value.kind !== "number") inconvertible(value, "text");
  if (constantOf(value) === undefined) return { kind: "varchar", expr: integerToText(value.expr) };
  const text = numberText(value);
  if (text.length > LONGEST_NUMBER_TEXT) unsupported("a number with an exponent");
  const separator = () =>
    session.nls.decimalSeparator ?? unknownSetting("the session's decimal separator", "OFFLOAD_NLS_NUMERIC_CHARACTERS");
  return textValue(text.replace(".", separator));
}

/** A date or a timestamp, as a clock in its own zone shows it. */
export function toLocalMoment(value: Value, session: Session): Value {
  if (isMoment(value)) return wallClock(value, session);
  if (!isText(value)) inconvertible(value, "a date");
  return readDate("date", requireConstant(value, "the text that becomes a date"), dateFormat(session), session);
}

export function toZoned(value: Value, session: Session): Value {
  if (!isMoment(value)) inconvertible(value, "a timestamp");
  return value.kind === "zoned" ? value : throughSessionZone("zoned", value, session);
}

export const floatKindOf = (values: readonly Value[]): FloatKind | undefined =>
  (["binaryDouble", "binaryFloat"] as const).find((kind) => values.some((value) => value.kind === kind));

/** Brings values to one family, by Oracle's order of precedence. */
export function alike(values: readonly Value[], session: Session): Value[] {
  const some = (kind: Value["kind"]) => values.some((value) => value.kind === kind);
  const float = floatKindOf(values);
  const convert = (value: Value): Value => {
    if (value.kind === "null") return value;
    if (some("zoned")) return toZoned(value, session);
    if (some("timestamp")) return isMoment(value) ? value : inconvertible(value, "a timestamp");
    if (some("date")) return toLocalMoment(value, session);
    if (float) return toFloatKind(float, value, session);
    if (some("number")) return toNumber(value, session);
    if (some("raw")) return value.kind === "raw" ? value : inconvertible(value, "RAW");
    return isText(value) ? value : inconvertible(value, "text");
  };
  return values.map(convert);
}
