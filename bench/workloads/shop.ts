// A shop as Rails or Django would lay it out. It has an order for every two minutes up to the time of the load.

export const ORDERS = 600_000;
export const CUSTOMERS = 20_000;
export const PRODUCTS = 2000;
/** The oldest nine tenths of the orders, and of their items, are reclaimed. */
export const SHOP_HOT_DAYS = Math.round(ORDERS / 10 / 720);

export const shopSql = (schema: string, until: string): string => `
  CREATE SCHEMA ${schema};
  SET search_path = ${schema};
  CREATE TABLE customers (id bigint PRIMARY KEY, email varchar(255) NOT NULL UNIQUE, name text);
  INSERT INTO customers SELECT n, 'c' || n || '@example.com', 'Customer ' || n FROM generate_series(1, ${CUSTOMERS}) n;
  CREATE TABLE products (id int PRIMARY KEY, title text NOT NULL, category text);
  INSERT INTO products SELECT n, 'Product ' || n, 'category ' || n % 20 FROM generate_series(1, ${PRODUCTS}) n;
  CREATE TABLE orders (
    id bigint NOT NULL, customer_id bigint NOT NULL, number varchar(32) NOT NULL, status varchar(16) NOT NULL,
    total numeric(12,2) NOT NULL, email varchar(255), note text, meta jsonb, created_at timestamp(6) NOT NULL, deleted_at timestamp(6));
  INSERT INTO orders
    SELECT n, customer, 'R' || lpad(n::text, 9, '0'), CASE n % 50 WHEN 0 THEN 'cancelled' ELSE 'shipped' END, n % 49999 / 100.0,
           'C' || customer || '@example.com', CASE n % 7 WHEN 0 THEN 'note ' || md5(n::text) END,
           jsonb_build_object('channel', (ARRAY['web', 'app'])[n % 2 + 1], 'ref', 'x' || n), placed,
           CASE n % 97 WHEN 0 THEN placed + interval '1 day' END
    FROM generate_series(1::bigint, ${ORDERS}) n,
      LATERAL (SELECT abs(hashint8(n)) % ${CUSTOMERS} + 1, timestamp '${until}' - (${ORDERS} - n) * interval '2 minutes') made (customer, placed);
  CREATE TABLE items (
    id bigint NOT NULL, order_id bigint NOT NULL, product_id int NOT NULL, quantity int NOT NULL, price numeric(10,2) NOT NULL,
    created_at timestamp(6) NOT NULL);
  INSERT INTO items SELECT id * 2 - line, id, abs(hashint8(id * 2 - line)) % ${PRODUCTS} + 1, id % 3 + 1, id % 997 / 10.0, created_at
    FROM orders, generate_series(0, 1) line ORDER BY 1;
  ALTER TABLE orders ADD PRIMARY KEY (id), ADD UNIQUE (number), ADD FOREIGN KEY (customer_id) REFERENCES customers;
  ALTER TABLE items ADD PRIMARY KEY (id), ADD FOREIGN KEY (product_id) REFERENCES products;
  CREATE INDEX ON orders (customer_id);
  CREATE INDEX ON orders (created_at);
  CREATE INDEX ON orders (lower(email));
  CREATE INDEX ON items (order_id);
  CREATE INDEX ON items (product_id);
  CREATE INDEX ON items (created_at);
  RESET search_path`;
