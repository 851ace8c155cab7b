// A filtered table in PostgreSQL may be needed for its rows, for its keys and for its bounds, and in several requests.
// Where finding its rows costs much more than keeping them, they are found once.
import { SqlWriter } from "../emit/sql-writer.ts";
import { readShared } from "../plan/build.ts";
import { standsAlone } from "../plan/columns.ts";
import type { Plan, Query, SharedQuery } from "../plan/nodes.ts";
import { isRepeatable, readsCold } from "../plan/properties.ts";
import { mapPlans, remembered } from "../plan/traverse.ts";
import { rowsOf } from "./estimates.ts";

const LEAST_ROWS = 5000;
const LARGEST_SHARE = 1 / 3;

/** It gives the same text for the same rows, whatever aliases the statement has. */
class Signer extends SqlWriter {
  protected override offer(...[, ...rest]: Parameters<SqlWriter["offer"]>): string {
    return super.offer("t", ...rest);
  }
}

export class Dimensions {
  private readonly known = new Map<string, SharedQuery>();

  private readonly once = remembered((plan: Plan): Plan => {
    const [scan, another] = plan.kind === "join" ? plan.inputs : [];
    if (scan?.kind !== "scan" || another || scan.table.kind !== "local" || scan.table.hotRowsOf) return plan;
    const pays = rowsOf(scan) >= LEAST_ROWS && rowsOf(plan) <= rowsOf(scan) * LARGEST_SHARE;
    if (!pays || !standsAlone(plan) || !isRepeatable(plan) || readsCold(plan)) return plan;
    const columns = scan.columns.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    const query = { input: plan, outputs: columns };
    const signature = new Signer().statement(query);
    const shared = this.known.get(signature) ?? { name: `${scan.alias}_rows`, query };
    this.known.set(signature, shared);
    return readShared(shared, columns);
  });

  readonly inQuery = remembered((query: Query): Query => mapPlans(query, this.once));

  readonly inPlan = remembered((input: Plan): Plan => this.inQuery({ input, outputs: [] }).input);
}
