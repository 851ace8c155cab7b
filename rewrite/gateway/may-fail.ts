// Says which expressions can raise an error. A rewrite must not work one out where PostgreSQL would not have reached it.
import type { A_Expr, FuncCall, Node, SelectStmt, SubLink, TypeCast } from "libpg-query";
import { typeNameOf } from "../postgres/casts.ts";
import { isConstant } from "../postgres/constants.ts";
import { bodyOf, builtInName, integerOf, isSetOperation, partsOf, required, walk } from "../postgres/syntax.ts";
import { query } from "../postgres/template.ts";
import type { Rewriting } from "./context.ts";
import { aliasOfItem, hasWindowOrSet, isGrouped, isValue, storedColumn, tableItemsIn } from "./inspect.ts";

/** Built-in functions that have a result for all values, given that every argument but one is a literal. */
const TOTAL_FUNCTIONS = new Set(
  `count sum avg min max bool_and bool_or every variance var_samp var_pop stddev stddev_samp stddev_pop array_agg string_agg
   row_number rank dense_rank now statement_timestamp transaction_timestamp round trunc floor ceil sign scale length upper lower
   btrim ltrim rtrim left right concat replace strpos starts_with date_trunc date_part extract to_char timezone`.split(
    /\s+/,
  ),
);

const TOTAL_OPERATORS = /^([<>]=?|=|<>|\|\||->>?|!?~~\*?|(NOT )?BETWEEN( SYMMETRIC)?)$/;

const isLiteral = (node: Node | undefined): boolean => !!bodyOf(bodyOf(node, "TypeCast")?.arg ?? node, "A_Const");

function operatorMayFail({ name, lexpr, rexpr }: A_Expr): boolean {
  const operator = builtInName(name) ?? "";
  if (!/^[/%]$/.test(operator)) return !TOTAL_OPERATORS.test(operator) && !/^[-+*]$/.test(operator);
  const divisor = bodyOf(rexpr, "A_Const");
  const guard = bodyOf(rexpr, "A_Expr");
  const isNeverZero =
    Number(divisor?.fval?.fval ?? integerOf(rexpr) ?? 0) > 0 ||
    (guard?.kind === "AEXPR_NULLIF" && integerOf(guard.rexpr) === 0);
  return !lexpr || !isNeverZero;
}

function callMayFail({ funcname, args = [] }: FuncCall): boolean {
  const name = builtInName(funcname) ?? "";
  if (/^substr(ing)?$/.test(name)) return !args.slice(1).every((arg) => (integerOf(arg) ?? -1) >= 0);
  return !TOTAL_FUNCTIONS.has(name) || args.filter((arg) => !isLiteral(arg)).length > 1;
}

type TypeReader = (value: Node | undefined) => string | undefined;

const isArithmetic = (node: Node): boolean => /^[-+*/]$/.test(builtInName(bodyOf(node, "A_Expr")?.name) ?? "");

/** Gives the built-in type of a value in the tree, where its syntax or its tables show it. */
function typesIn(rewriting: Rewriting, tree: unknown): TypeReader {
  const typeOf: TypeReader = (value) => {
    if (!value) return undefined;
    if ("A_Const" in value) return value.A_Const.fval?.fval?.includes(".") ? "numeric" : undefined;
    if ("TypeCast" in value) return targetOf(value.TypeCast);
    if ("ColumnRef" in value) {
      const { alias, name } = partsOf(value.ColumnRef);
      const item = tableItemsIn(tree).find((table) => aliasOfItem(table) === alias);
      const type = item && storedColumn(rewriting.tableOf(item), name)?.type;
      return type && type.kind !== "verbatim" ? typeNameOf(type) : undefined;
    }
    const { funcname, args } = bodyOf(value, "FuncCall") ?? {};
    const called = builtInName(funcname) ?? "";
    if (/^(min|max)$/.test(called)) return typeOf(args?.[0]);
    if (/^(sum|avg)$/.test(called) && typeOf(args?.[0]) === "numeric") return "numeric";
    const { lexpr, rexpr } = bodyOf(value, "A_Expr") ?? {};
    if (isArithmetic(value) && [lexpr, rexpr].map(typeOf).includes("numeric")) return "numeric";
    return isConstant(value) && isValue(rewriting, value) ? rewriting.typeOf(query`SELECT ${value}`) : undefined;
  };
  return typeOf;
}

const targetOf = ({ typeName }: TypeCast): string =>
  `${builtInName(typeName?.names)}${typeName?.arrayBounds ? "[]" : ""}`;

const TIMES = /^(date|timestamp|timestamptz)$/;

function castMayFail(cast: TypeCast, typeOf: TypeReader): boolean {
  const target = targetOf(cast);
  if (bodyOf(cast.arg, "A_Const") || /^(text|varchar|bpchar)$/.test(target)) return false;
  const source = typeOf(cast.arg) ?? "";
  if (TIMES.test(source) && TIMES.test(target)) return false;
  const widens = /^(int[248]>(int8|numeric|float8)|float4>float8)$/.test(`${source}>${target}`);
  return Boolean(cast.typeName?.typmods) || !(source === target || widens);
}

/** Decimals have no end to their range that matters, and an interval moves a time by little. */
function mayOverflow(node: Node, operators: RegExp, typeOf: TypeReader): boolean {
  const { name, lexpr, rexpr } = bodyOf(node, "A_Expr") ?? {};
  return (
    operators.test(builtInName(name) ?? "") &&
    ![lexpr, rexpr].some((side) => /^(numeric|interval)$/.test(typeOf(side) ?? ""))
  );
}

/** The node's own operation has no result for some ordinary values, as a division or a cast from text has none. */
function isPartial(node: Node, typeOf: TypeReader): boolean {
  if ("A_Expr" in node) return operatorMayFail(node.A_Expr) || mayOverflow(node, /^\*$/, typeOf);
  if ("FuncCall" in node) return callMayFail(node.FuncCall);
  return "TypeCast" in node && castMayFail(node.TypeCast, typeOf);
}

function givesAtMostOneRow(rewriting: Rewriting, select: SelectStmt): boolean {
  if ((integerOf(select.limitCount) ?? 2) <= 1 && select.limitOption === "LIMIT_OPTION_COUNT") return true;
  if (isSetOperation(select) || select.valuesLists || select.groupClause || hasWindowOrSet(rewriting, select))
    return false;
  return !select.fromClause || isGrouped(rewriting, select);
}

const mayGiveSeveralRows = (rewriting: Rewriting, { subLinkType, subselect }: SubLink): boolean =>
  subLinkType === "EXPR_SUBLINK" && !givesAtMostOneRow(rewriting, required(bodyOf(subselect, "SelectStmt")));

function operationsWhere(rewriting: Rewriting, tree: unknown, from: unknown, holds: typeof isPartial): Node[] {
  const typeOf = typesIn(rewriting, [tree, from]);
  const found: Node[] = [];
  walk(tree, (node) => {
    if (holds(node, typeOf)) found.push(node);
    return true;
  });
  return found;
}

/** The operations in a tree that have no result for some ordinary values. */
export const partialOperations = (rewriting: Rewriting, tree: unknown): Node[] =>
  operationsWhere(rewriting, tree, [], isPartial);

/** Those, and what fails only at the end of a type's range or where a scalar subquery finds several rows. `from` holds the tables of its columns. */
export const fallibleOperations = (rewriting: Rewriting, tree: unknown, from: readonly Node[] = []): Node[] =>
  operationsWhere(
    rewriting,
    tree,
    from,
    (node, typeOf) =>
      isPartial(node, typeOf) ||
      mayOverflow(node, /^[-+]$/, typeOf) ||
      ("SubLink" in node && mayGiveSeveralRows(rewriting, node.SubLink)),
  );
