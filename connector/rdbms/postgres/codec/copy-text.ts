import type { RowFormat } from "../../../rows/format.ts";
import { delimitedRows } from "../../../rows/text/delimited.ts";

/** The letter that follows a backslash, for each byte that needs one. */
const ESCAPES = new Uint8Array(256);
for (const [raw, letter] of Object.entries({ "\\": "\\", "\t": "t", "\n": "n", "\r": "r" })) {
  ESCAPES[raw.charCodeAt(0)] = letter.charCodeAt(0);
}

/** COPY's default format, in which PostgreSQL reads a verbatim value as its column's own type. */
export const COPY_TEXT: RowFormat = {
  rows: delimitedRows("\t", "\\N", (source, start, length, out, at) => {
    let end = at;
    for (let index = start; index < start + length; index++) {
      const byte = source.getUint8(index);
      const letter = ESCAPES[byte] as number;
      if (letter !== 0) out.setUint8(end++, 0x5c);
      out.setUint8(end++, letter || byte);
    }
    return end;
  }),
};
