import { filter } from "../plan/build.ts";
import { keyOf } from "../plan/columns.ts";
import type { Plan, Scalar } from "../plan/nodes.ts";
import { remembered } from "../plan/traverse.ts";

const known = remembered((_: Plan) => new Map<string, Plan>());

/** A join's input with its own conditions. It is the same node each time, so what is known of it is worked out once. */
export function withOwnConditions(input: Plan, conditions: readonly Scalar[]): Plan {
  if (conditions.length === 0) return input;
  const key = conditions.map(keyOf).join();
  const plan = known(input).get(key) ?? filter(input, conditions);
  known(input).set(key, plan);
  return plan;
}
