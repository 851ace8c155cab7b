-- A join for each branch
SELECT s.id, i.name FROM sales s JOIN items i ON i.id = s.item OR (i.id = s.id AND s.amount > 0);
-- gives
SELECT t.c2 AS c1, t.c5 AS c2 FROM ((SELECT s.item AS c1, s.id AS c2, s.amount AS c3, i.id AS c4, i.name AS c5 FROM shop.sales s, shop.items i WHERE i.id = s.item) UNION ALL (SELECT s_2.item AS c1, s_2.id AS c2, s_2.amount AS c3, i_2.id AS c4, i_2.name AS c5 FROM shop.sales s_2, shop.items i_2 WHERE i_2.id = s_2.id AND s_2.amount > 0 AND (i_2.id = s_2.item) IS NOT TRUE)) t;

-- An IN list of columns
SELECT count(*) FROM sales s JOIN items i ON i.id IN (s.item, s.id);
-- gives
SELECT count(*) AS c1 FROM ((SELECT s.item AS c1, s.id AS c2, i.id AS c3 FROM shop.sales s, shop.items i WHERE i.id = s.item) UNION ALL (SELECT s_2.item AS c1, s_2.id AS c2, i_2.id AS c3 FROM shop.sales s_2, shop.items i_2 WHERE i_2.id = s_2.id AND (i_2.id = s_2.item) IS NOT TRUE)) t;

-- An equality beside the OR serves already
SELECT count(*) FROM sales s JOIN refunds r ON r.day = s.day AND (r.sale = s.id OR r.sale = s.item);
-- gives
SELECT count(*) AS c1 FROM shop.sales s, shop.refunds r WHERE r.day = s.day AND (r.sale = s.id OR r.sale = s.item);

-- A branch without an equality would test every pair anyway
SELECT count(*) FROM sales s JOIN items i ON i.id = s.item OR i.id > s.id;
-- gives
SELECT count(*) AS c1 FROM shop.sales s, shop.items i WHERE (i.id = s.item OR i.id > s.id);

-- A branch that could fail stays behind the one before it
SELECT count(*) FROM sales s JOIN items i ON i.id = s.item OR i.id = 100 / s.item;
-- gives
SELECT count(*) AS c1 FROM shop.sales s, shop.items i WHERE (i.id = s.item OR i.id = (100 / s.item));
