// From the driver's cells to batches, to Parquet, and back to the text that recall binds.
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readScan, wholeScan } from "../../../connector/backends/backend.ts";
import { newId } from "../../../connector/catalog/data-folder.ts";
import {
  addToChecksum,
  checksumBatches,
  decodeRows,
  encodeRows,
  rowReader,
} from "../../../connector/rdbms/oracle/codec/values.ts";
import { insertRows } from "../../../connector/rdbms/oracle/source/rows.ts";
import { ChecksumAccumulator } from "../../../connector/rows/checksum.ts";
import { Misfit } from "../../../connector/rows/misfit.ts";
import { textRows } from "../../../connector/rows/text/text-rows.ts";
import { parseOracleType, storedType } from "../../../rewrite/oracle/column-types.ts";
import { VERBATIM } from "../../../rewrite/types.ts";
import { openStore } from "../../backends/store.ts";

let store;
beforeAll(async () => {
  store = await openStore();
});
afterAll(() => store.close());

const columnOf = (declared, type = storedType(parseOracleType(declared), "AL32UTF8"), index = 0) => ({
  ...{ name: `C${index}`, field: `c${index}`, declared, type, nullable: true },
});

const pad = (number, width = 2) => String(number).padStart(width, "0");
const whole = (min, max) => fc.integer({ min, max });

/** As the driver spells a NUMBER. */
const number = (digits, scale) =>
  fc.bigInt({ min: 1n - 10n ** BigInt(digits), max: 10n ** BigInt(digits) - 1n }).map((unscaled) => {
    const text = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale, "0");
    const point = text.length - scale;
    return `${unscaled < 0n ? "-" : ""}${text.slice(0, point)}.${text.slice(point)}`.replace(/\.?0*$/, "") || "0";
  });

/** As TO_CHAR spells one, with this many digits of fraction in use. */
const moment = (digits = undefined) =>
  fc
    .tuple(
      whole(-4712, 9999).filter(Boolean),
      whole(1, 12),
      whole(1, 28),
      whole(0, 23),
      whole(0, 59),
      whole(0, 10 ** (digits ?? 0) - 1),
    )
    .map(
      ([year, month, day, hour, second, fraction]) =>
        `${year < 0 ? "-" : " "}${pad(Math.abs(year), 4)}-${pad(month)}-${pad(day)} ${pad(hour)}:${pad(second)}:${pad(second)}` +
        (digits ? `.${pad(fraction, digits).padEnd(9, "0")}` : ""),
    );

// Oracle has no negative zero.
const unsigned = (value) => value + 0;
const text = fc.string({ unit: "binary", minLength: 1 }).filter((one) => !one.includes("\uFFFD"));

const CASES = [
  ["NUMBER(4,0)", number(4, 0)],
  ["NUMBER(18,0)", number(18, 0)],
  ["NUMBER(38,10)", number(38, 10)],
  ["NUMBER(3,5)", number(3, 5)],
  ["NUMBER", number(30, 6), { kind: "decimal", precision: 30, scale: 6, varyingScale: true }],
  ["NUMBER", number(40, 130), VERBATIM],
  ["DATE", moment()],
  ["DATE", moment(), VERBATIM],
  ["TIMESTAMP(6)", moment(6)],
  ["TIMESTAMP(9)", moment(9), VERBATIM],
  ["TIMESTAMP(6) WITH LOCAL TIME ZONE", moment(6)],
  ["TIMESTAMP(9) WITH LOCAL TIME ZONE", moment(9), VERBATIM],
  [
    "TIMESTAMP(9) WITH TIME ZONE",
    fc
      .tuple(moment(9), fc.constantFrom(" +00:00 ", " -03:30 ", " US/PACIFIC PDT", " UTC UTC"))
      .map((parts) => parts.join("")),
  ],
  ["INTERVAL YEAR(4) TO MONTH", fc.constantFrom("+0001-02", "-9999-11")],
  ["INTERVAL DAY(2) TO SECOND(9)", fc.constantFrom("+01 02:03:04.000000001", "-00 00:00:00.500000000")],
  ["BINARY_FLOAT", fc.float().map(unsigned)],
  ["BINARY_DOUBLE", fc.double().map(unsigned)],
  ["CHAR(20 CHAR)", text.map((one) => one.padEnd(20))],
  ["NVARCHAR2(20)", text],
  ["RAW(20)", fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes))],
];

/** The value that a cell or a bind stands for. */
function meaning(cell, { declared }) {
  if (cell === null) return null;
  if (declared.startsWith("BINARY")) return Number(String(cell).replace(/Inf$/, "Infinity"));
  if (declared.startsWith("NUMBER")) return cell.replace(/^(-?)0\./, "$1.");
  return declared.endsWith("TIME ZONE") ? cell.trimEnd() : cell;
}

async function boundBy(columns, batches, virtual = undefined) {
  const calls = [];
  const session = { executeMany: async (sql, rows, kinds) => void calls.push({ sql, rows, kinds }) };
  await insertRows(session, { table: "t", virtual }, columns, batches);
  return calls;
}

async function throughParquet(columns, cells) {
  const rows = cells.map(rowReader(columns, false));
  const checksum = new ChecksumAccumulator(columns);
  addToChecksum(checksum, rows);
  const tableId = newId();
  const writer = await store.backend.write(tableId, columns, { partitionBy: [], sortBy: [] });
  await writer.append(decodeRows(columns, rows, 0));
  const scan = wholeScan(tableId, columns, [await writer.finish()]);
  expect(await checksumBatches(readScan(store.backend, scan), columns)).toEqual(checksum.result());
  return readScan(store.backend, scan);
}

test("every value of every type comes back as it was", async () => {
  const columns = CASES.map(([declared, , type], index) => columnOf(declared, type, index));
  const cells = fc.sample(fc.tuple(...CASES.map(([, values]) => fc.option(values))), { seed: 4, numRuns: 1000 });
  const bound = (await boundBy(columns, await throughParquet(columns, cells))).flatMap(({ rows }) => rows);
  const meanings = (rows) => rows.map((row) => row.map((cell, index) => meaning(cell, columns[index])));
  expect(meanings(bound)).toEqual(meanings(cells));
});

test("an empty LOB stays apart from a null, and a virtual column is not inserted", async () => {
  const columns = ["CLOB", "BLOB", "NUMBER(9,0)", "DATE"].map((declared, index) =>
    columnOf(declared, undefined, index),
  );
  const cells = [
    ["é", Buffer.of(0), "1", null, "1", "1"],
    [null, null, "2", null, "0", "0"],
    [null, null, "3", null, null, null],
  ];
  expect(await boundBy(columns, await throughParquet(columns, cells), ["C3"])).toEqual([
    {
      sql: 'INSERT INTO t ("C2", "C0", "C1") VALUES (TO_NUMBER(:1), :2, :3)',
      rows: [
        ["1", "é", Buffer.of(0)],
        ["3", null, null],
      ],
      kinds: ["text", "text", "bytes"],
    },
    {
      sql: 'INSERT INTO t ("C2", "C0", "C1") VALUES (TO_NUMBER(:1), EMPTY_CLOB(), EMPTY_BLOB())',
      rows: [["2"]],
      kinds: ["text"],
    },
  ]);
});

test("the backend holds the value, not just its text", () => {
  const columns = ["DATE", "TIMESTAMP(6) WITH LOCAL TIME ZONE", "NUMBER(5,2)"].map((declared) => columnOf(declared));
  const row = rowReader(columns, false)(["-0001-12-31 23:59:59", " 2020-02-29 00:00:00.120000000", "-.5"]);
  expect(textRows(decodeRows(columns, [row], 0))).toEqual([
    ["0001-12-31 23:59:59 BC", "2020-02-29 00:00:00.12+00", "-0.50"],
  ]);
});

test.each([
  ["TIMESTAMP(9)", " 2020-01-01 00:00:00.000000001"],
  ["DATE", " 1500-02-29 00:00:00"],
  ["NUMBER(5,2)", "1000"],
  ["NUMBER(5,2)", "0.001"],
  ["NUMBER(4,0)", "40000"],
])("%s cannot hold %s, which survives verbatim", (declared, value) => {
  expect(() => decodeRows([columnOf(declared)], [[value]], 0)).toThrow(Misfit);
  const verbatim = [columnOf(declared, VERBATIM)];
  expect(encodeRows(verbatim, decodeRows(verbatim, [[value]], 0))).toEqual([[value]]);
});

test.each([
  ["DATE", [" 0000-00-00 00:00:00"], "no valid DATE"],
  ["NUMBER", ["~"], "no valid NUMBER"],
  ["VARCHAR2(9 BYTE)", ["a\uFFFD"], "OFFLOAD_ORACLE_KEEP_REPLACEMENTS"],
  ["BLOB", [null, "16777217"], "a LOB of over 16 MB"],
])("a %s that would not come back is refused", (declared, cells, message) => {
  expect(() => rowReader([columnOf(declared)], false)(cells)).toThrow(message);
});
