// Finds the keys that a column's join partners can offer.

import { columnFor, filter, isAmong } from "../plan/build.ts";
import {
  type Columns,
  columnsIn,
  columnsOf,
  NO_COLUMNS,
  outerColumnsOfQuery,
  overlap,
  readsOnly,
  standsAlone,
} from "../plan/columns.ts";
import { equalityClasses } from "../plan/equalities.ts";
import type { JoinFilter, Plan, PlanColumn, Query, Scalar } from "../plan/nodes.ts";
import { equated, holdsSubquery, isRepeatable, readsCold } from "../plan/properties.ts";
import { groupAlike } from "../plan/types.ts";
import { unfailing } from "../plan/unfailing.ts";

const MOST_PARTNERS = 2;
const LONGEST_CHAIN = 3;

const isPinned = (plan: Plan): boolean => plan.kind === "shared" && plan.isPinned === true && !readsCold(plan);

/** The operand and the query of a test that a column is among a query's keys. */
export function semiJoinOf(condition: Scalar): { column: PlanColumn; keys: Query } | undefined {
  if (condition.kind !== "subquery" || condition.form !== "any" || condition.test?.operator !== "=") return undefined;
  const [column, [key]] = [condition.test.operand, condition.query.outputs];
  const isPlain = column.kind === "column" && key?.kind === "column" && groupAlike(column.type, key.type);
  return isPlain && outerColumnsOfQuery(condition.query).size === 0 ? { column, keys: condition.query } : undefined;
}

/** The relations that all of a join's rows come from, and the conditions that they all meet. */
export class Neighbourhood {
  private readonly owners = new Map<PlanColumn, Plan>();
  private readonly conditions: Scalar[] = [];
  private readonly classes: ReadonlyMap<PlanColumn, readonly PlanColumn[]>;

  /** The `inherited` filters come from joins further up. */
  constructor(
    plan: Plan,
    private readonly inherited: readonly JoinFilter[] = [],
  ) {
    const enter = (part: Plan): void => {
      if (part.kind === "join") {
        this.conditions.push(...part.conditions);
        part.inputs.forEach(enter);
      } else if (part.kind === "outerJoin" && part.join === "left") enter(part.left);
      else if (part.kind === "sort" && part.distinctOn && !part.limit) enter(part.input);
      else for (const column of columnsOf(part)) this.owners.set(column, part);
    };
    enter(plan);
    this.classes = equalityClasses(this.conditions);
  }

  equalTo(column: PlanColumn): readonly PlanColumn[] {
    return this.classes.get(column) ?? [column];
  }

  /** The column's relation, narrowed by its own conditions and by those of the relations that it is joined to in turn. */
  private narrowed(key: PlanColumn, passed: Set<Plan>, barred: Columns, depth: number, mayBeCold: boolean) {
    const owner = this.owners.get(key);
    if (!owner || passed.has(owner) || barred.has(key) || !standsAlone(owner)) return undefined;
    if (!isRepeatable(owner) && !isPinned(owner)) return undefined;
    const isCold = readsCold(owner);
    if (isCold && (!mayBeCold || owner.kind !== "scan")) return undefined;
    passed.add(owner);
    const columns = columnsOf(owner);
    const conditions = this.conditions.filter(
      (one) => readsOnly(one, columns) && isRepeatable(one) && (!readsCold(one) || (isCold && !holdsSubquery(one))),
    );
    for (const { column, keys } of this.inherited)
      if (columns.has(column) && column !== key && (isCold || !readsCold(keys.input)))
        conditions.push(isAmong(column, keys));
    const links = depth < LONGEST_CHAIN ? [...columns].filter((column) => !this.equalTo(key).includes(column)) : [];
    for (const column of links) {
      for (const other of this.equalTo(column)) {
        const keys: Query | undefined = this.narrowed(other, passed, barred, depth + 1, isCold && depth === 1);
        if (keys && keys.input.kind !== "scan") conditions.push(isAmong(column, keys));
      }
    }
    return { input: filter(owner, conditions), outputs: [key] };
  }

  /** Queries that each give every value which the column can have. None reads a relation with a barred column. */
  keysFor(column: PlanColumn, barred: Columns): Query[] {
    const equal = this.equalTo(column);
    const semiJoins = this.conditions.flatMap((condition) => {
      const found = semiJoinOf(condition);
      if (!found || !equal.includes(found.column)) return [];
      return isRepeatable(condition) || isPinned(found.keys.input) ? [found.keys] : [];
    });
    const partners: Query[] = [];
    for (const key of equal) {
      const keys = partners.length < MOST_PARTNERS && this.narrowed(key, new Set(), barred, 1, true);
      if (keys && (keys.input.kind !== "scan" || !readsCold(keys.input))) partners.push(keys);
    }
    return [...semiJoins, ...partners];
  }

  filtersOn(target: Plan): JoinFilter[] {
    const columns = columnsOf(target);
    return [...columns].flatMap((column) =>
      this.keysFor(column, columns).map((keys) => ({ column, keys, direct: true })),
    );
  }

  /** For the columns of an inner query or join that these conditions equate with this one's. */
  filtersAcross(conditions: readonly Scalar[], inner: Columns): JoinFilter[] {
    return conditions.flatMap((condition) => {
      const pair = equated(condition);
      const column = pair?.find((side): side is PlanColumn => side.kind === "column" && inner.has(side));
      const outer = pair?.find((side) => !overlap(columnsIn(side), inner));
      if (!column || !outer || !groupAlike(column.type, outer.type)) return [];
      const keys = outer.kind === "column" ? this.keysFor(outer, NO_COLUMNS) : this.computedKeys(outer);
      return keys.map((one) => ({ column, keys: one, direct: outer.kind === "column" }));
    });
  }

  /** As `keysFor`, for a value such as `id - 1`. */
  private computedKeys(given: Scalar): Query[] {
    const [used, another] = columnsIn(given);
    const value = used && !another && isRepeatable(given) && !holdsSubquery(given) && unfailing(given);
    if (!value) return [];
    const column = columnFor(value);
    return this.keysFor(used, NO_COLUMNS)
      .filter(({ outputs }) => outputs[0] === used)
      .map(({ input }) => ({ input: { kind: "project", input, definitions: [{ column, value }] }, outputs: [column] }));
  }
}
