// The extended protocol's side of translation. A statement is translated when it is prepared, since PostgreSQL may not
// accept it as written, and again at each Bind, since its names may have come to mean something else.
import { LRUCache } from "lru-cache";
import { commandComplete, cstring, errorResponse, int16, message } from "../../wire/messages.ts";
import { HEADER_BYTES, typeOf } from "../../wire/replies.ts";
import { close, execute, parse, renamedBind } from "../../wire/requests.ts";
import { BorrowedSession, descriptionOf, settle } from "./borrowed-session.ts";
import { type Link, withoutPosition } from "./link.ts";
import type { Watcher } from "./pending-replies.ts";
import { PLACEHOLDER, runProcedure } from "./procedure.ts";
import type { Translation, Translator } from "./translator.ts";

/** Statements that run as written are kept up to this much SQL, in case a cutover comes while they are prepared. */
const MOST_KEPT_CHARACTERS = 4 * 1024 * 1024;
const ENTRY_OVERHEAD = 256;
/** With this many translated statements, and at each doubling, those that DEALLOCATE has removed are forgotten. */
const FIRST_SWEEP = 256;

const PORTAL = "tierline: before";
const STILL_PREPARED = "SELECT name FROM pg_catalog.pg_prepared_statements WHERE NOT from_sql";

/**
 * SQL's EXECUTE would run a translated statement without its thaws, and a function can do that unseen. So the server
 * has this under the client's name. The planner works out a LIMIT, so EXPLAIN fails too.
 */
const NOT_EXECUTABLE = `SELECT LIMIT tierline.unavailable(NULL,
  'EXECUTE cannot run a statement that the protocol prepared for a table that is cut over', 'Bind it, or use PREPARE.')::pg_catalog.int4`;

const TOO_LARGE = errorResponse(
  "ERROR",
  "54000",
  "The statement's values are too large for the gateway. Send fewer at once.",
);

export interface ClientStatement {
  readonly name: string;
  readonly sql: string;
  /** The end of the Parse message, which lists the parameters' types. */
  readonly givenTypes: Buffer;
  translation: Translation | null;
  /** The server's name for it, which is a hidden one if it must not run by itself. */
  serverName: string;
  /** The text that the server has under that name. */
  sent: string | undefined;
  /** The other statements of its translation that the server has, and their names there. */
  readonly hidden: Map<string, string>;
  /** The session's count of deallocations when the server last had the client's name. */
  deallocations?: number;
}

/** Is told the text that the server gets for a statement, and gives a watcher of its own. */
type Noted = (statement: ClientStatement) => Watcher | undefined;

const nameBytes = (name: string): Buffer => Buffer.from(`${name}\0`, "latin1");
const describeStatement = (name: string): Buffer => message("D", Buffer.from("S"), nameBytes(name));

/** A named statement is likely to run again, so the server keeps its attempt. */
const textOf = ({ name, sql, translation }: ClientStatement): string =>
  translation?.procedure ? PLACEHOLDER : (name && translation?.attempt) || (translation?.sql ?? sql);

const mayRunAlone = ({ before, attempt, procedure }: Translation): boolean =>
  !(before.length > 0 || attempt || procedure);

export function clientStatement(name: string, sql: string, givenTypes: Buffer, sent?: string): ClientStatement {
  return { name, sql, givenTypes, translation: null, serverName: name, sent, hidden: new Map() };
}

/** The part of a Bind that holds its values, without the names before them or the result's formats after them. */
function valuesOf(request: Buffer): Buffer | undefined {
  const start = request.indexOf(0, request.indexOf(0, HEADER_BYTES) + 1) + 1;
  try {
    let at = start + 2 + 2 * request.readUInt16BE(start);
    const count = request.readUInt16BE(at);
    at += 2;
    for (let value = 0; value < count; value++) at += 4 + Math.max(request.readInt32BE(at), 0);
    return request.subarray(start, at);
  } catch {
    return undefined;
  }
}

export class TranslatedStatements {
  /** A translated statement is never dropped for lack of room, as it must not run without what comes before it. */
  private readonly translated = new Map<string, ClientStatement>();
  private readonly asWritten = new LRUCache<string, ClientStatement>({
    maxSize: MOST_KEPT_CHARACTERS,
    sizeCalculation: ({ sql }) => sql.length + ENTRY_OVERHEAD,
  });
  private readonly parameterTypes = new WeakMap<Translation, { given: Buffer; types: readonly number[] }>();
  private readonly unused: string[] = [];
  private hiddenCount = 0;
  private sweepAt = FIRST_SWEEP;

  constructor(
    private readonly link: Link,
    private readonly translator: Translator,
  ) {}

  get isEmpty(): boolean {
    return this.translated.size + this.asWritten.size === 0;
  }

  find(name: string): ClientStatement | undefined {
    return this.translated.get(name) ?? this.asWritten.get(name);
  }

  /** Replaces what is known under a name. The watcher that it gives takes that back if the server refuses. */
  put(name: string, statement: ClientStatement | undefined): Watcher {
    const earlier = this.find(name);
    this.store(name, statement);
    return {
      end: (accepted) => {
        if (accepted) this.release(earlier);
        else if (this.find(name) === statement) this.store(name, earlier);
      },
    };
  }

  /** Notes a Parse that runs as written. Nothing need be kept of an unnamed statement, which will not last. */
  pass(name: string, sql: string, givenTypes: () => Buffer): Watcher | undefined {
    if (!name || !sql) return this.find(name) && this.put(name, undefined);
    return this.put(name, clientStatement(name, sql, givenTypes(), sql));
  }

  /** Sends a Parse, translated. */
  async parse(name: string, sql: string, givenTypes: Buffer, noted: Noted) {
    const statement = clientStatement(name, sql, givenTypes);
    if (this.translated.size >= this.sweepAt) await this.sweep();
    if (!(await this.translate(statement))) return;
    this.closeUnused();
    this.prepare(statement, noted, this.put(name, statement));
    if (name && sql.includes("'")) await this.hideParts(statement);
  }

  /** Does all that must come before a Bind. Gives the Bind to send and the watcher for its portal, or false if the statement has failed. */
  async beforeBind(
    statement: ClientStatement,
    given: Buffer,
    noted: Noted,
  ): Promise<{ request: Buffer; watcher?: Watcher } | false> {
    const { link } = this;
    if (given.length <= given.readUInt32BE(1)) return this.fail(TOO_LARGE);
    if (!(await this.translate(statement))) return false;
    if (statement.sent !== textOf(statement)) this.prepareAgain(statement, noted);
    const { translation } = statement;
    const request = this.redirect(statement, given);
    this.closeUnused();
    if (!translation) return { request };
    const { before, procedure } = translation;
    if (procedure) {
      if (!(await settle(link))) return false;
      const error = await runProcedure(link, procedure);
      if (error) return this.fail(error);
      return { request, watcher: { takes: "C", take: () => link.tell(commandComplete(procedure.tag)) } };
    }
    const watcher: Watcher = { takes: "E", take: (error) => link.tell(withoutPosition(error)) };
    const isHidden = statement.sent !== translation.sql;
    const values = (isHidden || before.length > 0) && valuesOf(request);
    if (!values) return { request, watcher };
    const types = await this.typesOf(statement, translation);
    if (!types) return false;
    for (const sql of before) this.runBefore(this.hide(statement, sql, types), values);
    if (!isHidden) return { request, watcher };
    // This fails just where binding the client's statement would: it is gone, or its result has changed type.
    this.sendOwn(describeStatement(statement.serverName));
    return { request: renamedBind(request, this.hide(statement, translation.sql, types)), watcher };
  }

  /** Gives a Bind or a Describe of the statement under the server's name for it. The caller must send that next. */
  redirect(statement: ClientStatement, request: Buffer): Buffer {
    const { name, serverName } = statement;
    if (serverName === name) return request;
    const { deallocations } = this.link.state;
    // The hidden statement outlives a DEALLOCATE of the client's name, after which this fails as the request would.
    if (statement.deallocations !== deallocations || this.link.pending.current)
      this.sendOwn(describeStatement(name), (stands) => {
        if (stands) statement.deallocations = deallocations;
      });
    return typeOf(request) === "B" ? renamedBind(request, serverName) : describeStatement(serverName);
  }

  /** Brings the statement's translation up to date. If the session cannot tell, the earlier one stands. */
  private async translate(statement: ClientStatement): Promise<boolean> {
    const { link, translator } = this;
    const [sql, isPrepared] = [statement.sql, statement.name !== ""];
    let translation = translator.mayTranslate(sql) ? translator.known(sql, isPrepared) : null;
    if (translation === undefined) {
      const session = new BorrowedSession(link, () => settle(link));
      const usable = await session.lendTo(async () => {
        translation = await translator.translate(sql, isPrepared, session);
        return translation ?? undefined;
      });
      if (translation) translation = usable;
      if (session.failure) return this.fail(session.failure);
    }
    if (translation !== undefined) statement.translation = translation;
    return true;
  }

  /** Sends the statement's Parse. It is the gateway's own, unless `clients` follows it for the client. */
  private prepare(statement: ClientStatement, noted: Noted, clients?: Watcher): void {
    const { name, sql, givenTypes, translation } = statement;
    const sent = textOf(statement);
    const serverName = name && translation && !mayRunAlone(translation) ? this.nextName() : name;
    Object.assign(statement, { sent, serverName });
    const watchers = [clients, noted(statement)];
    const end = (accepted: boolean) => {
      if (!accepted) this.release(statement);
      for (const watcher of watchers) watcher?.end?.(accepted);
    };
    const take = (reply: Buffer) => void (typeOf(reply) === "E" && this.link.tell(withoutPosition(reply)));
    let request = message("P", nameBytes(serverName), cstring(sent), givenTypes);
    if (serverName !== name) {
      this.link.send(request, { own: true, takes: clients ? "1E" : "1EN", take });
      request = message("P", nameBytes(name), cstring(NOT_EXECUTABLE), int16(0));
    }
    if (clients) this.link.send(request, { takes: sent === sql ? "" : "E", take, end });
    else this.sendOwn(request, end);
  }

  private prepareAgain(statement: ClientStatement, noted: Noted): void {
    this.store(statement.name, statement);
    this.release(statement);
    this.sendOwn(message("C", Buffer.from("S"), nameBytes(statement.name)));
    this.prepare(statement, noted);
  }

  /** The parameters' types as PostgreSQL inferred them, which the statements before must be given. */
  private async typesOf({ serverName, sql, givenTypes }: ClientStatement, translation: Translation) {
    if (!sql.includes("$") && givenTypes.length <= 2) return [];
    const known = this.parameterTypes.get(translation);
    if (known?.given.equals(givenTypes)) return known.types;
    const answer = await this.link.ask([describeStatement(serverName)], "E");
    if (!answer.complete) return undefined;
    const types = descriptionOf(answer).parameterTypes;
    this.parameterTypes.set(translation, { given: givenTypes, types });
    return types;
  }

  /** PostgreSQL reads a statement's literals as it prepares it, so all its parts are prepared under the same settings. */
  private async hideParts(statement: ClientStatement): Promise<void> {
    const { translation, sent } = statement;
    if (!translation || translation.procedure) return;
    const parts = [...translation.before, translation.sql].filter((sql) => sql !== sent);
    const types = parts.length > 0 && (await this.typesOf(statement, translation));
    if (types) for (const sql of parts) this.hide(statement, sql, types);
  }

  /** Prepares a part of the statement's translation, unless it is prepared already, and gives its name. */
  private hide({ hidden }: ClientStatement, sql: string, types: readonly number[]): string {
    let name = hidden.get(sql);
    if (!name) {
      name = this.nextName();
      hidden.set(sql, name);
      this.sendOwn(parse(name, sql, types), (accepted) => void (accepted || hidden.delete(sql)));
    }
    return name;
  }

  private nextName(): string {
    return `tierline: translated ${++this.hiddenCount}`;
  }

  /** Nothing waits for the answer. If the statement fails, the server skips the client's Bind, and the client is told. */
  private runBefore(name: string, values: Buffer): void {
    const bind = message("B", cstring(PORTAL), cstring(name), values, int16(0));
    this.sendOwn(close("P", PORTAL));
    // A look-up that ended this transaction would take the thaw with it.
    this.sendOwn(bind, (accepted) => void (accepted && this.link.state.bound()));
    for (const request of [execute(PORTAL), close("P", PORTAL)]) this.sendOwn(request);
  }

  private sendOwn(request: Buffer, end?: Watcher["end"]): void {
    const take = (reply: Buffer) => void (typeOf(reply) === "E" && this.link.tell(withoutPosition(reply)));
    this.link.send(request, { own: true, takes: "123CDENTnt", take, end });
  }

  private async fail(error: Buffer): Promise<false> {
    await this.link.fail(error);
    return false;
  }

  private store(name: string, statement: ClientStatement | undefined): void {
    this.translated.delete(name);
    this.asWritten.delete(name);
    if (statement) (statement.translation ? this.translated : this.asWritten).set(name, statement);
  }

  /** Gives up the statement's hidden parts. It must be prepared again before it can run. */
  private release(statement: ClientStatement | undefined): void {
    if (!statement) return;
    const { name, serverName, hidden } = statement;
    this.unused.push(...hidden.values(), ...(serverName === name ? [] : [serverName]));
    hidden.clear();
    Object.assign(statement, { sent: undefined, serverName: name });
  }

  private closeUnused(): void {
    for (const name of this.unused.splice(0))
      this.sendOwn(close("S", name), (closed) => void (closed || this.unused.push(name)));
  }

  private async sweep(): Promise<void> {
    const session = new BorrowedSession(this.link, () => settle(this.link));
    const rows = await session.lendTo(() => session.query(STILL_PREPARED));
    if (session.failure) await this.link.fail(session.failure);
    const names = new Set(["", ...(rows ?? []).map(([name]) => Buffer.from(name ?? "").toString("latin1"))]);
    for (const statement of rows ? [...this.translated.values()] : []) {
      if (names.has(statement.name)) continue;
      this.translated.delete(statement.name);
      this.release(statement);
    }
    this.sweepAt = Math.max(FIRST_SWEEP, this.translated.size * 2);
  }
}
