// Reads rows from a table, and writes them to one.
import { oracleTypeOf } from "../../../../rewrite/oracle/column-types.ts";
import { quoteName } from "../../../../rewrite/quote.ts";
import type { Column } from "../../../../rewrite/types.ts";
import { type Batch, MAX_BATCH_ROWS } from "../../../rows/batch.ts";
import { type Checksum, ChecksumAccumulator } from "../../../rows/checksum.ts";
import type { TextRow } from "../../../rows/text/text-rows.ts";
import { type Settings, switchSetting } from "../../../settings.ts";
import { addToChecksum, boundValue, encodeRows, isLob, rowReader, selectList } from "../codec/values.ts";
import type { Database } from "../session/database.ts";
import type { BindKind, OracleSession } from "../session/driver.ts";
import { familyOf } from "../session/literals.ts";

/** The driver holds each LOB whole in memory, so few such rows are handled at once. */
const ROWS_WITH_LOBS = 16;

const rowsAtOnce = (columns: readonly Column[]) => (columns.some(isLob) ? ROWS_WITH_LOBS : MAX_BATCH_ROWS);

/** Some rows of a table, on one session. */
export interface Reading {
  readonly settings: Settings;
  readonly session: OracleSession;
  /** The query's text after FROM, with its WHERE clause. */
  readonly from: string;
}

export const readingOn = ({ settings, session }: Database, from: string): Reading => ({ settings, session, from });

/** Reads batches of rows as Oracle's text, and adds each to the checksum. */
export async function* readRows(
  { settings, session, from }: Reading,
  columns: readonly Column[],
  checksum: ChecksumAccumulator,
): AsyncGenerator<TextRow[], void> {
  const read = rowReader(columns, switchSetting(settings.environment, "OFFLOAD_ORACLE_KEEP_REPLACEMENTS"));
  for await (const cells of session.stream(`SELECT ${selectList(columns)} FROM ${from}`, {}, rowsAtOnce(columns))) {
    const rows = cells.map(read);
    addToChecksum(checksum, rows);
    yield rows;
  }
}

export async function checksumRows(reading: Reading, columns: readonly Column[]): Promise<Checksum> {
  const checksum = new ChecksumAccumulator(columns);
  for await (const _ of readRows(reading, columns, checksum));
  return checksum.result();
}

function bindKind(column: Column): BindKind {
  if (column.type.kind === "bytes") return "bytes";
  return oracleTypeOf(column).national ? "national" : "text";
}

/** No bind can hold an empty LOB, so rows are grouped by which of their LOBs are empty, with an INSERT for each. */
export async function insertRows(
  session: OracleSession,
  { table, virtual = [] }: { table: string; virtual?: readonly string[] },
  columns: readonly Column[],
  batches: AsyncIterable<Batch>,
): Promise<void> {
  // LOBs go last, because Oracle takes no other long bind after a LOB's.
  const stored = [...columns.entries()]
    .filter(([, { name }]) => !virtual.includes(name))
    .sort(([, left], [, right]) => Number(isLob(left)) - Number(isLob(right)));
  const lobs = stored.filter(([, column]) => isLob(column));
  const emptyIn = (row: TextRow) =>
    lobs.filter(([at, { type }]) => row[at] === (type.kind === "bytes" ? "\\x" : "")).map(([at]) => at);
  const insert = (empty: readonly number[], rows: readonly TextRow[]) => {
    const bound = stored.filter(([at]) => !empty.includes(at));
    let number = 0;
    const values = stored.map(([at, column]) =>
      empty.includes(at) ? `EMPTY_${familyOf(column).toUpperCase()}()` : boundValue(column, `:${++number}`),
    );
    const names = stored.map(([, { name }]) => quoteName(name));
    const cell = (text: string | null | undefined, { type }: Column) =>
      text && type.kind === "bytes" ? Buffer.from(text.slice(2), "hex") : (text ?? null);
    return session.executeMany(
      `INSERT INTO ${table} (${names.join(", ")}) VALUES (${values.join(", ")})`,
      rows.map((row) => bound.map(([at, column]) => cell(row[at], column))),
      bound.map(([, column]) => bindKind(column)),
    );
  };
  const most = rowsAtOnce(columns);
  for await (const batch of batches) {
    const groups = new Map<string, { empty: number[]; rows: TextRow[] }>();
    for (const row of encodeRows(columns, batch)) {
      const empty = emptyIn(row);
      const group = groups.get(String(empty)) ?? { empty, rows: [] };
      groups.set(String(empty), group);
      group.rows.push(row);
    }
    for (const { empty, rows } of groups.values()) {
      for (let at = 0; at < rows.length; at += most) await insert(empty, rows.slice(at, at + most));
    }
  }
}
