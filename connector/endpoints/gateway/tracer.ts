import type { QueryProfile } from "../../../report/profile.ts";
import type { Queries } from "../../monitor/queries.ts";
import type { QueryRecording } from "../../monitor/query-recording.ts";
import { reportField } from "../../wire/replies.ts";
import type { PendingReplies } from "./pending-replies.ts";
import type { Trace } from "./trace.ts";

const IDLE = "I".charCodeAt(0);

/** Records the statements of one connection that were considered for a rewrite, or that reach the connector. */
export class Tracer {
  caller: string | undefined;
  private unregister: (() => void) | undefined;
  /** The statement whose replies are passing, or whose portal is suspended. */
  private answering: Trace | undefined;
  /** The latest recording that a request was tied to. It is ended here, as the server may never reply to it. */
  private tied: QueryRecording | undefined;
  private waitingSince: number | undefined;

  constructor(
    private readonly queries: Queries | undefined,
    private readonly pending: PendingReplies,
  ) {}

  open(caller: string): void {
    this.caller = caller;
    this.unregister = this.queries?.register(caller, () => {
      const trace = this.pending.running;
      const recording = trace && this.record(trace);
      if (recording && recording !== this.tied) this.tied?.end({ state: "closed" });
      this.tied = recording ?? this.tied;
      return recording;
    });
  }

  close(): void {
    this.unregister?.();
    this.finish("closed");
    this.tied?.end({ state: "closed" });
  }

  /** Updates the statement's trace from a reply to one of the client's own messages. */
  replied(type: string, bytes: Buffer, start: number, end: number): void {
    const trace = this.pending.watcher?.trace;
    // A suspended portal ends with its transaction.
    if (!trace) return void (type === "Z" && bytes[end - 1] === IDLE && this.finish("closed"));
    if (trace !== this.answering) this.finish("closed");
    this.answering = trace;
    if (type === "D" && trace.rows++ === 0) trace.firstRowMs = performance.now() - trace.started;
    else if (type === "s") trace.suspendedAt = performance.now();
    else if (type === "E") {
      this.finish("failed", Buffer.from(reportField(bytes.subarray(start, end), "M") ?? "", "latin1").toString());
    } else if (type === (this.pending.current === "Q" ? "Z" : "C")) this.finish("done");
  }

  waitForClient(isWaiting: boolean): void {
    const now = performance.now();
    if (this.answering && this.waitingSince !== undefined)
      this.answering.clientWaitMs += now - Math.max(this.waitingSince, this.answering.started);
    this.waitingSince = isWaiting ? now : undefined;
  }

  private record(trace: Trace): QueryRecording | undefined {
    const { sql, findings, started } = trace;
    trace.recording ??= this.queries?.open({ origin: "gateway", caller: this.caller, sql, ...findings }, started);
    return trace.recording;
  }

  private finish(state: QueryProfile["state"], error?: string): void {
    const trace = this.answering;
    if (trace && (trace.recording || trace.findings)) {
      this.waitForClient(this.waitingSince !== undefined);
      const { rows: rowsReturned, firstRowMs, clientWaitMs } = trace;
      this.record(trace)?.end({ state, error, rowsReturned, firstRowMs, clientWaitMs });
    }
    this.answering = undefined;
  }
}
