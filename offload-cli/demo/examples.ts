export interface Example {
  readonly name: string;
  /** The query, on the hybrid views in sh_h. The demo also runs it on the tables in sh. */
  readonly sql: string;
}

const WITH_TIMES = "FROM sh_h.sales s, sh.times t WHERE s.time_id = t.time_id";

/** The hybrid queries that Gluent Data Platform's performance guide uses to show each optimisation. */
export const EXAMPLES: readonly Example[] = [
  {
    name: "predicate-pushdown",
    sql: "SELECT /*+ MONITOR */ * FROM sh_h.sales WHERE time_id <= DATE '2011-01-01' AND prod_id = 23",
  },
  {
    name: "join-pushdown",
    sql: `SELECT /*+ MONITOR */ s.time_id, s.promo_id, SUM(s.quantity_sold * c.unit_price) AS sales_revenue_list,
  SUM(s.amount_sold) AS sales_revenue_actual, SUM(s.quantity_sold * c.unit_cost) AS sales_revenue_cost
FROM sh_h.sales s INNER JOIN sh_h.costs c
  ON (s.channel_id = c.channel_id AND s.prod_id = c.prod_id AND s.promo_id = c.promo_id AND s.time_id = c.time_id)
WHERE s.time_id < DATE '2011-02-01' GROUP BY s.time_id, s.promo_id ORDER BY s.time_id, s.promo_id`,
  },
  {
    name: "join-filter-pulldown",
    sql: `SELECT /*+ MONITOR */ SUM(s.amount_sold) ${WITH_TIMES} AND t.calendar_year = 2012`,
  },
  { name: "count", sql: "SELECT /*+ MONITOR */ COUNT(*) FROM sh_h.sales" },
  {
    name: "aggregate-with-a-dimension",
    sql: `SELECT /*+ MONITOR */ t.calendar_year, s.prod_id, COUNT(*) ${WITH_TIMES}
GROUP BY t.calendar_year, s.prod_id`,
  },
  {
    name: "aggregate-with-an-ansi-join",
    sql: `SELECT /*+ MONITOR */ t.calendar_year, s.prod_id, COUNT(*)
FROM sh_h.sales s INNER JOIN sh.times t ON (s.time_id = t.time_id) GROUP BY t.calendar_year, s.prod_id`,
  },
  {
    name: "count-distinct",
    sql: `SELECT /*+ MONITOR */ t.calendar_year, COUNT(DISTINCT s.time_id) ${WITH_TIMES} GROUP BY t.calendar_year`,
  },
  {
    name: "rollup",
    sql: `SELECT /*+ MONITOR */ t.calendar_month_number, t.calendar_year, COUNT(*) ${WITH_TIMES}
AND t.calendar_year = 2012 GROUP BY ROLLUP(t.calendar_month_number, t.calendar_year)`,
  },
];

/** A filtered, projected, run-length-encoded read, for which PostgreSQL calls smart-connector once a bucket. */
export const PREPROCESSOR_EXAMPLE: Example = {
  name: "parallel-preprocessor",
  // A percentile has no partial form, so the rows themselves must come back.
  sql: `SELECT channel_id, percentile_disc(0.9) WITHIN GROUP (ORDER BY quantity_sold)
FROM sh_h.sales WHERE amount_sold > 100 GROUP BY channel_id`,
};
