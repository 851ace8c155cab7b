import { argsOf, builtIn, coalesce, integer, operator } from "./build.ts";
import { keyOf } from "./columns.ts";
import type { Scalar } from "./nodes.ts";

const EXTRA_DIGITS = 40;

/** The square root of a variance, to the variance's own scale, as PostgreSQL's `stddev` gives it. */
export function standardDeviation(variance: Scalar): Scalar {
  const scale = coalesce(builtIn("scale", variance), integer(0));
  return builtIn(
    "round",
    builtIn("sqrt", builtIn("round", variance, operator("+", scale, integer(EXTRA_DIGITS)))),
    scale,
  );
}

/** The variance, if the value is its standard deviation in just that form. */
export function varianceIn(value: Scalar): Scalar | undefined {
  const variance = ["round", "sqrt", "round"].reduce<Scalar | undefined>(
    (outer, name) => argsOf(outer, "function", name)[0],
    value,
  );
  return variance && keyOf(standardDeviation(variance)) === keyOf(value) ? variance : undefined;
}
