// An application mostly asks for recent rows. So each part of a statement that reads a table with reclaimed rows becomes
// an attempt on the rows that PostgreSQL has kept, with the usual rewrite of that part behind it, as lazy rows.

import { hasFirstOfEach } from "../optimize/number-first-rows.ts";
import { holdsSet, limitedBy, withEarlyLimit, withLimitedBranches } from "../place/early-limits.ts";
import { rowsOf } from "../place/estimates.ts";
import type { Site } from "../place/site.ts";
import { firstRows } from "../place/top-n.ts";
import { filter, integer, integerOf } from "../plan/build.ts";
import {
  type Columns,
  columnsInAll,
  columnsOf,
  givenBy,
  outerColumnsOf,
  overlap,
  standsAlone,
  unionOf,
  usedBy,
} from "../plan/columns.ts";
import type { Join, Plan, PlanColumn, Query, Scalar, Scan, Sort, Subquery } from "../plan/nodes.ts";
import { anywhere, isScalar, isVolatile, readsCold } from "../plan/properties.ts";
import { hybridOf } from "../plan/tables.ts";
import { everywhere, inputsOf, mapOperands, mapParts, mapStatement, plansIn, scalarsOf } from "../plan/traverse.ts";
import { required } from "../postgres/syntax.ts";
import { attempt, Refusal, refuse } from "../verdict.ts";
import { type Attempt, leadOf, overLastRow, unlessFilled, unlessReached } from "./attempt.ts";
import { reachesIn } from "./kept-scans.ts";
import { type KeyLookup, keyLookupOf } from "./keys.ts";
import { canBeLazy, lazyRows, readsRecursion, type WriteCold } from "./lazy-rows.ts";
import { withLeadBound } from "./lead-bound.ts";
import { isShortLimit, withPagesFirst } from "./pages.ts";
import { withLateralPartners } from "./partners.ts";
import { isReclaimed, keptRows, Reach } from "./reach.ts";
import { FEW_FOUND_ROWS, missedShare, pageRows, readsFewRows, rowsTested, USUAL_PAGE } from "./sizes.ts";
import { isLimit } from "./sources.ts";

/** A subquery that could be joined instead may be expected to send this many requests. */
const MOST_MISSES = 5;

const giveUp = (): never => refuse({ kind: "staysInDatabase", what: "a part that always reads cold rows" });

const limitsReclaimed = (plan: Plan): boolean => isLimit(plan) && inputsOf(plan).flatMap(inputsOf).some(isReclaimed);

/** How a node is used. */
interface Use {
  readonly needed: Columns;
  /** How often it is expected to run. */
  readonly runs: number;
  /** PostgreSQL expects one lazy row, and would join many of them in a nested loop. */
  readonly isJoined?: boolean;
  /** Few of its rows are needed, and those are most likely hot, as their partners in other tables then are. */
  readonly isPage?: boolean;
}

class HotFirst {
  /** The rows of each WITH query that is a page, by its name. */
  private readonly keptPages = new Map<string, number>();

  constructor(
    private readonly site: Site,
    private readonly write: WriteCold,
  ) {}

  statement(given: Query, use: Omit<Use, "needed">): Query {
    const withPages = mapStatement(given, (query, shared) => {
      const { input } = query;
      if (!shared || !isShortLimit(input) || integerOf(input.limit) === undefined) return query;
      this.keptPages.set(shared.name, pageRows(input));
      return this.page(query);
    });
    return this.query(withPages, use);
  }

  /** A page's rows are few, so they can be read lazily even where they cannot be hot. */
  private page(query: Query): Query {
    const hot = attempt(() => this.query(query, { runs: 1 }));
    if (!(hot instanceof Refusal)) return hot;
    const columns = query.outputs.filter((output) => output.kind === "column");
    const isPlain = columns.length === query.outputs.length && canBeLazy(query.input, columns);
    return isPlain ? this.lazily(query.input, columns) : giveUp();
  }

  private query({ input, outputs }: Query, use: Omit<Use, "needed">): Query {
    const forEachRow = () => ({ ...use, runs: use.runs * rowsOf(input) });
    return {
      input: this.plan(input, { ...use, needed: columnsInAll(outputs) }),
      outputs: outputs.map((output) => this.scalar(output, forEachRow)),
    };
  }

  /** The node with no cold row read but lazily. */
  private plan(plan: Plan, use: Use): Plan {
    if (!readsCold(plan)) return plan;
    if (plan.kind === "scan") return this.copiedRows(plan, use);
    if (plan.kind === "shared") return giveUp();
    const last = overLastRow(plan);
    if (last) return this.inParts(last, use);
    if (!inputChain(plan).some((part) => this.keysOf(part).size > 0))
      return (
        this.paged(plan, use) ??
        this.attempted(plan, use) ??
        this.bounded(plan, use) ??
        this.inParts(limitedBy(withLimitedBranches, plan, this.site), use)
      );
    // Looked up one by one, several tables would each take a request for a reclaimed row.
    const hasPartners = plansIn({ input: plan, outputs: [] }).filter(isReclaimed).length > 1;
    return (hasPartners && (this.attempted(plan, use, "whole") ?? this.paged(plan, use))) || this.inParts(plan, use);
  }

  private copiedRows(scan: Scan, { isPage }: Use): Scan {
    const { writable, hot } = hybridOf(scan.table) ?? {};
    if (!hot || writable?.reclaimedRows !== 0 || (!isPage && rowsOf(scan) > FEW_FOUND_ROWS)) return giveUp();
    return { ...scan, table: { ...hot, name: writable.rowsView, facts: { ...hot.facts, rows: rowsOf(scan) } } };
  }

  private inParts(given: Plan, use: Use): Plan {
    const keys = this.keysOf(given);
    const isPage = use.isPage || [...keys.values()].some(({ count }) => integerOf(count) === 1);
    const needed = unionOf([use.needed, usedBy(given)]);
    const keyed = given.kind === "join" ? this.withKeyLookups(given, keys, { ...use, needed }) : given;
    const plan = isPage ? withLateralPartners(keyed) : keyed;
    const isJoined = inputsOf(plan).length > 1 && plan.kind !== "set" ? true : use.isJoined;
    const forEachRow = () => ({ isPage, runs: use.runs * rowsTested(given) });
    const inInput = (input: Plan) => {
      const isLateral = inputsOf(plan).some((other) => overlap(outerColumnsOf(input), columnsOf(other)));
      return this.plan(
        input,
        isLateral ? { ...this.rerun(input, forEachRow()), needed } : { ...use, needed, isJoined, isPage },
      );
    };
    return mapParts(plan, inInput, (value) => this.scalar(value, forEachRow));
  }

  private scalar(value: Scalar, use: () => Omit<Use, "needed">): Scalar {
    if (!readsCold(value)) return value;
    const inSubquery = ({ input, outputs }: Query) => {
      const isTest = (value as Subquery).form === "exists" && input.kind !== "sort";
      const rows: Plan = isTest ? { kind: "sort", input, keys: [], limit: integer(1) } : input;
      return this.query({ input: rows, outputs }, standsAlone(input) ? { runs: 1 } : this.rerun(input, use(), isTest));
    };
    return mapOperands(value, (operand) => this.scalar(operand, use), inSubquery);
  }

  /** A part that runs for each outer row sends a request for each miss, where the usual rewrite might send just one. */
  private rerun(plan: Plan, { runs, isPage }: Omit<Use, "needed">, isTest = false): Omit<Use, "needed"> {
    const needsRow = overLastRow(plan) || (!isPage && (hasFirstOfEach(plan) || limitsReclaimed(plan)));
    const oneRowOf = isTest ? plan : needsRow && inputsOf(plan)[0];
    // The partners of a page's rows are most likely recent too, where their keys can tell that.
    const isTold = isPage && reachesIn(this.site, plan).size > 0;
    const share = isTold ? 0 : oneRowOf ? missedShare(oneRowOf) : isPage || isLimit(plan) ? 0 : 1;
    const misses = (isPage ? Math.min(runs, USUAL_PAGE) : runs) * share;
    return readsCold(plan) && misses > MOST_MISSES ? giveUp() : { runs, isPage };
  }

  /** The tables of a join of which its conditions give a unique key. */
  private keysOf(plan: Plan): Map<Plan, KeyLookup> {
    const keys = new Map<Plan, KeyLookup>();
    if (plan.kind !== "join") return keys;
    for (const scan of plan.inputs.filter(isReclaimed)) {
      const key = keyLookupOf(scan, new Reach(this.site, scan, columnsOf(plan)), plan.conditions);
      if (key) keys.set(scan, key);
    }
    return keys;
  }

  private withKeyLookups(plan: Join, keys: ReadonlyMap<Plan, KeyLookup>, use: Use): Plan {
    const inputs = plan.inputs.map((scan) => {
      const key = keys.get(scan);
      if (!key) return scan;
      return (
        this.attempted({ kind: "sort", input: filter(scan, key.conditions), keys: [], limit: key.count }, use) ??
        giveUp()
      );
    });
    const used = [...keys.values()].flatMap(({ conditions }) => conditions);
    return { ...plan, inputs, conditions: plan.conditions.filter((one) => !used.includes(one)) };
  }

  /** What an attempt and the lazy rows behind it each work out, and what then gives the node's rows from theirs. */
  private alternativesOf(plan: Plan, use: Use) {
    const sort = plan.kind === "sort" ? plan : undefined;
    const isBounded = sort || (plan.kind === "aggregate" && plan.keys.length === 0);
    if ((use.isJoined && !isBounded) || (sort && (!this.site.switches.top_n || holdsSet(sort)))) return undefined;
    const node = sort ? attempt(() => firstRows(sort)(sort.input)) : plan;
    const columns = givenBy(plan, sort ? unionOf([use.needed, usedBy(sort)]) : use.needed);
    if (node instanceof Refusal || !canBeLazy(node, columns)) return undefined;
    const finish = (rows: Plan): Plan =>
      sort && (sort.keys.length > 0 || sort.offset) ? { ...sort, input: rows } : rows;
    return { node, columns, finish };
  }

  /** The node's rows, by the usual rewrite. */
  private lazily(node: Plan, columns: readonly PlanColumn[]): Query {
    const whole = lazyRows(node, columns, this.write);
    const bounded =
      node.kind === "sort" && !node.offset && !node.withTies && this.site.switches.top_n && withLeadBound(node);
    if (!bounded) return whole;
    const first: Plan = {
      kind: "set",
      operator: "UNION ALL",
      columns,
      branches: [lazyRows(bounded, columns, this.write)],
    };
    const input = unlessFilled({ columns, hot: first, whole, reaches: [] }, required(bounded.limit), { isAhead: [] });
    return { input, outputs: columns };
  }

  /** A page of a join that no hot rows can fill. */
  private bounded(plan: Plan, use: Use): Plan | undefined {
    const { node, columns = [], finish } = (isLimit(plan) && this.alternativesOf(plan, use)) || {};
    return node && withLeadBound(node) && finish?.(this.lazily(node, columns).input);
  }

  /** The node with its pages found first, if it has any that other tables are joined to. */
  private paged(plan: Plan, use: Use): Plan | undefined {
    if (!standsAlone(plan) || readsRecursion(plan)) return undefined;
    const read = (input: Sort, outputs: PlanColumn[]) => this.page({ input, outputs });
    const alternatives = this.alternativesOf(plan, use);
    const paged = withPagesFirst(
      this.site,
      limitedBy(withEarlyLimit, alternatives?.node ?? plan, this.site),
      this.keptPages,
      read,
      this.write,
    );
    if (!paged) return undefined;
    const reaches = paged.overruns;
    // Where this node cannot fall back on lazy rows, its input may be able to.
    const mayWait = inputsOf(plan).length === 1 && !isLimit(plan) && !scalarsOf(plan).some(readsCold);
    if (!alternatives && reaches.length > 0 && mayWait) return undefined;
    const needed = alternatives ? new Set(alternatives.columns) : use.needed;
    const hot = this.inParts(paged.plan, { ...use, needed, isPage: true });
    if (!alternatives) return hot;
    const { node, columns, finish } = alternatives;
    if (reaches.length === 0) return finish(hot);
    return finish(unlessReached({ columns, hot, whole: this.lazily(node, columns), reaches }));
  }

  /** The node as one attempt, unless that has no chance. A whole one leaves no table to attempts within it. */
  private attempted(plan: Plan, use: Use, extent?: "whole"): Plan | undefined {
    const { node, columns = [], finish } = this.alternativesOf(plan, use) ?? {};
    if (!node || !finish) return undefined;
    const lead = node.kind === "sort" ? leadOf(node) : undefined;
    const isPage = use.isPage || (lead && readsFewRows(node as Sort, lead.scan));
    // Within a page, testing all of a partner's keys would take longer than looking up those of the page's rows.
    const mayTest = (partner: Plan) => extent === "whole" || !(use.isPage || (isPage && partner === lead?.scan));
    const reaches = reachesIn(this.site, node, lead?.scan, mayTest);
    if (!lead && reaches.size === 0) return undefined;

    const isKept = (part: Plan): part is Scan => part === lead?.scan || reaches.has(part);
    const { input: kept } = everywhere((part) => (isKept(part) ? keptRows(part) : part))({ input: node, outputs: [] });
    if (extent === "whole" && readsCold(kept)) return undefined;
    const made: Attempt = {
      columns,
      hot: readsCold(kept) ? this.inParts(kept, { runs: use.runs, needed: new Set(columns), isPage }) : kept,
      whole: this.lazily(node, columns),
      reaches: [...reaches].flatMap(([scan, reach]) => (scan === lead?.scan ? [] : [reach])),
    };
    return finish(
      lead ? unlessFilled(made, required((node as Sort).limit), lead, reaches.get(lead.scan)) : unlessReached(made),
    );
  }
}

/** The node and its inputs, short of an inner limit, which has an attempt of its own. */
const inputChain = (plan: Plan): Plan[] => [
  plan,
  ...inputsOf(plan).flatMap((input) => (isLimit(input) ? [] : inputChain(input))),
];

const holdsReclaimed = anywhere((part) => !isScalar(part) && isReclaimed(part));

export const readsReclaimed = ({ input, outputs }: Query): boolean => [input, ...outputs].some(holdsReclaimed);

/** The statement with cold rows read only lazily. Undefined where some part of it always needs them. */
export function hotFirst(statement: Query, site: Site, write: WriteCold): Query | undefined {
  const parts = [statement.input, ...statement.outputs];
  // Lazy rows are parsed when they are read. By then a cursor's session may have another time zone or search path.
  if (site.inBuckets || site.locale.cursorSettings || !site.switches.branch_pruning || parts.some(isVolatile))
    return undefined;
  // Each step of a recursion looks up the partners of the last step's rows.
  const use = { runs: 1, isPage: parts.some(readsRecursion) };
  // Planning the lazy rows is most of the work, so a first pass leaves that out.
  const trial = attempt(() => new HotFirst(site, () => "SELECT").statement(statement, use));
  return trial instanceof Refusal ? undefined : new HotFirst(site, write).statement(statement, use);
}
