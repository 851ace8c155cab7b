-- INTERSECT
SELECT day FROM sales INTERSECT SELECT day FROM refunds;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1, 0 AS c2 FROM shop.sales sales) UNION ALL (SELECT refunds.day AS c1, 1 AS c2 FROM shop.refunds refunds)) t GROUP BY t.c1 HAVING bool_or(t.c2 = 0) AND bool_or(t.c2 = 1);

-- EXCEPT
SELECT day FROM sales EXCEPT SELECT day FROM refunds;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1, 0 AS c2 FROM shop.sales sales) UNION ALL (SELECT refunds.day AS c1, 1 AS c2 FROM shop.refunds refunds)) t GROUP BY t.c1 HAVING max(t.c2) = 0;

-- A chain is one grouping
SELECT day FROM sales EXCEPT SELECT day FROM refunds EXCEPT SELECT day FROM sales;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1, 0 AS c2 FROM shop.sales sales) UNION ALL (SELECT refunds.day AS c1, 1 AS c2 FROM shop.refunds refunds) UNION ALL (SELECT sales_2.day AS c1, 2 AS c2 FROM shop.sales sales_2)) t GROUP BY t.c1 HAVING max(t.c2) = 0;

-- An EXCEPT on the right is no part of the chain
SELECT day FROM sales EXCEPT (SELECT day FROM refunds EXCEPT SELECT day FROM sales);
-- gives
SELECT t_2.c1 AS c1 FROM ((SELECT sales.day AS c1, 0 AS c2 FROM shop.sales sales) UNION ALL (SELECT t.c1 AS c1, 1 AS c2 FROM ((SELECT refunds.day AS c1, 0 AS c2 FROM shop.refunds refunds) UNION ALL (SELECT sales_2.day AS c1, 1 AS c2 FROM shop.sales sales_2)) t GROUP BY t.c1 HAVING max(t.c2) = 0)) t_2 GROUP BY t_2.c1 HAVING max(t_2.c2) = 0;

-- EXCEPT ALL counts repeats
SELECT day FROM sales EXCEPT ALL SELECT day FROM refunds;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1 FROM shop.sales sales) EXCEPT ALL (SELECT refunds.day AS c1 FROM shop.refunds refunds)) t;
