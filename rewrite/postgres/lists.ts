// Reads the long arrays that carry join keys and moved rows, without making an expression of each value.
import type { TypeName } from "libpg-query";
import type { Expr } from "../backend-tree.ts";
import { isExactNumber } from "../expressions/convert.ts";
import { type Listed, textOf } from "../expressions/rows.ts";
import { packNumbers } from "../value-list.ts";
import { readCast, readType } from "./casts.ts";
import { type Locale, resolve } from "./operand.ts";
import { parseArray } from "./value-text.ts";

/** The values in an array's text. */
export function readList(array: string, typeName: TypeName, most: number, locale: Locale): Listed {
  const type = readType(typeName, locale);
  const read = (text: string) => resolve(readCast({ kind: "untyped", text }, typeName, locale), locale);
  const isNumbers = isExactNumber({ type }) && !typeName.typmods && array.startsWith("{") && array.endsWith("}");
  const packed = isNumbers && packNumbers(array.slice(1, -1));
  if (packed && packed.values.length <= most)
    return { type, values: packed.values, samples: [packed.least, packed.greatest].map(read) };
  const samples = new Map<string, Expr>();
  const values = parseArray(array, most).map((text) => {
    if (text === null) return null;
    // Of texts, it only matters whether all are ASCII, and a sample of each would fill the thread's memory.
    const sample = (type.kind === "text" ? undefined : samples.get(text)) ?? read(text);
    samples.set(type.kind === "text" ? String(sample.ascii) : text, sample);
    return textOf(sample);
  });
  return { type, values, samples: [...samples.values()] };
}
