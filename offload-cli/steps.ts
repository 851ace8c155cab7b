import type { Script } from "../connector/rdbms/hybrid.ts";
import type { Batch } from "../connector/rows/batch.ts";
import { formatCount } from "../report/figures.ts";
import type { Output } from "./context.ts";

/** Shows how far a step has come; `total` may be an estimate. */
export type Progress = (done: number, total: number) => void;

export interface Step {
  readonly title: string;
  readonly locks?: readonly string[];
  /** The statements that the step would run, which --ddl-file writes out. */
  ddl?(script: Script): Promise<string[]>;
  /** Does the step, and may say what came of it, in words for the user. */
  run(progress: Progress): Promise<string | undefined> | Promise<void>;
}

/** What a command would do. Planning changes nothing, so a dry run can print the plan. */
export interface Plan {
  readonly notes?: readonly string[];
  readonly steps: readonly Step[];
  /** Printed when every step has run. */
  readonly outcome?: string;
}

/** Passes the batches on, and reports progress once each has been consumed. */
export async function* withProgress(batches: AsyncIterable<Batch>, total: number, progress: Progress) {
  let done = 0;
  for await (const batch of batches) {
    yield batch;
    done += batch.rows;
    progress(done, total);
  }
}

const BAR_WIDTH = 30;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

async function runWithBar(step: Step, stderr: Output["stderr"]) {
  if (!stderr.isTTY) return step.run(() => {});
  let drawnAt = 0;
  try {
    return await step.run((done, total) => {
      if (Date.now() - drawnAt < REDRAW_MS) return;
      drawnAt = Date.now();
      const share = Math.min(1, done / Math.max(total, 1));
      const bar = "#".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, ".");
      stderr.write(`${CLEAR_LINE}   [${bar}] ${Math.floor(share * 100)}%  ${formatCount(done, "row")}`);
    });
  } finally {
    stderr.write(CLEAR_LINE);
  }
}

/** Prints a plan with its locks or, with `execute`, runs it. */
export async function carryOut({ stdout, stderr }: Output, plan: Plan, execute: boolean | undefined): Promise<void> {
  const print = (line: string) => stdout.write(`${line}\n`);
  for (const note of plan.notes ?? []) print(note);
  if (plan.steps.length === 0) return void print("Nothing to do.");
  for (const [index, step] of plan.steps.entries()) {
    print(`${index + 1}. ${step.title}`);
    if (!execute) {
      for (const lock of step.locks ?? []) print(`   Lock: ${lock}`);
      continue;
    }
    const started = performance.now();
    const result = await runWithBar(step, stderr);
    print(`   ${result ?? "Done"} (${((performance.now() - started) / 1000).toFixed(1)} s)`);
  }
  if (!execute) print("Nothing has changed. Add -x to run these steps.");
  else if (plan.outcome) print(plan.outcome);
}
