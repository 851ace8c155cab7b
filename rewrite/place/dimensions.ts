// A filtered table in PostgreSQL may be needed for its rows, for its keys and for its bounds, and in several requests.
// Where finding its rows costs much more than keeping them, they are found once.

import { inOneOrder, signatureOf } from "../emit/signature.ts";
import { join, loneScanOf, readShared } from "../plan/build.ts";
import { standsAlone } from "../plan/columns.ts";
import type { Join, Plan, Query, Request, SharedQuery } from "../plan/nodes.ts";
import { isRepeatable, readsCold } from "../plan/properties.ts";
import { inputsOf, mapPlans, remembered } from "../plan/traverse.ts";
import { rowsOf } from "./estimates.ts";
import { plansRunFor } from "./placed-plans.ts";

const LEAST_ROWS = 5000;
const LARGEST_SHARE = 1 / 3;
/** Hot rows are wide, and are more often found through an index. */
const LARGEST_HOT_SHARE = 1 / 20;

/** Whether it is a filtered table that is found once for all its uses. */
export const isDimension = remembered((plan: Plan): boolean => {
  const scan = loneScanOf(plan);
  if (scan?.table.kind !== "local") return false;
  const share = scan.table.hotRowsOf ? LARGEST_HOT_SHARE : LARGEST_SHARE;
  const pays = rowsOf(scan) >= LEAST_ROWS && rowsOf(plan) <= rowsOf(scan) * share;
  return pays && standsAlone(plan) && isRepeatable(plan) && !readsCold(plan);
});

export class Dimensions {
  private readonly known = new Map<string, SharedQuery>();
  /** The filtered table that each reading of a dimension stands for. */
  private readonly filtered = new Map<Plan, Join>();

  private readonly once = remembered((plan: Plan): Plan => {
    const [scan] = inputsOf(plan);
    if (plan.kind !== "join" || scan?.kind !== "scan" || !isDimension(plan)) return plan;
    const columns = inOneOrder(scan.columns);
    const query = { input: plan, outputs: columns };
    const signature = signatureOf(query);
    const shared = this.known.get(signature) ?? { name: `${scan.alias}_rows`, query };
    this.known.set(signature, shared);
    const reading = readShared(shared, columns);
    this.filtered.set(reading, plan);
    return reading;
  });

  readonly inQuery = remembered((query: Query): Query => mapPlans(query, this.once));

  readonly inPlan = remembered((input: Plan): Plan => this.inQuery({ input, outputs: [] }).input);

  /** The readings of dimensions from which a request is written. */
  readBy({ cold }: Request): Plan[] {
    return plansRunFor({ input: cold, outputs: [] }).filter((plan) => this.filtered.has(plan));
  }

  /** The plan with these readings in the place of the tables that it would filter again. */
  reuse(input: Plan, readings: readonly Plan[]): Plan {
    const inJoin = (plan: Plan, reading: Plan): Plan => {
      const { inputs: [table] = [], conditions = [] } = this.filtered.get(reading) ?? {};
      if (plan.kind !== "join" || !conditions.every((one) => plan.conditions.includes(one))) return plan;
      // A hybrid view's tiers have the same columns.
      const at = plan.inputs.findIndex(
        (one) =>
          one.kind === "scan" && table?.kind === "scan" && one.columns === table.columns && one.table === table.table,
      );
      const left = plan.conditions.filter((one) => !conditions.includes(one));
      return at < 0 ? plan : join(plan.inputs.with(at, reading), left);
    };
    if (readings.length === 0) return input;
    return mapPlans({ input, outputs: [] }, (plan) => readings.reduce(inJoin, plan)).input;
  }
}
