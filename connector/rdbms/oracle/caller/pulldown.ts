// Join filter pulldown: reads a dimension's keys in the connector's own session. That sees the table at another moment
// than the caller does, so it reads every version of each row that the caller's snapshot could hold.

import type { Expr } from "../../../../rewrite/backend-tree.ts";
import { pushFilter } from "../../../../rewrite/cold/push-filter.ts";
import { and, isTruth } from "../../../../rewrite/expressions/logic.ts";
import { column as columnRef } from "../../../../rewrite/expressions/nodes.ts";
import { findColumn } from "../../../../rewrite/find-column.ts";
import { declaredOf, type Family, parseOracleType, TYPE_COLUMNS } from "../../../../rewrite/oracle/column-types.ts";
import { among } from "../../../../rewrite/oracle/comparisons.ts";
import { SECOND } from "../../../../rewrite/oracle/dates.ts";
import type { JoinFilter } from "../../../../rewrite/oracle/joins.ts";
import { numberFrom } from "../../../../rewrite/oracle/numbers.ts";
import { ORACLE } from "../../../../rewrite/oracle/print.ts";
import { ConditionReader } from "../../../../rewrite/oracle/read.ts";
import { readDate } from "../../../../rewrite/oracle/read-date.ts";
import { mismatch, missing, unsupported } from "../../../../rewrite/oracle/refusals.ts";
import type { ExternalTable } from "../../../../rewrite/oracle/scan.ts";
import { columnValue, type Session, textValue, type Value } from "../../../../rewrite/oracle/value.ts";
import { Printer } from "../../../../rewrite/print/printer.ts";
import { quoteName, quoteTable, quoteText } from "../../../../rewrite/quote.ts";
import { type SqlType, TEXT, TIMESTAMP } from "../../../../rewrite/types.ts";
import { refuse } from "../../../../rewrite/verdict.ts";
import type { OracleSession, Row } from "../session/driver.ts";
import { type Caller, DATE_MASK, microsOf } from "./dictionary.ts";

const MOST_KEYS = 20_000;
const ALIAS = "D";
const KEY_MASK = "SYYYY-MM-DD HH24:MI:SS";

/** Nothing is known of a dimension's values, so its numbers are typed to hold any that Oracle can. */
const COMPARED_AS: Readonly<Partial<Record<Family, SqlType>>> = {
  number: { kind: "decimal", precision: 300, scale: 170 },
  date: TIMESTAMP,
  char: TEXT,
  varchar: TEXT,
};

const COLUMNS = `SELECT column_name, ${TYPE_COLUMNS} FROM all_tab_columns WHERE owner = :owner AND table_name = :name`;

// Gathering statistics clears the record of changes, so `changed_at` is the later of the last analysis and last change.
const TABLE = `
  SELECT t.temporary,
    (SELECT COUNT(*) FROM all_policies WHERE object_owner = :owner AND object_name = :name)
    + (SELECT COUNT(*) FROM dba_xs_applied_policies WHERE schema = :owner AND object = :name)
    + (SELECT COUNT(*) FROM redaction_policies WHERE object_owner = :owner AND object_name = :name)
    + (SELECT COUNT(*) FROM v$option WHERE parameter = 'Oracle Label Security' AND value = 'TRUE') policies,
    TO_CHAR(GREATEST(t.last_analyzed, NVL((
      SELECT MAX(m.timestamp) FROM all_tab_modifications m WHERE m.table_owner = :owner AND m.table_name = :name
    ), t.last_analyzed)), ${DATE_MASK}) changed_at,
    (SELECT value FROM v$parameter WHERE name = 'undo_retention') undo_retention
  FROM all_tables t WHERE t.owner = :owner AND t.table_name = :name`;

/** A margin on the undo retention, because old row versions go on expiring while the keys are read. */
const UNDO_MARGIN = 60n * SECOND;

async function checkCovered(database: OracleSession, { row, now }: Caller, table: { owner: string; name: string }) {
  const [facts] = await database.rows(TABLE, table);
  if (!facts) refuse({ kind: "noRight", what: "it from the connector's session" });
  if (facts.temporary !== "N") refuse({ kind: "otherRows", problem: "temporary" });
  if (facts.policies !== "0") refuse({ kind: "otherRows", problem: "policy" });
  // No view shows a read-only transaction, so the snapshot may be as old as the session.
  const [logon, changed] = [microsOf(row.logon_time), microsOf(facts.changed_at)];
  const oldestVersion = now - BigInt(facts.undo_retention ?? 0) * SECOND + UNDO_MARGIN;
  const covered = logon !== undefined && (logon >= oldestVersion || (changed !== undefined && changed < logon));
  if (!covered) refuse({ kind: "otherRows", problem: "undo" });
}

/** The column that a row of COLUMNS describes, if a filter can compare its values. */
function comparableColumn(row: Row) {
  const [name, declared] = [String(row.column_name), declaredOf(row)];
  const parsed = parseOracleType(declared);
  const type = parsed && !parsed.national ? COMPARED_AS[parsed.family] : undefined;
  return type && { name, declared, type, expr: columnRef(ALIAS, name, type), mayBeEmpty: false };
}

function keyValue({ kind }: Value, text: string, session: Session): Value {
  if (kind === "char" || kind === "varchar") return textValue(text, kind);
  return kind === "date" ? readDate(kind, text, KEY_MASK, session) : numberFrom(text);
}

export interface PulldownContext extends Pick<ExternalTable, "columns"> {
  readonly database: OracleSession;
  readonly caller: Caller;
  readonly sqlText: string;
  readonly session: Session;
}

/** Turns the dimension's keys into a condition on the scan's column. Refuses if the caller may see other keys. */
export async function pullDown(
  { database, caller, sqlText, session, columns }: PulldownContext,
  { column, dimension, key, filters }: JoinFilter,
): Promise<{ condition: Expr; keys: number; sql: string }> {
  if (filters.length === 0) missing("it", "filter");
  if (caller.row.taddr) refuse({ kind: "otherRows", problem: "transaction" });
  if (/\b(AS\s+OF|VERSIONS)\b/i.test(sqlText)) refuse({ kind: "otherRows", problem: "flashback" });
  const table = { owner: dimension.owner ?? "", name: dimension.name ?? "" };
  await checkCovered(database, caller, table);
  const own = (await database.rows(COLUMNS, table)).map(comparableColumn);
  const named = (name: string) => own.find((one) => one?.name === name) ?? unsupported(`the type of ${name}`);
  const reader = new ConditionReader(session, ({ name }) => named(name));
  const conditions = filters.flatMap((filter) => reader.conjuncts(filter)).map(({ condition }) => condition);
  const { filter, reason } = pushFilter(and(conditions), ORACLE);
  if (isTruth(filter, true)) refuse(reason ?? { kind: "missing", owner: "it", what: "filter that drops a row" });

  const keyColumn = columnValue(named(key));
  const printer = new Printer(ORACLE);
  const reference = printer.expression(keyColumn.expr);
  const sql = [
    `SELECT DISTINCT ${keyColumn.kind === "date" ? `TO_CHAR(${reference}, ${quoteText(KEY_MASK)})` : reference} join_key`,
    `FROM ${quoteTable({ schema: table.owner, name: table.name })} VERSIONS BETWEEN SCN MINVALUE AND MAXVALUE ${quoteName(ALIAS)}`,
    `WHERE ${printer.expression(filter)} FETCH FIRST ${MOST_KEYS + 1} ROWS ONLY`,
  ].join("\n");
  const rows = await database.rows(sql);
  if (rows.length > MOST_KEYS) refuse({ kind: "pastLimit", what: "its filtered table", most: MOST_KEYS, unit: "keys" });
  const keys = rows.flatMap(({ join_key }) => (join_key ? keyValue(keyColumn, join_key, session) : []));
  const fact = findColumn(columns, column) ?? mismatch(column, "a column that a filter can go down on");
  return { condition: among(columnValue(fact), keys, session), keys: keys.length, sql };
}
