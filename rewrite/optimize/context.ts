import type { Switches } from "../plan/switches.ts";
import type { Verdict } from "../verdict.ts";

/** What a rule may know besides the plan. */
export interface RuleContext {
  readonly switches: Switches;
  /** Each request is written before the statement starts, and is read in several parts at once. */
  readonly inBuckets: boolean;
  /** Records what a rule did, for the report. */
  note(verdict: Verdict): void;
}
