import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { Budget, PlanningStopped, ThreadPool } from "../../connector/planning/pool.ts";

const poolOf = (file) => new ThreadPool(fileURLToPath(new URL(file, import.meta.url)));
const pool = poolOf("thread.mjs");
const run = (task, input = undefined, options = undefined) => pool.run({ task, input }, options);
const newFlags = () => new Int32Array(new SharedArrayBuffer(8));
const started = (flags) => vi.waitUntil(() => Atomics.load(flags, 0), { timeout: 30_000 });

function release(flags) {
  Atomics.store(flags, 1, 1);
  Atomics.notify(flags, 1);
}

test("a task is answered while several slow ones are still running", async () => {
  const all = [newFlags(), newFlags(), newFlags()];
  const slow = all.map((flags) => run("wait", flags));
  await Promise.all(all.map(started));
  expect(await run("echo", 1)).toBe(1);
  all.forEach(release);
  await Promise.all(slow);
});

test.each([
  ["spin", { budget: new Budget(100) }, "took more than 100 ms"],
  ["fill", {}, "memory limit"],
  ["exit", {}, "its thread ended"],
])("the task %s is stopped, and costs no other task anything", async (task, options, reason) => {
  const flags = newFlags();
  const neighbour = run("wait", flags);
  const error = await run(task, undefined, options).catch((error) => error);
  expect([error instanceof PlanningStopped, error.message]).toEqual([true, expect.stringContaining(reason)]);
  release(flags);
  await neighbour;
  expect(await run("echo", 2)).toBe(2);
});

test("a cancel stops a task that runs, and one that waits for a thread", async () => {
  const all = Array.from({ length: 9 }, newFlags);
  const cancels = all.map(() => new AbortController());
  const tasks = all.map((flags, at) => run("wait", flags, { signal: cancels[at].signal }).catch((reason) => reason));
  await Promise.all(all.slice(0, 8).map(started));
  for (const at of [8, 0, 1, 2, 3, 4, 5, 6, 7]) {
    cancels[at].abort(at);
    expect(await tasks[at]).toBe(at);
  }
  expect(all[8][0]).toBe(0);
  expect(await run("echo", 3)).toBe(3);
});

test("a thread that cannot start fails the task that waits for it", async () => {
  await expect(poolOf("absent.mjs").run({ task: "echo" })).rejects.toThrow("Planning cannot start");
});

test("a spare thread warms up on a task that another has run", async () => {
  const spared = poolOf("thread.mjs");
  spared.keepSpare(2);
  const counter = newFlags();
  // Only a quick run is used for that, and on a busy machine some are not quick.
  let runs = 0;
  await vi.waitUntil(
    async () => {
      await spared.run({ task: "count", input: counter });
      return Atomics.load(counter, 0) > ++runs;
    },
    { timeout: 30_000 },
  );
});
