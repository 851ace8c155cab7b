import { stat } from "node:fs/promises";
import { quoteName, quoteText } from "../../../rewrite/quote.ts";
import { UserError } from "../../errors.ts";
import { literalPath } from "../duckdb/relation.ts";
import { copyWithUniformLines, DELIMITERS, delimitersIn } from "./csv-lines.ts";
import { columnsIn, type Detected, type Input } from "./reader.ts";
import { openTemporaryCopy } from "./temporary-copy.ts";
import { detectText, type TextFile, textFile, UNNAMED } from "./text-columns.ts";

/** Left to detection, quotes would be missed where they first come late, and a row that starts with # dropped. */
const FIXED = `quote = '"', escape = '"', comment = '', all_varchar = true, hive_partitioning = false`;

interface CsvInput extends Input {
  /** The copy that DuckDB reads. Messages name the user's own file. */
  readonly copy: string;
  /** Where it is absent, DuckDB detects it. */
  readonly delimiter: string | undefined;
}

function optionsOf({ source: { options }, copy, delimiter }: CsvInput): string {
  const given = {
    delim: delimiter && quoteText(delimiter),
    skip: options["skip-rows"],
    nullstr: options["null-text"] === undefined ? undefined : quoteText(options["null-text"]),
    allow_quoted_nulls: String(options["null-text"] === undefined),
    header: String(!options["no-header"]),
  };
  const list = Object.entries(given).flatMap(([name, value]) => (value ? `${name} = ${value}` : []));
  return [literalPath(copy), FIXED, ...list].join(", ");
}

const linesOf = (copy: string, skip = "0") => `
  FROM read_csv(${literalPath(copy)}, columns = {line: 'VARCHAR'}, delim = '\x1f', quote = '', header = false, skip = ${skip},
    auto_detect = false, strict_mode = false, parallel = false)`;

/** The first line that is not blank, without its quoted text. */
async function firstLine({ database, copy }: CsvInput, skip = "0"): Promise<string> {
  const [[line] = []] = await database.rows(`${linesOf(copy, skip)} WHERE line <> '' LIMIT 1`);
  return (line ?? "").replace(/"[^"]*"/g, '""');
}

/** What DuckDB takes for the separator, and how many lines it passes over. */
async function sniff(input: CsvInput): Promise<{ delimiter: string; skipped: string }> {
  const [[delimiter, skipped] = []] = await input.database.rows(
    `SELECT Delimiter, SkipRows::VARCHAR FROM sniff_csv(${optionsOf(input)})`,
  );
  return { delimiter: delimiter ?? ",", skipped: skipped ?? "0" };
}

/** Left to itself, DuckDB would split `1,5;2,5` at its commas, and pass over the header `a;b` as too short. */
async function withHeaderDelimiter(input: CsvInput): Promise<CsvInput> {
  if (input.delimiter || input.source.options["skip-rows"] || (await sniff(input)).skipped === "0") return input;
  const [delimiter, ...others] = delimitersIn(await firstLine(input));
  return others.length === 0 && delimiter !== "," ? { ...input, delimiter } : input;
}

/** DuckDB passes over leading lines that have fewer fields than the rest. They may be a title, or they may be data. */
async function refuseSkipping(input: CsvInput, path: string): Promise<void> {
  const { database, source } = input;
  const { skipped } = await sniff(input);
  if (skipped === "0" || source.options["skip-rows"]) return;
  const lines = await database.rows(`${linesOf(input.copy)} LIMIT ${skipped}`);
  if (lines.every(([line]) => !line?.trim())) return;
  throw new UserError(
    `${path} has more fields from line ${Number(skipped) + 1} on than before it`,
    `If the lines above are a title, give --skip-rows ${skipped}; if not, mend the file`,
  );
}

/** Where rows differ in length, DuckDB settles for one column. */
async function refuseRaggedRows(input: CsvInput, path: string, header: string): Promise<void> {
  if (input.source.options.delimiter) return;
  const delimiter = DELIMITERS.exec(header)?.[0];
  if (!delimiter) {
    const share = `avg(regexp_matches(${quoteName(header)}, '${DELIMITERS.source}')::INTEGER)`;
    const [[split] = []] = await input.database.rows(
      `SELECT (${share} > 0.5)::VARCHAR FROM read_csv(${optionsOf(input)})`,
    );
    if (split !== "true") return;
    throw new UserError(
      `The first line of ${path} has one field, and most others seem to have more`,
      "Remove the lines around the table or, if it has one column, give a --delimiter that it does not use",
    );
  }
  // Reading the rows as the header says names the line that differs.
  const columns = header.split(delimiter).map((_, index) => `c${index}: 'VARCHAR'`);
  const strictly = `delim = '${delimiter}', auto_detect = false, columns = {${columns}}`;
  await input.database.rows(`SELECT count(COLUMNS(*)) FROM read_csv(${optionsOf(input)}, ${strictly})`);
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

/** Where the first line has a space after each separator, such spaces are no part of any value. */
async function dropSpacing(input: CsvInput, path: string): Promise<void> {
  const { source, copy } = input;
  if (source.options.delimiter) return;
  const { delimiter, skipped } = await sniff(input);
  const [, ...rest] = (await firstLine(input, skipped)).split(delimiter);
  if (rest.length === 0 || !rest.every((field) => field.startsWith(" "))) return;
  const options = { ...source.options, delimiter };
  await copyWithUniformLines({ source: { ...source, options }, path, copy, dropsSpaces: true });
}

async function openCopy(input: CsvInput, path: string): Promise<TextFile> {
  await dropSpacing(input, path);
  await refuseSkipping(input, path);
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
      await copyWithUniformLines({ source: input.source, path, copy });
      if ((await stat(copy)).size === 0) throw new UserError(`${path} is empty`, "Give it a header line, or remove it");
      return openCopy(await withHeaderDelimiter({ ...input, copy, delimiter: input.source.options.delimiter }), path);
    }),
  detect: (input: Input, paths: readonly string[]): Promise<Detected[]> => detectText(CSV, input, paths),
};
