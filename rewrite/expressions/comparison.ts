import type { ColumnRef, Comparison, Expr, Literal } from "../backend-tree.ts";
import { BOOLEAN, DATE, type SqlType } from "../types.ts";
import { textsOf } from "../value-list.ts";
import { floorDivide, fromOrdinal, INFINITE_DATE, INFINITE_TIMESTAMP, MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";
import { commonText, isExactNumber, toTemporal, unify } from "./convert.ts";
import { and, isNull, isTrue, not, or } from "./logic.ts";
import { call, FALSE, isNullLiteral, literal, nullLiteral, ordinalLiteral, ordinalOf } from "./nodes.ts";
import { magnitudeOf, overlapOf, pow10, rangeOf, scaleOfType, unionOf } from "./ranges.ts";
import type { Listed } from "./rows.ts";
import { paddedLike, withoutPadding } from "./text.ts";

export const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  "=": "=",
  "<>": "<>",
  "<": ">",
  "<=": ">=",
  ">": "<",
  ">=": "<=",
};

/** The form of a value in which the backend finds equal what the RDBMS does, and with `ordered`, sorts as it does. */
export function comparable(operand: Expr, ordered: boolean): Expr {
  const { type } = operand;
  if (type.kind === "verbatim") refuse({ kind: "verbatim" });
  if (type.kind !== "text") return operand;
  if (!type.collation.deterministic) refuse({ kind: "collation", problem: "equality" });
  if (ordered && !type.collation.byteOrder) refuse({ kind: "collation", problem: "order" });
  return withoutPadding(operand);
}

function comparablePair(left: Expr, right: Expr, ordered: boolean): readonly Expr[] {
  if (left.type.kind === "text") {
    const type = commonText([left, right]);
    comparable(nullLiteral(type), ordered);
    return [withoutPadding(left), withoutPadding(right)];
  }
  if (left.type.kind === "date" && right.type.kind === "timestamp") return [toTemporal(left, right.type), right];
  if (left.type.kind === "timestamp" && right.type.kind === "date") return [left, toTemporal(right, left.type)];
  return unify([left, right]).operands;
}

/** Where a literal falls among a type's own values: on `floor`, or between it and the next. */
function placeAmong(type: SqlType, value: Expr): { floor: bigint; exact: boolean } | undefined {
  const ordinal = ordinalOf(value);
  if (ordinal === undefined) return undefined;
  const place = (scaled: bigint, unit: bigint) => ({ floor: floorDivide(scaled, unit), exact: scaled % unit === 0n });
  if (isExactNumber({ type }) && isExactNumber(value)) {
    return place(ordinal * pow10(scaleOfType(type)), pow10(scaleOfType(value.type)));
  }
  if (type.kind !== DATE.kind || value.type.kind !== "timestamp") return undefined;
  if (ordinal % INFINITE_TIMESTAMP === 0n) return place((ordinal / INFINITE_TIMESTAMP) * INFINITE_DATE, 1n);
  return place(ordinal, MICROS_PER_DAY);
}

/** A truth value, but null where the operand is. */
function unlessNull(operand: Expr, truth: boolean): Expr {
  return truth ? or([not(isNull(operand)), nullLiteral(BOOLEAN)]) : and([isNull(operand), nullLiteral(BOOLEAN)]);
}

export function compare(operator: Comparison, left: Expr, right: Expr): Expr {
  if (left.kind === "literal" && right.kind !== "literal") return compare(MIRRORED[operator], right, left);
  const place = placeAmong(left.type, right);
  if (!place) {
    const ordered = operator !== "=" && operator !== "<>";
    const operands = comparablePair(left, right, ordered);
    if (operands.some(isNullLiteral)) return nullLiteral(BOOLEAN);
    const [, sought] = operands;
    const [stored] = (!ordered && sought?.kind === "literal" && paddedLike(left, [sought.value ?? ""])) || [];
    return call(operator, stored === undefined ? operands : [left, literal(left.type, stored)], { type: BOOLEAN });
  }
  // The literal takes the other side's type, which leaves a column bare for the backend's statistics to prune by.
  const { min, max } = rangeOf(left.kind === "call" ? left : { type: left.type });
  const below = operator.startsWith("<");
  if (place.floor < min || place.floor > max) {
    return unlessNull(left, operator === "<>" || (operator !== "=" && below === place.floor > max));
  }
  if (!place.exact && (operator === "=" || operator === "<>")) return unlessNull(left, operator === "<>");
  const exactOperator = place.exact ? operator : below ? "<=" : ">";
  return call(exactOperator, [left, ordinalLiteral(left.type, place.floor)], { type: BOOLEAN });
}

export function isDistinct(left: Expr, right: Expr): Expr {
  if (left.kind === "literal") return isNullLiteral(left) ? not(isNull(right)) : not(isTrue(compare("=", left, right)));
  if (right.kind === "literal") return isDistinct(right, left);
  return call("isDistinct", comparablePair(left, right, false), { type: BOOLEAN });
}

/** The literals as values of the operand's own type, less those that it cannot equal. */
function valuesFor(operand: Expr, candidates: readonly Literal[]): string[] {
  const range = isExactNumber(operand) || operand.type.kind === "date" ? rangeOf(operand) : undefined;
  return candidates.flatMap((candidate) => {
    const place = placeAmong(operand.type, candidate);
    if (place && range) {
      const fits = place.exact && place.floor >= range.min && place.floor <= range.max;
      return fits ? [fromOrdinal(operand.type, place.floor)] : [];
    }
    const [same, value] = comparablePair(operand, candidate, false);
    if (same?.type.kind !== operand.type.kind || value?.kind !== "literal")
      refuse({ kind: "mismatch", what: "the list's type", expected: "the operand's" });
    return value.value === null ? [] : [value.value];
  });
}

const LONG_LIST = 100;

/** Undefined unless the list is long, and of integers that doubles hold exactly. */
export function inLongList(operand: ColumnRef, { type, values: listed, samples }: Listed): Expr | undefined {
  const given = textsOf(listed);
  if (type.kind !== "integer" || given.length < LONG_LIST || given.includes(null)) return undefined;
  const all = unionOf(samples.map(rangeOf));
  if (magnitudeOf(all) > Number.MAX_SAFE_INTEGER) return undefined;
  const span = overlapOf(all, rangeOf(operand));
  const [min, max] = [Number(span.min), Number(span.max)];
  const values = given.filter((value): value is string => Number(value) >= min && Number(value) <= max);
  if (values.length === 0) return unlessNull(operand, false);
  return { kind: "in", type: BOOLEAN, operand, values, span, ...(values.length < given.length && { narrowed: true }) };
}

export function inList(operand: Expr, candidates: readonly Expr[]): Expr {
  if (candidates.length === 0) return FALSE;
  const literals = candidates.filter((candidate) => candidate.kind === "literal");
  if (literals.length < Math.max(candidates.length, 2)) {
    return or(candidates.map((candidate) => compare("=", operand, candidate)));
  }
  const fitting = valuesFor(operand, literals);
  const values = [...new Set(fitting)];
  const narrowed = fitting.length < literals.filter((candidate) => !isNullLiteral(candidate)).length;
  const stored = paddedLike(operand, values);
  const sides = () => (stored ? { operand, values: stored } : { operand: comparable(operand, false), values });
  const found: Expr = values.length
    ? { kind: "in", type: BOOLEAN, ...sides(), ...(narrowed && { narrowed }) }
    : unlessNull(operand, false);
  return literals.some(isNullLiteral) ? or([found, nullLiteral(BOOLEAN)]) : found;
}
