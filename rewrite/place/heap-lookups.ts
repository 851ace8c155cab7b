// Estimates what it costs PostgreSQL to find a statement's rows in the offloaded tables' heaps, through their indexes.

import { filter, integerOf } from "../plan/build.ts";
import { columnsOf, readsOnly } from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Plan, PlanColumn, Scalar, Scan } from "../plan/nodes.ts";
import { boundOf, isValue, readsCold } from "../plan/properties.ts";
import { hybridOf, leadsIndex } from "../plan/tables.ts";
import { INDEXED_ROW_COST, SCANNED_ROW_COST } from "./costs.ts";
import { estimateOfColumn, rowsOf } from "./estimates.ts";

/** A table with so few rows may be read whole, to find those that lead to other tables' rows. */
const SMALL_TABLE_ROWS = 25_000;
/** An index is of use where it finds at most this share of a table. */
const LARGEST_SHARE = 0.01;
/** A page whose size is a parameter is taken to have this many rows. */
const PAGE_ROWS = 100;
const LONGEST_CHAIN = 8;

const isIndexed = ({ table }: Scan, value: Scalar | undefined): boolean =>
  value?.kind === "column" && table.kind !== "local" && leadsIndex(table, value.name);

export const isWhollyInHeap = ({ table }: Scan): boolean => hybridOf(table)?.writable?.reclaimedRows === 0;

/** The column that a condition compares with values, in a way that an index can serve. */
function soughtColumn(condition: Scalar): Scalar | undefined {
  const bound = boundOf(condition);
  if (bound) return bound.operator === "<>" ? undefined : bound.column;
  const isList = condition.kind === "call" && ["list", "any"].includes(condition.form) && condition.name === "=";
  return isList && condition.args.slice(1).every(isValue) ? condition.args[0] : undefined;
}

/** The scans whose rows a plan gives without reading them all first. */
function streamed(plan: Plan): Scan[] {
  if (plan.kind === "scan") return [plan];
  if (plan.kind === "join") return plan.inputs.flatMap(streamed);
  if (plan.kind === "outerJoin") return plan.join === "left" ? streamed(plan.left) : [];
  return plan.kind === "project" ? streamed(plan.input) : [];
}

/** How many rows of each scan PostgreSQL must read, for those that it need not read whole. */
class Lookups {
  readonly found = new Map<Scan, number>();
  /** The tables that are read whole, to find the few rows that lead to others. */
  readonly scanned = new Set<Scan>();
  private readonly owners = new Map<Scalar | undefined, Scan>();

  constructor(plans: readonly Plan[]) {
    for (const plan of plans)
      if (plan.kind === "scan") for (const column of plan.columns) this.owners.set(column, plan);
    for (const plan of plans) this.start(plan);
    const links = plans.flatMap((plan) => ("conditions" in plan ? plan.conditions : [])).flatMap(linksOf);
    for (let step = 0; step < LONGEST_CHAIN && this.found.size > 0; step++) {
      for (const [from, to] of links) {
        const [known, scan] = [this.found.get(this.owners.get(from) as Scan), this.owners.get(to)];
        if (known && scan && (!readsCold(scan) || isIndexed(scan, to)))
          this.note(scan, (known * rowsOf(scan)) / estimateOfColumn(scan, to).distinct);
      }
    }
  }

  private note(scan: Scan, rows: number): void {
    if (rows <= Math.max(rowsOf(scan) * LARGEST_SHARE, 1))
      this.found.set(scan, Math.min(rows, this.found.get(scan) ?? rows));
  }

  private start(plan: Plan): void {
    if (plan.kind === "join") {
      for (const scan of plan.inputs.filter((input) => input.kind === "scan")) {
        // Of a table that is not offloaded, only a single row is sure to lead to few others.
        const isUsed = (one: Scalar) => (readsCold(scan) ? isIndexed(scan, soughtColumn(one)) : soughtColumn(one));
        const own = plan.conditions.filter((one) => readsOnly(one, columnsOf(scan)) && isUsed(one));
        const rows = own.length > 0 ? rowsOf(filter(scan, own)) : Number.POSITIVE_INFINITY;
        if (readsCold(scan) || rows < 2) this.note(scan, rows);
        if (own.length === 0 && isWhollyInHeap(scan) && rowsOf(scan) <= SMALL_TABLE_ROWS) {
          this.note(
            scan,
            rowsOf(
              filter(
                scan,
                plan.conditions.filter((one) => readsOnly(one, columnsOf(scan)) && soughtColumn(one)),
              ),
            ),
          );
          this.scanned.add(scan);
        }
      }
    } else if (plan.kind === "sort" && plan.limit && !plan.distinctOn) {
      const first = plan.keys[0]?.value;
      const scan = first ? this.owners.get(first) : streamed(plan.input)[0];
      const wanted = (integerOf(plan.limit) ?? PAGE_ROWS) + (integerOf(plan.offset) ?? 0);
      if (scan && streamed(plan.input).includes(scan) && (!first || isIndexed(scan, first)))
        this.note(scan, (Math.max(wanted, 1) * rowsOf(scan)) / rowsOf(plan.input));
    } else if (plan.kind === "aggregate" && plan.keys.length === 0 && plan.input.kind === "scan") {
      const { input, measures } = plan;
      if (measures.every(({ name, args, filter }) => /^(min|max)$/.test(name) && !filter && isIndexed(input, args[0])))
        this.note(input, 1);
    }
  }
}

/** Pairs of columns in which the values of the first find the rows of the second. */
function linksOf(condition: Scalar): (readonly [PlanColumn, PlanColumn])[] {
  const isIn = condition.kind === "subquery" && condition.form === "any" && condition.test?.operator === "=";
  const [left, right] = isIn ? [condition.test?.operand, condition.query.outputs[0]] : (equalColumns(condition) ?? []);
  if (left?.kind !== "column" || right?.kind !== "column") return [];
  return [
    [left, right],
    [right, left],
  ];
}

export const coldScans = (plans: readonly Plan[]): Scan[] =>
  plans.filter((plan) => plan.kind === "scan").filter(readsCold);

/** In microseconds, for all of a statement's nodes. It is infinite where no index serves. */
export function lookupCostOf(plans: readonly Plan[]): number {
  const [scans, { found, scanned }] = [coldScans(plans), new Lookups(plans)];
  const isSought = (scan: Scan) => found.has(scan) && !scanned.has(scan);
  const costOf = (scan: Scan) =>
    isSought(scan) ? (found.get(scan) ?? 0) * INDEXED_ROW_COST : rowsOf(scan) * SCANNED_ROW_COST;
  return scans.some(isSought) ? scans.reduce((cost, scan) => cost + costOf(scan), 0) : Number.POSITIVE_INFINITY;
}
