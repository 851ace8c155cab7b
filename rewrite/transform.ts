// Walks over the plan tree.
import type { ColumnRef, Expr, Join, Select, Source } from "./backend-tree.ts";

/** Gives an expression's replacement, which is not entered, or undefined to go on into it. */
export type Replace = (expr: Expr) => Expr | undefined;

export type Leaf = Exclude<Source, Join>;

export const leavesOf = (source: Source): Leaf[] =>
  source.kind === "join" ? [...leavesOf(source.left), ...leavesOf(source.right)] : [source];

export function mapLeaves(select: Select, change: (leaf: Leaf) => Source): Select {
  const visit = (source: Source): Source =>
    source.kind === "join" ? { ...source, left: visit(source.left), right: visit(source.right) } : change(source);
  return { ...select, from: select.from.map(visit) };
}

const mapBranches = (select: Select, change: (branch: Select) => Select): Select =>
  mapLeaves(select, (leaf) => (leaf.kind === "query" ? { ...leaf, branches: leaf.branches.map(change) } : leaf));

/** Subqueries are entered to any depth, since they may name the columns of outer selects. */
export function mapExpr(expr: Expr, replace: Replace): Expr {
  const replacement = replace(expr);
  if (replacement) return replacement;
  const inner = (child: Expr) => mapExpr(child, replace);
  const deep = (select: Select): Select => mapBranches(mapSelect(select, replace), deep);
  switch (expr.kind) {
    case "call": {
      const spells = expr.spells && { ...expr.spells, timestamp: inner(expr.spells.timestamp) };
      return { ...expr, args: expr.args.map(inner), spells };
    }
    case "in":
      return { ...expr, operand: inner(expr.operand) };
    case "aggregate":
      return { ...expr, args: expr.args.map(inner), filter: expr.filter && inner(expr.filter) };
    case "window": {
      const orderBy = expr.orderBy.map((key) => ({ ...key, expr: inner(key.expr) }));
      return { ...expr, args: expr.args.map(inner), partitionBy: expr.partitionBy.map(inner), orderBy };
    }
    case "subquery":
      return { ...expr, operand: expr.operand && inner(expr.operand), select: deep(expr.select) };
    default:
      return expr;
  }
}

/** Every expression that can name the select's own sources. */
export function mapSelect(select: Select, replace: Replace): Select {
  const map = (expr: Expr) => mapExpr(expr, replace);
  const source = (item: Source): Source =>
    item.kind === "join" ? { ...item, left: source(item.left), right: source(item.right), on: map(item.on) } : item;
  return {
    ...select,
    outputs: select.outputs.map(map),
    from: select.from.map(source),
    where: select.where.map(map),
    groupBy: select.groupBy?.map(map),
    having: select.having && map(select.having),
    orderBy: select.orderBy?.map((key) => ({ ...key, expr: map(key.expr) })),
  };
}

/** An expression and all that is in it, also within its subqueries. */
export function nodesIn(expr: Expr): Expr[] {
  const nodes: Expr[] = [];
  mapExpr(expr, (node) => void nodes.push(node));
  return nodes;
}

export const columnsIn = (expr: Expr): ColumnRef[] => nodesIn(expr).filter((node) => node.kind === "column");

/** Tests that an expression reads no other source's columns. */
export function isAmongColumnsOf(sources: readonly Source[]): (expr: Expr) => boolean {
  const aliases = sources.flatMap(leavesOf).map(({ alias }) => alias);
  return (expr) => columnsIn(expr).every(({ source }) => aliases.includes(source));
}

/** It names a column that is not of its own sources. A column of one of its subqueries counts too. */
export function isCorrelated(select: Select): boolean {
  const own = new Set(select.from.flatMap(leavesOf).map(({ alias }) => alias));
  let isFound = false;
  mapSelect(select, (expr) => {
    isFound ||= expr.kind === "column" && !own.has(expr.source);
    return undefined;
  });
  return isFound;
}

/** Changes each select of a tree, the innermost first. */
export function mapSelects(select: Select, change: (select: Select) => Select): Select {
  const inner = (nested: Select) => mapSelects(nested, change);
  const inSubquery: Replace = (expr) =>
    expr.kind === "subquery"
      ? { ...expr, operand: expr.operand && mapExpr(expr.operand, inSubquery), select: inner(expr.select) }
      : undefined;
  const shared = select.shared?.map((one) => ({ ...one, select: inner(one.select) }));
  return change(mapBranches(mapSelect(shared ? { ...select, shared } : select, inSubquery), inner));
}
