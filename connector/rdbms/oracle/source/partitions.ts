import { parseCondition } from "../../../../rewrite/oracle/parse.ts";
import { isApply } from "../../../../rewrite/oracle/syntax.ts";
import { quoteName } from "../../../../rewrite/quote.ts";
import { compareValues } from "../../../../rewrite/values.ts";
import { attempt, Refusal } from "../../../../rewrite/verdict.ts";
import type { ColdRows } from "../../../catalog/manifest.ts";
import type { Partition, SourceColumn } from "../../source.ts";
import { named } from "../session/database.ts";
import type { Row } from "../session/driver.ts";
import { canonicalKey, familyOf, literalOf } from "../session/literals.ts";
import { constantText, joined } from "../session/predicate.ts";
import { storedColumn, type Table } from "./describe.ts";

/** A top-level partition, or all of a table that has none. Its predicate is in the normal form. */
export interface Piece extends Partition {
  /** The FROM item that reads only this piece's rows. */
  readonly sql: string;
  /** A list partition's key and its values. */
  readonly list?: { readonly column: string; readonly values: readonly (string | null)[] };
}

/** Whether Tierline orders the column's values as Oracle does. */
export const isBoundable = (column: SourceColumn): boolean =>
  column.type.kind === "text"
    ? column.type.collation.byteOrder && familyOf(column) === "varchar"
    : column.type.kind !== "verbatim" && ["number", "date", "timestamp", "localZoned"].includes(familyOf(column));

/** The constants of a HIGH_VALUE. MAXVALUE, DEFAULT and a list of tuples give none. */
function valuesIn(key: SourceColumn, highValue: string | null | undefined): (string | null)[] | undefined {
  const syntax = attempt(() => parseCondition(`0 IN (${highValue})`, { fromPlan: false }));
  if (syntax instanceof Refusal || !isApply(syntax, "IN")) return undefined;
  const values = syntax.args
    .slice(1)
    .map((node) => (isApply(node, "NULL") ? null : canonicalKey(familyOf(key), constantText(node) ?? "")));
  return values.every((value) => value !== undefined) ? values : undefined;
}

function listPredicate(key: SourceColumn, values: readonly (string | null)[]): string {
  const literals = values.flatMap((value) => (value === null ? [] : literalOf(familyOf(key), value)));
  const name = quoteName(key.name);
  const listed = literals.length > 0 ? [`${name} IN (${literals.join(", ")})`] : [];
  return joined(values.includes(null) ? [...listed, `${name} IS NULL`] : listed, "OR");
}

/** `rows` are the dictionary's, in the partitions' order. `key` is the partition key, if that is a single column. */
export function piecesOf(
  table: Pick<Table, "name" | "sql">,
  key: SourceColumn | undefined,
  rows: readonly Row[],
): Piece[] {
  const bounds = rows.map((row) => key && valuesIn(key, row.high_value));
  return rows.map((row, index): Piece => {
    const name = { schema: table.name.schema, name: String(row.partition_name) };
    const piece = { name, sql: `${table.sql} PARTITION (${quoteName(name.name)})`, bytes: Number(row.bytes) };
    const values = bounds[index];
    if (!key || !values) return piece;
    if (row.partitioning_type === "LIST") {
      return { ...piece, list: { column: key.name, values }, predicate: listPredicate(key, values) };
    }
    const [below] = values;
    if (row.partitioning_type !== "RANGE" || !below || !isBoundable(key)) return piece;
    const compared = (operator: string, value: string | null | undefined) =>
      value ? [`${quoteName(key.name)} ${operator} ${literalOf(familyOf(key), value)}`] : [];
    const predicate = joined([...compared(">=", bounds[index - 1]?.[0]), ...compared("<", below)], "AND");
    return { ...piece, range: { column: key.name, below, topLevel: true }, predicate };
  });
}

export const partitionKeys = ({ db, name }: Table): Promise<string[]> =>
  db.texts(
    `SELECT column_name FROM dba_part_key_columns WHERE owner = :owner AND name = :name AND object_type = 'TABLE'
     ORDER BY column_position`,
    named(name),
  );

export async function readPieces(table: Table): Promise<Piece[]> {
  const { db, name, sql } = table;
  if (!table.partitioned) {
    const [bytes] = await db.texts(
      `SELECT NVL(SUM(bytes), 0) FROM dba_segments WHERE owner = :owner AND (segment_name = :name AND segment_type = 'TABLE'
         OR segment_name IN (SELECT index_name FROM dba_indexes WHERE table_owner = :owner AND table_name = :name))`,
      named(name),
    );
    return [{ name, sql, bytes: Number(bytes) }];
  }
  const keys = await partitionKeys(table);
  // The sizes are summed in a subquery, because HIGH_VALUE is a LONG and cannot be grouped.
  const rows = await db.rows(
    `SELECT p.partition_name, p.high_value, t.partitioning_type, NVL(b.bytes, 0) AS bytes
     FROM dba_tab_partitions p JOIN dba_part_tables t ON t.owner = p.table_owner AND t.table_name = p.table_name
     LEFT JOIN (
       SELECT NVL(u.partition_name, s.partition_name) AS partition_name, SUM(s.bytes) AS bytes FROM dba_segments s
       LEFT JOIN dba_tab_subpartitions u
         ON u.table_owner = s.owner AND u.table_name = s.segment_name AND u.subpartition_name = s.partition_name
       WHERE s.owner = :owner AND s.segment_name = :name AND s.segment_type LIKE 'TABLE%'
       GROUP BY NVL(u.partition_name, s.partition_name)) b ON b.partition_name = p.partition_name
     WHERE p.table_owner = :owner AND p.table_name = :name ORDER BY p.partition_position`,
    named(name),
  );
  return piecesOf(table, keys.length === 1 ? storedColumn(table, keys[0]) : undefined, rows);
}

/** Whether the piece's bounds alone show that no hot row can ever be in it. */
export function isWhollyCold(
  columns: readonly SourceColumn[],
  { range, list, predicate }: Piece,
  { all, boundary, predicates }: ColdRows,
): boolean {
  const key = columns.find(({ name }) => name === boundary?.column && name === (range ?? list)?.column);
  const order = (value: string | null) =>
    (key && boundary && value !== null ? compareValues(key.type, value, boundary.below) : undefined) ?? 1;
  if (all || (range && order(range.below) <= 0) || list?.values.every((value) => order(value) < 0)) return true;
  return predicate !== undefined && predicates.includes(predicate);
}

/** The ids of the table's data objects, by partition. A partition's id changes when it is truncated or exchanged. */
export async function dataObjects({ db, name }: Table): Promise<{ id: string; piece: string }[]> {
  const rows = await db.rows(
    `SELECT o.data_object_id, COALESCE(u.partition_name, o.subobject_name, o.object_name) AS piece FROM dba_objects o
     LEFT JOIN dba_tab_subpartitions u
       ON u.table_owner = o.owner AND u.table_name = o.object_name AND u.subpartition_name = o.subobject_name
     WHERE o.owner = :owner AND o.object_name = :name AND o.object_type LIKE 'TABLE%' AND o.data_object_id > 0`,
    named(name),
  );
  return rows.map((row) => ({ id: String(row.data_object_id), piece: String(row.piece) }));
}

export const bytesOf = async (table: Table): Promise<number> =>
  (await readPieces(table)).reduce((total, { bytes }) => total + bytes, 0);
