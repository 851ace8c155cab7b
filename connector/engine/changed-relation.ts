// The backend's SQL for a table with changes: its files without the rows that are out of date, and the changed rows.
import { outputField, type TableSource } from "../../rewrite/backend-tree.ts";
import type { Changes, Identities, ValueColumn } from "../../rewrite/cold/changes.ts";
import { required } from "../../rewrite/postgres/syntax.ts";
import type { Dialect } from "../../rewrite/print/dialect.ts";
import { Printer } from "../../rewrite/print/printer.ts";
import { type Column, scaleField } from "../../rewrite/types.ts";
import { NULL_TEXT } from "../../rewrite/value-list.ts";
import type { FilePart } from "../backends/backend.ts";
import { hasScales, storedColumns } from "../backends/duckdb/stored-types.ts";
import type { ColdTable } from "./cold-tables.ts";

/** The SQL for these columns of some of the table's files. */
type FileReader = (parts: readonly FilePart[], columns: readonly Column[]) => string;

const hasNulls = ({ values }: ValueColumn): boolean =>
  "pieces" in values ? values.pieces.some((piece) => piece.includes(NULL_TEXT)) : values.includes(null);

const selectList = (values: readonly string[]): string => values.join(", ") || "1 AS one";

/** A join that finds a partner for each row with one of the identities, and the condition that a row has none. */
export function exclusion(dialect: Dialect, identities: Identities, columns: readonly Column[], alias: string) {
  const keys = identities.map((key, index) => {
    const read = required(columns.find(({ field }) => field === key.field)).type;
    const value = `file__rows.${dialect.quoteName(key.field)}`;
    // A changed value may have widened the column, even to text. Equal numbers need not have equal texts.
    const type = key.type.kind === "decimal" ? key.type : read;
    const own = type === read ? value : `CAST(${value} AS ${dialect.typeName(type)})`;
    const name = outputField(index);
    return {
      name,
      type,
      values: key.values,
      test: `${own} ${hasNulls(key) ? "IS NOT DISTINCT FROM" : "="} ${alias}.${name}`,
    };
  });
  const [rows, on] = [dialect.rows(keys), keys.map(({ test }) => test).join(" AND ")];
  if (dialect.antiJoin) return { join: ` ANTI JOIN (${rows}) AS ${alias} ON ${on}`, condition: "TRUE" };
  const witness = identities.findIndex((key) => !hasNulls(key));
  const partners = witness < 0 ? `SELECT *, 1 AS found FROM (${rows}) AS listed` : rows;
  return {
    join: ` LEFT JOIN (${partners}) AS ${alias} ON ${on}`,
    condition: `${alias}.${witness < 0 ? "found" : outputField(witness)} IS NULL`,
  };
}

function unchangedRows(
  dialect: Dialect,
  table: ColdTable,
  changes: Changes,
  parts: readonly FilePart[],
  read: FileReader,
) {
  const { outdated, touched } = changes;
  const list = selectList(storedColumns(table.columns).map(({ field }) => `file__rows.${dialect.quoteName(field)}`));
  const from = (some: readonly FilePart[], columns: readonly Column[]) =>
    `SELECT ${list} FROM ${read(some, columns)} AS file__rows`;
  const [clean, doubtful] = [false, true].map((isTouched) =>
    parts.filter(({ file }) => touched.has(file) === isTouched),
  );
  if (!clean || !doubtful?.length) return [from(parts, table.columns)];
  const isKey = ({ field }: Column) => outdated.flat().some((key) => key.field === field);
  const isRead = ({ field }: Column) => table.columns.some((column) => column.field === field);
  const columns = [...table.columns, ...table.manifest.columns.filter((column) => isKey(column) && !isRead(column))];
  const joins = outdated.map((identities, index) => exclusion(dialect, identities, columns, `outdated__${index + 1}`));
  const filtered = `${from(doubtful, columns)}${joins.map(({ join }) => join).join("")} WHERE ${joins.map(({ condition }) => condition).join(" AND ")}`;
  return clean.length > 0 ? [from(clean, table.columns), filtered] : [filtered];
}

export function changedRows(dialect: Dialect, { rows, columns }: Changes): string {
  const list = columns.flatMap(({ field, type }, index) => {
    // DuckDB has no statistics of unpacked values, and then joins the whole union at half its speed. Fenced ones have some.
    const value = dialect.fenced ?? String;
    const named = (name: (field: string) => string) =>
      `${value(name(outputField(index)))} AS ${dialect.quoteName(name(field))}`;
    return hasScales(type) ? [named(String), named(scaleField)] : [named(String)];
  });
  const given =
    columns.length > 0 ? columns : [{ type: { kind: "integer", bits: 16 } as const, values: Array(rows).fill("1") }];
  return `SELECT ${selectList(list)} FROM (${new Printer(dialect).rows({ columns: given })}) AS changed__rows`;
}

/** The parts whose rows may still hold. None does where the whole table is marked. */
export function partsInUse(
  { changes }: ColdTable,
  { part }: TableSource,
  parts: readonly FilePart[],
): readonly FilePart[] {
  return part === "changed" || changes?.outdated.some((identities) => identities.length === 0) ? [] : parts;
}

export function changedRelation(
  dialect: Dialect,
  table: ColdTable,
  parts: readonly FilePart[],
  read: FileReader,
  withChangedRows: boolean,
): string {
  const { changes } = table;
  if (!changes) return read(parts, table.columns);
  const columns = changes.columns.filter(({ field }) => table.columns.some((column) => column.field === field));
  const added = withChangedRows && changes.rows > 0 ? [changedRows(dialect, { ...changes, columns })] : [];
  const unchanged = parts.length > 0 || added.length === 0 ? unchangedRows(dialect, table, changes, parts, read) : [];
  return `(${[...unchanged, ...added].join(" UNION ALL ")})`;
}
