// What is true of a part of the plan, and of all that is in it: its subqueries and the shared queries that it reads too.
import { MIRRORED as MIRRORED_COMPARISONS } from "../expressions/comparison.ts";
import { argsOf, isCall } from "./build.ts";
import { type Columns, columnsIn, standsAlone } from "./columns.ts";
import { functionIsPartial, givesSet, isFallible, isPartial } from "./may-fail.ts";
import type { Measure, Plan, Query, Scalar, Sort } from "./nodes.ts";
import { inputsOf, operandsOf, remembered, scalarsOf } from "./traverse.ts";
import { isCommon, isCommonName, isFloat } from "./types.ts";

export type Part = Plan | Scalar;

export const isScalar = (part: Part): part is Scalar => "type" in part;

const partsOfQuery = ({ input, outputs }: Query): Part[] => [input, ...outputs];

const partsOf = remembered((part: Part): readonly Part[] => {
  if (part.kind === "shared") return partsOfQuery(part.shared.query);
  if (part.kind === "subquery") return [...operandsOf(part), ...partsOfQuery(part.query)];
  return isScalar(part) ? operandsOf(part) : [...inputsOf(part), ...scalarsOf(part)];
});

/** Makes a test of whether something holds for a part, or for any part within it that the test `enters`. */
export function anywhere(holds: (part: Part) => boolean, enters?: (part: Part) => boolean): (part: Part) => boolean {
  const within: (part: Part) => boolean = remembered(
    (part) => holds(part) || (enters?.(part) !== false && partsOf(part).some(ask)),
  );
  const ask = (part: Part) => (part.kind === "column" || part.kind === "constant" ? holds(part) : within(part));
  return ask;
}

const scans = (...kinds: string[]) => anywhere((part) => part.kind === "scan" && kinds.includes(part.table.kind));

/** It reads rows that the backend holds, and is yet to be placed. */
export const readsCold = scans("hybrid", "cold");

/** It reads cold rows for each row of an outer query. */
export const rescansColdRows = anywhere((part) => !isScalar(part) && !standsAlone(part) && readsCold(part));

/** It reads rows that only PostgreSQL has. */
export const readsHostRows = anywhere((part) =>
  part.kind === "scan" ? part.table.kind !== "cold" : ["values", "function", "request"].includes(part.kind),
);

export const isVolatile = anywhere((part) => part.kind === "call" && part.volatile === true);

export const holdsSubquery = anywhere((part) => part.kind === "subquery");

/** A stated collation outranks others only within its own query. */
export const statesCollation = anywhere((part) => part.kind === "call" && part.form === "collate");

/** It may bring a collation into a comparison: by COLLATE, from a column, or from a domain, whose type is not known. */
export const mayBringCollation = anywhere((part) => {
  if (!isScalar(part) || isCall(part, "array")) return false;
  if (part.type) return part.type.collate !== undefined;
  return !(isCall(part, "cast") && isCommonName(part.name.replace(/(\(\d+\))?\[\]$/, "")));
});

export const holdsDeferred = anywhere((part) => part.kind === "call" && part.form === "deferred");

const measuresOf = (part: Part): readonly Measure[] => ("measures" in part ? part.measures : []);

/** Some operation in it has no result for some ordinary values. */
export const holdsPartial = anywhere((part) =>
  isScalar(part) ? isPartial(part) : measuresOf(part).some(functionIsPartial),
);

export const mayFail: (part: Part) => boolean = anywhere((part) =>
  isScalar(part) ? isFallible(part) : holdsPartial(part),
);

export const dropsRows = ({ limit, offset, distinctOn }: Sort): boolean => Boolean(limit || offset || distinctOn);

const ORDERLESS = /^(count|sum|avg|min|max|bool_and|bool_or|every|var\w+|stddev\w*|grouping|rank|dense_rank)$/;

export const dependsOnOrder = ({ name, over }: Measure): boolean => !ORDERLESS.test(name) || over?.units === "ROWS";

const readsUnknownRows = scans("other");

/** It may be worked out early, and once in the place of many times. */
export const isSteady = (part: Part): boolean => !isVolatile(part) && !holdsDeferred(part) && !readsUnknownRows(part);

const mayVary: (part: Part) => boolean = anywhere(
  (part) => {
    if (part.kind === "request") return readsUnknownRows(part.unplaced) || mayVary(part.unplaced);
    if (part.kind === "sort") return dropsRows(part) && !part.settlesTies;
    return measuresOf(part).some(dependsOnOrder);
  },
  (part) => part.kind !== "subquery" || !part.isPinned,
);

/** It gives the same when it is worked out a second time, elsewhere in the statement, and it may be worked out early. */
export const isRepeatable = (part: Part): boolean => isSteady(part) && !mayVary(part);

/** Its last digits depend on the order in which rows are added up. */
export const sumsFloats = anywhere((part) =>
  measuresOf(part).some(({ name, column }) => isFloat(column.type) && name !== "min" && name !== "max"),
);

/** It is the same for every row. */
export const isValue = (value: Scalar): boolean =>
  columnsIn(value).size === 0 && !isVolatile(value) && !givesSet(value);

const isBuiltInOperator = (value: Scalar, names: RegExp): value is Scalar & { kind: "call" } =>
  isCall(value, "operator") && names.test(value.name) && value.type !== undefined;

/** It is null wherever these columns all are. */
export function isNullWith(value: Scalar, columns: Columns): boolean {
  if (value.kind === "column") return columns.has(value);
  const strict = (operand: Scalar | undefined) => operand !== undefined && isNullWith(operand, columns);
  if (isBuiltInOperator(value, /./)) return value.args.some(strict);
  const [operand] = operandsOf(value);
  if (!isCommon(operand?.type)) return false;
  const passesNull = isCall(value, "not") || isCall(value, "list") || isCall(value, "choice", "nullif");
  return (passesNull || (isCall(value, "cast") && isCommon(value.type))) && strict(operand);
}

/** It is not true where these columns are all null. */
export function rejectsNulls(condition: Scalar, columns: Columns): boolean {
  const rejects = (term: Scalar) => rejectsNulls(term, columns);
  if (isCall(condition, "or")) return condition.args.every(rejects);
  const isIn = condition.kind === "subquery" && condition.form === "any" && isCommon(condition.test?.operand.type);
  const tested = isIn ? operandsOf(condition) : argsOf(condition, "test", "IS NOT NULL");
  return argsOf(condition, "and").some(rejects) || [condition, ...tested].some((value) => isNullWith(value, columns));
}

/** The two sides of an equality of built-in types. */
export function equated(condition: Scalar): readonly [Scalar, Scalar] | undefined {
  const [left, right] = isBuiltInOperator(condition, /^=$/) ? condition.args : [];
  return left && right && [left, right];
}

export const MIRRORED: Readonly<Record<string, string>> = MIRRORED_COMPARISONS;

/** For a comparison of a bare column with a value: its parts, as if the column stood first. */
export function boundOf(condition: Scalar) {
  if (!isCall(condition, "operator") || !Object.hasOwn(MIRRORED, condition.name)) return undefined;
  const [left, right] = condition.args;
  if (left?.kind === "column" && right && isValue(right))
    return { column: left, operator: condition.name, value: right };
  if (right?.kind !== "column" || !left || !isValue(left)) return undefined;
  return { column: right, operator: MIRRORED[condition.name] as string, value: left };
}

/** It divides decimals, to a scale that only PostgreSQL can choose. */
export const dividesDecimals = (value: Scalar): boolean =>
  columnsIn(value).size > 0 &&
  ((isCall(value, "operator", "/") && value.type?.name === "numeric") || operandsOf(value).some(dividesDecimals));
