import * as types from "../../../rewrite/types.ts";
import type { Reading } from "../remote/service.ts";

const SAME: Readonly<Record<string, types.SqlType>> = {
  boolean: types.BOOLEAN,
  smallint: types.SMALLINT,
  integer: types.INTEGER,
  bigint: types.BIGINT,
  real: types.REAL,
  double: types.DOUBLE,
  date: types.DATE,
  varchar: types.TEXT,
  varbinary: types.BYTES,
};

/** Converts through text, which drops the digits past the microsecond where a cast would round them. */
const toMicroseconds = (sql: string, width: number, type: string) =>
  `CAST(substr(CAST(${sql} AS VARCHAR), 1, ${width}) AS ${type}(6))`;

export function reading(sql: string, native: string, truncateNanoseconds: boolean): Reading {
  const [, name = "", digits, scale, zoned] = /^(\w+)(?:\((\d+)(?:, ?(\d+))?\))?( with time zone)?/.exec(native) ?? [];
  const same = SAME[name];
  if (same) return { type: same, sql };
  if (name === "tinyint") return { type: types.SMALLINT, sql: `CAST(${sql} AS SMALLINT)` };
  if (name === "uuid") return { type: types.UUID, sql: `CAST(${sql} AS VARBINARY)` };
  if (name === "decimal") return { type: { kind: "decimal", precision: Number(digits), scale: Number(scale) }, sql };
  if (["array", "map", "row", "json"].includes(name)) {
    return { type: types.VERBATIM, sql: `json_format(CAST(${sql} AS JSON))`, json: true };
  }
  const fits = Number(digits) <= 6;
  if (name === "timestamp" && (fits || truncateNanoseconds)) {
    const local = `CAST(${zoned ? `at_timezone(${sql}, 'UTC')` : sql} AS TIMESTAMP(${fits ? 6 : 12}))`;
    return { type: zoned ? types.TIMESTAMPTZ : types.TIMESTAMP, sql: fits ? local : toMicroseconds(local, 26, name) };
  }
  if (name === "time" && !zoned && (fits || truncateNanoseconds)) {
    const text = `CAST(${toMicroseconds(sql, 15, name)} AS VARCHAR)`;
    const minutes = `hour(${sql}) * 60 + minute(${sql})`;
    return { type: types.TIME, sql: `((${minutes}) * 60000000 + CAST(replace(substr(${text}, 7), '.') AS BIGINT))` };
  }
  return { type: types.TEXT, sql: `CAST(${sql} AS VARCHAR)` };
}
