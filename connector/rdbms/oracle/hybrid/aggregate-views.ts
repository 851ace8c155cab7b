// An aggregate view holds the groups of each tier, and a rewrite rule has Oracle read it in place of the hybrid view.
// The columns that decide coldness are always dimensions, so that no group has both hot and cold rows.

import { displayTable, quoteName, quoteTable } from "../../../../rewrite/quote.ts";
import { BIGINT, type Column, type TableName } from "../../../../rewrite/types.ts";
import type { Derived, MeasureFunction, SummaryDefinition } from "../../../catalog/derived.ts";
import { derivedQuery, measureSql } from "../../derived-query.ts";
import { isLob } from "../codec/values.ts";
import { decidingColumns } from "../session/conditions.ts";
import { columnNames, hybridName, MOST_COLUMNS } from "../session/names.ts";
import { coldFilter, coldList, coldOf, hotRows, unionAll } from "./table-view.ts";
import { type Base, digest, type External, externalName, fromExternal, type Site, type View } from "./view.ts";

type Combinable = Exclude<MeasureFunction, "avg">;

interface Wanted {
  readonly function: Combinable;
  /** Absent for the count of rows. */
  readonly column?: Column;
}

/** A sum of 10^10 values with this many digits still fits in 38 digits. */
const MOST_SUMMED_DIGITS = 28;
const TIMES = ["date", "timestamp", "timestamptz"];

const isNumber = ({ type }: Column) => type.kind === "integer" || type.kind === "decimal";

/** Whether the backend groups the column's values exactly as Oracle does. */
export const isGroupable = (column: Column): boolean =>
  column.type.kind === "text"
    ? column.type.collation.deterministic && !isLob(column)
    : isNumber(column) || TIMES.includes(column.type.kind);

/** The column's aggregates that the backend computes exactly as Oracle does. Oracle derives AVG from SUM and COUNT. */
function functionsOf(column: Column): Combinable[] {
  const { type } = column;
  if (isLob(column)) return [];
  if (!isGroupable(column) || (type.kind === "text" && !type.collation.byteOrder)) return ["count"];
  const summable = isNumber(column) && (type.kind !== "decimal" || type.precision <= MOST_SUMMED_DIGITS);
  return summable ? ["count", "min", "max", "sum"] : ["count", "min", "max"];
}

const measuresOf = (columns: readonly Column[]): Wanted[] =>
  columns.flatMap((column) => functionsOf(column).map((name) => ({ function: name, column })));

function aggregateView(site: Site, base: Base, name: TableName, chosen: readonly Column[], of: Wanted[]): View {
  const { manifest } = base;
  const { table, version, columns, distinct } = manifest;
  const deciding = decidingColumns(columns, coldOf(manifest));
  const dimensions = columns.filter((column) => chosen.includes(column) || deciding.includes(column));
  const wanted: Wanted[] = [{ function: "count" }, ...of];
  wanted.splice(Math.max(1, MOST_COLUMNS - dimensions.length));
  const names = columnNames([
    ...dimensions.map((column) => column.name),
    ...wanted.map((one) => `${one.function.toUpperCase()}_${one.column?.name ?? "STAR"}`),
  ]).slice(dimensions.length);
  const measures = wanted.map((one, index) => ({ ...one, name: String(names[index]) }));

  const keys = dimensions.map((column) => quoteName(column.name));
  const calls = measures.map((one) => measureSql(one.function.toUpperCase(), one.column?.name, one.name));
  const grouped = (from: string) =>
    `SELECT ${[...keys, ...calls].join(", ")}\nFROM ${from}${keys.length > 0 ? `\nGROUP BY ${keys.join(", ")}` : ""}`;
  const plain = grouped(quoteTable(hybridName(table)));
  const marker = digest(version, plain);
  if (!dimensions.every(isGroupable)) return { name, marker, query: plain, plain, bases: [base] };

  const groups = dimensions.reduce((all, { field }) => all * (distinct[field] ?? 100), 1);
  const external: External = {
    name: externalName(name, marker),
    columns: [
      ...dimensions.map((column) => ({ ...column, distinct: distinct[column.field] })),
      ...measures.map(({ name, function: one, column }) =>
        column && (one === "min" || one === "max") ? { ...column, name } : { name, declared: "NUMBER", type: BIGINT },
      ),
    ],
    // The estimate is kept low so that Oracle picks this table: the connector groups only by what a statement needs.
    rows: Math.min(Math.ceil(base.rows / 100), groups),
    ...{ degree: "1", buckets: 1, runLengths: false },
    request: {
      table: displayTable(table),
      version,
      groupBy: dimensions.map((column) => column.name),
      measures: measures.map((one) => ({ name: one.name, function: one.function, column: one.column?.name })),
    },
  };
  const hot = hotRows(site, manifest);
  const cold = `SELECT ${coldList(external.columns)}\nFROM ${fromExternal(external)}\n${coldFilter(site, manifest)}`;
  return { name, marker, query: unionAll([hot && grouped(hot), cold]), external, plain, rule: true, bases: [base] };
}

const withSuffix = (table: TableName, text: string): TableName => ({ ...hybridName(table), name: table.name + text });

export const aggregateNames = (table: TableName) => [withSuffix(table, "_AGG"), withSuffix(table, "_CNT_AGG")] as const;

export function defaultAggregates(site: Site, base: Base): View[] {
  const { table, columns } = base.manifest;
  const [all, counts] = aggregateNames(table);
  const deciding = decidingColumns(columns, coldOf(base.manifest));
  const groupable = columns.filter(isGroupable).slice(0, MOST_COLUMNS / 2);
  const unsummed = measuresOf(deciding).filter((one) => one.function !== "sum");
  return [
    aggregateView(site, base, all, groupable, measuresOf(columns)),
    aggregateView(site, base, counts, [], unsummed),
  ];
}

export const partsName = ({ name }: Derived): TableName => withSuffix(name, "_PARTS");

/** A summary's own view reads only the hybrid view. A rule sends queries like it to the view of its parts. */
export function summaryViews(site: Site, base: Base, derived: Derived, { dimensions, measures }: SummaryDefinition) {
  const { columns } = base.manifest;
  const needed = measuresOf(columns).filter((one) =>
    measures.some(
      ({ function: name, column }) =>
        column === one.column?.name && (name === one.function || (name === "avg" && /count|sum/.test(one.function))),
    ),
  );
  const chosen = columns.filter(({ name }) => dimensions.includes(name));
  const query = derivedQuery(derived, hybridName);
  const summary: View = { name: hybridName(derived.name), marker: derived.id, query, bases: [base] };
  return [summary, aggregateView(site, base, partsName(derived), chosen, needed)];
}
