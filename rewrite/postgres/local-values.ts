// postgres_fdw works out the value of a subquery that it sends under a DateStyle and a search path of its own. It does not
// send a COALESCE, so a subquery whose value may depend on those settings is put in one.
import type { Node } from "libpg-query";
import { bodyOf, conjunctsOf, findAll, namesOf, transform, walk } from "./syntax.ts";

/** The types, operators and functions that print a value or look a name up. */
const READING_SETTINGS = [
  ...["text", "varchar", "bpchar", "||", "concat", "concat_ws", "format", "array_to_string", "quote_literal"],
  ...["regclass", "to_regclass", "current_schema", "current_schemas"],
];

const CONDITION_FIELDS = ["whereClause", "havingClause", "quals", "joinCondition"];

const conditionsIn = (tree: unknown): Node[] =>
  Object.entries(typeof tree === "object" ? (tree ?? {}) : {}).flatMap(([field, part]) => [
    ...(CONDITION_FIELDS.includes(field) ? conjunctsOf(part) : []),
    ...conditionsIn(part),
  ]);

/** The subqueries that postgres_fdw may send with a condition. It sends no IN, and an EXISTS by itself is joined. */
function valuesIn(condition: Node): Node[] {
  const { boolop, args } = bodyOf(condition, "BoolExpr") ?? {};
  const whole = boolop === "NOT_EXPR" ? args?.[0] : condition;
  const values: Node[] = [];
  walk(condition, (node) => {
    const type = bodyOf(node, "SubLink")?.subLinkType;
    const { lexpr, rexpr } = bodyOf(node, "A_Expr") ?? {};
    // A subquery that is compared with a row has several columns, so the whole comparison is the value.
    const isRowComparison = bodyOf(lexpr, "RowExpr") && bodyOf(rexpr, "SubLink");
    const isValue = type === "EXISTS_SUBLINK" ? node !== whole : type === "EXPR_SUBLINK" || type === "ARRAY_SUBLINK";
    if (isRowComparison || isValue) values.push(node);
    return !isRowComparison && !("SelectStmt" in node);
  });
  return values;
}

function readsSettings(tree: unknown, isBuiltIn: (name: string) => boolean): boolean {
  const last = (names: readonly Node[] | undefined) => namesOf(names).at(-1) ?? "";
  const functions = findAll(tree, "FuncCall").map(({ funcname }) => last(funcname));
  const operators = findAll(tree, "A_Expr").map(({ name }) => last(name));
  const casts = findAll(tree, "TypeCast").flatMap(({ arg, typeName }) =>
    bodyOf(arg, "A_Const") ? [] : last(typeName?.names),
  );
  return (
    [...functions, ...operators, ...casts].some((name) => READING_SETTINGS.includes(name)) ||
    findAll(tree, "SQLValueFunction").some(({ op }) => op === "SVFOP_CURRENT_SCHEMA") ||
    !functions.every(isBuiltIn)
  );
}

/** Gives the tree itself if no subquery needs to be kept from postgres_fdw. */
export function withLocalValues<Tree>(tree: Tree, isBuiltIn: (name: string) => boolean): Tree {
  const ctes = findAll(tree, "CommonTableExpr");
  // A WITH query runs when it is first read, and may read others.
  const readsCte = (value: Node) =>
    findAll(value, "RangeVar").some(({ relname }) => ctes.some(({ ctename }) => ctename === relname));
  const pending = new Set(
    conditionsIn(tree)
      .flatMap(valuesIn)
      .filter((value) => readsSettings(readsCte(value) ? [value, ctes] : value, isBuiltIn)),
  );
  const wrap = (node: Node): Node | undefined =>
    pending.delete(node) ? { CoalesceExpr: { args: [transform(node, wrap)] } } : undefined;
  return transform(tree, wrap);
}
