-- A bound on the rows' numbers limits them
SELECT id FROM (SELECT id, row_number() OVER (ORDER BY day DESC) n FROM sales) s WHERE n BETWEEN 21 AND 40;
-- gives
SELECT t_2.c1 AS c1 FROM (SELECT t.c1 AS c1, row_number() OVER (ORDER BY t.c2 DESC) AS c2 FROM (SELECT sales.id AS c1, sales.day AS c2 FROM shop.sales sales ORDER BY sales.day DESC LIMIT 40) t) t_2 WHERE t_2.c2 >= 21 AND t_2.c2 <= 40;

-- A negative bound is no error
SELECT id FROM (SELECT id, row_number() OVER (ORDER BY day) n FROM sales) s WHERE n < -1;
-- gives
SELECT t_2.c1 AS c1 FROM (SELECT t.c1 AS c1, row_number() OVER (ORDER BY t.c2) AS c2 FROM (SELECT sales.id AS c1, sales.day AS c2 FROM shop.sales sales ORDER BY sales.day LIMIT GREATEST(-1, 0)) t) t_2 WHERE t_2.c2 < (-1);

-- Another window needs all rows
SELECT id, total FROM (SELECT id, row_number() OVER (ORDER BY day) n, count(*) OVER () total FROM sales) s WHERE n <= 40;
-- gives
SELECT t.c1 AS c1, t.c3 AS c2 FROM (SELECT sales.id AS c1, row_number() OVER (ORDER BY sales.day) AS c2, count(*) OVER () AS c3 FROM shop.sales sales) t WHERE t.c2 <= 40;

-- Each partition has numbers of its own
SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY item ORDER BY day) n FROM sales) s WHERE n <= 40;
-- gives
SELECT t.c1 AS c1 FROM (SELECT sales.id AS c1, row_number() OVER (PARTITION BY sales.item ORDER BY sales.day) AS c2 FROM shop.sales sales) t WHERE t.c2 <= 40;
