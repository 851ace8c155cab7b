-- Totals of one table take one pass, and what they all ask for stays in its WHERE
SELECT (SELECT count(*) FROM sales WHERE item = 1 AND amount > 0), (SELECT sum(amount) FROM sales WHERE amount > 0 AND item = 2);
-- gives
WITH t AS MATERIALIZED (SELECT count(*) FILTER (WHERE sales.item = 1) AS c1, sum(sales.amount) FILTER (WHERE sales.item = 2) AS c2 FROM shop.sales sales WHERE sales.amount > 0 AND (sales.item = 1 OR sales.item = 2)) SELECT (SELECT t_2.c1 AS c1 FROM t t_2) AS c1, (SELECT t_3.c2 AS c1 FROM t t_3) AS c2;

-- So do totals of one join, and each table keeps a filter of its own
SELECT * FROM (SELECT count(*) FROM sales s, items i WHERE i.id = s.item AND i.name = 'a' AND s.amount > 1) a,
  (SELECT max(s.day) FILTER (WHERE s.id > 5) FROM sales s, items i WHERE i.id = s.item AND i.name = 'b' AND s.amount < 0) b;
-- gives
WITH t AS MATERIALIZED (SELECT count(*) FILTER (WHERE i.name = 'a' AND s.amount > 1) AS c1, max(s.day) FILTER (WHERE i.name = 'b' AND s.amount < 0 AND s.id > 5) AS c2 FROM shop.sales s, shop.items i WHERE i.id = s.item AND (i.name = 'a' OR i.name = 'b') AND (s.amount > 1 OR s.amount < 0) AND ((i.name = 'a' AND s.amount > 1) OR (i.name = 'b' AND s.amount < 0))) SELECT t_2.c1 AS c1, t_3.c2 AS c2 FROM t t_2, t t_3;

-- A total of all rows leaves no filter
SELECT (SELECT count(*) FROM sales WHERE item = 1), (SELECT count(*) FROM sales);
-- gives
WITH t AS MATERIALIZED (SELECT count(*) FILTER (WHERE sales.item = 1) AS c1, count(*) AS c2 FROM shop.sales sales) SELECT (SELECT t_2.c1 AS c1 FROM t t_2) AS c1, (SELECT t_3.c2 AS c1 FROM t t_3) AS c2;

-- Tables that are joined in another way stay apart
SELECT (SELECT count(*) FROM sales s, items i WHERE i.id = s.item), (SELECT count(*) FROM sales s, items i WHERE i.id = s.id);
-- gives
SELECT (SELECT count(*) AS c1 FROM shop.sales s, shop.items i WHERE i.id = s.item) AS c1, (SELECT count(*) AS c1 FROM shop.sales s_2, shop.items i_2 WHERE i_2.id = s_2.id) AS c2;

-- So do totals that could fail, that count distinct values, or that depend on an outer row
SELECT (SELECT sum(10 / item) FROM sales WHERE item <> 0), (SELECT count(DISTINCT item) FROM sales),
  (SELECT count(*) FROM sales WHERE item = i.id), (SELECT count(*) FROM sales WHERE item = 2) FROM items i;
-- gives
SELECT COALESCE((SELECT (SELECT sum(10 / sales.item) AS c1 FROM shop.sales sales WHERE sales.item <> 0))) AS c1, (SELECT count(DISTINCT sales_2.item) AS c1 FROM shop.sales sales_2) AS c2, (SELECT count(*) AS c1 FROM shop.sales sales_3 WHERE sales_3.item = i.id) AS c3, (SELECT count(*) AS c1 FROM shop.sales sales_4 WHERE sales_4.item = 2) AS c4 FROM shop.items i;
