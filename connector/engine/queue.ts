import pLimit, { type LimitFunction } from "p-limit";

/** A reader that leaves a batch untaken for this long has stalled. */
const STALL_MS = 100;
/** A query that has streamed rows for this long goes on without a slot, so that it cannot starve the others. */
const LONGEST_STREAMING_MS = 2000;

/**
 * Lets a few queries work at once, and the others in the order they came. A query waits only before it starts, and loses
 * its slot when its reader stalls. So no slot depends on a reader, which may itself be waiting for another query.
 */
export class Queue {
  private readonly limit: LimitFunction;

  constructor(slots: number) {
    this.limit = pLimit(slots);
  }

  /** Waits for a slot, and gives the function that frees it. `onQueued` gives the function that ends a timed wait. */
  async takeSlot(signal?: AbortSignal, onQueued?: () => () => void): Promise<() => void> {
    signal?.throwIfAborted();
    const endWait = this.limit.activeCount < this.limit.concurrency ? undefined : onQueued?.();
    return new Promise<() => void>((grant, reject) => {
      const leave = () => reject(signal?.reason);
      signal?.addEventListener("abort", leave);
      // p-limit cannot drop a waiter, so one that has left passes its slot straight on.
      void this.limit(() => {
        signal?.removeEventListener("abort", leave);
        return signal?.aborted ? undefined : new Promise<void>((release) => grant(release));
      });
    }).finally(endWait);
  }

  /** Runs a query in a slot. While its rows are being spooled it does not depend on its reader, and keeps the slot. */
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
}
