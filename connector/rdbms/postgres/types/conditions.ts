// Edits the constants and type names in conditions that PostgreSQL has printed.
import { quoteText } from "../../../../rewrite/quote.ts";
import type { Edit } from "./literals.ts";

const NAME = String.raw`(?:\w+|(?:"[^"]*")+)`;
const TOKEN = new RegExp(String.raw`"[^"]*"|((?:'[^']*')+)?::(${NAME}(?:\.${NAME})?(?:\[\])?)|((?:'[^']*')+)`, "g");

/** Replaces constants. `edit` gets each one's text, and its type if it has one. */
export const editConstants = (sql: string, edit: (text: string, type?: string) => string | undefined): string =>
  sql.replace(TOKEN, (whole, typed: string | undefined, type: string | undefined, bare: string | undefined) => {
    const literal = typed ?? bare;
    const edited = literal && edit(literal.slice(1, -1).replaceAll("''", "'"), type);
    return literal && edited !== undefined ? quoteText(edited) + whole.slice(literal.length) : whole;
  });

export const followConstants = (condition: string, edits: ReadonlyMap<string, Edit>): string =>
  editConstants(condition, (text, type) => edits.get(type ?? "")?.(text));

export const renameTypes = (condition: string, names: ReadonlyMap<string, string>): string =>
  condition.replace(TOKEN, (whole, literal: string | undefined, type: string | undefined) => {
    const name = names.get(type?.replace(/\[\]$/, "") ?? "");
    return name ? `${literal ?? ""}::${name}${type?.endsWith("[]") ? "[]" : ""}` : whole;
  });
