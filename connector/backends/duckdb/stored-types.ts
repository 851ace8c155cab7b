import { hasVaryingScale } from "../../../rewrite/expressions/ranges.ts";
import { DUCKDB } from "../../../rewrite/print/duckdb.ts";
import { quoteName } from "../../../rewrite/quote.ts";
import { type DecimalType, SMALLINT, type SqlType, scaleField } from "../../../rewrite/types.ts";

export const hasScales = (type: SqlType): boolean => hasVaryingScale({ type });

export const cast = (sql: string, type: SqlType): string => `CAST(${sql} AS ${DUCKDB.typeName(type)})`;

/** The backend's columns for these fields: each field, followed by its scales where it has them. */
export const storedColumns = (columns: readonly { field: string; type: SqlType }[]) =>
  columns.flatMap(({ field, type }) => [
    { field, type },
    ...(hasScales(type) ? [{ field: scaleField(field), type: SMALLINT }] : []),
  ]);

/** DuckDB's name for a row's place in its file, which a column of that name would hide. */
export const ROW_NUMBER = "file_row_number";

export const nameInFile = (field: string): string => quoteName(field === ROW_NUMBER ? `${field}__value` : field);

/** A timestamptz as a timestamp in UTC. The plain cast goes through ICU, which is slow and has a narrower range. */
export const inUtc = (sql: string): string =>
  `CASE WHEN isfinite(${sql}) THEN make_timestamp(epoch_us(${sql})) ELSE CAST(${sql} AS TIMESTAMP) END`;

/** SQL for the canonical text of a number, date, time, uuid or text. */
export function canonicalText(sql: string, type: SqlType): string {
  const text = `CAST(${type.kind === "timestamptz" ? inUtc(sql) : sql} AS VARCHAR)`;
  const eraLast = (value: string) => String.raw`regexp_replace(${value}, ' \(BC\)(.*)', '\1 BC')`;
  switch (type.kind) {
    case "decimal":
      return type.precision === type.scale ? String.raw`regexp_replace(${text}, '^(-?)\.', '\10.')` : text;
    case "date":
    case "timestamp":
      return eraLast(text);
    case "timestamptz":
      return eraLast(`${text} || CASE WHEN isfinite(${sql}) THEN '+00' ELSE '' END`);
    default:
      return text;
  }
}

function textAtOwnScale(text: string, scales: string, type: DecimalType): string {
  if (type.scale === 0) return text;
  return `rtrim(left(${text}, length(${text}) - (${type.scale} - ${scales})), '.')`;
}

/** The select list that gives a field in the type `wanted`, from a value that is stored in a type no wider. */
export function widened(field: string, value: string, stored: SqlType, wanted: SqlType): string[] {
  const [name, scales] = [quoteName(field), quoteName(scaleField(field))];
  // Files with equal select lists share a scan, which rounds them all to the first one's type. So the list names the stored type.
  const typed = cast(value, stored);
  if (wanted.kind === "verbatim" && stored.kind !== "verbatim") {
    const text = canonicalText(typed, stored);
    const ownScale = stored.kind === "decimal" && stored.varyingScale;
    return [`${ownScale ? textAtOwnScale(text, scales, stored) : text} AS ${name}`];
  }
  const same = DUCKDB.typeName(stored) === DUCKDB.typeName(wanted);
  const list = [same && value === name ? name : `${same ? value : cast(typed, wanted)} AS ${name}`];
  if (!hasScales(wanted)) return list;
  const fixedScale = String(stored.kind === "decimal" ? stored.scale : 0);
  return [...list, hasScales(stored) ? scales : `${cast(fixedScale, SMALLINT)} AS ${scales}`];
}
