// Makes the requests by which the backend could give a part's rows, and tries them on its printer.
import { Translator } from "../emit/backend/selects.ts";
import { channelWidth } from "../emit/channels.ts";
import { fenced, filter, join } from "../plan/build.ts";
import { type Columns, columnsOf, givenBy, readsOnly } from "../plan/columns.ts";
import type { Plan, PlanColumn, Request, Scalar, Scan } from "../plan/nodes.ts";
import { anywhere, holdsSubquery, isRepeatable, readsCold } from "../plan/properties.ts";
import { descendantsOf, mapPlans, plansInStatement, scalarsOf } from "../plan/traverse.ts";
import { applied, attempt, Refusal, refuse, switchedOff, type Verdict } from "../verdict.ts";
import { rowsOf } from "./estimates.ts";
import { checkMovedValues } from "./movement.ts";
import { presentIn, type Sender } from "./sender.ts";
import type { Site } from "./site.ts";
import { joinsAlignedTiers, onlyIf, readsHybrid, Splitter } from "./tiers.ts";

/** What is worked out of a part's rows before they leave the backend, and alike of its hot side's. */
export type Shape = (rows: Plan) => Plan;

export interface Offer {
  readonly request: Request;
  readonly verdicts: readonly Verdict[];
  /** A hot side that reads cold rows in turn, and is yet to be placed. */
  readonly hotSide?: { readonly plan: Plan; readonly preconditions: readonly Scalar[] } | undefined;
}

/** It may put a null in a column, which a domain may refuse when the value is cast back to it. */
const mayFillNulls = anywhere(
  (part) =>
    part.kind === "outerJoin" ||
    (part.kind === "aggregate" && part.sets !== undefined) ||
    ((part.kind === "project" || part.kind === "aggregate") && scalarsOf(part).some(holdsSubquery)),
);

function checkReturnable(plan: Plan, columns: readonly PlanColumn[]): void {
  channelWidth(columns.length);
  for (const { type, name } of columns) {
    if (!type) refuse({ kind: "unknown", what: `the type of ${name}` });
    const mayBeDomain = type.domain !== undefined || type.name.includes(".");
    if (mayBeDomain && mayFillNulls(plan))
      refuse({ kind: "unsupported", what: `a null that is filled in for the column ${name}` });
  }
}

export class Requests {
  constructor(
    private readonly site: Site,
    private readonly sender: Sender,
  ) {}

  /** One request for all of a plan's rows, with the hot rows of its hybrid views sent along. */
  whole(plan: Plan, needed: Columns): Offer {
    return this.offer(plan, plan, needed);
  }

  /** One request for the shape of a column's values. PostgreSQL works out the hot side, and sends just that column of it. */
  ofBothTiers(plan: Plan, column: PlanColumn, shape: Shape): Request {
    const sides = new Splitter(this.site, this.sender, presentIn(plan)).sides(plan);
    const tiers = sides?.hot && [sides.cold, onlyIf(sides.hot, sides.preconditions.hot)];
    const branches = tiers?.map((input) => ({ input, outputs: [column] }));
    const rows: Plan = branches ? { kind: "set", operator: "UNION ALL", branches, columns: [column] } : plan;
    return this.whole(shape(rows), new Set([column])).request;
  }

  /** Each way to have the shape of a part's rows. The part is split by its tiers, or its hot rows are sent along. */
  offers(part: Plan, shape: Shape, needed: Columns, hotShape = shape): (Offer | Refusal)[] {
    const { inBuckets } = this.site;
    const unplaced = shape(part);
    const sides =
      inBuckets || readsHybrid(part) ? new Splitter(this.site, this.sender, presentIn(part)).sides(part) : undefined;
    const offers: (Offer | Refusal)[] = [];
    if (sides && (sides.hot || inBuckets)) {
      const split = attempt((): Offer => {
        // The hot side, and each bucket of the cold side, would make a pick of its own.
        if (!isRepeatable(part)) refuse({ kind: "unrepeatable", what: "a subquery" });
        const { request, verdicts } = this.offer(shape(sides.cold), unplaced, needed, sides.preconditions.cold);
        const { hot: preconditions, cold } = sides.preconditions;
        const plan = sides.hot && hotShape(sides.hot);
        const skips = preconditions.length + cold.length > 0 ? [applied("branch pruning when the statement runs")] : [];
        const offer = { request, verdicts: [...verdicts, ...skips] };
        if (plan && readsCold(plan)) return { ...offer, hotSide: { plan, preconditions } };
        return { ...offer, request: { ...request, hot: plan && onlyIf(plan, preconditions) } };
      });
      offers.push(split);
      // Hot rows that need no cold row, or join none, are best left where they are. And a statement that may need no cold row must be
      // able to do without the connector.
      if (
        !(split instanceof Refusal) &&
        (!split.hotSide || joinsAlignedTiers(part) || sides.preconditions.cold.length > 0)
      )
        return offers;
    }
    return inBuckets ? offers : [...offers, attempt(() => this.whole(unplaced, needed))];
  }

  private offer(plan: Plan, unplaced: Plan, needed: Columns, preconditions: readonly Scalar[] = []): Offer {
    const columns = givenBy(plan, needed);
    checkReturnable(plan, columns);
    const verdicts: Verdict[] = [];
    const cold = this.sender.send(plan, new Set(columns), verdicts);
    const estimatedRows = Math.ceil(rowsOf(cold));
    const unsent = () => mapPlans({ input: plan, outputs: [] }, (node) => this.overPlainScans(node)).input;
    return { request: { kind: "request", columns, cold, unsent, unplaced, preconditions, estimatedRows }, verdicts };
  }

  /** A view gives the cold rows where no hot row can match, and those of a writable table. Elsewhere they take a request. */
  private overPlainScans(plan: Plan): Plan {
    const isSplit = (scan: Plan): scan is Scan =>
      scan.kind === "scan" && scan.table.kind === "cold" && !scan.table.assumption && !scan.table.of?.writable;
    const requested = (scan: Scan, conditions: readonly Scalar[]) =>
      this.offer(filter({ ...scan, joinFilters: [], divided: false }, conditions), scan, columnsOf(scan)).request;
    if (isSplit(plan)) return requested(plan, []);
    if (plan.kind !== "join") return plan;
    // A value of text may be what made the request too large.
    const isShort = (condition: Scalar) => {
      const sent = holdsSubquery(condition) ? undefined : this.sender.trial(condition);
      return (
        sent !== undefined &&
        !(sent instanceof Refusal) &&
        descendantsOf(sent).every(
          ({ kind, type }) => kind !== "sent" || /^(int|date|time)[^[]*$/.test(type?.name ?? ""),
        )
      );
    };
    const inputs = plan.inputs.map((input) => {
      const own = plan.conditions.filter((one) => readsOnly(one, columnsOf(input)));
      if (input.kind === "request" && isSplit(input.unplaced)) return requested(input.unplaced, own.filter(isShort));
      // postgres_fdw would send the long value along by itself.
      const isView = input.kind === "scan" && input.table.kind === "cold";
      return isView && !own.every(isShort) ? fenced(filter(input, own.filter(isShort))) : input;
    });
    return join(inputs, plan.conditions);
  }

  /** Refuses a request that the backend would not run whole. Otherwise says what the backend joins. */
  check({ cold, columns }: Request): Verdict[] {
    const query = { input: cold, outputs: columns };
    const plans = plansInStatement(query);
    const scans = plans.filter((plan) => plan.kind === "scan");
    if (scans.length > 1 && !this.site.switches.join_pushdown) refuse(switchedOff("join_pushdown"));
    const moved = plans.filter((plan) => plan.kind === "moved");
    checkMovedValues(moved);
    new Translator(this.site).check(query);
    const names = new Set([
      ...scans.map(({ alias }) => alias),
      ...moved.flatMap(({ columns: [first] }) => first?.origin?.alias ?? []),
    ]);
    return names.size > 1 ? [applied(`join pushdown of ${[...names].join(", ")}`)] : [];
  }
}
