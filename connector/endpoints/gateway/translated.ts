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

const EXECUTES = /(?:^(?:\s*--.*\n)*|;|\banalyze|\bas|\)|\*\/)\s*execute\s+(?:"((?:[^"]|"")+)"|([^\s(;]+))/i;

export const NOT_EXECUTABLE = errorResponse(
  "ERROR",
  "0A000",
  "EXECUTE cannot run a statement that the protocol prepared for a table that is cut over. Bind it, or use PREPARE.",
);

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
  /** The text that the server has under the statement's name. */
  sent: string | undefined;
  /** The other statements of its translation that the server has, and their names there. */
  readonly hidden: Map<string, string>;
}

const nameBytes = (name: string): Buffer => Buffer.from(`${name}\0`, "latin1");
const describeStatement = (name: string): Buffer => message("D", Buffer.from("S"), nameBytes(name));

/** A named statement is likely to run again, so the server keeps its attempt, which a Bind can then reach unchanged. */
const textOf = ({ name, sql, translation }: ClientStatement): string =>
  translation?.procedure ? PLACEHOLDER : (name && translation?.attempt) || (translation?.sql ?? sql);

export function clientStatement(name: string, sql: string, givenTypes: Buffer, sent?: string): ClientStatement {
  return { name, sql, givenTypes, translation: null, sent, hidden: new Map() };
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

  /** Whether SQL's EXECUTE in this text names a translated statement, which would run without what comes before it. */
  isExecutedBy(sql: string): boolean {
    const [, quoted, plain] = (this.translated.size > 0 && EXECUTES.exec(sql)) || [];
    const name = quoted?.replaceAll('""', '"') ?? plain?.toLowerCase();
    return !!name && this.translated.has(Buffer.from(name).toString("latin1"));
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

  /** Sends a Parse, translated. `noted` is told the text that the server gets, and gives a watcher of its own. */
  async parse(
    name: string,
    sql: string,
    givenTypes: Buffer,
    noted: (statement: ClientStatement) => Watcher | undefined,
  ) {
    const statement = clientStatement(name, sql, givenTypes);
    if (this.translated.size >= this.sweepAt) await this.sweep();
    if (!(await this.translate(statement))) return;
    statement.sent = textOf(statement);
    const watchers = [this.put(name, statement), noted(statement)];
    const isEdited = statement.sent !== sql;
    this.link.send(message("P", nameBytes(name), cstring(statement.sent), givenTypes), {
      takes: isEdited ? "E" : "",
      take: (error) => this.link.tell(withoutPosition(error)),
      end(accepted) {
        for (const watcher of watchers) watcher?.end?.(accepted);
      },
    });
    if (name && sql.includes("'")) await this.hideParts(statement);
  }

  /** Does all that must come before a Bind. Gives the Bind to send and the watcher for its portal, or false if the statement has failed. */
  async beforeBind(
    statement: ClientStatement,
    request: Buffer,
    noted: (statement: ClientStatement) => Watcher | undefined,
  ): Promise<{ request: Buffer; watcher?: Watcher } | false> {
    const { link } = this;
    if (request.length <= request.readUInt32BE(1)) return this.fail(TOO_LARGE);
    if (!(await this.translate(statement))) return false;
    if (statement.sent !== textOf(statement)) this.prepareAgain(statement, noted);
    const { translation } = statement;
    if (!translation) return { request };
    for (const name of this.unused.splice(0)) link.send(close("S", name), { own: true, takes: "3" });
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
    this.sendOwn(describeStatement(statement.name));
    return { request: renamedBind(request, this.hide(statement, translation.sql, types)), watcher };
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

  private prepareAgain(statement: ClientStatement, noted: (statement: ClientStatement) => Watcher | undefined): void {
    const { name, givenTypes } = statement;
    statement.sent = textOf(statement);
    this.store(name, statement);
    this.release(statement);
    const watcher = noted(statement);
    this.sendOwn(message("C", Buffer.from("S"), nameBytes(name)));
    this.sendOwn(message("P", nameBytes(name), cstring(statement.sent), givenTypes), (accepted) => {
      if (!accepted) statement.sent = undefined;
      watcher?.end?.(accepted);
    });
  }

  /** The parameters' types as PostgreSQL inferred them, which the statements before must be given. */
  private async typesOf({ name, sql, givenTypes }: ClientStatement, translation: Translation) {
    if (!sql.includes("$") && givenTypes.length <= 2) return [];
    const known = this.parameterTypes.get(translation);
    if (known?.given.equals(givenTypes)) return known.types;
    const answer = await this.link.ask([describeStatement(name)], "E");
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
      name = `tierline: before ${++this.hiddenCount}`;
      hidden.set(sql, name);
      this.sendOwn(parse(name, sql, types), (accepted) => void (accepted || hidden.delete(sql)));
    }
    return name;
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

  private release(statement: ClientStatement | undefined): void {
    this.unused.push(...(statement?.hidden.values() ?? []));
    statement?.hidden.clear();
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
