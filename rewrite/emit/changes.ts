// The SQL by which a request gathers a writable table's changes, in the caller's snapshot.
import type { TableFacts } from "../cold/table.ts";
import type { HybridTable, Writable } from "../plan/tables.ts";
import { quoteName, quotePostgresText } from "../quote.ts";
import type { Column } from "../types.ts";
import { MOST_MOVED_BYTES, MOST_MOVED_VALUES } from "./request-size.ts";

/** A query runs through this function so that PostgreSQL plans it only once there are changes. */
export const lazily = (query: string): string => `tierline.exact_text(${quotePostgresText(query)})`;

/** In microseconds, what a changed row costs to fetch and send, and what the fallback pays for a row in the heap and in a file. */
const COST = { changedRow: 4, heapRow: 0.06, fileRow: 1 };
/** This many cost too little to matter. */
const FEW_ROWS = 2000;
/** A remote backend's statements are short. */
const REMOTE_BYTES = 200_000;

export interface ChangeLimits {
  readonly rows: number;
  readonly bytes: number;
}

/** Past these, a request on these tables is quicker to answer in PostgreSQL than to send. */
export function changeLimits(tables: readonly HybridTable[]): ChangeLimits {
  const fallbackCost = tables.reduce((cost, { facts, writable }) => {
    const inFiles = writable?.reclaimedRows ?? facts.rows;
    return cost + inFiles * COST.fileRow + (facts.rows - inFiles) * COST.heapRow;
  }, 0);
  const isRemote = tables.some(({ writable }) => writable?.isRemote);
  return {
    rows: Math.max(Math.round(fallbackCost / COST.changedRow), FEW_ROWS),
    bytes: isRemote ? Math.floor(REMOTE_BYTES / tables.length) : MOST_MOVED_BYTES,
  };
}

const mayBeLong = ({ type, declared }: Column): boolean =>
  ["text", "bytes", "verbatim"].includes(type.kind) || (type.kind === "decimal" && !declared.startsWith("numeric("));

/** A verbatim value is stored as its type's output, except that the output of xml would lose its declaration. */
function storedValue({ name, type, declared }: Column): string {
  const value = quoteName(name);
  if (type.kind !== "verbatim") return value;
  return declared === "xml" ? `${value}::text` : `CASE num_nulls(${value}) WHEN 0 THEN format('%s', ${value}) END`;
}

/** A scalar subquery of `result` over the relation's rows, whose columns are v1, v2 and so on. It is null if they are too many. */
function gathered(relation: string, columns: readonly Column[], most: number, result: string): string {
  const list = columns.map((column, index) => `${storedValue(column)} AS v${index + 1}`).join(", ");
  const rows = `SELECT ${list} FROM ${relation} LIMIT ${most + 1}`;
  const lengths = columns.flatMap((column, index) =>
    mayBeLong(column)
      ? `coalesce(sum(octet_length(v${index + 1}${column.type.kind === "decimal" ? "::text" : ""})), 0)`
      : [],
  );
  if (lengths.length === 0) return `(SELECT ${result} FROM (${rows}) given HAVING count(*) <= ${most})`;
  // The values are measured first, as an array fails at 1 GB.
  return `(WITH given AS MATERIALIZED (${rows}) SELECT (SELECT ${result} FROM given) FROM given
    HAVING count(*) <= ${most} AND ${lengths.join(" + ")} <= ${MOST_MOVED_BYTES})`;
}

const arrayOf = (index: number): string => `coalesce(to_json(array_agg(v${index + 1})::text)::text, 'null')`;

const joined = (items: readonly string[]): string => items.join(" || ',' || ") || "''";

function rowsJson(relation: string, columns: readonly Column[], most: number): string {
  const arrays = columns.map(({ field }, index) => `'"${field}":' || ${arrayOf(index)}`);
  return gathered(relation, columns, most, `'{"rows":' || count(*) || ',"columns":{' || ${joined(arrays)} || '}}'`);
}

function identitiesJson(marks: string, identity: readonly Column[], most: number): string {
  if (identity.length === 0) return "'null'::text";
  const arrays = joined(identity.map((_, index) => arrayOf(index)));
  return gathered(marks, identity, most, `CASE count(*) WHEN 0 THEN 'null' ELSE '[' || ${arrays} || ']' END`);
}

/** No row is fetched where the identities alone are too many. */
const changesQuery = (identities: string, rows: string, bytes: number): string =>
  `SELECT changes FROM (
    SELECT ' {"identities":' || identities || ',"changed":' || ${rows} || '}'
    FROM (SELECT ${identities} OFFSET 0) marked(identities) WHERE identities IS NOT NULL OFFSET 0) written(changes)
    WHERE octet_length(changes) <= ${bytes}`;

const mostRows = ({ identity }: Writable, columns: readonly Column[]): number =>
  Math.floor(MOST_MOVED_VALUES / (columns.length + identity.length + 1));

const listOf = (columns: readonly Column[]): string => columns.map(({ name }) => quoteName(name)).join(", ");

/** The rows that have one of the identities in `marks`, and are not new. */
const markedAmongOlder = ({ kept, identity }: Writable, marks: string): string =>
  `SELECT * FROM ${kept.older} WHERE (${listOf(identity)}) IN (TABLE ${marks})`;

/** What the connector may keep: the changes without the new rows, to which a write leaves no mark. It is null if they are too many. */
export function markedRowsSql(writable: Writable, columns: readonly Column[], bytes: number): string {
  const [{ marks, identity }, most] = [writable, mostRows(writable, columns)];
  const rows = `(${markedAmongOlder(writable, marks)}) marked`;
  return lazily(changesQuery(identitiesJson(marks, identity, most), rowsJson(rows, columns, most), bytes));
}

/** A blank and the key of the changes that the connector keeps, and then any later ones. It is null if it keeps none that serve. */
function beyondKept(writable: Writable, columns: readonly Column[], most: number, bytes: number): string {
  const { kept, identity } = writable;
  const keys = identity.map((_, index) => `k${index + 1}`).join(", ");
  const rows = `(${markedAmongOlder(writable, "later")} UNION ALL TABLE ${kept.newer}) changed`;
  // The LIMIT is the exact count of the later marks. It only tells the planner how few they are.
  const [before, after] = [
    `WITH later (${listOf(identity)}) AS (SELECT DISTINCT ${keys} FROM (SELECT * FROM ${kept.numbered} WHERE NOT number <@ `,
    `) unkept) ${changesQuery(identitiesJson("later", identity, most), rowsJson(rows, columns, most), bytes)}`,
  ].map(quotePostgresText);
  const query = `SELECT ' ' || key || CASE WHEN later IS NULL THEN ''
    ELSE tierline.exact_text(${before} || quote_literal(numbers) || '::int8multirange LIMIT ' || later || ${after}) END FROM ${kept.offer}`;
  // A table has no such function until its hybrid objects are upgraded to format 5.
  return `CASE WHEN pg_catalog.to_regproc(${quotePostgresText(kept.offer)}) IS NOT NULL
    THEN tierline.exact_text(${quotePostgresText(query)} || '(' || pg_catalog.quote_literal(ticket) || ')') END`;
}

/**
 * An expression on the table's cold view: empty if nothing has changed, null if too much has, and else a blank and the
 * changes in JSON. A small table whose marks do not say what has changed is sent whole.
 */
export function changesSql(
  table: Pick<TableFacts, "rows">,
  writable: Writable,
  columns: readonly Column[],
  { rows, bytes }: ChangeLimits,
  mayBuildOnKept = false,
): string {
  const { marks, identity, changed, copied, isRemote } = writable;
  const most = Math.min(rows, mostRows(writable, columns));
  const all = lazily(changesQuery(identitiesJson(marks, identity, most), rowsJson(changed, columns, most), bytes));
  // The text of a verbatim value can change with no write to its row, as when an enum's label is renamed.
  const mayAsk = mayBuildOnKept && !isRemote && columns.every(({ type }) => type.kind !== "verbatim");
  const marked = mayAsk ? `COALESCE(${beyondKept(writable, columns, most, bytes)}, ${all})` : all;
  // Only the view of changed rows gives exactly the text that is stored for a value with xml inside it.
  const mayHoldXml = ({ type, declared }: Column) => type.kind === "verbatim" && /\.|^xml\[/.test(declared);
  const whole =
    table.rows <= most && !columns.some(mayHoldXml)
      ? lazily(changesQuery("'[]'::text", rowsJson(copied, columns, most), bytes))
      : "NULL";
  return `CASE WHEN NOT changed THEN '' WHEN swamped THEN ${whole} ELSE ${marked} END`;
}
