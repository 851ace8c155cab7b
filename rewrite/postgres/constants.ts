import type { Node } from "libpg-query";
import { bodyOf, builtInName, freeColumns, kindOf, type NodeKind, transform } from "./syntax.ts";

/** Expressions whose type does not depend on where they stand. */
const SELF_TYPED: readonly NodeKind[] = [
  "A_Expr",
  "A_ArrayExpr",
  "BoolExpr",
  "CaseExpr",
  "CoalesceExpr",
  "FuncCall",
  "MinMaxExpr",
  "ParamRef",
  "SQLValueFunction",
  "SubLink",
  "TypeCast",
];

/** A subquery of several columns, as in `(a, b) = (SELECT 1, 2)`, is no value by itself. */
export function isRow(node: Node): boolean {
  const { subLinkType, subselect } = bodyOf(node, "SubLink") ?? {};
  let select = bodyOf(subselect, "SelectStmt");
  while (select?.larg) select = select.larg;
  const columns = select?.targetList ?? bodyOf(select?.valuesLists?.[0], "List")?.items ?? [];
  return subLinkType === "EXPR_SUBLINK" && columns.length > 1;
}

/** In a qualified tree: an expression that reads no row, and that means the same when it stands alone. */
export function isConstant(node: Node): boolean {
  if (!SELF_TYPED.includes(kindOf(node)) || freeColumns(node).length > 0 || isRow(node)) return false;
  // ESCAPE is part of LIKE's own syntax.
  return !("FuncCall" in node && builtInName(node.FuncCall.funcname) === "like_escape");
}

/** In a qualified tree, offers each largest expression that reads no row to `replace`. */
export function replaceConstants<T>(tree: T, replace: (constant: Node) => Node | undefined): T {
  return transform(tree, (node) => (isConstant(node) ? (replace(node) ?? node) : undefined));
}
