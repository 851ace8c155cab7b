// Reports on a log of events, with the documents, intervals, rounding and first rows that the TPC queries lack.
import { named, type Workload } from "./workload.ts";

const random = (seed: number, count: number) => `((hashint8extended(n, ${seed}) & 2147483647) % ${count})::int`;
const oneOf = (seed: number, ...values: string[]) => `('{${values}}'::text[])[1 + ${random(seed, values.length)}]`;

const tablesSql = (schema: string) => `
  CREATE SCHEMA ${schema};
  CREATE TYPE ${schema}.state AS ENUM ('new', 'paid', 'lost');
  CREATE TABLE ${schema}.users AS
    SELECT n AS id, ${oneOf(1, "free", "pro", "team")} AS plan, ${random(2, 100)} AS region FROM generate_series(1, 50000) n;
  CREATE TABLE ${schema}.visits AS
    SELECT n AS id, began, began + ${random(3, 500)} * interval '1 second' AS ended, 1 + ${random(4, 50_000)} AS user_id,
      ${oneOf(5, "view", "click", "buy", "error")} AS kind, '/items/' || ${random(6, 4000)} AS path,
      (${random(7, 1_000_000)} / 100.0)::numeric(10,2) AS amount, 1 + ${random(8, 20)} AS quantity, ${random(9, 65_536)} / 7::float8 AS load_ms,
      jsonb_build_object('browser', ${oneOf(10, "firefox", "chrome", "safari")}, 'pages', ${random(11, 17)}, 'trace', n) AS details,
      ARRAY['t' || n % 7, 'u' || n % 11] AS tags, ${oneOf(12, "new", "paid", "lost")}::${schema}.state AS state
    FROM generate_series(1, 1500000) n, LATERAL (SELECT timestamp '2023-01-01' + n * interval '40 seconds') start(began);
  ALTER TABLE ${schema}.users ADD PRIMARY KEY (id);
  ALTER TABLE ${schema}.visits ADD PRIMARY KEY (id)`;

const QUERIES = {
  "daily users": "SELECT date_trunc('day', began), count(DISTINCT user_id) FROM visits GROUP BY 1",
  "six-hour bins": "SELECT date_bin('6 hours', began, '2023-01-01'), count(*) FROM visits GROUP BY 1",
  "by a field": "SELECT details ->> 'browser', count(*) FROM visits GROUP BY 1",
  "sum of a field": "SELECT kind, sum((details ->> 'pages')::int) FROM visits GROUP BY 1",
  "filter by a field": "SELECT kind, count(*) FROM visits WHERE details ->> 'browser' = 'safari' GROUP BY 1",
  "filter by an enum": "SELECT kind, sum(amount) FROM visits WHERE state = 'paid' GROUP BY 1",
  "by tag": "SELECT tag, count(*) FROM visits, unnest(tags) unnested(tag) GROUP BY 1",
  durations: "SELECT kind, avg(ended - began), max(ended - began) FROM visits GROUP BY 1",
  "long visits": "SELECT count(*) FROM visits WHERE ended - began > interval '5 minutes'",
  "long gaps": `SELECT count(*) FROM (SELECT began - lag(began) OVER (PARTITION BY user_id ORDER BY began) AS gap FROM visits) gaps
    WHERE gap > interval '30 days'`,
  "rounded tax": "SELECT kind, sum(round(amount * 0.19, 2)), sum(amount / 100.0) FROM visits GROUP BY 1",
  "unit price": "SELECT kind, avg(amount / quantity) FROM visits GROUP BY 1",
  "load histogram": "SELECT floor(load_ms / 1000), count(*) FROM visits GROUP BY 1",
  "load percentile": "SELECT kind, percentile_disc(0.95) WITHIN GROUP (ORDER BY load_ms) FROM visits GROUP BY 1",
  "best paths": "SELECT path, avg(amount) FROM visits GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
  "first visits":
    "SELECT kind, count(*) FROM (SELECT DISTINCT ON (user_id) kind FROM visits ORDER BY user_id, began) firsts GROUP BY 1",
  "largest of each": `SELECT u.id, v.id FROM users u,
    LATERAL (SELECT id FROM visits WHERE user_id = u.id ORDER BY amount DESC, id LIMIT 3) v WHERE u.region = 7`,
};

export const reports: Workload = {
  facts: [{ table: "visits", key: "began", coldBefore: "2024-09-17" }],
  dimensions: ["users"],
  load: (session, schema) => session.query(tablesSql(schema)),
  indexesSql: (schema) => ["began", "user_id"].map((key) => `CREATE INDEX ON ${schema}.visits (${key});`).join("\n"),
  suites: [{ name: "Reports", queries: named(QUERIES) }],
};
