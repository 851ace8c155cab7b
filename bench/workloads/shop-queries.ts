// Small queries that mostly join two tables with reclaimed rows, in the shapes that ORMs and dashboards give them.
import { type EverydayQuery, prepared, query, some } from "./everyday-queries.ts";
import { CUSTOMERS, ORDERS, PRODUCTS } from "./shop.ts";

const hotId = (run: number) => ORDERS - 500 - ((run * 7919) % (ORDERS / 20));
const coldId = (run: number) => 1000 + ((run * 104_729) % (ORDERS * 0.8));
const customer = (run: number) => ((run * 37) % (CUSTOMERS - 100)) + 1;
const numberOf = (id: number) => `R${String(id).padStart(9, "0")}`;
const hoursAgo = (hours: number) => new Date(Date.now() - hours * 3_600_000).toISOString().slice(0, 19);
const parameters = (count: number) => Array.from({ length: count }, (_, index) => `$${index + 1}`).join(", ");

/** The same query for a recent order, and for a reclaimed one. */
const forBoth = (make: typeof query, name: string, statement: (id: typeof hotId) => EverydayQuery["statement"]) => [
  make(`${name}, hot`, "hot", statement(hotId)),
  make(`${name}, cold`, "cold", statement(coldId)),
];

export const SHOP_QUERIES: readonly EverydayQuery[] = [
  ...forBoth(prepared, "Rails: preload", (id) => (run) => [
    `SELECT * FROM items WHERE order_id IN (${parameters(25)}) ORDER BY id`,
    ...some(25, id, run),
  ]),
  prepared("Rails: eager_load, the keys", "hot", () => [
    `SELECT DISTINCT o.created_at, o.id FROM orders o LEFT JOIN items i ON i.order_id = o.id ORDER BY o.created_at DESC LIMIT $1`,
    20,
  ]),
  prepared("Rails: eager_load, the rows", "hot", (run) => [
    `SELECT o.total, i.price FROM orders o LEFT JOIN items i ON i.order_id = o.id WHERE o.id IN (${parameters(20)})`,
    ...some(20, hotId, run),
  ]),
  prepared("Rails: has_many", "cold", (run) => [
    "SELECT * FROM orders WHERE customer_id = $1 AND deleted_at IS NULL ORDER BY created_at DESC",
    customer(run),
  ]),
  prepared("Rails: has_many through", "cold", (run) => [
    "SELECT i.* FROM items i JOIN orders o ON i.order_id = o.id WHERE o.customer_id = $1",
    customer(run),
  ]),
  prepared("Rails: an address in any case", "cold", (run) => [
    "SELECT * FROM orders WHERE LOWER(email) = LOWER($1) ORDER BY id DESC LIMIT 20",
    `c${customer(run)}@Example.com`,
  ]),
  ...forBoth(query, "Django: select_related", (id) => (run) => [
    `SELECT i.price, p.title, o.number FROM items i JOIN orders o ON i.order_id = o.id JOIN products p ON i.product_id = p.id
     WHERE i.order_id = ${id(run)}`,
  ]),
  query("Django: a filter across a relation", "hot", (run) => [
    `SELECT i.* FROM items i JOIN orders o ON i.order_id = o.id WHERE o.number = '${numberOf(hotId(run))}'`,
  ]),
  query("Django: annotate, the newest orders", "hot", () => [
    "SELECT o.id, SUM(i.price) FROM orders o LEFT JOIN items i ON o.id = i.order_id GROUP BY o.id ORDER BY o.id DESC LIMIT 25",
  ]),
  query("Django: annotate, a page of customers", "cold", (run) => [
    `SELECT c.id, c.name, COUNT(o.id) FROM customers c LEFT JOIN orders o ON c.id = o.customer_id
     WHERE c.id > ${customer(run)} GROUP BY c.id ORDER BY c.id LIMIT 25`,
  ]),
  query("Django: Subquery", "cold", (run) => [
    `SELECT c.id, (SELECT total FROM orders WHERE customer_id = c.id ORDER BY created_at DESC LIMIT 1)
     FROM customers c WHERE c.id > ${customer(run)} ORDER BY c.id LIMIT 25`,
  ]),
  query("Django: __in a query", "hot", (run) => [
    `SELECT * FROM items WHERE order_id IN (SELECT id FROM orders WHERE created_at >= '${hoursAgo(2 + (run % 3))}'::timestamp)`,
  ]),
  query("Django: distinct across a relation", "hot", (run) => [
    `SELECT DISTINCT o.id, o.total FROM orders o JOIN items i ON o.id = i.order_id WHERE i.quantity = ${(run % 3) + 1}
     ORDER BY o.id DESC LIMIT 20`,
  ]),
  ...forBoth(prepared, "Hibernate: join fetch", (id) => (run) => [
    "select o.*, i.* from orders o left join items i on o.id=i.order_id where o.id=$1",
    id(run),
  ]),
  prepared("Hibernate: optional filters", "hot", (run) => [
    "select count(id) from orders where ($1::varchar is null or status=$1) and ($2::timestamp is null or created_at>=$2)",
    "shipped",
    hoursAgo(24 + (run % 24)),
  ]),
  prepared("Prisma: _count", "hot", (run) => [
    `SELECT o.id, COALESCE(a.items, 0) FROM orders o
     LEFT JOIN (SELECT order_id, COUNT(*) AS items FROM items WHERE 1=1 GROUP BY order_id) a ON o.id = a.order_id
     WHERE (o.id = $1 AND 1=1) LIMIT $2 OFFSET $3`,
    hotId(run),
    1,
    0,
  ]),
  prepared("Prisma: include, as JSON", "hot", () => [
    `SELECT o.id, nested.items FROM orders o LEFT JOIN LATERAL (
       SELECT COALESCE(JSONB_AGG(JSONB_BUILD_OBJECT('id', id, 'price', price) ORDER BY id), '[]') AS items FROM items WHERE o.id = order_id
     ) nested ON true ORDER BY o.id DESC LIMIT $1`,
    20,
  ]),
  prepared("Prisma: some", "hot", (run) => [
    `SELECT id FROM orders o WHERE EXISTS (SELECT order_id FROM items WHERE quantity = $1 AND o.id = order_id AND order_id IS NOT NULL)
     ORDER BY id DESC LIMIT $2`,
    (run % 3) + 1,
    20,
  ]),
  query("Sequelize: include with a limit", "hot", (run) => [
    `SELECT o.*, i.price FROM (SELECT id, number FROM orders WHERE deleted_at IS NULL ORDER BY created_at DESC LIMIT 20 OFFSET ${(run % 5) * 20}) o
     LEFT JOIN items i ON o.id = i.order_id`,
  ]),
  query("Sequelize: a nested include", "cold", (run) => [
    `SELECT o.id, i.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id LEFT JOIN items i ON i.order_id = o.id
     WHERE c.id = ${customer(run)}`,
  ]),
  query("PostgREST: a page", "hot", (run) => [
    `WITH source AS (SELECT * FROM orders ORDER BY id DESC LIMIT 20 OFFSET ${run % 5})
     SELECT count(t), coalesce(json_agg(t), '[]') FROM (SELECT * FROM source) t`,
  ]),
  query("A product's latest buyers", "hot", (run) => [
    `SELECT o.customer_id FROM items i JOIN orders o ON o.id = i.order_id WHERE i.product_id = ${(run % PRODUCTS) + 1}
     ORDER BY i.created_at DESC, i.id LIMIT 10`,
  ]),
  query("Keys in an array, in its order", "hot", (run) => [
    "SELECT o.total FROM unnest($1::bigint[]) WITH ORDINALITY wanted (id, place) JOIN orders o USING (id) ORDER BY place",
    some(20, hotId, run),
  ]),
  query("The items of an order found by a subquery", "hot", (run) => [
    `SELECT * FROM items WHERE order_id = (SELECT id FROM orders WHERE number = '${numberOf(hotId(run))}')`,
  ]),
  query("A page by row_number", "hot", () => [
    "SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id DESC) AS n FROM orders) numbered WHERE n BETWEEN 21 AND 40",
  ]),
  query("A feed from two tables", "hot", () => [
    `SELECT * FROM (SELECT 'order' AS kind, id, created_at FROM orders UNION ALL SELECT 'item', id, created_at FROM items) feed
     ORDER BY created_at DESC, kind, id LIMIT 21`,
  ]),
  query("Metabase: recent sales by category", "hot", () => [
    `SELECT p.category, SUM(i.price) FROM items i LEFT JOIN products p ON i.product_id = p.id LEFT JOIN orders o ON i.order_id = o.id
     WHERE o.created_at >= DATE_TRUNC('day', NOW() - INTERVAL '2 day') GROUP BY 1 ORDER BY 1`,
  ]),
  query("Grafana: every day of the week", "hot", () => [
    `SELECT day, count(o.id) FROM generate_series(current_date - 6, current_date, interval '1 day') day
     LEFT JOIN orders o ON o.created_at >= day AND o.created_at < day + interval '1 day' GROUP BY day ORDER BY day`,
  ]),
  query("Dashboard: two figures of today", "hot", () => [
    `WITH today AS (SELECT * FROM orders WHERE created_at >= current_date)
     SELECT (SELECT count(*) FROM today), (SELECT sum(total) FROM today WHERE status = 'shipped')`,
  ]),
];
