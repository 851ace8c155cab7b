// Estimates each node's rows, from the manifests and from PostgreSQL's statistics.
import { integerOf } from "../plan/build.ts";
import { columnsIn, columnsOf, isSubset } from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Aggregate, Plan, PlanColumn, Query, Scalar } from "../plan/nodes.ts";
import { boundOf } from "../plan/properties.ts";
import { remembered } from "../plan/traverse.ts";
import { required } from "../postgres/syntax.ts";
import {
  bounded,
  type ColumnEstimate,
  DEFAULT_SHARE,
  distinctValues,
  type Lookup,
  matchingShare,
  type Origin,
  scannedColumn,
  shareInPart,
  shareOf,
  unknownColumn,
} from "./column-estimates.ts";
import { withOwnConditions } from "./own-conditions.ts";

/** PostgreSQL's own guess, for a relation of which nothing is known. */
const DEFAULT_ROWS = 1000;

interface Estimate {
  readonly rows: number;
  /** Few of a node's columns are ever asked about, so each is worked out only then. Undefined for an outer query's. */
  readonly column: (column: PlanColumn) => ColumnEstimate | undefined;
}

const originOf = (rows: number): Origin => ({ rows, all: rows });

const OUTER = unknownColumn(originOf(DEFAULT_ROWS));

const lookupIn =
  (estimate: Estimate): Lookup =>
  (column) =>
    estimate.column(column) ?? OUTER;

/** These rows, with each column that `given` has changed. */
const changing = (
  given: Estimate,
  rows: number,
  change: (known: ColumnEstimate, column: PlanColumn) => ColumnEstimate,
): Estimate => ({
  rows,
  column: remembered((column) => {
    const known = given.column(column);
    return known && change(known, column);
  }),
});

/** How many of so many values are left when each of their rows is kept by chance. */
const valuesLeft = (values: number, rows: number, share: number): number =>
  Math.max(Math.min(values * (1 - (1 - Math.min(share, 1)) ** Math.max(rows / values, 1)), values), 1);

function thinned(given: Estimate, share: number): Estimate {
  if (share >= 1) return given;
  const { rows } = given;
  const originLeft = remembered((origin: Origin) => ({ rows: valuesLeft(origin.rows, rows, share), all: origin.all }));
  return changing(given, Math.max(rows * share, 1), (known) => ({
    ...known,
    origin: originLeft(known.origin),
    distinct: valuesLeft(known.distinct, rows, share),
  }));
}

function keysOf(test: Scalar): { operand: Scalar; keys: Query } | undefined {
  if (test.kind === "keys") return { operand: test.column, keys: test.filter.keys };
  if (test.kind === "call" && test.among) return { operand: required(test.args.at(-1)), keys: test.among };
  return test.kind === "subquery" && test.form === "any" && test.test
    ? { operand: test.test.operand, keys: test.query }
    : undefined;
}

function outputOf({ input, outputs }: Query, index: number): ColumnEstimate {
  const [known, output] = [estimateOf(input), outputs[index]];
  if (output?.kind === "column") return lookupIn(known)(output);
  return unknownColumn(
    originOf(known.rows),
    Math.min(output ? distinctValues(output, lookupIn(known)) : 1, known.rows),
  );
}

/** The share of rows whose column is among the query's keys. */
export function shareAmong(column: ColumnEstimate, keys: Query): number {
  const key = outputOf(keys, 0);
  return column.among === keys.outputs[0] ? 1 : Math.min(matchingShare(column, key) * key.distinct, 1);
}

/** The rows within a join partner's range, which is `share` of the column's. The join must not count that a second time. */
function withinRange(given: Estimate, range: Scalar, share: number): Estimate {
  const [bounded] = columnsIn(range);
  if (!bounded) return given;
  const left = thinned(given, shareInPart(lookupIn(given)(bounded), share));
  return changing(left, left.rows, (known, column) => {
    const domain = Math.max(known.domain * share, known.distinct);
    return column === bounded ? { ...known, domain, range: undefined, joinRange: undefined } : known;
  });
}

function filtered(given: Estimate, conditions: readonly Scalar[]): Estimate {
  if (conditions.length === 0) return given;
  const range = conditions.find((one) => one.kind === "call" && one.share !== undefined);
  if (range?.kind === "call" && range.share !== undefined) {
    const others = conditions.filter((one) => one !== range);
    return withinRange(filtered(given, others), range, range.share);
  }
  const lookup = lookupIn(given);
  const share = shareOf(conditions, lookup, (test) => {
    const { operand, keys } = keysOf(test) ?? {};
    return operand?.kind === "column" && keys ? shareAmong(lookup(operand), keys) : 1 / 2;
  });
  const left = thinned(given, share);
  return changing(left, left.rows, (known, column) =>
    conditions.reduce((sofar, condition) => narrowed(column, sofar, condition, lookup), known),
  );
}

/** What is known of a column once its rows meet a condition. `lookup` tells what was known before any of the conditions. */
function narrowed(column: PlanColumn, known: ColumnEstimate, condition: Scalar, lookup: Lookup): ColumnEstimate {
  const used = columnsIn(condition);
  if (!used.has(column)) return known;
  const { operand = boundOf(condition)?.column, keys } = keysOf(condition) ?? {};
  if (operand ? operand !== column : used.size > 1) return known;
  const own = shareOf([condition], lookup, () => (keys ? shareAmong(lookup(column), keys) : 1));
  const met = keys
    ? { ...known, among: keys.outputs[0] }
    : operand
      ? bounded(column, known, [condition]).column
      : known;
  return { ...met, distinct: Math.max(Math.min(met.distinct, lookup(column).distinct * own), 1) };
}

/** The share of all combinations of rows that meet these equalities. */
function joinShare(pairs: readonly (readonly [PlanColumn, PlanColumn])[], lookup: Lookup): number {
  const leaders = new Map<PlanColumn, PlanColumn>();
  const leaderOf = (column: PlanColumn): PlanColumn => {
    const next = leaders.get(column);
    return next ? leaderOf(next) : column;
  };
  const links: { a: Origin; b: Origin; share: number; isNarrowed: boolean }[] = [];
  for (const [left, right] of pairs) {
    if (leaderOf(left) === leaderOf(right)) continue;
    // Equal columns are led by the one with the fewest values.
    const [first, second] = [leaderOf(left), leaderOf(right)];
    const [fewer, more] = lookup(first).distinct <= lookup(second).distinct ? [first, second] : [second, first];
    leaders.set(more, fewer);
    const [a, b] = [lookup(left), lookup(right)];
    // A join filter has left just the values that match, so the join must not count its effect a second time.
    const isNarrowed = [fewer, more].some((column) => lookup(column).among);
    const share = isNarrowed ? 1 / lookup(more).distinct : matchingShare(a, b);
    const link = links.find((known) =>
      [a.origin, b.origin].every((origin) => known.a === origin || known.b === origin),
    );
    // The parts of a composite key have no more combinations than the larger table has rows.
    if (link) {
      link.isNarrowed ||= isNarrowed;
      const most = Math.max(...[a, b].map(({ origin }) => (link.isNarrowed ? origin.rows : origin.all)));
      link.share = Math.min(link.share, share, Math.max(link.share * share, 1 / most));
    } else links.push({ a: a.origin, b: b.origin, share, isNarrowed });
  }
  return links.reduce((all, { share }) => all * share, 1);
}

/** For a condition such as `rank <= 3` on a window's rows: the keys of its partitions, and the rows that it keeps of each. */
export function rankLimitOf(plan: Plan, condition: Scalar): { partition: readonly Scalar[]; each: number } | undefined {
  const { column, operator = "", value } = (plan.kind === "window" && boundOf(condition)) || {};
  const rank = plan.kind === "window" ? plan.measures.find((one) => one.column === column) : undefined;
  const bound = integerOf(value);
  if (!rank?.over || bound === undefined || !/^(row_number|rank|dense_rank)$/.test(rank.name)) return undefined;
  const each = { "=": 1, "<=": bound, "<": bound - 1 }[operator];
  return each === undefined ? undefined : { partition: rank.over.partition, each };
}

function withOwn(input: Plan, conditions: readonly Scalar[]): Estimate {
  const given = estimateOf(input);
  const limits = conditions.map((one) => rankLimitOf(input, one));
  const kept = limits.map((limit) => (limit ? groupsOf(limit.partition, given) * limit.each : given.rows));
  return filtered(
    thinned(given, Math.max(Math.min(given.rows, ...kept), 1) / given.rows),
    conditions.filter((_, at) => !limits[at]),
  );
}

function joined(inputs: readonly Plan[], conditions: readonly Scalar[]): Estimate {
  let rest = conditions;
  const sides = inputs.map((input) => {
    const own = rest.filter((condition) => isSubset(columnsIn(condition), columnsOf(input)));
    rest = rest.filter((condition) => !own.includes(condition));
    return inputs.length > 1 && input.kind !== "join" ? estimateOf(withOwnConditions(input, own)) : withOwn(input, own);
  });
  const [only, another] = sides;
  if (only && !another) return filtered(only, rest);
  const pairs = rest.map(equalColumns).filter((pair) => pair !== undefined);
  const share = joinShare(pairs, lookupIn(beside(1, inputs, sides)));
  const rows = Math.max(
    sides.reduce((count, side) => count * side.rows, share),
    1,
  );
  const matched = beside(
    rows,
    inputs,
    sides.map((side) => thinned(side, rows / side.rows)),
  );
  const equalized = new Map<PlanColumn, number>();
  for (const pair of pairs) {
    const distinct = Math.min(
      ...pair.map((column) => equalized.get(column) ?? matched.column(column)?.distinct ?? rows),
    );
    for (const column of pair) if (matched.column(column)) equalized.set(column, distinct);
  }
  return filtered(
    changing(matched, rows, (known, column) => ({ ...known, distinct: equalized.get(column) ?? known.distinct })),
    rest.filter((condition) => !equalColumns(condition)),
  );
}

/** The columns of all the inputs, by each one's estimate. */
const beside = (rows: number, inputs: readonly Plan[], sides: readonly Estimate[]): Estimate => ({
  rows,
  column: (column) => sides[inputs.findIndex((input) => columnsOf(input).has(column))]?.column(column),
});

/** Rows with these columns, each of which is estimated by its position. */
const ofColumns = (
  rows: number,
  columns: readonly PlanColumn[],
  estimate: (column: PlanColumn, index: number) => ColumnEstimate,
): Estimate => ({
  rows,
  column: remembered((column) => {
    const index = columns.indexOf(column);
    return index < 0 ? undefined : estimate(column, index);
  }),
});

/** A table with more rows than this is taken to hold facts, whose columns vary by themselves. */
const MOST_DIMENSION_ROWS = 500_000;

/** A dimension's columns mostly depend on one another, as a brand's category does, so each further one counts for less. */
function combinationsOf({ rows, all }: Origin, counts: readonly number[]): number {
  const power = all > MOST_DIMENSION_ROWS ? 1 : 1 / 2;
  const possible = counts
    .toSorted((a, b) => b - a)
    .reduce((product, count, at) => product * count ** (at < 1 ? 1 : power), 1);
  return Math.min(possible, rows);
}

function groupsOf(keys: readonly Scalar[], input: Estimate): number {
  const lookup = lookupIn(input);
  const byOrigin = new Map<Origin, number[]>();
  for (const key of keys) {
    if (key.kind !== "column" && [...columnsIn(key)].every((column) => keys.includes(column))) continue;
    const [column, another] = columnsIn(key);
    const origin = column && !another ? lookup(column).origin : originOf(input.rows);
    byOrigin.set(origin, [...(byOrigin.get(origin) ?? []), distinctValues(key, lookup)]);
  }
  const combinations = [...byOrigin].reduce((all, [origin, counts]) => all * combinationsOf(origin, counts), 1);
  return Math.max(
    byOrigin.size > 1 ? -combinations * Math.expm1(-input.rows / combinations) : Math.min(combinations, input.rows),
    1,
  );
}

function grouped({ input, keys, sets, measures }: Aggregate): Estimate {
  const below = estimateOf(input);
  const values = keys.map(({ value }) => value);
  const rows = (sets?.map((set) => set.flatMap((position) => values[position] ?? [])) ?? [values]).reduce(
    (all, set) => all + groupsOf(set, below),
    0,
  );
  const origin = originOf(rows);
  return ofColumns(
    rows,
    [...keys, ...measures].map(({ column }) => column),
    (_, index) => {
      if (index >= keys.length) return unknownColumn(origin, rows);
      const known = outputOf({ input, outputs: values }, index);
      return { ...known, distinct: Math.min(known.distinct, rows) };
    },
  );
}

function united(columns: readonly PlanColumn[], branches: readonly Query[]): Estimate {
  const rows = branches.reduce((all, { input }) => all + rowsOf(input), 0);
  const [largest] = branches.toSorted((a, b) => rowsOf(b.input) - rowsOf(a.input));
  return ofColumns(rows, columns, (_, index) => (largest ? outputOf(largest, index) : OUTER));
}

function ofNewColumns(rows: number, columns: Iterable<PlanColumn>, given?: Estimate): Estimate {
  const origin = originOf(rows);
  return ofColumns(rows, [...columns], (column) => given?.column(column) ?? unknownColumn(origin));
}

const estimateOf: (plan: Plan) => Estimate = remembered((plan): Estimate => {
  switch (plan.kind) {
    case "scan": {
      const { table } = plan;
      const own = table.kind === "other" ? DEFAULT_ROWS : table.facts.rows;
      const origin = originOf(Math.max(own + (table.kind === "hybrid" ? table.hot.facts.rows : 0), 1));
      return ofColumns(origin.rows, plan.columns, (column) => scannedColumn(plan, column, origin));
    }
    case "values":
      return ofNewColumns(plan.rows.length, plan.columns);
    case "function":
      return ofNewColumns(DEFAULT_ROWS, plan.columns);
    case "join":
      return joined(plan.inputs, plan.conditions);
    case "outerJoin": {
      const [left, right] = [estimateOf(plan.left), estimateOf(plan.right)];
      const matched = joined([plan.left, plan.right], plan.conditions).rows;
      const rows = plan.join === "full" ? Math.max(left.rows + right.rows - matched, matched) : matched;
      return beside(Math.max(rows, left.rows), [plan.left, plan.right], [left, right]);
    }
    case "aggregate":
      return grouped(plan);
    case "project":
    case "window":
      return ofNewColumns(rowsOf(plan.input), columnsOf(plan), estimateOf(plan.input));
    case "sort": {
      const below = estimateOf(plan.input);
      const rows = plan.distinctOn
        ? Math.min(groupsOf(plan.distinctOn, below) * (plan.each ?? 1), below.rows)
        : below.rows;
      const limit = integerOf(plan.limit) ?? (plan.limit ? Math.min(rows * DEFAULT_SHARE, DEFAULT_ROWS) : rows);
      return thinned(below, Math.min(limit, rows) / below.rows);
    }
    case "set":
      return united(plan.columns, plan.operator === "UNION ALL" ? plan.branches : plan.branches.slice(0, 1));
    case "shared": {
      // Two readers of one query each have rows of their own.
      const read = united(plan.columns, [plan.shared.query]);
      const ownOrigin = remembered((origin: Origin) => ({ ...origin }));
      return changing(read, read.rows, (known) => ({ ...known, origin: ownOrigin(known.origin) }));
    }
    case "request":
      if (plan.bitmap) return ofNewColumns(1, plan.columns);
      return united(
        plan.columns,
        [plan.cold, ...(plan.hot ? [plan.hot] : [])].map((input) => ({ input, outputs: plan.columns })),
      );
    case "moved":
      return estimateOf(plan.source);
  }
});

export const rowsOf = (plan: Plan): number => estimateOf(plan).rows;

export const estimateOfColumn = (plan: Plan, column: PlanColumn): ColumnEstimate => lookupIn(estimateOf(plan))(column);
