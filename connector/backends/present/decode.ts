import { createReadStream } from "node:fs";
import { PassThrough, pipeline, Transform } from "node:stream";
import { createGunzip } from "node:zlib";
import { Decompress } from "fzstd";

/** Windows-1252 is what Windows saves as Latin-1: it has the same letters, and adds such signs as the euro. */
const DECODERS: Readonly<Record<string, string>> = { "latin-1": "windows-1252", "utf-16": "utf-16le" };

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

/** A text file's content, uncompressed and in UTF-8. A file that claims UTF-8 is not checked, so that DuckDB names the bad line. */
export async function* readAsUtf8(path: string, encoding = ""): AsyncGenerator<Buffer, void> {
  // The loops below throw the pipeline's errors, so its callback has nothing to do.
  const chunks: AsyncIterable<Buffer> = pipeline(createReadStream(path), decompressor(path), () => {});
  if (!DECODERS[encoding]) return yield* chunks;
  const decoder = new TextDecoder(DECODERS[encoding], { fatal: true });
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  yield Buffer.from(decoder.decode());
}
