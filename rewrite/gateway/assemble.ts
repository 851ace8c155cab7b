import type { Node } from "libpg-query";
import { outputField } from "../plan.ts";
import { transform } from "../postgres/syntax.ts";
import { derivedTable, query, withMaterialized } from "../postgres/template.ts";
import type { Fragment } from "./context.ts";

/** Puts finished parts, and each fragment's rows, in the places of their stand-ins. */
export function assemble<T>(tree: T, standIns: ReadonlyMap<string, Node>): T {
  return transform(tree, (node) => {
    const found =
      "RangeVar" in node && !node.RangeVar.schemaname ? standIns.get(node.RangeVar.relname ?? "") : undefined;
    return found && assemble(found, standIns);
  });
}

/** The cast from text to regclass rejects the number that a dropped table prints as. The one from bpchar reads it. */
export const castTo = (type: string, value: string): string =>
  `${value}::${type === "regclass" ? "bpchar::regclass" : type}`;

/** A fragment's rows through a channel: a view of text columns that sends its `request` to the connector. */
export function throughChannel({ alias, request, types, estimatedRows }: Fragment, channel: string): Node {
  const columns = types.map((type, index) => `${castTo(type, outputField(index))} AS ${outputField(index)}`);
  // The fence keeps postgres_fdw from sending anything of the query above along with the request.
  const rows = query`
    SELECT ${columns.join(", ")}
    FROM (SELECT ${types.map((_, index) => outputField(index)).join(", ")} FROM ${channel}
          WHERE request = (SELECT request FROM asked) AND estimate = '${estimatedRows}' OFFSET 0) channel
    WHERE EXISTS (SELECT FROM asked WHERE request IS NOT NULL)`;
  return derivedTable(withMaterialized("asked", request, rows), alias);
}
