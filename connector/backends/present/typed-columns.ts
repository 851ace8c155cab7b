// Columns that come with a DuckDB type: those of Parquet files and of DuckDB's own tables.
import { quoteName } from "../../../rewrite/quote.ts";
import * as types from "../../../rewrite/types.ts";
import { cast } from "../duckdb/stored-types.ts";
import { withoutStatistics } from "./parquet-statistics.ts";
import { type Conversion, type Detected, hasNoNul, type Input, JSON_STRING, type OpenFile } from "./reader.ts";

const whole = (precision: number): types.SqlType => ({ kind: "decimal", precision, scale: 0 });

const TYPES: Readonly<Record<string, types.SqlType>> = {
  BOOLEAN: types.BOOLEAN,
  TINYINT: types.SMALLINT,
  UTINYINT: types.SMALLINT,
  SMALLINT: types.SMALLINT,
  USMALLINT: types.INTEGER,
  INTEGER: types.INTEGER,
  UINTEGER: types.BIGINT,
  BIGINT: types.BIGINT,
  UBIGINT: whole(20),
  HUGEINT: whole(38),
  UHUGEINT: whole(38),
  FLOAT: types.REAL,
  DOUBLE: types.DOUBLE,
  DATE: types.DATE,
  TIME: types.TIME,
  TIME_NS: types.TIME,
  TIMESTAMP: types.TIMESTAMP,
  TIMESTAMP_S: types.TIMESTAMP,
  TIMESTAMP_MS: types.TIMESTAMP,
  TIMESTAMP_NS: types.TIMESTAMP,
  "TIMESTAMP WITH TIME ZONE": types.TIMESTAMPTZ,
  UUID: types.UUID,
  BLOB: types.BYTES,
};

/** Columns of these DuckDB types get a type only when it holds all their values, and are text otherwise. */
const WIDER_THAN_OURS = /^(U?HUGEINT|TIME(STAMP)?_NS)$/;

const isDocument = (native: string): boolean => /^(STRUCT|MAP|UNION|JSON|VARIANT)|]$/.test(native);

function typeOf(native: string): types.SqlType {
  if (isDocument(native)) return types.VERBATIM;
  const [, precision, scale] = /^DECIMAL\((\d+),(\d+)\)$/.exec(native) ?? [];
  if (precision) return { kind: "decimal", precision: Number(precision), scale: Number(scale) };
  return TYPES[native] ?? types.TEXT;
}

const familyOf = ({ kind }: types.SqlType): string => (kind === "integer" ? "decimal" : kind);

function document(raw: string, native: string): string {
  const json = `CAST(${native === "VARIANT" ? `CAST(${raw} AS JSON)` : `to_json(${raw})`} AS VARCHAR)`;
  // JSON has no NaN or Infinity. They become strings, as in PostgreSQL's to_jsonb.
  const quoted = String.raw`regexp_replace(${json}, '${JSON_STRING}|(NaN|-?Infinity)', '"\1\2"', 'g')`;
  return /FLOAT|DOUBLE|VARIANT/.test(native) ? quoted : json;
}

function convert({ source }: Input, raw: string, native: string, type: types.SqlType): Conversion {
  const value = cast(raw, type);
  if (type.kind === "text") return { raw, fits: hasNoNul(value), value };
  if (familyOf(typeOf(native)) !== familyOf(type)) return { raw, fits: "false", value: cast("NULL", type) };
  if (type.kind === "verbatim") return { raw, fits: "true", value: document(raw, native) };
  const truncates = source.options["truncate-nanoseconds"] && native.endsWith("_NS");
  const fits = truncates ? "true" : `TRY_CAST(TRY(${value}) AS ${native}) = ${raw}`;
  return { raw, fits, value };
}

/** DuckDB may use the statistics of the `trusted` columns alone. */
export const typedFile = (
  input: Input,
  from: string,
  natives: ReadonlyMap<string, string>,
  trusted?: ReadonlySet<string>,
): OpenFile => ({
  from,
  names: [...natives.keys()],
  convert(name, type) {
    const native = natives.get(name);
    const column = `file.${quoteName(name)}`;
    const raw = trusted?.has(name) ? column : withoutStatistics(column);
    // Files whose SQL is alike share a scan, which gives each the first one's types. The cast keeps other types apart.
    return native ? convert(input, `CAST(${raw} AS ${native})`, native, type) : undefined;
  },
});

export async function detectTyped(
  input: Input,
  from: string,
  natives: ReadonlyMap<string, string>,
): Promise<Detected[]> {
  const columns: Detected[] = [];
  for (const [name, native] of natives) {
    let type = typeOf(native);
    if (WIDER_THAN_OURS.test(native)) {
      const { raw, fits } = convert(input, withoutStatistics(quoteName(name)), native, type);
      const misfits = `SELECT 'found' FROM ${from} WHERE ${raw} IS NOT NULL AND (${fits}) IS NOT TRUE LIMIT 1`;
      if ((await input.database.rows(misfits)).length > 0) type = types.TEXT;
    }
    columns.push({ name, type, form: isDocument(native) ? "json" : "typed" });
  }
  return columns;
}
