// DuckDB skips row groups, and folds whole conditions, by the statistics in a Parquet file's footer. Writers have got
// those wrong in many ways, such as by ordering decimals, text and unsigned integers as signed bytes. So a column's
// statistics are hidden from DuckDB unless they have been compared with its values.
import { quoteName } from "../../../rewrite/quote.ts";
import type { Database } from "../duckdb/database.ts";
import { literalPath, readParquet } from "../duckdb/relation.ts";
import { ROW_NUMBER } from "../duckdb/stored-types.ts";

/** The same value, of which DuckDB knows no statistics and probes no bloom filter. */
export const withoutStatistics = (column: string): string => `TRY(${column})`;

/**
 * Floats are left out because their statistics omit NaN and DuckDB probes bloom filters wrongly for -0.0. It also
 * probes them wrongly for bytes.
 */
const CHECKABLE = /^(BOOLEAN|U?(TINY|SMALL|BIG)INT|U?INTEGER|DECIMAL\(\d+,\d+\)|DATE|TIME[\w ]*|UUID|VARCHAR)$/;

/** DuckDB holds a page of each column that it reads, so a wide file is measured in parts. */
const COLUMNS_PER_SCAN = 32;

type Texts = readonly (string | null | undefined)[];

/** SQL for the first row of the row group that a row is in, as a binary search among all groups' first rows. */
function rowGroupOfRow(firstRows: readonly bigint[]): string {
  const half = Math.floor(firstRows.length / 2);
  if (half === 0) return `${firstRows[0]}::BIGINT`;
  const [earlier, later] = [firstRows.slice(0, half), firstRows.slice(half)];
  return `if(${ROW_NUMBER} < ${later[0]}, ${rowGroupOfRow(earlier)}, ${rowGroupOfRow(later)})`;
}

/** Whether a claimed bound is the true one. One of text may instead lie further out, as it does when it is shortened. */
function isSound(claimed: Texts[number], actual: Texts[number], outward: -1 | 1, mayBeLoose: boolean): boolean {
  if (typeof claimed !== "string" || typeof actual !== "string" || claimed === actual) return true;
  return mayBeLoose && Buffer.compare(Buffer.from(claimed), Buffer.from(actual)) === outward;
}

/** Whether one column's statistics in one row group, in both their old and their new fields, are those of its values. */
function agrees(claims: Texts, [min, max, nulls]: Texts, isText: boolean): boolean {
  const [oldMin, newMin, minIsExact, oldMax, newMax, maxIsExact, claimedNulls] = claims;
  return (
    [oldMin, newMin].every((claimed) => isSound(claimed, min, -1, isText && minIsExact !== "true")) &&
    [oldMax, newMax].every((claimed) => isSound(claimed, max, 1, isText && maxIsExact !== "true")) &&
    (claimedNulls ?? nulls) === nulls
  );
}

/** The first row of each row group that holds any, and the statistics by column and row group. */
async function readFooter(database: Database, path: string) {
  const rows = await database.rows(`
    SELECT path_in_schema, row_group_id::VARCHAR, row_group_num_rows::VARCHAR, stats_min, stats_min_value,
      min_is_exact::VARCHAR, stats_max, stats_max_value, max_is_exact::VARCHAR, stats_null_count::VARCHAR
    FROM parquet_metadata(${literalPath(path)}) AS chunk WHERE row_group_num_rows > 0 ORDER BY chunk.row_group_id`);
  const firstRows = new Map<Texts[number], bigint>();
  const claims = new Map<string, Texts[]>();
  let nextRow = 0n;
  for (const [name, id, count, ...statistics] of rows) {
    if (!firstRows.has(id)) {
      firstRows.set(id, nextRow);
      nextRow += BigInt(count ?? 0);
    }
    const ofColumn = claims.get(name ?? "") ?? [];
    claims.set(name ?? "", ofColumn);
    ofColumn.push(statistics);
  }
  return { groups: [...firstRows.values()], claims };
}

/** The names of the columns whose statistics are right in every row group. `natives` has each one's DuckDB type. */
export async function columnsWithTrueStatistics(
  database: Database,
  path: string,
  natives: ReadonlyMap<string, string>,
): Promise<Set<string>> {
  const { groups, claims } = await readFooter(database, path);
  const checkable = [...natives].filter(
    ([name, native]) => CHECKABLE.test(native) && claims.get(name)?.length === groups.length,
  );
  const trusted = new Set<string>();
  for (let first = 0; first < checkable.length; first += COLUMNS_PER_SCAN) {
    const columns = checkable.slice(first, first + COLUMNS_PER_SCAN);
    const measures = columns.map(([name]) => {
      const value = withoutStatistics(quoteName(name));
      return `min(${value})::VARCHAR, max(${value})::VARCHAR, (count(*) - count(${value}))::VARCHAR`;
    });
    const group = rowGroupOfRow(groups);
    const measured = await database.rows(
      `SELECT ${measures} FROM ${readParquet([path])} GROUP BY ${group} ORDER BY ${group}`,
    );
    for (const [index, [name, native]] of columns.entries()) {
      const actual = (at: number) => measured[at]?.slice(index * 3, index * 3 + 3) ?? [];
      if (claims.get(name)?.every((claimed, at) => agrees(claimed, actual(at), native === "VARCHAR")))
        trusted.add(name);
    }
  }
  return trusted;
}
