// Restates INTERSECT and EXCEPT as a grouping of both sides' rows, which the rules for unions and groups then apply to.
import { argsOf, columnFor, filter, integer, measure, newColumn, operator } from "../plan/build.ts";
import { columnsIn } from "../plan/columns.ts";
import type { Plan, Query, Scalar, SetOperation } from "../plan/nodes.ts";
import { anywhere, mayFail, readsCold } from "../plan/properties.ts";
import { everywhere } from "../plan/traverse.ts";
import { equalMeansSame, isCommon } from "../plan/types.ts";

function grouped(set: SetOperation): Plan {
  const side = newColumn("side", { name: "int4" });
  const keys = set.columns.map((column) => ({ column, value: columnFor(column) }));
  const branches = set.branches.map(({ input, outputs }, index) => ({ input, outputs: [...outputs, integer(index)] }));
  const input: Plan = { ...set, operator: "UNION ALL", branches, columns: [...keys.map(({ value }) => value), side] };
  const last = measure("max", [side]);
  if (set.operator === "EXCEPT")
    return filter({ kind: "aggregate", input, keys, measures: [last] }, [operator("=", last.column, integer(0))]);
  const first = measure("min", [side]);
  return filter({ kind: "aggregate", input, keys, measures: [first, last] }, [
    operator("<", first.column, last.column),
  ]);
}

const mayFailOnComputed = (value: Scalar) => mayFail(value) && [...columnsIn(value)].some(({ origin }) => !origin);

/** PostgreSQL moves no condition into EXCEPT, so one that could fail never sees the rows that it removes. */
const testsComputedRows = anywhere(
  (part) =>
    ("conditions" in part && part.conditions.some(mayFailOnComputed)) ||
    ("definitions" in part && part.definitions.some(({ value }) => mayFailOnComputed(value))),
);

function isGroupable(set: SetOperation, statement: Query): boolean {
  if (set.columns.length === 0 || !set.columns.every(({ type }) => isCommon(type)) || !readsCold(set)) return false;
  if (set.operator === "EXCEPT") return ![statement.input, ...statement.outputs].some(testsComputedRows);
  return set.operator === "INTERSECT" && set.columns.every(({ type }) => equalMeansSame(type));
}

/** A UNION ALL takes in the branches of one that it only passes on. */
function flattened(set: SetOperation): Plan {
  const branches = set.branches.flatMap((branch): readonly Query[] => {
    const { input, outputs } = branch;
    if (input.kind !== "set" || input.operator !== "UNION ALL") return [branch];
    const sources = outputs.map((output) => argsOf(output, "cast")[0] ?? output);
    const positions = sources.map((source) => (input.columns as readonly Scalar[]).indexOf(source));
    const passesOn = (position: number, index: number) =>
      isCommon(outputs[index]?.type) && (position >= 0 || sources[index]?.kind === "constant");
    if (!positions.every(passesOn)) return [branch];
    return input.branches.map((inner) => ({
      input: inner.input,
      outputs: outputs.map((output, index) => {
        const value = inner.outputs[positions[index] ?? -1];
        return !value ? output : output.kind === "call" ? { ...output, args: [value] } : value;
      }),
    }));
  });
  return branches.length === set.branches.length ? set : { ...set, branches };
}

export const groupSetOperations = (statement: Query): Query =>
  everywhere((plan) => {
    if (plan.kind !== "set") return plan;
    if (isGroupable(plan, statement)) return grouped(plan);
    return plan.operator === "UNION ALL" ? flattened(plan) : plan;
  })(statement);
