// Runs the planning of a rewrite in a planning thread, and fetches what that needs from the caller's session.

import type { Fragment } from "../../../../rewrite/emit/channels.ts";
import { fillHoles } from "../../../../rewrite/emit/holes.ts";
import type { Switches } from "../../../../rewrite/plan/switches.ts";
import { hybridOf, type Table } from "../../../../rewrite/plan/tables.ts";
import { refuse, switchedOff } from "../../../../rewrite/verdict.ts";
import type { Engine } from "../../../engine/engine.ts";
import { foreseenFragment } from "../../../engine/fragments.ts";
import { withLocaleFacts } from "../../../engine/locale.ts";
import type { ColdStatement } from "../../../engine/statement.ts";
import { type Budget, inThread } from "../../../planning/pool.ts";
import type { CallerSession, Statement } from "../rewriter.ts";
import type { Meanings } from "./meanings.ts";
import type * as Tasks from "./rewrite-tasks.ts";
import { describeTables } from "./tables.ts";

export const runRewriteTask = inThread<typeof Tasks>();

/** Another way for fragments' rows to reach PostgreSQL, in buckets. */
export interface Route {
  /** Gives a SELECT of a fragment's rows. */
  open(fragment: Fragment): Promise<string>;
}

interface RewriteRequest extends Statement {
  readonly meanings: Meanings;
  readonly switches: Switches;
  readonly budget: Budget;
  readonly route: Route | undefined;
}

/** The oids of each type and of its array, which are fixed in every version of PostgreSQL. */
export const TYPE_OIDS = {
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
  jsonb: [3802, 3807],
} as const;

export const TYPE_NAMES = new Map<number, string>(
  Object.entries(TYPE_OIDS).flatMap(([name, oids]) => oids.map((oid, array) => [oid, array ? `${name}[]` : name])),
);

/** The rules do no I/O. Where they want a type from the session, it is asked for and they run again. */
async function answeringQuestions(
  engine: Engine,
  session: CallerSession,
  request: RewriteRequest,
  tables: ReadonlyMap<string, Table>,
): Promise<Tasks.Rewrite> {
  const { sql, parameterTypes, meanings, switches, budget, route } = request;
  const types = new Map<string, string | undefined>();
  const input = {
    ...{ sql, meanings, switches, types, backend: engine.backend.name, inBuckets: route !== undefined },
    tables,
    parameterTypes: parameterTypes.map((oid) => TYPE_NAMES.get(oid)),
  };
  return withLocaleFacts(engine, meanings.timeZone, async (locale) => {
    for (;;) {
      const result = await runRewriteTask("rewriteStatement", { ...input, locale }, { budget, signal: session.signal });
      if (!("questions" in result)) return result;
      for (const question of result.questions) {
        const described = await session.describe(question, parameterTypes);
        types.set(question, TYPE_NAMES.get(described?.columns[0]?.typeOid ?? 0));
      }
    }
  });
}

export async function planRewrite(
  engine: Engine,
  session: CallerSession,
  request: RewriteRequest,
): Promise<Tasks.Rewrite & { readonly foreseen?: readonly ColdStatement[] }> {
  const { sql, meanings, switches, route } = request;
  if (!switches.rewrite) refuse(switchedOff("rewrite"));
  const tables = await describeTables(engine, session, [...meanings.relations.values()], sql);
  const rewrite = await answeringQuestions(engine, session, request, tables);
  if (rewrite.sql === undefined) return rewrite;
  if (!route) {
    const hybrids = [...tables.values()].flatMap((table) => hybridOf(table) ?? []);
    const versions = new Map(hybrids.map(({ tableId, facts }) => [tableId, facts.version]));
    return {
      ...rewrite,
      foreseen: rewrite.fixedRequests?.map((one) => foreseenFragment(one, versions, meanings.timeZone)),
    };
  }
  const opened: string[] = [];
  const filled = (text: string) => fillHoles(text, (number) => opened[number] ?? "");
  for (const fragment of rewrite.fragments)
    opened.push(await route.open({ ...fragment, request: filled(fragment.request) }));
  return { ...rewrite, sql: filled(rewrite.sql) };
}
