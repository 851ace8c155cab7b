// Statements that take long to plan and little time to run.

const upTo = (count: number) => Array.from({ length: count }, (_, at) => at + 1);

const STAR_TABLES = upTo(20);

export const slowToPlanTables = (schema: string): string => `
  CREATE SCHEMA ${schema};
  CREATE TABLE ${schema}.facts AS SELECT id, ${STAR_TABLES.map((at) => `id % ${at + 1} AS k${at}`)} FROM generate_series(1, 2000) id;
  ${STAR_TABLES.map((at) => `CREATE TABLE ${schema}.d${at} AS SELECT id, 'n' || id % 2 AS name FROM generate_series(0, 30) id;`).join("")}
  ANALYZE`;

/** Each step reads the one before it twice. */
export function chainOfCtes(length: number): string {
  const steps = upTo(length - 1).map((at) => `c${at} AS (SELECT a.id FROM c${at - 1} a JOIN c${at - 1} b USING (id))`);
  return `WITH c0 AS (SELECT id FROM facts WHERE id < 5), ${steps} SELECT count(*) FROM c${length - 1}`;
}

export const STAR = `
  SELECT d1.name, count(*) FROM facts ${STAR_TABLES.map((at) => `JOIN d${at} ON d${at}.id = k${at}`).join(" ")}
  GROUP BY 1 ORDER BY 1`;

export const longInList = (length: number): string =>
  `SELECT count(*) FROM facts WHERE id IN (${upTo(length).map((at) => at * 3)})`;
