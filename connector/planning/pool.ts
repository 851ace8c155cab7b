// Runs planning tasks in worker threads, so that a large statement does not hold up other clients.
import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { messageOf } from "../errors.ts";
import { type Environment, wholeSetting } from "../settings.ts";
import { type TaskCall, type TaskReply, unpackError } from "./protocol.ts";

const MOST_THREADS = 8;
/** The heap must hold a request with a million moved rows of text, which takes a good part of it. */
const THREAD_HEAP_MB = 1024;
/** Nearly all that a task allocates is dead when it ends, so collecting less often saves copying it. */
const YOUNG_HEAP_MB = 192;
/** A thread whose task has run this long no longer counts as ready for others, so one more is started. */
const SLOW_TASK_MS = 50;
const IDLE_THREAD_LIFE_MS = 30_000;

/** The task did not finish: it ran out of time or memory, or its thread died. */
export class PlanningStopped extends Error {}

/** The time that one statement's tasks may run for, in all. Waiting for a thread or for the database does not count. */
export class Budget {
  spentMs = 0;

  constructor(readonly totalMs: number) {}
}

export const planningBudgetMs = (environment: Environment): number =>
  wholeSetting(environment, "OFFLOAD_PLANNING_MS", 2000, 3_600_000);

export interface TaskOptions {
  readonly budget?: Budget | undefined;
  /** Aborting stops the task, which then fails with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

interface Waiter {
  resolve(thread: Worker): void;
  reject(error: unknown): void;
}

export class ThreadPool {
  /** The thread used last is used next, as its code is compiled and its caches are full. */
  private readonly idle: Worker[] = [];
  private readonly threads = new Set<Worker>();
  private readonly waiting = new Set<Waiter>();
  /** One quick call of each task, for spare threads to warm up on: code is ten times slower on its first run. */
  private readonly samples = new Map<string, TaskCall>();
  private readonly warmedUp = new WeakMap<Worker, Set<string>>();
  private slowTasks = 0;
  private spareThreads = 0;
  private readonly shrinking = setTimeout(() => this.shrink(), IDLE_THREAD_LIFE_MS).unref();

  /** `file` is the threads' program. It posts one message once it has loaded, and then one reply to each call. */
  constructor(private readonly file: string) {}

  /** From now on, keeps this many threads beside those that slow tasks hold. */
  keepSpare(threads: number): void {
    this.spareThreads = threads;
    this.grow();
  }

  /** Starts a thread ahead of the first task, so that it loads while the caller does. */
  prepare(): void {
    if (this.threads.size === 0) this.start();
  }

  async run(call: TaskCall, { budget, signal }: TaskOptions = {}): Promise<unknown> {
    const thread = await this.take(signal);
    const { reply, isSlow } = await this.perform(thread, call, { budget, signal });
    const isSample = !isSlow && "result" in reply && this.spareThreads > 0 && !this.samples.has(call.task);
    if (isSample) {
      this.samples.set(call.task, call);
      for (const spare of this.idle.splice(0)) this.offerSpare(spare);
    }
    if (!this.giveToWaiter(thread)) this.idle.push(thread);
    signal?.throwIfAborted();
    if ("error" in reply) throw unpackError(reply.error);
    return reply.result;
  }

  private async perform(thread: Worker, call: TaskCall, { budget, signal }: TaskOptions) {
    this.warmedUp.get(thread)?.add(call.task);
    const started = performance.now();
    let isSlow = false;
    const slow = setTimeout(() => {
      isSlow = true;
      this.slowTasks++;
      this.grow();
    }, SLOW_TASK_MS);
    const reply = await ask(thread, call, { budget, signal })
      .finally(() => {
        clearTimeout(slow);
        if (isSlow) this.slowTasks--;
        if (budget) budget.spentMs += performance.now() - started;
      })
      .catch((error: unknown) => {
        this.stop(thread);
        throw error;
      });
    return { reply, isSlow };
  }

  private async take(signal: AbortSignal | undefined): Promise<Worker> {
    signal?.throwIfAborted();
    const ready = this.idle.pop();
    if (ready) return ready;
    let leave = () => {};
    return new Promise<Worker>((resolve, reject) => {
      const waiter = { resolve, reject };
      leave = () => {
        this.waiting.delete(waiter);
        reject(signal?.reason);
      };
      signal?.addEventListener("abort", leave);
      this.waiting.add(waiter);
      this.grow();
    }).finally(() => signal?.removeEventListener("abort", leave));
  }

  /** Gives a free thread to the task that has waited longest, if one waits. */
  private giveToWaiter(thread: Worker): boolean {
    const [next] = this.waiting;
    // An idle thread does not keep a command from exiting.
    if (!next) thread.unref();
    next?.resolve(thread);
    return next !== undefined && this.waiting.delete(next);
  }

  private offerSpare(thread: Worker): void {
    if (this.giveToWaiter(thread)) return;
    const sample = [...this.samples.values()].find(({ task }) => !this.warmedUp.get(thread)?.has(task));
    if (!sample) return void this.idle.unshift(thread);
    // A thread that fails has been replaced, and no statement waits for this result.
    this.perform(thread, sample, {}).then(
      () => this.offerSpare(thread),
      () => this.samples.delete(sample.task),
    );
  }

  private grow(): void {
    // Behind quick tasks, waiting takes less time than starting a thread does.
    const forWaiters = this.slowTasks > 0 ? this.waiting.size : Math.min(this.waiting.size, 1);
    const wanted = Math.min(this.slowTasks + Math.max(this.spareThreads, forWaiters), MOST_THREADS);
    if (wanted >= this.threads.size) this.shrinking.refresh();
    while (this.threads.size < wanted) this.start();
  }

  private shrink(): void {
    const surplus = Math.max(this.idle.length - this.spareThreads, 0);
    for (const thread of this.idle.slice(0, surplus)) this.stop(thread);
    if (this.threads.size > this.spareThreads) this.shrinking.refresh();
  }

  private start(): void {
    const resourceLimits = { maxOldGenerationSizeMb: THREAD_HEAP_MB, maxYoungGenerationSizeMb: YOUNG_HEAP_MB };
    const thread = new Worker(this.file, { execArgv: [], resourceLimits });
    this.threads.add(thread);
    this.warmedUp.set(thread, new Set());
    // An error is followed by "exit", and the task under way reports it.
    thread.on("error", () => {});
    once(thread, "message").then(
      () => this.offerSpare(thread.on("exit", () => this.stop(thread))),
      (error: unknown) => {
        // A thread that fails to load is not replaced, since each replacement would fail in the same way.
        this.threads.delete(thread);
        for (const { reject } of this.waiting) reject(new Error(`Planning cannot start: ${messageOf(error)}`));
        this.waiting.clear();
      },
    );
  }

  private stop(thread: Worker): void {
    if (!this.threads.delete(thread)) return;
    if (this.idle.includes(thread)) this.idle.splice(this.idle.indexOf(thread), 1);
    void thread.terminate();
    this.grow();
  }
}

/** Sends a call to a thread and awaits its reply. If this fails, the thread may still be busy and must be stopped. */
function ask(thread: Worker, call: TaskCall, { budget, signal }: TaskOptions): Promise<TaskReply> {
  let tidy = () => {};
  return new Promise<TaskReply>((resolve, reject) => {
    const giveUp = (reason: string) => reject(new PlanningStopped(`planning ${reason}`));
    const onError = (error: Error) => giveUp(`failed: ${error.message}`);
    const onExit = () => giveUp("failed: its thread ended");
    // An aborted task gets a moment to end by itself, which costs far less than replacing its thread.
    let grace: NodeJS.Timeout | undefined;
    const onAbort = () => (grace = setTimeout(() => reject(signal?.reason), SLOW_TASK_MS));
    const overBudget = () => giveUp(`took more than ${budget?.totalMs} ms; see OFFLOAD_PLANNING_MS`);
    const timer = budget && setTimeout(overBudget, Math.max(budget.totalMs - budget.spentMs, 0));
    tidy = () => {
      clearTimeout(timer);
      clearTimeout(grace);
      thread.off("message", resolve).off("error", onError).off("exit", onExit);
      signal?.removeEventListener("abort", onAbort);
    };
    if (signal?.aborted) onAbort();
    signal?.addEventListener("abort", onAbort);
    thread.on("message", resolve).on("error", onError).on("exit", onExit);
    thread.ref();
    thread.postMessage(call);
  }).finally(() => tidy());
}

/** Tasks hold no state, so one pool serves the whole process. Its threads run compiled code, also under the tests. */
export const planningThreads = new ThreadPool(createRequire(import.meta.url).resolve("#planning-thread"));

type Task = (input: never) => unknown;

/** Gives a typed way to run the tasks that a module exports. `planning-thread.ts` lists those modules. */
export const inThread =
  <Tasks extends Record<keyof Tasks, Task>>() =>
  <Name extends keyof Tasks & string>(task: Name, input: Parameters<Tasks[Name]>[0], options?: TaskOptions) =>
    planningThreads.run({ task, input }, options) as Promise<ReturnType<Tasks[Name]>>;
