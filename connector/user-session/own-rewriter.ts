// Runs the gateway's rewriter in this process, for one statement of a client's session.
import type pg from "pg";
import { clientSession } from "../endpoints/gateway/client-session.ts";
import { HybridRewriter, type Outcome } from "../endpoints/gateway/rewriting/hybrid-rewriter.ts";
import type { Route } from "../endpoints/gateway/rewriting/plan-rewrite.ts";
import { Engine } from "../engine/engine.ts";
import { PlanningStopped } from "../planning/pool.ts";
import { INSTALL_SHARED_OBJECTS } from "../rdbms/postgres/hybrid/parallel-sql.ts";
import type { Settings } from "../settings.ts";
import { OversizedRequest, PreprocessorRoute } from "./preprocessor-route.ts";
import { Scratch } from "./scratch.ts";
import type { Preprocessor } from "./user-session.ts";

export interface OwnOutcome extends Outcome {
  /** Present where a transaction was begun for the statement. */
  commit?(): Promise<void>;
}

const consider = (engine: Engine, client: pg.Client, sql: string, route?: Route) =>
  new HybridRewriter(engine).consider({ sql, parameterTypes: [] }, clientSession(client), route);

/** The requests and the statement are separate statements, which must share a snapshot and the value of now(). */
async function begin(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ installed: string; serializable: string }>(`
    SELECT to_regtype('tierline.connector_error') IS NOT NULL AS installed,
           current_setting('default_transaction_isolation') = 'serializable' AS serializable`);
  if (rows[0]?.installed !== "t") await client.query(INSTALL_SHARED_OBJECTS);
  await client.query(`BEGIN ISOLATION LEVEL ${rows[0]?.serializable === "t" ? "SERIALIZABLE" : "REPEATABLE READ"}`);
}

async function throughPreprocessor(
  engine: Engine,
  client: pg.Client,
  sql: string,
  preprocessor: Preprocessor,
  movesRows = true,
): Promise<OwnOutcome | undefined> {
  await begin(client);
  if (!movesRows) await client.query("SET LOCAL tierline.data_movement = off");
  const scratch = new Scratch(client);
  const route = new PreprocessorRoute(engine, client, scratch, preprocessor);
  const outcome = await consider(engine, client, sql, route);
  if (outcome?.rewritten) {
    return { ...outcome, commit: () => scratch.remove().then(async () => void (await client.query("COMMIT"))) };
  }
  await client.query("ROLLBACK");
  const isOversized = route.failure instanceof OversizedRequest;
  if (isOversized && movesRows) return throughPreprocessor(engine, client, sql, preprocessor, false);
  // A statement that is too much for the route runs as written, and the outcome says why.
  if (route.failure && !isOversized && !(route.failure instanceof PlanningStopped)) throw route.failure;
  return outcome;
}

export async function rewriteIn(
  client: pg.Client,
  settings: Settings,
  sql: string,
  preprocessor: Preprocessor | undefined,
): Promise<OwnOutcome | undefined> {
  const engine = await Engine.open(settings);
  try {
    return await (preprocessor
      ? throughPreprocessor(engine, client, sql, preprocessor)
      : consider(engine, client, sql));
  } finally {
    await engine.close();
  }
}
