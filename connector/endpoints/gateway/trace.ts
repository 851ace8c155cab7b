import type { QueryRecording } from "../../monitor/query-recording.ts";
import type { Findings } from "./rewriter.ts";

/** The timings of one client statement. Most statements never touch a cold row, and get no recording. */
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

  /** Notes that the client asks for its portal's rows, which ends any wait for the client. */
  execute(): void {
    if (this.suspendedAt !== undefined) this.clientWaitMs += performance.now() - this.suspendedAt;
    this.suspendedAt = undefined;
  }
}
