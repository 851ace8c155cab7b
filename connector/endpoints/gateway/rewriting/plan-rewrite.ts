// Runs the planning of a rewrite in a planning thread, and fetches what that needs from the caller's session.
import type { Node } from "libpg-query";
import { assemble } from "../../../../rewrite/gateway/assemble.ts";
import type { Fragment } from "../../../../rewrite/gateway/context.ts";
import type { Switches } from "../../../../rewrite/gateway/switches.ts";
import { printStatement } from "../../../../rewrite/postgres/parse.ts";
import { refuse } from "../../../../rewrite/verdict.ts";
import type { Engine } from "../../../engine/engine.ts";
import { withLocaleFacts } from "../../../engine/locale.ts";
import { type Budget, inThread } from "../../../planning/pool.ts";
import type { CallerSession, Statement } from "../rewriter.ts";
import type { Meanings } from "./meanings.ts";
import type * as Tasks from "./rewrite-tasks.ts";
import { describeTables } from "./tables.ts";

export const runRewriteTask = inThread<typeof Tasks>();

/** Another way for fragments' rows to reach PostgreSQL, in buckets. */
export interface Route {
  /** Gives the FROM item for a fragment's rows. `request` is the SQL that gives its request. */
  open(fragment: Fragment, request: Statement): Promise<Node>;
}

interface RewriteRequest extends Statement {
  readonly meanings: Meanings;
  readonly switches: Switches;
  readonly budget: Budget;
  readonly route: Route | undefined;
}

/** The oids of each type and of its array, which are fixed in every version of PostgreSQL. */
const TYPE_OIDS = {
  bool: [16, 1000],
  bytea: [17, 1001],
  int2: [21, 1005],
  int4: [23, 1007],
  int8: [20, 1016],
  float4: [700, 1021],
  float8: [701, 1022],
  numeric: [1700, 1231],
  text: [25, 1009],
  varchar: [1043, 1015],
  bpchar: [1042, 1014],
  date: [1082, 1182],
  time: [1083, 1183],
  timestamp: [1114, 1115],
  timestamptz: [1184, 1185],
  interval: [1186, 1187],
  uuid: [2950, 2951],
};

const TYPE_NAMES = new Map(
  Object.entries(TYPE_OIDS).flatMap(([name, oids]) => oids.map((oid, array) => [oid, array ? `${name}[]` : name])),
);

/** The rules do no I/O. Where they want a type from the session, it is asked for and they run again. */
async function answeringQuestions<Result extends object>(
  engine: Engine,
  session: CallerSession,
  { sql, parameterTypes, meanings, switches }: RewriteRequest,
  plan: (input: Tasks.RewriteInput) => Promise<Result | Tasks.TypeQuestions>,
): Promise<Result> {
  const tables = await describeTables(engine, session, [...meanings.relations.values()]);
  const types = new Map<string, string | undefined>();
  const input = { sql, meanings, switches, tables, types, backend: engine.backend.name };
  return withLocaleFacts(engine, meanings.timeZone, async (locale) => {
    for (;;) {
      const result = await plan({ ...input, locale });
      if (!("questions" in result)) return result;
      for (const question of result.questions) {
        const described = question.sql ? await session.describe(question.sql, parameterTypes) : undefined;
        types.set(question.key, TYPE_NAMES.get(described?.columns[0]?.typeOid ?? 0));
      }
    }
  });
}

export async function planRewrite(
  engine: Engine,
  session: CallerSession,
  request: RewriteRequest,
): Promise<Tasks.Rewrite> {
  const { sql, parameterTypes, switches, budget, route } = request;
  if (!switches.rewrite) refuse({ kind: "switchedOff", setting: "tierline.rewrite" });
  const options = { budget, signal: session.signal };
  if (!route)
    return answeringQuestions(engine, session, request, (input) => runRewriteTask("rewriteOnChannels", input, options));

  const { select, finished, fragments, decisions } = await answeringQuestions(engine, session, request, (input) =>
    runRewriteTask("planForRoute", input, options),
  );
  if (fragments.length === 0) return { decisions };
  // Only a command takes a route, so no other client waits for this thread.
  const standIns = new Map(finished);
  for (const fragment of fragments) {
    const requestSql = printStatement({ SelectStmt: assemble(fragment.request, standIns) });
    standIns.set(fragment.alias, await route.open(fragment, { sql: requestSql, parameterTypes }));
  }
  return {
    decisions,
    printed: await runRewriteTask("printRewrite", { sql, select: assemble(select, standIns) }, options),
  };
}
