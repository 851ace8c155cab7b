import type { Expr } from "../backend-tree.ts";
import { BOOLEAN } from "../types.ts";
import { refuse } from "../verdict.ts";
import { booleanLiteral, call, FALSE, TRUE } from "./nodes.ts";

export const isTruth = (expr: Expr, truth: boolean): boolean =>
  expr.kind === "literal" && expr.value === booleanLiteral(truth).value;

export const asCondition = (expr: Expr): Expr =>
  expr.type.kind === "boolean"
    ? expr
    : refuse({ kind: "mismatch", what: `a ${expr.type.kind}`, expected: "a condition" });

function junction(operation: "and" | "or", terms: readonly Expr[]): Expr {
  const neutral = operation === "and";
  const args = terms
    .flatMap((term) => (term.kind === "call" && term.operation === operation ? term.args : [asCondition(term)]))
    .filter((term) => !isTruth(term, neutral));
  if (args.some((term) => isTruth(term, !neutral))) return booleanLiteral(!neutral);
  return args.length > 1 ? call(operation, args, { type: BOOLEAN }) : (args[0] ?? booleanLiteral(neutral));
}

export const and = (terms: readonly Expr[]): Expr => junction("and", terms);

export const or = (terms: readonly Expr[]): Expr => junction("or", terms);

export function not(term: Expr): Expr {
  if (isTruth(term, true)) return FALSE;
  return isTruth(term, false) ? TRUE : call("not", [asCondition(term)], { type: BOOLEAN });
}

export function isNull(operand: Expr): Expr {
  if (operand.kind === "literal") return booleanLiteral(operand.value === null);
  return call("isNull", [operand], { type: BOOLEAN });
}

/** False rather than null. */
export const isTrue = (term: Expr): Expr => call("coalesce", [asCondition(term), FALSE], { type: BOOLEAN });

export const conjunctsOf = (condition: Expr): readonly Expr[] =>
  condition.kind === "call" && condition.operation === "and" ? condition.args : [condition];
