// Three million US flights of 2001, from the Bureau of Transportation Statistics by way of vega-datasets.
import { fileURLToPath } from "node:url";
import { quoteText } from "../../rewrite/quote.ts";
import { copyRows } from "./copy-rows.ts";
import { named, type Workload } from "./workload.ts";

const dataset = (name: string) =>
  quoteText(fileURLToPath(new URL(`../data/${name}`, import.meta.resolve("vega-datasets"))));

const SOURCES = {
  flights: `SELECT date, delay, distance, origin, destination FROM ${dataset("flights-3m.parquet")} ORDER BY date`,
  airports: `SELECT iata, name, city, state FROM ${dataset("airports.csv")}`,
};

const COLD_BEFORE = "2001-06-12";
const BOUNDS = ["MINVALUE", ...[2, 3, 4, 5].map((month) => `'2001-0${month}-01'`), `'${COLD_BEFORE}'`, "MAXVALUE"];

const tablesSql = (schema: string) => `
  CREATE SCHEMA ${schema};
  CREATE TABLE ${schema}.airports (iata text PRIMARY KEY, name text, city text, state text);
  CREATE TABLE ${schema}.flights (departure timestamp NOT NULL, delay int, distance int, origin text, destination text)
    PARTITION BY RANGE (departure);
  ${BOUNDS.slice(1)
    .map(
      (to, index) =>
        `CREATE TABLE ${schema}.flights_${index} PARTITION OF ${schema}.flights FOR VALUES FROM (${BOUNDS[index]}) TO (${to});`,
    )
    .join("\n")}`;

const QUERIES = {
  "delay by airport": "SELECT origin, count(*), avg(delay), max(delay) FROM flights GROUP BY 1",
  "busiest routes": "SELECT origin, destination, count(*) FROM flights GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 20",
  "late by hour": `SELECT extract(hour FROM departure), count(*) FILTER (WHERE delay > 15), count(*)
    FROM flights GROUP BY 1`,
  "one airport by day": `SELECT CAST(departure AS date), count(*), max(delay) FROM flights WHERE origin = 'SFO' GROUP BY 1`,
  "miles by state": `SELECT a.state, sum(f.distance) FROM flights f JOIN airports a ON a.iata = f.origin GROUP BY 1`,
  "California to Texas": `SELECT o.city, d.city, count(*), avg(f.delay)
    FROM flights f JOIN airports o ON o.iata = f.origin JOIN airports d ON d.iata = f.destination
    WHERE o.state = 'CA' AND d.state = 'TX' GROUP BY 1, 2`,
  "worst delays": "SELECT delay, departure, origin, destination FROM flights ORDER BY 1 DESC, 2, 3, 4 LIMIT 10",
  "destinations served": "SELECT origin, count(DISTINCT destination) FROM flights WHERE distance > 1000 GROUP BY 1",
};

export const flights: Workload = {
  facts: [{ table: "flights", key: "departure", coldBefore: COLD_BEFORE }],
  dimensions: ["airports"],
  async load(session, schema, lab) {
    await session.query(tablesSql(schema));
    await copyRows(
      lab,
      session,
      Object.entries(SOURCES).map(([table, rows]) => [`${schema}.${table}`, rows]),
    );
  },
  indexesSql: (schema) =>
    ["departure", "origin", "destination"].map((key) => `CREATE INDEX ON ${schema}.flights (${key});`).join("\n"),
  suites: [{ name: "Flights", queries: named(QUERIES) }],
};
