// Oracle's string functions. They mark a result as possibly empty and do not make it null, as each treats the two alike.

import type { Expr } from "../backend-tree.ts";
import { compare } from "../expressions/comparison.ts";
import { coalesce, nullWhere } from "../expressions/conditional.ts";
import { commonText } from "../expressions/convert.ts";
import { fold } from "../expressions/fold.ts";
import { isTruth } from "../expressions/logic.ts";
import { integerLiteral } from "../expressions/nodes.ts";
import { changeCase, concat, lastCharacters, lengthOf, substring, textLiteral, trim } from "../expressions/text.ts";
import { unsupported } from "./refusals.ts";
import { NULL, nullIfEmpty, type Value } from "./value.ts";

const varchar = (expr: Expr): Value => ({ kind: "varchar", expr, mayBeEmpty: true });

/** Oracle's `||`, in which a null counts as an empty string. The result is a CHAR only if both parts are. */
export function concatenate(parts: readonly Value[]): Value {
  const joined = varchar(concat(parts.map(({ expr }) => coalesce([expr, textLiteral("")]))));
  return parts.every(({ kind }) => kind === "char") ? { ...joined, kind: "char" } : joined;
}

/** A length greater than that of any string that Oracle compares. */
const FARTHEST = 1_000_000;

/** Oracle's SUBSTR, in which position 0 means 1 and a negative position counts from the end. */
export function substr({ expr }: Value, position: number, count = FARTHEST): Value {
  if (count < 1 || Math.abs(position) > FARTHEST) return NULL;
  const most = Math.min(count, FARTHEST);
  if (position >= 0) return varchar(substring(expr, Math.max(position, 1), most));
  const tooShort = compare("<", lengthOf("length", expr), integerLiteral(-position));
  return varchar(nullWhere(tooShort, substring(lastCharacters(expr, -position), 1, most)));
}

/** Uses a result counted in characters for a function that counts bytes, which is right only where the text is ASCII. */
export function inBytes(text: Value, result: Value): Value {
  const when = fold(compare("<>", lengthOf("length", text.expr), lengthOf("byteLength", text.expr)));
  if (text.expr.ascii || isTruth(when, false) || result.expr.kind !== "call") return result;
  const reason = { kind: "inexact", what: "the count of bytes past ASCII" } as const;
  return { ...result, expr: { ...result.expr, doubt: { when, reason } } };
}

export function trimmed(sides: readonly ("trimStart" | "trimEnd")[], { expr }: Value, characters: string): Value {
  if (sides.length > 1 && [...characters].length > 1) unsupported("TRIM of several characters");
  return varchar(sides.reduce((text, side) => trim(side, text, characters), expr));
}

/** UPPER or LOWER. Oracle maps letters past ASCII whatever the collation says, and a CHAR stays a CHAR. */
export function inCase(direction: "upper" | "lower", value: Value): Value {
  const type = commonText([value.expr]);
  const collation = { ...type.collation, caseMapping: "unicode" } as const;
  return { ...value, expr: changeCase(direction, { ...value.expr, type: { ...type, collation } }) };
}

export const lengthValue = (value: Value): Value => ({
  kind: "number",
  expr: lengthOf("length", nullIfEmpty(value).expr),
});
