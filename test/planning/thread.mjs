// A thread's program with tasks that misbehave.
import { parentPort } from "node:worker_threads";

const TASKS = {
  echo: (input) => input,
  /** Sets the first number when it starts, and ends when its caller sets the second. */
  wait(flags) {
    Atomics.store(flags, 0, 1);
    Atomics.wait(flags, 1, 0);
  },
  /** Counts its runs, on whichever thread. */
  count: (counter) => Atomics.add(counter, 0, 1),
  spin() {
    for (;;);
  },
  fill() {
    for (let list = null; ; ) list = { list, values: Array(10_000).fill(1) };
  },
  exit: () => process.exit(1),
};

parentPort.on("message", ({ task, input }) => parentPort.postMessage({ result: TASKS[task](input) }));
parentPort.postMessage("loaded");
