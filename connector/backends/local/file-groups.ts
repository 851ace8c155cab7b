// Divides a table's files into groups, each of which has one native copy. The groups follow from the manifest alone, so
// every process finds the same ones, and a new version changes only those whose files it changes.
import { createHash } from "node:crypto";
import duckdb from "@duckdb/node-bindings";
import { total } from "../../../report/figures.ts";
import type { Column } from "../../../rewrite/types.ts";
import { type DataFile, type FileSet, isStored } from "../../catalog/manifest.ts";
import type { StoredRows } from "../backend.ts";

/** DuckDB has statistics for one table and none for a union, so groups are large. A changed one takes seconds to copy. */
const MOST_ROWS = 32_000_000;
const MOST_BYTES = 2 ** 30;
/** DuckDB holds a whole row group in memory while it writes. */
const WIDEST_ROW_BYTES = 1024;
/** A native copy has no general compression, so it is larger than its Parquet files. */
const GROWTH = 2;

/**
 * The format of the copies. Later ones compress text so that reading one value decodes thousands: 30 scattered rows of
 * 540,000 took 10.5 ms instead of 2.9, in a copy of the same size.
 */
export const STORAGE_VERSION = "v1.2.0";

export interface FileGroup {
  /** The copy's name in the cache. It stands for the copy's content, and starts with its table's `keyPrefix`. */
  readonly key: string;
  /** The key of the same files without their patches. A patched group's own key starts with it. */
  readonly originalKey: string;
  readonly tableId: string;
  readonly columns: readonly Column[];
  readonly members: readonly { readonly file: DataFile; readonly types: FileSet["types"] }[];
  readonly rows: number;
  readonly estimatedBytes: number;
}

export interface Grouping {
  readonly groups: readonly FileGroup[];
  /** Where each file is: its group, and its position among that group's members. */
  readonly places: ReadonlyMap<DataFile, { readonly group: FileGroup; readonly position: number }>;
}

export const keyPrefix = (tableId: string): string => `native-${tableId}-`;

/** This is in the keys of patched groups. No field has a hyphen. */
const PATCHED = "-patched-";

export const isPatched = (key: string): boolean => key.includes(PATCHED);

/** A presented file has no digest, since it may change. */
const canBeCopied = ({ sha256, rowBytes = 0 }: DataFile): boolean =>
  sha256 !== undefined && rowBytes <= WIDEST_ROW_BYTES;

function groupOf(tableId: string, columns: readonly Column[], members: FileGroup["members"]): FileGroup {
  const files = members.map(({ file }) => file);
  const patch = files.find((file) => file.patch)?.patch;
  const originals = members.flatMap(({ file, types }) =>
    isStored(file) ? { file: { ...file, patch: undefined }, types } : [],
  );
  const content = [
    duckdb.library_version(),
    STORAGE_VERSION,
    columns.map(({ field, type }) => [field, type]),
    originals,
  ];
  const digest = createHash("sha256").update(JSON.stringify(content)).digest("hex");
  const originalKey = `${keyPrefix(tableId)}${digest}.duckdb`;
  return {
    key: patch ? `${originalKey}${PATCHED}${patch.id}` : originalKey,
    originalKey,
    tableId,
    columns,
    members,
    rows: total(files, "rows"),
    estimatedBytes: total(files, "bytes") * GROWTH,
  };
}

/** `cacheBytes` is the cache's limit, of which one group takes no more than a quarter. */
export function groupFiles(tableId: string, { columns, sets }: StoredRows, cacheBytes: number): Grouping {
  const mostBytes = Math.min(MOST_BYTES, cacheBytes / 4 / GROWTH);
  const lists: FileGroup["members"][number][][] = [];
  let [rows, bytes] = [Infinity, 0];
  for (const { types, files } of sets) {
    for (const file of files.filter((one) => canBeCopied(one) && one.bytes <= mostBytes)) {
      if (rows + file.rows > MOST_ROWS || bytes + file.bytes > mostBytes) {
        lists.push([]);
        [rows, bytes] = [0, 0];
      }
      lists.at(-1)?.push({ file, types });
      rows += file.rows;
      bytes += file.bytes;
    }
  }
  const groups = lists.map((members) => groupOf(tableId, columns, members));
  const places = groups.flatMap((group) =>
    group.members.map(({ file }, position) => [file, { group, position }] as const),
  );
  return { groups, places: new Map(places) };
}
