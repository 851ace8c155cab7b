// Each side needs to give only as many rows as the query keeps. The query still sorts and limits them together.
import { allOf, call, cast, coalesce, constant, integer, integerOf, NULL, operator } from "../plan/build.ts";
import type { Plan, Scalar, Sort } from "../plan/nodes.ts";
import { isValue, isVolatile } from "../plan/properties.ts";
import { refuse } from "../verdict.ts";

/** Some drivers write the greatest bigint for no limit. A sum that would pass it is no limit either. */
const NO_LIMIT = constant({ fval: { fval: String(2 ** 52) } });

function keptRows(limit: Scalar, offset: Scalar | undefined): Scalar {
  const [count, skipped] = [integerOf(limit), offset ? integerOf(offset) : 0];
  if (count !== undefined && skipped !== undefined && Math.min(count, skipped) >= 0 && count + skipped < 2 ** 31)
    return integer(count + skipped);
  if (!offset) return cast(limit, "int8");
  const parts = [cast(limit, "int8"), coalesce(cast(offset, "int8"), integer(0))];
  const fits = allOf(parts.map((part) => operator("<", part, NO_LIMIT)));
  return call("case", "", [fits, operator("+", ...parts), NULL]);
}

/** Gives the first rows of some of the sort's input. Refuses where the sort may keep any others. */
export function firstRows({ keys, limit, offset, distinctOn, withTies }: Sort): (input: Plan) => Plan {
  if (distinctOn || withTies) refuse({ kind: "unsupported", what: withTies ? "WITH TIES" : "DISTINCT ON" });
  const isPlain =
    limit && isValue(limit) && (!offset || isValue(offset)) && !keys.some(({ value }) => isVolatile(value));
  if (!isPlain) refuse({ kind: "mismatch", what: "the limit", expected: "a plain count" });
  const kept = keptRows(limit, offset);
  return (input) => ({ kind: "sort", input, keys, limit: kept });
}
