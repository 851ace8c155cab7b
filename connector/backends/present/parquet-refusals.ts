// The Parquet files that DuckDB cannot read, or would misread without a word.
import { asyncBufferFromFile } from "hyparquet";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { quoteName, quoteText } from "../../../rewrite/quote.ts";
import { MAX_DECIMAL_DIGITS } from "../../../rewrite/types.ts";
import { UserError } from "../../errors.ts";
import { literalPath, readParquet } from "../duckdb/relation.ts";
import { refuseAlteredTimestamps } from "./parquet-nanoseconds.ts";
import { withoutStatistics } from "./parquet-statistics.ts";
import type { Input } from "./reader.ts";

const CODECS = ["UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "BROTLI", "LZ4_RAW"];
/** A file ends with its footer's length and a mark of four letters. */
const TRAILER_BYTES = 8;
/** The field of Parquet's FileMetaData that names an encryption algorithm. */
const ENCRYPTION_ALGORITHM = "field_8";
const FIRST_GREGORIAN_DAY = "1582-10-15";

/** DuckDB cannot describe an encrypted file of either kind: an encrypted footer has a mark of its own, and a plaintext one names an algorithm. */
async function isEncrypted(path: string): Promise<boolean> {
  const file = await asyncBufferFromFile(path);
  const footerEnd = file.byteLength - TRAILER_BYTES;
  if (footerEnd < 0) return false;
  const trailer = Buffer.from(await file.slice(footerEnd));
  const [footerStart, mark] = [footerEnd - trailer.readUInt32LE(), trailer.toString("latin1", 4)];
  if (mark !== "PAR1" || footerStart < 0) return mark === "PARE";
  const view = new DataView(await file.slice(footerStart, footerEnd));
  return ENCRYPTION_ALGORITHM in deserializeTCompactProtocol({ view, offset: 0 });
}

async function refuseEncryption(_: Input, path: string): Promise<void> {
  if (!(await isEncrypted(path))) return;
  throw new UserError(
    `${path} is encrypted, and Tierline takes no Parquet keys`,
    "Write a decrypted copy with a program that has the keys, and present that",
  );
}

async function refuseCodecs({ database }: Input, path: string): Promise<void> {
  const [[codec] = []] = await database.rows(`
    SELECT compression FROM parquet_metadata(${literalPath(path)})
    WHERE compression NOT IN (${CODECS.map(quoteText)}) AND num_values > 0 LIMIT 1`);
  if (!codec) return;
  throw new UserError(
    `${path} is compressed with ${codec === "LZ4" ? "the deprecated LZ4 codec" : codec}, which is not supported`,
    `Write it again with one of: ${CODECS.join(", ")}`,
  );
}

/** DuckDB rounds wide decimals and nanoseconds as it reads them, so only the schema can tell which columns to doubt. */
async function refuseRounding(input: Input, path: string): Promise<void> {
  const schema = `parquet_schema(${literalPath(path)})`;
  const [[wide, hasNanoseconds] = []] = await input.database.rows(`
    SELECT min(name) FILTER (precision > ${MAX_DECIMAL_DIGITS}),
      bool_or(type = 'INT96' OR logical_type LIKE 'Timestamp%isAdjustedToUTC=1%NanoSeconds%')::VARCHAR
    FROM ${schema}`);
  if (typeof wide === "string") {
    throw new UserError(
      `Column ${quoteName(wide)} of ${path} has over ${MAX_DECIMAL_DIGITS} digits, and would be rounded`,
      "Write it as text",
    );
  }
  if (hasNanoseconds === "true") await refuseAlteredTimestamps(input, path);
}

/** Spark 2, and later ones in legacy mode, count early days by the Julian calendar, and they would read as other dates. */
async function refuseJulianDates({ database }: Input, path: string): Promise<void> {
  const pairs = await database.rows(`
    SELECT key::VARCHAR, left(value::VARCHAR, 20) FROM parquet_kv_metadata(${literalPath(path)})
    WHERE starts_with(key::VARCHAR, 'org.apache.spark.')`);
  if (pairs.length === 0) return;
  const spark = new Map(pairs.map(([key, value]) => [key?.replace("org.apache.spark.", ""), value]));
  // Spark's oldest releases do not record their version.
  const version = Number.parseFloat(spark.get("version") ?? "0");
  const julianInt96 = version < 3.1 || spark.has("legacyINT96");
  const julianOthers = version < 3 || spark.has("legacyDateTime");
  const columns = await database.rows(`
    SELECT column_name FROM (DESCRIBE FROM ${readParquet([path])})
    JOIN parquet_schema(${literalPath(path)}) ON name = column_name
    WHERE regexp_full_match(column_type, 'DATE|TIMESTAMP[A-Z_ ]*') AND if(type = 'INT96', ${julianInt96}, ${julianOthers})`);
  for (const [name] of columns) {
    const column = quoteName(name ?? "");
    const early = `CAST(${withoutStatistics(column)} AS DATE) < DATE '${FIRST_GREGORIAN_DAY}'`;
    if ((await database.rows(`SELECT 'found' FROM ${readParquet([path])} WHERE ${early} LIMIT 1`)).length === 0)
      continue;
    throw new UserError(
      `Column ${column} of ${path} holds a day before ${FIRST_GREGORIAN_DAY}, which Spark wrote in the Julian calendar`,
      "Write it again with Spark 3.2 or later, with spark.sql.parquet.datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED",
    );
  }
}

export async function refuseUnreadable(input: Input, path: string): Promise<void> {
  for (const refuse of [refuseEncryption, refuseCodecs, refuseRounding, refuseJulianDates]) await refuse(input, path);
}
