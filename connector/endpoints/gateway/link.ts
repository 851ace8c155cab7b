import type { Socket } from "node:net";
import type { Monitor } from "../../monitor/monitor.ts";
import { HEADER_BYTES, reportField, typeOf, withPosition, withText } from "../../wire/replies.ts";
import { describe, FLUSH, SYNC } from "../../wire/requests.ts";
import { PendingReplies, type Watcher } from "./pending-replies.ts";
import type { Action, Inspector } from "./pump.ts";
import { SessionState } from "./session-state.ts";
import { Tracer } from "./tracer.ts";

/** The most bytes that are kept of the replies to one of the gateway's own requests. */
const MOST_ANSWER_BYTES = 64 * 1024 * 1024;

/** Every reply but the two that are the client's whatever caused them: notifications and ParameterStatus. */
const ALL_REPLIES = "123CDEINTZcdHnst";

export interface Answer {
  /** False if a request failed or was skipped, or the replies were too large. */
  readonly complete: boolean;
  readonly replies: readonly Buffer[];
  /** The error reply, or the last one if several requests failed. */
  readonly error: Buffer | undefined;
}

export const withoutPosition = (report: Buffer): Buffer => withPosition(report, () => undefined);

/** A client's connection and its own connection to the server. Inspects what the server sends. */
export class Link implements Inspector {
  readonly pending = new PendingReplies();
  readonly state = new SessionState();
  readonly tracer: Tracer;
  /** Edits the text of each error that the client gets. */
  editError: ((text: string) => string) | undefined;
  /** The client's requests run again after an attempt, whose acknowledgements and columns the client has had. */
  isRepeating = false;
  private cancellation = new AbortController();

  constructor(
    private readonly client: Socket,
    private readonly server: Socket,
    readonly monitor: Monitor | undefined,
    private readonly onCancelKey: (key: Buffer) => void,
  ) {
    this.tracer = new Tracer(monitor?.isRecording ? monitor.queries : undefined, this.pending);
    // The start-up ends with ReadyForQuery, so it is tracked as if it were a Query.
    this.pending.sent("Q");
    server.on("close", () => {
      this.cancellation.abort();
      this.tracer.close();
      this.pending.abandon();
    });
  }

  /** Aborted if the client has gone, or canceled while the server was idle or running the gateway's own requests. */
  get canceled(): AbortSignal {
    return this.cancellation.signal;
  }

  /** Clears an earlier cancel, which must not stop the statement that comes after it. */
  forgetCancel(): void {
    if (this.canceled.aborted) this.cancellation = new AbortController();
  }

  /** Whether a statement that is sent now has its transaction to itself or is in a block, and is read as the gateway reads it. */
  get mayAttempt(): boolean {
    const { standing, readable } = this.state;
    return (standing === "idle" || standing === "block") && readable && this.isSettled;
  }

  /** Whether the session is between transactions, with nothing left to answer. */
  get isIdle(): boolean {
    return this.state.standing === "idle" && this.isSettled;
  }

  private get isSettled(): boolean {
    return !this.pending.current && !this.pending.skipping && !this.isRepeating;
  }

  send(request: Buffer, watcher?: Watcher): void {
    const { server } = this;
    this.pending.sent(typeOf(request), watcher);
    if (!server.writableCorked) {
      server.cork();
      process.nextTick(() => server.uncork());
    }
    this.write(request);
  }

  /** Writes requests that `pending` has been told of. */
  write(requests: Buffer): void {
    if (this.server.destroyed) this.pending.abandon();
    this.server.write(requests);
  }

  tell(reply: Buffer): void {
    this.client.write(this.editError && typeOf(reply) === "E" ? withText(reply, this.editError) : reply);
  }

  /** Sends requests of the gateway's own. The client sees none of their replies, but for the types in `shown`. */
  ask(requests: readonly Buffer[], shown = ""): Promise<Answer> {
    return new Promise((resolve) => {
      const replies: Buffer[] = [];
      let error: Buffer | undefined;
      let [waiting, bytes, complete] = [requests.length, 0, true];
      const watcher: Watcher = {
        own: true,
        takes: ALL_REPLIES,
        take: (reply) => {
          bytes += reply.length;
          if (shown.includes(typeOf(reply))) this.tell(reply);
          else if (typeOf(reply) === "E") error = reply;
          else if (bytes < MOST_ANSWER_BYTES) replies.push(reply);
        },
        end: (answered) => {
          complete &&= answered && bytes < MOST_ANSWER_BYTES;
          if (--waiting === 0) resolve({ complete: complete && !error, replies, error });
        },
      };
      for (const request of requests) this.send(request, watcher);
      if (requests.at(-1) !== SYNC) this.send(FLUSH);
    });
  }

  /** Fails the client's statement, and its transaction with it. The server then skips up to a Sync. */
  async fail(error: Buffer): Promise<void> {
    await this.ask([describe("S", "tierline: the statement is given up")]);
    this.tell(withoutPosition(error));
  }

  cancel(): void {
    if (!this.pending.current || this.pending.watcher?.own) this.cancellation.abort();
  }

  stalled(isStalled: boolean): void {
    this.tracer.waitForClient(isStalled);
  }

  needs(type: string, size: number): number {
    const streams = (type === "D" || type === "d") && !isOwn(this.pending.watcher);
    return streams ? HEADER_BYTES : Math.min(size, MOST_ANSWER_BYTES);
  }

  inspect(type: string, bytes: Buffer, start: number, end: number): Action | undefined {
    const { pending, state } = this;
    const { watcher } = pending;
    if (type === "D" && !watcher) return undefined;
    if (type === "S") return void state.parameterStatus(bytes.subarray(start, end));
    if (type === "K") {
      this.onCancelKey(bytes.subarray(start + HEADER_BYTES, end));
      this.tracer.open(String(bytes.readInt32BE(start + HEADER_BYTES)));
    }
    if (type === "A" || (type === "N" && !watcher)) return undefined;
    if (type === "Z") state.ready(typeOf(bytes, start + HEADER_BYTES), pending.current);
    if (type !== "N" && !pending.fits(type)) {
      if (type === "Z") pending.skipping = false;
      else state.epoch++;
      return undefined;
    }
    const notice = type === "C" ? this.tracer.noticeBefore(bytes, start) : undefined;
    if (type === "E" || type === "Z" ? !watcher?.own : !isOwn(watcher)) {
      state.replied(bytes, start, end);
      this.tracer.replied(type, bytes, start, end);
    }
    if (type === "C") watcher?.completes?.(bytes.subarray(start, end));
    const isTaken = watcher?.takes?.includes(type);
    if (this.isRepeating && !isOwn(watcher)) {
      this.isRepeating = type !== "Z";
      if (!isTaken && "12Tn".includes(type)) return () => pending.received(type);
    }
    if (!(isTaken || notice || (type === "E" && this.editError)) || !canTake(bytes.subarray(start, end)))
      return void (type === "N" || pending.received(type));
    return (reply) => {
      if (notice) this.tell(notice);
      if (isTaken) watcher?.take?.(reply);
      else this.tell(reply);
      if (type !== "N") pending.received(type);
    };
  }
}

const isOwn = (watcher: Watcher | undefined): boolean => !!(watcher?.own || watcher?.isHiding?.());

/** Whether the gateway may intercept a reply. Fatal errors, and reports too large to edit, go to the client. */
function canTake(reply: Buffer): boolean {
  const type = typeOf(reply);
  if (type !== "E" && type !== "N") return true;
  return reply.length < MOST_ANSWER_BYTES && (type === "N" || reportField(reply, "V") === "ERROR");
}
