-- The first row of each key
SELECT i.id, (SELECT amount FROM sales WHERE item = i.id ORDER BY day DESC LIMIT 1) FROM items i;
-- gives
SELECT i.id AS c1, t.c2 AS c2 FROM (shop.items i LEFT JOIN (SELECT DISTINCT ON (sales.item) sales.item AS c1, sales.amount AS c2 FROM shop.sales sales ORDER BY sales.item, sales.day DESC) t ON t.c1 = i.id);

-- Several rows, under an outer join
SELECT i.id, s.id FROM items i LEFT JOIN LATERAL (SELECT id FROM sales WHERE item = i.id ORDER BY day LIMIT 3) s ON true;
-- gives
SELECT i.id AS c1, t_2.c2 AS c2 FROM (shop.items i LEFT JOIN (SELECT t.c1 AS c1, t.c2 AS c2 FROM (SELECT sales.item AS c1, sales.id AS c2, sales.day AS c3, row_number() OVER (PARTITION BY sales.item ORDER BY sales.item, sales.day ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS c4 FROM shop.sales sales) t WHERE t.c4 <= 3 ORDER BY t.c1, t.c3) t_2 ON t_2.c1 = i.id);

-- An aggregate would show the order of those rows
SELECT array_agg(s.id) FROM items i, LATERAL (SELECT id FROM sales WHERE item = i.id ORDER BY day LIMIT 3) s;
-- gives
SELECT array_agg(t.c1) AS c1 FROM shop.items i, LATERAL (SELECT sales.id AS c1 FROM shop.sales sales WHERE sales.item = i.id ORDER BY sales.day LIMIT 3) t;

-- A tie that is no equality stays
SELECT i.id, (SELECT amount FROM sales WHERE item < i.id ORDER BY day LIMIT 1) FROM items i;
-- gives
SELECT i.id AS c1, (SELECT sales.amount AS c1 FROM shop.sales sales WHERE sales.item < i.id ORDER BY sales.day LIMIT 1) AS c2 FROM shop.items i;
