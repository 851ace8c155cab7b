import { fieldsOf, HEADER_BYTES, typeOf } from "../../wire/replies.ts";

/**
 * Where the session stands in its transaction. In a `pipeline`, statements have run since the last Sync, outside a
 * block or after one that may have ended: a Sync would commit them, an error undo them, and SAVEPOINT may be refused.
 */
export type Standing = "idle" | "block" | "aborted" | "pipeline";

/** The settings that a rewrite needs. Under others, the server and the rewriter would read a statement differently. */
export const READABLE_SETTINGS = new Map([
  ["client_encoding", "UTF8"],
  ["standard_conforming_strings", "on"],
]);

/** Whether READABLE_SETTINGS matter to a text, as they do if it has a backslash or a character outside ASCII. */
export const dependsOnSettings = (sql: string): boolean => /[\\\P{ASCII}]/u.test(sql);

/** PostgreSQL reads a statement's dates and intervals once, under these settings as they are when it is prepared. */
const LITERAL_SETTINGS = ["TimeZone", "DateStyle", "IntervalStyle"];

const DIGIT_NINE = 0x39;

/** What the server's replies tell of a session. */
export class SessionState {
  standing: Standing = "idle";
  /** Statements have run since the server last reported its settings, which it does just before ReadyForQuery. */
  unreported = false;
  /** One of the statements since the last report was a SET or a RESET. */
  unreportedSet = false;
  /** Changes when what was noted of prepared statements can no longer be trusted. */
  epoch = 0;
  /** Counts the client's statements that have removed prepared ones. */
  deallocations = 0;
  /** The values of the settings by which literals are read. Each change makes a new object. */
  literalSettings: Readonly<Record<string, string>> = {};
  /** The last statement may have ended the transaction, so that a Sync would have nothing to commit. */
  mayHaveEnded = false;
  /** A portal has been bound since the last Sync. */
  private isUnsynced = false;
  private readonly unreadable = new Set<string>();

  get readable(): boolean {
    return this.unreadable.size === 0;
  }

  /** `request` is the type of the message that ReadyForQuery answers. */
  ready(status: string, request: string | undefined): void {
    this.isUnsynced &&= request !== "S" && status !== "I";
    // PostgreSQL 18 keeps a pipeline's implicit block open past a Query, and reports it as it does a real one.
    const inTransaction = this.isUnsynced ? "pipeline" : "block";
    this.standing = status === "I" ? "idle" : status === "T" ? inTransaction : "aborted";
    this.unreported = this.unreportedSet = this.mayHaveEnded = false;
  }

  /** Notes that a statement has begun a transaction, which the next Sync would end. */
  bound(): void {
    if (this.standing === "idle") this.standing = "pipeline";
  }

  parameterStatus(whole: Buffer): void {
    const fields = fieldsOf(whole);
    const name = fields.cstring();
    const value = fields.cstring();
    if (LITERAL_SETTINGS.includes(name)) this.literalSettings = { ...this.literalSettings, [name]: value };
    const wanted = READABLE_SETTINGS.get(name);
    if (!wanted || value === wanted) this.unreadable.delete(name);
    else {
      this.unreadable.add(name);
      this.epoch++;
    }
  }

  /** Updates the state from a reply to one of the client's own messages. */
  replied(bytes: Buffer, start: number, end: number): void {
    const type = typeOf(bytes, start);
    if (type === "2") {
      [this.isUnsynced, this.mayHaveEnded] = [true, false];
      this.bound();
    }
    if (type !== "C" && type !== "s") return;
    // Most command tags end in a row count, and none of those need be read.
    const tag = (bytes[end - 2] as number) <= DIGIT_NINE ? "" : bytes.toString("latin1", start + HEADER_BYTES, end - 1);
    if (tag === "BEGIN" || tag === "START TRANSACTION") this.standing = "block";
    else this.unreported = true;
    this.mayHaveEnded = /^(COMMIT|ROLLBACK|PREPARE TRANSACTION|DISCARD ALL|VACUUM)$/.test(tag);
    if (!tag) return;
    if (/^(COMMIT|ROLLBACK|PREPARE TRANSACTION)$/.test(tag)) this.standing = "pipeline";
    else if (tag === "SET" || tag === "RESET") this.unreportedSet = true;
    else if (/^(DEALLOCATE|DISCARD ALL)/.test(tag)) this.deallocations++;
  }
}
