// Reads the long arrays that carry join keys and moved rows, without making an expression of each value.
import type { TypeName } from "libpg-query";
import type { Expr } from "../backend-tree.ts";
import { isExactNumber } from "../expressions/convert.ts";
import { CANONICAL_FORMS } from "../expressions/nodes.ts";
import { type Listed, textOf } from "../expressions/rows.ts";
import type { SqlType } from "../types.ts";
import { packNumbers } from "../value-list.ts";
import { readCast, readType } from "./casts.ts";
import { type Locale, resolve } from "./operand.ts";
import { parseArray } from "./value-text.ts";

const DAY = String.raw`\d{4}-\d\d-\d\d`;
const MOMENT = String.raw`${DAY} ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{0,5}[1-9])?`;

/** Texts in these forms are canonical already, and sort as their values do. */
const SORTED_FORMS: Partial<Record<SqlType["kind"], RegExp>> = {
  date: new RegExp(`^${DAY}$`),
  timestamp: new RegExp(`^${MOMENT}$`),
  timestamptz: new RegExp(String.raw`^${MOMENT}\+00$`),
  uuid: CANONICAL_FORMS.uuid,
};

/** The least and the greatest text, if there is any and all are in this form. */
function endsOf(texts: readonly (string | null)[], form: RegExp | undefined): string[] | undefined {
  let [least, greatest]: (string | undefined)[] = [];
  for (const text of texts) {
    if (text === null) continue;
    if (!form?.test(text)) return undefined;
    if (!least || text < least) least = text;
    if (!greatest || text > greatest) greatest = text;
  }
  return least && greatest ? [least, greatest] : undefined;
}

/** The values in an array's text. */
export function readList(array: string, typeName: TypeName, most: number, locale: Locale): Listed {
  const type = readType(typeName, locale);
  const read = (text: string) => resolve(readCast({ kind: "untyped", text }, typeName, locale), locale);
  const isNumbers = isExactNumber({ type }) && !typeName.typmods && array.startsWith("{") && array.endsWith("}");
  const packed = isNumbers && packNumbers(array.slice(1, -1));
  if (packed && packed.values.length <= most)
    return { type, values: packed.values, samples: [packed.least, packed.greatest].map(read) };
  const texts = parseArray(array, most);
  if (type.kind === "text" && !typeName.typmods && !array.includes("\0")) {
    // A text is its own canonical form, and it only matters whether all are ASCII.
    const sample = /[^\0-\x7f]/u.exec(array)?.[0] ?? "";
    return { type, values: texts, samples: [read(sample)] };
  }
  const ends = typeName.typmods ? undefined : endsOf(texts, SORTED_FORMS[type.kind]);
  if (ends) return { type, values: texts, samples: ends.map(read) };
  const samples = new Map<string, Expr>();
  const values = texts.map((text) => {
    if (text === null) return null;
    const sample = samples.get(text) ?? read(text);
    samples.set(text, sample);
    return textOf(sample);
  });
  return { type, values, samples: [...samples.values()] };
}
