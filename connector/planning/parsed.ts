import type { Node } from "libpg-query";
import { LRUCache } from "lru-cache";
import { parseWithinLimits } from "../../rewrite/postgres/limits.ts";

const recent = new LRUCache<string, Node[]>({
  max: 16,
  maxSize: 256 * 1024,
  sizeCalculation: (_, sql) => sql.length + 1,
  memoMethod: (sql) => parseWithinLimits(sql),
});

/** Parses with a small cache, as each of a statement's tasks needs its tree and most run on the same thread. */
export const parsed = (sql: string): Node[] => recent.memo(sql);
