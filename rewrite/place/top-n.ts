// Each side needs to give only as many rows as the query keeps. The query still sorts and limits them together.
import { comparable } from "../expressions/comparison.ts";
import { nullLiteral } from "../expressions/nodes.ts";
import {
  allOf,
  call,
  cast,
  coalesce,
  constant,
  filter,
  firstRowsMark,
  integer,
  integerOf,
  NULL,
  operator,
  truth,
} from "../plan/build.ts";
import type { Plan, Scalar, Sort } from "../plan/nodes.ts";
import { dividesDecimals, isRepeatable, isValue, isVolatile, sumsFloats } from "../plan/properties.ts";
import { assumedType } from "../plan/tables.ts";
import { attempt, Refusal, refuse } from "../verdict.ts";
import type { Site } from "./site.ts";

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
export function firstRows({ keys, limit, offset, distinctOn, each, withTies }: Sort): (input: Plan) => Plan {
  if (withTies) refuse({ kind: "unsupported", what: "WITH TIES" });
  const values = [...keys.map(({ value }) => value), ...(distinctOn ?? [])];
  const isPlain = [limit, offset].every((count) => !count || isValue(count)) && !values.some(isVolatile);
  if (!isPlain) refuse({ kind: "mismatch", what: "the limit", expected: "a plain count" });
  const kept = limit && keptRows(limit, offset);
  return (input) => ({ kind: "sort", input, keys, distinctOn, each, limit: kept });
}

/** Whether the backend is sure to have each key's exact value, and to order its type as PostgreSQL does. */
export function sortsExactly({ locale }: Site, { keys }: Sort): boolean {
  return keys.every(({ value }) => {
    const { type } = value;
    const ordered = type && attempt(() => comparable(nullLiteral(assumedType(type, locale.defaultCollation)), true));
    return ordered && !dividesDecimals(value) && !(ordered instanceof Refusal);
  });
}

/** Gives a superset of the first rows, judged by the first key alone. Undefined where the backend cannot do that. */
export function looseFirstRows(
  { dialect, inBuckets, switches }: Site,
  sort: Sort,
): ((input: Plan) => Plan) | undefined {
  const { keys, limit, offset, input, distinctOn } = sort;
  // The backend reads the rows twice, and may work them out twice.
  const isStable = isRepeatable(input) && !sumsFloats(input);
  if (!keys[0] || !limit || distinctOn || !dialect.analytic || inBuckets || !switches.top_n || !isStable)
    return undefined;
  const mark = firstRowsMark(keys[0].value, keptRows(limit, offset), truth(keys[0].descending));
  return (rows) => filter(rows, [mark]);
}
