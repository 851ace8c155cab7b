// A request works out all its values before it reads a row, while PostgreSQL works out each only when it is reached.
// In `$1 = '' OR id = $1::int` the first test decides that for all rows, so the cast takes a copy of the test. Where the
// rows decide, a value that could fail is deferred, and the expression around it stays in PostgreSQL.
import { allOf, argsOf, call, isCall, NULL, operator, test } from "../plan/build.ts";
import { columnsIn, keyOf, outerColumnsOf, overlap } from "../plan/columns.ts";
import { isFallible, isPartial } from "../plan/may-fail.ts";
import type { Call, Join, OuterJoin, Plan, Query, Scalar, Subquery } from "../plan/nodes.ts";
import {
  anywhere,
  dropsRows,
  holdsPartial,
  holdsSubquery,
  isScalar,
  isValue,
  mayFail,
  readsCold,
} from "../plan/properties.ts";
import { inputsOf, mapOperands, mapParts, mapQuery, mapStatement } from "../plan/traverse.ts";
import type { RuleContext } from "./context.ts";

/**
 * What else decides whether PostgreSQL reaches an expression: nothing; the other conditions and joins of its query, whose
 * order PostgreSQL does not promise; or something that a query can rely on, such as a CASE on a column.
 */
const GUARDS = ["none", "order", "rows"] as const;
type Guard = (typeof GUARDS)[number];

const stronger = (a: Guard, b: Guard): Guard => (GUARDS.indexOf(a) > GUARDS.indexOf(b) ? a : b);

interface Reach {
  /** Tests that are the same for every row, and that must all be true. */
  readonly tests: readonly Scalar[];
  readonly guard: Guard;
  /** A CASE or COALESCE chooses the rows that reach it. */
  readonly isChosen?: boolean | undefined;
}

/** A value that costs next to nothing to work out again. PostgreSQL's planner may work it out, to fold or to estimate. */
const isFixed = (value: Scalar): boolean => isValue(value) && !holdsSubquery(value);

const holdsLatePartial = anywhere((part) => isScalar(part) && isPartial(part) && !isFixed(part));
const holdsLateFallible = anywhere((part) => isScalar(part) && isFallible(part) && !isFixed(part));

const hasFallibleTie = (input: Plan): boolean => {
  const outer = outerColumnsOf(input);
  return anywhere((part) => part.kind === "call" && isFallible(part) && overlap(columnsIn(part), outer))(input);
};

/** Programs begin a WHERE clause with `true` or `1 = 1`, which guards nothing. */
function isFiller(condition: Scalar): boolean {
  const [left, right] = argsOf(condition, "operator", "=");
  if (condition.kind === "constant") return condition.syntax.boolval?.boolval === true;
  return left?.kind === "constant" && right !== undefined && keyOf(left) === keyOf(right);
}

/** A row, as in `(a, b) = (SELECT 1, 2)`, is no value by itself. */
const isRow = (value: Scalar): boolean =>
  isCall(value, "native", "RowExpr") ||
  (value.kind === "subquery" && value.form === "scalar" && value.query.outputs.length > 1);

const deferred = (value: Scalar): Scalar => call("deferred", "", [value]);

const looksEmpty = anywhere(
  (part) => part.kind === "scan" && part.table.kind !== "other" && part.table.facts.rows <= 1,
);

function guardOfConditions(plan: Join | OuterJoin): Guard {
  const [inputs, tests] = [inputsOf(plan), plan.conditions.filter((condition) => !isFiller(condition))];
  // PostgreSQL tests a condition without columns first, and reads no row if it is false.
  const comesFirst = (condition: Scalar) => columnsIn(condition).size === 0 && !isFixed(condition);
  if (tests.some(comesFirst) || inputs.some(looksEmpty)) return "rows";
  // HAVING is tested only if there is a group.
  if (inputs.every((input) => input.kind === "aggregate" && input.keys.length > 0) && inputs.length > 0) return "rows";
  return tests.length <= 1 && inputs.length === 1 && inputs[0]?.kind === "scan" ? "none" : "order";
}

class ValueGuard {
  /** How an inner query is reached. In buckets, even the request of a query that never runs is written. */
  private readonly inner: Guard;

  constructor(inBuckets: boolean) {
    this.inner = inBuckets ? "rows" : "none";
  }

  query(query: Query, reach: Reach): Query {
    const hasRows = query.input.kind !== "join" || query.input.inputs.length > 0;
    const later: Reach = hasRows ? { ...reach, guard: "rows" } : reach;
    return mapQuery(
      query,
      (input) => this.plan(input, reach),
      (output) => this.scalar(output, later),
    );
  }

  innerQuery(query: Query, tests: readonly Scalar[], guard: Guard = "none"): Query {
    return this.query(query, { tests, guard: stronger(guard, this.inner) });
  }

  private plan(plan: Plan, { tests, guard }: Reach): Plan {
    if (plan.kind === "join" || plan.kind === "outerJoin") {
      const reach = { tests, guard: stronger(guard, guardOfConditions(plan)) };
      const passed = [...tests];
      const condition = (term: Scalar) => {
        const guarded = this.scalar(
          term,
          columnsIn(term).size > 0 ? { ...reach, tests: [...passed] } : { tests, guard },
        );
        if (isFixed(term) && !isFiller(term)) passed.push(test("IS NOT FALSE", term));
        return guarded;
      };
      const isStopped = plan.conditions.some((term) => columnsIn(term).size === 0 && !isFiller(term));
      return mapParts(plan, (input) => this.plan(input, isStopped ? { tests, guard: "rows" } : reach), condition);
    }
    const mayStop = plan.kind === "set" || (plan.kind === "sort" && dropsRows(plan));
    const isCount = (value: Scalar) => plan.kind === "sort" && (value === plan.limit || value === plan.offset);
    const hasNoRows = plan.kind === "project" && plan.input.kind === "join" && plan.input.inputs.length === 0;
    return mapParts(
      plan,
      (input) => this.plan(input, { tests, guard: mayStop ? stronger(guard, this.inner) : guard }),
      (value) => this.scalar(value, { tests, guard: isCount(value) || hasNoRows ? guard : "rows" }),
    );
  }

  private scalar(value: Scalar, reach: Reach): Scalar {
    if ((value.kind !== "call" && value.kind !== "subquery") || !mayFail(value)) return value;
    if (isValue(value) && !isRow(value)) return this.value(value, reach);
    if (value.kind === "subquery") return this.subquery(value, reach);
    switch (value.form) {
      case "case":
      case "caseOf":
        return this.branches(value, reach);
      case "or":
        return this.terms(value, reach, "IS NOT TRUE");
      case "and":
        return this.terms(value, reach, "IS NOT FALSE");
      default:
        return isCall(value, "choice", "coalesce")
          ? this.terms(value, reach, "IS NULL")
          : mapOperands(value, (operand) => this.scalar(operand, reach));
    }
  }

  private value(given: Scalar, { tests, guard }: Reach): Scalar {
    const within: Reach = { tests, guard: readsCold(given) ? this.inner : "none" };
    const inside = (part: Scalar): Scalar => mapOperands(part, inside, (query) => this.query(query, within));
    const value = inside(given);
    const isDoubtful =
      guard === "order"
        ? holdsLatePartial(given)
        : guard === "rows" && (holdsPartial(given) || holdsLateFallible(given));
    if (isDoubtful) return deferred(value);
    return tests.length > 0 ? call("case", "", [allOf(tests), value, NULL]) : value;
  }

  /** A subquery that is tested against a row, or that uses one. Its own tables may be filtered before any row is read. */
  private subquery(subquery: Subquery, reach: Reach): Scalar {
    const guarded = mapOperands(
      subquery,
      (operand) => this.scalar(operand, reach),
      (query) => this.innerQuery(query, reach.tests, reach.guard === "none" ? "none" : "order"),
    );
    const isGuarded = reach.guard === "rows" || reach.tests.length > 0;
    const { input, outputs } = subquery.query;
    // As a join, it would work out its ties for the rows that were not chosen too, where they may overflow.
    const isDoubtful = [input, ...outputs].some(holdsPartial) || (reach.isChosen && hasFallibleTie(input));
    return isGuarded && !isRow(subquery) && isDoubtful ? deferred(guarded) : guarded;
  }

  /** How an expression is reached once a test has gone its way. */
  private past(reach: Reach, tested: Scalar, outcome: Scalar, isChoice = true): Reach {
    const next: Reach = { ...reach, isChosen: reach.isChosen || isChoice };
    return isFixed(tested) ? { ...next, tests: [...reach.tests, outcome] } : { ...next, guard: "rows" };
  }

  /** `goesOn` is what a term must be for the next one to be reached. */
  private terms(junction: Call, given: Reach, goesOn: string): Scalar {
    let reach = given;
    return mapOperands(junction, (term) => {
      const guarded = this.scalar(term, reach);
      if (junction.form !== "and" || !isFiller(term))
        reach = this.past(reach, term, test(goesOn, term), junction.form === "choice");
      return guarded;
    });
  }

  private branches(choice: Call, given: Reach): Scalar {
    const [operand, ...rest] = choice.form === "caseOf" ? choice.args : [undefined, ...choice.args];
    let [reach, taken] = [given, given];
    const args = (rest as Scalar[]).map((arg, index) => {
      if (index % 2 === 1) return this.scalar(arg, taken);
      const guarded = this.scalar(arg, reach);
      const tested = operand ? operator("=", operand, arg) : arg;
      [taken, reach] = [this.past(reach, tested, tested), this.past(reach, tested, test("IS NOT TRUE", tested))];
      return guarded;
    });
    return { ...choice, args: operand ? [this.scalar(operand, given), ...args] : args };
  }
}

export function guardValues(statement: Query, { inBuckets }: RuleContext): Query {
  const guard = new ValueGuard(inBuckets);
  return mapStatement(statement, (query, shared) =>
    shared ? guard.innerQuery(query, [], "order") : guard.query(query, { tests: [], guard: "none" }),
  );
}
