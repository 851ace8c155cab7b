-- The rows that either reader wants
WITH totals AS (SELECT item, sum(amount) AS total FROM sales GROUP BY item)
SELECT a.total - b.total FROM totals a, totals b WHERE a.item = 1 AND b.item = 2;
-- gives
WITH totals AS (SELECT sales.item AS c1, sum(sales.amount) AS c2 FROM shop.sales sales WHERE (sales.item = 1 OR sales.item = 2) GROUP BY sales.item) SELECT totals_2.c2 - totals_3.c2 AS c1 FROM totals totals_2, totals totals_3 WHERE totals_2.c1 = 1 AND totals_3.c1 = 2;

-- One reader wants them all
WITH totals AS (SELECT item, sum(amount) AS total FROM sales GROUP BY item)
SELECT a.total - b.total FROM totals a, totals b WHERE a.item = 1;
-- gives
WITH totals AS (SELECT sales.item AS c1, sum(sales.amount) AS c2 FROM shop.sales sales GROUP BY sales.item) SELECT totals_2.c2 - totals_3.c2 AS c1 FROM totals totals_2, totals totals_3 WHERE totals_2.c1 = 1;
