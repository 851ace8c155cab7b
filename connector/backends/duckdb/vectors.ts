// Converts between DuckDB's vectors and a Batch's. Fixed-width values lie alike in both. A DuckDB string takes 16 bytes:
// its length, then either the bytes themselves or their first four and a pointer.
import duckdb from "@duckdb/node-bindings";
import type { SqlType } from "../../../rewrite/types.ts";
import { type Vector, widthOf } from "../../rows/batch.ts";
import { isNull } from "../../rows/cells.ts";

export const STRING_BYTES = 16;
const MAX_INLINE_BYTES = 12;
const PREFIX_BYTES = 4;
const PAGE_BYTES = 4096;
/** Below this length, a loop copies faster than a call. */
const SHORT_COPY = 48;

function copy(source: Uint8Array, from: number, length: number, target: Uint8Array, to: number): void {
  if (length > SHORT_COPY) target.set(source.subarray(from, from + length), to);
  else for (let at = 0; at < length; at++) target[to + at] = source[from + at] as number;
}

const pagePointer = new Uint32Array(2);

/**
 * Following a pointer is a native call, and neighbouring strings share a page of memory. So whole pages are read, once
 * each: a page that holds one valid byte can be read throughout. Strings that lie end to end are read as one.
 */
function readStrings(strings: Uint8Array, validity: Uint8Array | undefined, rows: number) {
  const words = new Uint32Array(strings.buffer, strings.byteOffset, rows * 4);
  const offsets = new Uint32Array(rows + 1);
  let total = 0;
  for (let row = 0; row < rows; row++) {
    if (!isNull(validity, row)) total += words[row * 4] as number;
    offsets[row + 1] = total;
  }
  const data: Uint8Array = Buffer.allocUnsafeSlow(total);
  const pages = new Map<number, Uint8Array>();
  let [page, pageAddress] = [data, -1];
  for (let row = 0; row < rows; row++) {
    const to = offsets[row] as number;
    let length = (offsets[row + 1] as number) - to;
    if (length <= MAX_INLINE_BYTES) {
      copy(strings, row * STRING_BYTES + 4, length, data, to);
      continue;
    }
    const low = words[row * 4 + 2] as number;
    const high = words[row * 4 + 3] as number;
    const pointerAt = strings.byteOffset + row * STRING_BYTES + 8;
    for (; row + 1 < rows; row++) {
      const next = (offsets[row + 2] as number) - (offsets[row + 1] as number);
      const adjoins = next > MAX_INLINE_BYTES && words[row * 4 + 6] === low + length && words[row * 4 + 7] === high;
      if (next > 0 && !adjoins) break;
      length += next;
    }
    const from = low % PAGE_BYTES;
    if (from + length > PAGE_BYTES) {
      data.set(duckdb.get_data_from_pointer(strings.buffer as ArrayBuffer, pointerAt, length), to);
      continue;
    }
    const address = high * 2 ** 20 + (low >>> 12);
    if (address !== pageAddress) {
      pagePointer[0] = low - from;
      pagePointer[1] = high;
      page = pages.get(address) ?? duckdb.get_data_from_pointer(pagePointer.buffer, 0, PAGE_BYTES);
      pageAddress = address;
      pages.set(address, page);
    }
    copy(page, from, length, data, to);
  }
  return { data, offsets };
}

/** The result is a copy, so it outlives the chunk. */
export function readVector(chunk: duckdb.DataChunk, index: number, type: SqlType, rows: number): Vector {
  const vector = duckdb.data_chunk_get_vector(chunk, index);
  const validity = duckdb.vector_get_validity(vector, Math.ceil(rows / 64) * 8) ?? undefined;
  const width = widthOf(type);
  const data = duckdb.vector_get_data(vector, rows * (width ?? STRING_BYTES));
  return width ? { type, data, validity } : { type, validity, ...readStrings(data, validity, rows) };
}

function writeBytes(target: duckdb.Vector, bytes: Uint8Array, length: number): void {
  duckdb.copy_data_to_vector(target, 0, bytes.buffer as ArrayBuffer, bytes.byteOffset, length);
}

/** Gives the vector a copy of all the strings in one call, as its first value, and says where that copy lies. */
function storeStrings(target: duckdb.Vector, bytes: Uint8Array): readonly [low: number, high: number] {
  duckdb.vector_assign_string_element_len(target, 0, bytes);
  const stored = Buffer.from(duckdb.vector_get_data(target, STRING_BYTES));
  if (stored.readUInt32LE(0) !== bytes.length) throw new Error("A text value is not valid UTF-8");
  return [stored.readUInt32LE(8), stored.readUInt32LE(12)];
}

function writeStrings(target: duckdb.Vector, { data, validity }: Vector, offsets: Uint32Array, rows: number): void {
  const words = new Uint32Array(rows * 4);
  const strings = new Uint8Array(words.buffer);
  // DuckDB leaves the first value as it is if it refuses the bytes, so that value is cleared for storeStrings to tell.
  writeBytes(target, strings, STRING_BYTES);
  let address: readonly [number, number] | undefined;
  for (let row = 0; row < rows; row++) {
    if (isNull(validity, row)) continue;
    const from = offsets[row] as number;
    const length = (offsets[row + 1] as number) - from;
    words[row * 4] = length;
    copy(data, from, length > MAX_INLINE_BYTES ? PREFIX_BYTES : length, strings, row * STRING_BYTES + 4);
    if (length <= MAX_INLINE_BYTES) continue;
    address ??= storeStrings(target, data.subarray(0, offsets[rows]));
    const low = address[0] + from;
    words[row * 4 + 2] = low;
    words[row * 4 + 3] = low < 2 ** 32 ? address[1] : address[1] + 1;
  }
  writeBytes(target, strings, strings.length);
}

export function writeVector(chunk: duckdb.DataChunk, index: number, vector: Vector, rows: number): void {
  const target = duckdb.data_chunk_get_vector(chunk, index);
  const { type, data, validity, offsets } = vector;
  if (validity) {
    duckdb.vector_ensure_validity_writable(target);
    const bytes = Math.ceil(rows / 8);
    duckdb.copy_data_to_vector_validity(target, 0, validity.buffer as ArrayBuffer, validity.byteOffset, bytes);
  }
  if (offsets) writeStrings(target, vector, offsets, rows);
  else writeBytes(target, data, rows * (widthOf(type) ?? 0));
}
