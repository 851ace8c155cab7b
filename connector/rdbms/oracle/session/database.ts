import { quoteName } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { codeOf, UserError } from "../../../errors.ts";
import type { Settings } from "../../../settings.ts";
import { LockRetry } from "../../lock-retry.ts";
import { type Binds, type OracleSession, oracleDriver, type Row } from "./driver.ts";

/** Oracle's errors for a busy resource, a time-out on a library cache lock, and deadlocks. */
const LOCK_FAILURES = ["ORA-00054", "ORA-30006", "ORA-04021", "ORA-00060", "ORA-04020"];
export const LOCK_WAIT_SECONDS = 1;

/** A statement that is committed as soon as it has run. */
export interface Statement {
  /** The user who runs the statement. */
  readonly as: string;
  readonly sql: string;
  /** The error codes that are ignored, because the statement is optional or its work is already done. */
  readonly declinable?: RegExp;
}

/** A statement that the owner of this object runs. */
export const asOwnerOf = ({ schema }: Pick<TableName, "schema">, sql: string): Statement => ({ as: schema, sql });

/** The binds :owner and :name, by which the queries on the catalog and the dictionary name an object. */
export const named = ({ schema, name }: TableName) => ({ owner: schema, name });
export const BY_NAME = "WHERE owner = :owner AND name = :name";
export const OF_TABLE = "owner = :owner AND table_name = :name";

/** The object that a row's columns OWNER and NAME stand for. */
export const nameIn = (row: Row): TableName => ({ schema: String(row.owner), name: String(row.name) });

export const ifTableExists = (as: string, sql: string): Statement => ({ as, sql, declinable: /^ORA-00942$/ });

/** Ends a statement for SQL*Plus, where a PL/SQL block needs a slash. */
export const terminated = (sql: string): string => (sql.endsWith(";") ? `${sql}\n/` : `${sql};`);

export const scriptOf = (statements: readonly Statement[]): string[] =>
  statements.map(({ as, sql }) => `-- As ${quoteName(as)}\n${terminated(sql)}`);

/**
 * The commands' sessions. The first is Tierline's own user's, who owns the catalog. DDL runs as each schema's owner,
 * through a proxy sign-in, so that no one needs a privilege on ANY table.
 */
export class Database {
  readonly locks: LockRetry;
  private readonly proxies = new Map<string, OracleSession>();

  private constructor(
    readonly settings: Settings,
    readonly session: OracleSession,
    readonly admin: string,
  ) {
    this.locks = new LockRetry(settings, LOCK_FAILURES, "V$LOCKED_OBJECT");
  }

  static async open(settings: Settings): Promise<Database> {
    const session = await oracleDriver.connect(settings);
    try {
      const [row] = await session.rows("SELECT USER AS name FROM dual");
      return new Database(settings, session, String(row?.name));
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  /** Queries the catalog or the dictionary. A missing table means that the install script has not been run. */
  rows(sql: string, binds?: Binds): Promise<Row[]> {
    return this.session.rows(sql, binds).catch((error: unknown) => {
      if (codeOf(error) !== "ORA-00942") throw error;
      throw new UserError(
        `Tierline is not installed for the user ${this.admin}, or a grant is missing`,
        "Have a DBA run what tierline install-script prints, and check with tierline connect",
        { cause: error },
      );
    });
  }

  /** The values of a query's first column, without nulls. */
  async texts(sql: string, binds?: Binds): Promise<string[]> {
    return (await this.rows(sql, binds)).flatMap((row) => Object.values(row)[0] ?? []);
  }

  /** Runs one statement as Tierline's own user, and commits. */
  async commit(sql: string, binds?: Binds): Promise<void> {
    await this.session.execute(sql, binds);
    await this.session.execute("COMMIT");
  }

  async as(user: string): Promise<OracleSession> {
    if (user === this.admin) return this.session;
    let session = this.proxies.get(user);
    if (!session) {
      session = await oracleDriver.connect(this.settings, { as: user });
      this.proxies.set(user, session);
      await session.execute(`ALTER SESSION SET DDL_LOCK_TIMEOUT = ${LOCK_WAIT_SECONDS}`);
    }
    return session;
  }

  async run(statements: readonly Statement[]): Promise<void> {
    for (const { as, sql, declinable } of statements) {
      const session = await this.as(as);
      await this.locks
        .retry(() => session.execute(sql))
        .catch((error: unknown) => {
          if (!declinable?.test(codeOf(error) ?? "")) throw error;
        });
      await session.execute("COMMIT");
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.session, ...this.proxies.values()].map((session) => session.close()));
  }
}
