// Finds the tables of a plan whose reclaimed rows may be left out, and for each a test of whether they matter after all.
// A table's own conditions may tell that, or the keys that it is joined to.

import { rowsOf } from "../place/estimates.ts";
import type { Site } from "../place/site.ts";
import { filter, integer, join, measure, operator, scalarSubquery } from "../plan/build.ts";
import {
  type Columns,
  columnsIn,
  columnsOf,
  definedBy,
  outerColumnsOf,
  overlap,
  standsAlone,
  unionOf,
} from "../plan/columns.ts";
import { equalColumns } from "../plan/equalities.ts";
import type { Plan, PlanColumn, Scalar, Scan } from "../plan/nodes.ts";
import { holdsPartial, isRepeatable, isScalar, readsCold, rejectsNulls } from "../plan/properties.ts";
import { required } from "../postgres/syntax.ts";
import { isReclaimed, keptRows, Reach, reclaimedOf } from "./reach.ts";
import { FEW_FOUND_ROWS, isQuickInHeap } from "./sizes.ts";
import { isLimit, isPortable, isReadOnce, type Source, sourcesIn } from "./sources.ts";

const without = (all: Columns, some: Columns): Columns => new Set([...all].filter((column) => !some.has(column)));

/** The columns that a plan with these sources gives itself, at any depth. */
export const innerColumnsOf = (sources: readonly Source[]): Columns =>
  unionOf(
    sources.flatMap(({ rows, within }) => [rows, ...within]).map((part) => (isScalar(part) ? [] : definedBy(part))),
  );

/** The source's conditions that need no other of the `inner` columns than those of these rows. */
function conditionsOver({ conditions }: Source, rows: Plan, inner: Columns): Scalar[] {
  const others = without(inner, columnsOf(rows));
  return conditions.filter((one) => isPortable(one) && !overlap(columnsIn(one), others));
}

export function countOf(input: Plan): Scalar {
  const count = measure("count", []);
  return scalarSubquery({ input: { kind: "aggregate", input, keys: [], measures: [count] }, outputs: [count.column] });
}

/** A test that is true if one of the partner's rows may join a reclaimed row of the source. */
export function reachThrough(site: Site, source: Source, partner: Plan, inner: Columns): Scalar | undefined {
  const keys = columnsOf(partner);
  // An outer join may put a row of nulls in the partner's place, which must then join nothing.
  const ties = source.conditions.filter((one) => isPortable(one) && rejectsNulls(one, keys));
  const reach = new Reach(site, source.rows as Scan, without(inner, keys)).test(ties);
  if (!reach || !overlap(columnsIn(reach), keys)) return undefined;
  // For an EXISTS, PostgreSQL would expect to come upon such a row early, and scan the table.
  return operator(">", countOf(filter(partner, [reach])), integer(0));
}

/** The partner lists the periods by which the source is split. Reports join those, and the usual rewrite prunes by them. */
function isCalendarOf({ rows, conditions }: Source, partner: Plan): boolean {
  const { boundaryColumn, uniqueKeys } = required(reclaimedOf(rows as Scan));
  const isPeriod = (column: PlanColumn) =>
    columnsOf(rows).has(column) &&
    column.name === boundaryColumn &&
    !uniqueKeys.some((key) => key.join() === boundaryColumn);
  return conditions
    .map(equalColumns)
    .some((pair) => pair?.some(isPeriod) && pair.some((one) => columnsOf(partner).has(one)));
}

/** A limit has an attempt of its own, and so has a subquery that stands alone, which runs only once. */
const hasOwnAttempt = ({ within }: Source, top: Plan): boolean =>
  within.some(
    (part) =>
      (isLimit(part) && part !== top) ||
      (part.kind === "subquery" && part.form !== "any" && standsAlone(part.query.input)),
  );

/**
 * For each table that has one: a test that is true if its reclaimed rows may matter. Each relies on those before it being
 * false. `mayTest` says which sources may be read once more, to test the keys that they join others by.
 */
export function reachesIn(site: Site, top: Plan, lead?: Scan, mayTest = (_: Plan) => false): Map<Plan, Scalar> {
  const sources = sourcesIn(top);
  const inner = innerColumnsOf(sources);
  const usable = sources.filter((source) => isReadOnce(source, sources) && !hasOwnAttempt(source, top));
  const reaches = new Map<Plan, Scalar>();
  /** For each source that can be a partner: a plan over kept rows, that gives all of its rows that matter. */
  const partners = new Map<Plan, Plan>();
  const narrowed = (source: Source, inputs: readonly Plan[]) =>
    join(inputs, conditionsOver(source, join(inputs, []), inner));

  for (const source of usable) {
    const { rows, conditions, within } = source;
    if (isReclaimed(rows)) {
      const reach = new Reach(site, rows, inner).test(conditions);
      const isSure = within.every((part) => !isScalar(part) && part.kind !== "shared");
      if (!reach || !(isSure || !holdsPartial(reach)) || !(rows === lead || isQuickInHeap(rows, conditions))) continue;
      reaches.set(rows, reach);
      partners.set(rows, narrowed(source, [keptRows(rows)]));
    } else if (["scan", "values", "function"].includes(rows.kind) && !readsCold(rows) && isRepeatable(rows)) {
      const isSure = within.every((part) => !isScalar(part)) || !holdsPartial(rows);
      if (isSure && !overlap(outerColumnsOf(rows), inner)) partners.set(rows, narrowed(source, [rows]));
    }
  }
  // The loop also comes to the partners that it adds.
  for (const [partner, partnerRows] of partners) {
    for (const source of mayTest(partner) ? usable : []) {
      const { rows, neighbours } = source;
      if (!isReclaimed(rows) || reaches.has(rows) || rows === lead || !neighbours.includes(partner)) continue;
      const joined = () => narrowed(source, [partnerRows, rows]);
      const reach = reachThrough(site, source, partnerRows, inner);
      // A whole table of keys most likely has old ones.
      const isTable = partner.kind === "scan" && !isReclaimed(partner);
      if (!reach || (isTable && isCalendarOf(source, partner))) continue;
      if ((isTable || !isQuickInHeap(rows, [])) && rowsOf(joined()) > FEW_FOUND_ROWS) continue;
      reaches.set(rows, reach);
      partners.set(rows, narrowed(source, [partnerRows, keptRows(rows)]));
    }
  }
  return reaches;
}
