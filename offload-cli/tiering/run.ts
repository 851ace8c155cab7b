import { newId } from "../../connector/catalog/data-folder.ts";
import { checkOwner, writeOwner } from "../../connector/catalog/ownership.ts";
import { messageOf, UserError } from "../../connector/errors.ts";
import type { Run, RunOutcome } from "../../connector/rdbms/catalog.ts";
import type { Context } from "../context.ts";
import { carryOut, type Plan, type Step } from "../steps.ts";
import type { Job } from "./job.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

export interface RunOptions {
  readonly command: string;
  /** In seconds. */
  readonly maxRuntime?: number | undefined;
}

/** Stops a run where it next reports progress or waits for a lock, so that its step can undo itself. */
class Brake {
  reason: "interrupted" | "paused" | undefined;
  private timer: NodeJS.Timeout | undefined;
  // A second signal finds no listener, and ends the process.
  private readonly onSignal = () => {
    this.release();
    this.stop("interrupted");
  };

  constructor(private readonly job: Job) {
    for (const signal of SIGNALS) process.on(signal, this.onSignal);
  }

  pauseAt(deadline: number): void {
    if (Date.now() >= deadline) this.stop("paused");
    else this.timer ??= setTimeout(() => this.stop("paused"), deadline - Date.now());
  }

  check(): void {
    if (this.reason) throw new Error(`The run is ${this.reason}`);
  }

  release(): void {
    clearTimeout(this.timer);
    for (const signal of SIGNALS) process.off(signal, this.onSignal);
  }

  private stop(reason: Brake["reason"]): void {
    this.reason ??= reason;
    this.job.rdbms.interrupt();
  }
}

/** The first database to change a catalog's files owns them. */
async function takeFolder({ rdbms, folder, settings }: Job): Promise<void> {
  if (!(await rdbms.catalog.identity())) await rdbms.catalog.install();
  const identity = await rdbms.catalog.identity();
  if (!identity) return;
  await checkOwner(folder, settings, identity);
  await writeOwner(folder, settings, identity);
}

/** Plans a command on a table and runs it, with an entry in the history. */
export async function execute(
  context: Context,
  job: Job,
  { command, maxRuntime }: RunOptions,
  makePlan: (job: Job) => Promise<Plan>,
): Promise<void> {
  const started = new Date();
  const steps: string[] = [];
  const run = { id: newId(), table: job.table, command, startedAt: started.toISOString(), steps };
  const end = (outcome: RunOutcome, error?: Run["error"]) =>
    job.rdbms.history.record({ ...run, endedAt: new Date().toISOString(), outcome, error });
  const brake = new Brake(job);
  const watched = (step: Step, index: number): Step => ({
    ...step,
    async run(progress) {
      // The first step may take its time, so that every run gets somewhere.
      if (maxRuntime !== undefined && index > 0) brake.pauseAt(started.getTime() + maxRuntime * 1000);
      await job.rdbms.history.record({ ...run, outcome: "running" });
      brake.check();
      const result = await step.run((done, total) => {
        brake.check();
        progress(done, total);
      });
      steps.push(result ? `${step.title}: ${result}` : step.title);
      return result;
    },
  });
  try {
    const plan = await makePlan(job);
    if (plan.steps.length > 0) await takeFolder(job);
    // A run that died just after its switch has not said so.
    if (plan.steps.length > 0 && job.manifest) await job.folder.confirmManifest(job.manifest.version);
    await carryOut(context, { ...plan, steps: plan.steps.map(watched) }, true);
    await end(plan.steps.length > 0 ? "done" : "idle");
  } catch (error) {
    // On a lost connection this fails too, and the next run records that this one was killed.
    await (brake.reason ? end(brake.reason) : end("failed", messageOf(error))).catch(() => {});
    if (!brake.reason) throw error;
    if (brake.reason === "interrupted") throw new UserError("Interrupted", "The same command goes on from here");
    context.stdout.write("   Not done, as --max-runtime has passed. The same command goes on from here.\n");
  } finally {
    brake.release();
  }
}
