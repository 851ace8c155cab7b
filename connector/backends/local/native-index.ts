// An index of a native copy is a DuckDB database of its own, with one table: the hash of each term in a column beside the
// number of its row, in the order of the hashes. It only narrows a scan, whose own conditions still test each row.
// DuckDB's own indexes serve no searches, double a copy's size, and fetch a few hundred rows more slowly than a scan does.
import type { Lookup } from "../../../rewrite/cold/lookups.ts";
import { WORD_SEPARATORS } from "../../../rewrite/expressions/text.ts";
import { DUCKDB } from "../../../rewrite/print/duckdb.ts";
import { quoteName, quoteText } from "../../../rewrite/quote.ts";
import type { SqlType } from "../../../rewrite/types.ts";
import type { Scan } from "../backend.ts";
import type { Database } from "../duckdb/database.ts";
import { nameInFile } from "../duckdb/stored-types.ts";
import type { FileGroup } from "./file-groups.ts";
import { POSITION, storedIn } from "./native-format.ts";

/** A term that is in over this share of the rows is not worth looking up, so it has one entry, with this row number. */
const COMMON_SHARE = 1 / 100;
const COMMON = -1;
const FEWEST_COMMON_ROWS = 20;
/** The common terms are found among about this many rows. */
const SAMPLE_ROWS = 20_000;
/** A lookup reads a whole row group of the index. */
const ROW_GROUP_ENTRIES = 16_384;
const BYTES_PER_ENTRY = 6;
/** With fewer columns, a scan gains nothing from finding its rows first. */
const FEWEST_LATE_COLUMNS = 4;

/** How long a scan takes to test a value, beside the time to search a document. The quicker, the more rows an index needs to pay. */
const TEST_TIMES: Partial<Record<SqlType["kind"], number>> = {
  integer: 1 / 40,
  decimal: 1 / 40,
  uuid: 1 / 12,
  text: 1 / 3,
};

/** Each term is in another row group of the index, and its rows anywhere in the copy. So many double the cost of a lookup. */
const COSTLY_TERMS = 64;

export interface NativeIndex {
  /** Its name in the cache, and once attached. It starts with its copy's. */
  readonly key: string;
  readonly group: FileGroup;
  readonly lookup: Lookup;
  readonly type: SqlType;
  readonly estimatedBytes: number;
  /** The time that it saves for each row of a scan, beside what a lookup takes. */
  readonly gain: number;
}

/** The index that would serve each of the scan's lookups in this group. */
export function indexesFor(group: FileGroup, { lookups = [], columns }: Scan): NativeIndex[] {
  // A column of this name hides the rows' numbers.
  if (group.columns.some(({ field }) => field === "rowid")) return [];
  return lookups.flatMap((lookup) => {
    const { field, form } = lookup;
    const [type, read] = [group.columns, columns].map((some) => some.find((one) => one.field === field)?.type);
    // Changed rows may have widened the column, and its values then compare as the wider type's.
    if (!type || !read || DUCKDB.typeName(type) !== DUCKDB.typeName(read)) return [];
    const estimatedBytes = form === "words" ? group.estimatedBytes : group.rows * BYTES_PER_ENTRY;
    const key = `${group.key}.${field}.${form}`;
    const gain = (TEST_TIMES[type.kind] ?? 1) / (1 + (lookup.terms.length - 1) / COSTLY_TERMS);
    return { key, group, lookup, type, estimatedBytes, gain };
  });
}

const hashOf = (term: string): string => `(hash(${term}) >> 32)::UINTEGER`;

function termsOf({ field, form }: Lookup): string {
  const value = nameInFile(field);
  if (form !== "words") return form === "value" ? value : `${form}(${value})`;
  const spaced = [...WORD_SEPARATORS].reduce((text, mark) => `replace(${text}, ${quoteText(mark)}, ' ')`, value);
  return `unnest(string_split(${spaced}, ' '))`;
}

export async function writeNativeIndex(
  database: Database,
  { group, lookup }: NativeIndex,
  copyPath: string,
  path: string,
): Promise<void> {
  const step = Math.ceil(group.rows / SAMPLE_ROWS);
  const entries = (among: string) => `SELECT ${hashOf("term")} AS hash, number
    FROM (SELECT ${termsOf(lookup)} AS term, rowid::INTEGER AS number FROM copy.stored WHERE ${among}) WHERE term IS NOT NULL`;
  await database.rows(`SET GLOBAL preserve_insertion_order = true;
    ATTACH ${quoteText(copyPath)} AS copy (TYPE duckdb, READ_ONLY);
    ATTACH ${quoteText(path)} AS made (TYPE duckdb, STORAGE_VERSION 'latest', ROW_GROUP_SIZE ${ROW_GROUP_ENTRIES});
    CREATE TABLE common AS SELECT hash FROM (${entries(`hash(rowid) % ${step} = 0`)})
      GROUP BY hash HAVING count(*) > ${Math.max((group.rows / step) * COMMON_SHARE, FEWEST_COMMON_ROWS)};
    CREATE TABLE made.entries AS
      FROM (${entries("true")}) ANTI JOIN common USING (hash) UNION ALL SELECT hash, ${COMMON} FROM common ORDER BY hash, number;
    CHECKPOINT made; DETACH made`);
}

function soughtTerms({ lookup, type }: NativeIndex): string[] {
  const typed = (term: string) => `TRY_CAST(${DUCKDB.literal(type, term)} AS ${DUCKDB.typeName(type)})`;
  return lookup.terms.map(lookup.form === "words" ? quoteText : typed);
}

const rowsWhere = (group: FileGroup, condition: string): string => `(FROM ${storedIn(group)} WHERE ${condition})`;

/** The OFFSET keeps the query's own conditions out of the scan, where DuckDB might test them first, on every row. */
const rowsNumbered = (group: FileGroup, select: string): string => rowsWhere(group, `rowid IN (${select}) OFFSET 0`);

/**
 * DuckDB reads all of a scan's columns before it tests a list. So where there is no index, the rows in the files at these
 * positions are first found by the list's column alone.
 */
export function findByColumn(index: NativeIndex, positions: readonly number[], { columns }: Scan): string | undefined {
  const { group, lookup } = index;
  if (lookup.form === "words" || lookup.terms.length === 1 || columns.length < FEWEST_LATE_COLUMNS) return undefined;
  const inFiles = `${POSITION} BETWEEN ${Math.min(...positions)} AND ${Math.max(...positions)}`;
  const isListed = `${termsOf(lookup)} IN (${soughtTerms(index).join(", ")})`;
  return rowsNumbered(group, `SELECT rowid FROM ${storedIn(group)} WHERE ${inFiles} AND ${isListed}`);
}

/** A subquery of the copy's rows that has all that the lookup wants, or undefined if those are too many. */
export async function findByIndex(database: Database, index: NativeIndex): Promise<string | undefined> {
  const { key, group, lookup } = index;
  const [table, hashes] = [`${quoteName(key)}.entries`, soughtTerms(index).map(hashOf).join(", ")];
  const answers = await database.rows(`
    SELECT concat_ws(' ', hash, count(*), min(number), max(number), list_unique([${hashes}]))
    FROM ${table} WHERE hash IN (${hashes}) GROUP BY hash`);
  const found = answers.map(([text]) => {
    const [hash = 0, rows = 0, first = 0, last = 0, sought = 0] = (text ?? "").split(" ").map(Number);
    return { hash, rows: first === COMMON ? Infinity : rows, first, last, sought };
  });
  const [rarest] = found.sort((a, b) => (a.rows < b.rows ? -1 : 1));
  if (!rarest || (!lookup.isEnough && found.length < rarest.sought)) return rowsWhere(group, "false");
  const used = lookup.isEnough ? found : [rarest];
  if (used.some(({ rows }) => rows === Infinity)) return undefined;
  const [first, last] = [Math.min(...used.map((one) => one.first)), Math.max(...used.map((one) => one.last))];
  return last - first < ROW_GROUP_ENTRIES
    ? rowsWhere(group, `rowid BETWEEN ${first} AND ${last}`)
    : rowsNumbered(group, `SELECT number FROM ${table} WHERE hash IN (${used.map(({ hash }) => hash).join(", ")})`);
}
