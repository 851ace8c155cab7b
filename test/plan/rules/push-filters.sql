-- Below a grouping, on its keys alone
SELECT * FROM (SELECT item, count(*) AS n FROM sales GROUP BY item) s WHERE item = 1 AND n > 2;
-- gives
SELECT sales.item AS c1, count(*) AS c2 FROM shop.sales sales WHERE sales.item = 1 GROUP BY sales.item HAVING count(*) > 2;

-- Not below grouping sets
SELECT * FROM (SELECT item, count(*) FROM sales GROUP BY ROLLUP (item)) s WHERE item IS NULL;
-- gives
SELECT sales.item AS c1, count(*) AS c2 FROM shop.sales sales GROUP BY GROUPING SETS ((sales.item), ()) HAVING sales.item IS NULL;

-- Not below a limit
SELECT * FROM (SELECT id FROM sales ORDER BY id LIMIT 5) s WHERE id > 2;
-- gives
SELECT t.c1 AS c1 FROM (SELECT sales.id AS c1 FROM shop.sales sales ORDER BY sales.id LIMIT 5) t WHERE t.c1 > 2;

-- Into each branch of a union
SELECT * FROM (SELECT day FROM sales UNION ALL SELECT day FROM refunds) s WHERE day < '2020-01-01';
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1 FROM shop.sales sales WHERE sales.day < '2020-01-01') UNION ALL (SELECT refunds.day AS c1 FROM shop.refunds refunds WHERE refunds.day < '2020-01-01')) t;

-- An outer join whose filled-in rows are rejected
SELECT s.id FROM sales s LEFT JOIN refunds r ON r.sale = s.id WHERE r.refund > 0;
-- gives
SELECT s.id AS c1 FROM shop.sales s, shop.refunds r WHERE r.sale = s.id AND r.refund > 0;

-- One whose filled-in rows are wanted
SELECT s.id FROM sales s LEFT JOIN refunds r ON r.sale = s.id WHERE r.refund IS NULL;
-- gives
SELECT s.id AS c1 FROM (shop.sales s LEFT JOIN shop.refunds r ON r.sale = s.id) WHERE r.refund IS NULL;

-- A bound crosses an equality
SELECT s.id FROM sales s JOIN refunds r ON r.day = s.day WHERE s.day < '2020-01-01';
-- gives
SELECT s.id AS c1 FROM shop.sales s, shop.refunds r WHERE r.day = s.day AND s.day < '2020-01-01' AND r.day < '2020-01-01';
