import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import { serializeTCompactProtocol } from "hyparquet-writer/src/thrift.js";

/**
 * The bytes of a Parquet file with a column `v`, two rows to a row group. `forge` may change each of its chunks'
 * metadata, and the column's schema, before the footer is written.
 */
export function parquetFile(element, values, forge = (..._) => {}, options = {}) {
  const writer = new ByteWriter();
  const column = { name: "v", repetition_type: "OPTIONAL", ...element };
  const file = new ParquetWriter({ writer, schema: [{ name: "root", num_children: 1 }, column], ...options });
  file.write({ columnData: [{ name: "v", data: values }], rowGroupSize: 2 });
  for (const [index, { columns }] of file.row_groups.entries()) forge(columns[0].meta_data, index, column);
  file.finish();
  return Buffer.from(writer.getBuffer());
}

/** Each value is a Julian day and the nanoseconds into it. */
export function int96File(values, options = {}) {
  const stored = values.map((value) => {
    if (!value) return null;
    const bytes = Buffer.alloc(12);
    bytes.writeBigInt64LE(value[1]);
    bytes.writeInt32LE(value[0], 8);
    return new Uint8Array(bytes);
  });
  const asInt96 = (chunk, _, column) => {
    Object.assign(column, { type: "INT96", type_length: undefined });
    Object.assign(chunk, { type: "INT96", statistics: undefined });
  };
  return parquetFile({ type: "FIXED_LEN_BYTE_ARRAY", type_length: 12 }, stored, asInt96, options);
}

/** The same file, whose footer in plaintext says that its columns are encrypted with AES-GCM. */
export function withEncryptionAlgorithm(file) {
  const start = file.length - 8 - file.readUInt32LE(file.length - 8);
  const footer = deserializeTCompactProtocol({ view: new DataView(new Uint8Array(file).buffer), offset: start });
  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, { ...footer, field_8: { field_1: { field_2: new Uint8Array([0xff, 0xfe]) } } });
  writer.appendUint32(writer.offset);
  return Buffer.concat([file.subarray(0, start), Buffer.from(writer.getBuffer()), Buffer.from("PAR1")]);
}
