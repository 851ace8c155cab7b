import { stat } from "node:fs/promises";
import { quoteName, quoteText } from "../../../rewrite/quote.ts";
import { UserError } from "../../errors.ts";
import { literalPath } from "../duckdb/relation.ts";
import type { UniformCopy } from "./csv-copy.ts";
import { columnsIn, DELIMITERS, type Detected, type Input } from "./reader.ts";
import { openTemporaryCopy } from "./temporary-copy.ts";
import { detectText, type TextFile, textFile, UNNAMED } from "./text-columns.ts";

/** Left to detection, quotes would be missed where they first come late, and a row that starts with # dropped. */
const FIXED = `quote = '"', escape = '"', comment = '', all_varchar = true, hive_partitioning = false`;

type CsvInput = Input & UniformCopy;

function optionsOf({ source: { options }, copy, delimiter, skip }: CsvInput): string {
  const given = {
    delim: delimiter && quoteText(delimiter),
    skip,
    nullstr: options["null-text"] === undefined ? undefined : quoteText(options["null-text"]),
    allow_quoted_nulls: String(options["null-text"] === undefined),
    header: String(!options["no-header"]),
  };
  const list = Object.entries(given).flatMap(([name, value]) => (value ? `${name} = ${value}` : []));
  return [literalPath(copy), FIXED, ...list].join(", ");
}

/** Leading lines that have fewer fields than the rest may be a title, or they may be data. DuckDB's detection counts them. */
async function refuseShortLeadingLines(input: CsvInput, path: string): Promise<void> {
  if (input.source.options["skip-rows"]) return;
  const detecting = optionsOf({ ...input, skip: undefined });
  const [[skipped] = []] = await input.database.rows(`SELECT SkipRows::VARCHAR FROM sniff_csv(${detecting})`);
  if (Number(skipped) <= Number(input.skip)) return;
  throw new UserError(
    `${path} has more fields from line ${Number(skipped) + 1} on than before it`,
    `If the lines above are a title, give --skip-rows ${skipped}; if not, mend the file`,
  );
}

/** Where rows differ in length, DuckDB settles for one column. */
async function refuseRaggedRows(input: CsvInput, path: string, header: string): Promise<void> {
  if (input.delimiter) return;
  await refuseShortLeadingLines(input, path);
  const delimiter = [...header].find((character) => DELIMITERS.includes(character));
  if (!delimiter) {
    const share = `avg(regexp_matches(${quoteName(header)}, '[${DELIMITERS.join("")}]')::INTEGER)`;
    const [[split] = []] = await input.database.rows(
      `SELECT (${share} > 0.5)::VARCHAR FROM read_csv(${optionsOf(input)})`,
    );
    if (split !== "true" && !input.isSpaced) return;
    const cause = input.isSpaced
      ? "several fields, and others have not"
      : "one field, and most others seem to have more";
    throw new UserError(
      `The first line of ${path} has ${cause}`,
      "Remove the lines around the table or, if it has one column, give a --delimiter that it does not use",
    );
  }
  // Reading the rows as the header says names the line that differs.
  const columns = header.split(delimiter).map((_, index) => `c${index}: 'VARCHAR'`);
  const strictly = `delim = '${delimiter}', auto_detect = false, columns = {${columns}}`;
  await input.database.rows(`SELECT count(COLUMNS(*)) FROM read_csv(${optionsOf(input)}, ${strictly})`);
  // That read allows a row to end in a surplus empty field.
  throw new UserError(`${path} has rows with more fields than its header`, "Mend the file");
}

function refuseTitle({ source }: Input, path: string, names: readonly string[]): void {
  const named = names.filter((name) => !UNNAMED.test(name));
  const isTitle = named.length <= Math.min(1, names.length - 2);
  // Headings of groups of columns have gaps between them.
  const hasGaps = names.some((name, at) => at > 1 && !UNNAMED.test(name) && UNNAMED.test(names[at - 1] ?? ""));
  const isGroups = hasGaps && named.length * 2 <= names.length;
  if (source.options["no-header"] || source.options["skip-rows"] || !(isTitle || isGroups)) return;
  throw new UserError(
    `The first line of ${path} leaves most columns unnamed`,
    "Give --skip-rows with the number of lines above the header, which may be 0",
  );
}

async function openCopy(input: CsvInput, path: string): Promise<TextFile> {
  // With a known delimiter, DuckDB cannot settle for one column, and would fail without naming the line.
  if (input.delimiter) await refuseShortLeadingLines(input, path);
  const all = `read_csv(${optionsOf(input)})`;
  const names = [...(await columnsIn(input.database, all)).keys()];
  if (names.length === 1) await refuseRaggedRows(input, path, names[0] ?? "");
  refuseTitle(input, path, names);
  const filled = `trim(concat(${names.map(quoteName)})) <> ''`;
  return textFile(input, {
    from: `(FROM ${all} WHERE ${filled})`,
    names,
    cell: (name) => (names.includes(name) ? { raw: `file.${quoteName(name)}` } : undefined),
  });
}

export const CSV = {
  advice: "Check that its lines have as many fields, or give --delimiter, --skip-rows or --encoding",
  open: (input: Input, path: string): Promise<TextFile> =>
    openTemporaryCopy(async (copy) => {
      const { writeUniformCopy } = await import("./csv-copy.ts");
      const uniform = await writeUniformCopy(input.source, path, copy);
      if ((await stat(copy)).size === 0) throw new UserError(`${path} is empty`, "Give it a header line, or remove it");
      return openCopy({ ...input, ...uniform }, path);
    }),
  detect: (input: Input, paths: readonly string[]): Promise<Detected[]> => detectText(CSV, input, paths),
};
