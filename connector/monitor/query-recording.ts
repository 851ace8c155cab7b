import { type QueryProfile, scanKey, WAITS } from "../../report/profile.ts";
import { newId } from "../catalog/data-folder.ts";
import type { Activity } from "../rdbms/hybrid.ts";
import { abridge, noWaits, type Recording } from "../requests/profiles.ts";

export type QueryStart = Pick<QueryProfile, "origin" | "caller" | "sql" | "rewrite" | "plan">;

type QueryEnd = Pick<QueryProfile, "state" | "error" | "rowsReturned" | "firstRowMs" | "clientWaitMs"> &
  Partial<Pick<QueryProfile, "elapsedMs" | "plan" | "rewrite">>;

/** A profile lists only this many requests, since a nested loop can make millions. */
const MOST_LISTED_REQUESTS = 200;
const LONGEST_SQL = 100_000;
/** Time for the RDBMS to take one bucket's last rows and start the next one's program. */
const BETWEEN_BUCKETS_MS = 1000;

/** Whether a statement has MONITOR in a hint comment, among any other hints. */
export const hasMonitorHint = (sql = ""): boolean =>
  sql.includes("/*+") && /\/\*\+[^*]{0,1000}?(?<![\w.])monitor\b/i.test(sql);

/** One statement's profile, while it is being measured. Times are those of `performance.now()`. */
export class QueryRecording {
  readonly id = newId();
  private readonly listed: Recording[] = [];
  private readonly running = new Set<Recording>();
  private readonly unlisted = { requests: 0, rowsSent: 0, waits: noWaits() };
  private failure: string | undefined;
  private outcome: QueryEnd | undefined;
  /** When the statement was last known to be running. */
  private seen = performance.now();
  private sampled: { at: number; clientWaitMs: number } | undefined;

  constructor(
    public start: QueryStart,
    private started: number,
    private readonly onFinished: (query: QueryRecording) => void,
    public monitored = false,
  ) {
    this.monitored ||= hasMonitorHint(start.sql);
  }

  get isReading(): boolean {
    return this.running.size > 0;
  }

  /** Whether the statement may still be running, as a guess for a session that cannot be sampled. */
  get mayStillRun(): boolean {
    return this.isReading || performance.now() - this.seen < BETWEEN_BUCKETS_MS;
  }

  get hasEnded(): boolean {
    return this.outcome !== undefined;
  }

  add(request: Recording): void {
    const { profile } = request;
    const isListed = this.listed.length < MOST_LISTED_REQUESTS;
    if (isListed) this.listed.push(request);
    this.monitored ||= hasMonitorHint(profile.oracle?.sqlText);
    // Only a scan's first run is measured in detail, since rescans are many and short.
    request.monitored = this.monitored && isListed && this.sameScanAs(request).length <= profile.buckets;
    this.running.add(request);
    request.onEnd.push(() => {
      this.running.delete(request);
      this.failure ??= profile.error;
      if (!isListed) {
        this.unlisted.requests++;
        this.unlisted.rowsSent += profile.rowsSent;
        for (const wait of WAITS) this.unlisted.waits[wait] += profile.waits[wait];
      }
      if (!this.outcome) this.seen = performance.now();
      else if (!this.isReading) this.onFinished(this);
    });
  }

  /** Whether a caller's request surely belongs to this statement: it overlaps another, or is a rescan or a bucket. */
  continuesWith(request: Recording): boolean {
    const { cursor, bucket } = request.profile;
    const earlier = this.sameScanAs(request);
    const isRepeat = !cursor && earlier.some(({ profile }) => profile.bucket === bucket);
    return !isRepeat && (earlier.length > 0 || (this.isReading && this.start.caller !== undefined));
  }

  /** Records what the statement's session was doing just now. False if the statement is over. */
  sample({ sql, ageMs, active, waitsForClient }: Activity): boolean {
    const now = performance.now();
    if (!this.isReading && now - ageMs > this.seen) return false;
    if (!this.sampled) {
      this.start = { ...this.start, sql };
      this.started = Math.min(this.started, now - ageMs);
      this.monitored ||= hasMonitorHint(sql);
    }
    const goesOn = active || this.isReading;
    const { at = now, clientWaitMs = 0 } = this.sampled ?? {};
    this.sampled = { at: now, clientWaitMs: clientWaitMs + (goesOn && waitsForClient ? now - at : 0) };
    if (goesOn) this.seen = now;
    return goesOn;
  }

  /** Ends the statement, once. Without an outcome, it is taken to have ended when it was last seen. */
  end(outcome?: QueryEnd): void {
    if (this.outcome) return;
    if (outcome) this.seen = performance.now();
    if (outcome?.elapsedMs !== undefined) this.started = this.seen - outcome.elapsedMs;
    this.outcome = outcome ?? { state: "done" };
    if (!this.isReading) this.onFinished(this);
  }

  profile(): QueryProfile {
    for (const request of this.running) request.countTime();
    const { start, outcome, started, unlisted, failure } = this;
    const requests = this.listed.map(({ profile }) => profile);
    const isLive = !outcome && (this.isReading || start.origin !== "direct");
    return {
      id: this.id,
      ...start,
      sql: start.sql && abridge(start.sql, LONGEST_SQL),
      state: "running",
      startedAt: Date.now() - (performance.now() - started),
      elapsedMs: (isLive ? performance.now() : this.seen) - started,
      clientWaitMs: this.sampled?.clientWaitMs,
      ...outcome,
      ...(outcome && start.origin === "direct" && failure && { state: "failed", error: failure }),
      requests,
      unlisted: unlisted.requests > 0 ? unlisted : undefined,
    };
  }

  private sameScanAs({ profile }: Recording): Recording[] {
    return this.listed.filter((other) => scanKey(other.profile) === scanKey(profile));
  }
}
