// TPC-DS at scale 1. Its queries and its schema are the TPC's text, so they are read from a folder outside the project.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { z } from "zod";
import { parseStatements, tokensOf } from "../../rewrite/postgres/parse.ts";
import { copyRows } from "./copy-rows.ts";
import { generate, generatedRows } from "./generated.ts";
import type { Query, Workload } from "./workload.ts";

/** A sale or a return, whose primary key is its item and its ticket or order. */
const line = (table: string, key: string, coldBefore: number, number: string, customer: string) => {
  const [prefix] = key.split("_");
  const primaryKey = `${prefix}_item_sk, ${prefix}_${number}`;
  return { table, key, coldBefore, primaryKey, indexed: [key, `${prefix}_${customer}`] };
};

const FACTS = [
  line("store_sales", "ss_sold_date_sk", 2452536, "ticket_number", "customer_sk"),
  line("store_returns", "sr_returned_date_sk", 2452622, "ticket_number", "customer_sk"),
  line("catalog_sales", "cs_sold_date_sk", 2452536, "order_number", "bill_customer_sk"),
  line("catalog_returns", "cr_returned_date_sk", 2452665, "order_number", "returning_customer_sk"),
  line("web_sales", "ws_sold_date_sk", 2452536, "order_number", "bill_customer_sk"),
  line("web_returns", "wr_returned_date_sk", 2452706, "order_number", "returning_customer_sk"),
  {
    table: "inventory",
    key: "inv_date_sk",
    coldBefore: 2452453,
    primaryKey: "inv_date_sk, inv_item_sk, inv_warehouse_sk",
    indexed: ["inv_item_sk"],
  },
];

const DIMENSIONS =
  `call_center catalog_page customer customer_address customer_demographics date_dim household_demographics
  income_band item promotion reason ship_mode store time_dim warehouse web_page web_site`.split(/\s+/);

const TABLES = [...FACTS.map(({ table }) => table), ...DIMENSIONS];

const QUERIES_FILE = z.record(z.string(), z.union([z.string(), z.array(z.string())]));

function statementsIn(script: string): string[] {
  const bytes = Buffer.from(script);
  const ends = tokensOf(script).flatMap(({ text, start }) => (text === ";" ? [start] : []));
  return [...ends, bytes.length]
    .map((end, index) => bytes.toString("utf8", (ends[index - 1] ?? -1) + 1, end).trim())
    .filter((statement) => parseStatements(statement).length > 0);
}

/** Each statement is timed by itself: a query 14 of two statements gives Q14a and Q14b. */
export function readQueries(folder: string): Query[] {
  const texts = QUERIES_FILE.parse(JSON.parse(readFileSync(join(folder, "queries.json"), "utf8")));
  return Object.entries(texts)
    .sort(([left], [right]) => left.localeCompare(right, "en", { numeric: true }))
    .flatMap(([name, text]) => {
      const statements = [text].flat().flatMap(statementsIn);
      const letter = (index: number) => (statements.length > 1 ? (index + 10).toString(36) : "");
      return statements.map((sql, index) => ({ name: `Q${name}${letter(index)}`, sql }));
    });
}

/** The generator's own columns. A dimension's primary key is its first column. */
async function generatedSchema(): Promise<string[]> {
  const duckdb = await DuckDBInstance.create();
  const connection = await duckdb.connect();
  const statements: string[] = [];
  for (const table of TABLES) {
    const columns = (await connection.runAndReadAll(`DESCRIBE ${generatedRows("tpcds", table)}`)).getRows();
    const primaryKey = FACTS.find((fact) => fact.table === table)?.primaryKey ?? columns[0]?.[0];
    statements.push(
      `CREATE TABLE ${table} (${columns.map(([name, type]) => `${name} ${type}`)})`,
      `ALTER TABLE ${table} ADD PRIMARY KEY (${primaryKey})`,
    );
  }
  connection.closeSync();
  duckdb.closeSync();
  return statements;
}

/** The statements that make the tables and their keys, with no schema before a table's name. */
async function schemaStatements(folder: string): Promise<string[]> {
  const path = join(folder, "schema.sql");
  if (!existsSync(path)) return generatedSchema();
  return statementsIn(readFileSync(path, "utf8").replace(/\b(table\s+)\w+\./gi, "$1"));
}

const makesTable = (sql: string): boolean => parseStatements(sql).some((statement) => "CreateStmt" in statement);

/** The folder holds queries.json, which maps each query's name to its text, and may hold schema.sql. */
export const tpcds = (folder: string): Workload => ({
  facts: FACTS,
  dimensions: DIMENSIONS,
  prepare: () => generate("tpcds", TABLES),
  async load(session, schema, lab) {
    const statements = await schemaStatements(folder);
    await session.query(`CREATE SCHEMA ${schema}; SET search_path = ${schema}`);
    for (const sql of statements.filter(makesTable)) await session.query(sql);
    await copyRows(
      lab,
      session,
      TABLES.map((table) => [table, generatedRows("tpcds", table)]),
    );
    for (const sql of statements.filter((statement) => !makesTable(statement))) await session.query(sql);
  },
  indexesSql: (schema) =>
    FACTS.flatMap(({ table, indexed }) => indexed.map((key) => `CREATE INDEX ON ${schema}.${table} (${key});`)).join(
      "\n",
    ),
  stopsPostgres: true,
  suites: [
    {
      name: "TPC-DS",
      queries: readQueries(folder),
      split: { postgres: 2.5 },
      cold: { postgres: 8, duckdb: 1 / 1.4, oneRequest: 0.9 },
      adHoc: true,
    },
  ],
});
