// Keeps the backend's small answers, since dashboards ask the same questions again and again.
//
// It stands just before the backend, so each request has been through every check of rights when it comes here. The
// backend's SQL is a pure function of immutable files: parameters, the value of now(), the time zone's rules, moved rows
// and changed rows are all written into it. So an answer cannot go out of date, and nothing needs to invalidate it.
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { ResultCacheStatus } from "../../report/status.ts";
import { DEFAULT_SWITCHES, withSettings } from "../../rewrite/plan/switches.ts";
import { filesOf } from "../backends/backend.ts";
import type { Recording } from "../requests/profiles.ts";
import type { Batch } from "../rows/batch.ts";
import { type Environment, sizeSetting } from "../settings.ts";
import type { BackendPlan } from "./backend-plan.ts";

/** One answer may take this share of the cache, and at most this many bytes, which each running request may also hold. */
const LARGEST_SHARE = 1 / 16;
const LARGEST_BYTES = 4 * 2 ** 20;
/** About what an entry or an array takes besides its values. */
const OVERHEAD_BYTES = 256;

/** An array keeps the whole buffer beneath it in memory. */
const sizeOf = ({ vectors, runLengths }: Batch): number =>
  [runLengths, ...vectors.flatMap(({ data, validity, offsets, scales }) => [data, validity, offsets, scales])].reduce(
    (size, array) => size + (array ? array.buffer.byteLength + OVERHEAD_BYTES : 0),
    OVERHEAD_BYTES,
  );

/**
 * Undefined for a plan whose answer may change. A file without a checksum is presented, and its owner can change it.
 * The buckets of a shared result must all come from one run of its query.
 */
function keyOf(plan: BackendPlan): string | undefined {
  const checksums = filesOf(plan).map(({ sha256 }) => sha256);
  if (plan.shared || checksums.includes(undefined)) return undefined;
  const facts = [plan.types, plan.runLengths, plan.pruning.map(({ version }) => version), checksums];
  return createHash("sha256").update(JSON.stringify(facts)).update(plan.sql).digest("base64");
}

export class ResultCache {
  private readonly answers: LRUCache<string, readonly Batch[]> | undefined;
  /** A plan is itself kept for a repeated request, so its text is hashed once. */
  private readonly keys = new WeakMap<BackendPlan, string | undefined>();
  private readonly counts = { hits: 0, misses: 0 };
  private clearings = 0;

  constructor(environment: Environment) {
    const { result_cache: isOn } = withSettings(DEFAULT_SWITCHES, [
      ["result_cache", environment.OFFLOAD_RESULT_CACHE || "on"],
    ]);
    const maxSize = sizeSetting(environment, "OFFLOAD_RESULT_CACHE_SIZE", "64MB");
    const maxEntrySize = Math.min(LARGEST_BYTES, Math.ceil(maxSize * LARGEST_SHARE));
    if (isOn && maxSize > 0) this.answers = new LRUCache({ maxSize, maxEntrySize });
  }

  /** The plan's kept answer, or else the one that `run` gives. Only an answer that is read to its end is kept. */
  through(
    plan: BackendPlan,
    recording: Recording,
    signal: AbortSignal,
    run: () => AsyncIterable<Batch>,
  ): AsyncIterable<Batch> | Iterable<Batch> {
    const { answers } = this;
    if (!answers || recording.skipsResultCache) return run();
    const key = this.keyFor(plan);
    if (key === undefined) return run();
    const kept = answers.get(key);
    this.counts[kept ? "hits" : "misses"]++;
    if (!kept) return this.keeping(answers, key, run(), signal);
    signal.throwIfAborted();
    recording.profile.fromResultCache = true;
    return kept;
  }

  has(plan: BackendPlan): boolean {
    return this.answers?.has(this.keyFor(plan) ?? "") ?? false;
  }

  private keyFor(plan: BackendPlan): string | undefined {
    if (!this.keys.has(plan)) this.keys.set(plan, keyOf(plan));
    return this.keys.get(plan);
  }

  private async *keeping(
    answers: LRUCache<string, readonly Batch[]>,
    key: string,
    batches: AsyncIterable<Batch>,
    signal: AbortSignal,
  ): AsyncGenerator<Batch, void> {
    const { clearings } = this;
    let kept: Batch[] | undefined = [];
    let size = OVERHEAD_BYTES;
    for await (const batch of batches) {
      if (kept) size += sizeOf(batch);
      if (size > answers.maxEntrySize) kept = undefined;
      kept?.push(batch);
      yield batch;
    }
    // An answer that was begun before `clear` may hold the rows that were to be forgotten.
    if (kept && !signal.aborted && clearings === this.clearings) answers.set(key, kept, { size });
  }

  clear(): void {
    this.clearings++;
    this.answers?.clear();
  }

  get status(): ResultCacheStatus {
    const { size = 0, calculatedSize = 0, maxSize = 0 } = this.answers ?? {};
    return { answers: size, bytes: calculatedSize, limitBytes: maxSize, ...this.counts };
  }
}
