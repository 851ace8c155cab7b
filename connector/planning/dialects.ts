import { BIGQUERY } from "../../rewrite/print/bigquery.ts";
import type { Dialect } from "../../rewrite/print/dialect.ts";
import { DUCKDB } from "../../rewrite/print/duckdb.ts";
import { SNOWFLAKE } from "../../rewrite/print/snowflake.ts";
import { TRINO } from "../../rewrite/print/trino.ts";
import type { BackendName } from "../settings.ts";

/** A dialect holds functions, which cannot pass between threads, so a task is given its backend's name. */
export const DIALECTS: Readonly<Record<BackendName, Dialect>> = {
  duckdb: DUCKDB,
  trino: TRINO,
  bigquery: BIGQUERY,
  snowflake: SNOWFLAKE,
};
