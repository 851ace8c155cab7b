import { setTimeout } from "node:timers/promises";

const POLL_MS = 20;
/** Work counts as finished after this long a pause, as a statement may read its buckets one program after another. */
const QUIET_MS = 500;

export class ShuttingDown extends Error {
  readonly code = "57P03";

  constructor() {
    super("The connector is shutting down. Run the statement again when it is back.");
  }
}

interface Work {
  /** The database session that the work is for. */
  readonly caller?: string | undefined;
  isBusy(): boolean;
}

/** The work under way at the endpoints, which a service that is stopping lets finish. */
export class Drain {
  private readonly work = new Set<Work>();
  private busyCallers: ReadonlySet<string | undefined> | undefined;

  get isOn(): boolean {
    return this.busyCallers !== undefined;
  }

  /** A caller that was at work when the drain began may need further requests to finish. */
  admits(caller: string | undefined): boolean {
    return !this.busyCallers || (caller !== undefined && this.busyCallers.has(caller));
  }

  /** Tracks a piece of work until its connection closes. */
  watch(connection: NodeJS.EventEmitter, work: Work): void {
    this.work.add(work);
    connection.once("close", () => this.work.delete(work));
  }

  /** Begins the drain and waits for the work under way. False if the signal cut that work short. */
  async finish(signal: AbortSignal): Promise<boolean> {
    const busy = () => [...this.work].filter((work) => work.isBusy());
    this.busyCallers = new Set(busy().map(({ caller }) => caller));
    let quietAt = this.busyCallers.size > 0 ? performance.now() + QUIET_MS : 0;
    while (performance.now() < quietAt && !signal.aborted) {
      await setTimeout(POLL_MS);
      if (busy().length > 0) quietAt = performance.now() + QUIET_MS;
    }
    return busy().length === 0;
  }
}
