import { createHash } from "node:crypto";
import { BIGQUERY } from "../../../rewrite/print/bigquery.ts";
import * as types from "../../../rewrite/types.ts";
import type { ParquetTarget } from "../duckdb/parquet-writer.ts";
import type { Reading } from "../remote/service.ts";
import { FILE_NUMBER, PARTITION_KEY, type StoredColumn, type TablePlan } from "../remote/warehouse.ts";

const PERIODS: Readonly<Record<string, string>> = { Y: "YEAR", M: "MONTH", D: "DAY" };
/** The number of synthetic keys is the number of partitions that one job may change. */
const SYNTHETIC_KEYS = 4000;
const MOST_CLUSTERING_COLUMNS = 4;

export const schemaOf = (columns: readonly StoredColumn[]) => ({
  fields: columns.map(({ field, type }) => ({ name: field, type: BIGQUERY.typeName(type) })),
});

const syntheticKey = (label: string | null) =>
  createHash("sha256")
    .update(label ?? "")
    .digest()
    .readUInt32BE() % SYNTHETIC_KEYS;

/**
 * BigQuery partitions by one date, timestamp or integer, and an integer's ranges are fixed when the table is made. So
 * any other first partition column gets a synthetic key. The rest of the layout becomes clustering.
 */
export function storageOf({ columns, layout }: ParquetTarget): Pick<TablePlan, "keyOf"> & { options: object } {
  const find = (name: string) => columns.filter((column) => column.name === name);
  const [first, ...others] = layout.partitionBy;
  const [key] = first ? find(first.column) : [];
  const period = key && /^(date|timestamp)/.test(key.type.kind) && PERIODS[first?.granularity.toUpperCase() ?? ""];
  const clustered = [...(first && !period ? [first] : []), ...others]
    .map(({ column }) => column)
    .concat(layout.sortBy)
    .flatMap(find)
    .filter(({ type }) => !["float", "bytes", "verbatim"].includes(type.kind))
    .map(({ field }) => field);
  const clustering = { fields: [...new Set([...clustered, FILE_NUMBER])].slice(0, MOST_CLUSTERING_COLUMNS) };
  if (period) return { options: { clustering, timePartitioning: { type: period, field: key.field } } };
  if (!key || key.type.kind === "verbatim") return { options: { clustering } };
  const range = { start: "0", end: String(SYNTHETIC_KEYS), interval: "1" };
  return { keyOf: syntheticKey, options: { clustering, rangePartitioning: { field: PARTITION_KEY, range } } };
}

export interface Field {
  readonly name: string;
  readonly type: string;
  readonly mode?: string;
  readonly precision?: string;
  readonly scale?: string;
  readonly collation?: string;
}

export function nativeType({ type, mode, precision, scale = "0", collation }: Field): string {
  if (collation && mode !== "REPEATED") return "COLLATED STRING";
  return mode === "REPEATED" ? "ARRAY" : `${type}${precision && /NUMERIC/.test(type) ? `(${precision},${scale})` : ""}`;
}

const SAME: Readonly<Record<string, types.SqlType>> = {
  BOOLEAN: types.BOOLEAN,
  BOOL: types.BOOLEAN,
  INTEGER: types.BIGINT,
  INT64: types.BIGINT,
  FLOAT: types.DOUBLE,
  FLOAT64: types.DOUBLE,
  NUMERIC: { kind: "decimal", precision: 38, scale: 9 },
  DATE: types.DATE,
  TIMESTAMP: types.TIMESTAMPTZ,
  STRING: types.TEXT,
  BYTES: types.BYTES,
};

export function reading(sql: string, native: string): Reading {
  const same = SAME[native];
  if (same) return { type: same, sql };
  const [, precision, scale] = /NUMERIC\((\d+),(\d+)\)/.exec(native) ?? [];
  if (Number(precision) <= types.MAX_DECIMAL_DIGITS) {
    const type = { kind: "decimal", precision: Number(precision), scale: Number(scale) } as const;
    return { type, sql: `CAST(${sql} AS ${BIGQUERY.typeName(type)})` };
  }
  switch (native) {
    case "COLLATED STRING":
      return { type: types.TEXT, sql: `collate(${sql}, '')` };
    case "DATETIME":
      return { type: types.TIMESTAMP, sql: `timestamp(${sql}, 'UTC')` };
    case "TIME":
      return { type: types.TIME, sql: `time_diff(${sql}, TIME '00:00:00', MICROSECOND)` };
    case "GEOGRAPHY":
      return { type: types.TEXT, sql: `st_astext(${sql})` };
    case "ARRAY":
    case "RECORD":
    case "STRUCT":
    case "RANGE":
    case "JSON":
      return { type: types.VERBATIM, sql: `if(${sql} IS NULL, NULL, to_json_string(${sql}))`, json: true };
    default:
      return { type: types.TEXT, sql: `CAST(${sql} AS STRING)` };
  }
}
