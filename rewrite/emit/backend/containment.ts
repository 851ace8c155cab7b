// A jsonb value or an array is stored as its text, on which the backend cannot test containment. But a value that
// contains another has that one's strings in its text, so the backend can search for those, and PostgreSQL checks the rest.

import type { Expr } from "../../backend-tree.ts";
import { and, or } from "../../expressions/logic.ts";
import { TRUE } from "../../expressions/nodes.ts";
import { hasPiece } from "../../expressions/text.ts";
import { argsOf, isCall } from "../../plan/build.ts";
import type { PlanColumn, Scalar } from "../../plan/nodes.ts";
import { mayBringCollation } from "../../plan/properties.ts";
import { parseArray } from "../../postgres/value-text.ts";
import { attempt, Refusal } from "../../verdict.ts";
import { constantText, storedText } from "./documents.ts";

/** A search for more pieces than this would cost more than it saves. */
const MOST_PIECES = 8;
const MOST_ALTERNATIVES = 64;
/** While a statement is planned, this stands for a value that PostgreSQL will send. */
const SAMPLE = "sample";

/** Neither jsonb nor an array escapes any of its characters. */
const isUnescaped = (text: string): boolean => !/["\\\p{Cc}]/u.test(text);

/** The pieces of text that PostgreSQL prints for a JSON value, wherever it stands. `opening` is its key and the colon. */
function jsonPieces(value: unknown, withNumbers: boolean, opening = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => jsonPieces(item, withNumbers));
  if (typeof value === "object" && value !== null)
    return Object.entries(value).flatMap(([key, item]) =>
      jsonPieces(item, withNumbers, isUnescaped(key) ? `"${key}": ` : ""),
    );
  if (typeof value === "string") return isUnescaped(value) ? [`${opening}"${value}"`] : [];
  // An equal number may be printed with a fraction of zeros, so it only begins with these digits.
  const isExact = typeof value !== "number" || (withNumbers && Number.isSafeInteger(value));
  return isExact ? [`${opening}${value}`] : [];
}

function piecesOfJson(text: string): string[] {
  try {
    // JavaScript may round a number that has a fraction or an exponent.
    return jsonPieces(JSON.parse(text), !/\d[.e]/i.test(text.replace(/"(?:[^"\\]|\\.)*"/g, "")));
  } catch {
    return [];
  }
}

/** The jsonb column that a value is, or is a part of. */
function documentOf(value: Scalar | undefined): PlanColumn | undefined {
  if (value?.kind === "column") return value.origin?.stored?.declared === "jsonb" ? value : undefined;
  return isCall(value, "operator") && /^[-#]>$/.test(value.name) ? documentOf(value.args[0]) : undefined;
}

/** A column's text has all of these pieces, or with `isEnough`, one of them. */
interface Search {
  readonly column: PlanColumn;
  readonly pieces: readonly string[];
  readonly isEnough?: boolean;
}

const TEXTS = /^(text|varchar)$/;

function jsonSearch(name: string, subject: Scalar | undefined, sought: Scalar | undefined): Search | undefined {
  const givesText = name === "=" && isCall(subject, "operator") && /^[-#]>>$/.test(subject.name);
  const column = documentOf(givesText ? subject.args[0] : subject);
  if (!column || !["=", "@>", "?", "?|", "?&"].includes(name)) return undefined;
  // The text takes on the collation of its path, which may take different texts to be equal.
  if (givesText && subject.args.slice(1).some(mayBringCollation)) return undefined;
  if (sought?.kind === "sent") return { column, pieces: [SAMPLE] };
  if (name === "?|" || name === "?&") {
    const keys = elementsOf(sought, /^(text|varchar)(\[\])?$/);
    return searchFor(column, keys, (key) => isUnescaped(key) && !key.includes("{"), name === "?|");
  }
  const isPlain = givesText || name === "?";
  const text = constantText(sought, isPlain ? TEXTS : /^jsonb$/);
  if (text === undefined) return undefined;
  return { column, pieces: isPlain ? [text].filter(isUnescaped) : piecesOfJson(text) };
}

/**
 * For each kind of array: the casts that leave a sought element as it is, and the form in which the array prints it.
 * Within `ARRAY[…]`, a literal with a brace may be a whole inner array.
 */
const ARRAYS = [
  { declared: /^(text|character varying(\(\d+\))?)\[\]$/, casts: /^(text|varchar)(\[\])?$/, printed: /^[^"\\{]+$/ },
  { declared: /^(smallint|integer|bigint)\[\]$/, casts: /^int[248](\[\])?$/, printed: /^-?[1-9]\d*$/ },
  { declared: /^uuid\[\]$/, casts: /^uuid(\[\])?$/, printed: /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/ },
];

/** An element that is not a constant is undefined. */
function elementsOf(array: Scalar | undefined, casts: RegExp): (string | null | undefined)[] {
  if (isCall(array, "array")) return array.args.map((item) => constantText(item, casts));
  if (isCall(array, "cast")) {
    const [, name = array.name, length = Number.POSITIVE_INFINITY] = /^(varchar)\((\d+)\)\[\]$/.exec(array.name) ?? [];
    const elements = casts.test(name) ? elementsOf(array.args[0], casts) : [undefined];
    return elements.map((element) => (element && element.length <= Number(length) ? element : undefined));
  }
  const text = constantText(array, casts);
  const parsed = text === undefined ? undefined : attempt(() => parseArray(text));
  return !parsed || parsed instanceof Refusal ? [undefined] : parsed;
}

function arraySearch(name: string, column: Scalar | undefined, sought: Scalar | undefined): Search | undefined {
  const stored = column?.kind === "column" ? column.origin?.stored : undefined;
  // A collation may take different texts to be equal.
  const kind = stored && !stored.collate && ARRAYS.find(({ declared }) => declared.test(stored.declared));
  if (!kind || column?.kind !== "column" || !["@>", "&&", "any"].includes(name)) return undefined;
  if (sought?.kind === "sent") return { column, pieces: [SAMPLE] };
  const elements = name === "any" ? [constantText(sought, kind.casts)] : elementsOf(sought, kind.casts);
  return searchFor(column, elements, (element) => kind.printed.test(element), name === "&&");
}

/** The search for all of these texts, or with `isEnough` for any, of which only some are printed as they are. */
function searchFor(
  column: PlanColumn,
  elements: ReturnType<typeof elementsOf>,
  isPrinted: (text: string) => boolean,
  isEnough: boolean,
): Search | undefined {
  const pieces = elements.filter((element): element is string => !!element && isPrinted(element));
  return isEnough && (pieces.length < elements.length || pieces.length > MOST_ALTERNATIVES)
    ? undefined
    : { column, pieces, isEnough };
}

const COMMUTED: Readonly<Record<string, string>> = { "<@": "@>", "&&": "&&", "=": "=" };

function searchOf(condition: Scalar): Search | undefined {
  const [element, array] = argsOf(condition, "any", "=");
  if (array) return arraySearch("any", array, element);
  if (!isCall(condition, "operator")) return undefined;
  const [left, right] = condition.args;
  const either = (name: string, a?: Scalar, b?: Scalar) => jsonSearch(name, a, b) ?? arraySearch(name, a, b);
  return either(condition.name, left, right) ?? either(COMMUTED[condition.name] ?? "", right, left);
}

/** A condition on a column's stored text that is true wherever the given one is. It is just true for other conditions. */
export function impliedSearch(condition: Scalar, read: (column: PlanColumn) => Expr): Expr {
  const { column, pieces = [], isEnough } = searchOf(condition) ?? {};
  const stored = column && storedText(column, read);
  if (!stored || pieces.length === 0) return TRUE;
  const has = (piece: string) => hasPiece(stored, piece);
  return isEnough
    ? or(pieces.map(has))
    : and(
        pieces
          .toSorted((a, b) => b.length - a.length)
          .slice(0, MOST_PIECES)
          .map(has),
      );
}
