/** How a text column compares, as measured on the RDBMS. */
export interface Collation {
  /** Equal only when the bytes are equal. */
  readonly deterministic: boolean;
  /** Sorts as its UTF-8 bytes do. */
  readonly byteOrder: boolean;
  /** What upper and lower change: ASCII letters alone, those and others too, or ASCII letters unusually (Turkish). */
  readonly caseMapping: "ascii" | "unicode" | "other";
  /** In a plan: the RDBMS's SQL name for it, unless it is the default. */
  readonly name?: string | undefined;
}

export interface IntegerType {
  readonly kind: "integer";
  readonly bits: 16 | 32 | 64;
}

export interface FloatType {
  readonly kind: "float";
  readonly bits: 32 | 64;
}

export interface DecimalType {
  readonly kind: "decimal";
  /** At most MAX_DECIMAL_DIGITS. */
  readonly precision: number;
  readonly scale: number;
  /** Values print with a scale of their own (1.5 beside 1.50), which travels with each value. */
  readonly varyingScale?: boolean;
  /** Only of a computed value: it may print with zeros past `scale`, up to this many digits after its point. */
  readonly widestScale?: number;
}

export interface TextType {
  readonly kind: "text";
  readonly collation: Collation;
  /** CHAR(n): stored with its padding, compared without it. */
  readonly padded?: boolean;
  /** In a plan: a VARCHAR, which PostgreSQL compares with a CHAR as a CHAR, or a domain that may be one. */
  readonly variant?: "varchar" | "domain" | undefined;
  /** In a plan: the declared length of a VARCHAR column. */
  readonly longest?: number | undefined;
}

/** `verbatim` is the RDBMS's own text for a value that no backend type holds exactly. It is carried, never computed on. */
interface PlainType {
  readonly kind: "boolean" | "date" | "time" | "timestamp" | "timestamptz" | "uuid" | "bytes" | "verbatim";
}

/** A type that every part of Tierline holds exactly. */
export type SqlType = IntegerType | FloatType | DecimalType | TextType | PlainType;

export const MAX_DECIMAL_DIGITS = 38;

export const BYTEWISE: Collation = { deterministic: true, byteOrder: true, caseMapping: "ascii" };

export const BOOLEAN: SqlType = { kind: "boolean" };
export const SMALLINT: IntegerType = { kind: "integer", bits: 16 };
export const INTEGER: IntegerType = { kind: "integer", bits: 32 };
export const BIGINT: IntegerType = { kind: "integer", bits: 64 };
export const REAL: FloatType = { kind: "float", bits: 32 };
export const DOUBLE: FloatType = { kind: "float", bits: 64 };
export const TEXT: TextType = { kind: "text", collation: BYTEWISE };
export const DATE: SqlType = { kind: "date" };
export const TIME: SqlType = { kind: "time" };
export const TIMESTAMP: SqlType = { kind: "timestamp" };
export const TIMESTAMPTZ: SqlType = { kind: "timestamptz" };
export const UUID: SqlType = { kind: "uuid" };
export const BYTES: SqlType = { kind: "bytes" };
export const VERBATIM: SqlType = { kind: "verbatim" };

/** By PostgreSQL's short names. */
export const TYPES_BY_NAME: ReadonlyMap<string, SqlType> = new Map<string, SqlType>([
  ["bool", BOOLEAN],
  ["int2", SMALLINT],
  ["int4", INTEGER],
  ["int8", BIGINT],
  ["float4", REAL],
  ["float8", DOUBLE],
  ["numeric", { kind: "decimal", precision: MAX_DECIMAL_DIGITS, scale: 0 }],
  ["date", DATE],
  ["time", TIME],
  ["timestamp", TIMESTAMP],
  ["timestamptz", TIMESTAMPTZ],
  ["uuid", UUID],
  ["bytea", BYTES],
]);

export interface TableName {
  readonly schema: string;
  readonly name: string;
}

export const sameTable = (a: TableName, b: TableName): boolean => a.schema === b.schema && a.name === b.name;

export interface Column {
  /** The name in the RDBMS. */
  readonly name: string;
  /** The name in the backend. It never changes, matches `[a-z][a-z0-9_]*` and holds no `__`. */
  readonly field: string;
  /** The type as the RDBMS declares it, in its own SQL. */
  readonly declared: string;
  /** The RDBMS's SQL name for the collation, unless that is both the type's and the database's default. */
  readonly collate?: string;
  readonly type: SqlType;
  readonly nullable: boolean;
  /** Only the gateway's planner is told this. */
  readonly isEnum?: boolean;
}

/** The backend column that holds each value's printed scale, beside a decimal of varying scale. */
export const scaleField = (field: string): string => `${field}__scale`;

/** What is known of a column's stored values. Pruning and overflow proofs trust it, so a bound is true or absent. */
export interface ColumnBounds {
  /** In the canonical text of values.ts; text is ordered by its bytes. */
  readonly min?: string;
  readonly max?: string;
  readonly nulls: number;
  /** Text only: no value has a character past ASCII. */
  readonly ascii?: boolean;
}

export const isDated = ({ kind }: SqlType): boolean => ["date", "timestamp", "timestamptz"].includes(kind);
