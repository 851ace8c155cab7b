-- Out of a union
SELECT * FROM (SELECT amount / 3 FROM sales UNION ALL SELECT refund / 3 FROM refunds) s;
-- gives
SELECT t.c1 / 3 AS c1 FROM ((SELECT sales.amount AS c1 FROM shop.sales sales) UNION ALL (SELECT refunds.refund AS c1 FROM shop.refunds refunds)) t;

-- Out of a WITH query
WITH means AS (SELECT item, avg(amount) AS mean FROM sales GROUP BY item)
SELECT a.mean FROM means a JOIN means b ON b.item = a.item + 1;
-- gives
WITH means AS (SELECT sales.item AS c1, sum(sales.amount) AS c2, count(sales.amount) AS c3 FROM shop.sales sales GROUP BY sales.item) SELECT t.c2 AS c1 FROM (SELECT means_2.c1 AS c1, means_2.c2 / NULLIF(means_2.c3, 0) AS c2 FROM means means_2) t, (SELECT means_3.c1 AS c1, means_3.c2 / NULLIF(means_3.c3, 0) AS c2 FROM means means_3) t_2 WHERE t_2.c1 = (t.c1 + 1);
