// Drops the columns, measures and computed values that nothing uses.
import { columnsOf } from "../plan/columns.ts";
import { givesSet } from "../plan/may-fail.ts";
import type { Measure, Plan, PlanColumn, Query, Scalar, SharedQuery } from "../plan/nodes.ts";
import { isVolatile } from "../plan/properties.ts";
import { inputsOf, mapOperands, mapOwnScalars, mapParts, mapStatement, scalarsOfMeasure } from "../plan/traverse.ts";

/** It has an effect even if its value is not used. */
const hasEffect = (value: Scalar): boolean => isVolatile(value) || givesSet(value);

class Pruner {
  /** All that is used above the node that is being visited. */
  private readonly used = new Set<PlanColumn>();
  readonly usedPositions = new Map<string, Set<number>>();

  readonly query = ({ input, outputs }: Query): Query => {
    const kept = outputs.map(this.scalar);
    return { input: this.plan(input), outputs: kept };
  };

  private readonly scalar = (value: Scalar): Scalar => {
    if (value.kind === "column") this.used.add(value);
    return mapOperands(value, this.scalar, this.query);
  };

  private readonly isUsed = (column: PlanColumn): boolean => this.used.has(column);

  private measures(measures: readonly Measure[]): Measure[] {
    return measures.filter((measure) => this.isUsed(measure.column) || scalarsOfMeasure(measure).some(hasEffect));
  }

  private narrowed(plan: Plan): Plan {
    switch (plan.kind) {
      case "scan":
        return { ...plan, columns: plan.columns.filter(this.isUsed) };
      case "project": {
        const definitions = plan.definitions.filter(({ column, value }) => this.isUsed(column) || hasEffect(value));
        return definitions.length > 0 ? { ...plan, definitions } : this.narrowed(plan.input);
      }
      case "aggregate":
        return { ...plan, measures: this.measures(plan.measures) };
      case "window": {
        const measures = this.measures(plan.measures);
        return measures.length > 0 ? { ...plan, measures } : this.narrowed(plan.input);
      }
      case "sort": {
        const keys = new Set(plan.keys.map(({ value }) => value));
        const isSettled = [...columnsOf(plan)].every((column) => !this.isUsed(column) || keys.has(column));
        return { ...plan, settlesTies: isSettled || plan.withTies === true };
      }
      case "set": {
        const isKept = plan.columns.map((column) => plan.operator !== "UNION ALL" || this.isUsed(column));
        const kept = <T>(items: readonly T[]) => items.filter((_, index) => isKept[index]);
        const branches = plan.branches.map(({ input, outputs }) => ({ input, outputs: kept(outputs) }));
        return { ...plan, columns: kept(plan.columns), branches };
      }
      case "shared": {
        const positions = this.usedPositions.get(plan.shared.name) ?? new Set();
        for (const [index, column] of plan.columns.entries()) if (this.isUsed(column)) positions.add(index);
        this.usedPositions.set(plan.shared.name, positions);
        return plan;
      }
      default:
        return plan;
    }
  }

  private plan(given: Plan): Plan {
    const plan = mapOwnScalars(this.narrowed(given), this.scalar);
    // An input may use the columns of those before it.
    const pruned = new Map(
      inputsOf(plan)
        .toReversed()
        .map((input) => [input, this.plan(input)]),
    );
    return mapParts(plan, (input) => pruned.get(input) ?? input);
  }
}

export function pruneColumns(statement: Query): Query {
  const pruner = new Pruner();
  const kept = <T>(items: readonly T[], shared: SharedQuery | undefined) =>
    shared ? items.filter((_, index) => pruner.usedPositions.get(shared.name)?.has(index)) : items;
  return mapStatement(
    statement,
    ({ input, outputs }, shared) => pruner.query({ input, outputs: kept(outputs, shared) }),
    (scan, shared) => ({ ...scan, shared, columns: kept(scan.columns, shared) }),
  );
}
