// The columns that a function in FROM gives. A statement with any other function there is not rewritten.

import type { ColumnDef, RangeFunction } from "libpg-query";
import { argsOf, isCall, isUntyped } from "../plan/build.ts";
import type { Scalar } from "../plan/nodes.ts";
import { mayBringCollation } from "../plan/properties.ts";
import { choiceType, UNTYPED } from "../plan/result-types.ts";
import { commonType, type HostType, isCommon, isCommonName, isExact, isText, isTime } from "../plan/types.ts";
import { identifier } from "../postgres/parse.ts";
import { bodyOf, builtInName, required } from "../postgres/syntax.ts";
import { refuse } from "../verdict.ts";
import { readTypeName } from "./scalars.ts";

/** Each column's type by its name. A column without a name takes the function's alias. */
const FIXED_COLUMNS = new Map<string, Readonly<Record<string, string>>>(
  ["json", "jsonb"].flatMap((json): [string, Record<string, string>][] => [
    [`${json}_array_elements`, { value: json }],
    [`${json}_array_elements_text`, { value: "text" }],
    [`${json}_each`, { key: "text", value: json }],
    [`${json}_each_text`, { key: "text", value: "text" }],
    [`${json}_object_keys`, { "": "text" }],
  ]),
);

/** The statement lists the columns of these. */
const givesRecords = (name: string): boolean => /^jsonb?_to_recordset$/.test(name);

const definitionsOf = ({ coldeflist = [] }: RangeFunction): ColumnDef[] =>
  coldeflist.map((node) => required(bodyOf(node, "ColumnDef")));

export const hasKnownColumns = (name: string): boolean =>
  name === "unnest" || name === "generate_series" || FIXED_COLUMNS.has(name) || givesRecords(name);

const unknownColumns = (): never => refuse({ kind: "unknown", what: "the list of columns of a function in FROM" });

export function columnNamesOf(item: RangeFunction, name: string, argumentCount: number, alias: string): string[] {
  const definitions = definitionsOf(item);
  const isPlain = !item.is_rowsfrom && definitions.every(({ collClause }) => !collClause);
  if (!isPlain || !hasKnownColumns(name) || givesRecords(name) !== definitions.length > 0) unknownColumns();
  if (givesRecords(name)) return definitions.map(({ colname }) => required(colname));
  if (name === "unnest" && argumentCount > 1) return Array.from({ length: argumentCount }, () => name);
  return Object.keys(FIXED_COLUMNS.get(name) ?? { "": "" }).map((column) => column || alias);
}

function elementTypeName(array: Scalar): string {
  if (isCall(array, "array")) return choiceType(array.args.map(({ type }) => type))?.name ?? "";
  const stated = isCall(array, "cast") && array.typeName?.arrayBounds ? builtInName(array.typeName.names) : undefined;
  return stated ?? /^(.*)\[\]$/.exec(array.type?.name ?? "")?.[1] ?? "";
}

/** An array that is sure to hold no rows, each of which `unnest` would give as several columns. */
function isFlatArray(value: Scalar): boolean {
  if (isCall(value, "array")) return value.args.every((item) => isUntyped(item) || isCommon(item.type));
  const element = elementTypeName(value);
  return (
    isCommonName(element) ||
    /^(interval|jsonb?|bytea|uuid)$/.test(element) ||
    isCall(value, "function", "string_to_array")
  );
}

/** Where the elements are exact numbers, times, UUIDs, or texts in the default collation. */
function elementTypeOf(array: Scalar): HostType | undefined {
  const type = { name: isFlatArray(array) ? elementTypeName(array) : unknownColumns() };
  const isPlainText = type.name === "text" && !mayBringCollation(array);
  return isPlainText || isExact(type) || isTime(type) || type.name === "uuid" ? type : undefined;
}

function columnTypesOf(call: Scalar): (HostType | undefined)[] {
  const fixed = isCall(call, "function") && FIXED_COLUMNS.get(call.name);
  if (fixed)
    return Object.values(fixed).map((name) =>
      call.args.some(mayBringCollation) && isText({ name }) ? undefined : { name },
    );
  const steps = argsOf(call, "function", "generate_series").map(({ type }) => type);
  if (steps.length > 0 && steps.every((type) => isExact(type) && type?.name !== "int2"))
    return [{ name: required(commonType(steps)).name }];
  const ends = steps.slice(0, 2).filter((type) => type !== UNTYPED);
  // There is no series of dates, so those are taken as the preferred type of their kind.
  if (ends.length > 0 && ends.every(isTime))
    return [{ name: commonType(ends)?.name === "timestamp" ? "timestamp" : "timestamptz" }];
  return argsOf(call, "function", "unnest").map(elementTypeOf);
}

/** The item's call, as it can stand before a list of column aliases, and the types of its columns. */
export function functionRows(item: RangeFunction, call: Scalar): { call: Scalar; types: (HostType | undefined)[] } {
  const columns = definitionsOf(item).map(({ colname, typeName }) => ({
    colname,
    ...readTypeName(required(typeName)),
  }));
  if (columns.length === 0) return { call, types: columnTypesOf(call) };
  if (!isCall(call, "function") || call.args.length !== 1) return unknownColumns();
  const list = columns.map(({ colname, sql }) => `${identifier(required(colname))} ${sql}`).join(", ");
  const pieces = [`ROWS FROM (pg_catalog.${call.name}(`, `) AS (${list}))`];
  return {
    call: { ...call, form: "native", name: "function", pieces },
    types: columns.map(({ type }) => (isCommon(type) ? type : undefined)),
  };
}
