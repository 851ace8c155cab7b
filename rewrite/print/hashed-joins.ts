// DuckDB makes an outer join by hashing only if each of its conditions compares one side with the other, or filters the
// side that nulls fill. With any other, it tests every pair of rows, which takes hours where PostgreSQL takes a second.
import { COMPARISONS, descendantsOf, type Expr, type Join, type Select } from "../backend-tree.ts";
import { and, conjunctsOf, isNull, not } from "../expressions/logic.ts";
import { call, FALSE } from "../expressions/nodes.ts";
import { columnsIn, isAmongColumnsOf } from "../transform.ts";
import { BOOLEAN } from "../types.ts";

/** The operands of a comparison between the sides, the left side's first. */
function operandsAcross({ left, right }: Join, condition: Expr, operations: readonly string[]): Expr[] | undefined {
  const operands = condition.kind === "call" && operations.includes(condition.operation) ? condition.args : [];
  const ofSides = [left, right].flatMap((side) =>
    operands.filter((operand) => columnsIn(operand).length > 0 && isAmongColumnsOf([side])(operand)).slice(0, 1),
  );
  return ofSides.length === 2 ? ofSides : undefined;
}

const keysOf = (join: Join, condition: Expr): Expr[] | undefined =>
  conjunctsOf(condition)
    .map((one) => operandsAcross(join, one, ["="]))
    .find(Boolean);

/** The condition with each of its terms as a comparison between the sides, if all can be. */
function asComparisons(join: Join, [leftKey, rightKey]: readonly Expr[]): Expr | undefined {
  // Where the keys are equal, neither is null.
  const across = (term: Expr, key: Expr | undefined) => key && call("=", [term, not(isNull(key))], { type: BOOLEAN });
  const terms = conjunctsOf(join.on).map((term) => {
    if (isAmongColumnsOf([join.right])(term)) return join.join === "left" ? term : across(term, leftKey);
    if (isAmongColumnsOf([join.left])(term)) return across(term, rightKey);
    return operandsAcross(join, term, [...COMPARISONS, "isDistinct"]) && term;
  });
  return terms.every((term) => term !== undefined) ? and(terms) : undefined;
}

/** For an OR with an equality in each branch: conditions that each pair of joined rows meets just one of. */
function exclusiveBranches(join: Join): Expr[] | undefined {
  const terms = conjunctsOf(join.on);
  const branchesOf = (term: Expr) => (term.kind === "call" && term.operation === "or" ? term.args : [term]);
  const either = terms.find((term) => branchesOf(term).every((branch) => keysOf(join, branch)));
  if (!either) return undefined;
  const others = terms.filter((term) => term !== either);
  const isUnmet = (branch: Expr) => not(call("coalesce", [branch, FALSE], { type: BOOLEAN }));
  return branchesOf(either).map((branch, index, all) => and([...others, branch, ...all.slice(0, index).map(isUnmet)]));
}

/** In a correlated subquery, DuckDB hashes no key that might overflow. */
const hasArithmetic = (equality: Expr): boolean =>
  descendantsOf(equality).some(
    (part) => part.kind === "call" && /^(add|subtract|multiply|divide|remainder)/.test(part.operation),
  );

const hasPlainKey = (join: Join, condition: Expr): boolean =>
  conjunctsOf(condition).some((term) => operandsAcross(join, term, ["="]) && !hasArithmetic(term));

/** Whether a subquery is tied to the outer rows by equalities, and DuckDB would hash none of them. */
export function hasOnlyComputedTies({ from, where }: Select): boolean {
  const isOwn = isAmongColumnsOf(from);
  const ties = where
    .flatMap(conjunctsOf)
    .filter((term) => term.kind === "call" && term.operation === "=" && new Set(columnsIn(term).map(isOwn)).size > 1);
  return ties.length > 0 && ties.every(hasArithmetic);
}

/** A join on a condition, or with a LATERAL subquery of the rows that meet each of several, which DuckDB finds by inner joins. */
type JoinForm = { readonly on: Expr } | { readonly alias: string; readonly branches: readonly Expr[] };

/** Undefined where PostgreSQL would hash the join, and DuckDB cannot be brought to hash it. */
export function hashedForm(join: Join): JoinForm | undefined {
  if (join.join === "inner") return join;
  const keys = keysOf(join, join.on);
  const on = keys && asComparisons(join, keys);
  if (on) return { on };
  const branches = keys ? [join.on] : exclusiveBranches(join);
  const isLateral = join.join === "left" && branches?.every((branch) => hasPlainKey(join, branch));
  if (branches && isLateral && join.right.kind !== "join") return { alias: join.right.alias, branches };
  return keys ? undefined : join;
}
