// A whole row has a type that the plan does not know. Where it only becomes JSON, a row of its columns takes its place.
import type { FuncCall, Node, SelectStmt } from "libpg-query";
import { bodyOf, builtInName, findAll, integerNode, nameNodes, namesOf, targetsOf } from "../postgres/syntax.ts";
import type { VisibleRelation } from "./name-scope.ts";

/** Of a row, these functions use only its fields' names and values, and not its type. */
const READS_FIELDS = /^(row_to_json|to_jsonb?|jsonb?_agg|count)$/;

/** The parts of the name in the call's first argument, where that may be such a row. */
export function rowReadBy({ funcname, args, agg_distinct }: FuncCall): string[] | undefined {
  const reference = READS_FIELDS.test(builtInName(funcname) ?? "") && !agg_distinct && bodyOf(args?.[0], "ColumnRef");
  return reference ? namesOf(reference.fields) : undefined;
}

export const wholeRowNames = (select: SelectStmt): Set<string> =>
  new Set(
    findAll(select, "FuncCall")
      .map(rowReadBy)
      .flatMap((names = []) => (names.at(-1) === "*" ? names.at(-2) : names.length === 1 && names[0]) || []),
  );

/** `row_to_json((SELECT t FROM …))` as `(SELECT row_to_json(t) FROM …)`. Both are null where there is no row. */
export function withinSubquery(call: FuncCall): Node | undefined {
  const link = call.args?.length === 1 ? bodyOf(call.args[0], "SubLink") : undefined;
  const select = link?.subLinkType === "EXPR_SUBLINK" ? bodyOf(link.subselect, "SelectStmt") : undefined;
  if (!select || !/^(row_to_json|to_jsonb?)$/.test(builtInName(call.funcname) ?? "")) return undefined;
  const [{ val } = {}, another] = targetsOf(select);
  const isName = val && !another && bodyOf(bodyOf(val, "ColumnRef")?.fields?.at(-1), "String");
  if (!isName || select.distinctClause || select.groupClause || select.sortClause) return undefined;
  const targetList = [{ ResTarget: { val: { FuncCall: { ...call, args: [val] } } } }];
  return { SubLink: { ...link, subselect: { SelectStmt: { ...select, targetList } } } };
}

/** A subquery of one row, whose fields have `colnames`. */
function namedRow({ columns, presence }: VisibleRelation): Node {
  const fields = {
    args: columns.map(({ node }) => ({ ...node })),
    colnames: nameNodes(...columns.map(({ name }) => name)),
  };
  const select = {
    targetList: [{ ResTarget: { val: { RowExpr: fields } } }],
    whereClause: presence && { ...presence },
  };
  return { SubLink: { subLinkType: "EXPR_SUBLINK", subselect: { SelectStmt: select } } };
}

/** What takes the row's place in the call. `count` asks only whether there is one. */
export const rowFor = ({ funcname }: FuncCall, relation: VisibleRelation): Node =>
  builtInName(funcname) === "count" ? { ...(relation.presence ?? integerNode(1)) } : namedRow(relation);
