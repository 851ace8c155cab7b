// DuckDB cuts INT96 timestamps, and nanosecond timestamps with a zone, to microseconds as it reads them, and it lets a
// far INT96 overflow. No query could notice either, so another reader looks at the values as they are stored.
import { setImmediate } from "node:timers/promises";
import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type ColumnMetaData,
  parquetMetadataAsync,
  type SchemaElement,
} from "hyparquet";
import { parquetHeader, readPage } from "hyparquet/src/column.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { getSchemaPath } from "hyparquet/src/schema.js";
import { compressors } from "hyparquet-compressors";
import { quoteName } from "../../../rewrite/quote.ts";
import { UserError } from "../../errors.ts";
import type { Input } from "./reader.ts";

const JULIAN_DAY_OF_1970 = 2_440_588;
const LAST_JULIAN_DAY = JULIAN_DAY_OF_1970 + 106_751_990;
const NANOSECONDS_PER_DAY = 86_400_000_000_000n;
const INT96_BYTES = 12;

/** An INT96's bytes, or the nanoseconds since 1970. */
type Stored = Uint8Array | bigint;

const countsNanoseconds = ({ type, logical_type: logical }: SchemaElement) =>
  type === "INT96" || (logical?.type === "TIMESTAMP" && logical.unit === "NANOS" && logical.isAdjustedToUTC);

/** The values of a column chunk, a page at a time, so that other work can run between pages. */
async function* pagesOf(file: AsyncBuffer, schema: SchemaElement[], chunk: ColumnMetaData) {
  const schemaPath = getSchemaPath(schema, chunk.path_in_schema);
  const type = chunk.type === "INT96" ? "FIXED_LEN_BYTE_ARRAY" : chunk.type;
  const element = { name: "", type, type_length: INT96_BYTES };
  const { path_in_schema: pathInSchema, codec } = chunk;
  const decoder = { pathInSchema, schemaPath, type, element, codec, compressors, parsers: DEFAULT_PARSERS };
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const reader = {
    view: new DataView(await file.slice(start, start + Number(chunk.total_compressed_size))),
    offset: 0,
  };
  for (let left = Number(chunk.num_values); left > 0; await setImmediate()) {
    const header = parquetHeader(reader);
    const page = header.data_page_header ?? header.data_page_header_v2;
    left -= page?.num_values ?? 0;
    // Such a page only points to values that the dictionary's page has given.
    if (page?.encoding.endsWith("_DICTIONARY")) reader.offset += header.compressed_page_size;
    else yield (readPage(reader, header, decoder, undefined, 0).data ?? []) as Iterable<Stored | null | undefined>;
  }
}

function decode(stored: Stored): { nanoseconds: bigint; day?: number } {
  if (typeof stored === "bigint") return { nanoseconds: stored };
  const view = new DataView(stored.buffer, stored.byteOffset, INT96_BYTES);
  const day = view.getInt32(8, true);
  return { day, nanoseconds: BigInt(day - JULIAN_DAY_OF_1970) * NANOSECONDS_PER_DAY + view.getBigInt64(0, true) };
}

/** Spark's own sum overflows for the last years that it can write, and wrapping it again gives the value meant. */
async function timestampText({ database }: Input, nanoseconds: bigint): Promise<string> {
  const rest = ((nanoseconds % 1000n) + 1000n) % 1000n;
  const microseconds = BigInt.asIntN(64, (nanoseconds - rest) / 1000n);
  const [[text] = []] = await database.rows(`SELECT CAST(make_timestamp(${microseconds}) AS VARCHAR)`);
  return rest === 0n ? `${text}` : `${text} and ${rest} ns`;
}

/** Fails on the first timestamp that DuckDB would read as another. */
export async function refuseAlteredTimestamps(input: Input, path: string): Promise<void> {
  const truncates = input.source.options["truncate-nanoseconds"];
  const file = await asyncBufferFromFile(path);
  const { schema, row_groups } = await parquetMetadataAsync(file, { geoparquet: false });
  for (const { meta_data: chunk } of row_groups.flatMap(({ columns }) => columns)) {
    const leaf = chunk && getSchemaPath(schema, chunk.path_in_schema).at(-1);
    if (!leaf || !countsNanoseconds(leaf.element)) continue;
    const column = `Column ${quoteName(chunk.path_in_schema[0] ?? "")} of ${path}`;
    for await (const page of pagesOf(file, schema, chunk)) {
      for (const stored of page) {
        if (stored === null || stored === undefined) continue;
        const { nanoseconds, day = 0 } = decode(stored);
        if (day < 0 || day > LAST_JULIAN_DAY) {
          const value = day < 0 ? await timestampText(input, nanoseconds) : `the Julian day ${day}`;
          throw new UserError(
            `${column} holds ${value}, which is too far off to be read from INT96`,
            "Mend the value, or write the column in microseconds (Spark: spark.sql.parquet.outputTimestampType=TIMESTAMP_MICROS)",
          );
        }
        if (truncates || nanoseconds % 1000n === 0n) continue;
        throw new UserError(
          `${column} holds ${await timestampText(input, nanoseconds)}, which can be read only to the microsecond`,
          "Present it with --truncate-nanoseconds to accept that",
        );
      }
    }
  }
}
