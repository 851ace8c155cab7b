import type { SqlType } from "../../../rewrite/types.ts";
import { parseDecimal, toOrdinal } from "../../../rewrite/values.ts";
import { type Batch, type Vector, widthOf } from "../batch.ts";
import { viewOf } from "../byte-sink.ts";
import { bytesAt, cellsOf, NULL_LENGTH } from "../cells.ts";
import { storeInteger } from "../integers.ts";
import { validityOf } from "../vectors.ts";
import { textForm } from "./form.ts";

export type TextRow = (string | null)[];

/** Each row in canonical text, once whatever its run length. It makes a string of each value, so it suits small results. */
export function textRows(batch: Batch): TextRow[] {
  const columns = cellsOf(batch, 0, batch.rows, textForm);
  return Array.from({ length: batch.rows }, (_, row) =>
    columns.map(({ view, starts, lengths }) =>
      lengths[row] === NULL_LENGTH ? null : bytesAt(view, starts[row] as number, lengths[row] as number).toString(),
    ),
  );
}

function storeText(type: SqlType, text: string, data: DataView, row: number, width: number): void {
  if (type.kind === "boolean") data.setUint8(row, text.startsWith("t") ? 1 : 0);
  else if (type.kind === "float") data[type.bits === 32 ? "setFloat32" : "setFloat64"](row * width, Number(text), true);
  else {
    const value = type.kind === "uuid" ? BigInt(`0x${text.replaceAll("-", "")}`) ^ (1n << 127n) : toOrdinal(type, text);
    if (value === undefined) throw new Error(`"${text}" is no ${type.kind} value`);
    storeInteger(data, row, width, value);
  }
}

export function vectorOf(type: SqlType, texts: TextRow): Vector {
  const validity = validityOf(texts.length, (row) => texts[row] === null);
  const width = widthOf(type);
  if (width === undefined) {
    const values = texts.map((text) =>
      type.kind === "bytes" ? Buffer.from(text?.slice(2) ?? "", "hex") : Buffer.from(text ?? ""),
    );
    const offsets = new Uint32Array(texts.length + 1);
    for (const [row, value] of values.entries()) offsets[row + 1] = (offsets[row] as number) + value.length;
    return { type, data: new Uint8Array(Buffer.concat(values)), offsets, validity };
  }
  const data = new Uint8Array(texts.length * width);
  const view = viewOf(data);
  for (const [row, text] of texts.entries()) if (text !== null) storeText(type, text, view, row, width);
  const varying = type.kind === "decimal" && type.varyingScale;
  const scales = varying ? Uint8Array.from(texts, (text) => parseDecimal(text ?? "")?.scale ?? 0) : undefined;
  return { type, data, validity, scales };
}

/** The inverse of textRows. */
export const batchOf = (types: readonly SqlType[], rows: readonly Readonly<TextRow>[]): Batch => ({
  rows: rows.length,
  vectors: types.map((type, index) =>
    vectorOf(
      type,
      rows.map((row) => row[index] ?? null),
    ),
  ),
});

/** A statement that falls back on PostgreSQL gives its values as text. This gives them in the types that their reader expects. */
export async function* inTypes(batches: AsyncIterable<Batch>, types: readonly SqlType[]): AsyncGenerator<Batch, void> {
  for await (const batch of batches) {
    const isText = batch.vectors.some(
      ({ type }, index) => type.kind === "verbatim" && types[index]?.kind !== "verbatim",
    );
    yield isText ? batchOf(types, textRows(batch)) : batch;
  }
}
