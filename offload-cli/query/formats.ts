import { ByteSink } from "../../connector/rows/byte-sink.ts";
import { csvLines } from "../../connector/rows/text/csv.ts";
import type { Page, ResultColumn } from "../../connector/user-session/user-session.ts";
import { formatCount } from "../../report/figures.ts";
import { visible } from "../../report/terminal.ts";

export type Printer = (pages: AsyncIterable<Page>) => AsyncGenerator<string | Uint8Array>;

/** One long value should not push every other row's columns off the screen. It is still printed whole. */
const MAX_PADDING = 60;

/** Prints an aligned table. The widths come from the first page, so that rows can be printed as they arrive. */
async function* table(pages: AsyncIterable<Page>): AsyncGenerator<string> {
  let widths: number[] | undefined;
  let count = 0;
  for await (const { columns, rows } of pages) {
    const names = columns.map(({ name }) => name);
    const line = (row: readonly (string | null)[]) => {
      const pad = (index: number) => (columns[index]?.kind === "number" ? "padStart" : "padEnd");
      return `${row.map((text, index) => visible(text)[pad(index)](widths?.[index] ?? 0)).join(" | ")}\n`;
    };
    if (!widths && columns.length > 0) {
      const lengths = (index: number) => [names, ...rows].map((row) => visible(row[index] ?? null).length);
      widths = names.map((_, index) => Math.min(MAX_PADDING, Math.max(...lengths(index))));
      yield `${line(names)}${widths.map((width) => "-".repeat(width)).join("-+-")}\n`;
    }
    count += rows.length;
    yield rows.map(line).join("");
  }
  yield `(${formatCount(count, "row")})\n`;
}

async function* csv(pages: AsyncIterable<Page>): AsyncGenerator<Uint8Array> {
  const sink = new ByteSink();
  let started = false;
  for await (const { columns, rows } of pages) {
    yield csvLines(started ? rows : [columns.map(({ name }) => name), ...rows], sink);
    started = true;
  }
}

function jsonValue(text: string | null, { kind }: ResultColumn): string {
  if (text === null) return "null";
  if (kind === "boolean") return String(text === "t");
  // A number is printed with the database's own digits. NaN and Infinity are not JSON numbers, so they are quoted.
  return kind === "json" || (kind === "number" && /\d$/.test(text)) ? text : JSON.stringify(text);
}

/** Numbers repeated column names, because most JSON readers keep only one value for a key. */
function distinctKeys(columns: readonly ResultColumn[]): string[] {
  const keys = new Set<string>();
  for (const { name } of columns) {
    let key = name;
    for (let number = 2; keys.has(key); number++) key = `${name}_${number}`;
    keys.add(key);
  }
  return [...keys].map((key) => JSON.stringify(key));
}

async function* json(pages: AsyncIterable<Page>): AsyncGenerator<string> {
  let count = 0;
  for await (const { columns, rows } of pages) {
    const keys = distinctKeys(columns);
    yield rows
      .map((row) => columns.map((column, index) => `${keys[index]}: ${jsonValue(row[index] ?? null, column)}`))
      .map((members) => `${count++ === 0 ? "[" : ","}\n  {${members.join(", ")}}`)
      .join("");
  }
  yield count === 0 ? "[]\n" : "\n]\n";
}

export const PRINTERS = { table, csv, json } satisfies Record<string, Printer>;
