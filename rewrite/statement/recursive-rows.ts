// A recursive WITH query, such as a tree of categories, runs as it is written. To the planner it is just rows in PostgreSQL.
import type { Statement } from "../bind/bind.ts";
import type { Recursion } from "../bind/recursion.ts";
import { SqlWriter } from "../emit/sql-writer.ts";
import { readsRecursion } from "../lookups/lazy-rows.ts";
import { call, columnFor, newColumn, readShared } from "../plan/build.ts";
import type { Plan, Query, Scalar, Scan } from "../plan/nodes.ts";
import { isRepeatable } from "../plan/properties.ts";
import { everywhere, plansInStatement } from "../plan/traverse.ts";
import { identifier, splitAtParameters } from "../postgres/parse.ts";

/** The recursive query, as a WITH clause has it. */
export const definitionSql = ({ name, columns, operator }: Recursion, [first, next]: readonly string[]): string =>
  `${identifier(name)}${columns.length > 0 ? ` (${columns.map(identifier).join(", ")})` : ""} AS ((${first}) ${operator} (${next}))`;

const isWorkTable = (plan: Plan): plan is Scan => plan.kind === "scan" && readsRecursion(plan);

/** A recursion may be endless, and end only because the statement stops reading it. */
const mayStopEarly = (statement: Query): boolean =>
  plansInStatement(statement).some(
    (plan) => plan.kind === "sort" && plan.limit && plan.keys.length === 0 && readsRecursion(plan),
  );

function subqueryCall(select: string): Scalar {
  const parts = splitAtParameters(`(${select})`);
  const args = parts.flatMap((part): Scalar[] =>
    typeof part === "number" ? [{ kind: "parameter", number: part, type: undefined }] : [],
  );
  return call("native", "", args, { pieces: parts.filter((part) => typeof part === "string") });
}

/** The statement's own SELECT, with the recursion as a query that it does not look into. */
export function overRecursiveRows(recursion: Recursion): Statement | undefined {
  const [first, next, { query, names }] = recursion.parts;
  const parts = [first, next].flatMap((term) => [term.query.input, ...term.query.outputs]);
  if (!parts.every(isRepeatable) || mayStopEarly(query)) return undefined;
  const read = plansInStatement(query).flatMap((plan) => (isWorkTable(plan) ? plan.columns : []));
  const columns = recursion.columns.map((name) => newColumn(name, read.find((column) => column.name === name)?.type));
  const terms = [first, next].map((term) => new SqlWriter().statement(term.query, term.names));
  const select = `WITH RECURSIVE ${definitionSql(recursion, terms)} TABLE ${identifier(recursion.name)}`;
  const input: Plan = { kind: "function", call: subqueryCall(select), ordinality: false, columns };
  const shared = { name: recursion.name, query: { input, outputs: columns } };
  const reading = (scan: Scan) =>
    readShared(
      shared,
      columns.map((column) => scan.columns.find(({ name }) => name === column.name) ?? columnFor(column)),
    );
  return columns.length > 0
    ? { query: everywhere((plan) => (isWorkTable(plan) ? reading(plan) : plan))(query), names }
    : undefined;
}
