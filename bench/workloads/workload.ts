import type pg from "pg";
import type { Lab } from "../lab/lab.ts";

export interface Query {
  readonly name: string;
  /** Every contender reads this same text. Its table names are unqualified. */
  readonly sql: string;
}

interface Fact {
  readonly table: string;
  readonly key: string;
  /** Nine tenths of the rows lie before this date, or date key. Rows whose key is null are not counted, and stay hot. */
  readonly coldBefore: string | number;
}

/** How many times as fast as a peer Tierline should be, by geometric mean. */
interface Targets {
  readonly postgres?: number;
  readonly trino?: number;
  readonly stock?: number;
  readonly duckdb?: number;
  /** The share of the queries that should reach the backend as one request. */
  readonly oneRequest?: number;
}

export interface Suite {
  readonly name: string;
  readonly queries: readonly Query[];
  readonly split?: Targets;
  readonly cold?: Targets;
  /** The queries stand for those that nobody tuned for, so the targets on slow queries and on planning apply. */
  readonly adHoc?: boolean;
  /** The most that any one query may take on split tables, as a multiple of bare DuckDB's time, with 5 ms to spare. */
  readonly overDuckDb?: number;
}

export interface Workload {
  readonly facts: readonly Fact[];
  readonly dimensions: readonly string[];
  /** Runs once, before any `load`. */
  prepare?(): Promise<unknown>;
  /** Makes the schema, and its tables with their rows and primary keys. */
  load(session: pg.Client, schema: string, lab: Lab): Promise<unknown>;
  indexesSql(schema: string): string;
  /** Some queries take PostgreSQL minutes or hours, so it gets a time limit. */
  readonly stopsPostgres?: boolean;
  readonly suites: readonly Suite[];
}

export const tablesOf = ({ facts, dimensions }: Workload): string[] => [
  ...facts.map(({ table }) => table),
  ...dimensions,
];

export const named = (texts: Readonly<Record<string, string>>): Query[] =>
  Object.entries(texts).map(([name, sql]) => ({ name, sql }));
