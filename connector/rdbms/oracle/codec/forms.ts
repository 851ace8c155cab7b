import type { Family } from "../../../../rewrite/oracle/column-types.ts";
import type { Vector } from "../../../rows/batch.ts";
import { bytesAt, claimSpace, copyBytes, isNull, storedCells, type ValueForm } from "../../../rows/cells.ts";
import { writeAscii } from "../../../rows/text/digits.ts";
import { textForm } from "../../../rows/text/form.ts";
import { type Field, TIMESTAMP_BYTES } from "./fields.ts";
import { floatText, numberCells, writeNumberText } from "./numbers.ts";
import { dateCells, timestampText, writeDateText } from "./times.ts";

/** Rewrites a value's canonical text in Oracle's form, and returns where the output ends. */
type Respelling = (source: DataView, start: number, length: number, out: DataView, at: number) => number;

/** More bytes than any number, date or timestamp takes in Oracle's form. */
const MOST_RESPELT_BYTES = 96;

const respelt =
  (respell: Respelling): ValueForm =>
  (vector, cells, from, to) => {
    textForm(vector, cells, from, to);
    const { view: source, starts, lengths } = cells;
    let at = claimSpace(cells, MOST_RESPELT_BYTES * (to - from));
    for (let row = from; row < to; row++) {
      if (isNull(vector.validity, row)) continue;
      const end = respell(source, starts[row] as number, lengths[row] as number, cells.view, at);
      starts[row] = at;
      lengths[row] = end - at;
      at = end;
    }
  };

const byString =
  (write: (text: string, out: DataView, at: number) => number): Respelling =>
  (source, start, length, out, at) =>
    write(bytesAt(source, start, length).toString("latin1"), out, at);

const anyTimestamp = byString((text, out, at) => writeAscii(timestampText(text), out, at));

const WHOLE_SECOND_BYTES = "0000-00-00 00:00:00".length;
const FRACTION = ".000000000";

// For the years 1 to 9999, canonical text only needs a blank for the sign and a fraction padded with zeros.
// Rows of six numbers and a timestamp take four times as long to encode with anyTimestamp.
const plainTimestamp: Respelling = (source, start, length, out, at) => {
  const plain = source.getUint8(start + 4) === 0x2d && source.getUint8(start + length - 1) <= 0x39;
  if (!plain) return anyTimestamp(source, start, length, out, at);
  out.setUint8(at, 0x20);
  writeAscii(FRACTION, out, at + 1 + WHOLE_SECOND_BYTES);
  copyBytes(source, start, length, out, at + 1);
  return at + TIMESTAMP_BYTES;
};

const FLOAT = respelt(byString((text, out, at) => writeAscii(floatText(text), out, at)));

const FORMS: Readonly<Partial<Record<Family, ValueForm>>> = {
  number: numberCells,
  date: dateCells,
  timestamp: respelt(plainTimestamp),
  zoned: respelt(anyTimestamp),
  localZoned: respelt(anyTimestamp),
  binaryFloat: FLOAT,
  binaryDouble: FLOAT,
  raw: storedCells,
  blob: storedCells,
};

const VERBATIM_FORMS: typeof FORMS = {
  ...FORMS,
  number: respelt(byString(writeNumberText)),
  date: respelt(byString(writeDateText)),
};

/** How to write a field's values, without the length or the blanks that frame them. */
export const formOf = ({ type }: Field, vector: Vector): ValueForm =>
  (vector.type.kind === "verbatim" ? VERBATIM_FORMS : FORMS)[type.family] ?? textForm;
