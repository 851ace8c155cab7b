// The plan has no node for recursion. So a statement with one recursive WITH query is bound as three queries, two of
// which read that query's rows as a table without a schema.

import type { Node, RangeVar, SelectStmt } from "libpg-query";
import { isRepeatable } from "../plan/properties.ts";
import { assumedBounds, assumedType, type LocalTable } from "../plan/tables.ts";
import { isCommon, typeSql } from "../plan/types.ts";
import { bodyOf, findAll, namesOf, required } from "../postgres/syntax.ts";
import type { Collation, Column } from "../types.ts";
import { refuse } from "../verdict.ts";
import { bind, type Catalog, type Statement } from "./bind.ts";

/** PostgreSQL's own guess at the rows of one step. */
const ROWS_PER_STEP = 10;

export interface Recursion {
  readonly name: string;
  readonly columns: readonly string[];
  readonly operator: "UNION" | "UNION ALL";
  /** The query's first term, its recursive term, and the statement's own SELECT. */
  readonly parts: readonly [Statement, Statement, Statement];
}

/** The first term gives the columns their types. One whose type is not plain is left out, so nothing is known of it. */
function workTable(name: string, names: readonly string[], { query }: Statement, collation: Collation): LocalTable {
  const columns = query.outputs.flatMap(({ type }, at): Column[] =>
    isCommon(type) && !type.collate && !type.domain
      ? [
          {
            name: required(names[at]),
            field: `f${at}`,
            declared: typeSql(type),
            type: assumedType(type, collation),
            nullable: true,
          },
        ]
      : [],
  );
  const bounds = Object.fromEntries(columns.map(({ field, type }) => [field, assumedBounds(type, ROWS_PER_STEP)]));
  const facts = { version: name, columns, rows: ROWS_PER_STEP, bounds, distinct: {} };
  return { kind: "local", name: { schema: "", name }, facts, statistics: {} };
}

function readsItself(node: Node): boolean {
  const { ctename, ctequery } = bodyOf(node, "CommonTableExpr") ?? {};
  return findAll(ctequery, "RangeVar").some(({ schemaname, relname }) => !schemaname && relname === ctename);
}

const after = (ctes: Node[], select: SelectStmt): SelectStmt =>
  ctes.length === 0
    ? select
    : select.withClause
      ? refuse({ kind: "unsupported", what: "a WITH within a recursive WITH" })
      : { ...select, withClause: { ctes } };

/** Undefined for any other form of statement. */
export function bindRecursion(select: SelectStmt, catalog: Catalog, collation: Collation): Recursion | undefined {
  const { withClause, ...main } = select;
  const queries = withClause?.recursive ? (withClause.ctes ?? []) : [];
  const at = queries.findIndex(readsItself);
  const {
    ctename: name,
    ctequery,
    aliascolnames,
    search_clause,
    cycle_clause,
  } = bodyOf(queries[at], "CommonTableExpr") ?? {};
  const {
    op,
    all,
    larg,
    rarg,
    withClause: inner,
    sortClause,
    limitCount,
    limitOffset,
    lockingClause,
  } = bodyOf(ctequery, "SelectStmt") ?? {};
  const more = search_clause ?? cycle_clause ?? inner ?? sortClause ?? limitCount ?? limitOffset ?? lockingClause;
  if (!name || op !== "SETOP_UNION" || !larg || !rarg || more) return undefined;
  const earlier = queries.slice(0, at);
  const first = bind(after(earlier, larg), catalog);
  const columns = first.names.map((column, at) => namesOf(aliascolnames)[at] ?? column);
  const table = workTable(name, columns, first, collation);
  const isOwn = ({ schemaname, relname }: RangeVar) => !schemaname && relname === name;
  const within: Catalog = {
    ...catalog,
    relation: (given) =>
      isOwn(given) ? { ...table.name, columns: columns.map((column) => ({ name: column })) } : catalog.relation(given),
    table: (given) => (isOwn(given) ? table : catalog.table(given)),
  };
  const parts = [
    first,
    bind(after(earlier, rarg), within),
    bind(after(queries.toSpliced(at, 1), main), within),
  ] as const;
  // Each part works an earlier WITH query out for itself.
  const mayDiffer =
    at > 0 && !parts.slice(0, 2).every(({ query }) => [query.input, ...query.outputs].every(isRepeatable));
  return new Set(columns).size === columns.length && !mayDiffer
    ? { name, columns, operator: all ? "UNION ALL" : "UNION", parts }
    : undefined;
}
