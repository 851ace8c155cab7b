// DuckDB's strict reader refuses mixed line ends and lines of spaces. Its lenient one takes them, but it also drops
// fields and characters without a word. So the strict one reads a copy whose lines all end alike.
import { writeFile } from "node:fs/promises";
import { finished } from "node:stream/promises";
import { type Options, Parser } from "csv-parse";
import type { PresentedSource } from "../../catalog/manifest.ts";
import { UserError } from "../../errors.ts";
import { readAsUtf8 } from "./decode.ts";
import { DELIMITERS } from "./reader.ts";

/** DuckDB's own limit. */
const MAX_RECORD_BYTES = 2_000_000;

/** csv-parse only finds where records end. It lets every fault through, for DuckDB to refuse with the line's number. */
const LENIENT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  bom: true,
  ltrim: true,
  relax_quotes: true,
  relax_column_count: true,
  skip_records_with_error: true,
};

/** Collects the byte at which each record ends. `on_record` would tell that too, but made parsing 1.6 times as slow. */
class RecordEnds extends Parser {
  readonly ends: number[] = [];

  override push(record: unknown): boolean {
    return record === null ? super.push(null) : this.ends.push(this.info.bytes) > 0;
  }
}

/**
 * A file's records from a byte on, in batches. Each is its own bytes as Latin-1 text, line end included, since parsed
 * fields no longer tell `""` from NULL, and csv-parse's `raw` keeps only the first byte of a delimiter.
 */
async function* recordsOf({ options }: PresentedSource, path: string, delimiter: string[], from = 0) {
  const parser = new RecordEnds({ ...LENIENT, delimiter }).resume();
  let [unread, start, toSkip] = ["", 0, from];
  const takeRecord = (end: number) => {
    const record = unread.slice(0, end - start);
    [unread, start] = [unread.slice(record.length), end];
    return record;
  };
  for await (const chunk of readAsUtf8(path, options.encoding)) {
    const bytes = chunk.subarray(toSkip);
    toSkip -= chunk.length - bytes.length;
    unread += bytes.toString("latin1");
    await new Promise((resolve) => parser.write(bytes, resolve));
    yield parser.ends.splice(0).map(takeRecord);
    if (unread.length <= MAX_RECORD_BYTES) continue;
    throw new UserError(
      `${path} has a record of over 2 MB, which starts ${JSON.stringify(unread.slice(0, 80))}`,
      "Check that its quotes are closed",
    );
  }
  await finished(parser.end());
  yield [...parser.ends.map(takeRecord), unread].filter(Boolean);
}

const isBlank = (record: string) => /^(\xef\xbb\xbf)?[ \t\r\n]*$/.test(record);
const withLineFeed = (record: string) => (isBlank(record) ? "\n" : `${record.replace(/\r?\n$|\r$/, "")}\n`);

/** The first record that is neither skipped nor blank, without its quoted text, and the records above it. */
async function findHeader(source: PresentedSource, path: string): Promise<{ header: string; above: string[] }> {
  const { delimiter, "skip-rows": skipped = 0 } = source.options;
  const above: string[] = [];
  for await (const records of recordsOf(source, path, delimiter ? [delimiter] : DELIMITERS)) {
    for (const record of records) {
      if (above.length >= Number(skipped) && !isBlank(record))
        return { header: record.replace(/"[^"]*"/g, '""'), above };
      above.push(record);
    }
  }
  return { header: "", above };
}

/** The delimiters that a header holds, the most frequent first, and whether a space follows every one of them. */
function dialectOf(header: string): { held: string[]; isSpaced: boolean } {
  const after = (delimiter: string) => header.split(delimiter).slice(1);
  const held = DELIMITERS.filter((one) => header.includes(one)).sort((a, b) => after(b).length - after(a).length);
  return { held, isSpaced: held.length > 0 && held.flatMap(after).every((text) => text.startsWith(" ")) };
}

export interface UniformCopy {
  /** The file that DuckDB reads. Messages name the user's own. */
  readonly copy: string;
  /** Where it is absent, DuckDB detects it. */
  readonly delimiter: string | undefined;
  /**
   * The number of lines above the header. Left to itself, DuckDB would pass over the header `a;b` to split `1,5;2,5` at
   * its commas. Given too few, it reads a header that follows a blank line as a row too.
   */
  readonly skip: string | undefined;
  /** Whether the spaces after delimiters were dropped. */
  readonly isSpaced: boolean;
}

/**
 * Copies a CSV file as UTF-8, with LF after each record, lines of spaces emptied, and no spaces after the delimiter
 * where the header has one after each. Quoted text stays as it is.
 */
export async function writeUniformCopy(source: PresentedSource, path: string, copy: string): Promise<UniformCopy> {
  const given = source.options.delimiter;
  const { header, above } = await findHeader(source, path);
  const { held, isSpaced } = given ? { held: [given], isSpaced: false } : dialectOf(header);
  const delimiters = isSpaced ? held.slice(0, 1) : held.length > 0 ? held : DELIMITERS;
  // DuckDB's two-character delimiter would not do, because rows have more spaces than the header, or none.
  const spacing =
    isSpaced && new RegExp(`((?:^(?:\xef\xbb\xbf)? ?|(?<=[${held[0]}] *))(?:"[^"]*")+)|([${held[0]}]) +`, "g");
  async function* lines() {
    yield above.map(withLineFeed).join("");
    // csv-parse is slow on each record whose length differs from the first one's, so it starts at the header.
    for await (const records of recordsOf(source, path, delimiters, above.join("").length))
      yield records.map((record) => withLineFeed(spacing ? record.replace(spacing, "$1$2") : record)).join("");
  }
  await writeFile(copy, lines(), "latin1");
  // Among several delimiters, DuckDB must not choose another than the one whose spaces were dropped.
  const delimiter = given ?? (isSpaced && held.length > 1 ? held[0] : undefined);
  return { copy, delimiter, skip: String(above.length), isSpaced };
}
