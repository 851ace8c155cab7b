import { expect } from "vitest";
import { keyCondition } from "../../connector/rdbms/postgres/session/request-keys.ts";

/** The backend suite runs these tests on other backends too, which push less. */
export const IS_DUCKDB = (process.env.OFFLOAD_BACKEND || "duckdb") === "duckdb";

/** A statement's column names, column types and rows as text, or the SQLSTATE that it fails with. */
export async function answerOf(session, sql, values = undefined) {
  try {
    const { fields, rows } = [await session.client.query({ text: sql, values, rowMode: "array" })].flat().at(-1);
    const ordered = /order by[^()]*(\([^()]*\)[^()]*)*$/i.test(sql);
    return {
      columns: fields.map(({ name, dataTypeID, dataTypeModifier }) => [name, dataTypeID, dataTypeModifier]),
      rows: ordered ? rows : rows.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1)),
    };
  } catch (error) {
    return { error: error.code, message: error.message };
  }
}

/** Gives what the work returns, and the requests that the connector got meanwhile. */
export async function withRequests(service, work) {
  const before = new Set(service.engine.profiles.list());
  const result = await work();
  return { result, requests: service.engine.profiles.list().filter((request) => !before.has(request)) };
}

/** `exact`: the backend did all it was asked. `superset`: it applied part of a filter. `none`: it was never asked. */
function levelOf(requests) {
  if (requests.length === 0) return "none";
  if (!requests.some(({ handedBack }) => handedBack)) return "exact";
  const outcomes = requests.flatMap(({ verdicts }) => verdicts.map(({ outcome }) => outcome));
  return outcomes.includes("superset") ? "superset" : "handed back";
}

/**
 * Makes the one check of pushdown tests: the same SQL gives the same answer on the untouched tables and on the hybrid
 * views, and the connector did as much as is expected of it. The two sessions differ in their search paths.
 */
export function pushdownCheck({ service, untouched, hybrid }) {
  return async (sql, { values = undefined, onDuckDb = {}, ...expected } = {}) => {
    const reference = await answerOf(untouched, sql, values);
    if (!expected.error) expect(reference.message, sql).toBeUndefined();
    const { result, requests } = await withRequests(service, () => answerOf(hybrid, sql, values));
    expect(result, sql).toEqual(reference);
    const total = (figure) => requests.reduce((sum, request) => sum + figure(request), 0);
    const actual = {
      error: result.error,
      level: levelOf(requests),
      requests: requests.length,
      doors: [...new Set(requests.map(({ door }) => door))].sort().join(),
      rowsFromBackend: total((request) => request.rowsFromBackend),
      rowsSent: total((request) => request.rowsSent),
      filesRead: total(({ pruning }) => pruning.reduce((sum, { filesRead }) => sum + filesRead, 0)),
      backendSql: requests.map(({ backendSql }) => backendSql).join("\n"),
      handedBack: requests.map(({ handedBack }) => handedBack).join("\n"),
    };
    expect(actual, sql).toMatchObject({ ...expected, ...(IS_DUCKDB && onDuckDb) });
    return { ...actual, rows: result.rows, profiles: requests };
  };
}

/** A session that finds tables in these schemas. */
export async function sessionOn(site, searchPath, url = site.url) {
  const session = await site.connect(url);
  await session.rows(`SET search_path = ${searchPath}`);
  return session;
}

/** A view of just the foreign table under a hybrid view, to which postgres_fdw ships joins, aggregates, sorts and limits too. */
export async function foreignTableOf(site, schema, table) {
  const foreign = await site.value(
    `SELECT ftrelid::regclass FROM pg_foreign_table, tierline.tables
     WHERE schema_name = $1 AND table_name = $2 AND 'table_name=' || version = ANY (ftoptions)`,
    [schema, table],
  );
  const view = foreign.replace("tierline.", "public.");
  await site.rows(`CREATE OR REPLACE VIEW ${view} AS SELECT * FROM ${foreign} WHERE ${keyCondition()}`);
  return view;
}

/** Offloads a table and removes its cold rows from the database. */
export async function tier(site, table, ...flags) {
  await site.tierline("offload", "-t", table, ...flags, "-x");
  await site.tierline("reclaim", "-t", table, "--keep-name", "--accept-weaker-constraints", "-x");
}
