// A backend cannot divide decimals as PostgreSQL does, but it can tell most rows that fail a comparison of such quotients.
// It compares in floats, and is in doubt wherever the two sides lie closer together than their errors could reach.

import type { Approximation, Comparison, Expr } from "../../backend-tree.ts";
import { choose } from "../../expressions/conditional.ts";
import { isExactNumber } from "../../expressions/convert.ts";
import { call, isNullLiteral, literal, nullLiteral } from "../../expressions/nodes.ts";
import { sizeOf } from "../../expressions/size.ts";
import { argsOf, integerOf, isCall, isUntyped, resultsOf } from "../../plan/build.ts";
import { varianceIn } from "../../plan/deviation.ts";
import { isNeverZero } from "../../plan/may-fail.ts";
import type { Scalar } from "../../plan/nodes.ts";
import { isExact } from "../../plan/types.ts";
import type { Reason } from "../../reason.ts";
import { BOOLEAN, DOUBLE } from "../../types.ts";
import { attempt, Refusal, refuse } from "../../verdict.ts";

/** Each step, in a float or in PostgreSQL's division, is wrong by about 1e-16 of its result, and the steps are few. */
const TOLERANCE = "1e-11";
/** Over twice the tolerance, as it covers the errors of both sides of a comparison. */
const MARGIN = "3e-11";
const LARGEST = 2000;
/** More factors of up to 38 digits could leave the range of a float. */
const MOST_FACTORS = 7;

const REASON: Reason = { kind: "rounding", what: "a quotient of decimals" };

interface Estimate {
  readonly value: Expr;
  /** The error is less than the tolerance times this. Absent where it is the value's own size. */
  readonly reach?: Expr | undefined;
  readonly factors: number;
}

export interface ExactParts {
  value(value: Scalar): Expr;
  /** The conditions of a CASE. */
  conditions(choice: Scalar): Expr[];
}

const float = (text: string): Expr => literal(DOUBLE, text);

const step = (name: Approximation, ...args: Expr[]): Expr => call(`approximate.${name}`, args, { type: DOUBLE });

const size = (value: Expr): Expr => call("abs", [value], { type: DOUBLE });

const reachOf = ({ value, reach }: Estimate): Expr => reach ?? size(value);

const doubting = (value: Expr, when: Expr): Expr =>
  value.kind === "call" ? { ...value, doubt: { when, reason: REASON } } : value;

const holds = (operator: Comparison, left: Expr, right: Expr): Expr => call(operator, [left, right], { type: BOOLEAN });

function arithmetic(operator: string, a: Estimate, b: Estimate, divisor: Scalar): Estimate {
  if (operator === "+" || operator === "-") {
    const value = step(operator === "+" ? "add" : "subtract", a.value, b.value);
    return { value, reach: step("add", reachOf(a), reachOf(b)), factors: Math.max(a.factors, b.factors) };
  }
  const factors = a.factors + b.factors;
  if (operator === "*")
    return {
      value: step("multiply", a.value, b.value),
      reach: (a.reach ?? b.reach) && step("multiply", reachOf(a), reachOf(b)),
      factors,
    };
  if (operator !== "/") refuse(REASON);
  const quotient = step("divide", a.value, b.value);
  if (!b.reach) {
    // PostgreSQL is to raise its error for a row that divides by zero, so that row is kept.
    const value = isNeverZero(divisor) ? quotient : doubting(quotient, holds("=", b.value, float("0")));
    return { value, reach: a.reach && step("divide", a.reach, size(b.value)), factors };
  }
  const isNearZero = holds("<=", size(b.value), step("multiply", float(TOLERANCE), b.reach));
  const reach = step("divide", step("add", reachOf(a), step("multiply", size(quotient), b.reach)), size(b.value));
  return { value: doubting(quotient, isNearZero), reach, factors };
}

class Estimator {
  constructor(private readonly exact: ExactParts) {}

  estimate(value: Scalar): Estimate {
    if (isUntyped(value) && value.kind === "constant" && value.syntax.isnull)
      return { value: nullLiteral(DOUBLE), factors: 1 };
    if (!isExact(value.type)) refuse(REASON);
    const exact = attempt(() => this.exact.value(value));
    if (exact instanceof Refusal && value.type?.name !== "numeric") throw exact;
    const estimate = exact instanceof Refusal ? this.computed(value) : this.converted(exact);
    return estimate.factors > MOST_FACTORS || sizeOf(estimate.value) > LARGEST ? refuse(REASON) : estimate;
  }

  private converted(exact: Expr): Estimate {
    if (!isExactNumber(exact)) refuse(REASON);
    if (exact.kind === "literal")
      return { value: isNullLiteral(exact) ? nullLiteral(DOUBLE) : float(exact.value ?? ""), factors: 1 };
    return { value: call("cast", [exact], { type: DOUBLE }), factors: 1 };
  }

  private computed(value: Scalar): Estimate {
    const variance = varianceIn(value);
    if (variance) {
      const { value: squared, reach, factors } = this.estimate(variance);
      if (reach) refuse(REASON);
      // The root is rounded to the scale of the variance, which is coarse where that is large.
      const root = step("root", squared);
      return { value: root, reach: step("add", root, step("multiply", size(squared), float("1e-4"))), factors };
    }
    if (isCall(value, "case") || isCall(value, "caseOf")) {
      const [otherwise, ...results] = resultsOf(value).map((result) => this.estimate(result));
      const all = otherwise ? [...results, otherwise] : results;
      const chosen = (part: (one: Estimate) => Expr) => choose(this.exact.conditions(value), all.map(part));
      const reach = all.some((one) => one.reach) ? chosen(reachOf) : undefined;
      return { value: chosen((one) => one.value), reach, factors: Math.max(...all.map(({ factors }) => factors)) };
    }
    const [first, second] = value.kind === "call" ? value.args : [];
    if (!first) return refuse(REASON);
    const operand = this.estimate(first);
    if (isCall(value, "operator") && second) return arithmetic(value.name, operand, this.estimate(second), second);
    if (isCall(value, "function", "abs")) return { ...operand, value: size(operand.value) };
    const isUnlessZero = integerOf(argsOf(value, "choice", "nullif")[1]) === 0 && !operand.reach;
    if (isUnlessZero) return { ...operand, value: step("unlessZero", operand.value) };
    return isCall(value, "cast") ? this.constrained(value, first, operand) : refuse(REASON);
  }

  /** A cast that rounds nothing leaves the value as it is, unless that is too large for it. */
  private constrained({ type }: Scalar, source: Scalar, operand: Estimate): Estimate {
    const [digits, scale = 0] = type?.modifier?.split(",").map(Number) ?? [];
    if (digits === undefined) return operand;
    const exact = this.exact.value(source);
    if (exact.type.kind === "decimal" && exact.type.scale > scale) refuse(REASON);
    const value = step("add", operand.value, float("0"));
    return { ...operand, value: doubting(value, holds(">=", size(operand.value), float(`0.99e${digits - scale}`))) };
  }
}

/** Values that lie close together have about the same size, so one side's size can stand for both. */
function marginBetween(a: Estimate, b: Estimate): Expr {
  const [shorter, longer] = sizeOf(a.value) < sizeOf(b.value) ? [a, b] : [b, a];
  const reaches = [reachOf(shorter), ...(longer.reach ? [longer.reach] : [])];
  return step(
    "multiply",
    float(MARGIN),
    reaches.reduce((sum, reach) => step("add", sum, reach)),
  );
}

/** Refuses unless both sides are exact numbers that are worked out by steps whose errors are known. */
export function compareApproximately(operator: Comparison, left: Scalar, right: Scalar, exact: ExactParts): Expr {
  const estimator = new Estimator(exact);
  const [a, b] = [estimator.estimate(left), estimator.estimate(right)];
  const margin = marginBetween(a, b);
  const difference = step("subtract", a.value, b.value);
  const when = holds("<=", size(difference), margin);
  if (operator === "=" || operator === "<>") return doubting(holds(operator, a.value, b.value), when);
  const ahead = operator.startsWith(">") ? difference : step("subtract", b.value, a.value);
  const hedges = { wide: holds(">=", ahead, step("subtract", float("0"), margin)), narrow: holds(">", ahead, margin) };
  return call(operator, [a.value, b.value], { type: BOOLEAN, doubt: { when, reason: REASON, hedges } });
}

/** Floats between which the value lies. Refuses as `compareApproximately` does. */
export function approximateEnds(value: Scalar, exact: ExactParts): { low: Expr; high: Expr } {
  const estimate = new Estimator(exact).estimate(value);
  const margin = step("multiply", float(TOLERANCE), reachOf(estimate));
  return { low: step("subtract", estimate.value, margin), high: step("add", estimate.value, margin) };
}
