// An application's small queries, on tables that are cut over with nine tenths of their rows reclaimed, beside the untouched ones.
import type pg from "pg";
import { checkExact, type Rows } from "../lab/answers.ts";
import { type Contender, type Finding, type Measure, race, versus } from "../lab/harness.ts";
import type { Lab } from "../lab/lab.ts";
import { eventsSql, HOT_DAYS } from "../workloads/events.ts";
import { EVERYDAY_QUERIES, type EverydayQuery } from "../workloads/everyday-queries.ts";
import { SHOP_HOT_DAYS, shopSql } from "../workloads/shop.ts";
import { SHOP_QUERIES } from "../workloads/shop-queries.ts";
import { sessionOn } from "../workloads/tiers.ts";

/** A query may take this many times the untouched table's time, and then some milliseconds more. */
const TIMES_ALLOWED = 3;
const MS_ALLOWED = { hot: 3, cold: 15, search: 60 };
/** The queries are short, so each round runs them several times. */
const RUNS_PER_ROUND = 5;
const WARM_UP_RUNS = 5;
/** A route whose first run takes longer is judged by that run. */
const PATIENCE_MS = 300;

type Sessions = Record<"untouched" | "gateway" | "direct", pg.Client>;

let statementsMade = 0;

/** Times a query on each session, and checks each answer against the untouched table's. */
function timeQuery(sessions: Sessions, { name, prepared, statement }: EverydayQuery, runs: number) {
  let [given, expected]: [ReturnType<typeof statement>, Rows] = [[""], []];
  const contender = (session: pg.Client): Contender => {
    const isReference = session === sessions.untouched;
    let rows: Rows = [];
    return {
      async prepare() {
        if (isReference) given = statement(statementsMade++);
      },
      async run() {
        const [text, ...values] = given;
        ({ rows } = await session.query({ text, values, rowMode: "array", ...(prepared && { name }) }));
      },
      check() {
        if (isReference) expected = rows;
        checkExact(rows, expected);
      },
    };
  };
  const { untouched, gateway, direct } = sessions;
  const contenders = { untouched: contender(untouched), gateway: contender(gateway), direct: contender(direct) };
  return race(runs, contenders, PATIENCE_MS);
}

interface Application {
  sql(schema: string, until: string): string;
  /** The tables to offload and reclaim, and the key of each. */
  readonly tables: readonly string[];
  readonly key: string;
  readonly hotDays: number;
  readonly queries: readonly EverydayQuery[];
}

async function load(lab: Lab, { sql, tables, key, hotDays }: Application): Promise<void> {
  const until = new Date().toISOString();
  await Promise.all(["plain", "app"].map(async (schema) => (await lab.connect()).query(sql(schema, until))));
  const session = await lab.connect();
  await session.query("VACUUM ANALYZE");
  for (const table of tables) {
    await lab.tierline("offload", "-t", `app.${table}`, "--offload-key", key, "--older-than-days", `${hotDays}`, "-x");
    await lab.tierline("reclaim", "-t", `app.${table}`, "-x");
    await session.query(`VACUUM ANALYZE app.${table}_hot`);
  }
}

async function timeApplication(lab: Lab, application: Application): Promise<Finding[]> {
  await load(lab, application);
  await lab.connector();
  const sessions = {
    untouched: await sessionOn(lab, lab.url, "plain"),
    gateway: await sessionOn(lab, lab.gatewayUrl, "app"),
    direct: await sessionOn(lab, lab.url, "app"),
  };
  // A service that has run for a while has compiled its code, and made its native copies.
  for (const query of application.queries)
    await timeQuery({ ...sessions, direct: sessions.gateway }, query, WARM_UP_RUNS);
  await lab.copiesMade();
  const findings: Finding[] = [];
  for (const query of application.queries) {
    const ms = await timeQuery(sessions, query, lab.rounds * RUNS_PER_ROUND);
    for (const route of ["gateway", "direct"] as const) {
      findings.push({
        name: `${query.name}, ${route}`,
        figures: `over ${TIMES_ALLOWED} times the table's: ${versus(ms[route], "the table", ms.untouched)}`,
        value: Math.max(ms[route] - TIMES_ALLOWED * ms.untouched, 0),
        unit: " ms",
        target: { atMost: MS_ALLOWED[query.reach] },
      });
    }
  }
  return findings;
}

export const everyday: Measure = (lab) =>
  timeApplication(lab, { sql: eventsSql, tables: ["events"], key: "at", hotDays: HOT_DAYS, queries: EVERYDAY_QUERIES });

export const everydayJoins: Measure = (lab) =>
  timeApplication(lab, {
    sql: shopSql,
    tables: ["orders", "items"],
    key: "created_at",
    hotDays: SHOP_HOT_DAYS,
    queries: SHOP_QUERIES,
  });
