// A join on `a = x OR a = y` cannot be hashed, and cold rows have no index to serve it, so every pair of rows would be
// tested. This makes one join for each branch of the OR, which leaves out the pairs that an earlier branch has found.
import { anyOf, argsOf, conjunctsOf, disjunctsOf, join, operator, test } from "../plan/build.ts";
import { type Columns, columnsOf, readsOnly, standsAlone, unionOf } from "../plan/columns.ts";
import type { Join, Plan, Query, Scalar } from "../plan/nodes.ts";
import { equated, holdsSubquery, isRepeatable, mayFail, readsCold, sumsFloats } from "../plan/properties.ts";
import { everywhere } from "../plan/traverse.ts";
import type { RuleContext } from "./context.ts";

const MOST_BRANCHES = 4;

/** The two groups of columns that the condition equates, if it does. */
function equatedGroups(condition: Scalar, groups: readonly Columns[]): Columns[] | undefined {
  const [left, right] = (equated(condition) ?? []).map((side) => groups.find((group) => readsOnly(side, group)));
  return left && right && left !== right ? [left, right] : undefined;
}

/** The columns of each group of inputs that equalities tie together. */
const tiedGroups = ({ inputs, conditions }: Join): readonly Columns[] =>
  conditions.reduce((groups: readonly Columns[], condition) => {
    const tied = equatedGroups(condition, groups);
    return tied ? [...groups.filter((group) => !tied.includes(group)), unionOf(tied)] : groups;
  }, inputs.map(columnsOf));

/** PostgreSQL too reads an IN list of columns as an OR. */
function branchesOf(condition: Scalar): readonly Scalar[] {
  const [operand, ...items] = argsOf(condition, "list", "=");
  return operand && items.every(({ kind }) => kind === "column")
    ? items.map((item) => operator("=", operand, item))
    : disjunctsOf(condition);
}

function united(plan: Plan): Plan {
  if (plan.kind !== "join" || plan.inputs.length < 2 || !readsCold(plan)) return plan;
  const groups = tiedGroups(plan);
  const joinsGroups = (branch: Scalar) => conjunctsOf(branch).some((term) => equatedGroups(term, groups));
  const either = plan.conditions.find((condition) => {
    const branches = branchesOf(condition);
    const isPlain = !mayFail(condition) && !holdsSubquery(condition);
    return branches.length > 1 && branches.length <= MOST_BRANCHES && branches.every(joinsGroups) && isPlain;
  });
  // Each branch works out the inputs anew, so that must give the same rows.
  if (!either || !standsAlone(plan) || !isRepeatable(plan) || sumsFloats(plan)) return plan;
  const [others, columns] = [plan.conditions.filter((condition) => condition !== either), [...columnsOf(plan)]];
  const branches = branchesOf(either).map((branch, index, all) => {
    const isNew = index > 0 ? [test("IS NOT TRUE", anyOf(all.slice(0, index)))] : [];
    return { input: join(plan.inputs, [...others, ...conjunctsOf(branch), ...isNew]), outputs: columns };
  });
  return { kind: "set", operator: "UNION ALL", branches, columns };
}

export const uniteOrJoins = (statement: Query, { switches, inBuckets }: RuleContext): Query =>
  switches.join_pushdown && !inBuckets ? everywhere(united)(statement) : statement;
