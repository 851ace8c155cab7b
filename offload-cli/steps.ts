import type { Script } from "../connector/rdbms/hybrid.ts";
import { formatCount } from "../report/figures.ts";
import type { Context } from "./context.ts";

/** Shows how far a step has come; `total` may be an estimate. */
export type Progress = (done: number, total: number) => void;

export interface Step {
  readonly title: string;
  readonly locks?: readonly string[];
  /** For --ddl-file. */
  ddl?(script: Script): Promise<string[]>;
  /** Gives what came of it, in words. */
  run(progress: Progress): Promise<string | undefined>;
}

/** What a command would do. Making it changes nothing. */
export interface Plan {
  readonly notes: readonly string[];
  readonly steps: readonly Step[];
  /** Printed when every step has run. */
  readonly outcome?: string;
}

const BAR_WIDTH = 30;
const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

async function runWithBar(step: Step, stderr: Context["stderr"]): Promise<string | undefined> {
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
export async function carryOut({ stdout, stderr }: Context, plan: Plan, execute: boolean | undefined): Promise<void> {
  const print = (line: string) => stdout.write(`${line}\n`);
  for (const note of plan.notes) print(note);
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
