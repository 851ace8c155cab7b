// Reports often count or add up the same tables several times, each time under other conditions. One pass gives all those
// totals, if each takes its own conditions as a FILTER.

import { allOf, anyOf, asJoin, columnFor, join, readShared } from "../plan/build.ts";
import { columnsOf, keyOf, readsOnly, standsAlone } from "../plan/columns.ts";
import type { Aggregate, Measure, Plan, PlanColumn, Query, Scalar, Scan, SharedQuery } from "../plan/nodes.ts";
import { holdsSubquery, isRepeatable, mayFail, readsCold, sumsFloats } from "../plan/properties.ts";
import { hybridOf, leadsIndex } from "../plan/tables.ts";
import { mapMeasure, mapPlans, plansIn, substitute } from "../plan/traverse.ts";
import { quoteTable } from "../quote.ts";
import { applied } from "../verdict.ts";
import type { RuleContext } from "./context.ts";
import { splitOrsIn } from "./split-or.ts";

/** An aggregate without keys over a join of tables. */
interface Total {
  readonly aggregate: Aggregate;
  readonly scans: readonly Scan[];
  readonly conditions: readonly Scalar[];
}

function totalOf(plan: Plan): Total[] {
  if (plan.kind !== "aggregate" || plan.keys.length > 0 || plan.sets || !readsCold(plan)) return [];
  const { inputs, conditions } = asJoin(plan.input);
  const scans = inputs.flatMap((input) => (input.kind === "scan" ? input : []));
  const isPlain = standsAlone(plan) && isRepeatable(plan) && !holdsSubquery(plan) && !sumsFloats(plan);
  // One total's values are worked out even where no query needs them, and its conditions for the others' rows too.
  const isSafe = isPlain && !mayFail(plan) && plan.measures.every(({ distinct }) => !distinct);
  return isSafe && scans.length === inputs.length ? [{ aggregate: plan, scans, conditions }] : [];
}

/** A condition on such a column spares its total most of the table, and could not as a part of an OR. */
const isSought = ({ table }: Scan, { name }: PlanColumn): boolean =>
  hybridOf(table)?.boundary?.column.name === name || leadsIndex(table, name);

/** Totals are fused if these are equal: their tables, the conditions that join those, and those that find rows. */
function shapeOf({ scans, conditions }: Total, positions: Map<string, PlanColumn>): string {
  const byPosition = new Map(
    scans.flatMap(({ columns }, at) =>
      columns.map((column) => {
        const known = positions.get(`${at} ${column.name}`) ?? columnFor(column);
        positions.set(`${at} ${column.name}`, known);
        return [column, known] as const;
      }),
    ),
  );
  const mayDiffer = (condition: Scalar) =>
    scans.some((scan) => readsOnly(condition, new Set(scan.columns.filter((column) => !isSought(scan, column)))));
  const fixed = conditions.filter((one) => !mayDiffer(one)).map((one) => keyOf(substitute(one, byPosition)));
  const tables = scans.map(({ table, reference }) => `${table.kind} ${quoteTable(table.name)} ${reference.inh}`);
  return JSON.stringify([tables, fixed.sort()]);
}

/** The one query that gives all the totals' measures, in order. */
function fused(totals: readonly Total[]): Query {
  const scans = (totals[0]?.scans ?? []).map((first, at) => {
    const columns = totals.flatMap((total) => total.scans[at]?.columns ?? []);
    const own = new Map(columns.toReversed().map((column) => [column.name, column]));
    const origin = first.columns[0]?.origin;
    const renamed = [...own.values()].map((column) => ({
      ...column,
      origin: column.origin && { ...column.origin, alias: origin?.alias ?? first.alias },
    }));
    return { ...first, columns: renamed };
  });
  const restated = totals.map(({ aggregate, scans: own, conditions }) => {
    const pairs = own.flatMap(({ columns }, at) =>
      columns.map((column) => [column, scans[at]?.columns.find(({ name }) => name === column.name) ?? column] as const),
    );
    const inFused = new Map(pairs);
    const restate = (value: Scalar) => substitute(value, inFused);
    return { measures: aggregate.measures.map((one) => mapMeasure(one, restate)), conditions: conditions.map(restate) };
  });
  const isCommon = (condition: Scalar) =>
    restated.every(({ conditions }) => conditions.some((other) => keyOf(other) === keyOf(condition)));
  const owns = restated.map(({ conditions }) => conditions.filter((condition) => !isCommon(condition)));
  const measures = restated.flatMap((total, at) =>
    total.measures.map((measure): Measure => {
      const filters = [...(owns[at] ?? []), ...(measure.filter ? [measure.filter] : [])];
      return { ...measure, column: columnFor(measure.column), filter: filters.length > 0 ? allOf(filters) : undefined };
    }),
  );
  const branches = [...new Map(owns.map(allOf).map((branch) => [keyOf(branch), branch])).values()];
  const either = owns.every(({ length }) => length > 0) ? [anyOf(branches)] : [];
  const input = splitOrsIn(join(scans, [...(restated[0]?.conditions.filter(isCommon) ?? []), ...either]));
  return { input: { kind: "aggregate", input, keys: [], measures }, outputs: measures.map(({ column }) => column) };
}

export function fuseAggregates(statement: Query, { switches, note }: RuleContext): Query {
  const byShape = new Map<string, Total[]>();
  const positions = new Map<string, PlanColumn>();
  for (const total of switches.aggregation ? [...new Set(plansIn(statement))].flatMap(totalOf) : []) {
    const shape = shapeOf(total, positions);
    byShape.set(shape, [...(byShape.get(shape) ?? []), total]);
  }
  const readings = new Map<Plan, Plan>();
  for (const totals of [...byShape.values()].filter(({ length }) => length > 1)) {
    note(
      applied(`one pass for ${totals.length} aggregates of ${totals[0]?.scans.map(({ alias }) => alias).join(", ")}`),
    );
    // It is materialized so that each of its readers does not become a request of its own.
    const shared: SharedQuery = { name: `totals ${readings.size}`, query: fused(totals), materialized: true };
    const all = totals.flatMap(({ aggregate }) => aggregate.measures.map(({ column }) => column));
    for (const { aggregate } of totals) {
      const columns = all.map((column) => (columnsOf(aggregate).has(column) ? column : columnFor(column)));
      readings.set(aggregate, readShared(shared, columns));
    }
  }
  return readings.size > 0 ? mapPlans(statement, (plan) => readings.get(plan) ?? plan) : statement;
}
