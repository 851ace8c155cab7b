import { columnsIn, columnsOf, NO_COLUMNS, outerColumnsOf, overlap } from "../plan/columns.ts";
import { functionIsPartial, isPartial } from "../plan/may-fail.ts";
import type { JoinFilter, Plan, PlanColumn, Query, Scalar } from "../plan/nodes.ts";
import { anywhere, holdsPartial, holdsSubquery, isScalar, isVolatile, readsCold } from "../plan/properties.ts";
import { mapOperands, mapParts, mapQuery, mapStatement } from "../plan/traverse.ts";
import { areAlike } from "../plan/types.ts";
import { Neighbourhood, semiJoinOf } from "./neighbourhood.ts";

/** The filters as they read below a node that gives its columns from these values. */
const carried = (filters: readonly JoinFilter[], sourceOf: (column: PlanColumn) => Scalar | undefined, direct = true) =>
  filters.flatMap((one) => {
    const column = sourceOf(one.column);
    const isKept = column?.kind === "column" && areAlike(column.type, one.column.type);
    return isKept ? [{ ...one, column, direct: direct && one.direct }] : [];
  });

const readsOptionalRows = anywhere(
  (part) => (part.kind === "outerJoin" || part.kind === "subquery") && readsCold(part),
);

const mayFailOnResults = anywhere((part) =>
  isScalar(part)
    ? isPartial(part) && [...columnsIn(part)].some(({ origin }) => !origin)
    : "measures" in part && part.measures.some(functionIsPartial),
);

/** PostgreSQL may run it for a row that a join has yet to rule out, and the filter leaves it nothing for that row. */
const mayFailForLackOfRows = (plan: Plan): boolean =>
  mayFailOnResults(plan) || (holdsPartial(plan) && readsOptionalRows(plan));

/** The relations whose keys may filter an input: those `beside` it if it runs for each of their rows, as under LATERAL. */
function aroundInput(input: Plan, beside: Plan, around: Neighbourhood | undefined): Neighbourhood | undefined {
  const isLateral = overlap(outerColumnsOf(input), columnsOf(beside));
  return isLateral && !mayFailForLackOfRows(input) ? new Neighbourhood(beside) : around;
}

class Annotation {
  /** A filter from above may leave an outer join's row without its partners. The row is dropped later, but may fail before that. */
  constructor(private readonly mayChain: boolean) {}

  /** `around` gives the outer query's relations, where their keys may filter a subquery that runs for their rows. */
  private inScalar(value: Scalar, around: Neighbourhood | undefined): Scalar {
    if (!holdsSubquery(value) || !readsCold(value)) return value;
    return mapOperands(
      value,
      (operand) => this.inScalar(operand, around),
      (query) => mapQuery(query, (input) => this.inPlan(input, [], around)),
    );
  }

  private inCondition(condition: Scalar, neighbours: Neighbourhood): Scalar {
    const semiJoin = semiJoinOf(condition);
    // For a row that a join has yet to rule out, a filtered subquery finds nothing, and PostgreSQL may compute with that.
    if (!semiJoin || !readsCold(condition))
      return this.inScalar(condition, holdsPartial(condition) ? undefined : neighbours);
    const filters = neighbours
      .keysFor(semiJoin.column, NO_COLUMNS)
      .filter((keys) => keys !== semiJoin.keys)
      .map((keys) => ({ column: semiJoin.keys.outputs[0] as PlanColumn, keys, direct: true }));
    return mapOperands(
      condition,
      (operand) => operand,
      (query) => mapQuery(query, (input) => this.inPlan(input, filters)),
    );
  }

  inPlan(plan: Plan, given: readonly JoinFilter[], around?: Neighbourhood): Plan {
    const filters = given.filter(({ column }) => columnsOf(plan).has(column));
    if (plan.kind === "scan") return filters.length > 0 || plan.joinFilters ? { ...plan, joinFilters: filters } : plan;
    if (!readsCold(plan)) return plan;
    const below = (passed: (input: Plan) => readonly JoinFilter[], outer?: Neighbourhood) =>
      mapParts(
        plan,
        (input) => this.inPlan(input, passed(input), around),
        (value) => this.inScalar(value, outer),
      );
    switch (plan.kind) {
      case "join": {
        const neighbours = new Neighbourhood(plan);
        const spread = [...filters, ...(around?.filtersAcross(plan.conditions, columnsOf(plan)) ?? [])].flatMap((one) =>
          neighbours.equalTo(one.column).map((column) => ({ ...one, column })),
        );
        return mapParts(
          plan,
          (input) => this.inPlan(input, [...spread, ...neighbours.filtersOn(input)], aroundInput(input, plan, around)),
          (condition) => this.inCondition(condition, neighbours),
        );
      }
      case "outerJoin": {
        if (plan.join === "full") return below(() => []);

        const right = new Neighbourhood(plan.left, this.mayChain ? filters : []).filtersAcross(
          plan.conditions,
          columnsOf(plan.right),
        );
        return mapParts(
          plan,
          (input) =>
            input === plan.left
              ? this.inPlan(input, filters, around)
              : this.inPlan(input, right, aroundInput(input, plan.left, around)),
          (value) => this.inScalar(value, undefined),
        );
      }
      case "project":
        return below(() => (isVolatile(plan) ? [] : filters), new Neighbourhood(plan.input));
      case "sort":
        return below(() =>
          plan.limit || plan.offset ? [] : filters.filter(({ column }) => plan.distinctOn?.includes(column) ?? true),
        );
      case "aggregate":
        return below(() =>
          plan.sets ? [] : carried(filters, (column) => plan.keys.find((key) => key.column === column)?.value, false),
        );
      case "set":
        return below((input) => {
          const branch = plan.operator === "UNION ALL" ? plan.branches.find((one) => one.input === input) : undefined;
          return carried(filters, (column) => branch?.outputs[plan.columns.indexOf(column)]);
        });
      default:
        return below(() => []);
    }
  }
}

export const addJoinFiltersIn = (query: Query): Query =>
  mapQuery(query, (input) => new Annotation(!holdsPartial(input)).inPlan(input, []));

export const addJoinFilters = (statement: Query): Query => mapStatement(statement, addJoinFiltersIn);
