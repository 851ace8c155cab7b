import type pg from "pg";
import type { PlanStep } from "../../report/profile.ts";
import { clientSession } from "../endpoints/gateway/client-session.ts";
import { EXPLAIN_AS_JSON, readPlan } from "../rdbms/postgres/session/plan-steps.ts";

// INFO reaches the client whatever client_min_messages is, and by default not the server's log.
const AUTO_EXPLAIN = {
  log_level: "info",
  log_format: "json",
  log_analyze: "on",
  log_timing: "on",
  log_verbose: "on",
  log_nested_statements: "off",
  sample_rate: "1",
  log_min_duration: "0",
};

/** Turns auto_explain on. If the server preloads it, a role needs no LOAD, only the right to set its parameters. */
const ENABLE_AUTO_EXPLAIN = `DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_catalog.pg_settings WHERE name = 'auto_explain.log_level') THEN LOAD 'auto_explain'; END IF;
  ${Object.entries(AUTO_EXPLAIN)
    .map(([name, value]) => `SET auto_explain.${name} = '${value}';`)
    .join(" ")}
EXCEPTION WHEN OTHERS THEN NULL;
END $$`;

/** Has the server report the statement's plan as it runs. The estimated plan is used if none comes. */
export async function watchPlan(client: pg.Client, sql: string): Promise<() => PlanStep[] | undefined> {
  const estimated = (await clientSession(client).query(`${EXPLAIN_AS_JSON} ${sql}`))?.[0]?.[0];
  let actual: string | undefined;
  await client.query(ENABLE_AUTO_EXPLAIN).catch(() => {});
  client.on("notice", ({ routine, message = "" }) => {
    if (routine !== "explain_ExecutorEnd") return;
    // The queries of functions that the planner calls, such as a bound's lookup, are reported too.
    const plan = message.slice(message.indexOf("{"));
    if ((JSON.parse(plan) as { "Query Text": string })["Query Text"].includes(sql)) actual ??= plan;
  });
  return () => {
    const text = actual ?? estimated;
    return text ? readPlan(text) : undefined;
  };
}
