// `row_number() OVER (ORDER BY …) <= n` is how some frameworks ask for a page. PostgreSQL stops at the bound. A limit below
// the window lets each tier do so too.
import { call, integer, integerOf } from "../plan/build.ts";
import type { Plan, Scalar, Window } from "../plan/nodes.ts";
import { boundOf, isRepeatable, mayFail, readsCold } from "../plan/properties.ts";
import { everywhere, mapParts } from "../plan/traverse.ts";
import { isInteger } from "../plan/types.ts";

function limited(window: Window, conditions: readonly Scalar[]): Plan {
  const [{ name, column, over } = {}, another] = window.measures;
  if (name !== "row_number" || another || !over?.order.length || over.partition.length > 0 || !readsCold(window))
    return window;
  const last = conditions
    .flatMap((condition) => boundOf(condition) ?? [])
    .find((bound) => bound.column === column && /^(<|<=|=)$/.test(bound.operator))?.value;
  const isPlain = (value: Scalar) => isRepeatable(value) && !mayFail(value);
  if (!last || !isInteger(last.type) || !isPlain(last) || !over.order.every(({ value }) => isPlain(value)))
    return window;
  // A limit may be neither negative nor null.
  const limit = (integerOf(last) ?? -1) >= 0 ? last : call("choice", "greatest", [last, integer(0)]);
  return { ...window, input: { kind: "sort", input: window.input, keys: over.order, limit } };
}

export const limitNumberedRows = everywhere((plan) =>
  plan.kind === "join"
    ? mapParts(plan, (input) => (input.kind === "window" ? limited(input, plan.conditions) : input))
    : plan,
);
