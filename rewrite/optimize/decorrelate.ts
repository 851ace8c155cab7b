// Turns a subquery that is tied to each outer row, also under LATERAL, into a join with its groups. PostgreSQL would run it again
// for each row, which is slow for cold rows and for others that no index finds.
import {
  argsOf,
  asJoin,
  coalesce,
  columnFor,
  filter,
  integer,
  integerOf,
  isAmong,
  join,
  loneScanOf,
  operator,
  test,
} from "../plan/build.ts";
import { columnsIn, columnsInAll, columnsOf, isSubset, outerColumnsOf, overlap, standsAlone } from "../plan/columns.ts";
import { givesSet, isFallible } from "../plan/may-fail.ts";
import type { Aggregate, Measure, Plan, PlanColumn, Query, Scalar, Subquery } from "../plan/nodes.ts";
import {
  anywhere,
  dependsOnOrder,
  holdsDeferred,
  holdsPartial,
  holdsSubquery,
  isScalar,
  isSteady,
  isValue,
  isVolatile,
  readsCold,
  readsHostRows,
} from "../plan/properties.ts";
import { leadsIndex } from "../plan/tables.ts";
import {
  everywhere,
  mapOperands,
  mapOwnScalars,
  plansInStatement,
  scalarsOf,
  scalarsOfMeasure,
  substitute,
} from "../plan/traverse.ts";
import { applied } from "../verdict.ts";
import type { RuleContext } from "./context.ts";
import { isSorted } from "./row-order.ts";
import { byExtremes, joinedToAskedValues, type Link, type Untied, untied } from "./ties.ts";

/** The join works out the subquery for rows that PostgreSQL would not have reached. */
const mayFailInSomeRow = anywhere((part) => isScalar(part) && isFallible(part) && columnsIn(part).size > 0);

/** No index of the one table that the subquery reads can serve its ties. */
function scansForEachRow({ rows, links }: Untied): boolean {
  const table = loneScanOf(rows)?.table;
  if (table?.kind !== "local") return false;
  const used = columnsInAll([...links.map(({ inner }) => inner), ...asJoin(rows).conditions]);
  return links.every(({ inner }) => inner.kind === "column") && ![...used].some(({ name }) => leadsIndex(table, name));
}

/** A LIMIT that keeps a row makes no difference to EXISTS. */
const tested = ({ input }: Query): Plan =>
  input.kind === "sort" && !input.offset && (!input.limit || (integerOf(input.limit) ?? 0) > 0) ? input.input : input;

/** As a condition by itself, `(a, b) IN (SELECT …)` keeps the rows for which an equal one exists. */
function rowAsExists(condition: Scalar): Scalar | undefined {
  if (condition.kind !== "subquery" || condition.form !== "any" || condition.test?.operator !== "=") return undefined;
  const [{ input, outputs }, fields] = [condition.query, argsOf(condition.test.operand, "native", "RowExpr")];
  if (fields.length === 0 || fields.length !== outputs.length || !readsCold(input)) return undefined;
  const equalities = fields.map((field, at) => operator("=", field, outputs[at] as Scalar));
  return { ...condition, form: "exists", test: undefined, query: { input: filter(input, equalities), outputs: [] } };
}

/** These are null over no rows, but for `count`. */
const PLAIN_MEASURES = /^(count|sum|avg|min|max|bool_and|bool_or|every|var\w+|stddev\w*|(jsonb?|array|string)_agg)$/;

class Decorrelation {
  /** Each is joined to the outer rows, which all stay. */
  private readonly joins: { groups: Aggregate; conditions: Scalar[] }[] = [];

  constructor(
    private readonly outer: Plan,
    private readonly context: RuleContext,
    /** The subqueries are run for just the `outer` rows, and for all of them. */
    private readonly reachesAllRows = false,
  ) {}

  /** A test that no other operation sees may stay a subquery, which both sides make into a semi join. */
  condition(given: Scalar): Scalar {
    const condition = rowAsExists(given) ?? given;
    const exists =
      condition.kind === "subquery" && condition.form === "exists" ? untied(tested(condition.query)) : undefined;
    const [link, another] = exists?.links ?? [];
    if (exists && link && !another) return isAmong(link.outer, { input: exists.rows, outputs: [link.inner] });
    // A join filter may leave a subquery without rows for an outer row that another join has yet to rule out.
    const joined = holdsPartial(condition) ? condition : this.scalar(condition);
    return joined === condition ? given : joined;
  }

  readonly scalar = (value: Scalar): Scalar => {
    if (!holdsSubquery(value) || holdsDeferred(value) || isVolatile(value)) return value;
    const mapped = mapOperands(value, this.scalar);
    if (mapped.kind !== "subquery") return mapped;
    return (mapped.form === "exists" && readsCold(mapped) ? this.exists(mapped) : this.aggregate(mapped)) ?? mapped;
  };

  private groups(rows: Plan, links: readonly Link[], measures: readonly Measure[]): Aggregate {
    const keys = links.map(({ inner }) => ({ column: columnFor(inner), value: inner }));
    const groups: Aggregate = { kind: "aggregate", input: rows, keys, measures };
    this.joins.push({ groups, conditions: keys.flatMap(({ column }, index) => links[index]?.restate(column) ?? []) });
    if (links.length > 0) this.context.note(applied("a correlated subquery as the join with groups"));
    return groups;
  }

  private exists(subquery: Subquery): Scalar | undefined {
    const rows = tested(subquery.query);
    const query = byExtremes(rows);
    if (query) return this.aggregate({ ...subquery, form: "scalar", query });
    const found = untied(rows);
    const [key] = found?.links.length ? this.groups(found.rows, found.links, []).keys : [];
    return key && test("IS NOT NULL", key.column);
  }

  private aggregate(subquery: Subquery): Scalar | undefined {
    const { input, outputs } = subquery.query;
    const [output, another] = outputs;
    const values =
      subquery.form === "scalar" && output && !another ? this.totals(input, !isValue(subquery)) : undefined;
    return output && values && substitute(output, values);
  }

  /** For an aggregate without keys: what takes the place of each of its columns. `isRerun` says that its subquery uses the outer row. */
  totals(input: Plan, isRerun = false): Map<PlanColumn, Scalar> | undefined {
    if (input.kind !== "aggregate" || input.keys.length > 0 || input.sets) return undefined;
    const mayAsk = this.reachesAllRows && readsCold(input);
    const found = untied(input.input) ?? (mayAsk ? joinedToAskedValues(input.input, this.outer) : undefined);
    const isPlain = (measure: Measure) =>
      PLAIN_MEASURES.test(measure.name) &&
      scalarsOfMeasure(measure).every((part) => isSubset(columnsIn(part), columnsOf(input.input)));
    if (found && isSorted(found.rows) && input.measures.some(dependsOnOrder)) return undefined;
    if (!found || holdsPartial(input) || mayFailInSomeRow(input) || !input.measures.every(isPlain)) return undefined;
    if (!readsCold(input) && !scansForEachRow(found)) return undefined;
    // A join on a column of a query further out would be made anew for each of that one's rows.
    if (!found.links.every(({ outer }) => isSubset(columnsIn(outer), columnsOf(this.outer)))) return undefined;
    // One that stands alone is worked out first and sent as a value, unless the backend can do all in one request.
    const isAllCold = [input, this.outer].every((side) => readsCold(side) && !readsHostRows(side));
    if (found.links.length === 0 && !isRerun && (!isAllCold || this.context.inBuckets)) return undefined;
    const values = new Map<PlanColumn, Scalar>();
    const measures = input.measures.map((measure) => {
      const column = columnFor(measure.column);
      values.set(measure.column, measure.name === "count" ? coalesce(column, integer(0)) : column);
      return { ...measure, column };
    });
    this.groups(found.rows, found.links, measures);
    return values;
  }

  joinedTo(rows: Plan): Plan {
    return this.joins.reduce(
      (left, { groups, conditions }): Plan =>
        conditions.length > 0
          ? { kind: "outerJoin", join: "left", left, right: groups, conditions }
          : join([left, groups], []),
      rows,
    );
  }
}

/** Each LATERAL aggregate without keys gives one row for each outer row, as a scalar subquery does. */
function withLateralTotals(plan: Plan, context: RuleContext): Plan {
  const isInner = plan.kind === "outerJoin" && plan.join === "left" && plan.conditions.length === 0;
  const { inputs, conditions } = isInner ? { inputs: [plan.left, plan.right], conditions: [] } : asJoin(plan);
  const lateral = inputs.findLast((input) => !standsAlone(input));
  const others = inputs.filter((input) => input !== lateral);
  if (
    !lateral ||
    others.length === 0 ||
    (isInner && lateral !== plan.right) ||
    !readsCold(lateral) ||
    isSorted(isInner ? plan.left : plan)
  )
    return plan;
  if (others.some((input) => overlap(outerColumnsOf(input), columnsOf(lateral)))) return plan;
  const early = conditions.filter((one) => !overlap(columnsIn(one), columnsOf(lateral)));
  const outer = join(others, early);
  const rule = new Decorrelation(outer, context);
  const isPlainList = lateral.kind === "project" && isSteady(lateral) && !scalarsOf(lateral).some(givesSet);
  const values = rule.totals(isPlainList ? lateral.input : lateral);
  if (!values) return plan;
  const definitions = [...values].map(([column, value]) => ({ column, value }));
  const totals: Plan = { kind: "project", input: rule.joinedTo(withLateralTotals(outer, context)), definitions };
  const late = conditions.filter((one) => !early.includes(one));
  return filter(lateral.kind === "project" ? { ...lateral, input: totals } : totals, late);
}

/** `isLimited` says that a limit may leave rows for which no subquery is run. */
function decorrelated(plan: Plan, context: RuleContext, isLimited: boolean): Plan {
  if (!holdsSubquery(plan) || !readsCold(plan) || isSorted(plan.kind === "aggregate" ? plan.input : plan)) return plan;
  if (plan.kind === "project" || plan.kind === "aggregate") {
    const rule = new Decorrelation(plan.input, context, !isLimited);
    return { ...(mapOwnScalars(plan, rule.scalar) as typeof plan), input: rule.joinedTo(plan.input) };
  }
  if (plan.kind !== "join" || plan.inputs.length === 0) return plan;
  const rule = new Decorrelation(join(plan.inputs, []), context);
  const conditions = plan.conditions.map((condition) => rule.condition(condition));
  const joined = rule.joinedTo(join(plan.inputs, []));
  return joined.kind === "join" ? { ...joined, conditions } : filter(joined, conditions);
}

export function decorrelate(statement: Query, context: RuleContext): Query {
  const { aggregation, join_filter } = context.switches;
  if (!aggregation || !join_filter) return statement;
  const isLimited = plansInStatement(statement).some((plan) => plan.kind === "sort" && plan.limit);
  return everywhere((plan) => withLateralTotals(decorrelated(plan, context, isLimited), context))(statement);
}
