// Where a simple Query of several statements may be cut, so that its pieces together do what it does whole.
import { inThread } from "../../planning/pool.ts";
import type * as Tasks from "./script-tasks.ts";
import type { ScriptStatement } from "./script-tasks.ts";
import { dependsOnSettings, type Standing } from "./session-state.ts";

const runTask = inThread<typeof Tasks>();

export interface Cut {
  /** The statement runs in the Query's implicit transaction, which a cut must keep open. */
  readonly implicit: boolean;
  /** An earlier statement of the Query commits. */
  readonly afterCommit: boolean;
}

export const withoutSemicolon = (text: string): string =>
  text.trimEnd().endsWith(";") ? text.slice(0, text.lastIndexOf(";")) : text;

/** Splits a Query into its statements. Gives none if the text does not parse. */
export async function splitScript(text: string): Promise<ScriptStatement[]> {
  if (/;\s*\S/.test(text)) return runTask("parseScript", text).catch(() => []);
  const sql = withoutSemicolon(text);
  return [{ sql, start: 0, end: sql.length }];
}

/** Whether a Query may change how SQL is read. The change would affect later pieces, but not the uncut Query. */
const mayChangeReading = (sql: string): boolean =>
  /client_encoding|standard_conforming_strings|backslash_quote|\bset\s+names\b|\breset\s+all\b/i.test(sql);

/** For each statement, whether a piece may start with it. */
export function findCuts(
  text: string,
  statements: readonly ScriptStatement[],
  standing: Standing,
): (Cut | undefined)[] {
  if (standing === "pipeline" || standing === "aborted" || statements.some(({ forbidsCuts }) => forbidsCuts)) return [];
  if (dependsOnSettings(text) && mayChangeReading(text)) return [];
  const lastControl = statements.findLastIndex(({ control }) => control);
  let [inBlock, afterCommit] = [standing === "block", false];
  return statements.map((statement, index) => {
    // A cut replaces the implicit transaction with a block, which a later BEGIN or COMMIT would notice.
    const cut = inBlock || index > lastControl ? { implicit: !inBlock, afterCommit } : undefined;
    const { kind, chain = false } = statement.control ?? {};
    if (kind === "TRANS_STMT_BEGIN" || kind === "TRANS_STMT_START") inBlock = true;
    if (kind === "TRANS_STMT_COMMIT" || kind === "TRANS_STMT_PREPARE") afterCommit = true;
    if (kind === "TRANS_STMT_COMMIT" || kind === "TRANS_STMT_PREPARE" || kind === "TRANS_STMT_ROLLBACK")
      inBlock = chain;
    return cut;
  });
}
