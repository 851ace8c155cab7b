// Values in SQL, written so that they mean the same under every session's NLS settings.
import { type DeclaredColumn, type Family, oracleTypeOf } from "../../../../rewrite/oracle/column-types.ts";
import { quoteText } from "../../../../rewrite/quote.ts";
import { TIMESTAMP, TIMESTAMPTZ } from "../../../../rewrite/types.ts";
import { formatDecimal, fromOrdinal, parseDecimal, toOrdinal } from "../../../../rewrite/values.ts";

export const DATE_MASK = "SYYYY-MM-DD HH24:MI:SS";

const PLAIN_NUMBER = /^(?:0|-?[1-9]\d*(?:\.\d*[1-9])?)$/;

/** A number's shortest text without an exponent. A fraction keeps its zero before the point. */
export function plainNumber(text: string): string | undefined {
  if (PLAIN_NUMBER.test(text)) return text;
  const value = parseDecimal(text);
  if (!value) return undefined;
  return value.scale === 0 ? formatDecimal(value) : formatDecimal(value).replace(/\.?0+$/, "");
}

/** The canonical text of a value that can bound a column of this family. */
export function canonicalKey(family: Family, text: string): string | undefined {
  if (family === "number") return plainNumber(text.trim());
  if (family === "varchar" || family === "char") return text || undefined;
  if (!["date", "timestamp", "localZoned"].includes(family)) return undefined;
  // A literal has no way to say BC, and only a zoned column can take a zone.
  const type = family === "localZoned" ? TIMESTAMPTZ : TIMESTAMP;
  const written = text
    .trim()
    .replace(/ (?=[+-]\d\d)/, "")
    .replace(/(\.\d{6})0{1,3}(?!\d)/, "$1");
  if (!/^\d{4}-/.test(written) || /BC$/.test(written)) return undefined;
  if (type === TIMESTAMP && /:.*[Z+-]/.test(written)) return undefined;
  const micros = toOrdinal(type, written);
  return micros === undefined ? undefined : fromOrdinal(type, micros);
}

/** A literal for canonicalKey's text. A DATE column gets a DATE literal if possible, to keep its indexes in use. */
export function literalOf(family: Family, text: string): string {
  if (family === "number") return text;
  if (family === "varchar" || family === "char") return quoteText(text);
  if (family === "localZoned") return `TIMESTAMP ${quoteText(text.replace(/\+00$/, " +00:00"))}`;
  if (family === "timestamp" || text.includes(".")) return `TIMESTAMP ${quoteText(text)}`;
  if (text.endsWith(" 00:00:00")) return `DATE ${quoteText(text.slice(0, 10))}`;
  return `TO_DATE(${quoteText(` ${text}`)}, '${DATE_MASK}', 'NLS_CALENDAR=GREGORIAN')`;
}

export const familyOf = (column: Omit<DeclaredColumn, "name">): Family => oracleTypeOf(column).family;
