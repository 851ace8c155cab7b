import { LRUCache } from "lru-cache";
import { to as copyTo } from "pg-copy-streams";
import { outputField } from "../../../../rewrite/backend-tree.ts";
import { monthStart } from "../../../../rewrite/expressions/calendar.ts";
import type { TimeZone } from "../../../../rewrite/expressions/time-zone.ts";
import { quoteText } from "../../../../rewrite/quote.ts";
import { VERBATIM } from "../../../../rewrite/types.ts";
import type { Batch } from "../../../rows/batch.ts";
import { ChecksumAccumulator } from "../../../rows/checksum.ts";
import type { Settings } from "../../../settings.ts";
import { readCopy } from "../codec/copy-reader.ts";
import { UnprivilegedSessions } from "./sessions.ts";

/** Not immutable, yet they read only the clock and the settings that the session fixes. */
const STABLE_FUNCTIONS = [
  "now",
  "transaction_timestamp",
  "statement_timestamp",
  "to_char",
  "to_date",
  "to_number",
  "concat",
  "concat_ws",
];

const PURE_FUNCTIONS = `
  SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace GROUP BY proname
  HAVING bool_or(provolatile = 'i') AND NOT bool_or(provolatile = 'v')`;

const [FIRST_YEAR, LAST_YEAR] = [1900, 2100];
const seconds = (year: number) => monthStart(year, 1) / 1_000_000n;

/** Looks at the session's zone each day, and finds the second of each change by halving. */
const OFFSETS = `
  WITH RECURSIVE change(low, high) AS (
    SELECT day, day + 86400 FROM generate_series(${seconds(FIRST_YEAR - 1)}::int8, ${seconds(LAST_YEAR + 2)}, 86400) day
    WHERE date_part('timezone', to_timestamp(day)) <> date_part('timezone', to_timestamp(day + 86400))
    UNION ALL
    SELECT CASE WHEN same THEN middle ELSE low END, CASE WHEN same THEN high ELSE middle END
    FROM change, LATERAL (SELECT low + (high - low) / 2) half(middle),
      LATERAL (SELECT date_part('timezone', to_timestamp(middle)) = date_part('timezone', to_timestamp(low))) test(same)
    WHERE high - low > 1)
  SELECT at, date_part('timezone', to_timestamp(at))::int
  FROM (SELECT high FROM change WHERE high - low = 1 UNION ALL SELECT ${seconds(FIRST_YEAR - 1)}) changes(at) ORDER BY at`;

/** Zone tables change with the operating system's, and a service runs for months. */
const ZONE_LIFE_MS = 3_600_000;

const [XML_OID, XML_ARRAY_OID] = [142, 143];

/** SQL for a value's own text. The output function of xml drops a declaration, which its cast to text keeps. */
function textOf(name: string, typeOid: number | undefined): string {
  if (typeOid === XML_OID) return `${name}::text`;
  if (typeOid === XML_ARRAY_OID) return `${name}::text[]::text`;
  return `CASE WHEN num_nulls(${name}) = 0 THEN format('%s', ${name}) END`;
}

/** Has PostgreSQL work out what the backend cannot do exactly. */
export class Evaluator {
  private readonly sessions: UnprivilegedSessions;
  private pure: ReadonlySet<string> | undefined;
  private readonly zones = new LRUCache<string, TimeZone>({
    max: 64,
    ttl: ZONE_LIFE_MS,
    ignoreFetchAbort: true,
    fetchMethod: async (name) => {
      const rows = await this.sessions.rows(`SET LOCAL TimeZone = ${quoteText(name)}; ${OFFSETS}`);
      const micros = (text: string | null | undefined) => BigInt(text ?? 0) * 1_000_000n;
      const known = { min: monthStart(FIRST_YEAR, 1), max: monthStart(LAST_YEAR + 1, 1) };
      return { offsets: rows.map(([from, east]) => ({ from: micros(from), east: micros(east) })), known };
    },
  });

  constructor(settings: Settings) {
    this.sessions = new UnprivilegedSessions(settings);
  }

  /** The names of built-in functions that are safe to call for anyone. */
  async pureFunctions(): Promise<ReadonlySet<string>> {
    this.pure ??= new Set([
      ...STABLE_FUNCTIONS,
      ...(await this.sessions.rows(PURE_FUNCTIONS)).map(([name]) => name ?? ""),
    ]);
    return this.pure;
  }

  timeZone(name: string): Promise<TimeZone> {
    return this.zones.forceFetch(name);
  }

  /** Each expression's value, as a typed literal in SQL. */
  async literals(expressions: readonly string[]): Promise<string[]> {
    const each = expressions.map(
      (sql) => `(SELECT format('%L::%s', v, format_type(pg_typeof(v), -1)) FROM (SELECT ${sql}) one(v))`,
    );
    const [row = []] = await this.sessions.rows(`SELECT ${each.join(", ")}`);
    return row.map((literal) => literal ?? "NULL");
  }

  /** A harmless SELECT's rows, each value as its own text. */
  async *stream(sql: string, width: number, timeZone: string, signal: AbortSignal): AsyncGenerator<Batch, void> {
    const columns = Array.from({ length: width }, (_, index) => outputField(index)).map((field) => ({
      name: field,
      field,
      declared: "text",
      type: VERBATIM,
      nullable: true,
    }));
    const { client, release } = await this.sessions.lease();
    const cut = () => release(false);
    signal.addEventListener("abort", cut);
    try {
      signal.throwIfAborted();
      await client.query(`BEGIN; SET LOCAL TimeZone = ${quoteText(timeZone)}`);
      const described = /\bxml\b/.test(sql) ? await client.query(`SELECT * FROM (${sql}\n) given LIMIT 0`) : undefined;
      const texts = columns.map(({ name }, index) => textOf(name, described?.fields[index]?.dataTypeID));
      const names = width > 0 ? `(${columns.map(({ name }) => name).join(", ")})` : "";
      const copy = copyTo(
        `COPY (SELECT ${texts.join(", ")} FROM (SELECT * FROM (${sql}\n) given OFFSET 0) result${names}) TO STDOUT (FORMAT binary)`,
      );
      yield* readCopy(client.query(copy), columns, new ChecksumAccumulator(columns));
      await client.query("COMMIT");
      release(true);
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      signal.removeEventListener("abort", cut);
      cut();
    }
  }

  close(): Promise<void> {
    return this.sessions.close();
  }
}
