// What a location file means by its filter, its joins and its groups depends on its dialect.

import { type Expr, outputField } from "../../../rewrite/backend-tree.ts";
import { compare } from "../../../rewrite/expressions/comparison.ts";
import { findColumn } from "../../../rewrite/find-column.ts";
import { comparison } from "../../../rewrite/oracle/comparisons.ts";
import { parseCondition } from "../../../rewrite/oracle/parse.ts";
import { ConditionReader, type Conjunct } from "../../../rewrite/oracle/read.ts";
import { columnValue, nullIfEmpty, type Session } from "../../../rewrite/oracle/value.ts";
import { TableFilter } from "../../../rewrite/place/table-filter.ts";
import { checkHarmless } from "../../../rewrite/postgres/harmless.ts";
import { parseExpression } from "../../../rewrite/postgres/parse.ts";
import { displayTable } from "../../../rewrite/quote.ts";
import { mapExpr } from "../../../rewrite/transform.ts";
import { refuse } from "../../../rewrite/verdict.ts";
import type { Manifest } from "../../catalog/manifest.ts";
import { UserError } from "../../errors.ts";
import { type WrittenValues, writtenSession } from "../../rdbms/oracle/caller/session-facts.ts";
import { isOracleSite } from "../../settings.ts";
import type { Engine } from "../engine.ts";
import { withLocale } from "../locale.ts";
import type { Relation, RelationColumn } from "./relation.ts";

export interface Semantics {
  readFilter(text: string, relation: Relation): Promise<Conjunct[]>;
  /** A column as the dialect groups and aggregates it. */
  valueOf(column: RelationColumn): Expr;
  equal(left: RelationColumn, right: RelationColumn): Expr;
}

/** Reads a filter in PostgreSQL's dialect. PostgreSQL itself evaluates the parts that depend on no row. */
async function readPostgresFilter(engine: Engine, text: string, relation: Relation): Promise<Conjunct[]> {
  if (isOracleSite(engine.settings)) {
    throw new UserError(
      "A filter in PostgreSQL's dialect needs PostgreSQL",
      'Write it for Oracle, with "dialect": "oracle"',
    );
  }
  // TableFilter knows only single tables, so a join's columns are presented to it as those of one table.
  const byField = new Map(relation.columns.map((column, at) => [outputField(at), column]));
  const filter = new TableFilter(text, relation.name, {
    version: "",
    rows: 0,
    distinct: {},
    columns: [...byField].map(([field, column]) => ({ ...column, field })),
    bounds: Object.fromEntries([...byField].flatMap(([field, { bounds }]) => (bounds ? [[field, bounds]] : []))),
  });
  const { dialect } = engine.backend;
  const constants = await withLocale(engine, "UTC", (locale) => filter.constants({ locale, dialect }));
  let literals: string[] = [];
  if (constants.size > 0) {
    const texts = [...constants.values()];
    checkHarmless(
      texts.map((sql) => parseExpression(sql)),
      await engine.postgres.pureFunctions(),
    );
    literals = await engine.postgres.literals(texts);
  }
  const values = new Map(
    [...constants.keys()].map((constant, index) => [constant, parseExpression(literals[index] ?? "")]),
  );
  const restore = (expr: Expr): Expr | undefined => {
    const own = expr.kind === "column" && expr.source === filter.alias ? byField.get(expr.field)?.expr : undefined;
    return own && { ...own, type: expr.type };
  };
  const conjuncts = await withLocale(engine, "UTC", (locale) => filter.read({ locale, dialect }, values));
  return conjuncts.map(({ subject, condition }) => ({ subject, condition: mapExpr(condition, restore) }));
}

function readOracleFilter(session: Session, text: string, { name: table, columns }: Relation): Conjunct[] {
  const reader = new ConditionReader(session, ({ qualifier = table.name, name, outer, text: written }) => {
    const column =
      qualifier.toLowerCase() === table.name.toLowerCase() && !outer ? findColumn(columns, name) : undefined;
    return column ?? refuse({ kind: "missing", owner: displayTable(table), what: `column ${written}` });
  });
  return reader.conjuncts(parseCondition(text, { fromPlan: false }));
}

export function semanticsOf(engine: Engine, dialect: Manifest["rdbms"], values: WrittenValues = {}): Semantics {
  if (dialect === "postgres") {
    return {
      readFilter: (text, relation) => readPostgresFilter(engine, text, relation),
      valueOf: ({ expr }) => expr,
      equal: (left, right) => compare("=", left.expr, right.expr),
    };
  }
  const session = writtenSession(engine.settings.environment, values);
  return {
    readFilter: async (text, relation) => readOracleFilter(session, text, relation),
    valueOf: (column) => (column.type.kind === "text" ? nullIfEmpty(columnValue(column)).expr : column.expr),
    equal: (left, right) => comparison("=", columnValue(left), columnValue(right), session),
  };
}
