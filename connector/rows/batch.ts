import type { SqlType } from "../../rewrite/types.ts";

/**
 * One column of a batch. `data` is aligned for typed arrays, and holds little-endian values side by side:
 *
 * | kind                   | bytes      | value                                                       |
 * | boolean                | 1          | 0 or 1                                                      |
 * | integer, float         | bits / 8   |                                                             |
 * | decimal                | 2, 4, 8, 16| unscaled; the width follows the precision: up to 4, 9, 18, 38 |
 * | date                   | 4          | days since 1970; see INFINITE_DATE                          |
 * | time                   | 8          | microseconds                                                |
 * | timestamp, timestamptz | 8          | microseconds since 1970; see INFINITE_TIMESTAMP             |
 * | uuid                   | 16         | a 128-bit integer with its top bit flipped, so that it sorts signed |
 * | text, bytes, verbatim  | any        | row i lies from offsets[i] to offsets[i + 1]                |
 *
 * The value at a null row is arbitrary.
 */
export interface Vector {
  readonly type: SqlType;
  readonly data: Uint8Array;
  /** Bit i, counted from each byte's lowest, is clear where row i is null. Absent when no row is. */
  readonly validity?: Uint8Array | undefined;
  readonly offsets?: Uint32Array | undefined;
  /** Each row's printed scale, for a decimal of varying scale. */
  readonly scales?: Uint8Array | undefined;
}

/** Rows by column. A batch is never changed once it is made, and may have rows but no columns. */
export interface Batch {
  readonly rows: number;
  readonly vectors: readonly Vector[];
  /** How many times each row occurs, where the backend has grouped equal rows. */
  readonly runLengths?: Uint32Array | undefined;
}

export const MAX_BATCH_ROWS = 2048;

/** The bytes that one value takes, or undefined for a type whose values differ in length. */
export function widthOf(type: SqlType): number | undefined {
  switch (type.kind) {
    case "boolean":
      return 1;
    case "integer":
    case "float":
      return type.bits / 8;
    case "decimal":
      return type.precision <= 4 ? 2 : type.precision <= 9 ? 4 : type.precision <= 18 ? 8 : 16;
    case "date":
      return 4;
    case "time":
    case "timestamp":
    case "timestamptz":
      return 8;
    case "uuid":
      return 16;
    case "text":
    case "bytes":
    case "verbatim":
      return undefined;
  }
}
