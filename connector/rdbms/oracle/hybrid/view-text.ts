// Changes the text of a user's view. It may hold any SQL, so only its names, strings and comments are told apart.
import { quoteName } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { hybridSchema } from "../session/names.ts";

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>--.*|/\*[^]*?\*/)`,
    String.raw`N?Q'(?:\[[^]*?\]|\{[^]*?\}|<[^]*?>|\([^]*?\)|(?<quote>.)[^]*?\k<quote>)'|N?'[^']*'`,
    String.raw`"(?<quoted>[^"]+)"|(?<word>\p{L}[\p{L}\d_$#]*)|\S`,
  ].join("|"),
  "giu",
);

/** The dictionary keeps this clause with a view's query, but a subquery cannot have it. */
const RESTRICTION = / WITH (READ ONLY|CHECK OPTION)( CONSTRAINT \S+)?$/i;

/** The view's query, in which each qualified name of a `redirected` object has its hybrid schema instead. */
export function redirect(text: string, redirected: readonly TableName[]): string {
  const tokens = [...text.matchAll(TOKEN)].filter(({ groups }) => !groups?.comment);
  const nameAt = (at: number) => tokens[at]?.groups?.quoted ?? tokens[at]?.groups?.word?.toUpperCase();
  const outline = tokens.map(([token]) => ` ${token.replace(/\s/g, "_")}`).join("");
  const restriction = RESTRICTION.exec(outline)?.[0].trim().split(" ").length ?? 0;
  const query = text.slice(0, tokens[tokens.length - restriction]?.index).trimEnd();
  return tokens.reduceRight((result, { 0: token, index }, at) => {
    // A name with a database link belongs to another database, and is left alone.
    const isQualifier = tokens[at + 1]?.[0] === "." && tokens[at - 1]?.[0] !== "." && tokens[at + 3]?.[0] !== "@";
    const found =
      isQualifier && redirected.find(({ schema, name }) => schema === nameAt(at) && name === nameAt(at + 2));
    if (!found) return result;
    return result.slice(0, index) + quoteName(hybridSchema(found.schema)) + result.slice(index + token.length);
  }, query);
}
