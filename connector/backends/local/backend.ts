import { DUCKDB } from "../../../rewrite/print/duckdb.ts";
import { messageOf } from "../../errors.ts";
import type { Batch } from "../../rows/batch.ts";
import { type Settings, wholeSetting } from "../../settings.ts";
import { openCache, openStore } from "../../storage/open.ts";
import type { Workload } from "../backend.ts";
import { type Backend, type BackendQuery, filesOf, type RunOptions } from "../backend.ts";
import { Database } from "../duckdb/database.ts";
import { Instances } from "../duckdb/instances.ts";
import { writeParquet } from "../duckdb/parquet-writer.ts";
import { relation } from "../duckdb/relation.ts";
import { stream } from "../duckdb/stream.ts";
import { PresentedFiles } from "../present/presented-files.ts";
import { describe } from "../present/sources.ts";
import { keyPrefix } from "./file-groups.ts";
import { NativeCopies, type NativeQuery } from "./native-copies.ts";
import { type Runner, runWithinCache } from "./within-cache.ts";

/** DuckDB's kinds of error for a block that it cannot read, or whose checksum is wrong. */
const UNREADABLE = /^(IO|Serialization) Error/;

/**
 * A search gives a batch for each 2,048 rows in which it finds any, and each batch costs far more than reading those did.
 * DuckDB gathers the rows that pass a filter which it cannot move into the scan.
 */
const inFullBatches = (query: BackendQuery): BackendQuery =>
  query.rowByRow && query.rowByRow.limit === undefined
    ? { ...query, sql: `FROM (${query.sql}) WHERE random() < 2` }
    : query;

/** A damaged copy costs only time, unless rows have been given already. */
async function* onCopies(
  native: NativeQuery,
  original: BackendQuery,
  run: (query: BackendQuery) => AsyncGenerator<Batch, void>,
): AsyncGenerator<Batch, void> {
  let hasGivenRows = false;
  let damage: unknown;
  try {
    for await (const batch of run(native.query)) {
      hasGivenRows = true;
      yield batch;
    }
    return;
  } catch (error) {
    if (!UNREADABLE.test(messageOf(error))) throw error;
    damage = error;
  } finally {
    native.release();
  }
  await native.discard();
  if (hasGivenRows) throw damage;
  yield* run(original);
}

/** The instance for scans has no memory limit, so it would keep every block that it read. */
const readsCopies = (workload: Workload | undefined): boolean => workload === "small" || workload === "heavy";

export async function openDuckDb(settings: Settings): Promise<Backend> {
  const fewestRows = wholeSetting(settings.environment, "OFFLOAD_NATIVE_ROWS", 100_000, Number.MAX_SAFE_INTEGER);
  const store = openStore(settings);
  const database = await Database.open(store.scratch, settings.environment);
  const instances = new Instances(database);
  const presented = new PresentedFiles(database, store);
  const cache = openCache(settings);
  const copies = new NativeCopies(database, store, cache, fewestRows);

  async function* onFiles(instance: Database, query: BackendQuery, options: RunOptions | undefined) {
    const release = await store.getFiles(filesOf(query), options);
    try {
      yield* stream(instance, query, options);
    } finally {
      release();
    }
  }

  const preparations = new WeakMap<BackendQuery, Promise<unknown>>();

  // DuckDB plans a scan of Parquet files anew when it runs, so only a query on copies gains.
  async function prepare(query: BackendQuery, workload: Workload): Promise<void> {
    if (!readsCopies(workload) || !instances.isReadyFor(workload) || !copies.cover(query)) return;
    const { database: instance, release } = await instances.lease(workload);
    try {
      const native = await copies.over(instance, query);
      if (native && filesOf(native.query).length === 0)
        await instance.prepared.add(inFullBatches(native.query).sql).finally(native.release);
      else native?.release();
    } finally {
      release();
    }
  }

  const runner: Runner = {
    store,
    cacheBytes: cache.limitBytes,
    relation: (scan) => relation(store, scan),
    async *run(query, options) {
      await preparations.get(query);
      const { database: instance, release } = await instances.lease(options?.workload);
      try {
        const keepsRows = readsCopies(options?.workload);
        const native = keepsRows ? await copies.over(instance, query) : undefined;
        const run = (given: BackendQuery) => onFiles(instance, keepsRows ? inFullBatches(given) : given, options);
        yield* native ? onCopies(native, query, run) : run(query);
      } finally {
        release();
      }
    },
    execute: async (sql, options) => (await instances.lease(options?.workload && "scan")).database.rows(sql),
  };

  return {
    name: "duckdb",
    dialect: DUCKDB,
    divides: "rows",
    heavyQueries: database.memory.heavyQueries,
    relation: runner.relation,
    run: (query, options) => runWithinCache(runner, query, options),
    prepare(query, workload) {
      const prepared = prepare(query, workload);
      preparations.set(query, Promise.allSettled([prepared]));
      return prepared;
    },
    copies,
    drop: (tableId) => cache.remove((key) => key.startsWith(keyPrefix(tableId))),
    write: (tableId, columns, layout) => writeParquet(database, store, { tableId, columns, layout }),
    describe: (source) => describe({ database, source }, store),
    presentedFiles: (manifest) => presented.of(manifest),
    async close() {
      await Promise.all([copies.close(), instances.close()]);
    },
  };
}
