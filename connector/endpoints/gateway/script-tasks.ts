// The parsing of a Query of several statements, as a task for a planning thread.
import type { Node, TransactionStmt } from "libpg-query";
import { loadModule, parseSync } from "libpg-query";

await loadModule();

export interface ScriptStatement {
  readonly sql: string;
  /** Its place in the Query's text, from the end of the statement before. */
  readonly start: number;
  readonly end: number;
  /** Set for a transaction statement. */
  readonly control?: TransactionStmt | undefined;
  readonly forbidsCuts?: boolean;
}

/** COPY's data would have to pass while the gateway holds the client's stream; EXECUTE may be a COMMIT in disguise. */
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
