import type { Node } from "libpg-query";
import { LRUCache } from "lru-cache";
import { parseWithinLimits } from "../../rewrite/postgres/limits.ts";

const recent = new LRUCache<string, Node[]>({
  max: 16,
  maxSize: 256 * 1024,
  sizeCalculation: (_, sql) => sql.length + 1,
  memoMethod: (sql) => parseWithinLimits(sql),
});

/** A statement's tasks follow one another, mostly on one thread, and each needs its tree. */
export const parsed = (sql: string): Node[] => recent.memo(sql);
