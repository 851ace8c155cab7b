// Gluent's join grammar: one entry for each table, such as
//   table(costs) alias(c) inner-join(s) join-clauses(time_id, s.prod_id = c.prod_id) project(*)
import { UserError } from "../../connector/errors.ts";
import type { Join } from "../../rewrite/backend-tree.ts";

/** One table of a join. Names keep their quotes here, because only the database's adapter knows how to fold them. */
export interface JoinEntry {
  readonly table: string;
  readonly alias: string | undefined;
  readonly join: { readonly kind: Join["join"]; readonly other: string } | undefined;
  /** Each clause is one name, of a column that both tables have, or the two sides of an equality. */
  readonly joinClauses: readonly (readonly string[])[];
  readonly filterClauses: readonly string[];
  readonly project: readonly { readonly column: string; readonly as: string | undefined }[];
}

const JOINS = new Map<string, Join["join"]>([
  ["inner-join", "inner"],
  ["left-outer-join", "left"],
  ["right-outer-join", "right"],
  ["full-outer-join", "full"],
]);
const KEYWORDS = ["table", "alias", ...JOINS.keys(), "join-clauses", "filter-clauses", "project"];

const QUOTED = /'[^']*'|"[^"]*"/g;

/** Blanks out quoted text and keeps its length, so that nothing in quotes is mistaken for syntax. */
const masked = (text: string): string => text.replace(QUOTED, (quoted) => "_".repeat(quoted.length));

/** Splits where the separator is outside quotes and brackets. */
export function splitOutside(text: string, separator: string): string[] {
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: mark, index } of masked(text).matchAll(new RegExp(String.raw`[()[\]]|${separator}`, "gi"))) {
    if ("([".includes(mark)) depth++;
    else if (")]".includes(mark)) depth--;
    else if (depth === 0) {
      parts.push(text.slice(start, index));
      start = index + mark.length;
    }
  }
  return [...parts, text.slice(start)].map((part) => part.trim());
}

function problem(text: string, cause: string): UserError {
  return new UserError(
    `The join entry "${text.trim().slice(0, 200)}" ${cause}`,
    "Write it as table(name) alias(a) [inner-join(alias) join-clauses(column, a.x = b.y)] [filter-clauses(…)] [project(*)]",
  );
}

/** Maps each keyword of an entry to the text between its parentheses. */
function clausesOf(text: string): Map<string, string> {
  const plain = masked(text);
  if (/['"]/.test(plain)) throw problem(text, "has a quote that is not closed");
  const clauses = new Map<string, string>();
  let [depth, start, open] = [0, 0, 0];
  for (const { 0: mark, index } of plain.matchAll(/[()]/g)) {
    if (mark === "(" && depth++ === 0) open = index;
    if (mark === "(" || --depth > 0) continue;
    if (depth < 0) throw problem(text, "closes a parenthesis that is not open");
    const keyword = text.slice(start, open).trim().toLowerCase();
    if (!KEYWORDS.includes(keyword)) throw problem(text, `has no keyword "${keyword.slice(0, 40)}"`);
    if (clauses.has(keyword)) throw problem(text, `has ${keyword}() twice`);
    const body = text.slice(open + 1, index).trim();
    if (!body) throw problem(text, `has an empty ${keyword}()`);
    clauses.set(keyword, body);
    start = index + 1;
  }
  if (depth > 0) throw problem(text, "has a parenthesis that is not closed");
  if (text.slice(start).trim()) throw problem(text, "has text after its last parenthesis");
  return clauses;
}

export function parseJoinEntry(text: string): JoinEntry {
  const clauses = clausesOf(text);
  const list = (keyword: string) => {
    const body = clauses.get(keyword);
    const items = body === undefined ? [] : splitOutside(body, ",");
    if (items.includes("")) throw problem(text, `has an empty item in ${keyword}()`);
    return items;
  };
  const halves = (item: string, separator: string) => {
    const sides = splitOutside(item, separator);
    if (sides.length > 2 || sides.some((side) => !/^[^\s<>!=()]+$/.test(masked(side)))) {
      throw problem(text, `cannot be read at "${item.slice(0, 40)}"`);
    }
    return sides;
  };
  const table = clauses.get("table");
  if (!table) throw problem(text, "names no table");
  const [join, another] = [...JOINS].flatMap(([keyword, kind]) => {
    const other = clauses.get(keyword);
    return other ? [{ kind, other }] : [];
  });
  if (another) throw problem(text, "has two kinds of join");
  if (Boolean(join) !== clauses.has("join-clauses")) throw problem(text, "needs both a join and its join-clauses()");
  return {
    table,
    alias: clauses.get("alias"),
    join,
    joinClauses: list("join-clauses").map((item) => halves(item, "=")),
    filterClauses: list("filter-clauses"),
    project: list("project").map((item) => {
      const [column = "", as] = halves(item, String.raw`\sas\s`);
      return { column, as };
    }),
  };
}

/** Removes the qualifiers for which `isOwn` is true from the columns in a condition. */
export const unqualified = (condition: string, isOwn: (qualifier: string) => boolean): string =>
  condition.replace(/'[^']*'|((?:"[^"]+")+|[\p{L}_][\p{L}\p{N}_$#]*)(\.(?=["\p{L}_]))?/gu, (token, name, dot) =>
    dot && isOwn(name) ? "" : token,
  );
