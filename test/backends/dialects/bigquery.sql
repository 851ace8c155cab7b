-- Every stored type
SELECT `t`.`id` AS c1, `t`.`big` AS c2, `t`.`price` AS c3, `t`.`rate` AS c4, `t`.`bare` AS c5, `t`.`bare__scale` AS c5__scale, `t`.`single` AS c6, `t`.`weight` AS c7, `t`.`code` AS c8, `t`.`city` AS c9, `t`.`day` AS c10, `t`.`placed` AS c11, `t`.`paid` AS c12, `t`.`clock` AS c13, `t`.`gift` AS c14, `t`.`token` AS c15, to_hex(`t`.`photo`) AS c16
FROM t AS `t`;

-- Comparisons, `AND`, `OR`, `NOT`, `IS NULL`
SELECT `t`.`id` AS c1
FROM t AS `t`
WHERE ((`t`.`big` <> CAST('9007199254740993' AS INT64)) OR (NOT `t`.`gift`)) AND (`t`.`price` <= CAST('-1.50' AS NUMERIC)) AND (`t`.`day` > CAST('2020-05-05' AS DATE)) AND (`t`.`id` IS DISTINCT FROM `t`.`big`) AND (`t`.`code` IS NULL);

-- Comparisons of times, UUIDs and bytes
SELECT `t`.`id` AS c1
FROM t AS `t`
WHERE (`t`.`paid` >= timestamp('2020-02-29 22:00:00.000001', 'UTC')) AND (`t`.`clock` < CAST('86400000000' AS INT64)) AND (`t`.`token` = CAST('ffffffff-0000-0000-0000-000000000001' AS STRING)) AND (`t`.`photo` > from_hex('00ff'));

-- Comparisons with `infinity`, BC or years past 9999
-- Refused: some dates lie outside the years 1 to 9999

-- Comparisons of floats, with NaN greatest
SELECT `t`.`id` AS c1
FROM t AS `t`
WHERE (NOT (`t`.`weight` < CAST('Infinity' AS FLOAT64) OR (NOT is_nan(`t`.`weight`) AND is_nan(CAST('Infinity' AS FLOAT64))))) AND (CAST(`t`.`single` AS FLOAT64) = `t`.`weight` OR (is_nan(CAST(`t`.`single` AS FLOAT64)) AND is_nan(`t`.`weight`))) AND (`t`.`single` < CAST('0.10000000149011612' AS FLOAT64) OR (NOT is_nan(`t`.`single`) AND is_nan(CAST('0.10000000149011612' AS FLOAT64))));

-- `IN` lists
SELECT `t`.`id` AS c1
FROM t AS `t`
WHERE (`t`.`id` IN (1, 2, 4)) AND (`t`.`city` IN ('it\'s', 'a\\b', 'a\nb')) AND (`t`.`id` <= 4);

-- `IN` on floats
-- Refused: BigQuery does not find NaN with IN

-- `CASE`, `COALESCE`, `LEAST`
SELECT CAST((CASE WHEN `t`.`gift` THEN `t`.`price` ELSE CAST(0 AS NUMERIC) END) AS NUMERIC) AS c1, (CASE WHEN `t`.`gift` THEN 2 ELSE 0 END) AS c1__scale, CAST(coalesce(`t`.`city`, `t`.`code`) AS STRING) AS c2, CAST((CASE WHEN (`t`.`id` <= 5) THEN `t`.`id` ELSE 5 END) AS INT64) AS c3
FROM t AS `t`;

-- Integer arithmetic
SELECT CAST((((`t`.`id` + 1) * (- `t`.`id`)) - abs(`t`.`id`)) AS INT64) AS c1, CAST(div(`t`.`id`, 7) AS INT64) AS c2, CAST(mod(`t`.`id`, 7) AS INT64) AS c3
FROM t AS `t`;

-- Decimal arithmetic
SELECT CAST(((`t`.`price` * `t`.`price`) + CAST(CAST('0.5' AS NUMERIC) AS NUMERIC)) AS NUMERIC) AS c1, CAST((`t`.`rate` - CAST(`t`.`price` AS BIGNUMERIC)) AS BIGNUMERIC) AS c2, CAST(mod(`t`.`price`, CAST(2 AS NUMERIC)) AS NUMERIC) AS c3
FROM t AS `t`;

-- Rounded decimals and quotients
SELECT CAST((CAST(div((CASE WHEN (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) < 0) THEN (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) - 5) ELSE (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) + 5) END), 10) AS NUMERIC) * CAST('0.1' AS NUMERIC)) AS NUMERIC) AS c1, CAST(CAST(div((CASE WHEN (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) < 0) THEN (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) - 0) ELSE (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) + (abs(CAST('-300' AS INT64)) - 1)) END), CAST('-300' AS INT64)) AS NUMERIC) AS NUMERIC) AS c2, CAST(CAST(CAST(div((CASE WHEN (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) < 0) THEN (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) - 50) ELSE (CAST((`t`.`price` * CAST('100' AS NUMERIC)) AS INT64) + 50) END), 100) AS NUMERIC) AS INT64) AS INT64) AS c3, CAST((`t`.`price` * CAST('0.01' AS NUMERIC)) AS NUMERIC) AS c4, (CASE WHEN (abs(`t`.`price`) >= CAST('0.02' AS NUMERIC)) THEN 20 WHEN (abs(`t`.`price`) >= CAST('0.01' AS NUMERIC)) THEN 24 ELSE 20 END) AS c4__scale
FROM t AS `t`;

-- Products of over 12 decimal places
SELECT CAST((`t`.`rate` * `t`.`rate`) AS BIGNUMERIC) AS c1
FROM t AS `t`;

-- `double precision` arithmetic
SELECT CAST((CASE WHEN is_inf((`t`.`weight` * `t`.`weight`)) AND NOT is_inf(`t`.`weight`) AND NOT is_inf(`t`.`weight`) THEN error('value out of range: overflow') WHEN (`t`.`weight` * `t`.`weight`) = 0 AND `t`.`weight` <> 0 AND `t`.`weight` <> 0 AND NOT is_inf(`t`.`weight`) THEN error('value out of range: underflow') ELSE (`t`.`weight` * `t`.`weight`) END) AS FLOAT64) AS c1
FROM t AS `t`;

-- `real` arithmetic
-- Refused: BigQuery computes only in double precision

-- Integers as decimals, floats or text
SELECT CAST(CAST(`t`.`id` AS NUMERIC) AS NUMERIC) AS c1, CAST(CAST(`t`.`id` AS FLOAT64) AS FLOAT64) AS c2, CAST(CAST(`t`.`id` AS STRING) AS STRING) AS c3
FROM t AS `t`;

-- Decimals as floats
SELECT CAST(CAST(`t`.`price` AS FLOAT64) AS FLOAT64) AS c1
FROM t AS `t`;

-- Text functions
SELECT CAST((`t`.`city` || `t`.`code`) AS STRING) AS c1, CAST(length(`t`.`city`) AS INT64) AS c2, CAST(byte_length(`t`.`city`) AS INT64) AS c3, CAST(substr(`t`.`city`, 2, 3) AS STRING) AS c4, CAST(rtrim(ltrim(`t`.`city`, ' '), ' ') AS STRING) AS c5, CAST(replace(`t`.`city`, `t`.`code`, '-') AS STRING) AS c6, CAST(strpos(`t`.`city`, 'x') AS INT64) AS c7
FROM t AS `t`;

-- `LIKE`
SELECT `t`.`id` AS c1
FROM t AS `t`
WHERE (`t`.`city` LIKE 'a\\_%');

-- `upper` and `lower` of ASCII text
SELECT CAST(upper(`t`.`code`) AS STRING) AS c1, CAST(lower(`t`.`code`) AS STRING) AS c2, CAST(translate(`t`.`city`, 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ') AS STRING) AS c3
FROM t AS `t`;

-- `upper` and `lower` of other text
-- Refused: the backend may map case otherwise past ASCII

-- `extract`, `to_char`
SELECT CAST(CAST(extract(YEAR FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c1, CAST(CAST(extract(QUARTER FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c2, CAST(CAST(extract(MONTH FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c3, CAST(CAST(extract(ISOWEEK FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c4, CAST(CAST(extract(DAY FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c5, CAST(CAST(extract(HOUR FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c6, CAST(CAST(extract(MINUTE FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c7, CAST(CAST(extract(ISOYEAR FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c8, CAST(CAST((mod(extract(DAYOFWEEK FROM `t`.`placed` AT TIME ZONE 'UTC') + 5, 7) + 1) AS NUMERIC) AS NUMERIC) AS c9, CAST(CAST(extract(DAYOFYEAR FROM `t`.`placed` AT TIME ZONE 'UTC') AS NUMERIC) AS NUMERIC) AS c10, CAST((lpad(CAST(extract(YEAR FROM `t`.`day`) AS STRING), 4, '0') || '-' || lpad(CAST(extract(MONTH FROM `t`.`day`) AS STRING), 2, '0')) AS STRING) AS c11
FROM t AS `t`;

-- `date_trunc`, and casts among dates
SELECT CAST(timestamp_trunc(`t`.`placed`, YEAR, 'UTC') AS TIMESTAMP) AS c1, CAST(timestamp_trunc(`t`.`placed`, QUARTER, 'UTC') AS TIMESTAMP) AS c2, CAST(timestamp_trunc(`t`.`placed`, MONTH, 'UTC') AS TIMESTAMP) AS c3, CAST(timestamp_trunc(`t`.`placed`, ISOWEEK, 'UTC') AS TIMESTAMP) AS c4, CAST(timestamp_trunc(`t`.`placed`, DAY, 'UTC') AS TIMESTAMP) AS c5, CAST(timestamp_trunc(`t`.`placed`, HOUR, 'UTC') AS TIMESTAMP) AS c6, CAST(timestamp_trunc(`t`.`placed`, MINUTE, 'UTC') AS TIMESTAMP) AS c7, CAST(timestamp_trunc(`t`.`placed`, SECOND, 'UTC') AS TIMESTAMP) AS c8, CAST(date(CAST(`t`.`paid` AS TIMESTAMP), 'UTC') AS DATE) AS c9, CAST(timestamp(`t`.`day`, 'UTC') AS TIMESTAMP) AS c10
FROM t AS `t`;

-- Date arithmetic
SELECT CAST(date_add(`t`.`day`, INTERVAL `t`.`id` DAY) AS DATE) AS c1, CAST(date_diff(`t`.`day`, CAST('2020-01-01' AS DATE), DAY) AS INT64) AS c2, CAST(timestamp_add(timestamp(datetime_add(datetime(`t`.`placed`, 'UTC'), INTERVAL 1 MONTH), 'UTC'), INTERVAL CAST('5400000000' AS INT64) MICROSECOND) AS TIMESTAMP) AS c3
FROM t AS `t`;

-- `GROUP BY`, `HAVING`, `FILTER`
SELECT CAST((`groups__1`.`c1` + 1) AS INT64) AS c1, `groups__1`.`c2` AS c2, `groups__1`.`c3` AS c3, `groups__1`.`c4` AS c4, `groups__1`.`c5` AS c5, `groups__1`.`c5__scale` AS c5__scale, `groups__1`.`c6` AS c6, `groups__1`.`c6__scale` AS c6__scale, `groups__1`.`c7` AS c7, `groups__1`.`c8` AS c8
FROM ((SELECT CAST(mod(`t`.`id`, 2) AS INT64) AS c1, CAST(count(CASE WHEN `t`.`gift` THEN 1 END) AS INT64) AS c2, CAST(count(DISTINCT `t`.`city`) AS INT64) AS c3, CAST(sum(CAST(`t`.`big` AS BIGNUMERIC)) AS BIGNUMERIC) AS c4, CAST(sum(CAST(`t`.`bare` AS NUMERIC)) AS NUMERIC) AS c5, max(CASE WHEN (NOT (`t`.`bare` IS NULL)) THEN `t`.`bare__scale` END) AS c5__scale, CAST(min(`t`.`bare`) AS NUMERIC) AS c6, any_value(if((NOT (`t`.`bare` IS NULL)), `t`.`bare__scale`, NULL) HAVING MIN if((NOT (`t`.`bare` IS NULL)), `t`.`bare`, NULL)) AS c6__scale, CAST(logical_and(`t`.`gift`) AS BOOL) AS c7, CAST(logical_or(`t`.`gift`) AS BOOL) AS c8, CAST(max(`t`.`day`) AS DATE) AS c9, CAST(sum(CAST(`t`.`price` AS NUMERIC)) AS NUMERIC) AS c10
FROM t AS `t`
GROUP BY 1)) AS `groups__1`
WHERE (`groups__1`.`c9` > CAST('2020-02-02' AS DATE))
ORDER BY `groups__1`.`c10` ASC NULLS LAST;

-- `min`, `max` and `sum` of floats
SELECT CAST(coalesce(min(if(is_nan(`t`.`weight`), NULL, `t`.`weight`)), min(`t`.`weight`)) AS FLOAT64) AS c1, CAST(max(`t`.`single`) AS FLOAT64) AS c2, CAST(sum(`t`.`weight`) AS FLOAT64) AS c3
FROM t AS `t`;

-- `DISTINCT`, `ORDER BY`, `LIMIT`
SELECT `groups__1`.`c1` AS c1, `groups__1`.`c2` AS c2
FROM ((SELECT `t`.`weight` AS c1, CAST((`t`.`id` + 1) AS INT64) AS c2
FROM t AS `t`
GROUP BY 1, 2)) AS `groups__1`
ORDER BY is_nan(`groups__1`.`c1`) DESC NULLS FIRST, `groups__1`.`c1` DESC NULLS FIRST, `groups__1`.`c2` ASC NULLS FIRST LIMIT 5 OFFSET 2;

-- Joins on equality
SELECT `a`.`id` AS c1
FROM ((t AS `a` INNER JOIN t AS `b` ON (`b`.`id` = (`a`.`id` + 1))) FULL JOIN t AS `c` ON ((`c`.`day` = `b`.`day`) AND `c`.`gift`));

-- Outer joins without an equality
-- Refused: BigQuery makes an outer join only on an equality

-- Joins to moved dimension rows
SELECT `moved__1`.`c2` AS c1, CAST(sum(CAST(`t`.`price` AS NUMERIC)) AS NUMERIC) AS c2
FROM t AS `t`, (SELECT CAST(json_value(cells, '$[0]') AS INT64) AS c1, CAST(json_value(cells, '$[1]') AS STRING) AS c2 FROM UNNEST(json_query_array('[["1","a"],["2",null]]')) AS cells) AS `moved__1`
WHERE (`moved__1`.`c1` = `t`.`id`)
GROUP BY 1;

-- Subqueries, also correlated by equality
SELECT `t`.`id` AS c1
FROM t AS `t`
WHERE (`t`.`id` IN (SELECT `t_2`.`big` AS c1
FROM t AS `t_2`)) AND (NOT (EXISTS (SELECT TRUE
FROM t AS `b`
WHERE (`b`.`big` = `t`.`id`)))) AND (`t`.`price` > (SELECT CAST(min(`c`.`price`) AS NUMERIC) AS c1
FROM t AS `c`
WHERE (`c`.`day` = `t`.`day`)));

-- Other correlated subqueries
-- Refused: BigQuery runs a correlated subquery only as a condition that joins by equality
