-- An unused aggregate
SELECT item FROM (SELECT item, sum(amount) FROM sales GROUP BY item) s;
-- gives
SELECT sales.item AS c1 FROM shop.sales sales GROUP BY sales.item;

-- An unused column of UNION ALL
SELECT day FROM (SELECT day, amount FROM sales UNION ALL SELECT day, refund FROM refunds) s;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1 FROM shop.sales sales) UNION ALL (SELECT refunds.day AS c1 FROM shop.refunds refunds)) t;

-- UNION compares all its columns
SELECT day FROM (SELECT day, amount FROM sales UNION SELECT day, refund FROM refunds) s;
-- gives
SELECT t.c1 AS c1 FROM ((SELECT sales.day AS c1, sales.amount AS c2 FROM shop.sales sales) UNION ALL (SELECT refunds.day AS c1, refunds.refund AS c2 FROM shop.refunds refunds)) t GROUP BY t.c1, t.c2;
