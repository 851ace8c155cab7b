import type { Trace } from "./trace.ts";

/** Follows the replies to one message. */
export interface Watcher {
  /** The message is the gateway's, not the client's. */
  readonly own?: boolean;
  /** Whether the replies that come now belong to a statement that the gateway put before the client's. */
  isHiding?(): boolean;
  /** Shown each CommandComplete before `takes` is read. */
  completes?(reply: Buffer): void;
  /** The types of reply that go to `take` and not to the client. */
  readonly takes?: string;
  take?(reply: Buffer): void;
  /** The client's statement that the message runs. */
  readonly trace?: Trace | undefined;
  /** Called once at the end. `answered` is false if the request failed or was skipped, or the connection is gone. */
  readonly end?: ((answered: boolean) => void) | undefined;
}

/** Sync, Query and FunctionCall: these end with ReadyForQuery, even after an error. */
const awaitsReady = (type: string | undefined): boolean => type === "Q" || type === "S" || type === "F";

/** The requests of the extended protocol: Parse, Bind, Close, Describe and Execute. */
const isExtended = (type: string): boolean =>
  type === "P" || type === "B" || type === "C" || type === "D" || type === "E";

/** The replies that end a successful request of the extended protocol. */
const endsExtended = (reply: string): boolean => "123TnCIs".includes(reply);

/** CopyDone and CopyFail have no reply, but they mark where the server heeds a Sync again. */
const endsCopy = (type: string | undefined): boolean => type === "c" || type === "f";

const MOST_SPENT_ENTRIES = 1024;

/** The requests that the server has yet to answer, in order, so that each reply can be matched to its request. */
export class PendingReplies {
  /** After an error in the extended protocol, the server ignores everything up to a Sync. */
  skipping = false;
  private copying = false;
  private replied = false;
  private readonly types: string[] = [];
  private readonly watchers: (Watcher | undefined)[] = [];
  private first = 0;
  private next = 0;

  /** The type of the request that the server is working on. */
  get current(): string | undefined {
    return this.first < this.next ? this.types[this.first] : undefined;
  }

  get watcher(): Watcher | undefined {
    return this.watchers[this.first];
  }

  /**
   * The statement that the server is running, if that can be told. The server holds replies back until a Sync, so it
   * may be at any request before one. But a statement considered for a rewrite was sent with nothing else pending.
   */
  get running(): Trace | undefined {
    const traces = new Set<Trace>();
    for (let at = this.first; at < this.next && traces.size < 2; at++) {
      const trace = this.watchers[at]?.trace;
      if (trace) traces.add(trace);
      if (traces.size > 0 && (this.types[at] === "S" || this.types[at] === "Q")) break;
    }
    const [first, another] = traces;
    return another && !first?.findings ? undefined : first;
  }

  sent(type: string, watcher?: Watcher): void {
    if (endsCopy(type) && (this.copying || !this.current)) this.copying = false;
    else if (type === "S" ? this.copying : this.skipping) watcher?.end?.(false);
    else if (awaitsReady(type) || isExtended(type) || endsCopy(type)) {
      this.skipping = false;
      this.types[this.next] = type;
      this.watchers[this.next++] = watcher;
    }
  }

  /**
   * Whether a reply can belong to the current request. When a COPY fails, the server may or may not have ignored a
   * Sync. That Sync is no longer pending here, so its ReadyForQuery may come without a request to match.
   */
  fits(reply: string): boolean {
    const { current } = this;
    if (current === "Q" || current === "F") return reply !== "Z" || this.replied;
    if (current === "S") return reply === "Z" || reply === "E";
    return current !== undefined && reply !== "Z";
  }

  /** Records a reply, which must be one that `fits`. */
  received(reply: string): void {
    const untilReady = awaitsReady(this.current);
    this.replied = true;
    if (untilReady ? reply === "Z" : endsExtended(reply)) this.finish(true);
    else if (reply === "G") this.startCopy();
    else if (reply === "E") {
      this.copying = false;
      if (!untilReady) this.skipUntil("S");
    }
  }

  /** Ends every pending request as unanswered, because the connection is gone. */
  abandon(): void {
    this.copying = false;
    this.skipUntil(undefined);
  }

  private skipUntil(type: string | undefined): void {
    while (this.current && this.current !== type) this.finish(false);
    this.skipping = !this.current;
  }

  /** Drops the Syncs sent behind a COPY, since the server ignores Sync while it reads COPY data. */
  private startCopy(): void {
    const start = this.first + 1;
    let end = start;
    while (end < this.next && this.types[end] === "S") end++;
    this.copying = end === this.next;
    // Any other request ends the connection, unless the COPY has already failed; and then those Syncs were heeded.
    if (this.copying || endsCopy(this.types[end])) this.remove(start, end - start + (this.copying ? 0 : 1));
  }

  private finish(answered: boolean): void {
    const { watcher } = this;
    this.replied = false;
    do this.watchers[this.first++] = undefined;
    while (endsCopy(this.current));
    if (this.first === this.next) this.first = this.next = 0;
    else if (this.first > MOST_SPENT_ENTRIES && this.first * 2 > this.next) {
      this.remove(0, this.first);
      this.first = 0;
    }
    watcher?.end?.(answered);
  }

  private remove(start: number, count: number): void {
    this.types.splice(start, count);
    this.watchers.splice(start, count);
    this.next -= count;
  }
}
