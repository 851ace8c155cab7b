import { type OracleProfile, type RequestProfile, STAGES, type Stage, WAITS, type Wait } from "../../report/profile.ts";
import { newId } from "../catalog/data-folder.ts";
import { codeOf, messageOf } from "../errors.ts";

export type Draft<Finished> = { -readonly [Key in keyof Finished]: Finished[Key] };

export type RequestStart = Pick<RequestProfile, "door" | "caller" | "request" | "cursor" | "bucket" | "buckets">;

/** Key lists make statements of megabytes, of which a reader needs the ends. */
export function abridge(text: string, most = 20_000): string {
  if (text.length <= most) return text;
  // Joined anew, since a slice would keep the whole text in memory.
  return [...text.slice(0, most / 2), ` … ${text.length - most} characters … `, ...text.slice(-most / 2)].join("");
}

/** `room`: rows are encoded as far ahead as they may be. */
type Pause = Exclude<Wait, "connector"> | "room";

export const noWaits = (): Record<Wait, number> => ({
  reader: 0,
  transfer: 0,
  connection: 0,
  backend: 0,
  handBack: 0,
  connector: 0,
});

/** One request's profile, while it is being measured. */
export class Recording {
  readonly profile: Draft<RequestProfile> & { oracle?: Draft<OracleProfile> };
  private stage: Stage = "start";
  /** Someone has asked for its report, so what is dear to measure is measured too. */
  monitored = false;
  /** Called once its caller is known, or can no longer be. */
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

  /** Stages only move forward. */
  enter(stage: Stage): void {
    if (STAGES.indexOf(stage) <= STAGES.indexOf(this.stage)) return;
    this.closeStage();
    this.stage = stage;
  }

  /** Begins a wait, and gives the function that ends it. Only its first call counts. */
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

  /** Brings the waits up to now. */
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

  /** Only the first call counts. */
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
    // Oracle's caller is looked up during Start.
    this.identify();
    this.countTime();
    this.profile.stages = { ...this.profile.stages, [this.stage]: this.counted - this.stageStart };
    this.stageStart = this.counted;
  }
}

const MOST_KEPT = 2000;

/** The latest requests. */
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
