// Takes a rewritten statement's fragments through the preprocessor, within the statement's own transaction.
import type pg from "pg";
import { outputField } from "../../rewrite/backend-tree.ts";
import { castColumns, type Fragment } from "../../rewrite/emit/channels.ts";
import { quotePostgresText } from "../../rewrite/quote.ts";
import type { Route } from "../endpoints/gateway/rewriting/plan-rewrite.ts";
import { MOST_LOCATION_BYTES } from "../endpoints/preprocessor/client/frames.ts";
import type { Engine } from "../engine/engine.ts";
import { type FragmentShape, shapeOf, type WrittenFragment } from "../engine/fragment-rows.ts";
import { READER } from "../rdbms/postgres/gateway/shared-objects.ts";
import { readCommand, sharedPrelude } from "../rdbms/postgres/hybrid/parallel-files.ts";
import {
  type BucketColumn,
  bucketFields,
  bucketRows,
  setRowCounts,
  unionOf,
} from "../rdbms/postgres/hybrid/parallel-sql.ts";
import { declare } from "../rdbms/postgres/session/declare.ts";
import type { FragmentFile } from "../requests/location.ts";
import type { Scratch } from "./scratch.ts";
import type { Preprocessor } from "./user-session.ts";

/** A result this small is kept once it is read, so that no nested loop starts its programs again. */
const MOST_KEPT_ROWS = 100_000;
/** For a location file's other keys. */
const SPARE_BYTES = 64 * 1024;

export class OversizedRequest extends Error {
  constructor() {
    super(`a location file would be over ${MOST_LOCATION_BYTES >> 20} MB`);
  }
}

/** Values travel in the types that the backend gives them. A stored join's decimals may be of another size. */
const columnsOf = ({ types }: FragmentShape): BucketColumn[] =>
  types.map((type, index) => {
    const declared = type.kind === "decimal" ? "numeric" : declare(type);
    return { name: outputField(index), type, declared, cast: false, collation: "" };
  });

export class PreprocessorRoute implements Route {
  /** The rewriter would let a statement run as written after an error, which is not what was asked for. */
  failure: unknown;
  private opened = 0;

  constructor(
    private readonly engine: Engine,
    private readonly client: pg.Client,
    private readonly scratch: Scratch,
    private readonly preprocessor: Preprocessor,
  ) {}

  async open(fragment: Fragment): Promise<string> {
    try {
      const rows = await this.rowsOf(fragment);
      return fragment.estimatedRows <= MOST_KEPT_ROWS ? `WITH kept AS MATERIALIZED (${rows}) SELECT * FROM kept` : rows;
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }

  private async rowsOf(fragment: Fragment): Promise<string> {
    const name = `tierline_request_${++this.opened}`;
    const written = await this.write(name, fragment.request);
    if (!written) return `SELECT ${castColumns(fragment.types, () => "NULL")} WHERE false`;
    const shape = await shapeOf(this.engine, written);
    const columns = columnsOf(shape);
    const buckets = shape.divisible ? this.preprocessor.buckets : 1;
    const runLengths = shape.runsPay;
    const prelude = await sharedPrelude(this.engine.settings, columns.length + (runLengths ? 1 : 0));
    const tables: string[] = [];
    for (let bucket = 0; bucket < buckets; bucket++) {
      const keys: Omit<FragmentFile, "fragment"> = {
        bucket,
        buckets,
        columns: columns.map((column) => column.name),
        format: "file_fdw",
        runLengths,
      };
      const location = await this.scratch.writeJson(
        `${this.opened}-${bucket}.json`,
        `SELECT to_jsonb(kept) || ${quotePostgresText(JSON.stringify(keys))} FROM pg_temp.${name} kept`,
      );
      const command = readCommand(this.preprocessor.wrapper, prelude, location);
      tables.push(await this.scratch.createTable(bucketFields(columns, runLengths).join(", "), command, "binary"));
    }
    await setRowCounts(this.client, tables, fragment.estimatedRows, runLengths);
    // The planner takes a program for cheap, and would read the buckets one after another.
    if (buckets > 1) await this.client.query("SET LOCAL parallel_setup_cost = 0; SET LOCAL parallel_tuple_cost = 0");
    const branches = tables.map((table) => bucketRows(columns, runLengths, table));
    // The casts stand above the buckets, as no parallel worker may check a domain.
    return `SELECT ${castColumns(fragment.types)} FROM (${unionOf(columns, branches)}) buckets`;
  }

  /** The request stays in a table, from which its files are written, so that no statement's text holds its values. */
  private async write(table: string, sql: string): Promise<WrittenFragment | undefined> {
    await this.client.query(`
      CREATE TEMPORARY TABLE ${table} ON COMMIT DROP AS
      SELECT jsonb_build_object('request', request, 'reader', ${READER}) AS fragment
      FROM (SELECT * FROM (${sql}) asked OFFSET 0) once WHERE request IS NOT NULL`);
    // A request that measured itself too large is empty.
    const { rows } = await this.client.query<{ json: string | null }>(
      `SELECT CASE WHEN fragment->>'request' <> '' AND octet_length(fragment::text) <= ${MOST_LOCATION_BYTES - SPARE_BYTES}
                   THEN fragment END AS json
       FROM pg_temp.${table}`,
    );
    const [row] = rows;
    if (row?.json === null) throw new OversizedRequest();
    return row && (JSON.parse(row.json) as WrittenFragment);
  }
}
