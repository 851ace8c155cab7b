// PostgreSQL's types, as the plan knows them. A type that is not known is undefined, and no rule then relies on it.

export interface HostType {
  /** PostgreSQL's own short name for a common built-in type, such as `int4`. For any other type, its SQL. */
  readonly name: string;
  /** A length, or a precision and scale. */
  readonly modifier?: string | undefined;
  /** The SQL name of the collation, unless it is the default. */
  readonly collate?: string | undefined;
  /** The SQL name of a domain over the type. */
  readonly domain?: string | undefined;
}

const SHORT_NAMES = new Map([
  ["boolean", "bool"],
  ["smallint", "int2"],
  ["integer", "int4"],
  ["bigint", "int8"],
  ["real", "float4"],
  ["double precision", "float8"],
  ["character varying", "varchar"],
  ["character", "bpchar"],
  ["time without time zone", "time"],
  ["timestamp without time zone", "timestamp"],
  ["timestamp with time zone", "timestamptz"],
]);

const INTEGERS = ["int2", "int4", "int8"];
/** Each converts to those after it. */
const NUMBERS = [...INTEGERS, "numeric", "float4", "float8"];
const TIMES = ["date", "timestamp", "timestamptz"];
const TEXTS = ["text", "varchar", "bpchar"];
const COMMON_NAMES = new Set([...NUMBERS, ...TIMES, ...TEXTS, "bool", "time", "uuid", "bytea"]);

export const isCommonName = (name: string): boolean => COMMON_NAMES.has(name);

const among =
  (names: readonly string[]) =>
  (type: HostType | undefined): boolean =>
    type !== undefined && names.includes(type.name);

export const isInteger = among(INTEGERS);
export const isExact = among([...INTEGERS, "numeric"]);
export const isFloat = among(["float4", "float8"]);
export const isNumber = among(NUMBERS);
export const isTime = among(TIMES);
export const isInterval = among(["interval"]);
export const isText = among(TEXTS);
/** PostgreSQL orders its values as the stored bounds are ordered. */
export const isOrdinal = among([...INTEGERS, "numeric", ...TIMES]);

/** It is a built-in type that the backends hold, so its operators are built in too. */
export const isCommon = (type: HostType | undefined): type is HostType => type !== undefined && isCommonName(type.name);

/** From the text that PostgreSQL's `format_type` gives. */
export function declaredType(declared: string, collate?: string): HostType {
  const [, before = declared, modifier, after = ""] = /^([a-z ]+)\(([-\d,]+)\)([a-z ]*)$/.exec(declared) ?? [];
  const name = SHORT_NAMES.get(before + after) ?? before + after;
  return isCommonName(name) ? { name, modifier, collate } : { name: declared, collate };
}

export const typeSql = ({ name, modifier, domain }: HostType): string =>
  domain ?? (modifier ? `${name}(${modifier})` : name);

/** Values of the two are compared and converted by the same rules. */
export const areAlike = (a: HostType | undefined, b: HostType | undefined): boolean =>
  isCommon(a) && a.name === b?.name && a.collate === b.collate;

/** Whenever a value of one equals a value of the other, it equals all that are in that value's group. */
export const groupAlike = (a: HostType | undefined, b: HostType | undefined): boolean =>
  areAlike(a, b) ||
  (isExact(a) && isExact(b)) ||
  [a, b].every((type) => (type?.name === "text" || type?.name === "varchar") && !type.collate);

/** Two values that are equal cannot be told apart, as 1.5 and 1.50, or 0 and -0, can. */
export function equalMeansSame(type: HostType | undefined): boolean {
  if (!isCommon(type) || isFloat(type) || type.collate?.includes(".")) return false;
  return (type.name !== "numeric" && type.name !== "bpchar") || type.modifier !== undefined;
}

/** Values of the two are equal just where their texts are. */
export const equalAsText = (a: HostType | undefined, b: HostType | undefined): boolean =>
  groupAlike(a, b) && [a, b].every((type) => equalMeansSame(type) && type?.name !== "numeric" && !type?.collate);

/** The one collation among them that is not the default. Null where they conflict. */
export function commonCollation(types: readonly (HostType | undefined)[]): string | undefined | null {
  const [collate, another] = new Set(types.flatMap((type) => type?.collate ?? []));
  return another ? null : collate;
}

/** The type that the branches of a CASE or a UNION take. */
export function commonType(types: readonly (HostType | undefined)[]): HostType | undefined {
  const [first] = types;
  const collate = commonCollation(types);
  if (!first || collate === null || !types.every((type) => type !== undefined)) return undefined;
  if (types.every((type) => typeSql(type) === typeSql(first))) return { ...first, collate };
  // Each kind of text converts to the others, so the first one stays.
  if (types.every(isText) || types.every(({ name }) => name === first.name)) return { name: first.name, collate };
  const ladder = [NUMBERS, TIMES].find((names) => types.every(among(names)));
  const name = ladder?.findLast((step) => types.some((type) => type.name === step));
  return name ? { name } : undefined;
}
