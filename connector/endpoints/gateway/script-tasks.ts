// The parsing of a Query of several statements, as a task for a planning thread.
import type { Node, TransactionStmt } from "libpg-query";
import { loadModule, parseSync } from "libpg-query";

await loadModule();

export interface ScriptStatement {
  readonly sql: string;
  /** Where the statement starts in the Query's text, which is just after the end of the one before. */
  readonly start: number;
  readonly end: number;
  /** The parsed statement, if it controls the transaction, as BEGIN and COMMIT do. */
  readonly control?: TransactionStmt | undefined;
  readonly forbidsCuts?: boolean;
}

/** A Query is not cut if it has COPY FROM STDIN, whose data a cut would block, or EXECUTE, which may hide a COMMIT. */
const forbidsCuts = (node: Node | undefined): boolean =>
  !!node && ("ExecuteStmt" in node || ("CopyStmt" in node && !!node.CopyStmt.is_from && !node.CopyStmt.filename));

export function parseScript(text: string): ScriptStatement[] {
  const bytes = Buffer.from(text);
  let [byte, start] = [0, 0];
  return (parseSync(text).stmts ?? []).map(({ stmt, stmt_location = 0, stmt_len }) => {
    const endByte = stmt_len ? stmt_location + stmt_len : bytes.length;
    const sql = bytes.toString("utf8", byte, endByte);
    const control = stmt && "TransactionStmt" in stmt ? stmt.TransactionStmt : undefined;
    const statement = { sql, start, end: start + sql.length, control, forbidsCuts: forbidsCuts(stmt) };
    [byte, start] = [endByte + 1, statement.end + 1];
    return statement;
  });
}
