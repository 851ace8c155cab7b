import { errorResponse } from "../../wire/messages.ts";
import { reportField, typeOf, withPosition } from "../../wire/replies.ts";
import { query, SYNC } from "../../wire/requests.ts";
import { BorrowedSession, settle } from "./borrowed-session.ts";
import type { Link } from "./link.ts";
import type { Findings, Rewriter } from "./rewriter.ts";
import { type Cut, findCuts } from "./script.ts";
import type { ScriptStatement } from "./script-tasks.ts";
import { dependsOnSettings } from "./session-state.ts";
import { Trace } from "./trace.ts";

const MISREAD = errorResponse(
  "ERROR",
  "0A000",
  "The query changed client_encoding or standard_conforming_strings midway. Send that change as a query of its own.",
);

/** Counts code points, which is how PostgreSQL counts an error's position. */
const characters = (text: string): number => [...text].length;

/**
 * One simple Query. It is sent in pieces, cut only before a statement for which the rewriter needs the session. A
 * BEGIN after the first piece turns the Query's implicit transaction into a block, which the last piece commits.
 */
export class SimpleQuery {
  /** The first statement not yet sent, and what replaces it. */
  private next = 0;
  private replacement: string | undefined;
  private findings: Findings | undefined;
  private inOwnBlock = false;
  private answered = false;
  private syntaxChecked = false;

  constructor(
    private readonly link: Link,
    private readonly text: string,
    private readonly statements: readonly ScriptStatement[],
  ) {}

  async run(rewriter: Rewriter): Promise<void> {
    const { link, statements, text } = this;
    const mayCut = statements.length > 1 && (await settle(link)) && link.state.readable;
    const cuts = mayCut ? findCuts(text, statements, link.state.standing) : [];
    for (const [index, { sql }] of statements.entries()) {
      const cut = cuts[index];
      if (index > 0 && !cut) continue;
      if (statements.length > 1 && !link.canceled.aborted && !rewriter.mayRewrite(sql)) continue;
      const session: BorrowedSession = new BorrowedSession(link, () =>
        index > 0 && cut ? this.runUpTo(index, cut) : settle(link),
      );
      const replacement = await session.lendTo(() => rewriter.rewrite({ sql, parameterTypes: [] }, session));
      if (this.answered) return;
      if (session.failure) return this.fail(session.failure);
      this.findings = session.findings ?? this.findings;
      if (replacement) this.replacement = `${replacement.sql}\n`;
    }
    if (this.inOwnBlock) await this.runPiece(statements.length, "COMMIT");
    else {
      const { sql, relocate, trace } = this.takePiece(statements.length);
      link.send(query(sql), { trace, takes: "EN", take: (report) => link.tell(relocate(report)) });
    }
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

  private takePiece(end: number): { sql: string; relocate: (report: Buffer) => Buffer; trace: Trace } {
    const { text, statements, replacement = "" } = this;
    const first = statements[this.next];
    const start = (replacement ? first?.end : first?.start) ?? 0;
    const trace = new Trace(text.slice(first?.start, statements[end]?.start), this.findings);
    this.next = end;
    this.findings = undefined;
    this.replacement = undefined;
    const move = (position: number) => {
      const past = position - characters(replacement);
      return past > 0 ? past + characters(text.slice(0, start)) : undefined;
    };
    const sql = replacement + text.slice(start, statements[end]?.start);
    return { sql, relocate: (report) => withPosition(report, move), trace };
  }

  private async runPiece(end: number, closing: "BEGIN" | "COMMIT" | undefined): Promise<void> {
    const { link } = this;
    let toComplete = end - this.next;
    const { sql, relocate, trace } = this.takePiece(end);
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
    const alive = await new Promise((end) => link.send(request, { trace, takes: "CENZ", take, end }));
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
