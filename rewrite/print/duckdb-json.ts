// PostgreSQL's `->>` on the text of a jsonb value. DuckDB's own function gives the same for a string, a truth value or an
// integer. It prints other numbers, objects and arrays in its own way, so for those it is given a document in disguise.
import { quoteText } from "../quote.ts";
import type { CallPrinter } from "./dialect.ts";

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;

type Replacement = readonly [pattern: string, text: string];

const replaced = (sql: string, replacements: readonly Replacement[]): string =>
  replacements.reduce(
    (text, [pattern, by]) => `regexp_replace(${text}, ${quoteText(pattern)}, ${quoteText(by)}, 'g')`,
    sql,
  );

/** Each escape is escaped once more, and each number becomes a string that begins with a line feed. */
const DISGUISE: readonly Replacement[] = [
  [String.raw`(\\["\\])|\\(.)`, String.raw`\\\\\1\2`],
  [String.raw`((?:${STRING}|[^"\d-])*)([-\d.]+)`, String.raw`\1"\\n\2"`],
];

/** These undo that, and put a blank after each comma and colon. */
const REVEAL: readonly Replacement[] = [
  [String.raw`"\\n([-\d.]+)"`, String.raw`\1`],
  [`((?:${STRING}|[^",:])*)([,:])`, String.raw`\1\2 `],
  [String.raw`\\(.)`, String.raw`\1`],
];

/** The path is a JSONPath without its `$`. */
export const jsonText: CallPrinter = ([document, path]) => {
  // The number and the comma that are added at the ends keep the patterns from starting again inside a string.
  const disguised = replaced(`'[' || ${document} || ',0]'`, DISGUISE);
  const asStored = `left(${replaced(`json_extract(${disguised}, '$[0]' || ${path}) || ','`, REVEAL)}, -2)`;
  return `(CASE WHEN json_type(${document}, '$' || ${path}) IN ('DOUBLE', 'OBJECT', 'ARRAY') THEN ${asStored} ELSE json_extract_string(${document}, '$' || ${path}) END)`;
};
