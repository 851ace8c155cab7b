import fc from "fast-check";
import * as types from "../../rewrite/types.ts";
import { formatDecimal, fromOrdinal, toOrdinal } from "../../rewrite/values.ts";

/** Integers of every length up to these bounds, as uniform ones would all be long. */
const anyLength = (min, max) =>
  fc
    .tuple(fc.bigInt({ min, max }), fc.nat(max.toString(2).length))
    .chain(([value, shift]) =>
      fc.constantFrom(value, value >> BigInt(shift), min, max, 0n, value - (value % 10n ** BigInt(shift % 12))),
    );

const ordinals = (type, first, last, ...more) =>
  fc.oneof(
    { weight: 9, arbitrary: anyLength(toOrdinal(type, first), toOrdinal(type, last)).map((n) => fromOrdinal(type, n)) },
    fc.constantFrom(...more),
  );

const integer = (declared, type) => {
  const limit = 2n ** BigInt(type.bits - 1);
  return { declared, type, values: anyLength(-limit, limit - 1n).map(String) };
};

const unscaled = (digits) => anyLength(1n - 10n ** BigInt(digits), 10n ** BigInt(digits) - 1n);

const decimal = (precision, scale) => ({
  declared: `numeric(${precision},${scale})`,
  type: { kind: "decimal", precision, scale },
  values: unscaled(precision).map((value) => formatDecimal({ unscaled: value, scale })),
});

const varying = (precision, most) => ({
  declared: "numeric",
  type: { kind: "decimal", precision, scale: most, varyingScale: true },
  values: fc
    .nat(most)
    .chain((scale) => unscaled(precision - most + scale).map((value) => formatDecimal({ unscaled: value, scale }))),
});

const floats = (any, least, most) =>
  fc.oneof(
    any.map((value) => (Object.is(value, -0) ? "-0" : String(value))),
    fc.tuple(fc.integer(), fc.integer({ min: -14, max: 20 })).map(([digits, power]) => `${digits}e${power}`),
    fc.tuple(fc.nat(999), fc.integer({ min: -8, max: 25 })).map(([digits, power]) => `${digits}e${power}`),
    fc.tuple(fc.nat(2 ** 24), fc.nat(12)).map(([digits, power]) => String(digits / 2 ** power)),
    fc.integer({ min: least, max: most }).map((power) => String(2 ** power)),
    fc.constantFrom("NaN", "Infinity", "-Infinity", "-0", "1e23", "0.0001", "1e15", "1e6"),
  );

const EDGE_DAYS = ["infinity", "-infinity", "0001-01-01", "0001-12-31 BC", "9999-12-31", "10000-01-01"];
const LAST_TIMESTAMP = "294247-01-10 04:00:54.775806";

const text = fc.oneof(
  fc.string({ unit: "binary", maxLength: 80, size: "max" }).map((value) => value.replaceAll("\0", "")),
  fc.string({ unit: fc.constantFrom(...'\\.N,"\n\r\t é') }),
  fc.constantFrom("", "\\N", "NULL"),
);

/** A column of each type and storage width, with text that PostgreSQL reads as its values. */
export const COLUMNS = [
  { declared: "boolean", type: types.BOOLEAN, values: fc.constantFrom("t", "f") },
  integer("smallint", types.SMALLINT),
  integer("integer", types.INTEGER),
  integer("bigint", types.BIGINT),
  { declared: "real", type: types.REAL, values: floats(fc.float(), -149, 127) },
  { declared: "double precision", type: types.DOUBLE, values: floats(fc.double(), -1074, 1023) },
  ...[
    [4, 1],
    [4, 4],
    [9, 0],
    [9, 3],
    [10, 2],
    [18, 0],
    [18, 12],
    [18, 17],
    [21, 3],
    [38, 0],
    [38, 10],
    [38, 38],
  ].map(([precision, scale]) => decimal(precision, scale)),
  varying(9, 4),
  varying(38, 19),
  { declared: "date", type: types.DATE, values: ordinals(types.DATE, "4714-11-24 BC", "5874897-12-31", ...EDGE_DAYS) },
  { declared: "time", type: types.TIME, values: ordinals(types.TIME, "00:00", "24:00", "23:59:59.999999") },
  {
    declared: "timestamp",
    type: types.TIMESTAMP,
    values: ordinals(types.TIMESTAMP, "4714-11-24 BC", LAST_TIMESTAMP, ...EDGE_DAYS),
  },
  {
    declared: "timestamptz",
    type: types.TIMESTAMPTZ,
    values: ordinals(types.TIMESTAMPTZ, "4714-11-24 00:00+00 BC", `${LAST_TIMESTAMP}+00`, ...EDGE_DAYS),
  },
  { declared: "uuid", type: types.UUID, values: fc.uuid() },
  {
    declared: "bytea",
    type: types.BYTES,
    values: fc.uint8Array({ maxLength: 200, size: "max" }).map((bytes) => `\\x${Buffer.from(bytes).toString("hex")}`),
  },
  { declared: "text", type: types.TEXT, values: text },
  { declared: "text", type: types.VERBATIM, values: text },
].map((column, index) => ({ ...column, name: `c${index}`, field: `c${index}`, nullable: true }));

export const sampleRows = (numRuns, seed) =>
  fc.sample(fc.tuple(...COLUMNS.map(({ values }) => fc.option(values, { freq: 12 }))), { numRuns, seed });
