import type { ColumnRef, Expr } from "../backend-tree.ts";
import { compare } from "../expressions/comparison.ts";
import { nullWhere } from "../expressions/conditional.ts";
import { toTemporal } from "../expressions/convert.ts";
import { fold } from "../expressions/fold.ts";
import { nullLiteral } from "../expressions/nodes.ts";
import { textLiteral } from "../expressions/text.ts";
import type { Reason } from "../reason.ts";
import { TEXT, type TextType, TIMESTAMP } from "../types.ts";
import { refuse } from "../verdict.ts";
import { type DeclaredColumn, type Family, oracleTypeOf, parseOracleType } from "./column-types.ts";

/** A value and its type in Oracle's terms. */
export interface Value {
  /** The kind `null` covers NULL and the empty string. An `opaque` value can only be tested for null. */
  readonly kind: Exclude<Family, "localZoned" | "clob" | "blob"> | "null" | "opaque";
  /** For the kind `zoned` this is a timestamp in UTC, and for `days` it counts microseconds. */
  readonly expr: Expr;
  /** Present where the value is known only to lie between `expr` and `upTo`. */
  readonly unsure?: { readonly upTo: Expr; readonly reason: Reason } | undefined;
  /** The expression may give an empty string, which Oracle takes for null. */
  readonly mayBeEmpty?: boolean | undefined;
  /** Oracle may count its characters or bytes otherwise than UTF-8 does. */
  readonly otherUnits?: boolean | undefined;
  /** The declared width, where the value is a CHAR. */
  readonly width?: { readonly size: number; readonly inCharacters: boolean } | undefined;
  /** A zoned value's own zone, in microseconds east of UTC, where it is known. */
  readonly offset?: bigint | undefined;
  /** The value is a timestamp that lies some nanoseconds after `expr`. */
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
  /** The value of SYSTIMESTAMP. */
  readonly now: Value;
  /** The session's own time zone is UTC; otherwise it is not known. */
  readonly inUtc: boolean;
  readonly nls: Nls;
  /** `bind` and `userenv` refuse a value that is not known. */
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

export const refuseNanos = (): never =>
  refuse({ kind: "backendLacks", backend: "the backend", feature: "nanoseconds" });

export const exactly = ({ expr, unsure, nanosAfter }: Value): Expr =>
  unsure ? refuse(unsure.reason) : nanosAfter ? refuseNanos() : expr;

/** Applies a function that never decreases, so that an unsure value's bounds remain its bounds. */
export function rising(value: Value, apply: (expr: Expr) => Expr): Value {
  const expr = fold(apply(value.expr));
  const upTo = value.unsure && fold(apply(value.unsure.upTo));
  const met = upTo?.kind === "literal" && expr.kind === "literal" && upTo.value === expr.value;
  return { ...value, expr, unsure: value.unsure && upTo && !met ? { ...value.unsure, upTo } : undefined };
}

/** Turns an empty string into a true null, as Oracle does. */
export function nullIfEmpty(value: Value): Value {
  const { expr, mayBeEmpty } = value;
  if (!mayBeEmpty) return value;
  if (expr.type.kind !== "text") refuse({ kind: "ambiguous", what: "an empty value, which may be a null," });
  return { ...value, expr: nullWhere(compare("=", expr, textLiteral("")), expr), mayBeEmpty: false };
}

export interface ReadableColumn extends DeclaredColumn {
  readonly expr: ColumnRef;
  /** The column came from a database in which an empty string is not null, so it may hold one. */
  readonly mayBeEmpty: boolean;
}

/** A column's text type as Oracle sees it: padding is part of the value, and another RDBMS's collation does not apply. */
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
