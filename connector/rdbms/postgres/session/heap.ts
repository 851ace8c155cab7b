// After a cutover, a table's own name belongs to a view, and the rows that PostgreSQL still holds lie in `<table>_hot`.
import { quoteTable } from "../../../../rewrite/quote.ts";
import type { TableName } from "../../../../rewrite/types.ts";
import type { Manifest } from "../../../catalog/manifest.ts";
import { cutName } from "../../names.ts";
import type { Database } from "./database.ts";
import { MAX_NAME_BYTES } from "./names.ts";

const SUFFIX = "_hot";

/** The name that a cutover gives the table. */
export const hotName = ({ schema, name }: TableName): TableName => ({
  schema,
  name: cutName(name, MAX_NAME_BYTES - SUFFIX.length) + SUFFIX,
});

export const isCutOver = (db: Database, table: TableName): Promise<boolean> =>
  db.remember(`cut over ${quoteTable(table)}`, () => readCutOver(db, table));

async function readCutOver(db: Database, table: TableName): Promise<boolean> {
  const hot = quoteTable(hotName(table));
  if (!(await db.holds("to_regclass($1) IS NOT NULL AND to_regnamespace('tierline') IS NOT NULL", [hot]))) return false;
  return db.holds(
    "EXISTS (SELECT FROM tierline.tables WHERE schema_name = $1 AND table_name = $2 AND source = $3::regclass)",
    [table.schema, table.name, hot],
  );
}

/** The present name, as SQL, of the relation that holds the table's rows in PostgreSQL. */
export const heapOf = async (db: Database, table: TableName): Promise<string> =>
  quoteTable((await isCutOver(db, table)) ? hotName(table) : table);

/** How the views of a writable table find its changed rows in the heap. */
export interface ChangedRows {
  /** The column whose values grow, if rows beyond its copied range go unmarked. */
  readonly growing: string | undefined;
  /** SQL that is true of those rows, in the reader's snapshot. */
  readonly isNew: string;
  /** Whether an index finds a row by the first column of its identity. */
  readonly isIndexed: boolean;
}

/** How the views of a table with row-level security apply its policies. */
export interface Security {
  /** It is part of the name of each object that was made for this. */
  readonly generation: string;
  /** SQL on these columns that is true of the rows which the reader may see. It must stand within a security barrier. */
  readonly condition: string;
  readonly columns: readonly string[];
  /** Adds that condition to a query of a foreign table, which must end in a condition. */
  overFiles(query: string): string;
  /** Views, in SQL, of just such rows: the heap's, and those that the hybrid view takes from the files. */
  readonly heapView: string;
  readonly filesView: string;
}

/** A version that is being published, with its heap's name as SQL. */
export type Published = Manifest & {
  readonly heap: string;
  readonly changed?: ChangedRows | undefined;
  readonly security?: Security | undefined;
};

export const withHeap = async (db: Database, manifest: Manifest): Promise<Published> => ({
  ...manifest,
  heap: await heapOf(db, manifest.table),
});
