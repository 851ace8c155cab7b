// Restates a select over groups of one table's rows. Each group stands for several rows, so aggregates are rolled up.

import {
  type Aggregate,
  type ColumnRef,
  type Expr,
  keyOf,
  type Operation,
  type Select,
  type Source,
} from "../backend-tree.ts";
import { arithmetic } from "../expressions/arithmetic.ts";
import { branchesOf, choose, coalesce } from "../expressions/conditional.ts";
import { isExactNumber, toDecimal } from "../expressions/convert.ts";
import { and, isNull, not } from "../expressions/logic.ts";
import { call, isNullLiteral, ordinalLiteral } from "../expressions/nodes.ts";
import { hasVaryingScale, scaleOfType, widestScaleOf } from "../expressions/ranges.ts";
import { columnsIn, leavesOf, mapExpr, mapSelect, nodesIn } from "../transform.ts";
import { BIGINT } from "../types.ts";
import { refuse } from "../verdict.ts";

export const hasOuterJoin = (source: Source): boolean =>
  source.kind === "join" && (source.join !== "inner" || [source.left, source.right].some(hasOuterJoin));

const printAlike = (a: Expr, b: Expr): boolean =>
  [a, b].every(isExactNumber) &&
  scaleOfType(a.type) === scaleOfType(b.type) &&
  widestScaleOf(a.type) === widestScaleOf(b.type) &&
  hasVaryingScale(a) === hasVaryingScale(b);

/** A table's rows, grouped. */
interface Groups {
  /** Whether it is one of the table's columns, and not one that the rows are grouped by. */
  varies(column: ColumnRef): boolean;
  /** An aggregate over each group's rows. It may refuse. */
  measure(name: "count" | "sum" | "min" | "max", operand?: Expr): Expr;
}

class RollUp {
  constructor(
    private readonly select: Select,
    private readonly groups: Groups,
  ) {}

  run(): Select {
    return mapSelect(this.select, (expr) => {
      if (expr.kind === "aggregate") return this.aggregate(expr);
      if (expr.kind === "subquery") this.checkSubquery(expr);
      return expr.kind === "subquery" || expr.kind === "column" ? this.onDimensions(expr) : undefined;
    });
  }

  /** A column of the table that varies among the rows that one group stands for. */
  private varying(expr: Expr): ColumnRef | undefined {
    return columnsIn(expr).find(this.groups.varies);
  }

  private onDimensions(expr: Expr): Expr {
    const column = this.varying(expr);
    return column ? refuse({ kind: "mismatch", what: column.field, expected: "one of its dimensions" }) : expr;
  }

  /** SQL gives an aggregate of outer columns alone to the outer select. */
  private checkSubquery(subquery: Expr): void {
    const own = this.select.from.flatMap(leavesOf).map(({ alias }) => alias);
    const aggregates = nodesIn(subquery).filter(({ kind }) => kind === "aggregate");
    if (aggregates.flatMap(columnsIn).some(({ source }) => own.includes(source))) {
      refuse({ kind: "unsupported", what: "a subquery's aggregate of the outer rows" });
    }
  }

  /** A row that an outer join fills with nulls stands for itself. */
  private rows(): Expr {
    const count = this.groups.measure("count");
    return this.select.from.some(hasOuterJoin) ? coalesce([count, ordinalLiteral(BIGINT, 1n)]) : count;
  }

  /** An operand's sum over the rows that one group stands for. */
  private total(operand: Expr, decimal: boolean): Expr {
    const times = (sum: Expr, factor: Expr) =>
      isExactNumber(factor)
        ? arithmetic("multiply", decimal ? toDecimal(sum) : sum, factor)
        : refuse({ kind: "inexact", what: "a product of floats in place of their sum" });
    if (!this.varying(operand)) return times(this.rows(), operand);
    const argsOf = (name: Operation) => (operand.kind === "call" && operand.operation === name ? operand.args : []);
    const [uncast] = argsOf("cast");
    if (uncast && printAlike(uncast, operand)) return this.total(uncast, decimal);
    const { conditions, results } = branchesOf(argsOf("case"));
    // A float's arithmetic can fail, so it must stay behind its condition.
    if (conditions.length > 0 && isExactNumber(operand) && !conditions.some((condition) => this.varying(condition))) {
      return choose(
        conditions,
        results.map((result) => (isNullLiteral(result) ? result : this.total(result, decimal))),
      );
    }
    const [left, right] = argsOf("multiply");
    if (left && right && !this.varying(left)) return times(this.total(right, decimal), left);
    if (left && right && !this.varying(right)) return times(this.total(left, decimal), right);
    return this.groups.measure("sum", operand);
  }

  /** The result has the same value, so it keeps the aggregate's type and range. */
  private aggregate(aggregate: Aggregate): Expr {
    const { function: name, args, distinct } = aggregate;
    const [operand] = args;
    const filter = aggregate.filter ? [this.onDimensions(aggregate.filter)] : [];
    if (name === "sum" && operand && !distinct) {
      return { ...aggregate, args: [this.total(operand, aggregate.type.kind === "decimal")] };
    }
    const measured = operand && this.varying(operand);
    if (name === "count" && !distinct) {
      const present = operand && !measured ? [not(isNull(operand))] : [];
      const sum: Expr = {
        ...aggregate,
        function: "sum",
        args: [measured ? this.groups.measure("count", operand) : this.rows()],
        filter: filter.length + present.length > 0 ? and([...filter, ...present]) : undefined,
      };
      return call("coalesce", [sum, ordinalLiteral(BIGINT, 0n)], aggregate);
    }
    const extreme = name === "min" || name === "atMin" ? "min" : name === "max" || name === "atMax" ? "max" : undefined;
    if (!measured || !extreme) return this.onDimensions(aggregate);
    const stored = this.groups.measure(extreme, operand);
    return mapExpr(aggregate, (expr) => (keyOf(expr) === keyOf(operand) ? stored : undefined));
  }
}

/** The select's expressions, as they read once one of its tables gives these groups. */
export const rollUp = (select: Select, groups: Groups): Select => new RollUp(select, groups).run();
