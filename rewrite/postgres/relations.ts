// Finds the relations that a statement names, and edits its text where it names them.
import type { Node, RangeVar, ScanToken, WithClause } from "libpg-query";
import { quoteName } from "../quote.ts";
import { bodyOf, kindOf, type NodeKind } from "./syntax.ts";

export const nameAsWritten = ({ catalogname, schemaname, relname }: RangeVar): string =>
  [catalogname, schemaname, relname].flatMap((part) => (part === undefined ? [] : [quoteName(part)])).join(".");

/**
 * Every relation that a tree names. The parser wraps only some of them in a node, so they are known by their fields. A
 * name that means a WITH query where it stands is left out, as is one after FOR UPDATE OF, which means an alias.
 */
export function relationsIn(tree: unknown, queries: readonly string[] = []): RangeVar[] {
  if (typeof tree !== "object" || tree === null || "LockingClause" in tree) return [];
  if ("RangeVar" in tree) {
    const relation = tree.RangeVar as RangeVar;
    return !relation.schemaname && queries.includes(relation.relname ?? "") ? [] : [relation];
  }
  if ("relname" in tree && "relpersistence" in tree) return [tree as RangeVar];
  const { withClause, ...parts } = tree as { withClause?: WithClause };
  const own = (withClause?.ctes ?? []).flatMap((node) => bodyOf(node, "CommonTableExpr") ?? []);
  const visible = (count?: number) => [...queries, ...own.slice(0, count).map(({ ctename = "" }) => ctename)];
  return [
    ...own.flatMap(({ ctequery }, index) => relationsIn(ctequery, visible(withClause?.recursive ? undefined : index))),
    ...Object.values(parts).flatMap((part) => relationsIn(part, own.length > 0 ? visible() : queries)),
  ];
}

/** The relations that a FROM list names itself, and not within a subquery. */
export const relationsFrom = (items: readonly (Node | undefined)[] = []): RangeVar[] =>
  items.flatMap((item) => {
    const join = bodyOf(item, "JoinExpr");
    if (join) return relationsFrom([join.larg, join.rarg]);
    return bodyOf(bodyOf(item, "RangeTableSample")?.relation ?? item, "RangeVar") ?? [];
  });

export const isComment = ({ text }: ScanToken): boolean => text.startsWith("--") || text.startsWith("/*");

/** The name that a token stands for, if it is a name. */
export const nameOfToken = ({ text }: ScanToken): string =>
  text.startsWith('"') ? text.slice(1, -1).replaceAll('""', '"') : text.replace(/[A-Z]/g, (one) => one.toLowerCase());

const QUERIES: readonly NodeKind[] = ["SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"];

/** The query or write that a statement runs now. One that it keeps for later, as a view's, does not count. */
export function runningQuery(statement: Node | undefined): Node | undefined {
  if (!statement || QUERIES.includes(kindOf(statement))) return statement;
  const created = bodyOf(statement, "CreateTableAsStmt");
  const outer =
    bodyOf(statement, "ExplainStmt") ??
    bodyOf(statement, "DeclareCursorStmt") ??
    bodyOf(statement, "CopyStmt") ??
    (created?.objtype === "OBJECT_TABLE" ? created : undefined);
  return runningQuery(outer?.query);
}
