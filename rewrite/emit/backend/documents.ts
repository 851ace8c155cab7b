import type { ColumnRef, Expr } from "../../backend-tree.ts";
import { call } from "../../expressions/nodes.ts";
import { textLiteral } from "../../expressions/text.ts";
import { argsOf, integerOf, isCall } from "../../plan/build.ts";
import type { PlanColumn, Scalar } from "../../plan/nodes.ts";
import { isInteger } from "../../plan/types.ts";
import { defaultText, type Locale } from "../../postgres/operand.ts";
import { TEXT } from "../../types.ts";
import { refuse } from "../../verdict.ts";

/** The column's values as PostgreSQL prints them. Undefined for a presented file, which spaces and escapes them in its own way. */
export function storedText(column: PlanColumn, read: (column: PlanColumn) => Expr): ColumnRef | undefined {
  const stored = column.origin?.facts?.isOffloaded ? read(column) : undefined;
  return stored?.kind === "column" && stored.type.kind === "verbatim" ? { ...stored, type: TEXT } : undefined;
}

/** The text of a constant, under casts to these types. */
export function constantText(value: Scalar | undefined, types: RegExp): string | undefined {
  if (value?.kind === "constant")
    return value.syntax.sval ? (value.syntax.sval.sval ?? "") : integerOf(value)?.toString();
  return isCall(value, "cast") && types.test(value.name) ? constantText(value.args[0], types) : undefined;
}

/** A path needs no escape for such a key. */
const PLAIN_KEY = /^[\p{L}\p{N}_ .:/@-]+$/u;

function stepTo(key: Scalar): string {
  // A number is a position in an array.
  const text = isInteger(key.type) ? undefined : constantText(key, /^text$/);
  return text && PLAIN_KEY.test(text)
    ? `."${text}"`
    : refuse({ kind: "mismatch", what: "the key", expected: "a plain word" });
}

/** The value at the start of a chain of `->`, and the path from there. */
function pathTo(document: Scalar, key: Scalar): { source: Scalar; path: string } {
  const [outer, step] = argsOf(document, "operator", "->");
  const { source, path } = outer && step ? pathTo(outer, step) : { source: document, path: "" };
  return { source, path: path + stepTo(key) };
}

/** `document ->> key`, where the document is a jsonb column or is reached from one by `->`. */
export function documentText(
  document: Scalar,
  key: Scalar,
  scope: { locale: Locale; column(column: PlanColumn): Expr },
): Expr {
  const { source, path } = pathTo(document, key);
  const text =
    source.kind === "column" && source.origin?.stored?.declared === "jsonb" && storedText(source, scope.column);
  return text
    ? call("jsonText", [text, textLiteral(path, TEXT)], { type: defaultText(scope.locale) })
    : refuse({ kind: "verbatim" });
}
