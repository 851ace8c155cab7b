import { commandComplete, errorResponse } from "../../wire/messages.ts";
import { reportField, typeOf, withPosition } from "../../wire/replies.ts";
import { query, SYNC } from "../../wire/requests.ts";
import { BorrowedSession, probe, settle } from "./borrowed-session.ts";
import type { Link } from "./link.ts";
import type { Watcher } from "./pending-replies.ts";
import { PLACEHOLDER, runProcedure } from "./procedure.ts";
import type { Findings, Rewriter } from "./rewriter.ts";
import { type Cut, findCuts } from "./script.ts";
import type { ScriptStatement } from "./script-tasks.ts";
import { dependsOnSettings } from "./session-state.ts";
import { Trace } from "./trace.ts";
import type { Translation, Translator } from "./translator.ts";

const MISREAD = errorResponse(
  "ERROR",
  "0A000",
  "The query changed client_encoding or standard_conforming_strings midway. Send that change as a query of its own.",
);

/** Counts code points, which is how PostgreSQL counts an error's position. */
const characters = (text: string): number => [...text].length;

/** A statement's translation, then rewritten. Undefined if it runs as written. */
async function replacementFor(
  sql: string,
  session: BorrowedSession,
  rewriter: Rewriter,
  translator: Translator | undefined,
): Promise<Translation | undefined> {
  const translation = (await translator?.translate(sql, false, session)) ?? undefined;
  if (translation && !translation.mayRewrite) return translation;
  const rewritten = await rewriter.rewrite({ sql: translation?.sql ?? sql, parameterTypes: [] }, session);
  return rewritten ? { before: [], mayRewrite: false, ...translation, sql: rewritten.sql } : translation;
}

/** Keeps the results of a Query's first statements from the client, and may replace the tag of the one after them. */
class Hiding implements Watcher {
  readonly trace: Watcher["trace"];
  readonly end: Watcher["end"];
  takes = "";
  private completed = 0;

  constructor(
    private readonly link: Link,
    private readonly watcher: Watcher,
    private readonly statements: number,
    private readonly tag: string | undefined,
  ) {
    [this.trace, this.end] = [watcher.trace, watcher.end];
    this.chooseReplies();
  }

  isHiding(): boolean {
    return this.completed < this.statements;
  }

  take(reply: Buffer): void {
    const { link, watcher, tag } = this;
    const [type, wasHiding] = [typeOf(reply), this.isHiding()];
    const isRetagged = type === "C" && this.completed++ === this.statements && tag;
    if (type === "C") this.chooseReplies();
    if (wasHiding && type !== "E" && type !== "Z") return;
    const shown = isRetagged ? commandComplete(tag) : reply;
    if (watcher.takes?.includes(type)) watcher.take?.(shown);
    else link.tell(shown);
  }

  private chooseReplies(): void {
    const own = this.isHiding() ? "TDC" : this.tag && this.completed === this.statements ? "C" : "";
    this.takes = `${this.watcher.takes}${own}`;
  }
}

/**
 * One simple Query. It is sent in pieces, cut only before a statement for which the rewriter needs the session. A
 * BEGIN after the first piece turns the Query's implicit transaction into a block, which the last piece commits.
 */
export class SimpleQuery {
  /** The first statement not yet sent, and what replaces it. */
  private next = 0;
  private replacement: string | undefined;
  /** How many statements of the replacement come before the client's own, and the tag that the client's must have. */
  private hidden = 0;
  private tag: string | undefined;
  private findings: Findings | undefined;
  private inOwnBlock = false;
  private answered = false;
  private syntaxChecked = false;

  constructor(
    private readonly link: Link,
    private readonly text: string,
    private readonly statements: readonly ScriptStatement[],
  ) {}

  async run(rewriter: Rewriter, translator: Translator | undefined): Promise<void> {
    const { link, statements, text } = this;
    const mayCut = statements.length > 1 && (await settle(link)) && link.state.readable;
    const cuts = mayCut ? findCuts(text, statements, link.state.standing) : [];
    for (const [index, { sql }] of statements.entries()) {
      const cut = cuts[index];
      if (index > 0 && !cut) continue;
      if (statements.length > 1) translator?.observe(text, false);
      const mayTranslate = translator?.mayTranslate(sql);
      if (statements.length > 1 && !link.canceled.aborted && !mayTranslate && !rewriter.mayRewrite(sql)) continue;
      const session: BorrowedSession = new BorrowedSession(link, () =>
        index > 0 && cut ? this.runUpTo(index, cut) : settle(link),
      );
      const replacement = await session.lendTo(() =>
        replacementFor(sql, session, rewriter, mayTranslate ? translator : undefined),
      );
      if (this.answered) return;
      const { procedure } = replacement ?? {};
      const begins = session.beganTransaction || (procedure && link.state.standing === "idle");
      const failure = session.failure ?? (procedure && (await runProcedure(link, procedure)));
      if (failure) return this.fail(failure);
      if (begins && !statements.some(({ control }) => control)) await this.beginOwnBlock();
      this.findings = session.findings ?? this.findings;
      if (!replacement) continue;
      this.replacement = `${[...replacement.before, procedure ? PLACEHOLDER : replacement.sql].join("\n;")}\n`;
      [this.hidden, this.tag] = [replacement.before.length, procedure?.tag];
    }
    if (this.inOwnBlock) await this.runPiece(statements.length, "COMMIT");
    else {
      const { sql, relocate, trace, watch } = this.takePiece(statements.length);
      link.send(query(sql), watch({ trace, takes: "EN", take: (report) => link.tell(relocate(report)) }));
    }
  }

  /** From PostgreSQL 18, a Query does not commit a transaction that the gateway's own requests began. */
  private async beginOwnBlock(): Promise<void> {
    this.inOwnBlock = (await this.link.ask([...probe("BEGIN"), SYNC])).complete;
  }

  private async runUpTo(index: number, { implicit, afterCommit }: Cut): Promise<boolean> {
    if (afterCommit && !(await this.isSoundSyntax())) return false;
    await this.runPiece(index, implicit && !this.inOwnBlock ? "BEGIN" : undefined);
    const rest = this.text.slice(this.statements[index]?.start);
    if (!this.answered && !this.link.state.readable && dependsOnSettings(rest)) await this.fail(MISREAD);
    return !this.answered;
  }

  /**
   * Checks the whole Query's syntax on the server, whose grammar may be older than ours: a syntax error anywhere must
   * keep a COMMIT from running. Parse refuses a text of several statements, but only once it has read them all.
   */
  private async isSoundSyntax(): Promise<boolean> {
    if (this.syntaxChecked) return true;
    const session = new BorrowedSession(this.link, () => settle(this.link));
    const error = (await session.parse(this.text, []))?.error;
    if (session.failure) await this.fail(session.failure);
    this.syntaxChecked = !!error && reportField(error, "R") === "exec_parse_message";
    return this.syntaxChecked;
  }

  private takePiece(end: number) {
    const { link, text, statements, hidden, tag, replacement = "" } = this;
    const first = statements[this.next];
    const start = (replacement ? first?.end : first?.start) ?? 0;
    const trace = new Trace(text.slice(first?.start, statements[end]?.start), this.findings);
    this.next = end;
    this.findings = undefined;
    [this.replacement, this.hidden, this.tag] = [undefined, 0, undefined];
    const move = (position: number) => {
      const past = position - characters(replacement);
      return past > 0 ? past + characters(text.slice(0, start)) : undefined;
    };
    const sql = replacement + text.slice(start, statements[end]?.start);
    const watch = (watcher: Watcher) => (hidden > 0 || tag ? new Hiding(link, watcher, hidden, tag) : watcher);
    return { sql, relocate: (report: Buffer) => withPosition(report, move), trace, watch };
  }

  private async runPiece(end: number, closing: "BEGIN" | "COMMIT" | undefined): Promise<void> {
    const { link } = this;
    let toComplete = end - this.next;
    const { sql, relocate, trace, watch } = this.takePiece(end);
    const held: Buffer[] = [];
    let failed = false;
    const take = (reply: Buffer) => {
      const type = typeOf(reply);
      if (type === "Z") held.push(reply);
      else if (type === "C") {
        // The server reports a Query's last statement complete only once its transaction has committed.
        if (--toComplete === 0 && closing === "COMMIT") held.push(reply);
        else if (toComplete >= 0) link.tell(reply);
      } else {
        failed ||= type === "E";
        link.tell(relocate(reply));
      }
    };
    const request = query(closing ? `${sql}\n;${closing}` : sql);
    const alive = await new Promise((end) => link.send(request, watch({ trace, takes: "CENZ", take, end })));
    this.answered = failed || !alive || closing === "COMMIT";
    if (!this.answered) this.inOwnBlock ||= closing === "BEGIN";
    else if (this.inOwnBlock && link.state.standing === "aborted") this.rollBack();
    else link.tell(Buffer.concat(failed ? held.slice(-1) : held));
  }

  private async fail(error: Buffer): Promise<void> {
    this.answered = true;
    await this.link.fail(error);
    this.link.send(SYNC, this.inOwnBlock ? { takes: "Z" } : undefined);
    if (this.inOwnBlock) this.rollBack();
  }

  /** Rolls the gateway's own block back. The ReadyForQuery of this ROLLBACK ends the client's Query. */
  private rollBack(): void {
    this.link.send(query("ROLLBACK"), { takes: "C" });
  }
}
