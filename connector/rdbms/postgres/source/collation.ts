import type { Collation } from "../../../../rewrite/types.ts";
import type { Database } from "../session/database.ts";

/** Sample strings in byte order. Some versions of glibc sort C.UTF-8 differently past U+FFFF. */
const ORDER_PROBE = [..." -0AZ_a", "a b", "ab", ..."zÉé\u07ff\u0800中\ufffd\uffff\u{10000}😀\u{10ffff}"];

export async function probeCollation(db: Database, collation: string): Promise<Collation> {
  const [facts] = await db.select<{ deterministic: boolean; plain: boolean; sorted: string[]; cased: string }>(
    `SELECT collisdeterministic AS deterministic,
       CASE collprovider WHEN 'd' THEN datlocprovider ELSE collprovider END = 'b' OR collname = 'ucs_basic'
       OR CASE collprovider WHEN 'c' THEN collcollate WHEN 'd' THEN CASE datlocprovider WHEN 'c' THEN datcollate END END
          ~* '^(C|POSIX|C\\.UTF-?8)$' AS plain,
       ARRAY(SELECT sample FROM unnest($2::text[]) sample ORDER BY sample COLLATE ${collation}) AS sorted,
       upper('ié' COLLATE ${collation}) || lower('IÉ' COLLATE ${collation}) AS cased
     FROM pg_collation, pg_database WHERE pg_collation.oid = $1::regcollation AND datname = current_database()`,
    [collation, ORDER_PROBE],
  );
  return {
    deterministic: facts?.deterministic === true,
    byteOrder: facts?.plain === true && facts.sorted.join() === ORDER_PROBE.join(),
    caseMapping: facts?.cased === "IéiÉ" ? "ascii" : facts?.cased === "IÉié" ? "unicode" : "other",
  };
}
