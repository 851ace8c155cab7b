// Oracle's column types, and the types in which the backend keeps them.
import {
  BIGINT,
  BYTES,
  type Column,
  DOUBLE,
  INTEGER,
  MAX_DECIMAL_DIGITS,
  REAL,
  SMALLINT,
  type SqlType,
  TIMESTAMP,
  TIMESTAMPTZ,
  VERBATIM,
} from "../types.ts";

const FAMILIES = {
  number: /^(?:NUMBER|FLOAT(?:\(\d+\))?)(?:\((?<size>\d+|\*)(?:, ?(?<scale>-?\d+))?\))?$/,
  binaryFloat: /^BINARY_FLOAT$/,
  binaryDouble: /^BINARY_DOUBLE$/,
  date: /^DATE$/,
  timestamp: /^TIMESTAMP(?:\(\d\))?$/,
  zoned: /^TIMESTAMP(?:\(\d\))? WITH TIME ZONE$/,
  localZoned: /^TIMESTAMP(?:\(\d\))? WITH LOCAL TIME ZONE$/,
  months: /^INTERVAL YEAR(?:\(\d\))? TO MONTH$/,
  days: /^INTERVAL DAY(?:\(\d\))? TO SECOND(?:\(\d\))?$/,
  char: /^(?<national>N)?CHAR\((?<size>\d+)(?: (?<unit>BYTE|CHAR))?\)$/,
  varchar: /^(?<national>N)?VARCHAR2\((?<size>\d+)(?: (?<unit>BYTE|CHAR))?\)$/,
  clob: /^(?<national>N)?CLOB$/,
  raw: /^RAW\((?<size>\d+)\)$/,
  blob: /^BLOB$/,
};

export type Family = keyof typeof FAMILIES;

export interface OracleType {
  readonly family: Family;
  /** A number's precision, or a string's length. */
  readonly size: number | undefined;
  readonly scale: number | undefined;
  /** The length counts characters, not bytes. */
  readonly inCharacters: boolean;
  readonly national: boolean;
}

/** Parses a column's declaration, and gives undefined for a type that cannot be offloaded. */
export function parseOracleType(declared: string): OracleType | undefined {
  for (const [family, form] of Object.entries(FAMILIES) as [Family, RegExp][]) {
    const match = form.exec(declared);
    if (!match) continue;
    const { size, scale, unit, national } = match.groups ?? {};
    return {
      family,
      size: size === undefined || size === "*" ? undefined : Number(size),
      scale: scale === undefined ? undefined : Number(scale),
      inCharacters: unit === "CHAR" || national !== undefined,
      national: national !== undefined,
    };
  }
  return undefined;
}

/** The columns of ALL_TAB_COLUMNS that spell a type. */
export const TYPE_COLUMNS = "data_type, data_precision, data_scale, data_length, char_length, char_used";

/** A type as it is declared, from a row with TYPE_COLUMNS. */
export function declaredOf(row: Readonly<Record<string, string | null>>): string {
  const { data_type: name, data_precision: precision, data_scale: scale, char_length: length } = row;
  switch (name) {
    case "NUMBER":
      return scale ? `NUMBER(${precision ?? "*"},${scale})` : name;
    case "FLOAT":
      return `FLOAT(${precision})`;
    case "CHAR":
    case "VARCHAR2":
      return `${name}(${length} ${row.char_used === "C" ? "CHAR" : "BYTE"})`;
    case "NCHAR":
    case "NVARCHAR2":
      return `${name}(${length})`;
    case "RAW":
      return `RAW(${row.data_length})`;
    default:
      return String(name);
  }
}

/** The character sets whose bytes sort in the order of code points. */
const ORDERED_CHARACTER_SETS = ["AL32UTF8", "US7ASCII", "WE8ISO8859P1"];

function storedNumber(size: number, scale: number): SqlType {
  const precision = Math.max(size - scale, 0) + Math.max(scale, 0);
  if (scale <= 0 && precision <= 18) return precision <= 4 ? SMALLINT : precision <= 9 ? INTEGER : BIGINT;
  return precision > MAX_DECIMAL_DIGITS ? VERBATIM : { kind: "decimal", precision, scale: Math.max(scale, 0) };
}

/**
 * Where a value does not fit (a nanosecond, or a leap day that only the Julian calendar has), the column becomes
 * verbatim. A number without a `size` is a decimal whose digits are yet to be measured.
 */
export function storedType({ family, size, scale = 0, national }: OracleType, characterSet: string): SqlType {
  switch (family) {
    case "number":
      return size === undefined ? storedNumber(MAX_DECIMAL_DIGITS, 0) : storedNumber(size, scale);
    case "binaryFloat":
      return REAL;
    case "binaryDouble":
      return DOUBLE;
    case "date":
    case "timestamp":
      return TIMESTAMP;
    case "localZoned":
      return TIMESTAMPTZ;
    case "zoned":
    case "months":
    case "days":
      return VERBATIM;
    case "char":
    case "varchar":
    case "clob": {
      const byteOrder = !national && ORDERED_CHARACTER_SETS.includes(characterSet);
      const collation = { deterministic: true, byteOrder, caseMapping: "unicode" } as const;
      return { kind: "text", collation, ...(family === "char" && { padded: true }) };
    }
    case "raw":
    case "blob":
      return BYTES;
  }
}

/** The Oracle type that holds these values; `json` where verbatim text is a document. */
export function declare(type: SqlType, json = false): string {
  switch (type.kind) {
    case "boolean":
      return "NUMBER(1,0)";
    case "integer":
      return `NUMBER(${{ 16: 5, 32: 10, 64: 19 }[type.bits]},0)`;
    case "decimal":
      return `NUMBER(${type.precision},${type.scale})`;
    case "float":
      return type.bits === 32 ? "BINARY_FLOAT" : "BINARY_DOUBLE";
    case "date":
      return "DATE";
    case "timestamp":
      return "TIMESTAMP(6)";
    case "timestamptz":
      return "TIMESTAMP(6) WITH TIME ZONE";
    case "time":
      return "VARCHAR2(15 BYTE)";
    case "uuid":
      return "VARCHAR2(36 BYTE)";
    case "bytes":
      return "RAW(2000)";
    case "text":
    case "verbatim":
      return json ? "CLOB" : "VARCHAR2(4000 BYTE)";
  }
}

export type DeclaredColumn = Pick<Column, "name" | "declared" | "type">;

/** A column's own declaration if it came from Oracle, and otherwise the one that Oracle would hold it in. */
export function oracleDeclaration({ declared, type }: Omit<DeclaredColumn, "name">): string {
  if (parseOracleType(declared)) return declared;
  const length = /^character\((\d+)\)$/.exec(declared)?.[1];
  return length ? `CHAR(${length} CHAR)` : declare(type);
}

export const oracleTypeOf = (column: Omit<DeclaredColumn, "name">): OracleType =>
  parseOracleType(oracleDeclaration(column)) as OracleType;
