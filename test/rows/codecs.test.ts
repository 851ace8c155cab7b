import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import fc from "fast-check";
import copyStreams from "pg-copy-streams";
import { Parser } from "pg-protocol/dist/parser.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { COPY_BINARY, checksumBatches } from "../../connector/rdbms/postgres/codec/copy-binary.ts";
import { checksumCopy, readCopy } from "../../connector/rdbms/postgres/codec/copy-reader.ts";
import { COPY_TEXT } from "../../connector/rdbms/postgres/codec/copy-text.ts";
import { encodeDataRows } from "../../connector/rdbms/postgres/codec/data-rows.ts";
import { ByteSink } from "../../connector/rows/byte-sink.ts";
import {
  addChecksums,
  ChecksumAccumulator,
  compareChecksums,
  subtractChecksums,
} from "../../connector/rows/checksum.ts";
import { encodeBatches } from "../../connector/rows/encode.ts";
import { Misfit } from "../../connector/rows/misfit.ts";
import { CSV } from "../../connector/rows/text/csv.ts";
import { batchOf, textRows } from "../../connector/rows/text/text-rows.ts";
import { DOUBLE, INTEGER, TEXT, TIMESTAMP } from "../../rewrite/types.ts";
import { createSite } from "../support/site.ts";
import { COLUMNS, sampleRows } from "./values.ts";

const ROWS = 3000;
const TYPES = COLUMNS.map((column) => column.type);
const columnsOf = (...types) => types.map((type, index) => ({ name: `c${index}`, field: `c${index}`, type }));

let site;
let printed;
let binary;
let batches;

const copyOut = (query, options = "FORMAT binary") =>
  buffer(site.client.query(copyStreams.to(`COPY (${query}) TO STDOUT (${options})`)));

async function read(pieces, columns) {
  const checksum = new ChecksumAccumulator(columns);
  const all = [];
  for await (const batch of readCopy(pieces, columns, checksum)) all.push(batch);
  return all;
}

beforeAll(async () => {
  site = await createSite();
  await site.rows(`CREATE TABLE original (${COLUMNS.map(({ name, declared }) => `${name} ${declared}`)}, id serial)`);
  const rows = sampleRows(ROWS, 1);
  await site.rows(
    `INSERT INTO original SELECT ${COLUMNS.map(({ name, declared }) => `${name}::${declared}`)}
     FROM unnest(${COLUMNS.map((_, index) => `$${index + 1}::text[]`)}) AS given (${COLUMNS.map(({ name }) => name)})`,
    COLUMNS.map((_, index) => rows.map((row) => row[index])),
  );
  await site.rows(`CREATE VIEW sample AS SELECT ${COLUMNS.map(({ name }) => name)} FROM original ORDER BY id`);
  printed = await site.rows("TABLE sample");
  binary = await copyOut("TABLE sample");
  batches = await read([binary], COLUMNS);
});
afterAll(() => site.close());

test("what is read from a binary COPY prints as PostgreSQL prints it", () => {
  expect(batches.flatMap(textRows)).toEqual(printed);
});

test("the binary encoder gives PostgreSQL's own bytes, from a COPY's batches and from text", async () => {
  for (const source of [batches, [batchOf(TYPES, printed)]]) {
    expect((await buffer(encodeBatches(COPY_BINARY, COLUMNS, source))).equals(binary)).toBe(true);
  }
});

test("CSV is PostgreSQL's own", async () => {
  const theirs = await copyOut("SELECT * FROM sample", "FORMAT csv, HEADER");
  const ours = await buffer(encodeBatches(CSV, COLUMNS, batches));
  expect(ours.toString().replace(/,"\\\."(?!")/g, ",\\.")).toBe(theirs.toString());
});

test.each([
  ["binary", COPY_BINARY, "FORMAT binary"],
  ["text", COPY_TEXT, "FORMAT text"],
  ["CSV", CSV, "FORMAT csv, HEADER"],
])("PostgreSQL loads %s as the same rows", async (_, format, options) => {
  await site.rows("DROP TABLE IF EXISTS loaded; CREATE TABLE loaded (LIKE sample); ALTER TABLE loaded ADD id serial");
  const names = COLUMNS.map(({ name }) => name);
  const load = site.client.query(copyStreams.from(`COPY loaded (${names}) FROM STDIN (${options})`));
  await pipeline(encodeBatches(format, COLUMNS, batches), load);
  expect(await site.rows(`SELECT ${names} FROM loaded ORDER BY id`)).toEqual(printed);
});

test("COPY's text is PostgreSQL's own, wherever in a value a byte needs its escape", async () => {
  const query = String.raw`SELECT repeat('a', before) || odd || repeat('é', after)
    FROM unnest(ARRAY['\', E'\t', E'\n', E'\r', ']']) odd, generate_series(0, 9) before, generate_series(0, 4) after`;
  const ours = await buffer(encodeBatches(COPY_TEXT, columnsOf(TEXT), [batchOf([TEXT], await site.rows(query))]));
  expect(ours.toString()).toBe((await copyOut(query, "FORMAT text")).toString());
});

test("a lone end marker in CSV is quoted, as it would end the reading", async () => {
  const bytes = await buffer(encodeBatches(CSV, columnsOf(TEXT), [batchOf([TEXT], [["\\."], [""], [null]])]));
  expect(bytes.toString()).toBe('c0\n"\\."\n""\n\n');
});

test("node-postgres reads any range of DataRow messages", () => {
  const dataRows = (batch, from, to) => {
    const sink = new ByteSink();
    encodeDataRows(batch, from, to, sink);
    const rows = [];
    new Parser().parse(sink.take(), (message) => rows.push(message.fields));
    return rows;
  };
  const basic = (text, at) =>
    COLUMNS[at].type.kind === "date" ? (text?.replace(/^(\d{4})-(\d\d)-(\d\d)$/, "$1$2$3") ?? null) : text;
  const expected = printed.map((row) => row.map(basic));
  fc.assert(
    fc.property(fc.nat(1900), fc.nat(100), (from, count) => {
      expect(dataRows(batches[0], from, from + count)).toEqual(expected.slice(from, from + count));
    }),
    { seed: 2, numRuns: 20 },
  );
  expect(dataRows({ rows: 5, vectors: [] }, 3, 5)).toEqual([[null], [null]]);
});

test("the source's checksum is the backend rows', however the stream is cut", async () => {
  const expected = await checksumBatches(batches, COLUMNS);
  for (const size of [13, 4099, binary.length]) {
    const count = Math.ceil(binary.length / size);
    const pieces = Array.from({ length: count }, (_, index) => binary.subarray(index * size, (index + 1) * size));
    expect(await checksumCopy(pieces, COLUMNS)).toEqual(expected);
  }
  expect(expected.rows).toBe(ROWS);
});

test("a stream that is cut short is an error, also between rows", async () => {
  await expect(checksumCopy([binary.subarray(0, -2)], COLUMNS)).rejects.toThrow("stopped before its end");
});

test("values of megabytes arrive whole, in short batches", async () => {
  const query = "SELECT repeat(n::text, 1500000) FROM generate_series(1, 5) n";
  const stream = site.client.query(copyStreams.to(`COPY (${query}) TO STDOUT (FORMAT binary)`));
  const wide = await read(stream, columnsOf(TEXT));
  expect(wide.map((batch) => batch.rows)).toEqual([2, 2, 1]);
  expect((await buffer(encodeBatches(COPY_BINARY, [], wide))).equals(await copyOut(query))).toBe(true);
});

const MONEY = { kind: "decimal", precision: 6, scale: 2 };

test.each([
  ["numeric", MONEY, "10000.00"],
  ["numeric", MONEY, "1.5"],
  ["numeric", { ...MONEY, varyingScale: true }, "-1.500"],
  ["numeric", MONEY, "NaN"],
  ["numeric", MONEY, "-Infinity"],
  ["numeric", { kind: "decimal", precision: 38, scale: 0 }, `-1${"0".repeat(38)}`],
  ["numeric", { kind: "decimal", precision: 21, scale: 3 }, `1${"0".repeat(18)}.000`],
  ["numeric", { kind: "decimal", precision: 38, scale: 38 }, `1.${"0".repeat(38)}`],
  ["numeric", { kind: "decimal", precision: 38, scale: 0 }, `1${"0".repeat(400)}`],
  ["timestamp", TIMESTAMP, "294247-01-10 04:00:54.775807"],
  ["timestamp", TIMESTAMP, "294276-12-31 23:59:59.999999"],
])("%s as %j cannot hold %s", async (declared, type, value) => {
  const bytes = await copyOut(
    `SELECT CASE n WHEN 2500 THEN '${value}'::${declared} END FROM generate_series(0, 2600) n`,
  );
  const error = await read([bytes], columnsOf(type)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Misfit);
  expect(error).toMatchObject({ value, row: 2500, column: { name: "c0" } });
});

const checksumOf = (types, rows) => checksumBatches([batchOf(types, rows)], columnsOf(...types));

test("a checksum names the column of any one changed value", async () => {
  const rows = printed.slice(0, 20);
  const before = await checksumOf(TYPES, rows);
  for (const [index, { field }] of COLUMNS.entries()) {
    const other = printed.find((row) => row[index] !== rows[0][index])[index];
    const after = await checksumOf(TYPES, rows.with(0, rows[0].with(index, other)));
    expect(compareChecksums(before, after)).toEqual({ rows: 0, fields: [field] });
  }
});

test("a checksum ignores order, and notices values that change rows, a null for an empty string and -0", async () => {
  const differ = async (types, left, right) =>
    compareChecksums(await checksumOf(types, left), await checksumOf(types, right));
  const pair = [INTEGER, TEXT];
  const rows = (...texts) => texts.map((text) => text.split(" "));
  expect(await differ(pair, rows("1 a", "2 b"), rows("2 b", "1 a"))).toBeUndefined();
  expect(await differ(pair, rows("1 a", "2 b"), rows("1 b", "2 a"))).toEqual({ rows: 0, fields: [] });
  expect(await differ([INTEGER], rows("1", "4"), rows("2", "3"))).toBeDefined();
  expect(await differ([TEXT], [[""]], [[null]])).toBeDefined();
  expect(await differ([DOUBLE], [["0"]], [["-0"]])).toBeDefined();
});

test("every NaN sums alike", async () => {
  const negated = await checksumCopy([await copyOut("SELECT -('NaN'::float8)")], columnsOf(DOUBLE));
  expect(negated).toEqual(await checksumOf([DOUBLE], [["NaN"]]));
});

test("checksums of parts add up to the whole's, and subtract from it", async () => {
  const [all, head, tail] = await Promise.all(
    [printed.slice(0, 90), printed.slice(0, 30), printed.slice(30, 90)].map((rows) => checksumOf(TYPES, rows)),
  );
  expect(addChecksums(head, tail)).toEqual(all);
  expect(subtractChecksums(all, head)).toEqual(tail);
});
