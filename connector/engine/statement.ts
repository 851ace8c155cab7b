import { recordVerdict } from "../../report/profile.ts";
import { OutOfMemory } from "../backends/backend.ts";
import { Budget, inThread, PlanningStopped, planningBudgetMs, type TaskOptions } from "../planning/pool.ts";
import { share } from "../planning/protocol.ts";
import type { Recording } from "../requests/profiles.ts";
import type { Batch } from "../rows/batch.ts";
import type { BackendPlan, Tables } from "./backend-plan.ts";
import type { ColdTable } from "./cold-tables.ts";
import type { Engine } from "./engine.ts";
import { withLocaleFacts } from "./locale.ts";
import { type PortablePlan, unpackPlan } from "./portable-plan.ts";
import type * as Tasks from "./statement-tasks.ts";
import { withStoredTables } from "./stored.ts";

const runTask = inThread<typeof Tasks>();

/** Giving up on a request costs far more than giving up on a rewrite: PostgreSQL then reads all of its tables' rows. */
const BUDGETS_PER_REQUEST = 5;

/** A SELECT in PostgreSQL's dialect, whose tables are named `tierline.<version>`. */
export interface ColdStatement {
  readonly sql: string;
  readonly timeZone: string;
  /** The version to read for each name in it, where those are known already. */
  readonly named?: ReadonlyMap<string, string>;
  /** For a fragment: the only tables that it may read, and their versions, by the ids that it names them with. */
  readonly versions?: ReadonlyMap<string, string>;
  readonly disabledRules?: ReadonlySet<string>;
  /** By version: the changes that the caller's snapshot sees, in JSON. */
  readonly changes?: ReadonlyMap<string, string>;
  /** By version: the tables with kept changes. Their `changes` are only the later ones. */
  readonly patched?: ReadonlyMap<string, ColdTable>;
}

/** The text is read, and refused if need be, when the statement is planned. */
export const coldStatement = (sql: string, timeZone = "UTC"): ColdStatement => ({ sql, timeZone });

async function tablesOf(engine: Engine, statement: ColdStatement, signal: AbortSignal | undefined): Promise<Tables> {
  const { sql, named, versions, patched } = statement;
  const wanted = (versions ?? named)?.values() ?? (await runTask("tablesNamed", sql, { signal }));
  const loaded = await Promise.all([...wanted].map((version) => patched?.get(version) ?? engine.tables.get(version)));
  return new Map(loaded.map((table) => [table.version, table]));
}

const inputOf = ({ backend: { name, divides } }: Engine, statement: ColdStatement, tables: Tables) => ({
  sql: statement.sql,
  named: statement.named,
  versions: statement.versions,
  disabledRules: statement.disabledRules,
  changes: statement.changes,
  backend: { name, divides },
  tables: [...tables.values()].map(share),
});

type PlanOptions = TaskOptions & Pick<Tasks.StatementInput, "bucket" | "unpushed" | "refusal">;

export type StatementPlan = Tasks.StatementPlan<BackendPlan>;

export async function planStatement(
  engine: Engine,
  statement: ColdStatement,
  { bucket, unpushed, refusal, ...options }: PlanOptions,
): Promise<StatementPlan> {
  const tables = await tablesOf(engine, statement, options.signal);
  engine.changeCosts.note(statement.changes);
  // A stored join or summary knows nothing of kept changes.
  const stored = await engine.stored.over({
    has: (version) => tables.has(version) && !statement.patched?.has(version),
  });
  const input = { ...inputOf(engine, statement, tables), stored: stored.map(share), bucket, unpushed, refusal };
  const { timeZone } = statement;
  const unpack = (packed: PortablePlan) => unpackPlan(engine.backend, withStoredTables(tables, stored), packed);
  const key = { ...input, timeZone };
  return engine.plans.planOf(key, async () => {
    const plan = await withLocaleFacts(engine, timeZone, (locale) =>
      runTask("planStatement", { ...input, locale }, options),
    );
    if ("whole" in plan) return { ...plan, whole: unpack(plan.whole) };
    return { ...plan, scans: plan.scans.map((scan) => ({ ...scan, plan: unpack(scan.plan) })) };
  });
}

/** If planning runs out of time or memory, it is done again with nothing pushed, which is slow to run but right. */
function orUnpushed<T>(engine: Engine, budgets: number, plan: (options: PlanOptions) => Promise<T>): Promise<T> {
  const budget = new Budget(planningBudgetMs(engine.settings.environment) * budgets);
  return plan({ budget }).catch((error: unknown) => {
    if (error instanceof PlanningStopped) return plan({ unpushed: error.message });
    throw error;
  });
}

export async function estimateStatement(engine: Engine, statement: ColdStatement, signal: AbortSignal) {
  const input = { ...inputOf(engine, statement, await tablesOf(engine, statement, signal)), stored: [] };
  return orUnpushed(engine, 1, ({ budget, unpushed }) =>
    withLocaleFacts(engine, statement.timeZone, (locale) =>
      runTask("estimateStatement", { ...input, locale, unpushed }, { budget, signal }),
    ),
  );
}

/** The statement's rows: from the backend where it can give them exactly, and else from PostgreSQL over the backend's scans. */
export async function* runStatement(
  engine: Engine,
  statement: ColdStatement,
  recording: Recording,
  signal: AbortSignal,
): AsyncGenerator<Batch, void> {
  const plan = await orUnpushed(engine, BUDGETS_PER_REQUEST, (options) =>
    planStatement(engine, statement, { ...options, signal }),
  );
  yield* runPlan(engine, statement, plan, recording, signal);
}

/** A statement that does not fit in the backend's memory falls back on PostgreSQL, which can spill whatever it runs. */
export async function* runPlan(
  engine: Engine,
  statement: ColdStatement,
  plan: StatementPlan,
  recording: Recording,
  signal: AbortSignal,
  bucket?: PlanOptions["bucket"],
): AsyncGenerator<Batch, void> {
  try {
    yield* runAsPlanned(engine, statement, plan, recording, signal);
  } catch (error) {
    if (!(error instanceof OutOfMemory)) throw error;
    const refusal = "it does not fit in OFFLOAD_BACKEND_MEMORY";
    const fallback = await planStatement(engine, statement, { refusal, bucket, signal });
    yield* runAsPlanned(engine, statement, fallback, recording, signal);
  }
}

async function* runAsPlanned(
  engine: Engine,
  { sql, timeZone, disabledRules }: ColdStatement,
  plan: StatementPlan,
  recording: Recording,
  signal: AbortSignal,
): AsyncGenerator<Batch, void> {
  recording.profile.verdicts = plan.verdicts.map(recordVerdict);
  recording.skipsResultCache = disabledRules?.has("result_cache") ?? false;
  if ("whole" in plan) return yield* engine.run(plan.whole, recording, signal);

  recording.profile.handedBack = plan.reason;
  const pureFunctions = share(await engine.postgres.pureFunctions());
  const scans = plan.scans.map(({ plan: scanPlan, ...scan }) => ({
    ...scan,
    token: engine.scanTokens.issue((closed) => engine.run(scanPlan, recording, AbortSignal.any([closed, signal]))),
  }));
  const finished = recording.waitFor("handBack");
  try {
    const overScans = await runTask("printOverScans", { sql, scans, pureFunctions }, { signal });
    const batches = engine.postgres.stream(overScans, plan.columns, timeZone, signal);
    yield* engine.fallbacks.admit(batches, signal, () => recording.waitFor("connection"));
  } finally {
    finished();
    for (const { token } of scans) engine.scanTokens.revoke(token);
  }
}
