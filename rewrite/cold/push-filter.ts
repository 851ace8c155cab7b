import { childrenOf, descendantsOf, type Expr } from "../backend-tree.ts";
import { derivedConditions } from "../expressions/key-range.ts";
import { and, isTruth, not, or } from "../expressions/logic.ts";
import { booleanLiteral } from "../expressions/nodes.ts";
import type { Dialect } from "../print/dialect.ts";
import { fitsStatement } from "../print/portable.ts";
import { Printer } from "../print/printer.ts";
import { attempt, Refusal, type Verdict } from "../verdict.ts";

export interface PushedFilter extends Omit<Verdict, "subject"> {
  /** True of every row that the condition is true of. */
  readonly filter: Expr;
}

/** The expression as the backend works it out, whatever doubts there are in it. */
export function trusting(expr: Expr): Expr {
  if (expr.kind === "call") return { ...expr, doubt: undefined, args: expr.args.map(trusting) };
  return expr.kind === "in" ? { ...expr, operand: trusting(expr.operand) } : expr;
}

/** True in the rows where the backend's value of the expression may not be the RDBMS's. */
export const doubtsIn = (expr: Expr): Expr =>
  or(
    descendantsOf(expr).flatMap((inner) => (inner.kind === "call" && inner.doubt ? [trusting(inner.doubt.when)] : [])),
  );

/** As much of a condition as a backend can apply without losing a row. */
export function pushFilter(condition: Expr, dialect: Dialect): PushedFilter {
  const printer = new Printer(dialect);
  const refusalOf = (expr: Expr) => {
    const printed = attempt(() => printer.expression(expr));
    return printed instanceof Refusal ? printed : undefined;
  };

  /** With `widen`, true wherever the part is. Without, false wherever the part is, for use under NOT. */
  function relax(part: Expr, widen: boolean): Expr {
    if (part.kind === "call" && (part.operation === "and" || part.operation === "or")) {
      return (part.operation === "and" ? and : or)(part.args.map((term) => relax(term, widen)));
    }
    if (part.kind === "call" && part.operation === "not") return not(relax(and(part.args), !widen));
    if (!refusalOf(part)) return part;
    // A list that is too long still has a least and a greatest value.
    if (part.kind === "in" && widen && !refusalOf(trusting(part.operand)) && refusalOf(trusting(part))) {
      return and(derivedConditions(part).filter((bound) => !refusalOf(bound)));
    }
    const hedge = part.kind === "call" ? part.doubt?.hedges?.[widen ? "wide" : "narrow"] : undefined;
    const [trusted, doubted] = [trusting(hedge ?? part), hedge ? or(childrenOf(part).map(doubtsIn)) : doubtsIn(part)];
    const hedged = widen ? or([trusted, doubted]) : and([trusted, not(doubted)]);
    return refusalOf(hedged) ? booleanLiteral(widen) : hedged;
  }

  const refusal = refusalOf(condition);
  if (!refusal) return { outcome: "exact", filter: condition };
  const filter = relax(condition, true);
  return { outcome: isTruth(filter, true) ? "refused" : "superset", reason: refusal.reason, filter };
}

/** Of filters that the RDBMS checks again, as many as one statement has room for. */
export function fittingFilters(filters: readonly Expr[], dialect: Dialect): readonly Expr[] {
  if (!dialect.limits) return filters;
  const printer = new Printer(dialect);
  const kept: string[] = [];
  return filters.filter((filter) => {
    const sql = printer.expression(filter);
    return fitsStatement(dialect, [...kept, sql]) && kept.push(sql);
  });
}
