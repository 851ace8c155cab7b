import { UserError } from "../../connector/errors.ts";
import type { SourceColumn } from "../../connector/rdbms/source.ts";
import { quoteName, quoteText } from "../../rewrite/quote.ts";

const TOKEN = new RegExp(
  [
    String.raw`column\(\s*(?<column>[^()]+?)\s*\)`,
    String.raw`string\(\s*"(?<string>(?:[^"\\]|\\.)*)"\s*\)`,
    String.raw`numeric\(\s*(?<numeric>[+-]?(?:\d+\.?\d*|\.\d+))\s*\)`,
    String.raw`datetime\(\s*(?<datetime>\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d(?:\.\d{1,9})?)?)\s*\)`,
    "(?<comparison>!=|<=|>=|[=<>])",
    String.raw`(?<word>[(),]|(?:AND|OR|NOT|IN|IS|NULL)\b)`,
    String.raw`(?<unknown>\S.{0,20})`,
  ].join("|"),
  "gis",
);

/** Tells Gluent's grammar from SQL: `column` is a reserved word, so no SQL condition contains `column(`. */
export const isGluentPredicate = (text: string): boolean =>
  /\bcolumn\(/i.test(text.replace(/'[^']*'|"[^"]*"/g, "")) || /^[\s(]*string\("/i.test(text);

/** Gluent's grammar is SQL's with marked columns and values, so it is put into SQL token by token. */
export function gluentToSql(
  text: string,
  columns: readonly SourceColumn[],
  find: (name: string) => SourceColumn,
): string {
  const resolve = (written: string) => {
    const alike = (name: string) => {
      const matches = columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
      return matches.length === 1 ? matches[0] : matches.find((column) => column.name === name);
    };
    const unqualified = written.slice(written.indexOf(".") + 1);
    return alike(written) ?? alike(unqualified) ?? find(unqualified);
  };
  const tokens = [...text.matchAll(TOKEN)].map((match) => match.groups ?? {});
  const comparedWith = (index: number) =>
    (tokens[index + 1]?.comparison && tokens[index + 2]?.column) ||
    tokens.slice(0, index).findLast(({ column }) => column)?.column;
  const sql = tokens.map(({ column, string, numeric, datetime, comparison, word, unknown }, index) => {
    if (unknown) {
      throw new UserError(
        `The predicate cannot be read from: ${unknown}`,
        'Write values as string("text"), numeric(1.5) or datetime(YYYY-MM-DD HH:MI:SS), or use plain SQL throughout',
      );
    }
    if (column) return quoteName(resolve(column).name);
    if (string !== undefined) return quoteText(string.replace(/\\(["\\])/g, "$1"));
    if (!datetime) return numeric ?? comparison ?? word;
    // An untyped literal takes its column's type, so beside a date column it would lose its time of day.
    const other = comparedWith(index);
    const timed = datetime.includes(":") && other && resolve(other).type.kind === "date";
    return `${timed ? "TIMESTAMP " : ""}${quoteText(datetime)}`;
  });
  return sql.join(" ");
}
