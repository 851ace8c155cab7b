// The shapes of SELECT that a remote backend is sure to accept. It is stricter than PostgreSQL about how grouped
// expressions are matched, and runs a correlated subquery only where it can turn it into a join.

import {
  descendantsOf,
  type Expr,
  type Join,
  keyOf,
  outputField,
  type Select,
  type Subquery,
} from "../backend-tree.ts";
import { count } from "../expressions/aggregates.ts";
import { conjunctsOf } from "../expressions/logic.ts";
import { columnsIn, leavesOf, mapExpr, mapSelect, mapSelects, type Replace } from "../transform.ts";
import { refuse } from "../verdict.ts";
import type { Dialect } from "./dialect.ts";

/** The rest is left for the SQL of the tables, which is not known while a statement is planned. */
const PLANNED_SHARE = 0.75;

export function fitsStatement({ limits }: Dialect, parts: readonly string[]): boolean {
  if (!limits) return true;
  return new TextEncoder().encode(parts.join("")).length <= limits.statementBytes * PLANNED_SHARE;
}

const ownExpressions = (select: Select): Expr[] => {
  const found: Expr[] = [];
  mapSelect(select, (expr) => {
    found.push(expr);
    return expr;
  });
  return found;
};

const aggregatesOf = (select: Select): Expr[] =>
  ownExpressions(select)
    .flatMap(descendantsOf)
    .filter(({ kind }) => kind === "aggregate");

/** Puts the grouping in a select of its own, whose outputs are its keys and then its aggregates. */
function overGroups(select: Select, keys: readonly Expr[], alias: string): Select {
  const byKey = (exprs: readonly Expr[]) => new Map(exprs.map((expr) => [keyOf(expr), expr]));
  const distinctKeys = byKey(keys);
  const parts = byKey([...keys, ...aggregatesOf(select)]);
  const outputs = parts.size > 0 ? [...parts.values()] : [count(undefined)];
  const fields = new Map([...parts.keys()].map((key, index) => [key, outputField(index)]));
  const field: Replace = (expr) => {
    const { type, range, ascii } = expr;
    const found = expr.kind === "literal" ? undefined : fields.get(keyOf(expr));
    return found ? { kind: "column", source: alias, field: found, type, range, ascii } : undefined;
  };
  // A subquery's aggregates are its own.
  const key: Replace = (expr) => (expr.kind === "aggregate" ? undefined : field(expr));
  const replace: Replace = (expr) =>
    field(expr) ??
    (expr.kind === "subquery"
      ? { ...(mapExpr(expr, key) as Subquery), operand: expr.operand && mapExpr(expr.operand, replace) }
      : undefined);
  const groups: Select = { outputs, from: select.from, where: select.where, groupBy: [...distinctKeys.values()] };
  return mapSelect(
    {
      ...select,
      from: [{ kind: "query", alias, branches: [groups] }],
      where: select.having ? [select.having] : [],
      groupBy: undefined,
      having: undefined,
    },
    replace,
  );
}

/** The same rows, from selects that have no DISTINCT, and that compute nothing from the keys that they group by. */
export function layered(select: Select, freshAlias: () => string): Select {
  const { groupBy, outputs, having, orderBy, distinct } = select;
  const isPlain = (keys: readonly Expr[]) =>
    keys.length === 0
      ? outputs.flatMap(descendantsOf).some(({ kind }) => kind === "aggregate")
      : !having &&
        !orderBy &&
        keys.every((key, index) => key === outputs[index]) &&
        outputs.slice(keys.length).every(({ kind }) => kind === "aggregate");
  if (groupBy && (!isPlain(groupBy) || (distinct && groupBy.length > 0))) {
    return layered(overGroups(select, groupBy, freshAlias()), freshAlias);
  }
  if (!distinct) return select;
  return groupBy ? { ...select, distinct: false } : overGroups({ ...select, distinct: false }, outputs, freshAlias());
}

function aliasesIn(select: Select): Set<string> {
  const aliases = new Set<string>();
  mapSelects(select, (inner) => {
    for (const { alias } of inner.from.flatMap(leavesOf)) aliases.add(alias);
    return inner;
  });
  return aliases;
}

/** Whether one side of an equality uses only these relations, and the other side none of them. */
function equates(condition: Expr, aliases: ReadonlySet<string>): boolean {
  if (condition.kind !== "call" || condition.operation !== "=" || condition.args[0]?.type.kind === "float")
    return false;
  const sides = condition.args.map((arg) => [...new Set(columnsIn(arg).map(({ source }) => aliases.has(source)))]);
  return sides.every((side) => side.length === 1) && sides[0]?.[0] !== sides[1]?.[0];
}

export const joinsOnEquality = ({ left, on }: Join): boolean =>
  conjunctsOf(on).some((condition) => equates(condition, new Set(leavesOf(left).map(({ alias }) => alias))));

function checkCorrelated(subquery: Subquery, isCondition: boolean, name: string): void {
  const { select, form } = subquery;
  const own = aliasesIn(select);
  const looksOut = (inner: Select) =>
    columnsIn({ ...subquery, operand: undefined, select: inner }).some(({ source }) => !own.has(source));
  if (!looksOut(select)) return;
  const conditions = select.where.flatMap(conjunctsOf);
  // Beside an equality, EXISTS may compare the two sides in any way.
  const isSemiJoin = form === "exists" && conditions.some((condition) => equates(condition, own));
  const others = conditions.filter(
    (condition) =>
      !(isSemiJoin || equates(condition, own)) || descendantsOf(condition).some(({ kind }) => kind === "subquery"),
  );
  const shaped = form === "exists" ? !select.groupBy : form === "scalar" && select.groupBy?.length === 0;
  const plain = !select.having && !select.distinct && select.limit === undefined && !select.offset;
  if (!isCondition || !shaped || !plain || looksOut({ ...select, where: others })) {
    refuse({
      kind: "backendDiffers",
      backend: name,
      behaviour: "runs a correlated subquery only as a condition that joins by equality",
    });
  }
}

export function checkSubqueries(select: Select, name: string): void {
  const operandsOf = (condition: Expr) =>
    condition.kind === "call" && condition.operation !== "or" && condition.operation !== "case"
      ? condition.args
      : [condition];
  const conditions = new Set(select.where.flatMap(conjunctsOf).flatMap(operandsOf));
  const inWhere = new Set(select.where.flatMap(descendantsOf));
  for (const expr of ownExpressions(select).flatMap(descendantsOf)) {
    if (expr.kind !== "subquery") continue;
    if (expr.form !== "scalar" && !inWhere.has(expr))
      refuse({ kind: "backendDiffers", backend: name, behaviour: "takes IN and EXISTS subqueries only in WHERE" });
    checkCorrelated(expr, conditions.has(expr), name);
  }
}
