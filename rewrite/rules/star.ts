import type { Expr, Select, Source, TableSource } from "../backend-tree.ts";
import type { TableRows } from "../cold/estimate.ts";
import { conjunctsOf } from "../expressions/logic.ts";
import { type Leaf, leavesOf } from "../transform.ts";
import { hasOuterJoin } from "./roll-up.ts";

/** A select of inner joins, with all of their conditions in its WHERE, and its largest table. */
export interface Star {
  readonly select: Omit<Select, "from"> & { readonly from: readonly Leaf[] };
  readonly table: TableSource;
}

const joinConditions = (source: Source): Expr[] =>
  source.kind === "join" ? [source.on, ...[source.left, source.right].flatMap(joinConditions)] : [];

/** Undefined for a select with an outer join, or with no table. */
export function starOf(select: Select, tableRows: TableRows): Star | undefined {
  if (select.from.some(hasOuterJoin)) return undefined;
  const from = select.from.flatMap(leavesOf);
  const where = [...select.from.flatMap(joinConditions), ...select.where].flatMap(conjunctsOf);
  const [table] = from
    .filter((leaf) => leaf.kind === "table")
    .sort((a, b) => tableRows(b.version) - tableRows(a.version));
  return table && { select: { ...select, from, where }, table };
}
