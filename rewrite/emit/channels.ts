// A channel is a view of text columns, which sends its `request` to the connector and gives that request's rows.

import { outputField } from "../backend-tree.ts";
import { type HostType, typeSql } from "../plan/types.ts";
import { quotePostgresText } from "../quote.ts";
import { refuse } from "../verdict.ts";

/** The numbers of columns of the foreign tables that carry any rows as text. */
export const CHANNEL_WIDTHS = [8, 64, 1597] as const;

/** The narrowest that fits. */
export const channelWidth = (columns: number): number =>
  CHANNEL_WIDTHS.find((most) => columns <= most) ??
  refuse({ kind: "pastLimit", what: "the select list of one table", most: CHANNEL_WIDTHS[2], unit: "columns" });

/** One request to the backend. */
export interface Fragment {
  /** A SELECT that gives the request as `request`, or null or no row where no cold row can match. */
  readonly request: string;
  readonly types: readonly HostType[];
  readonly estimatedRows: number;
}

/** A request into which PostgreSQL writes nothing but its permits. */
export interface FixedRequest {
  readonly select: string;
  /** In the order of their permits. */
  readonly tableIds: readonly string[];
  /** The rules that are switched off. */
  readonly off: readonly string[];
}

export const collationSql = ({ collate }: HostType): string => (collate ? ` COLLATE ${collate}` : "");

/** A select list that gives each column's text in its type. */
export const castColumns = (types: readonly HostType[], text: (field: string) => string = (field) => field): string =>
  types
    .map((type, index) => {
      // The cast from text to regclass rejects the number that a dropped table prints as. The one from bpchar reads it.
      const target = type.name === "regclass" ? "bpchar::regclass" : typeSql(type);
      return `${text(outputField(index))}::${target}${collationSql(type)} AS ${outputField(index)}`;
    })
    .join(", ");

/** A request for the connector begins with its header of JSON. One that was too large is a SELECT for PostgreSQL. */
const FOR_CONNECTOR = "pg_catalog.starts_with(request, '{')";

function fallbackRows(types: readonly HostType[]): string {
  const fields = types.map((_, index) => outputField(index)).join(", ");
  const list = (separator: string) =>
    types.map((type, index) => outputField(index) + separator + typeSql(type) + collationSql(type)).join(", ");
  // A function's rows need at least one column.
  const [values, columns] = types.length ? [list("::"), list(" ")] : ["true", "found boolean"];
  const [before, after] = [`SELECT ${values} FROM (`, ") given"].map(quotePostgresText);
  return `SELECT ${fields} FROM tierline.rows_of((SELECT ${before} || request || ${after} FROM asked WHERE NOT ${FOR_CONNECTOR})) fallback(${columns})`;
}

interface Sides {
  readonly hot: string | undefined;
  readonly mayFallBack: boolean;
  /** The request is sent before the hot side starts, even if it is null. Otherwise it is sent only once it is needed. */
  readonly runsBeside: boolean;
}

/** The rows of the hot side and of the request. */
export function channelRows(
  { request, types, estimatedRows }: Fragment,
  { hot, mayFallBack, runsBeside }: Sides,
): string {
  const scan = `SELECT ${castColumns(types)} FROM tierline.fragment_${channelWidth(types.length)}
    WHERE request = (SELECT request FROM asked WHERE ${FOR_CONNECTOR}) AND estimate = '${estimatedRows}'`;
  // A fence keeps postgres_fdw from sending anything of the query above along with the request. PostgreSQL starts a
  // foreign scan ahead of the other branches of a union only if no step stands between them.
  const cold = runsBeside
    ? scan
    : `SELECT * FROM (${scan} OFFSET 0) channel WHERE EXISTS (SELECT FROM asked WHERE ${FOR_CONNECTOR})`;
  const branches = [hot, cold, mayFallBack && fallbackRows(types)].filter(Boolean);
  const rows = branches.length > 1 ? branches.map((branch) => `(${branch})`).join(" UNION ALL ") : cold;
  // postgres_fdw works out its parameters under a DateStyle and a search path of its own, so the request is read before that.
  const sides = runsBeside ? `SELECT * FROM (${rows} OFFSET 0) sides WHERE (SELECT count(*) >= 0 FROM asked)` : rows;
  return `WITH asked AS MATERIALIZED (${request}) ${sides}`;
}
