// What a placed plan costs to run, in microseconds.

import { columnsOf, readsOnly } from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Join, Plan, PlanColumn, Scalar, Scan } from "../plan/nodes.ts";
import { boundOf } from "../plan/properties.ts";
import { leadsIndex } from "../plan/tables.ts";
import { inputsOf, operandsOf, plansIn, remembered, scalarsOf, sharedIn } from "../plan/traverse.ts";
import { isExact } from "../plan/types.ts";
import { estimateOfColumn, rowsOf } from "./estimates.ts";
import { withOwnConditions } from "./own-conditions.ts";

export const REQUEST_COST = 5000;
const RETURNED_ROW_COST = 0.35;
const RETURNED_VALUE_COST = 0.17;
const MOVED_TABLE_COST = 600;
const MOVED_NUMBER_COST = 0.55;
const MOVED_TEXT_COST = 1.1;
export const LISTED_KEY_COST = 1;
/** To set a key's bit in the connector and send it, or to test a row's bit in PostgreSQL. */
const BITMAP_KEY_COST = 0.02;

export const SCANNED_ROW_COST = 0.1;
/** The first row that an index finds for a key, and each further one. */
export const INDEXED_ROW_COST = 2;
const FURTHER_ROW_COST = 0.7;
const JOINED_ROW_COST = 0.12;
const GROUPED_VALUE_COST = 0.08;
const GROUP_COST = 0.4;
const SORTED_ROW_COST = 0.6;
/** The backend's time for a step, as a share of PostgreSQL's. */
const BACKEND_SHARE = 0.1;

/** Most shared queries in PostgreSQL have two readers, and each bears half the cost. */
const READERS = 2;

const total = (costs: readonly number[]): number => costs.reduce((sum, cost) => sum + cost, 0);

const returnCost = (rows: number, columns: number): number =>
  rows * (RETURNED_ROW_COST + columns * RETURNED_VALUE_COST);

export const movedRowCost = (columns: readonly PlanColumn[]): number =>
  total(columns.map(({ type }) => (isExact(type) ? MOVED_NUMBER_COST : MOVED_TEXT_COST))) || MOVED_NUMBER_COST;

export const isIndexed = ({ table }: Scan, { name }: PlanColumn): boolean =>
  table.kind === "local" && leadsIndex(table, name);

/** The partner gives a value for each column of one of the table's unique indexes. */
function findsOneRow({ table, columns }: Scan, partner: Plan, { conditions }: Join): boolean {
  const pairs = conditions.map(equalColumns).filter((pair) => pair?.some((side) => columnsOf(partner).has(side)));
  const isGiven = (name: string) =>
    pairs.some((pair) => pair?.some((side) => side.name === name && columns.includes(side)));
  return table.kind === "local" && (table.uniqueKeys ?? []).some((key) => key.every(isGiven));
}

/** What it costs to find a table's rows through each index that a join's conditions let PostgreSQL use. */
function indexCosts(scan: Scan, join: Join, driving: number): number[] {
  const canSearch = (value: Scalar | undefined): value is PlanColumn =>
    value?.kind === "column" && columnsOf(scan).has(value) && isIndexed(scan, value);
  const perKey = (column: PlanColumn) =>
    INDEXED_ROW_COST + (rowsOf(scan) / estimateOfColumn(scan, column).distinct - 1) * FURTHER_ROW_COST;
  const byKeys = join.conditions.flatMap((condition) => {
    const among = condition.kind === "subquery" && !condition.isLookup ? condition : undefined;
    if (among?.form === "any" && canSearch(among.test?.operand))
      return rowsOf(among.query.input) * perKey(among.test.operand);
    const pair = equalColumns(condition);
    const column = pair?.find(canSearch);
    const partner = join.inputs.find((one) => one !== scan && pair?.some((side) => columnsOf(one).has(side)));
    if (!column || !partner) return [];
    const searches = Math.min(rowsOf(withOwn(partner, join)), driving || Number.POSITIVE_INFINITY);
    return searches * (findsOneRow(scan, partner, join) ? INDEXED_ROW_COST : perKey(column));
  });
  const byBounds = scan.columns.filter(canSearch).flatMap((column) => {
    const bounds = join.conditions.filter((one) => boundOf(one)?.column === column && boundOf(one)?.operator !== "<>");
    return bounds.length > 0 ? rowsOf(withOwnConditions(scan, bounds)) * FURTHER_ROW_COST : [];
  });
  return [...byKeys, ...byBounds];
}

const withOwn = (input: Plan, { conditions }: Join): Plan =>
  withOwnConditions(
    input,
    conditions.filter((condition) => readsOnly(condition, columnsOf(input))),
  );

function inputCost(input: Plan, join: Join, driving: number, inBackend: boolean): number {
  const joining = join.inputs.length > 1 ? rowsOf(withOwn(input, join)) * JOINED_ROW_COST : 0;
  if (inBackend) return ownBackendCostOf(input) + joining * BACKEND_SHARE;
  return Math.min(costOf(input) + joining, ...(input.kind === "scan" ? indexCosts(input, join, driving) : []));
}

function stepCost(plan: Plan): number {
  const [input] = inputsOf(plan);
  const rows = input ? rowsOf(input) : 0;
  switch (plan.kind) {
    case "scan":
      return rowsOf(plan) * SCANNED_ROW_COST;
    case "join":
      return rowsOf(plan) * JOINED_ROW_COST * (plan.inputs.length - 1);
    case "outerJoin":
      return (rows + rowsOf(plan.right) + rowsOf(plan)) * JOINED_ROW_COST;
    case "aggregate":
      return (
        rows * (1 + plan.keys.length + plan.measures.length) * GROUPED_VALUE_COST * (plan.sets ? 2 : 1) +
        rowsOf(plan) * GROUP_COST
      );
    case "window":
      return rows * SORTED_ROW_COST * (1 + plan.measures.length);
    case "sort":
      return plan.keys.length > 0 ? rows * (plan.limit && !plan.distinctOn ? JOINED_ROW_COST : SORTED_ROW_COST) : 0;
    default:
      return 0;
  }
}

function scalarCost(value: Scalar, inBackend: boolean): number {
  if (value.kind === "sent") return scalarCost(value.value, false);
  if (value.kind === "keys") {
    const { input } = value.filter.keys;
    return costOf(input) + (value.rangeOnly ? 0 : rowsOf(input) * LISTED_KEY_COST);
  }
  const operands = total(operandsOf(value).map((operand) => scalarCost(operand, inBackend)));
  if (value.kind !== "subquery") return operands;
  const { input } = value.query;
  return operands + (inBackend ? ownBackendCostOf(input) : costOf(input) + rowsOf(input) * JOINED_ROW_COST);
}

function planCost(plan: Plan, inBackend: boolean): number {
  const inner = inBackend ? ownBackendCostOf : costOf;
  switch (plan.kind) {
    case "request": {
      const rows = rowsOf(plan.cold);
      const returning = plan.bitmap ? rows * BITMAP_KEY_COST : returnCost(rows, plan.columns.length);
      return REQUEST_COST + backendCostOf(plan.cold) + returning + (plan.hot ? costOf(plan.hot) : 0);
    }
    case "moved":
      return MOVED_TABLE_COST + costOf(plan.source) + rowsOf(plan) * movedRowCost(plan.columns);
    case "shared":
      return inBackend ? 0 : costOf(plan.shared.query.input) / READERS;
    default: {
      const driving =
        plan.kind === "join" ? Math.max(0, ...plan.inputs.filter(({ kind }) => kind !== "scan").map(rowsOf)) : 0;
      const inputs = inputsOf(plan).map((input) =>
        plan.kind === "join" ? inputCost(input, plan, driving, inBackend) : inner(input),
      );
      const scalars = scalarsOf(plan).map((value) => scalarCost(value, inBackend));
      return stepCost(plan) * (inBackend ? BACKEND_SHARE : 1) + total(inputs) + total(scalars);
    }
  }
}

/** Of a plan in PostgreSQL, with its requests. */
export const costOf: (plan: Plan) => number = remembered((plan) => planCost(plan, false));

const ownBackendCostOf: (plan: Plan) => number = remembered((plan) => planCost(plan, true));

/** Of a plan in the backend, with all that is sent to it. Each request works out the shared queries that it reads, once. */
export const backendCostOf: (plan: Plan) => number = remembered((input) =>
  total([input, ...[...sharedIn({ input, outputs: [] })].map(({ query }) => query.input)].map(ownBackendCostOf)),
);

/**
 * About what it costs to filter a scan by a plan's keys, before the plan is placed: by a bitmap of them, or by looking each
 * up in an index, which saves the scan.
 */
export function requestedKeysCosts(scan: Plan, keys: Plan): { bitmap: number; lookups: number } {
  const hotRows = plansIn({ input: keys, outputs: [] }).map((plan) =>
    plan.kind === "scan" && plan.table.kind === "hybrid" ? plan.table.hot.facts.rows : 0,
  );
  const [request, count] = [REQUEST_COST + backendCostOf(keys) + total(hotRows) * SCANNED_ROW_COST, rowsOf(keys)];
  return {
    bitmap: request + (count + rowsOf(scan)) * BITMAP_KEY_COST,
    lookups: request + returnCost(count, 1) + count * (GROUP_COST + INDEXED_ROW_COST),
  };
}
