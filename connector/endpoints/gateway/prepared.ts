import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { message } from "../../wire/messages.ts";
import { HEADER_BYTES, typeOf } from "../../wire/replies.ts";
import { close, parse, renamedBind } from "../../wire/requests.ts";
import { BorrowedSession, descriptionOf } from "./borrowed-session.ts";
import { type Link, withoutPosition } from "./link.ts";
import type { Watcher } from "./pending-replies.ts";
import type { Rewriter, Statement } from "./rewriter.ts";
import { dependsOnSettings, type SessionState } from "./session-state.ts";
import { Trace } from "./trace.ts";

/** A connection keeps this much SQL. Past it, the statements longest unused are forgotten, and run as written. */
const MOST_KEPT_CHARACTERS = 16 * 1024 * 1024;
const ENTRY_OVERHEAD = 256;

/** PostgreSQL tells statements apart by this much of their names. */
const NAME_BYTES = 63;

const STILL_PREPARED = "SELECT name FROM pg_catalog.pg_prepared_statements WHERE NOT from_sql";

interface Prepared {
  readonly name: string;
  readonly sql: string;
  readonly literalSettings: SessionState["literalSettings"];
  /** The session's epoch when the server accepted the statement. */
  epoch?: number;
  parameterTypes?: readonly number[];
  hidden?: Statement & { readonly name: string };
}

/** Reads a statement's name as Latin-1, so that names of different bytes stay different. */
export const statementName = (bytes: Buffer, start: number, end: number): string =>
  bytes.toString("latin1", start, Math.min(end, start + NAME_BYTES));

/** The number of values in a Bind, which follows the list of formats that starts at `formats`. */
function valueCount(request: Buffer, formats: number): number | undefined {
  const count = (at: number) => (at + 2 <= request.length ? request.readUInt16BE(at) : undefined);
  return count(formats + 2 + 2 * (count(formats) ?? 0));
}

const isSame = (left: Statement, right: Statement): boolean =>
  left.sql === right.sql && left.parameterTypes.join() === right.parameterTypes.join();

/** The client's prepared statements that may read a hybrid view. Any other runs as written, which is safe. */
export class PreparedStatements {
  /** Follows the messages that run the portal last bound, if its statement is known. */
  portalWatcher: Watcher | undefined;
  private readonly retired: string[] = [];
  private hiddenCount = 0;
  private readonly known = new LRUCache<string, Prepared>({
    maxSize: MOST_KEPT_CHARACTERS,
    sizeCalculation: ({ sql }) => sql.length + ENTRY_OVERHEAD,
    dispose: (prepared) => this.retire(prepared),
  });

  constructor(
    private readonly link: Link,
    private readonly rewriter: Rewriter,
  ) {}

  get isEmpty(): boolean {
    return this.known.size === 0;
  }

  find(name: string): Prepared | undefined {
    return this.known.get(name);
  }

  /** Forgets a statement. True if replacements on the server now wait for `closeRetired`. */
  forget(name: string): boolean {
    this.known.delete(name);
    return this.retired.length > 0;
  }

  closeRetired(): void {
    for (const name of this.retired.splice(0)) {
      const end = (closed: boolean) => void (closed || this.retired.push(name));
      this.link.send(close("S", name), { own: true, takes: "3", end });
    }
  }

  /** Remembers a statement that the client is preparing, and gives the watcher for its Parse. */
  note(name: string, sql: string): Watcher {
    const { state } = this.link;
    const prepared: Prepared = { name, sql, literalSettings: state.literalSettings };
    this.known.set(name, prepared);
    return {
      end(accepted) {
        if (accepted && state.readable && !(state.unreportedSet && dependsOnSettings(sql)))
          prepared.epoch = state.epoch;
      },
    };
  }

  /** `watcher` follows the portal if the statement is not rewritten. */
  async bind(prepared: Prepared, request: Buffer, watcher?: Watcher): Promise<void> {
    const { link } = this;
    const session = new BorrowedSession(link, () => this.revalidate(prepared));
    const replacement = await session.lendTo(() => this.rewrite(prepared, session));
    if (session.failure) return link.fail(session.failure);
    const trace = new Trace(prepared.sql, session.findings);
    this.portalWatcher = { ...watcher, trace };
    const nameEnd = request.indexOf(0, request.indexOf(0, HEADER_BYTES) + 1) + 1;
    // A Bind with the wrong number of values goes unchanged, so that the server's error names the client's statement.
    if (!replacement || valueCount(request, nameEnd) !== replacement.parameterTypes.length) return link.send(request);
    const renamed = renamedBind(request, this.hide(prepared, replacement));
    const reports: Watcher = { takes: "EN", take: (report) => link.tell(withoutPosition(report)) };
    this.portalWatcher = { ...reports, trace };
    link.send(renamed, reports);
  }

  private async rewrite(prepared: Prepared, session: BorrowedSession): Promise<Statement | undefined> {
    if (!prepared.parameterTypes) await session.standing();
    const { sql, parameterTypes } = prepared;
    const replacement = parameterTypes && (await this.rewriter.rewrite({ sql, parameterTypes }, session));
    if (!replacement || !(await session.standing())) return undefined;
    // The original's literals were read under earlier settings, and a replacement would read them under the new ones.
    if (sql.includes("'") && !isDeepStrictEqual(prepared.literalSettings, this.link.state.literalSettings))
      return undefined;
    if (!(await this.forgetDeallocated(session))) return undefined;
    return this.known.peek(prepared.name) === prepared ? replacement : undefined;
  }

  /**
   * Checks that the statement still stands, by describing it. That fails just where binding it would: it is gone, or
   * its result has changed type. So the error goes to the client, and the server then skips the Bind.
   */
  private async revalidate(prepared: Prepared): Promise<boolean> {
    const answer = await this.link.ask([message("D", Buffer.from(`S${prepared.name}\0`, "latin1"))], "EN");
    if (!answer.complete) return false;
    if (prepared.epoch !== this.link.state.epoch) {
      this.known.delete(prepared.name);
      return false;
    }
    prepared.parameterTypes = descriptionOf(answer).parameterTypes;
    return true;
  }

  /** Forgets the statements that DEALLOCATE or DISCARD removed. Any function may have run those unseen. */
  private async forgetDeallocated(session: BorrowedSession): Promise<boolean> {
    const rows = await session.query(STILL_PREPARED);
    if (!rows) return false;
    const names = new Set(["", ...rows.map(([name]) => Buffer.from(name ?? "").toString("latin1"))]);
    for (const prepared of [...this.known.values()]) {
      if (!names.has(prepared.name)) this.known.delete(prepared.name);
      else if (prepared.hidden && !names.has(prepared.hidden.name)) this.retire(prepared);
    }
    return true;
  }

  /** Prepares the replacement under a hidden name, unless it is prepared already, and gives that name. */
  private hide(prepared: Prepared, replacement: Statement): string {
    const { link } = this;
    if (prepared.hidden && !isSame(prepared.hidden, replacement)) this.retire(prepared);
    this.closeRetired();
    if (prepared.hidden) return prepared.hidden.name;
    const hidden = { ...replacement, name: `tierline: ${++this.hiddenCount}` };
    prepared.hidden = hidden;
    link.send(parse(hidden.name, hidden.sql, hidden.parameterTypes), {
      takes: "1EN",
      take: (reply) => void (typeOf(reply) === "E" && link.tell(withoutPosition(reply))),
      end: (accepted) => void (accepted || this.retire(prepared)),
    });
    return hidden.name;
  }

  private retire(prepared: Prepared): void {
    if (prepared.hidden) this.retired.push(prepared.hidden.name);
    prepared.hidden = undefined;
  }
}
