import type { QueryProfile } from "../../report/profile.ts";
import type { Activity } from "../rdbms/hybrid.ts";
import type { Recording } from "../requests/profiles.ts";
import { QueryRecording, type QueryStart } from "./query-recording.ts";

const SAMPLE_EVERY_MS = 200;

interface QueriesOptions {
  readonly groupsByCaller: boolean;
  activityOf(callers: readonly string[]): Promise<readonly Activity[] | undefined>;
  onFinished(profile: QueryProfile, monitored: boolean): void;
}

/** The statements that are running. Each request is tied to one, by its caller. */
export class Queries {
  private readonly running = new Map<string, QueryRecording>();
  /** For each session of the gateway or of a command, a function that gives its current statement. */
  private readonly sessions = new Map<string, () => QueryRecording | undefined>();
  /** The latest statement of every other session, which is known only from the requests that it makes. */
  private readonly direct = new Map<string | undefined, QueryRecording>();
  private sampling: Promise<void> | undefined;
  private pause: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(private readonly options: QueriesOptions) {}

  get count(): number {
    return this.running.size;
  }

  /** Registers a session of the gateway or of a command, and gives the function that unregisters it. */
  register(caller: string, current: () => QueryRecording | undefined): () => void {
    this.sessions.set(caller, current);
    return () => void (this.sessions.get(caller) === current && this.sessions.delete(caller));
  }

  open(start: QueryStart, started = performance.now(), monitored = false): QueryRecording {
    const query = new QueryRecording(start, started, this.finished, monitored);
    this.running.set(query.id, query);
    return query;
  }

  tie(request: Recording): void {
    const { caller } = request.profile;
    const known = caller === undefined ? undefined : this.sessions.get(caller)?.();
    if (known && !known.hasEnded) known.add(request);
    else if (this.options.groupsByCaller) this.directQueryOf(request).add(request);
    this.sampleSoon();
  }

  find(id: string): QueryRecording | undefined {
    return this.running.get(id);
  }

  list(): QueryProfile[] {
    return [...this.running.values()].map((query) => query.profile());
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.pause);
    await this.sampling;
    for (const query of this.direct.values()) query.end();
  }

  private readonly finished = (query: QueryRecording): void => {
    this.running.delete(query.id);
    this.options.onFinished(query.profile(), query.monitored);
  };

  private directQueryOf(request: Recording): QueryRecording {
    const { caller, startedAt } = request.profile;
    const latest = this.direct.get(caller);
    if (latest?.continuesWith(request)) return latest;
    if (latest) this.retire(latest);
    const query = this.open({ origin: "direct", caller }, performance.now() - (Date.now() - startedAt));
    this.direct.set(caller, query);
    return query;
  }

  private retire(query: QueryRecording): void {
    this.direct.delete(query.start.caller);
    query.end();
  }

  /** Samples direct sessions at once, so that even a quick statement is seen, and then at intervals while any runs. */
  private sampleSoon(): void {
    if (this.sampling || this.closed || this.direct.size === 0) return;
    this.sampling = this.sample().then(() => {
      this.pause = setTimeout(() => {
        this.sampling = undefined;
        this.sampleSoon();
      }, SAMPLE_EVERY_MS).unref();
    });
  }

  private async sample(): Promise<void> {
    const asked = [...this.direct];
    const callers = asked.flatMap(([caller]) => caller ?? []);
    const activities = callers.length > 0 ? await this.options.activityOf(callers).catch(() => undefined) : undefined;
    const byCaller = new Map<string | undefined, Activity>(activities?.map((activity) => [activity.caller, activity]));
    for (const [caller, query] of asked) {
      if (query.hasEnded) continue;
      const activity = byCaller.get(caller);
      if (!(activity ? query.sample(activity) : query.mayStillRun)) this.retire(query);
    }
  }
}
