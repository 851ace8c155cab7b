// The SELECT that PostgreSQL runs itself in the place of a request that is too large. It gives the same rows.
import type { Node, SelectStmt } from "libpg-query";
import { outputField } from "../plan.ts";
import { type Placement, placementsOf } from "../postgres/joins.ts";
import { columnNode, conjunction, findAll, required, transform } from "../postgres/syntax.ts";
import { derivedTable, plainSelect, query } from "../postgres/template.ts";
import { throughChannel } from "./assemble.ts";
import type { Rewriting } from "./context.ts";
import { aliasOfItem, storedColumn, usedColumns } from "./inspect.ts";
import { Probe } from "./probe.ts";
import { lengthOfValue } from "./request-size.ts";
import { localConditions, rowsAfter } from "./rules/data-movement.ts";

/** The conditions on a relation that add only a few bytes to its request. */
function shortConditions(rewriting: Rewriting, placement: Placement): Node[] {
  const probe = new Probe(rewriting);
  return localConditions(rewriting, placement).filter(
    (node) =>
      !findAll(node, "SubLink").length && !probe.valuesIn(node).some((value) => lengthOfValue(rewriting, value)),
  );
}

/** The select, with the hybrid view of this alias replaced by a plain scan of its cold rows. */
export function overColdRows(
  rewriting: Rewriting,
  select: SelectStmt,
  alias: string,
  requestFor: (scan: SelectStmt) => Node,
): SelectStmt {
  const placement = required(placementsOf(select).find(({ item }) => aliasOfItem(item) === alias));
  const { item } = placement;
  const columns = usedColumns(select, alias).map((name) => required(storedColumn(rewriting.tableOf(item), name)));
  const targets = (value: (name: string, index: number) => Node) =>
    columns.length ? columns.map(({ name }, index) => ({ ResTarget: { name, val: value(name, index) } })) : undefined;
  const conditions = shortConditions(rewriting, placement);
  const targetList = targets((name) => columnNode(alias, name));
  const scan = plainSelect({ targetList, fromClause: [item], whereClause: conjunction(conditions) });
  const rows = throughChannel({
    alias,
    request: query`SELECT ${requestFor(scan)} AS request`,
    types: columns.map(({ declared, collate }) => (collate ? `${declared} COLLATE ${collate}` : declared)),
    estimatedRows: rowsAfter(rewriting, item, conditions),
  });
  const named = plainSelect({ targetList: targets((_, index) => columnNode(outputField(index))), fromClause: [rows] });
  return transform(select, (node) => (node === item ? derivedTable(named, alias) : undefined));
}
