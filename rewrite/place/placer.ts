// Chooses, for each node that reads cold rows, the cheapest of the ways to work it out: whole in the backend, in part in
// the backend, or in PostgreSQL over its inputs.

import { asJoin, join, loneScanOf } from "../plan/build.ts";
import {
  type Columns,
  columnsInAll,
  columnsOf,
  outerColumnsOf,
  readsOnly,
  rememberedByColumns,
  unionOf,
  usedBy,
} from "../plan/columns.ts";
import type { Join, Plan, Query, Request, Scalar, SharedQuery, Subquery } from "../plan/nodes.ts";
import { holdsDeferred, isVolatile, readsCold, readsHostRows } from "../plan/properties.ts";
import { inputsOf, mapOperands, mapParts, remembered } from "../plan/traverse.ts";
import { attempt, declined, Refusal, type Verdict } from "../verdict.ts";
import { backendCostOf, costOf, REQUEST_COST } from "./costs.ts";
import type { Dimensions } from "./dimensions.ts";
import { rowsOf } from "./estimates.ts";
import { KeyBitmaps } from "./key-bitmaps.ts";
import { movingOnce } from "./move-once.ts";
import { nestPartners } from "./nest-partners.ts";
import { withOwnConditions } from "./own-conditions.ts";
import { Requests } from "./requests.ts";
import { Sender } from "./sender.ts";
import type { Site } from "./site.ts";
import { onlyIf } from "./tiers.ts";
import { type Way, Ways } from "./ways.ts";

interface Choice {
  readonly way: Way;
  /** The node's plan around the way's request. */
  readonly plan: Plan;
  readonly cost: number;
}

const SUBJECTS: Partial<Record<Plan["kind"], string>> = {
  aggregate: "aggregation pushdown",
  sort: "top-N pushdown",
  window: "window pushdown",
};

const COSTLY_SHARE = 1 / 6;
const MOST_RESCANNED_ROWS = 100;

const holdsRequest = (plan: Plan): boolean => plan.kind === "request" || inputsOf(plan).some(holdsRequest);

/** A scan is never cheaper without its own conditions. */
const isLoneScan = (plan: Plan): boolean => loneScanOf(plan) !== undefined && !asJoin(plan).conditions.some(readsCold);

export class Placer {
  /** What was decided at each node of the placed plan. */
  readonly verdicts = new Map<Plan, readonly Verdict[]>();
  private readonly requests: Requests;
  private readonly ways: Ways;
  private readonly dimensions: Dimensions;
  private readonly placed = rememberedByColumns((plan, needed): Plan => this.choose(plan, needed));
  private hotSides = 0;

  constructor(site: Site) {
    const sender = new Sender(site, {
      list: remembered((keys) => this.subquery({ form: "any" }, keys)),
      bitmap: (filter) => bitmaps.condition(filter),
    });
    this.dimensions = sender.dimensions;
    this.requests = new Requests(site, sender);
    const bitmaps: KeyBitmaps = new KeyBitmaps(this.requests);
    this.ways = new Ways(site, sender, this.requests);
  }

  query({ input, outputs }: Query): Query {
    return { input: this.place(input, columnsInAll(outputs)), outputs: outputs.map(this.scalar) };
  }

  /** The shared query, as PostgreSQL reads it. */
  readonly shared = remembered(
    (shared: SharedQuery): SharedQuery => ({
      ...shared,
      query: nestPartners(this.query(shared.query)),
      unplaced: shared.query,
    }),
  );

  /** The plan with no cold row read but by requests. `needed` are the columns that are used above it. */
  place(plan: Plan, needed: Columns): Plan {
    return readsCold(plan) ? this.placed(plan, needed) : plan;
  }

  /** What it would cost to have the plan's rows within a request. It is infinite if that cannot be done. */
  costWithinRequest(plan: Plan, needed: Columns): number {
    const cost = attempt(() => {
      const { request } = this.requests.whole(plan, needed);
      this.requests.check(request);
      return backendCostOf(request.cold);
    });
    return cost instanceof Refusal ? Number.POSITIVE_INFINITY : cost;
  }

  private choose(plan: Plan, needed: Columns): Plan {
    const refusals: Refusal[] = [];
    const isAllCold = !readsHostRows(plan);
    const whole = this.ways.whole(plan, needed);
    const best =
      (isAllCold ? this.cheapest(whole, needed, refusals) : undefined) ??
      this.cheapest([...(isAllCold ? [] : whole), ...this.ways.inParts(plan, needed)], needed, refusals);
    const apart = best && this.isUnbeatable(plan, best) ? undefined : this.overPlacedInputs(plan, needed);
    if (best && (!apart || best.cost <= costOf(apart))) {
      const cause = plan.kind === "aggregate" ? best.way.ungrouped : undefined;
      return this.noted(this.place(best.plan, needed), cause && [declined("aggregation pushdown", cause)]);
    }
    const [subject, refusal] = [
      plan.kind === "scan" ? `rewriting ${plan.alias}` : SUBJECTS[plan.kind],
      refusals.at(-1),
    ];
    return this.noted(apart ?? plan, subject && refusal && !best ? [declined(subject, refusal.reason)] : undefined);
  }

  /** Placing the inputs by themselves would take a request too, and would give back more rows. */
  private isUnbeatable(plan: Plan, { way, plan: around, cost }: Choice): boolean {
    if (isLoneScan(plan)) return true;
    if (plan.kind === "aggregate" && way.cut && ["scan", "join", "outerJoin"].includes(plan.input.kind))
      return !readsCold(around);
    if (readsHostRows(plan) || readsCold(around)) return false;
    return (
      plan.kind === "aggregate" ||
      plan.kind === "sort" ||
      cost - backendCostOf(way.offer.request.cold) < 2 * REQUEST_COST
    );
  }

  /** The cheapest way that the backend's printer accepts. */
  private cheapest(ways: readonly (Way | Refusal)[], needed: Columns, refusals: Refusal[]): Choice | undefined {
    const priced = (way: Way): Choice => {
      const plan = way.around(way.offer.request);
      const unplaced = way.offer.hotSide ? REQUEST_COST + backendCostOf(way.offer.request.cold) / 2 : 0;
      return { way, plan, cost: costOf(this.aroundRequest(plan, needed)) + unplaced };
    };
    refusals.push(...ways.filter((way) => way instanceof Refusal));
    const waiting = ways.flatMap((way) => (way instanceof Refusal ? [] : [priced(way)]));
    // A hot side that reads cold rows in turn has a placement of its own to find, so only the most promising get one.
    let tries = this.hotSides > 0 ? 1 : 2;
    for (;;) {
      waiting.sort((a, b) => a.cost - b.cost);
      const next = waiting.shift();
      if (!next) return undefined;
      const { offer, cut } = next.way;
      if (offer.hotSide) {
        if (tries-- <= 0 && waiting.some(({ way }) => !way.offer.hotSide)) continue;
        this.hotSides++;
        const hot = onlyIf(this.place(offer.hotSide.plan, new Set(offer.request.columns)), offer.hotSide.preconditions);
        this.hotSides--;
        waiting.push(priced({ ...next.way, offer: { request: { ...offer.request, hot }, verdicts: offer.verdicts } }));
        continue;
      }
      const joins = attempt(() => this.requests.check(offer.request));
      if (joins instanceof Refusal) refusals.push(joins);
      else {
        const { request, plan } = this.sharingDimensions(next.way);
        this.noted(request, [...(cut?.verdicts() ?? []), ...offer.verdicts, ...joins]);
        return { ...next, plan };
      }
    }
  }

  /** What PostgreSQL works out beside a request reads the dimensions that were found for the request. */
  private sharingDimensions({ offer, around }: Way): { request: Request; plan: Plan } {
    const readings = this.dimensions.readBy(offer.request);
    const sent = movingOnce(offer.request);
    const { hot } = sent;
    // A hot side that reads a shared query gets no parallel workers, so only a costly dimension is worth sharing with it.
    const costly = readings.filter((reading) => hot && costOf(reading) > costOf(hot) * COSTLY_SHARE);
    const request = hot && !holdsRequest(hot) ? { ...sent, hot: this.dimensions.reuse(hot, costly) } : sent;
    // A shared query has no index, so PostgreSQL may read all of it for each row that it joins.
    const short = readings.filter((reading) => rowsOf(reading) <= MOST_RESCANNED_ROWS);
    return { request, plan: this.dimensions.reuse(around(request), short) };
  }

  private noted(plan: Plan, verdicts: readonly Verdict[] | undefined): Plan {
    if (verdicts) this.verdicts.set(plan, [...(this.verdicts.get(plan) ?? []), ...verdicts]);
    return plan;
  }

  /** A way's plan with all that stays outside its request placed input by input, for its cost. */
  private aroundRequest(plan: Plan, needed: Columns): Plan {
    if (!readsCold(plan)) return plan;
    return this.overPlacedInputs(plan, needed, (input, below) =>
      holdsRequest(input) ? this.aroundRequest(input, below) : this.place(input, below),
    );
  }

  /** PostgreSQL works out the node itself. */
  private overPlacedInputs(
    plan: Plan,
    needed: Columns,
    place = (input: Plan, below: Columns) => this.place(input, below),
  ): Plan {
    if (plan.kind === "shared") return { ...plan, shared: this.shared(plan.shared) };
    if (plan.kind === "join" && plan.inputs.length > 1) return this.joinOverPlacedInputs(plan, needed, place);
    const below = unionOf([needed, usedBy(plan)]);
    return mapParts(plan, (input) => place(input, below), this.scalar);
  }

  /** Each input takes its own conditions along. */
  private joinOverPlacedInputs(plan: Join, needed: Columns, place: (input: Plan, below: Columns) => Plan): Plan {
    const isOwn = (input: Plan, one: Scalar) =>
      readsOnly(one, columnsOf(input)) && !isVolatile(one) && !holdsDeferred(one);
    const owns = plan.inputs.map((input) =>
      readsCold(input) && input.kind !== "join" ? plan.conditions.filter((one) => isOwn(input, one)) : [],
    );
    const taken = new Set(owns.flat());
    const rest = plan.conditions.filter((condition) => !taken.has(condition));
    const below = unionOf([needed, columnsInAll(rest), ...plan.inputs.map(outerColumnsOf)]);
    const inputs = plan.inputs.map((input, index) => place(withOwnConditions(input, owns[index] ?? []), below));
    return join(inputs, rest.map(this.scalar));
  }

  private readonly scalar: (value: Scalar) => Scalar = remembered((value) =>
    readsCold(value) ? mapOperands(value, this.scalar, (query) => this.subquery(value as Subquery, query)) : value,
  );

  /** EXISTS and IN do not count repeats, so each side may remove them. */
  private subquery({ form }: Pick<Subquery, "form">, query: Query): Query {
    const needed = columnsInAll(query.outputs);
    const ways = form === "scalar" || form === "array" ? [] : this.ways.withoutRepeats(query.input, needed);
    const best = this.cheapest(ways, needed, []);
    return best ? { input: this.place(best.plan, needed), outputs: query.outputs.map(this.scalar) } : this.query(query);
  }
}
