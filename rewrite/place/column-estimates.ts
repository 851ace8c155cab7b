// What is estimated of a column's values, and how many of them a condition keeps.
import { argsOf, conjunctsOf, integerOf, isCall, isFirstRowsMark, resultsOf } from "../plan/build.ts";
import { columnsIn } from "../plan/columns.ts";
import type { Call, PlanColumn, Scalar, Scan } from "../plan/nodes.ts";
import { boundOf } from "../plan/properties.ts";
import type { ColumnStatistics } from "../plan/tables.ts";
import { type HostType, isInteger, isNumber, isTime } from "../plan/types.ts";

/** PostgreSQL's own guesses, for where nothing is known. */
const DEFAULT_DISTINCT = 200;
export const DEFAULT_SHARE = 1 / 3;
const PATTERN_SHARE = 1 / 10;
const FIRST_ROWS_SHARE = 1 / 10;
const FEW_VALUES = 100;
const NULL_SHARE = 1 / 20;
/** Taking a date's month or year leaves at most this share of its values. */
const CALENDAR_SHARE = 1 / 20;
const MS_PER_DAY = 86_400_000;

type Range = readonly [min: number, max: number];

/** The rows of one table or grouping, which bound how many combinations its columns have. */
export interface Origin {
  readonly rows: number;
  /** Before any filter. */
  readonly all: number;
}

export interface ColumnEstimate {
  readonly distinct: number;
  /** How many values lie in its range, whether or not a filter on another column has left any row with them. */
  readonly domain: number;
  readonly range: Range | undefined;
  /** Its range for matching a partner's keys, where that is taken to be another. */
  readonly joinRange: Range | undefined;
  readonly origin: Origin;
  /** A join filter has left only that column's values. */
  readonly among: Scalar | undefined;
}

export type Lookup = (column: PlanColumn) => ColumnEstimate;

export const unknownColumn = (origin: Origin, distinct = Math.min(DEFAULT_DISTINCT, origin.rows)): ColumnEstimate => ({
  distinct,
  domain: distinct,
  range: undefined,
  joinRange: undefined,
  origin,
  among: undefined,
});

/** A number, or a time in days. */
function magnitude(type: HostType | undefined, text: string | undefined): number | undefined {
  const value = isTime(type)
    ? Date.parse(text?.replace(/([+-]\d\d)$/, (zone) => (text.includes(":") ? `${zone}:00` : zone)) ?? "") / MS_PER_DAY
    : Number(text);
  return Number.isFinite(value) ? value : undefined;
}

function magnitudeOf(type: HostType | undefined, value: Scalar | undefined): number | undefined {
  if (value?.kind === "constant")
    return integerOf(value) ?? magnitude(type, value.syntax.fval?.fval ?? value.syntax.sval?.sval);
  if (isCall(value, "cast", "interval") || value?.type?.name === "interval")
    return intervalDays(argsOf(value, "cast")[0], value);
  const [left, right] = value?.kind === "call" ? value.args.map((arg) => magnitudeOf(type, arg)) : [];
  if (isCall(value, "cast")) return left;
  if (left === undefined || right === undefined || !isCall(value, "operator")) return undefined;
  return { "+": left + right, "-": left - right, "*": left * right }[value.name];
}

function intervalDays(text: Scalar | undefined, interval: Scalar | undefined): number | undefined {
  if (text?.kind !== "constant" || interval?.kind !== "call") return undefined;
  const written = `${text.syntax.sval?.sval} ${interval.name}`;
  const days =
    Number.parseFloat(written) *
    (/year/i.test(written) ? 365 : /mon/i.test(written) ? 30 : /day/i.test(written) ? 1 : 0);
  return Number.isFinite(days) ? days : undefined;
}

export function scannedColumn({ table }: Scan, column: PlanColumn, origin: Origin): ColumnEstimate {
  const stored = column.origin?.stored;
  if (table.kind === "other" || !stored) return unknownColumn(origin);
  const known = table.facts.distinct[stored.field];
  const statistics = table.kind === "local" ? table.statistics[stored.name] : undefined;
  const rangeOf = (bounds: ColumnStatistics["bounds"]): Range | undefined => {
    const [min, max] = [bounds?.min, bounds?.max].map((text) => magnitude(column.type, text));
    return min === undefined || max === undefined ? undefined : [min, max];
  };
  const range = rangeOf(table.kind === "local" ? statistics?.bounds : table.facts.bounds[stored.field]);
  const joinRange = rangeOf(statistics?.joinBounds);
  const widest = joinRange ?? range;
  const steps = widest && /^(int|date)/.test(column.type?.name ?? "") ? widest[1] - widest[0] + 1 : undefined;
  const domain = Math.max(Math.min(known ?? steps ?? DEFAULT_DISTINCT, steps ?? Number.POSITIVE_INFINITY), 1);
  return { distinct: Math.min(domain, origin.rows), domain, range, joinRange, origin, among: undefined };
}

/** How far apart a number's least and greatest value lie, where it is a column that constants scale or shift. */
function spanOf(value: Scalar | undefined, lookup: Lookup): number | undefined {
  if (value?.kind === "column") {
    const { range } = lookup(value);
    return range && isNumber(value.type) ? range[1] - range[0] : undefined;
  }
  if (isCall(value, "cast")) return spanOf(value.args[0], lookup);
  if (!isCall(value, "operator")) return undefined;
  const [span, by] = [spanOf(value.args[0], lookup), magnitudeOf(undefined, value.args[1])];
  return span === undefined || by === undefined
    ? undefined
    : { "+": span, "-": span, "*": span * Math.abs(by), "/": span / Math.abs(by) }[value.name];
}

/** How many values a call can give, where it sorts its arguments into buckets. */
function bucketsOf(value: Call, lookup: Lookup): number | undefined {
  const { form, name, args } = value;
  if (value.type?.name === "bool") return 2;
  if (form === "case" || form === "caseOf")
    return resultsOf(value).reduce((count, result) => count + distinctValues(result, lookup), 0);
  const count = integerOf(name === "%" ? args[1] : name === "width_bucket" ? args[3] : undefined);
  if (count) return Math.abs(count);
  const isRounded = /^(round|trunc|floor|ceil(ing)?)$/.test(name);
  const span = isRounded ? spanOf(args[0], lookup) : isInteger(value.type) ? spanOf(value, lookup) : undefined;
  return span === undefined ? undefined : span * 10 ** ((isRounded && integerOf(args[1])) || 0) + 1;
}

export function distinctValues(value: Scalar, lookup: Lookup): number {
  if (value.kind === "column") return lookup(value).distinct;
  // There are no statistics on a document's parts, and those that queries group by mostly have few values.
  if (isCall(value, "operator", "->>")) return DEFAULT_DISTINCT;
  const combinations = [...columnsIn(value)].reduce((count, column) => count * lookup(column).distinct, 1);
  if (value.kind !== "call" || combinations <= 1)
    return Math.min(combinations, value.type?.name === "bool" ? 2 : Infinity);
  const coarsens = [...columnsIn(value)].some(({ type }) => isTime(type));
  const ofParts = coarsens
    ? Math.min(Math.max(combinations * CALENDAR_SHARE, 1), DEFAULT_DISTINCT * 10)
    : value.args.reduce((count, arg) => count * distinctValues(arg, lookup), 1);
  return Math.min(combinations, bucketsOf(value, lookup) ?? ofParts);
}

/** The share of a column's range that lies within another range. */
function shareWithin({ range, domain }: ColumnEstimate, other: Range | undefined): number {
  if (!range || !other) return 1;
  const step = (range[1] - range[0]) / Math.max(domain - 1, 1) || 1;
  const common = Math.min(range[1], other[1]) - Math.max(range[0], other[0]) + step;
  return Math.min(Math.max(common / (range[1] - range[0] + step), 0), 1);
}

/** Statistics lag behind, so ranges that do not meet are still taken to meet a little. */
const LEAST_OVERLAP = 1 / 1000;

/**
 * The share of rows whose value lies in this part of the column's range. A filter that leaves few of a calendar's days is
 * taken to leave days for which there are facts.
 */
export function shareInPart({ distinct, domain }: ColumnEstimate, part: number): number {
  const fitting = (domain * part) / distinct;
  return fitting > 1 / 2 ? Math.min(fitting, 1) : part;
}

const asJoined = (column: ColumnEstimate): ColumnEstimate =>
  column.joinRange ? { ...column, range: column.joinRange } : column;

/** The share of all pairs of rows whose values are equal. */
export function matchingShare(left: ColumnEstimate, right: ColumnEstimate): number {
  const [a, b] = [asJoined(left), asJoined(right)];
  const sides = [a, b].map((side) => {
    const overlap = Math.max(shareWithin(side, (side === a ? b : a).range), LEAST_OVERLAP);
    return { values: side.domain * overlap, kept: shareInPart(side, overlap) };
  });
  return sides.reduce((share, { kept }) => share * kept, 1) / Math.max(...sides.map(({ values }) => values), 1);
}

/** The column once it meets these comparisons with values, and the share of rows that do. */
export function bounded(column: PlanColumn, given: ColumnEstimate, conditions: readonly Scalar[]) {
  let [min, max] = given.range ?? [0, 0];
  let share = 1;
  for (const { operator, value } of conditions.flatMap((condition) => boundOf(condition) ?? [])) {
    const limit = given.range && magnitudeOf(column.type, value);
    if (operator === "=") share /= given.domain;
    else if (operator === "<>") share *= 1 - 1 / (given.domain + 1);
    else if (limit === undefined) share *= DEFAULT_SHARE;
    else if (operator.startsWith("<")) max = Math.min(max, limit);
    else min = Math.max(min, limit);
  }
  const range: Range | undefined = given.range && [min, Math.max(max, min)];
  const inRange = Math.max(shareWithin(given, range), 1 / given.domain);
  const [distinct, domain] = [given.distinct * share * inRange, given.domain * inRange].map((count) =>
    Math.max(count, 1),
  );
  const isPinned = share <= 1 / given.domain;
  return {
    share: share * inRange,
    column: { ...given, range, distinct: distinct ?? 1, domain: isPinned ? 1 : (domain ?? 1) },
  };
}

/** The share of rows that meet all the conditions. `ofSubquery` gives that for a subquery or a list of keys. */
export function shareOf(conditions: readonly Scalar[], lookup: Lookup, ofSubquery: (test: Scalar) => number): number {
  const inner = (terms: readonly Scalar[]) => shareOf(terms.flatMap(conjunctsOf), lookup, ofSubquery);
  const one = (condition: Scalar): number => {
    if (condition.kind === "subquery" || condition.kind === "keys") return ofSubquery(condition);
    if (condition.kind !== "call") return 1 / 2;
    const { form, name, args, among, keeps } = condition;
    if (keeps) return keeps;
    if (among) return ofSubquery(condition);
    // A function that is compared with a constant mostly has far fewer values than its column.
    const limit = args.filter((arg) => columnsIn(arg).size > 0).length === 1 ? FEW_VALUES : Number.POSITIVE_INFINITY;
    const valuesOf = (arg: Scalar) =>
      Math.min(
        distinctValues(arg, lookup),
        arg.kind === "call" && arg.form !== "cast" ? limit : Number.POSITIVE_INFINITY,
      );
    const most = () => Math.max(...args.map(valuesOf), 1);
    if (form === "or") return 1 - args.reduce((missed, branch) => missed * (1 - inner([branch])), 1);
    if (form === "not") return Math.max(1 - inner(args), NULL_SHARE);
    if (isFirstRowsMark(condition)) return FIRST_ROWS_SHARE;
    if (form === "superset" || form === "and") return inner(args);
    if (form === "test") return name.includes("NOT") ? 1 - NULL_SHARE : name === "IS NULL" ? NULL_SHARE : 1 / 2;
    if (form === "list") return name === "=" ? Math.min((args.length - 1) / most(), 1) : 1 - NULL_SHARE;
    if (name === "=") return (form === "any" ? Math.min(10, most()) : 1) / most();
    return name === "<>" ? 1 - 1 / (most() + 1) : name.startsWith("~") ? PATTERN_SHARE : DEFAULT_SHARE;
  };
  const boundedBy = (condition: Scalar) =>
    condition.kind === "call" && condition.keeps ? undefined : boundOf(condition)?.column;
  const columns = new Set(conditions.flatMap((condition) => boundedBy(condition) ?? []));
  const onColumn = (column: PlanColumn) => conditions.filter((condition) => boundedBy(condition) === column);
  return [
    ...[...columns].map((column) => bounded(column, lookup(column), onColumn(column)).share),
    ...conditions.filter((condition) => !boundedBy(condition)).map(one),
  ].reduce((all, share) => all * share, 1);
}
