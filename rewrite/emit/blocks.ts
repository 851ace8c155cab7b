// Gathers the plan's nodes into SELECTs, each with as many of them as its clauses can hold. Both writers start from these.
import { asJoin, columnFor, filter, integer, isCall, measure, operator } from "../plan/build.ts";
import {
  type Columns,
  columnsIn,
  columnsInAll,
  columnsOf,
  definedBy,
  givenBy,
  isSubset,
  keyOf,
  outerColumnsOf,
  overlap,
  unionOf,
  usedBy,
} from "../plan/columns.ts";
import type { Aggregate, Join, Plan, PlanColumn, Project, Query, Scalar, Sort, Window } from "../plan/nodes.ts";
import { dropsRows, holdsSubquery, mayFail } from "../plan/properties.ts";
import { descendantsOf, scalarsOf } from "../plan/traverse.ts";

export type Leaf = Exclude<Plan, Join | Project | Aggregate | Window | Sort | { kind: "outerJoin" }>;

export type FromItem =
  | { readonly kind: "leaf"; readonly plan: Leaf }
  | { readonly kind: "derived"; readonly plan: Plan; readonly columns: readonly PlanColumn[] }
  | {
      readonly kind: "join";
      readonly join: "inner" | "left" | "full";
      readonly left: FromItem;
      readonly right: FromItem;
      readonly on: readonly Scalar[];
    };

/** The clauses of one SELECT, in the order in which they are worked out. */
export interface Block {
  readonly from: readonly FromItem[];
  readonly where: readonly Scalar[];
  readonly aggregate?: Aggregate | undefined;
  readonly having: readonly Scalar[];
  readonly window?: Window | undefined;
  readonly project?: Project | undefined;
  readonly sort?: Sort | undefined;
  readonly outputs: readonly Scalar[];
}

/** PostgreSQL keeps the order of more tables than this if they are written with JOIN. */
const LONGEST_JOIN_CHAIN = 6;

function derived(plan: Plan, needed: Columns): FromItem {
  const top = plan.kind === "sort" ? plan.input : plan;
  return {
    kind: "derived",
    plan,
    columns: givenBy(plan, top.kind === "project" ? unionOf([needed, definedBy(top)]) : needed),
  };
}

/** The plan as one FROM item, and the conditions that its rows have yet to meet. */
function itemOf(plan: Plan, needed: Columns): { item: FromItem; conditions: readonly Scalar[] } {
  const below = unionOf([needed, usedBy(plan)]);
  const whole = () => ({ item: derived(plan, needed), conditions: [] });
  switch (plan.kind) {
    case "outerJoin": {
      const side = (input: Plan, mayLeave: boolean) => {
        const found = itemOf(input, below);
        return mayLeave || found.conditions.length === 0 ? found : { item: derived(input, below), conditions: [] };
      };
      const isLeft = plan.join === "left";
      // DuckDB would make the whole join before it tests the left side's rows against a subquery.
      const isTested = asJoin(plan.left).conditions.some(holdsSubquery);
      const [left, right] = [
        side(plan.left, isLeft && !isTested),
        side(plan.right, isLeft && !holdsSubquery(plan.right)),
      ];
      const on = [...plan.conditions, ...right.conditions];
      return {
        item: { kind: "join", join: plan.join, left: left.item, right: right.item, on },
        conditions: left.conditions,
      };
    }
    case "join": {
      const [first, ...others] = plan.inputs.map((input) => ({ ...itemOf(input, below), columns: columnsOf(input) }));
      if (!first || others.length >= LONGEST_JOIN_CHAIN) return whole();
      let conditions = [first, ...others].flatMap((input) => input.conditions).concat(plan.conditions);
      const joined = new Set(first.columns);
      const item = others.reduce((left: FromItem, { item: right, columns }): FromItem => {
        const earlier = new Set(joined);
        for (const column of columns) joined.add(column);
        const on = conditions.filter((one) => {
          const used = columnsIn(one);
          return isSubset(used, joined) && overlap(used, earlier) && overlap(used, columns) && !holdsSubquery(one);
        });
        conditions = conditions.filter((one) => !on.includes(one));
        return { kind: "join", join: "inner", left, right, on };
      }, first.item);
      return { item, conditions };
    }
    case "project":
    case "aggregate":
    case "window":
    case "sort":
      return whole();
    default:
      return { item: { kind: "leaf", plan }, conditions: [] };
  }
}

/**
 * Grouping sets blank a key wherever its expression appears, so each key must be a column of its own. So must an AND or
 * an OR that is among the `operands` of other expressions, since a parser would merge it with one around it.
 */
function withColumnKeys(aggregate: Aggregate, operands: Columns): Aggregate {
  const values = aggregate.keys.map(({ value }) => value);
  const mayBlank = aggregate.sets && new Set(values.filter(({ kind }) => kind === "column")).size < values.length;
  const mayMerge = aggregate.keys.some(
    ({ column, value }) => (isCall(value, "and") || isCall(value, "or")) && operands.has(column),
  );
  if (!mayBlank && !mayMerge) return aggregate;
  const keys = aggregate.keys.map(({ column, value }) => ({ column, value: columnFor(value) }));
  const definitions = keys.map(({ value }, index) => ({ column: value, value: values[index] as Scalar }));
  return { ...aggregate, keys, input: { kind: "project", input: aggregate.input, definitions } };
}

/** Each computed column is used whole, and so is worked out just once. */
function fitsSelectList({ definitions }: Project, outputs: readonly Scalar[], sort: Sort | undefined): boolean {
  const values = [...outputs, ...(sort ? scalarsOf(sort) : [])];
  const inside = columnsInAll(values.filter(({ kind }) => kind !== "column"));
  return definitions.every(
    ({ column }) =>
      values.includes(column) && !inside.has(column) && outputs.indexOf(column) === outputs.lastIndexOf(column),
  );
}

/** A subquery cannot use an aggregate, a window function or a computed key of the SELECT around it. */
const isUsedInSubquery = (plan: Plan, values: readonly Scalar[]): boolean =>
  overlap(
    columnsInAll(
      values
        .filter(holdsSubquery)
        .flatMap(descendantsOf)
        .flatMap((part) => (part.kind === "subquery" ? [{ ...part, test: undefined }] : [])),
    ),
    new Set(definedBy(plan)),
  );

/** DISTINCT ON, as the first rows of each partition of a window. */
export function numbered(plan: Plan): Plan {
  if (plan.kind !== "sort" || !plan.distinctOn) return plan;
  const edges = [{ edge: "UNBOUNDED PRECEDING" }, { edge: "CURRENT ROW" }] as const;
  const number = measure("row_number", [], {
    over: { partition: plan.distinctOn, order: plan.keys, units: "ROWS", edges },
  });
  const rows: Plan = { kind: "window", input: plan.input, measures: [number] };
  // PostgreSQL also sorts by the DISTINCT ON keys that ORDER BY leaves out, which decides the rows that a limit keeps.
  const unsorted =
    plan.limit || plan.offset
      ? plan.distinctOn.filter((key) => !plan.keys.some(({ value }) => keyOf(value) === keyOf(key)))
      : [];
  return {
    ...plan,
    keys: [...plan.keys, ...unsorted.map((value) => ({ value, descending: false, nullsFirst: false }))],
    distinctOn: undefined,
    each: undefined,
    input: filter(rows, [operator("<=", number.column, integer(plan.each ?? 1))]),
  };
}

/** `outputsMayFail` is false where no output can raise an error, as in a backend. */
export function blockOf({ input, outputs }: Query, outputsMayFail: boolean): Block {
  let rest = input.kind === "sort" && (input.each ?? 1) > 1 ? numbered(input) : input;
  const above: Scalar[] = [...outputs];
  const take = <Node extends Plan & { input: Plan }>(node: Node | false): Node | undefined => {
    if (!node) return undefined;
    above.push(...scalarsOf(node));
    rest = node.input;
    return node;
  };
  // A SELECT works out its list before it sorts, also for the rows that its limit then drops.
  const isEarly = (sort: Sort) => outputsMayFail && dropsRows(sort) && outputs.some(mayFail);
  const hasList = (sort: Sort) => sort.input.kind !== "project" || fitsSelectList(sort.input, outputs, sort);
  const isBare = outputs.every(({ kind }) => kind === "column");
  const sort = take(rest.kind === "sort" && !isEarly(rest) && (hasList(rest) || isBare) && rest);
  const project = take(rest.kind === "project" && fitsSelectList(rest, outputs, sort) && rest);
  const window = take(rest.kind === "window" && !isUsedInSubquery(rest, above) && rest);
  const [groups, conditions] =
    rest.kind === "join" && rest.inputs.length === 1 ? [rest.inputs[0], rest.conditions] : [rest, []];
  const fits = !window && groups?.kind === "aggregate" && !isUsedInSubquery(groups, [...above, ...conditions]);
  const operands = columnsInAll([...above.filter(({ kind }) => kind !== "column"), ...conditions]);
  const aggregate = take(fits && withColumnKeys(groups, operands));
  const having = aggregate ? conditions : [];

  const source = asJoin(rest);
  const needed = unionOf([columnsInAll([...above, ...source.conditions]), ...source.inputs.map(outerColumnsOf)]);
  const items = source.inputs.map((one) =>
    one.kind === "join" ? { item: derived(one, needed), conditions: [] } : itemOf(one, needed),
  );
  const where = [...items.flatMap((item) => item.conditions), ...source.conditions];
  return { from: items.map(({ item }) => item), where, aggregate, having, window, project, sort, outputs };
}
