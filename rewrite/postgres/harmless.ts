import type { SelectStmt } from "libpg-query";
import { refuse } from "../verdict.ts";
import { builtInName, isSupersetMark, kindOf, type NodeKind, namesOf, walk } from "./syntax.ts";

const HARMLESS_NODES = new Set<NodeKind>([
  ...([
    "SelectStmt",
    "CommonTableExpr",
    "ResTarget",
    "SortBy",
    "GroupingSet",
    "GroupingFunc",
    "WindowDef",
    "List",
    "String",
    "Integer",
  ] as const),
  ...([
    "RangeVar",
    "RangeSubselect",
    "RangeFunction",
    "JoinExpr",
    "SubLink",
    "ColumnRef",
    "A_Star",
    "A_Const",
  ] as const),
  ...([
    "A_Expr",
    "A_ArrayExpr",
    "A_Indirection",
    "A_Indices",
    "BoolExpr",
    "NullTest",
    "BooleanTest",
    "RowExpr",
  ] as const),
  ...(["CaseExpr", "CaseWhen", "CoalesceExpr", "MinMaxExpr", "FuncCall", "TypeCast", "CollateClause"] as const),
  "SQLValueFunction",
]);

const withBranches = (select: SelectStmt | undefined): SelectStmt[] =>
  select ? [select, ...withBranches(select.larg), ...withBranches(select.rarg)] : [];

/**
 * Refuses a tree that could do more than compute on its tables' rows. It is to run with pg_catalog alone on the path,
 * so a bare name is a built-in one. `value.name` can call a function too, so only subscripts pass, and a
 * tree from a stranger must also be one that `qualify` accepts.
 */
export function checkHarmless(tree: unknown, functions: ReadonlySet<string>): void {
  const builtIn = (names: Parameters<typeof builtInName>[0]) =>
    builtInName(names) ?? refuse({ kind: "mismatch", what: `${namesOf(names).join(".")}`, expected: "built in" });
  walk(tree, (node) => {
    if (!HARMLESS_NODES.has(kindOf(node))) refuse({ kind: "notAllowed", what: `a ${kindOf(node)}` });
    if ("SelectStmt" in node) {
      for (const { lockingClause, intoClause, withClause } of withBranches(node.SelectStmt)) {
        if (lockingClause) refuse({ kind: "error", message: "cold rows cannot be locked" });
        if (intoClause || withClause?.recursive) refuse({ kind: "notAllowed", what: "INTO or a recursive WITH" });
      }
    }
    if ("FuncCall" in node && !isSupersetMark(node) && !functions.has(builtIn(node.FuncCall.funcname))) {
      refuse({ kind: "volatile", what: `the function ${builtIn(node.FuncCall.funcname)}` });
    }
    if ("A_Indirection" in node && !node.A_Indirection.indirection?.every((step) => "A_Indices" in step))
      refuse({ kind: "notAllowed", what: "selecting a field" });
    if ("A_Expr" in node) builtIn(node.A_Expr.name);
    if ("SubLink" in node && node.SubLink.operName) builtIn(node.SubLink.operName);
    if ("SortBy" in node && node.SortBy.useOp) builtIn(node.SortBy.useOp);
    if ("TypeCast" in node) builtIn(node.TypeCast.typeName?.names);
    if ("SQLValueFunction" in node && !/DATE|TIME/.test(node.SQLValueFunction.op ?? ""))
      refuse({ kind: "notAllowed", what: "an expression that asks about the session" });
    return true;
  });
}
