import { compare } from "../expressions/comparison.ts";
import { nullWhere } from "../expressions/conditional.ts";
import { toTemporal } from "../expressions/convert.ts";
import { fold } from "../expressions/fold.ts";
import { nullLiteral } from "../expressions/nodes.ts";
import { textLiteral } from "../expressions/text.ts";
import type { ColumnRef, Expr } from "../plan.ts";
import type { Reason } from "../reason.ts";
import { TEXT, type TextType, TIMESTAMP } from "../types.ts";
import { refuse } from "../verdict.ts";
import { type DeclaredColumn, type Family, oracleTypeOf, parseOracleType } from "./column-types.ts";

/** A value and its type in Oracle's terms. */
export interface Value {
  /** `null` is the keyword and the empty string. An `opaque` one can only be tested for null. */
  readonly kind: Exclude<Family, "localZoned" | "clob" | "blob"> | "null" | "opaque";
  /** A `zoned` one is a timestamp in UTC, `days` are microseconds. */
  readonly expr: Expr;
  /** It is only known to lie from `expr` up to this. */
  readonly unsure?: { readonly upTo: Expr; readonly reason: Reason } | undefined;
  /** The expression may give an empty string, which Oracle takes for null. */
  readonly mayBeEmpty?: boolean | undefined;
  /** Oracle may count its characters or bytes otherwise than UTF-8 does. */
  readonly otherUnits?: boolean | undefined;
  /** Of a CHAR. */
  readonly width?: { readonly size: number; readonly inCharacters: boolean } | undefined;
  /** A zoned value's own zone, in microseconds east of UTC, where it is known. */
  readonly offset?: bigint | undefined;
  /** A timestamp that lies some nanoseconds after `expr`. */
  readonly nanosAfter?: boolean | undefined;
}

/** The NLS settings of the session. One that is absent is not known, and what depends on it is refused. */
export interface Nls {
  readonly comparesBinary?: boolean | undefined;
  readonly englishMonths?: boolean | undefined;
  readonly dateFormat?: string | undefined;
  readonly decimalSeparator?: string | undefined;
  /** 1 is Monday and 7 is Sunday. */
  readonly startOfWeek?: number | undefined;
}

/** What a condition depends on beside the row. */
export interface Session {
  /** SYSTIMESTAMP. */
  readonly now: Value;
  /** The session's own time zone is UTC; otherwise it is not known. */
  readonly inUtc: boolean;
  readonly nls: Nls;
  /** These refuse what they do not know. */
  bind(name: string): Value;
  userenv(attribute: string): string | null;
}

export const NULL: Value = { kind: "null", expr: nullLiteral(TEXT) };

export const textValue = (text: string | null, kind: "char" | "varchar" = "varchar"): Value =>
  text ? { kind, expr: textLiteral(text) } : NULL;

/** The text of a literal that is exactly known and not null. */
export const constantOf = ({ expr, unsure }: Value): string | undefined =>
  (expr.kind === "literal" && !unsure && expr.value) || undefined;

export const requireConstant = (value: Value, what: string): string =>
  constantOf(value) ?? refuse({ kind: "notConstant", what });

export const exactly = ({ expr, unsure, nanosAfter }: Value): Expr =>
  unsure
    ? refuse(unsure.reason)
    : nanosAfter
      ? refuse({ kind: "backendLacks", backend: "the backend", feature: "nanoseconds" })
      : expr;

/** Applies what never decreases, so that it holds of a value that is only known to lie between two. */
export function rising(value: Value, apply: (expr: Expr) => Expr): Value {
  const expr = fold(apply(value.expr));
  const upTo = value.unsure && fold(apply(value.unsure.upTo));
  const met = upTo?.kind === "literal" && expr.kind === "literal" && upTo.value === expr.value;
  return { ...value, expr, unsure: value.unsure && upTo && !met ? { ...value.unsure, upTo } : undefined };
}

/** With a true null in place of an empty string. */
export function nullIfEmpty(value: Value): Value {
  const { expr, mayBeEmpty } = value;
  if (!mayBeEmpty) return value;
  if (expr.type.kind !== "text") refuse({ kind: "ambiguous", what: "an empty value, which may be a null," });
  return { ...value, expr: nullWhere(compare("=", expr, textLiteral("")), expr), mayBeEmpty: false };
}

export interface ReadableColumn extends DeclaredColumn {
  readonly expr: ColumnRef;
  /** It came from where an empty string is not null, and may hold one. */
  readonly mayBeEmpty: boolean;
}

/** Padding is stored, and Oracle's rules for it are spelt out. Another RDBMS's collation has no say. */
function asOracleText({ declared, expr }: ReadableColumn, { collation }: TextType): TextType {
  if (!parseOracleType(declared)) return TEXT;
  const byteOrder = collation.byteOrder || (collation.deterministic && expr.ascii === true);
  return { kind: "text", collation: { ...collation, byteOrder } };
}

export function columnValue(column: ReadableColumn): Value {
  const { expr, type, mayBeEmpty } = column;
  const { family, size, inCharacters, national } = oracleTypeOf(column);
  if (family === "clob" || family === "blob") return { kind: "opaque", expr };
  if (["verbatim", "boolean", "uuid", "time"].includes(type.kind)) return { kind: "opaque", expr, mayBeEmpty };
  if (family === "zoned" || family === "localZoned") {
    return { kind: "zoned", expr: toTemporal(expr, TIMESTAMP), offset: family === "zoned" ? 0n : undefined };
  }
  if (type.kind !== "text") return { kind: family, expr, mayBeEmpty };
  const width = family === "char" && size ? { size, inCharacters } : undefined;
  const text = asOracleText(column, type);
  const otherUnits = national || !text.collation.byteOrder;
  return { kind: family, expr: { ...expr, type: text }, mayBeEmpty, width, otherUnits };
}
