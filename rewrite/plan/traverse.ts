// Walks over the plan. None of them enters a shared query, or crosses between PostgreSQL and a request, unless it says so.
import type { Definition, Measure, Plan, PlanColumn, Query, Scalar, SharedQuery, SortKey, Subquery } from "./nodes.ts";

const filled: Map<object, unknown>[] = [];

function forgetAnswers(): void {
  for (const answers of filled.splice(0)) answers.clear();
}

/**
 * A node never changes, and the rules ask the same things of it again and again. Planning never awaits, so the answers are
 * dropped as soon as it has ended. Weak maps would need no such step, but collecting them took a fifth of the time.
 */
export function remembered<Key extends object, Answer>(ask: (key: Key) => Answer): (key: Key) => Answer {
  const answers = new Map<Key, Answer>();
  return (key) => {
    const known = answers.get(key);
    if (known !== undefined) return known;
    const answer = ask(key);
    if (answers.size === 0 && filled.push(answers) === 1) queueMicrotask(forgetAnswers);
    answers.set(key, answer);
    return answer;
  };
}

type MapScalar = (value: Scalar) => Scalar;

const mapKeys = (keys: readonly SortKey[], map: MapScalar) => keys.map((key) => ({ ...key, value: map(key.value) }));

const mapDefinitions = (definitions: readonly Definition[], map: MapScalar) =>
  definitions.map(({ column, value }) => ({ column, value: map(value) }));

export function mapMeasure(measure: Measure, map: MapScalar): Measure {
  const { args, filter, order, over } = measure;
  return {
    ...measure,
    args: args.map((arg) => map(arg)),
    filter: filter && map(filter),
    order: order && mapKeys(order, map),
    over: over && {
      ...over,
      partition: over.partition.map((key) => map(key)),
      order: mapKeys(over.order, map),
      edges: over.edges.map(({ edge, offset }) => ({ edge, offset: offset && map(offset) })),
    },
  };
}

function rebuilt(plan: Plan, input: (input: Plan) => Plan, map: MapScalar): Plan {
  const each = (values: readonly Scalar[]) => values.map((value) => map(value));
  const measures = (given: readonly Measure[]) => given.map((measure) => mapMeasure(measure, map));
  switch (plan.kind) {
    case "values":
      return { ...plan, rows: plan.rows.map(each) };
    case "function":
      return { ...plan, call: map(plan.call) };
    case "join":
      return { ...plan, inputs: plan.inputs.map((one) => input(one)), conditions: each(plan.conditions) };
    case "outerJoin":
      return { ...plan, left: input(plan.left), right: input(plan.right), conditions: each(plan.conditions) };
    case "project":
      return { ...plan, input: input(plan.input), definitions: mapDefinitions(plan.definitions, map) };
    case "aggregate":
      return {
        ...plan,
        input: input(plan.input),
        keys: mapDefinitions(plan.keys, map),
        measures: measures(plan.measures),
      };
    case "window":
      return { ...plan, input: input(plan.input), measures: measures(plan.measures) };
    case "sort":
      return {
        ...plan,
        input: input(plan.input),
        keys: mapKeys(plan.keys, map),
        distinctOn: plan.distinctOn && each(plan.distinctOn),
        limit: plan.limit && map(plan.limit),
        offset: plan.offset && map(plan.offset),
      };
    case "set":
      return {
        ...plan,
        branches: plan.branches.map((branch) => ({ input: input(branch.input), outputs: each(branch.outputs) })),
      };
    default:
      return plan;
  }
}

const same = <T>(part: T): T => part;

/** The node with its inputs mapped, and then its own expressions. It is the same node if none of them changed. */
export function mapParts(plan: Plan, mapInput: (input: Plan) => Plan, mapOwn: MapScalar = same): Plan {
  let changed = false;
  const noting =
    <T>(map: (part: T) => T) =>
    (part: T) => {
      const mapped = map(part);
      changed ||= mapped !== part;
      return mapped;
    };
  const result = rebuilt(plan, noting(mapInput), noting(mapOwn));
  return changed ? result : plan;
}

export const mapOwnScalars = (plan: Plan, map: MapScalar): Plan => mapParts(plan, same, map);

const partsOf = remembered((plan: Plan) => {
  const [inputs, scalars]: [Plan[], Scalar[]] = [[], []];
  rebuilt(
    plan,
    (input) => inputs[inputs.push(input) - 1] as Plan,
    (value) => scalars[scalars.push(value) - 1] as Scalar,
  );
  return { inputs, scalars };
});

export const inputsOf = (plan: Plan): readonly Plan[] => partsOf(plan).inputs;

export const scalarsOf = (plan: Plan): readonly Scalar[] => partsOf(plan).scalars;

export function scalarsOfMeasure(measure: Measure): Scalar[] {
  const found: Scalar[] = [];
  mapMeasure(measure, (value) => found[found.push(value) - 1] as Scalar);
  return found;
}

/** The expressions directly inside one, without entering a subquery. */
export function operandsOf(value: Scalar): readonly Scalar[] {
  if (value.kind === "call") return value.args;
  if (value.kind === "keys") return [value.column];
  return value.kind === "subquery" && value.test ? [value.test.operand] : [];
}

export function mapQuery(query: Query, mapInput: (input: Plan) => Plan, mapOutput: MapScalar = same): Query {
  const input = mapInput(query.input);
  const outputs = query.outputs.map((output) => mapOutput(output));
  return input === query.input && outputs.every((output, at) => output === query.outputs[at])
    ? query
    : { input, outputs };
}

/** The expression with its operands mapped, and its subquery's query if it is one. */
export function mapOperands(value: Scalar, map: MapScalar, mapInner: (query: Query) => Query = same): Scalar {
  if (value.kind === "call") {
    const args = value.args.map((arg) => map(arg));
    return args.every((arg, index) => arg === value.args[index]) ? value : { ...value, args };
  }
  if (value.kind !== "subquery") return value;
  const test = value.test && { ...value.test, operand: map(value.test.operand) };
  const query = mapInner(value.query);
  return query === value.query && test?.operand === value.test?.operand ? value : { ...value, test, query };
}

/** Gives an expression's replacement, which is not entered, or undefined to go on into it. */
export type Replace = (value: Scalar) => Scalar | undefined;

/** It does not enter subqueries. */
export const replaceIn = (value: Scalar, replace: Replace): Scalar =>
  replace(value) ?? mapOperands(value, (operand) => replaceIn(operand, replace));

/** Puts values in the places of columns, in subqueries too. */
export function substitute(value: Scalar, values: ReadonlyMap<PlanColumn, Scalar>): Scalar {
  const inScalar: MapScalar = (part) =>
    part.kind === "column"
      ? (values.get(part) ?? part)
      : mapOperands(part, inScalar, (query) => mapQuery(query, inPlan, inScalar));
  const inPlan = (plan: Plan): Plan => mapParts(plan, inPlan, inScalar);
  return inScalar(value);
}

const NONE: readonly never[] = [];

const subqueriesOfCall = remembered((value: Scalar): readonly Subquery[] => {
  const inner = operandsOf(value).reduce(
    (found: readonly Subquery[], operand) => found.concat(subqueriesIn(operand)),
    NONE,
  );
  return value.kind === "subquery" ? [...inner, value] : inner;
});

/** An expression's own subqueries, each after those in its operands. */
const subqueriesIn = (value: Scalar): readonly Subquery[] =>
  value.kind === "call" || value.kind === "subquery" ? subqueriesOfCall(value) : NONE;

/** The expression with the query of each of its own subqueries mapped. */
export const mapSubqueries = (value: Scalar, map: (query: Query) => Query): Scalar =>
  subqueriesIn(value).length === 0 ? value : mapOperands(value, (operand) => mapSubqueries(operand, map), map);

/** Changes each node of a query and of its subqueries, the innermost first. */
export function mapPlans(query: Query, change: (plan: Plan) => Plan): Query {
  const inScalar: MapScalar = (value) => mapSubqueries(value, inQuery);
  const inPlan = (plan: Plan): Plan => change(mapParts(plan, inPlan, inScalar));
  const inQuery = (inner: Query): Query => mapQuery(inner, inPlan, inScalar);
  return inQuery(query);
}

/** An expression and all that is in it, short of its subqueries' queries. */
export const descendantsOf: (value: Scalar) => readonly Scalar[] = remembered((value) =>
  [value].concat(...operandsOf(value).map(descendantsOf)),
);

function addPlansIn(found: Plan[], values: readonly Scalar[]): Plan[] {
  for (const value of values) for (const { query } of subqueriesIn(value)) found.push(...plansIn(query));
  return found;
}

const plansWithin: (plan: Plan) => readonly Plan[] = remembered((plan) =>
  addPlansIn([plan].concat(...inputsOf(plan).map(plansWithin)), scalarsOf(plan)),
);

/** Every node of a query and of its subqueries. */
export const plansIn = ({ input, outputs }: Query): Plan[] => addPlansIn([...plansWithin(input)], outputs);

/** The shared queries that a query reads, directly or through others. Each comes after those that it reads. */
export function sharedIn(query: Query, found = new Set<SharedQuery>()): Set<SharedQuery> {
  for (const plan of plansIn(query)) {
    if (plan.kind !== "shared" || found.has(plan.shared)) continue;
    sharedIn(plan.shared.query, found).add(plan.shared);
  }
  return found;
}

/** Every node of a statement, with those of the shared queries that it reads. */
export const plansInStatement = (statement: Query): Plan[] =>
  [statement, ...[...sharedIn(statement)].map(({ query }) => query)].flatMap(plansIn);

/**
 * Changes a statement's query, and then each shared query after all that read it. `reread` gives what takes the place of a
 * scan of a shared query, once that has been changed.
 */
export function mapStatement(
  statement: Query,
  change: (query: Query, shared?: SharedQuery) => Query,
  reread: (scan: Plan & { kind: "shared" }, shared: SharedQuery) => Plan = (scan, shared) => ({ ...scan, shared }),
): Query {
  const all = [...sharedIn(statement)];
  const main = change(statement);
  if (all.length === 0) return main;
  const changed = new Map(all.toReversed().map((shared) => [shared, change(shared.query, shared)]));
  const linked = remembered((shared: SharedQuery): SharedQuery => {
    const query = link(changed.get(shared) ?? shared.query);
    return query === shared.query ? shared : { ...shared, query };
  });
  const link = (query: Query): Query =>
    mapPlans(query, (plan) =>
      plan.kind === "shared" && linked(plan.shared) !== plan.shared ? reread(plan, linked(plan.shared)) : plan,
    );
  return main === statement && all.every((shared) => changed.get(shared) === shared.query) ? main : link(main);
}

/** A rule that changes each node of a statement by itself, the innermost first. */
export const everywhere =
  (change: (plan: Plan) => Plan) =>
  (statement: Query): Query =>
    mapStatement(statement, (query) => mapPlans(query, change));
