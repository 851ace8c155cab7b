// Tells each scan which keys its join partners can offer. Placement decides which of these filters are worth applying.
import { filter, isAmong } from "../plan/build.ts";
import {
  type Columns,
  columnsOf,
  NO_COLUMNS,
  outerColumnsOf,
  outerColumnsOfQuery,
  overlap,
  readsOnly,
  standsAlone,
} from "../plan/columns.ts";
import { equalColumns, equalityClasses } from "../plan/equalities.ts";
import type { JoinFilter, Plan, PlanColumn, Query, Scalar } from "../plan/nodes.ts";
import { holdsPartial, holdsSubquery, isRepeatable, isVolatile, readsCold } from "../plan/properties.ts";
import { mapOperands, mapParts, mapQuery, mapStatement } from "../plan/traverse.ts";
import { areAlike, groupAlike } from "../plan/types.ts";

const MOST_PARTNERS = 2;
const LONGEST_CHAIN = 3;

/** The operand and the query of a test that a column is among a query's keys. */
function semiJoinOf(condition: Scalar): { column: PlanColumn; keys: Query } | undefined {
  if (condition.kind !== "subquery" || condition.form !== "any" || condition.test?.operator !== "=") return undefined;
  const [column, [key]] = [condition.test.operand, condition.query.outputs];
  const isPlain = column.kind === "column" && key?.kind === "column" && groupAlike(column.type, key.type);
  return isPlain && outerColumnsOfQuery(condition.query).size === 0 ? { column, keys: condition.query } : undefined;
}

/** The relations that all of a join's rows come from, and the conditions that they all meet. */
class Neighbourhood {
  private readonly owners = new Map<PlanColumn, Plan>();
  private readonly conditions: Scalar[] = [];
  private readonly classes: ReadonlyMap<PlanColumn, readonly PlanColumn[]>;

  constructor(plan: Plan) {
    const enter = (part: Plan): void => {
      if (part.kind === "join") {
        this.conditions.push(...part.conditions);
        part.inputs.forEach(enter);
      } else if (part.kind === "outerJoin" && part.join === "left") enter(part.left);
      else for (const column of columnsOf(part)) this.owners.set(column, part);
    };
    enter(plan);
    this.classes = equalityClasses(this.conditions);
  }

  equalTo(column: PlanColumn): readonly PlanColumn[] {
    return this.classes.get(column) ?? [column];
  }

  /** The column's relation, narrowed by its own conditions and by those of the relations that it is joined to in turn. */
  private narrowed(key: PlanColumn, passed: Set<Plan>, barred: Columns, depth: number, mayBeCold: boolean) {
    const owner = this.owners.get(key);
    if (!owner || passed.has(owner) || barred.has(key) || !standsAlone(owner) || !isRepeatable(owner)) return undefined;
    const isCold = readsCold(owner);
    if (isCold && (!mayBeCold || owner.kind !== "scan")) return undefined;
    passed.add(owner);
    const columns = columnsOf(owner);
    const conditions = this.conditions.filter(
      (one) => readsOnly(one, columns) && isRepeatable(one) && (!readsCold(one) || (isCold && !holdsSubquery(one))),
    );
    const links = depth < LONGEST_CHAIN ? [...columns].filter((column) => !this.equalTo(key).includes(column)) : [];
    for (const column of links) {
      for (const other of this.equalTo(column)) {
        const keys: Query | undefined = this.narrowed(other, passed, barred, depth + 1, isCold && depth === 1);
        if (keys && keys.input.kind !== "scan") conditions.push(isAmong(column, keys));
      }
    }
    return { input: filter(owner, conditions), outputs: [key] };
  }

  /** Queries that each give every value which the column can have. None reads a relation with a barred column. */
  keysFor(column: PlanColumn, barred: Columns): Query[] {
    const equal = this.equalTo(column);
    const semiJoins = this.conditions.flatMap((condition) => {
      const found = semiJoinOf(condition);
      return found && equal.includes(found.column) && isRepeatable(condition) ? [found.keys] : [];
    });
    const partners: Query[] = [];
    for (const key of equal) {
      const keys = partners.length < MOST_PARTNERS && this.narrowed(key, new Set(), barred, 1, true);
      if (keys && (keys.input.kind !== "scan" || !readsCold(keys.input))) partners.push(keys);
    }
    return [...semiJoins, ...partners];
  }

  filtersOn(target: Plan): JoinFilter[] {
    const columns = columnsOf(target);
    return [...columns].flatMap((column) =>
      this.keysFor(column, columns).map((keys) => ({ column, keys, direct: true })),
    );
  }

  /** For the columns of an inner query or join that these conditions equate with this one's. */
  filtersAcross(conditions: readonly Scalar[], inner: Columns): JoinFilter[] {
    return conditions.flatMap((condition) => {
      const pair = equalColumns(condition);
      const [column, outer] = [pair?.find((side) => inner.has(side)), pair?.find((side) => !inner.has(side))];
      return column && outer ? this.keysFor(outer, NO_COLUMNS).map((keys) => ({ column, keys, direct: true })) : [];
    });
  }
}

/** The filters as they read below a node that gives its columns from these values. */
const carried = (filters: readonly JoinFilter[], sourceOf: (column: PlanColumn) => Scalar | undefined, direct = true) =>
  filters.flatMap((one) => {
    const column = sourceOf(one.column);
    const isKept = column?.kind === "column" && areAlike(column.type, one.column.type);
    return isKept ? [{ ...one, column, direct: direct && one.direct }] : [];
  });

/** `around` gives the outer query's relations, where their keys may filter a subquery that runs for their rows. */
function inScalar(value: Scalar, around: Neighbourhood | undefined): Scalar {
  if (!holdsSubquery(value) || !readsCold(value)) return value;
  return mapOperands(
    value,
    (operand) => inScalar(operand, around),
    (query) => mapQuery(query, (input) => annotated(input, [], around)),
  );
}

function inCondition(condition: Scalar, neighbours: Neighbourhood): Scalar {
  const semiJoin = semiJoinOf(condition);
  // For a row that a join has yet to rule out, a filtered subquery finds nothing, and PostgreSQL may compute with that.
  if (!semiJoin || !readsCold(condition)) return inScalar(condition, holdsPartial(condition) ? undefined : neighbours);
  const filters = neighbours
    .keysFor(semiJoin.column, NO_COLUMNS)
    .filter((keys) => keys !== semiJoin.keys)
    .map((keys) => ({ column: semiJoin.keys.outputs[0] as PlanColumn, keys, direct: true }));
  return mapOperands(
    condition,
    (operand) => operand,
    (query) => mapQuery(query, (input) => annotated(input, filters)),
  );
}

/** The relations whose keys may filter an input: those `beside` it if it runs for each of their rows, as under LATERAL. */
function aroundInput(input: Plan, beside: Plan, around: Neighbourhood | undefined): Neighbourhood | undefined {
  const isLateral = overlap(outerColumnsOf(input), columnsOf(beside));
  return isLateral && !holdsPartial(input) ? new Neighbourhood(beside) : around;
}

function annotated(plan: Plan, given: readonly JoinFilter[], around?: Neighbourhood): Plan {
  const filters = given.filter(({ column }) => columnsOf(plan).has(column));
  if (plan.kind === "scan") return filters.length > 0 || plan.joinFilters ? { ...plan, joinFilters: filters } : plan;
  if (!readsCold(plan)) return plan;
  const below = (passed: (input: Plan) => readonly JoinFilter[], outer?: Neighbourhood) =>
    mapParts(
      plan,
      (input) => annotated(input, passed(input), around),
      (value) => inScalar(value, outer),
    );
  switch (plan.kind) {
    case "join": {
      const neighbours = new Neighbourhood(plan);
      const spread = [...filters, ...(around?.filtersAcross(plan.conditions, columnsOf(plan)) ?? [])].flatMap((one) =>
        neighbours.equalTo(one.column).map((column) => ({ ...one, column })),
      );
      return mapParts(
        plan,
        (input) => annotated(input, [...spread, ...neighbours.filtersOn(input)], aroundInput(input, plan, around)),
        (condition) => inCondition(condition, neighbours),
      );
    }
    case "outerJoin": {
      if (plan.join === "full") return below(() => []);
      const right = new Neighbourhood(plan.left).filtersAcross(plan.conditions, columnsOf(plan.right));
      return mapParts(
        plan,
        (input) =>
          input === plan.left
            ? annotated(input, filters, around)
            : annotated(input, right, aroundInput(input, plan.left, around)),
        (value) => inScalar(value, undefined),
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

export const addJoinFiltersIn = (query: Query): Query => mapQuery(query, (input) => annotated(input, []));

export const addJoinFilters = (statement: Query): Query => mapStatement(statement, addJoinFiltersIn);
