import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { codeOf, UserError } from "../errors.ts";
import { type Settings, wholeSetting } from "../settings.ts";

const PAUSES_MS = { minTimeout: 100, maxTimeout: 3000 };
const POLL_MS = 100;

/** Repeats work that could not get a lock, with pauses in which the waiting sessions get through. */
export class LockRetry {
  private readonly patienceSeconds: number;
  private interruptions = 0;

  /** `failures` are error codes, and `holders` is the view that shows who has the lock. */
  constructor(
    { environment }: Settings,
    private readonly failures: readonly string[],
    private readonly holders: string,
  ) {
    this.patienceSeconds = wholeSetting(environment, "OFFLOAD_LOCK_RETRY_SECONDS", 120, 86_400);
  }

  retry<T>(work: () => Promise<T>, undo?: () => Promise<unknown>): Promise<T> {
    const { interruptions } = this;
    // The patience counts from the first failure, since the work before it may be long. So maxRetryTime does not fit.
    let deadline: number | undefined;
    const onFailedAttempt = async ({ error }: { error: Error }) => {
      // On a lost connection the undo fails too, and the work's own error says more.
      await undo?.().catch(() => {});
      if (!this.failures.includes(codeOf(error) ?? "") || this.interruptions > interruptions) throw error;
      deadline ??= Date.now() + this.patienceSeconds * 1000;
      if (Date.now() < deadline) return;
      throw new UserError(
        `Another session held a lock for more than ${this.patienceSeconds} s`,
        `End its transaction (see ${this.holders}) or raise OFFLOAD_LOCK_RETRY_SECONDS, and run the command again`,
        { cause: error },
      );
    };
    return pRetry(() => work(), { ...PAUSES_MS, retries: Infinity, onFailedAttempt });
  }

  /** Polls the test for as long as `retry` would wait for a lock, and returns whether it became true. */
  async until(test: () => Promise<boolean>): Promise<boolean> {
    const { interruptions } = this;
    const deadline = Date.now() + this.patienceSeconds * 1000;
    for (; !(await test()); await sleep(POLL_MS)) {
      if (Date.now() >= deadline || this.interruptions > interruptions) return false;
    }
    return true;
  }

  /** Ends the waits that are going on now. */
  interrupt(): void {
    this.interruptions++;
  }
}
