import type { TableName } from "../../rewrite/types.ts";
import type { Manifest } from "../catalog/manifest.ts";

/** `paused` ran out of time, and `killed` never recorded its end. */
export type RunOutcome = "running" | "done" | "idle" | "paused" | "interrupted" | "failed" | "killed";

/** One command that was given -x. Times are ISO 8601. */
export interface Run {
  readonly id: string;
  readonly table: TableName;
  readonly command: string;
  readonly startedAt: string;
  readonly endedAt?: string | undefined;
  readonly outcome: RunOutcome;
  /** The title and result of each step that ended. */
  readonly steps: readonly string[];
  readonly error?: string | undefined;
}

/** Of each command on each table. */
export const MOST_RUNS = 1000;

export interface Identity {
  /** Made by the install, so every copy of the database has the same. */
  readonly catalog: string;
  /** Differs in a copy, as far as the server can tell. */
  readonly database: string;
}

/** A version that this catalog has switched to, also of a table that has since been recalled. */
export interface KnownVersion {
  readonly version: string;
  readonly tableId: string;
  /** How long ago it stopped being current, by the database's clock; null while it is. */
  readonly retiredSeconds: number | null;
}

export type ReadManifest = (version: string) => Promise<Manifest>;

/** One transaction of an upgrade. It gives what came of it, in words. */
export interface UpgradeStep {
  readonly title: string;
  /** It takes the locks that publishing a version takes. */
  readonly publishes?: boolean;
  run(): Promise<string | undefined>;
}

export interface Upgrade {
  readonly format: number;
  readonly steps: readonly UpgradeStep[];
}

/** What keeps an installation going over the years. Before the install, the lists are empty and no run is recorded. */
export interface Upkeep {
  /** Makes what all tables share, if it is missing, and gives the RDBMS the connector's address and secret. */
  install(): Promise<void>;
  /** What remains to bring the catalog to this release's format. Absent where there has only been one. */
  upgrade?(readManifest: ReadManifest): Promise<Upgrade | undefined>;
  /** A script by which an administrator gives this session's user what it needs, also for these tables. */
  privileges(tables: readonly TableName[]): Promise<string>;
  identity(): Promise<Identity | undefined>;
  /** Adds or updates it. The caller has claimed the table, so any other run that is `running` there was killed. */
  recordRun(run: Run): Promise<void>;
  /** Newest first. */
  runs(table?: TableName): Promise<Run[]>;
  /** When each table's latest offload that was done, or idle, ended. */
  lastOffloads(): Promise<{ table: TableName; endedAt: string }[]>;
  tables(): Promise<{ table: TableName; tableId: string; version: string | null }[]>;
  versions(): Promise<KnownVersion[]>;
  /** Makes a call that is waiting for a lock at this moment fail. Later calls wait as usual. */
  interrupt?(): void;
}
