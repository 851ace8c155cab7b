// The columns that a function in FROM gives. A statement with any other function there is not rewritten.
import { argsOf, isCall, isUntyped } from "../plan/build.ts";
import type { Scalar } from "../plan/nodes.ts";
import { mayBringCollation } from "../plan/properties.ts";
import { choiceType, UNTYPED } from "../plan/result-types.ts";
import { commonType, type HostType, isCommon, isCommonName, isExact, isText, isTime } from "../plan/types.ts";
import { builtInName, required } from "../postgres/syntax.ts";
import { refuse } from "../verdict.ts";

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

export const hasKnownColumns = (name: string): boolean =>
  name === "unnest" || name === "generate_series" || FIXED_COLUMNS.has(name);

export const unknownColumns = (): never =>
  refuse({ kind: "unknown", what: "the list of columns of a function in FROM" });

export function columnNamesOf(name: string, argumentCount: number, alias: string): string[] {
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

export function columnTypesOf(call: Scalar): (HostType | undefined)[] {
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
