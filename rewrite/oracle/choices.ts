import type { Expr } from "../backend-tree.ts";
import { choose } from "../expressions/conditional.ts";
import { toTemporal } from "../expressions/convert.ts";
import { nullLiteral } from "../expressions/nodes.ts";
import { TIMESTAMP } from "../types.ts";
import { comparison, requireBinary } from "./comparisons.ts";
import { alike, isMoment, isText } from "./convert.ts";
import { unsupported } from "./refusals.ts";
import { exactly, NULL, nullIfEmpty, type Session, type Value } from "./value.ts";

const unpadded = (value: Value): Value => (value.kind === "char" ? { ...value, kind: "varchar" } : value);

/** Chooses among values, as CASE does. `pick` gets their expressions, converted to one type. */
export function oneOf(candidates: readonly Value[], session: Session, pick: (exprs: Expr[]) => Expr): Value {
  const given = candidates.filter(({ kind }) => kind !== "null");
  const [first] = given;
  if (!first) return NULL;
  // Oracle converts every result to the first one's type, whereas a comparison converts by precedence.
  const lossless = (value: Value) => (isText(first) ? isText(value) : isText(value) || value.kind === first.kind);
  if (!given.every(lossless) && !(first.kind === "timestamp" && given.every(({ kind }) => kind !== "zoned"))) {
    unsupported("a choice between types");
  }
  if (given.some(({ offset }) => offset !== first.offset)) unsupported("a choice between time zones");
  const exprs = alike(candidates, session).map((value) => {
    const expr = exactly(nullIfEmpty(value));
    return isMoment(value) ? toTemporal(expr, TIMESTAMP) : expr;
  });
  const { type } = exprs[candidates.indexOf(first)] as Expr;
  const expr = pick(exprs.map((each, index) => (candidates[index]?.kind === "null" ? nullLiteral(type) : each)));
  const otherUnits = given.some((value) => value.otherUnits);
  return { kind: unpadded(first).kind, expr, offset: first.offset, otherUnits };
}

/** LEAST or GREATEST, which is null if either is. */
export function extremeOf(keeps: "<=" | ">=", pair: readonly Value[], session: Session): Value {
  if (pair.every(isText)) requireBinary(session);
  const [a, b] = pair.map(unpadded) as [Value, Value];
  const unsure = a.unsure ?? b.unsure;
  if (!unsure) {
    const tests = [comparison(keeps, a, b, session), comparison(keeps, b, a, session)];
    return oneOf([a, b, NULL], session, (exprs) => choose(tests, exprs));
  }
  const lows = pair.map((value) => ({ ...value, unsure: undefined }));
  const highs = pair.map((value) => ({ ...value, expr: value.unsure?.upTo ?? value.expr, unsure: undefined }));
  return { ...extremeOf(keeps, lows, session), unsure: { ...unsure, upTo: extremeOf(keeps, highs, session).expr } };
}
