import type pg from "pg";
import { quotePostgresText, quoteShell } from "../../rewrite/quote.ts";
import { newId } from "../catalog/data-folder.ts";
import { TOOLS_PATH } from "../rdbms/postgres/hybrid/parallel-files.ts";
import { SCHEMA } from "../rdbms/postgres/session/names.ts";

/**
 * A script that makes a folder, prints its name until the reader leaves, and then removes it. The reader is a cursor,
 * so the folder goes when the transaction ends, however it ends.
 */
const KEEPER = `${TOOLS_PATH}; trap '' HUP INT QUIT TERM
  [ -w "$TMPDIR" ] || TMPDIR=/tmp
  folder=$(mktemp -d "$TMPDIR/tierline-query.XXXXXX") && { yes "$folder"; rm -r "$folder"; }`;

/** COPY options that write a text unchanged, provided that it has no control characters. */
const VERBATIM = String.raw`FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02', ENCODING 'UTF8'`;

/**
 * Foreign tables and files that last for one transaction. The tables are not temporary ones, which parallel workers
 * cannot read, but no other session sees them, as they are dropped before the commit. The database writes the files
 * itself, so they are its OS user's alone.
 */
export class Scratch {
  private readonly tables: string[] = [];
  private folder: string | undefined;

  constructor(private readonly client: pg.Client) {}

  async createTable(columns: string, program: string, format: "text" | "binary"): Promise<string> {
    const table = `${SCHEMA}.query_${newId()}`;
    await this.client.query(`
      CREATE FOREIGN TABLE ${table} (${columns}) SERVER tierline_program
      OPTIONS (program ${quotePostgresText(program)}, format '${format}')`);
    this.tables.push(table);
    return table;
  }

  /** Writes the one value that a query gives, and returns the file's path. */
  async writeJson(name: string, query: string): Promise<string> {
    this.folder ??= await this.makeFolder();
    const path = `${this.folder}/${name}`;
    const write = `${TOOLS_PATH}; umask 077; cat > ${quoteShell(path)}`;
    await this.client.query(`COPY (${query}) TO PROGRAM ${quotePostgresText(write)} (${VERBATIM})`);
    return path;
  }

  async remove(): Promise<void> {
    if (this.tables.length > 0) await this.client.query(`CLOSE ALL; DROP FOREIGN TABLE ${this.tables.join(", ")}`);
  }

  private async makeFolder(): Promise<string> {
    await this.client.query(
      `DECLARE keeper NO SCROLL CURSOR FOR TABLE ${await this.createTable("path text", KEEPER, "text")}`,
    );
    const [row] = (await this.client.query<{ path: string }>("FETCH keeper")).rows;
    if (!row) throw new Error("The database's OS user cannot make a temporary folder");
    return row.path;
  }
}
