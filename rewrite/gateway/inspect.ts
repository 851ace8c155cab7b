// Questions about a qualified tree that several rules ask.
import type { FuncCall, Node, SelectStmt } from "libpg-query";
import { holdsDeferred } from "../postgres/deferred.ts";
import type { Placement } from "../postgres/joins.ts";
import {
  aliasOf,
  bodyOf,
  builtInName,
  findAll,
  freeAliases,
  freeColumns,
  integerOf,
  kindOf,
  namesOf,
  ownCalls,
  partsOf,
  required,
  syntaxKey,
  targetsOf,
  walk,
} from "../postgres/syntax.ts";
import type { Column } from "../types.ts";
import type { FunctionTraits, Rewriting, Table } from "./context.ts";

export const aliasOfItem = (item: Node): string =>
  aliasOf(required(bodyOf(item, "RangeVar") ?? bodyOf(item, "RangeSubselect") ?? bodyOf(item, "RangeFunction")));

export const tableItemsIn = (tree: unknown): Node[] => findAll(tree, "RangeVar").map((RangeVar) => ({ RangeVar }));

export const readsHybrid = (rewriting: Rewriting, tree: unknown): boolean =>
  tableItemsIn(tree).some((item) => rewriting.hybridOf(item));

export const traitsOf = ({ catalog }: Rewriting, call: FuncCall): FunctionTraits =>
  catalog.traits(namesOf(call.funcname).at(-1) ?? "");

export const isVolatile = (rewriting: Rewriting, tree: unknown): boolean =>
  findAll(tree, "FuncCall").some((call) => traitsOf(rewriting, call).volatile);

export const isAggregateCall = (rewriting: Rewriting, call: FuncCall): boolean =>
  !call.over && traitsOf(rewriting, call).aggregate;

/** It is the same for every row and group. `count(*)` reads no column, and is still no such value. */
export const isValue = (rewriting: Rewriting, node: Node): boolean =>
  freeColumns(node).length === 0 &&
  !isVolatile(rewriting, node) &&
  ownCalls(node).every((call) => {
    const { aggregate, returnsSet } = traitsOf(rewriting, call);
    return !call.over && !aggregate && !returnsSet;
  });

/** The clauses that are worked out after grouping. */
export const upperClauses = ({
  targetList,
  havingClause,
  sortClause,
  distinctClause,
  windowClause,
}: SelectStmt): SelectStmt => ({
  targetList,
  havingClause,
  sortClause,
  distinctClause,
  windowClause,
});

export const isGrouped = (rewriting: Rewriting, select: SelectStmt): boolean =>
  Boolean(select.groupClause || select.havingClause) ||
  ownCalls(upperClauses(select)).some((call) => isAggregateCall(rewriting, call));

/** Its output is no longer one row for each row that came in, or depends on other rows. */
export const hasWindowOrSet = (rewriting: Rewriting, select: SelectStmt): boolean =>
  ownCalls(upperClauses(select)).some((call) => call.over || traitsOf(rewriting, call).returnsSet);

/** It reads these relations and no others, and at least one of them. */
export function readsOnly(tree: unknown, aliases: ReadonlySet<string>): boolean {
  const free = freeAliases(tree);
  return free.length > 0 && free.every((alias) => aliases.has(alias));
}

export function columnOf(node: Node | undefined): { alias: string; name: string } | undefined {
  const reference = bodyOf(node, "ColumnRef");
  return reference && partsOf(reference);
}

export const storedColumn = (table: Table | undefined, name: string): Column | undefined =>
  table?.facts.columns.find((column) => column.name === name);

/** The names of a relation's columns that a tree uses, in order of first use. */
export const usedColumns = (tree: unknown, alias: string): string[] => [
  ...new Set(
    findAll(tree, "ColumnRef")
      .map(partsOf)
      .filter((part) => part.alias === alias)
      .map(({ name }) => name),
  ),
];

/** For `a = b` in which one side is a column of the relation: that column, and the other side. */
export function equated(condition: Node, alias: string): { name: string; other: Node } | undefined {
  const { kind, name, lexpr, rexpr } = bodyOf(condition, "A_Expr") ?? {};
  if (kind !== "AEXPR_OP" || builtInName(name) !== "=" || !lexpr || !rexpr) return undefined;
  const [own, other] = columnOf(lexpr)?.alias === alias ? [lexpr, rexpr] : [rexpr, lexpr];
  const column = columnOf(own);
  return column?.alias === alias ? { name: column.name, other } : undefined;
}

/** Null wherever its columns all are, so that a row which an outer join fills in needs no value of its own. */
export function isStrict(node: Node): boolean {
  let strict = freeColumns(node).length > 0;
  walk(node, (part) => {
    const arithmetic =
      "A_Expr" in part && part.A_Expr.kind === "AEXPR_OP" && /^[-+*/%]$/.test(builtInName(part.A_Expr.name) ?? "");
    strict &&= arithmetic || ["ColumnRef", "A_Const", "TypeCast", "String"].includes(kindOf(part));
    return strict;
  });
  return strict;
}

/** It gives the same rows when it is worked out a second time, elsewhere in the statement, and may be worked out early. */
export const isRepeatable = (rewriting: Rewriting, tree: unknown): boolean =>
  !isVolatile(rewriting, tree) &&
  !holdsDeferred(tree) &&
  findAll(tree, "RangeVar").every(({ schemaname }) => schemaname) &&
  findAll(tree, "SelectStmt").every(
    ({ limitCount, limitOffset, distinctClause }) =>
      !limitCount && !limitOffset && !distinctClause?.some((key) => Object.keys(key).length),
  );

/** A subquery that stands alone has a LIMIT, and its order does not settle which values that keeps. */
export const picksAmongTies = (tree: unknown): boolean =>
  findAll(tree, "SelectStmt").some((select) => {
    if ((!select.limitCount && !select.limitOffset) || freeColumns(select).length > 0) return false;
    const keys = (select.sortClause ?? []).map((key) => bodyOf(key, "SortBy")?.node);
    return targetsOf(select).some(
      ({ val }, index) => !keys.some((key) => integerOf(key) === index + 1 || syntaxKey(key) === syntaxKey(val)),
    );
  });

/** It may have a collation from outside pg_catalog, which the connector may have no right to name. */
export const hasUserCollation = (rewriting: Rewriting, tree: unknown): boolean =>
  findAll(tree, "CollateClause").length > 0 ||
  tableItemsIn(tree).some((item) =>
    usedColumns(tree, aliasOfItem(item)).some((name) =>
      storedColumn(rewriting.tableOf(item), name)?.collate?.includes("."),
    ),
  );

/** By a value of the row. The hot side would divide in rows that a later join or FILTER keeps from the division. */
export function mayDivideByZero(value: Node): boolean {
  const divisors = [
    ...findAll(value, "A_Expr").flatMap(({ name, rexpr }) => (/^[/%]$/.test(builtInName(name) ?? "") ? [rexpr] : [])),
    ...findAll(value, "FuncCall").flatMap(({ funcname, args }) => (builtInName(funcname) === "mod" ? [args?.[1]] : [])),
  ];
  return divisors.some((by) => freeColumns(by).length > 0 && bodyOf(by, "A_Expr")?.kind !== "AEXPR_NULLIF");
}

/** They are columns of these relations, and of one built-in type and collation, so they are equal by the same rule. */
export function areAlike(rewriting: Rewriting, nodes: readonly Node[], among: readonly Placement[]): boolean {
  const columns = nodes.map((node) => {
    const { alias, name = "" } = columnOf(node) ?? {};
    const placement = among.find(({ item }) => aliasOfItem(item) === alias);
    return placement && storedColumn(rewriting.tableOf(placement.item), name);
  });
  return columns.every(
    (column) =>
      column && column.type.kind !== "verbatim" && !column.collate && column.declared === columns[0]?.declared,
  );
}
