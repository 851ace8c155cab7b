import type { PlanStep, Rewrite } from "../../report/profile.ts";
import type { TextRow } from "../rows/text/text-rows.ts";

export interface ResultColumn {
  readonly name: string;
  readonly kind: "number" | "boolean" | "json" | "text";
}

/** Some of a result's rows, each value as the RDBMS prints it. */
export interface Page {
  readonly columns: readonly ResultColumn[];
  readonly rows: readonly TextRow[];
  /** When the first of them came, by `performance.now()`. */
  readonly firstRowAt?: number | undefined;
}

/** How a statement's cold rows are to come through the preprocessor. */
export interface Preprocessor {
  /** The program that the database calls. */
  readonly wrapper: string;
  readonly buckets: number;
}

/** A session that runs a user's SQL under that user's own settings. */
export interface UserSession {
  /** How the connector's profiles name this session. */
  readonly caller: string;
  /**
   * Where Tierline rewrites statements itself. Undefined for one that reads no hybrid view. What it makes for the
   * preprocessor lasts until the next `run` ends.
   */
  rewrite?(sql: string, preprocessor?: Preprocessor): Promise<Rewrite | undefined>;
  /** One statement. Gives at least one page, and reads no faster than they are taken. */
  run(sql: string): AsyncIterable<Page>;
  /** The statement's plan, without running it: its lines, or the RDBMS's own layout of them. */
  explain(sql: string): Promise<PlanStep[] | string>;
  /** Runs it instead of `run`, for its plan with actual rows and times. */
  analyze?(sql: string): Promise<PlanStep[]>;
  /** Before `run`. What it gives has the plan afterwards: with actual figures if the server reports them, or else as estimated. */
  watchPlan?(sql: string): Promise<() => PlanStep[] | undefined>;
  close(): Promise<void>;
}
