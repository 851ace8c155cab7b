// Restates avg, variance and stddev as sums and counts, which a backend gives exactly and which add up across tiers.
// PostgreSQL then divides and rounds by the same steps as in its own aggregates, so every digit is the same.
import { asType, call, integer, measure, NULL, operator } from "../plan/build.ts";
import { keyOf } from "../plan/columns.ts";
import { standardDeviation } from "../plan/deviation.ts";
import type { Aggregate, Definition, Measure, Plan, Scalar, Window } from "../plan/nodes.ts";
import { holdsSubquery, isVolatile, readsCold } from "../plan/properties.ts";
import { everywhere, scalarsOfMeasure } from "../plan/traverse.ts";
import { isExact, isFloat, isInterval } from "../plan/types.ts";

const exactly = (value: Scalar): Scalar => asType(value, { name: "numeric" });

const divided = (top: Scalar, bottom: Scalar): Scalar =>
  operator("/", top, call("choice", "nullif", [bottom, integer(0)]));

/** Gives the column of another aggregate over the same rows. */
type Total = (name: "count" | "sum", value: Scalar) => Scalar;

function spread(name: string, value: Scalar, total: Total): Scalar {
  const isSample = !name.endsWith("_pop");
  const [count, sum] = [exactly(total("count", value)), exactly(total("sum", value))];
  const squares = total("sum", operator("*", exactly(value), value));
  const top = operator("-", operator("*", count, squares), operator("*", sum, sum));
  const variance = divided(top, operator("*", count, isSample ? operator("-", count, integer(1)) : count));
  const result = name.startsWith("stddev") ? standardDeviation(variance) : variance;
  const unlessZero = call("case", "", [operator("<=", top, integer(0)), integer(0), result]);
  return call("case", "", [operator(">", count, integer(isSample ? 1 : 0)), unlessZero, NULL]);
}

function expansion(given: Measure, total: Total): Scalar | undefined {
  const { name, args, order, distinct, over } = given;
  const [value, another] = args;
  if (!value || another || order || scalarsOfMeasure(given).some((part) => isVolatile(part) || holdsSubquery(part)))
    return undefined;
  if (name === "avg" && isExact(value.type)) return divided(exactly(total("sum", value)), total("count", value));
  if (distinct || over) return undefined;
  if (name === "avg" && isInterval(value.type)) return divided(total("sum", value), total("count", value));
  // Unlike sum, avg starts at 0, which takes the sign from -0.
  if (name === "avg" && isFloat(value.type))
    return divided(operator("+", total("sum", asType(value, { name: "float8" })), integer(0)), total("count", value));
  // PostgreSQL does not sum the squares of floats, which would lose their precision.
  return /^(variance|var_(samp|pop)|stddev(_samp|_pop)?)$/.test(name) && isExact(value.type)
    ? spread(name, value, total)
    : undefined;
}

function expanded(plan: Aggregate | Window): Plan {
  const measures: Measure[] = [];
  const definitions: Definition[] = [];
  const signature = (one: Measure) =>
    `${one.name} ${!one.distinct} ${one.args.length} ${scalarsOfMeasure(one).map(keyOf)}`;
  for (const given of plan.measures) {
    const { distinct, filter, over } = given;
    const value = expansion(given, (name, operand) => {
      const wanted = measure(name, [operand], { distinct, filter, over });
      const isSame = (other: Measure) => other.over === over && !other.order && signature(other) === signature(wanted);
      const found = [...plan.measures, ...measures].find(isSame);
      if (!found) measures.push(wanted);
      return (found ?? wanted).column;
    });
    if (value) definitions.push({ column: given.column, value });
    else measures.push(given);
  }
  return definitions.length > 0 ? { kind: "project", input: { ...plan, measures }, definitions } : plan;
}

export const expandAverages = everywhere((plan) =>
  (plan.kind === "aggregate" || plan.kind === "window") && readsCold(plan.input) ? expanded(plan) : plan,
);
