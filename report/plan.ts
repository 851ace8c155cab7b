import { formatCount, greatest, sumOf } from "./figures.ts";
import type { OracleProfile, PlanStep, Pulldown, QueryProfile } from "./profile.ts";

/** SQL Monitor's figures grow as the statement runs, so the request that saw the most of it has the best. */
export const oracleOf = ({ requests }: QueryProfile): OracleProfile | undefined =>
  greatest(
    requests.flatMap(({ oracle }) => oracle ?? []),
    ({ plan, monitor }) => plan.length + (monitor?.elapsedMs ?? 0),
  );

export const sqlOf = (query: QueryProfile): string | undefined => query.sql ?? oracleOf(query)?.sqlText;

/** The RDBMS's plan, whichever RDBMS it is. Empty if it is not known. */
export function planOf(query: QueryProfile): readonly PlanStep[] {
  const oracle = oracleOf(query);
  if (query.plan || !oracle) return query.plan ?? [];
  const depths = new Map<number | undefined, number>();
  return oracle.plan.map(({ id, parentId, operation, owner, name, access, filter }) => {
    const depth = (depths.get(parentId) ?? -1) + 1;
    depths.set(id, depth);
    const actual = oracle.monitor?.lines.find((line) => line.id === id);
    const details = [access && `Access: ${access}`, filter && `Filter: ${filter}`].flatMap((text) => text || []);
    const object = name && (owner ? `${owner}.${name}` : name);
    return { id, depth, operation, object, details, executions: actual?.starts, rows: actual?.rows };
  });
}

export function linesBelow(plan: readonly PlanStep[], step: PlanStep): PlanStep[] {
  const later = plan.slice(plan.indexOf(step) + 1);
  const end = later.findIndex(({ depth }) => depth <= step.depth);
  return end < 0 ? later : later.slice(0, end);
}

/** A plan line's time, without that of the lines directly below it. */
export function ownMs(plan: readonly PlanStep[], step: PlanStep): number {
  const children = linesBelow(plan, step).filter(({ depth }) => depth === step.depth + 1);
  return Math.max(0, (step.elapsedMs ?? 0) - (sumOf(children.map(({ elapsedMs }) => elapsedMs)) ?? 0));
}

export const describeStep = ({ operation, object }: PlanStep): string =>
  object ? `${operation} on ${object}` : operation;

export const describePulldown = ({ table, column, keys, reason }: Pulldown): string =>
  `from ${table} to ${column}: ${keys === undefined ? reason : formatCount(keys, "key")}`;
