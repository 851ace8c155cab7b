import { type Expr, keyOf } from "../backend-tree.ts";
import { INTEGER, scaleField } from "../types.ts";
import { refuse } from "../verdict.ts";
import { atExtreme, extremeOf } from "./aggregates.ts";
import { arithmetic } from "./arithmetic.ts";
import { branchesOf, choose, extreme } from "./conditional.ts";
import { and, isNull, not } from "./logic.ts";
import { column, integerLiteral } from "./nodes.ts";
import { hasVaryingScale, scaleOfType, widestScaleOf } from "./ranges.ts";

/** How many digits a decimal prints after its point, row by row. `groupKeys` are those of the select that it is in. */
export function printedScale(expr: Expr, groupKeys: readonly Expr[] = []): Expr {
  if (!hasVaryingScale(expr)) return integerLiteral(scaleOfType(expr.type));
  // 1.5 and 1.50 make one group, which the RDBMS prints as whichever it meets first.
  if (groupKeys.some((key) => keyOf(key) === keyOf(expr))) return extremeOf("min", printedScale(expr));
  const inner = (child: Expr) => printedScale(child, groupKeys);
  if (expr.kind === "column") {
    return column(expr.source, scaleField(expr.field), INTEGER, {
      min: "0",
      max: String(widestScaleOf(expr.type)),
      nulls: 0,
    });
  }
  if (expr.kind === "aggregate" && expr.args[0]) {
    const [operand] = expr.args;
    const filter = and([not(isNull(operand)), ...(expr.filter ? [expr.filter] : [])]);
    if (expr.function === "sum") return extremeOf("max", printedScale(operand), { filter });
    if (expr.function === "min" || expr.function === "max") {
      return atExtreme(expr.function, printedScale(operand), operand, { filter });
    }
  }
  if (expr.kind === "window") {
    const [value, ...others] = expr.args;
    const scale = value && printedScale(value);
    if (scale) return { ...expr, args: [scale, ...others], type: scale.type, range: scale.range };
  }
  if (expr.kind === "call") {
    const { args } = expr;
    switch (expr.operation) {
      case "withScale":
        return args[1] as Expr;
      case "multiply":
        return args.map(inner).reduce((a, b) => arithmetic("add", a, b));
      case "case": {
        const { conditions, results } = branchesOf(args);
        return choose(conditions, results.map(inner));
      }
      case "coalesce":
        return choose(args.slice(0, -1).map(isNull).map(not), args.map(inner));
      default:
        return extreme(">=", args.map(inner));
    }
  }
  return refuse({ kind: "unknown", what: "the value's printed scale" });
}
