import { type TpchQuery, tpchQueries } from "../tpch/queries.ts";
import { createTableSql, primaryKeySql, TPCH_BOUNDARIES, TPCH_TABLES, tpchIndexesSql } from "../tpch/schema.ts";
import { copyRows } from "./copy-rows.ts";
import { generate, generatedRows } from "./generated.ts";
import type { Query, Workload } from "./workload.ts";

/** Q15's view becomes a WITH query, as the specification allows, so that each query is one statement. */
const asOneStatement = ({ name, sql, before }: TpchQuery): Query => ({
  name,
  sql: before ? `${before.replace(/^CREATE VIEW (.*? AS)(.*)/s, "WITH $1 ($2)")} ${sql}` : sql,
});

export const tpch: Workload = {
  facts: TPCH_BOUNDARIES,
  dimensions: TPCH_TABLES.filter((name) => !TPCH_BOUNDARIES.some(({ table }) => table === name)),
  prepare: () => generate("tpch", TPCH_TABLES),
  async load(session, schema, lab) {
    await session.query(
      `CREATE SCHEMA ${schema}; ${TPCH_TABLES.map((table) => createTableSql(schema, table)).join("")}`,
    );
    await copyRows(
      lab,
      session,
      TPCH_TABLES.map((table) => [`${schema}.${table}`, generatedRows("tpch", table)]),
    );
    await session.query(TPCH_TABLES.map((table) => primaryKeySql(schema, table)).join(""));
  },
  indexesSql: tpchIndexesSql,
  suites: [
    {
      name: "TPC-H",
      queries: tpchQueries(1).map(asOneStatement),
      split: { postgres: 2.5, trino: 2 },
      cold: { postgres: 6.5 },
      adHoc: true,
    },
  ],
};
