// The ways to cut a tree of joins into a part for the backend, and a rest that PostgreSQL joins to that part's rows.
import { Translator } from "../emit/backend/selects.ts";
import { describeScalar } from "../emit/describe.ts";
import { call, filter, isCall, join } from "../plan/build.ts";
import {
  type Columns,
  columnsIn,
  columnsInAll,
  columnsOf,
  isSubset,
  NO_COLUMNS,
  outerColumnsOf,
  overlap,
  readsOnly,
  rememberedByColumns,
  standsAlone,
  unionOf,
  usedBy,
} from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Join, OuterJoin, Plan, Scalar } from "../plan/nodes.ts";
import {
  anywhere,
  holdsDeferred,
  holdsSubquery,
  isValue,
  isVolatile,
  readsCold,
  readsHostRows,
} from "../plan/properties.ts";
import { hybridOf } from "../plan/tables.ts";
import { descendantsOf, mapParts, remembered } from "../plan/traverse.ts";
import type { Reason } from "../reason.ts";
import { attempt, declined, Refusal, switchedOff, type Verdict } from "../verdict.ts";
import { backendCostOf } from "./costs.ts";
import { withOwnConditions } from "./own-conditions.ts";
import { isPlainFilter } from "./plain-filters.ts";
import type { Sender } from "./sender.ts";
import type { Site } from "./site.ts";
import { heaviestFirst } from "./tiers.ts";

export interface Cut {
  readonly part: Plan;
  /** The part is all of the tree. */
  readonly isWhole: boolean;
  /** The part has all of the tree's relations, and some form of each of its conditions. */
  readonly isCovered: boolean;
  /** An outer join may fill the part's columns with nulls. */
  readonly isNullable: boolean;
  /** The columns that the rest uses. */
  readonly used: Columns;
  /** The tree, with something that gives the part's rows in its place. */
  rest(part: Plan): Plan;
  /** What the report says of the conditions and relations that are inside and outside the part. */
  verdicts(): Verdict[];
}

type Outcome = Pick<Verdict, "outcome" | "reason">;

/** With more relations than this, only some of the sizes of a part are tried. */
const FEW_RELATIONS = 8;

const holdsDateText = anywhere((part) => part.kind === "constant" && /\d{4}-\d\d-/.test(part.syntax.sval?.sval ?? ""));

const refused = (reason: Reason): Outcome => ({ outcome: "refused", reason });

const wholeCut = (part: Plan): Cut => ({
  part,
  isWhole: true,
  isCovered: true,
  isNullable: false,
  used: NO_COLUMNS,
  rest: (rows) => rows,
  verdicts: () => [],
});

export function nameOf(plan: Plan): string {
  const names = new Set([...columnsOf(plan)].flatMap(({ origin }) => origin?.alias ?? []));
  return plan.kind === "scan"
    ? plan.alias
    : plan.kind === "shared"
      ? plan.shared.name
      : [...names].join(", ") || "a subquery";
}

/** A subquery that the backend would have to run, and not one whose value is sent. */
const joinsSubquery = (condition: Scalar): boolean =>
  holdsSubquery(condition) && descendantsOf(condition).some((part) => part.kind === "subquery" && !isValue(part));

export class Cutter {
  constructor(
    private readonly site: Site,
    private readonly sender: Sender,
  ) {}

  /** The plan as the backend would have it, if the backend can work it out. */
  private readonly tried = remembered((plan: Plan) =>
    attempt(() => {
      const sent = this.sender.send(plan, columnsOf(plan));
      new Translator(this.site).check({ input: sent, outputs: [] });
      return sent;
    }),
  );

  /** The plans that give a tree's columns in the backend, for expressions on them to be tried on. */
  sources(plan: Plan): Plan[] {
    if (plan.kind === "join") return plan.inputs.flatMap((input) => this.sources(input));
    if (plan.kind === "outerJoin") return [plan.left, plan.right].flatMap((input) => this.sources(input));
    if (plan.kind === "scan") return [];
    const sent = readsCold(plan)
      ? this.tried(plan)
      : ({ kind: "moved", source: plan, columns: [...columnsOf(plan)] } as const);
    return sent instanceof Refusal ? [] : [sent];
  }

  /** `needed` are the columns that are used above the tree. */
  readonly cutsOf = rememberedByColumns((plan, needed): Cut[] => this.find(plan, needed));

  private find(plan: Plan, needed: Columns): Cut[] {
    if (plan.kind === "join") return this.ofJoin(plan, needed);
    const whole = standsAlone(plan) ? [wholeCut(plan)] : [];
    const isAllCold = whole.length > 0 && !readsHostRows(plan);
    if (plan.kind !== "outerJoin" || (isAllCold && !(this.tried(plan) instanceof Refusal))) return whole;
    return [...whole, ...this.within(plan, heaviestFirst([plan.left, plan.right])[0], needed)];
  }

  /** The cuts that lie within one input of a join. */
  private within(plan: Join | OuterJoin, input: Plan | undefined, needed: Columns): Cut[] {
    if (!input || plan.conditions.some(isVolatile)) return [];
    const isFilled = plan.kind === "outerJoin" && (plan.join === "full" || input === plan.right);
    return this.cutsOf(input, unionOf([needed, usedBy(plan)])).map((cut) => ({
      ...cut,
      isWhole: false,
      isCovered: false,
      isNullable: cut.isNullable || isFilled,
      used: unionOf([cut.used, usedBy(plan)]),
      rest: (rows) => mapParts(plan, (one) => (one === input ? cut.rest(rows) : one)),
    }));
  }

  private outcomeOf(condition: Scalar, plan: Join, translator: Translator, sources: readonly Plan[]): Outcome {
    if (isVolatile(condition)) return refused({ kind: "volatile", what: "a function in it" });
    if (holdsDeferred(condition)) return refused({ kind: "deferred" });
    // PostgreSQL applies a relation's own conditions before it moves the rows, whatever they are.
    const goesAlong =
      !readsCold(condition) && plan.inputs.some((input) => !readsCold(input) && readsOnly(condition, columnsOf(input)));
    if (goesAlong) return { outcome: "exact" };
    if (!this.site.switches.filter_pushdown && !isPlainFilter(condition))
      return refused(switchedOff("filter_pushdown"));
    const sent = this.sender.trial(condition);
    if (sent instanceof Refusal) return refused(sent.reason);
    const verdict = translator.verdictOn(sources, sent);
    // The connector gets a superset's whole text, and would read a cursor's times in the zone of its first FETCH.
    const isMisread = verdict.outcome === "superset" && this.site.locale.cursorSettings && holdsDateText(sent);
    return isMisread ? { ...verdict, outcome: "refused" } : verdict;
  }

  /** What it costs to have each input in the backend, or why it cannot be had there. */
  private entryCosts(plan: Join, needed: Columns): Map<Plan, number | Refusal> {
    return new Map(
      plan.inputs.map((input) => {
        const cost = attempt(() => {
          if (!standsAlone(input))
            return new Refusal({ kind: "unsupported", what: "a subquery that uses another relation's columns" });
          const sent = readsCold(input) && input.kind !== "scan" ? this.tried(input) : undefined;
          if (sent instanceof Refusal) return sent;
          if (!readsHostRows(input)) return 0;
          const own = plan.conditions.filter(
            (one) => readsOnly(one, columnsOf(input)) && !readsCold(one) && !joinsSubquery(one),
          );
          const others = columnsInAll(plan.conditions.filter((one) => !own.includes(one) || holdsDeferred(one)));
          const alone = withOwnConditions(
            input,
            own.filter((one) => !isVolatile(one) && !holdsDeferred(one)),
          );
          const cost = backendCostOf(sent ?? this.sender.send(alone, unionOf([needed, others])));
          return readsCold(input) ? cost / 2 : cost;
        });
        return [input, cost];
      }),
    );
  }

  private ofJoin(plan: Join, needed: Columns): Cut[] {
    const [heaviest] = heaviestFirst(plan.inputs);
    if (!heaviest) return [];
    const costs = this.entryCosts(plan, needed);
    // The anchor's hot rows need not move.
    const canAnchor = (input: Plan) =>
      !(costs.get(input) instanceof Refusal) ||
      input.kind === "scan" ||
      (standsAlone(input) && readsHostRows(input) && input.kind !== "aggregate");
    const deeper =
      heaviest.kind === "outerJoin" && (readsHostRows(heaviest) || costs.get(heaviest) instanceof Refusal)
        ? this.within(plan, heaviest, needed).filter(({ part }) => part !== heaviest)
        : [];
    const anchor = heaviestFirst(plan.inputs).find(canAnchor);
    if (!anchor) return deeper;

    const members = plan.inputs.filter((input) => input === anchor || typeof costs.get(input) === "number");
    const available = unionOf(members.map(columnsOf));
    const [translator, sources] = [new Translator(this.site), members.flatMap((input) => this.sources(input))];
    const outcomes = new Map(
      plan.conditions
        .filter((condition) => isSubset(columnsIn(condition), available))
        .map((condition) => [condition, this.outcomeOf(condition, plan, translator, sources)]),
    );
    const links = [...outcomes].flatMap(([condition, { outcome }]) =>
      outcome === "refused" ? [] : [columnsIn(condition)],
    );
    const order = joinOrder(anchor, members, links, (input) => costs.get(input) as number);
    const isAllCold = order.every((input) => !readsHostRows(input));
    // Costs know nothing of a stored join, so its tables are kept together for the connector to find it.
    const stored = this.site.switches.materialized_join
      ? order.filter((input) => areStoredTogether(anchor, input))
      : [];
    const subsets = isAllCold
      ? [order]
      : subsetsOf(order, links).filter((some) => stored.every((one) => some.includes(one)));
    const mayLeaveSubqueries = [...outcomes.keys()].some((one) => joinsSubquery(one) && readsHostRows(one));
    const cuts = (mayLeaveSubqueries ? [true, false] : [true]).flatMap((withSubqueries) =>
      subsets.map((inside) => cutAround(plan, inside, outcomes, costs, withSubqueries)),
    );
    return [...cuts, ...deeper];
  }
}

const ties = (links: readonly Columns[], joined: Columns, input: Plan): boolean =>
  links.some((link) => overlap(link, joined) && overlap(link, columnsOf(input)));

function areStoredTogether(a: Plan, b: Plan): boolean {
  const [one, other] = [a, b].map((plan) => (plan.kind === "scan" ? hybridOf(plan.table) : undefined));
  return other !== undefined && one?.storedWith?.includes(other.facts.version) === true;
}

/** A single row, as of an aggregate, is joined to anything at no cost. */
const isOneRow = (plan: Plan): boolean => plan.kind === "aggregate" && plan.keys.length === 0 && !plan.sets;

/** The anchor, and then the inputs that conditions tie to it, each time the cheapest next. */
function joinOrder(
  anchor: Plan,
  inputs: readonly Plan[],
  links: readonly Columns[],
  costOf: (input: Plan) => number,
): Plan[] {
  const order = [anchor];
  const joined = new Set(columnsOf(anchor));
  const waiting = inputs.filter((input) => input !== anchor).sort((a, b) => costOf(a) - costOf(b));
  for (;;) {
    const at = waiting.findIndex((input) => ties(links, joined, input) || isOneRow(input));
    const [next] = at < 0 ? [] : waiting.splice(at, 1);
    if (!next) return order;
    order.push(next);
    for (const column of columnsOf(next)) joined.add(column);
  }
}

/** Each start of the order, and all of it but for one input and those that hang on that one. */
function subsetsOf(order: readonly Plan[], links: readonly Columns[]): Plan[][] {
  const [anchor, ...others] = order;
  const isTried = (size: number) =>
    order.length <= FEW_RELATIONS || size === order.length || Number.isInteger(Math.log2(size));
  const starts = order.map((_, index) => order.slice(0, order.length - index)).filter(({ length }) => isTried(length));
  if (!anchor || order.length > FEW_RELATIONS) return starts;
  const without = others.slice(0, -1).map((dropped) =>
    joinOrder(
      anchor,
      order.filter((input) => input !== dropped),
      links,
      (input) => order.indexOf(input),
    ),
  );
  const signature = (inputs: readonly Plan[]) => order.map((input) => Number(inputs.includes(input))).join("");
  return [...new Map([...starts, ...without].map((inputs) => [signature(inputs), inputs])).values()];
}

function cutAround(
  plan: Join,
  chosen: readonly Plan[],
  outcomes: ReadonlyMap<Scalar, Outcome>,
  costs: ReadonlyMap<Plan, number | Refusal>,
  withSubqueries: boolean,
): Cut {
  const [inside, outside] = [
    plan.inputs.filter((input) => chosen.includes(input)),
    plan.inputs.filter((input) => !chosen.includes(input)),
  ];
  const columns = unionOf(inside.map(columnsOf));
  const within = [...outcomes].filter(
    ([condition]) =>
      isSubset(columnsIn(condition), columns) &&
      (withSubqueries || !joinsSubquery(condition) || !readsHostRows(condition)),
  );
  const exact = new Set(within.flatMap(([condition, { outcome }]) => (outcome === "exact" ? [condition] : [])));
  const supersets = within.flatMap(([condition, { outcome }]) =>
    outcome === "superset" ? [call("superset", "", [condition])] : [],
  );
  const kept = plan.conditions.filter((condition) => !exact.has(condition) && !isCall(condition, "superset"));
  const verdicts = () => {
    const causes = outside.map((input) => costs.get(input));
    const reason = causes.find((cause) => cause instanceof Refusal)?.reason ?? {
      kind: "costsMore",
      what: "joining it in the backend",
    };
    // A plain equality is how the join is made, and the verdict on the join speaks for it.
    const across = plan.conditions.filter(
      (one) => overlap(columnsIn(one), columns) && !isSubset(columnsIn(one), columns) && !equalColumns(one),
    );
    return [
      ...across.map((one) => ({
        subject: describeScalar(one),
        ...refused({ kind: "staysInDatabase", what: "its join" }),
      })),
      ...within
        .filter(([one]) => !isCall(one, "superset"))
        .map(([condition, outcome]) => ({ subject: describeScalar(condition), ...outcome })),
      ...(outside.length > 0 ? [declined(`join pushdown of ${outside.map(nameOf).join(", ")}`, reason)] : []),
    ];
  };
  return {
    part: join(inside, [...exact, ...supersets]),
    isWhole: outside.length === 0 && kept.length === 0,
    isCovered: outside.length === 0 && kept.length === supersets.length,
    isNullable: false,
    used: unionOf([columnsInAll(kept), ...outside.map(outerColumnsOf)]),
    rest: (rows) =>
      outside.length > 0 ? { kind: "join", inputs: [rows, ...outside], conditions: kept } : filter(rows, kept),
    verdicts,
  };
}
