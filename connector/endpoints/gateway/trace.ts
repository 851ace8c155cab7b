import type { QueryRecording } from "../../monitor/query-recording.ts";
import type { Findings } from "./rewriter.ts";

/** A client's statement on its way. Most never touch a cold row, and get no recording. */
export class Trace {
  readonly started = performance.now();
  recording: QueryRecording | undefined;
  rows = 0;
  firstRowMs: number | undefined;
  clientWaitMs = 0;
  suspendedAt: number | undefined;

  constructor(
    readonly sql: string,
    readonly findings?: Findings,
  ) {}

  /** The client asks for its portal's rows, or for more of them. */
  execute(): void {
    if (this.suspendedAt !== undefined) this.clientWaitMs += performance.now() - this.suspendedAt;
    this.suspendedAt = undefined;
  }
}
