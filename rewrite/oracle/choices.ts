import { choose } from "../expressions/conditional.ts";
import { toTemporal } from "../expressions/convert.ts";
import { nullLiteral } from "../expressions/nodes.ts";
import type { Expr } from "../plan.ts";
import { TIMESTAMP } from "../types.ts";
import { refuse } from "../verdict.ts";
import { comparison, requireBinary } from "./comparisons.ts";
import { alike, isMoment, isText } from "./convert.ts";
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
    refuse({ kind: "unsupported", what: "a choice between types" });
  }
  if (given.some(({ offset }) => offset !== first.offset))
    refuse({ kind: "unsupported", what: "a choice between time zones" });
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
  const at = (end: (value: Value) => Expr) =>
    extremeOf(
      keeps,
      pair.map((value) => ({ ...value, expr: end(value), unsure: undefined })),
      session,
    );
  return {
    ...at(({ expr }) => expr),
    unsure: { ...unsure, upTo: at((value) => value.unsure?.upTo ?? value.expr).expr },
  };
}
