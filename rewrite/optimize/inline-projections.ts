// Puts each computed column's expression in the places that use it. A value is then worked out as late as it can be, and
// joins and filters meet with no subquery between them.
import { fenced, isCall } from "../plan/build.ts";
import { type Columns, columnsIn, columnsInAll, columnsOf, isSubset, standsAlone } from "../plan/columns.ts";
import { givesSet, isFallible } from "../plan/may-fail.ts";
import type { Definition, Plan, PlanColumn, Project, Query, Scalar } from "../plan/nodes.ts";
import { dropsRows, holdsSubquery, isNullWith, isVolatile, statesCollation } from "../plan/properties.ts";
import {
  descendantsOf,
  mapOperands,
  mapParts,
  mapQuery,
  mapStatement,
  operandsOf,
  plansIn,
  remembered,
  scalarsOf,
} from "../plan/traverse.ts";

/** Subqueries that each use a column twice would double its expression at every level. */
const LARGEST_COPY = 1000;

const sizeOf: (value: Scalar) => number = remembered((value) =>
  operandsOf(value).reduce((size, operand) => size + sizeOf(operand), 1),
);

/** What lies between a node and the expressions that use its columns. */
interface Between {
  /** An outer join may fill the columns with nulls. */
  readonly nulls: boolean;
  /** Something keeps PostgreSQL from folding a constant into them, which could fail as it plans. */
  readonly fence: boolean;
}

const NOTHING: Between = { nulls: false, fence: false };

const isGrouped = (plan: Plan): boolean =>
  plan.kind === "aggregate" || plan.kind === "window" || (plan.kind === "join" && plan.inputs.some(isGrouped));

class Inliner {
  private readonly values = new Map<PlanColumn, Scalar>();

  /** `fallible` are the columns that an operation which could fail uses. */
  constructor(private readonly fallible: Columns) {}

  readonly query = (query: Query): Query => mapQuery(query, (input) => this.plan(input, NOTHING), this.scalar);

  private readonly scalar = (value: Scalar): Scalar =>
    value.kind === "column" ? (this.values.get(value) ?? value) : mapOperands(value, this.scalar, this.query);

  private plan(plan: Plan, between: Between): Plan {
    const below = (input: Plan): Between => {
      // With a constant in a column's place, an aggregate might read an outer query's columns alone.
      if (plan.kind === "aggregate")
        return { nulls: false, fence: !standsAlone(plan) || plan.keys.some(({ column }) => this.fallible.has(column)) };
      if (plan.kind === "set") return NOTHING;
      if (plan.kind === "outerJoin" && (plan.join === "full" || input === plan.right))
        return { ...between, nulls: true };
      return plan.kind === "window" || (plan.kind === "sort" && dropsRows(plan))
        ? { ...between, fence: true }
        : between;
    };
    const mapped = mapParts(plan, (input) => this.plan(input, below(input)), this.scalar);
    return mapped.kind === "project" ? this.project(mapped, between) : mapped;
  }

  private project(project: Project, { nulls, fence }: Between): Plan {
    const given = columnsOf(project.input);
    const isGroupsConstant = ({ column, value }: Definition) =>
      columnsIn(value).size === 0 && this.fallible.has(column) && isGrouped(project.input);
    const definitions = project.definitions.filter(({ column, value }) => {
      const stays =
        [isVolatile, givesSet, holdsSubquery, statesCollation].some((holds) => holds(value)) ||
        // Rows that are written out compare by other rules than columns of records.
        isCall(value, "native", "RowExpr") ||
        sizeOf(value) > LARGEST_COPY ||
        // An aggregate of an outer query's columns alone would belong to that query.
        !isSubset(columnsIn(value), given) ||
        (nulls && !isNullWith(value, given)) ||
        (fence && columnsIn(value).size === 0) ||
        isGroupsConstant({ column, value });
      if (!stays) this.values.set(column, value);
      return stays;
    });
    if (definitions.length === 0) return project.input;
    const kept = definitions.length === project.definitions.length ? project : { ...project, definitions };
    // Once the grouping is split in two, it no longer fences the constant by itself.
    return !fence && definitions.some(isGroupsConstant) ? fenced(kept) : kept;
  }
}

export const inlineProjections = (statement: Query): Query =>
  mapStatement(statement, (query) => {
    const values = [...plansIn(query).flatMap(scalarsOf), ...query.outputs].flatMap(descendantsOf);
    return new Inliner(columnsInAll(values.filter(isFallible))).query(query);
  });
