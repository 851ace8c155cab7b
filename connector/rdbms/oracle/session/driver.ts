// This is the only file that uses `oracledb`. Tests replace `oracleDriver.connect` to supply dictionary rows.
import type OracleDb from "oracledb";
import { quoteName } from "../../../../rewrite/quote.ts";
import { messageOf, UserError } from "../../../errors.ts";
import { requireRdbmsUrl, type Settings, switchSetting } from "../../../settings.ts";

/** A row by column name, in lower case. The driver rounds dates and floats, so select those through TO_CHAR. */
export type Row = Readonly<Record<string, string | null>>;

/** Text, the bytes of a RAW or BLOB, or a BINARY_FLOAT or BINARY_DOUBLE. */
export type Cell = string | Buffer | number | null;

/** A `national` value does not pass through the database's character set, which may lack its characters. */
export type BindKind = "text" | "national" | "bytes";

export type Binds = Readonly<Record<string, Cell>>;

/** Nothing commits but COMMIT and DDL. An error's `code` is Oracle's, such as `ORA-00942`. */
export interface OracleSession {
  rows(sql: string, binds?: Binds): Promise<Row[]>;
  /** Reads a large result in batches of rows. */
  stream(sql: string, binds?: Binds, fetchRows?: number): AsyncGenerator<Cell[][], void>;
  /** A query's columns, without running it. A type has no size, as in `TIMESTAMP WITH TIME ZONE`. */
  describe(sql: string): Promise<{ name: string; type: string }[]>;
  /** Returns the number of rows that the statement changed. */
  execute(sql: string, binds?: Binds): Promise<number>;
  /** Runs the statement once for each row, whose values are bound by position. */
  executeMany(sql: string, rows: (string | Buffer | null)[][], kinds: readonly BindKind[]): Promise<void>;
  close(): Promise<void>;
}

/** With these settings a value's text is the same on every database, and text compares by its bytes. */
const FIXED_SETTINGS = `ALTER SESSION SET TIME_ZONE = '+00:00' NLS_CALENDAR = 'GREGORIAN' NLS_COMP = 'BINARY'
  NLS_SORT = 'BINARY' NLS_NUMERIC_CHARACTERS = '.,' NLS_DATE_LANGUAGE = 'AMERICAN' NLS_LENGTH_SEMANTICS = 'BYTE'`;

const URL_FORM = "Set it to oracle://user:password@host:port/service";
const CONNECT_TIMEOUT_SECONDS = 10;
const FETCH_ROWS = 2048;

/** A URL without a service names a TNS alias. Its query holds Easy Connect's parameters, such as `protocol=tcps`. */
export function loginOf(settings: Settings): { user: string; password: string; connectString: string } {
  const text = requireRdbmsUrl(settings);
  try {
    const { username, password, host, pathname, searchParams } = new URL(text);
    const protocol = searchParams.get("protocol");
    searchParams.delete("protocol");
    const parameters = searchParams.size > 0 ? `?${decodeURIComponent(String(searchParams))}` : "";
    return {
      user: decodeURIComponent(username),
      password: decodeURIComponent(password) || (settings.environment.OFFLOAD_ORACLE_PASSWORD ?? ""),
      connectString: `${protocol ? `${protocol}://` : ""}${host}${decodeURIComponent(pathname)}${parameters}`,
    };
  } catch {
    throw new UserError("OFFLOAD_RDBMS cannot be read", URL_FORM);
  }
}

async function loadDriver({ environment }: Settings): Promise<typeof OracleDb> {
  const { default: oracledb } = await import("oracledb").catch((error: unknown) => {
    throw new UserError("The package oracledb is not installed", "Run npm install oracledb", { cause: error });
  });
  if (!switchSetting(environment, "OFFLOAD_ORACLE_THICK") || !oracledb.thin) return oracledb;
  try {
    oracledb.initOracleClient();
    return oracledb;
  } catch (error) {
    throw new UserError(
      `Oracle Client cannot be loaded: ${messageOf(error).split("\n")[0]}`,
      "Put its libraries on the system's library path, or unset OFFLOAD_ORACLE_THICK",
    );
  }
}

function sessionOn(oracledb: typeof OracleDb, connection: OracleDb.Connection): OracleSession {
  const fetching = (bytes: OracleDb.DbType): OracleDb.ExecuteOptions => ({
    fetchArraySize: FETCH_ROWS,
    fetchTypeHandler({ dbType }) {
      if (dbType === oracledb.DB_TYPE_RAW || dbType === oracledb.DB_TYPE_BLOB) return { type: bytes };
      const asText = [oracledb.DB_TYPE_NUMBER, oracledb.DB_TYPE_CLOB, oracledb.DB_TYPE_NCLOB];
      return asText.some((type) => type === dbType) ? { type: oracledb.DB_TYPE_VARCHAR } : undefined;
    },
  });
  return {
    async rows(sql, binds = {}) {
      const result = await connection.execute<(string | null)[]>(sql, binds, fetching(oracledb.DB_TYPE_VARCHAR));
      const names = (result.metaData ?? []).map(({ name }) => name.toLowerCase());
      return (result.rows ?? []).map((row) => Object.fromEntries(names.map((name, at) => [name, row[at] ?? null])));
    },
    async *stream(sql, binds = {}, fetchRows = FETCH_ROWS) {
      const options = { ...fetching(oracledb.DB_TYPE_RAW), fetchArraySize: fetchRows, resultSet: true };
      const { resultSet } = await connection.execute<Cell[]>(sql, binds, options);
      if (!resultSet) throw new Error("The statement is not a query");
      try {
        for (let rows = await resultSet.getRows(fetchRows); rows.length; rows = await resultSet.getRows(fetchRows)) {
          yield rows;
        }
      } finally {
        await resultSet.close();
      }
    },
    execute: async (sql, binds = {}) => (await connection.execute(sql, binds)).rowsAffected ?? 0,
    async describe(sql) {
      const { metaData = [] } = await connection.getStatementInfo(sql);
      return metaData.map(({ name, dbTypeName = "" }) => ({ name, type: dbTypeName }));
    },
    async executeMany(sql, rows, kinds) {
      const { DB_TYPE_VARCHAR, DB_TYPE_NVARCHAR, DB_TYPE_RAW } = oracledb;
      const types = { text: DB_TYPE_VARCHAR, national: DB_TYPE_NVARCHAR, bytes: DB_TYPE_RAW };
      const bindDefs = kinds.map((kind, at) => {
        const encoding = kind === "national" ? "utf16le" : "utf8";
        const lengths = rows.map((row) => Buffer.byteLength(row[at] ?? "", encoding));
        // The driver measures even a national value in UTF-8, which takes up to half as much again.
        return { type: types[kind], maxSize: Math.ceil(Math.max(1, ...lengths) * (kind === "national" ? 1.5 : 1)) };
      });
      await connection.executeMany(sql, rows, { bindDefs });
    },
    close: () => connection.close(),
  };
}

export const oracleDriver = {
  /** A call that takes longer than `timeoutMs` fails. With `as`, Tierline's user signs in as a proxy for that user. */
  async connect(settings: Settings, { timeoutMs = 0, as = "" } = {}): Promise<OracleSession> {
    const login = loginOf(settings);
    const oracledb = await loadDriver(settings);
    let connection: OracleDb.Connection | undefined;
    try {
      const user = as ? `${login.user}[${quoteName(as)}]` : login.user;
      connection = await oracledb.getConnection({ ...login, user, connectTimeout: CONNECT_TIMEOUT_SECONDS });
      connection.module = "tierline";
      connection.callTimeout = timeoutMs;
      await connection.execute(FIXED_SETTINGS);
      return sessionOn(oracledb, connection);
    } catch (error) {
      await connection?.close().catch(() => {});
      throw new UserError(
        `Cannot connect to Oracle at ${login.connectString}${as && ` as ${as}`}: ${messageOf(error).split("\n")[0]}`,
        as
          ? "Unlock that account, or have a DBA run what tierline privileges -t prints"
          : "Check that it is running and that OFFLOAD_RDBMS is right",
        { cause: error },
      );
    }
  },
};
