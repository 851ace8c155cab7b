// Columns that come as text. Each gets the first type that holds all its values, in every file, exactly.
import { quoteName } from "../../../rewrite/quote.ts";
import { MAX_DECIMAL_DIGITS, type SqlType, TEXT, VERBATIM } from "../../../rewrite/types.ts";
import { UserError } from "../../errors.ts";
import { asText, digitsOf, type Form, formsOf, inForm } from "./forms.ts";
import { type Detected, type Input, type OpenFile, type Reader, withFile } from "./reader.ts";

/** SQL for one column's value. */
interface Cell {
  /** NULL where the file has no value. In JSON, the value's own JSON text. */
  readonly raw: string;
  /** JSON only: a string's content, and NULL for any other value. */
  readonly string?: string;
}

export interface TextFile extends OpenFile {
  cell(name: string): Cell | undefined;
}

type TextReader = Reader & { open(input: Input, path: string): Promise<TextFile> };

const trimmed = (text: string) => `nullif(trim(${text}), '')`;
const textFor = (form: Form, { raw, string }: Cell) => (string ? (form.bare ? raw : string) : trimmed(raw));
const presence = ({ raw, string }: Cell) => (string ? raw : trimmed(raw));

export function textFile(input: Input, file: Omit<TextFile, "convert">): TextFile {
  const forms = formsOf(input.source);
  return {
    ...file,
    convert(name, type, formName) {
      const cell = file.cell(name);
      if (!cell) return undefined;
      const form = forms.find((candidate) => candidate.name === formName);
      if (form) return { raw: presence(cell), ...inForm(form, textFor(form, cell), type) };
      return asText(formName === "json" || !cell.string ? cell.raw : `coalesce(${cell.string}, ${cell.raw})`);
    },
  };
}

/** What the values seen so far allow. */
interface Evidence {
  forms: Form[];
  onlyStrings: boolean;
  /** The most digits before and after the point, by form. */
  readonly digits: Map<Form, { whole: number; scale: number }>;
  /** A value that the remaining forms of one type read differently. */
  ambiguous?: string;
  seen: boolean;
}

/** What DuckDB calls a column whose header is blank. */
export const UNNAMED = /^column\d+$/;

const SAMPLE_ROWS = 2000;

/** Drops the forms that some value does not fit. */
async function examine({ database }: Input, from: string, file: TextFile, evidence: Map<string, Evidence>) {
  const aggregates: { sql: string; take(text: string | null): void }[] = [];
  const ask = (sql: string, take: (text: string) => unknown) =>
    aggregates.push({ sql: `CAST(${sql} AS VARCHAR)`, take: (text) => text !== null && take(text) });
  const values: string[] = [];
  const computedOnce = (sql: string) => `value_${values.push(sql)}`;
  for (const [name, column] of evidence) {
    const cell = file.cell(name);
    if (!cell) continue;
    const [raw, string] = [computedOnce(presence(cell)), cell.string && computedOnce(cell.string)];
    // With FILTER, DuckDB would give each aggregate its own copy of every other's input.
    const always = (test: string) => `bool_and(CASE WHEN ${raw} IS NOT NULL THEN ${test} END)`;
    ask(always(`${string ?? "true"} IS NOT NULL`), (text) => {
      column.seen = true;
      column.onlyStrings &&= text === "true";
    });
    for (const form of column.forms) {
      const text = string && !form.bare ? string : raw;
      const isDecimal = form.type.kind === "decimal";
      ask(always(`(${isDecimal ? form.matches(text) : inForm(form, text, form.type).fits}) IS TRUE`), (fits) => {
        if (fits === "false") column.forms = column.forms.filter((other) => other !== form);
      });
      if (!isDecimal) continue;
      const most = column.digits.get(form) ?? { whole: 0, scale: 0 };
      column.digits.set(form, most);
      const digits = digitsOf(form.read ? computedOnce(form.read(textFor(form, cell))) : text);
      for (const side of ["whole", "scale"] as const) {
        ask(`max(${digits[side]})`, (count) => (most[side] = Math.max(most[side], Number(count))));
      }
    }
    if (column.forms.filter((form) => form.ambiguity).length < 2) continue;
    const punctuated = `CASE WHEN regexp_matches(${raw}, '\\d[.,/-]') THEN ${string ?? raw} END`;
    ask(`min(${punctuated})`, (text) => (column.ambiguous ??= text));
  }
  if (aggregates.length === 0) return;
  const cells = `SELECT ${values.map((sql, index) => `${sql} AS value_${index + 1}`)} FROM ${from} AS file`;
  const [row = []] = await database.rows(`SELECT ${aggregates.map(({ sql }) => sql)} FROM (${cells})`);
  for (const [index, { take }] of aggregates.entries()) take(row[index] ?? null);
}

/** A presented file may change, so its decimals get spare digits. Each value still prints at its own scale. */
function decimalFor({ whole, scale }: { whole: number; scale: number }): SqlType | undefined {
  if (whole + scale > MAX_DECIMAL_DIGITS) return undefined;
  if (whole <= 10 && scale <= 4) return { kind: "decimal", precision: 18, scale: 6, varyingScale: true };
  const spare = Math.floor((MAX_DECIMAL_DIGITS - whole - scale) / 2);
  return { kind: "decimal", precision: MAX_DECIMAL_DIGITS, scale: scale + spare, varyingScale: true };
}

function decide(name: string, { forms, digits, seen, onlyStrings, ambiguous }: Evidence): Detected {
  const [form, rival] = seen ? forms : [];
  const measured = form && digits.get(form);
  const type = measured ? decimalFor(measured) : form?.type;
  if (!form || !type) return onlyStrings ? { name, type: TEXT, form: "text" } : { name, type: VERBATIM, form: "json" };
  const rivalled = rival?.ambiguity && rival.type.kind === form.type.kind;
  // A year of two digits is never certain.
  if (form.ambiguity && ambiguous !== undefined && (rivalled || /\bYY\b/.test(form.name))) {
    throw new UserError(
      `Column ${quoteName(name)} can be read in more than one way, as in "${ambiguous}"`,
      `${form.ambiguity}, or name the column in --text-columns`,
    );
  }
  return { name, type, form: form.name };
}

export async function detectText(reader: TextReader, input: Input, paths: readonly string[]): Promise<Detected[]> {
  const evidence = new Map<string, Evidence>();
  const textColumns = input.source.options["text-columns"]?.split(",").map((name) => name.trim()) ?? [];
  for (const path of paths) {
    await withFile<TextFile, void>(reader, input, path, async (file) => {
      for (const name of file.names.filter((known) => !evidence.has(known))) {
        const forms = textColumns.includes(name) ? [] : formsOf(input.source);
        evidence.set(name, { forms, digits: new Map(), onlyStrings: true, seen: false });
      }
      // A sample rules out most forms, and only the rest are tried on every row.
      await examine(input, `(FROM ${file.from} LIMIT ${SAMPLE_ROWS})`, file, evidence);
      await examine(input, file.from, file, evidence);
    });
  }
  const unknown = textColumns.find((name) => !evidence.has(name));
  if (unknown !== undefined) {
    throw new UserError(
      `There is no column ${quoteName(unknown)}`,
      `Give --text-columns some of: ${[...evidence.keys()]}`,
    );
  }
  // A separator at the end of each line makes no column.
  const isPadding = ([name, { seen }]: [string, Evidence], index: number) =>
    index > 0 && index === evidence.size - 1 && !seen && UNNAMED.test(name);
  return [...evidence]
    .filter((entry, index) => !isPadding(entry, index))
    .map(([name, column]) => (textColumns.includes(name) ? { name, type: TEXT, form: "text" } : decide(name, column)));
}
