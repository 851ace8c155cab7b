// A generated star schema in the shape of Oracle's sales-history sample. The same size always gives the same rows.

const FIRST_YEAR = 2010;
const YEARS = 5;
const DAYS = 1826;
const PRODUCTS = 72;
const CHANNELS = 5;
const PROMOTIONS = 30;
const NO_PROMOTION = 999;
const SALES_PER_CUSTOMER = 40;

/** Nine tenths of the sales lie before this date, at which a partition ends. */
export const COLD_BEFORE = "2014-07-01";

const FIRST_DAY = `DATE '${FIRST_YEAR}-01-01'`;

/** A repeatable number from 0 up to `count`, for each value of `key`. */
export const pick = (key: string, seed: number, count: number): string =>
  `((hashint8extended(${key}, ${seed}) & 2147483647) % ${count})::int`;

export const oneOf = (key: string, seed: number, names: readonly string[]): string =>
  `('{${names.join(",")}}'::text[])[1 + ${pick(key, seed, names.length)}]`;

const listPrice = (product: string): string => `((${product} * ${product} * 37 % 400 + 7) + 0.99)`;

function quarters(table: string): string {
  const start = (index: number) => `'${FIRST_YEAR + Math.floor(index / 4)}-${(index % 4) * 3 + 1}-01'`;
  return Array.from({ length: YEARS * 4 }, (_, index) => {
    const name = `${table}_${FIRST_YEAR + Math.floor(index / 4)}_q${(index % 4) + 1}`;
    return `CREATE TABLE ${name} PARTITION OF ${table} FOR VALUES FROM (${start(index)}) TO (${start(index + 1)});`;
  }).join("\n");
}

const dimensions = (schema: string, customers: number): string => `
  CREATE TABLE ${schema}.times AS
    SELECT day AS time_id, to_char(day, 'FMDay') AS day_name, extract(month FROM day)::int AS calendar_month_number,
      to_char(day, 'YYYY-MM') AS calendar_month_desc, extract(quarter FROM day)::int AS calendar_quarter_number,
      extract(year FROM day)::int AS calendar_year
    FROM (SELECT ${FIRST_DAY} + n AS day FROM generate_series(0, ${DAYS - 1}) n) days;
  CREATE TABLE ${schema}.products AS
    SELECT n AS prod_id, 'Product ' || n AS prod_name,
      ${oneOf("n", 1, ["Electronics", "Hardware", "Peripherals", "Photo", "Software"])} AS prod_category,
      ${listPrice("n")}::numeric(8,2) AS prod_list_price
    FROM generate_series(1, ${PRODUCTS}) n;
  CREATE TABLE ${schema}.customers AS
    SELECT n AS cust_id, 'Customer ' || n AS cust_name, 1940 + ${pick("n", 2, 55)} AS cust_year_of_birth,
      ${oneOf("n", 3, ["Berlin", "Lagos", "Leeds", "Lyon", "Osaka", "Pune", "São Paulo", "Toronto"])} AS cust_city
    FROM generate_series(1, ${customers}) n;
  CREATE TABLE ${schema}.channels AS
    SELECT n AS channel_id, ('{Direct Sales,Tele Sales,Catalog,Internet,Partners}'::text[])[n] AS channel_desc
    FROM generate_series(1, ${CHANNELS}) n;
  CREATE TABLE ${schema}.promotions AS
    SELECT n AS promo_id, 'Promotion ' || n AS promo_name,
      ${oneOf("n", 4, ["internet", "magazine", "post", "radio", "TV"])} AS promo_category
    FROM generate_series(1, ${PROMOTIONS}) n UNION ALL SELECT ${NO_PROMOTION}, 'No promotion', 'none';
  ALTER TABLE ${schema}.times ADD PRIMARY KEY (time_id);
  ALTER TABLE ${schema}.products ADD PRIMARY KEY (prod_id);
  ALTER TABLE ${schema}.customers ADD PRIMARY KEY (cust_id);
  ALTER TABLE ${schema}.channels ADD PRIMARY KEY (channel_id);
  ALTER TABLE ${schema}.promotions ADD PRIMARY KEY (promo_id);
  ANALYZE ${["times", "products", "customers", "channels", "promotions"].map((name) => `${schema}.${name}`)};`;

// Sales come in date order. A product has one promotion a month at most, and the first sale is of product 23.
const sales = (schema: string, rows: number, customers: number): string => `
  CREATE TABLE ${schema}.sales (
    prod_id int NOT NULL, cust_id int NOT NULL, time_id date NOT NULL, channel_id int NOT NULL, promo_id int NOT NULL,
    quantity_sold numeric(10,2) NOT NULL, amount_sold numeric(10,2) NOT NULL
  ) PARTITION BY RANGE (time_id);
  ${quarters(`${schema}.sales`)}
  INSERT INTO ${schema}.sales
    SELECT product, 1 + ${pick("n", 5, customers)}, ${FIRST_DAY} + day, 1 + ${pick("n", 6, CHANNELS)},
      CASE WHEN promotion < ${PROMOTIONS} THEN 1 + promotion ELSE ${NO_PROMOTION} END,
      quantity, quantity * ${listPrice("product")} * (90 + ${pick("n", 7, 11)}) * 0.01
    FROM (
      SELECT *, ${pick("day / 30 * 100 + product", 8, PROMOTIONS * 4)} AS promotion
      FROM (
        SELECT n, (n * ${DAYS} / ${rows})::int AS day, 1 + ${pick("n", 9, 16)} / 6 AS quantity,
          CASE n WHEN 0 THEN 23 ELSE 1 + ${pick("n", 10, PRODUCTS)} END AS product
        FROM (SELECT generate_series(0::bigint, ${rows - 1}) AS n) numbers OFFSET 0
      ) drawn OFFSET 0
    ) promoted;
  ANALYZE ${schema}.sales;`;

const costs = (schema: string): string => `
  CREATE TABLE ${schema}.costs (
    prod_id int NOT NULL, time_id date NOT NULL, promo_id int NOT NULL, channel_id int NOT NULL,
    unit_cost numeric(10,2) NOT NULL, unit_price numeric(10,2) NOT NULL
  ) PARTITION BY RANGE (time_id);
  ${quarters(`${schema}.costs`)}
  INSERT INTO ${schema}.costs
    SELECT *, ${listPrice("prod_id")} * (55 + channel_id * 3) * 0.01, ${listPrice("prod_id")}
    FROM (SELECT DISTINCT prod_id, time_id, promo_id, channel_id FROM ${schema}.sales) sold
    ORDER BY time_id, prod_id, channel_id;
  ANALYZE ${schema}.costs;`;

interface SalesHistory {
  /** The number of sales. The costs table gets a row for each product, day and channel that had a sale. */
  readonly rows: number;
  readonly schema?: string;
  readonly withCosts?: boolean;
}

/** The PostgreSQL script that makes and fills the schema. */
export function salesHistorySql({ rows, schema = "sh", withCosts = true }: SalesHistory): string {
  const customers = Math.ceil(rows / SALES_PER_CUSTOMER);
  const facts = sales(schema, rows, customers) + (withCosts ? costs(schema) : "");
  return `CREATE SCHEMA ${schema}; ${dimensions(schema, customers)} ${facts}`;
}
