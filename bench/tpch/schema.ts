// The TPC-H tables. Derived from the TPC Benchmark H specification, whose copyright the Transaction Processing Performance
// Council holds.

const COLUMNS = {
  region: "r_regionkey int, r_name char(25), r_comment varchar(152)",
  nation: "n_nationkey int, n_name char(25), n_regionkey int, n_comment varchar(152)",
  part: `p_partkey int, p_name varchar(55), p_mfgr char(25), p_brand char(10), p_type varchar(25), p_size int,
    p_container char(10), p_retailprice decimal(15,2), p_comment varchar(23)`,
  supplier: `s_suppkey int, s_name char(25), s_address varchar(40), s_nationkey int, s_phone char(15),
    s_acctbal decimal(15,2), s_comment varchar(101)`,
  partsupp: "ps_partkey int, ps_suppkey int, ps_availqty int, ps_supplycost decimal(15,2), ps_comment varchar(199)",
  customer: `c_custkey int, c_name varchar(25), c_address varchar(40), c_nationkey int, c_phone char(15),
    c_acctbal decimal(15,2), c_mktsegment char(10), c_comment varchar(117)`,
  lineitem: `l_orderkey int, l_partkey int, l_suppkey int, l_linenumber int, l_quantity decimal(15,2),
    l_extendedprice decimal(15,2), l_discount decimal(15,2), l_tax decimal(15,2), l_returnflag char(1),
    l_linestatus char(1), l_shipdate date, l_commitdate date, l_receiptdate date, l_shipinstruct char(25),
    l_shipmode char(10), l_comment varchar(44)`,
  orders: `o_orderkey int, o_custkey int, o_orderstatus char(1), o_totalprice decimal(15,2), o_orderdate date,
    o_orderpriority char(15), o_clerk char(15), o_shippriority int, o_comment varchar(79)`,
};

export type TpchTable = keyof typeof COLUMNS;
export const TPCH_TABLES = Object.keys(COLUMNS) as TpchTable[];

/** Nine tenths of each table's rows lie before its date. */
export const TPCH_BOUNDARIES = [
  { table: "lineitem", key: "l_shipdate", coldBefore: "1998-02-01" },
  { table: "orders", key: "o_orderdate", coldBefore: "1997-12-01" },
] as const;

const PRIMARY_KEYS: Record<TpchTable, string> = {
  region: "r_regionkey",
  nation: "n_nationkey",
  part: "p_partkey",
  supplier: "s_suppkey",
  partsupp: "ps_partkey, ps_suppkey",
  customer: "c_custkey",
  lineitem: "l_orderkey, l_linenumber",
  orders: "o_orderkey",
};

const INDEXES = [
  "nation (n_regionkey)",
  "supplier (s_nationkey)",
  "partsupp (ps_suppkey)",
  "customer (c_nationkey)",
  "orders (o_custkey)",
  "orders (o_orderdate)",
  "lineitem (l_partkey, l_suppkey)",
  "lineitem (l_suppkey)",
  "lineitem (l_shipdate)",
];

export const createTableSql = (schema: string, table: TpchTable): string =>
  `CREATE TABLE ${schema}.${table} (${COLUMNS[table].replace(/,(?=\s)|$/g, " NOT NULL$&")});`;

export const primaryKeySql = (schema: string, table: TpchTable): string =>
  `ALTER TABLE ${schema}.${table} ADD PRIMARY KEY (${PRIMARY_KEYS[table]});`;

/** Indexes on the foreign keys and the main dates. Without them PostgreSQL's correlated subqueries take hours. */
export const tpchIndexesSql = (schema: string): string =>
  INDEXES.map((index) => `CREATE INDEX ON ${schema}.${index};`).join("\n");
