import { total } from "../../report/figures.ts";
import type { BackendStatistics } from "../../report/profile.ts";
import { type Backend, OutOfMemory, type Workload } from "../backends/backend.ts";
import { DataFolder } from "../catalog/data-folder.ts";
import { Materializations } from "../catalog/materializations.ts";
import { openBackend } from "../open/backend.ts";
import { OracleCallers } from "../rdbms/oracle/caller/callers.ts";
import { Evaluator } from "../rdbms/postgres/fallback/evaluator.ts";
import { Drain } from "../requests/drain.ts";
import { abridge, Profiles, type Recording } from "../requests/profiles.ts";
import type { Batch } from "../rows/batch.ts";
import type { Settings } from "../settings.ts";
import { type BackendPlan, FEW_ROWS } from "./backend-plan.ts";
import { CatalogReader } from "./catalog-reader.ts";
import { ChangeCosts } from "./change-costs.ts";
import { ColdTables } from "./cold-tables.ts";
import { KeptChanges } from "./kept-changes.ts";
import { PlanCache } from "./plan-cache.ts";
import { Queue } from "./queue.ts";
import { ResultCache } from "./result-cache.ts";
import { ScanTokens } from "./scan-tokens.ts";
import { Spool, type SpoolControls } from "./spool.ts";
import { StoredTables } from "./stored.ts";
import { workloadsOf } from "./workload.ts";

/** The backend's own profile costs a few milliseconds, which a scan of this many rows does not notice. */
const ALWAYS_PROFILED_ROWS = 50_000_000;

const AT_ONCE = 16;
/** This many plain scans, which each hold a few row groups, take the memory of one large grouping, sort or join. */
const SCANS_PER_HEAVY = 4;
/** Fallbacks are limited because each holds one more connection to PostgreSQL. */
const FALLBACKS_AT_ONCE = 8;
const LARGE_REQUESTS = 2;

/** What the endpoints share: the backend, the cold tables, and the queues that limit how much runs at once. */
export class Engine {
  readonly profiles = new Profiles();
  readonly scanTokens = new ScanTokens();
  readonly plans = new PlanCache();
  readonly changeCosts = new ChangeCosts();
  readonly drain = new Drain();
  /** Fallbacks have their own queue: each waits for its scans, so it must never hold a slot that they need. */
  readonly fallbacks = new Queue(FALLBACKS_AT_ONCE);
  /** Limits requests that bring many values, as each takes several times its size in memory until it has run. */
  readonly largeRequests = new Queue(LARGE_REQUESTS);
  private readonly queues: Readonly<Record<Workload, Queue>>;
  private readonly spool: Spool | undefined;
  readonly results: ResultCache;
  readonly tables: ColdTables;
  readonly stored: StoredTables;
  readonly keptChanges: KeptChanges;
  readonly catalog: CatalogReader;
  /** Both of these open their sessions on first use, so a site never connects to the RDBMS that it lacks. */
  readonly postgres: Evaluator;
  readonly oracle: OracleCallers;

  private constructor(
    readonly settings: Settings,
    readonly backend: Backend,
  ) {
    const folder = new DataFolder(settings);
    const { heavyQueries: heavy = AT_ONCE } = backend;
    const scans = heavy * SCANS_PER_HEAVY;
    this.queues = { small: new Queue(AT_ONCE), scan: new Queue(scans), heavy: new Queue(heavy) };
    if (backend.heavyQueries) this.spool = new Spool(folder.store.scratch, scans);
    this.results = new ResultCache(settings.environment);
    this.tables = new ColdTables(folder, backend);
    this.stored = new StoredTables(new Materializations(folder));
    this.keptChanges = new KeptChanges(settings, backend.copies, this.changeCosts);
    this.catalog = new CatalogReader(settings);
    this.postgres = new Evaluator(settings);
    this.oracle = new OracleCallers(settings, backend.dialect);
  }

  static async open(settings: Settings): Promise<Engine> {
    return new Engine(settings, await openBackend(settings));
  }

  /** Runs a plan on the backend, and records what it did. It throws OutOfMemory only if it has given no row. */
  async *run(plan: BackendPlan, recording: Recording, signal: AbortSignal): AsyncGenerator<Batch, void> {
    const { profile } = recording;
    profile.backendSql = abridge(profile.backendSql ? `${profile.backendSql};\n${plan.sql}` : plan.sql);
    profile.pruning = [...profile.pruning, ...plan.pruning];
    recording.enter("execute");
    let answered = recording.waitFor("backend");
    try {
      const run = () => this.retrying(plan, recording, signal);
      for await (const batch of this.results.through(plan, recording, signal, run)) {
        answered();
        profile.rowsFromBackend += batch.rows;
        for (const { data } of batch.vectors) profile.bytesFromBackend += data.byteLength;
        recording.enter("fetch");
        yield batch;
        answered = recording.waitFor("backend");
      }
    } finally {
      answered();
    }
    recording.enter("fetch");
  }

  private async *retrying(plan: BackendPlan, recording: Recording, signal: AbortSignal): AsyncGenerator<Batch, void> {
    const workloads = workloadsOf(plan);
    let hasGivenRows = false;
    for (const [attempt, workload] of workloads.entries()) {
      try {
        for await (const batch of this.admitted(plan, workload, recording, signal)) {
          hasGivenRows = true;
          yield batch;
        }
        return;
      } catch (error) {
        if (!(error instanceof OutOfMemory)) throw error;
        // Another run would give those rows a second time, so callers must not take this for a failure to retry.
        if (hasGivenRows) throw new Error(error.message, { cause: error });
        if (attempt === workloads.length - 1) throw error;
      }
    }
  }

  private admitted(plan: BackendPlan, workload: Workload, recording: Recording, cancelled: AbortSignal) {
    const rowsRead = total(plan.pruning, "rowsRead");
    const isHeavy = workload === "heavy";
    const queue = this.queues[isHeavy ? "heavy" : rowsRead > FEW_ROWS ? "scan" : "small"];
    const onQueued = () => recording.waitFor("connection");
    const start = ({ signal, isSpooling, withhold }: Partial<SpoolControls> & { signal: AbortSignal }) => {
      const batches = this.backend.run(plan, {
        signal,
        workload,
        profiled: recording.monitored || rowsRead >= ALWAYS_PROFILED_ROWS,
        onQueued,
        // A heavy query costs the most to fail, so its rows may take all of the spool.
        onMemoryPressure: () => withhold?.(isHeavy ? Infinity : undefined),
        onStatistics: (measured: BackendStatistics) => (recording.profile.backend = measured),
      });
      return queue.admit(batches, signal, onQueued, isSpooling);
    };
    return this.spool?.through(start, isHeavy ? SCANS_PER_HEAVY : 1, cancelled) ?? start({ signal: cancelled });
  }

  /** Drops all that it has kept of earlier requests and versions. `erase` asks for that. */
  forget(): void {
    for (const kept of [this.plans, this.results, this.tables, this.keptChanges, this.profiles]) kept.clear();
  }

  async close(): Promise<void> {
    await Promise.all([this.postgres.close(), this.oracle.close(), this.catalog.close(), this.backend.close()]);
  }
}
