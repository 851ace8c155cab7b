// A table in the backend holds files that store their columns alike, each under a number. A version reads only the
// numbers in its manifest, so the rows of an unfinished or abandoned load are never seen.
import { createHash } from "node:crypto";
import type { DataFile, Place } from "../../catalog/manifest.ts";

/** Each millisecond has this many numbers. */
const NUMBERS_AT_ONCE = 2n ** 20n;

let next = 0n;

/** Reserves `count` consecutive file numbers and gives the first. One command at a time writes a table, so the clock keeps loads apart. */
export function newNumbers(count: number): bigint {
  const now = BigInt(Date.now()) * NUMBERS_AT_ONCE;
  const first = now > next ? now : next;
  next = first + BigInt(count);
  return first;
}

export const tablePrefix = (tableId: string): string => `t_${tableId}_`;

export const tableName = (tableId: string, definition: unknown): string =>
  tablePrefix(tableId) + createHash("sha256").update(JSON.stringify(definition)).digest("hex").slice(0, 12);

export function placeOf({ place, path }: DataFile): Place {
  if (place) return place;
  throw new Error(`${path} was not written for this backend`);
}

/** SQL that is true where `sql` identifies one of these files. `mark` gives a file number's literal, and must keep their order. */
export function amongFiles(sql: string, files: readonly DataFile[], mark: (number: string) => string): string {
  const runs: [bigint, bigint][] = [];
  for (const number of BigInt64Array.from(files, (file) => BigInt(placeOf(file).number)).sort()) {
    const last = runs.at(-1);
    if (last?.[1] === number - 1n) last[1] = number;
    else runs.push([number, number]);
  }
  const alone = runs.filter(([first, last]) => first === last).map(([number]) => mark(String(number)));
  const tests = runs
    .filter(([first, last]) => first < last)
    .map(([first, last]) => `${sql} BETWEEN ${mark(String(first))} AND ${mark(String(last))}`);
  return anyOf(alone.length > 0 ? [...tests, `${sql} IN (${alone.join(", ")})`] : tests);
}

/** Joins tests with OR as a balanced tree, since parsers limit how deep an expression goes. */
function anyOf(tests: readonly string[]): string {
  const half = tests.length >> 1;
  return half === 0 ? (tests[0] ?? "FALSE") : `(${anyOf(tests.slice(0, half))} OR ${anyOf(tests.slice(half))})`;
}
