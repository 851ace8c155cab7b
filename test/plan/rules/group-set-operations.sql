-- INTERSECT
SELECT day FROM sales INTERSECT SELECT day FROM refunds;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1, 0 AS c2 FROM shop.sales sales) UNION ALL (SELECT refunds.day AS c1, 1 AS c2 FROM shop.refunds refunds)) t GROUP BY t.c1 HAVING min(t.c2) < max(t.c2);

-- EXCEPT
SELECT day FROM sales EXCEPT SELECT day FROM refunds;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1, 0 AS c2 FROM shop.sales sales) UNION ALL (SELECT refunds.day AS c1, 1 AS c2 FROM shop.refunds refunds)) t GROUP BY t.c1 HAVING max(t.c2) = 0;

-- EXCEPT ALL counts repeats
SELECT day FROM sales EXCEPT ALL SELECT day FROM refunds;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1 FROM shop.sales sales) EXCEPT ALL (SELECT refunds.day AS c1 FROM shop.refunds refunds)) t;
