import type { ColumnBounds } from "../../../rewrite/types.ts";
import { toOrdinal } from "../../../rewrite/values.ts";
import { ROW_GROUP_ROWS } from "../buckets.ts";
import type { BoundedColumn } from "./bounds.ts";

/** A row group of wide rows ends at this size. */
export const ROW_GROUP_BYTES = 32_000_000;

/** An aggregate that says whether any of these columns holds -0.0. */
export function hasNegativeZero(columns: readonly BoundedColumn[]): string {
  const tests = columns
    .filter(({ type }) => type.kind === "float")
    .map(({ sql }) => `(${sql} = 0 AND signbit(${sql}))`);
  return tests.length > 0 ? `bool_or(${tests.join(" OR ")})` : "false";
}

/**
 * Whether other programs can read the file in Parquet's second set of encodings, whose deltas are smaller and quicker.
 * Trino 434 cannot read its floats, and DuckDB writes a 33rd bit where 32-bit values lie far apart.
 */
export const suitsDeltas = (columns: readonly BoundedColumn[], bounds: Readonly<Record<string, ColumnBounds>>) =>
  columns.every(({ field, type }) => {
    if (type.kind !== "date" && !(type.kind === "integer" && type.bits === 32)) return type.kind !== "float";
    const [min = 0n, max = 0n] = [bounds[field]?.min, bounds[field]?.max].map((end) =>
      end === undefined ? undefined : toOrdinal(type, end),
    );
    return max - min < 2n ** 31n;
  });

/** The options of a COPY that writes these columns. They avoid the features in which DuckDB would miss or alter a value. */
export function parquetOptions(columns: readonly BoundedColumn[], negativeZero: boolean, deltas = false): string {
  // DuckDB probes a bloom filter with a float's bits, so -0.0 misses 0.0, and with the escaped text of bytes.
  const bloomFilters = !columns.some(({ type }) => type.kind === "float" || type.kind === "bytes");
  // DuckDB's dictionaries keep one entry for both 0.0 and -0.0, which would lose the sign.
  const dictionaries = negativeZero ? ", DICTIONARY_SIZE_LIMIT 0" : "";
  const rowGroups = `ROW_GROUP_SIZE ${ROW_GROUP_ROWS}, ROW_GROUP_SIZE_BYTES '${ROW_GROUP_BYTES}B'`;
  const encodings = `COMPRESSION zstd, PARQUET_VERSION ${deltas ? "V2" : "V1"}`;
  return `FORMAT parquet, ${encodings}, ${rowGroups}, WRITE_BLOOM_FILTER ${bloomFilters}${dictionaries}`;
}
