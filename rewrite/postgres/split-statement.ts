import type { Node, RangeVar, SelectStmt } from "libpg-query";
import { isTruth } from "../expressions/logic.ts";
import type { Select } from "../plan.ts";
import type { Dialect } from "../print/dialect.ts";
import { Printer } from "../print/printer.ts";
import { fittingFilters, pushFilter } from "../push-filter.ts";
import { tableColumn } from "../table.ts";
import type { Column } from "../types.ts";
import { refuse, tagged } from "../untagged.ts";
import { attempt, Refusal, type Verdict } from "../verdict.ts";
import { allConditions, placementsOf, selectsIn } from "./joins.ts";
import { describeSyntax } from "./parse.ts";
import { qualify } from "./qualify.ts";
import { type ReadContext, SelectReader } from "./read-select.ts";
import { aliasOf, bodyOf, findAll, freeAliases, partsOf, required, targetsOf, transform } from "./syntax.ts";

/** The part of one table reference that the backend can do. */
export interface PushedScan {
  /** As the statement has it. */
  readonly reference: RangeVar;
  readonly columns: readonly Column[];
  readonly select: Select;
}

/** Either the backend runs the whole statement, or the RDBMS runs it over the backend's scans. */
export type SplitStatement = { readonly verdicts: readonly Verdict[] } & (
  | { readonly whole: Select }
  | { readonly reason: string; readonly scans: readonly PushedScan[] }
);

const LONGEST_SUBJECT = 400;

/** A condition as its writer would know it: one table's columns need no alias. */
export function subjectOf(condition: Node, oneTable: boolean): string {
  const bare = transform(condition, (node) =>
    "ColumnRef" in node ? { ColumnRef: { fields: node.ColumnRef.fields?.slice(-1) } } : undefined,
  );
  const text = describeSyntax(oneTable ? bare : condition);
  return text.length > LONGEST_SUBJECT ? `${[...text.slice(0, LONGEST_SUBJECT)].join("")} …` : text;
}

function operationsOf({ from, groupBy, distinct, orderBy, limit }: Select): string[] {
  const joins = from.length > 1 || from[0]?.kind === "join";
  const present = {
    join: joins,
    aggregation: groupBy,
    DISTINCT: distinct,
    "ORDER BY": orderBy,
    LIMIT: limit !== undefined,
  };
  return Object.entries(present).flatMap(([name, given]) => (given ? [name] : []));
}

/** PostgreSQL's foreign scan selects one NULL when it needs no column. */
const selectsNothing = (select: SelectStmt) =>
  !select.distinctClause &&
  !select.sortClause &&
  targetsOf(select).length === 1 &&
  bodyOf(targetsOf(select)[0]?.val, "A_Const")?.isnull;

function pushScans(statement: SelectStmt, qualified: SelectStmt | undefined, context: ReadContext, dialect: Dialect) {
  const placements = qualified ? selectsIn(qualified).flatMap(placementsOf) : [];
  const used = findAll(qualified, "ColumnRef").map(partsOf);
  const outcomes = new Map<Node, Omit<Verdict, "subject">>();
  const scans = findAll(statement, "RangeVar").map((reference): PushedScan => {
    const table = context.table(reference);
    const placed = placements.find(({ item }) => "RangeVar" in item && item.RangeVar.location === reference.location);
    const alias = placed ? aliasOf(required(bodyOf(placed.item, "RangeVar"))) : "t";
    const reader = new SelectReader(context);
    const source = reader.source({ RangeVar: { ...reference, alias: { aliasname: alias } } });
    const own = (placed?.conditions ?? []).filter(
      (node) => freeAliases(node).every((other) => other === alias) && !findAll(node, "SubLink").length,
    );
    const pushed = own.map((node) => ({ node, ...pushFilter(reader.expressions.condition(node), dialect) }));
    const filters = pushed.map(({ filter }) => filter).filter((filter) => !isTruth(filter, true));
    const where = fittingFilters(filters, dialect);
    const crowdedOut = {
      outcome: "refused",
      reason: tagged(`the statement would be too long for ${dialect.name}`),
    } as const;
    for (const { node, filter, ...outcome } of pushed) {
      outcomes.set(node, filters.includes(filter) && !where.includes(filter) ? crowdedOut : outcome);
    }
    const columns = table.columns.filter(
      ({ name }) => !placed || used.some((part) => part.alias === alias && part.name === name),
    );
    return {
      reference,
      columns,
      select: { outputs: columns.map((column) => tableColumn(alias, table, column)), from: [source], where },
    };
  });
  return { scans, outcomes };
}

/** `refusal` says why the backend is not to run the whole statement, even if it could. */
export function splitStatement(
  statement: SelectStmt,
  context: ReadContext,
  dialect: Dialect,
  refusal?: string,
): SplitStatement {
  const relation = (name: RangeVar) => ({
    schema: name.schemaname ?? "",
    name: required(name.relname),
    columns: context.table(name).columns,
  });
  let qualified: SelectStmt | undefined;
  const whole = attempt(() => {
    qualified = qualify(statement, { relation });
    if (refusal) refuse(refusal);
    const select = new SelectReader(context).select(
      selectsNothing(qualified) ? { ...qualified, targetList: [] } : qualified,
    );
    new Printer(dialect).select(select);
    return select;
  });
  // Only a name that is known to be a column is known not to call a function.
  if (!qualified && context.isFragment) throw whole;
  const conditions = qualified ? selectsIn(qualified).flatMap(allConditions) : [];
  const oneTable = findAll(statement, "RangeVar").length === 1 && !findAll(statement, "RangeFunction").length;
  if (!(whole instanceof Refusal)) {
    const subjects = [...conditions.map((node) => subjectOf(node, oneTable)), ...operationsOf(whole)];
    return { whole, verdicts: subjects.map((subject) => ({ subject, outcome: "exact" })) };
  }
  const { scans, outcomes } = pushScans(statement, qualified, context, dialect);
  const kept = { outcome: "refused", reason: tagged("its join or subquery runs in the RDBMS") } as const;
  const verdicts = conditions.map((node) => ({ subject: subjectOf(node, oneTable), ...(outcomes.get(node) ?? kept) }));
  return { reason: whole.message, scans, verdicts };
}
