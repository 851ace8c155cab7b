import type { Comparison, Expr } from "../backend-tree.ts";
import { compare, inList, MIRRORED } from "../expressions/comparison.ts";
import { and, isNull, not, or } from "../expressions/logic.ts";
import { nullLiteral } from "../expressions/nodes.ts";
import { concat, like, textLiteral, trim } from "../expressions/text.ts";
import type { Reason } from "../reason.ts";
import { BOOLEAN } from "../types.ts";
import { refuse } from "../verdict.ts";
import { alike, toText } from "./convert.ts";
import { mismatch } from "./refusals.ts";
import { constantOf, nullIfEmpty, refuseNanos, requireConstant, type Session, type Value } from "./value.ts";

const UNKNOWN = nullLiteral(BOOLEAN);

export const opaque = (reason: Reason): Expr => ({ kind: "opaque", type: BOOLEAN, reason });

/** A CHAR's length in characters, where all its values have the same. */
function lengthOf(value: Value): number | undefined {
  const text = constantOf(value);
  if (text !== undefined) return [...text].length;
  return value.width?.inCharacters || value.expr.ascii ? value.width?.size : undefined;
}

/** Oracle compares two CHARs as if the shorter were padded. Padding the constant leaves the column fit for pruning. */
function blankPadded(operator: Comparison, pair: readonly Value[]): Expr[] {
  const lengths = pair.map(lengthOf).filter((length) => length !== undefined);
  if (lengths.length === pair.length) {
    const longest = Math.max(...lengths);
    return pair.map((value, index) => {
      const blanks = " ".repeat(longest - (lengths[index] ?? 0));
      const text = constantOf(value);
      if (text !== undefined) return textLiteral(text + blanks);
      return blanks ? concat([value.expr, textLiteral(blanks)]) : value.expr;
    });
  }
  if (operator !== "=" && operator !== "<>") refuse({ kind: "padding" });
  return pair.map(({ expr }) => trim("trimEnd", expr));
}

/** Compares values known only within bounds. Where the bounds do not decide, the result is left to Oracle. */
function unsureComparison(operator: Comparison, left: Value, right: Value, reason: Reason): Expr {
  if (operator === "<>") return not(unsureComparison("=", left, right, reason));
  if (operator.startsWith(">")) return unsureComparison(MIRRORED[operator], right, left, reason);
  const [leftMost, rightMost] = [left.unsure?.upTo ?? left.expr, right.unsure?.upTo ?? right.expr];
  if (operator === "=")
    return and([compare("<=", left.expr, rightMost), compare(">=", leftMost, right.expr), opaque(reason)]);
  return and([compare(operator, left.expr, rightMost), or([compare(operator, leftMost, right.expr), opaque(reason)])]);
}

/** Compares with a constant that has nanoseconds, which no stored timestamp can equal. */
function nanosComparison(operator: Comparison, left: Value, right: Value): Expr {
  if (left.nanosAfter && right.nanosAfter) refuseNanos();
  if (left.nanosAfter) return nanosComparison(MIRRORED[operator], right, left);
  const [below, above] = [compare("<=", left.expr, right.expr), compare(">", left.expr, right.expr)];
  if (operator === "=" || operator === "<>") return (operator === "=" ? and : or)([below, above]);
  return operator.startsWith("<") ? below : above;
}

const isPadded = (pair: readonly Value[]): boolean => pair.every(({ kind }) => kind === "char");

export function comparison(operator: Comparison, first: Value, second: Value, session: Session): Expr {
  if (first.kind === "null" || second.kind === "null") return UNKNOWN;
  const pair = alike([first, second], session).map(nullIfEmpty);
  const [left, right] = pair as [Value, Value];
  const unsure = left.unsure ?? right.unsure;
  if (left.nanosAfter || right.nanosAfter)
    return unsure ? refuse(unsure.reason) : nanosComparison(operator, left, right);
  if (unsure) return unsureComparison(operator, left, right, unsure.reason);
  const [a, b] = (isPadded(pair) ? blankPadded(operator, pair) : [left.expr, right.expr]) as [Expr, Expr];
  return compare(operator, a, b);
}

export function among(operand: Value, candidates: readonly Value[], session: Session): Expr {
  const plain = ({ kind, unsure, nanosAfter }: Value) => kind !== "null" && !unsure && !nanosAfter;
  const pairs = plain(operand) ? candidates.map((candidate) => alike([operand, candidate], session)) : [];
  const listed = pairs.length > 0 && pairs.every((pair) => pair[0] === operand && pair.every(plain));
  const values = pairs.map(([, candidate]) => candidate as Value);
  const padded = pairs.filter(isPadded).length;
  if (!listed || (padded > 0 && padded < pairs.length) || values.some((value) => constantOf(value) === undefined)) {
    return or(candidates.map((candidate) => comparison("=", operand, candidate, session)));
  }
  const { expr } = nullIfEmpty(operand);
  const constants = values.map((value) => value.expr);
  if (padded === 0) return inList(expr, constants);
  const trimmed = values.map((value) => textLiteral(requireConstant(value, "a value").replace(/(?<! ) +$/, "")));
  return inList(trim("trimEnd", expr), trimmed);
}

export const nullTest = (value: Value): Expr => isNull(nullIfEmpty(value).expr);

/** Refuses unless the session compares bytes. A plan reveals a linguistic `=`, but not a linguistic LIKE, LEAST or TRIM. */
export function requireBinary({ nls }: Session): void {
  if (!nls.comparesBinary) refuse({ kind: "collation", problem: "linguistic" });
}

export function likeTest([operand, pattern, escapeWith]: readonly [Value, Value, Value?], session: Session): Expr {
  requireBinary(session);
  if ([operand, pattern, escapeWith].some((value) => value?.kind === "null")) return UNKNOWN;
  const character = escapeWith ? requireConstant(toText(escapeWith, session), "the escape character") : "";
  if ([...character].length > 1) mismatch("the escape", "one character");
  return like(nullIfEmpty(toText(operand, session)).expr, toText(pattern, session).expr, character);
}
