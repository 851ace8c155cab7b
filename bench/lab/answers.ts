import { deepStrictEqual } from "node:assert";
import type pg from "pg";

export type Row = readonly unknown[];
export type Rows = readonly Row[];

/** Runs a query to its last row. */
export type Ask = (sql: string) => Promise<Rows>;

/** The code of the error that an `Ask` throws at its time limit, which is PostgreSQL's own. */
export const STOPPED = "57014";

export const askPostgres =
  (session: pg.Client): Ask =>
  async (text) =>
    (await session.query({ text, rowMode: "array" })).rows;

/** Every value has the very text that PostgreSQL gives. */
export function checkExact(actual: Rows, expected: Rows): void {
  const sorted = (rows: Rows) => rows.map((row) => JSON.stringify(row)).sort();
  deepStrictEqual(sorted(actual), sorted(expected));
}

const NUMBER = /^-?\d+(?:\.(\d+))?(?:e[-+]?\d+)?$/i;

/** Normalises a value's text: it drops padding, a zero fraction of a second, a zone of UTC and a time of midnight. */
const plainText = (value: unknown): string =>
  String(value)
    .trimEnd()
    .replace(/(:\d\d)(?:\.0+)?(?:\+00)?$/, "$1")
    .replace(/ 00:00:00$/, "");

function compareValues(actual: string, expected: string): number {
  const [number, other] = [NUMBER.exec(actual), NUMBER.exec(expected)];
  if (!number || !other) return actual < expected ? -1 : Number(actual > expected);
  const gap = Number(actual) - Number(expected);
  const lastDigit = number[1] ? 10 ** -number[1].length : 0;
  return Math.abs(gap) <= Math.max(lastDigit, Math.abs(Number(expected)) * 1e-9) ? 0 : gap;
}

const compareRows = (actual: readonly string[], expected: readonly string[]): number =>
  actual.reduce((order, value, index) => order || compareValues(value, expected[index] ?? ""), 0);

/** Another engine divides to fewer digits, or in floating point, and spells some values its own way. */
export function checkClose(actual: Rows, expected: Rows): void {
  const sorted = (rows: Rows) => rows.map((row) => row.map(plainText)).sort(compareRows);
  const wanted = sorted(expected);
  const rounded = sorted(actual).map((row, index) => (compareRows(row, wanted[index] ?? []) ? row : wanted[index]));
  deepStrictEqual(rounded, wanted);
}

export const isExactRow = (actual: Row, expected: Row): boolean =>
  actual.length === expected.length && actual.every((value, index) => value === expected[index]);

/** Compares two rows with the tolerance of `checkClose`. */
export const isCloseRow = (actual: Row, expected: Row): boolean =>
  actual.length === expected.length && compareRows(actual.map(plainText), expected.map(plainText)) === 0;
