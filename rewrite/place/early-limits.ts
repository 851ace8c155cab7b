// Applies a sort's limit below the nodes that only add to each row, so that those run for a page of rows and no more.

import { builtIn, integer, join, loneScanOf, measure, newColumn } from "../plan/build.ts";
import { type Columns, columnsIn, columnsOf, givenBy, isSubset, NO_COLUMNS, unionOf, usedBy } from "../plan/columns.ts";
import { givesSet } from "../plan/may-fail.ts";
import type { Aggregate, Plan, PlanColumn, Scalar, Sort, SortKey } from "../plan/nodes.ts";
import { anywhere, holdsSubquery, isScalar, readsCold } from "../plan/properties.ts";
import { hybridOf } from "../plan/tables.ts";
import { scalarsOf, substitute } from "../plan/traverse.ts";
import { areAlike } from "../plan/types.ts";
import { required } from "../postgres/syntax.ts";
import { attempt, Refusal } from "../verdict.ts";
import type { Site } from "./site.ts";
import { firstRows } from "./top-n.ts";

/** The keys as they read below a node that gives its columns from these values. A constant orders nothing. */
const restated = (keys: readonly SortKey[], values: ReadonlyMap<PlanColumn, Scalar>): SortKey[] =>
  keys
    .map((key) => ({ ...key, value: substitute(key.value, values) }))
    .filter(({ value }) => columnsIn(value).size > 0);

const isOrderOf = (plan: Plan, keys: readonly SortKey[]): boolean =>
  keys.every(({ value }) => isSubset(columnsIn(value), columnsOf(plan)));

/** The first of one table's rows, if each makes a group of its own. `used` are the columns that are read above them. */
function firstOfGroups(rows: Plan, { keys }: Aggregate, used: Columns, first: (rows: Plan) => Plan): Plan | undefined {
  const scan = loneScanOf(rows);
  if (!scan) return undefined;
  const grouped = scan.columns.filter((column) => keys.some(({ value }) => value === column));
  const isGrouped = (key: readonly string[]) => key.every((name) => grouped.some((column) => column.name === name));
  if (hybridOf(scan.table)?.reclaimed?.spanningKeys.some(isGrouped)) return first(rows);
  const isLikely = scan.table.kind === "local" && scan.table.uniqueKeys?.some(isGrouped);
  if (!isLikely || !givenBy(scan, used).every((column) => grouped.includes(column))) return undefined;
  // Another table's key may be null, or have been dropped. So equal rows count once towards the limit, and are then repeated.
  const copies = measure("pg_catalog.array_agg", [integer(1)]);
  const groups = grouped.map((column) => ({ column, value: column }));
  const call = builtIn("pg_catalog.unnest", copies.column);
  const repeated: Plan = { kind: "function", call, ordinality: false, columns: [newColumn("copy", undefined)] };
  return join([first({ kind: "aggregate", input: rows, keys: groups, measures: [copies] }), repeated], []);
}

/** The sort, with its limit also applied below left joins, select lists and groups by a key. */
export function withEarlyLimit(sort: Sort): Sort {
  function limited(plan: Plan, keys: readonly SortKey[], above: Columns, grouping?: Aggregate): Plan | undefined {
    const used = unionOf([above, usedBy(plan)]);
    const below = (input: Plan, within = grouping, order = keys): Plan | undefined => {
      if (!isOrderOf(input, order)) return undefined;
      const first = firstRows({ ...sort, keys: order });
      return limited(input, order, used, within) ?? (within ? firstOfGroups(input, within, used, first) : first(input));
    };
    if (plan.kind === "outerJoin" && plan.join === "left") {
      const left = readsCold(plan) ? below(plan.left) : undefined;
      return left && { ...plan, left };
    }
    if (plan.kind === "project" && !scalarsOf(plan).some(givesSet)) {
      const input = below(plan.input);
      return input && { ...plan, input };
    }
    if (plan.kind !== "aggregate" || plan.sets || grouping) return undefined;
    const input = below(
      plan.input,
      plan,
      restated(keys, new Map(plan.keys.map(({ column, value }) => [column, value]))),
    );
    return input && { ...plan, input };
  }
  return { ...sort, input: (!sort.distinctOn && limited(sort.input, sort.keys, NO_COLUMNS)) || sort.input };
}

/** The sort, with its limit also applied to each branch of the UNION ALL that it reads. */
export function withLimitedBranches(sort: Sort): Sort {
  const { input: union, keys, distinctOn } = sort;
  if (
    union.kind !== "set" ||
    union.operator !== "UNION ALL" ||
    distinctOn ||
    keys.some(({ value }) => value.kind !== "column")
  )
    return sort;
  const branches = union.branches.map((branch) => {
    const values = new Map(union.columns.map((column, at) => [column, required(branch.outputs[at])]));
    const isAlike = keys.every(({ value }) => areAlike(value.type, values.get(value as PlanColumn)?.type));
    const order = restated(keys, values);
    const isPlain = isAlike && !branch.outputs.some((output) => givesSet(output) || holdsSubquery(output));
    return isPlain ? { ...branch, input: firstRows({ ...sort, keys: order })(branch.input) } : branch;
  });
  return { ...sort, input: { ...union, branches } };
}

export const holdsSet = anywhere((part) => isScalar(part) && givesSet(part));

/** The plan under one of these rules, if it is a limit that they suit. */
export function limitedBy(rule: (sort: Sort) => Sort, plan: Plan, { switches }: Site): Plan {
  const isPlain = plan.kind === "sort" && plan.limit && switches.top_n && !holdsSet(plan);
  const limited = isPlain ? attempt(() => rule(plan)) : plan;
  return limited instanceof Refusal ? plan : limited;
}

/** Whether a left join or a subquery adds cold rows' values to each of some other rows. */
export function addsColdValues(plan: Plan): boolean {
  if (plan.kind === "outerJoin") return readsCold(plan.right) || addsColdValues(plan.left);
  return (
    (plan.kind === "project" || plan.kind === "aggregate") &&
    (scalarsOf(plan).some(readsCold) || addsColdValues(plan.input))
  );
}
