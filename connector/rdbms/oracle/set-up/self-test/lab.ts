// The self-test's tables: one that is really offloaded, and an untouched twin that says what each answer must be.

import { isDeepStrictEqual } from "node:util";
import type { RequestProfile } from "../../../../../report/profile.ts";
import { quoteTable } from "../../../../../rewrite/quote.ts";
import type { SelfTestTools } from "../../../checks.ts";
import { type Database, ifTableExists } from "../../session/database.ts";
import { type Binds, oracleDriver } from "../../session/driver.ts";
import { hybridName, scratchSchema } from "../../session/names.ts";

export const BOUNDARY = "2001-01-01";

const COLUMNS = `id NUMBER(9), day DATE, amount NUMBER, note VARCHAR2(40), code CHAR(3), wide NVARCHAR2(20),
  moment TIMESTAMP(9), zoned TIMESTAMP(9) WITH TIME ZONE, instant TIMESTAMP(6) WITH LOCAL TIME ZONE,
  months INTERVAL YEAR(4) TO MONTH, days INTERVAL DAY(4) TO SECOND(9), single BINARY_FLOAT, twofold BINARY_DOUBLE,
  huge NUMBER, bytes RAW(16), story CLOB, picture BLOB`;

/** Oracle compares these itself, so that a fault in decoding cannot be hidden by the opposite fault in encoding. */
const COMPARABLE = `id, day, amount, DUMP(note), DUMP(code), DUMP(wide), moment, TO_CHAR(zoned, 'SYYYYMMDDHH24MISSFF9 TZR TZD'),
  instant, months, days, single, twofold, huge, bytes, DBMS_LOB.GETLENGTH(story), DBMS_LOB.SUBSTR(story, 50),
  DBMS_LOB.GETLENGTH(picture), DBMS_LOB.SUBSTR(picture, 50)`;

const ORDINARY_ROWS = `(id, day, amount, note) SELECT LEVEL, DATE '2000-01-01' + MOD(LEVEL, 700), MOD(LEVEL, 97) / 4,
  DECODE(MOD(LEVEL, 5), 0, 'it''s', 1, 'a'' OR ''b', 2, 'a', 3, 'b') FROM dual CONNECT BY LEVEL <= 2100`;

const AWKWARD_ROWS = [
  `VALUES (-1, TO_DATE('-0044-03-15 11:59:59', 'SYYYY-MM-DD HH24:MI:SS'), -.001, 'a ', 'a', UNISTR('\\00E9\\D83D\\DE00'),
    TIMESTAMP '2000-02-29 23:59:59.999999999', TO_TIMESTAMP_TZ('2000-10-29 01:30 US/Pacific PDT', 'YYYY-MM-DD HH24:MI TZR TZD'),
    TIMESTAMP '2000-01-01 00:00:00.000001 +05:45', INTERVAL '-1234-11' YEAR(4) TO MONTH,
    INTERVAL '-1234 23:59:59.999999999' DAY(4) TO SECOND(9), 0.1f, BINARY_DOUBLE_NAN, 9.9999999999999999999999999999999999999E125,
    HEXTORAW('000A20FF00'), TO_CLOB(RPAD('x', 4000, 'y')) || RPAD('z', 4000, CHR(10)), HEXTORAW('00'))`,
  `VALUES (-2, TO_DATE('1582-10-04', 'YYYY-MM-DD'), 0, ' ', '   ', N' ', TIMESTAMP '0001-01-01 00:00:00',
    TIMESTAMP '2000-01-01 00:00:00 -03:30', NULL, INTERVAL '0' MONTH, INTERVAL '0' SECOND, -BINARY_FLOAT_INFINITY,
    BINARY_DOUBLE_MAX_NORMAL, -1E-130, NULL, EMPTY_CLOB(), EMPTY_BLOB())`,
  "(id, day, note) VALUES (-3, DATE '2000-01-01', CHR(9) || CHR(10) || CHR(0) || CHR(10))",
  "(id) VALUES (-4)",
];

export class Lab {
  readonly owner: string;
  /** The quoted names of the offloaded table, its twin and its hybrid view. */
  readonly source: string;
  readonly twin: string;
  readonly view: string;

  constructor(
    readonly db: Database,
    readonly tools: SelfTestTools,
  ) {
    this.owner = scratchSchema(db.admin);
    const table = { schema: this.owner, name: "SPECIMEN" };
    this.source = quoteTable(table);
    this.twin = quoteTable({ ...table, name: "SPECIMEN_TWIN" });
    this.view = quoteTable(hybridName(table));
  }

  run(...statements: string[]): Promise<void> {
    return this.db.run(statements.map((sql) => ({ as: this.owner, sql })));
  }

  async create(): Promise<void> {
    const partitions = `PARTITION BY RANGE (day) (PARTITION early VALUES LESS THAN (DATE '2000-07-01'),
      PARTITION middle VALUES LESS THAN (DATE '${BOUNDARY}'), PARTITION late VALUES LESS THAN (MAXVALUE))`;
    const [partitioning] = await this.db.texts("SELECT value FROM v$option WHERE parameter = 'Partitioning'");
    await this.run(
      `CREATE TABLE ${this.twin} (${COLUMNS})`,
      ...[ORDINARY_ROWS, ...AWKWARD_ROWS].map((rows) => `INSERT INTO ${this.twin} ${rows}`),
      `CREATE TABLE ${this.source} ${partitioning === "TRUE" ? partitions : ""} AS SELECT * FROM ${this.twin}`,
    );
  }

  /** Drops the tables, also if a killed self-test left them. */
  async drop(): Promise<void> {
    await this.db.run([this.source, this.twin].map((table) => ifTableExists(this.owner, `DROP TABLE ${table} PURGE`)));
  }

  /** Fails unless the table holds the same rows as the twin. */
  async compareAll(table: string): Promise<void> {
    const [own, twin] = [table, this.twin].map((one) => `SELECT ${COMPARABLE} FROM ${one}`);
    const session = await this.db.as(this.owner);
    const [row] = await session.rows(`SELECT id FROM ((${own} MINUS ${twin}) UNION ALL (${twin} MINUS ${own}))`);
    if (row) throw new Error(`The row with id ${row.id} is not as it was`);
    await this.ask("SELECT COUNT(*) AS n FROM $t", {}, table);
  }

  /** Runs a query on `$t` in a new session of its owner, fails unless the twin agrees, and gives its requests. */
  async ask(query: string, binds: Binds = {}, table = this.view): Promise<RequestProfile[]> {
    const session = await oracleDriver.connect(this.db.settings, { as: this.owner });
    try {
      await session.execute("ALTER SESSION SET QUERY_REWRITE_INTEGRITY = TRUSTED");
      const sid = String((await session.rows("SELECT SYS_CONTEXT('USERENV', 'SID') AS sid FROM dual"))[0]?.sid);
      // An earlier session may have had the same SID, so its requests are left out.
      const earlier = new Set((await this.tools.requests(sid)).map(({ id }) => id));
      const answer = (from: string) => session.rows(query.split("$t").join(from), binds);
      const [found, expected] = [await answer(table), await answer(this.twin)];
      if (!isDeepStrictEqual(found, expected)) {
        throw new Error(`${query.slice(0, 120)} gave ${JSON.stringify(found[0])}, not ${JSON.stringify(expected[0])}`);
      }
      return (await this.tools.requests(sid)).filter(({ id }) => !earlier.has(id));
    } finally {
      await session.close();
    }
  }
}
