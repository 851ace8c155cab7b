-- What every branch has is taken out, and each table gets a filter of its own
SELECT s.id FROM sales s, items i
WHERE (i.id = s.item AND i.name = 'a' AND s.amount > 1) OR (i.id = s.item AND i.name = 'b' AND s.amount < 0);
-- gives
SELECT s.id AS c1 FROM shop.sales s, shop.items i WHERE i.id = s.item AND (i.name = 'a' OR i.name = 'b') AND (s.amount > 1 OR s.amount < 0) AND ((i.name = 'a' AND s.amount > 1) OR (i.name = 'b' AND s.amount < 0));

-- A table that one branch leaves free gets none
SELECT s.id FROM sales s, items i WHERE (i.name = 'a' AND s.amount > 1) OR s.amount < 0;
-- gives
SELECT s.id AS c1 FROM shop.sales s, shop.items i WHERE (s.amount > 1 OR s.amount < 0) AND ((i.name = 'a' AND s.amount > 1) OR s.amount < 0);
