// Restates INTERSECT and EXCEPT as a grouping of both sides' rows, which the rules for unions and groups then apply to.
import { argsOf, columnFor, filter, integer, measure, newColumn, operator } from "../plan/build.ts";
import { columnsIn } from "../plan/columns.ts";
import type { Plan, Query, Scalar, SetOperation } from "../plan/nodes.ts";
import { anywhere, mayFail, readsCold } from "../plan/properties.ts";
import { everywhere } from "../plan/traverse.ts";
import { equalMeansSame, isCommon } from "../plan/types.ts";

/** A chain of one operator, such as `a EXCEPT b EXCEPT c`, is one grouping. `before` gives what a grouping was made from. */
function chainOf({ operator, branches }: SetOperation, before: ReadonlyMap<Plan, SetOperation>): Query[] {
  return branches.flatMap((branch, index) => {
    const inner = before.get(branch.input);
    const isWhole =
      inner?.columns.length === branch.outputs.length &&
      inner.columns.every((column, at) => column === branch.outputs[at]);
    return isWhole && inner.operator === operator && (index === 0 || operator === "INTERSECT")
      ? chainOf(inner, before)
      : branch;
  });
}

function grouped(set: SetOperation, chain: readonly Query[]): Plan {
  const side = newColumn("side", { name: "int4" });
  const keys = set.columns.map((column) => ({ column, value: columnFor(column) }));
  const branches = chain.map(({ input, outputs }, index) => ({ input, outputs: [...outputs, integer(index)] }));
  const input: Plan = { ...set, operator: "UNION ALL", branches, columns: [...keys.map(({ value }) => value), side] };
  const last = measure("max", [side]);
  if (set.operator === "EXCEPT")
    return filter({ kind: "aggregate", input, keys, measures: [last] }, [operator("=", last.column, integer(0))]);
  const measures = chain.map((_, index) => measure("bool_or", [operator("=", side, integer(index))]));
  return filter(
    { kind: "aggregate", input, keys, measures },
    measures.map(({ column }) => column),
  );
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

export function groupSetOperations(statement: Query): Query {
  const before = new Map<Plan, SetOperation>();
  return everywhere((plan) => {
    if (plan.kind !== "set") return plan;
    if (!isGroupable(plan, statement)) return plan.operator === "UNION ALL" ? flattened(plan) : plan;
    const groups = grouped(plan, chainOf(plan, before));
    before.set(groups, plan);
    return groups;
  })(statement);
}
