// DuckDB's strict reader refuses mixed line ends and lines of spaces. Its lenient one takes them, but it also drops
// fields and characters without a word. So the strict one reads a copy whose lines all end alike.
import { createReadStream, createWriteStream } from "node:fs";
import { PassThrough, Transform } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { Decompress } from "fzstd";
import type { PresentedSource } from "../../catalog/manifest.ts";
import { UserError } from "../../errors.ts";

export const DELIMITERS = /[,;\t|]/;

export const delimitersIn = (line: string): string[] => [...new Set(line.match(new RegExp(DELIMITERS, "g")))];

/** DuckDB's own limit. */
const MAX_RECORD_LENGTH = 2_000_000;

function decompressor(path: string): Transform {
  if (/\.gz$/i.test(path)) return createGunzip();
  if (!/\.zst$/i.test(path)) return new PassThrough();
  const zstd = new Decompress((bytes) => stream.push(Buffer.from(bytes)));
  const feed = async (bytes: Uint8Array, isLast: boolean) => zstd.push(bytes, isLast);
  const stream: Transform = new Transform({
    transform: (bytes, _, done) => void feed(bytes, false).then(() => done(), done),
    flush: (done) => void feed(new Uint8Array(), true).then(() => done(), done),
  });
  return stream;
}

/** Windows-1252 is what Windows saves as Latin-1: it has the same letters, and adds such signs as the euro. */
const DECODERS: Readonly<Record<string, string>> = { "latin-1": "windows-1252", "utf-16": "utf-16le" };

async function* inUtf8(chunks: AsyncIterable<Buffer>, { options }: PresentedSource) {
  const label = DECODERS[options.encoding ?? ""];
  if (!label) return yield* chunks;
  const decoder = new TextDecoder(label, { fatal: true });
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  yield Buffer.from(decoder.decode());
}

/** The separators that a file may use, as a pattern: the one given, or else those that its header holds. */
function separatorsOf({ options }: PresentedSource, start: string): string {
  const { delimiter, "skip-rows": skipped } = options;
  if (delimiter)
    return Buffer.from(delimiter)
      .toString("latin1")
      .replace(/[^\w\s]/g, "\\$&");
  const header =
    start
      .split(/\r\n?|\n/)
      .slice(Number(skipped ?? 0))
      .find((line) => line.trim()) ?? "";
  const held = delimitersIn(header);
  return held.length > 0 ? `[${held.join("")}]` : DELIMITERS.source;
}

/** A quote counts only at the start of a field, which DuckDB lets one space precede. */
function patternsFor(separator: string, dropsSpaces: boolean) {
  const fieldStart = String.raw`(?:^(?:\xef\xbb\xbf)?|[\r\n]|${separator}) ${dropsSpaces ? "*" : "?"}`;
  const quoted = `"(?<=${fieldStart}")[^"]*(?:""[^"]*)*"(?!")`;
  const plain = String.raw`[^"\r\n]*`;
  return {
    /** Captures a record without its line end. A CR that ends the text may yet be followed by LF. */
    record: new RegExp(String.raw`(${plain}(?:(?:${quoted}|"(?<!${fieldStart}"))${plain})*)(?:\r?\n|\r(?!$))`, "y"),
    /** Matches the spaces after a separator, and captures what is to stay. */
    spacing: new RegExp(`(${quoted})|(${separator}) +`, "g"),
  };
}

export interface LineCopy {
  readonly source: PresentedSource;
  readonly path: string;
  readonly copy: string;
  /** The spaces after each separator are left out. */
  readonly dropsSpaces?: boolean;
}

/** Works on bytes, as Latin-1 text, which leaves it to DuckDB to name a line that is not UTF-8. */
async function* uniformLines(chunks: AsyncIterable<Buffer>, { source, path, dropsSpaces = false }: LineCopy) {
  let patterns: ReturnType<typeof patternsFor> | undefined;
  const line = (text = "") => {
    if (/^[ \t]*$/.test(text)) return "\n";
    return `${dropsSpaces && patterns ? text.replace(patterns.spacing, "$1$2") : text}\n`;
  };
  let rest = "";
  for await (const chunk of chunks) {
    const text = rest + chunk.toString("latin1");
    patterns ??= patternsFor(separatorsOf(source, text), dropsSpaces);
    const { record } = patterns;
    let [lines, end] = ["", 0];
    for (let found = record.exec(text); found; found = record.exec(text)) {
      lines += line(found[1]);
      end = record.lastIndex;
    }
    yield lines;
    rest = text.slice(end);
    if (rest.length <= MAX_RECORD_LENGTH) continue;
    throw new UserError(
      `${path} has a record of over 2 MB, which starts ${JSON.stringify(rest.slice(0, 80))}`,
      "Check that its quotes are closed",
    );
  }
  if (rest) yield line(rest.replace(/\r$/, ""));
}

/** Copies a CSV file as UTF-8, with LF after each record and with lines of spaces emptied. Quoted text stays as it is. */
export async function copyWithUniformLines(request: LineCopy): Promise<void> {
  const { source, path, copy } = request;
  await pipeline(
    createReadStream(path),
    decompressor(path),
    (chunks) => inUtf8(chunks, source),
    (chunks) => uniformLines(chunks, request),
    createWriteStream(copy, { encoding: "latin1" }),
  );
}
