-- Every stored type
SELECT to_varchar("T"."ID") AS c1, to_varchar("T"."BIG") AS c2, to_varchar("T"."PRICE") AS c3, to_varchar("T"."RATE") AS c4, to_varchar("T"."BARE") AS c5, to_varchar("T"."BARE__SCALE") AS c5__scale, to_varchar("T"."SINGLE", 'TME') AS c6, to_varchar("T"."WEIGHT", 'TME') AS c7, "T"."CODE" AS c8, "T"."CITY" AS c9, to_varchar("T"."DAY", 'YYYY-MM-DD') AS c10, to_varchar("T"."PLACED", 'YYYY-MM-DD HH24:MI:SS.FF6') AS c11, to_varchar("T"."PAID", 'YYYY-MM-DD HH24:MI:SS.FF6') AS c12, to_varchar("T"."CLOCK") AS c13, to_varchar("T"."GIFT") AS c14, "T"."TOKEN" AS c15, to_varchar("T"."PHOTO", 'HEX') AS c16
FROM t AS "T";

-- Comparisons, `AND`, `OR`, `NOT`, `IS NULL`
SELECT to_varchar("T"."ID") AS c1
FROM t AS "T"
WHERE (("T"."BIG" <> CAST('9007199254740993' AS BIGINT)) OR (NOT "T"."GIFT")) AND ("T"."PRICE" <= CAST('-1.50' AS DECIMAL(8,2))) AND ("T"."DAY" > CAST('2020-05-05' AS DATE)) AND ("T"."ID" IS DISTINCT FROM "T"."BIG") AND ("T"."CODE" IS NULL);

-- Comparisons of times, UUIDs and bytes
SELECT to_varchar("T"."ID") AS c1
FROM t AS "T"
WHERE ("T"."PAID" >= CAST('2020-02-29 22:00:00.000001' AS TIMESTAMP_NTZ(6))) AND ("T"."CLOCK" < CAST('86400000000' AS BIGINT)) AND ("T"."TOKEN" = CAST('ffffffff-0000-0000-0000-000000000001' AS VARCHAR)) AND ("T"."PHOTO" > to_binary('00ff', 'HEX'));

-- Comparisons with `infinity`, BC or years past 9999
-- Refused: some dates lie outside the years 1 to 9999

-- Comparisons of floats, with NaN greatest
SELECT to_varchar("T"."ID") AS c1
FROM t AS "T"
WHERE ("T"."WEIGHT" >= CAST(replace('Infinity', 'Infinity', 'inf') AS DOUBLE)) AND (CAST("T"."SINGLE" AS DOUBLE) = "T"."WEIGHT") AND ("T"."SINGLE" < CAST(replace('0.10000000149011612', 'Infinity', 'inf') AS DOUBLE));

-- `IN` lists
SELECT to_varchar("T"."ID") AS c1
FROM t AS "T"
WHERE ("T"."ID" IN (1, 2, 4)) AND ("T"."CITY" IN ('it\'s', 'a\\b', 'a\nb')) AND ("T"."ID" <= 4);

-- `IN` on floats
SELECT to_varchar("T"."ID") AS c1
FROM t AS "T"
WHERE ("T"."WEIGHT" IN (CAST(replace('1.5', 'Infinity', 'inf') AS DOUBLE), CAST(replace('NaN', 'Infinity', 'inf') AS DOUBLE)));

-- `CASE`, `COALESCE`, `LEAST`
SELECT to_varchar(CAST((CASE WHEN "T"."GIFT" THEN "T"."PRICE" ELSE CAST(0 AS DECIMAL(2,2)) END) AS DECIMAL(4,2))) AS c1, to_varchar((CASE WHEN "T"."GIFT" THEN 2 ELSE 0 END)) AS c1__scale, CAST(coalesce("T"."CITY", "T"."CODE") AS VARCHAR) AS c2, to_varchar(CAST((CASE WHEN ("T"."ID" <= 5) THEN "T"."ID" ELSE 5 END) AS BIGINT)) AS c3
FROM t AS "T";

-- Integer arithmetic
SELECT to_varchar(CAST(CAST(CAST(CAST("T"."ID" + 1 AS BIGINT) * (- "T"."ID") AS BIGINT) - abs("T"."ID") AS BIGINT) AS BIGINT)) AS c1, to_varchar(CAST(CAST(("T"."ID" - mod("T"."ID", 7)) / 7 AS BIGINT) AS BIGINT)) AS c2, to_varchar(CAST(CAST(mod("T"."ID", 7) AS BIGINT) AS BIGINT)) AS c3
FROM t AS "T";

-- Decimal arithmetic
SELECT to_varchar(CAST(CAST(CAST("T"."PRICE" * "T"."PRICE" AS DECIMAL(8,4)) + CAST(CAST('0.5' AS DECIMAL(1,1)) AS DECIMAL(4,4)) AS DECIMAL(8,4)) AS DECIMAL(8,4))) AS c1, to_varchar(CAST(CAST("T"."RATE" - CAST("T"."PRICE" AS DECIMAL(12,10)) AS DECIMAL(13,10)) AS DECIMAL(13,10))) AS c2, to_varchar(CAST(CAST(mod("T"."PRICE", CAST(2 AS DECIMAL(3,2))) AS DECIMAL(4,2)) AS DECIMAL(4,2))) AS c3
FROM t AS "T";

-- Rounded decimals and quotients
SELECT to_varchar(CAST(CAST(CAST(CAST(((CASE WHEN (CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) - 5 AS BIGINT) ELSE CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) + 5 AS BIGINT) END) - mod((CASE WHEN (CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) - 5 AS BIGINT) ELSE CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) + 5 AS BIGINT) END), 10)) / 10 AS BIGINT) AS DECIMAL(3,0)) * CAST('0.1' AS DECIMAL(1,1)) AS DECIMAL(3,1)) AS DECIMAL(3,1))) AS c1, to_varchar(CAST(CAST(CAST(((CASE WHEN (CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) - 0 AS BIGINT) ELSE CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) + CAST(abs(CAST('-300' AS BIGINT)) - 1 AS BIGINT) AS BIGINT) END) - mod((CASE WHEN (CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) - 0 AS BIGINT) ELSE CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) + CAST(abs(CAST('-300' AS BIGINT)) - 1 AS BIGINT) AS BIGINT) END), CAST('-300' AS BIGINT))) / CAST('-300' AS BIGINT) AS BIGINT) AS DECIMAL(2,0)) AS DECIMAL(2,0))) AS c2, to_varchar(CAST(CAST(CAST(CAST(((CASE WHEN (CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) - 50 AS BIGINT) ELSE CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) + 50 AS BIGINT) END) - mod((CASE WHEN (CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) - 50 AS BIGINT) ELSE CAST(CAST(CAST("T"."PRICE" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) + 50 AS BIGINT) END), 100)) / 100 AS BIGINT) AS DECIMAL(2,0)) AS BIGINT) AS BIGINT)) AS c3, to_varchar(CAST(CAST("T"."PRICE" * CAST('0.01' AS DECIMAL(2,2)) AS DECIMAL(4,4)) AS DECIMAL(4,4))) AS c4, to_varchar((CASE WHEN (abs("T"."PRICE") >= CAST('0.02' AS DECIMAL(8,2))) THEN 20 WHEN (abs("T"."PRICE") >= CAST('0.01' AS DECIMAL(8,2))) THEN 24 ELSE 20 END)) AS c4__scale
FROM t AS "T";

-- Products of over 12 decimal places
-- Refused: Snowflake rounds a product to 12 digits after the point

-- `double precision` arithmetic
-- Refused: Snowflake raises no error where a float overflows

-- `real` arithmetic
-- Refused: Snowflake raises no error where a float overflows

-- Integers as decimals, floats or text
SELECT to_varchar(CAST(CAST("T"."ID" AS DECIMAL(4,0)) AS DECIMAL(4,0))) AS c1, to_varchar(CAST(CAST("T"."ID" AS DOUBLE) AS DOUBLE), 'TME') AS c2, CAST(CAST("T"."ID" AS VARCHAR) AS VARCHAR) AS c3
FROM t AS "T";

-- Decimals as floats
-- Refused: Snowflake may round a decimal to another float

-- Text functions
SELECT CAST(("T"."CITY" || "T"."CODE") AS VARCHAR) AS c1, to_varchar(CAST(length("T"."CITY") AS BIGINT)) AS c2, to_varchar(CAST(octet_length("T"."CITY") AS BIGINT)) AS c3, CAST(substr("T"."CITY", 2, 3) AS VARCHAR) AS c4, CAST(rtrim(ltrim("T"."CITY", ' '), ' ') AS VARCHAR) AS c5, CAST(replace("T"."CITY", "T"."CODE", '-') AS VARCHAR) AS c6, to_varchar(CAST(position('x', "T"."CITY") AS BIGINT)) AS c7
FROM t AS "T";

-- `LIKE`
SELECT to_varchar("T"."ID") AS c1
FROM t AS "T"
WHERE ("T"."CITY" LIKE 'a\\_%' ESCAPE '\\');

-- `upper` and `lower` of ASCII text
SELECT CAST(upper("T"."CODE") AS VARCHAR) AS c1, CAST(lower("T"."CODE") AS VARCHAR) AS c2, CAST(translate("T"."CITY", 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ') AS VARCHAR) AS c3
FROM t AS "T";

-- `upper` and `lower` of other text
-- Refused: the backend may map case otherwise past ASCII

-- `extract`, `to_char`
SELECT to_varchar(CAST(CAST(year("T"."PLACED") AS DECIMAL(4,0)) AS DECIMAL(4,0))) AS c1, to_varchar(CAST(CAST(quarter("T"."PLACED") AS DECIMAL(1,0)) AS DECIMAL(1,0))) AS c2, to_varchar(CAST(CAST(month("T"."PLACED") AS DECIMAL(2,0)) AS DECIMAL(2,0))) AS c3, to_varchar(CAST(CAST(weekiso("T"."PLACED") AS DECIMAL(2,0)) AS DECIMAL(2,0))) AS c4, to_varchar(CAST(CAST(day("T"."PLACED") AS DECIMAL(2,0)) AS DECIMAL(2,0))) AS c5, to_varchar(CAST(CAST(hour("T"."PLACED") AS DECIMAL(2,0)) AS DECIMAL(2,0))) AS c6, to_varchar(CAST(CAST(minute("T"."PLACED") AS DECIMAL(2,0)) AS DECIMAL(2,0))) AS c7, to_varchar(CAST(CAST(yearofweekiso("T"."PLACED") AS DECIMAL(4,0)) AS DECIMAL(4,0))) AS c8, to_varchar(CAST(CAST(dayofweekiso("T"."PLACED") AS DECIMAL(1,0)) AS DECIMAL(1,0))) AS c9, to_varchar(CAST(CAST(dayofyear("T"."PLACED") AS DECIMAL(3,0)) AS DECIMAL(3,0))) AS c10, CAST((lpad(CAST(year("T"."DAY") AS VARCHAR), 4, '0') || '-' || lpad(CAST(month("T"."DAY") AS VARCHAR), 2, '0')) AS VARCHAR) AS c11
FROM t AS "T";

-- `date_trunc`, and casts among dates
SELECT to_varchar(CAST(date_trunc('year', "T"."PLACED") AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c1, to_varchar(CAST(date_trunc('quarter', "T"."PLACED") AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c2, to_varchar(CAST(date_trunc('month', "T"."PLACED") AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c3, to_varchar(CAST(date_trunc('week', "T"."PLACED") AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c4, to_varchar(CAST(date_trunc('day', "T"."PLACED") AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c5, to_varchar(CAST(date_trunc('hour', "T"."PLACED") AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c6, to_varchar(CAST(date_trunc('minute', "T"."PLACED") AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c7, to_varchar(CAST(date_trunc('second', "T"."PLACED") AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c8, to_varchar(CAST(CAST(CAST("T"."PAID" AS TIMESTAMP_NTZ(6)) AS DATE) AS DATE), 'YYYY-MM-DD') AS c9, to_varchar(CAST(CAST("T"."DAY" AS TIMESTAMP_NTZ(6)) AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c10
FROM t AS "T";

-- Date arithmetic
SELECT to_varchar(CAST(dateadd('day', "T"."ID", "T"."DAY") AS DATE), 'YYYY-MM-DD') AS c1, to_varchar(CAST(datediff('day', CAST('2020-01-01' AS DATE), "T"."DAY") AS BIGINT)) AS c2, to_varchar(CAST(dateadd('microsecond', CAST('5400000000' AS BIGINT), dateadd('month', 1, "T"."PLACED")) AS TIMESTAMP_NTZ(6)), 'YYYY-MM-DD HH24:MI:SS.FF6') AS c3
FROM t AS "T";

-- `GROUP BY`, `HAVING`, `FILTER`
SELECT to_varchar(CAST(CAST("GROUPS__1"."C1" + 1 AS BIGINT) AS BIGINT)) AS c1, to_varchar("GROUPS__1"."C2") AS c2, to_varchar("GROUPS__1"."C3") AS c3, to_varchar("GROUPS__1"."C4") AS c4, to_varchar("GROUPS__1"."C5") AS c5, to_varchar("GROUPS__1"."C5__SCALE") AS c5__scale, to_varchar("GROUPS__1"."C6") AS c6, to_varchar("GROUPS__1"."C6__SCALE") AS c6__scale, to_varchar("GROUPS__1"."C7") AS c7, to_varchar("GROUPS__1"."C8") AS c8
FROM ((SELECT CAST(CAST(mod("T"."ID", 2) AS BIGINT) AS BIGINT) AS c1, CAST(count(CASE WHEN "T"."GIFT" THEN 1 END) AS BIGINT) AS c2, CAST(count(DISTINCT "T"."CITY") AS BIGINT) AS c3, CAST(sum("T"."BIG") AS DECIMAL(30,0)) AS c4, CAST(sum("T"."BARE") AS DECIMAL(20,3)) AS c5, max(CASE WHEN (NOT ("T"."BARE" IS NULL)) THEN "T"."BARE__SCALE" END) AS c5__scale, CAST(min("T"."BARE") AS DECIMAL(9,3)) AS c6, min_by(CASE WHEN (NOT ("T"."BARE" IS NULL)) THEN "T"."BARE__SCALE" END, CASE WHEN (NOT ("T"."BARE" IS NULL)) THEN "T"."BARE" END) AS c6__scale, CAST(booland_agg("T"."GIFT") AS BOOLEAN) AS c7, CAST(boolor_agg("T"."GIFT") AS BOOLEAN) AS c8, CAST(max("T"."DAY") AS DATE) AS c9, CAST(sum("T"."PRICE") AS DECIMAL(15,2)) AS c10
FROM t AS "T"
GROUP BY 1)) AS "GROUPS__1"
WHERE ("GROUPS__1"."C9" > CAST('2020-02-02' AS DATE))
ORDER BY "GROUPS__1"."C10" ASC NULLS LAST;

-- `min`, `max` and `sum` of floats
SELECT to_varchar(CAST(min("T"."WEIGHT") AS DOUBLE), 'TME') AS c1, to_varchar(CAST(max("T"."SINGLE") AS DOUBLE), 'TME') AS c2, to_varchar(CAST(sum("T"."WEIGHT") AS DOUBLE), 'TME') AS c3
FROM t AS "T";

-- `DISTINCT`, `ORDER BY`, `LIMIT`
SELECT to_varchar("GROUPS__1"."C1", 'TME') AS c1, to_varchar("GROUPS__1"."C2") AS c2
FROM ((SELECT "T"."WEIGHT" AS c1, CAST(CAST("T"."ID" + 1 AS BIGINT) AS BIGINT) AS c2
FROM t AS "T"
GROUP BY 1, 2)) AS "GROUPS__1"
ORDER BY "GROUPS__1"."C1" DESC NULLS FIRST, "GROUPS__1"."C2" ASC NULLS FIRST LIMIT 5 OFFSET 2;

-- Joins on equality
SELECT to_varchar("A"."ID") AS c1
FROM ((t AS "A" INNER JOIN t AS "B" ON ("B"."ID" = CAST("A"."ID" + 1 AS BIGINT))) FULL JOIN t AS "C" ON (("C"."DAY" = "B"."DAY") AND "C"."GIFT"));

-- Outer joins without an equality
SELECT to_varchar("A"."ID") AS c1
FROM (t AS "A" LEFT JOIN t AS "B" ON ("B"."ID" > "A"."ID"));

-- Joins to moved dimension rows
SELECT "MOVED__1"."C2" AS c1, to_varchar(CAST(sum("T"."PRICE") AS DECIMAL(15,2))) AS c2
FROM t AS "T", (SELECT CAST(CAST(given.value[0] AS VARCHAR) AS BIGINT) AS c1, CAST(CAST(given.value[1] AS VARCHAR) AS VARCHAR) AS c2 FROM TABLE(flatten(parse_json('[["1","a"],["2",null]]'))) AS given) AS "MOVED__1"
WHERE ("MOVED__1"."C1" = "T"."ID")
GROUP BY 1;

-- Subqueries, also correlated by equality
SELECT to_varchar("T"."ID") AS c1
FROM t AS "T"
WHERE ("T"."ID" IN (SELECT "T_2"."BIG" AS c1
FROM t AS "T_2")) AND (NOT (EXISTS (SELECT TRUE
FROM t AS "B"
WHERE ("B"."BIG" = "T"."ID")))) AND ("T"."PRICE" > (SELECT CAST(min("C"."PRICE") AS DECIMAL(8,2)) AS c1
FROM t AS "C"
WHERE ("C"."DAY" = "T"."DAY")));

-- Other correlated subqueries
-- Refused: Snowflake runs a correlated subquery only as a condition that joins by equality
