-- Every stored type
SELECT "t"."id" AS c1, CAST("t"."big" AS VARCHAR) AS c2, "t"."price" AS c3, "t"."rate" AS c4, "t"."bare" AS c5, "t"."bare__scale" AS c5__scale, CAST("t"."single" AS DOUBLE) AS c6, CAST("t"."weight" AS DOUBLE) AS c7, "t"."code" AS c8, "t"."city" AS c9, "t"."day" AS c10, "t"."placed" AS c11, "t"."paid" AS c12, CAST("t"."clock" AS VARCHAR) AS c13, "t"."gift" AS c14, to_hex("t"."token") AS c15, to_hex("t"."photo") AS c16
FROM t AS "t";

-- Comparisons, `AND`, `OR`, `NOT`, `IS NULL`
SELECT "t"."id" AS c1
FROM t AS "t"
WHERE (("t"."big" <> CAST('9007199254740993' AS BIGINT)) OR (NOT "t"."gift")) AND ("t"."price" <= CAST('-1.50' AS DECIMAL(8,2))) AND ("t"."day" > CAST('2020-05-05' AS DATE)) AND ("t"."id" IS DISTINCT FROM "t"."big") AND ("t"."code" IS NULL);

-- Comparisons of times, UUIDs and bytes
SELECT "t"."id" AS c1
FROM t AS "t"
WHERE ("t"."paid" >= CAST('2020-02-29 22:00:00.000001' AS TIMESTAMP(6))) AND ("t"."clock" < CAST('86400000000' AS BIGINT)) AND ("t"."token" = from_hex(replace('ffffffff-0000-0000-0000-000000000001', '-'))) AND ("t"."photo" > from_hex('00ff'));

-- Comparisons with `infinity`, BC or years past 9999
-- Refused: some dates lie outside the years 1 to 9999

-- Comparisons of floats, with NaN greatest
SELECT "t"."id" AS c1
FROM t AS "t"
WHERE (NOT (("t"."weight" + 0) < (CAST('Infinity' AS DOUBLE) + 0) OR (NOT is_nan("t"."weight") AND is_nan(CAST('Infinity' AS DOUBLE))))) AND ((CAST("t"."single" AS DOUBLE) + 0) = ("t"."weight" + 0) OR (is_nan(CAST("t"."single" AS DOUBLE)) AND is_nan("t"."weight"))) AND (("t"."single" + 0) < (CAST('0.10000000149011612' AS REAL) + 0) OR (NOT is_nan("t"."single") AND is_nan(CAST('0.10000000149011612' AS REAL))));

-- `IN` lists
SELECT "t"."id" AS c1
FROM t AS "t"
WHERE ("t"."id" IN (1, 2, 4)) AND ("t"."city" IN ('it''s', 'a\b', 'a
b')) AND ("t"."id" <= 4);

-- `IN` on floats
-- Refused: Trino does not find NaN with IN

-- `CASE`, `COALESCE`, `LEAST`
SELECT CAST((CASE WHEN "t"."gift" THEN "t"."price" ELSE CAST(0 AS DECIMAL(2,2)) END) AS DECIMAL(4,2)) AS c1, (CASE WHEN "t"."gift" THEN 2 ELSE 0 END) AS c1__scale, CAST(coalesce("t"."city", "t"."code") AS VARCHAR) AS c2, CAST((CASE WHEN ("t"."id" <= 5) THEN "t"."id" ELSE 5 END) AS INTEGER) AS c3
FROM t AS "t";

-- Integer arithmetic
SELECT CAST((CAST((CAST((CAST("t"."id" AS INTEGER) + 1) AS INTEGER) * (- "t"."id")) AS INTEGER) - abs("t"."id")) AS INTEGER) AS c1, CAST((CAST("t"."id" AS INTEGER) / 7) AS INTEGER) AS c2, CAST((CAST("t"."id" AS INTEGER) % 7) AS INTEGER) AS c3
FROM t AS "t";

-- Decimal arithmetic
SELECT CAST(CAST(CAST("t"."price" * "t"."price" AS DECIMAL(8,4)) + CAST(CAST('0.5' AS DECIMAL(1,1)) AS DECIMAL(4,4)) AS DECIMAL(8,4)) AS DECIMAL(8,4)) AS c1, CAST(CAST("t"."rate" - CAST("t"."price" AS DECIMAL(12,10)) AS DECIMAL(13,10)) AS DECIMAL(13,10)) AS c2, CAST(CAST("t"."price" % CAST(2 AS DECIMAL(3,2)) AS DECIMAL(4,2)) AS DECIMAL(4,2)) AS c3
FROM t AS "t";

-- Rounded decimals and quotients
SELECT CAST(CAST(CAST((CAST((CASE WHEN (CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN (CAST(CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) AS BIGINT) - 5) ELSE (CAST(CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) AS BIGINT) + 5) END) AS BIGINT) / 10) AS DECIMAL(3,0)) * CAST('0.1' AS DECIMAL(1,1)) AS DECIMAL(3,1)) AS DECIMAL(3,1)) AS c1, CAST(CAST((CAST((CASE WHEN (CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN (CAST(CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) AS BIGINT) - 0) ELSE (CAST(CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) AS BIGINT) + (CAST(abs(CAST('-300' AS BIGINT)) AS BIGINT) - 1)) END) AS BIGINT) / CAST('-300' AS BIGINT)) AS DECIMAL(2,0)) AS DECIMAL(2,0)) AS c2, CAST(CAST(CAST((CAST((CASE WHEN (CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) < 0) THEN (CAST(CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) AS BIGINT) - 50) ELSE (CAST(CAST(CAST("t"."price" * CAST('100' AS DECIMAL(3,0)) AS DECIMAL(6,2)) AS BIGINT) AS BIGINT) + 50) END) AS BIGINT) / 100) AS DECIMAL(2,0)) AS INTEGER) AS INTEGER) AS c3, CAST(CAST("t"."price" * CAST('0.01' AS DECIMAL(2,2)) AS DECIMAL(4,4)) AS DECIMAL(4,4)) AS c4, (CASE WHEN (abs("t"."price") >= CAST('0.02' AS DECIMAL(8,2))) THEN 20 WHEN (abs("t"."price") >= CAST('0.01' AS DECIMAL(8,2))) THEN 24 ELSE 20 END) AS c4__scale
FROM t AS "t";

-- Products of over 12 decimal places
SELECT CAST(CAST("t"."rate" * "t"."rate" AS DECIMAL(22,20)) AS DECIMAL(22,20)) AS c1
FROM t AS "t";

-- `double precision` arithmetic
SELECT CAST(CAST((CASE WHEN is_infinite(("t"."weight" * "t"."weight")) AND NOT is_infinite("t"."weight") AND NOT is_infinite("t"."weight") THEN fail('value out of range: overflow') WHEN ("t"."weight" * "t"."weight") = 0 AND "t"."weight" <> 0 AND "t"."weight" <> 0 AND NOT is_infinite("t"."weight") THEN fail('value out of range: underflow') ELSE ("t"."weight" * "t"."weight") END) AS DOUBLE) AS DOUBLE) AS c1
FROM t AS "t";

-- `real` arithmetic
SELECT CAST(CAST((CASE WHEN is_infinite(("t"."single" + "t"."single")) AND NOT is_infinite("t"."single") AND NOT is_infinite("t"."single") THEN fail('value out of range: overflow') ELSE ("t"."single" + "t"."single") END) AS REAL) AS DOUBLE) AS c1
FROM t AS "t";

-- Integers as decimals, floats or text
SELECT CAST(CAST("t"."id" AS DECIMAL(4,0)) AS DECIMAL(4,0)) AS c1, CAST(CAST(CAST("t"."id" AS DOUBLE) AS DOUBLE) AS DOUBLE) AS c2, CAST(CAST("t"."id" AS VARCHAR) AS VARCHAR) AS c3
FROM t AS "t";

-- Decimals as floats
SELECT CAST(CAST(CAST("t"."price" AS DOUBLE) AS DOUBLE) AS DOUBLE) AS c1
FROM t AS "t";

-- Text functions
SELECT CAST(("t"."city" || "t"."code") AS VARCHAR) AS c1, CAST(length("t"."city") AS INTEGER) AS c2, CAST(length(to_utf8("t"."city")) AS INTEGER) AS c3, CAST(substr("t"."city", 2, 3) AS VARCHAR) AS c4, CAST(rtrim(ltrim("t"."city", ' '), ' ') AS VARCHAR) AS c5, CAST(replace("t"."city", "t"."code", substr('-', 1, length("t"."code") * length('-'))) AS VARCHAR) AS c6, CAST(strpos("t"."city", 'x') AS INTEGER) AS c7
FROM t AS "t";

-- `LIKE`
SELECT "t"."id" AS c1
FROM t AS "t"
WHERE ("t"."city" LIKE 'a\_%' ESCAPE '\');

-- `upper` and `lower` of ASCII text
SELECT CAST(upper("t"."code") AS VARCHAR) AS c1, CAST(lower("t"."code") AS VARCHAR) AS c2, CAST(translate("t"."city", 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ') AS VARCHAR) AS c3
FROM t AS "t";

-- `upper` and `lower` of other text
-- Refused: the backend may map case otherwise past ASCII

-- `extract`, `to_char`
SELECT CAST(CAST(year("t"."placed") AS DECIMAL(4,0)) AS DECIMAL(4,0)) AS c1, CAST(CAST(quarter("t"."placed") AS DECIMAL(1,0)) AS DECIMAL(1,0)) AS c2, CAST(CAST(month("t"."placed") AS DECIMAL(2,0)) AS DECIMAL(2,0)) AS c3, CAST(CAST(week("t"."placed") AS DECIMAL(2,0)) AS DECIMAL(2,0)) AS c4, CAST(CAST(day("t"."placed") AS DECIMAL(2,0)) AS DECIMAL(2,0)) AS c5, CAST(CAST(hour("t"."placed") AS DECIMAL(2,0)) AS DECIMAL(2,0)) AS c6, CAST(CAST(minute("t"."placed") AS DECIMAL(2,0)) AS DECIMAL(2,0)) AS c7, CAST(CAST(year_of_week("t"."placed") AS DECIMAL(4,0)) AS DECIMAL(4,0)) AS c8, CAST(CAST(day_of_week("t"."placed") AS DECIMAL(1,0)) AS DECIMAL(1,0)) AS c9, CAST(CAST(day_of_year("t"."placed") AS DECIMAL(3,0)) AS DECIMAL(3,0)) AS c10, CAST((lpad(CAST(year("t"."day") AS VARCHAR), 4, '0') || '-' || lpad(CAST(month("t"."day") AS VARCHAR), 2, '0')) AS VARCHAR) AS c11
FROM t AS "t";

-- `date_trunc`, and casts among dates
SELECT CAST(date_trunc('year', "t"."placed") AS TIMESTAMP(6)) AS c1, CAST(date_trunc('quarter', "t"."placed") AS TIMESTAMP(6)) AS c2, CAST(date_trunc('month', "t"."placed") AS TIMESTAMP(6)) AS c3, CAST(date_trunc('week', "t"."placed") AS TIMESTAMP(6)) AS c4, CAST(date_trunc('day', "t"."placed") AS TIMESTAMP(6)) AS c5, CAST(date_trunc('hour', "t"."placed") AS TIMESTAMP(6)) AS c6, CAST(date_trunc('minute', "t"."placed") AS TIMESTAMP(6)) AS c7, CAST(date_trunc('second', "t"."placed") AS TIMESTAMP(6)) AS c8, CAST(CAST(CAST("t"."paid" AS TIMESTAMP(6)) AS DATE) AS DATE) AS c9, CAST(CAST("t"."day" AS TIMESTAMP(6)) AS TIMESTAMP(6)) AS c10
FROM t AS "t";

-- Date arithmetic
SELECT CAST(date_add('day', "t"."id", "t"."day") AS DATE) AS c1, CAST(date_diff('day', CAST('2020-01-01' AS DATE), "t"."day") AS INTEGER) AS c2, CAST(date_add('millisecond', CAST('5400000000' AS BIGINT) / 1000, date_add('month', 1, "t"."placed")) AS TIMESTAMP(6)) AS c3
FROM t AS "t";

-- `GROUP BY`, `HAVING`, `FILTER`
SELECT CAST((CAST("groups__1"."c1" AS INTEGER) + 1) AS INTEGER) AS c1, CAST("groups__1"."c2" AS VARCHAR) AS c2, CAST("groups__1"."c3" AS VARCHAR) AS c3, "groups__1"."c4" AS c4, "groups__1"."c5" AS c5, "groups__1"."c5__scale" AS c5__scale, "groups__1"."c6" AS c6, "groups__1"."c6__scale" AS c6__scale, "groups__1"."c7" AS c7, "groups__1"."c8" AS c8
FROM ((SELECT CAST((CAST("t"."id" AS INTEGER) % 2) AS INTEGER) AS c1, CAST(count(*) FILTER (WHERE "t"."gift") AS BIGINT) AS c2, CAST(count(DISTINCT "t"."city") AS BIGINT) AS c3, CAST(sum(CAST("t"."big" AS DECIMAL(30,0))) AS DECIMAL(30,0)) AS c4, CAST(sum("t"."bare") AS DECIMAL(20,3)) AS c5, max("t"."bare__scale") FILTER (WHERE (NOT ("t"."bare" IS NULL))) AS c5__scale, CAST(min("t"."bare") AS DECIMAL(9,3)) AS c6, min_by("t"."bare__scale", "t"."bare") FILTER (WHERE (NOT ("t"."bare" IS NULL))) AS c6__scale, CAST(bool_and("t"."gift") AS BOOLEAN) AS c7, CAST(bool_or("t"."gift") AS BOOLEAN) AS c8, CAST(max("t"."day") AS DATE) AS c9, CAST(sum("t"."price") AS DECIMAL(15,2)) AS c10
FROM t AS "t"
GROUP BY 1)) AS "groups__1"
WHERE ("groups__1"."c9" > CAST('2020-02-02' AS DATE))
ORDER BY "groups__1"."c10" ASC NULLS LAST;

-- `min`, `max` and `sum` of floats
SELECT CAST(CAST(min("t"."weight") AS DOUBLE) AS DOUBLE) AS c1, CAST(CAST(if(bool_or(is_nan("t"."single")), CAST(nan() AS REAL), max("t"."single")) AS REAL) AS DOUBLE) AS c2, CAST(CAST(CASE WHEN bool_and("t"."weight" = 0 AND 1e0 / "t"."weight" < 0) THEN DOUBLE '-0' ELSE sum("t"."weight") END AS DOUBLE) AS DOUBLE) AS c3
FROM t AS "t";

-- `DISTINCT`, `ORDER BY`, `LIMIT`
SELECT CAST("groups__1"."c1" AS DOUBLE) AS c1, "groups__1"."c2" AS c2
FROM ((SELECT "t"."weight" AS c1, CAST((CAST("t"."id" AS INTEGER) + 1) AS INTEGER) AS c2
FROM t AS "t"
GROUP BY 1, 2)) AS "groups__1"
ORDER BY is_nan("groups__1"."c1") DESC NULLS FIRST, ("groups__1"."c1" + 0) DESC NULLS FIRST, "groups__1"."c2" ASC NULLS FIRST OFFSET 2 LIMIT 5;

-- Joins on equality
SELECT "a"."id" AS c1
FROM ((t AS "a" INNER JOIN t AS "b" ON ("b"."id" = (CAST("a"."id" AS INTEGER) + 1))) FULL JOIN t AS "c" ON (("c"."day" = "b"."day") AND "c"."gift"));

-- Outer joins without an equality
SELECT "a"."id" AS c1
FROM (t AS "a" LEFT JOIN t AS "b" ON ("b"."id" > "a"."id"));

-- Joins to moved dimension rows
SELECT "moved__1"."c2" AS c1, CAST(sum("t"."price") AS DECIMAL(15,2)) AS c2
FROM t AS "t", (SELECT CAST(given.cells[1] AS INTEGER) AS c1, CAST(given.cells[2] AS VARCHAR) AS c2 FROM UNNEST(CAST(json_parse('[["1","a"],["2",null]]') AS ARRAY(ARRAY(VARCHAR)))) AS given (cells)) AS "moved__1"
WHERE ("moved__1"."c1" = "t"."id")
GROUP BY 1;

-- Subqueries, also correlated by equality
SELECT "t"."id" AS c1
FROM t AS "t"
WHERE ("t"."id" IN (SELECT "t_2"."big" AS c1
FROM t AS "t_2")) AND (NOT (EXISTS (SELECT TRUE
FROM t AS "b"
WHERE ("b"."big" = "t"."id")))) AND ("t"."price" > (SELECT CAST(min("c"."price") AS DECIMAL(8,2)) AS c1
FROM t AS "c"
WHERE ("c"."day" = "t"."day")));

-- Other correlated subqueries
-- Refused: Trino runs a correlated subquery only as a condition that joins by equality
