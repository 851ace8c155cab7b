// Turns a subquery that is tied to each outer row by equalities into a join with its groups. PostgreSQL would run it again
// for each row, which is slow for cold rows and for others that no index finds.
import { coalesce, columnFor, filter, integer, integerOf, isAmong, join, test } from "../plan/build.ts";
import { columnsIn, columnsInAll, columnsOf, isSubset, overlap, readsOnly, standsAlone } from "../plan/columns.ts";
import { isFallible } from "../plan/may-fail.ts";
import type { Aggregate, Measure, Plan, PlanColumn, Query, Scalar, Subquery } from "../plan/nodes.ts";
import {
  anywhere,
  equated,
  holdsDeferred,
  holdsPartial,
  holdsSubquery,
  isRepeatable,
  isScalar,
  isVolatile,
  readsCold,
  readsHostRows,
} from "../plan/properties.ts";
import { everywhere, inputsOf, mapOperands, mapOwnScalars, scalarsOfMeasure, substitute } from "../plan/traverse.ts";
import { groupAlike } from "../plan/types.ts";
import { applied } from "../verdict.ts";
import type { RuleContext } from "./context.ts";

interface Link {
  readonly inner: Scalar;
  readonly outer: Scalar;
  /** The equality, with another value in the inner one's place. */
  restate(inner: Scalar): Scalar;
}

const mayFindSeveralRows = anywhere((part) => part.kind === "subquery" && isFallible(part) && columnsIn(part).size > 0);

/** The join works out the subquery for rows that PostgreSQL would not have reached. */
const mayFailInSomeRow = anywhere((part) => isScalar(part) && isFallible(part) && columnsIn(part).size > 0);

/** Whether the rows come in an order, from a sort or a window, that a join would lose. */
function isSorted(plan: Plan): boolean {
  if (plan.kind === "sort") return plan.keys.length > 0 || isSorted(plan.input);
  if (plan.kind === "window") return true;
  if (plan.kind === "shared") return isSorted(plan.shared.query.input);
  return (plan.kind === "project" || plan.kind === "join") && inputsOf(plan).some(isSorted);
}

/** The rows without their ties to the outer query, if all of those are equalities and no other row can make it fail. */
function untied(plan: Plan): { rows: Plan; links: Link[] } | undefined {
  const { inputs, conditions } = plan.kind === "join" ? plan : { inputs: [plan], conditions: [] };
  if (!inputs.every(standsAlone) || !isRepeatable(plan) || holdsPartial(plan) || mayFindSeveralRows(plan))
    return undefined;
  const own = columnsOf(plan);
  const ties = conditions.filter((condition) => !isSubset(columnsIn(condition), own));
  const links = ties.flatMap((tie): Link[] => {
    const sides = holdsSubquery(tie) ? undefined : equated(tie);
    const inner = sides?.find((side) => readsOnly(side, own));
    const outer = sides?.find((side) => !overlap(columnsIn(side), own));
    const restate = (value: Scalar) => mapOperands(tie, (side) => (side === inner ? value : side));
    return inner && outer && groupAlike(inner.type, outer.type) ? [{ inner, outer, restate }] : [];
  });
  const others = conditions.filter((condition) => !ties.includes(condition));
  return links.length === ties.length ? { rows: join(inputs, others), links } : undefined;
}

/** No index of the one table that the subquery reads can serve its ties. */
function scansForEachRow({ rows, links }: { rows: Plan; links: readonly Link[] }): boolean {
  const { inputs, conditions } = rows.kind === "join" ? rows : { inputs: [rows], conditions: [] };
  const [scan, another] = inputs;
  if (scan?.kind !== "scan" || scan.table.kind !== "local" || another) return false;
  const { statistics } = scan.table;
  const used = columnsInAll([...links.map(({ inner }) => inner), ...conditions]);
  return (
    links.every(({ inner }) => inner.kind === "column") && ![...used].some(({ name }) => statistics[name]?.isIndexed)
  );
}

/** A LIMIT that keeps a row makes no difference to EXISTS. */
const tested = ({ input }: Query): Plan =>
  input.kind === "sort" && !input.offset && (!input.limit || (integerOf(input.limit) ?? 0) > 0) ? input.input : input;

/** These are null over no rows, but for `count`. */
const PLAIN_MEASURES = /^(count|sum|avg|min|max|bool_and|bool_or|every|var\w+|stddev\w*)$/;

class Decorrelation {
  /** Each is joined to the outer rows, which all stay. */
  private readonly joins: { groups: Aggregate; conditions: Scalar[] }[] = [];

  constructor(
    private readonly outer: Plan,
    private readonly context: RuleContext,
  ) {}

  /** A test that no other operation sees may stay a subquery, which both sides make into a semi join. */
  condition(condition: Scalar): Scalar {
    const exists =
      condition.kind === "subquery" && condition.form === "exists" ? untied(tested(condition.query)) : undefined;
    const [link, another] = exists?.links ?? [];
    if (exists && link && !another) return isAmong(link.outer, { input: exists.rows, outputs: [link.inner] });
    // A join filter may leave a subquery without rows for an outer row that another join has yet to rule out.
    return holdsPartial(condition) ? condition : this.scalar(condition);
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

  private exists({ query }: Subquery): Scalar | undefined {
    const found = untied(tested(query));
    const [key] = found?.links.length ? this.groups(found.rows, found.links, []).keys : [];
    return key && test("IS NOT NULL", key.column);
  }

  private aggregate({ form, query: { input, outputs } }: Subquery): Scalar | undefined {
    const [output, another] = outputs;
    if (form !== "scalar" || !output || another || input.kind !== "aggregate" || input.keys.length > 0 || input.sets)
      return undefined;
    const found = untied(input.input);
    const isPlain = (measure: Measure) =>
      PLAIN_MEASURES.test(measure.name) &&
      scalarsOfMeasure(measure).every((part) => isSubset(columnsIn(part), columnsOf(input.input)));
    if (!found || holdsPartial(input) || mayFailInSomeRow(input) || !input.measures.every(isPlain)) return undefined;
    if (!readsCold(input) && !scansForEachRow(found)) return undefined;
    // One that stands alone is worked out first and sent as a value, unless the backend can do all in one request.
    const isAllCold = [input, this.outer].every((side) => readsCold(side) && !readsHostRows(side));
    if (found.links.length === 0 && (!isAllCold || this.context.inBuckets)) return undefined;
    const values = new Map<PlanColumn, Scalar>();
    const measures = input.measures.map((measure) => {
      const column = columnFor(measure.column);
      values.set(measure.column, measure.name === "count" ? coalesce(column, integer(0)) : column);
      return { ...measure, column };
    });
    this.groups(found.rows, found.links, measures);
    return substitute(output, values);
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

function decorrelated(plan: Plan, context: RuleContext): Plan {
  if (!holdsSubquery(plan) || !readsCold(plan) || isSorted(plan.kind === "aggregate" ? plan.input : plan)) return plan;
  if (plan.kind === "project" || plan.kind === "aggregate") {
    const rule = new Decorrelation(plan.input, context);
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
  return aggregation && join_filter ? everywhere((plan) => decorrelated(plan, context))(statement) : statement;
}
