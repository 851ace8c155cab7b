import type { Node, SelectStmt } from "libpg-query";
import { outputField } from "../plan.ts";
import { transform } from "../postgres/syntax.ts";
import { derivedTable, query, unionAll, withMaterialized } from "../postgres/template.ts";
import { quotePostgresText } from "../quote.ts";
import { channelWidth } from "./channels.ts";
import type { Fragment } from "./context.ts";
import { mayFallBack } from "./request-size.ts";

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

/** A request for the connector begins with its header of JSON. One that was too large is a SELECT for PostgreSQL. */
const FOR_CONNECTOR = "pg_catalog.starts_with(request, '{')";

function fallbackRows(types: readonly string[]): SelectStmt {
  const fields = types.map((_, index) => outputField(index)).join(", ");
  const list = (separator: string) => types.map((type, index) => outputField(index) + separator + type).join(", ");
  // A function's rows need at least one column.
  const [values, columns] = types.length ? [list("::"), list(" ")] : ["true", "found boolean"];
  const [before, after] = [`SELECT ${values} FROM (`, `) given${fields && `(${fields})`}`].map(quotePostgresText);
  return query`
    SELECT ${fields}
    FROM tierline.rows_of((SELECT ${`${before} || request || ${after}`} FROM asked WHERE NOT ${FOR_CONNECTOR})) fallback(${columns})`;
}

/** A fragment's rows through a channel: a view of text columns that sends its `request` to the connector. */
export function throughChannel({ alias, request, types, estimatedRows }: Omit<Fragment, "rescanned">): Node {
  const columns = types.map((type, index) => `${castTo(type, outputField(index))} AS ${outputField(index)}`);
  // The fence keeps postgres_fdw from sending anything of the query above along with the request.
  const rows = query`
    SELECT ${columns.join(", ")}
    FROM (SELECT ${types.map((_, index) => outputField(index)).join(", ")} FROM tierline.fragment_${channelWidth(types.length)}
          WHERE request = (SELECT request FROM asked) AND estimate = '${estimatedRows}' OFFSET 0) channel
    WHERE EXISTS (SELECT FROM asked WHERE ${FOR_CONNECTOR})`;
  const either = mayFallBack(request) ? unionAll(rows, fallbackRows(types)) : rows;
  return derivedTable(withMaterialized("asked", request, either), alias);
}
