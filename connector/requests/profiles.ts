import { type OracleProfile, type RequestProfile, STAGES, type Stage, WAITS, type Wait } from "../../report/profile.ts";
import { newId } from "../catalog/data-folder.ts";
import { codeOf, messageOf } from "../errors.ts";

export type Draft<Finished> = { -readonly [Key in keyof Finished]: Finished[Key] };

export type RequestStart = Pick<RequestProfile, "door" | "caller" | "request" | "cursor" | "bucket" | "buckets">;

/** Cuts the middle out of a long text. Key lists make statements of megabytes, and a reader needs only the ends. */
export function abridge(text: string, most = 20_000): string {
  if (text.length <= most) return text;
  // The characters are joined into a new string, since a slice would keep the whole text in memory.
  return [...text.slice(0, most / 2), ` … ${text.length - most} characters … `, ...text.slice(-most / 2)].join("");
}

/** What a request can wait for. It waits for `room` when its buffer of encoded rows is full. */
type Pause = Exclude<Wait, "connector"> | "room";

export const noWaits = () => Object.fromEntries(WAITS.map((wait) => [wait, 0])) as Record<Wait, number>;

/** One request's profile, while it is being measured. */
export class Recording {
  readonly profile: Draft<RequestProfile> & { oracle?: Draft<OracleProfile> };
  private stage: Stage = "start";
  /** Someone has asked for this request's report, so costly measurements are taken too. */
  monitored = false;
  /** Called once the request's caller is known, or can no longer be found. */
  onIdentified: (() => void) | undefined;
  readonly onEnd: ((recording: Recording) => void)[] = [];
  private stageStart = performance.now();
  private counted = this.stageStart;
  private readonly waits = noWaits();
  private readonly pauses = { ...noWaits(), room: 0 };

  constructor(start: RequestStart) {
    this.profile = {
      ...start,
      id: newId(),
      request: abridge(start.request),
      startedAt: Date.now(),
      state: "running",
      verdicts: [],
      pruning: [],
      stages: {},
      rowsFromBackend: 0,
      bytesFromBackend: 0,
      recordsSent: 0,
      rowsSent: 0,
      bytesSent: 0,
      waits: this.waits,
      workMs: 0,
    };
  }

  /** Moves on to a later stage. Entering an earlier one does nothing. */
  enter(stage: Stage): void {
    if (STAGES.indexOf(stage) <= STAGES.indexOf(this.stage)) return;
    this.closeStage();
    this.stage = stage;
  }

  /** Begins a wait, and gives the function that ends it, which is safe to call twice. */
  waitFor(pause: Pause): () => void {
    let waiting = 1;
    this.countTime();
    this.pauses[pause]++;
    return () => {
      this.countTime();
      this.pauses[pause] -= waiting;
      waiting = 0;
    };
  }

  during<T>(pause: Pause, wait: Promise<T>): Promise<T> {
    return wait.finally(this.waitFor(pause));
  }

  /** Adds the time since the last count to whatever the request is waiting for. */
  countTime(): void {
    const { pauses, profile, counted } = this;
    this.counted = performance.now();
    if (this.stage === "finish" || profile.state !== "running") return;
    this.waits[WAITS.find((wait) => pauses[wait] > 0) ?? "connector"] += this.counted - counted;
    if (pauses.backend + pauses.handBack + pauses.room === 0) profile.workMs += this.counted - counted;
  }

  sent(records: number, rows: number, bytes: number): void {
    this.profile.recordsSent += records;
    this.profile.rowsSent += rows;
    this.profile.bytesSent += bytes;
  }

  /** Ends the request. Later calls do nothing. */
  end(state: "done" | "closed" | "failed", error?: unknown): void {
    if (this.profile.state !== "running") return;
    this.closeStage();
    this.profile.state = state;
    if (error !== undefined)
      Object.assign(this.profile, { error: abridge(messageOf(error)), errorCode: codeOf(error) });
    for (const listener of this.onEnd.splice(0)) listener(this);
  }

  identify(): void {
    const { onIdentified } = this;
    this.onIdentified = undefined;
    onIdentified?.();
  }

  private closeStage(): void {
    // Oracle's caller is looked up during the first stage, so it is known by the end of any stage, or never.
    this.identify();
    this.countTime();
    this.profile.stages = { ...this.profile.stages, [this.stage]: this.counted - this.stageStart };
    this.stageStart = this.counted;
  }
}

const MOST_KEPT = 2000;

/** Keeps the profiles of the latest requests. */
export class Profiles {
  onBegin: ((recording: Recording) => void) | undefined;
  private readonly recent = new Set<Recording>();

  begin(start: RequestStart): Recording {
    const recording = new Recording(start);
    this.recent.add(recording);
    for (const oldest of this.recent) {
      if (this.recent.size <= MOST_KEPT) break;
      this.recent.delete(oldest);
    }
    recording.onIdentified = () => this.onBegin?.(recording);
    if (start.caller !== undefined) recording.identify();
    return recording;
  }

  list({ caller, since = 0 }: { caller?: string | undefined; since?: number | undefined } = {}): RequestProfile[] {
    return [...this.recent]
      .map(({ profile }) => profile)
      .filter((profile) => profile.startedAt >= since && (caller === undefined || profile.caller === caller));
  }
}
