import { isUtf8 } from "node:buffer";
import { type Drain, ShuttingDown } from "../../requests/drain.ts";
import { HEADER_BYTES } from "../../wire/replies.ts";
import type { Link } from "./link.ts";
import type { Watcher } from "./pending-replies.ts";
import { PreparedStatements, statementName } from "./prepared.ts";
import type { Action, Inspector } from "./pump.ts";
import type { Rewriter } from "./rewriter.ts";
import { splitScript } from "./script.ts";
import { SimpleQuery } from "./simple-query.ts";
import { Trace } from "./trace.ts";

/** A larger Query, Parse or Bind streams through as written. */
const MOST_REWRITTEN_BYTES = 1024 * 1024;

const STATEMENT = "S".charCodeAt(0);

/** Where the string at `start` ends; `end` if the message is cut short there. */
function stringEnd(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] !== 0) at++;
  return at;
}

/** Inspects what a client sends. A malformed message passes, for the server to refuse. */
export class Relay implements Inspector {
  private readonly prepared: PreparedStatements;
  /** The SQL of the previous message, if it was a Parse. A Bind that follows is taken to be for that statement. */
  private parsed: string | undefined;

  constructor(
    private readonly link: Link,
    private readonly rewriter: Rewriter,
    private readonly drain: Drain,
  ) {
    this.prepared = new PreparedStatements(link, rewriter);
  }

  needs(type: string, size: number): number {
    const isRead = type === "Q" || type === "P" || ((type === "B" || type === "C") && !this.prepared.isEmpty);
    return isRead ? Math.min(size, MOST_REWRITTEN_BYTES) : HEADER_BYTES;
  }

  inspect(type: string, bytes: Buffer, start: number, end: number): Action | undefined {
    if (this.drain.isOn && this.link.isIdle && "QPBF".includes(type)) throw new ShuttingDown();
    const body = start + HEADER_BYTES;
    const isWhole = end - start < MOST_REWRITTEN_BYTES;
    let action: Action | undefined;
    let watcher = type === "E" ? this.prepared.portalWatcher : undefined;
    watcher?.trace?.execute();
    if (type === "Q" && isWhole) {
      const text = bytes.toString("utf8", body, end - 1);
      action = this.query(text, bytes, body, end);
      watcher = { trace: new Trace(text) };
    } else if (type === "P") action = this.parse(bytes, body, end, isWhole);
    else if (type === "B") action = this.bind(bytes, body, end, isWhole);
    else if (type === "C" && body < end && bytes[body] === STATEMENT) {
      const name = statementName(bytes, body + 1, stringEnd(bytes, body + 1, end));
      if (this.prepared.forget(name) && isWhole) action = this.afterClosing();
    }
    if (type !== "P") this.parsed = undefined;
    if (!action) this.link.pending.sent(type, watcher);
    return action;
  }

  private query(text: string, bytes: Buffer, body: number, end: number): Action | undefined {
    if (!this.rewriter.mayRewrite(text)) return undefined;
    if (stringEnd(bytes, body, end) !== end - 1 || !isUtf8(bytes.subarray(body, end))) return undefined;
    this.link.forgetCancel();
    return async () => new SimpleQuery(this.link, text, await splitScript(text)).run(this.rewriter);
  }

  private parse(bytes: Buffer, body: number, end: number, isWhole: boolean): Action | undefined {
    const { prepared } = this;
    const nameEnd = stringEnd(bytes, body, end);
    const sql = isWhole ? bytes.toString("utf8", nameEnd + 1, stringEnd(bytes, nameEnd + 1, end)) : "";
    this.parsed = sql;
    if (sql && this.rewriter.mayRewrite(sql))
      return this.afterClosing(prepared.note(statementName(bytes, body, nameEnd), sql));
    const mustClose = !prepared.isEmpty && prepared.forget(statementName(bytes, body, nameEnd));
    return mustClose && isWhole ? this.afterClosing() : undefined;
  }

  private bind(bytes: Buffer, body: number, end: number, isWhole: boolean): Action | undefined {
    const { prepared } = this;
    prepared.portalWatcher = this.parsed ? { trace: new Trace(this.parsed) } : undefined;
    if (prepared.isEmpty || !isWhole) return undefined;
    const nameStart = stringEnd(bytes, body, end) + 1;
    const nameEnd = stringEnd(bytes, nameStart, end);
    const statement = nameEnd < end ? prepared.find(statementName(bytes, nameStart, nameEnd)) : undefined;
    this.link.forgetCancel();
    return statement && ((request) => prepared.bind(statement, request));
  }

  private afterClosing(watcher?: Watcher): Action {
    return (request) => {
      this.prepared.closeRetired();
      this.link.send(request, watcher);
    };
  }
}
