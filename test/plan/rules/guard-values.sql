-- A cast takes a copy of the test before it
SELECT id FROM sales WHERE $1 = '' OR id = $1::int;
-- gives
SELECT sales.id AS c1 FROM shop.sales sales WHERE ($1 = '' OR sales.id = CASE WHEN ($1 = '') IS NOT TRUE THEN $1::int4 ELSE NULL END);

-- So does one in a subquery
SELECT id FROM sales WHERE $1 = '' OR id > (SELECT max(sale) FROM refunds WHERE sale < $1::int);
-- gives
SELECT sales.id AS c1 FROM shop.sales sales WHERE ($1 = '' OR sales.id > CASE WHEN ($1 = '') IS NOT TRUE THEN (SELECT max(refunds.sale) AS c1 FROM shop.refunds refunds WHERE refunds.sale < CASE WHEN ($1 = '') IS NOT TRUE THEN $1::int4 ELSE NULL END) ELSE NULL END);
