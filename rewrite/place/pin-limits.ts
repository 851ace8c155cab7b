// A limit may keep other rows each time that it is worked out, so its keys could not filter the cold rows that it is joined
// to. In a WITH query, PostgreSQL works it out once for both uses.
import { pruneColumns } from "../optimize/prune-columns.ts";
import { isSorted } from "../optimize/row-order.ts";
import { filter, join, readShared } from "../plan/build.ts";
import { columnsOf, standsAlone } from "../plan/columns.ts";
import type { Join, Plan, Query, Scalar } from "../plan/nodes.ts";
import { isRepeatable, isSteady, readsCold } from "../plan/properties.ts";
import { everywhere, inputsOf, mapOperands, mapParts, mapQuery, scalarsOf } from "../plan/traverse.ts";
import { rankLimitOf, rowsOf } from "./estimates.ts";
import type { Site } from "./site.ts";

/** More rows are better left to the backend, which may then run the whole join. */
const MOST_PINNED_ROWS = 20_000;

const isWorthPinning = (rows: Plan): boolean => standsAlone(rows) && isSteady(rows) && rowsOf(rows) <= MOST_PINNED_ROWS;

class Pinning {
  private count = 0;

  /** The node with the limits pinned among those of its parts that meet cold rows in another. */
  readonly besideColdRows = (plan: Plan): Plan => {
    if (!readsCold(plan) || plan.kind === "set") return plan;
    const parts = [...inputsOf(plan), ...scalarsOf(plan)];
    const hasColdPartner = (own: Plan | Scalar) => parts.some((part) => part !== own && readsCold(part));
    const pinned = mapParts(
      plan,
      (input) => (hasColdPartner(input) ? this.source(input) : input),
      (value) => (plan.kind === "join" && hasColdPartner(value) ? this.list(value) : value),
    );
    return pinned.kind === "join" ? this.ranked(pinned, hasColdPartner) : pinned;
  };

  private pinned(rows: Plan): Plan {
    const columns = [...columnsOf(rows)];
    const shared = { name: `limited ${++this.count}`, query: { input: rows, outputs: columns } };
    return { ...readShared(shared, columns), isPinned: true, orderIsUnused: !isSorted(rows) };
  }

  private readonly source = (plan: Plan): Plan => {
    if (plan.kind === "outerJoin") return mapParts(plan, this.source);
    if (plan.kind === "join")
      return mapParts(
        this.ranked(plan, () => true),
        this.source,
      );
    if (plan.kind === "shared")
      return !plan.isPinned && !isRepeatable(plan) && isSteady(plan) ? { ...plan, isPinned: true } : plan;
    return plan.kind === "sort" && plan.limit && isWorthPinning(plan) ? this.pinned(plan) : plan;
  };

  /** A bound on a window's rank is a limit too. */
  private ranked(plan: Join, isWanted: (input: Plan) => boolean): Plan {
    let { conditions } = plan;
    const inputs = plan.inputs.map((input) => {
      const bounds = conditions.filter((one) => rankLimitOf(input, one) !== undefined);
      if (bounds.length === 0 || !isWanted(input) || !isWorthPinning(filter(input, bounds))) return input;
      conditions = conditions.filter((one) => !bounds.includes(one));
      return this.pinned(filter(input, bounds));
    });
    return conditions === plan.conditions ? plan : join(inputs, conditions);
  }

  private list(condition: Scalar): Scalar {
    if (condition.kind !== "subquery" || condition.form !== "any") return condition;
    return mapOperands(
      condition,
      (operand) => operand,
      (query) => mapQuery(query, this.source),
    );
  }
}

export function pinLimits(statement: Query, { inBuckets, switches }: Site): Query {
  // Each bucket's request is a statement of its own.
  if (inBuckets || !switches.join_filter) return statement;
  const pinned = everywhere(new Pinning().besideColdRows)(statement);
  return pinned === statement ? statement : pruneColumns(pinned);
}
