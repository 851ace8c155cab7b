import type { LocationFile } from "../../../requests/location.ts";
import { frameLength } from "./frames.ts";

function peek(location: Buffer): Partial<LocationFile> {
  try {
    return JSON.parse(new TextDecoder().decode(location)) ?? {};
  } catch {
    return {};
  }
}

export const isExternalTable = (location: Buffer): boolean => peek(location).external !== undefined;

/**
 * Bytes that no reader can take for a row or for the end. PostgreSQL looks at a program's exit code only when it closes
 * the scan, so without them a cursor would first report the end of the rows.
 */
export function failureRecord(location: Buffer, cause: string): Buffer {
  const { format = "csv", columns = [], runLengths } = peek(location);
  if (format === "csv") return Buffer.from(`"${cause.replaceAll('"', "'")}`);
  // An Oracle record starts with its length in digits, so the reader fails on this many other characters.
  if (format === "oracle") return Buffer.from(`######## ${cause}`);
  const count = Buffer.alloc(2);
  // The field count is one that the reader must refuse: a field too many for file_fdw, and otherwise -2.
  count.writeInt16BE(format === "file_fdw" ? 1 + columns.length + (runLengths ? 1 : 0) : -2);
  const text = Buffer.from(cause);
  return Buffer.concat([count, frameLength(text.length), text]);
}
