// For a backend that bills each query, buckets share one result, in which a stored number names each row's bucket.

import type { Select } from "../../rewrite/backend-tree.ts";
import { arithmetic } from "../../rewrite/expressions/arithmetic.ts";
import { compare } from "../../rewrite/expressions/comparison.ts";
import { column, integerLiteral } from "../../rewrite/expressions/nodes.ts";
import type { Bucket } from "../backends/backend.ts";
import { ROW_SLOT } from "../backends/backend.ts";

/**
 * With `shared`, the select gives all buckets' rows, each after its bucket's number. Otherwise it gives this bucket's.
 * A result that may change is not `shareable`.
 */
export function divideResult(
  select: Select,
  { alias, bucket, buckets }: Bucket & { alias: string },
  shareable: boolean,
): { select: Select; shared?: Bucket } {
  const tag = arithmetic("remainder", column(alias, ROW_SLOT.field, ROW_SLOT.type), integerLiteral(buckets));
  const { outputs, groupBy, where, limit, offset } = select;
  // Each bucket has a first row of its own, and a total even of no rows.
  if (!shareable || limit !== undefined || offset || groupBy?.length === 0) {
    return { select: { ...select, where: [...where, compare("=", tag, integerLiteral(bucket))] } };
  }
  return {
    select: { ...select, outputs: [tag, ...outputs], groupBy: groupBy && [tag, ...groupBy] },
    shared: { bucket, buckets },
  };
}
