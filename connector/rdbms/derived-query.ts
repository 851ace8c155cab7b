import { quoteName, quoteTable } from "../../rewrite/quote.ts";
import type { TableName } from "../../rewrite/types.ts";
import type { AliasedColumn, Derived, JoinDefinition, SummaryDefinition } from "../catalog/derived.ts";
import type { Naming } from "./names.ts";

type HybridName = Naming["hybridName"];

const reference = ({ alias, column }: AliasedColumn): string => `${quoteName(alias)}.${quoteName(column)}`;

/** `rowsOf` gives the SQL that stands for each table. */
export function joinQuery(
  { tables, columns }: JoinDefinition,
  rowsOf: (table: TableName, index: number) => string,
): string {
  const list = columns.map((column) => `${reference(column)} AS ${quoteName(column.name)}`);
  const from = tables.map(({ table, alias, join, on, filter }, index) => {
    const view = rowsOf(table, index);
    const item = `${filter ? `(SELECT * FROM ${view} WHERE ${filter})` : view} ${quoteName(alias)}`;
    const conditions = on.map((pair) => pair.map(reference).join(" = "));
    return index === 0 ? item : `${join.toUpperCase()} JOIN ${item} ON ${conditions.join(" AND ")}`;
  });
  return `SELECT ${list.join(", ")} FROM ${from.join(" ")}`;
}

export const measureSql = (aggregate: string, column: string | undefined, name: string): string =>
  `${aggregate}(${column ? quoteName(column) : "*"}) AS ${quoteName(name)}`;

function summaryQuery({ table, dimensions, measures }: SummaryDefinition, hybridName: HybridName): string {
  const keys = dimensions.map(quoteName).join(", ");
  const list = measures.map((measure) => measureSql(measure.function, measure.column, measure.name));
  return `SELECT ${keys}, ${list.join(", ")} FROM ${quoteTable(hybridName(table))} GROUP BY ${keys}`;
}

/** The query of a join's or summary's view, in SQL that every RDBMS reads. */
export const derivedQuery = ({ definition }: Derived, hybridName: HybridName): string =>
  definition.kind === "join"
    ? joinQuery(definition, (table) => quoteTable(hybridName(table)))
    : summaryQuery(definition, hybridName);
