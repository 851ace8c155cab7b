// Rows whose query PostgreSQL plans only if it comes to read them. Until then they cost no planning and no connector.
import { outputField } from "../backend-tree.ts";
import { castColumns, collationSql } from "../emit/channels.ts";
import { hole } from "../emit/holes.ts";
import { asSqlText } from "../emit/request-size.ts";
import { BOOL, call, columnFor, isCall, newColumn, TRUE } from "../plan/build.ts";
import { columnsIn, outerColumnsOf, overlap } from "../plan/columns.ts";
import { isFallible } from "../plan/may-fail.ts";
import type { Parameter, Plan, PlanColumn, Query, Scalar } from "../plan/nodes.ts";
import { anywhere, isRepeatable, isScalar } from "../plan/properties.ts";
import { mapParts, substitute } from "../plan/traverse.ts";
import { isCommon, typeSql } from "../plan/types.ts";
import { splitAtParameters } from "../postgres/parse.ts";
import { required } from "../postgres/syntax.ts";
import { quotePostgresText } from "../quote.ts";

/** Gives the SQL of a query that reads cold rows, as any other statement would be rewritten. */
export type WriteCold = (query: Query) => string;

/** No statement has a parameter with a higher number, so those from here on can stand for an outer query's columns. */
const FIRST_STAND_IN = 65_536;

export const holdsStandIn = anywhere((part) => part.kind === "parameter" && part.number >= FIRST_STAND_IN);

/** A recursive WITH query is known only within its own statement. */
export const readsRecursion = anywhere((part) => part.kind === "scan" && part.table.name.schema === "");

const holdsLazyRows = anywhere((part) => part.kind === "function" && isCall(part.call, "native"));

/** Lazy rows work a WITH query out anew, which must give what its other readers see. */
const readsUnrepeatable = anywhere(
  (part) => part.kind === "shared" && (part.shared.materialized || !isRepeatable(part) || holdsLazyRows(part)),
);

/** Whether `lazyRows` can give these columns of the plan. */
export function canBeLazy(plan: Plan, columns: readonly PlanColumn[]): boolean {
  const outer = outerColumnsOf(plan);
  // An outer column becomes a constant, on which PostgreSQL would work out such a part whether or not a row reaches it.
  const mayFailEarly = anywhere((part) => isScalar(part) && isFallible(part) && overlap(columnsIn(part), outer));
  return (
    !readsRecursion(plan) &&
    !readsUnrepeatable(plan) &&
    columns.every(({ type }) => type) &&
    [...outer].every(({ type }) => isCommon(type) && !type.collate && !type.domain) &&
    (outer.size === 0 || !mayFailEarly(plan))
  );
}

/** The values of the statement's parameters, and of an outer query's columns, are written into the text for each read. */
export function lazyRows(plan: Plan, columns: readonly PlanColumn[], write: WriteCold): Query {
  const outer = [...outerColumnsOf(plan)];
  const parameter = (number: number, type?: Scalar["type"]): Parameter => ({ kind: "parameter", number, type });
  const standIns = new Map(outer.map((column, at) => [column, parameter(FIRST_STAND_IN + at, column.type)]));
  const closed = (node: Plan): Plan => mapParts(node, closed, (value) => substitute(value, standIns));
  // A function's rows need at least one column.
  const given = columns.length > 0 ? columns.map(columnFor) : [newColumn("found", BOOL)];
  const types = given.map(({ type }) => required(type));
  const select = write({ input: closed(plan), outputs: columns.length > 0 ? columns : [TRUE] });
  const parts = splitAtParameters(`SELECT ${castColumns(types)} FROM (${select}) given`);
  const numbers = [...new Set(parts.filter((part) => typeof part === "number"))];
  const template = parts.map((part) =>
    typeof part === "string" ? part.replaceAll("%", "%%") : `%${numbers.indexOf(part) + 1}$s`,
  );
  const values = numbers.map(() => asSqlText(hole(0))).join(", ");
  const text = `pg_catalog.format(${quotePostgresText(template.join(""))}, VARIADIC ARRAY[${values}]::pg_catalog.text[])`;
  const definitions = types.map((type, at) => `${outputField(at)} ${typeSql(type)}${collationSql(type)}`);
  const pieces = `ROWS FROM (tierline.rows_of(${text}) AS (${definitions.join(", ")}))`.split(hole(0));
  const args = numbers.map((number) => outer[number - FIRST_STAND_IN] ?? parameter(number));
  const input: Plan = {
    kind: "function",
    call: call("native", "", args, { pieces }),
    ordinality: false,
    columns: given,
  };
  return { input, outputs: given.slice(0, columns.length) };
}
