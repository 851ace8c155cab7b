#!/bin/sh
# Has a release write a small installation, and keeps it as the fixture from which the upgrade is tested.
# Usage: OFFLOAD_RDBMS=<an empty database, as postgres> make-fixture.sh <the release's tierline.js> <the fixture's folder>
set -eu
release=$1 fixture=$2
OFFLOAD_HOME=$(mktemp -d)
export OFFLOAD_HOME
chmod 755 "$OFFLOAD_HOME"
tierline() { node "$release" "$@" -x; }
sql() { psql -q -v ON_ERROR_STOP=1 "$OFFLOAD_RDBMS" "$@"; }

sql <<'SQL'
CREATE SCHEMA shop;
CREATE TABLE shop.sales (id int, day date, note text, amount numeric, tags int[], seen timestamptz) PARTITION BY RANGE (day);
CREATE TABLE shop.y2010 PARTITION OF shop.sales FOR VALUES FROM ('2010-01-01') TO ('2011-01-01');
CREATE TABLE shop.y2011 PARTITION OF shop.sales FOR VALUES FROM ('2011-01-01') TO ('2012-01-01');
CREATE TABLE shop.later PARTITION OF shop.sales FOR VALUES FROM ('2012-01-01') TO (MAXVALUE);
INSERT INTO shop.sales VALUES (1, '2010-03-01', 'é', 1.5, '{1,2}', '2010-03-01 08:00+00'), (2, '2010-03-02', NULL, 2.50, NULL, 'infinity'),
  (3, '2011-03-01', '', -3, '{}', NULL), (4, '2012-03-01', 'hot', 4, '{4}', NULL), (5, '2013-03-01', 'é', 5, NULL, NULL);
CREATE VIEW shop.ids AS SELECT id FROM shop.sales;
CREATE TYPE shop.grade AS ENUM ('junior', 'senior');
CREATE TABLE shop.staff (id int PRIMARY KEY, salary int, grade shop.grade);
CREATE INDEX ON shop.staff (salary);
INSERT INTO shop.staff VALUES (1, 31415926, 'junior'), (2, 92718281, 'senior');
CREATE SCHEMA untouched;
CREATE TABLE untouched.sales AS TABLE shop.sales;
CREATE TABLE untouched.staff AS TABLE shop.staff;
CREATE TABLE untouched.clicks AS SELECT 1::bigint AS id, 'home' AS page;
SQL
printf 'id,page\n1,home\n' >"$OFFLOAD_HOME/clicks.csv"

tierline offload -t shop.sales --offload-key day --older-than-date 2011-01-01
tierline reclaim -t shop.sales
tierline offload -t shop.sales --older-than-date 2012-01-01
tierline present -t shop.sales --aggregate-by note --measures id --numeric-fns sum --materialize
tierline offload -t shop.staff
tierline reclaim -t shop.staff --accept-weaker-constraints
tierline present -t shop.clicks --from "$OFFLOAD_HOME/clicks.csv"

if [ "$(sql -Atc 'SELECT number FROM tierline.format')" -lt 3 ]; then
  tierline present -t shop.staff --preprocessor --num-buckets 1
else
  # From format 3 on, reclaim has cut both tables over. These add keys across the tiers, and changes that no fold has seen.
  for schema in shop untouched; do
    sql -c "SET search_path = $schema" -f - <<'SQL'
CREATE TABLE orders (id int PRIMARY KEY, code text UNIQUE, total int);
CREATE TABLE lines (id int PRIMARY KEY, orders_id int REFERENCES orders ON DELETE CASCADE);
INSERT INTO orders SELECT n, 'o' || n, n FROM generate_series(1, 12) n;
INSERT INTO lines VALUES (1, 11);
SQL
  done
  tierline offload -t shop.orders --offload-key id --less-than-value 11
  tierline reclaim -t shop.orders --less-than-value 7
  OFFLOAD_FOLD_SECONDS=0 node "$release" serve &
  connector=$!
  trap 'kill $connector' EXIT
  until sql -c 'SELECT count(*) FROM shop.orders' >/dev/null; do sleep 1 && kill -0 $connector || exit; done
  for schema in shop untouched; do
    sql -c "SET search_path = $schema" -f - <<'SQL'
UPDATE orders SET total = -total WHERE id IN (1, 7);
DELETE FROM orders WHERE id IN (2, 8);
INSERT INTO orders VALUES (0, 'late', 0);
INSERT INTO lines VALUES (2, 3);
UPDATE sales SET amount = amount + 10 WHERE id IN (1, 3);
SQL
  done
  trap - EXIT
  kill $connector
  wait $connector
fi

# The test puts its own home, credentials and port in place of the marks.
rm -rf "$fixture" "$OFFLOAD_HOME/data/spill"
mkdir "$fixture"
find "$OFFLOAD_HOME" -maxdepth 1 \( -name data -o -name locations -o -name clicks.csv \) -exec cp -r {} "$fixture" \;
pg_dump --no-owner "$OFFLOAD_RDBMS" | grep -v '^--\|^\\\(un\)\?restrict' | cat -s >"$fixture/database.sql"
find "$fixture" -name '*.json' -o -name '*.sql' | xargs sed -i "
  s|$OFFLOAD_HOME|@HOME@|g; s|$(cat "$OFFLOAD_HOME/conf/connector.secret")|@SECRET@|; s|port '${OFFLOAD_FDW_PORT:-7481}'|port '@PORT@'|; s| at $(hostname):[0-9]*| at db.example:5432|
  s|'sign-in-only-[0-9a-f]*'|'@PASSWORD@'|; /^COPY tierline.request_keys /{n;s|\t.*|\t@ROWS_KEY@\t@ESTIMATES_KEY@|}"
rm -rf "$OFFLOAD_HOME"
