import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { open, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { literalPath } from "../../connector/backends/duckdb/relation.ts";
import { DUCKDB } from "../../rewrite/print/duckdb.ts";
import { quoteText } from "../../rewrite/quote.ts";
import * as T from "../../rewrite/types.ts";
import { decimal, EDGES, repeated } from "./edges.ts";
import { columnsOf, openStore } from "./store.ts";

let store;
beforeAll(async () => {
  store = await openStore();
});
afterAll(() => store.close());

describe.each(EDGES)("$name", ({ type, values }) => {
  test("a filter on the file finds what it finds without the file's statistics", async () => {
    const literal = (text) =>
      `CAST(${type.kind === "bytes" ? `unhex('${text.slice(2)}')` : quoteText(text.replace(/^(\S+)(.*) BC$/, "$1 (BC)$2"))} AS ${DUCKDB.typeName(type)})`;
    for (const texts of [values, ...values.map((value) => [value, values[1]])]) {
      const relation = store.backend.relation((await store.write({ v: type }, repeated(texts))).scan);
      const filters = values.flatMap((value) => ["=", "<", ">=", "<>"].map((sign) => `v ${sign} ${literal(value)}`));
      const plain = `(VALUES ${texts.map((text) => `(${literal(text)})`)}) AS plain (v)`;
      const lost = filters.map(
        (filter) => `SELECT ${quoteText(`${filter} of ${texts}`)}
          WHERE (SELECT count(*) FROM ${relation} WHERE ${filter}) <> (SELECT 40 * count_if(${filter}) FROM ${plain})`,
      );
      expect(await store.select(lost.join(" UNION ALL "), [T.TEXT])).toEqual([]);
    }
  });

  test.runIf(!["boolean", "float", "bytes"].includes(type.kind))("has bounds", async () => {
    const rows = repeated([...values, null]);
    const { files } = await store.write({ v: type }, rows);
    const [min, max] = [values[0], type.varyingScale ? "100.00" : values.at(-1)];
    expect(files[0].bounds.v).toEqual({ min, max, nulls: 40, ...(type.kind === "text" && { ascii: false }) });
  });
});

test.each([
  [T.DATE, "Y", ["2011-12-31", "0044-03-15 BC", "infinity", null], ["0044 BC", "2011", "infinity", null]],
  [T.TIMESTAMPTZ, "M", ["2011-01-31 23:59:59+00", "2011-02-01 00:00:00+00"], ["2011-01", "2011-02"]],
  [T.TIMESTAMP, "D", ["1969-12-31 23:59:59", "-infinity"], ["-infinity", "1969-12-31"]],
  [T.SMALLINT, "1000", ["-32768", "-1000", "-1", "0", "999"], ["-33000", "-1000", "0"]],
  [decimal(6, 2), "10", ["-0.01", "9.99", "10.00"], ["-10", "0", "10"]],
  [T.TEXT, "2", ["../x", "/", "", "😀😀😀"], ["", "..", "/", "😀😀"]],
])("names the partitions of %j by %s", async (type, granularity, values, labels) => {
  const rows = values.map((value) => [value]);
  const { files } = await store.write({ v: type }, rows, { partitionBy: [{ column: "v", granularity }] });
  expect(files.map((file) => file.partition[0])).toEqual(labels);
  for (const { path } of files) expect(path).toMatch(/^tables\/\w+\/v__\w+=[\w.%-]*\/\w+\.parquet$/);
});

test("rows scattered over many partitions each land in their own, sorted", async () => {
  const rows = Array.from({ length: 4000 }, (_, index) => [String(index % 40), String(-index)]);
  const layout = { partitionBy: [{ column: "c1", granularity: "1" }], sortBy: ["rowid"] };
  const { scan, files } = await store.write({ c1: T.INTEGER, rowid: T.INTEGER }, rows, layout);
  expect(files.map((file) => file.rows)).toEqual(Array(40).fill(100));
  const seventh = await store.read({ ...scan, sets: [{ ...scan.sets[0], parts: [{ file: files[7] }] }] });
  expect(seventh).toEqual(rows.filter(([key]) => key === "7").reverse());
});

test.each(["v", "file_row_number"])("row ranges split a file whose column is %s, and skip the rest", async (field) => {
  const rows = Array.from({ length: 300_000 }, (_, index) => [String(index + 7)]);
  const { scan, set, files } = await store.write({ [field]: T.INTEGER }, rows, { sortBy: [field] });
  const parts = [{ file: files[0], range: { first: 122_880, end: 245_760 } }];
  const sql = `SELECT count(*), min(${field}), max(${field}) FROM ${store.backend.relation({ ...scan, sets: [{ types: set.types, parts }] })}`;
  const expected = [["122880", "122887", "245766"]];
  expect(await store.select(sql, [T.BIGINT, T.INTEGER, T.INTEGER])).toEqual(expected);

  // With the first row group's pages destroyed, only a scan that skips it can succeed.
  const handle = await open(join(store.data, files[0].path), "r+");
  await handle.write(Buffer.alloc(20, 0xff), 0, 20, 4);
  await handle.close();
  expect(await store.select(sql, [T.BIGINT, T.INTEGER, T.INTEGER])).toEqual(expected);
  await expect(store.read(scan)).rejects.toThrow();
});

test("a missing file fails even a count, though its metadata was cached", async () => {
  const { scan, files } = await store.write({ v: T.INTEGER }, [["1"]]);
  const path = join(store.data, files[0].path);
  await utimes(path, 1, 1);
  const count = () =>
    store.select(`SELECT count(*) FROM ${store.backend.relation({ ...scan, columns: [] })}`, [T.BIGINT]);
  expect(await count()).toEqual([["1"]]);
  await rm(path);
  await expect(count()).rejects.toThrow(files[0].path);
});

test.each([
  ["DELTA_BINARY_PACKED", T.INTEGER, ["-1073741824", "1073741823"]],
  ["PLAIN", T.INTEGER, ["-1073741824", "1073741824"]],
  ["DELTA_BINARY_PACKED", T.DATE, ["1970-01-01", "9999-12-31"]],
  ["PLAIN", T.DATE, ["-infinity", "2020-01-01"]],
  ["PLAIN", T.DOUBLE, ["1", "2"]],
])("keys are %s beside %j values of %j, so that other programs can read the file", async (encoding, type, ends) => {
  const rows = Array.from({ length: 5000 }, (_, n) => [String(n), ends[n % 2]]);
  const { files } = await store.write({ key: T.BIGINT, v: type }, rows);
  const metadata = `parquet_metadata(${literalPath(join(store.data, files[0].path))})`;
  expect(await store.select(`SELECT encodings FROM ${metadata} WHERE column_id = 0`, [T.TEXT])).toEqual([[encoding]]);
});

test("discard removes finished files", async () => {
  const { writer, files } = await store.write({ v: T.INTEGER }, [["1"]]);
  expect(existsSync(join(store.data, files[0].path))).toBe(true);
  await writer.discard();
  expect(existsSync(join(store.data, files[0].path))).toBe(false);
});

test("cuts a partition of over a million rows into files that do not overlap in its sort order", async () => {
  const [rows, types] = [1_100_000, [T.INTEGER]];
  const layout = { partitionBy: [], sortBy: ["v"] };
  const writer = await store.backend.write("cut", columnsOf({ v: T.INTEGER }), layout);
  const sql = `SELECT (range * 7919 % ${rows})::INTEGER FROM range(${rows})`;
  for await (const batch of store.backend.run({ sql, types })) await writer.append(batch);
  const { files } = await writer.finish();
  expect(files.map(({ rows, bounds }) => [rows, bounds.v.min, bounds.v.max])).toEqual([
    [614_400, "0", "614399"],
    [485_600, "614400", "1099999"],
  ]);
});

test("text that is not UTF-8 is refused, even after a valid batch of the same length", async () => {
  const writer = await store.backend.write("bad", columnsOf({ v: T.TEXT }), { partitionBy: [], sortBy: [] });
  const filledWith = (byte) => ({
    rows: 1,
    vectors: [{ type: T.TEXT, data: Buffer.alloc(20, byte), offsets: Uint32Array.of(0, 20) }],
  });
  await writer.append(filledWith(0x61));
  await expect(writer.append(filledWith(0xff))).rejects.toThrow("not valid UTF-8");
  await writer.discard();
});

test("values of many megabytes are written within the memory limit", async () => {
  const layout = { partitionBy: [], sortBy: ["n"] };
  const writer = await store.backend.write("huge", columnsOf({ n: T.INTEGER, v: T.BYTES }), layout);
  const vector = { type: T.BYTES, data: randomBytes(40_000_000), offsets: Uint32Array.of(0, 40_000_000) };
  const key = { type: T.INTEGER, data: new Uint8Array(4) };
  for (let row = 0; row < 3; row++) await writer.append({ rows: 1, vectors: [key, vector] });
  expect((await writer.finish()).files.map(({ rows }) => rows)).toEqual([1, 1, 1]);
});
