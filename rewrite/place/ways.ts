// The ways in which the backend could work out a node, or a part of it.
import { Translator } from "../emit/backend/selects.ts";
import { type Columns, columnsOf, givenBy, keyOf, standsAlone, unionOf, usedBy } from "../plan/columns.ts";
import type { Aggregate, Plan, Scalar, Sort } from "../plan/nodes.ts";
import { isVolatile } from "../plan/properties.ts";
import { mapMeasure, remembered } from "../plan/traverse.ts";
import { equalMeansSame } from "../plan/types.ts";
import type { Reason } from "../reason.ts";
import { attempt, Refusal, refuse, switchedOff } from "../verdict.ts";
import { type Cut, Cutter } from "./cuts.ts";
import { rowsOf } from "./estimates.ts";
import { type Abilities, PartialGroups } from "./partial-groups.ts";
import type { Offer, Requests, Shape } from "./requests.ts";
import { type Sender, switchOf } from "./sender.ts";
import type { Site } from "./site.ts";
import { joinsAlignedTiers } from "./tiers.ts";
import { firstRows, looseFirstRows, sortsExactly } from "./top-n.ts";

/** Grouping must leave at most this share of the rows, unless few are left anyway. */
const MOST_LEFT = 0.9;
const FEW_ROWS = 10_000;

export interface Way {
  readonly offer: Offer;
  readonly cut?: Cut;
  /** For a grouping whose rows come back as they are: why. */
  readonly ungrouped?: Reason;
  /** The node's plan around the request. Inputs that stay outside the request are not placed yet. */
  around(request: Plan): Plan;
}

const same: Shape = (rows) => rows;

export class Ways {
  private readonly cutter: Cutter;

  constructor(
    private readonly site: Site,
    private readonly sender: Sender,
    private readonly requests: Requests,
  ) {
    this.cutter = new Cutter(site, sender);
  }

  /** For a node that is no tree of joins, and so is not among its own cuts. */
  whole(plan: Plan, needed: Columns): (Way | Refusal)[] {
    const isOwnRequest = plan.kind === "aggregate" || plan.kind === "window" || plan.kind === "project";
    if (!isOwnRequest || !standsAlone(plan) || this.site.inBuckets || joinsAlignedTiers(plan)) return [];
    const offer = attempt(() => this.requests.whole(plan, needed));
    return [offer instanceof Refusal ? offer : { offer, around: same }];
  }

  inParts(plan: Plan, needed: Columns): (Way | Refusal)[] {
    const ways = attempt(() => {
      if (plan.kind === "aggregate")
        return this.grouped(plan, (groups, input) => groups?.finish(input) ?? { ...plan, input });
      if (plan.kind === "sort") return plan.limit || plan.distinctOn ? this.limited(plan, needed) : [];
      if (plan.kind === "window" || plan.kind === "project") return [];
      return this.cutter
        .cutsOf(plan, needed)
        .flatMap((cut) => this.through(cut, same, unionOf([needed, cut.used]), cut.rest));
    });
    return ways instanceof Refusal ? [ways] : ways;
  }

  /** For a tree of joins whose repeated rows do not matter. */
  withoutRepeats(input: Plan, needed: Columns): (Way | Refusal)[] {
    const keys = givenBy(input, needed).map((column) => ({ column, value: column }));
    const isTree = ["join", "outerJoin", "scan", "set"].includes(input.kind);
    if (!isTree || !keys.every(({ column }) => equalMeansSame(column.type))) return [];
    const ways = attempt(() => this.grouped({ kind: "aggregate", input, keys, measures: [] }, (_, rest) => rest));
    return ways instanceof Refusal ? [] : ways;
  }

  private through(cut: Cut, shape: Shape, needed: Columns, around: Shape, ungrouped?: Reason): (Way | Refusal)[] {
    return this.requests
      .offers(cut.part, shape, needed)
      .map((offer) => (offer instanceof Refusal ? offer : { offer, cut, around, ungrouped }));
  }

  private abilitiesOver(tree: Plan): Abilities {
    const [translator, sources] = [new Translator(this.site), this.cutter.sources(tree)];
    const sent = (value: Scalar) => {
      const trial = this.sender.trial(value);
      if (trial instanceof Refusal) throw trial;
      return trial;
    };
    const measures = new Map<string, boolean>();
    return {
      value: remembered((value: Scalar) => attempt(() => translator.computes(sources, sent(value))) === true),
      measure(measure) {
        const key = `${measure.name} ${measure.args.map(keyOf)} ${measure.filter && keyOf(measure.filter)}`;
        measures.set(
          key,
          measures.get(key) ?? attempt(() => translator.computes(sources, mapMeasure(measure, sent))) === true,
        );
        return measures.get(key) ?? false;
      },
    };
  }

  private grouped(
    aggregate: Aggregate,
    finish: (groups: PartialGroups | undefined, rest: Plan) => Plan,
  ): (Way | Refusal)[] {
    const rule = switchOf(aggregate);
    if (!this.site.switches[rule]) refuse(switchedOff(rule));
    if (isVolatile(aggregate)) refuse({ kind: "volatile", what: "a function that must see every row" });
    const abilities = this.abilitiesOver(aggregate.input);
    return this.cutter.cutsOf(aggregate.input, usedBy(aggregate)).flatMap((cut) => {
      const ways = attempt(() => {
        const groups = new PartialGroups(aggregate, cut, abilities);
        const shaped = groups.shape(cut.part);
        const [rows, of] = [Math.round(rowsOf(shaped)), Math.round(rowsOf(cut.part))];
        if (rows > Math.max(of * MOST_LEFT, FEW_ROWS)) refuse({ kind: "notWorthIt", rows, of });
        return this.through(cut, groups.shape, columnsOf(shaped), (request) => finish(groups, cut.rest(request)));
      });
      if (!(ways instanceof Refusal)) return ways;
      const needed = unionOf([usedBy(aggregate), cut.used]);
      return this.through(cut, same, needed, (request) => finish(undefined, cut.rest(request)), ways.reason);
    });
  }

  private limited(sort: Sort, needed: Columns): (Way | Refusal)[] {
    const [exact, below] = [firstRows(sort), unionOf([needed, usedBy(sort)])];
    const cut = this.cutter.cutsOf(sort.input, below).find(({ isCovered }) => isCovered);
    const loose = cut?.isWhole && sortsExactly(this.site, sort) ? undefined : looseFirstRows(this.site, sort);
    const shapes = [...(loose ? [loose] : []), ...(cut?.isWhole ? [exact] : [])];
    if (!cut || shapes.length === 0) refuse({ kind: "staysInDatabase", what: "a join or a condition below it" });
    const around = (rows: Plan): Plan => ({ ...sort, input: cut.rest(rows) });
    return shapes
      .flatMap((shape) => this.requests.offers(cut.part, shape, unionOf([below, cut.used]), cut.isWhole ? exact : same))
      .map((offer) => (offer instanceof Refusal ? offer : { offer, cut, around }));
  }
}
