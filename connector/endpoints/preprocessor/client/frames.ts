// The endpoint answers in frames, each behind a 32-bit length. A positive length leads whole records, zero marks the
// end, and a negative one leads an error message. So a broken stream never passes for whole, or leaves half a record.
export const ROWS_PATH = "/rows";
export const CALLER_HEADER = "tierline-caller";
/** This header holds the machine's name and the ids of smart-connector's ancestors, separated by blanks. */
export const ORIGIN_HEADER = "tierline-origin";
export const VERSION_HEADER = "tierline-version";
export const LENGTH_BYTES = 4;
export const MOST_LOCATION_BYTES = 8 * 1024 * 1024;

export function frameLength(length: number): Buffer {
  const bytes = Buffer.allocUnsafe(LENGTH_BYTES);
  bytes.writeInt32BE(length);
  return bytes;
}
