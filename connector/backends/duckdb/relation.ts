import { required } from "../../../rewrite/postgres/syntax.ts";
import { DUCKDB } from "../../../rewrite/print/duckdb.ts";
import { quoteName, quoteText } from "../../../rewrite/quote.ts";
import { type DataFile, type FileSet, type Patch, typesByField } from "../../catalog/manifest.ts";
import { UserError } from "../../errors.ts";
import type { ObjectStore } from "../../storage/object-store.ts";
import type { FilePart, Scan } from "../backend.ts";
import { cast, nameInFile, ROW_NUMBER, storedColumns, widened } from "./stored-types.ts";

/** DuckDB takes every path for a pattern. This one matches only the file itself. */
export function literalPath(path: string): string {
  const escaped = path.replace(/[*?[]/g, "[$&]");
  if (escaped !== path && path.includes("\\")) {
    throw new UserError(`DuckDB cannot read ${path}, which has both a backslash and one of * ? [`, "Rename it");
  }
  return quoteText(escaped);
}

export const readParquet = (paths: readonly string[]): string =>
  `read_parquet([${paths.map(literalPath).join(", ")}], hive_partitioning = false)`;

function sources(store: ObjectStore, parts: readonly FilePart[]): string[] {
  const whole = parts.filter(({ range }) => !range).map(({ file }) => store.localPath(file));
  const ranges = parts.flatMap(({ file, range }) => {
    if (!range) return [];
    const rows = `${ROW_NUMBER} >= ${range.first} AND ${ROW_NUMBER} < ${range.end}`;
    return `${readParquet([store.localPath(file)])} AS file WHERE ${rows}`;
  });
  return whole.length > 0 ? [`${readParquet(whole)} AS file`, ...ranges] : ranges;
}

export function selectList(columns: Scan["columns"], types: FileSet["types"], file?: DataFile): string {
  const list = columns.flatMap(({ field, type }) => {
    const stored = types[field];
    if (!stored) throw new Error(`The files do not hold the column ${field}`);
    const text = file?.constants?.[field];
    const constant = text !== undefined && cast(text === null ? "NULL" : DUCKDB.literal(stored, text), stored);
    return widened(field, constant || (file?.reads?.[field] ?? nameInFile(field)), stored, type);
  });
  return list.join(", ") || "NULL";
}

const partsWith = (scan: Scan, patch: Patch | undefined): Scan["sets"] =>
  scan.sets.map((set) => ({ ...set, parts: set.parts.filter(({ file }) => file.patch === patch) }));

/** A SELECT of the scan's parts that have this patch. A patch is written for all of the table's columns, in their own types. */
function selectPatched(store: ObjectStore, scan: Scan, patch: Patch): string {
  const { columns, kind, sql } = patch;
  const types = typesByField(columns);
  const list = scan.columns.flatMap(({ field, type }) =>
    widened(field, quoteName(field), required(types[field]), type),
  );
  const rows =
    kind === "rows"
      ? sql
      : `FROM ${unpatched(store, { ...scan, columns, sets: partsWith(scan, patch) })} AS file__rows${sql}`;
  return `SELECT ${list.join(", ") || "NULL"} FROM (${rows})`;
}

/** `others` are SELECTs of further rows. */
export function relation(store: ObjectStore, scan: Scan, others: readonly string[] = []): string {
  const patches = new Set(scan.sets.flatMap(({ parts }) => parts.flatMap(({ file }) => file.patch ?? [])));
  const patched = [...patches].map((patch) => selectPatched(store, scan, patch));
  return unpatched(store, { ...scan, sets: partsWith(scan, undefined) }, [...others, ...patched]);
}

function unpatched(store: ObjectStore, { columns, sets }: Scan, others: readonly string[] = []): string {
  // Chunks mostly store their columns alike, and one scan of many files plans much faster than a union.
  const partsByList = new Map<string, FilePart[]>();
  for (const { types, parts } of sets) {
    const ownList = selectList(columns, types);
    for (const part of parts) {
      const list = part.file.reads || part.file.constants ? selectList(columns, types, part.file) : ownList;
      const alike = partsByList.get(list) ?? [];
      partsByList.set(list, alike);
      alike.push(part);
    }
  }
  const selects = [...partsByList].flatMap(([list, parts]) =>
    sources(store, parts).map((source) => `SELECT ${list} FROM ${source}`),
  );
  if (others.length + selects.length > 0) return `(${[...others, ...selects].join(" UNION ALL ")})`;
  const nulls = storedColumns(columns).map(({ field, type }) => `${cast("NULL", type)} AS ${quoteName(field)}`);
  return `(SELECT ${nulls.join(", ") || "NULL"} WHERE false)`;
}
