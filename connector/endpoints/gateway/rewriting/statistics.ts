// PostgreSQL's own statistics of the tables that a statement reads, as the caller may see them.
import { LRUCache } from "lru-cache";
import { parseArray } from "../../../../rewrite/postgres/value-text.ts";
import type { Indexes } from "../../../rdbms/postgres/hybrid/heap-views.ts";
import type { CallerSession } from "../rewriter.ts";
import type { RelationMeaning } from "./meanings.ts";

/** Its columns' numbers, with 0 for an expression, and how many of them are its key. */
type Index = readonly [numbers: readonly number[], keyLength: number, coversAllRows: boolean, isAlwaysUnique: boolean];

interface Size {
  readonly oid: string;
  readonly rows: number;
  readonly bytes: number;
  readonly toastBytes: number;
  readonly reclaimed: number | null;
  readonly indexes: readonly Index[];
  /** The columns' names, by their numbers. */
  readonly names: Readonly<Record<number, string>> | null;
  /** The names of the columns whose types are enums. */
  readonly enums: readonly string[];
  /** It differs for each role, and changes when the table is analysed at another size. */
  readonly analysis: string;
}

interface ColumnStatistics {
  /** As `n_distinct`: a negative number is a share of the rows. */
  readonly distinct: number;
  readonly width: number;
  /** The histogram of a narrow column that the statement names. */
  readonly quantiles?: readonly string[] | undefined;
}

type Columns = ReadonlyMap<string, ColumnStatistics>;

export interface Statistics extends Omit<Size, "indexes" | "names"> {
  readonly indexes: Indexes;
  /** By name. It is empty until the table has been analysed. */
  readonly columns: Columns;
}

/**
 * Rows are scaled to the table's present size, as the planner scales them; one never analysed is taken to be dense.
 * The OFFSET keeps PostgreSQL from measuring, and so locking, tables other than these.
 */
const SIZES = `
  SELECT json_build_object(
    'oid', c.oid, 'rows', coalesce(rows, 0), 'bytes', coalesce(bytes, 0), 'toastBytes', coalesce(toast, 0),
    'reclaimed', (SELECT reclaimed_rows FROM tierline.hybrid_tables WHERE id = ($2::text[])[array_position($1::oid[], c.oid)]),
    'indexes', ARRAY(SELECT json_build_array(indkey::int2[], indnkeyatts, indisvalid AND indpred IS NULL, indisunique AND indimmediate)
      FROM pg_index WHERE indrelid = c.oid),
    'names', (SELECT json_object_agg(attnum, attname) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0),
    'enums', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND atttypid >= 16384 AND (SELECT typtype FROM pg_type WHERE oid = atttypid) = 'e'),
    'analysis', json_build_array(current_database(), current_user, c.oid, relfilenode, reltuples, relpages)::text)
  FROM pg_class c, LATERAL (
    SELECT sum(size) AS bytes, sum(toast) AS toast,
           sum(CASE WHEN relpages > 0 AND reltuples >= 0 THEN reltuples / relpages * size / 8192 ELSE size / 40 END) AS rows
    FROM (SELECT relpages, reltuples, pg_relation_size(oid) AS size, pg_relation_size(nullif(reltoastrelid, 0)) AS toast
          FROM pg_class WHERE oid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid))
                                               || ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid))
          OFFSET 0) leaves) sizes
  WHERE c.oid = ANY ($1::oid[])`;

const COLUMNS = `
  SELECT c.oid, attname, n_distinct, avg_width, CASE WHEN avg_width <= 8 THEN histogram_bounds::text END
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
    LATERAL (SELECT * FROM pg_stats WHERE schemaname = nspname AND tablename = relname OFFSET 0) analysed
  WHERE c.oid = ANY ($1::oid[])`;

/** Reading pg_stats takes as long as the rest of planning. Stale figures can only cost time, and soon expire. */
const analyses = new LRUCache<string, Columns>({
  maxSize: 20_000,
  sizeCalculation: ({ size }) => size + 1,
  ttl: 300_000,
});

export const forgetStatistics = (): void => analyses.clear();

const arrayOf = (items: readonly (string | undefined)[]) => `{${items.map((item) => item ?? "NULL")}}`;

async function readColumns(session: CallerSession, oids: readonly string[]): Promise<Map<string, Columns>> {
  const rows = oids.length > 0 ? await session.query(COLUMNS, [arrayOf(oids)]) : undefined;
  const tables = new Map(rows && oids.map((oid) => [oid, new Map<string, ColumnStatistics>()]));
  for (const [oid, name, distinct, width, histogram] of rows ?? []) {
    const quantiles = histogram ? parseArray(histogram).map(String) : undefined;
    tables.get(oid ?? "")?.set(name ?? "", { distinct: Number(distinct), width: Number(width), quantiles });
  }
  return tables;
}

/** A histogram is slow to copy to a planning thread, so only those of the columns that the text names go there. */
const namedIn = (text: string, columns: Columns = new Map()): Columns =>
  new Map(
    [...columns].map(([name, one]) => [
      name,
      text.includes(name.toLowerCase()) ? one : { ...one, quantiles: undefined },
    ]),
  );

function indexesOf({ indexes, names }: Size): Indexes {
  const named = (numbers: readonly number[]) => numbers.flatMap((number) => names?.[number] ?? []);
  const whole = indexes.filter(([, , coversAllRows]) => coversAllRows);
  const keys = whole.flatMap(([numbers, length, , isUnique]) => (isUnique ? [numbers.slice(0, length)] : []));
  return {
    leaders: whole.flatMap(([numbers]) => named(numbers.slice(0, 1))),
    columns: indexes.flatMap(([numbers]) => named(numbers)),
    uniqueKeys: keys.filter((key) => !key.includes(0)).map(named),
  };
}

/** Gives those of each relation, or of its source table. `tableIds` are the hybrid views' ids, and `text` is in lower case. */
export async function readStatistics(
  session: CallerSession,
  relations: readonly RelationMeaning[],
  tableIds: readonly (string | undefined)[],
  text: string,
): Promise<(Statistics | undefined)[]> {
  const oids = relations.map(({ oid, hybrid }) => hybrid?.source?.oid ?? oid);
  const rows = (await session.query(SIZES, [arrayOf(oids), arrayOf(tableIds)])) ?? [];
  const sizes = rows.map(([json]) => JSON.parse(json ?? "") as Size);
  const tables = relations.map(({ columns }, index) => {
    const size = sizes.find(({ oid }) => oid === oids[index]);
    const key = `${size?.analysis}${JSON.stringify(columns)}`;
    return size && { size, key, known: analyses.get(key) };
  });
  const read = await readColumns(
    session,
    tables.flatMap((table) => (table && !table.known ? table.size.oid : [])),
  );
  return tables.map((table) => {
    if (!table) return undefined;
    const fresh = read.get(table.size.oid);
    if (fresh) analyses.set(table.key, fresh);
    return { ...table.size, indexes: indexesOf(table.size), columns: namedIn(text, fresh ?? table.known) };
  });
}
