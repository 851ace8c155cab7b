import type { Call, ColumnRef, Expr, Facts, Literal, Operation } from "../backend-tree.ts";
import { BOOLEAN, type ColumnBounds, INTEGER, type SqlType } from "../types.ts";
import { formatDecimal, fromOrdinal, parseDecimal, toOrdinal } from "../values.ts";
import { refuse } from "../verdict.ts";
import { decimalFor, hasVaryingScale, typeRange } from "./ranges.ts";

export const ordinalLiteral = (type: SqlType, value: bigint): Literal => ({
  kind: "literal",
  type,
  value: fromOrdinal(type, value),
  range: { min: value, max: value },
});

export const integerLiteral = (value: number): Literal => ordinalLiteral(INTEGER, BigInt(value));

export const booleanLiteral = (value: boolean): Literal => ({
  kind: "literal",
  type: BOOLEAN,
  value: value ? "t" : "f",
});

export const TRUE = booleanLiteral(true);
export const FALSE = booleanLiteral(false);

export const nullLiteral = (type: SqlType): Literal => ({
  kind: "literal",
  type,
  value: null,
  range: typeRange(type) && { min: 0n, max: 0n },
  ascii: true,
});

/** A decimal with just the digits and scale that it is written with. */
export function decimalLiteral(text: string): Literal {
  const decimal = parseDecimal(text) ?? refuse({ kind: "mismatch", what: text, expected: "a finite decimal" });
  const range = { min: decimal.unscaled, max: decimal.unscaled };
  return { kind: "literal", type: decimalFor(range, decimal.scale), value: formatDecimal(decimal), range };
}

export const CANONICAL_FORMS: Partial<Record<SqlType["kind"], RegExp>> = {
  boolean: /^[tf]$/,
  float: /^([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|NaN|-?Infinity)$/,
  uuid: /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/,
  bytes: /^\\x([0-9a-f]{2})*$/,
  text: /^[^\0]*$/,
};

function overflowsFloat(bits: 32 | 64, text: string): boolean {
  const value = bits === 32 ? Math.fround(Number(text)) : Number(text);
  return /\d/.test(text) && (!Number.isFinite(value) || (value === 0 && /^[^eE]*[1-9]/.test(text)));
}

/** A value from its canonical text. A decimal takes the text's own digits rather than the type's. */
export function literal(type: SqlType, text: string | null): Literal {
  if (text === null) return nullLiteral(type);
  if (type.kind === "decimal") return decimalLiteral(text);
  const ordinal = toOrdinal(type, text);
  if (ordinal !== undefined) return ordinalLiteral(type, ordinal);
  if (!CANONICAL_FORMS[type.kind]?.test(text) || (type.kind === "float" && overflowsFloat(type.bits, text))) {
    refuse({
      kind: "mismatch",
      what: `'${text}'`,
      expected: `a ${type.kind} in a form that the backend reads exactly`,
    });
  }
  return { kind: "literal", type, value: text, ascii: /^[\0-\x7f]*$/.test(text) };
}

export function column(
  source: string,
  field: string,
  type: SqlType,
  bounds?: ColumnBounds,
  distinct?: number,
): ColumnRef {
  const [min, max] = [bounds?.min, bounds?.max].map((text) => (text === undefined ? text : toOrdinal(type, text)));
  const range = min === undefined || max === undefined ? undefined : { min, max };
  return { kind: "column", source, field, type, range, ascii: bounds?.ascii, distinct };
}

export const isNullLiteral = (expr: Expr): boolean => expr.kind === "literal" && expr.value === null;

/** The ordinal of a literal that is not null. */
export const ordinalOf = (expr: Expr): bigint | undefined =>
  expr.kind === "literal" && expr.value !== null ? expr.range?.min : undefined;

/** A call, or its value where the arguments are literals and leave just one. */
export function call(operation: Operation, args: readonly Expr[], facts: Facts & Pick<Call, "doubt">): Expr {
  const { type, range, ascii, doubt } = facts;
  const constant = args.every((arg) => arg.kind === "literal" && arg.value !== null);
  if (constant && range && range.min === range.max && !hasVaryingScale(facts)) return ordinalLiteral(type, range.min);
  return { kind: "call", operation, args, type, range, ascii, doubt };
}
