import type { Expr, Facts, Range } from "../backend-tree.ts";
import { type Collation, type FloatType, type IntegerType, type SqlType, TEXT, type TextType } from "../types.ts";
import { floorDivide, infinityOf, MICROS_PER_DAY } from "../values.ts";
import { refuse } from "../verdict.ts";
import { call, isNullLiteral, literal, nullLiteral } from "./nodes.ts";
import {
  decimalFor,
  hasVaryingScale,
  mapRange,
  pow10,
  rangeOf,
  scaleOfType,
  unionOf,
  widestScaleOf,
  within,
} from "./ranges.ts";

export const isExactNumber = ({ type }: Facts): boolean => type.kind === "integer" || type.kind === "decimal";

const cast = (operand: Expr, facts: Facts): Expr =>
  isNullLiteral(operand) ? nullLiteral(facts.type) : call("cast", [operand], facts);

/** The RDBMS raises an error where an integer overflows, so only what cannot overflow is pushed. */
export function fittingInteger(type: IntegerType, range: Range): Facts {
  if (!within(range, rangeOf({ type }))) refuse({ kind: "overflow", type: `a ${type.bits}-bit integer` });
  return { type, range };
}

export function toInteger(operand: Expr, type: IntegerType): Expr {
  if (!isExactNumber(operand) || scaleOfType(operand.type) > 0) refuse({ kind: "rounding", what: "the value" });
  if (operand.type.kind === "integer" && operand.type.bits === type.bits) return operand;
  return cast(operand, fittingInteger(type, rangeOf(operand)));
}

/** A decimal stored at this scale or, by default, its own. It prints as before. */
export function toDecimal(operand: Expr, scale = scaleOfType(operand.type)): Expr {
  if (!isExactNumber(operand)) refuse({ kind: "inexact", what: `a ${operand.type.kind} as a decimal` });
  const added = scale - scaleOfType(operand.type);
  if (added < 0) refuse({ kind: "rounding", what: "the value" });
  if (added === 0 && operand.type.kind === "decimal") return operand;
  const range = mapRange(rangeOf(operand), (value) => value * pow10(added));
  const varying = !isNullLiteral(operand) && (added > 0 || hasVaryingScale(operand));
  return cast(operand, { type: decimalFor(range, scale, varying, widestScaleOf(operand.type)), range });
}

/** Up to here, a decimal and its power of ten are both doubles, so one division rounds it correctly. */
const DIGITS_OF_A_DOUBLE = 15;

export function toFloat(operand: Expr, type: FloatType): Expr {
  if (operand.type.kind === "float") {
    if (operand.type.bits > type.bits) refuse({ kind: "rounding", what: "the value" });
    return operand.type.bits === type.bits ? operand : cast(operand, { type });
  }
  if (!isExactNumber(operand)) refuse({ kind: "unsupported", what: `a ${operand.type.kind} as a float` });
  if (operand.kind === "literal") return literal(type, operand.value);
  const digits = decimalFor(rangeOf(operand), scaleOfType(operand.type)).precision;
  if (operand.type.kind === "decimal" && (type.bits === 32 || digits > DIGITS_OF_A_DOUBLE)) {
    refuse({ kind: "inexact", what: "this decimal as a float" });
  }
  return cast(operand, { type });
}

/** Between date, timestamp and timestamp with time zone, as in UTC. */
export function toTemporal(operand: Expr, type: SqlType): Expr {
  if (operand.type.kind === type.kind) return operand;
  const [from, to] = [infinityOf(operand.type), infinityOf(type)];
  if (from === undefined || to === undefined)
    refuse({ kind: "unsupported", what: `a ${operand.type.kind} as a ${type.kind}` });
  const range = mapRange(rangeOf(operand), (value) => {
    if (value === from || value === -from) refuse({ kind: "inexact", what: "infinity" });
    if (type.kind === "date") return floorDivide(value, MICROS_PER_DAY);
    return operand.type.kind === "date" ? value * MICROS_PER_DAY : value;
  });
  if (range.max >= to) refuse({ kind: "dateRange", outside: "timestamps" });
  return cast(operand, { type, range });
}

export const integerToText = (operand: Expr, type: TextType = TEXT): Expr =>
  operand.type.kind === "integer"
    ? cast(operand, { type, ascii: true })
    : refuse({ kind: "inexact", what: `the text of a ${operand.type.kind}` });

/** What holds whichever of the operands' collations wins. A literal's yields to any other. */
export function commonText(operands: readonly Expr[]): TextType {
  const typeOf = ({ type }: Expr) =>
    type.kind === "text" ? type : refuse({ kind: "mismatch", what: `a ${type.kind}`, expected: "text" });
  const all = operands.map(typeOf);
  const deciding = operands.some(({ kind }) => kind !== "literal")
    ? operands.filter(({ kind }) => kind !== "literal").map(typeOf)
    : all;
  const [first = TEXT] = deciding;
  const every = (test: (collation: Collation) => boolean) => deciding.every(({ collation }) => test(collation));
  const collation: Collation = {
    deterministic: every(({ deterministic }) => deterministic),
    byteOrder: every(({ byteOrder }) => byteOrder),
    caseMapping: every(({ caseMapping }) => caseMapping === first.collation.caseMapping)
      ? first.collation.caseMapping
      : "other",
    name: deciding.find((type) => type.collation.name)?.collation.name,
  };
  return { kind: "text", collation };
}

/** Brings operands of one family to one type, and gives what is true of them all. */
export function unify(operands: readonly Expr[]): { operands: readonly Expr[]; facts: Facts } {
  const types = operands.map(({ type }) => type);
  const [first] = types;
  if (!first) refuse({ kind: "missing", owner: "the call", what: "operand" });
  const ranged = (type: SqlType, converted: readonly Expr[]) => ({
    operands: converted,
    facts: { type, range: unionOf(converted.map(rangeOf)) },
  });
  if (types.every((type) => type.kind === "integer")) {
    const widest = types.reduce((a, b) => (a.bits >= b.bits ? a : b));
    return ranged(widest, operands);
  }
  if (operands.every(isExactNumber)) {
    const scale = Math.max(...types.map(scaleOfType));
    const decimals = operands.map((operand) => toDecimal(operand, scale));
    const [range, widest] = [unionOf(decimals.map(rangeOf)), Math.max(...types.map(widestScaleOf))];
    return ranged(decimalFor(range, scale, decimals.some(hasVaryingScale), widest), decimals);
  }
  const alike = types.every(
    (type) =>
      type.kind === first.kind && (type.kind !== "float" || (first.kind === "float" && type.bits === first.bits)),
  );
  if (types.some(({ kind }) => kind === "verbatim")) refuse({ kind: "verbatim" });
  if (!alike)
    refuse({ kind: "unsupported", what: `mixing ${[...new Set(types.map(({ kind }) => kind))].join(" and ")}` });
  if (first.kind === "text") {
    if (types.some((type) => type.kind === "text" && !type.padded !== !first.padded))
      refuse({ kind: "unsupported", what: "CHAR mixed with text" });
    const type = { ...first, collation: commonText(operands).collation };
    return { operands, facts: { type, ascii: operands.every(({ ascii }) => ascii) } };
  }
  return infinityOf(first) === undefined ? { operands, facts: { type: first } } : ranged(first, operands);
}

/** The same for a column of a union. A stored decimal's type is kept if it holds all values, to save a cast of each row. */
export function unifyBranches(outputs: readonly Expr[]): ReturnType<typeof unify> {
  const { operands, facts } = unify(outputs);
  const needed = facts.type;
  const holdsAll = ({ kind, type }: Expr) =>
    kind === "column" &&
    type.kind === "decimal" &&
    needed.kind === "decimal" &&
    type.precision >= needed.precision &&
    type.scale === needed.scale &&
    !needed.varyingScale;
  return { operands, facts: { ...facts, type: operands.find(holdsAll)?.type ?? needed } };
}

/** Every branch of a union gives a number in the union's own type, with its scale wherever any branch has one. */
export const inUnion = (output: Expr, { type }: Facts): Expr =>
  isExactNumber(output) && JSON.stringify(output.type) !== JSON.stringify(type)
    ? { kind: "call", operation: "cast", args: [output], type, range: output.range }
    : output;
