// The reading of what postgres_fdw sends, as tasks for a planning thread.
import type { SelectStmt } from "libpg-query";
import { COMPARISONS, type Comparison } from "../../../rewrite/backend-tree.ts";
import { fillParameters, tokensOf } from "../../../rewrite/postgres/parse.ts";
import { bodyOf, builtInName, conjunctsOf, findAll, namesOf, targetsOf } from "../../../rewrite/postgres/syntax.ts";
import { quotePostgresText } from "../../../rewrite/quote.ts";
import { coldTableName, parseSelect } from "../../engine/parse-select.ts";
import { type Channel, type Parameters, parameterValue, readChannel } from "./channel.ts";

export interface NamedTable {
  readonly name: string;
  readonly alias: string | undefined;
}

/** A comparison of a column with a constant's text, or with the parameter of that number. */
export interface Bound {
  readonly column: string;
  readonly operator: Comparison;
  readonly value: string | number;
}

/** A value of one of these types means in a column of another what its text does, if that text can be read there. */
const EXACT_TYPES = /^(int[248]|date|timestamp|timestamptz)$/;

function boundsIn(select: SelectStmt): Bound[] {
  return conjunctsOf(select.whereClause).flatMap((condition): Bound[] => {
    const { kind, name, lexpr, rexpr } = bodyOf(condition, "A_Expr") ?? {};
    const operator = kind === "AEXPR_OP" && COMPARISONS.find((known) => known === builtInName(name));
    const [subject, other] = operator === "=" && bodyOf(rexpr, "ColumnRef") ? [rexpr, lexpr] : [lexpr, rexpr];
    const [column, qualified] = namesOf(bodyOf(subject, "ColumnRef")?.fields);
    const cast = bodyOf(other, "TypeCast");
    const given = cast ? (EXACT_TYPES.test(builtInName(cast.typeName?.names) ?? "") ? cast.arg : undefined) : other;
    const { sval, ival } = bodyOf(given, "A_Const") ?? {};
    const value = bodyOf(given, "ParamRef")?.number ?? sval?.sval ?? ival?.ival?.toString();
    return operator && column && !qualified && value && !cast?.typeName?.typmods ? [{ column, operator, value }] : [];
  });
}

/** The bounds of a SELECT that gives a row for each row that it finds, if one of them has a parameter. */
function boundsOf(select: SelectStmt): Bound[] {
  const bounds = boundsIn(select);
  const isScan =
    !select.groupClause && targetsOf(select).every(({ val }) => val && ("ColumnRef" in val || "A_Const" in val));
  return isScan && bounds.some(({ value }) => typeof value === "number") ? bounds : [];
}

/** What a SELECT reads, whatever its parameters' values are. */
export type Outline = { readonly columns: number } & (
  | { readonly channel: Channel }
  | { readonly tables: readonly NamedTable[]; readonly isSorted: boolean; readonly bounds: readonly Bound[] }
);

export function outlineRequest(sql: string): Outline {
  const select = parseSelect(sql);
  const columns = targetsOf(select).length;
  const channel = readChannel(select);
  if (channel) return { columns, channel };
  const tables = findAll(select, "RangeVar").map((one) => ({ name: coldTableName(one), alias: one.alias?.aliasname }));
  return {
    columns,
    tables,
    isSorted: select.sortClause !== undefined,
    bounds: tables.length === 1 ? boundsOf(select) : [],
  };
}

/** The clauses of a SELECT that only filters and sorts one table, and its first sort key, which is a column. */
export interface SortedScan {
  readonly list: string;
  readonly from: string;
  readonly where: string;
  readonly order: string;
  readonly key: string;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
  readonly bounds: readonly Bound[];
}

export function splitSortedScan(sql: string): SortedScan | undefined {
  const select = parseSelect(sql);
  const { sortby_dir: direction, sortby_nulls: nulls, node } = bodyOf(select.sortClause?.[0], "SortBy") ?? {};
  const [key, more] = namesOf(bodyOf(node, "ColumnRef")?.fields);
  const tokens = tokensOf(sql).filter(({ text }) =>
    /^(SELECT|FROM|WHERE|ORDER|GROUP|LIMIT|OFFSET|JOIN|USING)$/.test(text),
  );
  const isScan = /^SELECT,FROM,(WHERE,)?ORDER$/.test(tokens.map(({ text }) => text).join());
  if (!isScan || !key || more || !targetsOf(select).every(({ val }) => val && "ColumnRef" in val)) return undefined;
  const bytes = Buffer.from(sql);
  const clauses = new Map(
    tokens.map(({ text, end }, at) => [text, bytes.toString("utf8", end, tokens[at + 1]?.start)]),
  );
  const [list = "", from = "", where = "true", order = ""] = ["SELECT", "FROM", "WHERE", "ORDER"].map((word) =>
    clauses.get(word),
  );
  const descending = direction === "SORTBY_DESC";
  const nullsFirst = nulls === "SORTBY_NULLS_DEFAULT" ? descending : nulls === "SORTBY_NULLS_FIRST";
  return { list, from, where, order: order.replace(/^ BY/, ""), key, descending, nullsFirst, bounds: boundsIn(select) };
}

/** Each parameter comes with a cast, so as a quoted literal it means the same. */
export const fillRequest = ({ sql, parameters }: { sql: string; parameters: Parameters }): string =>
  fillParameters(sql, (number) => {
    const value = parameterValue(parameters, number);
    return value === null ? "NULL" : quotePostgresText(value);
  });
