// A request works out all its values before it reads a row, while PostgreSQL works out each only when it is reached.
// In `$1 = '' OR id = $1::int` the first test decides that for all rows, so the cast takes a copy of the test. Where the
// rows decide, a value that could fail is deferred, and the expression around it stays in PostgreSQL.
import type { CaseExpr, Node, SelectStmt } from "libpg-query";
import { isConstant, isRow } from "../postgres/constants.ts";
import { deferred, isDeferred } from "../postgres/deferred.ts";
import {
  bodyOf,
  conjunction,
  conjunctsOf,
  findAll,
  freeColumns,
  required,
  syntaxKey,
  transform,
} from "../postgres/syntax.ts";
import { expression } from "../postgres/template.ts";
import type { Rewriting } from "./context.ts";
import { flatten } from "./from-clause.ts";
import { isValue, tableItemsIn } from "./inspect.ts";
import { fallibleOperations, partialOperations } from "./may-fail.ts";

/**
 * What else decides whether PostgreSQL reaches an expression: nothing; the other conditions and joins of its query, whose
 * order PostgreSQL does not promise; or something that a query can rely on, such as a CASE on a column.
 */
type Guard = "none" | "order" | "rows";

interface Reach {
  /** Tests that are the same for every row, and that must all be true. */
  readonly tests: readonly Node[];
  readonly guard: Guard;
}

const UNGUARDED: Reach = { tests: [], guard: "none" };

/** A value that costs next to nothing to work out again. */
const isFixed = (rewriting: Rewriting, node: Node): boolean =>
  isValue(rewriting, node) && findAll(node, "SubLink").length === 0 && findAll(node, "ColumnRef").length === 0;

/** Programs begin a WHERE clause with `true` or `1 = 1`, which guards nothing. */
function isFiller(test: Node): boolean {
  const { lexpr, rexpr } = bodyOf(test, "A_Expr") ?? {};
  return bodyOf(test, "A_Const")?.boolval?.boolval ?? (!!lexpr && syntaxKey(lexpr) === syntaxKey(rexpr));
}

/** What a term of an OR, an AND or a COALESCE must be for the next one to be reached. */
type GoesOn = "IS NOT TRUE" | "IS NOT FALSE" | "IS NULL";

class ValueGuard {
  constructor(
    private readonly rewriting: Rewriting,
    private readonly outermost: SelectStmt,
  ) {}

  select(select: SelectStmt, tests: readonly Node[]): SelectStmt {
    const { whereClause, fromClause, targetList, limitCount, limitOffset, larg, rarg, ...others } = select;
    const [filtering, later]: [Reach, Reach] = [
      { tests, guard: this.guardOfConditions(select) },
      { tests, guard: "rows" },
    ];
    const guarded = {
      ...select,
      ...this.within(others, later),
      targetList: this.within(targetList, fromClause ? later : { tests, guard: "none" }),
      whereClause: this.conditions(whereClause, filtering),
      fromClause: fromClause?.map((item) => this.fromItem(item, filtering)),
      larg: larg && this.select(larg, tests),
      rarg: rarg && this.select(rarg, tests),
    };
    return syntaxKey(guarded) === syntaxKey(select) ? select : guarded;
  }

  private fromItem(item: Node, reach: Reach): Node {
    if (!("JoinExpr" in item)) return this.inside(item, reach.tests);
    const [larg, rarg] = [item.JoinExpr.larg, item.JoinExpr.rarg].map((side) => this.fromItem(required(side), reach));
    return { JoinExpr: { ...item.JoinExpr, larg, rarg, quals: this.conditions(item.JoinExpr.quals, reach) } };
  }

  private conditions(clause: Node | undefined, { tests, guard }: Reach): Node | undefined {
    const passed = [...tests];
    const guarded = conjunctsOf(clause).map((term) => {
      const condition = this.within(term, freeColumns(term).length ? { tests: [...passed], guard } : UNGUARDED);
      if (isFixed(this.rewriting, term) && !isFiller(term)) passed.push(expression`${term} IS NOT FALSE`);
      return condition;
    });
    return conjunction(guarded);
  }

  private guardOfConditions(select: SelectStmt): Guard {
    // In buckets, each request is written before the statement starts, even one for a query that never runs.
    if (this.rewriting.inBuckets && (select !== this.outermost || select.limitCount)) return "rows";
    const { items, conditions } = flatten(select);
    const tests = conditions.filter((condition) => !isFiller(condition));
    const looksEmpty = (item: Node) => (this.rewriting.tableOf(item)?.facts.rows ?? 2) <= 1;
    // PostgreSQL tests a condition without columns first, and reads no row if it is false.
    const isGate = (test: Node) => freeColumns(test).length === 0 && !isFixed(this.rewriting, test);
    if (tests.some(isGate) || tableItemsIn(items).some(looksEmpty)) return "rows";
    return tests.length === 1 && items.length === 1 && bodyOf(items[0], "RangeVar") ? "none" : "order";
  }

  private within<T>(tree: T, reach: Reach): T {
    return transform(tree, (node) => {
      if (isDeferred(node)) return node;
      if ("SelectStmt" in node) return { SelectStmt: this.select(node.SelectStmt, reach.tests) };
      if (isConstant(node) && isValue(this.rewriting, node)) return this.value(node, reach);
      if ("SubLink" in node) return this.subquery(node, reach);
      return this.choice(node, reach);
    });
  }

  /** The node, with the queries inside it guarded in turn. */
  private inside(node: Node, tests: readonly Node[]): Node {
    return transform(node, (part) =>
      "SelectStmt" in part ? { SelectStmt: this.select(part.SelectStmt, tests) } : undefined,
    );
  }

  private value(given: Node, { tests, guard }: Reach): Node {
    const { rewriting } = this;
    const value = this.inside(given, []);
    if (guard === "none" && tests.length === 0) return value;
    const fallible = fallibleOperations(rewriting, given);
    if (fallible.length === 0) return value;
    const partial = partialOperations(rewriting, given);
    // PostgreSQL's planner works out the fixed parts of a condition too, to fold them or to estimate its rows.
    const isDoubtful =
      guard === "order"
        ? partial.some((part) => !isFixed(rewriting, part))
        : guard === "rows" && (partial.length > 0 || fallible.some((part) => !isFixed(rewriting, part)));
    const reached = conjunction(tests);
    if (isDoubtful) return deferred(value);
    return reached ? expression`CASE WHEN ${reached} THEN ${value} END` : value;
  }

  /** A subquery that is tested against a row, or that uses one. Its own tables may be filtered before any row is read. */
  private subquery(node: Extract<Node, { SubLink: unknown }>, reach: Reach): Node {
    const { testexpr, subselect } = node.SubLink;
    const guarded = { SubLink: { ...node.SubLink, ...this.within({ testexpr, subselect }, reach) } };
    const isGuarded = reach.guard === "rows" || reach.tests.length > 0;
    return isGuarded && !isRow(node) && partialOperations(this.rewriting, subselect).length > 0
      ? deferred(guarded)
      : guarded;
  }

  private choice(node: Node, reach: Reach): Node | undefined {
    if ("CaseExpr" in node) return { CaseExpr: this.branches(node.CaseExpr, reach) };
    if ("CoalesceExpr" in node) return { CoalesceExpr: { args: this.terms(node.CoalesceExpr.args, reach, "IS NULL") } };
    if (!("BoolExpr" in node)) return undefined;
    const { boolop, args } = node.BoolExpr;
    return {
      BoolExpr: { boolop, args: this.terms(args, reach, boolop === "OR_EXPR" ? "IS NOT TRUE" : "IS NOT FALSE") },
    };
  }

  /** How an expression is reached once a test has gone its way. */
  private past({ tests, guard }: Reach, test: Node, outcome: Node): Reach {
    return isFixed(this.rewriting, test) ? { tests: [...tests, outcome], guard } : { tests, guard: "rows" };
  }

  private terms(terms: readonly Node[] = [], given: Reach, goesOn: GoesOn): Node[] {
    let reach = given;
    return terms.map((term) => {
      const guarded = this.within(term, reach);
      if (!(goesOn === "IS NOT FALSE" && isFiller(term))) reach = this.past(reach, term, expression`${term} ${goesOn}`);
      return guarded;
    });
  }

  private branches(choice: CaseExpr, given: Reach): CaseExpr {
    let reach = given;
    const args = required(choice.args).map((branch): Node => {
      const { expr, result } = required(bodyOf(branch, "CaseWhen"));
      const test = choice.arg ? expression`${choice.arg} = ${required(expr)}` : required(expr);
      const when = { expr: this.within(expr, reach), result: this.within(result, this.past(reach, test, test)) };
      reach = this.past(reach, test, expression`${test} IS NOT TRUE`);
      return { CaseWhen: when };
    });
    return { arg: this.within(choice.arg, given), args, defresult: this.within(choice.defresult, reach) };
  }
}

export const withGuardedValues = (rewriting: Rewriting, select: SelectStmt): SelectStmt =>
  new ValueGuard(rewriting, select).select(select, []);
