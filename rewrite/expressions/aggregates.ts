import type { AggregateFunction, Expr, Facts } from "../backend-tree.ts";
import { BIGINT } from "../types.ts";
import { refuse } from "../verdict.ts";
import { comparable } from "./comparison.ts";
import { isExactNumber } from "./convert.ts";
import { asCondition } from "./logic.ts";
import { decimalFor, hasVaryingScale, magnitudeOf, rangeOf, scaleOfType, widestScaleOf } from "./ranges.ts";

/** Sums are typed for this many rows. Past it the backend raises an overflow, and never wraps. */
const MOST_ROWS = 10n ** 11n;

interface AggregateOptions {
  readonly distinct?: boolean | undefined;
  readonly filter?: Expr | undefined;
}

function node(name: AggregateFunction, args: readonly Expr[], facts: Facts, options: AggregateOptions): Expr {
  const { type, range, ascii } = facts;
  const filter = options.filter && asCondition(options.filter);
  return { kind: "aggregate", function: name, args, distinct: options.distinct ?? false, filter, type, range, ascii };
}

export function count(operand: Expr | undefined, options: AggregateOptions = {}): Expr {
  const args = operand ? [options.distinct ? comparable(operand, false) : operand] : [];
  return node("count", args, { type: BIGINT, range: { min: 0n, max: MOST_ROWS } }, options);
}

/** Of narrow integers, a BIGINT; of other exact numbers, a decimal. */
export function sum(operand: Expr, options: AggregateOptions = {}): Expr {
  const { type } = operand;
  if (type.kind === "float") {
    if (type.bits === 32)
      refuse({ kind: "backendDiffers", backend: "the backend", behaviour: "sums REAL in double precision" });
    return node("sum", [operand], { type }, options);
  }
  if (!isExactNumber(operand)) refuse({ kind: "missing", owner: `a ${type.kind}`, what: "sum" });
  if (options.distinct && hasVaryingScale(operand))
    refuse({ kind: "inexact", what: "the printed scale of equal values" });
  const max = magnitudeOf(rangeOf(operand)) * MOST_ROWS;
  const range = { min: -max, max };
  if (type.kind === "integer" && type.bits < 64) {
    return node("sum", [operand], { type: BIGINT, range: max < 2n ** 63n ? range : undefined }, options);
  }
  return node(
    "sum",
    [operand],
    { type: decimalFor(range, scaleOfType(type), hasVaryingScale(operand), widestScaleOf(type)), range },
    options,
  );
}

export function extremeOf(name: "min" | "max", operand: Expr, options: AggregateOptions = {}): Expr {
  const key = comparable(operand, true);
  if (key === operand) return node(name, [operand], operand, options);
  return atExtreme(name, operand, key, options);
}

export const atExtreme = (name: "min" | "max", value: Expr, key: Expr, { filter }: AggregateOptions): Expr =>
  node(name === "min" ? "atMin" : "atMax", [value, key], value, { filter });

export const truthOf = (name: "every" | "some", operand: Expr, options: AggregateOptions = {}): Expr =>
  node(name, [asCondition(operand)], operand, options);
