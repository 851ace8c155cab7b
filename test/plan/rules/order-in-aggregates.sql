-- The aggregate takes over its subquery's order
SELECT i.id, (SELECT array_agg(s.id) FROM (SELECT id FROM sales WHERE item = i.id ORDER BY day DESC) s) FROM items i;
-- gives
SELECT i.id AS c1, (SELECT array_agg(sales.id ORDER BY sales.day DESC) AS c1 FROM shop.sales sales WHERE sales.item = i.id) AS c2 FROM shop.items i;

-- A limit needs the sort
SELECT i.id, (SELECT array_agg(s.id) FROM (SELECT id FROM sales WHERE item = i.id ORDER BY day LIMIT 3) s) FROM items i;
-- gives
SELECT i.id AS c1, (SELECT array_agg(t.c1) AS c1 FROM LATERAL (SELECT sales.id AS c1 FROM shop.sales sales WHERE sales.item = i.id ORDER BY sales.day LIMIT 3) t) AS c2 FROM shop.items i;

-- A subquery that stands alone stays
SELECT array_agg(s.id) FROM (SELECT id FROM sales ORDER BY day) s;
-- gives
SELECT array_agg(t.c1) AS c1 FROM (SELECT sales.id AS c1 FROM shop.sales sales ORDER BY sales.day) t;
