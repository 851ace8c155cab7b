// The objects through which applications read cold rows.
import type { LockWait } from "../../report/profile.ts";
import type { TableName } from "../../rewrite/types.ts";
import type { Derived } from "../catalog/derived.ts";
import type { ColdRows, Manifest, Offloaded } from "../catalog/manifest.ts";
import type { Batch } from "../rows/batch.ts";
import type { Segment } from "./reclaim.ts";

/** Statistics of the cold rows, estimated from a sample. */
export interface Statistics {
  readonly distinct: Manifest["distinct"];
  /** Gives the statistics to the RDBMS's planner, if the user has the right. Call it after publishing. */
  install?(): Promise<void>;
}

/** A table's hybrid view and what lies beneath it. */
export interface HybridObjects {
  /** Fails where something else has the hybrid view's name. */
  checkPublishable(table: TableName): Promise<void>;
  analyse(manifest: Manifest, sample: AsyncIterable<Batch>, totalRows: number): Promise<Statistics>;
  /** Makes this version current in the catalog and in the hybrid objects. This is an offload's commit point. */
  publish(manifest: Manifest): Promise<void>;
  /**
   * Publishes versions of a family's writable tables, the root's first, in one transaction. They may only lack reclaimed
   * rows. `check` runs before that, while none of the root's rows can be thawed.
   */
  publishExpiry?(versions: readonly Manifest<Offloaded>[], check: () => Promise<void>): Promise<void>;
  /** Whether publishing the current version again would change anything. Only a host without atomic DDL needs it. */
  isBehind?(manifest: Manifest): Promise<boolean>;
  /** Rewrites a condition on the table's columns so that it means the same in every session and at every time. */
  normaliseFilter(manifest: Manifest, text: string): Promise<string>;
  /** Removes the hybrid objects, the guard and the catalog's entry. */
  drop(table: TableName): Promise<void>;
  /** The views that recalls have left to refuse older transactions. One may go when no older session remains. */
  recalledViews?(): Promise<{ table: TableName; olderSessions: number; drop(): Promise<void> }[]>;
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
  /** A condition in the RDBMS's SQL, which the backend must be able to evaluate exactly. */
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
  /** The session's latest statement, perhaps cut short. `ageMs` is how long ago it began. */
  readonly sql: string;
  readonly ageMs: number;
  /** Differs from one of the session's statements to the next. */
  readonly statement: string;
  readonly active: boolean;
  /** `remote` is a foreign server, such as the connector. Null if the session is working, or waits for anything else. */
  readonly waitsFor: "client" | "lock" | "remote" | null;
}

/** In a version's place, a parallel view of a writable table asks for the reclaimed rows as they are committed now. */
export const RECLAIMED_ROWS = "reclaimed";

/** A writable table's version and changes, as one snapshot sees them. */
export interface Committed {
  readonly version: string;
  /** In the JSON that a request would bring. It is empty if there are none, and null if there are too many. */
  readonly changes: string | null;
  /** For the reclaimed rows: a text by which a parallel view tells whether its reader sees them alike. */
  readonly note?: string;
}

/** A writable table's changes in one snapshot, without its new rows, and the marks that they stand for. */
export interface MarkedRows {
  /** In the JSON that a request would bring. */
  readonly changes: string;
  /** The marks' numbers mean these changes only where the database has the same epoch. */
  readonly epoch: string;
  readonly marks: number;
  /** A multirange. */
  readonly numbers: string;
}

/** A request that starts so, and goes on with a permit, asks which of that table's changes the connector keeps. */
export const ASK_FOR_KEPT = "kept ";

/** The lock that a session has been waiting for during the last `ageMs`. */
export type SessionLockWait = LockWait & { readonly caller: string; readonly ageMs: number };

export interface OwnNameList {
  /** The tables that are cut over. `version` changes whenever the translation of a statement on one might. */
  readonly tables: readonly { name: string; heapName: string; isRepacking: boolean; version: string }[];
  /** The names of the tables that a command is about to cut over, or to give their names back. */
  readonly moving: readonly string[];
  readonly hasHybridSchemas: boolean;
}

/** What the connector asks of a host that has a gateway. */
export interface GatewaySupport {
  ownNames(): Promise<OwnNameList>;
  /** The hybrid views and the views over them: the names that the gateway looks for in statements. */
  viewsOfColdRows(): Promise<{ name: string; hybrid: boolean; reclaimed: boolean | null }[]>;
  /** The key with which the database signs a statement's permit to read a table. */
  permitKey(): Promise<string | undefined>;
  /** Of the reclaimed rows, it gives only the marked identities. */
  committedChanges(manifest: Manifest<Offloaded>, rows: "cold" | "reclaimed"): Promise<Committed>;
  /** Undefined if the version is no longer current, the table is locked, or its changes are none, too many, or longer than `bytes`. */
  markedRows(manifest: Manifest, bytes: number): Promise<MarkedRows | undefined>;
  /**
   * Leaves out the sessions that this user may not see. With `andOthers`, it adds any whose statement has a hint or waits
   * for a lock.
   */
  activityOf(callers: readonly string[], andOthers: boolean): Promise<Activity[]>;
  lockWaitsOf(callers: readonly string[]): Promise<SessionLockWait[]>;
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
