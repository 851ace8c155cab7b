// A native copy is a DuckDB database with one table: the rows of a group of Parquet files, in the same order.
import { total } from "../../../report/figures.ts";
import { quoteName, quoteText } from "../../../rewrite/quote.ts";
import { isStored, typesByField } from "../../catalog/manifest.ts";
import type { ObjectStore } from "../../storage/object-store.ts";
import { type Scan, wholeScan } from "../backend.ts";
import type { Database } from "../duckdb/database.ts";
import { relation, selectList } from "../duckdb/relation.ts";
import { nameInFile, storedColumns } from "../duckdb/stored-types.ts";
import { type FileGroup, STORAGE_VERSION } from "./file-groups.ts";

/** The position of a row's file in its group. No field has two underscores and then this word. */
export const POSITION = "file__position";

/** Writes the copy, and fails unless it reads back as the files do. */
export async function writeNativeCopy(
  database: Database,
  store: ObjectStore,
  { tableId, columns, members }: FileGroup,
  path: string,
): Promise<void> {
  const stored = storedColumns(columns);
  const list = stored.map(({ field }) => `${quoteName(field)} AS ${nameInFile(field)}`).join(", ");
  // DuckDB's hash takes -0 for 0, and so may its compression.
  const values = stored.flatMap(({ field, type }) => [
    nameInFile(field),
    ...(type.kind === "float" ? [`signbit(${nameInFile(field)})`] : []),
  ]);
  const digestOf = async (rows: string) => {
    const sql = `SELECT coalesce(sum(hash(${values.join(", ")}, ${POSITION})), 0)::VARCHAR FROM ${rows}`;
    return BigInt((await database.rows(sql))[0]?.[0] ?? "");
  };
  const rowsOf = (sets: Parameters<typeof wholeScan>[2], position: number) =>
    `(SELECT ${list}, ${position} AS ${POSITION} FROM ${relation(store, wholeScan(tableId, columns, sets))})`;

  await database.rows(`SET GLOBAL preserve_insertion_order = true;
    ATTACH ${quoteText(path)} AS copy (TYPE duckdb, STORAGE_VERSION '${STORAGE_VERSION}'); CREATE TABLE copy.stored AS FROM ${rowsOf([], 0)}`);
  let digest = 0n;
  for (const [position, { file, types }] of members.entries()) {
    const release = await store.getFiles([file].filter(isStored));
    const rows = rowsOf([{ types, files: [file] }], position);
    try {
      await database.rows(`INSERT INTO copy.stored FROM ${rows}`);
      digest += await digestOf(rows);
    } finally {
      release();
    }
  }
  await database.rows(`CHECKPOINT copy; DETACH copy; ATTACH ${quoteText(path)} AS copy (TYPE duckdb, READ_ONLY)`);
  if ((await digestOf("copy.stored")) !== digest) throw new Error("The native copy differs from its files");
}

/**
 * DuckDB takes any filter to keep a fifth of a table, and orders its joins by that. So where a scan needs over this share
 * of a copy's rows, its pruned files are left to the query's own conditions.
 */
const MOST_FILTERED_SHARE = 1 / 2;

function needsFilter({ members, rows }: FileGroup, positions: readonly number[], { pruned = [] }: Scan): boolean {
  const [read, harmless] = [new Set(positions), new Set(pruned)];
  const others = members.flatMap(({ file }, position) => (read.has(position) ? [] : file));
  return !others.every((file) => harmless.has(file)) || total(others, "rows") > rows * (1 - MOST_FILTERED_SHARE);
}

/** Each equality is a test of every row that is read, so more of them cost more than they skip. */
const MOST_EQUALITIES = 32;

/**
 * DuckDB skips row groups by a range or by an OR of equalities. It tests `list_contains` once for each run of equal positions,
 * but skips nothing by it, and would join each row to an IN list.
 */
function isAmong(positions: readonly number[]): string {
  const [first, last] = [Math.min(...positions), Math.max(...positions)];
  const range = `${POSITION} BETWEEN ${first} AND ${last}`;
  if (last - first < positions.length) return range;
  if (positions.length <= Math.min(MOST_EQUALITIES, (last - first) / 2))
    return positions.map((position) => `${POSITION} = ${position}`).join(" OR ");
  return `${range} AND list_contains([${positions.join(", ")}], ${POSITION})`;
}

/** A copy is attached under its key. */
export const storedIn = ({ key }: FileGroup): string => `${quoteName(key)}.stored`;

/** A SELECT of the rows of the group's files at these positions, from its copy or from those `rows` of it. */
export function selectNative(
  group: FileGroup,
  positions: readonly number[],
  scan: Scan,
  rows = storedIn(group),
): string {
  const where = needsFilter(group, positions, scan) ? ` WHERE ${isAmong(positions)}` : "";
  return `SELECT ${selectList(scan.columns, typesByField(group.columns))} FROM ${rows} AS file${where}`;
}
