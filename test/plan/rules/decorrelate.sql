-- EXISTS on one equality
SELECT id FROM sales s WHERE EXISTS (SELECT FROM refunds r WHERE r.sale = s.id);
-- gives
SELECT s.id AS c1 FROM shop.sales s WHERE s.id IN (SELECT r.sale AS c1 FROM shop.refunds r);

-- NOT EXISTS
SELECT id FROM sales s WHERE NOT EXISTS (SELECT FROM refunds r WHERE r.sale = s.id);
-- gives
SELECT s.id AS c1 FROM (shop.sales s LEFT JOIN (SELECT r.sale AS c1 FROM shop.refunds r GROUP BY r.sale) t ON t.c1 = s.id) WHERE (NOT (t.c1 IS NOT NULL));

-- A count of no rows is zero
SELECT id, (SELECT count(*) FROM refunds r WHERE r.sale = s.id) FROM sales s;
-- gives
SELECT s.id AS c1, COALESCE(t.c2, 0) AS c2 FROM (shop.sales s LEFT JOIN (SELECT r.sale AS c1, count(*) AS c2 FROM shop.refunds r GROUP BY r.sale) t ON t.c1 = s.id);

-- A subquery that could fail in other rows stays
SELECT id, (SELECT max(1 / refund) FROM refunds r WHERE r.sale = s.id) FROM sales s;
-- gives
SELECT s.id AS c1, COALESCE((SELECT max(1 / r.refund) AS c1 FROM shop.refunds r WHERE r.sale = s.id)) AS c2 FROM shop.sales s;

-- A table in PostgreSQL without an index would be scanned for each row too
SELECT id, (SELECT max(i.id) FROM items i WHERE i.id = s.item) FROM sales s;
-- gives
SELECT s.id AS c1, t.c2 AS c2 FROM (shop.sales s LEFT JOIN (SELECT i.id AS c1, max(i.id) AS c2 FROM shop.items i GROUP BY i.id) t ON t.c1 = s.item);

-- A row among a subquery's rows
SELECT id FROM sales WHERE (id, day) IN (SELECT sale, day FROM refunds);
-- gives
SELECT sales.id AS c1 FROM (shop.sales sales LEFT JOIN (SELECT refunds.sale AS c1, refunds.day AS c2 FROM shop.refunds refunds GROUP BY refunds.sale, refunds.day) t ON sales.id = t.c1 AND sales.day = t.c2) WHERE t.c1 IS NOT NULL;

-- One comparison beside the equalities needs only the greatest value
SELECT id FROM sales s WHERE NOT EXISTS (SELECT FROM refunds r WHERE r.sale = s.id AND s.day < r.day);
-- gives
SELECT s.id AS c1 FROM (shop.sales s LEFT JOIN (SELECT r.sale AS c1, max(r.day) AS c2 FROM shop.refunds r GROUP BY r.sale) t ON t.c1 = s.id) WHERE (NOT ((s.day < t.c2) IS TRUE));

-- Any other value is the least or the greatest
SELECT id FROM sales s WHERE EXISTS (SELECT FROM refunds r WHERE r.sale = s.id AND r.day <> s.day);
-- gives
SELECT s.id AS c1 FROM (shop.sales s LEFT JOIN (SELECT r.sale AS c1, min(r.day) AS c2, max(r.day) AS c3 FROM shop.refunds r GROUP BY r.sale) t ON t.c1 = s.id) WHERE (t.c2 <> s.day OR t.c3 <> s.day) IS TRUE;

-- Two comparisons must hold of one row
SELECT id FROM sales s WHERE EXISTS (SELECT FROM refunds r WHERE r.sale = s.id AND r.day > s.day AND r.refund > s.amount);
-- gives
SELECT s.id AS c1 FROM shop.sales s WHERE EXISTS (SELECT FROM shop.refunds r WHERE r.sale = s.id AND r.day > s.day AND r.refund > s.amount);

-- Totals under LATERAL
SELECT i.id, t.n, t.most FROM items i LEFT JOIN LATERAL (SELECT count(*) n, max(amount) most FROM sales WHERE item = i.id) t ON true;
-- gives
SELECT i.id AS c1, COALESCE(t.c2, 0) AS c2, t.c3 AS c3 FROM (shop.items i LEFT JOIN (SELECT sales.item AS c1, count(*) AS c2, max(sales.amount) AS c3 FROM shop.sales sales GROUP BY sales.item) t ON t.c1 = i.id);

-- Under LATERAL, a condition that may drop the row of totals
SELECT i.id, t.n FROM items i LEFT JOIN LATERAL (SELECT count(*) n FROM sales WHERE item = i.id) t ON t.n > 2;
-- gives
SELECT i.id AS c1, t.c1 AS c2 FROM (shop.items i LEFT JOIN LATERAL (SELECT count(*) AS c1 FROM shop.sales sales WHERE sales.item = i.id) t ON t.c1 > 2);

-- Ties of which none is an equality
SELECT i.id, (SELECT sum(amount) FROM sales WHERE item < i.id) FROM items i;
-- gives
SELECT i.id AS c1, t_2.c2 AS c2 FROM (shop.items i LEFT JOIN (SELECT t.c1 AS c1, sum(sales.amount) AS c2 FROM shop.sales sales, (SELECT i_2.id AS c1 FROM shop.items i_2 GROUP BY i_2.id) t WHERE sales.item < t.c1 GROUP BY t.c1) t_2 ON t_2.c1 = i.id);

-- The same, where a null has rows too
SELECT i.id, (SELECT sum(amount) FROM sales WHERE item < coalesce(i.id, 5)) FROM items i;
-- gives
SELECT i.id AS c1, (SELECT sum(sales.amount) AS c1 FROM shop.sales sales WHERE sales.item < COALESCE(i.id, 5)) AS c2 FROM shop.items i;

-- The same, where a limit leaves most outer rows out
SELECT i.id, (SELECT sum(amount) FROM sales WHERE item < i.id) FROM items i LIMIT 3;
-- gives
SELECT i.id AS c1, (SELECT sum(sales.amount) AS c1 FROM shop.sales sales WHERE sales.item < i.id) AS c2 FROM shop.items i LIMIT 3;

-- Lists within lists
SELECT i.id, (SELECT array_agg(r.n ORDER BY s.id) FROM (SELECT id FROM sales WHERE item = i.id) s
  LEFT JOIN LATERAL (SELECT count(*) n FROM refunds WHERE sale = s.id) r ON true) FROM items i;
-- gives
SELECT i.id AS c1, t_3.c2 AS c2 FROM (shop.items i LEFT JOIN (SELECT t_2.c1 AS c1, array_agg(t_2.c3 ORDER BY t_2.c2) AS c2 FROM (SELECT sales.item AS c1, sales.id AS c2, COALESCE(t.c2, 0) AS c3 FROM (shop.sales sales LEFT JOIN (SELECT refunds.sale AS c1, count(*) AS c2 FROM shop.refunds refunds GROUP BY refunds.sale) t ON t.c1 = sales.id)) t_2 GROUP BY t_2.c1) t_3 ON t_3.c1 = i.id);
