// A statement that is not rewritten reads its cold rows through postgres_fdw, which must not be sent certain subqueries.
import { LRUCache } from "lru-cache";
import type { CallerSession, Rewriter, Statement } from "../rewriter.ts";
import { askMeanings, type Mentions } from "./meanings.ts";
import { runRewriteTask } from "./plan-rewrite.ts";

const HAS_SUBQUERY = /\(\s*(?:select|with|values|table|\/\*|--)/i;
const KEPT_CHARACTERS = 1024 * 1024;

/** Wraps a rewriter so that PostgreSQL works out such subqueries under the session's own settings. */
export function withLocalSubqueries(rewriter: Rewriter): Rewriter {
  const known = new LRUCache<string, { mentions: Mentions | undefined }>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: (_, sql) => sql.length,
  });

  async function edit({ sql, parameterTypes }: Statement, session: CallerSession): Promise<Statement | undefined> {
    const { signal } = session;
    const { mentions } = known.get(sql) ?? {
      mentions: await runRewriteTask("mentionsIfValuesAreSent", sql, { signal }),
    };
    known.set(sql, { mentions });
    if (!mentions) return undefined;
    const meanings = await askMeanings(session, mentions, (views) =>
      runRewriteTask("mentionsInViews", views, { signal }),
    );
    if (![...meanings.relations.values()].some(({ hybrid }) => hybrid)) return undefined;
    const userDefined = meanings.functions.flatMap(([name, , , , , isUserDefined]) => (isUserDefined ? name : []));
    const edited = await runRewriteTask("keepValuesLocal", { sql, userDefined }, { signal });
    return edited ? { sql: edited, parameterTypes } : undefined;
  }

  return {
    mayRewrite: (sql) => rewriter.mayRewrite(sql),
    rewrite: async (statement, session) =>
      (await rewriter.rewrite(statement, session)) ??
      // A statement that cannot be parsed, or whose names cannot be looked up, runs as written.
      (HAS_SUBQUERY.test(statement.sql) ? edit(statement, session).catch(() => undefined) : undefined),
  };
}
