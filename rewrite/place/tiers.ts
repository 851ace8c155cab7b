// Splits a part of the plan in two by the tiers of one hybrid view. The two sides' rows together are the part's rows.
import { fenced, filter, operator } from "../plan/build.ts";
import { type Columns, columnsOf, readsOnly } from "../plan/columns.ts";
import { equalityClasses } from "../plan/equalities.ts";
import type { Join, Plan, Query, Scalar, Scan, SetOperation } from "../plan/nodes.ts";
import { anywhere, readsCold } from "../plan/properties.ts";
import { coldRowsOf } from "../plan/tables.ts";
import { inputsOf, mapParts, remembered } from "../plan/traverse.ts";
import { rowsOf } from "./estimates.ts";
import { hotSideConditions } from "./key-filters.ts";
import { withOwnConditions } from "./own-conditions.ts";
import { hotScanOf, type Sender } from "./sender.ts";
import type { Site } from "./site.ts";
import { coldValue, type Preconditions } from "./tier-pruning.ts";

export interface Sides {
  readonly cold: Plan;
  /** Absent where the view has no hot rows that matter. */
  readonly hot?: Plan | undefined;
  readonly preconditions: Preconditions;
}

export const readsHybrid = anywhere((part) => part.kind === "scan" && part.table.kind === "hybrid");

/** The rows of the largest offloaded table that a plan is built on. */
const coldWeight: (plan: Plan) => number = remembered((plan) => {
  if (plan.kind === "scan")
    return plan.table.kind === "cold" || plan.table.kind === "hybrid" ? plan.table.facts.rows + 1 : 0;
  return plan.kind === "shared" ? coldWeight(plan.shared.query.input) : Math.max(0, ...inputsOf(plan).map(coldWeight));
});

export const heaviestFirst = (plans: readonly Plan[]): Plan[] =>
  plans.filter(readsCold).sort((a, b) => coldWeight(b) - coldWeight(a));

/** PostgreSQL tests the conditions before it starts the rows' plan, or any parallel worker for it. */
export const onlyIf = (rows: Plan, conditions: readonly Scalar[]): Plan =>
  conditions.length > 0 ? filter(fenced(rows), conditions) : rows;

/**
 * For each hybrid view that is joined to the anchor on the key and boundary that both are split by: that its key is at most
 * the anchor's greatest cold one. That holds on the cold side wherever the boundaries are, and keeps the hot rows from moving.
 */
function partnerBounds(anchor: Plan, join: Join): Scalar[] {
  const keyOf = (input: Plan) => {
    if (input.kind !== "scan" || input.table.kind !== "hybrid") return undefined;
    const { table } = input;
    const column = [...columnsOf(input)].find(({ origin }) => origin?.stored === table.boundary?.column);
    return table.boundary && column && { table, column, key: table.boundary.column, below: table.boundary.below };
  };
  const own = keyOf(anchor);
  const equal = own && equalityClasses(join.conditions).get(own.column);
  if (!own || !equal) return [];
  const greatest = coldValue(own.table, `max_${own.key.field}`, own.column.type);
  return join.inputs
    .flatMap((input) => (input !== anchor && keyOf(input)) || [])
    .filter(
      ({ column, key, below }) => equal.includes(column) && key.declared === own.key.declared && below === own.below,
    )
    .map(({ column }) => operator("<=", column, greatest));
}

/** Two of the plan's hybrid views are split alike, so that no hot row of one joins a cold row of the other. */
export const joinsAlignedTiers = anywhere(
  (part) => part.kind === "join" && part.inputs.some((input) => partnerBounds(input, part).length > 0),
);

function hotRowsOf(scan: Scan, conditions: readonly Scalar[]): number {
  const own = conditions.filter((one) => readsOnly(one, columnsOf(scan)) && !readsCold(one));
  return rowsOf(withOwnConditions(hotScanOf(scan), own));
}

/** The input whose hot rows are best left where they are: the others' must move. */
function mostHot(inputs: readonly Plan[], { conditions }: Join): Plan | undefined {
  const hybrid = inputs.filter(readsHybrid);
  if (hybrid.length < 2 || !hybrid.every(({ kind }) => kind === "scan")) return hybrid[0];
  return hybrid.toSorted((a, b) => hotRowsOf(b as Scan, conditions) - hotRowsOf(a as Scan, conditions))[0];
}

export class Splitter {
  constructor(
    private readonly site: Site,
    private readonly sender: Sender,
    /** The columns of all the tables in the part. */
    private readonly present: Columns,
  ) {}

  /** Undefined where a row of the plan may depend on rows of both tiers. `conditions` hold for all its rows that matter. */
  sides(plan: Plan, conditions: readonly Scalar[] = [], divided = this.site.inBuckets): Sides | undefined {
    const through = (input: Plan, known: readonly Scalar[]): Sides | undefined => {
      const found = this.sides(input, known, divided);
      const around = (side: Plan) => mapParts(plan, (one) => (one === input ? side : one));
      return found && { ...found, cold: around(found.cold), hot: found.hot && around(found.hot) };
    };
    switch (plan.kind) {
      case "scan":
        return this.ofScan(plan, conditions, divided);
      case "project":
        return through(plan.input, []);
      case "outerJoin":
        return plan.join === "left" ? through(plan.left, []) : undefined;
      case "join": {
        const inputs = heaviestFirst(plan.inputs);
        const anchor = (this.site.inBuckets ? undefined : mostHot(inputs, plan)) ?? inputs[0];
        const found = anchor && through(anchor, plan.conditions);
        const bounds = found ? partnerBounds(anchor, plan) : [];
        return found && { ...found, cold: filter(found.cold, bounds) };
      }
      case "set":
        return plan.operator === "UNION ALL" ? this.ofUnion(plan) : undefined;
      default:
        return undefined;
    }
  }

  private ofScan(scan: Scan, conditions: readonly Scalar[], divided: boolean): Sides | undefined {
    const { table } = scan;
    if (table.kind === "cold") return { cold: { ...scan, divided }, preconditions: { hot: [], cold: [] } };
    if (table.kind !== "hybrid") return undefined;
    const hot = hotScanOf(scan);
    const cold = { ...scan, table: coldRowsOf(table, undefined), divided };
    const scans = { hot, cold, rows: hotRowsOf(scan, conditions) };
    return {
      cold,
      hot: filter(hot, hotSideConditions(this.site, scans, this.present, this.sender.keyRequests)),
      preconditions: this.sender.preconditions(scan, table, conditions),
    };
  }

  /** A branch that cannot be split goes whole to the side that it has most to do with. */
  private ofUnion(union: SetOperation): Sides | undefined {
    const [cold, hot]: [Query[], Query[]] = [[], []];
    for (const branch of union.branches) {
      const found = readsCold(branch.input) ? this.sides(branch.input, [], false) : undefined;
      if (found?.hot) hot.push({ ...branch, input: onlyIf(found.hot, found.preconditions.hot) });
      if (found) cold.push({ ...branch, input: found.cold });
      else (readsCold(branch.input) ? cold : hot).push(branch);
    }
    if (cold.length === 0) return undefined;
    const hotSide = hot.length > 0 ? { ...union, branches: hot } : undefined;
    return { cold: { ...union, branches: cold }, hot: hotSide, preconditions: { hot: [], cold: [] } };
  }
}
