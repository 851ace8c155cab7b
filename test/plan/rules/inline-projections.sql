-- A computed column goes where it is used
SELECT twice FROM (SELECT amount * 2 AS twice FROM sales) s WHERE twice > 5;
-- gives
SELECT sales.amount * 2 AS c1 FROM shop.sales sales WHERE (sales.amount * 2) > 5;

-- A volatile one is worked out once
SELECT r, r FROM (SELECT random() AS r FROM sales) s;
-- gives
SELECT t.c1 AS c1, t.c1 AS c2 FROM (SELECT random() AS c1 FROM shop.sales sales) t;

-- A constant stays below the outer join that blanks it
SELECT i.id, s.one FROM items i LEFT JOIN (SELECT item, 1 AS one FROM sales) s ON s.item = i.id;
-- gives
SELECT i.id AS c1, t.c2 AS c2 FROM (shop.items i LEFT JOIN (SELECT sales.item AS c1, 1 AS c2 FROM shop.sales sales) t ON t.c1 = i.id);
