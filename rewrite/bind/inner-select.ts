import type { Node, SelectStmt } from "libpg-query";
import { kindOf } from "../postgres/syntax.ts";

/** The SELECT that a statement runs once, now, and the statement with another in its place. */
export interface InnerSelect {
  readonly select: SelectStmt;
  replace(select: SelectStmt): Node;
}

/** A view's or a prepared statement's SELECT is kept for later, so it is left alone. */
export function innerSelect(statement: Node | undefined): InnerSelect | undefined {
  if (!statement) return undefined;
  if ("SelectStmt" in statement) return { select: statement.SelectStmt, replace: (SelectStmt) => ({ SelectStmt }) };
  const within = <Field extends string>(body: Partial<Record<Field, Node>>, field: Field): InnerSelect | undefined => {
    const inner = innerSelect(body[field]);
    return (
      inner && {
        ...inner,
        replace: (select) => ({ ...statement, [kindOf(statement)]: { ...body, [field]: inner.replace(select) } }),
      }
    );
  };
  if ("ExplainStmt" in statement) return within(statement.ExplainStmt, "query");
  if ("DeclareCursorStmt" in statement) return within(statement.DeclareCursorStmt, "query");
  if ("CopyStmt" in statement) return within(statement.CopyStmt, "query");
  if ("InsertStmt" in statement && !statement.InsertStmt.withClause) return within(statement.InsertStmt, "selectStmt");
  const table = "CreateTableAsStmt" in statement && statement.CreateTableAsStmt.objtype === "OBJECT_TABLE";
  return table ? within(statement.CreateTableAsStmt, "query") : undefined;
}
