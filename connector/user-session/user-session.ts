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
  /** When the page's first row arrived, by `performance.now()`. */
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
   * Present if Tierline rewrites this RDBMS's statements itself. Gives undefined for one that reads no hybrid view. The
   * objects that it makes for the preprocessor last until the next `run` ends.
   */
  rewrite?(sql: string, preprocessor?: Preprocessor): Promise<Rewrite | undefined>;
  /** Runs one statement. Gives at least one page, and reads no faster than the pages are taken. */
  run(sql: string): AsyncIterable<Page>;
  /** The statement's plan, without running it: its lines, or the RDBMS's own layout of them. */
  explain(sql: string): Promise<PlanStep[] | string>;
  /** Runs the statement in place of `run`, and gives its plan with actual rows and times. */
  analyze?(sql: string): Promise<PlanStep[]>;
  /** Call this before `run`. The function that it gives returns the plan afterwards, with actual figures if known. */
  watchPlan?(sql: string): Promise<() => PlanStep[] | undefined>;
  close(): Promise<void>;
}
