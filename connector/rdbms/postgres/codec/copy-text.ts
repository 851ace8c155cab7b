import type { RowFormat } from "../../../rows/format.ts";
import { delimitedRows } from "../../../rows/text/delimited.ts";

/** The letter that follows a backslash, for each byte that needs one. */
const ESCAPES = new Uint8Array(256);
for (const [raw, letter] of Object.entries({ "\\": "\\", "\t": "t", "\n": "n", "\r": "r" })) {
  ESCAPES[raw.charCodeAt(0)] = letter.charCodeAt(0);
}

/** Whether any of four bytes is a backslash or below 14. Subtracting from each byte sets its top bit if it was smaller. */
const mayNeedEscape = (word: number): boolean =>
  (((word - 0x0e0e_0e0e) | ((word ^ 0x5c5c_5c5c) - 0x0101_0101)) & ~word & 0x8080_8080) !== 0;

/** COPY's default format, in which PostgreSQL reads a verbatim value as its column's own type. */
export const COPY_TEXT: RowFormat = {
  rows: delimitedRows("\t", "\\N", (source, start, length, out, at) => {
    const stop = start + length;
    let end = at;
    for (let index = start; index < stop; index++) {
      for (; index + 4 < stop; index += 4, end += 4) {
        const word = source.getInt32(index, true);
        if (mayNeedEscape(word)) break;
        out.setInt32(end, word, true);
      }
      const byte = source.getUint8(index);
      const letter = ESCAPES[byte] as number;
      if (letter !== 0) out.setUint8(end++, 0x5c);
      out.setUint8(end++, letter || byte);
    }
    return end;
  }),
};
