-- An average shares the query's own sum
SELECT avg(amount), sum(amount) FROM sales;
-- gives
SELECT sum(sales.amount) / NULLIF(count(sales.amount), 0) AS c1, sum(sales.amount) AS c2 FROM shop.sales sales;

-- A variance
SELECT var_pop(amount) FROM sales;
-- gives
SELECT CASE WHEN count(sales.amount)::numeric > 0 THEN CASE WHEN ((count(sales.amount)::numeric * sum(sales.amount::numeric * sales.amount)) - (sum(sales.amount) * sum(sales.amount))) <= 0 THEN 0 ELSE ((count(sales.amount)::numeric * sum(sales.amount::numeric * sales.amount)) - (sum(sales.amount) * sum(sales.amount))) / NULLIF(count(sales.amount)::numeric * count(sales.amount)::numeric, 0) END ELSE NULL END AS c1 FROM shop.sales sales;

-- Rows that PostgreSQL holds are left alone
SELECT avg(id) FROM items;
-- gives
SELECT avg(items.id) AS c1 FROM shop.items items;
