/** A reader that leaves a batch untaken for this long has stalled. */
const STALL_MS = 100;
/** The rows of a long result flow outside any slot. */
const LONGEST_STREAMING_MS = 2000;

/**
 * Lets a few queries work at once, and the others in the order they came. A query waits only before it starts, and loses
 * its slot when its reader stalls. So no slot depends on a reader, which may itself be waiting for another query.
 */
export class Queue {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** Gives the function that ends the slot. `onQueued` gives the one that ends the wait. */
  async takeSlot(signal: AbortSignal, onQueued = () => () => {}): Promise<() => void> {
    signal.throwIfAborted();
    if (this.free > 0) this.free--;
    else await this.wait(signal).finally(onQueued());
    let held = true;
    return () => {
      if (held) this.passOn();
      held = false;
    };
  }

  /** While its rows are being spooled, a query needs no reader. */
  async *admit<T>(
    batches: AsyncIterable<T>,
    signal: AbortSignal,
    onQueued: () => () => void,
    isSpooling = () => false,
  ): AsyncGenerator<T, void> {
    const release = await this.takeSlot(signal, onQueued);
    let stall: NodeJS.Timeout | undefined;
    let firstRowsAt: number | undefined;
    try {
      for await (const batch of batches) {
        firstRowsAt ??= performance.now();
        if (performance.now() - firstRowsAt > LONGEST_STREAMING_MS && !isSpooling()) release();
        stall = setTimeout(() => (isSpooling() ? stall?.refresh() : release()), STALL_MS);
        yield batch;
        clearTimeout(stall);
      }
    } finally {
      clearTimeout(stall);
      release();
    }
  }

  private wait(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.waiting.delete(start);
        reject(signal.reason);
      };
      const start = () => {
        this.waiting.delete(start);
        signal.removeEventListener("abort", leave);
        resolve();
      };
      signal.addEventListener("abort", leave);
      this.waiting.add(start);
    });
  }

  private passOn(): void {
    const [next] = this.waiting;
    if (next) next();
    else this.free++;
  }
}
