// Finds the range of a bare column that a condition on a function of it allows: `extract(year FROM d) = 2012` keeps
// `d` within 2012. That is what prunes partitions by their synthetic key.

import {
  type CalendarUnit,
  type Call,
  COMPARISONS,
  type ColumnRef,
  type Comparison,
  type Expr,
  type Range,
} from "../backend-tree.ts";
import { TIMESTAMP } from "../types.ts";
import { floorDivide, MICROS_PER_DAY, toOrdinal } from "../values.ts";
import { civilOf, monthStart, periodOf } from "./calendar.ts";
import { compare, MIRRORED } from "./comparison.ts";
import { conjunctsOf } from "./logic.ts";
import { ordinalLiteral } from "./nodes.ts";
import { mapRange, overlapOf, pow10, rangeOf, scaleOfType, spanning, typeRange } from "./ranges.ts";

/** Empty where min is above max. */
interface KeyRange extends Range {
  readonly column: ColumnRef;
}

/** A range of timestamps, in the units of a date or timestamp. */
const inUnitsOf = ({ type }: Expr, { min, max }: Range): Range =>
  type.kind === "date"
    ? { min: -floorDivide(-min, MICROS_PER_DAY), max: floorDivide(max, MICROS_PER_DAY) }
    : { min, max };

function argumentRange(
  { operation, type }: Call,
  argument: Expr,
  other: Expr | undefined,
  { min, max }: Range,
): Range | undefined {
  const by = other && typeRange(other.type) && rangeOf(other);
  if (operation.startsWith("truncate."))
    return { min, max: periodOf(operation.slice("truncate.".length) as CalendarUnit, max).max };
  switch (operation) {
    case "cast":
      if (type.kind === "date") return { min: min * MICROS_PER_DAY, max: (max + 1n) * MICROS_PER_DAY - 1n };
      if (type.kind === "timestamp" || type.kind === "timestamptz") return inUnitsOf(argument, { min, max });
      return mapRange({ min, max }, (value) =>
        floorDivide(value, pow10(scaleOfType(type) - scaleOfType(argument.type))),
      );
    case "extract.year":
      return inUnitsOf(argument, { min: monthStart(Number(min), 1), max: monthStart(Number(max) + 1, 1) - 1n });
    case "add":
    case "addDays":
    case "addMicros":
      return by && { min: min - by.max, max: max - by.min };
    case "subtract":
      return by && { min: min + by.min, max: max + by.max };
    case "addMonths": {
      const monthAt = (micros: bigint, later: bigint) =>
        monthStart(civilOf(micros).year, civilOf(micros).month + Number(later));
      return by && { min: monthAt(min, -by.max), max: monthAt(max, 1n - by.min) - 1n };
    }
    default:
      return undefined;
  }
}

function narrow(expr: Expr, wanted: Range): KeyRange[] {
  if (!typeRange(expr.type)) return [];
  const range = overlapOf(wanted, rangeOf(expr));
  if (expr.kind === "column") return [{ column: expr, ...range }];
  const [argument, other] = expr.kind === "call" ? expr.args : [];
  if (expr.kind !== "call" || !argument || range.min > range.max) return [];
  const inner = argumentRange(expr, argument, other, range);
  return inner ? narrow(argument, inner) : [];
}

/** The timestamps that text such as `2012-03` spells. */
function spelledPeriod(prefix: RegExp, text: string): Range | undefined {
  const [, year, month, day] = prefix.exec(text) ?? [];
  const start = toOrdinal(TIMESTAMP, `${year}-${month ?? "01"}-${day ?? "01"}`);
  return start === undefined ? undefined : periodOf(day ? "day" : month ? "month" : "year", start);
}

function oneOf(operand: Expr, values: readonly string[]): KeyRange[] {
  const spells = operand.kind === "call" ? operand.spells : undefined;
  const ends = values.flatMap((value) => {
    const period = spells && spelledPeriod(spells.prefix, value);
    return spells ? [period?.min, period?.max] : [toOrdinal(operand.type, value)];
  });
  if (!ends.every((end) => end !== undefined)) return [];
  return spells
    ? narrow(spells.timestamp, inUnitsOf(spells.timestamp, spanning(ends)))
    : narrow(operand, spanning(ends));
}

function bounded(operator: Comparison, operand: Expr, other: Expr): KeyRange[] {
  if (operand.type.kind === "text")
    return operator === "=" && other.kind === "literal" && other.value !== null ? oneOf(operand, [other.value]) : [];
  if (operator === "<>" || !typeRange(operand.type) || other.kind === "subquery") return [];
  const [own, limit] = [rangeOf(operand), rangeOf(other)];
  const strict = operator.length === 1 && operator !== "=" ? 1n : 0n;
  return narrow(operand, {
    min: operator.startsWith("<") ? own.min : limit.min + strict,
    max: operator.startsWith(">") ? own.max : limit.max - strict,
  });
}

/** Ranges that columns must lie in for a comparison or an IN list to be true. */
export function keyRanges(condition: Expr): KeyRange[] {
  if (condition.kind === "in")
    return condition.span ? narrow(condition.operand, condition.span) : oneOf(condition.operand, condition.values);
  const operator = condition.kind === "call" && COMPARISONS.find((known) => known === condition.operation);
  const [left, right] = condition.kind === "call" ? condition.args : [];
  return operator && left && right
    ? [...bounded(operator, left, right), ...bounded(MIRRORED[operator], right, left)]
    : [];
}

/** Those ranges as conditions on the bare column, which the backend's own statistics can use. */
export function derivedConditions(condition: Expr): Expr[] {
  return conjunctsOf(condition).flatMap((part) => {
    // A backend bounds the columns of a join by itself. Given such a bound, it would expect far too few rows of both tables.
    if (part.kind === "call" && part.args.every(({ kind }) => kind === "column")) return [];
    const stated = part.kind === "call" && part.args.some(({ kind }) => kind === "literal") ? part.args : [];
    return keyRanges(part).flatMap(({ column, min, max }) => {
      if (stated.includes(column) || min > max) return [];
      const own = rangeOf(column);
      const limit = (operator: Comparison, value: bigint) =>
        compare(operator, column, ordinalLiteral(column.type, value));
      return [...(min > own.min ? [limit(">=", min)] : []), ...(max < own.max ? [limit("<=", max)] : [])];
    });
  });
}
