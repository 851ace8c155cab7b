import { childrenOf, type Expr } from "../backend-tree.ts";

const sizes = new WeakMap<Expr, number>();

/** Its nodes as printed, where one that is shared counts each time. */
export function sizeOf(expr: Expr): number {
  const size = sizes.get(expr) ?? childrenOf(expr).reduce((sum, child) => sum + sizeOf(child), 1);
  sizes.set(expr, size);
  return size;
}
