import { deepStrictEqual } from "node:assert";
import type pg from "pg";

/** Needs every value of every row. postgres_fdw does not ship now(), so no side can answer without moving them all. */
const totalsSql = (relation: string): string => `
  SELECT count(*) AS sales, sum(prod_id) AS products, sum(cust_id) AS customers, sum(time_id - DATE '2010-01-01') AS days,
    sum(channel_id) AS channels, sum(promo_id) AS promotions, sum(quantity_sold) AS quantity, sum(amount_sold) AS amount,
    bool_and(now() IS NOT NULL) AS unshippable
  FROM ${relation}`;

/** Gives a function that reads all of a relation, and throws unless it has the table's totals. */
export async function totalsCheck(
  source: pg.Client,
  table = "sh.sales",
): Promise<(session: pg.Client, relation: string) => Promise<void>> {
  const expected = (await source.query(totalsSql(table))).rows;
  return async (session, relation) => deepStrictEqual((await session.query(totalsSql(relation))).rows, expected);
}
