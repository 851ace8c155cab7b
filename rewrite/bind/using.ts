import type { JoinType, Node } from "libpg-query";
import { nameNodes } from "../postgres/syntax.ts";
import type { VisibleColumn } from "./name-scope.ts";

const coalesce = (...args: Node[]): Node => ({ CoalesceExpr: { args } });

const typeOf = (value: Node): Node => ({ FuncCall: { funcname: nameNodes("pg_typeof"), args: [value] } });

const isInteger = (declared: string | undefined) => /^(smallint|integer|bigint)$/.test(declared ?? "");

/** The one column that USING makes of two. Where their types differ, it has the common one, as COALESCE gives it. */
export function mergedColumn(join: JoinType | undefined, left: VisibleColumn, right: VisibleColumn): VisibleColumn {
  const { name, declared } = left;
  const [a, b] = join === "JOIN_RIGHT" ? [right.node, left.node] : [left.node, right.node];
  const either = coalesce(a, b);
  if (declared !== undefined && declared === right.declared)
    return { name, declared, node: join === "JOIN_FULL" ? either : a };
  // An inner join takes the side that needs no cast, which shows only where 1 meets 1.00.
  const mayCastLeft = declared === undefined || isInteger(declared) || declared.startsWith("numeric(");
  if (join !== "JOIN_INNER" || !mayCastLeft || (right.declared ?? "numeric") !== "numeric")
    return { name, node: either };
  const reversed = coalesce(b, a);
  if (declared && right.declared) return { name, node: reversed };
  const expr: Node = { A_Expr: { kind: "AEXPR_OP", name: nameNodes("="), lexpr: typeOf(a), rexpr: typeOf(either) } };
  return { name, node: { CaseExpr: { args: [{ CaseWhen: { expr, result: either } }], defresult: reversed } } };
}
