import { randomBytes } from "node:crypto";
import { type OracleProfile, type RequestProfile, STAGES, type Stage, WAITS, type Wait } from "../../report/profile.ts";
import type { Party } from "../../report/timeline.ts";
import { codeOf, messageOf } from "../errors.ts";
import type { StatementClock } from "./statement-clock.ts";

export type Draft<Finished> = { -readonly [Key in keyof Finished]: Finished[Key] };

export type RequestStart = Pick<RequestProfile, "door" | "caller" | "request" | "cursor" | "bucket" | "buckets">;

/** Cuts the middle out of a long text. Key lists make statements of megabytes, and a reader needs only the ends. */
export function abridge(text: string, most = 20_000): string {
  if (text.length <= most) return text;
  // The ends are copied, since a slice would keep the whole text in memory.
  return structuredClone(`${text.slice(0, most / 2)} … ${text.length - most} characters … ${text.slice(-most / 2)}`);
}

/** What a request can wait for. It waits for `room` when its buffer of encoded rows is full. */
type Pause = Exclude<Wait, "connector"> | "room";

const NO_WAITS = Object.fromEntries(WAITS.map((wait) => [wait, 0])) as Record<Wait, number>;

export const noWaits = (): Record<Wait, number> => ({ ...NO_WAITS });

const PROCESS_MARK = randomBytes(4).toString("hex");
let idsMade = 0;

/** It has the form of the data folder's ids, and sorts by time. Drawing random bytes for each would slow short statements. */
export const newProfileId = (): string =>
  Date.now().toString(16).padStart(12, "0") + PROCESS_MARK + (idsMade++ % 2 ** 32).toString(16).padStart(8, "0");

const MOST_NAMED_AHEAD = 3;

/** The statement that a request belongs to. */
interface Owner {
  readonly id: string;
  readonly clock: StatementClock;
}

/** One request's profile, while it is being measured. */
export class Recording {
  readonly profile: Draft<RequestProfile> & { oracle?: Draft<OracleProfile> };
  private stage: Stage = "start";
  /** Someone has asked for this request's report, so costly measurements are taken too. */
  monitored = false;
  /** The request is to be run, even if its answer is kept. */
  skipsResultCache = false;
  /** Called once the request's caller is known, or can no longer be found. */
  onIdentified: (() => void) | undefined;
  readonly onEnd: ((recording: Recording) => void)[] = [];
  private stageStart = performance.now();
  private counted = this.stageStart;
  private readonly waits = noWaits();
  private readonly pauses: Record<Pause, number> = {
    reader: 0,
    transfer: 0,
    connection: 0,
    backend: 0,
    handBack: 0,
    room: 0,
  };

  private owner: Owner | undefined;
  /** The party that the owner's clock has been told this request is waiting for. */
  private party: Party | undefined;

  /** `peers` are all the requests that are running. */
  constructor(
    { door, caller, request, cursor, bucket, buckets }: RequestStart,
    private readonly peers: Iterable<Recording> = [],
  ) {
    this.profile = {
      id: newProfileId(),
      door,
      caller,
      request: abridge(request),
      cursor,
      bucket,
      buckets,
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

  /** From now on, the request's waits count towards this statement's time. */
  belongTo(owner: Owner): void {
    this.owner = owner;
    this.tellClock();
  }

  /** Moves on to a later stage. Entering an earlier one does nothing. */
  enter(stage: Stage): void {
    if (STAGES.indexOf(stage) <= STAGES.indexOf(this.stage)) return;
    this.closeStage();
    this.stage = stage;
    this.tellClock();
  }

  /** Begins a wait, and gives the function that ends it, which is safe to call twice. */
  waitFor(pause: Pause): () => void {
    let waiting = 1;
    this.countTime();
    this.pauses[pause]++;
    if (pause === "connection") this.noteThoseAhead();
    this.tellClock();
    return () => {
      this.countTime();
      this.pauses[pause] -= waiting;
      waiting = 0;
      this.tellClock();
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
    this.waits[this.wait] += this.counted - counted;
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
    this.tellClock();
    if (error !== undefined)
      Object.assign(this.profile, { error: abridge(messageOf(error)), errorCode: codeOf(error) });
    for (const listener of this.onEnd.splice(0)) listener(this);
  }

  identify(): void {
    const { onIdentified } = this;
    this.onIdentified = undefined;
    onIdentified?.();
  }

  private get wait(): Wait {
    return WAITS.find((wait) => wait === "connector" || this.pauses[wait] > 0) as Wait;
  }

  /** Who holds the request up. A cursor that the database is not fetching from holds up nothing. */
  private get currentParty(): Party | undefined {
    const { stage, profile, wait } = this;
    if (stage === "finish" || profile.state !== "running") return undefined;
    if (wait === "reader") return profile.cursor ? undefined : "rdbms";
    if (wait === "handBack") return "rdbms";
    if (wait === "connection") return profile.queuedBehind ? "queue" : "backend";
    return wait === "connector" && stage === "start" ? "planning" : wait;
  }

  private tellClock(): void {
    if (!this.owner) return;
    const party = this.currentParty;
    if (party !== this.party) this.owner.clock.moveRequest(this.party, party);
    this.party = party;
  }

  /** A wait behind the statement's own buckets and scans is the backend's work on that statement, and no queue. */
  private noteThoseAhead(): void {
    const ahead = new Set<string>();
    for (const { owner, stage, pauses } of this.peers) {
      const isInBackend = (stage === "execute" || stage === "fetch") && pauses.connection === 0;
      if (owner && owner !== this.owner && isInBackend && ahead.add(owner.id).size === MOST_NAMED_AHEAD) break;
    }
    if (ahead.size > 0) this.profile.queuedBehind = [...ahead];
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
  private readonly recent: Recording[] = [];
  private readonly running = new Set<Recording>();

  begin(start: RequestStart): Recording {
    const recording = new Recording(start, this.running);
    this.running.add(recording);
    recording.onEnd.push(() => this.running.delete(recording));
    if (this.recent.push(recording) > MOST_KEPT) this.recent.shift();
    recording.onIdentified = () => this.onBegin?.(recording);
    if (start.caller !== undefined) recording.identify();
    return recording;
  }

  clear(): void {
    this.recent.length = 0;
  }

  list({ caller, since = 0 }: { caller?: string | undefined; since?: number | undefined } = {}): RequestProfile[] {
    return this.recent
      .map(({ profile }) => profile)
      .filter((profile) => profile.startedAt >= since && (caller === undefined || profile.caller === caller));
  }
}
