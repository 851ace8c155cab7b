// Places a statement that the connector has received: all of it in the backend, or else just its scans.
import type { RangeVar, SelectStmt } from "libpg-query";
import type { Select } from "../backend-tree.ts";
import { bind } from "../bind/bind.ts";
import { fittingFilters, pushFilter } from "../cold/push-filter.ts";
import { type TableFacts, tableColumn } from "../cold/table.ts";
import type { Target } from "../emit/backend/expressions.ts";
import { Translator } from "../emit/backend/selects.ts";
import { describeScalar } from "../emit/describe.ts";
import { isTruth } from "../expressions/logic.ts";
import { inlineProjections } from "../optimize/inline-projections.ts";
import { pruneColumns } from "../optimize/prune-columns.ts";
import { pushFilters } from "../optimize/push-filters.ts";
import { isFirstRowsMark } from "../plan/build.ts";
import { columnsIn, columnsOf, isSubset } from "../plan/columns.ts";
import type { Plan, Query, Scalar, Scan } from "../plan/nodes.ts";
import { holdsSubquery } from "../plan/properties.ts";
import { plansInStatement } from "../plan/traverse.ts";
import { bodyOf, findAll, required, targetsOf } from "../postgres/syntax.ts";
import { Printer } from "../print/printer.ts";
import type { Column } from "../types.ts";
import { attempt, Refusal, refuse, type Verdict } from "../verdict.ts";

export interface ColdContext extends Target {
  /** The gateway's query groups a fragment's rows again, so equal values need not fall into one group here. */
  readonly isFragment?: boolean | undefined;
  /** Refuses a table that the backend does not hold. */
  table(name: RangeVar): TableFacts;
}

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

const AGGREGATES =
  /^(count|sum|avg|min|max|every|bool_(and|or)|bit_(and|or|xor)|var(iance|_\w+)|stddev\w*|\w+_agg|corr|covar_\w+|regr_\w+)$/;

/** Its functions are built in, or else it is refused further on. */
export const bindCold = (select: SelectStmt, context: Pick<ColdContext, "table">): Query =>
  bind(select, {
    relation: (name) => ({
      schema: name.schemaname ?? "",
      name: required(name.relname),
      columns: context.table(name).columns,
    }),
    table: (name) => ({
      kind: "cold",
      name: { schema: name.schemaname ?? "", name: required(name.relname) },
      facts: context.table(name),
    }),
    traits: (name) => ({
      aggregate: AGGREGATES.test(name),
      volatile: false,
      returnsSet: /^(unnest|generate_\w+)$/.test(name),
    }),
    parameterTypes: [],
  }).query;

/** The references to tables, and not to WITH queries. */
export function tableReferences(select: SelectStmt): RangeVar[] {
  const queries = new Set(findAll(select, "CommonTableExpr").map(({ ctename }) => ctename));
  return findAll(select, "RangeVar").filter(
    ({ schemaname, relname }) => schemaname !== undefined || !queries.has(relname),
  );
}

/** A scan of just these columns. */
export function bareScan(
  reference: RangeVar,
  table: TableFacts,
  isUsed: (column: Column) => boolean,
  alias = "t",
): PushedScan {
  const columns = table.columns.filter(isUsed);
  const outputs = columns.map((column) => tableColumn(alias, table, column));
  return {
    reference,
    columns,
    select: { outputs, from: [{ kind: "table", alias, version: table.version }], where: [] },
  };
}

function operationsOf({ from, groupBy, orderBy, limit }: Select): string[] {
  const present = {
    join: from.length > 1 || from[0]?.kind === "join",
    aggregation: groupBy,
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

const conditionsIn = (plans: readonly Plan[]): Scalar[] =>
  plans.flatMap((plan) => ("conditions" in plan ? plan.conditions : [])).filter((one) => !isFirstRowsMark(one));

type Outcomes = Map<Scalar, Omit<Verdict, "subject">>;

function filteredScan(scan: Scan, plans: readonly Plan[], context: ColdContext, outcomes: Outcomes): PushedScan {
  const { dialect } = context;
  const around = plans.filter((plan) => plan.kind === "join" && plan.inputs.includes(scan));
  const own = conditionsIn(around).filter((one) => isSubset(columnsIn(one), columnsOf(scan)) && !holdsSubquery(one));
  const expressions = new Translator(context).over([]);
  const pushed = own.map((condition) => ({ condition, ...pushFilter(expressions.filter(condition), dialect) }));
  const filters = pushed.map(({ filter }) => filter).filter((filter) => !isTruth(filter, true));
  const where = fittingFilters(filters, dialect);
  const crowdedOut = {
    outcome: "refused",
    reason: { kind: "tooLarge", what: `the statement for ${dialect.name}` },
  } as const;
  for (const { condition, filter, ...outcome } of pushed)
    outcomes.set(condition, filters.includes(filter) && !where.includes(filter) ? crowdedOut : outcome);
  const isNamed = (column: Column) => scan.columns.some(({ name }) => name === column.name);
  const bare = bareScan(scan.reference, context.table(scan.reference), isNamed, scan.alias);
  return { ...bare, select: { ...bare.select, where } };
}

/** `refusal` says why the backend is not to run the whole statement, even if it could. */
export function splitStatement(statement: SelectStmt, context: ColdContext, refusal?: string): SplitStatement {
  const bound = attempt(() => pushFilters(inlineProjections(bindCold(statement, context))));
  // Only a name that is known to be a column is known not to call a function.
  if (bound instanceof Refusal && context.isFragment) throw bound;
  const whole = attempt(() => {
    if (bound instanceof Refusal) throw bound;
    if (refusal) refuse({ kind: "error", message: refusal });
    const query = pruneColumns(selectsNothing(statement) ? { ...bound, outputs: [] } : bound);
    const select = new Translator(context).statement(query, context.isFragment);
    new Printer(context.dialect).select(select);
    return select;
  });
  const plans = bound instanceof Refusal ? [] : plansInStatement(bound);
  const references = tableReferences(statement);
  const oneTable = references.length === 1 && !plans.some(({ kind }) => kind === "function");
  const subjectOf = (condition: Scalar) => describeScalar(condition, oneTable);
  if (!(whole instanceof Refusal)) {
    const conditions = conditionsIn(plans).map((condition): Verdict => {
      const isSuperset = condition.kind === "call" && condition.form === "superset";
      return { subject: subjectOf(condition), outcome: isSuperset ? "superset" : "exact" };
    });
    return {
      whole,
      verdicts: [
        ...conditions,
        ...operationsOf(whole).map((subject): Verdict => ({ subject, topic: "rule", outcome: "exact" })),
      ],
    };
  }
  const outcomes: Outcomes = new Map();
  const scans = references.map((reference) => {
    const scan = plans.find((plan) => plan.kind === "scan" && plan.reference.location === reference.location);
    return scan?.kind === "scan"
      ? { ...filteredScan(scan, plans, context, outcomes), reference }
      : bareScan(reference, context.table(reference), () => true);
  });
  const kept = { outcome: "refused", reason: { kind: "staysInDatabase", what: "its join or subquery" } } as const;
  const verdicts = conditionsIn(plans).map((condition) => ({
    subject: subjectOf(condition),
    ...(outcomes.get(condition) ?? kept),
  }));
  return { reason: whole.message, scans, verdicts };
}
