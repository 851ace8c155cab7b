-- The aggregate takes over its subquery's order
SELECT i.id, (SELECT array_agg(s.id) FROM (SELECT id FROM sales WHERE item = i.id ORDER BY day DESC) s) FROM items i;
-- gives
SELECT i.id AS c1, (SELECT array_agg(sales.id ORDER BY sales.day DESC) AS c1 FROM shop.sales sales WHERE sales.item = i.id) AS c2 FROM shop.items i;

-- A limit keeps its sort
SELECT i.id, (SELECT array_agg(s.id) FROM (SELECT id FROM sales WHERE item = i.id ORDER BY day LIMIT 3) s) FROM items i;
-- gives
SELECT i.id AS c1, (SELECT array_agg(t.c1 ORDER BY t.c2) AS c1 FROM LATERAL (SELECT sales.id AS c1, sales.day AS c2 FROM shop.sales sales WHERE sales.item = i.id ORDER BY sales.day LIMIT 3) t) AS c2 FROM shop.items i;

-- A subquery that stands alone stays
SELECT array_agg(s.id) FROM (SELECT id FROM sales ORDER BY day) s;
-- gives
SELECT array_agg(t.c1) AS c1 FROM (SELECT sales.id AS c1 FROM shop.sales sales ORDER BY sales.day) t;

-- Sorted rows are sorted after their subqueries
SELECT i.id, z.n FROM (SELECT * FROM items ORDER BY name) i, LATERAL (SELECT count(*) n FROM sales WHERE item = i.id) z;
-- gives
SELECT items.id AS c1, t.c1 AS c2 FROM shop.items items, LATERAL (SELECT count(*) AS c1 FROM shop.sales sales WHERE sales.item = items.id) t ORDER BY items.name;

-- Limited rows are sorted again
SELECT i.id, z.n FROM (SELECT * FROM items ORDER BY name LIMIT 5) i, LATERAL (SELECT count(*) n FROM sales WHERE item = i.id) z;
-- gives
SELECT t.c1 AS c1, t_2.c1 AS c2 FROM (SELECT items.id AS c1, items.name AS c2 FROM shop.items items ORDER BY items.name LIMIT 5) t, LATERAL (SELECT count(*) AS c1 FROM shop.sales sales WHERE sales.item = t.c1) t_2 ORDER BY t.c2;

-- No key gives the order of a function's rows
SELECT i.id, z.n FROM (SELECT * FROM items ORDER BY name) i, generate_series(1, 3) g, LATERAL (SELECT count(*) n FROM sales WHERE item = g) z;
-- gives
SELECT t.c1 AS c1, t_3.c1 AS c2 FROM (SELECT items.id AS c1 FROM shop.items items ORDER BY items.name) t, COALESCE((SELECT generate_series(1, 3))) t_2(c1), LATERAL (SELECT count(*) AS c1 FROM shop.sales sales WHERE sales.item = t_2.c1) t_3;
