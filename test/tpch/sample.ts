// A small imitation of the TPC-H data, generated inside PostgreSQL so that the tests need no Java. It follows the
// specification's distributions. Each value is a hash of its row's key, so a scale always gives the same rows.

import { createTableSql, primaryKeySql, TPCH_TABLES, type TpchTable } from "../../bench/tpch/schema.ts";
import { oneOf, pick } from "../../offload-cli/demo/sales-history.ts";
import * as words from "./words.ts";

const ORDER_DAYS = 2406;
const TODAY = "DATE '1995-06-17'";
const TEXT_WORDS = 20_000;

const between = (key: string, seed: number, low: number, high: number): string =>
  `(${low} + ${pick(key, seed, high - low + 1)})`;
const cents = (key: string, seed: number, low: number, high: number): string =>
  `${between(key, seed, low, high)} * 0.01`;
const phrase = (key: string, seed: number, lists: readonly string[][]): string =>
  lists.map((names, index) => oneOf(key, seed + index, names)).join(" || ' ' || ");
const numbered = (prefix: string, key: string): string => `'${prefix}#' || lpad(${key}::text, 9, '0')`;

// Bytes are cut in constant time; text would be counted from its start.
const TEXT = `WITH words (text) AS MATERIALIZED (
  SELECT string_agg(${oneOf("n", 0, words.COMMENT_WORDS)}, ' ' ORDER BY n)::bytea FROM generate_series(1, ${TEXT_WORDS}) n)`;
const comment = (key: string, seed: number, shortest: number, longest: number): string =>
  `encode(substr((SELECT text FROM words), ${between(key, seed, 1, TEXT_WORDS * 6)},
    ${between(key, seed + 1, shortest, longest)}), 'escape')`;

/** The address, nation, phone and balance of a supplier or a customer. */
function party(seed: number): string {
  const nation = pick("n", seed, words.NATIONS.length);
  const phone = [`10 + ${nation}`, between("n", seed + 1, 100, 999), between("n", seed + 2, 100, 999)];
  return `left(repeat(md5((n * ${seed}::bigint)::text), 2), ${between("n", seed + 3, 10, 40)}), ${nation},
    concat_ws('-', ${phone}, ${between("n", seed + 4, 1000, 9999)}), ${cents("n", seed + 5, -99_999, 999_999)}`;
}

const retailPrice = (part: string): string => `(90000 + ${part} / 10 % 20001 + 100 * (${part} % 1000)) * 0.01`;
const orderKey = (n: string): string => `(${n} / 8 * 32 + ${n} % 8)`;
const orderDate = (key: string): string => `DATE '1992-01-01' + ${pick(key, 70, ORDER_DAYS)}`;

function rowsAt(scale: number): Record<TpchTable, string> {
  const count = (atScaleOne: number) => Math.max(Math.round(atScaleOne * scale), 4);
  const [suppliers, parts, customers] = [count(10_000), count(200_000), count(150_000)];
  // The step stays under a third of the suppliers, so a part's four suppliers differ at any scale.
  const step = (part: string) =>
    `${Math.floor(suppliers / 4)} + (${part} - 1) / ${suppliers} % ${Math.ceil(suppliers / 12)}`;
  const supplierOf = (part: string, nth: string) => `(${part} + ${nth} * (${step(part)})) % ${suppliers} + 1`;
  const buyer = pick("key", 71, Math.floor(customers / 3) * 2);
  return {
    region: `SELECT n - 1, name, ${comment("n", 1, 31, 115)}
      FROM unnest('{${words.REGIONS}}'::text[]) WITH ORDINALITY r (name, n)`,
    nation: `SELECT n - 1, name, region, ${comment("n", 3, 31, 114)}
      FROM unnest('{${words.NATIONS}}'::text[], '{${words.NATION_REGIONS}}'::int[]) WITH ORDINALITY r (name, region, n)`,
    part: `SELECT n, ${phrase("n", 10, Array(5).fill(words.COLOURS))}, 'Manufacturer#' || ${between("n", 15, 1, 5)},
        'Brand#' || ${between("n", 15, 1, 5)} || ${between("n", 16, 1, 5)}, ${phrase("n", 17, words.TYPE_SYLLABLES)},
        ${between("n", 20, 1, 50)}, ${phrase("n", 21, words.CONTAINER_SYLLABLES)}, ${retailPrice("n")},
        ${comment("n", 23, 5, 22)}
      FROM generate_series(1, ${parts}) n`,
    supplier: `SELECT n, ${numbered("Supplier", "n")}, ${party(30)},
        ${comment("n", 36, 25, 80)} || CASE n % 2000 WHEN 7 THEN ' Customer Complaints' WHEN 8 THEN ' Customer Recommends' ELSE '' END
      FROM generate_series(1, ${suppliers}) n`,
    partsupp: `SELECT n / 4, ${supplierOf("n / 4", "n % 4")}, ${between("n", 40, 1, 9999)}, ${cents("n", 41, 100, 100_000)},
        ${comment("n", 42, 49, 198)}
      FROM generate_series(4, ${parts * 4 + 3}) n`,
    customer: `SELECT n, ${numbered("Customer", "n")}, ${party(44)}, ${oneOf("n", 50, words.SEGMENTS)},
        ${comment("n", 51, 29, 116)}
      FROM generate_series(1, ${customers}) n`,
    lineitem: `SELECT key, part, ${supplierOf("part", pick("n", 53, 4))}, line, quantity, quantity * ${retailPrice("part")},
        ${cents("n", 54, 0, 10)}, ${cents("n", 55, 0, 8)},
        CASE WHEN shipped + transit > ${TODAY} THEN 'N' ELSE ${oneOf("n", 56, ["R", "A"])} END,
        CASE WHEN shipped > ${TODAY} THEN 'O' ELSE 'F' END, shipped, ordered + ${between("n", 57, 30, 90)}, shipped + transit,
        ${oneOf("n", 58, words.INSTRUCTIONS)}, ${oneOf("n", 59, words.SHIP_MODES)}, ${comment("n", 60, 10, 43)}
      FROM (
        SELECT *, ${between("n", 62, 1, parts)} AS part, ${between("n", 63, 1, 50)} AS quantity,
          ordered + ${between("n", 64, 1, 121)} AS shipped, ${between("n", 65, 1, 30)} AS transit
        FROM (SELECT ${orderKey("n")} AS key, ${orderDate(orderKey("n"))} AS ordered, generate_series(1, ${between("n", 66, 1, 7)}) AS line
          FROM generate_series(1, ${count(1_500_000)}) n) lines, LATERAL (SELECT key * 8::bigint + line AS n) numbered
        OFFSET 0) lines`,
    // A third of the customers, those whose key is a multiple of three, order nothing.
    orders: `SELECT key, ${buyer} / 2 * 3 + ${buyer} % 2 + 1, status, price, ${orderDate("key")},
        ${oneOf("key", 72, words.PRIORITIES)}, ${numbered("Clerk", between("key", 73, 1, count(1000)))}, 0,
        ${comment("key", 74, 19, 78)}
      FROM (
        SELECT l_orderkey AS key, sum(l_extendedprice * (1 + l_tax) * (1 - l_discount)) AS price,
          CASE WHEN bool_and(l_linestatus = 'F') THEN 'F' WHEN bool_and(l_linestatus = 'O') THEN 'O' ELSE 'P' END AS status
        FROM lineitem GROUP BY 1 ORDER BY 1) totals`,
  };
}

/** Makes the schema and its eight tables, with their rows, primary keys and statistics. Run it as one statement text. */
export function tpchSql({ scale, schema = "tpch" }: { scale: number; schema?: string }): string {
  const rows = rowsAt(scale);
  const load = (table: TpchTable) => `${createTableSql(schema, table)}
    ${TEXT} INSERT INTO ${table} ${rows[table]};
    ${primaryKeySql(schema, table)} ANALYZE ${table};`;
  return `CREATE SCHEMA ${schema}; SET LOCAL search_path = ${schema}; ${TPCH_TABLES.map(load).join("\n")}`;
}
