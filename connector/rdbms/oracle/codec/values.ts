// Converts values between Oracle and batches. A value is selected as text, and recall binds that same text. Both sides'
// checksums are of that text, so that one comparison proves the decoder, the files and the encoder.
import type { Family } from "../../../../rewrite/oracle/column-types.ts";
import { displayName, quoteName } from "../../../../rewrite/quote.ts";
import { type Column, TEXT } from "../../../../rewrite/types.ts";
import { toOrdinal } from "../../../../rewrite/values.ts";
import { UserError } from "../../../errors.ts";
import type { Batch } from "../../../rows/batch.ts";
import { cellsOf, storedCells } from "../../../rows/cells.ts";
import { type Checksum, ChecksumAccumulator } from "../../../rows/checksum.ts";
import { Misfit } from "../../../rows/misfit.ts";
import { batchOf, type TextRow, textRows } from "../../../rows/text/text-rows.ts";
import type { Cell } from "../session/driver.ts";
import { DATE_MASK, familyOf, plainNumber } from "../session/literals.ts";
import { MOST_LOB_BYTES, TIMESTAMP_BYTES, TIMESTAMP_MASK } from "./fields.ts";
import { floatText } from "./numbers.ts";
import { timestampText } from "./times.ts";

interface Form {
  /** SQL that selects the column. Oracle formats a date itself, because the driver would round it. */
  select(name: string): string;
  /** SQL that turns a bind with the value's text back into the value. */
  bound(bind: string): string;
  /** Oracle's text for the driver's cell; undefined if the cell holds no valid value. */
  read(cell: NonNullable<Cell>): string | undefined;
  /** `decode` turns Oracle's text into canonical text, and `encode` does the reverse. */
  decode(text: string): string;
  encode(canonical: string): string;
}

const same = (text: string) => text;
const AS_IS: Form = { select: same, bound: same, read: String, decode: same, encode: same };

const MOMENT = /^([ -])(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.(\d*?)0*)?( .+)?$/;

function moment(mask: string, convert: string, length?: number, zone = ""): Form {
  return {
    select: (name) => `TO_CHAR(${name}, '${mask}')`,
    bound: (bind) => `${convert}(${bind}, '${mask}')`,
    // Oracle prints a date that was loaded without checks as zeros.
    read: (cell) => (String(cell).startsWith("0000", 1) ? undefined : String(cell).trimEnd()),
    decode(text) {
      const [, sign, clock, fraction, region = zone] = MOMENT.exec(text) ?? [];
      return `${clock}${fraction ? `.${fraction}` : ""}${region}${sign === "-" ? " BC" : ""}`;
    },
    encode: (canonical) => timestampText(canonical).slice(0, length),
  };
}

const float = (convert: string, round: (value: number) => number): Form => ({
  ...AS_IS,
  bound: (bind) => `${convert}(${bind})`,
  read: (cell) => floatText(String(cell)),
  decode: (text) => text.replace("Inf", "Infinity"),
  encode: (canonical) => floatText(String(round(Number(canonical)))),
});

const interval = (convert: string): Form => ({
  ...AS_IS,
  select: (name) => `TO_CHAR(${name})`,
  bound: (bind) => `${convert}(${bind})`,
});

const BYTES: Form = { ...AS_IS, read: (cell) => `\\x${(cell as Buffer).toString("hex")}` };

const FORMS: Readonly<Record<Family, Form>> = {
  number: {
    ...AS_IS,
    bound: (bind) => `TO_NUMBER(${bind})`,
    read: (cell) => plainNumber(String(cell)),
    encode: (canonical) => plainNumber(canonical) ?? canonical,
  },
  binaryFloat: float("TO_BINARY_FLOAT", Math.fround),
  binaryDouble: float("TO_BINARY_DOUBLE", Number),
  date: moment(DATE_MASK, "TO_DATE", " 0000-00-00 00:00:00".length),
  timestamp: moment(TIMESTAMP_MASK, "TO_TIMESTAMP"),
  zoned: moment(`${TIMESTAMP_MASK} TZR TZD`, "TO_TIMESTAMP_TZ"),
  // The session's time zone is UTC, so the text needs no zone.
  localZoned: moment(TIMESTAMP_MASK, "TO_TIMESTAMP", TIMESTAMP_BYTES, "+00"),
  months: interval("TO_YMINTERVAL"),
  days: interval("TO_DSINTERVAL"),
  char: AS_IS,
  varchar: AS_IS,
  clob: AS_IS,
  raw: BYTES,
  blob: BYTES,
};

const formOf = (column: Column): Form => FORMS[familyOf(column)];

export const isLob = (column: Pick<Column, "declared" | "type">): boolean => familyOf(column).endsWith("lob");

export const boundValue = (column: Column, bind: string): string => formOf(column).bound(bind);

/** Selects the columns, then LOB lengths: the driver gives an empty LOB as null, and must not fetch a huge one. */
export function selectList(columns: readonly Column[]): string {
  const length = ({ name }: Column) => `DBMS_LOB.GETLENGTH(${quoteName(name)})`;
  const values = columns.map((column) => {
    const name = quoteName(column.name);
    return isLob(column)
      ? `CASE WHEN ${length(column)} <= ${MOST_LOB_BYTES} THEN ${name} END`
      : formOf(column).select(name);
  });
  return [...values, ...columns.filter(isLob).map(length)].join(", ");
}

const REPLACEMENT = "\uFFFD";

/** Turns the rows of selectList into Oracle's text, and refuses a value that would not come back as it is. */
export function rowReader(columns: readonly Column[], keepReplacements: boolean): (cells: readonly Cell[]) => TextRow {
  const lobs = columns.filter(isLob);
  const readers = columns.map((column, index) => {
    const { read } = formOf(column);
    const lengthAt = isLob(column) ? columns.length + lobs.indexOf(column) : undefined;
    const refuse = (what: string, nextStep = "Correct that row, or leave it hot"): never => {
      throw new UserError(`Column ${displayName(column.name)} holds ${what}`, nextStep);
    };
    return (cells: readonly Cell[]) => {
      let cell = cells[index] ?? null;
      if (lengthAt !== undefined && cells[lengthAt] !== null) {
        cell ??= "";
        if (Math.max(Number(cells[lengthAt]), Buffer.byteLength(cell as string | Buffer)) > MOST_LOB_BYTES) {
          refuse(`a LOB of over ${MOST_LOB_BYTES >> 20} MB, which an external table cannot read back`);
        }
      }
      if (cell === null) return null;
      const text = read(cell) ?? refuse(`${cell}, which is no valid ${column.declared}`);
      if (column.type.kind === "text" && !keepReplacements && (text.includes(REPLACEMENT) || /\p{Cs}/u.test(text))) {
        refuse(
          "U+FFFD, which may stand for bytes that are not valid in the database's character set",
          "Correct that row or, to store U+FFFD, set OFFLOAD_ORACLE_KEEP_REPLACEMENTS=on",
        );
      }
      return text;
    };
  });
  return (cells) => readers.map((read) => read(cells));
}

function fitTest({ type }: Column): ((canonical: string) => boolean) | undefined {
  if (type.kind === "decimal") {
    const form = new RegExp(`^-?(?:0|\\d{0,${type.precision - type.scale}})(?:\\.\\d{0,${type.scale}})?$`);
    return (canonical) => form.test(canonical);
  }
  const ordinal = ["integer", "timestamp", "timestamptz"].includes(type.kind);
  return ordinal ? (canonical) => toOrdinal(type, canonical) !== undefined : undefined;
}

/** `before` is the number of rows read earlier, so that a Misfit can name its row. */
export function decodeRows(columns: readonly Column[], rows: readonly TextRow[], before: number): Batch {
  const decoders = columns.map((column) => {
    const [{ decode }, fits] = [formOf(column), fitTest(column)];
    return (text: string | null | undefined, row: number) => {
      if (typeof text !== "string") return null;
      const canonical = decode(text);
      if (fits?.(canonical) === false) throw new Misfit(column, canonical, before + row);
      return canonical;
    };
  });
  return batchOf(
    columns.map(({ type }) => type),
    rows.map((row, at) => decoders.map((decode, index) => decode(row[index], at))),
  );
}

export function encodeRows(columns: readonly Column[], batch: Batch): TextRow[] {
  const forms = columns.map(formOf);
  return textRows(batch).map((row) => row.map((text, index) => text && (forms[index] as Form).encode(text)));
}

export function addToChecksum(checksum: ChecksumAccumulator, rows: readonly TextRow[]): void {
  const batch = batchOf(rows[0]?.map(() => TEXT) ?? [], rows);
  checksum.add(cellsOf(batch, 0, batch.rows, storedCells), batch.rows);
}

export async function checksumBatches(batches: AsyncIterable<Batch>, columns: readonly Column[]): Promise<Checksum> {
  const checksum = new ChecksumAccumulator(columns);
  for await (const batch of batches) addToChecksum(checksum, encodeRows(columns, batch));
  return checksum.result();
}
