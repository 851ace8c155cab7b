// An application mostly asks for recent rows. So each part of a statement that reads a table with reclaimed rows becomes
// an attempt on the rows that PostgreSQL has kept, with the usual rewrite of that part behind it, as lazy rows.
import { hasFirstOfEach } from "../optimize/number-first-rows.ts";
import { rowsOf } from "../place/estimates.ts";
import type { Site } from "../place/site.ts";
import { firstRows } from "../place/top-n.ts";
import { filter, integer, integerOf, test } from "../plan/build.ts";
import {
  type Columns,
  columnsInAll,
  columnsOf,
  definedBy,
  givenBy,
  outerColumnsOf,
  overlap,
  standsAlone,
  unionOf,
  usedBy,
} from "../plan/columns.ts";
import { givesSet } from "../plan/may-fail.ts";
import type { Aggregate, Join, Plan, Query, Scalar, Scan, Sort, Subquery } from "../plan/nodes.ts";
import { anywhere, holdsDeferred, holdsPartial, isScalar, isVolatile, readsCold } from "../plan/properties.ts";
import { hybridOf } from "../plan/tables.ts";
import { inputsOf, mapOperands, mapParts, mapPlans, plansIn } from "../plan/traverse.ts";
import { required } from "../postgres/syntax.ts";
import { attempt, Refusal, refuse } from "../verdict.ts";
import { type Attempt, leadOf, unlessFilled, unlessReached } from "./attempt.ts";
import { type KeyLookup, keyLookupOf } from "./keys.ts";
import { canBeLazy, lazyRows, readsRecursion, type WriteCold } from "./lazy-rows.ts";
import { withLateralPartners } from "./partners.ts";
import { isReclaimed, keptRows, Reach } from "./reach.ts";
import { FEW_FOUND_ROWS, isQuickInHeap, missedShare, readsFewRows, rowsTested } from "./sizes.ts";

/** A subquery that could be joined instead may be expected to send this many requests. */
const MOST_MISSES = 5;
/** The rows that a page is taken to have. */
const USUAL_PAGE = 20;

const giveUp = (): never => refuse({ kind: "staysInDatabase", what: "a part that always reads cold rows" });

const isLimit = (plan: Plan): boolean => plan.kind === "sort" && plan.limit !== undefined;

const allPlans = (input: Plan): Plan[] => plansIn({ input, outputs: [] });

/** The greatest value of a column is that of the first row in descending order. */
function overLastRow(plan: Plan): Aggregate | undefined {
  if (plan.kind !== "aggregate" || plan.keys.length > 0 || plan.sets) return undefined;
  const [value] = plan.measures[0]?.args ?? [];
  if (!value || !plan.measures.every(({ name, args, filter }) => name === "max" && !filter && args[0] === value))
    return undefined;
  const input = filter(plan.input, [test("IS NOT NULL", value)]);
  const last: Sort = { kind: "sort", input, keys: [{ value, descending: true, nullsFirst: true }], limit: integer(1) };
  return leadOf(last) && { ...plan, input: last };
}

const holdsSet = anywhere((part) => isScalar(part) && givesSet(part));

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
  constructor(
    private readonly site: Site,
    private readonly write: WriteCold,
  ) {}

  query({ input, outputs }: Query, use: Omit<Use, "needed">): Query {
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
    const last = overLastRow(plan);
    const hasKey = inputChain(plan).some((part) => this.keysOf(part).size > 0);
    return (!last && !hasKey && this.attempted(plan, use)) || this.inParts(last ?? plan, use);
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
    const needsRow = overLastRow(plan) || (!isPage && hasFirstOfEach(plan));
    const oneRowOf = isTest ? plan : needsRow && inputsOf(plan)[0];
    const share = oneRowOf ? missedShare(oneRowOf) : isPage || isLimit(plan) ? 0 : 1;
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

  /** For each table in the node: a test that is true if its conditions may reach reclaimed rows, where there is one. */
  private reachesIn(plan: Plan, lead: Scan | undefined): Map<Plan, Scalar> {
    const plans = allPlans(plan);
    const inner = unionOf(plans.map(definedBy));
    const reaches = new Map<Plan, Scalar>();
    const own = new Set(inputChain(plan));
    // An inner limit has an attempt of its own, and so has a subquery that stands alone, which runs only once.
    const limited = new Set(plans.slice(1).filter(isLimit).flatMap(allPlans));
    for (const reader of plans) {
      if (reader.kind !== "join" || limited.has(reader) || (!own.has(reader) && standsAlone(reader))) continue;
      for (const scan of reader.inputs.filter(isReclaimed)) {
        const reach = new Reach(this.site, scan, inner).test(reader.conditions);
        const isSafe = reach && (own.has(reader) || !holdsPartial(reach));
        if (isSafe && (scan === lead || isQuickInHeap(scan, reader))) reaches.set(scan, reach);
      }
    }
    return reaches;
  }

  /** The node as one attempt, unless that has no chance. */
  private attempted(plan: Plan, use: Use): Plan | undefined {
    const sort = plan.kind === "sort" ? plan : undefined;
    const isBounded = sort || (plan.kind === "aggregate" && plan.keys.length === 0);
    if ((use.isJoined && !isBounded) || (sort && (!this.site.switches.top_n || holdsSet(sort)))) return undefined;
    const node = sort ? attempt(() => firstRows(sort)(sort.input)) : plan;
    const columns = givenBy(plan, sort ? unionOf([use.needed, usedBy(sort)]) : use.needed);
    if (node instanceof Refusal || !canBeLazy(node, columns)) return undefined;
    const lead = sort && leadOf(sort);
    const reaches = this.reachesIn(node, lead?.scan);
    if (!lead && reaches.size === 0) return undefined;

    const isKept = (scan: Scan) => scan === lead?.scan || reaches.has(scan);
    const { input: kept } = mapPlans({ input: node, outputs: [] }, (part) =>
      part.kind === "scan" && isKept(part) ? keptRows(part) : part,
    );
    const isPage = use.isPage || (lead && readsFewRows(node as Sort, lead.scan));
    const made: Attempt = {
      columns,
      hot: readsCold(kept) ? this.inParts(kept, { runs: use.runs, needed: new Set(columns), isPage }) : kept,
      whole: lazyRows(node, columns, this.write),
      reaches: [...reaches].flatMap(([scan, reach]) => (scan === lead?.scan ? [] : [reach])),
    };
    const rows = lead
      ? unlessFilled(made, required((node as Sort).limit), lead, reaches.get(lead.scan))
      : unlessReached(made);
    return sort && (sort.keys.length > 0 || sort.offset) ? { ...sort, input: rows } : rows;
  }
}

/** The node and its inputs, short of an inner limit, which has an attempt of its own. */
const inputChain = (plan: Plan): Plan[] => [
  plan,
  ...inputsOf(plan).flatMap((input) => (isLimit(input) ? [] : inputChain(input))),
];

const isUnsuited = anywhere(
  (part) => part.kind === "shared" || (isScalar(part) && (isVolatile(part) || holdsDeferred(part))),
);

const holdsReclaimed = anywhere((part) => !isScalar(part) && isReclaimed(part));

export const readsReclaimed = ({ input, outputs }: Query): boolean => [input, ...outputs].some(holdsReclaimed);

/** The statement with cold rows read only lazily. Undefined where some part of it always needs them. */
export function hotFirst(statement: Query, site: Site, write: WriteCold): Query | undefined {
  const parts = [statement.input, ...statement.outputs];
  // Lazy rows are parsed when they are read. By then a cursor's session may have another time zone or search path.
  if (site.inBuckets || site.locale.cursorSettings || !site.switches.branch_pruning || parts.some(isUnsuited))
    return undefined;
  // Each step of a recursion looks up the partners of the last step's rows.
  const use = { runs: 1, isPage: parts.some(readsRecursion) };
  // Planning the lazy rows is most of the work, so a first pass leaves that out.
  const trial = attempt(() => new HotFirst(site, () => "SELECT").query(statement, use));
  return trial instanceof Refusal ? undefined : new HotFirst(site, write).query(statement, use);
}
