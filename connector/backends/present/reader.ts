import { basename } from "node:path";
import { quoteName, quoteText } from "../../../rewrite/quote.ts";
import type { SqlType } from "../../../rewrite/types.ts";
import type { PresentedSource } from "../../catalog/manifest.ts";
import { messageOf, UserError } from "../../errors.ts";
import type { Database } from "../duckdb/database.ts";

export const DELIMITERS = ["\t", "|", ";", ","];

/** How one column of a file gives values of a type. All of it is SQL over the file's rows. */
export interface Conversion {
  /** The value as the file has it, or NULL. */
  readonly raw: string;
  /** Whether the type holds a value exactly. */
  readonly fits: string;
  readonly value: string;
  readonly scale?: string;
}

/** One file, ready to be queried. */
export interface OpenFile {
  readonly from: string;
  readonly names: readonly string[];
  /** Only for Parquet that can be read where it lies: the same file, as queries are to read it. */
  inPlace?(): Promise<OpenFile>;
  /** `form` is what Reader.detect found. Undefined where the file has no such column. */
  convert(name: string, type: SqlType, form: string): Conversion | undefined;
  close?(): Promise<void>;
}

export interface Detected {
  readonly name: string;
  readonly type: SqlType;
  /** How its values are written; "json" where they are documents. */
  readonly form: string;
}

export interface Input {
  readonly database: Database;
  readonly source: PresentedSource;
}

/** One format of presented files. */
export interface Reader {
  /** What to try when DuckDB cannot read a file. */
  readonly advice: string;
  open(input: Input, path: string): Promise<OpenFile>;
  /** The columns that hold every value of these files. */
  detect(input: Input, paths: readonly string[]): Promise<Detected[]>;
}

/** DuckDB passes on only the text of an error that SQL raises, so this tag marks the ones that `checked` raises. */
const MISFIT_TAG = "tierline_misfit: ";

/** The value, or an error that shows the one which does not fit. */
export function checked({ raw, fits, value }: Conversion, name: string, type: string): string {
  const [before, after] = [`${MISFIT_TAG}column ${quoteName(name)} holds "`, `", which is no ${type} value`].map(
    quoteText,
  );
  const shown = `replace(left(CAST(${raw} AS VARCHAR), 80), chr(0), '\\0')`;
  return `CASE WHEN ${raw} IS NULL THEN NULL WHEN ${fits} THEN ${value} ELSE error(${before} || ${shown} || ${after}) END`;
}

export const misfit = (path: string, cause: string): UserError =>
  new UserError(`${path} does not fit the presented columns: ${cause}`, "Mend the file, or run tierline present again");

/** The path of a copy from openTemporaryCopy, which would mean nothing to the user. */
const TEMPORARY_COPY = /[^\s"]*\/tierline-present-\w+\/copy/g;

function explain(reader: Reader, path: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const [, misfitCause] = messageOf(error).split(MISFIT_TAG);
  if (misfitCause) return misfit(path, misfitCause);
  // DuckDB goes on to list its own options, which are not ours.
  const [cause = ""] = messageOf(error)
    .replace(TEMPORARY_COPY, () => basename(path))
    .split(/\n\s*(?:Possible (?:fixes|solution)|The search space|LINE \d|Try |\n)/i);
  const lines = cause.replace(/^[\w ]+ Error: /, "").split("\n");
  const summary = lines.map((line) => line.slice(0, 300).replace(/[.\s]+$/, "")).join("; ");
  return new UserError(`Cannot read ${path}: ${summary}`, reader.advice, { cause: error });
}

/** Uses a file and closes it. Any failure names the file. */
export async function withFile<File extends OpenFile, Result>(
  reader: Reader & { open(input: Input, path: string): Promise<File> },
  input: Input,
  path: string,
  use: (file: File) => Promise<Result>,
): Promise<Result> {
  let file: File | undefined;
  try {
    file = (await reader.open(input, path)) as File;
    return await use(file);
  } catch (error) {
    throw explain(reader, path, error);
  } finally {
    await file?.close?.();
  }
}

/** Each column's name and DuckDB type. */
export async function columnsIn(database: Database, from: string): Promise<Map<string, string>> {
  const rows = await database.rows(`DESCRIBE SELECT * FROM ${from}`);
  return new Map(rows.map(([name, type]) => [name ?? "", type ?? ""]));
}

/** PostgreSQL's text cannot hold a NUL. */
export const hasNoNul = (text: string): string => `NOT contains(${text}, chr(0))`;

/** Matches a JSON string, and captures what lies between its quotes. */
export const JSON_STRING = String.raw`"((?:[^"\\]|\\.)*)"`;
