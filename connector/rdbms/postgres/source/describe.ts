import { displayName, displayTable, quoteTable } from "../../../../rewrite/quote.ts";
import * as types from "../../../../rewrite/types.ts";
import { UserError } from "../../../errors.ts";
import type { SourceColumn } from "../../source.ts";
import type { Database } from "../session/database.ts";
import type { Owner } from "../session/names.ts";
import { type Form, readForms } from "../types/forms.ts";
import { probeCollation } from "./collation.ts";
import { checkOffloadable } from "./offloadable.ts";

interface PostgresColumn extends SourceColumn {
  /** The type under any domains, without a length. */
  readonly base: string;
  readonly generated: boolean;
  readonly form: Form;
}

/** A relation's name as SQL, and the session in which to work on it. */
export interface Relation {
  readonly db: Database;
  readonly sql: string;
}

/** A source table, and the session that it is worked on in. */
export interface Table extends Owner, Relation {
  readonly columns: readonly PostgresColumn[];
}

export const PLAIN_TYPES = new Map<string, types.SqlType>([
  ["boolean", types.BOOLEAN],
  ["smallint", types.SMALLINT],
  ["integer", types.INTEGER],
  ["bigint", types.BIGINT],
  ["real", types.REAL],
  ["double precision", types.DOUBLE],
  ["date", types.DATE],
  ["time without time zone", types.TIME],
  ["timestamp without time zone", types.TIMESTAMP],
  ["timestamp with time zone", types.TIMESTAMPTZ],
  ["uuid", types.UUID],
  ["bytea", types.BYTES],
]);

export function sizedDecimal(declared: string): types.SqlType | undefined {
  const [, precision, scale] = (/^numeric\((\d+),(\d+)\)$/.exec(declared) ?? []).map(Number);
  if (precision === undefined || scale === undefined) return undefined;
  return precision <= types.MAX_DECIMAL_DIGITS && scale <= precision
    ? { kind: "decimal", precision, scale }
    : undefined;
}

type ColumnRow = Omit<PostgresColumn, "type" | "unsized" | "collate" | "form"> & {
  sized: string;
  collation: string;
  ownCollation: boolean;
};

async function readColumns(db: Database, table: string): Promise<PostgresColumn[]> {
  const rows = await db.select<ColumnRow>(
    `SELECT attname AS name, format_type(atttypid, atttypmod) AS declared, NOT attnotnull AS nullable,
            attgenerated <> '' AS generated, format_type(base.type, -1) AS base, format_type(base.type, base.modifier) AS sized,
            attcollation::regcollation AS collation,
            attcollation <> own.typcollation OR attcollation NOT IN (0, 100) AS "ownCollation"
     FROM pg_attribute JOIN pg_type own ON own.oid = atttypid, LATERAL (
       WITH RECURSIVE under (type, modifier, depth) AS (
         SELECT atttypid, atttypmod, 0
         UNION ALL SELECT typbasetype, typtypmod, depth + 1 FROM under JOIN pg_type ON oid = type AND typtype = 'd')
       SELECT * FROM under ORDER BY depth DESC LIMIT 1) base
     WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
    [table],
  );
  const forms = await readForms(db, table);
  const probed = new Map<string, types.Collation>();
  const columns: PostgresColumn[] = [];
  for (const { sized, collation: name, ownCollation, ...row } of rows) {
    let type = PLAIN_TYPES.get(row.base) ?? sizedDecimal(sized);
    // A CHAR without a length holds equal values with unequal padding, so it is stored verbatim.
    if (["text", "character varying", "bpchar"].includes(row.base) && sized !== "bpchar") {
      const collation = probed.get(name) ?? (await probeCollation(db, name));
      probed.set(name, collation);
      type = { kind: "text", collation, ...(row.base === "bpchar" && { padded: true }) };
    }
    const unsized = !type && row.base === "numeric";
    type ??= unsized ? { kind: "decimal", precision: 1, scale: 0 } : types.VERBATIM;
    const form = forms.find((column) => column.name === row.name)?.form;
    if (!form) throw new UserError(`The columns of ${table} have just changed`, "Run the command again");
    columns.push({ ...row, ...(ownCollation && { collate: name }), type, unsized, form });
  }
  return columns;
}

export async function describeTable(db: Database, owner: Owner): Promise<Table> {
  await checkOffloadable(db, owner);
  const sql = quoteTable(owner.table);
  return { ...owner, db, sql, columns: await readColumns(db, sql) };
}

export function columnOf({ columns, table }: Table, name: string): PostgresColumn {
  const column = columns.find((candidate) => candidate.name === name);
  if (column) return column;
  throw new UserError(`${displayTable(table)} has no column ${displayName(name)}`, "Check its name");
}
