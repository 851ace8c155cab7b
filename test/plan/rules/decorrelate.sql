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
