// A subquery that stays in PostgreSQL would read all of a request's rows for each outer row, since they have no index. This
// joins each outer row to arrays of just its partners, and has the subquery read those. All else in it runs as it did.

import { isSorted } from "../optimize/row-order.ts";
import { call, columnFor, filter, join, measure, newColumn, operator, test } from "../plan/build.ts";
import { columnsOf, readsOnly, standsAlone } from "../plan/columns.ts";
import type { Join, Plan, PlanColumn, Query, Request, Scalar } from "../plan/nodes.ts";
import {
  anywhere,
  equated,
  holdsDeferred,
  holdsSubquery,
  isRepeatable,
  isSteady,
  mayFail,
} from "../plan/properties.ts";
import { mapOperands, mapOwnScalars, mapParts, mapPlans, mapQuery } from "../plan/traverse.ts";
import { groupAlike, isCommonName, typeSql } from "../plan/types.ts";
import { unfailing } from "../plan/unfailing.ts";
import { required } from "../postgres/syntax.ts";
import { rowsOf } from "./estimates.ts";

/** To read the rows this many times takes no longer than to group them. */
const FEW_RESCANS = 4;
/** An array fails at 1 GB. */
const MOST_NESTED_ROWS = 5_000_000;

const readsRequestedRows = anywhere((part) => part.kind === "request");

const fitsArray = ({ type }: PlanColumn): boolean =>
  type !== undefined && !type.domain && (isCommonName(type.name) || type.name === "jsonb");

/** The rows of the arrays, as these columns. An array's elements have lost their type's modifier. */
function unnested(arrays: readonly Scalar[], columns: readonly PlanColumn[]): Plan {
  const pieces = ["ROWS FROM (pg_catalog.unnest(", ...arrays.slice(1).map(() => "), pg_catalog.unnest("), "))"];
  const elements = columns.map(columnFor);
  const input: Plan = {
    kind: "function",
    call: call("native", "", arrays, { pieces }),
    ordinality: false,
    columns: elements,
  };
  const definitions = columns.map((column, at) => {
    const cast = { pieces: ["", `::${typeSql(required(column.type))}`], type: column.type };
    return { column, value: call("native", "", [required(elements[at])], cast) };
  });
  return { kind: "project", input, definitions };
}

class Nesting {
  /** The outer rows, with the arrays that have been joined to them so far. */
  rows: Plan;

  constructor(private readonly outer: Plan) {
    this.rows = outer;
  }

  /** PostgreSQL hashes the rows of an EXISTS by itself, but not those of the subqueries in it. */
  readonly scalar = (value: Scalar): Scalar => {
    if (!readsRequestedRows(value)) return value;
    const isHashed = value.kind === "subquery" && value.form === "exists";
    const inRows = isHashed ? (input: Plan) => mapOwnScalars(input, this.scalar) : this.plan;
    return mapOperands(value, this.scalar, (query) => mapQuery(query, inRows, this.scalar));
  };

  readonly plan = (given: Plan): Plan => {
    if (standsAlone(given) || !readsRequestedRows(given)) return given;
    const plan = mapParts(given, this.plan, this.scalar);
    return plan.kind === "join" ? mapParts(plan, (input) => this.tiedBy(plan.conditions, input)) : plan;
  };

  /** Each row that meets the conditions is made of one row of such a request. */
  private tiedBy(conditions: readonly Scalar[], rows: Plan): Plan {
    if (rows.kind === "request") return this.partners(rows, conditions) ?? rows;
    return rows.kind === "outerJoin" && rows.join === "left"
      ? { ...rows, left: this.tiedBy(conditions, rows.left) }
      : rows;
  }

  private partners(request: Request, conditions: readonly Scalar[]): Plan | undefined {
    const ties = conditions.flatMap((condition) => {
      const pair = equated(condition);
      const inner = request.columns.find((column) => pair?.includes(column));
      const outer = pair?.find(
        (side) => readsOnly(side, columnsOf(this.outer)) && isRepeatable(side) && !holdsSubquery(side),
      );
      // The join works the key out for every outer row.
      const key = outer && groupAlike(inner?.type, outer.type) && unfailing(outer);
      return inner && key ? { key, value: inner, column: columnFor(inner) } : [];
    });
    if (ties.length === 0 || rowsOf(this.outer) <= FEW_RESCANS || rowsOf(request) > MOST_NESTED_ROWS) return undefined;
    // The join makes the request even if no outer row reaches the subquery.
    if (!standsAlone(request) || mayFail(request.unplaced) || !request.columns.every(fitsArray)) return undefined;
    const measures = request.columns.map((column) =>
      measure("array_agg", [column], { column: newColumn("partners", undefined) }),
    );
    const input = filter(
      request,
      ties.map(({ value }) => test("IS NOT NULL", value)),
    );
    this.rows = {
      kind: "outerJoin",
      join: "left",
      left: this.rows,
      right: { kind: "aggregate", input, keys: ties.map(({ column, value }) => ({ column, value })), measures },
      conditions: ties.map(({ column, key }) => operator("=", column, key)),
    };
    return unnested(
      measures.map(({ column }) => column),
      request.columns,
    );
  }
}

/** A join would lose the order of sorted rows. */
const canBeJoined = (outer: Plan): boolean => standsAlone(outer) && !isSorted(outer) && isSteady(outer);

function withDependentInputs(plan: Join): Plan {
  const [own, dependent] = [plan.inputs.filter(standsAlone), plan.inputs.filter((input) => !standsAlone(input))];
  const columns = columnsOf(join(own, []));
  const early = plan.conditions.filter(
    (one) => readsOnly(one, columns) && !readsRequestedRows(one) && !holdsDeferred(one),
  );
  const outer = join(own, early);
  if (!canBeJoined(outer)) return plan;
  const nesting = new Nesting(outer);
  const inputs = dependent.map(nesting.plan);
  const conditions = plan.conditions.filter((one) => !early.includes(one)).map(nesting.scalar);
  return nesting.rows === outer ? plan : join([nesting.rows, ...inputs], conditions);
}

function nested(plan: Plan): Plan {
  if (!readsRequestedRows(plan)) return plan;
  if (plan.kind === "join") return withDependentInputs(plan);
  if (plan.kind === "outerJoin" && plan.join === "left" && canBeJoined(plan.left)) {
    const nesting = new Nesting(plan.left);
    const right = nesting.plan(plan.right);
    return nesting.rows === plan.left ? plan : { ...plan, left: nesting.rows, right };
  }
  if ((plan.kind !== "project" && plan.kind !== "aggregate") || !canBeJoined(plan.input)) return plan;
  const nesting = new Nesting(plan.input);
  const mapped = mapOwnScalars(plan, nesting.scalar) as typeof plan;
  return nesting.rows === plan.input ? plan : { ...mapped, input: nesting.rows };
}

/** It does not enter WITH queries, which requests may read too. */
export const nestPartners = (placed: Query): Query => mapPlans(placed, nested);
