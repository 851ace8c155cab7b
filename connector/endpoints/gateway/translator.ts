import type { CallerSession } from "./rewriter.ts";

/** Runs the gateway's own statements in the client's transaction. A failure fails the client's statement. */
export interface ClientTransaction {
  /** Gives the rows as text. With `isClients`, the client gets the statement's notices. */
  run(sql: string, values?: readonly (string | null)[], isClients?: boolean): Promise<(string | null)[][]>;
}

/** A statement that takes more than SQL to carry out. It throws `ServerError` or `StatementError` to fail. */
export interface Procedure {
  /** The command tag that the client gets. */
  readonly tag: string;
  run(transaction: ClientTransaction): Promise<void>;
}

/** What runs in a statement's place. Unlike a rewrite, it is needed for the right result. */
export interface Translation {
  readonly sql: string;
  /** These run first, with the same parameters, and the client sees none of their results. */
  readonly before: readonly string[];
  /** A cheaper form of the statement, which may run first. If it finds a row, that is the result. Otherwise it has done nothing. */
  readonly attempt?: string | undefined;
  readonly procedure?: Procedure | undefined;
  /** Whether the statement reads anything that a rewrite could speed up. */
  readonly mayRewrite: boolean;
}

/** Translates the statements of one connection. */
export interface Translator {
  /** False while no statement needs a translation. */
  readonly isActive: boolean;
  /** Notes a statement that the client sends, since it may change what names mean. */
  observe(sql: string, isIdle: boolean): void;
  /** A cheap test that is false for nearly all text that needs no translation. It may hold several statements. */
  mayTranslate(sql: string): boolean;
  /** The answer of `translate`, if it is known without asking the session. */
  known(sql: string, isPrepared: boolean): Translation | null | undefined;
  /** The `attempt` of that answer for a Query, at less cost. */
  knownAttempt(sql: string): string | undefined;
  /** Null if the statement runs as written, and undefined if the session cannot tell. */
  translate(sql: string, isPrepared: boolean, session: CallerSession): Promise<Translation | null | undefined>;
  /** Puts the names that the client knows into an error's text. */
  inClientsNames(text: string): string;
}

/** An error that the server gave for one of a procedure's statements. */
export class ServerError extends Error {
  constructor(
    message: string,
    readonly code: string | undefined,
    readonly reply: Buffer | undefined,
  ) {
    super(message);
  }
}
