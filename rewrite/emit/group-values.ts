// The rules put an average or a deviation in the places that use it. Where that is the condition of a join that PostgreSQL
// makes, it would be worked out for each joined row. This has it worked out once for each group instead.
import { columnFor, fenced } from "../plan/build.ts";
import { columnsOf, readsOnly } from "../plan/columns.ts";
import { varianceIn } from "../plan/deviation.ts";
import { isFallible } from "../plan/may-fail.ts";
import type { Definition, Join, Plan, Query, Scalar } from "../plan/nodes.ts";
import { dividesDecimals, holdsSubquery, isRepeatable } from "../plan/properties.ts";
import { mapPlans, operandsOf, replaceIn } from "../plan/traverse.ts";

function neverFails(value: Scalar): boolean {
  const variance = varianceIn(value);
  return variance ? neverFails(variance) : !isFallible(value) && operandsOf(value).every(neverFails);
}

const isCostly = (value: Scalar): boolean =>
  value.type?.name === "numeric" &&
  dividesDecimals(value) &&
  isRepeatable(value) &&
  !holdsSubquery(value) &&
  neverFails(value);

function inJoin(given: Join): Plan {
  let { conditions } = given;
  const inputs = given.inputs.map((input) => {
    if (input.kind !== "shared") return input;
    const definitions: Definition[] = [];
    const defined = (value: Scalar) => {
      if (!readsOnly(value, columnsOf(input)) || !isCostly(value)) return undefined;
      return definitions[definitions.push({ column: columnFor(value), value }) - 1]?.column;
    };
    conditions = conditions.map((one) => (readsOnly(one, columnsOf(input)) ? one : replaceIn(one, defined)));
    return definitions.length > 0 ? fenced({ kind: "project", input, definitions }) : input;
  });
  return { ...given, inputs, conditions };
}

export const withGroupValues = (query: Query): Query =>
  mapPlans(query, (plan) =>
    plan.kind === "join" && plan.inputs.length > 1 && plan.conditions.some(dividesDecimals) ? inJoin(plan) : plan,
  );
