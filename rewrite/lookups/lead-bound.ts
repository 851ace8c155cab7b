// A page of a join is likely to be made of the first rows of the table that it is sorted by. PostgreSQL would stop after
// those, where a request would join all rows. So the join is first tried up to a bound on that table's sort key.
import { estimateOfColumn, rowsOf } from "../place/estimates.ts";
import { anyOf, call, cast, filter, integer, integerOf, operator, scalarSubquery, test } from "../plan/build.ts";
import { columnsOf, readsOnly, standsAlone } from "../plan/columns.ts";
import type { Plan, PlanColumn, Scalar, Scan, Sort, SortKey } from "../plan/nodes.ts";
import { isRepeatable, mayFail } from "../plan/properties.ts";
import { mapPlans, plansIn, substitute } from "../plan/traverse.ts";
import { isCommon } from "../plan/types.ts";
import { drivingScans, sortedRows } from "./attempt.ts";
import { FEW_FOUND_ROWS, pageRows } from "./sizes.ts";
import { isPortable } from "./sources.ts";

/** The bound lets in this many times the rows that are expected to fill the page. */
const MARGIN = 3;
/** The bound takes a request of its own, so it must rule out most rows of a large join. */
const LARGEST_SHARE = 1 / 20;
const FEWEST_JOINED_ROWS = 100_000;

/** The key's value in the row after so many. It has columns of its own, so that it reads no others of the table. */
function keyAfter(scan: Scan, conditions: readonly Scalar[], key: SortKey, offset: Scalar): Scalar {
  const copies = new Map(scan.columns.map((column): [PlanColumn, PlanColumn] => [column, { ...column }]));
  const value = substitute(key.value, copies);
  const input = filter(
    { ...scan, columns: [...copies.values()] },
    conditions.map((one) => substitute(one, copies)),
  );
  return scalarSubquery({
    input: { kind: "sort", input, keys: [{ ...key, value }], offset, limit: integer(1) },
    outputs: [value],
  });
}

/** The sort over just the rows up to such a bound. If those fill its limit, they are its first rows. */
export function withLeadBound(sort: Plan): Sort | undefined {
  if (sort.kind !== "sort" || !sort.limit || sort.distinctOn || !standsAlone(sort)) return undefined;
  const [key] = sort.keys;
  const { rows, value } = key ? sortedRows(sort.input, key.value) : {};
  if (!key || !rows || value?.kind !== "column" || !isCommon(value.type)) return undefined;
  const scan = drivingScans(rows).find((one) => columnsOf(one).has(value));
  const plans = plansIn({ input: rows, outputs: [] });
  const join = plans.find((plan) => plan.kind === "join" && scan && plan.inputs.includes(scan));
  if (!scan || join?.kind !== "join" || join.inputs.length < 2 || rowsOf(rows) < FEWEST_JOINED_ROWS) return undefined;
  if (!isRepeatable(rows)) return undefined;

  const own = join.conditions.filter((one) => readsOnly(one, columnsOf(scan)) && isPortable(one) && !mayFail(one));
  const lead = filter(scan, own);
  const factor = Math.ceil(MARGIN * Math.max(rowsOf(lead) / rowsOf(sort.input), 1));
  const count = pageRows(sort) * factor;
  const share = Math.max(count / rowsOf(lead), 1 / estimateOfColumn(lead, value).distinct);
  if (count > FEW_FOUND_ROWS || share > LARGEST_SHARE) return undefined;

  const asked = call("choice", "least", [cast(sort.limit, "int8"), integer(FEW_FOUND_ROWS)]);
  const offset = integerOf(sort.limit) === undefined ? operator("*", asked, integer(factor)) : integer(count);
  const bound = keyAfter(scan, own, { ...key, value }, offset);
  const isWithin = { ...operator(key.descending ? ">=" : "<=", value, bound), keeps: share };
  const condition = key.nullsFirst ? { ...anyOf([isWithin, test("IS NULL", value)]), keeps: share } : isWithin;
  const bounded = (plan: Plan) => (plan === join ? filter(plan, [condition]) : plan);
  return { ...sort, input: mapPlans({ input: sort.input, outputs: [] }, bounded).input };
}
