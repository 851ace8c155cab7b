// The endpoint answers in frames, each behind a 32-bit length: whole records, nothing for the end, or, under a negative
// length, the cause of a failure. So a stream that breaks off never passes for a whole one, or leaves half a record.
export const ROWS_PATH = "/rows";
export const CALLER_HEADER = "tierline-caller";
/** The machine's name, then the ids of the processes above smart-connector, with blanks between. */
export const ORIGIN_HEADER = "tierline-origin";
export const VERSION_HEADER = "tierline-version";
export const LENGTH_BYTES = 4;
export const MOST_LOCATION_BYTES = 8 * 1024 * 1024;

export function frameLength(length: number): Buffer {
  const bytes = Buffer.allocUnsafe(LENGTH_BYTES);
  bytes.writeInt32BE(length);
  return bytes;
}
