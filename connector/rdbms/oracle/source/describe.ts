import { declaredOf, parseOracleType, storedType, TYPE_COLUMNS } from "../../../../rewrite/oracle/column-types.ts";
import { displayName, displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import { UserError } from "../../../errors.ts";
import type { SourceColumn } from "../../source.ts";
import { type Database, named, OF_TABLE } from "../session/database.ts";
import type { Row } from "../session/driver.ts";
import { MOST_COLUMNS } from "../session/names.ts";

/** A source table, as the dictionary has it. */
export interface Table {
  readonly db: Database;
  readonly name: TableName;
  /** The table's quoted name. */
  readonly sql: string;
  readonly columns: readonly SourceColumn[];
  readonly virtual: readonly string[];
  readonly partitioned: boolean;
  /** An index-organized table's rows have no physical addresses, so it cannot be divided by ROWID. */
  readonly indexOrganized: boolean;
  readonly estimatedRows: number;
}

export const storedColumn = ({ columns, virtual }: Table, name: string | undefined): SourceColumn | undefined =>
  columns.find((column) => column.name === name && !virtual.includes(name));

export const characterSet = async (db: Database): Promise<string> =>
  (await db.texts("SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'")).join();

function columnOf(table: TableName, row: Row, characters: string): SourceColumn {
  const [name, declared] = [String(row.column_name), declaredOf(row)];
  const shown = `Column ${displayName(name)} of ${displayTable(table)}`;
  if (row.hidden_column === "YES") {
    throw new UserError(`${shown} is invisible, so a hybrid view could not hold it`, "Make it VISIBLE, or drop it");
  }
  const oracleType = parseOracleType(declared);
  if (!oracleType) {
    throw new UserError(
      `${shown} is of type ${declared}, which cannot be offloaded`,
      "Convert it, as to a CLOB or BLOB",
    );
  }
  const stored = storedType(oracleType, characters);
  const collate = row.collation && row.collation !== "USING_NLS_COMP" ? row.collation : undefined;
  const linguistic = stored.kind === "text" && collate !== undefined && collate !== "BINARY";
  return {
    name,
    declared,
    ...(collate && { collate }),
    type: linguistic
      ? { ...stored, collation: { deterministic: false, byteOrder: false, caseMapping: "other" } }
      : stored,
    nullable: row.nullable === "Y",
    unsized: oracleType.family === "number" && oracleType.size === undefined,
  };
}

export async function describeTable(db: Database, name: TableName): Promise<Table> {
  const [table] = await db.rows(
    `SELECT partitioned, iot_type, temporary, external, num_rows,
       (SELECT COUNT(*) FROM dba_mviews WHERE owner = :owner AND mview_name = :name) AS mviews
     FROM dba_tables WHERE ${OF_TABLE}`,
    named(name),
  );
  if (!table) throw new UserError(`There is no table ${displayTable(name)}`, "Check its name");
  if (table.temporary === "Y" || table.external === "YES" || table.mviews !== "0") {
    throw new UserError(
      `${displayTable(name)} is temporary, external or a materialized view`,
      "Name an ordinary table",
    );
  }
  // The pattern leaves out columns that were SET UNUSED, which stay in the dictionary under such names.
  const rows = await db.rows(
    `SELECT column_name, ${TYPE_COLUMNS}, nullable, collation, hidden_column, virtual_column FROM dba_tab_cols
     WHERE ${OF_TABLE} AND user_generated = 'YES' AND NOT REGEXP_LIKE(column_name, '^SYS_C[0-9]+_[0-9:]+[$]$')
     ORDER BY column_id`,
    named(name),
  );
  if (rows.length > MOST_COLUMNS) {
    throw new UserError(`${displayTable(name)} has over ${MOST_COLUMNS} columns`, "Leave it where it is");
  }
  const characters = await characterSet(db);
  return {
    db,
    name,
    sql: quoteTable(name),
    columns: rows.map((row) => columnOf(name, row, characters)),
    virtual: rows.filter((row) => row.virtual_column === "YES").map((row) => String(row.column_name)),
    partitioned: table.partitioned === "YES",
    indexOrganized: Boolean(table.iot_type),
    estimatedRows: Number(table.num_rows),
  };
}
