// The objects through which applications read cold rows.
import type { TableName } from "../../rewrite/types.ts";
import type { Derived } from "../catalog/derived.ts";
import type { ColdRows, Manifest } from "../catalog/manifest.ts";
import type { Batch } from "../rows/batch.ts";
import type { Segment } from "./reclaim.ts";

/** What a sample says of the cold rows. */
export interface Statistics {
  readonly distinct: Manifest["distinct"];
  /** Gives them to the planner, where the user may, once the version is published. */
  install?(): Promise<void>;
}

/** A table's hybrid view and what lies beneath it. */
export interface HybridObjects {
  /** Fails where something else has the hybrid view's name. */
  checkPublishable(table: TableName): Promise<void>;
  analyse(manifest: Manifest, sample: AsyncIterable<Batch>, totalRows: number): Promise<Statistics>;
  /** The commit point: installs what is missing, and makes this version current in the catalog and the hybrid objects. */
  publish(manifest: Manifest): Promise<void>;
  /** Where DDL is not atomic: whether publishing the current version again would finish or update anything. */
  isBehind?(manifest: Manifest): Promise<boolean>;
  /** A condition on the table's columns, spelt so that it means the same in every session and at every time. */
  normaliseFilter(manifest: Manifest, text: string): Promise<string>;
  /** Removes the hybrid objects, the guard and the catalog's entry. */
  drop(table: TableName): Promise<void>;
}

/** Joins and summaries, which are views over their tables' hybrid views. */
export interface DerivedViews {
  list(): Promise<Derived[]>;
  /** Fails where anything but a join or summary has this name, or its hybrid name. */
  checkName(name: TableName): Promise<void>;
  /** Makes or replaces the view, and records it. */
  present(derived: Derived): Promise<void>;
  drop(derived: Derived): Promise<void>;
}

/** A view in the hybrid schema whose cold rows come through the preprocessor, in buckets. */
export interface ParallelView {
  readonly name: string;
  readonly columns: readonly string[];
  /** In the RDBMS's SQL, and exact in the backend. */
  readonly filter?: string | undefined;
  readonly buckets: number;
  readonly runLengths: boolean;
  /** The program to call, and the folder of its location files. */
  readonly wrapper: string;
  readonly folder: string;
}

export interface ParallelViews {
  /** Fails where anything but a parallel view of this table has the name. */
  checkName(manifest: Manifest, name: string): Promise<void>;
  /** Makes or replaces the view and its location files. From then on it is published with the hybrid view. */
  present(manifest: Manifest, view: ParallelView): Promise<void>;
}

/** What one of the RDBMS's sessions is doing. It only labels reports, and never authorises. */
export interface Activity {
  readonly caller: string;
  /** Its latest statement, perhaps cut short, and how long ago that began. */
  readonly sql: string;
  readonly ageMs: number;
  readonly active: boolean;
  readonly waitsForClient: boolean;
}

/** What the connector asks of a host that has a gateway. */
export interface GatewaySupport {
  /** The hybrid views and the views over them: the names that the gateway looks for in statements. */
  viewsOfColdRows(): Promise<{ name: string; hybrid: boolean }[]>;
  /** The key with which the database signs a statement's permit to read a table. */
  permitKey(): Promise<string | undefined>;
  /** Leaves out the sessions that this user may not see. */
  activityOf(callers: readonly string[]): Promise<Activity[]>;
}

/** The statements that each action would run now, as text for a DBA to review. */
export interface Script {
  guard(table: TableName, rows: ColdRows): Promise<string[]>;
  publish(manifest: Manifest): Promise<string[]>;
  presentDerived(derived: Derived): Promise<string[]>;
  dropDerived(derived: Derived): Promise<string[]>;
  release(table: TableName, segment: Segment): Promise<string[]>;
  drop(table: TableName): Promise<string[]>;
}
