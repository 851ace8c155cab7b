// Decides what runs where. The result reads cold rows only through requests.

import { addJoinFilters, addJoinFiltersIn } from "../optimize/join-filters.ts";
import { asJoin, columnFor, join, loneScanOf, readShared, scalarSubquery } from "../plan/build.ts";
import { columnsInAll, columnsOf, standsAlone } from "../plan/columns.ts";
import type { Plan, Query, Request, Scalar, SharedQuery } from "../plan/nodes.ts";
import {
  holdsDeferred,
  isRepeatable,
  isSteady,
  isValue,
  mayFail,
  readsCold,
  readsHostRows,
  rescansColdRows,
  sumsFloats,
} from "../plan/properties.ts";
import { everywhere, mapOperands, mapParts, mapQuery, remembered, scalarsOf } from "../plan/traverse.ts";
import type { Verdict } from "../verdict.ts";
import { costOf } from "./costs.ts";
import { addsColdValues, limitedBy, withEarlyLimit } from "./early-limits.ts";
import { isMovable } from "./key-filters.ts";
import { nestPartners } from "./nest-partners.ts";
import { pinLimits } from "./pin-limits.ts";
import { plansRunFor } from "./placed-plans.ts";
import { Placer } from "./placer.ts";
import { isPlainFilter } from "./plain-filters.ts";
import type { Site } from "./site.ts";
import { withPrunedTiers } from "./tier-pruning.ts";

export interface Placement {
  /** Absent where a rewrite would gain nothing. */
  readonly query?: Query;
  readonly verdicts: readonly Verdict[];
}

/**
 * Places first, from the inside out, the results that PostgreSQL is to put together itself: the values of subqueries, and
 * the groupings and WITH queries that cost less that way. To the query around them, they are then rows in PostgreSQL.
 */
class EarlyResults {
  private count = 0;

  constructor(
    private readonly placer: Placer,
    private readonly inBuckets: boolean,
  ) {}

  readonly query = (given: Query): Query => {
    const before = this.count;
    const query = this.inQuery(given, false);
    // Their keys can now filter the tables that they are joined to.
    return this.count === before ? query : addJoinFiltersIn(query);
  };

  private inQuery(query: Query, isJoined: boolean): Query {
    return mapQuery(query, (input) => this.plan(input, isJoined), this.scalar);
  }

  private staysInBackend({ input, outputs }: Query): boolean {
    const needed = columnsInAll(outputs);
    const cost = this.placer.costWithinRequest(input, needed);
    return readsHostRows(input) ? cost < costOf(this.placer.place(input, needed)) : Number.isFinite(cost);
  }

  /** Each request that reads a WITH query works it out anew, so that must give the same rows. */
  private readonly shared: (given: SharedQuery) => SharedQuery = remembered((given) => {
    const shared = { ...given, query: this.query(given.query) };
    const parts = [shared.query.input, ...shared.query.outputs];
    if (!parts.some(readsCold)) return shared;
    const isRepeated = !shared.materialized && parts.every((part) => isRepeatable(part) && !sumsFloats(part));
    const { input } = shared.query;
    const whole: Plan = {
      kind: "project",
      input,
      definitions: shared.query.outputs.map((value) => ({ column: columnFor(value), value })),
    };
    const outputs = whole.definitions.map(({ column }) => column);
    const isBare = shared.query.outputs.every(({ kind }) => kind === "column");
    if (isRepeated && this.staysInBackend(isBare ? shared.query : { input: whole, outputs })) return shared;
    this.count++;
    return this.placer.shared(shared);
  });

  private plan(given: Plan, isJoined: boolean): Plan {
    if (given.kind === "shared") return { ...given, shared: this.shared(given.shared) };
    if (!readsCold(given)) return mapParts(given, (input) => this.plan(input, false), this.scalar);
    const joins = given.kind === "outerJoin" || (given.kind === "join" && given.inputs.length > 1);
    const isLookedUpFrom = scalarsOf(given).some(rescansColdRows);
    const mapped = mapParts(
      given,
      (input) => this.plan(input, given.kind !== "aggregate" && (joins || isLookedUpFrom || isJoined)),
      this.scalar,
    );
    if (mapped.kind !== "aggregate" || !isJoined || !standsAlone(mapped) || !readsCold(mapped)) return mapped;
    const columns = [...columnsOf(mapped)];
    const query = { input: mapped, outputs: columns };
    if (this.staysInBackend(query)) return mapped;
    this.count++;
    return readShared(this.placer.shared({ name: "groups", query }), columns);
  }

  private readonly scalar = (given: Scalar): Scalar => {
    const value = mapOperands(given, this.scalar, (query) => this.inQuery(query, !isValue(given)));
    if (value.kind !== "subquery" || !isValue(value) || value.query.outputs.length > 1) return value;
    const column = columnFor(value);
    const isPinned = !this.inBuckets && isSteady(value) && !mayFail(value) && isMovable(column);
    if (!readsCold(value) && (!isPinned || isRepeatable(value))) return value;
    if (isPinned) this.count++;
    // Two that are written alike may differ, and their names keep their signatures apart.
    const name = isRepeatable(value) ? "value" : `value ${this.count}`;
    const shared = this.placer.shared({ name, query: { input: join([], []), outputs: [value] } });
    return { ...scalarSubquery({ input: readShared(shared, [column]), outputs: [column] }), isPinned };
  };
}

/** What postgres_fdw would do by itself is left to it, as that keeps the hot table's indexes in joins. */
const isPlainScan = ({ cold }: Request): boolean =>
  loneScanOf(cold) !== undefined && asJoin(cold).conditions.every(isPlainFilter);

/** `statement` means the same as the `written` one, which stays where nothing is gained. */
export function place(statement: Query, written: Query, site: Site): Placement {
  const pruning: Verdict[] = [];
  const limited = everywhere((plan) =>
    plan.kind === "sort" && addsColdValues(plan.input) ? limitedBy(withEarlyLimit, plan, site) : plan,
  )(statement);
  const pruned = everywhere((plan) => withPrunedTiers(site, plan, (verdict) => pruning.push(verdict)))(
    pinLimits(limited, site),
  );
  const placer = new Placer(site);
  const query = placer.query(new EarlyResults(placer, site.inBuckets).query(addJoinFilters(pruned)));
  const plans = plansRunFor(query);
  const verdicts = [...pruning, ...plans.flatMap((plan) => placer.verdicts.get(plan) ?? [])];
  const requests = plans.filter((plan) => plan.kind === "request");
  // As written, postgres_fdw would work out a value that the rewrite defers, and run a subquery's scan for each outer row.
  const isSafer = [written.input, ...written.outputs].some((part) => holdsDeferred(part) || rescansColdRows(part));
  const gains = requests.length > 0 && (site.inBuckets || isSafer || !requests.every(isPlainScan));
  return gains
    ? { query: nestPartners(query), verdicts }
    : { verdicts: verdicts.filter(({ outcome }) => outcome === "refused") };
}
