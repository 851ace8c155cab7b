import { isUtf8 } from "node:buffer";
import { type Drain, ShuttingDown } from "../../requests/drain.ts";
import { cstring, message } from "../../wire/messages.ts";
import { HEADER_BYTES } from "../../wire/replies.ts";
import { query } from "../../wire/requests.ts";
import { runsOnePortal, sendAttempt } from "./attempt.ts";
import type { Link } from "./link.ts";
import type { Watcher } from "./pending-replies.ts";
import { PreparedStatements, statementName } from "./prepared.ts";
import type { Action, Inspector } from "./pump.ts";
import type { Rewriter } from "./rewriter.ts";
import { splitScript, withoutSemicolon } from "./script.ts";
import { SimpleQuery } from "./simple-query.ts";
import { Trace } from "./trace.ts";
import { type ClientStatement, clientStatement, TranslatedStatements } from "./translated.ts";
import type { Translator } from "./translator.ts";

/** A larger Query, Parse or Bind is not rewritten. */
const MOST_REWRITTEN_BYTES = 1024 * 1024;
/** A larger Query or Parse streams through as written, and a larger Bind of a translated statement fails. */
const MOST_TRANSLATED_BYTES = 256 * 1024 * 1024;

const STATEMENT = "S".charCodeAt(0);
const NOTHING = Buffer.alloc(0);

/** Where the string at `start` ends; `end` if the message is cut short there. */
function stringEnd(bytes: Buffer, start: number, end: number): number {
  const at = bytes.indexOf(0, start);
  return at < 0 || at > end ? end : at;
}

/** Whether `text` is just what those bytes say. Only a text with a replacement character needs a look at them. */
const isDecoded = (text: string, bytes: Buffer, start: number, end: number): boolean =>
  !text.includes("\uFFFD") || isUtf8(bytes.subarray(start, end));

const together = (first: Watcher | undefined, second: Watcher | undefined): Watcher | undefined =>
  first && second ? { end: (accepted) => void [first.end?.(accepted), second.end?.(accepted)] } : (first ?? second);

/** Inspects what a client sends. A malformed message passes, for the server to refuse. */
export class Relay implements Inspector {
  private readonly prepared: PreparedStatements;
  private readonly translated: TranslatedStatements | undefined;
  /** The SQL of the previous message, if it was a Parse. A Bind that follows is taken to be for that statement. */
  private parsed: string | undefined;
  /** Follows the message that is being inspected, if it passes. */
  private watcher: Watcher | undefined;

  constructor(
    private readonly link: Link,
    private readonly rewriter: Rewriter,
    private readonly translator: Translator | undefined,
    private readonly drain: Drain,
  ) {
    this.prepared = new PreparedStatements(link, rewriter);
    this.translated = translator && new TranslatedStatements(link, translator);
    link.editError = translator && ((text) => translator.inClientsNames(text));
  }

  needs(type: string, size: number): number {
    const hasStatements = !this.prepared.isEmpty || this.translated?.isEmpty === false;
    if (!(type === "Q" || type === "P" || ("BCD".includes(type) && hasStatements))) return HEADER_BYTES;
    return Math.min(size, this.translator?.isActive ? MOST_TRANSLATED_BYTES : MOST_REWRITTEN_BYTES);
  }

  inspect(type: string, bytes: Buffer, start: number, end: number): Action | undefined {
    if (this.drain.isOn && this.link.isIdle && "QPBF".includes(type)) throw new ShuttingDown();
    const body = start + HEADER_BYTES;
    const isWhole = end - start > bytes.readUInt32BE(start + 1);
    let action: Action | undefined;
    this.watcher = type === "E" ? this.prepared.portalWatcher : undefined;
    this.watcher?.trace?.execute();
    if (type === "Q" && isWhole) action = this.query(bytes, body, end);
    else if (type === "P") action = this.parse(bytes, body, end, isWhole);
    else if (type === "B") action = this.bind(bytes, body, end, isWhole);
    else if (type === "D" && isWhole && bytes[body] === STATEMENT) action = this.describe(bytes, body, end);
    else if (type === "C" && body < end && bytes[body] === STATEMENT) {
      const name = statementName(bytes, body + 1, stringEnd(bytes, body + 1, end));
      this.watcher = this.translated?.put(name, undefined);
      if (this.prepared.forget(name) && isWhole) action = this.afterClosing(this.watcher);
    }
    if (type !== "P") this.parsed = undefined;
    if (!action) this.link.pending.sent(type, this.watcher);
    return action;
  }

  private mayRewrite(sql: string): boolean {
    return sql.length < MOST_REWRITTEN_BYTES && this.rewriter.mayRewrite(sql);
  }

  /** Sends `requests` in place of `original`, which ends its chunk, and is inspected again if they find no row. */
  private attempt(original: Buffer, requests: () => Buffer[], sql: string, parsed?: Watcher): Action {
    this.parsed = this.prepared.portalWatcher = undefined;
    const { link } = this;
    return () =>
      new Promise<Buffer>((resolve) =>
        sendAttempt(link, Buffer.concat(requests()), sql, () => resolve(link.isRepeating ? original : NOTHING), parsed),
      );
  }

  private query(bytes: Buffer, body: number, end: number): Action | undefined {
    const { link, translator } = this;
    const text = bytes.toString("utf8", body, end - 1);
    this.watcher = { trace: new Trace(text) };
    translator?.observe(text, link.isIdle);
    if (!translator?.mayTranslate(text) && !this.mayRewrite(text)) return undefined;
    if (stringEnd(bytes, body, end) !== end - 1 || !isDecoded(text, bytes, body, end)) return undefined;
    link.forgetCancel();
    const attempt = end === bytes.length && link.mayAttempt && translator?.knownAttempt(withoutSemicolon(text));
    if (attempt) return this.attempt(bytes.subarray(body - HEADER_BYTES), () => [query(attempt)], text);
    return async () => new SimpleQuery(link, text, await splitScript(text)).run(this.rewriter, translator);
  }

  /** Tells the rewriter's side of the text that the server is about to get for a statement. */
  private readonly noted = ({ name, serverName, sent = "", translation }: ClientStatement) => {
    this.prepared.forget(name);
    const isNoted = translation?.mayRewrite !== false && this.mayRewrite(sent);
    const watcher = isNoted ? this.prepared.note(serverName, sent) : undefined;
    this.prepared.closeRetired();
    return watcher;
  };

  private parse(bytes: Buffer, body: number, end: number, isWhole: boolean): Action | undefined {
    const { link, prepared, translated, translator } = this;
    const nameEnd = stringEnd(bytes, body, end);
    const sqlEnd = stringEnd(bytes, nameEnd + 1, end);
    const [name, sql] = [
      statementName(bytes, body, nameEnd),
      isWhole ? bytes.toString("utf8", nameEnd + 1, sqlEnd) : "",
    ];
    const givenTypes = () => Buffer.from(bytes.subarray(sqlEnd + 1, end));
    this.parsed = sql;
    translator?.observe(sql, link.isIdle);
    if (translated && sqlEnd < end && translator?.mayTranslate(sql) && isUtf8(bytes.subarray(nameEnd, sqlEnd))) {
      link.forgetCancel();
      const isRun = !name && link.mayAttempt && runsOnePortal(bytes, end) && bytes[end + HEADER_BYTES + 1] === 0;
      const translation = isRun && !prepared.forget(name) ? translator.known(sql, false) : undefined;
      if (translation?.attempt) {
        const { attempt } = translation;
        const request = message("P", cstring(name), cstring(attempt), givenTypes());
        const requests = () => [request, bytes.subarray(end)];
        const parsed = translated.put(name, { ...clientStatement(name, sql, givenTypes(), attempt), translation });
        return this.attempt(bytes.subarray(body - HEADER_BYTES), requests, sql, parsed);
      }
      return () => translated.parse(name, sql, givenTypes(), this.noted);
    }
    this.watcher = translated?.pass(name, sql, givenTypes);
    if (sql && this.mayRewrite(sql)) return this.afterClosing(together(prepared.note(name, sql), this.watcher));
    const mustClose = !prepared.isEmpty && prepared.forget(name);
    return mustClose && isWhole ? this.afterClosing(this.watcher) : undefined;
  }

  private bind(bytes: Buffer, body: number, end: number, isWhole: boolean): Action | undefined {
    const { link, prepared, translated, translator } = this;
    prepared.portalWatcher = this.parsed ? { trace: new Trace(this.parsed) } : undefined;
    const nameStart = stringEnd(bytes, body, end) + 1;
    const nameEnd = nameStart < end ? stringEnd(bytes, nameStart, end) : end;
    if (nameEnd === end) return undefined;
    const name = statementName(bytes, nameStart, nameEnd);
    const statement = translated?.find(name);
    const rewritable = () =>
      isWhole && end - body < MOST_REWRITTEN_BYTES ? prepared.find(statement?.serverName ?? name) : undefined;
    link.forgetCancel();
    if (statement && !this.parsed) translator?.observe(statement.sql, link.isIdle);
    if (!translated || !statement || !(statement.translation || (isWhole && translator?.mayTranslate(statement.sql)))) {
      const found = rewritable();
      return found && ((request) => prepared.bind(found, request));
    }
    const { sql, sent } = statement;
    const start = body - HEADER_BYTES;
    const isRun = link.mayAttempt && runsOnePortal(bytes, start);
    if (isRun && sent && translator?.mayTranslate(sql) && sent === translator.known(sql, name !== "")?.attempt) {
      const requests = () => [translated.redirect(statement, bytes.subarray(start, end)), bytes.subarray(end)];
      return this.attempt(bytes.subarray(start), requests, sql);
    }
    return async (given) => {
      const { request, watcher } = (await translated.beforeBind(statement, given, this.noted)) || {};
      if (!request) return;
      const found = rewritable();
      if (found) return prepared.bind(found, request, watcher);
      prepared.portalWatcher = { ...watcher, trace: new Trace(statement.sql) };
      link.send(request);
    };
  }

  private describe(bytes: Buffer, body: number, end: number): Action | undefined {
    const { link, translated } = this;
    const statement = translated?.find(statementName(bytes, body + 1, stringEnd(bytes, body + 1, end)));
    if (!translated || !statement || statement.serverName === statement.name) return undefined;
    return (request) => link.send(translated.redirect(statement, request));
  }

  private afterClosing(watcher?: Watcher): Action {
    return (request) => {
      this.prepared.closeRetired();
      this.link.send(request, watcher);
    };
  }
}
