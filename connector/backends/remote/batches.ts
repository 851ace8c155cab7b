import { BIGINT, type SqlType, TIMESTAMP } from "../../../rewrite/types.ts";
import { toOrdinal } from "../../../rewrite/values.ts";
import { UserError } from "../../errors.ts";
import { type Batch, MAX_BATCH_ROWS, type Vector } from "../../rows/batch.ts";
import { LONGEST_RUN } from "../../rows/runs.ts";
import { vectorOf } from "../../rows/text/text-rows.ts";
import type { BackendQuery } from "../backend.ts";
import { hasScales } from "../duckdb/stored-types.ts";
import type { Cell, Page } from "./service.ts";

function micros(text: string): string {
  const ordinal = text.includes(":") ? toOrdinal(TIMESTAMP, text) : text;
  if (ordinal === undefined) throw new Error(`"${text}" is no timestamp value`);
  return String(ordinal);
}

function floatText(cell: Cell): string {
  const text = Object.is(cell, -0) ? "-0" : String(cell).replace(/inf$/i, "Infinity");
  if (Number.isNaN(Number(text)) && !/^nan$/i.test(text)) throw new Error(`"${text}" is no float value`);
  return text;
}

function exactText(cell: Cell): string {
  if (typeof cell === "number" && !Number.isSafeInteger(cell)) throw new Error(`The number ${cell} arrived rounded`);
  return String(cell);
}

function decode(type: SqlType, cells: readonly Cell[], takesNul: boolean): Vector {
  const from = (read: (cell: Cell) => string, stored = type): Vector => {
    const texts = cells.map((cell) => (cell === null ? null : read(cell)));
    return { ...vectorOf(stored, texts), type };
  };
  switch (type.kind) {
    case "float":
      return from(floatText);
    case "bytes":
      return from((cell) => `\\x${cell}`);
    case "time":
    case "timestamp":
    case "timestamptz":
      return from((cell) => micros(exactText(cell)), BIGINT);
    case "text":
      if (takesNul || !cells.some((cell) => String(cell).includes("\0"))) return from(String);
      throw new UserError("A text holds a NUL character, which PostgreSQL cannot", "Present a view that removes it");
    default:
      return from(exactText, type.kind === "decimal" ? { ...type, varyingScale: false } : type);
  }
}

function runLength(cell: Cell): number {
  if (Number(cell) > LONGEST_RUN) throw new Error("More than 4,294,967,295 equal rows cannot travel as one run");
  return Number(cell);
}

function batchOfRows(rows: Page, { types, runLengths }: BackendQuery, takesNul: boolean): Batch {
  const width = types.length + types.filter(hasScales).length + (runLengths ? 1 : 0);
  const stray = rows.find((row) => row.length !== Math.max(width, 1));
  if (stray) throw new Error(`The backend gave ${stray.length} columns, where there should be ${width}`);
  let next = 0;
  const column = () => {
    const index = next++;
    return rows.map((row) => row[index] ?? null);
  };
  const vectors = types.map((type) => {
    const vector = decode(type, column(), takesNul);
    return hasScales(type) ? { ...vector, scales: Uint8Array.from(column(), Number) } : vector;
  });
  return { rows: rows.length, vectors, runLengths: runLengths ? Uint32Array.from(column(), runLength) : undefined };
}

/** `takesNul` says whether the RDBMS allows the NUL character in text. */
export function* batchesOf(page: Page, query: BackendQuery, takesNul: boolean): Generator<Batch, void> {
  for (let at = 0; at < page.length; at += MAX_BATCH_ROWS) {
    yield batchOfRows(page.slice(at, at + MAX_BATCH_ROWS), query, takesNul);
  }
}
