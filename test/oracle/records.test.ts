import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loaderDefinition } from "../../connector/rdbms/oracle/codec/fields.ts";
import { oracleFormat } from "../../connector/rdbms/oracle/codec/format.ts";
import { encodeBatches } from "../../connector/rows/encode.ts";
import { splitRuns, withRunColumn } from "../../connector/rows/runs.ts";
import { batchOf } from "../../connector/rows/text/text-rows.ts";
import { declare, declaredOf, parseOracleType, storedType } from "../../rewrite/oracle/column-types.ts";
import * as types from "../../rewrite/types.ts";
import { formatDecimal, fromOrdinal, toOrdinal } from "../../rewrite/values.ts";
import { driverBuffer, loadRecords } from "./loader.ts";

const SEEDED = { seed: 4, numRuns: 150 };

const columnOf = (declared, type = storedType(parseOracleType(declared), "AL32UTF8"), name = "C") => ({
  name,
  declared,
  type,
});

const encode = (columns, sent, batches, runLengths = false) =>
  buffer(encodeBatches(oracleFormat(columns, sent, runLengths), sent, batches));

const load = (columns, stream, runLengths = false) =>
  loadRecords(loaderDefinition(columns, { directory: "BIN", program: "run.sh", runLengths }), stream);

const encodeValues = (column, texts) =>
  encode(
    [column],
    [column],
    [
      batchOf(
        [column.type],
        texts.map((text) => [text]),
      ),
    ],
  );

const roundTrip = async (column, texts) => load([column], await encodeValues(column, texts)).map((row) => row.C);

const driverSpelling = (text) => (text.includes(".") ? text.replace(/\.?0*$/, "") : text).replace(/^(-?)0\./, "$1.");

/** A record of one number, as the driver writes it. */
function driverRecord(text) {
  const writer = driverBuffer(Buffer.alloc(30));
  writer.writeOracleNumber(text);
  return Buffer.concat([Buffer.from(String(writer.pos).padStart(2, "0")), writer.buf.subarray(0, writer.pos)]);
}

/** Of every length, and often with zeros at the end. */
const unscaledOf = (precision) =>
  fc
    .tuple(fc.integer({ min: 1, max: precision }), fc.nat(precision))
    .chain(([digits, zeros]) =>
      fc
        .bigInt(1n - 10n ** BigInt(digits), 10n ** BigInt(digits) - 1n)
        .map((value) => value - (value % 10n ** BigInt(zeros >> 2))),
    );

test("a decimal of any precision and scale is the NUMBER that the driver reads and writes", async () => {
  const cases = fc
    .integer({ min: 1, max: 38 })
    .chain((precision) =>
      fc.tuple(
        fc.constant(precision),
        fc.nat(precision),
        fc.array(unscaledOf(precision), { minLength: 1, maxLength: 30 }),
      ),
    );
  await fc.assert(
    fc.asyncProperty(cases, async ([precision, scale, values]) => {
      const column = columnOf("NUMBER", { kind: "decimal", precision, scale });
      const texts = [...values, 10n ** BigInt(precision) - 1n, 1n - 10n ** BigInt(precision)].map((unscaled) =>
        formatDecimal({ unscaled, scale }),
      );
      expect(await roundTrip(column, [null, ...texts])).toEqual([null, ...texts.map(driverSpelling)]);
      const plain = texts.filter((text) => /[1-9]/.test(text));
      expect(await encodeValues(column, plain)).toEqual(Buffer.concat(plain.map(driverRecord)));
    }),
    SEEDED,
  );
});

test.each([types.SMALLINT, types.INTEGER, types.BIGINT])("so are the ends of a $bits-bit integer", async (type) => {
  const limit = 2n ** BigInt(type.bits - 1);
  const texts = [-limit, 1n - limit, -100n, -1n, 0n, 1n, 99n, 100n, 10_000n, limit - 1n].map(String);
  expect(await roundTrip(columnOf(declare(type), type), texts)).toEqual(texts);
});

test("so is a verbatim number of up to 40 digits, from 1e-130 to under 1e126", async () => {
  const column = columnOf("NUMBER", types.VERBATIM);
  await fc.assert(
    fc.asyncProperty(unscaledOf(40), fc.integer({ min: -64, max: 42 }), async (digits, pairs) => {
      fc.pre(digits !== 0n);
      const text = `${digits}e${pairs * 2}`;
      expect(await encodeValues(column, [text])).toEqual(driverRecord(text));
    }),
    SEEDED,
  );
  expect(await roundTrip(column, ["0.00", "-.5", "1E-130"])).toEqual(["0", "-.5", `.${"0".repeat(129)}1`]);
  for (const text of ["NaN", "1e126", "1e-131", "1".repeat(41)]) {
    await expect(encodeValues(column, [text])).rejects.toThrow(`Oracle has no NUMBER ${text}`);
  }
});

test("a date of any year is the DATE that the driver reads, stored as a timestamp, a date or text", async () => {
  const [first, last] = ["4712-01-01 00:00:00 BC", "9999-12-31 23:59:59"].map(
    (text) => toOrdinal(types.TIMESTAMP, text) / 1_000_000n,
  );
  const seconds = fc.array(fc.oneof(fc.bigInt(first, last), fc.bigInt(-(10n ** 9n), 2n * 10n ** 9n)), {
    maxLength: 40,
  });
  const signed = (text) => text.replace(/^(.*) BC$/, "-$1");
  await fc.assert(
    fc.asyncProperty(seconds, async (values) => {
      // The driver's calendar has a year 0, and so other leap years before it.
      const texts = [first, last, ...values]
        .map((value) => fromOrdinal(types.TIMESTAMP, value * 1_000_000n))
        .filter((text) => !/-02-29.*BC/.test(text));
      for (const type of [types.TIMESTAMP, types.VERBATIM]) {
        expect(await roundTrip(columnOf("DATE", type), [null, ...texts])).toEqual([null, ...texts.map(signed)]);
      }
      const days = texts.map((text) => text.replace(/ \d.{7}/, ""));
      expect(await roundTrip(columnOf("DATE", types.DATE), days)).toEqual(days.map((day) => `${signed(day)} 00:00:00`));
    }),
    { ...SEEDED, numRuns: 50 },
  );
});

test("the manual's examples of internal dates come out byte for byte", async () => {
  const bytes = async (text) => [...(await encodeValues(columnOf("DATE"), [text])).subarray(1)];
  expect(await bytes("1992-11-30 15:17:00")).toEqual([119, 192, 11, 30, 16, 18, 1]);
  expect(await bytes("4712-01-01 00:00:00 BC")).toEqual([53, 88, 1, 1, 1, 1, 1]);
});

test.each([
  ["TIMESTAMP(6)", undefined, "2011-01-02 03:04:05", "2011-01-02 03:04:05.000000000"],
  ["TIMESTAMP(6)", undefined, "0001-01-02 03:04:05.00012", "0001-01-02 03:04:05.000120000"],
  ["TIMESTAMP(6)", undefined, "0044-03-15 12:00:00.5 BC", "-0044-03-15 12:00:00.500000000"],
  ["TIMESTAMP(9)", types.VERBATIM, "2011-01-02 03:04:05.123456789", "2011-01-02 03:04:05.123456789"],
  ["TIMESTAMP(6) WITH LOCAL TIME ZONE", undefined, "2011-01-02 03:04:05+00", "2011-01-02 03:04:05.000000000 +00:00"],
  [
    "TIMESTAMP(6) WITH TIME ZONE",
    undefined,
    "2011-11-06 01:30:00.5 AMERICA/ARGENTINA/COMODRIVADAVIA ARST",
    "2011-11-06 01:30:00.500000000 AMERICA/ARGENTINA/COMODRIVADAVIA ARST",
  ],
  ["TIMESTAMP(6) WITH TIME ZONE", undefined, "0044-03-15 12:00:00 -03:30 BC", "-0044-03-15 12:00:00.000000000 -03:30"],
  ["INTERVAL YEAR(9) TO MONTH", undefined, "-999999999-11", "-999999999-11"],
  ["INTERVAL DAY(2) TO SECOND(6)", undefined, "+01 02:03:04.000000", "+01 02:03:04.000000"],
  ["BINARY_DOUBLE", undefined, "-1.5", "-15E-1"],
  ["BINARY_DOUBLE", undefined, "-2.2250738585072014e-308", "-22250738585072014E-324"],
  ["BINARY_DOUBLE", undefined, "-Infinity", "-Inf"],
  ["BINARY_FLOAT", undefined, "NaN", "NaN"],
  ["BINARY_FLOAT", undefined, "0.1", "01E-1"],
  ["VARCHAR2(9 CHAR)", undefined, '\uFEFF\0\n",🙂\t ', '\uFEFF\0\n",🙂\t '],
  ["VARCHAR2(1 BYTE)", undefined, "", null],
  ["CHAR(3 BYTE)", undefined, "   ", "   "],
  ["RAW(3)", undefined, "\\x00ff0a", "00ff0a"],
  ["CLOB", undefined, "", ""],
  ["BLOB", undefined, `\\x${"80".repeat(300_000)}`, "80".repeat(300_000)],
  ["boolean", types.BOOLEAN, "t", "1"],
  ["uuid", types.UUID, "00000000-0000-0000-0000-0000000000ff", "00000000-0000-0000-0000-0000000000ff"],
  ["time", types.TIME, "23:59:59.999999", "23:59:59.999999"],
])("a %s reaches the loader whole, beside a null", async (declared, type, text, expected) => {
  expect(await roundTrip(columnOf(declared, type), [text, null, text])).toEqual([expected, null, expected]);
});

test.each([
  ["DATE", types.DATE, "infinity", "outside Oracle's years"],
  ["DATE", types.TIMESTAMP, "-infinity", "outside Oracle's years"],
  ["TIMESTAMP(6)", types.TIMESTAMP, "10000-01-01 00:00:00", "outside Oracle's years"],
  ["TIMESTAMP(6)", types.TIMESTAMP, "infinity", "outside Oracle's years"],
  ["RAW(1)", types.BYTES, "\\x0102", 'A value of "C" has 2 bytes, and Oracle reads 1'],
])("what a %s cannot hold is an error", async (declared, type, text, message) => {
  await expect(encodeValues(columnOf(declared, type), [text])).rejects.toThrow(message);
});

const TABLE = [
  ["NUMBER(9,0)", "7", "7"],
  ["CLOB", "long", "long"],
  ["DATE", "2011-01-01 00:00:00", "2011-01-01 00:00:00"],
  ["VARCHAR2(30 BYTE)", "a b ", "a b "],
  ["TIMESTAMP(3)", "2011-01-01 00:00:00.5", "2011-01-01 00:00:00.500000000"],
  ["NUMBER(10,2)", "1.50", "1.5"],
].map(([declared, text, loaded], index) => ({ ...columnOf(declared, undefined, `C${index}`), text, loaded }));

test("whichever columns are sent, the others read as nulls", async () => {
  await fc.assert(
    fc.asyncProperty(fc.subarray(TABLE), async (sent) => {
      const batch = batchOf(
        sent.map(({ type }) => type),
        [sent.map(({ text }) => text), []],
      );
      const row = (present) =>
        Object.fromEntries(TABLE.map((column) => [column.name, present.includes(column) ? column.loaded : null]));
      expect(load(TABLE, await encode(TABLE, sent, [batch]))).toEqual([row(sent), row([])]);
    }),
    SEEDED,
  );
});

test("a record stops after its last needed field, and a long run is split", async () => {
  const [first] = TABLE;
  const batch = { ...batchOf([first.type], [["1"], ["2"]]), runLengths: Uint32Array.of(25, 1) };
  const stream = await encode(TABLE, [first], [...splitRuns(batch, 10)].map(withRunColumn), true);
  expect(load(TABLE, stream, true).map((row) => [row.TIERLINE_RUN, row.C0])).toEqual([
    ["10", "1"],
    ["10", "1"],
    ["5", "1"],
    ["1", "2"],
  ]);
  expect(stream.subarray(0, 14)).toEqual(Buffer.from("00000006\x02\xc1\x0b\x02\xc1\x02", "latin1"));
});

test.each([
  [{ data_type: "NUMBER", data_precision: "4", data_scale: "0" }, "NUMBER(4,0)", types.SMALLINT],
  [{ data_type: "NUMBER", data_precision: "8", data_scale: "-2" }, "NUMBER(8,-2)", types.BIGINT],
  [{ data_type: "NUMBER", data_precision: "2", data_scale: "5" }, "NUMBER(2,5)", { precision: 5, scale: 5 }],
  [{ data_type: "NUMBER", data_precision: "38", data_scale: "-1" }, "NUMBER(38,-1)", types.VERBATIM],
  [{ data_type: "NUMBER", data_precision: null, data_scale: "0" }, "NUMBER(*,0)", { kind: "decimal" }],
  [{ data_type: "FLOAT", data_precision: "126", data_scale: null }, "FLOAT(126)", { kind: "decimal" }],
  [
    { data_type: "CHAR", char_length: "2", char_used: "C" },
    "CHAR(2 CHAR)",
    { padded: true, collation: { byteOrder: true } },
  ],
  [{ data_type: "NVARCHAR2", char_length: "5" }, "NVARCHAR2(5)", { collation: { byteOrder: false } }],
])("the dictionary's %j is a %s", (row, declared, type) => {
  expect(declaredOf(row)).toBe(declared);
  expect(storedType(parseOracleType(declared), "AL32UTF8")).toMatchObject(type);
});
