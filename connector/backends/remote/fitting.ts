// A value that the backend would refuse or change is a Misfit, so that its column is stored as the RDBMS's own text.
import type { Limits } from "../../../rewrite/print/dialect.ts";
import { heldRange } from "../../../rewrite/print/remote.ts";
import type { Column } from "../../../rewrite/types.ts";
import type { Vector } from "../../rows/batch.ts";
import { isNull } from "../../rows/cells.ts";
import { Misfit } from "../../rows/misfit.ts";
import { textRows } from "../../rows/text/text-rows.ts";
import { takeRows } from "../../rows/vectors.ts";
import type { ChunkWriter } from "../backend.ts";

function misfitRow({ type, data, validity }: Vector, rows: number, limits: Limits): number {
  const { buffer, byteOffset } = data;
  if (type.kind === "float" && !limits.negativeZero) {
    const values = new (type.bits === 32 ? Float32Array : Float64Array)(buffer as ArrayBuffer, byteOffset, rows);
    return values.findIndex((value: number, row: number) => Object.is(value, -0) && !isNull(validity, row));
  }
  const held = heldRange(type);
  if (!held) return -1;
  const values = new (type.kind === "date" ? Int32Array : BigInt64Array)(buffer as ArrayBuffer, byteOffset, rows);
  return values.findIndex((value, row) => (value < held.min || value > held.max) && !isNull(validity, row));
}

export async function fittingWriter(
  columns: readonly Column[],
  limits: Limits,
  open: () => Promise<ChunkWriter>,
): Promise<ChunkWriter> {
  const tooFine = columns.find(({ type }) => type.kind === "decimal" && type.scale > limits.decimalScale);
  if (tooFine) throw new Misfit(tooFine, `of over ${limits.decimalScale} decimal places`, 0);
  const writer = await open();
  let before = 0;
  return {
    async append(batch) {
      for (const [index, vector] of batch.vectors.entries()) {
        const row = misfitRow(vector, batch.rows, limits);
        if (row < 0) continue;
        throw new Misfit(columns[index] as Column, String(textRows(takeRows(batch, [row]))[0]?.[index]), before + row);
      }
      before += batch.rows;
      await writer.append(batch);
    },
    finish: () => writer.finish(),
    discard: () => writer.discard(),
  };
}
