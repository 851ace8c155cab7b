import type { Expr, Operation } from "../backend-tree.ts";
import { BOOLEAN, INTEGER, TEXT, type TextType } from "../types.ts";
import { refuse } from "../verdict.ts";
import { commonText } from "./convert.ts";
import { call, integerLiteral, isNullLiteral, literal, nullLiteral } from "./nodes.ts";

const SMALL_LETTERS = "abcdefghijklmnopqrstuvwxyz";
const LONGEST_TEXT = 2 ** 30;

export const textLiteral = (text: string, type: TextType = TEXT): Expr => literal(type, text);

function textCall(operation: Operation, texts: readonly Expr[], numbers: readonly number[] = []): Expr {
  const facts = { type: commonText(texts), ascii: texts.every(({ ascii }) => ascii) };
  return call(operation, [...texts, ...numbers.map(integerLiteral)], facts);
}

/** Searching is by bytes, which only a deterministic collation allows. */
function searchable(texts: readonly Expr[]): readonly Expr[] {
  return commonText(texts).collation.deterministic ? texts : refuse({ kind: "collation", problem: "equality" });
}

/** Null where any part is. */
export const concat = (parts: readonly Expr[]): Expr => textCall("concat", parts);

export function trim(side: "trimStart" | "trimEnd", operand: Expr, characters = " "): Expr {
  return textCall(side, [operand, textLiteral(characters, commonText([operand]))]);
}

export function withoutPadding(operand: Expr): Expr {
  if (operand.type.kind !== "text" || !operand.type.padded) return operand;
  if (operand.kind !== "literal") return trim("trimEnd", operand);
  return literal(commonText([operand]), operand.value?.replace(/(?<! ) +$/, "") ?? null);
}

/** Texts as a CHAR column stores them, so that the backend can test the bare column. Undefined unless all fit. */
export function paddedLike(operand: Expr, texts: readonly string[]): string[] | undefined {
  const isChar = operand.kind === "column" && operand.type.kind === "text" && operand.type.padded;
  const size = isChar && operand.paddedTo;
  if (!size || texts.some((text) => text.endsWith(" ") || [...text].length > size)) return undefined;
  return texts.map((text) => text + " ".repeat(size - [...text].length));
}

const textCount = (operation: Operation, args: readonly Expr[]): Expr =>
  call(operation, args, { type: INTEGER, range: { min: 0n, max: BigInt(LONGEST_TEXT) } });

/** In code points, or in bytes of UTF-8. */
export function lengthOf(unit: "length" | "byteLength", operand: Expr): Expr {
  commonText([operand]);
  return textCount(unit, [operand]);
}

/** From 1; 0 where it is not found. */
export const position = (haystack: Expr, needle: Expr): Expr => textCount("position", searchable([haystack, needle]));

/** Code points, from position 1. Positions before the first count towards the length. */
export function substring(operand: Expr, start: number, count = Number.POSITIVE_INFINITY): Expr {
  if (count < 0) refuse({ kind: "unsupported", what: "a negative length" });
  const first = Math.min(Math.max(start, 1), LONGEST_TEXT);
  return textCall("substring", [operand], [first, Math.min(Math.max(start + count - first, 0), LONGEST_TEXT - 1)]);
}

/** The last code points, or all where there are fewer. */
export function lastCharacters(operand: Expr, count: number): Expr {
  const length = lengthOf("length", operand);
  const most = integerLiteral(Math.min(count, LONGEST_TEXT - 1));
  const facts = { type: INTEGER, range: { min: 1n, max: BigInt(LONGEST_TEXT) } };
  const fewer = call("<", [length, most], { type: BOOLEAN });
  const skipped = call("subtract", [length, most], { type: INTEGER });
  const start = call("case", [fewer, integerLiteral(1), call("add", [skipped, integerLiteral(1)], facts)], facts);
  return call("substring", [operand, start, most], { type: commonText([operand]), ascii: operand.ascii });
}

export const replace = (operand: Expr, from: Expr, to: Expr): Expr =>
  textCall("replace", searchable([operand, from, to]));

/** The piece at this position, from 1, among those that the separator parts. Empty where there are fewer. */
export function splitPart(operand: Expr, separator: string, position: number): Expr {
  if (separator === "" || position < 1) refuse({ kind: "unsupported", what: "this call of split_part" });
  return textCall("splitPart", searchable([operand, textLiteral(separator, commonText([operand]))]), [position]);
}

/** For digits no longer than the width. */
export const zeroPad = (digits: Expr, width: number): Expr => textCall("padStart", [digits], [width]);

export function changeCase(direction: "upper" | "lower", operand: Expr): Expr {
  const type = commonText([operand]);
  const { caseMapping } = type.collation;
  if (caseMapping === "other") refuse({ kind: "collation", problem: "caseRules" });
  if (operand.ascii) {
    if (operand.kind !== "literal") return textCall(direction, [operand]);
    const { value } = operand;
    return literal(type, value && (direction === "upper" ? value.toUpperCase() : value.toLowerCase()));
  }
  if (caseMapping === "ascii") {
    const letters = [SMALL_LETTERS, SMALL_LETTERS.toUpperCase()].map((text) => textLiteral(text, type));
    return textCall("translate", [operand, ...(direction === "upper" ? letters : letters.reverse())]);
  }
  const when = call("<>", [lengthOf("length", operand), lengthOf("byteLength", operand)], { type: BOOLEAN });
  return call(direction, [operand], {
    type,
    doubt: {
      when,
      reason: { kind: "backendDiffers", backend: "the backend", behaviour: "may map case otherwise past ASCII" },
    },
  });
}

/** The call's pattern escapes with a backslash, and only `%`, `_` and the backslash itself. */
export function like(operand: Expr, pattern: Expr, escapeWith: string): Expr {
  searchable([operand, pattern]);
  if (isNullLiteral(pattern)) return nullLiteral(BOOLEAN);
  if (pattern.kind !== "literal" || pattern.value === null) refuse({ kind: "notConstant", what: "the pattern" });
  let normal = "";
  let escaped = false;
  for (const character of pattern.value) {
    const escaping: boolean = !escaped && character === escapeWith;
    if (!escaping) normal += character === "\\" || (escaped && "%_".includes(character)) ? `\\${character}` : character;
    escaped = escaping;
  }
  if (escaped) refuse({ kind: "unsupported", what: "a pattern that ends in its escape character" });
  return call("like", [operand, textLiteral(normal)], { type: BOOLEAN });
}

export interface Regex {
  /** In RE2's syntax. */
  readonly pattern: string;
  /** The characters whose class the locale decides, if it tests any class. ICU takes four separators for spaces. */
  readonly unsure: "pastAscii" | "pastAsciiOrSeparators" | undefined;
}

const UNSURE_CHARACTERS = { pastAscii: "[^\\x00-\\x7f]", pastAsciiOrSeparators: "[^\\x00-\\x1b -\\x7f]" };

/** Whether some part of the text matches. */
export function matches(operand: Expr, regex: Regex | null): Expr {
  searchable([operand]);
  const [args, unsure] = [[operand, literal(TEXT, regex?.pattern ?? null)], regex?.unsure];
  if (!unsure || (unsure === "pastAscii" && operand.ascii)) return call("matches", args, { type: BOOLEAN });
  const when = call("matches", [operand, textLiteral(UNSURE_CHARACTERS[unsure])], { type: BOOLEAN });
  const reason = {
    kind: "backendDiffers",
    backend: "the backend",
    behaviour: "may class a character otherwise",
  } as const;
  return call("matches", args, { type: BOOLEAN, doubt: { when, reason } });
}

/** With a space, these end a word in the text of a jsonb value or an array. */
export const WORD_SEPARATORS = '"{}[],:.';

/** A search for a piece of text, in a caller that wants it only between separators and checks the rows found. */
export function hasPiece(operand: Expr, piece: string): Expr {
  const search = like(operand, textLiteral(`%${piece.replace(/[%_]/g, "\\$&")}%`), "\\");
  const spaced = [...WORD_SEPARATORS].reduce((text, mark) => text.replaceAll(mark, " "), piece);
  return search.kind === "call" ? { ...search, words: spaced.split(" ").filter(Boolean) } : search;
}
